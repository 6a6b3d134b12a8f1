//! Expressions whose width or sign comes from where they stand, under each front end.

use crate::meaning::expect;

#[test]
fn all_ones_fill_their_target() {
    expect(
        4,
        "module s #(parameter W = 4, parameter logic [W-1:0] M = '1) (input [W-1:0] v);
           holds: assert property (&M && &v);
         endmodule
         module t(input [3:0] x);
           localparam logic [3:0] MAX = '1; typedef enum logic [1:0] {LOW = 0, HIGH = '1} level;
           function [7:0] same(input [7:0] v); same = v; endfunction
           function [7:0] full(input v); full = '1; endfunction
           localparam [7:0] FULL = full(0);
           reg is_full; always @* case (x) '1: is_full = 1; default: is_full = 0; endcase
           s u('1); s #(.W(40), .M('1)) v(.v('1)); s #(2, '1) w('1);
           holds: assert property (MAX == 15 && HIGH == 3 && same('1) == 255 && FULL == 255
             && is_full == (x == 15) && (x == '1) == (x == 15));
         endmodule",
    );
}

#[test]
fn all_ones_and_case_items_take_the_width_of_their_context() {
    expect(
        7,
        "module t(input clk, a, input [3:0] x);
           localparam [1:0] A = 3, B = 2;
           reg [3:0] m[0:1], r = '1, q, out; wire [3:0] w = a ? '1 : '0, v = '1; reg sum;
           initial begin m[0] = '1; m[1] = a1('1); end
           function [3:0] a1(input [3:0] v); a1 = v & '1; endfunction
           task copy(input [3:0] from, output [3:0] to); to = from; endtask
           always @(posedge clk) begin r <= '1; m[a] <= '1; end
           always @* begin q = 0; q[2:1] = '1; copy('1, out); end
           always @* case (x) A + B, -4'd1: sum = 1; default: sum = 0; endcase
           holds_memory: assert property (m[a] == 15);
           holds_register: assert property (r == 15);
           holds_wires: assert property (w == 15 * a && v == 15);
           holds_part: assert property (q == 6);
           holds_task: assert property (out == 15);
           holds_case: assert property (sum == (x == 5 || x == 15));
           holds_sampled: assert property (@(posedge clk) x == '1 |=> $past(x) == 15);
         endmodule",
    );
}

#[test]
fn overrides_and_arguments_are_computed_at_the_width_of_their_target() {
    expect(
        6,
        "module s #(parameter W = 8, parameter [7:0] S = 17, H = 8, parameter [W-1:0] G = 17, parameter O = 1) ();
           holds: assert property (S == 17 && H == 8 && G == 17 && O == 1);
         endmodule
         module old; parameter [7:0] D = 0; holds: assert property (D == 17); endmodule
         module t(input [3:0] x);
           localparam [3:0] A = 9, B = 8; localparam W = 8;
           function [7:0] fixed(input [7:0] v); fixed = v; endfunction
           function [W-1:0] open; input [W-1:0] v; open = v; endfunction
           s #(.S(A + B), .H((A + B) >> 1), .G(A + B), .O(A + B)) u();
           s #(4 + 4, A + B) v();
           old #(A + B) w();
           holds_constant: assert property (fixed(A + B) == 17 && open(A + B) == 17 && open(-1) == 255);
           holds_nested: assert property (fixed(fixed(A + B) + A) == 26);
           holds_variable: assert property (fixed(x + x) == 2 * x && open((x + x) >> 1) == x);
         endmodule",
    );
}

#[test]
fn a_variable_select_is_assigned_at_its_own_width_and_by_the_sign_of_the_value() {
    expect(
        1,
        "module t(input a, input signed [3:0] s, input [7:0] u, input b);
           reg [15:0] p, q, r; reg [3:0] one;
           always @* begin
             p = 0; q = 0; r = 0; one = 0;
             p[a * 8 +: 8] = s; q[a * 8 + 7 -: 8] = '1; r[a * 8 +: 8] = (u + u) >> 1; one[a] = (b + b) >> 1;
           end
           holds: assert property (!a || p[15] == s[3] && q == 16'hff00 && r[15:8] == u[6:0] && one == 0);
         endmodule",
    );
}

#[test]
fn a_loop_counter_has_its_declared_type() {
    expect(
        1,
        "module t(input signed [3:0] s);
           reg [2:0] i; reg signed [3:0] k; reg [7:0] p, q, r; reg below;
           always @* begin
             for (i = 0; i < 4; i = i + 1) begin p = {1'b1, i}; below = s < i; end
             for (logic [2:0] j = 0; j < 3; j++) q = {1'b1, j};
             for (k = 1; k >= 0; k = k - 1) r = {1'b1, k};
           end
           holds: assert property (p == 11 && q == 10 && r == 16 && below == ($unsigned(s) < 3));
         endmodule",
    );
}

#[test]
fn spelling_out_widths_keeps_wildcards_reals_signs_and_packages() {
    expect(
        6,
        "package p; function [3:0] f(input [3:0] v); f = v; endfunction endpackage
         package q; function [7:0] f(input [7:0] v); f = v; endfunction endpackage
         module s #(parameter integer N = 0, parameter [N-1:0] R = 0, H = 0) (input [3:0] v);
           holds: assert property (N == 50 && R == 10 && H == 3 && v < 2);
         endmodule
         module t(input [3:0] a, b);
           localparam [3:0] P = 4'b1???; localparam D = 8; typedef logic signed [7:0] index;
           function automatic [3:0] next(input [3:0] v); bit [3:0] n; n = v + 1; next = n; endfunction
           s #(.N(50e6 * 1e-6), .R(2.5 * 4), .H(D / 2 - 1)) u(.v(a == b - 4'd1));
           index k; reg [3:0] count; reg hit, first;
           always @* begin count = 0; for (k = -2; k < 2; k++) count = count + 1; end
           always @* casez (a) P << 0: hit = 1; default: hit = 0; endcase
           always @* case (1'b1) a[0] & ~a[1]: first = 1; default first = 0; endcase
           holds_wildcard: assert property (hit == a[3]);
           holds_package: assert property (p::f((a + b) >> 1) < 8);
           holds_count: assert property (count == 4);
           holds_pure: assert property ((b[0] ? next(a) : a + 4'd1) != a);
           holds_default: assert property (first == (a[1:0] == 1));
         endmodule",
    );
}
