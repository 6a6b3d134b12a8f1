//! A test: a straight-line program for each core, over a few shared variables.
//!
//! Each variable has a cache line to itself. Operations are numbered through all threads in turn,
//! and a store writes its number plus one, so a value names its store and zero is the initial one.

use serde::{Deserialize, Serialize};

use super::consistency::Kind;

/// The bytes in a cache line.
pub const LINE_BYTES: u64 = 64;
/// The most cores that a simulated machine can have: a set of cores is one word.
pub const MAX_CORES: usize = 64;
/// The most variables in a test. Every controller keeps a record for each.
pub const MAX_VARIABLES: usize = 4096;

/// Indexes [`Test::addresses`].
pub type Variable = u16;

/// One instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    Load(Variable),
    Store(Variable),
    /// An exchange, which is also a fence.
    Atomic(Variable),
    Fence,
}

/// A program for each core.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Test {
    /// The byte address of each variable.
    pub addresses: Vec<u64>,
    pub threads: Vec<Vec<Operation>>,
}

impl Operation {
    pub fn variable(self) -> Option<Variable> {
        match self {
            Operation::Load(variable)
            | Operation::Store(variable)
            | Operation::Atomic(variable) => Some(variable),
            Operation::Fence => None,
        }
    }

    pub fn kind(self) -> Kind {
        match self {
            Operation::Load(_) => Kind::Load,
            Operation::Store(_) => Kind::Store,
            Operation::Atomic(_) => Kind::Atomic,
            Operation::Fence => Kind::Fence,
        }
    }
}

impl std::fmt::Display for Operation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Operation::Load(variable) => write!(formatter, "load v{variable}"),
            Operation::Store(variable) => write!(formatter, "store v{variable}"),
            Operation::Atomic(variable) => write!(formatter, "atomic v{variable}"),
            Operation::Fence => write!(formatter, "fence"),
        }
    }
}

impl Test {
    /// Every operation with its thread, in the order of their numbers.
    pub fn operations(&self) -> impl Iterator<Item = (usize, Operation)> {
        let threads = self.threads.iter().enumerate();
        threads.flat_map(|(thread, program)| program.iter().map(move |&one| (thread, one)))
    }

    /// The number of operations, fences included.
    pub fn length(&self) -> usize {
        self.threads.iter().map(Vec::len).sum()
    }

    /// Says why a test from outside cannot be run, if it cannot.
    pub fn validate(&self) -> Result<(), String> {
        if !(1..=MAX_CORES).contains(&self.threads.len()) {
            return Err(format!("a test must have 1 to {MAX_CORES} threads"));
        }
        if self.addresses.len() > MAX_VARIABLES {
            return Err(format!("a test may have {MAX_VARIABLES} variables at most"));
        }
        let mut lines = rustc_hash::FxHashSet::default();
        let mut addresses = self.addresses.iter();
        if let Some(address) = addresses.find(|&address| !lines.insert(address / LINE_BYTES)) {
            return Err(format!("address {address} shares a line with another"));
        }
        let is_unknown = |variable| usize::from(variable) >= self.addresses.len();
        let mut operations = self.operations();
        match operations.find(|(_, one)| one.variable().is_some_and(is_unknown)) {
            Some((thread, one)) => Err(format!("`{one}` in thread {thread} has no address")),
            None => Ok(()),
        }
    }
}
