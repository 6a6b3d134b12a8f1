//! IC3: one core for bits, internal signals, hidden variables and predicates.
//!
//! Reading guide: this file blocks bad states frame by frame. `lemmas` stores what is blocked,
//! `frames` pushes it forward, `obligations` holds the states still to block, and `generalise`
//! shrinks a blocked cube. A `domain` says what a cube is made of and answers the queries: `bits`
//! on our SAT core, and `symbolic::word` on Z3.
//!
//! Invariant: frame i holds in every state reachable in i steps or fewer. Lemmas never lean on a
//! property, so all properties share the frames, and refinement keeps them.
//!
//! Bradley, "SAT-Based Model Checking without Unrolling", VMCAI 2011; Eén, Mishchenko and Brayton,
//! "Efficient Implementation of Property Directed Reachability", FMCAD 2011.

mod bits;
mod domain;
mod frames;
mod generalise;
mod lemmas;
mod obligations;
mod ordering;

use super::Board;
use crate::control::{Control, Stopped};
use crate::sat::Literal;
pub use bits::{Ic3Options, ic3, ic3pa};
pub(super) use domain::{Domain, Sequel, State, Target};
pub(super) use frames::Frames;
use generalise::Effort;
pub(super) use lemmas::{FOREVER, Lemmas};
use obligations::{Obligation, ObligationId, Obligations};

/// A conjunction of literals over the current state, sorted.
pub(super) type Cube = Vec<Literal>;

pub(super) struct Search<'a, D: Domain> {
    pub frames: Frames<D>,
    obligations: Obligations<D::Choices>,
    board: &'a Board,
    properties: &'a [usize],
    control: &'a Control,
    is_suspended: bool,
}

impl<'a, D: Domain> Search<'a, D> {
    pub fn new(
        frames: Frames<D>,
        board: &'a Board,
        properties: &'a [usize],
        control: &'a Control,
    ) -> Self {
        Self {
            frames,
            obligations: Obligations::new(),
            board,
            properties,
            control,
            is_suspended: false,
        }
    }

    /// Returns once no property is open, frame `depth_limit` is clear, or the domain suspends it.
    pub fn run(&mut self, depth_limit: usize) -> Result<(), Stopped> {
        loop {
            let top = self.frames.top();
            self.exchange(&[]);
            let open = self.open();
            for &property in &open {
                self.clear_top(property)?;
            }
            if self.board.is_ordered && !self.is_suspended && self.open() != open {
                // The next property takes over the frames as they are.
                continue;
            }
            if top >= depth_limit || self.is_suspended || self.open().is_empty() {
                return Ok(());
            }
            self.review(true);
            self.frames.extend();
            let settled = self.frames.propagate()?;
            self.exchange(&settled);
            if !settled.is_empty() || self.frames.has_converged() || top < 2 {
                self.conclude()?;
            }
        }
    }

    fn open(&self) -> Vec<usize> {
        let properties = self.properties.iter().copied();
        let open = properties.filter(|&one| self.board.is_open(one));
        open.take(if self.board.is_ordered { 1 } else { usize::MAX })
            .collect()
    }

    /// Blocks every state of the top frame that violates `property`, or refutes it.
    fn clear_top(&mut self, property: usize) -> Result<(), Stopped> {
        let top = self.frames.top();
        loop {
            self.discharge()?;
            if self.is_suspended || !self.board.is_open(property) {
                return Ok(());
            }
            if !self.frames.can_violate(top, property)? {
                self.board.raise_bound(property, top + 1);
                return Ok(());
            }
            let state = self.frames.domain.lift(top, Target::Violation(property))?;
            let obligation = self.obligations.add(Obligation::violating(state, property));
            self.obligations.schedule(obligation, top);
        }
    }

    /// Works off the obligations up to the top frame, lowest first.
    fn discharge(&mut self) -> Result<(), Stopped> {
        while let Some((id, frame)) = self.obligations.next(self.frames.top()) {
            self.control.checkpoint()?;
            let Obligation {
                state, property, ..
            } = &self.obligations[id];
            let cube = state.cube.clone();
            if !self.board.is_open(*property) {
                continue;
            }
            if frame == 0 || self.frames.domain.meets_initial(&cube)? {
                self.reach_initial(id)?;
            } else if let Some(level) = self.frames.lemmas.blocking_level(frame, &cube) {
                self.retry(id, frame, level.saturating_add(1));
            } else if let Some(core) = self.frames.block(frame, &cube, false)? {
                self.obligations.count_attempt(id);
                let effort = match D::BLOCKS_OBSTACLES {
                    true => Effort::after(self.obligations.difficulty(id)),
                    false => Effort::PLAIN,
                };
                let level = self.frames.learn(frame, core, effort)?;
                self.retry(id, frame, level + 1);
                self.review(false);
            } else {
                self.obligations.count_attempt(id);
                let state = (self.frames.domain).lift(frame - 1, Target::Successor(&cube))?;
                let predecessor = self.obligations.add_predecessor(state, id);
                self.obligations.schedule(predecessor, frame - 1);
                self.obligations.schedule(id, frame);
            }
        }
        Ok(())
    }

    fn retry(&mut self, id: ObligationId, from: usize, to: usize) {
        if D::RETRIES {
            self.obligations.postpone(id, from, to);
        }
    }

    fn reach_initial(&mut self, first: ObligationId) -> Result<(), Stopped> {
        let chain: Vec<_> = self.obligations.chain(first).collect();
        let property = self.obligations[first].property;
        let sequel = self.frames.domain.reach_initial(&chain, property)?;
        self.follow(sequel);
        Ok(())
    }

    fn review(&mut self, is_cleared: bool) {
        let sequel = self.frames.domain.review(&self.frames.lemmas, is_cleared);
        self.follow(sequel);
    }

    fn follow(&mut self, sequel: Sequel) {
        self.is_suspended |= sequel == Sequel::Suspended;
        if sequel != Sequel::Continue {
            self.obligations = Obligations::new();
        }
    }

    fn exchange(&mut self, settled: &[Cube]) {
        for cube in self.frames.domain.exchange(settled) {
            self.frames.lemmas.add(FOREVER, cube);
        }
    }

    /// Reports the properties that the invariants alone imply.
    fn conclude(&mut self) -> Result<(), Stopped> {
        let mut proved = Vec::new();
        for property in self.open() {
            if !self.frames.can_violate(FOREVER, property)? {
                proved.push(property);
            }
        }
        self.frames.domain.prove(&self.frames.lemmas, proved);
        Ok(())
    }
}
