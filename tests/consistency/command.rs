//! `verify consistency` as a user sees it.

use insta::assert_snapshot;

const STORE_BUFFERING: &str = "0: M[1] := 1\n0: M[0] == 0\n1: M[0] := 1\n1: M[1] == 0\n";

/// The exit code, standard output and standard error.
fn verify(trace: &str, options: &str) -> String {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_verify"));
    command.args(["consistency", "-"]).args(options.split(' '));
    let output = command.write_stdin(trace).output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    format!("exit {}\n{out}{errors}", output.status.code().unwrap())
}

#[test]
fn each_model_allows_one_more_relaxation() {
    let passing = "0: v0 := 1\n0: v1 := 1\n1: v1 == 1\n1: v0 == 0\n";
    let fenced = passing.replace("0: v1", "0: sync\n0: v1");
    let dependent = fenced
        .replace("== 1", "== 1 @ 1:2")
        .replace("== 0", "== 0 @ 3:");
    let traces = [STORE_BUFFERING, passing, &fenced, &dependent].join("check\n");
    for (model, allowed) in ["sc", "tso", "pso", "WMO"].into_iter().zip(0..) {
        let expected = format!(
            "exit 1\n{}{}",
            "OK\n".repeat(allowed),
            "NO\n".repeat(4 - allowed)
        );
        assert_eq!(
            verify(&traces, &format!("--quiet --model {model}")),
            expected
        );
    }
}

#[test]
fn violations_are_explained() {
    let disagreement = "0: v0 := 1\n1: v0 := 2\n2: v0 == 1\n2: v0 == 2\n3: v0 == 2\n3: v0 == 1\n";
    let atomics = "0: { v0 == 0; v0 := 1 }\n1: < v0 == 0; v0 := 2 >\n";
    let lost = "0: v0 := 1\nfinal v0 == 0\n";
    let traces = [STORE_BUFFERING, disagreement, atomics, lost].join("check\n");
    assert_snapshot!("text", verify(&traces, "--model sc"));
    assert_snapshot!("json", verify(disagreement, "--model sc --json"));
}

/// Each order of the stores to `v0`, with each order of those to `v1`, closes a cycle.
#[test]
fn a_violation_that_only_a_case_split_shows_is_found() {
    let mut trace = String::new();
    for (writer, (address, value)) in [(0, 1), (0, 2), (1, 1), (1, 2)].into_iter().enumerate() {
        trace += &format!(
            "{writer}: v{address} := {value}\n{writer}: v{} := 1\n",
            10 + writer
        );
        let (reader, flags) = (4 + writer, 12 - 2 * address);
        trace += &format!("{reader}: v{flags} == 1\n{reader}: v{} == 1\n", flags + 1);
        trace += &format!("{reader}: v{address} == {value}\n");
    }
    assert_snapshot!(verify(&trace, "--model sc"));
    let weaker = trace.replace("7: v10 == 1\n", "");
    assert_eq!(verify(&weaker, "--model sc"), "exit 0\nOK\n");
}

#[test]
fn layout_changes_nothing() {
    let spread = STORE_BUFFERING
        .replace(' ', "\t ")
        .replace('\n', " # note\r\n\r\n");
    for trace in [
        format!("\u{feff}{spread}"),
        STORE_BUFFERING.replace(' ', ""),
    ] {
        assert_eq!(verify(&trace, "--model tso"), "exit 0\nOK\n");
        assert_eq!(verify(&trace, "--model sc --quiet"), "exit 1\nNO\n");
    }
}

#[test]
fn malformed_traces_are_located() {
    let traces = [
        "",
        "0 M[0] := 1",
        "0: M[0] = 1",
        "0: M[0] := 0",
        "0: M[0] := 1\n1: v0 := 1",
        "0: M[0] := 1\n1: M[1] == 1",
        "final v0 == 7",
        "0: { v0 == 0; v1 := 1 }",
        "0: v0 == 0 @ 5",
        "0: v0 := 99999999999999999999",
    ];
    assert_snapshot!(traces.map(|trace| verify(trace, "--model tso")).concat());
}
