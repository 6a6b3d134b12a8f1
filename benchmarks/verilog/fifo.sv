// A first-in, first-out queue with an asynchronous reset, and what it promises.
//
//     verify fifo.sv --reset rst_n            every assertion holds
//     verify fifo.sv --reset rst_n -D BUG     a push and a pop in one cycle miscount
module fifo #(
    parameter WIDTH = 4,
    parameter DEPTH = 4  // a power of two
) (
    input  logic             clk,
    input  logic             rst_n,
    input  logic             push,
    input  logic             pop,
    input  logic [WIDTH-1:0] data_in,
    output logic [WIDTH-1:0] data_out,
    output logic             full,
    output logic             empty
);
  localparam BITS = $clog2(DEPTH);

  logic [WIDTH-1:0] slots[0:DEPTH-1];
  logic [BITS-1:0] head, tail;
  logic [BITS:0] count;

  assign full = count == DEPTH;
  assign empty = count == 0;
  assign data_out = slots[head];

  always_ff @(posedge clk) if (push) slots[tail] <= data_in;

  always_ff @(posedge clk or negedge rst_n)
    if (!rst_n) begin
      head  <= 0;
      tail  <= 0;
      count <= 0;
    end else begin
      if (push) tail <= tail + 1'b1;
      if (pop) head <= head + 1'b1;
`ifdef BUG
      if (push) count <= count + 1'b1;
      if (pop) count <= count - 1'b1;
`else
      count <= count + push - pop;
`endif
    end

`ifdef FORMAL
  default clocking @(posedge clk); endclocking
  default disable iff (!rst_n);

  no_overflow: assume property (full |-> !push);
  no_underflow: assume property (empty |-> !pop);

  keeps_count: assert property (count[BITS-1:0] == tail - head);
  passes_through: assert property (empty && push |=> data_out == $past(data_in));
  holds_output: assert property (!empty && !pop |=> $stable(data_out));
  drains: assert property ((pop && !push) [*DEPTH] |=> empty);
  fills_and_drains: cover property (full ##[1:$] empty);
`endif
endmodule
