//! Which equations of one alternative of a relation define which inputs, and in what order.
//!
//! An input takes its turn once every branch that reads it has an equation for it over earlier
//! ones. Where none can, the likeliest source of a free value goes next.
//! Invariant: a definition reads only inputs of earlier turns. All else bears on speed alone.
//!
//! Cytron et al., "Efficiently Computing Static Single Assignment Form", TOPLAS 1991.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use vmt::Term;

use super::skeleton::{Equation, Shape, Skeleton, Unknowns};

/// An input, and the leaves that give it a value.
pub(super) struct Definition {
    pub unknown: usize,
    pub cases: Vec<(usize, Term)>,
}

/// For the alternative that is the last of `nodes`. `stored` are the inputs that states take their
/// values from. None if the `budget`, in nodes visited, runs out.
pub(super) fn definitions(
    skeleton: &Skeleton,
    nodes: &[usize],
    stored: &Unknowns,
    budget: &mut usize,
) -> Option<Vec<Definition>> {
    let equations = nodes.iter().flat_map(|&node| {
        let equations = match &skeleton.nodes[node].shape {
            Shape::Leaf(equations) => &equations[..],
            _ => &[],
        };
        equations
            .iter()
            .map(move |it| (it.unknown, (node, it.value)))
    });
    let mut cases: FxHashMap<usize, Vec<_>> = equations.into_group_map().into_iter().collect();
    let mut waiting = (skeleton.reads(skeleton.nodes[*nodes.last()?].formula)).clone();
    let sources = waiting.ones().sorted_by_cached_key(|unknown| {
        let cases = cases.get(unknown).map_or(&[][..], Vec::as_slice);
        let is_computed = cases.iter().any(|it| skeleton.position(it.1).is_none());
        (is_computed, stored[*unknown], cases.len())
    });
    let mut sources = sources
        .filter(|unknown| cases.contains_key(unknown))
        .collect_vec()
        .into_iter();
    waiting.intersect_with(&sources.clone().collect());
    let mut definitions = Vec::new();
    while !waiting.is_clear() {
        *budget = budget.checked_sub(nodes.len())?;
        let mut turn = settled(skeleton, nodes, &waiting);
        if turn.is_clear() {
            turn.extend(sources.find(|&unknown| waiting[unknown]));
        }
        for unknown in turn.ones() {
            let mut cases = cases.remove(&unknown).unwrap_or_default();
            cases.retain(|&(_, value)| skeleton.reads(value).is_disjoint(&waiting));
            definitions.extend((!cases.is_empty()).then_some(Definition { unknown, cases }));
        }
        waiting.difference_with(&turn);
    }
    Some(definitions)
}

/// Those of `waiting` that have an equation over the others, wherever they are read.
fn settled(skeleton: &Skeleton, nodes: &[usize], waiting: &Unknowns) -> Unknowns {
    let read = |node: usize| skeleton.reads(skeleton.nodes[node].formula);
    let is_ready =
        |it: &&Equation| waiting[it.unknown] && skeleton.reads(it.value).is_disjoint(waiting);
    skeleton.fold(nodes, |node, parts: Option<[&Unknowns; 2]>| {
        let mut settled = skeleton.none.clone();
        parts.into_iter().flatten().for_each(|part| settled |= part);
        match &skeleton.nodes[node].shape {
            Shape::Leaf(equations) => {
                settled.extend(equations.iter().filter(is_ready).map(|it| it.unknown))
            }
            Shape::Either(branches) => {
                for (&branch, part) in branches.iter().zip(parts.into_iter().flatten()) {
                    settled.difference_with(&(read(branch) ^ part));
                }
            }
            Shape::Both(_) => {}
        }
        settled
    })
}
