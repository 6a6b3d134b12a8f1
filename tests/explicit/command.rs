//! The command line: output, exit codes and limits.

use std::path::PathBuf;

use serde_json::Value;
use tempfile::TempDir;

const PETERSON: &str = "benchmarks/dve/peterson.dve";
const ENDLESS: &str = "int x, y, z; process P { state s; init s; assert s: x + y + z != 60000;
    trans s -> s { effect x = x + 1; }, -> s { effect y = y + 1; }, -> s { effect z = z + 1; }; }
    system async;";

/// The exit code, and all that is printed but for times.
fn verify(arguments: &[&str]) -> (i32, String) {
    let output = assert_cmd::cargo::cargo_bin_cmd!("verify")
        .args(arguments)
        .output()
        .unwrap();
    crate::common::untimed(output)
}

fn json(arguments: &[&str]) -> (i32, Value) {
    let (code, text) = verify(&[arguments, &["--json"]].concat());
    (code, serde_json::from_str(&text).unwrap())
}

fn file(name: &str, text: &str) -> (TempDir, String) {
    let directory = TempDir::new().unwrap();
    let path: PathBuf = directory.path().join(name);
    std::fs::write(&path, text).unwrap();
    (directory, path.to_str().unwrap().to_owned())
}

#[test]
fn a_safe_model_has_counts_and_no_certificate() {
    let (code, result) = json(&[PETERSON, "--exhaustive"]);
    assert_eq!((code, &result["verdict"]), (0, &"safe".into()));
    assert_eq!(result["properties"][0]["engine"], "owcty");
    assert_eq!(result["properties"][0]["checked"], false);
    assert_eq!(
        [&result["stats"]["states"], &result["stats"]["transitions"]],
        [20, 34]
    );
}

#[test]
fn ic3_proves_a_dve_model() {
    let (code, result) = json(&[PETERSON, "--engine", "ic3"]);
    assert_eq!(
        (code, &result["properties"][0]["checked"]),
        (0, &true.into())
    );
}

#[test]
fn a_lasso_is_told_by_processes_and_fairness_removes_it() {
    let arguments = [PETERSON, "--ltl", "G F Left.critical", "--jobs", "1"];
    let (code, text) = verify(&arguments);
    assert_eq!(code, 1);
    insta::assert_snapshot!(text);
    assert_eq!(verify(&[&arguments[..], &["--fair"]].concat()).0, 0);
    assert_eq!(
        verify(&[PETERSON, "--ltl", "G (Left.wait -> F Left.critical)"]).0,
        0
    );
}

#[test]
fn a_deadlock_is_a_violation_only_on_request() {
    let model = "benchmarks/dve/philosophers.dve";
    assert_eq!(verify(&[model]).0, 0);
    let (code, text) = verify(&[model, "--deadlock", "--jobs", "1"]);
    assert_eq!(code, 1);
    insta::assert_snapshot!(text);
}

#[test]
fn a_property_process_is_checked_beside_the_assertions() {
    let (code, result) = json(&["benchmarks/dve/alternating_bit.dve", "--exhaustive"]);
    let properties = result["properties"].as_array().unwrap();
    let verdicts: Vec<&Value> = properties.iter().map(|it| &it["verdict"]).collect();
    assert_eq!(code, 1);
    assert_eq!(verdicts, ["unsafe", "safe", "safe"]);
    assert!(properties[0]["loop_start"].is_u64());
}

#[test]
fn a_wrapped_store_is_a_notice_or_a_violation() {
    let text = "byte x; process P { state s, t; init s; trans s -> t { effect x = x - 1; }; } system async;";
    let (_directory, path) = file("wrap.dve", text);
    let (notice, strict) = (verify(&[&path]), verify(&[&path, "--strict"]));
    assert_eq!([notice.0, strict.0], [0, 1]);
    insta::assert_snapshot!(notice.1 + &strict.1);
}

#[test]
fn line_ends_a_byte_order_mark_and_letter_case_change_nothing() {
    let text = std::fs::read_to_string(PETERSON)
        .unwrap()
        .replace('\n', "\r\n");
    let (_directory, path) = file("MODEL.DVE", &format!("\u{feff}{text}"));
    let check = |path| verify(&[path, "--ltl", "G F Left.critical", "--jobs", "1"]);
    assert_eq!(check(&path), check(PETERSON));
}

#[test]
fn limits_end_a_search_with_its_figures() {
    let (_directory, path) = file("endless.dve", ENDLESS);
    for (limit, reason) in [
        (["--memory", "60"], "memory limit reached"),
        (["--timeout", "0.2"], "time limit reached"),
        (["--depth", "3"], "depth limit reached"),
    ] {
        let (code, result) = json(&[&path, limit[0], limit[1]]);
        assert_eq!((code, &result["verdict"]), (3, &"unknown".into()));
        assert!(result["reason"].as_str().unwrap().starts_with(reason));
        assert!(limit[0] == "--timeout" || result["stats"]["states"].as_u64() > Some(0));
    }
}

#[test]
fn a_formula_can_be_about_a_circuit() {
    let text =
        "1 sort bitvec 2\n2 zero 1\n3 state 1 count\n4 init 1 3 2\n5 inc 1 3\n6 next 1 3 5\n";
    let (_directory, path) = file("counter.btor2", text);
    assert_eq!(
        verify(&[&path, "--ltl", "G (count == 3 -> X count < 1)"]).0,
        0
    );
    assert_eq!(verify(&[&path, "--ltl", "F G count > 0"]).0, 1);
    for refused in [
        &["--ltl", "F count"][..],
        &["--deadlock"],
        &["--exhaustive", "--engine", "bmc"],
    ] {
        assert_eq!(verify(&[&[&*path], refused].concat()).0, 2);
    }
}

#[test]
fn a_variable_may_have_the_name_of_an_operator() {
    for name in ["X", "F", "G"] {
        let text = format!("byte {name} = 9; process P {{ state s; init s; }} system async;");
        let (_directory, path) = file("names.dve", &text);
        for (comparison, code) in [("- 1 < 5", 1), ("- 1 == 8", 0), ("+ 1 < 5", 1)] {
            let formula = format!("G ({name} {comparison})");
            assert_eq!(verify(&[&path, "--ltl", &formula]).0, code, "{formula}");
        }
    }
}

#[test]
fn a_violation_does_not_wait_for_an_endless_search() {
    let counter = "1 sort bitvec 1\n2 sort bitvec 40\n3 zero 2\n4 state 2 count\n5 init 2 4 3\n\
                   6 inc 2 4\n7 next 2 4 6\n8 redand 1 4\n9 bad 8 full\n10 redor 1 4\n";
    let (_directory, path) = file("counter.btor2", &format!("{counter}11 bad 10 begun\n"));
    let (code, result) = json(&[&path, "--engine", "owcty", "--timeout", "2"]);
    assert_eq!((code, &result["properties"][1]["step"]), (1, &1.into()));
}

#[test]
fn an_exhaustive_trace_is_shortest_even_where_the_automaton_blocks() {
    let text = "process P { state a, b, c, d, e; init a; assert e: 0;
        trans a -> b {}, b -> e {}, a -> c {}, c -> d {}, d -> e {}; } system async;";
    let (_directory, path) = file("detour.dve", text);
    let (_, result) = json(&[&path, "--ltl", "F P.b", "--exhaustive"]);
    let mut properties = result["properties"].as_array().unwrap().iter();
    assert_eq!(
        properties.find(|it| it["name"] == "P.e").unwrap()["step"],
        2
    );
}

#[test]
fn a_property_process_that_is_replaced_has_no_faults() {
    let text =
        "byte i, a[2]; process P { state s; init s; trans s -> s { effect i = (i + 1) % 3; }; }
        process N { state q; init q; trans q -> q { guard a[i] == 0; }; } system async property N;";
    let (_directory, path) = file("replaced.dve", text);
    assert_eq!(verify(&[&path]).0, 1);
    assert_eq!(verify(&[&path, "--ltl", "G i < 3"]).0, 0);
}

#[test]
fn a_formula_gets_the_notes_that_a_model_does() {
    let text = "byte a[2], x, y, z; process P { state s; init s; } system async;";
    let (_directory, path) = file("notes.dve", text);
    for (formula, note) in [
        ("G a == 0", "without an index"),
        ("G not \"x or y and z\"", "unlike in C"),
    ] {
        let (code, text) = verify(&[&path, "--ltl", formula]);
        assert!(code == 0 && text.contains(note), "{text}");
    }
}

#[test]
fn an_automaton_is_printed_as_hoa() {
    let (code, text) = verify(&["ltl", "G (request -> F grant)"]);
    assert_eq!(code, 0);
    insta::assert_snapshot!(text);
    assert_eq!(json(&["ltl", "a U b"]).1["states"], 2);
    assert_eq!(verify(&["ltl", "a U"]).0, 2);
}
