//! `xps`, `compare`, `match`, `tilt`, `eels`, `optical` and `average`.

use serde_json::Value;

use crate::scratch::{Scratch, numbers};

const SERIES: &str =
    "tilt examples/synthetic-angles.txt --angles 20,40,55,70,90 --window 284,286.2";
const TRIMER: &str = "--smiles CC(c1ccccc1)CC(c1ccccc1)CC(c1ccccc1)C --atoms 9-16";

fn json(scratch: &Scratch, arguments: &str) -> Vec<Value> {
    scratch.ok(&format!("{arguments} --format json")).json()
}

#[track_caller]
fn assert_near(value: &Value, expected: f64, tolerance: f64) {
    assert!(
        (value.as_f64().unwrap() - expected).abs() <= tolerance,
        "{value} is not {expected} ± {tolerance}"
    );
}

/// The value of a curve at the first energy from this one on.
fn at(object: &Value, curve: &str, energy_ev: f64) -> f64 {
    numbers(&object[curve])
        [numbers(&object["energies_ev"]).partition_point(|&energy| energy < energy_ev)]
}

#[test]
fn a_written_spectrum_is_fitted_with_its_own_shift_and_width() {
    let scratch = Scratch::new();
    scratch.ok("xps --smiles CC(=O)O --edge C --shift -4.8 --width 1.1 -o film.csv");
    let fit = &json(&scratch, "compare film.csv --smiles CC(=O)O")[0];
    assert_eq!(fit["technique"], "photoemission");
    assert_near(&fit["shift_ev"], -4.8, 0.02);
    assert_near(&fit["broadening_ev"], (1.1_f64.powi(2) - 0.3_f64.powi(2)).sqrt(), 0.05);

    for file in ["mean.csv", "mean.xdi", "mean.msa"] {
        scratch.ok(&format!("average --smiles c1ccncc1 --edge N --broaden 0.6 -o {file}"));
        let fit = &json(&scratch, &format!("compare {file} --smiles c1ccncc1"))[0];
        assert_eq!(fit["edge"], "N");
        assert_near(&fit["shift_ev"], 0.0, 1e-9);
        assert_near(&fit["broadening_ev"], 0.6, 1e-9);
    }
}

#[test]
fn photoelectron_lines_merge_equivalent_atoms() {
    let spectra = json(&Scratch::new(), "xps --smiles CC(C)=O --reference 284.8");
    assert_eq!(numbers(&spectra[0]["lines"][0]["atom_indices"]), [0.0, 2.0]);
    assert_near(&spectra[0]["lines"][0]["binding_energy_ev"], 284.8, 1e-9);
    // In the gas, acetone's carbonyl carbon lies 2.6 eV above its methyl carbons.
    assert_near(&spectra[0]["lines"][1]["binding_energy_ev"], 287.4, 0.5);
    assert_eq!(spectra[0]["shift_ev"], spectra[1]["shift_ev"]);
}

#[test]
fn match_answers_every_sound_record_best_first() {
    let scratch = Scratch::new();
    scratch.write("more.smi", "O =1+1\nCI iodomethane\n");
    let arguments = "match examples/synthetic-unknown.csv examples/candidates.smi more.smi";
    let ranked =
        scratch.fails(&format!("{arguments} --format json"), 1, "more.smi: record 2").json();
    assert_eq!(
        (ranked.len(), &ranked[0]["name"], &ranked[0]["record_index"]),
        (9, &"acetophenone".into(), &2.into())
    );
    assert!(ranked.iter().map(|candidate| -candidate["score"].as_f64().unwrap()).is_sorted());
    assert!(
        scratch.run(&format!("{arguments} --format csv")).stdout.contains("\n9,8,'=1+1,H2O,0.0")
    );
}

#[test]
fn a_mixture_has_fractions_of_atoms_and_of_molecules() {
    let parts = json(
        &Scratch::new(),
        "match examples/synthetic-mixture.xdi --smiles c1ccccc1 --smiles N --smiles CC(C)=O --mixture",
    );
    for (index, atoms, molecules) in [(0, 0.5, 1.0 / 3.0), (1, 0.0, 0.0), (2, 0.5, 2.0 / 3.0)] {
        let part = parts.iter().find(|part| part["record_index"] == index).unwrap();
        assert_near(&part["atom_fraction"], atoms, 0.08);
        assert_near(&part["mole_fraction"], molecules, 0.08);
    }
}

#[test]
fn the_tilt_is_found_with_or_without_the_molecule() {
    let scratch = Scratch::new();
    for extra in ["", "--molecule examples/benzene.xyz", "--normalise", "--columns I_20,3,i_55,5,6"]
    {
        let tilt = &json(&scratch, &format!("{SERIES} --polarisation 0.9 {extra}"))[0];
        assert_near(&tilt["tilt_deg"], 30.0, 1.5);
    }
    scratch.fails(&SERIES.replace("20,40,", ""), 1, "3 angles for 5 intensity columns");
    scratch.fails(&format!("{SERIES} --polarisation 90"), 2, "at most 1");
}

#[test]
fn a_wide_aperture_hides_the_pi_star_of_a_ring_that_faces_the_beam() {
    let scratch = Scratch::new();
    let loss = &json(&scratch, "eels --smiles c1ccccc1 --convergence 5 --direction pi")[0];
    assert_near(&loss["parallel_weight"], 0.1023, 5e-5);
    assert_near(
        &(at(loss, "spectrum", 285.1) / at(loss, "isotropic", 285.1)).into(),
        3.0 * 0.1023,
        0.03,
    );
    scratch.fails("eels --smiles c1ccncc1 -o both.msa", 1, "choose C or N with --edge");
    assert!(!scratch.path("both.msa").exists());
}

#[test]
fn a_repeat_unit_gives_the_polymers_optical_constants() {
    let scratch = Scratch::new();
    let constants = &json(&scratch, &format!("optical {TRIMER} --density 1.05"))[0];
    assert_eq!(constants["formula"], "C8H8");
    assert_near(&at(constants, "beta_perp", 320.0).into(), 1.186e-3, 1e-6);
    let uniaxial = &json(&scratch, "optical examples/benzene.xyz --density 0.88 --axis pi")[0];
    assert!(at(uniaxial, "beta_para", 285.1) > 20.0 * at(uniaxial, "beta_perp", 285.1));
    assert!(at(uniaxial, "delta_para", 284.4) < 0.0);
    scratch.fails("optical examples/benzene.xyz --density 880", 2, "g/cm³");
}

#[test]
fn the_middle_units_of_a_trimer_and_a_pentamer_agree() {
    let scratch = Scratch::new();
    let pentamer =
        "--smiles CC(c1ccccc1)CC(c1ccccc1)CC(c1ccccc1)CC(c1ccccc1)CC(c1ccccc1)C --atoms 17-24";
    let [short, long] = [TRIMER, pentamer]
        .map(|unit| numbers(&json(&scratch, &format!("predict {unit}"))[0]["spectrum"]));
    let angle = corehole::spectra::metrics::sam(&short, &long).unwrap();
    assert!(angle < 0.1, "{angle}");
}

#[test]
fn frames_are_weighted_and_aligned() {
    let scratch = Scratch::new();
    let flat = "4\nE=0\nC 0 0 0\nO 1.205 0 0\nH -0.58 0.94 0\nH -0.58 -0.94 0\n";
    let upright = "4\nE=4.184\nC 0 0 0\nO 1.205 0 0\nH -0.58 0 0.94\nH -0.58 0 -0.94\n";
    scratch.write("frames.xyz", [flat, upright].concat());
    let share_along_z = |extra: &str| {
        let mean =
            &json(&scratch, &format!("average frames.xyz --edge C --direction z {extra}"))[0];
        let near_edge = |curve: &Value| numbers(curve)[..45].iter().sum::<f64>();
        Value::from(near_edge(&mean["polarised"][0]) / (3.0 * near_edge(&mean["spectrum"])))
    };
    assert_near(&share_along_z(""), 0.5, 0.02);
    assert_near(&share_along_z("--energy-field E --energy-unit kj/mol"), 0.844, 0.02);
    assert_near(&share_along_z("--weights 1,3"), 0.25, 0.02);
    assert_near(&share_along_z("--stride 2"), 1.0, 0.02);
    scratch.fails("average frames.xyz --weights 1", 1, "for 2 frames");
    scratch.fails(
        "average frames.xyz examples/benzene.xyz",
        1,
        "this is C6H6, but the first frame is CH2O",
    );

    let turned = "5\n\nC 0 0 0\nO 1.2 0 0\nO -0.77 0 1.1\nH -0.6 0 -0.92\nH -0.2 0 1.89\n";
    scratch.write(
        "frames.xyz",
        ["5\n\nC 0 0 0\nO 1.2 0 0\nO -0.77 1.1 0\nH -0.6 -0.92 0\nH -0.2 1.89 0\n", turned]
            .concat(),
    );
    let aligned = json(&scratch, "average frames.xyz --edge O --align").remove(0);
    let first = json(&scratch, "average frames.xyz --edge O --stride 2").remove(0);
    let error =
        corehole::spectra::metrics::mse(&numbers(&aligned["tensor"]), &numbers(&first["tensor"]))
            .unwrap();
    assert!(error < 1e-12, "{error}");
}

#[test]
fn unusable_measurements_are_refused_with_the_cause() {
    let scratch = Scratch::new();
    let rows = |start: u32, value: fn(u32) -> u32| {
        (0..21)
            .map(|row| format!("{} {} {}\n", start + row, value(row), value(row)))
            .collect::<String>()
    };
    scratch.write("zero.txt", rows(280, |_| 0));
    scratch.write("sulphur.txt", rows(2460, |row| row % 7));
    for command in [
        "compare zero.txt --smiles C",
        "match zero.txt --smiles C",
        "tilt zero.txt --angles 20,90 --window 283,287",
    ] {
        assert_eq!(scratch.fails(command, 1, "zero.txt: there is no signal").stdout, "");
    }
    scratch.fails("compare sulphur.txt --smiles C", 1, "outside the C, N and O K edges");
    scratch.fails("compare examples/synthetic-unknown.csv --smiles O", 1, "H2O has no C atom");
    scratch.fails("compare examples/synthetic-unknown.csv examples/candidates.smi", 1, "--record");
    scratch.fails("compare zero.txt --smiles C -o zero.txt", 2, "already an input");
    scratch.fails("match zero.txt --smiles C --format msa", 2, "possible values");
}
