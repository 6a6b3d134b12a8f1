//! The order in which the literals of a cube are assumed, and tried for dropping.
//!
//! Invariant: a variable's usefulness is how often it has lately been kept in a lemma.
//!
//! Eén, Mishchenko and Brayton, "Efficient Implementation of Property Directed Reachability", 2011.

use crate::sat::Literal;

/// Usefulness halves in about seventy lemmas.
const DECAY: f64 = 0.99;

pub(super) struct Ordering {
    usefulness: Vec<f64>,
    increment: f64,
    tie_breaker: Option<fastrand::Rng>,
}

impl Ordering {
    /// Any `seed` but 0 shuffles the order in which literals are first tried.
    pub fn new(seed: u64) -> Self {
        Self {
            usefulness: Vec::new(),
            increment: 1.0,
            tie_breaker: (seed != 0).then(|| fastrand::Rng::with_seed(seed)),
        }
    }

    /// `cube` comes sorted.
    pub fn most_useful_first(&mut self, cube: &mut [Literal]) {
        self.cover(cube);
        cube.sort_by_key(|one| !self.usefulness[one.variable()].to_bits());
    }

    pub fn reward(&mut self, cube: &[Literal]) {
        self.cover(cube);
        cube.iter()
            .for_each(|one| self.usefulness[one.variable()] += self.increment);
        self.increment /= DECAY;
        if self.increment > 1e100 {
            self.usefulness
                .iter_mut()
                .for_each(|score| *score /= self.increment);
            self.increment = 1.0;
        }
    }

    fn cover(&mut self, cube: &[Literal]) {
        let count = cube.last().map_or(0, |last| last.variable() + 1);
        while self.usefulness.len() < count {
            let random = self.tie_breaker.as_mut();
            self.usefulness
                .push(random.map_or(0.0, |random| random.f64() / 2.0));
        }
    }
}
