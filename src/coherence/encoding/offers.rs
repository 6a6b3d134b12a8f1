//! The messages that may be offered to each line, and the conditions under which each meets a row.
//!
//! For one offer, the conditions of its cases and of its being undefined exclude each other.

use itertools::iproduct;
use vmt::Term;

use super::layout::phase;
use super::words::{Algebra, Word, ZERO};
use super::{Encoding, Replacement, Source};
use crate::coherence::node::Node;
use crate::coherence::protocol::{ABSENT, FIRST_LEVEL, LOAD, MessageId, PairId, REPLACE, StateId};
use crate::coherence::semantics::{self, Payload, Received};

const EMPTY: Payload<Word> = Payload {
    data: ZERO,
    requester: ZERO,
    count: ZERO,
};

/// One type of message, from one source, for one line.
pub(super) struct Offer {
    pub node: Node,
    pub address: usize,
    pub message: MessageId,
    pub source: Source,
    pub payload: Payload<Word>,
    /// That there is such a message. The conditions below leave this out.
    pub present: Term,
    /// The pairs that may fire, each with the condition that it does.
    pub cases: Vec<(PairId, Term)>,
    /// The same for the pairs that stall.
    pub stalling: Vec<(PairId, Term)>,
    pub undefined: Term,
    /// That it stalls or lacks room.
    pub blocked: Term,
    /// That its row would allocate the line.
    allocates: Term,
}

impl Encoding<'_> {
    pub(super) fn algebra(&mut self) -> Algebra<'_> {
        Algebra {
            terms: &mut self.program.terms,
            cores: self.configuration.cores,
        }
    }

    /// Whether an offer is work under way, as opposed to new work that need never come.
    pub(super) fn is_due(&self, source: Source) -> bool {
        match source {
            Source::Slot { .. } | Source::Waiting => true,
            Source::Core => false,
            Source::Replacement => self.configuration.replacement == Replacement::Conflict,
        }
    }

    pub(super) fn offers(&mut self) -> Vec<Offer> {
        let mut offers = Vec::new();
        self.offer_messages(&mut offers);
        self.offer_requests(&mut offers);
        if self.configuration.replacement != Replacement::Never {
            self.offer_replacements(&mut offers);
        }
        offers
    }

    fn offer_messages(&mut self, offers: &mut Vec<Offer>) {
        for queue in 0..self.layout.queues.len() {
            let own = &self.layout.queues[queue];
            let (line, slots) = ((own.to, own.address), own.slots.clone());
            let reach = if own.ordered { 1 } else { slots.len() };
            let kinds = own.messages.clone().into_iter().zip(1..);
            for (position, (message, kind)) in iproduct!(0..reach, kinds) {
                let present = self.algebra().is(slots[position].kind, kind);
                offers.push(self.offer(line, message, Source::Slot { queue, position }, present));
            }
        }
    }

    fn offer_requests(&mut self, offers: &mut Vec<Offer>) {
        let addresses = 0..self.configuration.addresses;
        for (core, address) in iproduct!(0..self.configuration.cores, addresses.clone()) {
            let is_single = self.configuration.replacement == Replacement::Conflict;
            let mut idle = Vec::new();
            for other in addresses
                .clone()
                .filter(|&other| is_single || other == address)
            {
                let phase = self.layout.requests[other][core].phase;
                idle.push(self.algebra().is(phase, phase::IDLE));
            }
            let idle = self.algebra().all(idle);
            let cache = Node {
                controller: FIRST_LEVEL,
                core: core as u8,
            };
            let own = self.layout.requests[address][core].phase;
            for message in LOAD..REPLACE {
                let waits = self.algebra().is(own, phase::WAITING + u64::from(message));
                offers.push(self.offer((cache, address), message, Source::Core, idle));
                offers.push(self.offer((cache, address), message, Source::Waiting, waits));
            }
        }
    }

    fn offer_replacements(&mut self, offers: &mut Vec<Offer>) {
        let nodes = self.layout.nodes.all.clone();
        for (node, address) in iproduct!(nodes, 0..self.configuration.addresses) {
            if self.protocol.controller(node.controller).geometry.is_none() {
                continue;
            }
            let state = self.layout.site(node, address).state;
            let mut conditions = vec![self.algebra().is_not(state, ABSENT.into())];
            if self.configuration.replacement == Replacement::Conflict {
                let mut demands = Vec::new();
                for rival in offers.iter() {
                    if rival.node == node && rival.address != address && self.is_due(rival.source) {
                        demands.push(self.algebra().all([rival.present, rival.allocates]));
                    }
                }
                conditions.push(self.algebra().any(demands));
            }
            let present = self.algebra().all(conditions);
            offers.push(self.offer((node, address), REPLACE, Source::Replacement, present));
        }
    }

    fn has_room(&mut self, node: Node, address: usize) -> Term {
        let is_bounded = self.configuration.replacement == Replacement::Conflict
            && self.protocol.controller(node.controller).geometry.is_some();
        let mut absences = Vec::new();
        for other in
            (0..self.configuration.addresses).filter(|&other| is_bounded && other != address)
        {
            let state = self.layout.site(node, other).state;
            absences.push(self.algebra().is(state, ABSENT.into()));
        }
        self.algebra().all(absences)
    }

    fn offer(
        &mut self,
        (node, address): (Node, usize),
        message: MessageId,
        source: Source,
        present: Term,
    ) -> Offer {
        let protocol = self.protocol;
        let controller = protocol.controller(node.controller);
        let payload = match source {
            Source::Slot { queue, position } => {
                self.layout.payload(protocol, queue, position, message)
            }
            _ => EMPTY,
        };
        let received = Received {
            shape: protocol.message(message),
            payload,
        };
        let (site, room) = (
            self.layout.site(node, address),
            self.has_room(node, address),
        );
        let mut algebra = self.algebra();
        let (mut cases, mut stalls, mut allocations) = (Vec::new(), Vec::new(), Vec::new());
        let mut unmatched = algebra.all([]);
        for &event in &controller.triggers[usize::from(message)] {
            let conditions = controller.event(event).conditions.iter().map(|condition| {
                let test = semantics::test(&mut algebra, condition, &site.line, &received);
                match test.holds_if_zero {
                    true => algebra.is(test.word, 0),
                    false => algebra.is_not(test.word, 0),
                }
            });
            let conditions: Vec<Term> = conditions.collect();
            let holds = algebra.all(conditions);
            let (is_event, fails) = (algebra.all([unmatched, holds]), algebra.not(holds));
            unmatched = algebra.all([unmatched, fails]);
            let states = 0..controller.states.len() as StateId;
            for id in states.filter_map(|state| controller.pair(state, event)) {
                let pair = &protocol.pairs[id];
                let is_state = algebra.is(site.state, pair.state.into());
                let meets = algebra.all([is_state, is_event]);
                if pair.stalls {
                    stalls.push((id, meets));
                } else if pair.allocates() {
                    allocations.push(meets);
                    cases.push((id, algebra.all([meets, room])));
                } else {
                    cases.push((id, meets));
                }
            }
        }
        let (allocates, is_full) = (algebra.any(allocations), algebra.not(room));
        let waits = algebra.all([allocates, is_full]);
        let blocked = algebra.any(stalls.iter().map(|stall| stall.1).chain([waits]));
        let defined = algebra.any(cases.iter().map(|case| case.1).chain([blocked]));
        Offer {
            node,
            address,
            message,
            source,
            payload,
            present,
            cases,
            stalling: stalls,
            undefined: algebra.not(defined),
            blocked,
            allocates,
        }
    }
}
