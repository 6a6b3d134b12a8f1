//! Liveness on the command line.

use serde_json::Value;

use crate::common::{Folder, untimed};

/// A two-bit counter that moves when `go` is set. `j0` has it at 3 again and again, `j1` at 3 and
/// never moving, and `b0` asks whether it gets to 2.
const COUNTER: &str = "1 sort bitvec 2\n2 sort bitvec 1\n3 zero 1\n4 state 1 count\n5 init 1 4 3\n\
    6 input 2 go\n7 inc 1 4\n8 ite 1 6 7 4\n9 next 1 4 8\n10 redand 2 4\n11 justice 1 10\n\
    12 zero 2\n13 justice 2 10 12\n14 constd 1 2\n15 eq 2 4 14\n16 bad 15\n17 fair 6\n";

/// A 64-bit count of cycles, whose lowest bit recurs.
const CYCLES: &str = "1 sort bitvec 64\n2 sort bitvec 1\n3 zero 1\n4 state 1 cycles\n5 init 1 4 3\n\
    6 inc 1 4\n7 next 1 4 6\n8 slice 2 4 0 0\n9 justice 1 8\n";

/// A latch that toggles, and has the justice property that it recurs.
const TOGGLE: &str = "aag 1 0 1 0 0 0 0 1\n2 3\n1\n2\n";
/// A latch that is false only at step 0, and the justice property that it is false again and again.
const STICKY: &str = "aag 1 0 1 0 0 0 0 1\n2 1\n1\n3\n";

impl Folder {
    /// The exit code, and both outputs with the times taken out.
    pub fn run(&self, arguments: &[&str]) -> (i32, String) {
        untimed(self.verify("").args(arguments).output().unwrap())
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.run(&[arguments, &["--json"]].concat()).1).unwrap()
    }
}

#[test]
fn a_lasso_is_printed_and_written_with_its_loop() {
    let folder = Folder::with(&[("m.btor2", COUNTER)]);
    let files = ["--witness", "w.txt", "--vcd", "w.vcd"];
    let arguments = ["m.btor2", "--property", "j0", "--engine", "bmc"];
    let (code, text) = folder.run(&[&arguments[..], &files].concat());
    assert_eq!(code, 1);
    insta::assert_snapshot!([text, folder.read("w.txt")].join("\n"));
    assert!(folder.read("w.vcd").contains(" loop $end"));
    assert_eq!(folder.run(&["certify", "m.btor2", "w.txt"]).0, 0);
    let open = folder.read("w.txt").replace("0 1 go@3", "0 0 go@3");
    folder.write("w.txt", &open);
    let (code, text) = folder.run(&["certify", "m.btor2", "w.txt"]);
    assert_eq!((code, &*text), (1, "the loop is not fair\nrejected\n"));
}

#[test]
fn safety_and_liveness_properties_each_get_a_verdict() {
    let folder = Folder::with(&[("m.btor2", COUNTER)]);
    for engine in ["auto", "live", "ic3", "kind"] {
        let result = folder.json(&["m.btor2", "--engine", engine, "--jobs", "1"]);
        let rows = result["properties"].as_array().unwrap().iter();
        let mut rows: Vec<String> = rows
            .map(|it| format!("{} {}", it["name"], it["verdict"]))
            .collect();
        rows.sort();
        assert_eq!(
            rows.join(", ").replace('"', ""),
            "b0 unsafe, j0 unsafe, j1 safe"
        );
        assert!(result["vacuous"].is_null());
    }
}

#[test]
fn formulas_speak_of_signals_and_of_the_past() {
    let folder = Folder::with(&[("m.btor2", COUNTER)]);
    for (formula, code) in [
        ("G F count == 0x3", 0),
        ("F G count > 0", 1),
        ("G (count == 2 -> O count == 1)", 0),
        ("G (count == 2 -> Y count == 1)", 1),
        ("G (count == 2 -> count == 2 S (count == 1 & go))", 0),
        ("Z false & H count == 0b0", 0),
        ("G O F go", 0),
        ("G F counter", 2),
    ] {
        let (found, text) = folder.run(&["m.btor2", "--ltl", formula]);
        assert_eq!(found, code, "{formula}: {text}");
    }
}

#[test]
fn a_model_without_a_fair_run_is_safe_with_a_warning() {
    // One has no step after the first, and the other never meets its fairness condition.
    for ending in [
        "18 redor 2 4\n19 constraint -18\n20 constraint 6\n",
        "18 fair 12\n",
    ] {
        let folder = Folder::with(&[("m.btor2", [COUNTER, ending].concat().as_str())]);
        let result = folder.json(&["m.btor2", "--property", "j0"]);
        assert_eq!(result["verdict"], "safe");
        assert_eq!(result["vacuous"], "no infinite run is fair");
    }
}

#[test]
fn a_state_that_takes_too_long_to_come_back_is_no_obstacle() {
    let folder = Folder::with(&[("m.btor2", CYCLES)]);
    let result = folder.json(&["m.btor2", "--witness", "w.txt"]);
    assert_eq!(result["verdict"], "unsafe");
    assert_eq!(result["properties"][0]["state_repeats"], false);
    assert!(
        result["unwritten"][0]
            .as_str()
            .unwrap()
            .contains("does not repeat")
    );

    let folder = Folder::with(&[("m.btor2", CYCLES.replace("bitvec 64", "bitvec 5").as_str())]);
    let row = &folder.json(&["m.btor2", "--engine", "bmc"])["properties"][0];
    assert_eq!((&row["step"], &row["loop_start"]), (&32.into(), &0.into()));
}

#[test]
fn bmc_proves_nothing() {
    let folder = Folder::with(&[("m.aag", STICKY)]);
    let (code, text) = folder.run(&["m.aag", "--engine", "bmc", "--depth", "5"]);
    assert_eq!(
        (code, &*text),
        (3, "j0: unknown (depth limit reached)\nunknown\n")
    );
}

#[test]
fn the_interfaces_for_other_programs_take_justice() {
    let folder = Folder::with(&[("m.aag", TOGGLE)]);
    assert_eq!(
        folder.run(&["hwmcc", "m.aag", "sat", "unsat"]),
        (1, "sat\n".into())
    );
    assert_eq!(folder.run(&["certify", "m.aag", "sat"]).0, 0);
    let (code, text) = folder.run(&["sby", "m.aag"]);
    assert!(code == 1 && text.starts_with("1\nj0\n0\n"), "{text}");

    let folder = Folder::with(&[("m.aag", STICKY)]);
    assert_eq!(
        folder.run(&["hwmcc", "m.aag", "sat", "unsat"]),
        (0, "unsat\n".into())
    );
    assert_eq!(folder.run(&["certify", "m.aag", "unsat"]).0, 0);
    folder.write("m.aag", TOGGLE);
    assert_eq!(folder.run(&["certify", "m.aag", "unsat"]).0, 1);
}

#[test]
fn dve_is_searched_explicitly_unless_another_engine_is_named() {
    let text =
        "byte x; process P { state s; init s; trans s -> s { guard x < 5; effect x = x + 1; }; }
                system async;";
    let folder = Folder::with(&[("m.dve", text)]);
    for (formula, verdict) in [("F G x == 5", "safe"), ("G F x == 4", "unsafe")] {
        let explicit = folder.json(&["m.dve", "--ltl", formula]);
        assert_eq!(explicit["properties"][0]["engine"], "owcty");
        let symbolic = folder.json(&["m.dve", "--ltl", formula, "--engine", "live"]);
        assert_eq!([&explicit["verdict"], &symbolic["verdict"]], [verdict; 2]);
    }
}

#[test]
fn a_certificate_of_all_properties_serves_for_one() {
    let folder = Folder::with(&[("m.aag", "aag 1 0 1 0 0 1 0 2\n2 2 0\n2\n1\n1\n2\n2\n")]);
    folder.expect("m.aag --certificate c.smt2", 0);
    for property in ["b0", "j0", "j1"] {
        folder.expect(&format!("certify m.aag c.smt2 --property {property}"), 0);
    }
}
