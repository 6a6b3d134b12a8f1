//! Runs a row on a slice.
//!
//! Sets are combined and tested bit by bit, so one bit for each region of the cores out of view
//! gives exact answers. Counters do not work that way. A ledger therefore counts for each core by
//! itself: a `count` is the set that it was taken from, and an acknowledgement is its sender. While
//! no core acknowledges twice or unasked, the terms of that sum all have one sign, so the real
//! counter is zero only if the count has come and no core in view still owes anything.
//!
//! Invariant: any sum that would break that condition is reported as [`Effect::Unbalanced`].

use super::others::Split;
use super::{Counting, Effect, OTHER, Packet, Request, Site, Slice, State};
use crate::coherence::node::{Node, members};
use crate::coherence::protocol::{ABSENT, ControllerId, LOAD, MessageId, PairId, REPLACE, Test};
use crate::coherence::semantics::{self, Integers, Line, Payload, Received, Surroundings, Words};

/// Marks a ledger that a count has gone into. With it, the other bits are the cores that are yet
/// to acknowledge, and without it those that did so early.
pub(super) const ANNOUNCED: u64 = 1 << OTHER;
/// The bit for region `r` is this one plus `r`.
const FIRST_REGION: u8 = 8;
const IN_VIEW: u64 = (1 << OTHER) - 1;

struct Arithmetic {
    counting: Counting,
    /// The core that sent the message in hand, if a core did.
    sender: Option<u8>,
    is_unbalanced: bool,
}

impl Words for Arithmetic {
    type Word = u64;

    fn constant(&mut self, value: u64) -> u64 {
        value
    }

    fn union(&mut self, left: u64, right: u64) -> u64 {
        left | right
    }

    fn difference(&mut self, left: u64, right: u64) -> u64 {
        left & !right
    }

    fn size(&mut self, set: u64) -> u64 {
        match self.counting {
            Counting::Exact(cores) => Integers::new(cores).size(set),
            Counting::Ledger => set & IN_VIEW | ANNOUNCED,
            Counting::Free => 0,
        }
    }

    fn add_counts(&mut self, left: u64, right: u64) -> u64 {
        match self.counting {
            Counting::Exact(cores) => Integers::new(cores).add_counts(left, right),
            Counting::Ledger if (left ^ right) & ANNOUNCED == 0 => {
                self.is_unbalanced |= left & right & IN_VIEW != 0;
                left | right
            }
            Counting::Ledger => {
                let (early, owed) = (left.min(right), left.max(right));
                self.is_unbalanced |= early & !owed != 0;
                owed & !early
            }
            Counting::Free => 0,
        }
    }

    fn acknowledgement(&mut self) -> u64 {
        if self.counting != Counting::Ledger {
            return u64::MAX;
        }
        self.is_unbalanced |= self.sender.is_none();
        self.sender.map_or(0, |core| 1 << core & IN_VIEW)
    }
}

struct Firing<'a> {
    slice: &'a Slice<'a>,
    arithmetic: Arithmetic,
    node: Node,
    state: State,
    is_wrong: bool,
}

impl Surroundings<u64> for Firing<'_> {
    fn words(&mut self) -> &mut impl Words<Word = u64> {
        &mut self.arithmetic
    }

    fn own_core(&mut self) -> u64 {
        1 << self.node.core
    }

    fn send(
        &mut self,
        kind: MessageId,
        controller: ControllerId,
        cores: u64,
        payload: Payload<u64>,
    ) {
        let slice = self.slice;
        if !slice.shows_shared && !slice.protocol.controller(controller).private {
            return;
        }
        if slice.outward.is_some() && cores & !IN_VIEW != 0 {
            self.state.abroad |= (payload.requester & IN_VIEW) as u8;
        }
        let has_count = slice.protocol.message(kind).count;
        let packets = members(cores & IN_VIEW).map(|core| Packet {
            requester: payload.requester as u8,
            count: if has_count { payload.count as u8 } else { 0 },
            is_fresh: payload.data != 0,
            ..Packet::between(kind, self.node, Node { controller, core })
        });
        self.state.packets.extend(packets);
    }

    fn complete(&mut self, data: u64) -> u64 {
        let request = &mut self.state.requests[usize::from(self.node.core)];
        match std::mem::take(request) {
            Request::Load => data,
            Request::Store => {
                self.is_wrong |= data == 0;
                let sites = self.state.sites.iter_mut().map(|site| &mut site.is_fresh);
                let packets = self.state.packets.iter_mut().map(|one| &mut one.is_fresh);
                sites.chain(packets).for_each(|is_fresh| *is_fresh = false);
                1
            }
            // The simulator fails here, unless a request is parked. That one it would complete.
            Request::None | Request::Unruly => {
                *request = Request::Unruly;
                self.is_wrong = true;
                data
            }
        }
    }
}

/// A site with a bit for each region, and with [`OTHER`] for the requester that `split` takes out.
fn line_of(site: &Site, split: Split) -> Line<u64> {
    let mut registers = site.registers.map(u64::from);
    let regions = site.regions & !(u8::from(!split.leaves_more) << split.region);
    let bits = members(regions.into()).map(|region| (region, FIRST_REGION + region));
    for (region, bit) in bits.chain([(split.region, OTHER)]) {
        for register in members(region.into()) {
            registers[usize::from(register)] |= 1 << bit;
        }
    }
    Line {
        data: site.is_fresh.into(),
        dirty: site.is_dirty.into(),
        acks: site.acks.into(),
        registers,
    }
}

fn regions_of(line: &Line<u64>) -> u8 {
    let [one, two, three] = line.registers;
    let region = |bit: u8| (one >> bit & 1) | (two >> bit & 1) << 1 | (three >> bit & 1) << 2;
    members((one | two | three) & !IN_VIEW).fold(0, |regions, bit| regions | 1 << region(bit))
}

impl Slice<'_> {
    fn arithmetic(&self, packet: &Packet) -> Arithmetic {
        Arithmetic {
            counting: self.counting,
            sender: self.is_private(packet.from).then_some(packet.from.core),
            is_unbalanced: false,
        }
    }

    fn received(&self, packet: &Packet) -> Received<'_, u64> {
        Received {
            shape: self.protocol.message(packet.kind),
            payload: Payload {
                data: packet.is_fresh.into(),
                requester: packet.requester.into(),
                count: packet.count.into(),
            },
        }
    }

    /// Passes on all that may come of offering a packet.
    pub(super) fn effects(
        &self,
        state: &State,
        packet: &Packet,
        split: Split,
        hear: &mut impl FnMut(Effect),
    ) {
        let table = self.protocol.controller(packet.to.controller);
        let site = self.site(state, packet.to);
        let (line, received) = (line_of(site, split), self.received(packet));
        let mut words = self.arithmetic(packet);
        // Whether the cores out of view have all acknowledged is tried both ways, if it matters.
        for is_rest_settled in [true, false] {
            let mut matters = false;
            let event = table.classify(packet.kind, |condition| {
                let test = semantics::test(&mut words, condition, &line, &received);
                let is_zero = match (&condition.test, self.counting) {
                    (Test::Last, Counting::Ledger) if test.word != ANNOUNCED => false,
                    (Test::Last, Counting::Ledger | Counting::Free) => {
                        matters = true;
                        is_rest_settled
                    }
                    _ => test.word == 0,
                };
                is_zero == test.holds_if_zero
            });
            match event.and_then(|event| table.pair(site.state, event)) {
                _ if words.is_unbalanced => hear(Effect::Unbalanced),
                None => hear(Effect::Undefined),
                Some(pair) if self.protocol.pairs[pair].stalls => hear(Effect::Stalls(pair)),
                Some(pair) => self.fire(state, packet, pair, line, hear),
            }
            if !matters {
                break;
            }
        }
    }

    fn fire(
        &self,
        state: &State,
        packet: &Packet,
        pair: PairId,
        line: Line<u64>,
        hear: &mut impl FnMut(Effect),
    ) {
        let position = state.packets.iter().position(|other| other == packet);
        let mut next = state.clone();
        match position {
            Some(position) if packet.is_many => {
                hear(self.run_row(state.clone(), packet, pair, line));
                next.packets[position].is_many = false;
            }
            Some(position) => drop(next.packets.remove(position)),
            None => {}
        }
        let request = &mut next.requests[usize::from(packet.to.core)];
        if packet.kind < REPLACE && *request == Request::None {
            *request = match packet.kind == LOAD || !self.is_concrete {
                true => Request::Load,
                false => Request::Store,
            };
        }
        hear(self.run_row(next, packet, pair, line));
    }

    fn run_row(&self, state: State, packet: &Packet, pair: PairId, mut line: Line<u64>) -> Effect {
        let (row, node) = (&self.protocol.pairs[pair], packet.to);
        let mut firing = Firing {
            slice: self,
            arithmetic: self.arithmetic(packet),
            node,
            state,
            is_wrong: false,
        };
        let received = self.received(packet);
        semantics::fire(&mut firing, self.protocol, row, &mut line, &received);
        if firing.arithmetic.is_unbalanced {
            return Effect::Unbalanced;
        }
        let mut next = firing.state;
        let site = &mut next.sites[self.nodes.index(node)];
        let is_displaced = packet.kind == REPLACE && self.rivals.keeps_waiting(node.controller);
        *site = Site {
            state: row.next,
            is_fresh: line.data != 0,
            is_dirty: line.dirty != 0,
            is_displaced: row.next != ABSENT && (site.is_displaced || is_displaced),
            acks: line.acks as u8,
            registers: line.registers.map(|set| (set & IN_VIEW) as u8),
            regions: regions_of(&line),
        };
        if row.allocates() && !self.suits_waiting_rivals(&next) {
            return Effect::LacksRoom(pair);
        }
        for core in members(next.abroad.into()) {
            if self.is_at_rest(&next, core) {
                next.abroad &= !(1 << core);
            }
        }
        self.tidy(&mut next);
        Effect::Fires {
            pair,
            next,
            is_wrong: firing.is_wrong,
        }
    }
}
