//! Gate elimination: a gate's definition is resolved into its users when that adds no clauses.
//!
//! Invariant: resolvents belong to the user, so the CNF stays a circuit. Each remaining variable
//! is still a node of the graph, which is all the undoing that this pass needs.
//!
//! Eén and Biere, "Effective Preprocessing in SAT through Variable and Clause Elimination", 2005.

use smallvec::SmallVec;

use super::gates::{Clause, Definition, Entry, Sides, normalised};
use crate::sat::Literal;

/// Larger gates take no part, which keeps the pass linear.
const MAX_CLAUSES: usize = 24;
const MAX_USERS: usize = 4;
/// Longer resolvents propagate late.
const MAX_LENGTH: usize = 8;

pub(super) fn eliminate(entries: &mut [Entry]) {
    let mut users: Vec<SmallVec<u32, 4>> = vec![SmallVec::new(); entries.len()];
    for (position, entry) in entries.iter().enumerate() {
        for literal in sides(entry).into_iter().flatten().flatten().flatten() {
            let users = &mut users[literal.variable()];
            if users.last() != Some(&(position as u32)) {
                users.push(position as u32);
            }
        }
    }
    // Going upwards, a gate's users have not been eliminated yet, and it never gains new ones.
    for (position, users) in users.iter().enumerate() {
        let Some(own) = sides(&entries[position]) else {
            continue;
        };
        if entries[position].is_root || users.len() > MAX_USERS || size(own) > MAX_CLAUSES {
            continue;
        }
        let mut allowance = size(own);
        let resolved: Option<Vec<Sides>> = (users.iter())
            .map(|&user| {
                let before =
                    sides(&entries[user as usize]).filter(|&sides| size(sides) <= MAX_CLAUSES)?;
                let after = [0, 1].map(|side| resolve(&before[side], position, own));
                allowance = (allowance + size(before)).checked_sub(size(&after))?;
                after
                    .iter()
                    .flatten()
                    .all(|clause| clause.len() <= MAX_LENGTH)
                    .then_some(after)
            })
            .collect();
        if let Some(resolved) = resolved {
            entries[position].definition = Definition::Absorbed;
            for (&user, sides) in users.iter().zip(resolved) {
                entries[user as usize].definition = Definition::Gate(sides);
            }
        }
    }
}

fn sides(entry: &Entry) -> Option<&Sides> {
    match &entry.definition {
        Definition::Gate(sides) => Some(sides),
        _ => None,
    }
}

fn size(sides: &Sides) -> usize {
    sides[0].len() + sides[1].len()
}

/// `clauses` with `gate` replaced by its `definition`, and no clause subsuming another.
fn resolve(clauses: &[Clause], gate: usize, definition: &Sides) -> Vec<Clause> {
    let mut result: Vec<Clause> = Vec::new();
    let mut add = |clause: Clause| {
        let subsumes =
            |small: &[Literal], large: &[Literal]| small.iter().all(|one| large.contains(one));
        if !result.iter().any(|other| subsumes(other, &clause)) {
            result.retain(|other| !subsumes(&clause, other));
            result.push(clause);
        }
    };
    for clause in clauses {
        let Some(&pivot) = clause.iter().find(|literal| literal.variable() == gate) else {
            add(clause.clone());
            continue;
        };
        let rest = clause.iter().filter(|&&literal| literal != pivot);
        let parts = definition[usize::from(pivot.is_negated())].iter();
        let resolvents = parts.map(|part| rest.clone().chain(part).copied().collect());
        resolvents.filter_map(normalised).for_each(&mut add);
    }
    result
}
