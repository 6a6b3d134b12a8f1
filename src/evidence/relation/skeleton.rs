//! The conjunctions and disjunctions of a relation, down to the equations that could define inputs.
//!
//! Invariant: a node says what its shape says of its parts, which come before it. A leaf implies
//! each of its equations, and is implied by any one of them.
//!
//! Plaisted and Greenbaum, "A Structure-Preserving Clause Form Translation", 1986.

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use vmt::Operator::{And, Equal, Not, Or};
use vmt::{Sort, Term, Terms};

/// Positions among the skeleton's unknowns.
pub(super) type Unknowns = FixedBitSet;

#[derive(Clone, Copy)]
pub(super) struct Equation {
    pub unknown: usize,
    pub value: Term,
}

pub(super) enum Shape {
    Both([usize; 2]),
    Either([usize; 2]),
    Leaf(Vec<Equation>),
}

impl Shape {
    fn parts(&self) -> Option<[usize; 2]> {
        match *self {
            Self::Both(parts) | Self::Either(parts) => Some(parts),
            Self::Leaf(_) => None,
        }
    }
}

pub(super) struct Node {
    pub formula: Term,
    pub shape: Shape,
}

pub(super) struct Skeleton {
    /// Ascending.
    pub unknowns: Vec<Term>,
    pub nodes: Vec<Node>,
    root: usize,
    /// Only for terms that read some.
    reads: FxHashMap<Term, Unknowns>,
    pub none: Unknowns,
}

impl Skeleton {
    /// `cone` is that of the relation, which is its last term.
    pub fn new(terms: &mut Terms, cone: &[Term], unknowns: Vec<Term>) -> Self {
        let mut skeleton = Self {
            none: Unknowns::with_capacity(unknowns.len()),
            unknowns,
            nodes: Vec::new(),
            root: 0,
            reads: FxHashMap::default(),
        };
        // By formula: the node that denies it, and the one that asserts it.
        let mut signs: FxHashMap<Term, [usize; 2]> = FxHashMap::default();
        for &term in cone {
            let mut read = skeleton.none.clone();
            read.extend(skeleton.position(term));
            for &operand in terms.operands(term) {
                read |= skeleton.reads(operand);
            }
            skeleton
                .reads
                .extend((!read.is_clear()).then_some((term, read)));
            let pair = match (terms.operator(term), terms.operands(term)) {
                _ if terms.sort(term) != Sort::Bool => continue,
                (Not, [only]) => [signs[only][1], signs[only][0]],
                _ => [false, true].map(|holds| skeleton.add(terms, &signs, term, holds)),
            };
            skeleton.root = pair[1];
            signs.insert(term, pair);
        }
        skeleton
    }

    fn add(
        &mut self,
        terms: &mut Terms,
        signs: &FxHashMap<Term, [usize; 2]>,
        term: Term,
        holds: bool,
    ) -> usize {
        let equation = |(side, value)| {
            let unknown = self.position(side)?;
            Some(Equation { unknown, value })
        };
        let has_equation =
            |&part: &usize| !matches!(&self.nodes[part].shape, Shape::Leaf(it) if it.is_empty());
        let shape = match (terms.operator(term), terms.operands(term)) {
            (operator @ (And | Or), [left, right]) => {
                match [left, right].map(|operand| signs[operand][usize::from(holds)]) {
                    parts if !parts.iter().any(has_equation) => Shape::Leaf(Vec::new()),
                    parts if holds == (operator == And) => Shape::Both(parts),
                    parts => Shape::Either(parts),
                }
            }
            (Equal, &[left, right]) if holds => {
                let sides = [(left, right), (right, left)].into_iter();
                Shape::Leaf(sides.filter_map(equation).collect())
            }
            _ => Shape::Leaf(Vec::from_iter(equation((term, terms.boolean(holds))))),
        };
        let formula = if holds { term } else { terms.not(term) };
        let read = self.reads.get(&term).cloned();
        self.reads.extend(read.map(|read| (formula, read)));
        self.nodes.push(Node { formula, shape });
        self.nodes.len() - 1
    }

    pub fn position(&self, term: Term) -> Option<usize> {
        self.unknowns.binary_search(&term).ok()
    }

    pub fn reads(&self, term: Term) -> &Unknowns {
        self.reads.get(&term).unwrap_or(&self.none)
    }

    /// The disjuncts of the relation.
    pub fn alternatives(&self) -> Vec<usize> {
        let is_split = |node: &usize| matches!(self.nodes[*node].shape, Shape::Either(_));
        let nodes = self.below(self.root, is_split).into_iter();
        nodes.filter(|node| !is_split(node)).collect()
    }

    /// The result for the last of `nodes`, which has all its parts before it. `combine` is given a
    /// node, and the results for its parts.
    pub fn fold<T>(
        &self,
        nodes: &[usize],
        mut combine: impl FnMut(usize, Option<[&T; 2]>) -> T,
    ) -> T {
        let mut results: Vec<T> = Vec::with_capacity(nodes.len());
        for &node in nodes {
            let result = |part| &results[nodes.partition_point(|&other| other < part)];
            let parts = self.nodes[node]
                .shape
                .parts()
                .map(|parts| parts.map(result));
            results.push(combine(node, parts));
        }
        results.pop().expect("there is a node")
    }

    /// `root`, and the parts of each of these that is entered, ascending.
    pub fn below(&self, root: usize, is_entered: impl Fn(&usize) -> bool) -> Vec<usize> {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![root]);
        while let Some(node) = pending.pop() {
            if seen.insert(node) && is_entered(&node) {
                pending.extend(self.nodes[node].shape.parts().into_iter().flatten());
            }
        }
        seen.into_iter().sorted_unstable().collect()
    }
}
