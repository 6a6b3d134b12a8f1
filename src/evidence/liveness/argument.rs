//! Proofs that a circuit has no fair run, and their checker. A run is fair if each of the circuit's
//! `bad` signals holds infinitely often.
//!
//! A proof is a chain of facts, and then the invariant of a safety problem. Invariant: each fact
//! holds from some step on in every fair run, which CaDiCaL shows from the facts before it. The
//! checker builds the safety problem itself, from the circuit and the facts.
//!
//! Claessen and Sörensson, "A Liveness Checking Algorithm that Counts", FMCAD 2012; Xia et al.,
//! "Avoiding the Shoals", CAV 2024.

use std::sync::Arc;

use super::monitor::{count, watch_loop};
use crate::circuit::{Circuit, Elimination, Extended, Extension, Stage, Start, Unrolling};
use crate::control::Control;
use crate::evidence::{Certificate, Checker, Induction, Invariant, Rejection, require};
use crate::sat::{Literal, Rows};

/// Something that is true of the tail of every fair run.
#[derive(Clone)]
pub enum Fact {
    /// The signal never falls, so it stops changing.
    Settles(Literal),
    /// No step leaves the region where these clauses hold, and the condition at this position is
    /// false all over it. So the run keeps out of it.
    Avoids {
        region: Arc<Rows<Literal>>,
        condition: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Monitor {
    /// Property `k` says that the last condition holds at most `k` times, for each `k` below this.
    Count(usize),
    /// The one property says that no state comes back after every condition has held.
    Loop,
}

/// That a property of a monitored circuit holds.
#[derive(Clone)]
pub struct Safety {
    pub monitor: Monitor,
    pub property: usize,
    pub invariants: Vec<Arc<Invariant>>,
    pub induction: Induction,
}

#[derive(Clone)]
pub struct Argument {
    pub facts: Vec<Fact>,
    /// None if the facts contradict each other.
    pub safety: Option<Safety>,
}

impl Fact {
    /// A signal that is true at a step that keeps to the fact.
    pub fn signal(&self, extension: &mut Extension) -> Literal {
        match self {
            &Self::Settles(signal) => match extension.later(signal) {
                Some(later) => !extension.graph.xor(signal, later),
                None => Literal::TRUE,
            },
            Self::Avoids { region, .. } => {
                let graph = &mut extension.graph;
                let clauses = region.iter().map(|it| graph.any(it.iter().copied()));
                let clauses: Vec<Literal> = clauses.collect();
                !graph.all(clauses)
            }
        }
    }
}

/// The conditions that define a fair run. Of several, the last only says that the others recur.
pub fn own_conditions(circuit: &Circuit) -> &[Literal] {
    &circuit.bad[..circuit.bad.len().max(2) - 1]
}

/// The latches that a lasso must bring back.
pub fn loop_state(circuit: &Circuit) -> Vec<Literal> {
    circuit.state(0..own_conditions(circuit).len())
}

impl Monitor {
    /// The safety problem. Any of its properties implies that `circuit` has no fair run.
    pub fn attach(self, circuit: &Circuit, facts: &[Fact]) -> Extended {
        let mut extension = Extension::new(circuit);
        let signals: Vec<Literal> = facts.iter().map(|it| it.signal(&mut extension)).collect();
        let is_calm = extension.graph.all(signals);
        let alarms = match self {
            Self::Count(limit) => {
                let round = circuit.bad[circuit.bad.len() - 1];
                count(&mut extension, round, is_calm, limit)
            }
            Self::Loop => {
                let mut has_settled = vec![false; circuit.graph.node_count()];
                for fact in facts {
                    if let Fact::Settles(signal) = fact {
                        has_settled[signal.variable()] = true;
                    }
                }
                let mut state = loop_state(circuit);
                state.retain(|latch| !has_settled[latch.variable()]);
                let saved = watch_loop(&mut extension, &state, own_conditions(circuit), is_calm);
                vec![saved.closes(&mut extension)]
            }
        };
        extension.finish(&[], &alarms)
    }
}

impl Argument {
    /// Checks that `circuit` has no fair run.
    pub fn check(&self, circuit: &Circuit, control: &Control) -> Result<(), Rejection> {
        let mut tail = Unrolling::new(circuit, Start::Anywhere, control, Elimination::Off);
        if !self.facts.is_empty() || self.safety.is_none() {
            (0..2).for_each(|step| tail.constrain(step));
        }
        for fact in &self.facts {
            check_fact(&mut tail, circuit, fact)?;
        }
        let Some(safety) = &self.safety else {
            return require(!tail.prover.solve(&[])?, "the facts allow a fair run");
        };
        let certificate = Certificate {
            stage: Stage::first(safety.monitor.attach(circuit, &self.facts).circuit),
            invariants: safety.invariants.clone(),
            induction: safety.induction.clone(),
        };
        Checker::default().check_proof(&certificate, &[safety.property], control)
    }
}

/// Proves a fact on two steps that keep to the earlier facts, and makes them keep to this one.
fn check_fact(tail: &mut Unrolling, circuit: &Circuit, fact: &Fact) -> Result<(), Rejection> {
    match fact {
        &Fact::Settles(signal) => {
            let [now, later, last] = [0, 1, 2].map(|step| tail.at(step, signal));
            let falls = tail.prover.solve(&[now, !later])?;
            require(!falls, "a signal that is said to settle can fall")?;
            tail.prover.assert_equal([now, later]);
            tail.prover.assert_equal([later, last]);
        }
        Fact::Avoids { region, condition } => {
            let mut clauses_at = |step| -> Vec<Literal> {
                let clause = |signals| {
                    let images = tail.all_at(step, signals);
                    tail.prover.graph.any(images)
                };
                region.iter().map(clause).collect()
            };
            let clauses = [clauses_at(0), clauses_at(1)];
            let event = tail.at(0, circuit.bad[*condition]);
            let prover = &mut tail.prover;
            let [now, later] =
                (clauses.each_ref()).map(|all| prover.graph.all(all.iter().copied()));
            for &clause in &clauses[1] {
                require(!prover.solve(&[now, !clause])?, "a dead region can be left")?;
            }
            let is_live = prover.solve(&[now, event])?;
            require(!is_live, "a condition can hold in a dead region")?;
            prover.assert_all(&[!now, !later]);
        }
    }
    Ok(())
}
