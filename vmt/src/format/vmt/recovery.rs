//! Finds the functions inside a relation, as early quantification does for BDDs.
//!
//! The relation is equivalent to the conjunction of the definitions and the residue, so nothing is
//! gained or lost, dead ends included. The time is near-linear in the relation.

use std::collections::BTreeMap;

use super::cases::{Case, Splitter};
use super::equations::Unknowns;
use super::literal::Literal;
use crate::format::definitions::{Candidate, choose};
use crate::{Term, Terms};

pub(super) struct Recovered {
    /// Variables with their values, each after the variables that its value reads.
    pub(super) definitions: Vec<(Term, Term)>,
    /// What else the relation says. It may read defined variables.
    pub(super) residue: Vec<Term>,
}

pub(super) fn recover(terms: &mut Terms, conjuncts: &[Literal], unknowns: &Unknowns) -> Recovered {
    let mut splitter = Splitter::new(terms, unknowns);
    let mut cases: Vec<Case> = Vec::new();
    let mut ends = Vec::new();
    for &conjunct in conjuncts {
        cases.extend(splitter.split(terms, conjunct));
        ends.push(cases.len());
    }

    // Each candidate, if chosen, implies some cases.
    let (mut candidates, mut implied) = (Vec::new(), Vec::new());
    let mut partial: BTreeMap<Term, (Vec<_>, Vec<usize>)> = BTreeMap::new();
    for (position, case) in cases.iter().enumerate() {
        for (rank, (variable, value)) in unknowns.solve(terms, case.literal).into_iter().enumerate()
        {
            if case.condition.term.is_none() {
                candidates.push(Candidate {
                    variable,
                    value,
                    weak: rank > 0,
                });
                implied.push(vec![position]);
            } else {
                let (assignments, positions) = partial.entry(variable).or_default();
                assignments.push((case.condition, value));
                positions.push(position);
            }
        }
    }
    for (variable, (assignments, positions)) in partial {
        if let Some((value, joined)) = splitter.join(terms, &assignments) {
            candidates.push(Candidate {
                variable,
                value,
                weak: !unknowns.are_read_by(variable),
            });
            implied.push(
                joined
                    .into_iter()
                    .map(|assignment| positions[assignment])
                    .collect(),
            );
        }
    }

    let mut is_implied = vec![false; cases.len()];
    let mut definitions = Vec::new();
    for chosen in choose(terms, &candidates) {
        definitions.push((candidates[chosen].variable, candidates[chosen].value));
        implied[chosen]
            .iter()
            .for_each(|&position| is_implied[position] = true);
    }
    let (mut residue, mut start) = (Vec::new(), 0);
    for (conjunct, end) in conjuncts.iter().zip(ends) {
        if is_implied[start..end].contains(&true) {
            let left = (start..end).filter(|&position| !is_implied[position]);
            residue.extend(left.map(|position| implication(terms, cases[position])));
        } else {
            residue.push(conjunct.to_term(terms));
        }
        start = end;
    }
    Recovered {
        definitions,
        residue,
    }
}

fn implication(terms: &mut Terms, case: Case) -> Term {
    let conclusion = case.literal.to_term(terms);
    case.condition
        .term
        .map_or(conclusion, |premise| terms.implies(premise, conclusion))
}
