//! The controller instances of a machine, and their numbering.

use super::protocol::{ControllerId, Protocol};

/// An instance of a controller. That of a shared controller has core 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node {
    pub controller: ControllerId,
    pub core: u8,
}

impl Node {
    /// Such as `L2[3]`, or `L3`.
    pub fn name(self, protocol: &Protocol) -> String {
        let controller = protocol.controller(self.controller);
        match controller.private {
            true => format!("{}[{}]", controller.name, self.core),
            false => controller.name.clone(),
        }
    }
}

/// All instances, numbered controller by controller.
#[derive(Clone, Debug)]
pub struct Nodes {
    pub all: Vec<Node>,
    firsts: Vec<usize>,
}

impl Nodes {
    pub fn new(protocol: &Protocol, cores: usize) -> Self {
        let (mut all, mut firsts) = (Vec::new(), Vec::new());
        for (table, controller) in protocol.controllers.iter().zip(0..) {
            firsts.push(all.len());
            all.extend((0..table.instances(cores) as u8).map(|core| Node { controller, core }));
        }
        Nodes { all, firsts }
    }

    #[inline]
    pub fn index(&self, node: Node) -> usize {
        self.firsts[usize::from(node.controller)] + usize::from(node.core)
    }
}

/// The cores in a set, lowest first.
pub fn members(mut set: u64) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        let core = (set != 0).then(|| set.trailing_zeros() as u8);
        set &= set.wrapping_sub(1);
        core
    })
}
