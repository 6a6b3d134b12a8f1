//! Bounded search for lassos, on CaDiCaL.
//!
//! One free copy of the state stands for where the loop starts and ends. Each step has a selector
//! that makes its state equal to the copy. Invariant: a lasso of some length gives one of every
//! greater length, by starting the loop later. So lengths may be skipped, and the hard refutations
//! just below the shortest lasso with them.
//!
//! Biere et al., "Linear Encodings of Bounded LTL Model Checking", LMCS 2006.

use super::path::{Path, on_base};
use super::{Answer, Quest, Reply};
use crate::circuit::{Elimination, Extension, Start, Unrolling};
use crate::evidence::liveness::{calm, loop_state, own_conditions};
use crate::sat::Literal;
use crate::symbolic::bmc::yield_when_large;

/// With `skips`, each length that is tried is about a quarter more than the last. Without, the
/// lasso is a shortest one of the circuit.
pub fn lasso_bmc(quest: &Quest, skips: bool) -> Reply {
    let mut extension = Extension::new(quest.circuit);
    let is_calm = calm(&mut extension, quest.facts);
    let watched = extension.finish(&[], &[own_conditions(quest.circuit), &[is_calm]].concat());
    let (circuit, state) = (&watched.circuit, loop_state(quest.circuit));
    let conditions = own_conditions(quest.circuit);
    let signals = [&state[..], &circuit.bad].concat();
    let mut unrolling = Unrolling::new(circuit, Start::Initial, quest.control, Elimination::On);
    let copy: Vec<Literal> = state
        .iter()
        .map(|_| unrolling.prover.graph.leaf())
        .collect();
    let (mut is_in_loop, mut seen) = (Literal::FALSE, vec![Literal::FALSE; conditions.len()]);
    let mut due = 1;
    for step in 0..=quest.depth_limit {
        quest.control.checkpoint()?;
        let images = unrolling.extend(step, &signals);
        let prover = &mut unrolling.prover;
        let selector = prover.graph.leaf();
        for (&now, &then) in images.iter().zip(&copy) {
            prover.add_clause(&[!selector, !now, then]);
            prover.add_clause(&[!selector, now, !then]);
        }
        is_in_loop = prover.graph.or(is_in_loop, selector);
        prover.add_clause(&[!is_in_loop, images[images.len() - 1]]);
        if step == due.min(quest.depth_limit) {
            quest.count_calls(1);
            if prover.solve(&[&seen[..], &[selector]].concat())? {
                let run = unrolling.run(step);
                let lasso = Path::lasso_in(quest.circuit, step, on_base(&watched, &run))
                    .expect("the model is a lasso");
                return Ok(Some(Answer::Lasso(lasso)));
            }
            if !(seen.iter().chain([&selector])).any(|&it| prover.is_in_core(it)) {
                // No run is this long.
                break;
            }
            quest.board.raise_bound(0, step + 1);
            due += 1 + usize::from(skips) * step / 4;
        }
        for (seen, &condition) in seen.iter_mut().zip(&images[state.len()..]) {
            let counts = prover.graph.and(is_in_loop, condition);
            *seen = prover.graph.or(*seen, counts);
        }
        yield_when_large(circuit, step + 1, quest.control);
    }
    Ok(None)
}
