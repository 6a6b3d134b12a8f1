//! Exported tests run on this machine, and the Verilog example runs under Icarus.

use std::process::Command;

use super::Folder;

/// Runs a command in the folder, and returns its output.
fn run(folder: &Folder, command: &mut Command) -> String {
    let output = command.current_dir(folder.path("")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// The traces of some runs of `test.c`.
fn traces(folder: &Folder, runs: &str) -> String {
    let flags = "-std=c11 -O2 -Wall -Wextra -Werror -pthread test.c -o test";
    run(folder, Command::new("cc").args(flags.split(' ')));
    run(folder, Command::new(folder.path("test")).arg(runs))
}

#[test]
fn the_traces_of_this_processor_obey_its_model() {
    let folder = Folder::with(&[]);
    folder.json("export --cores 2 -n 300 -s 3 --mix 1,1,1,1 --out test.c", 0);
    let traces = traces(&folder, "10");
    assert_eq!(traces.lines().count(), 10 * 301);
    folder.write("trace.axe", &traces);
    let model = if cfg!(target_arch = "x86_64") {
        "tso"
    } else {
        "wmo"
    };
    let verdicts = folder.text(&format!("consistency trace.axe --model {model}"), 0);
    assert_eq!(verdicts, "OK\n".repeat(10));
}

#[test]
fn a_saved_test_is_exported_operation_for_operation() {
    let folder = Folder::with(&[]);
    let saved = r#"{"version": 1, "protocol": "mesi3", "fault": null, "seed": 0,
        "machine": {"model": "tso", "delays": {"usual": 4, "slow_share": 0, "slow": 0}, "caches": {}},
        "test": {"addresses": [0, 67], "threads": [[],
            [{"load": 1}, {"store": 1}, "fence", {"atomic": 1}, {"load": 1}, {"load": 0}]]}}"#;
    folder.write("saved.json", saved);
    folder.write("test.c", &folder.text("export saved.json", 0));
    let trace = "1: M[64] == 0\n1: M[64] := 2\n1: sync\n1: { M[64] == 2; M[64] := 4 }\n\
                 1: M[64] == 4\n1: M[0] == 0\ncheck\n";
    assert_eq!(traces(&folder, "2"), trace.repeat(2));
}

#[test]
fn the_verilog_example_is_covered_and_its_bug_is_found() {
    if which::which("iverilog").is_err() {
        return eprintln!("skipped: Icarus Verilog is not installed");
    }
    let folder = Folder::with(&[]);
    let sources = ["snoop.sv", "testbench.sv"]
        .map(|name| format!("{}/benchmarks/simulator/{name}", env!("CARGO_MANIFEST_DIR")));
    let [correct, buggy] = [0, 1].map(|bug| {
        let flags = format!("-g2012 -Ptestbench.BUG={bug} -o snoop");
        run(
            &folder,
            Command::new("iverilog")
                .args(flags.split(' '))
                .args(&sources),
        );
        let simulator = "--simulator 'vvp -n snoop' --simulator-sets 2 --model sc";
        folder.json(
            &format!("campaign {simulator} --director uniform -n 200 --tests 16"),
            bug,
        )
    });
    assert_eq!([&correct["covered"], &correct["total"]], [27, 27]);
    assert_eq!(buggy["failing_tests"][0]["kind"], "consistency");
}
