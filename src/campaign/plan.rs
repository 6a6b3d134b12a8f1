//! A test as a director chooses it, and with the seeds that make it one exact run.

use std::borrow::Cow;
use std::sync::Arc;

use itertools::Itertools;

use crate::coherence::generator::{Parameters, generate};
use crate::coherence::simulator::{Delays, Machine};
use crate::coherence::test::Test;

/// Where the operations of a test come from.
#[derive(Clone, Debug)]
pub enum Program {
    Generated(Parameters),
    /// Written out by the director.
    Written(Arc<Test>),
}

/// What a director asks for.
#[derive(Clone, Debug)]
pub struct Choice {
    /// The action, as reports name it.
    pub name: String,
    /// The action, as its director numbers it.
    pub arm: usize,
    pub program: Program,
    /// In place of the machine's.
    pub delays: Option<Delays>,
    /// How often to run it, each time with other timing.
    pub executions: u64,
}

impl Choice {
    /// One run of a generated test, named for what is not as usual in it.
    pub fn generated(arm: usize, parameters: Parameters, delays: Option<Delays>) -> Self {
        let (n, s, k) = (parameters.operations, parameters.variables, parameters.sets);
        let usual = Parameters::new(n, s, k);
        let mut name = format!("n={n} s={s} k={k}");
        if parameters.mix != usual.mix {
            name += &format!(" mix={}", parameters.mix.iter().join(","));
        }
        if parameters.store_percent != usual.store_percent {
            name += &format!(" stores={}%", parameters.store_percent);
        }
        if let Some(delays) = delays.filter(|&delays| delays != Delays::default()) {
            let (usual, slow, share) = (delays.usual, delays.slow, delays.slow_share);
            name += &format!(" delay={usual}+{slow}@{share}/256");
        }
        Choice {
            name,
            arm,
            program: Program::Generated(parameters),
            delays,
            executions: 1,
        }
    }
}

/// A choice with its seeds.
#[derive(Clone, Debug)]
pub struct Plan {
    pub choice: Choice,
    program_seed: u64,
    /// The timing of the first execution.
    pub seed: u64,
}

impl Plan {
    pub fn new(choice: Choice, random: &mut fastrand::Rng) -> Self {
        Plan {
            choice,
            program_seed: random.u64(..),
            seed: random.u64(..),
        }
    }

    /// The test, for this many cores and sets in the last-level cache.
    pub fn test(&self, cores: usize, cache_sets: u32) -> Cow<'_, Test> {
        match &self.choice.program {
            Program::Generated(parameters) => {
                Cow::Owned(generate(parameters, cores, cache_sets, self.program_seed))
            }
            Program::Written(test) => Cow::Borrowed(test),
        }
    }

    /// The campaign's machine, as this test changes it.
    pub fn machine(&self, usual: &Machine) -> Machine {
        Machine {
            delays: self.choice.delays.unwrap_or(usual.delays),
            ..usual.clone()
        }
    }

    /// The seed of each execution.
    pub fn seeds(&self) -> impl Iterator<Item = u64> {
        (0..self.choice.executions).map(|execution| self.seed.wrapping_add(execution))
    }
}
