//! Which candidates are predicates of the abstraction, and their values in a model.
//!
//! A variable that a spurious trace needs first gets its stated predicates and those that relate it
//! to the other needed variables, then the rest. Once it has none left, or more than the threshold,
//! it is made visible. Invariant: no candidate is taken twice, so refinement ends.
//!
//! Cimatti et al., "IC3 Modulo Theories via Implicit Predicate Abstraction", TACAS 2014; the hybrid
//! is proposed in section 2.2 of the IC3VA paper.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Transition;
use super::candidates::Candidate;
use crate::circuit::Circuit;
use crate::sat::{Literal, Solver};

/// A predicate that no lemma has used after this many refinements is pruned.
const PATIENCE: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Untried,
    /// Since this refinement.
    Unused(usize),
    Used,
    Retired,
}

struct Predicate<'a> {
    candidate: &'a Candidate,
    literal: Literal,
    status: Status,
}

impl Predicate<'_> {
    fn is_active(&self) -> bool {
        matches!(self.status, Status::Unused(_) | Status::Used)
    }
}

#[derive(Default)]
pub(super) struct Predicates<'a> {
    all: Vec<Predicate<'a>>,
    /// By variable of the transition.
    positions: FxHashMap<usize, usize>,
    threshold: usize,
    refinements: usize,
    /// The variables that some spurious trace has needed.
    needed: FxHashSet<usize>,
    /// By node, for the model last looked at.
    values: Vec<bool>,
}

impl<'a> Predicates<'a> {
    pub fn new(candidates: &'a [Candidate], transition: &Transition, threshold: usize) -> Self {
        let all = candidates.iter().filter_map(|candidate| {
            let literal = transition.encoding.literal(candidate.signal);
            Some(Predicate {
                candidate,
                literal: literal.filter(|&one| transition.is_state(one))?,
                status: Status::Untried,
            })
        });
        let all: Vec<Predicate> = all.collect();
        Self {
            positions: all
                .iter()
                .map(|one| one.literal.variable())
                .zip(0..)
                .collect(),
            all,
            threshold,
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Every candidate, and whether cubes may have it.
    pub fn literals(&self) -> impl Iterator<Item = (Literal, bool)> {
        self.all.iter().map(|one| (one.literal, one.is_active()))
    }

    pub fn concern(&self, owner: usize) -> bool {
        (self.all.iter()).any(|one| one.candidate.owners.contains(&owner))
    }

    /// The variables that `literal` reads, if it is a predicate.
    pub fn owners(&self, literal: Literal) -> &[usize] {
        let position = self.positions.get(&literal.variable());
        position.map_or(&[], |&position| &self.all[position].candidate.owners)
    }

    pub fn note_lemma(&mut self, cube: &[Literal]) {
        for position in cube
            .iter()
            .filter_map(|one| self.positions.get(&one.variable()))
        {
            if let status @ Status::Unused(_) = &mut self.all[*position].status {
                *status = Status::Used;
            }
        }
    }

    /// Adds predicates for the hidden variables `owners`, and returns those to make visible.
    pub fn refine(&mut self, owners: &[usize]) -> Vec<usize> {
        self.refinements += 1;
        self.needed.extend(owners);
        let fresh = Status::Unused(self.refinements);
        for predicate in &mut self.all {
            if matches!(predicate.status, Status::Unused(since) if since + PATIENCE < self.refinements)
            {
                predicate.status = Status::Retired;
            }
        }
        let is_near = |candidate: &Candidate| {
            candidate.is_stated || candidate.owners.iter().all(|one| self.needed.contains(one))
        };
        let is_spent = |&owner: &usize| {
            let own = self
                .all
                .iter()
                .filter(|one| one.candidate.owners.contains(&owner));
            own.filter(|one| one.status == Status::Used).count() > self.threshold
        };
        let spent: Vec<usize> = owners.iter().copied().filter(is_spent).collect();
        for takes_all in [false, true] {
            let mut has_gained = false;
            for predicate in self
                .all
                .iter_mut()
                .filter(|one| one.status == Status::Untried)
            {
                let mut read = predicate.candidate.owners.iter();
                if read.any(|one| owners.contains(one) && !spent.contains(one))
                    && (takes_all || is_near(predicate.candidate))
                {
                    (predicate.status, has_gained) = (fresh, true);
                }
            }
            if has_gained {
                return spent;
            }
        }
        owners.to_vec()
    }

    /// A predicate over visible variables alone says nothing that their bits do not.
    pub fn retire(&mut self, is_hidden: impl Fn(usize) -> bool) {
        for predicate in &mut self.all {
            if !predicate
                .candidate
                .owners
                .iter()
                .any(|&owner| is_hidden(owner))
            {
                predicate.status = Status::Retired;
            }
        }
    }

    /// The predicates that read one of `owners`, as they are in the state of `model`.
    pub fn valuation(
        &mut self,
        (circuit, transition): (&Circuit, &Transition),
        model: &Solver,
        owners: &FxHashSet<usize>,
    ) -> Vec<Literal> {
        let values = &mut self.values;
        values.resize(circuit.graph.node_count(), false);
        let is_relevant = |one: &&Predicate| {
            one.is_active()
                && one
                    .candidate
                    .owners
                    .iter()
                    .any(|owner| owners.contains(owner))
        };
        let value = |predicate: &Predicate| {
            for &node in &predicate.candidate.cone {
                values[node] = match circuit.graph.operands(node) {
                    Some(both) => both
                        .iter()
                        .all(|one| values[one.variable()] != one.is_negated()),
                    None => {
                        let leaf = transition.encoding.root(Literal::positive(node));
                        let default = circuit.latch(node).and_then(|latch| latch.init);
                        model.is_needed(leaf) || default == Some(true) && !model.is_needed(!leaf)
                    }
                };
            }
            predicate.literal ^ !values[predicate.candidate.signal.variable()]
        };
        self.all.iter().filter(is_relevant).map(value).collect()
    }
}
