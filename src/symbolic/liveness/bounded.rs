//! Bounded search for lassos, on CaDiCaL.
//!
//! One free copy of the state stands for where the loop starts and ends. Each step has a selector
//! that makes its state equal to the copy. Invariant: a lasso of some length gives one of every
//! greater length, by starting the loop later. So lengths may be skipped, and the hard refutations
//! just below the shortest lasso with them.
//!
//! Biere et al., "Linear Encodings of Bounded LTL Model Checking", LMCS 2006.

use super::path::Path;
use super::{Answer, Quest, Reply};
use crate::circuit::{Elimination, Start, Unrolling};
use crate::evidence::liveness::{loop_state, own_conditions};
use crate::sat::Literal;
use crate::symbolic::bmc::yield_when_large;

/// With `skips`, each length that is tried is about a quarter more than the last. Without, the
/// lasso is a shortest one of the circuit.
pub fn lasso_bmc(quest: &Quest, skips: bool) -> Reply {
    let circuit = quest.circuit;
    let (state, conditions) = (loop_state(circuit), own_conditions(circuit));
    let signals = [&state, conditions].concat();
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
        if step == due.min(quest.depth_limit) {
            quest.count_calls(1);
            if prover.solve(&[&seen[..], &[selector]].concat())? {
                let run = unrolling.run(step);
                let is_true = |step, leaf: usize| run.holds(step, circuit.origins[leaf]);
                let lasso = Path::lasso_in(circuit, step, is_true).expect("the model is a lasso");
                return Ok(Some(Answer::Lasso(lasso)));
            }
            if !seen
                .iter()
                .chain([&selector])
                .any(|&it| prover.is_in_core(it))
            {
                // No run is this long.
                break;
            }
            quest.board.raise_bound(0, step + 1);
            due += 1 + usize::from(skips) * step / 4;
        }
        is_in_loop = prover.graph.or(is_in_loop, selector);
        for (seen, &condition) in seen.iter_mut().zip(&images[state.len()..]) {
            let counts = prover.graph.and(is_in_loop, condition);
            *seen = prover.graph.or(*seen, counts);
        }
        yield_when_large(circuit, step + 1, quest.control);
    }
    Ok(None)
}
