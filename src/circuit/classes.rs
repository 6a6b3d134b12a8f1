//! Classes of signals that no simulated step has told apart yet.
//!
//! Invariant: classes only split. Each has at least two members, in the order of their nodes.

use super::{Equality, RandomWalk};
use crate::sat::Literal;

pub(super) struct Classes {
    classes: Vec<Vec<Literal>>,
    /// By node: the first node of its class, or itself if it is in none.
    leaders: Vec<u32>,
}

impl Classes {
    /// One class of all nodes, each negated so that it is false in the walk's first lane.
    pub fn new(node_count: usize, walk: &RandomWalk) -> Self {
        let signals = (0..node_count).map(Literal::positive);
        let members: Vec<Literal> = signals
            .map(|signal| signal ^ walk.value(signal).get(0))
            .collect();
        Self {
            classes: Vec::from_iter((node_count > 1).then_some(members)),
            leaders: vec![0; node_count],
        }
    }

    /// Splits the classes by the walk's current step, and returns whether any did split.
    pub fn refine(&mut self, walk: &RandomWalk) -> bool {
        let value = |signal: Literal| walk.value(signal);
        let mut has_split = false;
        let mut parts = Vec::new();
        self.classes.retain_mut(|class| {
            let leading = value(class[0]);
            let mut others: Vec<Literal> = class
                .extract_if(.., |&mut member| value(member) != leading)
                .collect();
            has_split |= !others.is_empty();
            others.sort_by_key(|&member| value(member));
            for part in others.chunk_by(|&one, &other| value(one) == value(other)) {
                for member in part {
                    self.leaders[member.variable()] = part[0].variable() as u32;
                }
                parts.extend((part.len() > 1).then(|| part.to_vec()));
            }
            class.len() > 1
        });
        self.classes.append(&mut parts);
        has_split
    }

    /// Whether an equality is still a candidate.
    pub fn contains(&self, equality: Equality) -> bool {
        self.leaders[equality.node] as usize == equality.representative.variable()
    }

    /// Gives up on a node that leads no class.
    pub fn remove(&mut self, node: usize) {
        let leader = std::mem::replace(&mut self.leaders[node], node as u32) as usize;
        let is_its_class = |class: &Vec<Literal>| class[0].variable() == leader;
        if let Some(position) = self.classes.iter().position(is_its_class) {
            self.classes[position].retain(|member| member.variable() != node);
            if self.classes[position].len() == 1 {
                self.classes.swap_remove(position);
            }
        }
    }

    /// Each member equated with the first of its class, sorted by node.
    pub fn equalities(&self) -> Vec<Equality> {
        let mut equalities = Vec::new();
        for class in &self.classes {
            equalities.extend(class[1..].iter().map(|member| Equality {
                node: member.variable(),
                representative: class[0] ^ member.is_negated(),
            }));
        }
        equalities.sort_unstable_by_key(|equality| equality.node);
        equalities
    }
}
