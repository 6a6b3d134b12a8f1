//! The frames: lemmas together with the domain that answers queries about them, and propagation.
//!
//! Invariant: a lemma of level i + 1 is kept by every step from frame i.
//!
//! Eén, Mishchenko and Brayton, "Efficient Implementation of Property Directed Reachability", 2011.

use super::lemmas::Lemma;
use super::ordering::Ordering;
use super::{Cube, Domain, FOREVER, Lemmas};
use crate::control::Stopped;
use crate::sat::Literal;

/// The frame whose steps must keep to a lemma of this level.
fn below(level: usize) -> usize {
    if level == FOREVER { FOREVER } else { level - 1 }
}

pub struct Frames<D> {
    pub domain: D,
    pub lemmas: Lemmas,
    pub(super) ordering: Ordering,
    has_converged: bool,
    ordered: Vec<Literal>,
}

impl<D: Domain> Frames<D> {
    pub fn new(domain: D, seed: u64) -> Self {
        let mut frames = Self {
            domain,
            lemmas: Lemmas::default(),
            ordering: Ordering::new(seed),
            has_converged: false,
            ordered: Vec::new(),
        };
        frames.extend();
        frames
    }

    pub fn top(&self) -> usize {
        self.lemmas.top()
    }

    pub fn has_converged(&self) -> bool {
        self.has_converged
    }

    pub fn extend(&mut self) {
        self.lemmas.add_level();
        self.domain.add_frame(&self.lemmas);
    }

    pub fn can_violate(&mut self, frame: usize, property: usize) -> Result<bool, Stopped> {
        self.domain.can_violate(&self.lemmas, frame, property)
    }

    /// [`Domain::block`] for steps from frame `level - 1`.
    pub fn block(
        &mut self,
        level: usize,
        cube: &[Literal],
        from_outside: bool,
    ) -> Result<Option<Cube>, Stopped> {
        self.ordered.clear();
        self.ordered.extend_from_slice(cube);
        self.ordering.most_useful_first(&mut self.ordered);
        (self.domain).block(
            &self.lemmas,
            below(level),
            cube,
            &self.ordered,
            from_outside,
        )
    }

    /// [`Domain::recalls_step`] for steps from frame `level - 1`.
    pub fn recalls_step(&mut self, level: usize, cube: &[Literal], must_be_stubborn: bool) -> bool {
        (self.domain).recalls_step(&self.lemmas, below(level), cube, must_be_stubborn)
    }

    /// Pushes every lemma as far as it goes, and returns those newly known to hold for good.
    pub fn propagate(&mut self) -> Result<Vec<Cube>, Stopped> {
        let top = self.top();
        self.has_converged = false;
        for level in 1..top {
            self.push_from(level, level + 1)?;
            if self.lemmas.level(level).lemmas.is_empty() {
                // Two frames are equal, so everything above them is inductive.
                self.has_converged = true;
                return Ok(self.lemmas.settle_above(level));
            }
        }
        self.push_from(top, FOREVER)
    }

    /// Moves the lemmas of level `from` that also hold at `to`, and returns them.
    fn push_from(&mut self, from: usize, to: usize) -> Result<Vec<Cube>, Stopped> {
        let mut lemmas = self.lemmas.level(from).lemmas.clone();
        lemmas.sort_by_key(|lemma| lemma.cube().len());
        let mut moved = Vec::new();
        let version = self.lemmas.level(below(to)).version;
        for lemma in lemmas {
            if lemma.is_subsumed()
                || lemma.stuck_at == Some(version)
                || self.recalls_step(to, lemma.cube(), false)
            {
                continue;
            }
            let Some(core) = self.block(to, lemma.cube(), to == FOREVER)? else {
                continue;
            };
            moved.extend((to == FOREVER).then(|| core.clone()));
            self.lemmas.place(Lemma::new(core), to);
        }
        if to != FOREVER {
            let stuck = self.lemmas.level(from).lemmas.iter_mut();
            stuck.for_each(|lemma| lemma.stuck_at = Some(version));
        }
        Ok(moved)
    }
}
