//! k-liveness: proves that the conditions come round at most k times, for growing k.
//!
//! One IC3 keeps its frames from each k to the next. Each run that beats a k is searched for a
//! lasso. Invariant: the counter is unary, so a greater k changes nothing that a lemma speaks of.
//!
//! Claessen and Sörensson, "A Liveness Checking Algorithm that Counts", FMCAD 2012.

use super::path::{Path, on_base};
use super::{Answer, Quest, Reply, proof};
use crate::evidence::liveness::Monitor;
use crate::symbolic::{Finding, Ic3Options};

/// The counter's first length. When it runs out, the search starts again with a longer one.
const FIRST_LIMIT: usize = 64;
const GROWTH: usize = 4;

pub fn k_liveness(quest: &Quest, options: Ic3Options) -> Reply {
    let mut limit = FIRST_LIMIT;
    loop {
        let monitor = Monitor::Count(limit);
        let watched = monitor.attach(quest.circuit, quest.facts);
        let mut beaten = 0;
        let hear = |finding| match finding {
            Finding::Violation { run, .. } => {
                beaten += 1;
                let lasso =
                    Path::lasso_in(quest.circuit, run.step_count(), on_base(&watched, &run));
                lasso.map(Answer::Lasso)
            }
            Finding::Proof {
                properties,
                certificate,
            } => Some(proof(quest.facts, monitor, properties[0], certificate)),
        };
        let answer = quest.ask(watched.circuit.clone(), options, hear)?;
        if answer.is_some() || beaten < limit || limit > quest.depth_limit {
            return Ok(answer);
        }
        limit *= GROWTH;
    }
}
