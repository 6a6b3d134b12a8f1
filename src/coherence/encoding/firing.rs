//! Runs a row on symbolic words, and gathers the updates of its command.
//!
//! Reads see earlier writes of the same row, so the updates are in terms of the state before it.

use std::collections::BTreeMap;

use vmt::Term;

use super::layout::{Layout, Request, Site, Slot, error, phase};
use super::offers::Offer;
use super::words::{Algebra, Word, ZERO};
use super::{Configuration, Encoding, Source};
use crate::coherence::protocol::{ControllerId, LOAD, MessageId, PairId, Protocol};
use crate::coherence::semantics::{self, Payload, Received, Surroundings, Words};

pub(super) struct Firing<'a> {
    algebra: Algebra<'a>,
    protocol: &'a Protocol,
    configuration: Configuration,
    layout: &'a Layout,
    offer: &'a Offer,
    /// What a store that this row completes writes.
    value: u64,
    written: BTreeMap<Term, Word>,
}

impl<'a> Firing<'a> {
    pub fn new(encoding: &'a mut Encoding, offer: &'a Offer) -> Self {
        Firing {
            algebra: Algebra {
                terms: &mut encoding.program.terms,
                cores: encoding.configuration.cores,
            },
            protocol: encoding.protocol,
            configuration: encoding.configuration,
            layout: &encoding.layout,
            offer,
            value: 0,
            written: BTreeMap::new(),
        }
    }

    fn read(&self, field: Word) -> Word {
        match field {
            Word::Term(variable) => *self.written.get(&variable).unwrap_or(&field),
            constant => constant,
        }
    }

    /// Sets a field, unless the layout has found that it needs no variable.
    pub fn write(&mut self, field: Word, value: Word) {
        if let Word::Term(variable) = field {
            self.written.insert(variable, value);
        }
    }

    fn write_if(&mut self, condition: Term, field: Word, value: Word) {
        let value = self.algebra.choose(condition, value, self.read(field));
        self.write(field, value);
    }

    pub fn updates(mut self) -> Vec<(Term, Term)> {
        self.written
            .retain(|&variable, value| *value != Word::Term(variable));
        let updates = self.written.into_iter().map(|(variable, value)| {
            let width = self.algebra.width(Word::Term(variable));
            (variable, self.algebra.resize(value, width))
        });
        updates.collect()
    }

    pub fn request(&self) -> Request {
        self.layout.requests[self.offer.address][usize::from(self.offer.node.core)]
    }

    pub fn fire(&mut self, pair: PairId, value: u64) {
        let (protocol, offer) = (self.protocol, self.offer);
        self.value = value;
        match offer.source {
            Source::Slot { queue, position } => {
                self.remove(&self.layout.queues[queue].slots[position..])
            }
            Source::Core | Source::Waiting => self.accept_request(),
            Source::Replacement => {}
        }
        let received = Received {
            shape: protocol.message(offer.message),
            payload: offer.payload,
        };
        let pair = &protocol.pairs[pair];
        let before = self.layout.site(offer.node, offer.address);
        let mut after = Site {
            state: Word::Constant(pair.next.into()),
            line: before.line,
        };
        semantics::fire(self, protocol, pair, &mut after.line, &received);
        for (field, value) in before.words().into_iter().zip(after.words()) {
            self.write(field, value);
        }
    }

    /// Removes the message in the first of these slots, and moves the others up.
    fn remove(&mut self, slots: &[Slot]) {
        for (position, slot) in slots.iter().enumerate() {
            let next = slots.get(position + 1).map_or([ZERO; 4], Slot::words);
            for (field, value) in slot.words().into_iter().zip(next) {
                self.write(field, value);
            }
        }
    }

    fn accept_request(&mut self) {
        let request = self.request();
        if self.offer.message == LOAD {
            let latest = self.layout.latest[self.offer.address];
            let seen = self.algebra.singleton(latest, self.configuration.values);
            self.write(request.seen, seen);
            self.write(request.phase, Word::Constant(phase::READING));
        } else {
            self.write(request.phase, Word::Constant(phase::WRITING));
        }
    }

    /// Puts a message in the first empty slot, if `is_sent`.
    fn append(&mut self, slots: &[Slot], message: Slot, is_sent: Term) {
        let mut is_unplaced = is_sent;
        for slot in slots {
            let is_empty = self.algebra.is(self.read(slot.kind), 0);
            let is_full = self.algebra.not(is_empty);
            let is_placed = self.algebra.all([is_unplaced, is_empty]);
            is_unplaced = self.algebra.all([is_unplaced, is_full]);
            for (field, value) in slot.words().into_iter().zip(message.words()) {
                // An empty slot is zero already.
                if value != ZERO {
                    self.write_if(is_placed, field, value);
                }
            }
        }
        self.write_if(
            is_unplaced,
            self.layout.error,
            Word::Constant(error::OVERFLOW),
        );
    }
}

impl Surroundings<Word> for Firing<'_> {
    fn words(&mut self) -> &mut impl Words<Word = Word> {
        &mut self.algebra
    }

    fn own_core(&mut self) -> Word {
        Word::Constant(1 << self.offer.node.core)
    }

    fn send(
        &mut self,
        message: MessageId,
        controller: ControllerId,
        cores: Word,
        payload: Payload<Word>,
    ) {
        let wanted = (self.offer.node, self.offer.address, controller);
        for queue in &self.layout.queues {
            if (queue.from, queue.address, queue.to.controller) == wanted
                && let Some(position) = queue.messages.iter().position(|&one| one == message)
            {
                let is_sent = self.algebra.contains(cores, queue.to.core.into());
                let kind = Word::Constant(position as u64 + 1);
                self.append(&queue.slots, Slot { kind, payload }, is_sent);
            }
        }
    }

    fn complete(&mut self, data: Word) -> Word {
        let (own, address) = (self.request(), self.offer.address);
        let latest = self.layout.latest[address];
        let (own_phase, seen) = (self.read(own.phase), self.read(own.seen));
        let algebra = &mut self.algebra;
        let is_load = algebra.is(own_phase, phase::READING);
        let is_store = algebra.is(own_phase, phase::WRITING);
        let returned = algebra.singleton(data, self.configuration.values);
        let unseen = algebra.difference(returned, seen);
        let (was_seen, is_latest) = (algebra.is(unseen, 0), algebra.equal(data, latest));
        let ways = [[is_load, was_seen], [is_store, is_latest]].map(|way| algebra.all(way));
        let is_right = algebra.any(ways);
        let is_wrong = algebra.not(is_right);
        self.write_if(
            is_wrong,
            self.layout.error,
            Word::Constant(error::DATA_VALUE),
        );
        let value = Word::Constant(self.value);
        self.write_if(is_store, latest, value);
        for other in &self.layout.requests[address] {
            let is_reading = self.algebra.is(other.phase, phase::READING);
            let sees = self.algebra.all([is_store, is_reading]);
            let seen = self
                .algebra
                .union(other.seen, Word::Constant(1 << self.value));
            self.write_if(sees, other.seen, seen);
        }
        self.write(own.phase, Word::Constant(phase::IDLE));
        self.write(own.seen, ZERO);
        self.algebra.choose(is_store, value, data)
    }
}
