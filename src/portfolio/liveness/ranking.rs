//! Liveness over integers and reals, by measures that fall on every way round the conditions.
//!
//! The portfolio looks for a way round on which no chosen measure falls. The first candidate that
//! falls on it is chosen too. If there is none, the same choices may repeat for ever, which is then
//! proved or given up. Invariant: a candidate is only a guess, and the monitor is sound for any.
//!
//! Cook, Podelski and Rybalchenko, "Termination Proofs for Systems Code", PLDI 2006; Daniel et al.,
//! "Infinite-state Liveness-to-Safety via Implicit Abstraction and Well-founded Relations", CAV 2016.

use vmt::{Evaluator, Operator, Term};

use super::reductions::{Values, proved};
use super::{Decision, Inquiry};
use crate::circuit::{cone_of_influence, is_number};
use crate::evidence::liveness::watch_product;
use crate::ltl::Product;
use crate::portfolio::Verdict;

pub(super) fn by_ranking(inquiry: &Inquiry, product: &Product) -> Decision {
    let mut watched = product.clone();
    let candidates = candidates(&mut watched);
    let saved = watch_product(&mut watched);
    let mut measures = Vec::new();
    loop {
        let mut attempt = watched.clone();
        let alarm = saved.stalls(&mut attempt.system, &measures);
        let mut system = attempt.with_bad([alarm]);
        let Some(outcome) = inquiry.ask(&system)? else {
            return Ok(None);
        };
        let Verdict::Unsafe(trace) = &outcome.verdict else {
            return Ok(Some(proved(outcome)));
        };
        let falls = candidates.iter().map(|&it| saved.falls(&mut system, it));
        let falls: Vec<Term> = falls.collect();
        let mut evaluator = Evaluator::new(&system.terms);
        evaluator.set_step(&system, &trace.steps[trace.steps.len() - 1]);
        match falls.iter().position(|&it| evaluator.holds(it) == Ok(true)) {
            Some(found) => measures.push(candidates[found]),
            None => {
                let values = Values::new(&system, trace);
                let choice = |step, variable| values.at(step, variable);
                let repetition = values.repetition(saved.is_saved, &choice);
                return inquiry.refute(product, &repetition, outcome.engine, true);
            }
        }
    }
}

/// Each number in the state, and then the gap in each comparison of the state, either way up.
fn candidates(product: &mut Product) -> Vec<Term> {
    let cone = cone_of_influence(&product.system, &product.conditions);
    let (terms, inputs) = (&mut product.system.terms, &product.system.inputs);
    let is_fleeting = terms.reaches(|term| match terms.operator(term) {
        Operator::Variable => inputs.contains(&term),
        operator => operator == Operator::BoundVariable,
    });
    let (mut numbers, mut gaps) = (Vec::new(), Vec::new());
    for term in cone.into_iter().filter(|term| !is_fleeting[term.index()]) {
        match (terms.operator(term), terms.operands(term)) {
            (Operator::Variable, _) if is_number(terms, term) => numbers.push(term),
            (Operator::Less | Operator::LessOrEqual | Operator::Equal, &[left, right])
                if is_number(terms, left) =>
            {
                gaps.push(terms.build(Operator::Subtract, &[right, left]));
            }
            _ => {}
        }
    }
    let both_ways = |measure| [measure, terms.build(Operator::Negate, &[measure])];
    numbers
        .into_iter()
        .chain(gaps)
        .flat_map(both_ways)
        .collect()
}
