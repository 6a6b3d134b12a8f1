//! Random walks on a slice, which reach deeper from a seed than a search of the same cost.
//!
//! A walk starts near a hole, after a row of any kind, however rare in the traces. What follows a
//! row with few seeds becomes a seed. (West, "Protocol validation by random state exploration",
//! PSTV 1986.)
//!
//! Invariant: a walk that finds nothing says nothing, and so raises no bound.

use super::search::{Goal, Path, Step, step};
use super::seeds::RESET;
use super::{Closer, FLOPS};
use crate::closure::{self, Shared};
use crate::coherence::protocol::PairId;
use crate::coherence::slice::{Packet, State};
use crate::control::{Stopped, lock};

const STEPS: usize = 16;
/// A walk starts from the nearest of this many random seeds.
const CANDIDATES: usize = 24;
/// Walks add seeds after a row until it has this many.
const SEEDS_FOR_A_ROW: usize = 64;
/// A row may never get that many, so only its first firings in a round add any.
const EARLY_FIRINGS: usize = 256;
/// The first round gives up after so many walks in a row with no find. It doubles with every round.
const PATIENCE: usize = 4000;

#[expect(clippy::large_enum_variant, reason = "it is never stored")]
enum Turn {
    Fires(PairId, State),
    Reaches(Goal),
}

impl Closer<'_> {
    /// Walks towards the open pairs, and makes tests of what it finds.
    pub(super) fn roam(&mut self, round: u32, ledger: &Shared<Self>) -> Result<(), Stopped> {
        let (mut pairs, mut failures, mut in_vain) = (lock(ledger).open(), 0, 0);
        let mut firings = vec![0; self.flops.len()];
        while !pairs.is_empty() && in_vain < PATIENCE << round {
            self.control.checkpoint()?;
            in_vain += 1;
            let Some(path) = self.walk(&pairs, &mut firings) else {
                continue;
            };
            let pair = path.goal.pair();
            failures += usize::from(pair.is_none());
            if pair.is_none() && failures > FLOPS << round {
                continue;
            }
            closure::adopt_all(self, vec![(pair, path)], ledger)?;
            (pairs, in_vain) = (lock(ledger).open(), 0);
            pairs.retain(|&pair| !self.has_flopped(pair, round));
        }
        // Searches find other paths than walks do, and get their own tries.
        self.flops.fill(0);
        Ok(())
    }

    /// A path from reset to one of the sorted `pairs` or to a failure, if one walk gets there.
    /// `firings` counts, by pair, those of this round's walks.
    fn walk(&mut self, pairs: &[PairId], firings: &mut [usize]) -> Option<Path> {
        let pair = *self.random.choice(pairs)?;
        let (seed, mut state) = self.seed_near(pair);
        let (mut packets, mut kept) = (Vec::new(), 0);
        while packets.len() < STEPS
            && let Some((packet, turn)) = self.turn(&state, pairs)
        {
            packets.push(packet);
            match turn {
                Turn::Reaches(goal) => {
                    let packets = [self.tree.path(seed), packets].concat();
                    return Some(Path { goal, packets });
                }
                Turn::Fires(pair, next) => {
                    firings[pair] += 1;
                    if self.tree.after[pair].len() < SEEDS_FOR_A_ROW
                        && firings[pair] <= EARLY_FIRINGS
                    {
                        kept = packets.len();
                    }
                    state = next;
                }
            }
        }
        self.tree.add_path(&self.slice, seed, &packets[..kept]);
        None
    }

    fn seed_near(&mut self, pair: PairId) -> (usize, State) {
        let (slice, tree, random) = (&self.slice, &self.tree, &mut self.random);
        let candidates = (0..CANDIDATES).map(|_| {
            let row = random.choice(&tree.after);
            let seed = row.and_then(|row| random.choice(row));
            let seed = seed.copied().unwrap_or(RESET);
            let distance = self.compass.distance(slice, &tree.state(slice, seed), pair);
            (distance, seed)
        });
        let (_, seed) = (candidates.min_by_key(|one| one.0)).expect("there are candidates");
        (seed, tree.state(slice, seed))
    }

    /// A random offer that gets anywhere.
    fn turn(&mut self, state: &State, pairs: &[PairId]) -> Option<(Packet, Turn)> {
        let mut offers = self.slice.offers(state);
        while !offers.is_empty() {
            let packet = offers.swap_remove(self.random.usize(..offers.len()));
            let turn = match step(&self.slice, state, &packet) {
                Step::Meets(pair, _) if pairs.binary_search(&pair).is_ok() => {
                    Turn::Reaches(Goal::Pair(pair))
                }
                Step::Fails => Turn::Reaches(Goal::Failure),
                Step::Meets(pair, Some(next)) => Turn::Fires(pair, next),
                Step::Meets(_, None) | Step::Waits => continue,
            };
            return Some((packet, turn));
        }
        None
    }
}
