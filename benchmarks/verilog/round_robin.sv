// A round-robin arbiter for three clients, with a bug that docs/tutorial.md finds and fixes.
module round_robin (
    input  logic       clk,
    input  logic       rst,
    input  logic [2:0] request,
    output logic [2:0] grant
);
  logic [1:0] first;  // the client with the highest priority
  logic [1:0] winner;

  always_comb
    case (first)
      0: winner = request[0] ? 0 : request[1] ? 1 : 2;
      1: winner = request[1] ? 1 : request[2] ? 2 : 0;
      default: winner = request[2] ? 2 : request[0] ? 0 : 1;
    endcase

  assign grant = request & (3'b001 << winner);

  always_ff @(posedge clk)
    if (rst) first <= 0;
    else if (|grant) first <= winner + 1;

`ifdef FORMAL
  default clocking @(posedge clk); endclocking
  default disable iff (rst);

  one_grant: assert property (|request |-> $onehot(grant));
  no_starving: assert property ((request[0] && !grant[0]) [*2] |=> grant[0] || !request[0]);
`endif
endmodule
