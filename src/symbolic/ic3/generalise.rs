//! Generalisation: dropping literals from a blocked cube, then pushing it as far as it goes.
//!
//! A state that prevents a drop, a counterexample to generalisation (CTG), may be blocked first.
//! The effort spent on that grows with how often nearby obligations have failed.
//! Invariant: the cube in hand is always blocked at its level and excludes the initial states.
//!
//! Hassan, Bradley and Somenzi, "Better Generalization in IC3", FMCAD 2013; Su et al., "Extended
//! CTG Generalization and Dynamic Adjustment of Generalization Strategies in IC3", 2025.

use super::{Cube, Frames, Lifter, Transition};
use crate::control::Stopped;
use crate::sat::Literal;

/// Usefulness halves in about seventy lemmas.
const DECAY: f64 = 0.99;

#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// How many CTGs in a row may be blocked for one drop.
    attempts: usize,
    /// How many states may be visited to block one CTG, itself included.
    budget: usize,
}

impl Effort {
    const PLAIN: Self = Self {
        attempts: 0,
        budget: 0,
    };

    /// The thresholds and the growth of the budget are those of Su et al.
    pub fn after(failures: f32) -> Self {
        match failures {
            ..10.0 => Self::PLAIN,
            ..40.0 => Self {
                attempts: (failures as usize - 10) / 10 + 2,
                budget: 1,
            },
            _ => Self {
                attempts: 5,
                budget: ((failures - 40.0).powf(0.45) * 2.0 + 5.0) as usize,
            },
        }
    }
}

/// How often each variable has lately been kept in a lemma.
pub(super) struct Ordering {
    usefulness: Vec<f64>,
    increment: f64,
}

impl Ordering {
    pub fn most_useful_first(&self, literals: &mut [Literal]) {
        literals.sort_by_key(|one| !self.usefulness[one.variable()].to_bits());
    }

    fn reward(&mut self, cube: &[Literal]) {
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
}

pub(super) struct Generaliser<'a> {
    transition: &'a Transition,
    ordering: Ordering,
}

impl<'a> Generaliser<'a> {
    /// Any `seed` but 0 shuffles the order in which literals are first tried.
    pub fn new(transition: &'a Transition, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let tie_breaker = |_| if seed == 0 { 0.0 } else { random.f64() / 2.0 };
        let usefulness = (0..transition.variable_count()).map(tie_breaker).collect();
        Self {
            transition,
            ordering: Ordering {
                usefulness,
                increment: 1.0,
            },
        }
    }

    pub fn ordering(&self) -> &Ordering {
        &self.ordering
    }

    /// Makes a lemma of `cube`, which is blocked at `level`, and returns the level that it reached.
    pub fn learn(
        &mut self,
        frames: &mut Frames,
        lifter: &Lifter,
        mut level: usize,
        cube: Cube,
        effort: Effort,
    ) -> Result<usize, Stopped> {
        let mut cube = self.shrink(frames, lifter, level, cube, effort)?;
        self.ordering.reward(&cube);
        while level < frames.top()
            && !frames.recalls_step(level + 1, &cube, false)
            && let Some(core) = frames.block(level + 1, &cube, &self.ordering, true)?
        {
            (cube, level) = (core, level + 1);
        }
        frames.add(level, cube);
        Ok(level)
    }

    fn shrink(
        &mut self,
        frames: &mut Frames,
        lifter: &Lifter,
        level: usize,
        mut cube: Cube,
        effort: Effort,
    ) -> Result<Cube, Stopped> {
        let mut candidates = cube.clone();
        self.ordering.most_useful_first(&mut candidates);
        let mut essential = Vec::new();
        while let Some(literal) = candidates.pop() {
            let Ok(position) = cube.binary_search(&literal) else {
                continue;
            };
            let mut smaller = cube.clone();
            smaller.remove(position);
            match self.descend(frames, lifter, level, smaller, &essential, effort)? {
                Some(core) => cube = core,
                None => essential.push(literal),
            }
        }
        Ok(cube)
    }

    /// A blocked part of `cube` that has all the `essential` literals, if one is found.
    fn descend(
        &mut self,
        frames: &mut Frames,
        lifter: &Lifter,
        level: usize,
        mut cube: Cube,
        essential: &[Literal],
        effort: Effort,
    ) -> Result<Option<Cube>, Stopped> {
        let mut attempts = 0;
        while !self.transition.meets_initial(&cube) {
            let may_block = attempts < effort.attempts && level > 1;
            if frames.recalls_step(level, &cube, may_block) {
                break;
            }
            if let Some(core) = frames.block(level, &cube, &self.ordering, true)? {
                return Ok(Some(core));
            }
            // A part of the cube that can be blocked must contain the predecessors just found.
            let model = frames.solver(level - 1);
            let (joined, lost): (Cube, Cube) = cube.iter().partition(|&&one| model.is_needed(one));
            if may_block {
                let obstacle = lifter.justify(model, &self.transition.next_of(&cube));
                if self
                    .block_obstacle(frames, lifter, level - 1, &obstacle, &mut { effort.budget })?
                {
                    attempts += 1;
                    continue;
                }
                frames.mark_stubborn(level - 1);
            }
            if lost.iter().any(|one| essential.contains(one)) {
                break;
            }
            (cube, attempts) = (joined, 0);
        }
        Ok(None)
    }

    /// Tries to block `cube` at `level`, and its predecessors below, within `budget` states.
    fn block_obstacle(
        &mut self,
        frames: &mut Frames,
        lifter: &Lifter,
        level: usize,
        cube: &[Literal],
        budget: &mut usize,
    ) -> Result<bool, Stopped> {
        if level == 0 || *budget == 0 || self.transition.meets_initial(cube) {
            return Ok(false);
        }
        *budget -= 1;
        loop {
            if let Some(core) = frames.block(level, cube, &self.ordering, true)? {
                self.learn(frames, lifter, level, core, Effort::PLAIN)?;
                return Ok(true);
            }
            if *budget == 0 {
                return Ok(false);
            }
            let predecessor =
                lifter.justify(frames.solver(level - 1), &self.transition.next_of(cube));
            if !self.block_obstacle(frames, lifter, level - 1, &predecessor, budget)? {
                return Ok(false);
            }
        }
    }
}
