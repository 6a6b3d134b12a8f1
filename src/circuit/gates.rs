//! From and-inverter nodes to larger gates with their clauses: multiplexers, exclusive ors and
//! wide conjunctions.
//!
//! Invariant: a gate's clauses mention only earlier entries, and define it in both polarities.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Graph;
use super::eliminate::eliminate;
use crate::sat::Literal;

/// Literals over positions in the list of entries, sorted.
pub(super) type Clause = SmallVec<Literal, 4>;

/// CNF for a gate's function, and CNF for its negation.
pub(super) type Sides = [Vec<Clause>; 2];

/// Whether to remove gates by resolution, where that makes the CNF no larger.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Elimination {
    On,
    Off,
}

pub(super) enum Definition {
    /// A leaf, or a node that the caller already has.
    Given,
    Gate(Sides),
    /// Part of the gates that used it.
    Absorbed,
}

pub(super) struct Entry {
    pub node: usize,
    pub definition: Definition,
    pub is_root: bool,
}

/// The cones of `roots` down to the nodes with `is_given`, operands first. Roots are not absorbed.
pub(super) fn define(
    graph: &Graph,
    roots: &[Literal],
    is_given: impl Fn(usize) -> bool,
    elimination: Elimination,
) -> Vec<Entry> {
    let (mut entries, operands) = walk(graph, roots, is_given);
    let mut uses: Vec<u32> = entries
        .iter()
        .map(|entry| 2 * u32::from(entry.is_root))
        .collect();
    for operand in operands.iter().flatten() {
        uses[operand.variable()] += 1;
    }
    for position in (0..entries.len()).rev() {
        if matches!(entries[position].definition, Definition::Absorbed) {
            continue;
        }
        entries[position].definition = match operands[position][..] {
            [] => Definition::Given,
            [condition, then, otherwise] => Definition::Gate([false, true].map(|negate| {
                let sorted =
                    |one: Literal, other: Literal| Clause::from([one.min(other), one.max(other)]);
                vec![
                    sorted(!condition, then ^ negate),
                    sorted(condition, otherwise ^ negate),
                ]
            })),
            _ => {
                let mut pending = operands[position].clone();
                let mut conjuncts = Clause::new();
                while let Some(signal) = pending.pop() {
                    let inner = signal.variable();
                    if !signal.is_negated() && uses[inner] == 1 && operands[inner].len() == 2 {
                        entries[inner].definition = Definition::Absorbed;
                        pending.extend(&operands[inner]);
                    } else {
                        conjuncts.push(!signal);
                    }
                }
                let units = conjuncts
                    .iter()
                    .map(|&negated| Clause::from([!negated]))
                    .collect();
                Definition::Gate([units, Vec::from_iter(normalised(conjuncts))])
            }
        };
    }
    if elimination == Elimination::On {
        eliminate(&mut entries);
    }
    entries
}

/// The clause sorted and without repeats, or none if it always holds.
pub(super) fn normalised(mut clause: Clause) -> Option<Clause> {
    clause.sort_unstable();
    clause.dedup();
    clause
        .windows(2)
        .all(|pair| pair[0] != !pair[1])
        .then_some(clause)
}

/// The nodes in depth-first post-order, each with its operands as positions: two for a
/// conjunction, three for a multiplexer.
fn walk(
    graph: &Graph,
    roots: &[Literal],
    is_given: impl Fn(usize) -> bool,
) -> (Vec<Entry>, Vec<Clause>) {
    let operands_of = |node: usize| -> Clause {
        let is_proper = |three: &[Literal; 3]| {
            three[1..]
                .iter()
                .all(|branch| branch.variable() != three[0].variable())
        };
        match graph.operands(node) {
            Some(two) if !is_given(node) => graph
                .as_choice(node)
                .filter(is_proper)
                .map_or(two[..].into(), |three| three[..].into()),
            _ => Clause::new(),
        }
    };
    let mut positions: FxHashMap<u32, Literal> = FxHashMap::default();
    let (mut entries, mut all_operands) = (Vec::<Entry>::new(), Vec::new());
    let mut path = Vec::new();
    for root in roots.iter().map(|root| root.variable()) {
        if !positions.contains_key(&(root as u32)) {
            path.push((root, operands_of(root), 0));
        }
        while let Some((node, operands, done)) = path.last_mut() {
            if let Some(operand) = operands.get_mut(*done) {
                let inner = operand.variable();
                match positions.get(&(inner as u32)) {
                    Some(&position) => {
                        *operand = position ^ operand.is_negated();
                        *done += 1;
                    }
                    None => path.push((inner, operands_of(inner), 0)),
                }
                continue;
            }
            positions.insert(*node as u32, Literal::positive(entries.len()));
            entries.push(Entry {
                node: *node,
                definition: Definition::Given,
                is_root: false,
            });
            all_operands.push(std::mem::take(operands));
            path.pop();
        }
        entries[positions[&(root as u32)].variable()].is_root = true;
    }
    (entries, all_operands)
}
