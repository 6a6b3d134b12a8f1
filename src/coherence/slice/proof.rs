//! Proves pairs unreachable, by visiting every state of a slice that over-approximates the machine.
//!
//! One exploration serves all pairs. It starts from hopeful assumptions about rivals, names and
//! acknowledgements, checks each in every state, and starts again without any that fails.
//!
//! Invariant: a [`Proof`] comes only from an exploration that reached its fixed point with every
//! assumption intact. It covers any number of addresses and queues of any length.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::others::Habits;
use super::rivals::Rivals;
use super::{Counting, Effect, Packet, Request, Slice, State};
use crate::coherence::node::Nodes;
use crate::coherence::protocol::{PairId, Protocol};
use crate::coherence::simulator::Machine;
use crate::control::{Control, Stopped};

/// With more packets than this in view, some queue is taken to grow without end.
const MOST_PACKETS: usize = 32;
/// The states to spend on finding which facts about rivals a search should respect.
const GLANCE: usize = 20_000;

/// What is in view, and so for how many cores a proof holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// One core's controllers, to which anything may be sent at any time. Any number of cores.
    OneCore,
    /// The shared controllers, likewise.
    Shared,
    /// The shared controllers and two cores, with an agent for the others. Any number of cores.
    TwoAndOthers,
    /// A whole machine of just this many cores, fewer than [`OTHER`](super::OTHER).
    Exactly(u8),
}

/// A fixed point, and the pairs that it excludes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proof {
    pub unreachable: Vec<PairId>,
    pub states: usize,
    /// What was assumed, and checked in every state.
    pub lemmas: Vec<String>,
}

/// Why there is no proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abandoned {
    /// Each pair is met in the slice, or is out of view, or some queue grows without end.
    Hopeless,
    /// More states might do.
    Budget,
    Stopped,
}

impl From<Stopped> for Abandoned {
    fn from(_: Stopped) -> Self {
        Abandoned::Stopped
    }
}

impl Scope {
    fn slice<'a>(self, protocol: &'a Protocol, machine: &Machine) -> Slice<'a> {
        let (cores, counting) = match self {
            Scope::OneCore => (1, Counting::Free),
            Scope::Shared => (0, Counting::Free),
            Scope::TwoAndOthers => (2, Counting::Ledger),
            Scope::Exactly(cores) => (cores, Counting::Exact(cores.into())),
        };
        let mut slice = Slice {
            protocol,
            nodes: Nodes::new(protocol, cores.into()),
            cores,
            has_others: !matches!(self, Scope::Exactly(_)),
            shows_shared: self != Scope::OneCore,
            is_concrete: false,
            outward: None,
            counting,
            rivals: Rivals::hoped(protocol, machine),
        };
        if self == Scope::TwoAndOthers {
            let receivers = slice.foreign_packets().into_iter().map(|packet| packet.to);
            let outward = receivers.filter(|&node| slice.is_private(node));
            slice.outward = Some(outward.map(|node| node.controller).unique().collect());
        }
        slice
    }

    fn shows(self, protocol: &Protocol, pair: PairId) -> bool {
        let is_private = protocol.controller(protocol.pairs[pair].controller).private;
        self != if is_private {
            Scope::Shared
        } else {
            Scope::OneCore
        }
    }
}

/// Finds which of `pairs` no test can meet on this machine, within a `budget` of states.
pub fn prove(
    protocol: &Protocol,
    machine: &Machine,
    scope: Scope,
    pairs: &[PairId],
    budget: usize,
    control: &Control,
) -> Result<Proof, Abandoned> {
    let mut slice = scope.slice(protocol, machine);
    let is_open = |pair| pairs.contains(&pair) && scope.shows(protocol, pair);
    let is_open: Vec<bool> = (0..protocol.pairs.len()).map(is_open).collect();
    let (is_open, states) = settle(&mut slice, Some(is_open), budget, control)?;
    let mut lemmas = slice.describe_rivals();
    if slice.counting == Counting::Ledger {
        lemmas.push("No core acknowledges twice, or without being counted.".into());
    }
    if let Some(outward) = slice.outward.filter(|outward| !outward.is_empty()) {
        let mut names = outward.iter().map(|&one| &protocol.controller(one).name);
        let names = names.join(" and ");
        lemmas.push(format!(
            "No core knows of another whose line is stable in its {names}."
        ));
    }
    Ok(Proof {
        unreachable: (0..is_open.len()).filter(|&pair| is_open[pair]).collect(),
        states,
        lemmas,
    })
}

/// The facts about rivals that a look at one core does not refute. They only guide searches.
pub(super) fn plausible_rivals(protocol: &Protocol, machine: &Machine) -> Rivals {
    let mut slice = Scope::OneCore.slice(protocol, machine);
    let _ = settle(&mut slice, None, GLANCE, &Control::default());
    slice.rivals
}

/// Weakens the assumptions of a slice until they hold. Returns which pairs are still open, and the
/// number of states. Given pairs to watch, it gives up once all have been met.
fn settle(
    slice: &mut Slice,
    is_open: Option<Vec<bool>>,
    budget: usize,
    control: &Control,
) -> Result<(Vec<bool>, usize), Abandoned> {
    loop {
        let count = |is_open: &Vec<bool>| is_open.iter().filter(|&&one| one).count();
        let mut exploration = Exploration {
            slice,
            foreign: &slice.foreign_packets(),
            open: is_open.as_ref().map_or(usize::MAX, count),
            is_open: is_open.clone().unwrap_or_default(),
            seen: FxHashSet::default(),
            states: Vec::new(),
            habits: Habits::default(),
            dependants: Vec::new(),
            changed: FxHashSet::default(),
            rivals: slice.rivals.clone(),
            is_balanced: true,
            forgets: true,
        };
        exploration.run(budget, control)?;
        if exploration.is_intact() {
            return Ok((exploration.is_open, exploration.states.len()));
        }
        let (is_balanced, forgets) = (exploration.is_balanced, exploration.forgets);
        slice.rivals = exploration.rivals;
        slice.outward.take_if(|_| !forgets);
        if !is_balanced {
            slice.counting = Counting::Free;
        }
    }
}

struct Exploration<'a> {
    slice: &'a Slice<'a>,
    foreign: &'a [Packet],
    /// By pair: whether it is watched, and has not been met.
    is_open: Vec<bool>,
    open: usize,
    seen: FxHashSet<Arc<[u64]>>,
    /// In the order of finding, which is also that of expanding.
    states: Vec<Arc<[u64]>>,
    habits: Habits,
    /// By surroundings: the expanded states that a new habit there would affect.
    dependants: Vec<Vec<u32>>,
    /// The surroundings with habits that some of those states have not seen.
    changed: FxHashSet<u32>,
    /// The assumptions that have held so far.
    rivals: Rivals,
    is_balanced: bool,
    forgets: bool,
}

impl Exploration<'_> {
    fn is_intact(&self) -> bool {
        self.is_balanced && self.forgets && self.rivals == self.slice.rivals
    }

    /// Returns at the fixed point, or as soon as an assumption fails.
    fn run(&mut self, budget: usize, control: &Control) -> Result<(), Abandoned> {
        self.add(&self.slice.initial());
        let (mut expanded, mut stale) = (0, Vec::<u32>::new());
        while self.is_intact() {
            control.checkpoint()?;
            if self.open == 0 {
                return Err(Abandoned::Hopeless);
            } else if self.states.len() > budget {
                return Err(Abandoned::Budget);
            } else if let Some(number) = stale.pop() {
                let state = self.slice.unpack(&self.states[number as usize]);
                let surroundings = self.surroundings(&state);
                self.hear_others(&state, surroundings);
            } else if expanded < self.states.len() {
                self.expand(expanded as u32)?;
                expanded += 1;
            } else if self.changed.is_empty() {
                break;
            } else {
                for surroundings in self.changed.drain() {
                    stale.extend(&self.dependants[surroundings as usize]);
                }
                stale.sort_unstable();
                stale.dedup();
            }
        }
        Ok(())
    }

    fn add(&mut self, state: &State) {
        let words = self.slice.canonical(state);
        if !self.seen.contains(&words[..]) {
            let words: Arc<[u64]> = words[..].into();
            self.seen.insert(words.clone());
            self.states.push(words);
        }
    }

    /// None if the agent learns nothing, and may send anything.
    fn surroundings(&mut self, state: &State) -> Option<[u32; 2]> {
        let learns = self.slice.has_others && self.slice.cores == 2;
        learns.then(|| self.habits.surroundings(self.slice, state))
    }

    fn expand(&mut self, number: u32) -> Result<(), Abandoned> {
        let slice = self.slice;
        let state = slice.unpack(&self.states[number as usize]);
        if state.packets.len() > MOST_PACKETS {
            return Err(Abandoned::Hopeless);
        }
        if state.requests.contains(&Request::Unruly) {
            self.rivals.forget_requests();
        }
        self.forgets &= slice.outward.is_none() || slice.forgets_those_at_rest(&state);
        let surroundings = self.surroundings(&state);
        for one in surroundings.into_iter().flatten() {
            let least = self.dependants.len().max(one as usize + 1);
            self.dependants.resize_with(least, Vec::new);
            self.dependants[one as usize].push(number);
        }
        for packet in &slice.offers(&state) {
            if let Some(surroundings) = surroundings {
                (self.changed).extend(self.habits.learn(slice, &state, surroundings, packet));
            }
            for split in slice.splits(&state, packet) {
                slice.effects(&state, packet, split, &mut |effect| {
                    self.record(&state, packet, effect)
                });
            }
        }
        self.hear_others(&state, surroundings);
        Ok(())
    }

    fn hear_others(&mut self, state: &State, surroundings: Option<[u32; 2]>) {
        let slice = self.slice;
        for packet in self.foreign {
            for split in slice.splits(state, packet) {
                if surroundings
                    .is_none_or(|both| self.habits.allow(slice, state, both, packet, split))
                {
                    slice.effects(state, packet, split, &mut |effect| {
                        self.record(state, packet, effect)
                    });
                }
            }
        }
    }

    fn record(&mut self, state: &State, packet: &Packet, effect: Effect) {
        if let Effect::LacksRoom(pair) | Effect::Fires { pair, .. } = effect
            && self.slice.protocol.pairs[pair].allocates()
        {
            self.slice.check_wanting(state, packet, &mut self.rivals);
        }
        if let Effect::Stalls(pair) | Effect::Fires { pair, .. } = effect
            && let Some(is_open) = self.is_open.get_mut(pair)
        {
            self.open -= usize::from(std::mem::take(is_open));
        }
        match effect {
            // The simulator stops at a second writer or an undefined pair, so no run goes on.
            Effect::Fires { next, .. }
                if self.slice.has_rival_writer(&next, packet.to.controller) => {}
            Effect::Undefined | Effect::Stalls(_) | Effect::LacksRoom(_) => {}
            Effect::Fires { next, .. } => self.add(&next),
            Effect::Unbalanced => self.is_balanced = false,
        }
    }
}
