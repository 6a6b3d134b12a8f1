//! The commands for an offer: one for each row that it may fire, and one for finding none.
//!
//! Each link, each waiting request and each demanded replacement is a process, so weak fairness
//! says that work which stays possible gets done. New work belongs to no process.

use vmt::Term;
use vmt::guarded::Command;

use super::firing::Firing;
use super::layout::{error, phase};
use super::offers::Offer;
use super::words::Word;
use super::{Effect, Encoding, Source, Step};
use crate::coherence::protocol::{Action, LOAD};

impl Encoding<'_> {
    pub(super) fn add_commands(&mut self, offer: &Offer) {
        for &(pair, condition) in &offer.cases {
            self.add(offer, Effect::Fire { pair, value: 0 }, condition);
            let mut actions = self.protocol.pairs[pair].actions.iter();
            if offer.message == LOAD || !actions.any(|action| matches!(action, Action::Complete)) {
                continue;
            }
            let mut may_store = condition;
            if !matches!(offer.source, Source::Core | Source::Waiting) {
                let request = self.layout.requests[offer.address][usize::from(offer.node.core)];
                let is_writing = self.algebra().is(request.phase, phase::WRITING);
                may_store = self.algebra().all([condition, is_writing]);
            }
            for value in 1..self.configuration.values as u64 {
                self.add(offer, Effect::Fire { pair, value }, may_store);
            }
        }
        self.add(offer, Effect::Undefined, offer.undefined);
        if offer.source == Source::Core {
            self.add(offer, Effect::Wait, offer.blocked);
        }
    }

    fn process(&mut self, offer: &Offer) -> Option<usize> {
        let name = match offer.source {
            source if !self.is_due(source) => return None,
            Source::Slot { queue, .. } => self.layout.queues[queue].link.clone(),
            Source::Replacement => format!("replacement at {}", offer.node.name(self.protocol)),
            _ => format!("v{}.core_{}", offer.address, offer.node.core),
        };
        let processes = &mut self.program.processes;
        let known = processes.iter().position(|process| *process == name);
        known.or_else(|| {
            processes.push(name);
            Some(processes.len() - 1)
        })
    }

    fn add(&mut self, offer: &Offer, effect: Effect, condition: Term) {
        let error = self.layout.error;
        let is_running = self.algebra().is(error, error::NONE);
        let guard = self.algebra().all([is_running, offer.present, condition]);
        if self.algebra().is_impossible(guard) {
            return;
        }
        let protocol = self.protocol;
        let message = &protocol.message(offer.message).name;
        let mut firing = Firing::new(self, offer);
        let what = match effect {
            Effect::Fire { pair, value } => {
                firing.fire(pair, value);
                let [_, state, event] = protocol.pair_names(pair);
                format!("{event} in {state}")
            }
            Effect::Undefined => {
                firing.write(error, Word::Constant(error::UNDEFINED));
                format!("{message} is undefined")
            }
            Effect::Wait => {
                let waiting = phase::WAITING + u64::from(offer.message);
                firing.write(firing.request().phase, Word::Constant(waiting));
                format!("{message} waits")
            }
        };
        let updates = firing.updates();
        let command = Command {
            name: format!(
                "{} v{}: {what}",
                offer.node.name(self.protocol),
                offer.address
            ),
            processes: self.process(offer).into_iter().collect(),
            guard,
            updates,
        };
        self.program.commands.push(command);
        self.steps.push(Step {
            node: offer.node,
            address: offer.address,
            message: offer.message,
            source: offer.source,
            effect,
        });
    }
}
