//! Coverage closure: every point ends as hit or as proved unreachable, or says how far we looked.
//!
//! A round takes seeds from simulation, searches a bounded way from those nearest to each hole, and
//! hands what is left to the unbounded engines. Each round has more effort than the last. The
//! search is the semi-formal one of Ho et al., "Smart Simulation Using Collaborative Formal and
//! Simulation Engines", ICCAD 2000. A [`Subject`] is a [`design`], or a campaign's protocol.
//!
//! Invariant: a path counts only for what its replay from reset hits, and a search that finds
//! nothing only raises a bound. Proofs never start from a seed.

pub mod design;
mod ledger;

use std::collections::BinaryHeap;
use std::sync::Mutex;

use itertools::Itertools;

pub use ledger::{Bound, Counts, Ledger, Outcome};

use crate::control::{Stopped, lock};

/// A ledger that others may read while the work goes on.
pub type Shared<S> = Mutex<Ledger<<S as Subject>::Test, <S as Subject>::Proof>>;

/// A test, with the points that it hit.
pub type Replayed<Test> = (Test, Vec<usize>);

/// What a round may search from.
pub struct Seeds {
    pub candidates: Vec<usize>,
    /// The most searches to make.
    pub searches: usize,
}

/// What a bounded search found.
pub struct Search<Path> {
    /// Each leads from reset to its point, or with none to something else that is worth a replay.
    pub paths: Vec<(Option<usize>, Path)>,
    /// No other point that it was asked for is within this many steps of its seed.
    pub steps: usize,
}

/// Something with numbered coverage points, and the engines that work on it.
pub trait Subject {
    type Path;
    type Test;
    type Proof;

    /// Simulates, and says what to search from.
    fn simulate(&mut self, round: u32, ledger: &Shared<Self>) -> Result<Seeds, Stopped>;
    /// A guess at how far each of some points is from a seed.
    fn distances(&self, seed: usize, points: &[usize]) -> Vec<u32>;
    /// Looks for any of some points. None if the round has no more time for searches.
    fn search(
        &mut self,
        round: u32,
        seed: usize,
        points: &[usize],
    ) -> Result<Option<Search<Self::Path>>, Stopped>;
    /// Makes a test of a path and runs it from reset, and keeps its states as seeds.
    fn replay(
        &mut self,
        path: Self::Path,
        open: &[usize],
    ) -> Result<Option<Replayed<Self::Test>>, Stopped>;
    /// Runs the unbounded engines on the open points.
    fn prove(&mut self, round: u32, ledger: &Shared<Self>) -> Result<(), Stopped>;
}

/// Runs one round, and says whether any point is still open.
pub fn round<S: Subject>(subject: &mut S, round: u32, ledger: &Shared<S>) -> Result<bool, Stopped> {
    let seeds = subject.simulate(round, ledger)?;
    let open = lock(ledger).open();
    let mut is_searched = rustc_hash::FxHashSet::default();
    let mut depths = Vec::new();
    for (seed, point) in nearest_first(subject, &seeds, &open) {
        if depths.len() == seeds.searches {
            break;
        }
        if !lock(ledger).outcomes[point].is_open() || !is_searched.insert(seed) {
            continue;
        }
        let open = lock(ledger).open();
        let Some(search) = subject.search(round, seed, &open)? else {
            break;
        };
        let sighted = search.paths.iter().filter_map(|path| path.0).collect_vec();
        depths.push((search.steps, sighted));
        adopt_all(subject, search.paths, ledger)?;
    }
    raise_bounds(&mut lock(ledger), depths);
    if !lock(ledger).open().is_empty() {
        subject.prove(round, ledger)?;
    }
    Ok(!lock(ledger).open().is_empty())
}

/// Makes directed tests of those paths whose points are still open when their turn comes.
pub fn adopt_all<S: Subject>(
    subject: &mut S,
    paths: Vec<(Option<usize>, S::Path)>,
    ledger: &Shared<S>,
) -> Result<(), Stopped> {
    for (point, path) in paths {
        if point.is_none_or(|point| lock(ledger).outcomes[point].is_open()) {
            adopt(subject, path, false, ledger)?;
        }
    }
    Ok(())
}

/// Replays a path, and enters what it hits.
fn adopt<S: Subject>(
    subject: &mut S,
    path: S::Path,
    is_random: bool,
    ledger: &Shared<S>,
) -> Result<(), Stopped> {
    let open = lock(ledger).open();
    if let Some((test, points)) = subject.replay(path, &open)? {
        lock(ledger).add_test(test, &points, is_random);
    }
    Ok(())
}

/// Seeds with the points that they are near: each point's nearest, then each one's second, and so
/// on. Ties are broken by a hash, so that neighbours on one trace are not all tried together.
fn nearest_first(subject: &impl Subject, seeds: &Seeds, points: &[usize]) -> Vec<(usize, usize)> {
    /// Bounds the table of points by seeds.
    const MOST_ENTRIES: usize = 1 << 20;
    if points.is_empty() {
        return Vec::new();
    }
    let kept = seeds.searches.min(MOST_ENTRIES.div_ceil(points.len()));
    let mut nearest = vec![BinaryHeap::new(); points.len()];
    for &seed in &seeds.candidates {
        let hash = (seed as u32).wrapping_mul(0x9e37_79b9);
        for (heap, distance) in nearest.iter_mut().zip(subject.distances(seed, points)) {
            let entry = (distance, hash, seed);
            if heap.len() < kept {
                heap.push(entry);
            } else if let Some(mut farthest) = heap.peek_mut().filter(|one| entry < **one) {
                *farthest = entry;
            }
        }
    }
    let ranked = nearest.into_iter().zip(points).flat_map(|(heap, &point)| {
        let entries = heap.into_sorted_vec().into_iter().enumerate();
        entries.map(move |(rank, (distance, _, seed))| (rank, distance, seed, point))
    });
    let ranked = ranked.sorted_unstable();
    ranked.map(|(_, _, seed, point)| (seed, point)).collect()
}

/// Gives each open point the statement "not within k steps of m seeds" with the greatest product
/// that some round's searches support. One that saw the point, but made no test of it, is left out.
fn raise_bounds<Test, Proof>(
    ledger: &mut Ledger<Test, Proof>,
    mut depths: Vec<(usize, Vec<usize>)>,
) {
    depths.sort_by_key(|depth| std::cmp::Reverse(depth.0));
    for point in ledger.open() {
        let bound = &mut ledger.bounds[point];
        let in_vain = depths.iter().filter(|depth| !depth.1.contains(&point));
        for (&(steps, _), seeds) in in_vain.zip(1..) {
            if steps * seeds > bound.steps * bound.seeds {
                (bound.steps, bound.seeds) = (steps, seeds);
            }
        }
    }
}
