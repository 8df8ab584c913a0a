//! `corehole train`, `evaluate`, `import isd-painn` and `properties`.

use std::process::Stdio;
use std::time::Duration;

use crate::scratch::{Scratch, numbers, repository};

const SMALL: &str = "--hidden 16 --layers 1 --rbf 6";

fn with_data() -> Scratch {
    let scratch = Scratch::new();
    std::fs::create_dir(scratch.path("data")).unwrap();
    for extension in ["xyz", "npz"] {
        scratch.copy(
            &format!("data/core-hole/labelled/first-00800.{extension}"),
            &format!("data/part.{extension}"),
        );
    }
    scratch
}

#[test]
fn a_killed_run_resumes_to_the_same_model() {
    let scratch = with_data();
    scratch.write("small.toml", "[network]\nchannels = 8\nlines = 16\n[recipe]\nepochs = 12\n");
    let train = format!("train --data data --config small.toml {SMALL}");
    let mut child =
        scratch.command(&format!("{train} -o killed")).stderr(Stdio::null()).spawn().unwrap();
    while !scratch.path("killed/checkpoint.safetensors").exists() {
        assert!(child.try_wait().unwrap().is_none(), "the run ended before it could be killed");
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    scratch.fails(&format!("{train} --seed 1 -o killed"), 1, "other data or settings");
    assert!(scratch.ok(&format!("{train} -o killed")).stderr.contains("resuming after epoch"));
    scratch.ok(&format!("{train} --threads 1 -o whole"));
    let [killed, whole] = ["killed", "whole"]
        .map(|run| std::fs::read(scratch.path(run).join("model.safetensors")).unwrap());
    assert!(killed == whole && !scratch.path("killed/checkpoint.safetensors").exists());
    assert_eq!(scratch.read("whole/learning-curve.csv").lines().count(), 13);
}

#[test]
fn isd_painn_trains_and_predicts_carbon_without_a_tensor() {
    let scratch = with_data();
    scratch.ok(&format!("train --data data --arch wo-sm --preset paper {SMALL} --epochs 1 -o run"));
    let scores =
        scratch.ok("evaluate --data data --model run/model.safetensors --format json").json();
    assert!(
        scores.len() == 1
            && scores[0]["mse"].as_f64() > Some(0.0)
            && scores[0]["median_tensor_error"].is_null()
    );

    let predict = "predict examples/tyrosine.xyz --model run/model.safetensors";
    let lines = scratch
        .ok(&format!("{predict} --direction x --direction y --direction z --format json"))
        .json();
    let site = lines[0]["sites"][0].as_object().unwrap();
    assert!(
        lines.len() == 1
            && ["tensor", "binding_energy_ev", "expected_error"]
                .iter()
                .all(|key| !site.contains_key(*key))
    );
    let axes = numbers(&lines[0]["polarised"]);
    for (bin, mean) in numbers(&lines[0]["spectrum"]).into_iter().enumerate() {
        assert!((mean - (axes[bin] + axes[256 + bin] + axes[512 + bin]) / 3.0).abs() < 1e-6);
    }
    scratch.ok(&format!("{predict} --plot isd.svg -o isd.npz"));
    scratch.fails(&format!("{predict} --edge N"), 2, "no N edge");
}

#[test]
fn wrong_settings_are_wrong_usage_and_leave_nothing() {
    let scratch = with_data();
    scratch.write("typo.toml", "[recipe]\nepoch = 3\n");
    scratch.fails("train --data data --config typo.toml -o run", 2, "typo.toml");
    scratch.fails("train --data data --epochs 0 -o run", 2, "epochs is 0");
    scratch.fails("train --data data --from default --hidden 8 -o run", 2, "--from keeps");
    scratch.fails("train --data nowhere -o run", 1, "nowhere");
    assert!(!scratch.path("run").exists());
}

/// The bounds are the PyTorch prototype's errors, when trained on the first 811 molecules.
#[test]
fn the_default_model_beats_the_prototype_on_the_test_split() {
    let arguments =
        format!("evaluate --data '{}' --format json", repository("data/core-hole").display());
    let scores = Scratch::new().ok(&arguments).json();
    assert_eq!(scores.len(), 3);
    for (score, bound) in scores.iter().zip([0.215, 0.261, 0.290]) {
        assert!(score["median_tensor_error"].as_f64().unwrap() < bound, "{score}");
    }
}

#[test]
fn an_import_needs_its_facts_and_a_whole_checkpoint() {
    let scratch = Scratch::new();
    scratch.copy("crates/corehole-nn/tests/data/isd-painn/isd.pt", "isd.pt");
    scratch.write("cut.pt", &std::fs::read(scratch.path("isd.pt")).unwrap()[..9000]);
    scratch.fails("import isd-painn isd.pt --variant isd -o isd.safetensors", 1, "--cutoff");
    scratch.fails(
        "import isd-painn cut.pt --variant isd --cutoff 8 -o isd.safetensors",
        1,
        "cut.pt: not a whole",
    );
    assert!(!scratch.path("isd.safetensors").exists());
    scratch.ok("import isd-painn isd.pt --variant isd --cutoff 8 -o isd.safetensors");
    let lines =
        scratch.ok("predict examples/benzene.xyz --model isd.safetensors --format json").json();
    assert_eq!(numbers(&lines[0]["energies_ev"]).len(), 10);
    scratch.fails("predict --smiles CS --model isd.safetensors", 1, "S");
}

/// Ethanol in QM9: HOMO −0.2631 Ha and U0 −154.9727 Ha.
#[test]
fn properties_are_given_within_the_training_chemistry_and_withheld_outside() {
    let scratch = Scratch::new();
    scratch.write("list.smi", "CCO ethanol\nCCS thiol\nC(C bad\nCCCCCCCCCCCC dodecane\n");
    let run = scratch.fails("properties list.smi --format json", 1, "no training molecule had S");
    let lines = run.json();
    assert!(
        lines.len() == 3
            && run.stderr.contains("record 3 (bad)")
            && run.stderr.contains("12 heavy atoms")
    );
    assert!((lines[0]["properties"]["homo"].as_f64().unwrap() + 0.2631).abs() < 0.01);
    assert!((lines[0]["properties"]["u0"].as_f64().unwrap() + 154.9727).abs() < 0.03);
    for line in &lines[1..] {
        let length: f64 = numbers(&line["descriptor"]).iter().map(|x| x * x).sum();
        assert!(line["properties"].is_null() && (length - 1.0).abs() < 1e-4);
    }
    assert!(scratch.run("properties list.smi").stdout.contains("1,thiol,C2H6S,,,"));
}

#[test]
fn attentive_fp_learns_a_users_own_column() {
    let scratch = Scratch::new();
    let row = |n: usize| {
        let (left, right, ether) = (1 + n % 9, 1 + n / 9 % 9, n / 81);
        let smiles = format!("{}{}{}", "C".repeat(left), ["C(O)", "CO"][ether], "C".repeat(right));
        format!("{n};{smiles};{}\n", 5 * ether)
    };
    scratch.write(
        "own.csv",
        format!("id;SMILES;is ether\n{}999;CCO;n/a\n", (0..162).map(row).collect::<String>()),
    );
    let train =
        "train --arch attentive-fp --data own.csv --hidden 16 --epochs 30 --batch 16 -o run";
    scratch.fails(train, 1, "record 163");
    let scores =
        scratch.run("evaluate --data own.csv --model run/model.safetensors --format json").json();
    assert!(
        scores.len() == 1
            && scores[0]["property"] == "is ether"
            && scores[0]["mae"].as_f64() < Some(0.3),
        "{scores:?}"
    );
}

#[test]
fn decimal_commas_are_read_unless_they_could_group_thousands() {
    let scratch = Scratch::new();
    let values = |text: &str| {
        scratch.write("table.csv", text);
        let table = corehole::read_property_table(&scratch.path("table.csv"), &[]).ok()?.0;
        Some(table.rows.iter().map(|row| row.values[0]).collect::<Vec<_>>())
    };
    assert_eq!(values("smiles;y\nCC;1,234\nCO;-0,5\n"), Some(vec![1.234, -0.5]));
    assert_eq!(values("smiles;y\nCC;1,234\nCO;12,500\n"), None);
}
