//! The word-level engines and their files, through the command line.

use std::path::Path;

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;

/// The exit code and standard output, from the folder of the models.
fn verify(arguments: &[&str]) -> (i32, String) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/word");
    let output = cargo_bin_cmd!("verify")
        .current_dir(folder)
        .args(arguments)
        .output()
        .unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
    )
}

fn json(arguments: &[&str]) -> Value {
    serde_json::from_str(&verify(&[arguments, &["--json"]].concat()).1).unwrap()
}

fn verdicts(arguments: &[&str]) -> Vec<String> {
    let rows = json(arguments)["properties"].as_array().unwrap().clone();
    assert!(rows.iter().all(|row| row["checked"] == true), "{rows:?}");
    rows.iter()
        .map(|row| row["verdict"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn wide_counters_take_a_handful_of_predicates_and_no_bits() {
    let result = json(&["counters.vmt", "--engine", "ic3pa"]);
    assert_eq!(result["verdict"], "safe");
    assert!(
        (1..=8).contains(&result["stats"]["predicates"].as_u64().unwrap()),
        "{result}"
    );
    assert_eq!(result["stats"]["visible_variables"], 1, "only the flag");
}

#[test]
fn preconditions_prove_a_pipeline_with_no_word_visible() {
    let result = json(&["pipeline.btor2", "--engine", "ic3pa", "--no-simplify"]);
    assert_eq!(result["verdict"], "safe");
    assert_eq!(result["stats"]["visible_variables"], 0, "{result}");
}

#[test]
fn a_relation_is_solved_unless_a_certificate_is_wanted() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("proof.smt2");
    let path = path.to_str().unwrap();
    assert_eq!(verdicts(&["paths.vmt"]), ["safe", "unsafe"]);
    let arguments = ["paths.vmt", "--engine", "ic3", "--property", "p0"];
    assert_eq!(
        verify(&[&arguments[..], &["--certificate", path]].concat()).0,
        0
    );
    let arguments = ["certify", "paths.vmt", path, "--property", "p0", "--proof"];
    assert_eq!(verify(&arguments).0, 0);
}

#[test]
fn either_refinement_proves_them() {
    for refinement in ["cores", "interpolants"] {
        assert_eq!(
            verdicts(&[
                "counters.vmt",
                "--engine",
                "ic3pa",
                "--refinement",
                refinement
            ]),
            ["safe"]
        );
    }
}

#[test]
fn the_default_engine_decides_every_theory() {
    assert_eq!(verdicts(&["sum.vmt"]), ["safe"]);
    assert_eq!(verdicts(&["multipliers.btor2"]), ["safe"]);
    for model in ["cells.vmt", "memory.btor2", "protocol.vmt"] {
        assert_eq!(verdicts(&[model]), ["safe", "unsafe"], "{model}");
    }
}

#[test]
fn an_invariant_is_printed_over_the_models_names() {
    let (code, text) = verify(&["cells.vmt", "--engine", "ic3pa", "--property", "small"]);
    assert_eq!(code, 0);
    insta::assert_snapshot!(text.split("\nsmall: ").next().unwrap(), @r"
    invariant for small
    (and
     (<= (select memory prophecy) 99))
    ");
}

#[test]
fn a_trace_shows_the_cells_of_an_array() {
    let (code, text) = verify(&["cells.vmt", "--property", "smaller"]);
    assert_eq!(code, 1);
    assert!(
        text.lines()
            .any(|line| line.contains("memory") && line.contains(", others: 0}")),
        "{text}"
    );
}

#[test]
fn stored_evidence_is_accepted_and_a_weakened_invariant_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("evidence");
    let file = file.to_str().unwrap();
    for (model, property) in [("sum.vmt", "p0"), ("cells.vmt", "small")] {
        let certify = || verify(&["certify", model, file, "--property", property]).0;
        assert_eq!(
            verify(&[model, "--property", property, "--certificate", file]).0,
            0
        );
        assert_eq!(certify(), 0, "{model}");
        let text = std::fs::read_to_string(file).unwrap();
        let weakened = "proof.invariant () Bool true)\n(define-fun unused () Bool";
        std::fs::write(file, text.replace("proof.invariant () Bool", weakened)).unwrap();
        assert_eq!(certify(), 1, "{model}");
    }
    for (model, property) in [
        ("cells.vmt", "smaller"),
        ("memory.btor2", "twice_odd"),
        ("protocol.vmt", "stays"),
    ] {
        assert_eq!(
            verify(&[model, "--property", property, "--witness", file]).0,
            1
        );
        assert!(
            verify(&["certify", model, file]).1.contains(property),
            "{model}"
        );
    }
}

#[test]
fn horn_clauses_are_written_for_smt2() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("clauses.SMT2");
    assert_eq!(
        verify(&["convert", "protocol.vmt", file.to_str().unwrap()]).0,
        2
    );
    assert!(!file.exists());
    assert_eq!(
        verify(&["convert", "cells.vmt", file.to_str().unwrap()]).0,
        0
    );
    insta::assert_snapshot!(std::fs::read_to_string(file).unwrap());
}
