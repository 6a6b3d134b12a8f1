//! Shrinks a failing test, by delta debugging (Zeller and Hildebrandt, TSE 2002).
//!
//! Removing anything changes the timing of the rest, so a smaller test is tried under many seeds.
//! The result always fails in the same kind of way as the original. Effort is counted in simulated
//! operations, so the result is reproducible.

use super::protocol::Protocol;
use super::simulator::{FailureKind, Machine, simulate};
use super::test::{Operation, Test, Variable};

/// The effort for all of a shrinking.
const BUDGET: usize = 3_000_000;
/// The effort for one candidate in the first round. It grows whenever a round gains nothing.
const FIRST_PATIENCE: usize = 500;
/// At this effort for one candidate, a round without gain is the last.
const LAST_PATIENCE: usize = 32_000;
/// What setting up a run costs, in operations.
const RUN_COST: usize = 10;

struct Shrinker<'a> {
    protocol: &'a Protocol,
    machine: &'a Machine,
    kind: FailureKind,
    test: Test,
    seed: u64,
    random: fastrand::Rng,
    spent: usize,
    patience: usize,
}

/// A small test and a seed that fail in this kind of way, as the given ones do.
pub fn shrink(
    protocol: &Protocol,
    machine: &Machine,
    test: Test,
    seed: u64,
    kind: FailureKind,
) -> (Test, u64) {
    let mut shrinker = Shrinker {
        protocol,
        machine,
        kind,
        test: test.clone(),
        seed,
        random: fastrand::Rng::with_seed(seed),
        spent: 0,
        patience: FIRST_PATIENCE,
    };
    shrinker.run(test, seed);
    while shrinker.spent < BUDGET && shrinker.patience <= LAST_PATIENCE {
        let before = shrinker.test.length();
        shrinker.round();
        if shrinker.test.length() == before {
            shrinker.patience *= 4;
        }
    }
    (shrinker.test, shrinker.seed)
}

/// The test with only the operations that `keep` accepts, given the number, thread and operation,
/// and with only the threads and variables that then remain in use.
fn restrict(test: &Test, keep: impl Fn(usize, usize, Operation) -> bool) -> Test {
    let mut threads = vec![Vec::new(); test.threads.len()];
    let mut used: Vec<Variable> = Vec::new();
    let mut rename = |variable| {
        let known = used.iter().position(|&other| other == variable);
        known.unwrap_or_else(|| {
            used.push(variable);
            used.len() - 1
        }) as Variable
    };
    for (number, (thread, operation)) in test.operations().enumerate() {
        if keep(number, thread, operation) {
            threads[thread].push(match operation {
                Operation::Load(variable) => Operation::Load(rename(variable)),
                Operation::Store(variable) => Operation::Store(rename(variable)),
                Operation::Atomic(variable) => Operation::Atomic(rename(variable)),
                Operation::Fence => Operation::Fence,
            });
        }
    }
    threads.retain(|thread| !thread.is_empty());
    let address = |&variable: &Variable| test.addresses[usize::from(variable)];
    Test {
        addresses: used.iter().map(address).collect(),
        threads,
    }
}

/// What a removal takes away, by index.
#[derive(Clone, Copy)]
enum Unit {
    Variable,
    Thread,
    Operation,
}

impl Shrinker<'_> {
    fn round(&mut self) {
        self.attempt(restrict(&self.test, |_, _, one| one != Operation::Fence));
        for unit in [Unit::Variable, Unit::Thread, Unit::Operation] {
            let count = |test: &Test| match unit {
                Unit::Variable => test.addresses.len(),
                Unit::Thread => test.threads.len(),
                Unit::Operation => test.length(),
            };
            let mut size = count(&self.test) / 2;
            while size > 0 && self.spent < BUDGET {
                let mut start = 0;
                while start < count(&self.test) && self.spent < BUDGET {
                    let candidate = restrict(&self.test, |number, thread, operation| {
                        let index = match unit {
                            Unit::Variable => operation.variable().map(usize::from),
                            Unit::Thread => Some(thread),
                            Unit::Operation => Some(number),
                        };
                        index.is_none_or(|index| !(start..start + size).contains(&index))
                    });
                    if !self.attempt(candidate) {
                        start += size;
                    }
                }
                size /= 2;
            }
        }
    }

    /// Adopts a smaller test if it fails under some seed.
    fn attempt(&mut self, candidate: Test) -> bool {
        let length = candidate.length();
        if length == 0 || length == self.test.length() {
            return false;
        }
        (0..self.patience.div_ceil(length + RUN_COST)).any(|_| {
            let seed = self.random.u64(..);
            self.run(candidate.clone(), seed)
        })
    }

    /// Adopts a test if it fails, less the operations that it never started, which change nothing.
    fn run(&mut self, mut test: Test, seed: u64) -> bool {
        self.spent += test.length() + RUN_COST;
        let run = simulate(self.protocol, self.machine, &test, seed, &mut ());
        let fails = run.failure.is_some_and(|failure| failure.kind == self.kind);
        if fails {
            for (thread, started) in test.threads.iter_mut().zip(run.started) {
                thread.truncate(started);
            }
            (self.test, self.seed) = (test, seed);
        }
        fails
    }
}
