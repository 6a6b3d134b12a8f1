//! The variables of an encoding: lines, queues, the cores' requests and the latest values.
//!
//! A field that no row can set is a constant and has no variable. An unordered link is a queue for
//! each type of message, so the order of sending leaves no trace in the state. A queue fills from
//! the front, and an empty slot is all zero.

use std::collections::{BTreeMap, BTreeSet};

use itertools::iproduct;
use vmt::Sort;
use vmt::guarded::{Notation, Program, sort_for};

use super::Configuration;
use super::words::{Word, ZERO};
use crate::coherence::node::{Node, Nodes};
use crate::coherence::protocol::{
    Access, Action, FIRST_LEVEL, MessageId, MessageType, Protocol, Register,
};
use crate::coherence::semantics::{Line, Payload, counter_width};

/// The values of [`Request::phase`]. A waiting request has that of its message plus `WAITING`.
pub(super) mod phase {
    pub const IDLE: u64 = 0;
    pub const READING: u64 = 1;
    pub const WRITING: u64 = 2;
    pub const WAITING: u64 = 3;
    pub const LABELS: [&str; 6] = ["idle", "reading", "writing", "Load", "Store", "Atomic"];
}

/// The values of [`Layout::error`]. No command is enabled after an error.
pub(super) mod error {
    pub const NONE: u64 = 0;
    pub const DATA_VALUE: u64 = 1;
    pub const UNDEFINED: u64 = 2;
    pub const OVERFLOW: u64 = 3;
    pub const LABELS: [&str; 4] = ["none", "data_value", "undefined_pair", "queue_bound"];
}

#[derive(Clone, Copy)]
pub(super) struct Site {
    pub state: Word,
    pub line: Line<Word>,
}

#[derive(Clone, Copy)]
pub(super) struct Slot {
    /// Zero if it is empty, and else one more than a position in [`Queue::messages`].
    pub kind: Word,
    pub payload: Payload<Word>,
}

pub(super) struct Queue {
    /// The name of its address, ends and channel, which the queues of one unordered link share.
    pub link: String,
    pub from: Node,
    pub to: Node,
    pub address: usize,
    pub ordered: bool,
    pub messages: Vec<MessageId>,
    pub slots: Vec<Slot>,
}

/// What one core wants of one address.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub phase: Word,
    /// The set of values that have been the latest since the cache took its load.
    pub seen: Word,
}

pub(super) struct Layout {
    pub nodes: Nodes,
    /// By address, then by node.
    sites: Vec<Vec<Site>>,
    pub queues: Vec<Queue>,
    /// By address, then by core.
    pub requests: Vec<Vec<Request>>,
    /// By address, the value of the latest store.
    pub latest: Vec<Word>,
    pub error: Word,
}

impl Slot {
    pub fn words(&self) -> [Word; 4] {
        let Payload {
            data,
            requester,
            count,
        } = self.payload;
        [self.kind, data, requester, count]
    }
}

impl Site {
    pub fn words(&self) -> [Word; 7] {
        let (line, [sharers, owner, saved]) = (self.line, self.line.registers);
        [
            self.state, line.data, line.dirty, line.acks, sharers, owner, saved,
        ]
    }
}

/// A receiver, a sender, a channel, and the type of message if the channel is unordered.
type Link = (Node, Node, usize, Option<MessageId>);

/// The links on which some row may send, with the messages that each may hold.
fn links(protocol: &Protocol, nodes: &Nodes) -> BTreeMap<Link, BTreeSet<MessageId>> {
    let mut links: BTreeMap<Link, BTreeSet<MessageId>> = BTreeMap::new();
    let instances = |controller| {
        nodes
            .all
            .iter()
            .filter(move |node| node.controller == controller)
    };
    for pair in &protocol.pairs {
        for action in &pair.actions {
            let Action::Send {
                message,
                controller,
                ref cores,
                ..
            } = *action
            else {
                continue;
            };
            let channel = protocol.message(message).channel.expect("it can be sent");
            let lane = (!protocol.channels[channel].ordered).then_some(message);
            let is_local = cores.is_none() && protocol.controller(controller).private;
            for (&from, &to) in iproduct!(instances(pair.controller), instances(controller)) {
                if !is_local || from.core == to.core {
                    let messages = links.entry((to, from, channel, lane)).or_default();
                    messages.insert(message);
                }
            }
        }
    }
    links
}

/// Adds a variable that starts at the first of its labels.
pub(super) fn labelled<'a>(
    program: &mut Program,
    name: String,
    labels: impl IntoIterator<Item = &'a str>,
) -> Word {
    let labels: Vec<String> = labels.into_iter().map(str::to_owned).collect();
    Word::Term(program.add_variable(name, sort_for(labels.len()), 0, Notation::Labels(labels)))
}

struct Declarer<'a> {
    protocol: &'a Protocol,
    program: &'a mut Program,
    configuration: Configuration,
    value: Sort,
    set: Sort,
    counter: Sort,
}

impl Declarer<'_> {
    fn field(&mut self, owner: &str, name: &str, sort: Sort, is_used: bool) -> Word {
        if !is_used {
            return ZERO;
        }
        let name = format!("{owner}.{name}");
        Word::Term(self.program.add_variable(name, sort, 0, Notation::Unsigned))
    }

    /// A name that needs no quoting in any format.
    fn name(&self, node: Node) -> String {
        node.name(self.protocol).replace('[', "_").replace(']', "")
    }

    fn site(&mut self, node: Node, address: usize) -> Site {
        let (protocol, name) = (self.protocol, format!("v{address}.{}", self.name(node)));
        let states = &protocol.controller(node.controller).states;
        let does = |test: &dyn Fn(&Action) -> bool| {
            let mut pairs = protocol.pairs.iter();
            pairs.any(|pair| pair.controller == node.controller && pair.actions.iter().any(test))
        };
        let has_data = states.iter().any(|state| state.access > Access::Nothing);
        let marks = does(&|action| matches!(action, Action::Mark { .. }));
        let counts = does(&|action| matches!(action, Action::CountAcks));
        let labels = states.iter().map(|state| state.name.as_str());
        Site {
            state: labelled(self.program, format!("{name}.state"), labels),
            line: Line {
                data: self.field(&name, "data", self.value, has_data),
                dirty: self.field(&name, "dirty", Sort::BitVector(1), marks),
                acks: self.field(&name, "acks", self.counter, counts),
                registers: Register::NAMED.map(|(field, register)| {
                    let assigns = |action: &Action| matches!(action, Action::Assign(to, _) if *to == register);
                    self.field(&name, field, self.set, does(&assigns))
                }),
            },
        }
    }

    fn queue(&mut self, link: Link, messages: Vec<MessageId>, address: usize) -> Queue {
        let (protocol, (to, from, channel, lane)) = (self.protocol, link);
        let ends = format!("v{address}.{}.{}", self.name(from), self.name(to));
        let link = format!("{ends}.{}", protocol.channels[channel].name);
        let (name, bound) = match lane.map(|message| &protocol.message(message).name) {
            None => (link.clone(), self.configuration.ordered_bound),
            Some(message) => (
                format!("{link}.{message}"),
                self.configuration.unordered_bound,
            ),
        };
        let shapes = || messages.iter().map(|&message| protocol.message(message));
        let carries = |field: fn(&MessageType) -> bool| shapes().any(field);
        let relays =
            carries(|shape| shape.requester) && !protocol.controller(from.controller).private;
        let slots = (0..bound).map(|position| {
            let name = format!("{name}.{position}");
            let labels = std::iter::once("-").chain(shapes().map(|shape| shape.name.as_str()));
            Slot {
                kind: labelled(self.program, name.clone(), labels),
                payload: Payload {
                    data: self.field(&name, "data", self.value, carries(|shape| shape.data)),
                    requester: self.field(&name, "requester", self.set, relays),
                    count: self.field(&name, "count", self.counter, carries(|shape| shape.count)),
                },
            }
        });
        Queue {
            slots: slots.collect(),
            link,
            from,
            to,
            address,
            ordered: lane.is_none(),
            messages,
        }
    }

    fn request(&mut self, core: u8, address: usize) -> Request {
        let name = format!("v{address}.core_{core}");
        let values = Sort::BitVector(self.configuration.values as u32);
        Request {
            phase: labelled(self.program, format!("{name}.request"), phase::LABELS),
            seen: self.field(&name, "seen", values, true),
        }
    }
}

impl Layout {
    pub fn new(protocol: &Protocol, configuration: Configuration, program: &mut Program) -> Self {
        let nodes = Nodes::new(protocol, configuration.cores);
        let links = links(protocol, &nodes);
        let mut declarer = Declarer {
            protocol,
            program,
            configuration,
            value: sort_for(configuration.values),
            set: Sort::BitVector(configuration.cores as u32),
            counter: Sort::BitVector(counter_width(configuration.cores)),
        };
        // What belongs to one core is kept together, which helps explicit search to compress.
        let mut by_core = nodes.all.clone();
        by_core.sort_by_key(|node| (!protocol.controller(node.controller).private, node.core));
        let home = |&(to, from, ..): &Link| match protocol.controller(to.controller).private {
            true => to,
            false => from,
        };
        let (mut sites, mut queues, mut requests, mut latest) = (vec![], vec![], vec![], vec![]);
        for address in 0..configuration.addresses {
            let (mut own_sites, mut own_requests) = (BTreeMap::new(), Vec::new());
            for &node in &by_core {
                if node.controller == FIRST_LEVEL {
                    own_requests.push(declarer.request(node.core, address));
                }
                own_sites.insert(node, declarer.site(node, address));
                for (link, messages) in links.iter().filter(|(link, _)| home(link) == node) {
                    queues.push(declarer.queue(*link, messages.iter().copied().collect(), address));
                }
            }
            sites.push(own_sites.into_values().collect());
            requests.push(own_requests);
            latest.push(declarer.field(&format!("v{address}"), "latest", declarer.value, true));
        }
        Layout {
            nodes,
            sites,
            queues,
            requests,
            latest,
            error: labelled(program, "error".to_owned(), error::LABELS),
        }
    }

    pub fn site(&self, node: Node, address: usize) -> Site {
        self.sites[address][self.nodes.index(node)]
    }

    /// What a slot of a queue carries when it holds this message. A private sender names itself.
    pub fn payload(
        &self,
        protocol: &Protocol,
        queue: usize,
        position: usize,
        message: MessageId,
    ) -> Payload<Word> {
        let queue = &self.queues[queue];
        let mut payload = queue.slots[position].payload;
        if protocol.message(message).requester && protocol.controller(queue.from.controller).private
        {
            payload.requester = Word::Constant(1 << queue.from.core);
        }
        payload
    }
}
