//! `s_eventually` and `--ltl` on Verilog, with whichever Yosys is on the search path.

use crate::common::Folder;

/// A request is taken up when idle, and `done` comes on the next cycle in which `ready` is set.
fn design(reset: &str, checks: &str) -> Folder {
    let text = format!(
        "module t(input clk, rst, request, ready, output done);
           reg busy = 0;
           assign done = busy && ready;
           always @(posedge clk {reset}) if (rst) busy <= 0; else busy <= busy ? !ready : request;
           {checks}
         endmodule"
    );
    Folder::with(&[("t.sv", text.as_str())])
}

const FAIR: &str = "assume property (@(posedge clk) s_eventually ready);";

#[test]
fn an_eventuality_fails_only_if_it_never_comes() {
    let served = "disable iff (rst) request && !busy |=> s_eventually done";
    for (assumption, property, code) in [
        (FAIR, served, 0),
        ("", served, 1),
        (FAIR, "request && !busy |=> s_eventually done", 1),
        ("", "done |-> s_eventually done", 0),
        ("", "done |=> s_eventually done", 1),
        (FAIR, "s_eventually !busy", 0),
        ("", "not s_eventually done", 2),
        ("", "s_eventually [2:$] done", 2),
    ] {
        let checks = format!("{assumption} assert property (@(posedge clk) {property});");
        let (found, text) = design("", &checks).run(&["t.sv"]);
        assert_eq!(found, code, "{checks}: {text}");
        assert!(!text.contains("WARNING"), "{checks}: {text}");
    }
}

#[test]
fn a_clock_that_stops_refutes_nothing() {
    let checks = format!("{FAIR} assert property (@(posedge clk) s_eventually !busy);");
    let (code, text) = design("or posedge rst", &checks).run(&["t.sv"]);
    assert_eq!(code, 0, "{text}");
}

#[test]
fn a_formula_needs_no_assertion_beside_it() {
    for checks in ["", "assert property (@(posedge clk) done |=> !done);"] {
        let folder = design("", checks);
        for (formula, code) in [("G F ready -> G F !busy", 0), ("G F !busy", 1)] {
            let (found, text) = folder.run(&["t.sv", "--ltl", formula]);
            assert_eq!(found, code, "{formula}: {text}");
        }
    }
}
