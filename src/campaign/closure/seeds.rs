//! States to search from, and how the traces of a large machine are projected onto a slice.
//!
//! Each line of a trace is shadowed by a slice with three cores. While no more than three real cores
//! use the line, the shadow takes exactly their steps. Beyond that, a core that starts a request
//! takes over the place of one that has finished, and if all places are busy it is left out.
//!
//! Invariant: a shadow only takes steps of the slice, so every seed is reachable from reset by a
//! path that is known, and the shortest known is kept.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::coherence::node::Node;
use crate::coherence::protocol::{Action, PairId, REPLACE};
use crate::coherence::simulator::{Message, Observer};
use crate::coherence::slice::{Effect, Packet, Request, Slice, State};

/// The seed that every line starts in.
pub const RESET: usize = 0;
/// The cores of a slice that shadow real ones. Any others are left for searches to bring in.
const PLACES: usize = 3;
/// The most messages to deliver so that a shadow catches up with its core.
const CATCH_UP: usize = 32;

struct Seed {
    state: Arc<[u64]>,
    /// The seed before, and the step from it.
    origin: Option<(usize, Packet)>,
    depth: usize,
}

/// A tree of states.
pub struct Tree {
    seeds: Vec<Seed>,
    numbers: FxHashMap<Arc<[u64]>, usize>,
    /// By pair: the seeds that were first reached by firing it.
    pub after: Vec<Vec<usize>>,
}

impl Tree {
    pub fn new(slice: &Slice) -> Self {
        let state: Arc<[u64]> = slice.initial().pack()[..].into();
        Tree {
            numbers: FxHashMap::from_iter([(state.clone(), RESET)]),
            seeds: vec![Seed {
                state,
                origin: None,
                depth: 0,
            }],
            after: vec![Vec::new(); slice.protocol.pairs.len()],
        }
    }

    pub fn count(&self) -> usize {
        self.seeds.len()
    }

    pub fn state(&self, slice: &Slice, seed: usize) -> State {
        slice.unpack(self.packed(seed))
    }

    pub fn packed(&self, seed: usize) -> &[u64] {
        &self.seeds[seed].state
    }

    /// The steps from reset.
    pub fn path(&self, seed: usize) -> Vec<Packet> {
        let origins =
            std::iter::successors(self.seeds[seed].origin, |one| self.seeds[one.0].origin);
        let mut path: Vec<Packet> = origins.map(|origin| origin.1).collect();
        path.reverse();
        path
    }

    /// Adds the states along a path from a seed, and returns the last.
    pub fn add_path(&mut self, slice: &Slice, seed: usize, path: &[Packet]) -> usize {
        let mut at = (seed, self.state(slice, seed));
        for packet in path {
            self.advance(slice, &mut at, packet);
        }
        at.0
    }

    /// Moves on by a packet that is on offer, if it fires a row and nothing goes wrong.
    fn advance(&mut self, slice: &Slice, at: &mut (usize, State), packet: &Packet) -> bool {
        let Effect::Fires {
            pair,
            next,
            is_wrong: false,
        } = slice.effect(&at.1, packet)
        else {
            return false;
        };
        if slice.has_rival_writer(&next, packet.to.controller) {
            return false;
        }
        let (origin, depth) = (Some((at.0, *packet)), self.seeds[at.0].depth + 1);
        let words = next.pack();
        let number = self.numbers.get(&words[..]).copied().unwrap_or_else(|| {
            let (number, state) = (self.seeds.len(), Arc::<[u64]>::from(&words[..]));
            self.numbers.insert(state.clone(), number);
            self.after[pair].push(number);
            self.seeds.push(Seed {
                state,
                origin,
                depth,
            });
            number
        });
        // A seed is always deeper than its origin, so this makes no cycle.
        let seed = &mut self.seeds[number];
        if depth < seed.depth {
            (seed.origin, seed.depth) = (origin, depth);
        }
        *at = (number, next);
        true
    }
}

#[derive(Clone, Copy, Default)]
struct Place {
    core: Option<u8>,
    /// Whether that core has a request for the line under way.
    is_busy: bool,
    last_used: u64,
}

#[derive(Clone)]
struct Shadow {
    at: (usize, State),
    places: [Place; PLACES],
}

/// Watches a run, and adds the states of its shadows to a tree.
pub struct Projection<'a> {
    slice: &'a Slice<'a>,
    tree: &'a mut Tree,
    /// By variable.
    shadows: Vec<Shadow>,
}

impl<'a> Projection<'a> {
    pub fn new(slice: &'a Slice<'a>, tree: &'a mut Tree, variables: usize) -> Self {
        let shadow = Shadow {
            at: (RESET, slice.initial()),
            places: Default::default(),
        };
        Projection {
            slice,
            tree,
            shadows: vec![shadow; variables],
        }
    }
}

impl Shadow {
    /// Finds a place for a core that starts a request, and finishes what was left undone there.
    fn seat(&mut self, slice: &Slice, tree: &mut Tree, core: u8, time: u64) {
        let places = self.places.iter_mut().zip(0..slice.cores);
        let usable = places.filter(|(place, _)| place.core == Some(core) || !place.is_busy);
        let order = |place: &Place| {
            (
                place.core != Some(core),
                place.core.is_some(),
                place.last_used,
            )
        };
        let Some((place, index)) = usable.min_by_key(|(place, _)| order(place)) else {
            return;
        };
        *place = Place {
            core: Some(core),
            is_busy: true,
            last_used: time,
        };
        for _ in 0..CATCH_UP {
            if self.at.1.requests[usize::from(index)] == Request::None
                || !self.take_any(slice, tree, |packet| !packet.is_local())
            {
                break;
            }
        }
    }

    fn take_any(&mut self, slice: &Slice, tree: &mut Tree, fits: impl Fn(&Packet) -> bool) -> bool {
        let offers = slice.offers(&self.at.1);
        let mut fitting = offers.iter().filter(|packet| fits(packet));
        fitting.any(|packet| tree.advance(slice, &mut self.at, packet))
    }

    fn image(&self, slice: &Slice, node: Node) -> Option<Node> {
        if !slice.is_private(node) {
            return Some(node);
        }
        let core = (self.places.iter()).position(|place| place.core == Some(node.core))? as u8;
        Some(Node { core, ..node })
    }
}

impl Observer for Projection<'_> {
    fn met(&mut self, time: u64, pair: PairId, message: &Message) {
        let (slice, tree) = (self.slice, &mut *self.tree);
        let row = &slice.protocol.pairs[pair];
        if row.stalls {
            return;
        }
        let shadow = &mut self.shadows[usize::from(message.variable)];
        if message.kind < REPLACE {
            shadow.seat(slice, tree, message.to.core, time);
        }
        let Some(to) = shadow.image(slice, message.to) else {
            return;
        };
        if let Some(from) = shadow.image(slice, message.from) {
            let is_same = |one: &Packet| (one.to, one.from, one.kind) == (to, from, message.kind);
            // A shadow that has missed a core may have been given another answer than the line.
            if !shadow.take_any(slice, tree, is_same) && message.kind > REPLACE {
                shadow.take_any(slice, tree, |one| one.to == to && !one.is_local());
            }
        }
        if (row.actions.iter()).any(|action| matches!(action, Action::Complete)) {
            shadow.places[usize::from(to.core)].is_busy = false;
        }
    }
}
