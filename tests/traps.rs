//! Tiny models, each for one way in which a checker goes wrong. The labels are model-labelled.

use std::path::Path;

use assert_cmd::cargo::cargo_bin_cmd;

/// The exit code and standard error of `verify` on each trap that has one of these `needs`.
fn run(needs: &[&str], arguments: &[&str], mut judge: impl FnMut(&str, bool, i32, &str)) -> usize {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/traps");
    let suite = std::fs::read_to_string(folder.join("all.tsv")).unwrap();
    let rows = suite
        .lines()
        .skip(1)
        .map(|line| line.split('\t').collect::<Vec<_>>());
    let chosen: Vec<_> = rows.filter(|row| needs.contains(&row[3])).collect();
    for row in &chosen {
        let output = cargo_bin_cmd!("verify")
            .arg(folder.join(row[0]))
            .args(arguments)
            .output()
            .unwrap();
        let errors = String::from_utf8(output.stderr).unwrap();
        judge(
            row[0],
            row[1] == "safe",
            output.status.code().unwrap(),
            &errors,
        );
    }
    chosen.len()
}

#[test]
fn complete_engines_decide_every_finite_trap() {
    for engine in ["ic3", "ic3va", "ic3pa", "kind", "auto"] {
        let count = run(
            &["bits", "arrays"],
            &["--engine", engine],
            |name, is_safe, code, errors| {
                assert_eq!(
                    (code, errors),
                    (i32::from(!is_safe), ""),
                    "{name} with {engine}"
                );
            },
        );
        assert_eq!(count, 57);
    }
}

#[test]
fn bmc_finds_every_violation_and_proves_nothing() {
    run(
        &["bits", "arrays"],
        &["--engine", "bmc", "--depth", "10"],
        |name, is_safe, code, _| {
            assert_eq!(code, if is_safe { 3 } else { 1 }, "{name}");
        },
    );
}

#[test]
fn every_engine_that_can_prove_decides_the_finite_liveness_traps() {
    for engine in ["live", "auto", "ic3", "ic3va", "kind", "owcty"] {
        let arguments = ["--engine", engine, "--depth", "40"];
        let count = run(&["liveness"], &arguments, |name, is_safe, code, errors| {
            if name == "v_live_no_lasso.vmt" {
                assert!([1, 2, 3].contains(&code), "{name} with {engine}");
            } else {
                let expected = (i32::from(!is_safe), "");
                assert_eq!((code, errors), expected, "{name} with {engine}");
            }
        });
        assert_eq!(count, 14);
    }
}

#[test]
fn other_theories_are_decided_with_z3_and_refused_by_name_without() {
    for engine in ["auto", "ic3", "ic3va", "ic3pa"] {
        let count = run(
            &["smt"],
            &["--engine", engine],
            |name, is_safe, code, errors| {
                if cfg!(feature = "z3") {
                    assert_eq!(
                        (code, errors),
                        (i32::from(!is_safe), ""),
                        "{name} with {engine}"
                    );
                } else {
                    assert_eq!(code, 2, "{name}");
                    assert!(errors.contains("Z3"), "{name}: {errors}");
                }
            },
        );
        assert_eq!(count, 4);
    }
}
