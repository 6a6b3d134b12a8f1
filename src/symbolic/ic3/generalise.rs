//! Generalisation: dropping literals from a blocked cube, then pushing it as far as it goes.
//!
//! A state that prevents a drop, a counterexample to generalisation (CTG), may be blocked first.
//! The effort spent on that grows with how often nearby obligations have failed.
//! Invariant: the cube in hand is always blocked at its level and excludes the initial states.
//!
//! Hassan, Bradley and Somenzi, "Better Generalization in IC3", FMCAD 2013; Su et al., "Extended
//! CTG Generalization and Dynamic Adjustment of Generalization Strategies in IC3", 2025.

use super::{Cube, Domain, Frames, Target};
use crate::control::Stopped;
use crate::sat::Literal;

#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// How many CTGs in a row may be blocked for one drop.
    attempts: usize,
    /// How many states may be visited to block one CTG, itself included.
    budget: usize,
}

impl Effort {
    pub const PLAIN: Self = Self {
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

impl<D: Domain> Frames<D> {
    /// Makes a lemma of `cube`, which is blocked at `level`, and returns the level that it reached.
    pub(super) fn learn(
        &mut self,
        mut level: usize,
        cube: Cube,
        effort: Effort,
    ) -> Result<usize, Stopped> {
        let cube = self.shrink(level, cube, effort)?;
        let mut cube = D::widen(self, level, cube)?;
        self.ordering.reward(&cube);
        while level < self.top()
            && !self.recalls_step(level + 1, &cube, false)
            && let Some(core) = self.block(level + 1, &cube, true)?
        {
            (cube, level) = (core, level + 1);
        }
        self.lemmas.add(level, cube);
        Ok(level)
    }

    fn shrink(&mut self, level: usize, mut cube: Cube, effort: Effort) -> Result<Cube, Stopped> {
        let mut candidates = cube.clone();
        self.ordering.most_useful_first(&mut candidates);
        let mut essential = Vec::new();
        while let Some(literal) = candidates.pop() {
            let Ok(position) = cube.binary_search(&literal) else {
                continue;
            };
            let mut smaller = cube.clone();
            smaller.remove(position);
            match self.descend(level, smaller, &essential, effort)? {
                Some(core) => cube = core,
                None => essential.push(literal),
            }
        }
        Ok(cube)
    }

    /// A blocked part of `cube` that has all the `essential` literals, if one is found.
    fn descend(
        &mut self,
        level: usize,
        mut cube: Cube,
        essential: &[Literal],
        effort: Effort,
    ) -> Result<Option<Cube>, Stopped> {
        let mut attempts = 0;
        while !self.domain.meets_initial(&cube)? {
            let may_block = attempts < effort.attempts && level > 1;
            if self.recalls_step(level, &cube, may_block) {
                break;
            }
            if let Some(core) = self.block(level, &cube, true)? {
                return Ok(Some(core));
            }
            // A part of the cube that can be blocked must contain the predecessors just found.
            let (joined, lost): (Cube, Cube) =
                (cube.iter()).partition(|&&one| self.domain.has(level - 1, one));
            if may_block {
                let obstacle = self.domain.justify(level - 1, Target::Successor(&cube))?;
                if self.block_obstacle(level - 1, &obstacle, &mut { effort.budget })? {
                    attempts += 1;
                    continue;
                }
                self.domain.mark_stubborn(level - 1);
            }
            if lost.is_empty() || lost.iter().any(|one| essential.contains(one)) {
                break;
            }
            (cube, attempts) = (joined, 0);
        }
        Ok(None)
    }

    /// Tries to block `cube` at `level`, and its predecessors below, within `budget` states.
    fn block_obstacle(
        &mut self,
        level: usize,
        cube: &[Literal],
        budget: &mut usize,
    ) -> Result<bool, Stopped> {
        if level == 0 || *budget == 0 || self.domain.meets_initial(cube)? {
            return Ok(false);
        }
        *budget -= 1;
        loop {
            if let Some(core) = self.block(level, cube, true)? {
                self.learn(level, core, Effort::PLAIN)?;
                return Ok(true);
            }
            if *budget == 0 {
                return Ok(false);
            }
            let predecessor = self.domain.justify(level - 1, Target::Successor(cube))?;
            if !self.block_obstacle(level - 1, &predecessor, budget)? {
                return Ok(false);
            }
        }
    }
}
