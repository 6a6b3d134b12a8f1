//! `verify campaign`: its arguments, its progress, and its report.

use std::io::{self, Write};
use std::num::{NonZeroU32, NonZeroUsize};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use clap::builder::RangedU64ValueParser;
use itertools::Itertools;
use miette::{IntoDiagnostic, miette};
use serde::Serialize;

use super::supervise::{Ending, Limits, Listener, supervise};
use super::{exit, print, print_json, replay};
use crate::campaign::{self, Campaign, ControllerCoverage, Outcome, Random, Report, Space};
use crate::coherence::protocol::{Geometry, Protocol};
use crate::coherence::saved::{self, SavedTest};
use crate::coherence::simulator::{CoreModel, Failure, Machine};
use crate::coherence::test::{MAX_CORES, MAX_VARIABLES, Test};
use crate::output::write_atomically;

/// Keeps the operations and the graph edges of a test within 32-bit numbers.
const MAX_LENGTH: usize = 1 << 28;
/// Where failing tests go without `--out`.
const FAILURE_FOLDER: &str = "failures";

#[derive(Clone, clap::Args)]
pub struct Arguments {
    /// A built-in protocol (mesi3, moesi2) or a protocol file
    #[arg(long, value_name = "NAME|FILE", default_value = "mesi3")]
    protocol: String,
    /// Inject one of the protocol's faults
    #[arg(long, value_name = "NAME")]
    fault: Option<String>,
    /// What chooses the tests
    #[arg(long, value_enum, default_value = "random")]
    director: DirectorName,
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = up_to(MAX_CORES))]
    cores: usize,
    /// How cores order their operations
    #[arg(long, value_enum, default_value = "tso", ignore_case = true)]
    model: CoreModelName,
    /// Give a cache another geometry, such as L3=16x4; may be repeated
    #[arg(long, value_name = "NAME=SETSxWAYS", value_parser = parse_cache)]
    cache: Vec<(String, Geometry)>,
    /// How many tests to run
    #[arg(long, value_name = "N", default_value = "1000")]
    tests: NonZeroUsize,
    /// Fix n, the operations in a test
    #[arg(short = 'n', long, value_name = "N", value_parser = up_to(MAX_LENGTH))]
    length: Option<usize>,
    /// Fix s, the shared variables
    #[arg(short = 's', long, value_name = "S", value_parser = up_to(MAX_VARIABLES))]
    variables: Option<usize>,
    /// Fix k, the last-level cache sets that they compete for
    #[arg(short = 'k', long, value_name = "K", value_parser = up_to(MAX_VARIABLES))]
    sets: Option<usize>,
    /// The shares of the four categories of chain [default: 0,0,1,1]
    #[arg(long, value_name = "A,B,C,D", value_parser = parse_mix)]
    mix: Option<[u8; 4]>,
    /// Stop at this many failures
    #[arg(long, value_name = "N", default_value = "1")]
    max_failures: NonZeroUsize,
    /// Seed for the random choices
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Write campaign.json and failing tests here [default: failing tests only, in ./failures]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    limits: Limits,
}

#[derive(Clone, Copy, clap::ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
enum DirectorName {
    /// Draws n, s and k uniformly
    Random,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum CoreModelName {
    /// One operation at a time
    Sc,
    /// With a store buffer
    Tso,
}

impl From<CoreModelName> for CoreModel {
    fn from(name: CoreModelName) -> Self {
        match name {
            CoreModelName::Sc => CoreModel::Sc,
            CoreModelName::Tso => CoreModel::Tso,
        }
    }
}

/// Parses a number from 1 to `most`.
pub fn up_to(most: usize) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=most as u64)
}

fn parse_cache(text: &str) -> Result<(String, Geometry), &'static str> {
    let parse = || {
        let (name, shape) = text.split_once('=')?;
        let numbers = shape.split('x').map(str::parse::<NonZeroU32>);
        let (sets, ways) = numbers.collect_tuple()?;
        let (sets, ways) = (sets.ok()?, ways.ok()?);
        Some((name.to_owned(), Geometry { sets, ways }))
    };
    parse().ok_or("expected a name and two positive numbers, as in L3=16x4")
}

fn parse_mix(text: &str) -> Result<[u8; 4], &'static str> {
    let shares: Option<Vec<u8>> = text.split(',').map(|one| one.trim().parse().ok()).collect();
    let mix = shares.and_then(|shares| shares.try_into().ok());
    mix.filter(|&mix| mix != [0; 4])
        .ok_or("expected four numbers up to 255, not all zero, as in 1,1,2,2")
}

/// What `--json` prints and `campaign.json` holds.
#[derive(Serialize)]
struct Summary<'a> {
    version: u64,
    protocol: &'a str,
    fault: Option<&'a str>,
    director: DirectorName,
    cores: usize,
    machine: &'a Machine,
    seed: u64,
    /// Why it stopped early, other than for failures.
    reason: Option<String>,
    #[serde(flatten)]
    report: &'a Report,
    failing_tests: Vec<FailingTest>,
    controllers: Vec<ControllerCoverage>,
}

#[derive(Serialize)]
struct FailingTest {
    file: String,
    /// The operations of the campaign up to it.
    after_operations: u64,
    length: usize,
    #[serde(flatten)]
    failure: Option<Failure>,
}

struct Heard {
    report: Report,
    /// Each failing test with its seed, and the operations up to it.
    failing: Vec<(Test, u64, u64)>,
}

impl Listener<Outcome> for Heard {
    fn hear(&mut self, outcome: Outcome) -> ControlFlow<()> {
        self.report.record(&outcome);
        if let Some((test, seed)) = outcome.failing {
            self.failing.push((test, seed, self.report.operations));
        }
        ControlFlow::Continue(())
    }

    fn progress(&self) -> String {
        totals(&self.report)
    }
}

fn totals(report: &Report) -> String {
    format!(
        "tests: {}, operations: {}, failures: {}, pairs covered: {} of {}",
        report.tests, report.operations, report.failures, report.covered, report.total
    )
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> miette::Report {
    move |error| miette!("cannot write {}: {error}", path.display())
}

impl Arguments {
    fn conduct(&self, protocol: &Protocol, machine: &Machine) -> miette::Result<(Heard, Ending)> {
        let space = Space {
            operations: self.length,
            variables: self.variables,
            sets: self.sets,
            mix: self.mix,
        };
        let mut director = match self.director {
            DirectorName::Random => Random::new(&space),
        }
        .ok_or_else(|| miette!("there cannot be more --sets than --variables"))?;
        if let Some(folder) = &self.out {
            std::fs::create_dir_all(folder).map_err(unwritable(folder))?;
        }
        let mut heard = Heard {
            report: Report::new(protocol),
            failing: Vec::new(),
        };
        let (arguments, protocol, machine) = (self.clone(), protocol.clone(), machine.clone());
        let ending = supervise(self.limits, &mut heard, move |sender| {
            let campaign = Campaign {
                protocol: &protocol,
                machine: &machine,
                cores: arguments.cores,
                tests: arguments.tests.get(),
                max_failures: arguments.max_failures.get(),
                seed: arguments.seed,
            };
            campaign.run(&mut director, |outcome| match sender.send(outcome) {
                Ok(()) => ControlFlow::Continue(()),
                Err(_) => ControlFlow::Break(()),
            });
        });
        Ok((heard, ending))
    }

    fn save(&self, saved: &SavedTest, number: usize) -> miette::Result<String> {
        let folder = self.out.as_deref().unwrap_or(Path::new(FAILURE_FOLDER));
        std::fs::create_dir_all(folder).map_err(unwritable(folder))?;
        let path = folder.join(format!("failure-{number}.json"));
        saved.write(&path).map_err(unwritable(&path))?;
        Ok(path.display().to_string())
    }
}

impl Summary<'_> {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "controller       pairs      stalls  per instance")?;
        for one in &self.controllers {
            let pairs = format!("{}/{}", one.covered, one.total);
            let stalls = format!("{}/{}", one.covered_stalls, one.total_stalls);
            let extremes = [one.instances.iter().min(), one.instances.iter().max()];
            let range = extremes.into_iter().flatten().dedup().join(" to ");
            writeln!(out, "{:<10} {pairs:>11} {stalls:>11}  {range}", one.name)?;
        }
        if let Some(reason) = &self.reason {
            writeln!(out, "stopped early: {reason}")?;
        }
        writeln!(out, "{}", totals(self.report))
    }
}

pub fn run(arguments: Arguments, json: bool) -> miette::Result<u8> {
    let fault = arguments.fault.as_deref();
    let protocol = Protocol::load(&arguments.protocol, fault).into_diagnostic()?;
    let machine = Machine {
        model: arguments.model.into(),
        caches: arguments.cache.iter().cloned().collect(),
        ..Machine::default()
    };
    machine.validate(&protocol).map_err(miette::Report::msg)?;
    let (Heard { report, failing }, ending) = arguments.conduct(&protocol, &machine)?;
    let mut failing_tests = Vec::new();
    for ((test, seed, after_operations), number) in failing.into_iter().zip(1..) {
        let saved = SavedTest {
            version: saved::FORMAT_VERSION,
            protocol: Protocol::lasting_name(&arguments.protocol),
            fault: arguments.fault.clone(),
            machine: machine.clone(),
            seed,
            test,
        };
        let (run, entries) = saved.replay(&protocol);
        if !json {
            print(|out| replay::write(out, &saved.test, &run, &entries, replay::SHOWN_ROWS))?;
        }
        let file = arguments.save(&saved, number)?;
        if !json {
            print(|out| writeln!(out, "to run it again: verify replay {file}\n"))?;
        }
        failing_tests.push(FailingTest {
            file,
            after_operations,
            length: saved.test.length(),
            failure: run.failure,
        });
    }
    let summary = Summary {
        version: campaign::FORMAT_VERSION,
        protocol: &protocol.name,
        fault,
        director: arguments.director,
        cores: arguments.cores,
        machine: &machine,
        seed: arguments.seed,
        reason: (ending != Ending::Done).then(|| ending.to_string()),
        report: &report,
        failing_tests,
        controllers: report.controllers(&protocol, arguments.cores),
    };
    if let Some(folder) = &arguments.out {
        let path = folder.join("campaign.json");
        write_atomically(&path, |out| Ok(serde_json::to_writer(out, &summary)?))
            .map_err(unwritable(&path))?;
    }
    if json {
        print_json(&summary)?;
    } else {
        print(|out| summary.write(out))?;
    }
    Ok(match ending {
        Ending::Crashed => exit::OUR_FAULT,
        _ if report.failures > 0 => exit::VIOLATED,
        Ending::Done => exit::HOLDS,
        _ => exit::UNDECIDED,
    })
}
