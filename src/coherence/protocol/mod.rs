//! A coherence protocol as tables: for each controller, what each event does in each state.
//!
//! The table form is that of Sorin, Hill and Wood's primer on coherence, and of gem5's SLICC.
//! Every index in a [`Protocol`] is valid, and every action has what it needs, because the parser
//! checks both. No table can name a particular core or address, so protocols are symmetric in both.

mod declarations;
mod library;
mod names;
mod rows;

use serde::{Deserialize, Serialize};

pub use library::{BUILT_IN, LoadError};

/// The version of the text format.
pub const FORMAT_VERSION: u64 = 1;

/// Indexes [`Protocol::controllers`].
pub type ControllerId = u8;
/// Indexes [`Controller::states`].
pub type StateId = u8;
/// Indexes [`Controller::events`].
pub type EventId = u8;
/// Indexes [`Protocol::messages`].
pub type MessageId = u8;
/// Indexes [`Protocol::pairs`].
pub type PairId = usize;

/// The controller that takes the requests of a core.
pub const FIRST_LEVEL: ControllerId = 0;
/// The state in which every line starts. In a cache it means that the line takes no room.
pub const ABSENT: StateId = 0;

/// A core's read. This and the next three are messages of every protocol, on no channel.
pub const LOAD: MessageId = 0;
/// A core's write.
pub const STORE: MessageId = 1;
/// A core's atomic exchange.
pub const ATOMIC: MessageId = 2;
/// A cache's wish to be rid of a line.
pub const REPLACE: MessageId = 3;

/// A parsed protocol, with at most one fault applied.
#[derive(Clone, Debug, Default)]
pub struct Protocol {
    pub name: String,
    pub channels: Vec<Channel>,
    pub messages: Vec<MessageType>,
    pub controllers: Vec<Controller>,
    /// Every defined (state, event) pair. These are the coverage points.
    pub pairs: Vec<Pair>,
    pub faults: Vec<Fault>,
}

/// A virtual network.
#[derive(Clone, Debug)]
pub struct Channel {
    pub name: String,
    /// Whether messages about one line, from one sender to one receiver, are handled in order.
    pub ordered: bool,
}

/// A kind of message, and what it carries.
#[derive(Clone, Debug, Default)]
pub struct MessageType {
    pub name: String,
    pub channel: Option<usize>,
    pub data: bool,
    pub requester: bool,
    /// It says how many acknowledgements to expect.
    pub count: bool,
    /// It is one of those acknowledgements.
    pub ack: bool,
}

/// The shape of a cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Geometry {
    pub sets: std::num::NonZeroU32,
    pub ways: std::num::NonZeroU32,
}

/// A type of controller.
#[derive(Clone, Debug, Default)]
pub struct Controller {
    pub name: String,
    /// Whether each core has its own instance.
    pub private: bool,
    /// None for a controller with room for every line, such as memory.
    pub geometry: Option<Geometry>,
    pub states: Vec<State>,
    pub events: Vec<Event>,
    /// For each message, the events that it may be. The first whose conditions hold is taken.
    pub triggers: Vec<Vec<EventId>>,
    /// By state, then by event.
    table: Vec<Option<u32>>,
}

/// What a state allows. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Nothing,
    /// The line keeps its data, which may be out of date.
    Data,
    Read,
    Write,
}

/// A state of a line.
#[derive(Clone, Debug)]
pub struct State {
    pub name: String,
    pub stable: bool,
    pub access: Access,
}

/// A message, told apart by conditions on it and on the line.
#[derive(Clone, Debug)]
pub struct Event {
    pub name: String,
    pub messages: Vec<MessageId>,
    pub conditions: Vec<Condition>,
}

/// A test, or its negation.
#[derive(Clone, Debug)]
pub struct Condition {
    pub negated: bool,
    pub test: Test,
}

/// What a guard can ask.
#[derive(Clone, Debug)]
pub enum Test {
    Dirty,
    /// Counting this message would leave no acknowledgement outstanding.
    Last,
    Empty(Cores),
    /// The first set is part of the second.
    Within(Cores, Cores),
}

/// A set of cores that a line remembers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Register {
    Sharers,
    Owner,
    Saved,
}

/// A set of cores: starting from none, each part is added or removed in turn.
pub type Cores = Vec<Part>;

/// One term of a set of cores.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub removed: bool,
    /// None stands for the requester of the message.
    pub register: Option<Register>,
}

/// The vocabulary of rows. [`semantics`](super::semantics) gives the meaning of each.
#[derive(Clone, Debug)]
pub enum Action {
    Send {
        message: MessageId,
        controller: ControllerId,
        /// None for a shared controller, and for that of the sender's own core.
        cores: Option<Cores>,
        expecting: Cores,
    },
    Assign(Register, Cores),
    TakeData,
    CountAcks,
    Mark {
        dirty: bool,
    },
    Complete,
}

/// A cell of a controller's table.
#[derive(Clone, Debug)]
pub struct Pair {
    pub controller: ControllerId,
    pub state: StateId,
    pub event: EventId,
    /// Whether the message is left to wait. If so, nothing else happens.
    pub stalls: bool,
    pub next: StateId,
    pub actions: Vec<Action>,
}

/// A named mistake: rows that replace those of the correct protocol.
#[derive(Clone, Debug)]
pub struct Fault {
    pub name: String,
    pub description: String,
    edits: Vec<Edit>,
}

#[derive(Clone, Debug)]
struct Edit {
    pair: Pair,
    removes: bool,
}

impl Register {
    /// All of them in order, as they are spelled.
    pub const NAMED: [(&str, Register); 3] = [
        ("sharers", Register::Sharers),
        ("owner", Register::Owner),
        ("saved", Register::Saved),
    ];
}

impl Pair {
    fn cell(&self) -> (ControllerId, StateId, EventId) {
        (self.controller, self.state, self.event)
    }

    /// Whether the line is absent before and present after.
    pub fn allocates(&self) -> bool {
        self.state == ABSENT && self.next != ABSENT
    }
}

impl Controller {
    /// The pair for this event in this state, unless it is undefined.
    #[inline]
    pub fn pair(&self, state: StateId, event: EventId) -> Option<PairId> {
        self.table[usize::from(state) * self.events.len() + usize::from(event)]
            .map(|pair| pair as PairId)
    }

    #[inline]
    pub fn state(&self, state: StateId) -> &State {
        &self.states[usize::from(state)]
    }

    #[inline]
    pub fn event(&self, event: EventId) -> &Event {
        &self.events[usize::from(event)]
    }

    /// The event that a message is, given which conditions hold.
    #[inline]
    pub fn classify(
        &self,
        message: MessageId,
        mut holds: impl FnMut(&Condition) -> bool,
    ) -> Option<EventId> {
        let mut events = self.triggers[usize::from(message)].iter().copied();
        events.find(|&event| self.event(event).conditions.iter().all(&mut holds))
    }

    /// How many instances a machine with this many cores has.
    pub fn instances(&self, cores: usize) -> usize {
        if self.private { cores } else { 1 }
    }
}

impl Protocol {
    #[inline]
    pub fn controller(&self, controller: ControllerId) -> &Controller {
        &self.controllers[usize::from(controller)]
    }

    #[inline]
    pub fn message(&self, message: MessageId) -> &MessageType {
        &self.messages[usize::from(message)]
    }

    /// The channel of a message, if that channel keeps order.
    #[inline]
    pub fn ordered_channel(&self, message: MessageId) -> Option<usize> {
        let channel = self.message(message).channel;
        channel.filter(|&channel| self.channels[channel].ordered)
    }

    /// The names of a pair's controller, state and event.
    pub fn pair_names(&self, pair: PairId) -> [&str; 3] {
        let pair = &self.pairs[pair];
        let controller = self.controller(pair.controller);
        [
            &controller.name,
            &controller.state(pair.state).name,
            &controller.event(pair.event).name,
        ]
    }

    /// This protocol with the rows of one of its faults, if it has one of that name.
    pub fn with_fault(&self, name: &str) -> Option<Protocol> {
        let fault = self.faults.iter().find(|fault| fault.name == name)?;
        let mut faulty = self.clone();
        for edit in &fault.edits {
            faulty.pairs.retain(|pair| pair.cell() != edit.pair.cell());
            if !edit.removes {
                faulty.pairs.push(edit.pair.clone());
            }
        }
        faulty.build_tables();
        Some(faulty)
    }

    fn build_tables(&mut self) {
        self.pairs.sort_by_key(Pair::cell);
        for controller in &mut self.controllers {
            controller.table = vec![None; controller.states.len() * controller.events.len()];
            controller.triggers = vec![Vec::new(); self.messages.len()];
            for (event, id) in controller.events.iter().zip(0..=EventId::MAX) {
                for &message in &event.messages {
                    controller.triggers[usize::from(message)].push(id);
                }
            }
            for events in &mut controller.triggers {
                events.sort_by_key(|&id| controller.events[usize::from(id)].conditions.is_empty());
            }
        }
        for (pair, id) in self.pairs.iter().zip(0..) {
            let controller = &mut self.controllers[usize::from(pair.controller)];
            let row = usize::from(pair.state) * controller.events.len();
            controller.table[row + usize::from(pair.event)] = Some(id);
        }
    }
}
