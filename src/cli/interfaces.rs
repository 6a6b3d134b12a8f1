//! The interfaces that other programs call: the Hardware Model Checking Competition's, and that of
//! SymbiYosys's AIGER engines.
//!
//! Invariant: both treat all properties as one, so the first violation is the answer. Standard
//! output holds nothing but the protocol.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use miette::bail;
use vmt::Format;

use super::check::{self, Solved};
use super::outputs::{Outputs, shorten, traces};
use super::summary::Summary;
use super::supervise::{Ending, Limits};
use super::values::parse_jobs;
use super::{exit, print, print_json};
use crate::evidence::WitnessFormat;

#[derive(clap::Args)]
pub struct Resources {
    #[command(flatten)]
    limits: Limits,
    /// Threads to run at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = parse_jobs)]
    jobs: Option<NonZeroUsize>,
}

#[derive(clap::Args)]
pub struct CompetitionArguments {
    /// An AIGER or BTOR2 file
    model: PathBuf,
    /// Where to write the witness
    sat: PathBuf,
    /// Where to write the certificate
    unsat: Option<PathBuf>,
    #[command(flatten)]
    resources: Resources,
}

#[derive(clap::Args)]
pub struct SymbiYosysArguments {
    /// An AIGER file
    model: PathBuf,
    /// Only look for violations, up to this step
    #[arg(long, visible_alias = "end", value_name = "K")]
    bmc_max_k: Option<usize>,
    /// Passed along with --bmc-max-k, and implied by it
    #[arg(short, value_name = "ENGINE", value_parser = ["bmc"], requires = "bmc_max_k")]
    engine: Option<String>,
    /// Passed by SymbiYosys; nothing else is ever printed
    #[arg(short, value_name = "LEVEL")]
    verbosity: Option<u8>,
    /// Passed by SymbiYosys; a witness is always printed
    #[arg(long)]
    witness: bool,
    #[command(flatten)]
    resources: Resources,
}

impl Resources {
    fn solve(&self, model: PathBuf, bound: Option<usize>) -> miette::Result<Solved> {
        check::solve(check::Arguments::until_violation(
            model,
            self.limits,
            self.jobs,
            bound,
        ))
    }
}

pub fn competition(arguments: CompetitionArguments, json: bool) -> miette::Result<u8> {
    let outputs = Outputs {
        witness: Some(arguments.sat),
        certificate: arguments.unsat,
        ..Outputs::default()
    };
    outputs.check_paths(std::slice::from_ref(&arguments.model))?;
    let solved = arguments.resources.solve(arguments.model, None)?;
    let summary = Summary::new(&solved, outputs.deliver(&solved));
    let code = summary.exit_code();
    if json {
        print_json(&summary)?;
        return Ok(code);
    }
    summary.explain();
    let answer = match summary.answer_code() {
        exit::HOLDS => "unsat",
        exit::VIOLATED => "sat",
        _ => "unknown",
    };
    print(|out| writeln!(out, "{answer}"))?;
    Ok(code)
}

pub fn symbiyosys(arguments: SymbiYosysArguments, json: bool) -> miette::Result<u8> {
    let (model, bound) = (arguments.model, arguments.bmc_max_k);
    if WitnessFormat::of(Format::of_path(&model)) != WitnessFormat::Aiger {
        bail!("{}: the name must end in .aig or .aag", model.display());
    }
    let mut solved = arguments.resources.solve(model, bound)?;
    let violated = traces(&solved.heard, Path::new("")).into_iter();
    let violated = violated.map(|(position, _)| position).collect();
    shorten(&mut solved, violated);
    let summary = Summary::new(&solved, Default::default());
    let code = summary.exit_code();
    if json {
        print_json(&summary)?;
        return Ok(code);
    }
    summary.explain();
    let trace = traces(&solved.heard, Path::new("")).pop();
    print(|out| match (trace.zip(solved.heard.task.as_ref()), code) {
        (Some(((position, trace), task)), _) => {
            WitnessFormat::Aiger.write(out, &task.system, task.properties[position], trace)
        }
        _ if summary.answer_code() == exit::HOLDS => writeln!(out, "0\nb0\n."),
        // In its bmc mode SymbiYosys takes "unknown" for a pass, so a search cut short says nothing.
        (_, exit::UNDECIDED) if bound.is_none() || solved.ending == Ending::Done => {
            writeln!(out, "2\nb0\n.")
        }
        _ => Ok(()),
    })?;
    Ok(code)
}
