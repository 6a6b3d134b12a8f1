//! `verify design.sv`, as a user runs it.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benchmarks/verilog");

/// The exit code, and all that is printed.
fn verify(folder: impl AsRef<Path>, arguments: &[&str]) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_verify"));
    let output = command
        .current_dir(folder)
        .args(arguments)
        .output()
        .unwrap();
    let printed = [output.stdout, output.stderr].concat();
    (
        output.status.code().unwrap(),
        String::from_utf8(printed).unwrap(),
    )
}

/// The output without engines and times, and without the front end's name.
fn steady(output: &str) -> String {
    let lines = output
        .lines()
        .filter(|line| !line.starts_with("note: read by"));
    let lines = lines.map(|line| match line.ends_with(" s)") {
        true => line.rsplit_once(" (").unwrap().0,
        false => line,
    });
    lines.collect::<Vec<_>>().join("\n")
}

#[test]
fn the_example_is_proved_and_its_bug_is_found() {
    let arguments = [
        "fifo.sv", "--reset", "rst_n", "-P", "WIDTH=2", "-P", "DEPTH=2",
    ];
    let (code, output) = verify(EXAMPLES, &arguments);
    assert_eq!(code, 0, "{output}");
    let (code, output) = verify(EXAMPLES, &[&arguments[..], &["-DBUG"]].concat());
    assert_eq!(code, 1, "{output}");
}

#[test]
fn results_name_places_covers_and_idle_assertions() {
    let folder = tempfile::tempdir().unwrap();
    let source = "module t(input clk, rst);
        reg [1:0] n; always @(posedge clk) n <= rst || n == 2 ? 0 : n + 1;
        wraps: assert property (@(posedge clk) n == 2 |=> n == 0);
        overflows: assert property (@(posedge clk) n == 3 |=> n == 1);
        start: cover property (@(posedge clk) n == 0);
        cover property (@(posedge clk) n == 3);
      `ifdef SLOW
        assert property (0);
      `endif
      endmodule
      module unused(input a); assert property (a); endmodule";
    fs::write(folder.path().join("t.sv"), source).unwrap();
    let arguments = ["t.sv", "--top", "t", "--reset", "rst", "--engine", "kind"];
    let (code, output) = verify(&folder, &arguments);
    assert_eq!(code, 0, "{output}");
    insta::assert_snapshot!(steady(&output));

    let only = [&arguments[..], &["--json", "--property", "overflows"]].concat();
    let result: Value = serde_json::from_str(&verify(&folder, &only).1).unwrap();
    let rows = result["properties"].as_array().unwrap().iter();
    let rows: Vec<_> = rows
        .map(|row| json!([row["place"], row["verdict"], row["trigger"]]))
        .collect();
    assert_eq!(rows, [json!(["t.sv:4", "safe", "unreachable"])]);
}

#[test]
fn odd_file_names_and_encodings_change_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &[u8]| fs::write(folder.path().join(name), text).unwrap();
    fs::create_dir(folder.path().join("my headers")).unwrap();
    write(
        "my headers/width.svh",
        b"// \xb5s\r\n`define WIDTH \\\r\n 4\r\n",
    );
    write("my headers/rom.hex", b"3\n5\n");
    write(
        "top; \"quoted\" #1.SV",
        b"\xef\xbb\xbf`include \"width.svh\"\r\nmodule t(input a); leaf u(a); endmodule\r\n",
    );
    write(
        "leaf [2].v",
        b"module leaf(input a); reg [`WIDTH-1:0] rom[0:1];
          initial $readmemh(\"my headers/rom.hex\", rom);
          odd: assert property (rom[a][0]); endmodule",
    );
    let (code, output) = verify(
        &folder,
        &["top; \"quoted\" #1.SV", "leaf [2].v", "-I", "my headers"],
    );
    assert_eq!(code, 0, "{output}");
    assert!(output.contains("u.odd (leaf [2].v:3): safe"), "{output}");
}

#[test]
fn wrong_arguments_are_explained() {
    let cases: [&[&str]; 7] = [
        &["fifo.sv", "--top", "fifo; stat"],
        &["fifo.sv", "--reset", "data_in"],
        &["fifo.sv", "-P", "SIZE=4"],
        &["fifo.sv", "-P", "DEPTH=4; wire w"],
        &["fifo.sv", "--yosys", "no-such-yosys"],
        &["fifo.sv", "missing.sv"],
        &["fifo.btor2", "--top", "fifo"],
    ];
    let messages = cases.map(|arguments| {
        let (code, output) = verify(EXAMPLES, arguments);
        assert_eq!(code, 2, "{output}");
        output
    });
    insta::assert_snapshot!(messages.concat());
}

#[test]
fn a_failure_that_no_simulator_would_show_is_undecided() {
    let folder = tempfile::tempdir().unwrap();
    let source = "module t(input clk, input [1:0] at); reg m[0:1]; reg hit = 0;
        initial begin m[0] = 0; m[1] = 0; end
        always @(posedge clk) begin m[at] <= 0;
          if (m[at])
            hit <= 1;
        end
        never: assert property (!hit);
      endmodule";
    fs::write(folder.path().join("t.sv"), source).unwrap();
    let (code, output) = verify(&folder, &["t.sv", "--property", "never", "--vcd", "t.vcd"]);
    assert_eq!(code, 3, "{output}");
    assert!(output.contains("out of range, as at t.sv:4;"), "{output}");
    assert!(folder.path().join("t.vcd").exists());
    let (code, output) = verify(&folder, &["t.sv", "--engine", "bmc", "--depth", "5"]);
    assert_eq!(code, 3, "{output}");
}

#[test]
fn a_converted_design_has_its_assertions_and_no_others() {
    let folder = tempfile::tempdir().unwrap();
    let design = format!("{EXAMPLES}/fifo.sv");
    let options = ["--reset", "rst_n", "-P", "WIDTH=1", "-P", "DEPTH=2"];
    for (file, define, expected) in [
        ("good.btor2", "-DGOOD", 0),
        ("good.aig", "-DGOOD", 0),
        ("good.vmt", "-DGOOD", 0),
        ("bad.btor2", "-DBUG", 1),
    ] {
        let arguments = [&["convert", &design, file, define], &options[..]].concat();
        let (code, output) = verify(&folder, &arguments);
        assert_eq!(code, 0, "{output}");
        assert!(output.contains("note: covers are left out"), "{output}");
        let (code, output) = verify(&folder, &[file]);
        assert_eq!(code, expected, "{output}");
    }
}
