//! The properties of an encoding.
//!
//! Protocols are symmetric in cores and addresses, so service is asked only for the first of each.

use itertools::{Itertools, iproduct};
use vmt::{Operator, Property, PropertyKind, Temporal, Term};

use super::layout::{error, labelled, phase};
use super::offers::Offer;
use super::words::Word;
use super::{Encoding, Replacement, Source};
use crate::coherence::node::Node;
use crate::coherence::protocol::{Access, State};

/// Work at a shared controller that other cores could put off for ever, by keeping its line busy
/// at just the right times. A real controller has a queue, so such work is strongly fair.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Contested {
    /// A message of the core that waits.
    Message = 1,
    /// A replacement that makes room.
    Replacement = 2,
}

impl Encoding<'_> {
    /// The violations of the invariants, in their order.
    pub(super) fn invariants(&mut self, offers: &[Offer]) -> [PropertyKind; 5] {
        let error = self.layout.error;
        let [is_running, data_value, undefined, overflow] = [
            error::NONE,
            error::DATA_VALUE,
            error::UNDEFINED,
            error::OVERFLOW,
        ]
        .map(|value| self.algebra().is(error, value));
        let due = offers.iter().filter(|offer| self.is_due(offer.source));
        let can_go_on = self.is_enabled(due.collect());
        let (is_stuck, is_busy) = (self.algebra().not(can_go_on), self.is_busy());
        let deadlock = self.algebra().all([is_running, is_stuck, is_busy]);
        [
            self.has_rival_writer(),
            data_value,
            undefined,
            deadlock,
            overflow,
        ]
        .map(PropertyKind::Bad)
    }

    /// A property for each pair. It also keeps every command from firing after a failure.
    pub(super) fn meetings(&mut self, offers: &[Offer]) -> Vec<Property> {
        let (error, clash) = (self.layout.error, self.has_rival_writer());
        let is_sound = [
            self.algebra().is(error, error::NONE),
            self.algebra().not(clash),
        ];
        for command in &mut self.program.commands {
            command.guard = self.program.terms.and(command.guard, is_sound[1]);
        }
        let mut ways = vec![Vec::new(); self.protocol.pairs.len()];
        for offer in offers {
            for &(pair, condition) in offer.cases.iter().chain(&offer.stalling) {
                ways[pair].push(self.algebra().all([offer.present, condition]));
            }
        }
        let properties = ways.into_iter().enumerate().map(|(pair, ways)| {
            let is_met = self.algebra().any(ways);
            Property {
                name: self.protocol.pair_names(pair).join("."),
                kind: PropertyKind::Bad(self.algebra().all(is_sound.into_iter().chain([is_met]))),
            }
        });
        properties.collect()
    }

    fn is_enabled(&mut self, offers: Vec<&Offer>) -> Term {
        let mut algebra = self.algebra();
        let enabled = offers.into_iter().map(|offer| {
            let is_free = algebra.not(offer.blocked);
            algebra.all([offer.present, is_free])
        });
        let enabled = enabled.collect_vec();
        algebra.any(enabled)
    }

    fn is_in(&mut self, node: Node, address: usize, test: impl Fn(&State) -> bool) -> Term {
        let word = self.layout.site(node, address).state;
        let states = self.protocol.controller(node.controller).states.iter();
        let states = states.positions(test);
        let each = states
            .map(|state| self.algebra().is(word, state as u64))
            .collect_vec();
        self.algebra().any(each)
    }

    fn has_rival_writer(&mut self) -> Term {
        let nodes = self.layout.nodes.all.clone();
        let mut clashes = Vec::new();
        for (address, &writer, &reader) in
            iproduct!(0..self.configuration.addresses, &nodes, &nodes)
        {
            if writer.controller == reader.controller && writer != reader {
                let writes = self.is_in(writer, address, |state| state.access == Access::Write);
                let reads = self.is_in(reader, address, |state| state.access >= Access::Read);
                clashes.push(self.algebra().all([writes, reads]));
            }
        }
        self.algebra().any(clashes)
    }

    fn is_busy(&mut self) -> Term {
        let heads = self.layout.queues.iter().map(|queue| queue.slots[0].kind);
        let requests = self.layout.requests.iter().flatten();
        let words = heads
            .chain(requests.map(|request| request.phase))
            .collect_vec();
        let mut signs = words
            .into_iter()
            .map(|word| self.algebra().is_not(word, 0))
            .collect_vec();
        let nodes = self.layout.nodes.all.clone();
        for (address, node) in iproduct!(0..self.configuration.addresses, nodes) {
            signs.push(self.is_in(node, address, |state| !state.stable));
        }
        self.algebra().any(signs)
    }

    fn contested(&self, node: Node, address: usize, source: Source) -> Option<Contested> {
        let is_private = |node: Node| self.protocol.controller(node.controller).private;
        let competes = self.configuration.replacement == Replacement::Conflict;
        match source {
            _ if is_private(node) => None,
            Source::Slot { queue, .. } => {
                let sender = self.layout.queues[queue].from;
                (is_private(sender) && sender.core == 0 && (competes || address == 0))
                    .then_some(Contested::Message)
            }
            _ => competes.then_some(Contested::Replacement),
        }
    }

    fn infinitely_often(&mut self, condition: Term) -> Term {
        [Temporal::Eventually, Temporal::Always]
            .into_iter()
            .fold(condition, |operand, operator| {
                self.program
                    .terms
                    .build(Operator::Temporal(operator), &[operand])
            })
    }

    /// If contested work that is possible again and again is done again and again, then the first
    /// core is idle again and again. A new variable tells which contested work the last step did.
    pub(super) fn service(&mut self, offers: &[Offer]) -> PropertyKind {
        let labels = ["other", "message", "replacement"];
        let last = labelled(&mut self.program, "last_step".to_owned(), labels);
        let width = self.algebra().width(last);
        let variable = self.algebra().resize(last, width);
        for command in 0..self.steps.len() {
            let step = self.steps[command];
            let contested = self.contested(step.node, step.address, step.source);
            let value = Word::Constant(contested.map_or(0, |contested| contested as u64));
            let value = self.algebra().resize(value, width);
            self.program.commands[command]
                .updates
                .push((variable, value));
        }
        let phase = self.layout.requests[0][0].phase;
        let is_idle = self.algebra().is(phase, phase::IDLE);
        let mut formula = self.infinitely_often(is_idle);
        for contested in [Contested::Message, Contested::Replacement] {
            let is_own = |offer: &&Offer| {
                self.contested(offer.node, offer.address, offer.source) == Some(contested)
            };
            let own = offers.iter().filter(is_own).collect_vec();
            if !own.is_empty() {
                let conditions = [
                    self.is_enabled(own),
                    self.algebra().is(last, contested as u64),
                ];
                let [possible, done] = conditions.map(|condition| self.infinitely_often(condition));
                let fair = self.program.terms.implies(possible, done);
                formula = self.program.terms.implies(fair, formula);
            }
        }
        PropertyKind::Temporal(formula)
    }
}
