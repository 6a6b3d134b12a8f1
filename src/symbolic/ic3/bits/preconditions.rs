//! The weakest preconditions of a relation between words, as signals of the circuit.
//!
//! They say which earlier stages of a pipeline will agree, and no comparison of two variables can.
//! A step that reads a few inputs, such as a reset, has a precondition for each choice of them.
//! Invariant: a precondition reads latches alone.
//!
//! Jain et al., "Word Level Predicate Abstraction and Refinement for Verifying RTL Verilog", DAC 2005.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::circuit::{Circuit, Graph};
use crate::sat::Literal;

const MOST_PRECONDITIONS: usize = 16;
const MOST_INPUTS: usize = 3;
/// No precondition is taken of more nodes than this, nor over a step of more.
pub(super) const LARGEST_CONE: usize = 3000;

/// The gates, added to `graph`, of the preconditions of `relations` and of theirs, nearest first.
pub(super) fn preconditions(
    circuit: &Circuit,
    graph: &mut Graph,
    relations: &[usize],
) -> Vec<usize> {
    let mut found = relations[..relations.len().min(MOST_PRECONDITIONS)].to_vec();
    let (given, mut done) = (found.len(), 0);
    while done < found.len() && found.len() < given + MOST_PRECONDITIONS {
        for node in before(circuit, graph, found[done]) {
            if graph.operands(node).is_some() && !found.contains(&node) {
                found.push(node);
            }
        }
        done += 1;
    }
    found.split_off(given)
}

/// The nodes that `roots` are made of, ascending, if there are at most `limit`.
pub(super) fn cone_of(
    graph: &Graph,
    roots: impl IntoIterator<Item = usize>,
    limit: usize,
) -> Option<Vec<usize>> {
    let (mut seen, mut pending) = (FxHashSet::default(), Vec::from_iter(roots));
    while let Some(node) = pending.pop() {
        if seen.insert(node) {
            let operands = graph.operands(node).into_iter().flatten();
            pending.extend(operands.map(Literal::variable));
        }
        if seen.len() > limit {
            return None;
        }
    }
    Some(seen.into_iter().sorted_unstable().collect())
}

/// For each choice of inputs, the node that says what `root` will be after one step.
fn before(circuit: &Circuit, graph: &mut Graph, root: usize) -> Vec<usize> {
    let next = |node: usize| Some(circuit.latch(node)?.next);
    let Some(cone) = cone_of(graph, [root], LARGEST_CONE) else {
        return Vec::new();
    };
    let functions = cone.iter().filter_map(|&node| next(node));
    let Some(step) = cone_of(graph, functions.map(Literal::variable), LARGEST_CONE) else {
        return Vec::new();
    };
    let is_input = |node: &usize| circuit.input_nodes().contains(node);
    let inputs = step.iter().copied().filter(is_input).collect_vec();
    if inputs.len() > MOST_INPUTS {
        return Vec::new();
    }
    let under = |choice: usize| {
        let stepped = copy(graph, &step, |node| {
            let position = inputs.iter().position(|&input| input == node)?;
            Some(Literal::constant(choice >> position & 1 == 1))
        });
        copy(graph, &cone, |node| Some(image(&stepped, next(node)?)))[&root].variable()
    };
    (0..1 << inputs.len()).map(under).collect()
}

/// Builds `cone` again, with some of its leaves replaced.
fn copy(
    graph: &mut Graph,
    cone: &[usize],
    replacement: impl Fn(usize) -> Option<Literal>,
) -> FxHashMap<usize, Literal> {
    let mut images = FxHashMap::default();
    for &node in cone {
        let signal = match graph.operands(node) {
            Some([left, right]) => graph.and(image(&images, left), image(&images, right)),
            None => replacement(node).unwrap_or(Literal::positive(node)),
        };
        images.insert(node, signal);
    }
    images
}

fn image(images: &FxHashMap<usize, Literal>, signal: Literal) -> Literal {
    images[&signal.variable()] ^ signal.is_negated()
}
