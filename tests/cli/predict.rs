//! `corehole predict`.

use std::io::Read;

use crate::scratch::{Scratch, numbers};

const WATER: &str = "3\nwater\nO 0 0 0.117\nH 0 0.757 -0.469\nH 0 -0.757 -0.469\n";
const IODIDE: &str = "5\niodomethane\nC 0 0 0\nI 0 0 2.14\nH 1.03 0 -0.33\nH -0.52 0.89 -0.33\nH -0.52 -0.89 -0.33\n";
const METHYL: &str = "4\nmethyl\nC 0 0 0\nH 1.08 0 0\nH -0.54 0.935 0\nH -0.54 -0.935 0\n";

fn largest_difference(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

/// Measured: π* at 285.2 eV and C 1s at 290.4 eV. The ring lies in the xy plane.
#[test]
fn benzene_agrees_with_measurement() {
    let lines = Scratch::new()
        .ok("predict examples/benzene.xyz --direction z --direction x --format json")
        .json();
    let [line] = &lines[..] else { panic!("benzene has one edge") };
    assert_eq!([&line["name"], &line["formula"], &line["edge"]], ["benzene", "C6H6", "C"]);
    let (energies_ev, spectrum) = (numbers(&line["energies_ev"]), numbers(&line["spectrum"]));
    let near_edge = (0..256).filter(|&bin| energies_ev[bin] < 287.0);
    let peak = near_edge.max_by(|&a, &b| spectrum[a].total_cmp(&spectrum[b])).unwrap();
    assert!((energies_ev[peak] - 285.2).abs() < 0.4, "π* at {}", energies_ev[peak]);
    assert!(numbers(&line["polarised"][0])[peak] > 30.0 * numbers(&line["polarised"][1])[peak]);

    let trace = |site: &serde_json::Value| {
        let tensor = numbers(&site["tensor"]);
        (0..256)
            .map(|bin| (tensor[bin] + tensor[256 + bin] + tensor[512 + bin]) / 3.0)
            .collect::<Vec<_>>()
    };
    let share: Vec<f64> = spectrum.iter().map(|value| value / 6.0).collect();
    let sites = line["sites"].as_array().unwrap();
    assert_eq!(sites.len(), 6);
    for site in sites {
        assert!((site["binding_energy_ev"].as_f64().unwrap() - 290.4).abs() < 0.3);
        assert!(largest_difference(&trace(site), &share) < 0.005 * share[peak]);
        assert!(
            largest_difference(&numbers(&site["polarised"][0]), &numbers(&site["tensor"][2]))
                < 1e-7
        );
        assert!((0.02..0.3).contains(&site["expected_error"].as_f64().unwrap()));
    }
}

/// Vibrations and the spectrometer widen a measured π* peak, and the DFT has neither.
#[test]
fn raw_spectra_are_sharper_and_expect_the_same_error() {
    let [corrected, raw] = ["", "--raw"].map(|option| {
        Scratch::new().ok(&format!("predict --smiles C=O --edge O --format json {option}")).json()
    });
    let width_bins = |line: &serde_json::Value| {
        let spectrum = &numbers(&line["spectrum"])[..60];
        spectrum.iter().sum::<f64>() / spectrum.iter().copied().fold(0.0, f64::max)
    };
    assert!(width_bins(&corrected[0]) > 1.2 * width_bins(&raw[0]));
    assert_eq!(corrected[0]["sites"][0]["expected_error"], raw[0]["sites"][0]["expected_error"]);
}

#[test]
fn the_figure_shows_the_expected_error() {
    let scratch = Scratch::new();
    let lines = scratch.ok("predict --smiles O --format json --plot water.svg").json();
    let percent = 100.0 * lines[0]["sites"][0]["expected_error"].as_f64().unwrap();
    assert!(scratch.read("water.svg").contains(&format!("O1 ({percent:.0} %)")));
}

#[test]
fn the_table_names_peaks_atoms_and_directions() {
    let table = Scratch::new().ok("predict examples/benzene.xyz").stdout;
    let first_peak = table.lines().find(|line| line.trim_start().starts_with("285.")).unwrap();
    assert!(first_peak.contains("C1-6 100 %") && first_peak.ends_with("along z"), "{table}");
}

#[test]
fn a_bad_record_is_named_and_the_rest_are_answered() {
    let scratch = Scratch::new();
    scratch.write("batch.xyz", [WATER, IODIDE, METHYL, WATER].concat());
    let run = scratch.fails(
        "predict batch.xyz missing.xyz examples/benzene.xyz --format json",
        1,
        "missing.xyz",
    );
    assert!(run.stderr.contains("batch.xyz: record 2 (iodomethane), line 6"), "{}", run.stderr);
    assert!(run.stderr.contains("batch.xyz: record 3 (methyl)"), "{}", run.stderr);
    assert_eq!(
        run.json().iter().map(|line| line["record_index"].as_u64().unwrap()).collect::<Vec<_>>(),
        [0, 3, 4]
    );
}

#[test]
fn a_run_without_answers_keeps_the_old_output() {
    let scratch = Scratch::new();
    scratch.write("old.json", "precious");
    scratch.fails("predict --smiles '[CH3]' -o old.json", 1, "--smiles");
    scratch.fails("predict examples/benzene.xyz --edge N -o old.json", 1, "C6H6 has no N atom");
    scratch.fails("predict examples/benzene.xyz --atoms 13 -o old.json", 1, "there are only 12");
    assert_eq!(scratch.read("old.json"), "precious");
    assert_eq!(scratch.path(".").read_dir().unwrap().count(), 2);
}

#[test]
fn wrong_usage_gives_status_2() {
    let scratch = Scratch::new();
    scratch.write("list.csv", "smiles\nCCO\n");
    for (arguments, message) in [
        ("", "name a file"),
        ("list.csv --direction 0,0,0", "--direction"),
        ("list.csv --edge S", "--edge"),
        ("list.csv --atoms 0", "count from 1"),
        ("list.csv --atoms 5-3", "backwards"),
        ("list.csv --shard 3/2", "I/N"),
        ("list.csv --broaden=-1", "broadening"),
        ("list.csv --plot a.gif", ".svg"),
        ("list.csv -o a.xlsx", "--format"),
        ("list.csv -o ./list.csv", "already an input"),
    ] {
        scratch.fails(&format!("predict {arguments}"), 2, message);
    }
    assert_eq!(scratch.read("list.csv"), "smiles\nCCO\n");
}

#[test]
fn subsets_of_atoms_add_up_to_the_whole() {
    let scratch = Scratch::new();
    let spectrum = |atoms: &str| {
        numbers(
            &scratch.ok(&format!("predict --smiles CC=CC=O --edge C --format json {atoms}")).json()
                [0]["spectrum"],
        )
    };
    let sum: Vec<f64> =
        spectrum("--atoms 1,4").iter().zip(spectrum("--atoms 2-3")).map(|(a, b)| a + b).collect();
    assert!(largest_difference(&sum, &spectrum("")) < 1e-6);

    let (sharp, broad) = (spectrum("--raw"), spectrum("--raw --broaden 1"));
    let first_peak = |values: &[f64]| values[..40].iter().copied().fold(0.0, f64::max);
    assert!(first_peak(&broad) < 0.85 * first_peak(&sharp));
    assert!((broad.iter().sum::<f64>() / sharp.iter().sum::<f64>() - 1.0).abs() < 0.005);
}

#[test]
fn threads_and_shards_change_nothing() {
    let scratch = Scratch::new();
    scratch.copy("data/core-hole/labelled/first-00800.xyz", "many.xyz");
    let run = |options: &str| {
        scratch.ok(&format!("predict many.xyz --atoms 1-3 --format json {options}"))
    };
    let whole = run("--threads 1");
    assert!(whole.stdout == run("--threads 3").stdout);
    let mut parts: Vec<_> =
        (1..=3).flat_map(|part| run(&format!("--shard {part}/3")).json()).collect();
    parts.sort_by_key(|line| line["record_index"].as_u64());
    assert_eq!(parts.len(), whole.json().len());
    for (part, whole) in parts.iter().zip(whole.json()) {
        assert_eq!(part["record_index"], whole["record_index"]);
        assert!(
            largest_difference(&numbers(&part["spectrum"]), &numbers(&whole["spectrum"])) < 1e-5
        );
    }
}

#[test]
fn all_formats_hold_the_same_numbers() {
    let scratch = Scratch::new();
    let predict = "predict examples/tyrosine.xyz examples/benzene.xyz --direction 1,-1,0";
    let lines = scratch.ok(&format!("{predict} --format json")).json();
    let sites: Vec<_> = lines.iter().flat_map(|line| line["sites"].as_array().unwrap()).collect();
    let of_sites =
        |key: &str| sites.iter().flat_map(|site| numbers(&site[key])).collect::<Vec<_>>();
    let spectra: Vec<f64> = lines.iter().flat_map(|line| numbers(&line["spectrum"])).collect();

    scratch.ok(&format!("{predict} -o out.NPZ"));
    let mut archive =
        zip::ZipArchive::new(std::fs::File::open(scratch.path("out.NPZ")).unwrap()).unwrap();
    let mut array = |name: &str| {
        let mut bytes = Vec::new();
        archive.by_name(&format!("{name}.npy")).unwrap().read_to_end(&mut bytes).unwrap();
        npyz::NpyFile::new(std::io::Cursor::new(bytes)).unwrap()
    };
    assert_eq!(array("tensor").shape(), [19, 6, 256]);
    assert_eq!(
        array("name").into_vec::<String>().unwrap(),
        ["tyrosine", "tyrosine", "tyrosine", "benzene"]
    );
    assert_eq!(array("spectrum_index").into_vec::<i64>().unwrap()[8..14], [0, 1, 2, 2, 2, 3]);
    for (name, expected) in [
        ("tensor", of_sites("tensor")),
        ("site_polarised", of_sites("polarised")),
        ("spectrum", spectra.clone()),
    ] {
        let values: Vec<f64> =
            array(name).into_vec::<f32>().unwrap().into_iter().map(f64::from).collect();
        assert!(largest_difference(&values, &expected) < 1e-7, "{name}");
    }

    scratch.ok(&format!("{predict} -o out.csv"));
    let mut reader = csv::Reader::from_path(scratch.path("out.csv")).unwrap();
    let rows: Vec<std::collections::HashMap<String, String>> =
        reader.deserialize().map(Result::unwrap).collect();
    let totals: Vec<f64> = rows
        .iter()
        .filter(|row| row["site"] == "total")
        .map(|row| row["spectrum"].parse().unwrap())
        .collect();
    assert_eq!(rows.len(), (4 + 19) * 256);
    assert!(largest_difference(&totals, &spectra) < 1e-7);
}

/// In a file the tensors are written to their place directly, and one thread encodes as it writes.
#[test]
fn files_and_pipes_get_the_same_bytes_on_any_threads() {
    let scratch = Scratch::new();
    scratch.write("many.smi", "CCOC(=O)c1ccncc1\n".repeat(9));
    for format in ["npz", "csv", "json"] {
        let predict = format!("predict many.smi --direction 1,2,3 --format {format}");
        let piped = scratch.command(&format!("{predict} --threads 2")).output().unwrap().stdout;
        assert!(piped.len() > 600_000);
        for threads in [1, 2] {
            scratch.ok(&format!("{predict} --threads {threads} -o out"));
            assert!(std::fs::read(scratch.path("out")).unwrap() == piped, "{format}, {threads}");
        }
    }
}

#[test]
fn a_name_stays_text() {
    let scratch = Scratch::new();
    scratch.write("named.xyz", WATER.replace("water", "=1+1 <script>alert(1)</script>"));
    assert!(scratch.ok("predict named.xyz --format csv").stdout.contains("0,'=1+1 <script>"));
    for plot in ["named.svg", "named.html"] {
        scratch.ok(&format!("predict named.xyz --plot {plot}"));
        assert!(
            scratch.read(plot).contains("=1+1") && !scratch.read(plot).contains("<script>alert")
        );
    }
}

#[test]
fn saved_structures_give_the_same_spectra() {
    let scratch = Scratch::new();
    let built = scratch
        .ok("predict --smiles 'CC(=O)O' --direction x --format json --save-structures acid.xyz")
        .json();
    let read = scratch
        .run_with_input("predict - --direction x --format json", &scratch.read("acid.xyz"))
        .json();
    assert_eq!([&built[0]["geometry"], &read[0]["geometry"]], ["built", "given"]);
    assert!(
        largest_difference(&numbers(&built[0]["polarised"]), &numbers(&read[0]["polarised"]))
            < 1e-4
    );
}

/// A flexible molecule may be built as another conformer, so only the rigid ones are compared.
#[test]
fn built_structures_give_the_spectra_of_dft_geometries() {
    let scratch = Scratch::new();
    scratch.copy("crates/corehole-mol/tests/data/chem/b3lyp.xyz", "dft.xyz");
    let reader = corehole::mol::Reader::open(scratch.path("dft.xyz")).unwrap();
    scratch.write(
        "same.smi",
        reader
            .map(|record| format!("{}\n", record.unwrap().field("smiles").unwrap()))
            .collect::<String>(),
    );
    let [dft, built] = ["dft.xyz", "same.smi"]
        .map(|file| scratch.ok(&format!("predict {file} --edge C --format json")).json());
    assert_eq!([dft.len(), built.len()], [60, 60]);
    let error = |(dft, built): (&serde_json::Value, &serde_json::Value)| {
        let [expected, actual] = [dft, built].map(|line| numbers(&line["spectrum"]));
        let squares: f64 = expected.iter().zip(actual).map(|(a, b)| (a - b).powi(2)).sum();
        (squares / expected.iter().map(|a| a * a).sum::<f64>()).sqrt()
    };
    let is_rigid = |(_, built): &(_, &serde_json::Value)| {
        let molecule =
            corehole::mol::chem::Molecule::from_smiles(built["name"].as_str().unwrap()).unwrap();
        let is_end = |&atom: &usize| molecule.neighbours(atom).len() == 1;
        molecule.bonds().iter().all(|bond| bond.in_ring() || bond.atoms.iter().any(is_end))
    };
    let mut errors: Vec<f64> = dft.iter().zip(&built).filter(is_rigid).map(error).collect();
    errors.sort_by(f64::total_cmp);
    assert!(errors.len() >= 15 && errors[errors.len() / 2] < 0.03, "{errors:?}");
    // The worst is a ring of five atoms with only one carbon, whose bond lengths the builder misses.
    assert!(matches!(errors[..], [.., next, worst] if next < 0.1 && worst < 0.2), "{errors:?}");
}

#[test]
fn each_molecule_can_have_a_plot() {
    let scratch = Scratch::new();
    scratch.ok("predict --smiles CO --smiles CN --plot 'plot-{}.png'");
    assert!(
        ["plot-1.png", "plot-2.png"]
            .iter()
            .all(|name| std::fs::read(scratch.path(name)).unwrap().starts_with(b"\x89PNG"))
    );
}
