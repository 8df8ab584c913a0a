//! Files that earlier versions wrote must open whole, and mean what they meant.

use serde_json::Value;

use crate::scratch::{Scratch, numbers};

fn stored_files(version: u32) -> Scratch {
    let scratch = Scratch::new();
    scratch.copy(&format!("tests/data/version-{version}"), ".");
    scratch
}

#[test]
fn models_of_each_version_give_their_stored_answers() {
    let site = &["/sites/0/tensor", "/sites/0/binding_energy_ev", "/sites/0/expected_error"][..];
    for (version, model, command, pointers) in [
        (1, "tensor", "predict --atoms 1", site),
        (1, "isd", "predict --atoms 1 --direction 1,2,3", &["/spectrum", "/polarised"]),
        (1, "attentive-fp", "properties", &["/properties/u0", "/properties/gap", "/descriptor"]),
        (2, "tensor", "predict --atoms 1", site),
        (3, "tensor", "predict --atoms 1", site),
    ] {
        let scratch = stored_files(version);
        let stored: Value = serde_json::from_str(&scratch.read(&format!("{model}.json"))).unwrap();
        let run = scratch.ok(&format!(
            "{command} examples/benzene.xyz --model {model}.safetensors --format json"
        ));
        for pointer in pointers {
            let [now, then] =
                [&run.json()[0], &stored].map(|answer| numbers(answer.pointer(pointer).unwrap()));
            let scale = then.iter().fold(0.0, |largest, value| value.abs().max(largest));
            // The expected error takes the tensor's size from a coarse grid.
            let tolerance = if pointer.ends_with("expected_error") { 1e-3 } else { 1e-4 };
            assert_eq!(now.len(), then.len());
            assert!(
                now.iter().zip(then).all(|(now, then)| (now - then).abs() < tolerance * scale),
                "{model} {version} {pointer}"
            );
        }
    }
}

/// The second names only some settings, and the defaults of the others have changed since.
#[test]
fn the_unfinished_runs_of_each_version_resume() {
    for version in [1, 2] {
        let scratch = stored_files(version);
        for extension in ["xyz", "npz"] {
            scratch.copy(
                &format!("data/core-hole/labelled/second-00000.{extension}"),
                &format!("shard.{extension}"),
            );
        }
        let run = scratch.ok("train --data shard.xyz --config unfinished.toml -o unfinished");
        assert!(run.stderr.contains("resuming after epoch"), "{version}");
    }
}
