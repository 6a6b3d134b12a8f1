//! The part of `verify MODEL` that concerns DVE, LTL and explicit search: arguments, progress, and
//! traces in terms of processes and variables.

mod cluster;

use std::fmt;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::Sender;
use std::time::Instant;

use miette::bail;
use vmt::guarded::{Notation, Program};
use vmt::{Dve, Evaluator, Format, Property, PropertyKind, System, Trace};

use super::check::{Message, Task};
use super::trace::LOOP_MARK;
use super::{ltl, model};
use crate::control::Control;
use crate::explicit::{Error, Event, Model, Options, Progress, Request, Verdict};
use crate::portfolio;
use crate::verilog::{Design, Origin, Place, Role};
use cluster::job;
pub use cluster::{await_end, explained, is_job_over, solve};

/// The name of the property that `--ltl` adds.
const FORMULA: &str = "ltl";

#[derive(Default, PartialEq, clap::Args)]
#[group(id = "explicit")]
#[command(next_help_heading = "Explicit search and DVE")]
pub struct Arguments {
    /// Check this formula in place of the model's own property, as in 'G (request -> F grant)'
    #[arg(long, value_name = "FORMULA", help_heading = None)]
    ltl: Option<String>,
    /// Explore every state: no reduction and no early exit
    #[arg(long)]
    exhaustive: bool,
    /// A state in which no process can move is a violation
    #[arg(long)]
    deadlock: bool,
    /// A store that wraps around is a violation
    #[arg(long)]
    strict: bool,
    /// Count only the runs on which every process that stays enabled moves
    #[arg(long, alias = "weak-fairness")]
    fair: bool,
    #[command(flatten)]
    cluster: cluster::Arguments,
}

/// The DVE model that a system was lowered from.
pub struct Source {
    dve: Dve,
    program: Program,
}

/// The progress of a search, as the progress line shows it.
pub struct Meter {
    progress: Progress,
    start: Instant,
    /// Whether an option for clusters or tuning was given.
    is_tuned: AtomicBool,
}

impl Arguments {
    pub fn needs_search(&self) -> bool {
        self.exhaustive || self.cluster.is_given() || job().ranks() > 1
    }

    pub fn has_formula(&self) -> bool {
        self.ltl.is_some()
    }

    /// Adds the formula to a design, as the last of its assertions.
    pub fn extend(&self, design: &mut Design) -> miette::Result<()> {
        if self.exhaustive || self.deadlock || self.strict || self.fair || self.cluster.is_given() {
            bail!("the options for explicit search and DVE do not apply to Verilog");
        }
        let Some(formula) = self.formula(&mut design.system)? else {
            return Ok(());
        };
        if design.system.properties.iter().any(|it| it.name == FORMULA) {
            bail!("--ltl adds a property named `{FORMULA}`, and the design already has one");
        }
        let place = Place {
            file: Path::new("--ltl").into(),
            line: 1,
            column: 1,
        };
        let position = design
            .origins
            .partition_point(|origin| origin.role.owner().is_none());
        let role = Role::Assertion;
        design.origins.insert(position, Origin { role, place });
        design.system.properties.insert(position, formula);
        Ok(())
    }

    /// Reads a model, and adds the properties that the arguments ask for.
    pub fn read(&self, path: &Path) -> miette::Result<(System, Option<Source>)> {
        if Format::of_path(path) != Some(Format::Dve) {
            if self.deadlock || self.strict || self.fair {
                bail!("--deadlock, --strict and --fair are for DVE models");
            }
            let mut system = model::read(path)?;
            if let Some(formula) = self.formula(&mut system)? {
                system.properties.retain(|it| it.name != formula.name);
                system.properties.push(formula);
            }
            return Ok((system, None));
        }
        let mut dve = Dve::read_file(path).map_err(|error| model::unreadable(path, &error))?;
        if let Some(formula) = self.formula(&mut dve)? {
            dve.program.claim = None;
            dve.program.properties.insert(0, formula);
        }
        dve.program.weak_fairness = self.fair;
        if self.deadlock {
            dve.forbid_deadlock();
        }
        let program = dve.finish(self.strict);
        Ok((program.lower(), Some(Source { dve, program })))
    }

    fn formula(&self, model: &mut dyn crate::ltl::Vocabulary) -> miette::Result<Option<Property>> {
        let formula = self.ltl.as_ref().map(|text| ltl::read(text, model));
        Ok(formula.transpose()?.map(|formula| Property {
            name: FORMULA.into(),
            kind: PropertyKind::Temporal(formula),
        }))
    }

    /// The names of the properties to check, or none for all. A DVE step that faults is not taken,
    /// so no verdict on such a model stands without that on its faults.
    pub fn selection(&self, named: &[String], source: Option<&Source>) -> Vec<String> {
        if source.is_some() && named.is_empty() {
            return Vec::new();
        }
        let implied = [
            source.is_some().then_some(Dve::FAULTS),
            self.ltl.is_some().then_some(FORMULA),
            self.deadlock.then_some("deadlock"),
            self.strict.then_some("overflow"),
        ];
        let implied = implied.into_iter().flatten().map(String::from);
        named.iter().cloned().chain(implied).collect()
    }

    pub fn search(
        &self,
        task: &Task,
        meter: &Meter,
        options: &portfolio::Options,
        sender: &Sender<Message>,
    ) -> Result<(), Error> {
        let tuning = self.cluster.tuning(job().ranks());
        let tuning = tuning.map_err(|error| Error::Unsupported(error.to_string()))?;
        meter.is_tuned.store(self.cluster.is_given(), Relaxed);
        let model = match &task.source {
            Some(source) => Model::from_program(source.program.clone()),
            None => Model::from_system(&task.system)?,
        };
        let options = Options {
            jobs: options.jobs,
            seed: options.seed,
            depth: options.depth,
            exhaustive: self.exhaustive,
            decides_all: task.source.is_none(),
        };
        let has_violation = AtomicBool::new(false);
        let message = |event| match event {
            Event::Decided(position, verdict) => {
                has_violation.fetch_or(matches!(verdict, Verdict::Unsafe { .. }), Relaxed);
                Message::Event(portfolio::Event::Decided(position, verdict.into()))
            }
            Event::Notice(notice) => Message::Notice(notice),
        };
        let request = Request {
            model: &model,
            properties: &task.properties,
            options: &options,
            progress: &meter.progress,
            control: &Control::default(),
            observer: &|event| drop(sender.send(message(event))),
        };
        let reason = match request.run_on(job(), &tuning) {
            Err(Error::Full(reason)) => reason,
            // The job reports it.
            Err(Error::Cluster(_)) => return Ok(()),
            Ok(()) if has_violation.into_inner() && options.stops_at_violation() => {
                "the search stopped at the first violation"
            }
            other => return other,
        };
        drop(sender.send(Message::Halted(reason.into())));
        Ok(())
    }
}

impl Default for Meter {
    fn default() -> Self {
        Meter {
            progress: Progress::default(),
            start: Instant::now(),
            is_tuned: AtomicBool::new(false),
        }
    }
}

impl Meter {
    pub fn counts(&self) -> (u64, u64) {
        self.progress.counts()
    }
}

impl fmt::Display for Meter {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let states = self.progress.states.load(Relaxed);
        let (depth, seconds) = (self.progress.depth.load(Relaxed), self.start.elapsed());
        let rate = states as f64 / seconds.as_secs_f64() / 1e6;
        match self.progress.candidates.load(Relaxed) {
            _ if states == 0 => write!(formatter, "compiling"),
            0 => write!(
                formatter,
                "{states} states, {rate:.1} million a second, depth {depth}"
            ),
            left => write!(formatter, "{states} states, {left} may still be on a cycle"),
        }
    }
}

impl Source {
    pub fn warnings(&self) -> &[String] {
        &self.dve.warnings
    }

    /// Writes a run of the lowered system: each edge that is taken, and the variables it changes.
    pub fn write(
        &self,
        out: &mut dyn Write,
        system: &System,
        property: usize,
        trace: &Trace,
        loop_start: Option<usize>,
    ) -> io::Result<()> {
        let Property { name, kind } = &system.properties[property];
        writeln!(
            out,
            "trace for {name} (after step 0, only changes are shown)"
        )?;
        let mut evaluator = Evaluator::new(&system.terms);
        for (number, step) in trace.steps.iter().enumerate() {
            let before = number.checked_sub(1).map(|earlier| &trace.steps[earlier]);
            match before.map(|before| self.program.command_run(&mut evaluator, before)) {
                None => writeln!(out, "  step 0")?,
                Some(None) => writeln!(out, "  step {number}: no process can move")?,
                Some(Some(command)) => writeln!(out, "  step {number}: {}", command.name)?,
            }
            evaluator.set_step(system, step);
            for (position, variable) in self.program.variables.iter().enumerate() {
                let value = &step.states[position];
                // The edge has told where its processes are.
                let is_news = |before: &vmt::Step| {
                    before.states[position] != *value
                        && !matches!(variable.notation, Notation::Labels(_))
                };
                if before.is_none_or(is_news) {
                    let name = system.terms.name(variable.term).unwrap_or_default();
                    writeln!(out, "    {name} = {}", variable.notation.show(value))?;
                }
            }
            if loop_start == Some(number) {
                writeln!(out, "  {LOOP_MARK}")?;
            }
        }
        if let PropertyKind::Bad(bad) = kind
            && let Some(cause) = self.dve.cause(&system.terms, *bad, &mut evaluator)
        {
            writeln!(out, "  then {cause}")?;
        }
        writeln!(out)
    }
}
