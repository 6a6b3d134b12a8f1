//! The result of `verify MODEL`, as text, as JSON and as an exit code.
//!
//! Invariant: the whole is `safe` only if every property is, and every cover is decided.

mod junit;

use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use serde::Serialize;
use vmt::{PropertyKind, Trace};

use super::check::{Heard, Solved, Task};
use super::outputs::Delivery;
use super::supervise::Ending;
use super::{exit, trace};
use crate::portfolio::{Engine, Proof, Verdict};
use crate::verilog::Role;

const PRINTED_CONJUNCTS: usize = 40;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Answer {
    /// Of a cover, as is `Unreachable`.
    Reached,
    Unreachable,
    Safe,
    #[default]
    Unknown,
    Unsafe,
}

#[derive(Serialize)]
pub struct Summary<'a> {
    verdict: Answer,
    #[serde(skip_serializing_if = "Option::is_none")]
    vacuous: Option<&'static str>,
    /// Why some property is undecided.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    notices: &'a [String],
    properties: Vec<Row<'a>>,
    /// What was assumed about a Verilog design.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    notes: &'a [String],
    #[serde(flatten)]
    files: Delivery,
    stats: Statistics,
    #[serde(skip)]
    is_our_fault: bool,
}

#[derive(Default, Serialize)]
struct Row<'a> {
    name: &'a str,
    /// As `file:line`.
    #[serde(skip_serializing_if = "Option::is_none")]
    place: Option<String>,
    verdict: Answer,
    /// Whether an assertion that has a trigger is ever put to the test.
    #[serde(skip_serializing_if = "Option::is_none")]
    trigger: Option<Answer>,
    engine: Option<&'static str>,
    checked: bool,
    seconds: f64,
    /// The step at which it is violated.
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<usize>,
    /// For a lasso, the earlier step that `step` repeats.
    #[serde(skip_serializing_if = "Option::is_none")]
    loop_start: Option<usize>,
    /// For a lasso, whether the state repeats as well as the inputs.
    #[serde(skip_serializing_if = "Option::is_none")]
    state_repeats: Option<bool>,
    /// At how many steps an undecided property is known to hold.
    #[serde(skip_serializing_if = "Option::is_none")]
    bound: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    vacuous: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    /// The conjuncts of a word-level invariant as SMT-LIB, with the first property that it proves.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    invariant: Vec<String>,
    #[serde(skip)]
    trace: Option<(&'a Task, usize, &'a Trace)>,
    #[serde(skip)]
    is_exhausted: bool,
}

#[derive(Default, Serialize)]
struct Statistics {
    solver_calls: u64,
    refinements: u64,
    /// In the cone of influence.
    state_variables: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    visible_variables: Option<usize>,
    /// The most that an abstraction has had at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    predicates: Option<usize>,
    check_seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    states: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    transitions: Option<u64>,
}

impl<'a> Summary<'a> {
    pub fn new(solved: &'a Solved, files: Delivery) -> Self {
        let (heard, mut ending, engine) = (&*solved.heard, solved.ending, solved.options.engine);
        if ending == Ending::Done && !heard.crashes.is_empty() {
            ending = Ending::Crashed;
        }
        let outcomes = || heard.outcomes.iter().flatten().map(|(outcome, _)| outcome);
        let mut summary = Self {
            verdict: Answer::Unknown,
            vacuous: None,
            reason: Some(format!("{ending} while reading the model")),
            notices: &heard.notices,
            properties: Vec::new(),
            notes: &[],
            files,
            stats: Statistics::default(),
            is_our_fault: ending == Ending::Crashed
                || outcomes().any(|outcome| matches!(outcome.verdict, Verdict::Fault(_))),
        };
        let Some(task) = heard.task.as_deref() else {
            return summary;
        };
        let mut rows: Vec<Row> = Vec::new();
        let mut spelt = std::collections::HashSet::new();
        for (position, &property) in task.properties.iter().enumerate() {
            let mut row = Row::new(heard, task, position, ending);
            if let Some(Verdict::Safe {
                certificate: Proof::Words(proof),
                ..
            }) = heard.outcomes[position].as_ref().map(|it| &it.0.verdict)
                && spelt.insert(std::sync::Arc::as_ptr(proof))
            {
                row.invariant = proof.spell(&task.system);
            }
            match task.origins.get(property).map(|origin| origin.role) {
                Some(Role::Trigger(assertion)) => {
                    let owner = task.properties.partition_point(|&other| other < assertion);
                    rows[owner].trigger = Some(row.verdict);
                }
                Some(Role::Simulated(assertion)) => {
                    let owner = &mut rows[task.properties.partition_point(|&it| it < assertion)];
                    if owner.verdict == Answer::Unsafe && row.verdict != Answer::Reached {
                        (owner.verdict, owner.step) = (Answer::Unknown, None);
                        owner.reason = row.reason.or_else(|| Some(task.origins[property].doubt()));
                    }
                }
                _ => rows.push(row),
            }
        }
        let worst = rows.iter().map(|row| row.verdict).max();
        summary.verdict = worst.unwrap_or_default().max(Answer::Safe);
        summary.notes = &task.notes;
        summary.vacuous = rows.iter().find_map(|row| row.vacuous);
        summary.reason = rows.iter().find_map(|row| row.reason.clone());
        summary.properties = rows;
        let (states, transitions) = task.progress.as_ref().map(|it| it.counts()).unzip();
        summary.stats = Statistics {
            states,
            transitions,
            solver_calls: task.board.solver_calls.load(Relaxed),
            refinements: task.board.refinements.load(Relaxed),
            state_variables: task.board.state_variables.load(Relaxed),
            predicates: (engine == Engine::Ic3pa).then(|| task.board.predicates.load(Relaxed)),
            visible_variables: matches!(engine, Engine::Ic3va | Engine::Ic3pa)
                .then(|| task.board.visible_variables.load(Relaxed)),
            check_seconds: outcomes()
                .fold(0.0, |sum, outcome| sum + outcome.check_time.as_secs_f64()),
        };
        summary
    }

    pub fn deliver_junit(&mut self, path: &Path, suite: &str) {
        let mut files = std::mem::take(&mut self.files);
        files.write(path, |out| self.write_junit(out, suite));
        self.files = files;
    }

    /// Tells standard error what a bare answer leaves out.
    pub fn explain(&self) {
        if let Some(reason) = self.vacuous {
            say!("WARNING: {reason}");
        }
        let is_undecided = self.verdict == Answer::Unknown;
        let files = self.files.unwritten.iter();
        let failures = files.filter(|_| self.files.failure.is_some());
        for cause in self.reason.iter().filter(|_| is_undecided).chain(failures) {
            say!("{}", trace::printable(cause));
        }
    }

    pub fn exit_code(&self) -> u8 {
        let fault = self.is_our_fault.then_some(exit::OUR_FAULT);
        fault.or(self.files.failure).unwrap_or(self.answer_code())
    }

    /// What the evidence shows, whatever else has gone wrong.
    pub fn answer_code(&self) -> u8 {
        match self.verdict {
            Answer::Safe | Answer::Reached | Answer::Unreachable => exit::HOLDS,
            Answer::Unsafe => exit::VIOLATED,
            Answer::Unknown => exit::UNDECIDED,
        }
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        for row in &self.properties {
            row.write_trace(out)?;
            row.write_invariant(out)?;
        }
        for note in self.notes {
            writeln!(out, "note: {}", trace::printable(note))?;
        }
        for row in &self.properties {
            row.write(out)?;
        }
        if let Some(visible) = self.stats.visible_variables {
            let Statistics {
                state_variables,
                refinements,
                ..
            } = self.stats;
            write!(
                out,
                "state variables visible: {visible} of {state_variables}; "
            )?;
            if let Some(predicates) = self.stats.predicates {
                write!(out, "predicates: {predicates}; ")?;
            }
            writeln!(out, "refinements: {refinements}")?;
        }
        if let Some((states, transitions)) = self.stats.states.zip(self.stats.transitions) {
            writeln!(out, "states: {states}; transitions: {transitions}")?;
        }
        for notice in self.notices {
            writeln!(out, "note: {notice}")?;
        }
        for path in &self.files.written {
            writeln!(out, "wrote {}", trace::printable(path))?;
        }
        for cause in &self.files.unwritten {
            writeln!(out, "did not write {}", trace::printable(cause))?;
        }
        if let Some(reason) = self.vacuous {
            writeln!(out, "WARNING: {reason}")?;
        }
        match (self.verdict, &self.reason) {
            (Answer::Safe | Answer::Reached | Answer::Unreachable, _) => writeln!(out, "safe"),
            (Answer::Unsafe, _) => writeln!(out, "unsafe"),
            (Answer::Unknown, Some(reason)) if self.properties.is_empty() => {
                writeln!(out, "{reason}\nunknown")
            }
            (Answer::Unknown, _) => writeln!(out, "unknown"),
        }
    }
}

impl<'a> Row<'a> {
    fn new(heard: &'a Heard, task: &'a Task, position: usize, ending: Ending) -> Self {
        let property = task.properties[position];
        let origin = task.origins.get(property);
        let mut row = Self {
            place: origin.map(|origin| origin.place.to_string()),
            name: &task.system.properties[property].name,
            seconds: heard.start.elapsed().as_secs_f64(),
            ..Self::default()
        };
        let Some((outcome, time)) = &heard.outcomes[position] else {
            let phase = if task.board.is_open(position) {
                ""
            } else {
                " while checking evidence"
            };
            let halt = heard.halt.clone().filter(|_| ending != Ending::Crashed);
            row.reason = halt.or(Some(format!("{ending}{phase}")));
            let is_safety = matches!(task.system.properties[property].kind, PropertyKind::Bad(_));
            row.bound = (is_safety && task.progress.is_none()).then(|| task.board.bound(position));
            return row;
        };
        (row.engine, row.checked, row.seconds) =
            (Some(outcome.engine), outcome.checked, time.as_secs_f64());
        match &outcome.verdict {
            Verdict::Safe { vacuous, .. } => (row.verdict, row.vacuous) = (Answer::Safe, *vacuous),
            Verdict::Exhausted { vacuous } => {
                (row.verdict, row.vacuous) = (Answer::Safe, *vacuous);
                row.is_exhausted = outcome.engine == "owcty";
            }
            Verdict::Unsafe(trace) | Verdict::Lasso(trace, _) => {
                if let Verdict::Lasso(_, start) = outcome.verdict {
                    row.loop_start = Some(start);
                    row.state_repeats = Some(trace.steps.last() == trace.steps.get(start));
                }
                (row.verdict, row.step) = (Answer::Unsafe, Some(trace.steps.len() - 1));
                row.trace = Some((task, property, trace));
            }
            Verdict::Fault(reason) => {
                row.reason = Some(format!("internal error, please report it: {reason}"))
            }
        }
        if origin.is_some_and(|origin| origin.role != Role::Assertion) {
            row.trace = None;
            row.verdict = match row.verdict {
                Answer::Safe => Answer::Unreachable,
                Answer::Unsafe => Answer::Reached,
                undecided => undecided,
            };
        }
        row
    }

    fn write_invariant(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.invariant.is_empty() {
            return Ok(());
        }
        write!(out, "invariant for {}\n(and", trace::printable(self.name))?;
        for conjunct in self.invariant.iter().take(PRINTED_CONJUNCTS) {
            write!(out, "\n {conjunct}")?;
        }
        match self.invariant.len().saturating_sub(PRINTED_CONJUNCTS) {
            0 => writeln!(out, ")"),
            more => writeln!(
                out,
                "\n ; {more} more, which --json and --certificate give\n)"
            ),
        }
    }

    fn write_trace(&self, out: &mut dyn Write) -> io::Result<()> {
        let Some((task, property, steps)) = self.trace else {
            return Ok(());
        };
        match &task.source {
            Some(source) => source.write(out, &task.system, property, steps, self.loop_start),
            None => trace::write(
                out,
                &task.system,
                property,
                steps,
                self.loop_start,
                self.place.is_some(),
            ),
        }
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { name, seconds, .. } = self;
        let name = match &self.place {
            Some(place) => format!("{name} ({place})"),
            None => name.to_string(),
        };
        let (name, engine) = (trace::printable(&name), self.engine.unwrap_or_default());
        let verdict = match (self.verdict, self.trigger) {
            (Answer::Safe, Some(Answer::Unreachable)) => "holds, never triggered",
            (Answer::Safe, Some(Answer::Unknown)) => "holds, perhaps never triggered",
            (Answer::Safe, _) => "safe",
            (Answer::Reached, _) => "reached",
            (Answer::Unreachable, _) => "unreachable",
            _ => "unsafe",
        };
        match (self.verdict, self.step) {
            (Answer::Safe | Answer::Unreachable, _) => {
                let evidence = if self.checked {
                    "proof checked"
                } else if self.is_exhausted {
                    "no certificate"
                } else {
                    "proof not checked"
                };
                writeln!(
                    out,
                    "{name}: {verdict} ({engine}, {evidence}, {seconds:.2} s)"
                )
            }
            (_, Some(step))
                if let (Some(start), Some(false)) = (self.loop_start, self.state_repeats) =>
            {
                writeln!(
                    out,
                    "{name}: unsafe, the inputs repeat from step {step} as from step {start} ({engine}, repetition proved, {seconds:.2} s)"
                )
            }
            (_, Some(step)) if let Some(start) = self.loop_start => writeln!(
                out,
                "{name}: unsafe, step {step} repeats step {start} ({engine}, lasso replayed, {seconds:.2} s)"
            ),
            (_, Some(step)) => writeln!(
                out,
                "{name}: {verdict} at step {step} ({engine}, trace replayed, {seconds:.2} s)"
            ),
            _ => {
                write!(
                    out,
                    "{name}: unknown ({}",
                    self.reason.as_deref().unwrap_or_default()
                )?;
                if let Some(last) = self.bound.and_then(|bound| bound.checked_sub(1)) {
                    write!(out, "; holds up to step {last}")?;
                }
                writeln!(out, ")")
            }
        }
    }
}
