//! `verify protocol`: its arguments, and the judgements of an exhaustive check.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use miette::IntoDiagnostic;
use serde::Serialize;

use super::supervise::{Ending, Limits, Listener, supervise};
use super::values::{parse_jobs, up_to};
use super::{exit, model, print, print_json};
use crate::coherence::encoding::{
    Configuration, Encoding, MAX_CORES, MAX_SIZE, Replacement, Requirement,
};
use crate::coherence::exhaustive::{Check, Counterexample, Judgement, Searches};
use crate::coherence::protocol::Protocol;
use crate::coherence::sequence;
use crate::explicit;

#[derive(clap::Args)]
pub struct Arguments {
    /// A built-in protocol (mesi3, moesi2) or a protocol file
    #[arg(value_name = "NAME|FILE", default_value = "mesi3")]
    protocol: String,
    /// Inject one of the protocol's faults
    #[arg(long, value_name = "NAME")]
    fault: Option<String>,
    #[arg(long, value_name = "N", value_parser = up_to(MAX_CORES))]
    #[arg(default_value_t = Configuration::default().cores)]
    cores: usize,
    #[arg(long, value_name = "N", value_parser = up_to(MAX_SIZE))]
    #[arg(default_value_t = Configuration::default().addresses)]
    addresses: usize,
    /// How many values a store can write
    #[arg(long, value_name = "N", value_parser = up_to(MAX_SIZE))]
    #[arg(default_value_t = Configuration::default().values)]
    values: usize,
    /// When caches give up lines [default: any for one address, conflict for more]
    #[arg(long, value_enum)]
    replacement: Option<ReplacementName>,
    /// Messages about one address that an ordered link holds
    #[arg(long, value_name = "N", value_parser = up_to(MAX_SIZE))]
    #[arg(default_value_t = Configuration::default().ordered_bound)]
    ordered_bound: usize,
    /// Messages of one type about one address that an unordered link holds
    #[arg(long, value_name = "N", value_parser = up_to(MAX_SIZE))]
    #[arg(default_value_t = Configuration::default().unordered_bound)]
    unordered_bound: usize,
    /// Check the invariants only, not that requests are served
    #[arg(long)]
    no_liveness: bool,
    /// Do not check, but write the system and its invariants: .vmt, .btor2, .aag or .aig
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
    /// Do not check, but list the protocol's size and faults
    #[arg(long, conflicts_with = "export")]
    list: bool,
    /// Threads to run at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = parse_jobs)]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    limits: Limits,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ReplacementName {
    /// Any line at any time
    Any,
    /// Each cache holds one line, and gives it up when another is wanted
    Conflict,
    Never,
}

impl Arguments {
    fn configuration(&self) -> Configuration {
        Configuration {
            cores: self.cores,
            addresses: self.addresses,
            values: self.values,
            replacement: match self.replacement {
                Some(ReplacementName::Any) => Replacement::Any,
                None if self.addresses == 1 => Replacement::Any,
                Some(ReplacementName::Conflict) | None => Replacement::Conflict,
                Some(ReplacementName::Never) => Replacement::Never,
            },
            ordered_bound: self.ordered_bound,
            unordered_bound: self.unordered_bound,
        }
    }
}

#[derive(Serialize)]
struct Summary<'a> {
    protocol: &'a str,
    fault: Option<&'a str>,
    states: usize,
    pairs: usize,
    stalls: usize,
    faults: Vec<&'a str>,
    configuration: Configuration,
    #[serde(flatten)]
    result: Option<Verdicts>,
}

#[derive(Serialize)]
struct Verdicts {
    verdict: &'static str,
    /// Why something is undecided.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    properties: Vec<Row>,
    stats: Statistics,
    #[serde(skip)]
    exit_code: u8,
}

#[derive(Serialize)]
struct Row {
    name: &'static str,
    verdict: &'static str,
    engine: &'static str,
    /// Only a counterexample is evidence that can be checked.
    checked: bool,
    seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    counterexample: Option<Counterexample>,
    #[serde(skip)]
    exit_code: u8,
}

#[derive(Serialize)]
struct Statistics {
    states: u64,
    transitions: u64,
    /// Of the product with the automaton and the fairness counter.
    liveness_states: u64,
}

struct Heard {
    start: Instant,
    searches: Arc<Searches>,
    rows: Vec<Row>,
}

fn verdict_name(exit_code: u8) -> &'static str {
    match exit_code {
        exit::HOLDS => "safe",
        exit::VIOLATED => "unsafe",
        _ => "unknown",
    }
}

impl Heard {
    fn row(&self, requirement: Requirement, judgement: Judgement) -> Row {
        let (exit_code, reason, counterexample) = match judgement {
            Judgement::Holds => (exit::HOLDS, None, None),
            Judgement::Violated(run) => (exit::VIOLATED, None, Some(run)),
            Judgement::Undecided(reason, run) => (exit::UNDECIDED, Some(reason), run),
            Judgement::Fault(reason) => {
                let reason = format!("internal error, please report it: {reason}");
                (exit::OUR_FAULT, Some(reason), None)
            }
        };
        Row {
            name: requirement.name(),
            verdict: verdict_name(exit_code),
            engine: "owcty",
            checked: counterexample.is_some(),
            seconds: self.start.elapsed().as_secs_f64(),
            reason,
            counterexample,
            exit_code,
        }
    }

    fn statistics(&self) -> Statistics {
        let (states, transitions) = self.searches.safety.counts();
        Statistics {
            states,
            transitions,
            liveness_states: self.searches.liveness.counts().0,
        }
    }

    /// A row for each requirement, whether or not it was heard of.
    fn conclude(mut self, requirements: &[Requirement], ending: Ending) -> Verdicts {
        let rows = self.rows.iter();
        let reason = rows.filter_map(|row| row.reason.clone()).next();
        let reason = reason.or((ending != Ending::Done).then(|| ending.to_string()));
        let mut properties = Vec::new();
        for &requirement in requirements {
            let heard = self
                .rows
                .iter()
                .position(|row| row.name == requirement.name());
            properties.push(match (heard, ending) {
                (Some(position), _) => self.rows.remove(position),
                (None, Ending::Done) => self.row(
                    requirement,
                    Judgement::Undecided("not checked".into(), None),
                ),
                (None, Ending::Crashed) => {
                    self.row(requirement, Judgement::Fault("a crash".into()))
                }
                (None, _) => self.row(requirement, Judgement::Undecided(ending.to_string(), None)),
            });
        }
        let mut by_weight = [exit::OUR_FAULT, exit::VIOLATED, exit::UNDECIDED].into_iter();
        let worst = by_weight.find(|&code| properties.iter().any(|row| row.exit_code == code));
        let exit_code = worst.unwrap_or(exit::HOLDS);
        Verdicts {
            verdict: verdict_name(exit_code),
            reason: reason.filter(|_| exit_code != exit::HOLDS),
            properties,
            stats: self.statistics(),
            exit_code,
        }
    }
}

impl Listener<(Requirement, Judgement)> for Heard {
    fn hear(&mut self, (requirement, judgement): (Requirement, Judgement)) -> ControlFlow<()> {
        self.rows.push(self.row(requirement, judgement));
        ControlFlow::Continue(())
    }

    fn progress(&self) -> String {
        match self.statistics() {
            Statistics {
                states,
                liveness_states: 0,
                ..
            } => format!("invariants: {states} states"),
            statistics => format!("liveness: {} states", statistics.liveness_states),
        }
    }
}

impl Verdicts {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        for row in &self.properties {
            let Some(run) = &row.counterexample else {
                continue;
            };
            writeln!(out, "\na run that fails {}:", row.name)?;
            sequence::write(out, &run.sequence)?;
            if let Some(start) = run.loop_start {
                writeln!(out, "and so on for ever, from time {}", start + 1)?;
            }
            writeln!(out, "\nin the end:\n  {}\n", run.state.join("\n  "))?;
        }
        for row in &self.properties {
            match &row.reason {
                Some(reason) => writeln!(out, "{}: {} ({reason})", row.name, row.verdict)?,
                None => writeln!(out, "{}: {}", row.name, row.verdict)?,
            }
        }
        if self.exit_code != exit::VIOLATED {
            let (states, transitions) = (self.stats.states, self.stats.transitions);
            writeln!(out, "{states} states, {transitions} transitions")?;
        }
        writeln!(out, "{}", self.verdict)
    }
}

impl Summary<'_> {
    fn write(&self, out: &mut dyn Write, listed: Option<&Protocol>) -> io::Result<()> {
        let fault = self.fault.map(|fault| format!(" with fault {fault}"));
        let Summary {
            protocol,
            states,
            pairs,
            stalls,
            ..
        } = self;
        let fault = fault.unwrap_or_default();
        writeln!(
            out,
            "{protocol}{fault}: {states} states, {pairs} pairs, {stalls} of them stalls"
        )?;
        if let Some(protocol) = listed {
            let mut faults = protocol.faults.iter();
            return faults.try_for_each(|one| writeln!(out, "{}: {}", one.name, one.description));
        }
        writeln!(out, "{}", self.configuration)?;
        self.result.iter().try_for_each(|result| result.write(out))
    }
}

fn check(arguments: &Arguments, protocol: Protocol) -> Verdicts {
    let mut heard = Heard {
        start: Instant::now(),
        searches: Arc::default(),
        rows: Vec::new(),
    };
    let (searches, configuration) = (heard.searches.clone(), arguments.configuration());
    let jobs = arguments.jobs.unwrap_or(explicit::Options::default().jobs);
    let liveness = !arguments.no_liveness;
    let ending = supervise(arguments.limits, &mut heard, move |sender| {
        let check = Check {
            protocol: &protocol,
            configuration,
            jobs,
            liveness,
            searches: &searches,
        };
        check.run(|requirement, judgement| drop(sender.send((requirement, judgement))));
    });
    let mut requirements = Requirement::INVARIANTS.to_vec();
    requirements.extend(liveness.then_some(Requirement::Service));
    heard.conclude(&requirements, ending)
}

pub fn run(arguments: Arguments, json: bool) -> miette::Result<u8> {
    let (fault, configuration) = (arguments.fault.as_deref(), arguments.configuration());
    let protocol = Protocol::load(&arguments.protocol, fault).into_diagnostic()?;
    if let Some(path) = &arguments.export {
        model::write(
            path,
            &mut Encoding::safety(&protocol, configuration).program.lower(),
        )?;
    }
    let is_checked = !arguments.list && arguments.export.is_none();
    let summary = Summary {
        protocol: &protocol.name,
        fault,
        states: protocol
            .controllers
            .iter()
            .map(|one| one.states.len())
            .sum(),
        pairs: protocol.pairs.len(),
        stalls: protocol.pairs.iter().filter(|pair| pair.stalls).count(),
        faults: protocol.fault_names(),
        configuration,
        result: is_checked.then(|| check(&arguments, protocol.clone())),
    };
    if json {
        print_json(&summary)?;
    } else {
        print(|out| summary.write(out, arguments.list.then_some(&protocol)))?;
    }
    Ok(summary
        .result
        .map_or(exit::HOLDS, |result| result.exit_code))
}
