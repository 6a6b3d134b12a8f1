//! Finds an accepting cycle among the survivors of OWCTY, with no more memory on a rank than its share.
//!
//! Call a set self-supporting if each of its states can be reached, in at least one step, from one of
//! them. Such a set has a state on a cycle, and OWCTY leaves one. Split it into `B` and `C`. The states
//! of `C` that `B` does not reach are self-supporting, and if there are none then `B` is. So halving
//! ends after logarithmically many passes. Before each, single states are tried as `B`, which
//! usually closes a cycle. What one of them reaches is on no cycle through a state that is left, so
//! they share a table, and together cost no more than a pass.

use itertools::Itertools;

use super::crew::Crew;
use super::frontier::{Chunks, Frontier};
use super::worker::Pass;
use super::{Error, path};

/// Even an attempt that reaches nothing new makes all ranks wait for each other.
const SURVIVORS_PER_ATTEMPT: u64 = 256;
const MOST_ATTEMPTS: u64 = 1024;

/// A shortest cycle through one of the self-supporting `candidates`, with its first state repeated at
/// its end. The table is overwritten.
pub(super) fn through(crew: &mut Crew, mut candidates: Frontier) -> Result<Vec<u64>, Error> {
    let attempts = (candidates.total / SURVIVORS_PER_ATTEMPT).clamp(1, MOST_ATTEMPTS);
    loop {
        let mut untried = candidates.own.keys().peekable();
        crew.clear()?;
        for _ in 0..attempts {
            let state = crew.choose(untried.peek().copied())?;
            let state = state.expect("a cycle passes through a survivor");
            untried.next_if_eq(&state);
            let start = crew.alone(state);
            if let Some(cycle) = path::trace(crew, start, Pass::Reach, &[state])? {
                return Ok(cycle);
            }
        }
        let unreached = crew.visit(untried.collect())?;
        let [first, second]: [Chunks; 2] =
            [0, 1].map(|half| unreached.own.keys().dropping(half).step_by(2).collect());
        let first = crew.frontier(first)?;
        let mut frontier = first.clone();
        crew.clear()?;
        while !frontier.is_empty() {
            frontier = crew.advance(frontier, Pass::Reach)?;
        }
        let rest = crew.visit(second)?;
        candidates = if rest.is_empty() { first } else { rest };
    }
}
