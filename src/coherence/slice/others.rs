//! The "other cores" agent: all that is out of view, as a source of messages.
//!
//! In the manner of Chou, Mannava and Park (FMCAD 2004), the agent has no state. Where they
//! restrain it by lemmas written by hand, here two cores are in view and the agent may send only
//! what one of them has been seen to send, in surroundings that look the same. That is view
//! abstraction (Abdulla, Haziza and Holík, VMCAI 2013), with any number of cores.
//!
//! Invariant: let a real core `c` have a message ready, while `a` and `b` are in view. The views of
//! `(a, c)` and `(b, c)` are explored too, so the agent learns to send it in the view of `(a, b)`.

use std::collections::BTreeSet;

use itertools::iproduct;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::firing::ANNOUNCED;
use super::{Counting, OTHER, Packet, Slice, State};
use crate::coherence::node::{Node, members};
use crate::coherence::protocol::Action;

/// Where a requester that is out of view stands in the sets of a line.
#[derive(Clone, Copy, Default)]
pub(super) struct Split {
    pub region: u8,
    /// Whether further cores out of view are in that region.
    pub leaves_more: bool,
}

/// A message from another core, as one core in view would see it.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Habit {
    controllers: [u8; 2],
    kind: u8,
    region: u8,
    /// Whether any core but the sender and the one in view is in that region.
    is_crowded: bool,
    counts_viewer: bool,
}

/// What the agent has learnt to do in each of the surroundings, which are the shared controllers
/// and one core.
#[derive(Default)]
pub(super) struct Habits {
    numbers: FxHashMap<Box<[u64]>, u32>,
    known: Vec<Vec<Habit>>,
}

impl Slice<'_> {
    /// Every message that any row could send into view from outside.
    pub(super) fn foreign_packets(&self) -> Vec<Packet> {
        let mut sends = BTreeSet::new();
        for pair in &self.protocol.pairs {
            sends.extend(pair.actions.iter().filter_map(|action| match action {
                Action::Send {
                    message,
                    controller,
                    cores,
                    ..
                } => Some((pair.controller, *controller, *message, cores.is_some())),
                _ => None,
            }));
        }
        let mut packets = Vec::new();
        for (&(controller, receiver, kind, names_cores), &to) in iproduct!(&sends, &self.nodes.all)
        {
            let from_core = self.protocol.controller(controller).private;
            let comes = match (from_core, self.is_private(to)) {
                (true, true) => self.has_others && names_cores,
                (true, false) => self.has_others && self.shows_shared,
                (false, is_private) => is_private && !self.shows_shared,
            };
            if to.controller != receiver || !comes {
                continue;
            }
            let shape = self.protocol.message(kind);
            let relayed = (0..self.cores).filter(|_| !from_core);
            let requesters = match shape.requester {
                true => relayed.chain([OTHER]).map(|core| 1 << core).collect(),
                false => vec![0],
            };
            let counts = match shape.count && self.counting == Counting::Ledger {
                true => ANNOUNCED as u8..ANNOUNCED as u8 + (1 << self.cores),
                false => 0..1,
            };
            let core = if from_core { OTHER } else { 0 };
            packets.extend(
                iproduct!(requesters, counts).map(|(requester, count)| Packet {
                    requester,
                    count,
                    ..Packet::between(kind, Node { controller, core }, to)
                }),
            );
        }
        packets
    }

    /// The ways in which the requester of a packet may stand to its line.
    pub(super) fn splits(&self, state: &State, packet: &Packet) -> SmallVec<Split, 8> {
        let mut splits = SmallVec::from([Split::default()]);
        if packet.requester == 1 << OTHER {
            let regions = members(self.site(state, packet.to).regions.into());
            for (region, leaves_more) in iproduct!(regions, [false, true]) {
                splits.push(Split {
                    region,
                    leaves_more,
                });
            }
        }
        splits
    }

    /// Whether the line is stable in each of a core's controllers that other cores send to.
    pub(super) fn is_at_rest(&self, state: &State, core: u8) -> bool {
        let mut outward = self.outward.iter().flatten();
        outward.all(|&controller| self.is_stable(state, Node { controller, core }))
    }

    /// Whether no core knows of one that is at rest, and so none can send to it. If that is always
    /// so, the agent can send to a core only while it is in [`State::abroad`].
    pub(super) fn forgets_those_at_rest(&self, state: &State) -> bool {
        let mut resting = (0..self.cores).filter(|&core| self.is_at_rest(state, core));
        resting.all(|core| {
            let is_foreign = |node: Node| self.is_private(node) && node.core != core;
            let mut sites = state.sites.iter().zip(&self.nodes.all);
            let names_it = |packet: &Packet| match is_foreign(packet.to) {
                true => packet.requester == 1 << core,
                false => self.is_private(packet.to) && is_foreign(packet.from),
            };
            !state.packets.iter().any(names_it)
                && !sites.any(|(site, &node)| is_foreign(node) && site.region(core) != 0)
        })
    }
}

fn habit(packet: &Packet, viewer: u8, region: u8, is_crowded: bool) -> Habit {
    Habit {
        controllers: [packet.from.controller, packet.to.controller],
        kind: packet.kind,
        region,
        is_crowded: is_crowded && region != 0,
        counts_viewer: packet.count >> viewer & 1 == 1,
    }
}

impl Habits {
    /// The numbers of the surroundings that each of the two cores is in.
    pub fn surroundings(&mut self, slice: &Slice, state: &State) -> [u32; 2] {
        [[0, OTHER], [OTHER, 0]].map(|names| {
            let mut alone = slice.renamed(state, &names);
            alone.abroad = 0;
            let words = alone.pack();
            self.numbers.get(&words[..]).copied().unwrap_or_else(|| {
                let number = self.known.len() as u32;
                self.known.push(Vec::new());
                self.numbers.insert(words[..].into(), number);
                number
            })
        })
    }

    /// Learns from a packet that is ready in view, and returns the surroundings if it was news.
    pub fn learn(
        &mut self,
        slice: &Slice,
        state: &State,
        surroundings: [u32; 2],
        packet: &Packet,
    ) -> Option<u32> {
        let sender = packet.from.core;
        let stays_home = slice.is_private(packet.to) && packet.to.core == sender;
        if !slice.is_private(packet.from) || stays_home {
            return None;
        }
        let (viewer, site) = (1 - sender, slice.site(state, packet.to));
        let region = match packet.requester {
            0 => 0,
            _ => site.region(sender),
        };
        let habit = habit(packet, viewer, region, site.regions >> region & 1 == 1);
        let number = surroundings[usize::from(viewer)];
        let known = &mut self.known[number as usize];
        (!known.contains(&habit)).then(|| {
            known.push(habit);
            number
        })
    }

    /// Whether the agent may send a packet, in the eyes of each core that would notice.
    pub fn allow(
        &self,
        slice: &Slice,
        state: &State,
        surroundings: [u32; 2],
        packet: &Packet,
        split: Split,
    ) -> bool {
        let site = slice.site(state, packet.to);
        let is_known = |viewer: u8| {
            let is_crowded = split.leaves_more || site.region(1 - viewer) == split.region;
            let habit = habit(packet, viewer, split.region, is_crowded);
            self.known[surroundings[usize::from(viewer)] as usize].contains(&habit)
        };
        match slice.is_private(packet.to) {
            true => {
                let is_abroad = state.abroad >> packet.to.core & 1 == 1;
                (is_abroad || slice.outward.is_none()) && is_known(packet.to.core)
            }
            false => is_known(0) && is_known(1),
        }
    }
}
