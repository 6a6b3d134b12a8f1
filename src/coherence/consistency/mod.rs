//! Decides whether a trace of loads and stores is allowed by a memory model.
//!
//! The models are the axiomatic ones of the Axe manual (Naylor, Moore and Mujumdar): a trace is
//! allowed if its operations have one total order that keeps part of each thread's order, and in
//! which each load sees the latest store, counting its own thread's earlier ones. Given the order
//! of the stores to each address this takes linear time; otherwise it is NP-complete. Both checks
//! are exact, and a refusal comes with a cycle.

mod axe;
mod explain;
mod graph;
mod inference;
mod program_order;
mod search;

use serde::{Deserialize, Serialize};

pub use axe::{AxeReader, AxeTrace};
pub use explain::{Link, Relation, Violation};

use graph::{Graph, Reason};

/// Which of a thread's operations stay in order. Each allows all that the one before it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Model {
    /// Sequential consistency: all of them.
    Sc,
    /// Total store order: a load may pass an earlier store.
    Tso,
    /// Partial store order: so may a store to another address.
    Pso,
    /// Weak memory order: loads may be passed too, unless they ended before the other began.
    Wmo,
}

/// What an operation does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Load,
    Store,
    /// A load and a store with nothing between them.
    Atomic,
    Fence,
}

impl Kind {
    pub fn reads(self) -> bool {
        matches!(self, Kind::Load | Kind::Atomic)
    }

    pub fn writes(self) -> bool {
        matches!(self, Kind::Store | Kind::Atomic)
    }
}

/// One operation of a trace.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub thread: u32,
    pub kind: Kind,
    /// Below [`Trace::addresses`], except in a fence.
    pub address: u32,
    /// The position of the store whose value it read, or none for the initial value.
    pub source: Option<u32>,
    /// When it began; zero if unknown.
    pub begin: u64,
    /// When its value came back; the maximum if unknown.
    pub end: u64,
}

/// The operations of one thread after another, each thread's in program order.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub accesses: Vec<Access>,
    pub addresses: usize,
    /// Addresses, each with the store that it must hold in the end, or none for the initial value.
    pub finals: Vec<(u32, Option<u32>)>,
}

/// Checks a trace whose stores took effect in a known order, in linear time.
///
/// `stores` has the position of every store once, and those to one address in their order.
pub fn check_observed(trace: &Trace, model: Model, stores: &[u32]) -> Result<(), Violation> {
    let mut graph = Graph::new(trace, model);
    let mut latest = vec![None; trace.addresses];
    for &store in stores {
        let address = trace.accesses[store as usize].address;
        if let Some(previous) = latest[address as usize].replace(store) {
            graph.order_stores(previous, store, Reason::Observed);
        }
    }
    match graph.sort() {
        Ok(_) => Ok(()),
        Err(cycle) => Err(Violation::new(&graph, &cycle, |_| Vec::new())),
    }
}

/// Checks a trace, searching for an order of its stores.
pub fn check(trace: &Trace, model: Model) -> Result<(), Violation> {
    let graph = Graph::new(trace, model);
    match graph.sort() {
        Ok(sorted) => search::search(inference::Inference::new(graph, model, &sorted)),
        Err(cycle) => Err(Violation::new(&graph, &cycle, |_| Vec::new())),
    }
}
