//! Designs on which the usual Yosys scripts give a wrong answer.

use std::path::{Path, PathBuf};

use latchkey::verilog::{self, Options, Role};

use crate::{HAS_SLANG, decide, each_reader};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/verilog/traps");

fn every_way(path: PathBuf) -> impl Iterator<Item = Options> {
    let ways = each_reader().chain(HAS_SLANG.then(Options::default));
    ways.map(move |options| Options {
        files: vec![path.clone()],
        ..options
    })
}

#[test]
fn each_trap_is_answered_rightly_or_needs_slang() {
    let table = std::fs::read_to_string(Path::new(FOLDER).join("all.tsv")).unwrap();
    for row in table.lines().skip(1) {
        let [file, expected, why] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("a row has three fields");
        };
        for options in every_way(Path::new(FOLDER).join(file)) {
            match (verilog::load(&options), file) {
                (Ok(design), _) => {
                    let mut decided = decide(&design).into_iter();
                    let fails = decided.any(|(_, role, bad)| role == Role::Assertion && bad);
                    assert_eq!(fails, expected == "unsafe", "{options:?}: {why}");
                }
                (Err(_), "interface_port.sv" | "package_import.sv")
                    if options.reader == Some(verilog::Reader::ReadVerilog) => {}
                (Err(error), _) => panic!("{options:?}: {error}"),
            }
        }
    }
}

#[test]
fn meaningless_wiring_is_refused() {
    for (file, cause) in [
        ("combinational_loop.sv", "`x` is on a combinational loop"),
        ("driver_and_constant.sv", "`y` has more than one driver"),
        ("misspelt_signal.sv", "vaild"),
        ("two_drivers.sv", "`y` has more than one driver"),
    ] {
        for options in every_way(Path::new(FOLDER).join("errors").join(file)) {
            let error = verilog::load(&options).unwrap_err().to_string();
            assert!(error.contains(cause), "{options:?}: {error}");
        }
    }
}
