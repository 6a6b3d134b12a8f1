//! Hands messages to the rows of their controllers.
//!
//! A message that stalls is parked at its line, where it holds up only later messages of its own
//! ordered link, and is tried again whenever a row fires there. One whose row needs a way in a full
//! set waits likewise, while the least recently used line of the set is replaced.

use super::{Message, Observer, Simulator};
use crate::coherence::node::{Node, members};
use crate::coherence::protocol::{ABSENT, ControllerId, MessageId, PairId, REPLACE};
use crate::coherence::semantics::{self, Payload, Received, Surroundings, Words};
use crate::coherence::test::Variable;

impl<O: Observer> Simulator<'_, O> {
    #[inline]
    pub(super) fn site(&self, node: Node, variable: Variable) -> usize {
        usize::from(variable) * self.nodes.all.len() + self.nodes.index(node)
    }

    pub(super) fn deliver(&mut self, message: Message) {
        let site = self.site(message.to, message.variable);
        let parked = &self.caches.sites[site].parked;
        let is_behind = !parked.is_empty() && self.is_behind(&message, parked);
        let fired = !is_behind && self.attempt(site, &message);
        if !fired {
            self.caches.sites[site].parked.push(message);
        }
        let here = &self.caches.sites[site];
        let set = here.set as usize;
        if here.parked.is_empty() && self.caches.sets[set].waiting.is_empty() {
            return;
        }
        self.admit(message.to, set);
        if fired {
            self.retry(site);
        }
        if !self.caches.sets[set].waiting.is_empty() {
            self.make_room(message.to, set);
        }
    }

    #[inline]
    fn is_behind(&self, message: &Message, parked: &[Message]) -> bool {
        let channel = |message: &Message| self.tables.ordered_channel(message.kind);
        let same_link =
            |other: &Message| other.from == message.from && channel(other) == channel(message);
        channel(message).is_some() && parked.iter().any(same_link)
    }

    /// Handles the parked messages of a line, oldest first, until none can be.
    #[inline]
    fn retry(&mut self, site: usize) {
        let mut position = 0;
        while position < self.caches.sites[site].parked.len() && self.monitor.failure.is_none() {
            let here = &self.caches.sites[site];
            let cells = self.tables.row(here.parked[0].to.controller, here.state);
            let may_fire = |message: &Message| !cells[usize::from(message.kind)].always_stalls;
            let mut rest = here.parked[position..].iter();
            let Some(skipped) = rest.position(may_fire) else {
                return;
            };
            position += skipped;
            let message = here.parked[position];
            if !self.is_behind(&message, &here.parked[..position]) && self.attempt(site, &message) {
                self.caches.sites[site].parked.remove(position);
                position = 0;
            } else {
                position += 1;
            }
        }
    }

    /// Gives the free ways of a set to the lines that wait for them.
    #[inline]
    fn admit(&mut self, node: Node, set: usize) {
        while !self.caches.sets[set].waiting.is_empty()
            && self.caches.sets[set].has_room()
            && let Some(variable) = self.caches.sets[set].waiting.pop_front()
        {
            let site = self.site(node, variable);
            self.caches.sites[site].wants_room = false;
            self.retry(site);
        }
    }

    /// Replaces lines while others wait, until the victim has to wait itself.
    #[inline]
    fn make_room(&mut self, node: Node, set: usize) {
        loop {
            self.admit(node, set);
            if self.caches.sets[set].waiting.is_empty() || self.monitor.failure.is_some() {
                return;
            }
            let replace = Message::local(REPLACE, node, self.caches.sets[set].residents[0]);
            let victim = self.site(node, replace.variable);
            if !self.attempt(victim, &replace) {
                return;
            }
            self.admit(node, set);
            self.retry(victim);
        }
    }

    /// The pair that a message meets at its line. An undefined one is a failure.
    #[inline]
    fn classify(
        &mut self,
        site: usize,
        message: &Message,
        received: &Received<u64>,
    ) -> Option<PairId> {
        let state = self.caches.sites[site].state;
        let cell = self.tables.row(message.to.controller, state)[usize::from(message.kind)];
        if let Some(pair) = cell.unguarded {
            return Some(pair.into());
        }
        let controller = self.protocol.controller(message.to.controller);
        let event = controller.classify(message.kind, |condition| {
            let line = &self.caches.sites[site].line;
            let test = semantics::test(&mut self.integers, condition, line, received);
            (test.word == 0) == test.holds_if_zero
        });
        let pair = event.and_then(|event| controller.pair(state, event));
        if pair.is_none() {
            self.fail_undefined(message, state, event);
        }
        pair
    }

    /// Fires the row for a message, and says whether it could.
    fn attempt(&mut self, site: usize, message: &Message) -> bool {
        let protocol = self.protocol;
        let received = Received {
            shape: protocol.message(message.kind),
            payload: message.payload,
        };
        let Some(id) = self.classify(site, message, &received) else {
            return false;
        };
        let pair = &protocol.pairs[id];
        let here = &mut self.caches.sites[site];
        let set = &mut self.caches.sets[here.set as usize];
        if pair.allocates() && !set.has_room() {
            if !std::mem::replace(&mut here.wants_room, true) {
                set.waiting.push_back(message.variable);
            }
            return false;
        }
        self.observer.met(self.network.now, id, message);
        if pair.stalls {
            return false;
        }
        // A line counts as used when a row other than a replacement finds it stable.
        let was_stable = protocol
            .controller(pair.controller)
            .state(pair.state)
            .stable;
        if pair.next == ABSENT {
            set.remove(message.variable);
        } else if was_stable && message.kind != REPLACE {
            set.touch(message.variable);
        }
        here.state = pair.next;
        self.firing = (message.to, message.variable);
        // The row works on its line in place, and reads no other.
        let mut sites = std::mem::take(&mut self.caches.sites);
        semantics::fire(self, protocol, pair, &mut sites[site].line, &received);
        self.observer.fired(&sites[site].line);
        self.caches.sites = sites;
        self.check_firing(pair, message.variable);
        true
    }
}

impl<O: Observer> Surroundings<u64> for Simulator<'_, O> {
    fn words(&mut self) -> &mut impl Words<Word = u64> {
        &mut self.integers
    }

    fn own_core(&mut self) -> u64 {
        1 << self.firing.0.core
    }

    #[inline]
    fn send(
        &mut self,
        kind: MessageId,
        controller: ControllerId,
        cores: u64,
        payload: Payload<u64>,
    ) {
        let (from, variable) = self.firing;
        for core in members(cores) {
            let to = Node { controller, core };
            let message = Message {
                kind,
                from,
                to,
                variable,
                payload,
            };
            self.observer.sent(&message);
            self.network
                .send(message, self.tables.ordered_channel(kind));
        }
    }

    fn complete(&mut self, data: u64) -> u64 {
        let (cache, variable) = self.firing;
        let data = data as u32;
        let performed = self
            .cores
            .complete(cache.core, variable, data, &mut self.network);
        self.check_completion(performed, data).into()
    }
}
