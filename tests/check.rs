//! `verify MODEL` and `verify convert` as a user sees them.

pub mod common;

use std::fmt::Write as _;
use std::path::{Path, PathBuf};

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;

fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("benchmarks")
        .join(name)
}

/// The exit code, and both outputs with the times taken out.
fn verify(model: &Path, arguments: &[&str]) -> (i32, String) {
    let (folder, name) = (model.parent().unwrap(), model.file_name().unwrap());
    let output = cargo_bin_cmd!("verify")
        .current_dir(folder)
        .arg(name)
        .args(arguments)
        .output()
        .unwrap();
    common::untimed(output)
}

fn json(model: &Path, arguments: &[&str]) -> (i32, Value) {
    let (code, text) = verify(model, &[arguments, &["--json"]].concat());
    (
        code,
        serde_json::from_str(text.lines().next().unwrap()).unwrap(),
    )
}

fn write(folder: &tempfile::TempDir, name: &str, text: &str) -> PathBuf {
    let path = folder.path().join(name);
    std::fs::write(&path, text).unwrap();
    path
}

/// A 64-bit counter: `full` is violated only after 2^64 steps, and `seven` after 7.
const COUNTER: &str = "1 sort bitvec 64\n2 sort bitvec 1\n3 zero 1\n4 state 1 count\n5 init 1 4 3\n\
    6 inc 1 4\n7 next 1 4 6\n8 redand 2 4\n9 bad 8 full\n10 constd 1 7\n11 eq 2 4 10\n12 bad 11 seven\n";

#[test]
fn a_failure_prints_a_trace_by_name() {
    let (code, text) = verify(
        &example("credits.btor2"),
        &["--engine", "bmc", "--depth", "8"],
    );
    assert_eq!(code, 1);
    insta::assert_snapshot!(text);
}

#[test]
fn irrelevant_variables_inside_the_cone_stay_hidden() {
    let (code, result) = json(
        &example("arbiter.vmt"),
        &["--engine", "ic3va", "--property", "p0"],
    );
    assert_eq!(
        (code, &result["properties"][0]["checked"]),
        (0, &Value::Bool(true))
    );
    let counts = ["state_variables", "visible_variables", "refinements"]
        .map(|key| result["stats"][key].as_u64());
    assert_eq!(counts, [Some(3), Some(2), Some(1)]);
}

#[test]
fn a_hard_property_does_not_hold_back_an_easy_one() {
    let folder = tempfile::tempdir().unwrap();
    let model = write(
        &folder,
        "counter.btor2",
        &format!("{COUNTER}13 zero 2\n14 bad 13 never\n"),
    );
    let (code, result) = json(&model, &["--engine", "ic3", "--timeout", "5"]);
    let verdicts = [0, 1, 2].map(|position| result["properties"][position]["verdict"].clone());
    assert_eq!(
        (code, verdicts),
        (1, ["unknown", "unsafe", "safe"].map(Value::from))
    );
    assert_eq!(result["reason"], "time limit reached");
}

#[test]
fn limits_end_in_unknown_with_the_reason() {
    let folder = tempfile::tempdir().unwrap();
    let model = write(&folder, "counter.btor2", COUNTER);
    for (option, value, reason) in [
        ("--depth", "5", "depth"),
        ("--memory", "1", "memory"),
        ("--timeout", "0", "time"),
    ] {
        let (code, result) = json(&model, &["--property", "full", option, value]);
        assert_eq!((code, &result["verdict"]), (3, &Value::from("unknown")));
        assert!(
            result["reason"].as_str().unwrap().starts_with(reason),
            "{result}"
        );
    }
}

#[test]
fn a_model_without_runs_is_safe_with_a_warning() {
    let model = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/traps/v_empty_init.vmt");
    let (code, result) = json(&model, &[]);
    assert!(code == 0 && result["vacuous"].is_string(), "{result}");
    assert!(verify(&model, &[]).1.contains("WARNING"));
    assert!(json(&example("arbiter.vmt"), &[]).1["vacuous"].is_null());
}

#[test]
fn bad_input_gets_place_and_cause() {
    let folder = tempfile::tempdir().unwrap();
    let mut messages = String::new();
    for (name, text, arguments) in [
        ("operand.btor2", "1 sort bitvec 1\n2 not 1 7\n", &[][..]),
        (
            "open.vmt",
            "(declare-fun x () Bool)\n(define-fun p () Bool (! x",
            &[],
        ),
        ("silent.aag", "aag 0 0 0 0 0\n", &[]),
        ("counter.txt", COUNTER, &[]),
        ("counter.btor2", COUNTER, &["--property", "eight"]),
    ] {
        let (code, message) = verify(&write(&folder, name, text), arguments);
        assert_eq!(code, 2, "{name}");
        messages += &message;
    }
    insta::assert_snapshot!(messages);
}

#[test]
fn a_file_saved_on_windows_gives_the_same_result() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["credits.btor2", "arbiter.vmt"] {
        let text = std::fs::read_to_string(example(name)).unwrap();
        let text = format!(
            "\u{feff}{}",
            text.replace('\n', "\r\n\r\n").replace(' ', "\t")
        );
        let arguments = ["--engine", "bmc", "--depth", "8"];
        let saved = write(&folder, &name.to_uppercase(), &text);
        assert_eq!(
            verify(&saved, &arguments),
            verify(&example(name), &arguments)
        );
    }
}

#[test]
fn names_and_verdicts_survive_every_conversion() {
    let folder = tempfile::tempdir().unwrap();
    let mut model = example("credits.btor2");
    for extension in ["vmt", "aig", "btor2", "aag"] {
        let converted = folder.path().join("credits").with_extension(extension);
        cargo_bin_cmd!("verify")
            .arg("convert")
            .args([&model, &converted])
            .assert()
            .success();
        model = converted;
        let (code, text) = verify(&model, &["--engine", "kind"]);
        assert!(
            code == 1 && text.contains("state occupancy") && text.contains("input send"),
            "{text}"
        );
        assert!(
            text.contains(": unsafe at step 5") && text.contains(": safe"),
            "{text}"
        );
    }
}

#[test]
fn a_deep_model_needs_no_deep_stack() {
    let mut text = "1 sort bitvec 1\n2 input 1 a\n3 input 1 b\n4 state 1 s\n".to_owned();
    let last = 200_000;
    for line in 5..=last {
        writeln!(
            text,
            "{line} {} 1 -{} {}",
            ["and", "or"][line % 2],
            line - 1,
            2 + line / 2 % 2
        )
        .unwrap();
    }
    writeln!(
        text,
        "{0} xor 1 4 {last}\n{1} next 1 4 {0}\n{2} bad {0}",
        last + 1,
        last + 2,
        last + 3
    )
    .unwrap();
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(json(&write(&folder, "deep.btor2", &text), &[]).0, 1);
}

#[test]
fn no_option_is_dropped_in_silence() {
    let philosophers = example("dve/philosophers.dve");
    assert_eq!(
        verify(&philosophers, &["--deadlock", "--property", "faults"]).0,
        1
    );
    let (code, message) = verify(&philosophers, &["ltl", "G F p"]);
    assert!(
        code == 2 && message.contains("must come first"),
        "{message}"
    );
}
