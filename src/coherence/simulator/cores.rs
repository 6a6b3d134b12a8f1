//! In-order cores, with the store buffers of x86-TSO (Sewell et al., CACM 2010) or without.
//!
//! A core has at most one request of its own at its cache, and one from its buffer. The two are for
//! different variables, since a load takes a buffered value if there is one.

use std::collections::VecDeque;

use super::network::{Happening, Network};
use super::{CoreModel, Message};
use crate::coherence::node::Node;
use crate::coherence::protocol::{ATOMIC, FIRST_LEVEL, LOAD, MessageId, STORE};
use crate::coherence::test::{Operation, Test, Variable};

const BUFFER_ENTRIES: usize = 8;

#[derive(Default)]
struct Core {
    /// The number of its first operation.
    first: u32,
    started: usize,
    /// The operation last started, with its number, while it is at the cache.
    request: Option<(Operation, u32)>,
    /// Whether the next one waits for the buffer.
    is_blocked: bool,
    /// Stores with their numbers, oldest first.
    buffer: VecDeque<(Variable, u32)>,
    /// Whether the oldest is at the cache.
    is_draining: bool,
}

pub(super) struct Cores<'a> {
    pub test: &'a Test,
    pub model: CoreModel,
    /// By operation number, the value that it read.
    pub values: Vec<u32>,
    pub performed: u64,
    cores: Vec<Core>,
}

/// A request that a cache has just performed.
pub(super) enum Performed {
    Load,
    /// The store or atomic with this number.
    Store(u32),
}

fn request(kind: MessageId, core: u8, variable: Variable) -> Message {
    let cache = Node {
        controller: FIRST_LEVEL,
        core,
    };
    Message::local(kind, cache, variable)
}

impl<'a> Cores<'a> {
    pub fn new(test: &'a Test, model: CoreModel, network: &mut Network) -> Self {
        let (mut cores, mut first) = (Vec::new(), 0);
        for (program, core) in test.threads.iter().zip(0..) {
            cores.push(Core {
                first,
                ..Core::default()
            });
            first += program.len() as u32;
            network.schedule(Happening::Step(core));
        }
        Cores {
            test,
            model,
            values: vec![0; first as usize],
            performed: 0,
            cores,
        }
    }

    pub fn started(&self) -> Vec<usize> {
        self.cores.iter().map(|core| core.started).collect()
    }

    /// Starts a core's next operation if it can, and returns the request for its cache, if any.
    pub fn step(&mut self, index: u8, network: &mut Network) -> Option<Message> {
        let core = &mut self.cores[usize::from(index)];
        let operation = *self.test.threads[usize::from(index)].get(core.started)?;
        core.is_blocked = match operation {
            Operation::Load(_) => false,
            Operation::Store(_) => core.buffer.len() == BUFFER_ENTRIES,
            Operation::Atomic(_) | Operation::Fence => !core.buffer.is_empty(),
        };
        if core.is_blocked {
            return None;
        }
        let number = core.first + core.started as u32;
        core.started += 1;
        let message = match operation {
            Operation::Fence => None,
            Operation::Atomic(variable) => Some(request(ATOMIC, index, variable)),
            Operation::Store(variable) if self.model == CoreModel::Sc => {
                Some(request(STORE, index, variable))
            }
            Operation::Store(variable) => {
                if core.buffer.is_empty() {
                    network.schedule(Happening::Drain(index));
                }
                core.buffer.push_back((variable, number));
                None
            }
            Operation::Load(variable) => match core.buffer.iter().rfind(|one| one.0 == variable) {
                Some(&(_, store)) => {
                    self.values[number as usize] = store + 1;
                    self.performed += 1;
                    None
                }
                None => Some(request(LOAD, index, variable)),
            },
        };
        core.request = message.is_some().then_some((operation, number));
        if message.is_none() {
            network.schedule(Happening::Step(index));
        }
        message
    }

    pub fn drain(&mut self, index: u8) -> Message {
        let core = &mut self.cores[usize::from(index)];
        core.is_draining = true;
        request(STORE, index, core.buffer[0].0)
    }

    /// Makes a request that is in no program, unless no program could make it now. A store may
    /// follow a load that is at the cache, since it could have been in the buffer all along.
    pub fn improvise(&mut self, index: u8, operation: Operation) -> Option<Message> {
        let core = &mut self.cores[usize::from(index)];
        let is_buffered = self.model == CoreModel::Tso && matches!(operation, Operation::Store(_));
        let (kind, is_free) = match (operation, core.request) {
            (Operation::Store(_), Some((Operation::Load(_), _))) => {
                (STORE, is_buffered && !core.is_draining)
            }
            (Operation::Fence, _) | (_, Some(_)) => return None,
            (Operation::Load(_), None) => (LOAD, true),
            (Operation::Store(_), None) => (STORE, !core.is_draining),
            (Operation::Atomic(_), None) => (ATOMIC, !core.is_draining),
        };
        let variable = operation.variable().filter(|_| is_free)?;
        let number = self.values.len() as u32;
        self.values.push(0);
        if is_buffered {
            core.buffer.push_back((variable, number));
            return Some(self.drain(index));
        }
        core.request = Some((operation, number));
        Some(request(kind, index, variable))
    }

    /// Performs a core's request for a variable that holds `data`, unless it has made none.
    pub fn complete(
        &mut self,
        index: u8,
        variable: Variable,
        data: u32,
        network: &mut Network,
    ) -> Option<Performed> {
        let core = &mut self.cores[usize::from(index)];
        if core.is_draining && core.buffer[0].0 == variable {
            let (_, number) = core.buffer.pop_front()?;
            core.is_draining = false;
            if !core.buffer.is_empty() {
                network.schedule(Happening::Drain(index));
            }
            if std::mem::take(&mut core.is_blocked) {
                network.schedule(Happening::Step(index));
            }
            self.performed += 1;
            return Some(Performed::Store(number));
        }
        let (operation, number) =
            (core.request).take_if(|one| one.0.variable() == Some(variable))?;
        network.schedule(Happening::Step(index));
        self.performed += 1;
        if operation.kind().reads() {
            self.values[number as usize] = data;
        }
        Some(match operation {
            Operation::Load(_) => Performed::Load,
            _ => Performed::Store(number),
        })
    }

    /// The requests that are at the caches, each with its core.
    pub fn outstanding(&self) -> impl Iterator<Item = (usize, Operation)> {
        self.cores.iter().enumerate().flat_map(|(index, core)| {
            let draining = core.is_draining.then(|| Operation::Store(core.buffer[0].0));
            let requests = core.request.map(|one| one.0).into_iter().chain(draining);
            requests.map(move |operation| (index, operation))
        })
    }
}
