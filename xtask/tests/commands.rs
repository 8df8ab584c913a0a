//! The command line of `cargo xtask`. The drivers have their tests in `corehole-experiments`.

use std::process::{Command, Output};

fn xtask(arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_xtask")).args(arguments).output().unwrap()
}

#[test]
fn missing_data_are_named_and_leave_no_output() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out");
    for command in ["noise", "reproduce", "normalisation", "selection"] {
        let output = xtask(&[command, "--data", "nowhere.csv", "--out", out.to_str().unwrap()]);
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).starts_with("error: nowhere.csv: "));
        assert!(!out.exists());
    }
}

#[test]
fn an_unknown_preset_is_wrong_usage() {
    let output = xtask(&["normalisation", "--preset", "fast"]);
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("quick, full or paper"));
}
