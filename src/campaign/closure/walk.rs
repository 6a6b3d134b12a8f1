//! Random walks on a slice, which reach deeper from a seed than a search of the same cost.
//!
//! A walk starts near a hole, after a row of any kind, however rare in the traces. What follows a
//! row with few seeds becomes a seed. (West, "Protocol validation by random state exploration",
//! PSTV 1986.)
//!
//! Invariant: a walk that finds nothing says nothing, and so raises no bound.

use fastrand::Rng;
use rayon::prelude::*;

use super::search::{Compass, Goal, Path, Step, step};
use super::seeds::{RESET, Tree};
use super::{Closer, FLOPS};
use crate::closure::{self, Shared};
use crate::coherence::protocol::PairId;
use crate::coherence::slice::{Packet, Slice, State};
use crate::control::{Stopped, lock};

const STEPS: usize = 16;
/// The most walks that are made at once, on any threads, before their finds are entered.
const TOGETHER: usize = 64;
/// Every other walk goes on from where one of so many earlier ones came closest to its pair.
const NEAREST: usize = 32;
/// The rest start from the nearest of this many random seeds.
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

/// Where a walk went.
struct Walk {
    seed: usize,
    packets: Vec<Packet>,
    /// The pair that each packet fired.
    fired: Vec<PairId>,
    /// What one more packet, the last, reached.
    goal: Option<Goal>,
    aim: PairId,
    /// After how many packets it was nearest to that pair.
    closest: usize,
}

impl Closer<'_> {
    /// Walks towards the open pairs, and makes tests of what it finds.
    pub(super) fn roam(&mut self, round: u32, ledger: &Shared<Self>) -> Result<(), Stopped> {
        let (mut pairs, mut failures, mut in_vain) = (lock(ledger).open(), 0, 0);
        let mut firings = vec![0; self.flops.len()];
        let mut nearest = vec![Vec::new(); self.flops.len()];
        while !pairs.is_empty() && in_vain < PATIENCE << round {
            self.control.checkpoint()?;
            // Finds come thick at first, and each changes what the next walks should aim for.
            let count = TOGETHER.min(1 + in_vain);
            in_vain += count;
            let randoms: Vec<Rng> = (0..count).map(|_| self.random.fork()).collect();
            let (slice, tree, compass) = (&self.slice, &self.tree, &self.compass);
            let walk = |random| {
                Walker {
                    slice,
                    tree,
                    compass,
                    random,
                    nearest: &nearest,
                }
                .walk(&pairs)
            };
            let walks: Vec<Walk> = randoms.into_par_iter().with_min_len(4).map(walk).collect();
            for walk in walks {
                let Some(goal) = walk.goal else {
                    self.keep_seeds(&walk, &mut firings, &mut nearest[walk.aim]);
                    continue;
                };
                let pair = goal.pair();
                failures += usize::from(pair.is_none());
                if !pair.map_or(failures <= FLOPS << round, |pair| pairs.contains(&pair)) {
                    continue;
                }
                let packets = [self.tree.path(walk.seed), walk.packets].concat();
                closure::adopt_all(self, vec![(pair, Path { goal, packets })], ledger)?;
                (pairs, in_vain) = (lock(ledger).open(), 0);
                pairs.retain(|&pair| !self.has_flopped(pair, round));
            }
        }
        // Searches find other paths than walks do, and get their own tries.
        self.flops.fill(0);
        Ok(())
    }

    /// Adds a walk to the tree, up to its last rare row and to where it came closest to its aim.
    /// `firings` counts this round's, by pair.
    fn keep_seeds(&mut self, walk: &Walk, firings: &mut [usize], nearest: &mut Vec<usize>) {
        if walk.closest > 0 && nearest.len() < NEAREST {
            let packets = &walk.packets[..walk.closest];
            nearest.push(self.tree.add_path(&self.slice, walk.seed, packets));
        }
        let mut kept = 0;
        for (&pair, length) in walk.fired.iter().zip(1..) {
            firings[pair] += 1;
            if self.tree.after[pair].len() < SEEDS_FOR_A_ROW && firings[pair] <= EARLY_FIRINGS {
                kept = length;
            }
        }
        if kept > 0 {
            (self.tree).add_path(&self.slice, walk.seed, &walk.packets[..kept]);
        }
    }
}

/// Makes one walk. It changes nothing that others see, so threads make no difference to a result.
struct Walker<'a> {
    slice: &'a Slice<'a>,
    tree: &'a Tree,
    compass: &'a Compass,
    random: Rng,
    /// By pair: the seeds at which earlier walks came closest to it.
    nearest: &'a [Vec<usize>],
}

impl Walker<'_> {
    /// Walks until it gets to one of the sorted `pairs` or to a failure, or has gone far enough.
    fn walk(mut self, pairs: &[PairId]) -> Walk {
        let pair = pairs[self.random.usize(..pairs.len())];
        let (seed, mut state) = self.seed_near(pair);
        let (mut packets, mut fired, mut goal) = (Vec::new(), Vec::new(), None);
        let mut least = self
            .compass
            .distance(self.slice, self.tree.packed(seed), pair);
        let mut closest = 0;
        while packets.len() < STEPS
            && goal.is_none()
            && let Some((packet, turn)) = self.turn(&state, pairs)
        {
            packets.push(packet);
            match turn {
                Turn::Reaches(reached) => goal = Some(reached),
                Turn::Fires(met, next) => {
                    fired.push(met);
                    state = next;
                    let distance = self.compass.distance(self.slice, &state.pack(), pair);
                    if distance < least {
                        (least, closest) = (distance, packets.len());
                    }
                }
            }
        }
        Walk {
            seed,
            packets,
            fired,
            goal,
            aim: pair,
            closest,
        }
    }

    fn seed_near(&mut self, pair: PairId) -> (usize, State) {
        let (slice, tree, random) = (self.slice, self.tree, &mut self.random);
        if random.bool()
            && let Some(&seed) = random.choice(&self.nearest[pair])
        {
            return (seed, tree.state(slice, seed));
        }
        let candidates = (0..CANDIDATES).map(|_| {
            let row = random.choice(&tree.after);
            let seed = row.and_then(|row| random.choice(row));
            let seed = seed.copied().unwrap_or(RESET);
            let distance = self.compass.distance(slice, tree.packed(seed), pair);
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
            let turn = match step(self.slice, state, &packet) {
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
