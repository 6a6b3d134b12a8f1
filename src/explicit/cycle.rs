//! Finds an accepting cycle among the survivors of OWCTY, with no more memory on a rank than its share.
//!
//! Call a set self-supporting if each of its states can be reached, in at least one step, from one of
//! them. Such a set has a state on a cycle, and OWCTY leaves one. Split it into `B` and `C`. The states
//! of `C` that `B` does not reach are self-supporting, and if there are none then `B` is. So halving
//! ends after logarithmically many passes. Before each, one state alone is tried as `B`, which in a
//! large component closes a cycle at once.

use itertools::Itertools;

use super::crew::Crew;
use super::frontier::{Chunks, Frontier};
use super::worker::Pass;
use super::{Error, path};

/// A shortest cycle through one of the self-supporting `candidates`, with its first state repeated at
/// its end. The table is overwritten.
pub(super) fn through(crew: &mut Crew, mut candidates: Frontier) -> Result<Vec<u64>, Error> {
    loop {
        let state = crew.choose(candidates.own.keys().next())?;
        let state = state.expect("a cycle passes through a survivor");
        let start = crew.alone(state);
        crew.clear()?;
        if let Some(cycle) = path::trace(crew, start, Pass::Reach, &[state])? {
            return Ok(cycle);
        }
        let others = candidates.own.keys().filter(|&key| key != state);
        let unreached = crew.visit(others.collect())?;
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
