//! The options that say what a campaign tests, and how its tests are made.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValue, PossibleValuesParser};
use itertools::Itertools;
use miette::miette;

use crate::campaign::external;
use crate::campaign::{Settings, Space, directors};
use crate::cli::values::{parse_jobs, parse_patience, up_to};
use crate::coherence::consistency::Model;
use crate::coherence::protocol::Geometry;
use crate::coherence::simulator::{CoreModel, Machine};
use crate::coherence::test::{MAX_CORES, MAX_VARIABLES};
use crate::control::all_cores;

/// Keeps the operations and the graph edges of a test within 32-bit numbers.
const MAX_LENGTH: usize = 1 << 28;
const MAX_BATCH: usize = 1 << 16;

/// Accepts the name of any director.
pub fn director_names() -> PossibleValuesParser {
    let value = |entry: &directors::Entry| PossibleValue::new(entry.name).help(entry.help);
    PossibleValuesParser::new(directors::ALL.iter().map(value))
}

/// The design under test.
#[derive(Clone, clap::Args)]
pub struct Design {
    /// A built-in protocol (mesi3, moesi2) or a protocol file
    #[arg(long, value_name = "NAME|FILE", default_value = "mesi3")]
    protocol: String,
    /// Inject one of the protocol's faults
    #[arg(long, value_name = "NAME")]
    fault: Option<String>,
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = up_to(MAX_CORES))]
    cores: usize,
    /// How cores order their operations
    #[arg(long, value_enum, default_value = "tso", ignore_case = true)]
    model: CoreModelName,
    /// Give a cache another geometry, such as L3=16x4; may be repeated
    #[arg(long, value_name = "NAME=SETSxWAYS", value_parser = parse_cache)]
    cache: Vec<(String, Geometry)>,
    /// Run the tests on your own simulator, which reads and writes lines of JSON
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["protocol", "fault", "cache"])]
    simulator: Option<String>,
    /// The memory model that its traces must obey [default: as --model]
    #[arg(long, value_name = "MODEL", requires = "simulator", ignore_case = true)]
    simulator_model: Option<Model>,
    /// The sets of its last-level cache
    #[arg(long, value_name = "N", default_value = "4096", requires = "simulator")]
    simulator_sets: NonZeroU32,
    /// How long it may take over one test
    #[arg(
        long,
        value_name = "SECONDS",
        default_value = "600",
        requires = "simulator"
    )]
    #[arg(value_parser = parse_patience)]
    simulator_timeout: Duration,
}

/// What is fixed in every test.
#[derive(Clone, clap::Args)]
pub struct Shape {
    /// Fix n, the operations in a test
    #[arg(short = 'n', long, value_name = "N", value_parser = up_to(MAX_LENGTH))]
    length: Option<usize>,
    /// Fix s, the shared variables
    #[arg(short = 's', long, value_name = "S", value_parser = up_to(MAX_VARIABLES))]
    variables: Option<usize>,
    /// Fix k, the last-level cache sets that they compete for
    #[arg(short = 'k', long, value_name = "K", value_parser = up_to(MAX_VARIABLES))]
    sets: Option<usize>,
    /// Fix the shares of the four categories of chain, as in 0,0,1,1
    #[arg(long, value_name = "A,B,C,D", value_parser = parse_mix)]
    mix: Option<[u8; 4]>,
}

/// All the settings of a campaign but its director.
#[derive(Clone, clap::Args)]
pub struct Setting {
    #[command(flatten)]
    design: Design,
    #[command(flatten)]
    shape: Shape,
    /// A policy from `verify train`, in place of the director's own
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Let dqn go on learning from the tests that it chooses
    #[arg(long)]
    learn: bool,
    /// How many tests a director chooses at once, and so the most that run at once
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = up_to(MAX_BATCH))]
    batch: usize,
    /// Seed for the random choices
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

#[derive(Clone, Copy, clap::Args)]
pub struct Jobs {
    /// How many threads to use; no result depends on it [default: all cores]
    #[arg(long, short, value_name = "N", value_parser = parse_jobs)]
    jobs: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum CoreModelName {
    /// One operation at a time
    Sc,
    /// With a store buffer
    Tso,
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

impl Shape {
    pub fn space(&self) -> Space {
        Space {
            operations: self.length,
            variables: self.variables,
            sets: self.sets,
            mix: self.mix,
        }
    }
}

impl Setting {
    pub fn settings(&self, director: &str) -> Settings {
        let design = &self.design;
        let (model, trace_model) = match design.model {
            CoreModelName::Sc => (CoreModel::Sc, Model::Sc),
            CoreModelName::Tso => (CoreModel::Tso, Model::Tso),
        };
        let simulator = |command| external::Settings {
            command,
            sets: design.simulator_sets.get(),
            model: design.simulator_model.unwrap_or(trace_model),
            patience: design.simulator_timeout,
        };
        Settings {
            protocol: design.protocol.clone(),
            fault: design.fault.clone(),
            simulator: design.simulator.clone().map(simulator),
            machine: Machine {
                model,
                caches: design.cache.iter().cloned().collect(),
                ..Machine::default()
            },
            cores: design.cores,
            director: director.to_owned(),
            space: self.shape.space(),
            batch: self.batch,
            seed: self.seed,
            policy: self.policy.clone(),
            learn: self.learn,
        }
    }
}

impl Jobs {
    pub fn count(self) -> usize {
        self.jobs.unwrap_or_else(all_cores).get()
    }

    pub fn pool(self) -> miette::Result<rayon::ThreadPool> {
        let builder = rayon::ThreadPoolBuilder::new().num_threads(self.count());
        (builder.build()).map_err(|error| miette!("cannot start the threads: {error}"))
    }
}
