//! `verify export`.

use std::path::PathBuf;

use miette::{IntoDiagnostic, miette};

use super::options::Shape;
use crate::campaign::Error;
use crate::cli::supervise::{Limits, within};
use crate::cli::values::up_to;
use crate::cli::{exit, print, print_json};
use crate::coherence::generator::export::c_program;
use crate::coherence::generator::{Parameters, generate};
use crate::coherence::saved::SavedTest;
use crate::coherence::test::{MAX_CORES, Test};
use crate::output::write_atomically;

#[derive(clap::Args)]
pub struct Arguments {
    /// A test that `verify campaign` saved [default: a new one, with n=1024, s=8 and k=1]
    #[arg(conflicts_with_all = ["length", "variables", "sets", "mix", "cores", "cache_sets", "seed"])]
    test: Option<PathBuf>,
    /// Write the program here [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    shape: Shape,
    /// The threads of a new test
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = up_to(MAX_CORES))]
    cores: usize,
    /// The sets of the last-level cache that it is for
    #[arg(long, value_name = "N", default_value_t = 4096, value_parser = up_to(1 << 20))]
    cache_sets: usize,
    /// Seed for the random choices
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    limits: Limits,
}

impl Arguments {
    fn test(&self) -> miette::Result<Test> {
        if let Some(path) = &self.test {
            let saved = SavedTest::read(path).map_err(|error| Error::content(path, error));
            return Ok(saved.into_diagnostic()?.test);
        }
        let space = self.shape.space();
        space.validate().into_diagnostic()?;
        let parameters = space.fix(Parameters::new(1024, 8, 1));
        Ok(generate(
            &parameters,
            self.cores,
            self.cache_sets as u32,
            self.seed,
        ))
    }
}

pub fn run(arguments: Arguments, json: bool) -> miette::Result<u8> {
    let out = arguments.out.clone();
    let exported = within(arguments.limits, "exporting", move || {
        let test = arguments.test()?;
        let program = c_program(&test).map_err(|error| miette!("cannot export the test: {error}"));
        miette::Result::<_>::Ok((program?, test))
    });
    let (program, test) = match exported {
        Ok(result) => result?,
        Err(ending) => return super::undecided(ending, "while exporting", json),
    };
    if let Some(path) = &out {
        let written = write_atomically(path, |out| out.write_all(program.as_bytes()));
        written.map_err(Error::writing(path)).into_diagnostic()?;
    }
    if json {
        print_json(&serde_json::json!({
            "threads": test.threads.len(),
            "operations": test.length(),
            "file": out.as_ref().map(|path| path.display().to_string()),
            "program": out.is_none().then_some(program),
        }))?;
    } else if out.is_none() {
        print(|out| out.write_all(program.as_bytes()))?;
    }
    Ok(exit::HOLDS)
}
