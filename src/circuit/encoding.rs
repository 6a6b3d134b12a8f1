//! Part of a graph as a [`Formula`] for our own solver.
//!
//! Invariant: each variable of the formula is one node of the graph. The roots, and the leaves
//! that they depend on, all have a variable.

use std::sync::Arc;

use super::Graph;
use super::gates::{Definition, Elimination, define};
use crate::sat::{Formula, FormulaBuilder, Literal};

pub struct Encoding {
    pub formula: Arc<Formula>,
    /// By node.
    literals: Vec<Option<Literal>>,
    /// By variable.
    signals: Vec<Literal>,
}

impl Encoding {
    /// `default` gives the value that a leaf node is expected to have; see [`FormulaBuilder::leaf`].
    pub fn new(
        graph: &Graph,
        roots: &[Literal],
        default: impl Fn(usize) -> Option<bool>,
        elimination: Elimination,
    ) -> Self {
        let mut builder = FormulaBuilder::default();
        let mut literals = vec![None; graph.node_count()];
        literals[0] = Some(Literal::FALSE);
        let mut signals = vec![Literal::FALSE];
        let entries = define(graph, roots, |_| false, elimination);
        let mut images = vec![Literal::FALSE; entries.len()];
        for (position, entry) in entries
            .iter()
            .enumerate()
            .filter(|(_, entry)| entry.node != 0)
        {
            images[position] = match &entry.definition {
                Definition::Absorbed => continue,
                Definition::Given => builder.leaf(default(entry.node)),
                Definition::Gate(sides) => builder.gate(sides.each_ref().map(|side| {
                    side.iter()
                        .map(|clause| clause.iter().map(|literal| literal.through(&images)))
                })),
            };
            literals[entry.node] = Some(images[position]);
            signals.push(Literal::positive(entry.node));
        }
        Self {
            formula: Arc::new(builder.finish()),
            literals,
            signals,
        }
    }

    pub fn literal(&self, signal: Literal) -> Option<Literal> {
        Some(self.literals[signal.variable()]? ^ signal.is_negated())
    }

    pub fn root(&self, signal: Literal) -> Literal {
        self.literal(signal).expect("every root has a variable")
    }

    pub fn signal(&self, literal: Literal) -> Literal {
        literal.through(&self.signals)
    }

    /// The nodes that have a variable, in the order of their variables.
    pub fn nodes(&self) -> impl Iterator<Item = usize> {
        self.signals[1..].iter().map(|signal| signal.variable())
    }
}
