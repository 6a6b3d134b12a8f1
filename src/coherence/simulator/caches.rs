//! The lines of every controller, and which of them have a way of their cache set.
//!
//! Only the test's variables and the sets that they fall in exist, so the size of a cache costs
//! nothing. A line is among the residents of its set exactly when it is not absent.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{Machine, Message};
use crate::coherence::node::{Node, Nodes};
use crate::coherence::protocol::{Protocol, StateId};
use crate::coherence::semantics::Line;
use crate::coherence::test::{LINE_BYTES, Test, Variable};

/// One variable at one controller instance.
#[derive(Clone, Default)]
pub(super) struct Site {
    pub line: Line<u64>,
    pub state: StateId,
    /// Whether it is among the `waiting` of its set.
    pub wants_room: bool,
    /// Indexes [`Caches::sets`].
    pub set: u32,
    /// The messages that could not be handled yet, oldest first.
    pub parked: Vec<Message>,
}

#[derive(Clone, Default)]
pub(super) struct Set {
    pub ways: usize,
    /// Least recently used first.
    pub residents: smallvec::SmallVec<Variable, 8>,
    /// The absent lines that want a way, oldest first.
    pub waiting: VecDeque<Variable>,
}

pub(super) struct Caches {
    /// By variable, then by node.
    pub sites: Vec<Site>,
    pub sets: Vec<Set>,
}

impl Set {
    pub fn has_room(&self) -> bool {
        self.residents.len() < self.ways
    }

    pub fn remove(&mut self, variable: Variable) {
        if let Some(way) = self.residents.iter().position(|&it| it == variable) {
            self.residents.remove(way);
        }
    }

    #[inline]
    pub fn touch(&mut self, variable: Variable) {
        let mut ways = self.residents.iter_mut().rev();
        let mut moved = variable;
        // From the most recent down, each line takes the place of the one before it.
        let is_resident = ways.any(|way| {
            moved = std::mem::replace(way, moved);
            moved == variable
        });
        if !is_resident {
            self.residents.insert(0, moved);
        }
    }
}

impl Caches {
    pub fn new(protocol: &Protocol, machine: &Machine, nodes: &Nodes, test: &Test) -> Self {
        let mut sites = vec![Site::default(); nodes.all.len() * test.addresses.len()];
        let mut sets = Vec::new();
        for (table, controller) in protocol.controllers.iter().zip(0..) {
            // A controller without a geometry gives each line a set of its own.
            let (set_count, ways) = machine.geometry(table).map_or((u64::MAX, 1), |geometry| {
                (geometry.sets.get().into(), geometry.ways.get() as usize)
            });
            let instances = table.instances(test.threads.len());
            let first_node = nodes.index(Node {
                controller,
                core: 0,
            });
            let mut firsts = FxHashMap::default();
            for (sites, address) in sites.chunks_mut(nodes.all.len()).zip(&test.addresses) {
                let index = address / LINE_BYTES % set_count;
                let first = *firsts.entry(index).or_insert_with(|| {
                    let set = Set {
                        ways,
                        ..Set::default()
                    };
                    sets.resize(sets.len() + instances, set);
                    sets.len() - instances
                });
                for (site, set) in sites[first_node..][..instances].iter_mut().zip(first..) {
                    site.set = set as u32;
                }
            }
        }
        Caches { sites, sets }
    }
}
