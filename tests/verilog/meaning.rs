//! What designs mean. Each label says what is expected of it: `holds`, `fails`, `idle` for an
//! assertion that is never triggered, `doubtful` for one that no simulator would see fail, and
//! `reached` or `unreachable` for a cover.

use latchkey::verilog::{Design, Options, Reset, Role};

use crate::{HAS_SLANG, decide, each_reader, load};

#[track_caller]
pub fn expect_labels(design: &Design, count: usize, options: &Options) {
    let decided = decide(design);
    let mut seen = 0;
    for (position, &(name, role, bad)) in decided.iter().enumerate() {
        let is_unreachable = |role| decided.iter().any(|it| it.1 == role && !it.2);
        let found = match (role, bad) {
            (Role::Trigger(_) | Role::Simulated(_), _) => continue,
            (Role::Cover, true) => "reached",
            (Role::Cover, false) => "unreachable",
            (Role::Assertion, true) if is_unreachable(Role::Simulated(position)) => "doubtful",
            (Role::Assertion, true) => "fails",
            (Role::Assertion, false) if is_unreachable(Role::Trigger(position)) => "idle",
            (Role::Assertion, false) => "holds",
        };
        let label = name.rsplit('.').next().unwrap();
        assert!(
            label.starts_with(found),
            "{name} {found} with {:?}",
            options.reader
        );
        seen += 1;
    }
    assert_eq!(seen, count, "{decided:?}");
}

#[track_caller]
pub fn expect_with(count: usize, source: &str, adjust: impl Fn(&mut Options)) {
    for mut options in each_reader() {
        adjust(&mut options);
        match load(source, &options) {
            Ok(design) => expect_labels(&design, count, &options),
            Err(error) => panic!("{error}"),
        }
    }
}

#[track_caller]
pub fn expect(count: usize, source: &str) {
    expect_with(count, source, |_| {});
}

pub fn reset(signal: &str) -> Vec<Reset> {
    let signal = signal.to_owned();
    vec![Reset {
        signal,
        level: None,
    }]
}

#[test]
fn named_properties_take_arguments() {
    expect(
        7,
        "module t #(parameter N = 2) (input clk, input a, input [3:0] w);
           reg [1:0] late = 0; always @(posedge clk) late <= {late[0], a};
           sequence twice(s); s ##1 s; endsequence
           property after(x, y, int n = 1); @(posedge clk) x |-> ##n y; endproperty : after
           property low(logic bit0, whole); @(posedge clk) bit0 == whole; endproperty
           property select(word); @(posedge clk) word[0] == w[0]; endproperty
           holds_default: assert property (after(a, late[0]));
           holds_parameter: assert property (after(.n(N), .x(a), .y(late[1])));
           fails_early: assert property (after(a, late[1], N - 1));
           holds_nested: assert property (after(twice(a || 0), late == 3));
           holds_cast: assert property (low(w, w[0]));
           holds_select: assert property (select(w));
           idle: assert property (after(a && !a, 0));
         endmodule",
    );
}

#[test]
fn assumptions_bind_every_attempt() {
    expect(
        5,
        "module t(input clk, request, grant);
           default clocking @(posedge clk); endclocking
           assume property (request |-> ##[1:2] grant);
           holds: assert property (request ##1 !grant |=> grant);
           fails: assert property (request |=> grant);
           reached: cover property (request[*3] ##1 !grant);
           unreachable: cover property (request ##1 !grant[*2]);
           holds_never: assert property (not (request ##1 !grant[*2]));
         endmodule",
    );
}

#[test]
fn sampled_functions_keep_width_and_sign() {
    expect(
        7,
        "module t(input clk, input signed [3:0] w);
           reg signed [3:0] old; always @(posedge clk) old <= w;
           default clocking @(posedge clk); endclocking
           holds_sign: assert property (w < 0 |=> $past(w) < 0);
           holds_rose: assert property (##1 $rose(w) == (w[0] && !old[0]));
           holds_fell: assert property (##1 $fell(w) == (!w[0] && old[0]));
           holds_stable: assert property (##1 $stable(w) == (w == old) && $changed(w) == (w != old));
           holds_onehot: assert property ($onehot(w) == (w != 0 && (w & (w - 4'd1)) == 4'd0));
           fails_first_cycle: assert property ($past(w) == old);
           reg started = 0;
           always @(posedge clk) begin
             started <= 1;
             if (started && w[1]) holds_guarded: assert ($past(w) == old);
           end
         endmodule",
    );
}

const COUNTER: &str = "
    module t(input clk, rst_n);
      reg [1:0] n; always @(posedge clk) if (!rst_n || n == 2) n <= 0; else n <= n + 1;
      RANGE: assert property (@(posedge clk) n != 3);
      fails_later_reset: assert property (@(posedge clk) n == 1 |=> n == 2);
      initial fails_initially: assert (n == 0);
    endmodule";

#[test]
fn a_reset_comes_first_and_may_come_again() {
    expect(3, &COUNTER.replace("RANGE", "fails"));
    let source = COUNTER.replace("RANGE", "holds");
    expect_with(3, &source, |options| options.resets = reset("rst_n"));
}

#[test]
fn a_reset_waits_for_every_clock() {
    let source = "module t(input one, two, rst);
        reg p, q;
        always @(posedge one) if (rst) p <= 0;
        always @(EDGE) if (rst) q <= 0;
        holds: assert property (!p && !q);
        reached: cover property (@(posedge one) !rst ##1 rst);
      endmodule";
    for edge in ["posedge two", "negedge one"] {
        let source = source.replace("EDGE", edge);
        expect_with(2, &source, |options| options.resets = reset("rst"));
    }
}

#[test]
fn a_reset_pulse_disables_attempts_unless_inputs_are_synchronous() {
    let source = "module t(input clk, rst_n, a);
        reg q; always @(posedge clk or negedge rst_n) if (!rst_n) q <= 0; else q <= a;
        holds: assert property (@(posedge clk) disable iff (!rst_n) a |=> q);
        PULSE: assert property (@(posedge clk) a && rst_n ##1 rst_n |-> q);
        always @(posedge clk or negedge rst_n)
          if (!rst_n) fails_in_reset: assert (a); else holds_out_of_reset: assert (rst_n);
        EXTRA
      endmodule";
    let plain = source.replace("EXTRA", "");
    expect(4, &plain.replace("PULSE", "fails"));
    expect_with(4, &plain.replace("PULSE", "holds"), |options| {
        options.synchronous = true
    });
    let by_level = source.replace("EXTRA", "reg n; always @(negedge clk) n <= a;");
    expect(4, &by_level.replace("PULSE", "fails"));
}

#[test]
fn derived_clocks_tick_when_they_should() {
    expect(
        5,
        "module t(input clk, enable);
           reg open = 0; always_latch if (!clk) open = enable;
           wire gated = clk & open;
           reg [1:0] n = 0, copy = 0; reg half = 0, late = 0;
           always @(posedge gated) n <= n + 1;
           always @(posedge clk) begin half <= !half; if (enable) copy <= copy + 1; end
           always @(negedge clk) late <= half;
           holds_gate: assert property (n == copy);
           holds_at_edge: assert property (@(posedge clk) late == half);
           fails_between: assert property (late == half);
           holds_own_clock: assert property (@(posedge gated) n == 1 |=> n == 2);
           fails_other_clock: assert property (@(posedge clk) n == 1 |=> n == 2);
         endmodule",
    );
}

#[test]
fn a_divided_clock_captures_from_before_or_after_the_edge_that_made_it() {
    expect(
        8,
        "module t(input clk, in);
           reg half = 0, fast = 0, slow = 0, seen = 0, stored = 0;
           reg [1:0] n = 0, m = 1; reg [1:0] memory[0:1];
           initial begin memory[0] = 0; memory[1] = 0; end
           always @(posedge clk) begin
             half <= !half; fast <= !fast; n <= n + 1; m <= m + 1; memory[in] <= 1;
           end
           reg [1:0] gap = 1, count = 0, lag = 3;
           always @(posedge half) begin
             slow <= fast; seen <= 1; gap <= m - n; count <= count + 1; lag <= count;
             if (!seen) stored <= memory[in][0];
             fails_in_procedure: assert (!fast);
           end
           fails_as_in_simulation: assert property (!slow);
           fails_as_in_hardware: assert property (slow == seen);
           fails_through_memory: assert property (!stored);
           holds_all_alike: assert property (gap == 1);
           holds_own_registers_are_old: assert property (lag + 2'd1 == count);
           holds_sampled: assert property (@(posedge half) !fast);
           reg open = 0, copy = 0, gated_copy = 0;
           always @(negedge clk) open <= 1;
           wire gated = clk & open;
           always @(posedge clk) if (open) copy <= fast;
           always @(posedge gated) gated_copy <= fast;
           holds_gate_is_prompt: assert property (copy == gated_copy);
         endmodule",
    );
}

#[test]
fn an_edge_is_late_only_where_a_register_makes_it() {
    for items in [
        "wire g = clk & half; always @(posedge g) b <= a; fails: assert property (!b);",
        "reg g = 0; always_latch if (clk) g = half;
         always @(posedge g) b <= a; fails: assert property (!b);",
        "always @(posedge half) b <= a; fails: assert property (!b);
         assume property (@(posedge half) 1 |=> $stable(a));",
        "holds: assert property (@(posedge half) !a |=> !$past(a));",
        "wire g = clk | open; reg was_open = 1; always @(posedge g) b <= a;
         always @(posedge clk) begin open <= in; c <= a; was_open <= open; end
         holds: assert property (was_open || b == c);",
        "always @(negedge half) open <= in; wire g = half & open; reg slow = 0;
         always @(posedge half) begin slow <= !slow; if (open) c <= slow; end
         always @(posedge g) b <= slow; holds: assert property (b == c);",
        "wire other = !half; always @(posedge half) b <= a; always @(negedge other) c <= a;
         holds: assert property (b == c);",
    ] {
        let source = format!(
            "module t(input clk, in); reg half = 0, open = 0, a = 0, b = 0, c = 0;
               always @(posedge clk) begin half <= !half; a <= !a; end
               {items}
             endmodule"
        );
        expect(1, &source);
    }
}

#[test]
fn a_clock_that_is_read_as_data_has_levels() {
    expect(
        3,
        "module t(input clk);
           reg seen = 0; always @(posedge clk) seen <= 1;
           holds_sampled_low: assert property (@(posedge clk) !clk);
           reached_low: cover property (seen && !clk);
           reached_high: cover property (seen && clk);
         endmodule",
    );
}

#[test]
fn memories_have_ranges_masks_and_races() {
    let source = "module t(input clk, other, input [3:0] at, input [3:0] data);
        reg [3:0] m[2:6], part[0:3], raced[0:1], ordered[0:1];
        integer i;
        initial begin
          for (i = 2; i < 7; i = i + 1) m[i] = i;
          part[1] = 4'b0101; raced[0] = 0; ordered[0] = 0;
        end
        always @(posedge clk) begin
          if (at > 5) m[at] <= data;
          part[at][3:2] <= data;
          ordered[at] <= 1; ordered[at] <= 2;
        end
        always @(posedge clk) raced[at] <= 1;
        always @(posedge clk) raced[at] <= 2;
        holds_untouched: assert property (at < 2 || at > 5 || m[at] == at);
        fails_written: assert property (at != 6 || m[at] == 6);
        fails_outside: assert property (at != 10 || m[at] == 2);
        holds_mask: assert property (at != 1 || part[at][1:0] == 1);
        fails_uninitialised: assert property (at != 2 || part[at][1:0] == 0);
        fails_race: assert property (at != 0 || raced[at] != 1);
        holds_order: assert property (at != 0 || ordered[at] != 1);
        EXTRA
      endmodule";
    for extra in [
        "",
        "reg r; always @(posedge other) r <= 1;",
        "reg r; always @(negedge clk) r <= 1;",
    ] {
        expect(7, &source.replace("EXTRA", extra));
    }
}

#[test]
fn a_large_memory_stays_an_array() {
    let source = "module t(input clk, input [23:0] at, input [31:0] data);
        reg [31:0] m[0:(1 << 24) - 1]; always @(posedge clk) m[at] <= data;
        assert property (m[at] != 1);
      endmodule";
    for options in each_reader() {
        let system = load(source, &options).unwrap().system;
        assert!(system.terms.len() < 100);
    }
}

#[test]
fn open_values_are_free_and_the_rest_are_not() {
    expect(
        6,
        "module t(input [3:0] a, b);
           wire floating; wire [4:0] carry;
           assign carry = {a & b | (a ^ b) & carry[3:0], 1'b0};
           reg [1:0] first;
           always @* unique casez (a) 4'b1???: first = 1; 4'b?1??: first = 2; default: first = 0; endcase
           holds_false_loop: assert property (carry[4] == ({1'b0, a} + b > 15));
           fails_division: assert property (b != 0 || a / b == 15);
           fails_floating: assert property (!floating);
           holds_floating: assert property (floating == floating);
           holds_first_match: assert property (!a[3] || first == 1);
           always @* if (a > b && b > a) holds_dead_end: assert (0);
         endmodule",
    );
}

#[test]
fn two_state_registers_start_anywhere_and_released_pins_float() {
    expect(
        7,
        "module t(input clk, drive, inout pin);
           typedef enum {IDLE, BUSY} phase;
           phase p; bit b; int i; byte y; int given = 3;
           always @(posedge clk) begin p <= p; b <= b; i <= i; y <= y; given <= given; end
           assign pin = drive ? 1'b1 : 1'bz;
           fails_enum: assert property (p == IDLE);
           fails_bit: assert property (!b);
           fails_int: assert property (i == 0);
           fails_byte: assert property (y >= 0);
           holds_given: assert property (given == 3);
           fails_released: assert property (pin);
           holds_driven: assert property (pin || !drive);
         endmodule",
    );
}

#[test]
fn procedures_may_share_a_loop_counter() {
    expect(
        1,
        "module t(input clk, enable, input [1:0] w);
           integer i; reg [1:0] p = 0, q = 0, flipped;
           always @(posedge clk) if (enable) for (i = 0; i < 2; i = i + 1) p[i] <= w[1 - i];
           always @(posedge clk) for (i = 0; i < 2; i = i + 1) if (enable) q[i] <= flipped[i];
           always @* for (i = 0; i < 2; i = i + 1) flipped[i] = w[1 - i];
           holds: assert property (p == q);
         endmodule",
    );
}

#[test]
fn every_instance_is_checked_under_its_own_name() {
    let source = "module leaf #(parameter N = 0) (input clk, input [1:0] w);
          always @(posedge clk) now: assert (w != N) else $error(\"%d\", w);
          for (genvar i = 0; i < 2; i++) begin : lane
            soon: assert property (@(posedge clk) w[i] |=> w[i]);
          end
          if (N == 1) assert property (@(posedge clk) w[0]);
        endmodule
        module watcher(input [1:0] w);
          always @* for (int i = 0; i < 2; i++) each: cover (w[i]);
        endmodule
        module t(input clk, input [1:0] w); leaf #(0) a(clk, w); leaf #(1) b(clk, w); endmodule
        bind t watcher bound(.w(w));";
    for options in each_reader() {
        let design = load(source, &options).unwrap();
        let found = design.system.properties.iter().zip(&design.origins);
        let found: Vec<String> = found
            .filter(|(_, origin)| !matches!(origin.role, Role::Trigger(_)))
            .map(|(property, origin)| format!("{}:{}", property.name, origin.place.line))
            .collect();
        let expected = "a.now:2 b.now:2 a.lane[0].soon:4 a.lane[1].soon:4 b.lane[0].soon:4 \
                        b.lane[1].soon:4 b.genblk2.assert_6:6 bound.each:9 bound.each#2:9";
        assert_eq!(found.join(" "), expected, "{:?}", options.reader);
    }
}

#[test]
fn macros_expand_as_the_standard_says() {
    expect_with(
        4,
        "`timescale 1ns/1ps
         `default_nettype none
         `define W 4
         `define CHECK(name, body, clock = clk) \\
            name``_check: assert property (@(posedge clock) body) // trailing \\
              else $error(`\"name failed`\");
         module t #(parameter int A = 1, B = (2), localparam C = A + B) (input wire clk);
           `CHECK(holds, {2'd1, 2'd2} == `W'd6)
           `CHECK(holds_parameters,
                  C == -4, clk)
         `ifdef SYNTHESIS
           lost: assert property (0);
         `elsif GIVEN
           `CHECK(holds_given, `GIVEN == 7)
         `else
           lost: assert property (0);
         `endif
           // synopsys translate_off
           fails_hidden: assert property (0);
           // synopsys translate_on
         endmodule",
        |options| {
            options.defines = vec![("GIVEN".into(), "3 + 4".into())];
            options.parameters = vec![("B".into(), "-5".into())];
        },
    );
}

#[test]
fn initial_values_that_synthesis_ignores_prove_nothing() {
    expect(
        2,
        "module t(input clk);
           reg r, s; always @(posedge clk) begin r <= r; s <= s; end
           // synthesis translate_off
           initial r = 0;
           // synthesis translate_on
           fails: assert property (!r);
           /* pragma translate_off */
           initial s = 0;
           holds: assert property (!s);
           /* pragma translate_on */
         endmodule",
    );
}

#[test]
fn the_front_end_follows_the_design() {
    let options = Options::default();
    let yosys_dialect = "module t(input clk);
        wire [1:0] k = $anyconst; reg [1:0] r;
        initial begin r = 1; assume (k != 0); end
        always @($global_clock) r <= k;
        holds: assert property (r != 0);
        always @* if ($initstate) holds_first: assert (r == 1);
      endmodule";
    expect_labels(&load(yosys_dialect, &options).unwrap(), 2, &options);
    let standard = "module leaf(input a); wire inner = !a; endmodule
        module watcher(input a); fails: assert property (a); endmodule
        module t(input a); leaf u(a), v(a); holds: assert property (u.inner != a); endmodule
        bind t.u watcher bound(a);";
    let options = Options {
        top: Some("t".into()),
        ..options
    };
    match load(standard, &options) {
        Ok(design) => expect_labels(&design, 2, &options),
        Err(error) => assert!(!*HAS_SLANG && error.contains("needs the slang"), "{error}"),
    }
}
