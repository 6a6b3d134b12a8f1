//! Designs to which Yosys alone would give another meaning than the standard's.

use latchkey::verilog::{Options, Reader};

use crate::meaning::{expect, expect_labels};
use crate::{HAS_SLANG, each_reader, load};

#[test]
fn what_yosys_would_misread_is_refused() {
    for (items, cause) in [
        (
            "function f(input x); begin assume (x); f = x; end endfunction wire w = b && f(a);",
            "an assumption in a function",
        ),
        (
            "always @(posedge clk) begin x = 1; assert property (x); end",
            "sampling `x`",
        ),
        (
            "always @(posedge clk) begin if (b) assert ($past(x)); x = a; end",
            "sampling `x`",
        ),
        (
            "always @(posedge clk) begin {x, y} = 1; if ($rose(y)) assert (a); end",
            "sampling `y`",
        ),
        (
            "always @(posedge clk) begin if (b) x <= a; x = 0; end",
            "`x` is assigned with `=` after",
        ),
        (
            "function f(input v); begin x = v; f = v; end endfunction always @(posedge clk) y <= a && f(b);",
            "`f` checks something or assigns outside itself",
        ),
        (
            "function f(input v); begin assert (v); f = v; end endfunction function g(input v); g = f(v); endfunction wire w = a ? g(a) : 0;",
            "`g` checks something",
        ),
        ("logic v = 0, w = a;", "depend on the signal `a`"),
        (
            "wire w = !a; reg v; initial v = w;",
            "depend on the signal `a`",
        ),
        (
            "default disable iff (b); if (1) begin wire b = !a; assert property (@(posedge clk) a); end",
            "an inner block hides this `b`",
        ),
        (
            "property p; @(posedge clk) x; endproperty if (1) begin wire x = 1; assert property (p); end",
            "an inner block hides this `x`",
        ),
        ("always @(posedge clk) x <= $time > 5;", "`$time`"),
        ("wire w; assign (weak1, highz0) w = a;", "strengths"),
    ] {
        let source = format!(
            "module t(input clk, a, b); reg x, y;\n{items}\nassert property (a); endmodule"
        );
        let error = load(&source, &Options::default()).unwrap_err();
        assert!(
            error.contains("t.sv:2:") && error.contains(cause),
            "{error}"
        );
    }
}

/// Each of these would make `y` follow `x`, and so pass.
#[test]
fn no_initial_value_follows_a_signal_however_that_is_driven() {
    let counting = "reg x = 0; always @(posedge clk) x <= !x;";
    let options = Options {
        reader: Some(Reader::ReadVerilog),
        ..Options::default()
    };
    for (driver, copy) in [
        ("flag x; s u(.clk(clk), .x(x));", "logic y = x;"),
        ("reg x; s u(clk, x);", "logic y = x;"),
        ("reg x; s u(.clk, .x);", "logic y = x;"),
        ("reg x; s u(.*);", "logic y = x;"),
        ("s u(clk, x);", "logic y = x;"),
        ("reg x; not (x, clk);", "logic y = x;"),
        (
            "reg x = 0; task flip; x <= !x; endtask always @(posedge clk) flip;",
            "logic y = x;",
        ),
        (
            "reg x = 0; task flip(output v); v = !x; endtask always @(posedge clk) flip(x);",
            "logic y = x;",
        ),
        ("logic x, v; assign {x, v} = {2{clk}};", "logic y = x;"),
        ("(* anyseq *) reg x;", "logic y = x;"),
        (
            "if (1) begin : g reg v = 0; always @(posedge clk) v <= !v; end wire x = g.v;",
            "logic y = g.v;",
        ),
        (counting, "reg y; initial if (x) y = 1;"),
        (counting, "logic y = x + $bits(x) - 1;"),
        (counting, "logic y = $bits(x) - 1 + x;"),
        (counting, "reg y; initial if (x) y = 1; else y = 0;"),
        (
            counting,
            "reg y; initial case (x) 0: y = 0; 1: y = 1; endcase",
        ),
        (counting, "reg y; task copy; y = x; endtask initial copy;"),
        (
            counting,
            "reg y; task copy(input v); y = v; endtask initial copy(x);",
        ),
        (
            counting,
            "function f(input v); f = g(v); endfunction function g(input v); g = v; endfunction logic y = f(x);",
        ),
    ] {
        let source = format!(
            "typedef logic flag; module s(input clk, output reg x = 0); always @(posedge clk) x <= !x; endmodule
             module t(input clk); {driver} {copy} assert property (y == x); endmodule"
        );
        let error = load(&source, &options).map(drop).expect_err(&source);
        assert!(error.contains("`y` has an initial value"), "{error}");
    }
    let source = "module s #(parameter W = 1) (input [1:0] v); endmodule
        module t #(parameter START = 1) (input clk, a);
          localparam ONE = 1; typedef enum logic [1:0] {IDLE, BUSY} mode;
          function [1:0] twice(input [1:0] a); twice = a + a; endfunction
          s #(.W(START)) u(ONE), v(BUSY), w(twice(ONE));
          reg [1:0] m[0:1]; reg [1:0] p = START * $bits(a), q = BUSY, r = twice(ONE); integer i;
          initial for (i = 0; i < 2; i = i + 1) if (START) m[i] = i;
          for (genvar g = 0; g < 1; g = g + 1) begin s u(g); reg k = g; end
          reg both = 0; always @* both = a; reg comb; always_comb comb = a; reg copy = p[0];
          (* anyconst *) reg frozen; reg thawed = frozen;
          holds_neighbours: assert property (both == comb && copy && thawed == frozen);
          holds: assert property (p == 1 && q == 1 && r == 2 && m[a] == a);
        endmodule";
    expect_labels(&load(source, &options).unwrap(), 2, &options);
}

#[test]
fn their_harmless_neighbours_are_read() {
    expect(
        3,
        "module t #(parameter START = 1) (input clk, a, b, output reg out = START);
           reg x = START, y = 0, z, started = 0, old;
           initial z = START;
           always @(posedge clk) begin
             started <= 1; old <= b; out <= out; z <= z;
             if (a) y = b; else if (started) holds_other_variable: assert ($past(b) == old);
             holds_not_yet_assigned: assert property (x);
             x = 1;
           end
           holds: assert property (out && z);
         endmodule",
    );
    let source = "module t(input clk, a); reg w = 0;
        always @(posedge clk) if (a) w <= 1; else w = 0; fails: assert property (!w); endmodule";
    let options = Options::default();
    expect_labels(&load(source, &options).unwrap(), 1, &options);
}

#[test]
fn values_follow_the_standard() {
    expect(
        6,
        "module t(input clk, a, input [3:0] d);
           wire [39:0] open = 'hx, sized = 4 'bx; reg any;
           always @* casex (d) 'bx: any = 1; default: any = 0; endcase
           (* nomem2reg *) reg [3:0] m[0:1]; reg [3:0] seen = 0;
           initial begin m[0] = 0; m[1] = 0; end
           always @(posedge clk) begin m[a] = d; seen <= m[a]; m[a] = 0; end
           fails_unsized: assert property (!open[39]);
           holds_sized: assert property (!sized[39]);
           holds_wildcard: assert property (any);
           fails_blocking: assert property (seen == 0);
           fails_signed: assert property ($countones(d) - 1 >= 0);
           // A bare carriage return ends this comment.\r fails_after: assert property (a);
         endmodule",
    );
}

#[test]
fn latches_with_resets_and_tri_state_gates_are_modelled() {
    expect(
        6,
        "module t(input rst, open, d);
           reg q; always @* if (rst) q = 0; else if (open) q = d;
           wire pin; bufif1 (pin, d, open);
           holds_reset: assert property (!rst || !q);
           holds_open: assert property (rst || !open || q == d);
           fails_closed: assert property (rst || q == d);
           reached: cover property (!open && q);
           holds_driven: assert property (!open || pin == d);
           fails_floating: assert property (open || !pin);
         endmodule",
    );
}

#[test]
fn asynchronous_controls_keep_their_priority_or_are_refused() {
    let source = "module t(input clk, s, r); reg q;
        always @(posedge clk or posedge s or posedge r) if (s) q <= 1; else if (r) q <= 0;
        holds: assert property (!s || q); fails: assert property (!r || !q);
      endmodule";
    for options in each_reader().filter(|it| it.reader == Some(Reader::ReadVerilog)) {
        match load(source, &options) {
            Ok(design) => expect_labels(&design, 2, &options),
            Err(error) => assert!(!*HAS_SLANG && error.contains("wrong priority"), "{error}"),
        }
    }
}

#[test]
fn synthesis_hints_are_ignored_however_they_are_spelled() {
    for hint in [
        "parallel_case",
        r"\parallel_case ",
        "full_case",
        r"\full_case ",
    ] {
        let source = format!(
            "module t(input [1:0] s); reg [1:0] y;
               always @* begin y = 0; (* {hint} *) case (1'b1) s[0]: y = 1; s[1]: y = 2; endcase end
               always @* holds_first: assert (s != 3 || y == 1);
               always @* holds_default: assert (s != 0 || y == 0);
             endmodule"
        );
        expect(2, &source);
    }
}

#[test]
fn a_negative_power_is_free_only_of_zero() {
    expect(
        4,
        "module t(input signed [3:0] b, e); wire signed [3:0] y = b ** e;
           always @* holds_one: assert (b != 1 || y == 1);
           always @* holds_minus_one: assert (b != -1 || y == (e[0] ? -1 : 1));
           always @* holds_fraction: assert (e >= 0 || (b >= -1 && b <= 1) || y == 0);
           always @* fails_zero: assert (e >= 0 || b != 0 || y == 0);
         endmodule",
    );
}

#[test]
fn an_untyped_argument_keeps_its_own_width_and_sign() {
    expect(
        5,
        "module t(input clk, input [3:0] a, b, input signed [3:0] s);
           wire [4:0] sum = a + b;
           property same(x, y); @(posedge clk) x == y; endproperty
           property below(x, y); @(posedge clk) x < y; endproperty
           fails_carry: assert property (same(a + b, sum));
           holds_wrapped: assert property (same(a + b, {1'b0, sum[3:0]}));
           holds_inverse: assert property (below(~a, 16));
           holds_signed: assert property (below(-s, 8));
           if (1) begin wire own = 1; holds_local: assert property (same(own, 1)); end
         endmodule",
    );
}

#[test]
fn translate_off_covers_what_a_macro_stands_for() {
    let design = |region: &str, after: &str| {
        format!(
            "`define CLEAR initial r = 0;
             `define CHECK(label) label: assert property (!r);
             module t(input clk); reg r; always @(posedge clk) r <= r;
               // synopsys translate_off
               {region}
               // synopsys translate_on
               {after}
             endmodule"
        )
    };
    expect(1, &design("`CLEAR", "`CHECK(fails)"));
    expect(1, &design("initial r = 0; int unused; `CHECK(holds)", ""));
}

#[test]
fn an_assertion_that_a_macro_hides_in_an_ifdef_is_noted() {
    for hidden in [
        "`ifdef SLOW `CHECK(b) `endif",
        "`ifdef SLOW\n`define OTHER(x) assert property (x);\n`endif",
    ] {
        let source = format!(
            "`define CHECK(x) assert property (x);
             module t(input a, b); `CHECK(a) {hidden}\nendmodule"
        );
        let notes = load(&source, &Options::default()).unwrap().notes;
        assert!(notes.iter().any(|it| it.contains("`ifdef")), "{notes:?}");
    }
}

#[test]
fn what_only_read_verilog_would_misread_is_kept_from_it() {
    let options = Options {
        reader: Some(Reader::ReadVerilog),
        ..Options::default()
    };
    for (items, cause) in [
        ("s u(.v(a + a));", "the port `v` of `u` is wider"),
        (
            "if (1) begin : g s u(~a); end",
            "the port `v` of `u` is wider",
        ),
        ("s #(.P((N + N) >> 1)) u(0);", "a quotient or a right shift"),
        (
            "integer i; always @* for (i = 0; i < 4; i = i + 1) if (a[i]) i = 4;",
            "its own counter `i`",
        ),
        (
            "function f(input v); f = v; endfunction always @* case (f(a)) N + N: ; endcase",
            "a computed item",
        ),
        ("task step(inout v); v = !v; endtask", "`inout` argument"),
    ] {
        let source = format!(
            "module s #(parameter W = 5, parameter [W:0] P = 0) (input [W-1:0] v); endmodule
             module t(input [3:0] a); localparam [3:0] N = 9; {items} assert property (a); endmodule"
        );
        let error = load(&source, &options).map(drop).expect_err(&source);
        assert!(
            error.contains("t.sv:2:") && error.contains(cause),
            "{error}"
        );
    }
}

#[test]
fn the_branch_of_an_asynchronous_reset_is_checked_between_edges() {
    for reset in ["q <= 0;", ""] {
        let source = format!(
            "module t(input clk, rst, a); reg q;
              always @(posedge clk) assume (!rst);
              always @(posedge clk or posedge rst) if (rst) begin {reset} fails: assert (!a); end else q <= a;
            endmodule"
        );
        let options = Options::default();
        expect_labels(&load(&source, &options).unwrap(), 1, &options);
    }
}

/// Each would pass if the branch ran while the reset is active, and not at its edges.
#[test]
fn the_branch_of_an_asynchronous_reset_never_passes_for_coming_late() {
    for (branch, check) in [
        ("fails: assert (!q);", ""),
        ("p <= q;", "fails: assert property (!p);"),
        ("assume (a);", "always @* if (rst) fails: assert (a);"),
    ] {
        let source = format!(
            "module t(input clk, rst, a); reg q = 0, p = 0; {check}
              always @(posedge clk or posedge rst)
                if (rst) begin q <= 0; {branch} end else begin q <= a; p <= 0; end
            endmodule"
        );
        let options = Options::default();
        match load(&source, &options) {
            Ok(design) => expect_labels(&design, 1, &options),
            Err(error) => assert!(error.contains("branch of an asynchronous reset"), "{error}"),
        }
    }
}

#[test]
fn an_attribute_gives_no_initial_value() {
    expect(
        2,
        "module t(input clk); (* keep, init = 1'b0 *) reg q; wire [1:0] one = 1, init = 1;
          always @(*) holds: assert (one * init == 1);
          always @(posedge clk) begin q <= q; fails: assert (!q); end
        endmodule",
    );
}

#[test]
fn a_task_that_runs_at_the_start_assumes_nothing_later() {
    let source = "module t(input clk, a); task begin_with; assume (a); endtask initial begin_with;
          fails: assert property (@(posedge clk) a);
        endmodule";
    let options = Options::default();
    expect_labels(&load(source, &options).unwrap(), 1, &options);
}

#[test]
fn a_bind_assumes_no_more_than_it_says() {
    let modules = "module e(input a); always @* assume (a); endmodule module s(input a); endmodule";
    let options = Options {
        top: Some("t".into()),
        ..Options::default()
    };
    let load = |items: &str, other: &str| {
        let top = format!("module t(input a, b); {items} holds: assert property (b); endmodule");
        load(&format!("{modules} {top} {other}"), &options)
    };
    let bench = "module bench; wire a; t u(a, a); bind t e k(b); endmodule";
    assert!(load("", bench).unwrap_err().contains("does not use"));
    let twice = "s s(a); s v(b); bind s e k(a);";
    assert!(load(twice, "").unwrap_err().contains("rename the instance"));
    for (items, other) in [
        ("s s(b); bind s e k(a);", ""),
        ("", "module binds; bind t e k(b); endmodule"),
    ] {
        expect_labels(&load(items, other).unwrap(), 1, &options);
    }
}
