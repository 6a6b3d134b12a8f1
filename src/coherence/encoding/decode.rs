//! Reads states and runs of an encoding back in the terms of the simulator.

use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;
use vmt::{Term, Value};

use super::layout::phase;
use super::words::Word;
use super::{Effect, Encoding, Source, Step};
use crate::coherence::node::Node;
use crate::coherence::protocol::{Action, MessageId, StateId};
use crate::coherence::semantics::{Line, Payload};
use crate::coherence::sequence::{Entry, Sequence};
use crate::coherence::simulator::{Message, Observer};
use crate::coherence::test::Variable;

/// One state of an encoding.
pub struct Snapshot<'a> {
    encoding: &'a Encoding<'a>,
    values: FxHashMap<Term, u64>,
}

impl Snapshot<'_> {
    fn get(&self, word: Word) -> u64 {
        match word {
            Word::Constant(value) => value,
            Word::Term(variable) => self.values[&variable],
        }
    }

    pub fn line(&self, node: Node, address: usize) -> (StateId, Line<u64>) {
        let site = self.encoding.layout.site(node, address);
        let line = Line {
            data: self.get(site.line.data),
            dirty: self.get(site.line.dirty),
            acks: self.get(site.line.acks),
            registers: site.line.registers.map(|register| self.get(register)),
        };
        (self.get(site.state) as StateId, line)
    }

    fn slot(&self, queue: usize, position: usize) -> Option<Message> {
        let Encoding {
            layout, protocol, ..
        } = self.encoding;
        let own = &layout.queues[queue];
        let kind: MessageId =
            own.messages[self.get(own.slots[position].kind).checked_sub(1)? as usize];
        let payload = layout.payload(protocol, queue, position, kind);
        Some(Message {
            kind,
            from: own.from,
            to: own.to,
            variable: own.address as Variable,
            payload: Payload {
                data: self.get(payload.data),
                requester: self.get(payload.requester),
                count: self.get(payload.count),
            },
        })
    }

    /// The messages in all queues.
    pub fn in_flight(&self) -> impl Iterator<Item = Message> {
        let queues = self.encoding.layout.queues.iter().enumerate();
        queues.flat_map(move |(queue, own)| {
            (0..own.slots.len()).filter_map(move |position| self.slot(queue, position))
        })
    }

    /// The message that a step would handle here, unless its slot is empty.
    pub fn message(&self, step: &Step) -> Option<Message> {
        match step.source {
            Source::Slot { queue, position } => self.slot(queue, position),
            _ => Some(Message::local(
                step.message,
                step.node,
                step.address as Variable,
            )),
        }
    }

    /// The full queues that a step's row sends to, each as its name and whether it is ordered.
    pub fn full_queues(&self, step: &Step) -> Vec<(&str, bool)> {
        let Effect::Fire { pair, .. } = step.effect else {
            return Vec::new();
        };
        let actions = &self.encoding.protocol.pairs[pair].actions;
        let queues = self.encoding.layout.queues.iter().filter(|queue| {
            let is_sent = |action: &Action| {
                matches!(action, Action::Send { message, .. } if queue.messages.contains(message))
            };
            (queue.from, queue.address) == (step.node, step.address)
                && queue.slots.iter().all(|slot| self.get(slot.kind) != 0)
                && actions.iter().any(is_sent)
        });
        queues.map(|queue| (&*queue.link, queue.ordered)).collect()
    }

    /// The state in sentences: each line, the requests that are pending, and the messages.
    pub fn describe(&self) -> Vec<String> {
        let Encoding {
            layout, protocol, ..
        } = self.encoding;
        let mut sentences = Vec::new();
        for (address, &latest) in layout.latest.iter().enumerate() {
            let mut lines = layout.nodes.all.iter().map(|&node| {
                let state = protocol
                    .controller(node.controller)
                    .state(self.line(node, address).0);
                format!("{} in {}", node.name(protocol), state.name)
            });
            let latest = self.get(latest);
            sentences.push(format!(
                "v{address}, last written as {latest}: {}",
                lines.join(", ")
            ));
        }
        for (address, core) in
            iproduct!(0..layout.latest.len(), 0..self.encoding.configuration.cores)
        {
            let phase = self.get(layout.requests[address][core].phase);
            if phase != phase::IDLE {
                let label = phase::LABELS[phase as usize];
                sentences.push(format!("core {core} waits for v{address} ({label})"));
            }
        }
        sentences.extend(self.in_flight().map(|message| {
            let [from, to] = [message.from, message.to].map(|node| node.name(protocol));
            let name = &protocol.message(message.kind).name;
            format!(
                "{name} for v{} is on its way from {from} to {to}",
                message.variable
            )
        }));
        sentences
    }
}

impl Encoding<'_> {
    /// The state with these values of the program's variables.
    pub fn snapshot(&self, values: &[Value]) -> Snapshot<'_> {
        let number = |value: &Value| value.as_bit_vector().and_then(|word| word.to_u64());
        let variables = self.program.variables.iter().map(|variable| variable.term);
        Snapshot {
            encoding: self,
            values: variables.zip(values.iter().filter_map(number)).collect(),
        }
    }

    /// A run as a message sequence. Each command leads from its state to the next.
    pub fn sequence(&self, states: &[Snapshot], commands: &[usize]) -> Vec<Entry> {
        let mut sequence = Sequence::new(self.protocol);
        for (time, (&command, (before, after))) in
            (1..).zip(commands.iter().zip(states.iter().tuple_windows()))
        {
            let step = &self.steps[command];
            let message = before.message(step).expect("the command was enabled");
            let state = before.line(step.node, step.address).0;
            match step.effect {
                Effect::Fire { pair, .. } => sequence.met(time, pair, &message),
                Effect::Undefined => sequence.unhandled(time, &message, state, "has no row"),
                Effect::Wait => sequence.unhandled(time, &message, state, "waits"),
            }
            let mut sent = after.in_flight().chain([message]).collect_vec();
            let is_local = !matches!(step.source, Source::Slot { .. });
            let was_kept = step.effect == Effect::Undefined;
            for old in before
                .in_flight()
                .chain((is_local || was_kept).then_some(message))
            {
                if let Some(position) = sent.iter().position(|&one| one == old) {
                    sent.remove(position);
                }
            }
            sent.iter().for_each(|message| sequence.sent(message));
        }
        sequence.entries
    }
}
