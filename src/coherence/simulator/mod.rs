//! An event-driven simulator that runs a test on a protocol, and checks the run as it goes.
//!
//! A run depends on nothing but the protocol, the machine, the test and the seed. It ends at the
//! first failure. The setting is that of chapter 5 of the DQN test-generation thesis, with tables
//! and in-order cores in place of gem5.

mod caches;
mod checks;
mod cores;
mod machine;
mod network;
mod rows;
mod schedule;
mod tables;

use serde::{Deserialize, Serialize};

pub use machine::{CoreModel, Delays, Machine};
pub use schedule::{Delivery, Stepper, Turn, follow};

use super::node::{Node, Nodes};
use super::protocol::{MessageId, PairId, Protocol};
use super::semantics::{Integers, Line, Payload};
use super::test::{Test, Variable};
use caches::Caches;
use checks::Monitor;
use cores::Cores;
use network::{Happening, Network};
use tables::Tables;

/// A message about one variable. A core's request, or a replacement, is from its receiver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Message {
    pub kind: MessageId,
    pub from: Node,
    pub to: Node,
    pub variable: Variable,
    pub payload: Payload<u64>,
}

impl Message {
    /// A core's request or a replacement.
    pub fn local(kind: MessageId, node: Node, variable: Variable) -> Self {
        Message {
            kind,
            from: node,
            to: node,
            variable,
            payload: Payload::default(),
        }
    }
}

/// Watches a run. The unit type watches nothing.
pub trait Observer {
    /// A message met this pair, which may be a stall. If not, the row is about to fire.
    fn met(&mut self, _time: u64, _pair: PairId, _message: &Message) {}
    /// The row that is firing sent a message.
    fn sent(&mut self, _message: &Message) {}
    /// The row has fired, and left its line like this.
    fn fired(&mut self, _line: &Line<u64>) {}
}

impl Observer for () {}

/// Which check failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    SingleWriter,
    /// A store went into an out-of-date line, or a row completed a request that nobody made.
    DataValue,
    UndefinedPair,
    Deadlock,
    Livelock,
    Consistency,
}

/// What went wrong in a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Failure {
    pub kind: FailureKind,
    /// The variables concerned.
    pub variables: Vec<Variable>,
    pub description: String,
}

/// The result of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub failure: Option<Failure>,
    /// The loads, stores and atomics that were performed.
    pub operations: u64,
    /// By thread, how many of its operations were started.
    pub started: Vec<usize>,
    /// By operation number, the value that it read, or zero.
    pub values: Vec<u32>,
    /// By variable, the value of its last store.
    pub memory: Vec<u32>,
}

struct Simulator<'a, O> {
    protocol: &'a Protocol,
    nodes: Nodes,
    integers: Integers,
    tables: Tables,
    caches: Caches,
    network: Network,
    cores: Cores<'a>,
    monitor: Monitor,
    /// The line whose row is firing.
    firing: (Node, Variable),
    observer: &'a mut O,
}

/// Runs a valid test, with a core for each of its threads.
pub fn simulate(
    protocol: &Protocol,
    machine: &Machine,
    test: &Test,
    seed: u64,
    observer: &mut impl Observer,
) -> Run {
    let network = Network::new(machine.delays, seed);
    Simulator::new(protocol, machine, test, network, observer).finish()
}

impl<'a, O: Observer> Simulator<'a, O> {
    fn new(
        protocol: &'a Protocol,
        machine: &Machine,
        test: &'a Test,
        mut network: Network,
        observer: &'a mut O,
    ) -> Self {
        let nodes = Nodes::new(protocol, test.threads.len());
        Simulator {
            protocol,
            integers: Integers::new(test.threads.len()),
            tables: Tables::new(protocol),
            caches: Caches::new(protocol, machine, &nodes, test),
            cores: Cores::new(test, machine.model, &mut network),
            monitor: Monitor::new(protocol, test),
            firing: (nodes.all[0], 0),
            network,
            nodes,
            observer,
        }
    }

    /// Runs to the end.
    fn finish(mut self) -> Run {
        if self.monitor.failure.is_none() {
            self.run();
        }
        Run {
            failure: self.monitor.failure,
            operations: self.cores.performed,
            started: self.cores.started(),
            values: self.cores.values,
            memory: self.monitor.memory,
        }
    }

    #[inline]
    fn happen(&mut self, happening: Happening) {
        let message = match happening {
            Happening::Arrival(message) => Some(message),
            Happening::Step(core) => self.cores.step(core, &mut self.network),
            Happening::Drain(core) => Some(self.cores.drain(core)),
        };
        if let Some(message) = message {
            self.deliver(message);
        }
    }

    fn run(&mut self) {
        let mut due = Vec::new();
        while self.network.advance(&mut due) {
            for happening in due.drain(..) {
                self.happen(happening);
                if self.monitor.failure.is_some() {
                    return;
                }
            }
        }
        self.check_quiescence();
        if self.monitor.failure.is_none() {
            self.check_consistency();
        }
    }
}

impl std::fmt::Display for FailureKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(match self {
            FailureKind::SingleWriter => "single writer",
            FailureKind::DataValue => "data value",
            FailureKind::UndefinedPair => "undefined pair",
            FailureKind::Deadlock => "deadlock",
            FailureKind::Livelock => "livelock",
            FailureKind::Consistency => "memory consistency",
        })
    }
}
