//! `--device gpu`. With the feature `wgpu`, these need an adapter.

use crate::scratch::Scratch;

#[cfg(not(feature = "wgpu"))]
#[test]
fn a_build_without_the_feature_says_how_to_get_it() {
    let run = Scratch::new().fails("predict --smiles CO --device gpu", 1, "--features wgpu");
    assert_eq!(run.stdout, "");
}

#[cfg(all(feature = "wgpu", target_os = "linux"))]
#[test]
fn without_an_adapter_the_command_says_so_and_fails() {
    let no_drivers = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES", "__EGL_VENDOR_LIBRARY_FILENAMES"];
    let scratch = Scratch::new();
    let mut command = scratch.command("predict --smiles CO --device gpu");
    let output = command.envs(no_drivers.map(|name| (name, "none.json"))).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(message.contains("error: no GPU was found"), "{message}");
    assert!(output.status.code() == Some(1) && output.stdout.is_empty());
}

#[cfg(feature = "wgpu")]
#[test]
fn the_default_model_predicts_as_on_the_cpu() {
    let scratch = Scratch::new();
    let predict = "predict examples/tyrosine.xyz --smiles CO --direction 1,2,3 --format json";
    let (expected, actual) = (scratch.ok(predict), scratch.ok(&format!("{predict} --device gpu")));
    assert!(actual.stderr.contains("note: running on "), "{}", actual.stderr);
    assert_ne!(actual.stdout, expected.stdout, "another device rounds differently");
    for (key, share) in [("tensor", 1e-4), ("binding_energy_ev", 1e-6), ("expected_error", 1e-3)] {
        let [expected, actual] = [&expected, &actual].map(|run| {
            let lines = run.json();
            let sites = lines.iter().flat_map(|line| line["sites"].as_array().unwrap());
            sites.flat_map(|site| crate::scratch::numbers(&site[key])).collect::<Vec<_>>()
        });
        assert_within(&actual, &expected, share);
    }
}

#[cfg(feature = "wgpu")]
#[test]
fn a_short_training_run_follows_the_cpus() {
    let scratch = Scratch::new();
    std::fs::create_dir(scratch.path("data")).unwrap();
    for name in ["gases-00000.xyz", "gases-00000.npz"] {
        scratch.copy(&format!("data/core-hole/labelled/{name}"), &format!("data/{name}"));
    }
    scratch.write("small.toml", "[network]\nhidden = 8\nchannels = 4\nlayers = 2\nlines = 8\n");
    let [expected, actual] = ["cpu", "gpu"].map(|device| {
        scratch.ok(&format!(
            "--device {device} train --data data --config small.toml --epochs 3 -o {device}"
        ));
        let curve = scratch.read(&format!("{device}/learning-curve.csv"));
        let loss = |line: &str| line.split(',').nth(1).unwrap().parse().unwrap();
        curve.lines().skip(1).map(loss).collect::<Vec<f64>>()
    });
    assert!(actual[2] < 0.98 * actual[0] && actual != expected, "{actual:?}");
    assert_within(&actual, &expected, 1e-3);
    scratch.ok("predict --smiles CO --edge C --model gpu/model.safetensors");
}

/// The two differ by no more than this share of the largest number.
#[cfg(feature = "wgpu")]
#[track_caller]
fn assert_within(actual: &[f64], expected: &[f64], share: f64) {
    assert!(actual.len() == expected.len() && !actual.is_empty());
    let tolerance = share * expected.iter().copied().fold(0.0, f64::max);
    for (actual, expected) in actual.iter().zip(expected) {
        assert!((actual - expected).abs() <= tolerance, "{actual} is not {expected}");
    }
}
