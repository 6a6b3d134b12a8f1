//! Runs in which a schedule, and not chance, decides what happens next.
//!
//! Invariant: a schedule only chooses among things that are due. It cannot make up a message,
//! reorder an ordered link, pick a victim or hurry a core, so its run is one that the machine could
//! make if its delays were long enough.

use std::num::NonZeroU8;

use serde::{Deserialize, Serialize};

use super::network::{Happening, Network};
use super::{Delays, Machine, Message, Observer, Run, Simulator};
use crate::coherence::node::Node;
use crate::coherence::protocol::{Protocol, StateId};
use crate::coherence::test::{Operation, Test, Variable};

/// Everything takes one tick, so things happen in the order in which they became due.
const IN_ORDER: Delays = Delays {
    usual: NonZeroU8::MIN,
    slow_share: 0,
    slow: 0,
};

/// One entry of a schedule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Turn {
    /// This core starts its next operation.
    Step(u8),
    /// This core's oldest buffered store goes to its cache.
    Drain(u8),
    Deliver(Delivery),
}

/// A message in flight. It goes by names, so that it means the same after a protocol is edited.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Delivery {
    pub message: String,
    pub from: String,
    pub to: String,
    pub variable: Variable,
    /// How many older messages fit this description too.
    pub skip: usize,
}

/// A simulator that does one thing at a time, when told to. After a failure it does nothing.
pub struct Stepper<'a, O> {
    simulator: Simulator<'a, O>,
    /// All that is due, oldest first.
    held: Vec<Happening>,
}

/// Runs a valid test by a schedule, and then to its end in order of age. A turn that is not
/// possible is passed over.
pub fn follow(
    protocol: &Protocol,
    machine: &Machine,
    test: &Test,
    schedule: &[Turn],
    observer: &mut impl Observer,
) -> Run {
    let mut stepper = Stepper::new(protocol, machine, test, observer);
    for turn in schedule {
        if let Some(position) = stepper.position(turn) {
            stepper.take(position);
        }
    }
    for happening in stepper.held {
        stepper.simulator.network.schedule(happening);
    }
    stepper.simulator.finish()
}

fn is_alike(one: &Message, other: &Message) -> bool {
    let description = |it: &Message| (it.kind, it.from, it.to, it.variable);
    description(one) == description(other)
}

impl<'a, O: Observer> Stepper<'a, O> {
    pub fn new(
        protocol: &'a Protocol,
        machine: &Machine,
        test: &'a Test,
        observer: &'a mut O,
    ) -> Self {
        let network = Network::new(IN_ORDER, 0);
        let mut stepper = Stepper {
            simulator: Simulator::new(protocol, machine, test, network, observer),
            held: Vec::new(),
        };
        stepper.hold();
        stepper
    }

    pub fn observer(&self) -> &O {
        self.simulator.observer
    }

    pub fn has_failed(&self) -> bool {
        self.simulator.monitor.failure.is_some()
    }

    pub fn state(&self, node: Node, variable: Variable) -> StateId {
        self.simulator.caches.sites[self.simulator.site(node, variable)].state
    }

    /// The requests that are at the caches, each with its core.
    pub fn outstanding(&self) -> impl Iterator<Item = (usize, Operation)> {
        self.simulator.cores.outstanding()
    }

    /// The messages that may arrive next, oldest first, each with its position.
    pub fn ready(&self) -> impl Iterator<Item = (usize, &Message)> {
        let link = |it: &Message| {
            let channel = self.simulator.protocol.ordered_channel(it.kind)?;
            Some((channel, it.from, it.to, it.variable))
        };
        self.in_flight().filter(move |&(position, message)| {
            let mut older = self.in_flight().take_while(|other| other.0 < position);
            link(message).is_none() || older.all(|(_, other)| link(other) != link(message))
        })
    }

    /// Delivers one of the messages that are [ready](Self::ready), and says how a schedule would.
    pub fn deliver(&mut self, position: usize) -> Turn {
        let Happening::Arrival(message) = &self.held[position] else {
            panic!("only a message is delivered");
        };
        let protocol = self.simulator.protocol;
        let older = self.in_flight().take_while(|other| other.0 < position);
        let delivery = Delivery {
            message: protocol.message(message.kind).name.clone(),
            from: message.from.name(protocol),
            to: message.to.name(protocol),
            variable: message.variable,
            skip: older.filter(|other| is_alike(other.1, message)).count(),
        };
        self.take(position);
        Turn::Deliver(delivery)
    }

    /// For working out a test: has a core make a request that is not in its program, if it can.
    pub fn improvise(&mut self, core: u8, operation: Operation) -> bool {
        let request = self.simulator.cores.improvise(core, operation);
        if let Some(request) = request.filter(|_| !self.has_failed()) {
            self.simulator.deliver(request);
            self.hold();
        }
        request.is_some()
    }

    fn in_flight(&self) -> impl Iterator<Item = (usize, &Message)> {
        let held = self.held.iter().enumerate();
        held.filter_map(|(position, happening)| match happening {
            Happening::Arrival(message) => Some((position, message)),
            _ => None,
        })
    }

    fn position(&self, turn: &Turn) -> Option<usize> {
        let Turn::Deliver(wanted) = turn else {
            return self.held.iter().position(|held| match (held, turn) {
                (Happening::Step(one), Turn::Step(other)) => one == other,
                (Happening::Drain(one), Turn::Drain(other)) => one == other,
                _ => false,
            });
        };
        let protocol = self.simulator.protocol;
        let mut fitting = self.in_flight().filter(|(_, message)| {
            message.variable == wanted.variable
                && protocol.message(message.kind).name == wanted.message
                && message.from.name(protocol) == wanted.from
                && message.to.name(protocol) == wanted.to
        });
        let (position, _) = fitting.nth(wanted.skip)?;
        let mut ready = self.ready();
        ready.any(|one| one.0 == position).then_some(position)
    }

    fn take(&mut self, position: usize) {
        let happening = self.held.remove(position);
        if !self.has_failed() {
            self.simulator.happen(happening);
            self.hold();
        }
    }

    fn hold(&mut self) {
        let mut due = Vec::new();
        while self.simulator.network.advance(&mut due) {
            self.held.append(&mut due);
        }
    }
}
