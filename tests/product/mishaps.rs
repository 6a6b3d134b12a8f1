//! Signals, closed pipes, full disks and odd files lose no answer and leave nothing behind.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::common::Folder;

const CREDITS: &str = include_str!("../../benchmarks/credits.btor2");
const SHIFT: &str = "aag 3 1 2 0 0 1\n2\n4 2\n6 4\n6\n";
const DESIGN: &str = "module t(input a); always @* assert (a); endmodule";

fn full_disk() -> File {
    File::options().write(true).open("/dev/full").unwrap()
}

/// A folder whose executable `program` runs this shell script.
fn with_program(script: &str) -> Folder {
    let script = format!("#!/bin/sh\n{script}\n");
    let folder = Folder::with(&[("t.sv", DESIGN), ("program", &script)]);
    fs::set_permissions(folder.path("program"), PermissionsExt::from_mode(0o755)).unwrap();
    folder
}

#[test]
fn no_program_outlives_a_signal() {
    for arguments in [
        "t.sv --yosys ./program",
        "campaign -j 1 --simulator ./program",
    ] {
        for signal in [Signal::INT, Signal::TERM, Signal::HUP, Signal::KILL] {
            // The pipe stays open for as long as the program lives.
            let folder = with_program(r#"exec >"$PIPE"; echo started; sleep 100; echo alive"#);
            let pipe = folder.path("pipe");
            assert!(
                Command::new("mkfifo")
                    .arg(&pipe)
                    .status()
                    .unwrap()
                    .success()
            );
            let mut command = folder.verify(arguments);
            command.env("PIPE", &pipe).stdout(Stdio::null());
            let mut child = command.stderr(Stdio::null()).spawn().unwrap();
            let (mut pipe, mut said) = (BufReader::new(File::open(pipe).unwrap()), String::new());
            pipe.read_line(&mut said).unwrap();
            kill_process(Pid::from_child(&child), signal).unwrap();
            assert!(!child.wait().unwrap().success());
            pipe.read_to_string(&mut said).unwrap();
            assert_eq!(said, "started\n", "{arguments}, {signal:?}");
        }
    }
}

#[test]
fn the_memory_of_yosys_counts() {
    let folder = with_program(r#"text=$(head -c 150000000 /dev/zero | tr '\0' x); sleep 100"#);
    let text = folder.expect("t.sv --yosys ./program --memory 100", 3);
    assert!(text.contains("memory limit"), "{text}");
}

#[test]
fn a_full_standard_error_changes_no_exit_code() {
    let folder = Folder::with(&[("t.axe", "0: M[0] := 1\n0: M[0] == 0\n")]);
    for (arguments, code) in [("missing.vmt", 2), ("consistency t.axe --model sc", 1)] {
        let output = folder.verify(arguments).stderr(full_disk()).output();
        assert_eq!(output.unwrap().status.code(), Some(code), "{arguments}");
    }
}

#[test]
fn a_closed_pipe_keeps_the_exit_code_and_a_full_disk_is_an_error() {
    let folder = Folder::with(&[("m.btor2", CREDITS)]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    for (sink, code) in [(Stdio::from(writer), 1), (full_disk().into(), 2)] {
        let output = folder.verify("m.btor2").stdout(sink).output();
        assert_eq!(output.unwrap().status.code(), Some(code));
    }
    assert!(
        folder
            .expect("m.btor2 --vcd /dev/full", 2)
            .contains("unsafe")
    );
}

#[test]
fn a_campaign_that_cannot_save_still_shows_its_failure() {
    let folder = Folder::with(&[("failures", "a file where the folder would be")]);
    let text = folder.expect("campaign --fault early-ack-lost", 2);
    assert!(
        text.contains("a test failed") && text.contains("cannot write"),
        "{text}"
    );
}

#[test]
fn a_usage_error_is_one_json_object_too() {
    let folder = Folder::with(&[]);
    for arguments in [
        "m.vmt --bogus",
        "m.vmt --jobs 4000000000",
        "protocol --cores 99999",
    ] {
        let output = folder.verify(arguments).arg("--json").output().unwrap();
        let object: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!(object["error"].is_string() && output.status.code() == Some(2));
    }
}

#[test]
fn blank_lines_and_trailing_blanks_do_not_spoil_evidence() {
    let arbiter = include_str!("../../benchmarks/arbiter.vmt");
    let folder = Folder::with(&[("m.btor2", CREDITS), ("m.aag", SHIFT), ("m.vmt", arbiter)]);
    for (model, option, file, code) in [
        ("m.btor2", "--witness", "w", 1),
        ("m.aag", "--witness", "w", 1),
        ("m.vmt", "--certificate", "c.smt2", 0),
    ] {
        folder.expect(&format!("{model} {option} {file}"), code);
        folder.write(
            file,
            &format!("\n{}", folder.read(file).replace('\n', " \n\n")),
        );
        folder.expect(&format!("certify {model} {file}"), 0);
    }
}

#[test]
fn a_comment_need_not_be_utf8() {
    let folder = Folder::with(&[]);
    let protocol = include_bytes!("../../benchmarks/protocols/moesi2.protocol");
    for (name, content) in [("p", &protocol[..]), ("t.axe", b"0: M[0] := 1\n")] {
        fs::write(folder.path(name), [b"# caf\xe9\n", content].concat()).unwrap();
    }
    folder.expect("protocol ./p --cores 1", 0);
    folder.expect("consistency t.axe --model sc", 0);
}
