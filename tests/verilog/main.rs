//! Verilog designs, read by whichever Yosys is on the search path, with each front end that it has.

mod command;
mod hazards;
mod indices;
mod meaning;
mod monitors;
mod operators;
mod refusals;
mod trap_suite;
mod widths;

use std::process::Command;
use std::sync::LazyLock;

use latchkey::portfolio::{self, Verdict};
use latchkey::verilog::{self, Design, Error, Options, Reader, Role};

static HAS_SLANG: LazyLock<bool> = LazyLock::new(|| {
    let help = Command::new("yosys").args(["-p", "help"]).output();
    String::from_utf8_lossy(&help.expect("these tests need Yosys").stdout).contains("read_slang")
});

/// Options for each front end that is at hand.
fn each_reader() -> impl Iterator<Item = Options> {
    let readers = [Reader::ReadVerilog].into_iter();
    let readers = readers.chain(HAS_SLANG.then_some(Reader::Slang));
    readers.map(|reader| Options {
        reader: Some(reader),
        ..Options::default()
    })
}

/// Loads a design, whose errors name its file `t.sv`.
fn load(source: &str, options: &Options) -> Result<Design, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.sv");
    std::fs::write(&path, source).unwrap();
    let options = Options {
        files: vec![path.clone()],
        ..options.clone()
    };
    let shorten = |error: Error| error.to_string().replace(path.to_str().unwrap(), "t.sv");
    verilog::load(&options).map_err(shorten)
}

/// For each property, its name, its role, and whether its bad condition can be reached.
fn decide(design: &Design) -> Vec<(&str, Role, bool)> {
    let outcomes = portfolio::check(&design.system, &portfolio::Options::default()).unwrap();
    let properties = design.system.properties.iter().zip(&design.origins);
    let decided = properties
        .zip(outcomes)
        .map(|((property, origin), outcome)| {
            let reached = match outcome.expect("decided").verdict {
                Verdict::Safe { vacuous: None, .. } | Verdict::Exhausted { vacuous: None } => false,
                Verdict::Unsafe(_) | Verdict::Lasso(..) => true,
                _ => panic!("{} is vacuous, or its evidence is wrong", property.name),
            };
            (&*property.name, origin.role, reached)
        });
    decided.collect()
}
