//! Turns what a search has found into a short run.
//!
//! The table stores no parents. A shortest path is found by searching again with the levels kept, and
//! then looking through each level for a predecessor, each rank in its own part. A path from
//! depth-first search is cut short by small breadth-first searches, each of which jumps as far along it
//! as it can. Those depend on the path alone, so all ranks arrive at the same run.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Error;
use super::crew::{Crew, together};
use super::expand::Expander;
use super::frontier::{Chunks, Frontier};
use super::model::Move;
use super::nested::Lasso;
use super::space::Space;
use super::worker::Pass;
use crate::control::lock;

/// How many states the first search for a shortcut may reach.
const FIRST_HOP: usize = 1 << 16;
/// The same for all later searches along one path together.
const LATER_HOPS: usize = 1 << 20;
const SHORTENING_ROUNDS: usize = 3;

/// A shortest path from the initial state to one of `goals`, which must be reachable. The table is
/// overwritten.
pub(super) fn shortest(crew: &mut Crew, goals: &[u64]) -> Result<Vec<u64>, Error> {
    let initial = crew.space.initial;
    if goals.contains(&initial) {
        return Ok(vec![initial]);
    }
    crew.clear()?;
    let start = crew.alone(initial);
    let start = crew.visit(start.own)?;
    Ok(trace(crew, start, Pass::Retrace, goals)?.expect("the goal was reached before"))
}

/// A shortest path of at least one step from `frontier` to one of `goals`, through states that are not
/// yet in the table. If there is none, the table has gained all that the frontier reaches.
pub(super) fn trace(
    crew: &mut Crew,
    mut frontier: Frontier,
    pass: Pass,
    goals: &[u64],
) -> Result<Option<Vec<u64>>, Error> {
    let goals: FxHashSet<u64> = goals.iter().copied().collect();
    let mut levels = Vec::new();
    let mut path = loop {
        if frontier.is_empty() {
            return Ok(None);
        }
        levels.push(frontier.own.clone());
        frontier = crew.advance(frontier, pass)?;
        if let Some(goal) = crew.choose(frontier.own.keys().find(|key| goals.contains(key)))? {
            break vec![goal];
        }
    };
    while let Some(level) = levels.pop() {
        path.push(predecessor(crew, &level, path[path.len() - 1])?);
    }
    path.reverse();
    Ok(Some(path))
}

fn predecessor(crew: &mut Crew, level: &Chunks, target: u64) -> Result<u64, Error> {
    let (chunks, control) = (Mutex::new(level.0.iter()), crew.site.control);
    let take = || lock(&chunks).next();
    let record = crew.workers[0].expander.export(&[target]);
    let (&tag, state) = record.split_last().expect("a record ends in its tag");
    let found = together(&mut crew.workers, level.0.len() / 4, |worker, is_over| {
        let mut found = None;
        while let Some(chunk) = take().filter(|_| !is_over.load(Relaxed)) {
            control.checkpoint()?;
            worker.expander.expand_unfolded(chunk, |edge, words| {
                if words[0] == state[0] && edge.target == tag && words == state {
                    found = Some(edge.source);
                    is_over.store(true, Relaxed);
                }
            })?;
        }
        Ok(found)
    })?;
    let found = crew.choose(found.into_iter().flatten().next())?;
    Ok(found.expect("a state has a predecessor in the level before it"))
}

/// A lasso with a stem and a cycle that are no longer. Its stem starts where that of `lasso` does.
pub(super) fn shorten(
    space: &Space,
    expander: &mut Expander,
    lasso: &Lasso,
) -> Result<Lasso, Error> {
    let (stem, cycle) = lasso.states[..lasso.states.len() - 1].split_at(lasso.loop_start);
    let anchor = cycle.iter().position(|&state| space.is_accepting(state));
    let anchor = anchor.expect("the cycle has an accepting state");
    let stem = [stem, &cycle[..=anchor]].concat();
    let cycle = [&cycle[anchor..], &cycle[..=anchor]].concat();
    let cycle = shortcut(expander, cycle, &[])?;
    let stem = match cycle.contains(&stem[0]) {
        true => stem[..1].to_vec(),
        false => shortcut(expander, stem, &cycle)?,
    };
    Ok(Lasso::join(stem, &cycle))
}

impl Lasso {
    /// The lasso of a stem that ends on a cycle, whose first state is repeated at its end.
    pub fn join(mut stem: Vec<u64>, cycle: &[u64]) -> Lasso {
        let loop_start = stem.len() - 1;
        let entry = cycle.iter().position(|&state| state == stem[loop_start]);
        let entry = entry.expect("the stem ends on the cycle");
        stem.extend(cycle[entry + 1..].iter().chain(&cycle[1..=entry]));
        Lasso {
            states: stem,
            loop_start,
        }
    }
}

/// A path of at least one step, from the start of `path` to its end or to one of `other_ends`.
fn shortcut(
    expander: &mut Expander,
    mut path: Vec<u64>,
    other_ends: &[u64],
) -> Result<Vec<u64>, Error> {
    for _ in 0..SHORTENING_ROUNDS {
        let last = path.len() - 1;
        let ends = other_ends.iter().map(|&state| (state, last));
        let ranks: FxHashMap<u64, usize> = path.iter().copied().zip(0..).chain(ends).collect();
        let (mut shorter, mut rank, mut hops) = (vec![path[0]], 0, 0);
        while rank < last {
            let budget = if hops == 0 {
                FIRST_HOP
            } else {
                FIRST_HOP.min(LATER_HOPS / last)
            };
            rank = hop(expander, &mut shorter, &ranks, last, budget)?;
            hops += 1;
        }
        if shorter.len() < path.len() {
            path = shorter;
        }
        if hops == 1 {
            break;
        }
    }
    Ok(path)
}

/// Extends `path` to the state of the highest rank that a search of about `budget` states finds, or
/// to the nearest of rank `last`. Returns that rank.
fn hop(
    expander: &mut Expander,
    path: &mut Vec<u64>,
    ranks: &FxHashMap<u64, usize>,
    last: usize,
    budget: usize,
) -> Result<usize, Error> {
    let start = path[path.len() - 1];
    let (mut parents, mut queue, mut done) = (FxHashMap::default(), vec![start], 0);
    let (mut rank, mut best) = (0, start);
    while done < queue.len() && rank < last && parents.len() <= budget {
        let batch = queue[done..queue.len().min(done + 64)].to_vec();
        done += batch.len();
        expander.expand::<false>(&batch, |edge| {
            parents.entry(edge.target).or_insert_with(|| {
                if let Some(&found) = ranks.get(&edge.target).filter(|&&found| found > rank) {
                    (rank, best) = (found, edge.target);
                }
                queue.push(edge.target);
                edge.source
            });
        })?;
    }
    let earlier = |state: &u64| Some(parents[state]).filter(|&parent| parent != start);
    let backwards: Vec<u64> = std::iter::successors(Some(best), earlier).collect();
    path.extend(backwards.into_iter().rev());
    Ok(rank)
}

/// The move from each state of a path to the next. A move that changes the fairness level in the same
/// way serves fairness as well as any other.
pub(super) fn moves(
    space: &Space,
    expander: &mut Expander,
    path: &[u64],
) -> Result<Vec<Move>, Error> {
    let step = |pair: &[u64]| {
        let mut found = None;
        expander.expand::<false>(&pair[..1], |edge| {
            if edge.target == pair[1] {
                found.get_or_insert(Move {
                    choice: edge.choice,
                    command: edge.command.unwrap_or(0),
                    location: space.location_of(edge.target),
                });
            }
        })?;
        Ok(found.expect("a path follows edges"))
    };
    path.windows(2).map(step).collect()
}
