//! What is refused, and in which words.

use latchkey::verilog::{Options, Reader};

use crate::{each_reader, load};

fn refusals(sources: impl Iterator<Item = (String, String)>) -> String {
    let options = Options {
        reader: Some(Reader::ReadVerilog),
        ..Options::default()
    };
    let refusals = sources.map(|(shown, source)| match load(&source, &options) {
        Ok(_) => panic!("{source} is accepted"),
        Err(error) => format!("{shown}\n    {error}\n"),
    });
    refusals.collect()
}

#[test]
fn properties_beyond_the_subset() {
    let properties = [
        "a |-> s_eventually (b ##1 a)",
        "a |-> ##[1:$] b",
        "a |-> ##[+] b",
        "a until b",
        "a throughout b[*2]",
        "(a |-> b) and (b |-> a)",
        "(a |-> b) or (b |-> a)",
        "not a or b",
        "first_match(a ##[1:2] b) |-> a",
        "a |-> b[->1]",
        "a |-> b[=2]",
        "(a, x = b) |=> x",
        "a |=> @(negedge clk) b",
        "a |-> disable iff (b) a",
        "a |-> b[*0:1]",
        "a ##[3:2] b",
        "a ##1000000 b",
        "a ##",
        "|-> b",
        "!$isunknown(a)",
        "$rose(a, @(posedge clk))",
    ];
    insta::assert_snapshot!(refusals(properties.into_iter().map(|property| {
        let source = format!(
            "module t(input clk, a, b); assert property (@(posedge clk)\n{property}\n); endmodule"
        );
        (property.to_owned(), source)
    })));
}

#[test]
fn items_that_could_hide_a_failure() {
    let items = [
        "assume property (a);",
        "`ifdef SIMULATION assert property (a); `endif",
        "if (0) assert property (a);",
        "assert property (a |=> b);",
        "assert property (@(posedge clk iff a) b);",
        "cover property (@(posedge clk) a |=> b);",
        "always @(posedge clk) assert property (a |=> b);",
        "reg r; always @(posedge clk) assert (a) else r <= 1;",
        "wire w = a assert property (a);",
        "property p; a |=> p; endproperty assert property (@(posedge clk) p);",
        "property p(x); x; endproperty assert property (@(posedge clk) p(a, b));",
        "property p; logic v; a; endproperty assert property (@(posedge clk) p);",
        "sequence s; a; endsequence assert property (@(posedge clk) s.triggered);",
        "checker c; endchecker",
        "reg r; initial begin #5 r = 1; end",
        "assert property (a); bind nowhere t u();",
        "assert property (a); endmodule module u(input a); assert property (a);",
        "`MISSING",
        "`define LOOP `LOOP\n`LOOP",
        "`include \"missing.svh\"",
        "`ifdef A",
        "always begin assert (a;",
    ];
    insta::assert_snapshot!(refusals(items.into_iter().map(|item| {
        (
            item.to_owned(),
            format!("module t(input clk, a, b);\n{item}\nendmodule"),
        )
    })));
}

#[test]
fn errors_of_yosys_name_the_line_of_the_source() {
    let source = "// one\n`define TWO \\\n 2\nmodule t(input a);\n\nassert property (a);\n\n\
                  wire w = a +* `TWO;\nendmodule";
    for options in each_reader() {
        let error = load(source, &options).unwrap_err();
        assert!(error.contains("t.sv:8: "), "{error}");
    }
}

#[test]
fn a_black_box_is_refused() {
    let source = "(* blackbox *) module box(input a); assert property (a); endmodule
                  module t(input a); box u(a); assert property (1); endmodule";
    for options in each_reader() {
        let error = load(source, &options).unwrap_err();
        assert!(error.contains("black box"), "{error}");
    }
}

#[test]
fn a_constant_index_with_an_x() {
    let source =
        "module t(input clk); wire [1:0] v = 3; always @(posedge clk) assert (v[1'bx]); endmodule";
    for options in each_reader() {
        let error = load(source, &options).unwrap_err();
        assert!(error.contains("an x or z"), "{error}");
    }
}

#[test]
fn damaged_source_never_panics() {
    let source = include_str!("../../benchmarks/verilog/fifo.sv");
    let words: Vec<&str> = source.split_inclusive([' ', '(', ')', '[', ';']).collect();
    let options = Options {
        yosys: Some("no-such-yosys".into()),
        parameters: vec![("DEPTH".into(), "2".into())],
        ..Options::default()
    };
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let mut damaged = words.clone();
        for _ in 0..random.usize(1..4) {
            let position =
                random.usize(damaged.len() / 2 * random.clone().usize(0..2)..damaged.len());
            match random.u8(0..8) {
                0 => damaged.truncate(position + 1),
                1..4 => damaged[position] = "",
                _ => damaged[position] = words[random.usize(..words.len())],
            }
        }
        assert!(load(&damaged.concat(), &options).is_err());
    }
}
