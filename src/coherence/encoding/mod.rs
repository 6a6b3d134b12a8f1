//! A small configuration of a protocol as guarded commands, for the model checkers.
//!
//! Each command is one row firing on one message, with the updates that
//! [`semantics`](super::semantics) gives it, so a run of the simulator is a run of the program as
//! long as the queues suffice. Cores make any request at any time. The style is that of protocol
//! models in Murphi (Dill, Drexler, Hu and Yang, ICCD 1992).

mod commands;
mod decode;
mod firing;
mod layout;
mod offers;
mod properties;
mod words;

use serde::Serialize;
use vmt::Property;
use vmt::guarded::Program;

pub use decode::Snapshot;

use super::node::Node;
use super::protocol::{MessageId, PairId, Protocol};
use layout::Layout;

/// The most cores in an encoding.
pub const MAX_CORES: usize = 16;
/// The most addresses, values, or slots in a queue.
pub const MAX_SIZE: usize = 8;

/// When caches give up lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Replacement {
    /// Any line at any time. This covers what one line can go through in any cache geometry.
    Any,
    /// Each cache holds one line, and replaces it when another is wanted. Each core has one
    /// request at a time, whereas otherwise it has one for each address.
    Conflict,
    Never,
}

/// What is encoded. Every number is positive, and within its maximum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Configuration {
    pub cores: usize,
    pub addresses: usize,
    pub values: usize,
    pub replacement: Replacement,
    /// The messages about one address that an ordered link holds.
    pub ordered_bound: usize,
    /// The messages of one type about one address that an unordered link holds.
    pub unordered_bound: usize,
}

impl Default for Configuration {
    fn default() -> Self {
        Configuration {
            cores: 2,
            addresses: 1,
            values: 2,
            replacement: Replacement::Any,
            ordered_bound: 3,
            unordered_bound: 1,
        }
    }
}

impl std::fmt::Display for Configuration {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let replacement = match self.replacement {
            Replacement::Any => "any",
            Replacement::Conflict => "conflict",
            Replacement::Never => "never",
        };
        write!(
            formatter,
            "cores: {}, addresses: {}, values: {}, replacement: {replacement}, ordered bound: {}, \
             unordered bound: {}",
            self.cores, self.addresses, self.values, self.ordered_bound, self.unordered_bound
        )
    }
}

/// Where the message of a command comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// A position in one of the queues.
    Slot {
        queue: usize,
        position: usize,
    },
    /// A request that the core makes now.
    Core,
    /// A request that the core made when its cache could not take it.
    Waiting,
    Replacement,
}

/// What a command does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It fires a row. If that completes a store, the store writes `value`.
    Fire { pair: PairId, value: u64 },
    /// It finds no row.
    Undefined,
    /// It leaves a new request waiting.
    Wait,
}

/// A command in the terms of the protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub node: Node,
    pub address: usize,
    pub message: MessageId,
    pub source: Source,
    pub effect: Effect,
}

/// What is checked. All but the last are invariants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Requirement {
    /// Among the instances of a controller, one that may write a line is alone in reading it.
    SingleWriter,
    /// A load returns a value that was the latest while it was pending, and a store replaces the
    /// latest.
    DataValue,
    NoUndefinedPair,
    /// Whenever work is under way, some of it can go on without any new request or replacement.
    NoDeadlock,
    /// No queue overflows. If one does, the configuration is too small to show the others.
    QueueBound,
    /// On fair runs, every request is served.
    Service,
}

impl Requirement {
    /// The properties of [`Encoding::safety`], in order.
    pub const INVARIANTS: [Requirement; 5] = [
        Requirement::SingleWriter,
        Requirement::DataValue,
        Requirement::NoUndefinedPair,
        Requirement::NoDeadlock,
        Requirement::QueueBound,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Requirement::SingleWriter => "single_writer",
            Requirement::DataValue => "data_value",
            Requirement::NoUndefinedPair => "no_undefined_pair",
            Requirement::NoDeadlock => "no_deadlock",
            Requirement::QueueBound => "queue_bound",
            Requirement::Service => "requests_served",
        }
    }
}

/// A program, and what its variables and commands stand for.
pub struct Encoding<'protocol> {
    pub program: Program,
    /// By command.
    pub steps: Vec<Step>,
    protocol: &'protocol Protocol,
    configuration: Configuration,
    layout: Layout,
}

impl<'protocol> Encoding<'protocol> {
    /// The program with the [`Requirement::INVARIANTS`] as its properties.
    pub fn safety(protocol: &'protocol Protocol, configuration: Configuration) -> Self {
        let (mut encoding, offers) = Self::new(protocol, configuration);
        let kinds = encoding.invariants(&offers);
        for (requirement, kind) in Requirement::INVARIANTS.into_iter().zip(kinds) {
            let name = requirement.name().to_owned();
            encoding.program.properties.push(Property { name, kind });
        }
        encoding
    }

    /// The program with [`Requirement::Service`] as its property. That means something only if the
    /// invariants hold, since a run stops where one of them fails.
    ///
    /// No guard can read data, so one value is as good as many.
    pub fn liveness(protocol: &'protocol Protocol, mut configuration: Configuration) -> Self {
        configuration.values = 1;
        let (mut encoding, offers) = Self::new(protocol, configuration);
        let (name, kind) = (
            Requirement::Service.name().to_owned(),
            encoding.service(&offers),
        );
        encoding.program.properties.push(Property { name, kind });
        encoding.program.weak_fairness = true;
        encoding
    }

    /// The program with a property for each pair, in order, which is violated where a message meets
    /// that pair. As in the simulator, a run ends once a line has a second writer.
    pub fn coverage(protocol: &'protocol Protocol, configuration: Configuration) -> Self {
        let (mut encoding, offers) = Self::new(protocol, configuration);
        encoding.program.properties = encoding.meetings(&offers);
        encoding
    }

    fn new(
        protocol: &'protocol Protocol,
        configuration: Configuration,
    ) -> (Self, Vec<offers::Offer>) {
        let mut program = Program::default();
        let layout = Layout::new(protocol, configuration, &mut program);
        let mut encoding = Encoding {
            program,
            steps: Vec::new(),
            protocol,
            configuration,
            layout,
        };
        let offers = encoding.offers();
        for offer in &offers {
            encoding.add_commands(offer);
        }
        (encoding, offers)
    }
}
