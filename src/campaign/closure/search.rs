//! Bounded breadth-first search of a slice, for holes and for failures, and the choice of where to
//! start it.
//!
//! Invariant: a search that reports `steps` has tried every sequence of that many from its seed.

use rustc_hash::FxHashSet;

use crate::closure::Search;
use crate::coherence::protocol::{PairId, Protocol, StateId};
use crate::coherence::slice::{Effect, Packed, Packet, Slice, State};

/// The distance of a state that no rows lead from to another.
const FAR: u32 = 64;
/// What it adds to a distance that no message for the pair is on its way.
const UNSENT: u32 = 3;

/// What a path leads to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Pair(PairId),
    /// An undefined pair, a store into stale data, a second writer or a deadlock.
    Failure,
}

impl Goal {
    pub fn pair(self) -> Option<PairId> {
        match self {
            Goal::Pair(pair) => Some(pair),
            Goal::Failure => None,
        }
    }
}

/// Steps of a slice, of which the last reaches a goal.
#[derive(Clone)]
pub struct Path {
    pub goal: Goal,
    pub packets: Vec<Packet>,
}

/// The pair that an offer meets, and the state after it. A stall leaves none, and a failure no pair.
#[expect(clippy::large_enum_variant, reason = "it is never stored")]
pub enum Step {
    Meets(PairId, Option<State>),
    Fails,
    Waits,
}

pub fn step(slice: &Slice, state: &State, packet: &Packet) -> Step {
    match slice.effect(state, packet) {
        Effect::Stalls(pair) => Step::Meets(pair, None),
        Effect::Fires {
            pair,
            next,
            is_wrong: false,
        } if !slice.has_rival_writer(&next, packet.to.controller) => Step::Meets(pair, Some(next)),
        Effect::LacksRoom(_) => Step::Waits,
        _ => Step::Fails,
    }
}

/// Whether work is under way, and none of it can go on without a new request or replacement.
fn is_deadlocked(slice: &Slice, state: &State) -> bool {
    let stalls = |packet| matches!(slice.effect(state, packet), Effect::Stalls(_));
    slice.is_busy(state)
        && slice
            .offers(state)
            .iter()
            .all(|one| one.is_local() || stalls(one))
}

/// Searches from `start` until it has seen `budget` states. The paths lead from there.
pub fn explore(slice: &Slice, start: &State, pairs: &[PairId], budget: usize) -> Search<Path> {
    let mut is_wanted = vec![false; slice.protocol.pairs.len()];
    pairs.iter().for_each(|&pair| is_wanted[pair] = true);
    let mut seen: FxHashSet<Box<[u64]>> = FxHashSet::from_iter([slice.canonical(start)[..].into()]);
    let mut found: Vec<(Packed, Option<(usize, Packet)>)> = vec![(start.pack(), None)];
    let (mut ends, mut has_failure) = (Vec::new(), false);
    let (mut steps, mut level_end, mut number) = (0, 1, 0);
    while number < found.len() && found.len() < budget {
        let state = slice.unpack(&found[number].0);
        let mut can_go_on = false;
        for packet in slice.offers(&state) {
            let step = step(slice, &state, &packet);
            can_go_on |= !packet.is_local() && !matches!(step, Step::Meets(_, None));
            match step {
                Step::Meets(pair, next) => {
                    if std::mem::take(&mut is_wanted[pair]) {
                        ends.push((Goal::Pair(pair), number, Some(packet)));
                    }
                    if let Some(next) = next {
                        let words = slice.canonical(&next);
                        if !seen.contains(&words[..]) {
                            seen.insert(words[..].into());
                            found.push((next.pack(), Some((number, packet))));
                        }
                    }
                }
                Step::Fails if !std::mem::replace(&mut has_failure, true) => {
                    ends.push((Goal::Failure, number, Some(packet)))
                }
                Step::Fails | Step::Waits => {}
            }
        }
        if !can_go_on && slice.is_busy(&state) && !std::mem::replace(&mut has_failure, true) {
            ends.push((Goal::Failure, number, None));
        }
        number += 1;
        if number == level_end {
            (steps, level_end) = (steps + 1, found.len());
        }
    }
    let paths = ends.into_iter().map(|(goal, number, last)| {
        let origins = std::iter::successors(found[number].1, |origin| found[origin.0].1);
        let mut packets: Vec<Packet> = last.into_iter().chain(origins.map(|one| one.1)).collect();
        packets.reverse();
        (goal.pair(), Path { goal, packets })
    });
    Search {
        paths: paths.collect(),
        steps,
    }
}

impl Path {
    /// Drops every step that the goal does not need, with those that cannot happen without it.
    pub fn shorten(&mut self, slice: &Slice) {
        let Path { goal, packets } = self;
        if let Some(taken) = follow(slice, slice.initial(), packets, *goal) {
            *packets = taken;
        }
        let mut length = usize::MAX;
        while packets.len() < std::mem::replace(&mut length, packets.len()) {
            let (mut state, mut kept) = (slice.initial(), 0);
            while let [first, rest @ ..] = &packets[kept..] {
                if let Some(taken) = follow(slice, state.clone(), rest, *goal) {
                    packets.splice(kept.., taken);
                } else if let Step::Meets(_, Some(next)) = step(slice, &state, first) {
                    (state, kept) = (next, kept + 1);
                } else {
                    break;
                }
            }
        }
    }
}

/// Takes those of some steps that are on offer in their turn, and gives them if they reach a goal.
fn follow(slice: &Slice, mut state: State, steps: &[Packet], goal: Goal) -> Option<Vec<Packet>> {
    let mut taken = Vec::with_capacity(steps.len());
    for wanted in steps {
        let Some(packet) = slice.offer_like(&state, wanted) else {
            continue;
        };
        taken.push(packet);
        match step(slice, &state, &packet) {
            Step::Meets(pair, _) if goal == Goal::Pair(pair) => return Some(taken),
            Step::Meets(_, Some(next)) => state = next,
            Step::Meets(_, None) | Step::Waits => drop(taken.pop()),
            Step::Fails => return (goal == Goal::Failure).then_some(taken),
        }
    }
    (goal == Goal::Failure && is_deadlocked(slice, &state)).then_some(taken)
}

/// Guesses how far states are from pairs, from the tables alone.
pub struct Compass {
    /// By pair, then by state of its controller: the fewest rows from there to the pair's state.
    rows: Vec<Vec<u32>>,
}

impl Compass {
    pub fn new(protocol: &Protocol) -> Self {
        let towards = |controller, goal: StateId| {
            let mut rows = vec![FAR; protocol.controller(controller).states.len()];
            rows[usize::from(goal)] = 0;
            let mut pending = std::collections::VecDeque::from([goal]);
            while let Some(next) = pending.pop_front() {
                let pairs = protocol.pairs.iter();
                for pair in pairs.filter(|one| (one.controller, one.next) == (controller, next)) {
                    let through = rows[usize::from(next)] + 1;
                    if through < rows[usize::from(pair.state)] {
                        rows[usize::from(pair.state)] = through;
                        pending.push_back(pair.state);
                    }
                }
            }
            rows
        };
        let pairs = protocol.pairs.iter();
        Compass {
            rows: pairs
                .map(|pair| towards(pair.controller, pair.state))
                .collect(),
        }
    }

    /// From a packed state.
    pub fn distance(&self, slice: &Slice, words: &[u64], pair: PairId) -> u32 {
        let row = &slice.protocol.pairs[pair];
        let table = slice.protocol.controller(row.controller);
        let kinds = &table.event(row.event).messages;
        let (sites, packets) = slice.parts(words);
        let sites = sites.zip(&slice.nodes.all);
        let instances = sites.filter(|(_, node)| node.controller == row.controller);
        let distances = instances.map(|(site, &node)| {
            let is_coming = |packet: Packet| packet.to == node && kinds.contains(&packet.kind);
            let is_unsent = !packets.clone().any(is_coming);
            self.rows[pair][usize::from(site.state)] + u32::from(is_unsent) * UNSENT
        });
        distances.min().unwrap_or(FAR)
    }
}
