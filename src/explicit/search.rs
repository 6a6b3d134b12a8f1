//! One search of a product: breadth-first exploration, with early looks for an accepting cycle, and
//! then OWCTY.
//!
//! Exploration is by levels, so the first sighting of a condition is at its least depth. Between
//! levels, each time the states have doubled, every thread spends a small budget on a randomised
//! depth-first search. (Barnat, Brim and Ročkai, "A time-optimal on-the-fly parallel algorithm for
//! model checking of weak LTL properties", ICFEM 2009.)

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::crew::{Crew, News, Site, together};
use super::expand::{Expander, Sighting};
use super::frontier::{Chunks, Frontier};
use super::model::Move;
use super::nested::{Lasso, Nested};
use super::space::Space;
use super::tuning::Setting;
use super::worker::Pass;
use super::{Error, Options, Progress, cycle, owcty, path};

/// A depth-first look expands one state for every so many that have been explored.
const LOOK_RATIO: u64 = 64;
const FIRST_LOOK: u64 = 1 << 12;
/// This bounds the memory of a look.
const LARGEST_LOOK: u64 = 1 << 20;

/// Where an accepting cycle is.
pub(super) enum Cycle {
    /// At the end of a path from the initial state.
    Rooted(Lasso),
    /// Through at least one of these states, each of which can be reached from one of them.
    Among(Frontier),
}

pub(super) struct Search<'space> {
    crew: Crew<'space>,
    options: &'space Options,
    progress: &'space Progress,
    /// For depth-first searches and paths, whose edges are not counted.
    scout: Expander<'space>,
    frontier: Frontier,
    seed: AtomicU64,
    /// The number of states at which to look next.
    next_look: u64,
    /// By watched condition.
    pub sightings: Vec<Option<Sighting>>,
    pub cycle: Option<Cycle>,
}

impl<'space> Search<'space> {
    pub fn new(
        space: &'space Space,
        site: Site<'space>,
        setting: &Setting,
        progress: &'space Progress,
    ) -> Result<Search<'space>, Error> {
        let (mut crew, options) = (Crew::new(space, site, setting, progress)?, site.options);
        Ok(Search {
            frontier: crew.start()?,
            crew,
            options,
            progress,
            scout: Expander::new(space),
            seed: (options.seed ^ (site.cluster.rank() as u64) << 32).into(),
            next_look: FIRST_LOOK,
            sightings: vec![None; space.watched_count],
            cycle: None,
        })
    }

    pub fn is_complete(&self) -> bool {
        self.frontier.is_empty()
    }

    /// Whether the automaton may have kept the search from some state of the model.
    pub fn was_blocked(&mut self) -> Result<bool, Error> {
        let here = self.crew.workers.iter().any(|it| it.expander.was_blocked);
        Ok(self.crew.sum(here.into())? > 0)
    }

    /// Explores one more level.
    pub fn advance(&mut self) -> Result<(), Error> {
        let frontier = std::mem::take(&mut self.frontier);
        self.frontier = self.crew.advance(frontier, Pass::Explore)?;
        self.progress.depth.fetch_add(1, Relaxed);
        for sighting in self.crew.sightings.drain(..) {
            self.sightings[sighting.condition].get_or_insert(sighting);
        }
        let may_look = !self.options.exhaustive && self.options.depth.is_none();
        let states = self.progress.states.load(Relaxed);
        if self.cycle.is_some() || !self.crew.space.has_accepting_component() {
            return Ok(());
        }
        if let Some(state) = self.crew.self_loop {
            self.cycle = Some(Cycle::Among(self.crew.alone(state)));
        } else if may_look && states >= self.next_look && !self.is_complete() {
            self.next_look = 2 * states;
            let lasso = self.look(None, FIRST_LOOK + self.fair_budget())?;
            self.cycle = lasso.map(Cycle::Rooted);
        }
        Ok(())
    }

    /// Settles whether there is an accepting cycle, once exploration is complete.
    pub fn conclude(&mut self) -> Result<(), Error> {
        if self.cycle.is_none() && self.crew.space.has_accepting_component() {
            let survivors = owcty::eliminate(&mut self.crew)?;
            self.cycle = (!survivors.is_empty()).then_some(Cycle::Among(survivors));
        }
        Ok(())
    }

    /// What a look may cost a rank, beside its share of the states so far.
    fn fair_budget(&self) -> u64 {
        self.progress.states.load(Relaxed) / LOOK_RATIO / self.crew.site.cluster.ranks() as u64
    }

    /// The shortest lasso that any thread of any rank finds, from its rank's `roots` or else from the
    /// initial state.
    fn look(&mut self, roots: Option<&Chunks>, budget: u64) -> Result<Option<Lasso>, Error> {
        let (space, site, budget) = (self.crew.space, self.crew.site, budget.min(LARGEST_LOOK));
        let initial = Chunks::from_iter([space.initial]);
        let lassos = together(&mut self.crew.workers, usize::MAX, |_, _| {
            let (mut expander, seed) = (Expander::new(space), self.seed.fetch_add(1, Relaxed));
            let search = Nested::new(space, &mut expander, site.control, seed, budget);
            search.search(roots.unwrap_or(&initial).keys())
        })?;
        let own = lassos
            .into_iter()
            .flatten()
            .min_by_key(|it| it.states.len());
        let lengths = self
            .crew
            .gather(own.iter().map(|it| it.states.len() as u64).collect())?;
        let finders = (0..lengths.len()).filter(|&rank| !lengths[rank].is_empty());
        let Some(winner) = finders.min_by_key(|&rank| lengths[rank][0]) else {
            return Ok(None);
        };
        let news = own
            .filter(|_| winner == site.cluster.rank())
            .map(|lasso| News {
                numbers: vec![lasso.loop_start as u64],
                states: lasso.states,
            });
        let News { numbers, states } = self
            .crew
            .share(news.unwrap_or_default())?
            .swap_remove(winner);
        let loop_start = numbers[0] as usize;
        Ok(Some(Lasso { states, loop_start }))
    }

    /// The moves of a shortest run to a sighting, the last of which gives only its inputs. This ends
    /// the search.
    pub fn run_to(&mut self, sighting: Sighting) -> Result<Vec<Move>, Error> {
        let states = path::shortest(&mut self.crew, &[sighting.state])?;
        let mut moves = path::moves(self.crew.space, &mut self.scout, &states)?;
        moves.push(Move {
            choice: sighting.choice,
            ..Move::default()
        });
        Ok(moves)
    }

    /// The moves of a short lasso, and the step at which its cycle starts. This ends the search.
    pub fn lasso(&mut self, cycle: Cycle) -> Result<(Vec<Move>, usize), Error> {
        let lasso = match cycle {
            Cycle::Rooted(lasso) => path::shorten(self.crew.space, &mut self.scout, &lasso)?,
            Cycle::Among(survivors) => self.lasso_among(survivors)?,
        };
        let moves = path::moves(self.crew.space, &mut self.scout, &lasso.states)?;
        Ok((moves, lasso.loop_start))
    }

    /// Tries the cheap ways first, which one thread can take alone.
    fn lasso_among(&mut self, survivors: Frontier) -> Result<Lasso, Error> {
        let (space, budget) = (self.crew.space, self.fair_budget());
        if survivors.total > 1
            && let Some(lasso) = self.look(None, budget)?
        {
            return path::shorten(space, &mut self.scout, &lasso);
        }
        let cycle = match self.look(Some(&survivors.own), 4 * budget)? {
            Some(lasso) => {
                let mut lasso = path::shorten(space, &mut self.scout, &lasso)?;
                lasso.states.split_off(lasso.loop_start)
            }
            None => cycle::through(&mut self.crew, survivors)?,
        };
        Ok(Lasso::join(path::shortest(&mut self.crew, &cycle)?, &cycle))
    }
}
