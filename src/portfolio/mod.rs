//! From a system to checked verdicts: blasts and simplifies once, runs engines side by side, and
//! passes what they find through the evidence checker.
//!
//! Invariant: a property gets at most one [`Outcome`], and unless checking is turned off it is
//! `Safe` or `Unsafe` only after its evidence has been accepted.

mod abstraction;
mod coordinator;
mod forms;
mod liveness;
mod plan;
mod race;
mod relation;
mod scheduler;
mod simplify;
mod strategy;
mod verdict;

use std::num::NonZeroUsize;

use vmt::{PropertyKind, System};

use crate::circuit::Unsupported;
use crate::control::{Control, all_cores};
use crate::symbolic::Board;
pub use liveness::Method;
pub use plan::Engine;
pub use strategy::{Strategy, WordStrategy};
pub use verdict::{Outcome, Proof, Verdict};

#[derive(Clone, Debug)]
pub struct Options {
    pub engine: Engine,
    /// How many threads may run at once.
    pub jobs: NonZeroUsize,
    /// The last step to look at, if any.
    pub depth: Option<usize>,
    pub seed: u64,
    /// Whether to re-check proofs. Traces are always replayed.
    pub check: bool,
    /// Whether to look for constant and equal signals.
    pub simplify: bool,
    /// Whether simplifying also solves the guards for their inputs. The certificate of such a
    /// proof is at word level.
    pub solves_relations: bool,
    /// IC3PA makes a bit-vector variable visible once it has more predicates than this.
    pub visibility_threshold: usize,
    /// IC3VA and IC3PA refine by all that the interpolants mention, not by a minimised core.
    pub refines_by_interpolants: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            engine: Engine::Auto,
            jobs: all_cores(),
            depth: None,
            seed: 0,
            check: true,
            simplify: true,
            solves_relations: true,
            visibility_threshold: 16,
            refines_by_interpolants: false,
        }
    }
}

pub enum Event {
    /// The outcome for the property at this position among those asked for.
    Decided(usize, Outcome),
    /// An engine panicked, with this message. The others go on.
    Crashed(String),
}

/// One run over some properties of a system.
pub struct Request<'a> {
    pub system: &'a System,
    /// Positions in the system's list of properties.
    pub properties: &'a [usize],
    pub options: &'a Options,
    /// Shows progress while the run lasts. It has one entry for each of `properties`.
    pub board: &'a Board,
    /// Stops the run from outside.
    pub control: &'a Control,
    /// Hears of each event at once, on any thread.
    pub observer: &'a (dyn Fn(Event) + Sync),
}

impl Request<'_> {
    /// Returns when every property has an outcome, the engines give up, or the run is stopped.
    pub fn run(&self) -> Result<(), Unsupported> {
        let is_safety = |position| matches!(self.kind(position), PropertyKind::Bad(_));
        match (0..self.properties.len()).all(is_safety) {
            true => relation::run(self),
            false => liveness::run(self),
        }
    }

    /// Of the property at this position among those asked for.
    fn kind(&self, position: usize) -> &PropertyKind {
        &self.system.properties[self.properties[position]].kind
    }
}

/// Checks all properties of `system`. One that the engines leave undecided has no outcome.
pub fn check(system: &System, options: &Options) -> Result<Vec<Option<Outcome>>, Unsupported> {
    let properties: Vec<usize> = (0..system.properties.len()).collect();
    let outcomes = std::sync::Mutex::new(vec![None; properties.len()]);
    let request = Request {
        system,
        properties: &properties,
        options,
        board: &Board::new(properties.len()),
        control: &Control::default(),
        observer: &|event| match event {
            Event::Decided(position, outcome) => {
                crate::control::lock(&outcomes)[position] = Some(outcome)
            }
            Event::Crashed(message) => panic!("{message}"),
        },
    };
    request.run()?;
    Ok(std::mem::take(&mut crate::control::lock(&outcomes)))
}
