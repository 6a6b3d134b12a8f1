//! Checks a configuration of a protocol with the explicit-state checker.
//!
//! The invariants come first, and the search stops at the first that fails. A requirement is said
//! to hold only if no queue overflowed, since a run stops there and hides whatever would follow.

use std::num::NonZeroUsize;
use std::sync::Mutex;

use itertools::Itertools;
use serde::Serialize;
use vmt::Trace;

use super::encoding::{Configuration, Encoding, Requirement};
use super::protocol::Protocol;
use super::sequence::Entry;
use crate::control::{Control, lock};
use crate::explicit::{self, Event, Model, Progress, Request, Verdict};

/// A run that violates a requirement. It has been replayed on the transition system.
#[derive(Clone, Debug, Serialize)]
pub struct Counterexample {
    pub sequence: Vec<Entry>,
    /// For an infinite run, the position from which the sequence repeats.
    pub loop_start: Option<usize>,
    /// The last state, in sentences.
    pub state: Vec<String>,
}

/// What became of a requirement.
#[derive(Clone, Debug)]
pub enum Judgement {
    Holds,
    Violated(Counterexample),
    /// For this reason, and perhaps with the run that reaches a bound.
    Undecided(String, Option<Counterexample>),
    /// Our own fault: a run failed its replay, for this reason.
    Fault(String),
}

/// How far the searches of a check have come.
#[derive(Debug, Default)]
pub struct Searches {
    pub safety: Progress,
    pub liveness: Progress,
}

/// One check of one configuration.
pub struct Check<'a> {
    pub protocol: &'a Protocol,
    pub configuration: Configuration,
    pub jobs: NonZeroUsize,
    /// Whether to go on to [`Requirement::Service`].
    pub liveness: bool,
    pub searches: &'a Searches,
}

impl Check<'_> {
    /// Passes on each judgement as it is reached. After a violation the rest get none.
    pub fn run(&self, mut hear: impl FnMut(Requirement, Judgement)) {
        let encoding = Encoding::safety(self.protocol, self.configuration);
        let mut open = Requirement::INVARIANTS.to_vec();
        let mut judgements = self.search(&encoding, &open, &self.searches.safety);
        let is_bound = |one: &mut (_, Judgement)| matches!(one.1, Judgement::Undecided(_, Some(_)));
        let bound = judgements.extract_if(.., is_bound).next();
        if let Some((requirement, judgement)) = bound {
            hear(requirement, judgement);
            // A violation may still lie within the bound.
            open.retain(|&other| other != requirement);
            judgements = self.search(&encoding, &open, &self.searches.safety);
            for (_, judgement) in &mut judgements {
                if matches!(judgement, Judgement::Holds) {
                    *judgement = Judgement::Undecided("holds up to the queue bound".into(), None);
                }
            }
        }
        let holds = |one: &(_, Judgement)| matches!(one.1, Judgement::Holds);
        let is_safe =
            judgements.iter().filter(|one| holds(one)).count() == Requirement::INVARIANTS.len();
        if judgements
            .iter()
            .any(|one| matches!(one.1, Judgement::Violated(_)))
        {
            // Runs stop at a violation too.
            judgements.retain(|one| matches!(one.1, Judgement::Violated(_) | Judgement::Fault(_)));
        }
        for (requirement, judgement) in judgements {
            hear(requirement, judgement);
        }
        if is_safe && self.liveness {
            let encoding = Encoding::liveness(self.protocol, self.configuration);
            let service = self.search(&encoding, &[Requirement::Service], &self.searches.liveness);
            for (requirement, judgement) in service {
                hear(requirement, judgement);
            }
        }
    }

    /// Searches for the first properties of an encoding, which stand for these requirements.
    fn search(
        &self,
        encoding: &Encoding,
        requirements: &[Requirement],
        progress: &Progress,
    ) -> Vec<(Requirement, Judgement)> {
        let verdicts = Mutex::new(vec![None; requirements.len()]);
        let request = Request {
            model: &Model::from_program(encoding.program.clone()),
            properties: &(0..requirements.len()).collect_vec(),
            options: &explicit::Options {
                jobs: self.jobs,
                decides_all: false,
                ..explicit::Options::default()
            },
            progress,
            control: &Control::default(),
            observer: &|event| {
                if let Event::Decided(position, verdict) = event {
                    lock(&verdicts)[position] = Some(verdict);
                }
            },
        };
        let error = request.run().err();
        let verdicts = std::mem::take(&mut *lock(&verdicts));
        let judgements = requirements
            .iter()
            .zip(verdicts)
            .filter_map(|(&requirement, verdict)| {
                let judgement = match verdict {
                    None => Judgement::Undecided(error.as_ref()?.to_string(), None),
                    Some(Verdict::Safe { .. }) => Judgement::Holds,
                    Some(Verdict::Fault(reason)) => Judgement::Fault(reason),
                    Some(Verdict::Unsafe { trace, loop_start }) => {
                        explain(encoding, requirement, &trace, loop_start)
                    }
                };
                Some((requirement, judgement))
            });
        judgements.collect()
    }
}

fn explain(
    encoding: &Encoding,
    requirement: Requirement,
    trace: &Trace,
    loop_start: Option<usize>,
) -> Judgement {
    let steps = trace.steps.iter();
    let states = steps
        .map(|step| encoding.snapshot(&step.states))
        .collect_vec();
    let choices = trace.steps[..states.len() - 1].iter();
    let commands = choices.filter_map(|step| step.inputs[0].as_bit_vector()?.to_u64());
    let commands = commands.map(|command| command as usize).collect_vec();
    let counterexample = Counterexample {
        sequence: encoding.sequence(&states, &commands),
        loop_start,
        state: states[commands.len()].describe(),
    };
    if requirement != Requirement::QueueBound {
        return Judgement::Violated(counterexample);
    }
    let last = &encoding.steps[commands[commands.len() - 1]];
    let queues = states[commands.len()].full_queues(last).into_iter();
    let mut queues = queues.map(|(name, is_ordered)| match is_ordered {
        true => format!("the ordered bound of {name}"),
        false => format!("the unordered bound of {name}"),
    });
    let reason = format!("a run exceeds {}", queues.join(" or "));
    Judgement::Undecided(reason, Some(counterexample))
}
