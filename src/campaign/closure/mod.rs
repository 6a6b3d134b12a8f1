//! Closes the coverage of a protocol: each pair that random tests miss gets a directed test, or a
//! proof that no test can meet it.
//!
//! [`seeds`] projects traces onto a slice, [`walk`] and [`search`] look for holes and failures from
//! there, [`staging`] makes a test of each path, and [`proofs`] picks the proofs to try. The rounds are
//! those of [`closure`](crate::closure), and [`conduct`] fits them between the batches of a campaign.
//!
//! Invariant: effort is counted in states, so the same tests give the same result.

mod account;
mod conduct;
mod proofs;
mod search;
mod seeds;
mod staging;
mod walk;

use fastrand::Rng;
use itertools::Itertools;
use rayon::prelude::*;

pub use account::{Account, Archive, Point};
pub use conduct::close;
pub use proofs::Proof;

use super::Coverage;
use crate::closure::{self, Search, Seeds, Shared, Subject};
use crate::coherence::protocol::Protocol;
use crate::coherence::saved::{DIRECTED_VERSION, Direction, SavedTest};
use crate::coherence::simulator::{Failure, Run};
use crate::coherence::slice::Slice;
use crate::control::{Control, Stopped, lock};
use proofs::Prover;
use search::{Compass, Goal, Path};
use seeds::{Projection, RESET, Tree};

/// What is known of each pair. The tests are random ones and directed ones.
pub type Ledger = closure::Ledger<SavedTest, Proof>;

/// After this many rounds, what is still open stays so.
const ROUNDS: u32 = 5;
/// The most cores that use the line in a search.
const SEARCH_CORES: usize = 4;
/// In the first round: the traces to project, the searches for holes, the searches for failures,
/// and the states in one search. Each doubles with every round.
const TRACES: usize = 2;
const SEARCHES: usize = 64;
const PATROLS: usize = 48;
const SEARCH_STATES: usize = 400;
/// So many searches for failures run at once, on any threads, before their finds are entered.
const PATROLS_TOGETHER: usize = 8;
/// Searches for failures stop growing after this round, since nothing says when they are done.
const LAST_PATROL: u32 = 2;
/// How often to stage a path before giving up on it.
const REHEARSALS: usize = 3;
/// How many paths to one pair may fail to be staged in the first round. It doubles too.
const FLOPS: usize = 4;

/// The engines that close one campaign.
struct Closer<'a> {
    /// The protocol and the machine, with no test.
    setting: SavedTest,
    cores: usize,
    slice: Slice<'a>,
    tree: Tree,
    compass: Compass,
    prover: Prover,
    random: Rng,
    /// By pair: the paths to it that this round has failed to stage.
    flops: Vec<usize>,
    control: &'a Control,
    /// Whether searches start from traces, as at first, or only from reset.
    is_seeded: bool,
    /// Random tests whose traces have not been projected. The last is taken first.
    traces: Vec<SavedTest>,
    /// Directed tests that failed, each in its own way.
    failures: Vec<(SavedTest, Failure)>,
    /// Work stops when there are this many of those.
    most_failures: usize,
}

impl<'a> Closer<'a> {
    /// For a machine with this many cores, on which `setting` would run.
    fn new(protocol: &'a Protocol, setting: SavedTest, cores: usize, control: &'a Control) -> Self {
        let in_view = cores.min(SEARCH_CORES) as u8;
        let slice = Slice::concrete(protocol, &setting.machine, in_view, cores);
        Closer {
            tree: Tree::new(&slice),
            compass: Compass::new(protocol),
            prover: Prover::new(cores),
            random: Rng::with_seed(setting.seed),
            flops: vec![0; protocol.pairs.len()],
            is_seeded: true,
            traces: Vec::new(),
            failures: Vec::new(),
            most_failures: 1,
            setting,
            cores,
            slice,
            control,
        }
    }

    /// How many traces a round projects.
    fn appetite(round: u32) -> usize {
        TRACES << round
    }

    /// Looks for failures just beyond the states that follow the rarest rows of the traces.
    fn patrol(&mut self, round: u32, ledger: &Shared<Self>) -> Result<(), Stopped> {
        let ranked = self.tree.after.iter().flat_map(|seeds| {
            let newest = seeds.iter().rev().take(round as usize + 1);
            newest
                .zip(1..)
                .map(|(&seed, rank)| (rank * seeds.len(), seed))
        });
        let ranked = ranked.sorted_unstable().take(PATROLS << round);
        for together in ranked.collect_vec().chunks(PATROLS_TOGETHER) {
            self.control.checkpoint()?;
            let open = lock(ledger).open();
            let explore = |&(_, seed): &_| self.explore(round, seed, &open);
            for search in together.par_iter().map(explore).collect::<Vec<_>>() {
                closure::adopt_all(self, search.paths, ledger)?;
            }
        }
        Ok(())
    }

    /// Searches from a seed. The paths lead from reset.
    fn explore(&self, round: u32, seed: usize, pairs: &[usize]) -> Search<Path> {
        // The one search from reset gets the states of all the seeded ones.
        let shares = if self.is_seeded {
            1
        } else {
            (SEARCHES + PATROLS) << round
        };
        let budget = shares * (SEARCH_STATES << round);
        let start = self.tree.state(&self.slice, seed);
        let mut search = search::explore(&self.slice, &start, pairs, budget);
        for (pair, path) in &mut search.paths {
            match pair.is_some_and(|pair| self.has_flopped(pair, round)) {
                true => path.packets.clear(),
                false => drop(path.packets.splice(..0, self.tree.path(seed))),
            }
        }
        search
    }

    /// Whether this round has given up on staging paths to a pair.
    fn has_flopped(&self, pair: usize, round: u32) -> bool {
        self.flops[pair] >= FLOPS << round
    }

    fn rehearse(&mut self, path: &Path) -> Option<(SavedTest, Run, Coverage)> {
        let (protocol, machine) = (self.slice.protocol, &self.setting.machine);
        let (test, schedule) = staging::stage(
            protocol,
            machine,
            self.cores,
            &path.packets,
            &mut self.random,
        )?;
        let target = path.goal.pair();
        let saved = SavedTest {
            version: DIRECTED_VERSION,
            test,
            direction: Some(Box::new(Direction {
                target: target.map(|pair| protocol.pair_names(pair).map(str::to_owned)),
                schedule,
            })),
            ..self.setting.clone()
        };
        let mut coverage = Coverage::new(protocol);
        let run = saved.run(protocol, &mut coverage);
        let is_hit = target.is_some_and(|pair| coverage.hits(pair) > 0);
        (is_hit || run.failure.is_some()).then_some((saved, run, coverage))
    }
}

impl Subject for Closer<'_> {
    type Path = Path;
    type Test = SavedTest;
    type Proof = Proof;

    fn simulate(&mut self, round: u32, ledger: &Shared<Self>) -> Result<Seeds, Stopped> {
        self.flops.fill(0);
        if !self.is_seeded {
            return Ok(Seeds {
                candidates: vec![RESET],
                searches: 1,
            });
        }
        let rest = self.traces.len().saturating_sub(Self::appetite(round));
        let (traces, slice, control) = (self.traces.split_off(rest), &self.slice, self.control);
        let project = || {
            traces.iter().try_for_each(|saved| {
                let variables = saved.test.addresses.len();
                let mut projection = Projection::new(slice, &mut self.tree, variables);
                saved.run(slice.protocol, &mut projection);
                control.checkpoint()
            })
        };
        // The first proofs are cheap, and no search is then spent on the pairs that they rule out.
        let prove = || match round {
            0 => (self.prover).run(
                slice.protocol,
                &self.setting.machine,
                round,
                ledger,
                control,
            ),
            _ => Ok(()),
        };
        let (projected, proved) = rayon::join(project, prove);
        projected.and(proved)?;
        self.roam(round, ledger)?;
        if round <= LAST_PATROL {
            self.patrol(round, ledger)?;
        }
        Ok(Seeds {
            candidates: (0..self.tree.count()).collect(),
            searches: SEARCHES << round,
        })
    }

    fn distances(&self, seed: usize, points: &[usize]) -> Vec<u32> {
        let state = self.tree.packed(seed);
        let distance = |&pair| self.compass.distance(&self.slice, state, pair);
        points.iter().map(distance).collect()
    }

    fn search(
        &mut self,
        round: u32,
        seed: usize,
        points: &[usize],
    ) -> Result<Option<Search<Path>>, Stopped> {
        self.control.checkpoint()?;
        Ok(Some(self.explore(round, seed, points)))
    }

    fn replay(
        &mut self,
        mut path: Path,
        _open: &[usize],
    ) -> Result<Option<(SavedTest, Vec<usize>)>, Stopped> {
        if path.packets.is_empty() {
            return Ok(None);
        }
        // The long way came from a trace, so it may suit the caches where the short one does not.
        let long = path.clone();
        path.shorten(&self.slice);
        let mut tries = std::iter::repeat_n(&path, REHEARSALS).chain([&long]);
        let staged = tries.find_map(|path| self.rehearse(path));
        // A test that fails before it gets to its pair is a flop too.
        let is_missed = |&pair: &usize| staged.as_ref().is_none_or(|one| one.2.hits(pair) == 0);
        if let Some(pair) = path.goal.pair().filter(is_missed) {
            self.flops[pair] += 1;
        }
        let Some((saved, run, coverage)) = staged else {
            return Ok(None);
        };
        let is_new = |failure: &Failure| self.failures.iter().all(|one| one.1 != *failure);
        if let Some(failure) = run.failure.filter(is_new) {
            self.failures.push((saved.clone(), failure));
            if self.failures.len() >= self.most_failures {
                return Err(Stopped);
            }
        }
        if path.goal != Goal::Failure {
            self.tree.add_path(&self.slice, RESET, &path.packets);
        }
        Ok(Some((saved, coverage.met_points().collect())))
    }

    fn prove(&mut self, round: u32, ledger: &Shared<Self>) -> Result<(), Stopped> {
        let (protocol, machine) = (self.slice.protocol, &self.setting.machine);
        (self.prover).run(protocol, machine, round, ledger, self.control)
    }
}
