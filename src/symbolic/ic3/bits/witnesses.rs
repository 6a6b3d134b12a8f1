//! Remembered steps, which answer many satisfiable queries without a solver.
//!
//! Most queries ask for a step from a frame into a cube, and there is one. Neighbouring cubes are
//! entered by the same steps, so each frame keeps those that its solver found last, one bit of a
//! word for each. Invariant: a live step meets the constraints and starts in the frame. The answers
//! only ever skip an optional query, so soundness does not depend on them.

use super::Transition;
use crate::sat::{Literal, Solver};

/// Evaluating this many gates costs far less than a query, so a batch has one step for each.
const VARIABLES_PER_STEP: usize = 100;
const WORDS: usize = 8;
const CAPACITY: usize = 64 * WORDS;

type Steps = [u64; WORDS];

pub(super) struct Witnesses {
    /// By state variable: the steps before which it is true, and those after which it is.
    before: Vec<Steps>,
    after: Vec<Steps>,
    /// By variable: its value in the steps of the word being filled.
    filling: Vec<u64>,
    live: Steps,
    /// The steps whose start an attempt has failed to block.
    stubborn: Steps,
    /// The steps of that word which are live, but whose gates have not been evaluated yet.
    pending: u64,
    count: usize,
    random: fastrand::Rng,
}

impl Witnesses {
    pub fn new(transition: &Transition) -> Self {
        Self {
            before: vec![[0; WORDS]; transition.state.len()],
            after: vec![[0; WORDS]; transition.state.len()],
            filling: vec![0; transition.variable_count()],
            live: [0; WORDS],
            stubborn: [0; WORDS],
            pending: 0,
            count: 0,
            random: fastrand::Rng::with_seed(0),
        }
    }

    /// Remembers the step that `model` has just found.
    pub fn record(&mut self, transition: &Transition, model: &Solver) {
        let formula = &transition.encoding.formula;
        let (word, bit) = (self.count % CAPACITY / 64, 1 << (self.count % 64));
        if bit == 1 {
            (self.live[word], self.stubborn[word]) = (0, 0);
            for &(variable, default) in &transition.leaves {
                self.filling[variable] = match default {
                    Some(value) => u64::from(value).wrapping_neg(),
                    None => self.random.u64(..),
                };
            }
        }
        for literal in model
            .needed()
            .iter()
            .filter(|one| formula.is_leaf(one.variable()))
        {
            let lanes = &mut self.filling[literal.variable()];
            *lanes = if literal.is_negated() {
                *lanes & !bit
            } else {
                *lanes | bit
            };
        }
        self.filling[0] = 0;
        self.pending |= bit;
        self.count += 1;
        let batch = (transition.variable_count() / VARIABLES_PER_STEP).max(1);
        if self.count.is_multiple_of(64) || self.pending.count_ones() as usize >= batch {
            self.evaluate(transition, word);
        }
    }

    fn evaluate(&mut self, transition: &Transition, word: usize) {
        transition.encoding.formula.evaluate(&mut self.filling);
        for (position, &literal) in transition.state.iter().enumerate() {
            self.before[position][word] = literal.lanes(&self.filling);
            self.after[position][word] = transition.next(literal).lanes(&self.filling);
        }
        self.live[word] |= std::mem::take(&mut self.pending);
    }

    /// Forgets the steps that start in `cube`, which the frame now excludes.
    pub fn exclude(&mut self, transition: &Transition, cube: &[Literal]) {
        let inside = select(self.live, &self.before, transition, cube);
        self.live
            .iter_mut()
            .zip(inside)
            .for_each(|(word, inside)| *word &= !inside);
        let is_leaf = |one: &&Literal| transition.encoding.formula.is_leaf(one.variable());
        let leaves = cube.iter().filter(is_leaf);
        self.pending &= !leaves.fold(self.pending, |all, one| all & one.lanes(&self.filling));
    }

    pub fn mark_last_stubborn(&mut self) {
        let step = self.count.wrapping_sub(1) % CAPACITY;
        self.stubborn[step / 64] |= 1 << (step % 64);
    }

    /// Whether some step goes from outside `cube` into it.
    pub fn enter(&self, transition: &Transition, cube: &[Literal], must_be_stubborn: bool) -> bool {
        let mut entering = self.live;
        if must_be_stubborn {
            entering
                .iter_mut()
                .zip(self.stubborn)
                .for_each(|(word, stubborn)| *word &= stubborn);
        }
        entering = select(entering, &self.after, transition, cube);
        entering != [0; WORDS] && entering != select(entering, &self.before, transition, cube)
    }
}

/// Those of `steps` in which `cube` holds, according to `values`.
#[inline]
fn select(mut steps: Steps, values: &[Steps], transition: &Transition, cube: &[Literal]) -> Steps {
    for &literal in cube {
        let negation = u64::from(literal.is_negated()).wrapping_neg();
        let values = &values[transition.position(literal)];
        steps
            .iter_mut()
            .zip(values)
            .for_each(|(word, value)| *word &= value ^ negation);
    }
    steps
}
