// Lets `verify campaign` drive snoop.sv: it reads a test from each line of its input, runs it, and
// answers with the coverage and an Axe trace.
//
//     iverilog -g2012 -o snoop snoop.sv testbench.sv        # -Ptestbench.BUG=1 plants a bug
//     verify campaign --simulator 'vvp -n snoop' --simulator-sets 2 --model sc --tests 200

module testbench #(parameter CORES = 8, BUG = 0);
  localparam INPUT = 32'h8000_0000, ERRORS = 32'h8000_0002, END_OF_FILE = -1;
  localparam MAX_OPERATIONS = 1 << 16, MAX_VARIABLES = (1 << LINE_BITS) / SETS;
  localparam PATIENCE = 1000;  // cycles with nothing done

  reg clock = 0, reset = 0;
  reg [CORES-1:0] valid = 0, write = 0;
  reg [CORES*LINE_BITS-1:0] line = 0;
  reg [CORES*32-1:0] written = 0;
  wire [CORES-1:0] done;
  wire [CORES*32-1:0] read;
  snoop #(CORES, BUG) system (.*);

  // The test: its operations thread after thread, and for each thread the range that is left to run.
  reg [63:0] kinds [MAX_OPERATIONS], addresses [MAX_OPERATIONS];
  int stored [MAX_OPERATIONS], loaded [MAX_OPERATIONS], next [CORES], last [CORES], pause [CORES];
  int id, seed, usual, slow, slow_share, threads, operations;

  task automatic refuse(input string cause);
    $fdisplay(ERRORS, "testbench: %s", cause);
    $finish;
  endtask

  // Reads one line of JSON, as far as we need it: a number belongs to the latest string.
  task automatic read_test(output bit has_ended);
    int character = 0, depth = 0, field = 0;
    reg [79:0] word = 0;
    reg [63:0] number = 0;
    bit in_word = 0, in_number = 0;
    threads = 0;
    operations = 0;
    for (int core = 0; core < CORES; core++) {next[core], last[core], pause[core]} = 0;
    while (character != "\n" && character != END_OF_FILE) begin
      character = $fgetc(INPUT);
      if (character == "\"") begin
        if (!in_word) word = 0;
        in_word = !in_word;
      end else if (in_word) word = {word, character[7:0]};
      else if (character >= "0" && character <= "9") begin
        number = (in_number ? 10 * number : 0) + character - "0";
        in_number = 1;
      end else begin
        if (in_number && depth == 3) begin
          if (field == 0) addresses[operations] = number; else stored[operations] = number;
          field++;
        end else if (in_number) case (word)
          "id": id = number;
          "seed": seed = number;
          "usual": usual = number;
          "slow": slow = number;
          "slow_share": slow_share = number;
        endcase
        in_number = 0;
        if (character == "[") begin
          depth++;
          field = 0;
          if (depth == 2) next[threads] = operations;
        end else if (character == "]") begin
          if (depth == 3) begin kinds[operations] = word; operations++; end
          if (depth == 2) begin last[threads] = operations; threads++; end
          depth--;
        end
      end
    end
    has_ended = threads == 0;
    if (threads > CORES || operations > MAX_OPERATIONS) refuse("too many cores or operations");
  endtask

  // The design has few address bits, so each address gets a line of its own in the same set.
  reg [63:0] known [MAX_VARIABLES];
  int variables;
  task automatic find_line(input [63:0] address, output int found);
    int slot = 0;
    while (slot < variables && known[slot] != address) slot++;
    if (slot == MAX_VARIABLES) refuse("too many variables");
    if (slot == variables) begin known[slot] = address; variables++; end
    found = slot * SETS + address / 64 % SETS;
  endtask

  // Coverage, by state and event. A line that waits for the bus has a state of its own.
  localparam LOAD = 0, STORE = 1, REPLACE = 5, EVENTS = 6, WAITING = 4, STATES = 6;
  int hits [STATES * EVENTS];
  for (genvar core = 0; core < CORES; core++) begin : monitors
    wire [2:0] command = system.cores[core].cache.command;
    wire [1:0] state = system.cores[core].cache.state, victim = system.cores[core].cache.victim;
    wire granted = system.cores[core].cache.granted;
    wire waits = command >= READ && system.cores[core].cache.line == system.bus_line;
    wire [2:0] snooped = system.cores[core].cache.snooped + (waits ? WAITING : 0);
    always @(posedge clock) if (!reset) begin
      if (done[core]) hits[state * EVENTS + write[core]] += 1;
      if (granted && state == I && victim != I) hits[victim * EVENTS + REPLACE] += 1;
      if (!granted && system.bus_command >= READ) hits[snooped * EVENTS + system.bus_command] += 1;
    end
  end

  function automatic string state_name(input int state);
    case (state)
      I: return "I";
      S: return "S";
      E: return "E";
      M: return "M";
      WAITING + I: return "I_waiting";
      default: return "S_waiting";
    endcase
  endfunction

  function automatic string event_name(input int happening);
    case (happening)
      LOAD: return "Load";
      STORE: return "Store";
      READ: return "BusRead";
      READ_TO_OWN: return "BusReadToOwn";
      UPGRADE: return "BusUpgrade";
      default: return "Replace";
    endcase
  endfunction

  function automatic bit is_possible(input int state, input int happening);
    if (state >= WAITING) return happening >= READ && happening <= UPGRADE;
    return happening == REPLACE ? state != I : happening != UPGRADE || state <= S;
  endfunction

  function automatic int below(input int bound);
    return $unsigned($random(seed)) % bound;
  endfunction

  task automatic tick;
    #1 clock = 1;
    #1 clock = 0;
  endtask

  // A core makes one request at a time, so it needs no fences.
  task automatic run_test(output bit is_stuck);
    int left = operations, idle = 0, found;
    reg [CORES-1:0] finished;
    variables = 0;
    valid = 0;
    reset = 1;
    tick;
    reset = 0;
    for (int point = 0; point < STATES * EVENTS; point++) hits[point] = 0;
    while (left > 0 && idle < PATIENCE) begin
      for (int core = 0; core < threads; core++)
        if (pause[core] > 0) pause[core] -= 1;
        else if (!valid[core] && next[core] < last[core]) begin
          if (kinds[next[core]] == "fence") begin
            next[core] += 1;
            left--;
          end else begin
            find_line(addresses[next[core]], found);
            line[core * LINE_BITS +: LINE_BITS] = found;
            written[core * 32 +: 32] = stored[next[core]];
            write[core] = kinds[next[core]] != "load";
            valid[core] = 1;
          end
        end
      #1 finished = done;
      idle = finished ? 0 : idle + 1;
      for (int core = 0; core < threads; core++) if (finished[core]) begin
        loaded[next[core]] = read[core * 32 +: 32];
        next[core] += 1;
        left--;
        pause[core] = below(usual);
        if (below(256) < slow_share) pause[core] += below(slow + 1);
      end
      tick;
      valid &= ~finished;
    end
    is_stuck = left > 0;
  endtask

  task automatic write_trace;
    int core = 0;
    for (int one = 0; one < operations; one++) begin
      while (one >= last[core]) core++;
      $write("%0d: ", core);
      case (kinds[one])
        "load": $write("M[%0d] == %0d", addresses[one], loaded[one]);
        "store": $write("M[%0d] := %0d", addresses[one], stored[one]);
        "fence": $write("sync");
        default: $write("{ M[%0d] == %0d; M[%0d] := %0d }", addresses[one], loaded[one], addresses[one], stored[one]);
      endcase
      $write("%cn", 8'h5c);
    end
  endtask

  bit has_ended, is_stuck;
  initial begin
    read_test(has_ended);
    while (!has_ended) begin
      run_test(is_stuck);
      $write("{\"id\": %0d, \"coverage\": {", id);
      for (int point = 0; point < STATES * EVENTS; point++)
        if (is_possible(point / EVENTS, point % EVENTS)) begin
          if (point > 0) $write(", ");
          $write("\"cache.%s.%s\": %0d", state_name(point / EVENTS), event_name(point % EVENTS), hits[point]);
        end
      if (is_stuck) $write("}, \"failure\": \"no request is served");
      else begin
        $write("}, \"trace\": \"");
        write_trace;
      end
      $display("\"}");
      $fflush;
      read_test(has_ended);
    end
  end
endmodule
