//! `verify cover`: its arguments, and printing what became of each point.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use miette::{bail, miette};
use serde::Serialize;

use super::supervise::{Ending, Limits, Listener, supervise};
use super::values::parse_jobs;
use super::{exit, model, print, print_json, verilog};
use crate::closure::design::{Closure, Error, Kind, Ledger, Points, Proof, Waveforms};
use crate::closure::{Bound, Counts, Outcome};
use crate::control::{Control, lock};
use crate::output::write_atomically;
use crate::portfolio::Options;

/// The high bits of any wide counter stay undecided for ever, so there is always a time limit.
const DEFAULT_TIME: Duration = Duration::from_secs(60);
/// The version of `cover.json`.
const FORMAT_VERSION: u64 = 1;
/// The most automatic points of one outcome that are printed without `--json`.
const LISTED: usize = 20;

#[derive(clap::Args)]
#[command(mut_arg("timeout", |it| it.help("Give up after this many seconds [default: 60]")))]
pub struct Arguments {
    /// A Verilog, VMT, BTOR2 or AIGER file
    model: PathBuf,
    /// The kinds of point [default: cover if a Verilog design has any, else toggle,fsm]
    #[arg(long, value_enum, value_name = "KIND,...", value_delimiter = ',')]
    points: Vec<Kind>,
    /// Write cover.json here, and a waveform for each point that is hit
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Only write the model, with a property for each point that fails where it is hit
    #[arg(long, value_name = "FILE", conflicts_with = "out")]
    export: Option<PathBuf>,
    /// Search only from reset, and not from the states of traces
    #[arg(long)]
    no_seeds: bool,
    /// Threads to run at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = parse_jobs)]
    jobs: Option<NonZeroUsize>,
    /// Seed for the random choices
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    verilog: verilog::Arguments,
}

/// A design that has been read.
struct Task {
    /// By point.
    names: Vec<(String, Kind)>,
    notes: Vec<String>,
    ledger: Mutex<Ledger>,
}

enum Message {
    Read(Arc<Task>),
    Exported(usize),
    Fault(String),
    Refused(miette::Report),
}

#[derive(Default)]
struct Heard {
    task: Option<Arc<Task>>,
    exported: Option<usize>,
    fault: Option<String>,
    refusal: Option<miette::Report>,
}

impl Listener<Message> for Heard {
    fn hear(&mut self, message: Message) -> ControlFlow<()> {
        match message {
            Message::Read(task) => self.task = Some(task),
            Message::Exported(points) => self.exported = Some(points),
            Message::Fault(reason) => self.fault = Some(reason),
            Message::Refused(error) => self.refusal = Some(error),
        }
        ControlFlow::Continue(())
    }

    fn progress(&self) -> String {
        let counts = |task: &Task| lock(&task.ledger).counts().to_string();
        self.task.as_deref().map_or("reading".to_owned(), counts)
    }
}

/// What `--json` prints and `cover.json` holds.
#[derive(Serialize)]
struct Summary<'a> {
    version: u64,
    total: usize,
    #[serde(flatten)]
    counts: Counts,
    /// Why it stopped with points undecided.
    reason: Option<String>,
    /// Our own fault, if there was one.
    fault: Option<String>,
    notes: &'a [String],
    points: Vec<Point<'a>>,
}

#[derive(Serialize)]
struct Point<'a> {
    name: &'a str,
    kind: Kind,
    outcome: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    waveform: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    proof: Option<&'a Proof>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bound: Option<Bound>,
}

fn points<'a>(names: &'a [(String, Kind)], ledger: &'a Ledger) -> Vec<Point<'a>> {
    let points = names.iter().zip(&ledger.outcomes).zip(&ledger.bounds);
    let points = points.map(|(((name, kind), outcome), &bound)| Point {
        name,
        kind: *kind,
        outcome: outcome.name(),
        step: None,
        waveform: None,
        proof: outcome.proof().map(|proof| &ledger.proofs[proof]),
        bound: (*outcome == Outcome::Undecided).then_some(bound),
    });
    let mut points: Vec<Point> = points.collect();
    for test in &ledger.tests {
        for (position, &(point, step)) in test.hits.iter().enumerate() {
            points[point].step = Some(step);
            points[point].waveform = test.files.get(position).map(String::as_str);
        }
    }
    points
}

impl std::fmt::Display for Point<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}: {}", self.name, self.outcome)?;
        match (self.step, self.waveform, self.proof, self.bound) {
            (Some(step), Some(file), ..) => write!(formatter, " at step {step}, in {file}"),
            (Some(step), None, ..) => write!(formatter, " at step {step}"),
            (.., Some(bound)) => write!(formatter, ", {bound}"),
            _ => Ok(()),
        }
    }
}

impl Summary<'_> {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.notes
            .iter()
            .try_for_each(|note| writeln!(out, "note: {note}"))?;
        let (stated, automatic): (Vec<_>, Vec<_>) = self
            .points
            .iter()
            .partition(|point| point.kind == Kind::Cover);
        stated
            .iter()
            .try_for_each(|point| writeln!(out, "{point}"))?;
        for outcome in ["unreachable", "undecided"] {
            let mut listed = automatic.iter().filter(|point| point.outcome == outcome);
            listed
                .by_ref()
                .take(LISTED)
                .try_for_each(|point| writeln!(out, "{point}"))?;
            if let more @ 1.. = listed.count() {
                writeln!(out, "({more} more are {outcome}; --json lists them)")?;
            }
        }
        if let Some(cause) = self.points.iter().find_map(|point| point.proof?.vacuous) {
            writeln!(
                out,
                "WARNING: points are unreachable for want of any run: {cause}"
            )?;
        }
        self.reason
            .iter()
            .try_for_each(|reason| writeln!(out, "stopped early: {reason}"))?;
        self.fault
            .iter()
            .try_for_each(|fault| writeln!(out, "INTERNAL ERROR: {fault}"))?;
        writeln!(out, "points: {}, {}", self.total, self.counts)
    }
}

fn work(arguments: &Arguments, sender: &Sender<Message>) -> miette::Result<()> {
    let path = &arguments.model;
    let (mut points, notes, view) = match arguments.verilog.read(path, arguments.limits.timeout)? {
        Some(design) => {
            let points = Points::new(design.system, Some(&design.origins), &arguments.points);
            (points, design.notes, Some(design.view))
        }
        None => {
            let system =
                vmt::read_file_to_extend(path).map_err(|error| model::unreadable(path, &error))?;
            (
                Points::new(system, None, &arguments.points),
                Vec::new(),
                None,
            )
        }
    };
    let count = points.kinds.len();
    if count == 0 {
        bail!(
            "{}: the model has no point to cover; --points chooses the kinds",
            path.display()
        );
    }
    if let Some(file) = &arguments.export {
        model::write(file, &mut points.system)?;
        drop(sender.send(Message::Exported(count)));
        return Ok(());
    }
    let names = points.system.properties.iter().map(|one| one.name.clone());
    let task = Arc::new(Task {
        names: names.zip(points.kinds.iter().copied()).collect(),
        notes,
        ledger: Mutex::new(Ledger::new(count)),
    });
    drop(sender.send(Message::Read(task.clone())));
    let waveforms =
        (arguments.out.as_deref()).map(|folder| Waveforms::new(folder, &points, view.as_ref()));
    let closure = Closure {
        system: &points.system,
        options: &Options {
            jobs: arguments.jobs.unwrap_or_else(|| Options::default().jobs),
            seed: arguments.seed,
            ..Options::default()
        },
        is_seeded: !arguments.no_seeds,
        waveforms: waveforms.as_ref(),
        control: &Control::default(),
    };
    match closure.run(&task.ledger) {
        Ok(()) => {}
        Err(Error::Fault(reason)) => drop(sender.send(Message::Fault(reason))),
        Err(error) => {
            bail!("{}: {error}", path.display());
        }
    }
    Ok(())
}

pub fn run(mut arguments: Arguments, json: bool) -> miette::Result<u8> {
    arguments.limits.timeout.get_or_insert(DEFAULT_TIME);
    arguments.verilog.may_lack_assertions = crate::verilog::is_verilog(&arguments.model);
    if let Some(path) = &arguments.export {
        model::protect(&arguments.verilog.files(&arguments.model), path)?;
    }
    let out = arguments.out.clone();
    let unwritable = |path: &PathBuf, error| miette!("cannot write {}: {error}", path.display());
    if let Some(folder) = &out {
        std::fs::create_dir_all(folder).map_err(|error| unwritable(folder, error))?;
    }
    let mut heard = Heard::default();
    let ending = supervise(arguments.limits, &mut heard, move |sender| {
        if let Err(error) = work(&arguments, &sender) {
            drop(sender.send(Message::Refused(error)));
        }
    });
    heard.refusal.map_or(Ok(()), Err)?;
    if let Some(total) = heard.exported {
        return match json {
            true => print_json(&serde_json::json!({ "total": total })).map(|()| exit::HOLDS),
            false => Ok(exit::HOLDS),
        };
    }
    let task = heard.task.as_deref();
    let ledger = task.map_or_else(|| Ledger::new(0), |task| lock(&task.ledger).clone());
    let points = points(task.map_or(&[], |task| &task.names), &ledger);
    let counts = ledger.counts();
    let contradiction =
        |&point: &usize| format!("{} was both hit and proved unreachable", points[point].name);
    let summary = Summary {
        version: FORMAT_VERSION,
        total: points.len(),
        counts,
        reason: (counts.undecided > 0 || task.is_none()).then(|| match ending {
            Ending::Done => "the engines can do no more".to_owned(),
            _ => ending.to_string(),
        }),
        fault: (heard.fault.clone())
            .or_else(|| ledger.contradictions.first().map(contradiction))
            .or_else(|| (ending == Ending::Crashed).then(|| ending.to_string())),
        notes: task.map_or(&[], |task| &task.notes),
        points,
    };
    if let Some(path) = out.map(|folder| folder.join("cover.json")) {
        write_atomically(&path, |out| Ok(serde_json::to_writer(out, &summary)?))
            .map_err(|error| unwritable(&path, error))?;
    }
    match json {
        true => print_json(&summary)?,
        false => print(|out| summary.write(out))?,
    }
    Ok(match summary {
        Summary { fault: Some(_), .. } => exit::OUR_FAULT,
        Summary {
            reason: Some(_), ..
        } => exit::UNDECIDED,
        _ => exit::HOLDS,
    })
}
