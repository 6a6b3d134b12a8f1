//! The options and commands, as their users see them.

use insta::assert_snapshot;

use super::{COUNTER, EVEN, Folder, SHIFT, SWAP};

#[test]
fn a_violation_in_btor2_gives_a_witness_and_a_waveform() {
    let folder = Folder::with(&[("m.btor2", COUNTER)]);
    let text = folder.expect("m.btor2 --witness w --vcd w.vcd --certificate c", 1);
    let files = "wrote w.vcd\nwrote w\ndid not write c: not every property is proved\nunsafe\n";
    assert!(text.ends_with(files), "{text}");
    assert_snapshot!("btor2_witness", folder.read("w"));
    let waveform = folder.read("w.vcd");
    assert_snapshot!(
        "waveform",
        waveform.replace(env!("CARGO_PKG_VERSION"), "VERSION")
    );
    assert_snapshot!(folder.expect("certify m.btor2 w", 0), @r#"
    <two>&"two": unsafe at step 2
    accepted
    "#);
}

#[test]
fn a_violation_in_vmt_gives_a_witness_in_json() {
    let folder = Folder::with(&[("m.vmt", &EVEN.replace("#x7", "#x2"))]);
    folder.expect("m.vmt --witness w.json", 1);
    let witness = folder.read("w.json");
    assert_snapshot!("json_witness", witness);
    folder.expect("certify m.vmt w.json", 0);
    for (from, to, code, message) in [
        (
            "0010",
            "0100",
            1,
            "the model gives `x` another value at step 1",
        ),
        (
            "0010",
            "010",
            2,
            "step 1: expected a value of sort (_ BitVec 4) for `x`",
        ),
        ("\"version\": 1", "\"version\": 2", 2, "of version 1"),
        ("p0", "p1", 2, "no property is named `p1`"),
        ("]", "", 2, "at line"),
    ] {
        folder.write("changed", &witness.replace(from, to));
        let text = folder.expect("certify m.vmt changed", code);
        assert!(text.contains(message), "{text}");
    }
}

#[test]
fn a_script_is_checked_against_the_model_and_not_its_own_copy() {
    let odd = EVEN.replace("#x2", "#x1");
    let folder = Folder::with(&[("m.vmt", EVEN), ("odd.vmt", &odd)]);
    folder.expect("m.vmt --engine ic3 --certificate c.smt2", 0);
    let script = folder.read("c.smt2");
    assert_snapshot!("script", script);
    folder.write("crlf", &format!("\u{feff}{}", script.replace('\n', "\r\n")));
    assert_snapshot!(folder.expect("certify m.vmt crlf --proof --json", 0), @r#"{"evidence":"accepted","properties":[{"name":"p0","verdict":"safe"}]}"#);
    assert_snapshot!(folder.expect("certify odd.vmt c.smt2", 1), @r"
    the invariant is not inductive
    rejected
    ");
    folder.write("newer", &script.replace("certificate 1", "certificate 2"));
    assert_snapshot!(folder.expect("certify m.vmt newer", 2), @"error: newer: line 1, column 24: this certificate's version is not 1");
}

#[test]
fn a_reset_may_read_an_input() {
    let model = "aag 4 1 2 0 1 1\n2\n4 4 2\n6 6 3\n8\n8 4 6\n";
    let folder = Folder::with(&[("m.aag", model)]);
    folder.expect("m.aag --certificate c.aig", 0);
    folder.expect("certify m.aag c.aig", 0);
}

#[test]
fn explicit_search_has_evidence_too() {
    let folder = Folder::with(&[("m.aag", "aag 2 1 1 0 0 2\n2\n4 2\n0\n4\n")]);
    folder.expect("m.aag --engine owcty --property b1 --witness w", 1);
    assert!(
        folder
            .expect("certify m.aag w", 0)
            .starts_with("b1: unsafe")
    );
    folder.expect("m.aag --engine owcty --property b0 --certificate c", 0);
    folder.expect("certify m.aag c --property b0", 0);
    folder.expect("certify m.aag c", 1);
}

#[test]
fn each_trace_can_have_its_own_file() {
    let model = "aag 2 1 1 0 0 3\n2\n4 2\n4\n0\n2\nb0 ../up\n";
    let folder = Folder::with(&[("m.aag", model)]);
    folder.expect("m.aag --witness {}.aiw", 1);
    assert!(folder.read("0-.._up.aiw").starts_with("1\nb0\n"));
    assert_eq!(folder.read("b2.aiw"), "1\nb2\n0\n1\n.\n");
}

#[test]
fn unusable_file_names_are_refused() {
    let folder = Folder::with(&[("m.aag", SHIFT)]);
    assert_snapshot!(folder.expect("m.aag --vcd no/w.vcd", 2), @"error: cannot write no/w.vcd: there is no such folder");
    assert_snapshot!(folder.expect("hwmcc m.aag ./m.aag", 2), @"error: cannot write ./m.aag: it is the model");
    assert!(folder.expect("m.aag --vcd .", 2).ends_with("\nunsafe\n"));
}

#[test]
fn the_competition_gets_one_word_and_its_evidence() {
    let folder = Folder::with(&[("shift.aag", SHIFT), ("swap.aag", SWAP)]);
    assert_eq!(folder.expect("hwmcc shift.aag sat unsat", 1), "sat\n");
    assert!(!folder.path("unsat").exists());
    folder.expect("certify shift.aag sat", 0);
    assert_eq!(folder.expect("hwmcc swap.aag other", 0), "unsat\n");
    assert_eq!(folder.expect("hwmcc swap.aag other unsat", 0), "unsat\n");
    folder.expect("certify swap.aag unsat --proof", 0);
}

#[test]
fn symbiyosys_gets_the_aiger_protocol() {
    let folder = Folder::with(&[("shift.aag", SHIFT), ("swap.aag", SWAP)]);
    assert_eq!(folder.expect("sby --witness swap.aag", 0), "0\nb0\n.\n");
    let witness = folder.expect("sby --witness shift.aag", 1);
    assert!(witness.starts_with("1\nb0\n00\n1\n") && witness.lines().count() == 7);
    let bounded =
        |rest: &str, code| folder.expect(&format!("sby -e bmc -v 0 --witness {rest}"), code);
    assert!(bounded("--bmc-max-k 1 shift.aag", 3).starts_with("2\nb0\n.\n"));
    assert!(bounded("--bmc-max-k 2 shift.aag", 1).starts_with("1\n"));
    assert!(bounded("--end 1 shift.aag", 3).starts_with("2\nb0\n.\n"));
    assert!(bounded("--end 2 shift.aag", 1).starts_with("1\n"));
    let cut_short = bounded("--bmc-max-k 1000000000 --timeout 0.05 swap.aag", 3);
    assert!(cut_short.starts_with("time limit reached"), "{cut_short}");
}

#[test]
fn junit_has_a_case_for_each_property() {
    let model = format!("{COUNTER}25 bad 21 never\n");
    let folder = Folder::with(&[("m.btor2", &model)]);
    folder.expect("m.btor2 --engine kind --junit r.xml", 1);
    let report = folder.read("r.xml").replace("kind", "bmc");
    let mut parts = report.split("0.");
    let start = parts.next().unwrap().to_owned();
    let timeless = parts.map(|part| part.trim_start_matches(|one: char| one.is_ascii_digit()));
    assert_snapshot!("junit", timeless.fold(start, |all, part| all + "0" + part));
    folder.expect("m.btor2 --engine bmc --depth 1 --junit r.xml", 3);
    assert!(folder.read("r.xml").contains(r#"failures="0" errors="2""#));
}

#[test]
fn assumptions_that_end_every_run_are_reported() {
    let counter = "1 sort bitvec 1\n2 sort bitvec 4\n3 zero 2\n4 state 2\n5 init 2 4 3\n\
                   6 inc 2 4\n7 next 2 4 6\n8 redand 1 4\n9 bad 8\n10 constd 2 3\n";
    let early = format!("{counter}11 neq 1 4 10\n12 constraint 11\n");
    let folder = Folder::with(&[("early.btor2", &early), ("even.vmt", EVEN)]);
    let warning = "WARNING: every run ends before step 4";
    assert!(folder.expect("early.btor2", 0).contains(warning));
    assert!(folder.expect("hwmcc early.btor2 sat", 0).contains(warning));
    assert!(!folder.expect("even.vmt", 0).contains("WARNING"));
}

#[test]
fn evidence_about_verilog_is_certified() {
    let design = include_str!("../../benchmarks/verilog/round_robin.sv");
    let folder = Folder::with(&[("a.sv", design)]);
    let text = folder.expect("a.sv --reset rst --vcd bug.vcd --witness bug.json", 1);
    assert!(
        text.contains("no_starving (a.sv:29): unsafe at step 4"),
        "{text}"
    );
    folder.expect("certify a.sv bug.json --reset rst", 0);
    let fixed = design.replace("<= winner + 1", "<= winner == 2 ? 0 : winner + 1");
    folder.write("a.sv", &fixed);
    folder.expect("a.sv --reset rst --certificate proof.smt2", 0);
    folder.expect("certify a.sv proof.smt2 --reset rst --proof", 0);
}

#[test]
fn a_script_whose_functions_all_have_parameters_is_still_read() {
    let script = include_str!("released.smt2");
    let folder = Folder::with(&[("m.vmt", EVEN), ("c.smt2", script)]);
    folder.expect("certify m.vmt c.smt2", 0);
}

#[test]
fn a_script_with_integer_constants_names_a_logic_that_has_them() {
    let model = EVEN.replace("(distinct x #x7)", "(and (distinct x #x7) (= (- 5 2) 3))");
    let folder = Folder::with(&[("m.vmt", &model)]);
    folder.expect("m.vmt --engine ic3 --certificate c.smt2", 0);
    assert!(folder.read("c.smt2").contains("(set-logic ALL)"));
    folder.expect("certify m.vmt c.smt2", 0);
}
