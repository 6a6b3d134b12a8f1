//! The checks on a run: single writer, data value, undefined pairs, progress and consistency.
//!
//! Each costs constant time per row fired, or linear time at the end. The first failure stands.

use itertools::Itertools;

use super::cores::Performed;
use super::{CoreModel, Failure, FailureKind, Message, Observer, Simulator};
use crate::coherence::consistency::{self, Model, Trace};
use crate::coherence::protocol::{Access, EventId, Pair, Protocol, StateId};
use crate::coherence::test::{Test, Variable};

/// So many rows with no request served are a livelock. A request takes a few for each core.
const PATIENCE: u32 = 50_000;

/// How many instances of one controller may read, and may write, one variable.
#[derive(Clone, Copy, Default)]
struct Holders {
    readers: u8,
    writers: u8,
}

pub(super) struct Monitor {
    pub failure: Option<Failure>,
    /// By variable, the value of the latest store.
    pub memory: Vec<u32>,
    /// The numbers of the stores, in the order in which they took effect.
    stores: Vec<u32>,
    /// By variable, then by controller.
    holders: Vec<Holders>,
    fruitless_rows: u32,
}

impl Monitor {
    pub fn new(protocol: &Protocol, test: &Test) -> Self {
        Monitor {
            failure: None,
            memory: vec![0; test.addresses.len()],
            stores: Vec::new(),
            holders: vec![Holders::default(); test.addresses.len() * protocol.controllers.len()],
            fruitless_rows: 0,
        }
    }
}

impl<O: Observer> Simulator<'_, O> {
    #[cold]
    fn fail(&mut self, kind: FailureKind, variables: Vec<Variable>, description: String) {
        self.monitor.failure.get_or_insert(Failure {
            kind,
            variables,
            description,
        });
    }

    #[cold]
    pub(super) fn fail_undefined(
        &mut self,
        message: &Message,
        state: StateId,
        event: Option<EventId>,
    ) {
        let controller = self.protocol.controller(message.to.controller);
        let event = match event {
            Some(event) => &controller.event(event).name,
            None => &self.protocol.message(message.kind).name,
        };
        let description = format!(
            "{} has v{} in state {}, and no row for {event}",
            message.to.name(self.protocol),
            message.variable,
            controller.state(state).name,
        );
        self.fail(
            FailureKind::UndefinedPair,
            vec![message.variable],
            description,
        );
    }

    #[inline]
    pub(super) fn check_firing(&mut self, pair: &Pair, variable: Variable) {
        let controller = self.protocol.controller(pair.controller);
        let [before, after] = [pair.state, pair.next].map(|state| controller.state(state).access);
        let row = usize::from(variable) * self.protocol.controllers.len();
        let holders = &mut self.monitor.holders[row + usize::from(pair.controller)];
        holders.readers += u8::from(after >= Access::Read);
        holders.readers -= u8::from(before >= Access::Read);
        holders.writers += u8::from(after == Access::Write);
        holders.writers -= u8::from(before == Access::Write);
        if holders.writers > 0 && holders.readers > 1 {
            self.fail_single_writer(pair, variable);
        }
        self.monitor.fruitless_rows += 1;
        if self.monitor.fruitless_rows == PATIENCE {
            let description = format!("{PATIENCE} rows fired and no request was served");
            self.fail(FailureKind::Livelock, vec![variable], description);
        }
    }

    #[cold]
    fn fail_single_writer(&mut self, pair: &Pair, variable: Variable) {
        let controller = self.protocol.controller(pair.controller);
        let peers = self.nodes.all.iter();
        let peers = peers.filter(|node| node.controller == pair.controller);
        let mut holders = peers.filter_map(|&node| {
            let state = controller.state(self.caches.sites[self.site(node, variable)].state);
            (state.access >= Access::Read)
                .then(|| format!("{} at {}", state.name, node.name(self.protocol)))
        });
        let description = format!("v{variable} is {}", holders.join(" and "));
        self.fail(FailureKind::SingleWriter, vec![variable], description);
    }

    /// Checks a request that was performed on `data`, and returns the data after it.
    pub(super) fn check_completion(&mut self, performed: Option<Performed>, data: u32) -> u32 {
        let (cache, variable) = self.firing;
        self.monitor.fruitless_rows = 0;
        let mistake = match performed {
            Some(Performed::Load) => return data,
            Some(Performed::Store(number)) => {
                let latest = &mut self.monitor.memory[usize::from(variable)];
                let latest = std::mem::replace(latest, number + 1);
                self.monitor.stores.push(number);
                if latest == data {
                    return number + 1;
                }
                format!(
                    "writes to v{variable} while it holds {data}, but the latest value is {latest}"
                )
            }
            None => format!("completes a request for v{variable} that its core has not made"),
        };
        let description = format!("{} {mistake}", cache.name(self.protocol));
        self.fail(FailureKind::DataValue, vec![variable], description);
        data
    }

    /// With nothing left to happen, nothing may be left to do.
    pub(super) fn check_quiescence(&mut self) {
        /// More would bury the cause under its consequences.
        const MENTIONED: usize = 8;
        let mut stuck: Vec<(Variable, String)> = Vec::new();
        let sites = self.caches.sites.chunks(self.nodes.all.len()).zip(0..);
        for (sites, variable) in sites {
            for (site, node) in sites.iter().zip(&self.nodes.all) {
                let state = self.protocol.controller(node.controller).state(site.state);
                if state.stable && site.parked.is_empty() {
                    continue;
                }
                let node = node.name(self.protocol);
                let mut text = format!("{node} has v{variable} in state {}", state.name);
                if let Some(message) = site.parked.first() {
                    let name = &self.protocol.message(message.kind).name;
                    text += &format!(", where {name} waits");
                }
                stuck.push((variable, text));
            }
        }
        stuck.extend(self.cores.outstanding().filter_map(|(core, operation)| {
            let text = format!("core {core} waits for its {operation}");
            Some((operation.variable()?, text))
        }));
        if !stuck.is_empty() {
            let variables = stuck.iter().map(|one| one.0).unique().collect();
            let mentioned = stuck.iter().take(MENTIONED).map(|one| &one.1).join("\n  ");
            let description = format!("no message can be handled, yet\n  {mentioned}");
            self.fail(FailureKind::Deadlock, variables, description);
        }
    }

    pub(super) fn check_consistency(&mut self) {
        let (test, values) = (self.cores.test, &self.cores.values);
        let mut trace = Trace {
            accesses: Vec::with_capacity(values.len()),
            addresses: test.addresses.len(),
            finals: Vec::new(),
        };
        for ((thread, operation), value) in test.operations().zip(values) {
            trace.accesses.push(consistency::Access {
                thread: thread as u32,
                kind: operation.kind(),
                address: operation.variable().unwrap_or_default().into(),
                source: value.checked_sub(1),
                begin: 0,
                end: u64::MAX,
            });
        }
        let model = match self.cores.model {
            CoreModel::Sc => Model::Sc,
            CoreModel::Tso => Model::Tso,
        };
        let Err(violation) = consistency::check_observed(&trace, model, &self.monitor.stores)
        else {
            return;
        };
        let operations: Vec<_> = test.operations().collect();
        let lines = violation.describe(|number| {
            let (thread, operation) = operations[number as usize];
            let mut name = format!("`{thread}: {operation}");
            if operation.kind().reads() {
                name += &format!(" == {}", values[number as usize]);
            }
            if operation.kind().writes() {
                name += &format!(" := {}", number + 1);
            }
            name + "`"
        });
        let involved = violation.cycle.iter();
        let variables = involved.filter_map(|link| operations[link.from as usize].1.variable());
        let description = format!("these operations form a cycle\n  {}", lines.join("\n  "));
        self.fail(
            FailureKind::Consistency,
            variables.unique().collect(),
            description,
        );
    }
}
