//! The commands of the README and of the tutorial run as printed.

use std::path::Path;
use std::process::Command;

use crate::common::Folder;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// The other commands build the project, or open a window.
const PROGRAMS: [&str; 3] = ["verify ", "cp ", "z3 "];

/// The examples, in a folder of their own.
fn checkout() -> Folder {
    let (folder, examples) = (Folder::with(&[]), Path::new(ROOT).join("benchmarks"));
    std::os::unix::fs::symlink(examples, folder.path("benchmarks")).unwrap();
    folder
}

/// Each command of a text, with its exit code.
fn follow(text: &str, folder: &Folder) -> String {
    let binaries = Path::new(env!("CARGO_BIN_EXE_verify")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let lines = text.lines().filter_map(|line| line.strip_prefix("    "));
    let lines = lines.map(|line| line.trim_start_matches("$ "));
    let commands = lines.filter(|line| PROGRAMS.iter().any(|it| line.starts_with(it)));
    let run = |line: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).env("PATH", &path);
        let output = shell.current_dir(folder.path(".")).output().unwrap();
        let command = line.split(" #").next().unwrap().trim_end();
        format!("{} {command}\n", output.status.code().unwrap())
    };
    commands.map(run).collect()
}

#[test]
fn the_readme_works() {
    insta::assert_snapshot!(follow(include_str!("../../README.md"), &checkout()), @"
    0 verify benchmarks/arbiter.vmt --engine ic3va
    1 verify benchmarks/credits.btor2
    1 verify benchmarks/verilog/round_robin.sv --reset rst --vcd bug.vcd
    0 verify benchmarks/dve/peterson.dve --ltl 'G F Left.critical' --fair
    0 verify protocol mesi3 --cores 1
    0 verify campaign --close
    0 verify convert benchmarks/credits.btor2 credits.vmt
    ");
}

#[test]
fn the_tutorial_works() {
    let (tutorial, folder) = (include_str!("../../docs/tutorial.md"), checkout());
    let (before, after) = tutorial.split_once("## Fix it").unwrap();
    insta::assert_snapshot!(follow(before, &folder), @"
    0 cp benchmarks/verilog/round_robin.sv .
    1 verify round_robin.sv --reset rst --vcd bug.vcd
    ");
    let waveform = folder.read("bug.vcd");
    assert!(waveform.contains("$scope module round_robin $end") && waveform.contains("#15\n"));
    let [wrong, right] = [before, after].map(|half| {
        let line = half.lines().find(|line| line.contains("first <= winner"));
        line.unwrap().trim()
    });
    let design = folder.read("round_robin.sv");
    folder.write("round_robin.sv", &design.replace(wrong, right));
    insta::assert_snapshot!(follow(after, &folder), @"
    0 verify round_robin.sv --reset rst --certificate proof.smt2
    0 z3 proof.smt2
    0 verify round_robin.sv --reset rst --timeout 600 --junit formal.xml --vcd '{}.vcd'
    ");
}

#[test]
fn completions_and_man_pages_name_the_options() {
    let folder = Folder::with(&[]);
    assert!(
        folder
            .expect("completions bash", 0)
            .contains("--certificate")
    );
    assert!(folder.expect("manual", 0).contains(".TH verify 1"));
    assert!(
        folder
            .expect("manual campaign", 0)
            .contains(r"\-\-director")
    );
    assert!(folder.expect("manual nothing", 2).contains("no command"));
}
