//! The options for tuning, on one machine.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

use crate::counters;

pub const VERIFY: &str = env!("CARGO_BIN_EXE_verify");

/// A folder with this text as `model.dve`.
pub fn folder_with(model: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("model.dve"), model).unwrap();
    folder
}

pub fn verify(folder: &Path, arguments: &str) -> Output {
    let mut command = Command::new(VERIFY);
    command
        .current_dir(folder)
        .arg("model.dve")
        .args(arguments.split_whitespace());
    command.output().unwrap()
}

/// Standard output must be one object.
pub fn json(output: &Output) -> Value {
    serde_json::from_slice(&output.stdout).unwrap_or_else(|error| panic!("{error}: {output:?}"))
}

#[test]
fn statistics_come_with_the_options_and_a_profile_is_reused() {
    let folder = folder_with(&counters(3, 5, false, false));
    let run = |arguments: &str| json(&verify(folder.path(), &format!("--json {arguments}")));
    let plain = run("");
    assert_eq!(plain["cluster"], Value::Null);
    for _ in 0..2 {
        let saved = run("--buffer-size 3K --save-profile p.json");
        assert_eq!(
            saved["cluster"]["ranks"][0]["states"],
            plain["stats"]["states"]
        );
    }
    let size = |arguments| run(arguments)["cluster"]["setting"]["buffer_bytes"].clone();
    assert_eq!(size("--profile p.json"), 3072);
    assert_eq!(size("--profile p.json --buffer-size 100"), 100);
    let text = String::from_utf8(verify(folder.path(), "--shares 2,1").stdout).unwrap();
    insta::assert_snapshot!(
        text.split("\n\n")
            .next()
            .unwrap()
            .split_once(" s\n")
            .unwrap()
            .1
    );
}

#[test]
fn options_that_cannot_be_honoured_are_refused() {
    let model = counters(2, 3, false, false);
    let folder = folder_with(&model);
    let refusal = |arguments| {
        let output = verify(folder.path(), arguments);
        assert_eq!(output.status.code(), Some(2), "{arguments}");
        let message = String::from_utf8(output.stderr).unwrap();
        format!("{arguments}\n  {}\n", message.lines().next().unwrap())
    };
    let refused = [
        "--ranks 2",
        "--shares 1,2,3",
        "--shares 1,,2",
        "--partition hash --shares even",
        "--buffer-size 0",
        "--buffer-size 99999999999999M",
        "--tune online --buffer-size 1K",
        "--profile-time 1",
        "--profile model.dve",
        "--save-profile model.dve",
        "--save-profile missing/p.json",
    ];
    insta::assert_snapshot!(refused.map(refusal).concat());
    assert!(refusal("--engine ic3 --tune online").contains("--engine owcty"));
    assert_eq!(
        std::fs::read_to_string(folder.path().join("model.dve")).unwrap(),
        model
    );
}
