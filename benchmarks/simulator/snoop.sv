// MESI caches on a snooping bus, which carries one whole transaction in each cycle.
//
// Each cache is direct-mapped, with one word in a line. Every access returns the word as it was, so
// a store is also an atomic exchange. With BUG, a cache that waits to upgrade a line misses the
// upgrade of another.

package mesi;
  localparam SETS = 2, LINE_BITS = 9;
  localparam [1:0] I = 0, S = 1, E = 2, M = 3;
  localparam [2:0] IDLE = 0, WRITE_BACK = 1, READ = 2, READ_TO_OWN = 3, UPGRADE = 4;
endpackage

import mesi::*;

module cache #(parameter BUG = 0) (
  input clock, reset,
  // The core's request stands until it is done.
  input valid, write, input [LINE_BITS-1:0] line, input [31:0] written,
  output done, output [31:0] read,
  // What this cache would put on the bus.
  output [2:0] command, output [LINE_BITS-1:0] command_line, input granted,
  // What is on the bus, and this cache's part in it.
  input [2:0] bus_command, input [LINE_BITS-1:0] bus_line, input [31:0] bus_data, input bus_shared,
  output has_copy, supplies, output [31:0] supplied
);
  reg [1:0] states [SETS];
  reg [LINE_BITS-1:0] tags [SETS];
  reg [31:0] words [SETS];

  wire [$clog2(SETS)-1:0] set = line, bus_set = bus_line;
  wire [1:0] victim = states[set];
  wire [1:0] state = tags[set] == line ? victim : I;
  wire [1:0] snooped = tags[bus_set] == bus_line ? states[bus_set] : I;
  wire hits = write ? state >= E : state != I;

  assign command = !valid || hits ? IDLE
                 : state == S ? UPGRADE
                 : victim == M ? WRITE_BACK
                 : write ? READ_TO_OWN : READ;
  assign command_line = command == WRITE_BACK ? tags[set] : line;
  assign has_copy = bus_command >= READ && !granted && snooped != I;
  assign supplies = granted ? command == WRITE_BACK : has_copy && snooped == M;
  assign supplied = words[bus_set];
  assign done = granted ? command != WRITE_BACK : valid && hits && !(has_copy && bus_set == set);
  assign read = state == I ? bus_data : words[set];

  wire is_deaf = BUG && command == UPGRADE && bus_command == UPGRADE && bus_line == line;

  always @(posedge clock)
    if (reset)
      for (int one = 0; one < SETS; one++) {states[one], tags[one], words[one]} <= 0;
    else begin
      if (has_copy && !is_deaf) states[bus_set] <= bus_command == READ ? S : I;
      if (granted && command == WRITE_BACK) states[set] <= I;
      if (done) begin
        tags[set] <= line;
        words[set] <= write ? written : read;
        states[set] <= write ? M : state != I ? state : bus_shared ? S : E;
      end
    end
endmodule

module snoop #(parameter CORES = 8, BUG = 0) (
  input clock, reset,
  input [CORES-1:0] valid, write,
  input [CORES*LINE_BITS-1:0] line,
  input [CORES*32-1:0] written,
  output [CORES-1:0] done,
  output [CORES*32-1:0] read
);
  reg [31:0] memory [1 << LINE_BITS];
  wire [CORES*3-1:0] commands;
  wire [CORES*LINE_BITS-1:0] command_lines;
  wire [CORES*32-1:0] supplied;
  wire [CORES-1:0] has_copy, supplies;

  // The bus goes round: to the first cache after the last owner that wants it.
  int last, owner, supplier;
  always @* begin
    owner = last;
    for (int ahead = CORES; ahead > 0; ahead--)
      if (commands[(last + ahead) % CORES * 3 +: 3] != IDLE) owner = (last + ahead) % CORES;
  end
  always @* begin
    supplier = 0;
    for (int one = 0; one < CORES; one++) if (supplies[one]) supplier = one;
  end

  wire [2:0] bus_command = commands[owner * 3 +: 3];
  wire [LINE_BITS-1:0] bus_line = command_lines[owner * LINE_BITS +: LINE_BITS];
  wire is_busy = bus_command != IDLE;
  wire [31:0] bus_data = |supplies ? supplied[supplier * 32 +: 32] : memory[bus_line];

  genvar core;
  for (core = 0; core < CORES; core++) begin : cores
    cache #(BUG) cache (
      .clock, .reset, .bus_command, .bus_line, .bus_data, .bus_shared(|has_copy),
      .valid(valid[core]), .write(write[core]), .line(line[core * LINE_BITS +: LINE_BITS]),
      .written(written[core * 32 +: 32]), .done(done[core]), .read(read[core * 32 +: 32]),
      .command(commands[core * 3 +: 3]), .command_line(command_lines[core * LINE_BITS +: LINE_BITS]),
      .granted(owner == core && is_busy),
      .has_copy(has_copy[core]), .supplies(supplies[core]), .supplied(supplied[core * 32 +: 32])
    );
  end

  always @(posedge clock)
    if (reset) begin
      last <= 0;
      for (int one = 0; one < 1 << LINE_BITS; one++) memory[one] <= 0;
    end else begin
      last <= owner;
      if (|supplies) memory[bus_line] <= bus_data;
    end
endmodule
