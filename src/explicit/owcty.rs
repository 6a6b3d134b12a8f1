//! Decides whether an explored product has an accepting cycle, by "one way catch them young".
//!
//! The table's current set holds every accepting cycle and is closed under the edges that may accept;
//! each state in it counts those edges from the set. States with no such edge are peeled off, then
//! those that no accepting state reaches, until nothing changes. A set that is left holds a cycle.
//! (Černá and Pelánek, "Distributed explicit fair cycle detection", SPIN 2003.)

use std::sync::atomic::Ordering::Relaxed;

use super::Error;
use super::crew::Crew;
use super::frontier::Frontier;
use super::worker::Pass;

/// Accepting states that can each be reached from one of them, or none if there is no accepting cycle.
/// The exploration must be complete: its counts serve as the first round's.
pub(super) fn eliminate(crew: &mut Crew) -> Result<Frontier, Error> {
    let (space, progress) = (crew.space, crew.progress);
    let mut previous = None;
    loop {
        let (mut frontier, mut remaining) = crew.sweep(|shard, sources| {
            shard.remove_uncounted(|key| {
                if space.may_accept(key) {
                    sources.extend(&[key]);
                }
            })
        })?;
        while !frontier.is_empty() && remaining > 0 {
            progress.candidates.store(remaining, Relaxed);
            frontier = crew.advance(frontier, Pass::Eliminate)?;
            remaining -= frontier.total;
        }
        if remaining == 0 {
            return Ok(Frontier::default());
        }
        (frontier, _) = crew.sweep(|shard, accepting| {
            shard.retain(|key| {
                let is_accepting = space.is_accepting(key);
                accepting.extend(is_accepting.then_some(key).as_slice());
                is_accepting
            });
            0
        })?;
        // Every state that is left has a predecessor that is left, so there is a cycle.
        if space.is_weak() || previous.replace(remaining) == Some(remaining) {
            return Ok(frontier);
        }
        while !frontier.is_empty() {
            frontier = crew.advance(frontier, Pass::Reach)?;
        }
    }
}
