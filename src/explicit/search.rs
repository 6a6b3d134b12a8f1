//! One search of a product: breadth-first exploration, with early looks for an accepting cycle, and
//! then OWCTY.
//!
//! Exploration is by levels, so the first sighting of a condition is at its least depth. Between
//! levels, each time the states have doubled, every thread spends a small budget on a randomised
//! depth-first search. (Barnat, Brim and Ročkai, "A time-optimal on-the-fly parallel algorithm for
//! model checking of weak LTL properties", ICFEM 2009.)

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::crew::{Crew, Frontier, Pass, together};
use super::expand::{Expander, Sighting};
use super::model::Move;
use super::nested::{Lasso, Nested};
use super::space::Space;
use super::{Error, Options, Progress, owcty, path};
use crate::control::Control;

/// A depth-first look expands one state for every so many that have been explored.
const LOOK_RATIO: u64 = 64;
const FIRST_LOOK: u64 = 1 << 12;
/// This bounds the memory of a look.
const LARGEST_LOOK: u64 = 1 << 20;

/// Where an accepting cycle is.
pub(super) enum Cycle {
    /// At the end of a path from the initial state.
    Rooted(Lasso),
    /// Through at least one of these states.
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
        options: &'space Options,
        progress: &'space Progress,
        control: &'space Control,
    ) -> Result<Search<'space>, Error> {
        let mut crew = Crew::new(space, options.jobs.get(), control)?;
        progress.restart();
        Ok(Search {
            frontier: crew.start()?,
            crew,
            options,
            progress,
            scout: Expander::new(space),
            seed: options.seed.into(),
            next_look: FIRST_LOOK,
            sightings: vec![None; space.watched_count],
            cycle: None,
        })
    }

    pub fn is_complete(&self) -> bool {
        self.frontier.is_empty()
    }

    /// Whether the automaton may have kept the search from some state of the model.
    pub fn was_blocked(&self) -> bool {
        self.crew.workers.iter().any(|it| it.expander.was_blocked)
    }

    /// Explores one more level.
    pub fn advance(&mut self) -> Result<(), Error> {
        let frontier = std::mem::take(&mut self.frontier);
        self.frontier = self.crew.advance(frontier, Pass::Explore, self.progress)?;
        self.progress.depth.fetch_add(1, Relaxed);
        for sighting in self.crew.take_sightings() {
            self.sightings[sighting.condition].get_or_insert(sighting);
        }
        let may_look = !self.options.exhaustive && self.options.depth.is_none();
        let states = self.progress.states.load(Relaxed);
        if self.cycle.is_some() || !self.crew.space.has_accepting_component() {
            return Ok(());
        }
        if let Some(state) = self.crew.self_loop() {
            self.cycle = Some(Cycle::Among(Frontier(vec![vec![state]])));
        } else if may_look && states >= self.next_look && !self.is_complete() {
            self.next_look = 2 * states;
            self.cycle = self
                .look(FIRST_LOOK + states / LOOK_RATIO)?
                .map(Cycle::Rooted);
        }
        Ok(())
    }

    /// Settles whether there is an accepting cycle, once exploration is complete.
    pub fn conclude(&mut self) -> Result<(), Error> {
        if self.cycle.is_none() && self.crew.space.has_accepting_component() {
            let survivors = owcty::eliminate(&mut self.crew, self.progress)?;
            self.cycle = (!survivors.is_empty()).then_some(Cycle::Among(survivors));
        }
        Ok(())
    }

    fn look(&mut self, budget: u64) -> Result<Option<Lasso>, Error> {
        let (space, control, budget) =
            (self.crew.space, self.crew.control, budget.min(LARGEST_LOOK));
        let lassos = together(&mut self.crew.workers, usize::MAX, |_, _| {
            let (mut expander, seed) = (Expander::new(space), self.seed.fetch_add(1, Relaxed));
            Nested::new(space, &mut expander, control, seed, budget).search([space.initial])
        })?;
        Ok(lassos
            .into_iter()
            .flatten()
            .min_by_key(|it| it.states.len()))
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
        let (space, control) = (self.crew.space, self.crew.control);
        let states = self.progress.states.load(Relaxed);
        let lasso = match cycle {
            Cycle::Rooted(lasso) => path::shorten(space, &mut self.scout, &lasso)?,
            Cycle::Among(survivors) => match self
                .look(states / LOOK_RATIO * u64::from(survivors.len() > 1))?
            {
                Some(lasso) => path::shorten(space, &mut self.scout, &lasso)?,
                None => {
                    let search =
                        Nested::new(space, &mut self.scout, control, self.options.seed, u64::MAX);
                    let lasso = search.search(survivors.0.into_iter().flatten())?;
                    let lasso = lasso.expect("a cycle passes through a survivor");
                    let lasso = path::shorten(space, &mut self.scout, &lasso)?;
                    let cycle = &lasso.states[lasso.loop_start..];
                    Lasso::join(path::shortest(&mut self.crew, cycle)?, cycle)
                }
            },
        };
        let moves = path::moves(space, &mut self.scout, &lasso.states)?;
        Ok((moves, lasso.loop_start))
    }
}
