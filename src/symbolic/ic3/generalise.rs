//! Generalisation: dropping literals from a blocked cube, then pushing it as far as it goes.
//!
//! A state that prevents a drop, a counterexample to generalisation (CTG), may be blocked first.
//! The effort spent on that grows with how often nearby obligations have failed.
//! Invariant: the cube in hand is always blocked at its level and excludes the initial states.
//!
//! Hassan, Bradley and Somenzi, "Better Generalization in IC3", FMCAD 2013; Su et al., "Extended
//! CTG Generalization and Dynamic Adjustment of Generalization Strategies in IC3", 2025; Xia et
//! al., "Searching for i-Good Lemmas to Accelerate Safety Model Checking", CAV 2023.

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
        let failures =
            failures * crate::knob!("SCALE", 10) as f32 / 10.0 + crate::knob!("BIAS", 0) as f32;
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
    pub fn new(transition: &'a Transition) -> Self {
        let usefulness = vec![0.0; transition.variable_count()];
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
        lifter: &mut Lifter,
        mut level: usize,
        cube: Cube,
        effort: Effort,
    ) -> Result<usize, Stopped> {
        let mut cube = self.shrink(frames, lifter, level, cube, effort)?;
        self.ordering.reward(&cube);
        while level < frames.top()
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
        lifter: &mut Lifter,
        level: usize,
        mut cube: Cube,
        effort: Effort,
    ) -> Result<Cube, Stopped> {
        let mut candidates = cube.clone();
        self.ordering.most_useful_first(&mut candidates);
        // Keeping to a lemma of the frame before makes the frames alike, so they converge sooner.
        if let Some(parent) = frames
            .subsuming(level - 1, &cube)
            .filter(|_| crate::knob!("PARENT", 1) > 0)
        {
            candidates.sort_by_key(|one| parent.binary_search(one).is_err());
            if crate::knob!("PARENT", 1) == 2 && parent.len() < cube.len() {
                let parent = parent.to_vec();
                if let Some(core) = frames.block(level, &parent, &self.ordering, true)? {
                    return Ok(core);
                }
            }
        }
        let mut essential = Vec::new();
        let mut failures = 0;
        while let Some(literal) = candidates.pop() {
            let Ok(position) = cube.binary_search(&literal) else {
                continue;
            };
            let mut smaller = cube.clone();
            smaller.remove(position);
            match self.descend(frames, lifter, level, smaller, &essential, effort)? {
                Some(core) => {
                    cube = core;
                    failures = 0;
                }
                None => {
                    essential.push(literal);
                    failures += 1;
                }
            }
            if failures >= crate::knob!("FAILS", 1000000) {
                break;
            }
        }
        Ok(cube)
    }

    /// A blocked part of `cube` that has all the `essential` literals, if one is found.
    fn descend(
        &mut self,
        frames: &mut Frames,
        lifter: &mut Lifter,
        level: usize,
        mut cube: Cube,
        essential: &[Literal],
        effort: Effort,
    ) -> Result<Option<Cube>, Stopped> {
        let mut attempts = 0;
        while !self.transition.meets_initial(&cube) {
            if let Some(core) = frames.block(level, &cube, &self.ordering, true)? {
                return Ok(Some(core));
            }
            // A part of the cube that can be blocked must contain the predecessor just found.
            let model = frames.solver(level - 1);
            let is_shared = |one: Literal| match crate::knob!("JOIN", 0) {
                0 => model.is_needed(one),
                1 => {
                    model.is_needed(one)
                        || !model.is_needed(!one) && self.transition.is_false_initially(!one)
                }
                2 => !model.is_needed(!one),
                _ => false,
            };
            let loses_essential = cube
                .iter()
                .any(|one| !is_shared(*one) && essential.contains(one));
            let joined: Cube = cube.iter().copied().filter(|&one| is_shared(one)).collect();
            if attempts < effort.attempts && level > 1 {
                let obstacle = lifter.lift_predecessor(model, &cube)?.cube;
                if self
                    .block_obstacle(frames, lifter, level - 1, &obstacle, &mut { effort.budget })?
                {
                    attempts += 1;
                    continue;
                }
            }
            if loses_essential {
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
        lifter: &mut Lifter,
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
            let predecessor = lifter
                .lift_predecessor(frames.solver(level - 1), cube)?
                .cube;
            if !self.block_obstacle(frames, lifter, level - 1, &predecessor, budget)? {
                return Ok(false);
            }
        }
    }
}
