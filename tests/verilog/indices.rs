//! An index that is out of range reads any value and writes nothing, whatever the array's shape.

use latchkey::verilog::{Options, Reader};

use crate::meaning::{expect, expect_labels, expect_with, reset};
use crate::{HAS_SLANG, each_reader, load};

/// Clears every element of `m` and then sets `m[i]` or `m[i][j]`, in each cycle. The indices have
/// four bits. Gives the number of checks too.
fn design(declaration: &str, bounds: &[(i32, i32)], sign: &str) -> (usize, String) {
    let product = |values: &dyn Fn(i32, i32) -> Vec<i32>| {
        bounds
            .iter()
            .fold(vec![Vec::new()], |so_far, &(low, high)| {
                let longer = |start: Vec<i32>| {
                    let values = values(low, high).into_iter();
                    values.map(move |value| [&start[..], &[value]].concat())
                };
                so_far.into_iter().flat_map(longer).collect()
            })
    };
    let element = |at: &[i32]| (at.iter()).fold("m".to_owned(), |m, it| format!("{m}[{it}]"));
    let is_at = |prefix: &str, at: &[i32]| {
        let tests = ["i", "j"].iter().zip(at);
        let tests = tests.map(|(name, value)| format!("{prefix}{name} == 4'd{}", value & 15));
        tests.collect::<Vec<_>>().join(" && ")
    };
    let chosen = &"m[i][j]"[..1 + 3 * bounds.len()];
    let inside = product(&|low, high| (low..=high).collect());
    let mut outside = product(&|low, high| vec![low - 1, low, high + 1, low + 8]);
    outside.retain(|at| !inside.contains(at));
    let (mut clear, mut written, mut read) = (String::new(), "1".to_owned(), "1".to_owned());
    for at in &inside {
        let (element, was, is) = (element(at), is_at("old_", at), is_at("", at));
        clear += &format!("{element} <= 0; ");
        written += &format!(" && {element} == ({was})");
        read += &format!(" && (!({is}) || word == {element})");
    }
    let covers = outside.iter().map(|at| {
        let is_at = is_at("", at);
        format!(
            "reached_{0}_{1}: cover property (started && {is_at} && word == 2);\n",
            at[0] & 15,
            at[at.len() - 1] & 15
        )
    });
    let source = format!(
        "module t(input clk, input {sign} [3:0] i, j);
           {declaration}; reg [3:0] old_i, old_j; reg started = 0;
           always @(posedge clk) begin
             started <= 1; old_i <= i; old_j <= j; {clear} {chosen} <= 1;
           end
           wire [1:0] word = {chosen};
           holds_write: assert property (!started || {written});
           holds_read: assert property ({read});
           {}
         endmodule",
        covers.collect::<String>()
    );
    (outside.len() + 2, source)
}

#[test]
fn no_index_out_of_range_names_an_element() {
    let shapes: [(&str, &[(i32, i32)]); 6] = [
        ("reg [1:0] m[1:3]", &[(1, 3)]),
        ("(* mem2reg *) reg [1:0] m[4]", &[(0, 3)]),
        ("typedef reg [1:0] row[5:2]; (* mem2reg *) row m", &[(2, 5)]),
        ("reg [1:0] other, m[2][3]", &[(0, 1), (0, 2)]),
        ("reg [1:0] m[2:1][3:1]", &[(1, 2), (1, 3)]),
        ("(* mem2reg *) reg [1:0] m[0:1][0:1]", &[(0, 1), (0, 1)]),
    ];
    for (declaration, bounds) in shapes {
        for sign in ["", "signed"] {
            let (count, source) = design(declaration, bounds, sign);
            expect(count, &source);
        }
    }
    if *HAS_SLANG {
        let (count, source) = design("reg [1:0][2:0][1:0] m", &[(0, 1), (0, 2)], "signed");
        expect(count, &source);
    }
}

#[test]
fn an_index_keeps_its_own_width_and_sign() {
    expect(
        7,
        "module t(input clk, input signed [1:0] s, input [1:0] p, input [63:0] w);
           reg [3:0] m[0:3], wide[0:7], far[0:1][0:3]; integer k;
           initial begin
             for (k = 0; k < 8; k = k + 1) wide[k] = k;
             for (k = 0; k < 4; k = k + 1) m[k] = 0;
             far[0][0] = 0;
           end
           always @(posedge clk) begin
             if (s < 0) m[s] <= 1;
             if (p == 3) wide[p + 2'd1] <= 0;
             if (w != 0) far[w][0] <= 1;
           end
           holds_negative_write: assert property (m[p] == 0);
           fails_negative_read: assert property (m[s] == 0);
           holds_wrapped_write: assert property (wide[4] == 4);
           holds_wrapped_read: assert property (p != 3 || wide[p + 2'd1] == 0);
           holds_widened: assert property (p != 3 || wide[p + 1] == 4);
           holds_far: assert property (far[0][0] == 0);
           holds_nested: assert property (wide[m[p]] == 0);
         endmodule",
    );
}

#[test]
fn arrays_of_wires_and_of_reset_registers_have_ranges() {
    let source = "module pass(input [7:0] a, output [7:0] b); assign b = a; endmodule
        module t(input clk, rst, input [2:0] i);
          wire [7:0] w[0:3], copy[0:3], picked; reg signed [3:0] r[2:3]; integer k;
          for (genvar g = 0; g < 4; g = g + 1) begin : lane
            assign w[g] = g; pass u(.a(w[g]), .b(copy[g]));
          end
          pass u(.a(copy[i]), .b(picked));
          always @(posedge clk or posedge rst)
            if (rst) for (k = 2; k < 4; k = k + 1) r[k] <= -1;
            else if (i < 2 || i > 3) r[i] <= 2; else r[i][0] <= 1;
          function automatic [1:0] one(input [2:0] at);
            reg [1:0] ones[0:1]; begin ones[0] = 1; ones[1] = 1; one = ones[at]; end
          endfunction
          holds_port: assert property (i > 3 || picked == i);
          fails_port: assert property (picked < 4);
          holds_width: assert property (w[i] < 256);
          holds_unwritten: assert property (r[2] == -1 && r[3] == -1);
          holds_sign: assert property (i != 2 || r[i] < 0);
          fails_below: assert property (@(posedge clk) disable iff (rst) i == 0 ##1 i == 0 |-> r[i] == 2);
          fails_function: assert property (one(i) == 1);
        endmodule";
    expect_with(7, source, |options| options.resets = reset("rst"));
}

#[test]
fn what_read_verilog_cannot_guard_needs_slang() {
    for (items, name) in [
        (
            "struct packed { logic [3:0] a, b; } s; assign s = 0; wire y = s.b[i];",
            "member `b`",
        ),
        (
            "typedef logic [3:0] w; w [1:0] p; assign p = 0; wire y = p[i][0];",
            "type `w`",
        ),
        (
            "wire [1:0][3:0] p = 0; wire y = |p[0][i +: 2];",
            "row of `p`",
        ),
        (
            "if (1) begin : g wire m[0:1]; assign m[0] = 0, m[1] = 0; end wire y = g.m[i];",
            "array `m`",
        ),
    ] {
        let source =
            format!("module t(input [2:0] i);\n{items} fails: assert property (!y); endmodule");
        for options in each_reader() {
            match (load(&source, &options), options.reader) {
                (Ok(design), Some(Reader::Slang)) => expect_labels(&design, 1, &options),
                (Err(error), Some(Reader::ReadVerilog)) => {
                    assert!(error.contains("t.sv:2:") && error.contains(name), "{error}")
                }
                (outcome, reader) => panic!("{items} with {reader:?}: {:?}", outcome.err()),
            }
        }
    }
    let source = "module t(input clk); reg m[0:1]; reg p;
        always @(posedge clk) m[p++] <= 1; assert property (p); endmodule";
    let error = load(source, &Options::default()).unwrap_err();
    assert!(
        error.starts_with("t.sv:2:34: an index that assigns"),
        "{error}"
    );
}

#[test]
fn a_branch_on_a_read_out_of_range_is_told_from_a_failure_in_simulation() {
    expect(
        5,
        "module t(input clk, input [2:0] i, input a);
           reg [3:0] m[0:2]; reg p = 0, q = 0, r = 0, s = 0, u = 0;
           initial begin m[0] = 1; m[1] = 1; m[2] = 1; end
           wire differs = m[i] != 1;
           always @(posedge clk) begin
             m[i] <= 1;
             if (differs) p <= 1;
             if (m[i] == 1) ; else q <= 1;
             if (i < 3 && differs) r <= 1;
             if (i > 2 && (a || differs)) s <= 1;
             u <= differs ? 1 : 0;
           end
           doubtful: assert property (!p);
           fails_else: assert property (!q);
           holds: assert property (!r);
           fails_decided: assert property (!s);
           fails_as_data: assert property (!u);
         endmodule",
    );
}
