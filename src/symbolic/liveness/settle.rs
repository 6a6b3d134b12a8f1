//! Facts about the tail of every fair run, found by cheap questions about a single step.
//!
//! A signal that cannot fall settles. A settled signal keeps away from a value that rules out some
//! condition. Each fact may lead to more, and often they end in a contradiction, as for a counter
//! of any width that only goes up. Invariant: a fact is recorded only if the earlier ones do not
//! imply it, since every engine that uses it pays for it in each query.
//!
//! Claessen and Sörensson, "A Liveness Checking Algorithm that Counts", FMCAD 2012, section IV.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Quest;
use crate::circuit::{Elimination, Encoding, Extension};
use crate::control::Stopped;
use crate::evidence::liveness::{Fact, own_conditions};
use crate::sat::{Literal, Rows, Solver};

/// A question that takes more conflicts than this gives no fact.
const CONFLICT_LIMIT: u64 = 300;
/// The remembered steps take up to this many words in all.
const MEMORY: usize = 1 << 21;
const MAX_BATCHES: usize = 256;

pub struct Settled {
    pub facts: Vec<Fact>,
    /// No step keeps to all the facts, so there is no fair run.
    pub is_contradictory: bool,
}

/// A signal that depends on latches alone.
struct Candidate {
    signal: Literal,
    /// In the formula: its value now, and one step later.
    values: [Literal; 2],
    has_settled: bool,
}

/// Tries the latches, and every gate that is a function of them alone.
pub fn settle(quest: &Quest) -> Result<Settled, Stopped> {
    let circuit = quest.circuit;
    let mut extension = Extension::new(circuit);
    let signals = (circuit.latch_nodes().start..circuit.graph.node_count()).map(Literal::positive);
    let pairs = signals.filter_map(|signal| Some([signal, extension.later(signal)?]));
    let pairs: Vec<[Literal; 2]> = pairs.collect();
    let mut constraints = circuit.constraints.clone();
    constraints.extend((circuit.constraints.iter()).filter_map(|&it| extension.later(it)));
    let roots = [pairs.as_flattened(), &constraints, own_conditions(circuit)].concat();
    let encoding = Encoding::new(&extension.graph, &roots, |_| None, Elimination::Off);
    let conditions = own_conditions(circuit).iter();
    let mut tail = Step {
        quest,
        solver: Solver::new(encoding.formula.clone(), quest.control.clone()),
        conditions: conditions.map(|&it| encoding.root(it)).collect(),
        encoding: &encoding,
        batches: VecDeque::new(),
        random: fastrand::Rng::with_seed(0),
        facts: Vec::new(),
    };
    for constraint in constraints {
        tail.assume(&[encoding.root(constraint)]);
    }
    let candidate = |pair: [Literal; 2]| Candidate {
        signal: pair[0],
        values: pair.map(|signal| encoding.root(signal)),
        has_settled: false,
    };
    let mut candidates: Vec<Candidate> = pairs.into_iter().map(candidate).collect();
    let mut known = usize::MAX;
    while known != tail.facts.len() {
        known = tail.facts.len();
        if tail.is_contradictory()? {
            return Ok(Settled {
                facts: tail.facts,
                is_contradictory: true,
            });
        }
        let mut open = Vec::new();
        for mut candidate in candidates {
            if tail.examine(&mut candidate)? {
                open.push(candidate);
            }
        }
        // A chain of facts may run either way through the latches.
        let latches = open.partition_point(|it| it.signal.variable() < circuit.origins.len());
        open[..latches].reverse();
        candidates = open;
    }
    Ok(Settled {
        facts: tail.facts,
        is_contradictory: false,
    })
}

/// Up to 64 steps that keep to the facts.
struct Batch {
    live: u64,
    /// By variable.
    values: Vec<u64>,
}

/// A step far along a fair run.
struct Step<'a> {
    quest: &'a Quest<'a>,
    encoding: &'a Encoding,
    solver: Solver,
    conditions: Vec<Literal>,
    /// Newest first.
    batches: VecDeque<Batch>,
    random: fastrand::Rng,
    facts: Vec<Fact>,
}

impl Step<'_> {
    /// Whether some condition cannot hold at all. That is then the last fact.
    fn is_contradictory(&mut self) -> Result<bool, Stopped> {
        let condition = self.excluded_by(Literal::TRUE)?;
        let region = Arc::default();
        (self.facts).extend(condition.map(|condition| Fact::Avoids { region, condition }));
        Ok(condition.is_some())
    }

    /// Looks for facts about a candidate, and returns whether there may be more later.
    fn examine(&mut self, candidate: &mut Candidate) -> Result<bool, Stopped> {
        let (signal, [now, later]) = (candidate.signal, candidate.values);
        if !candidate.has_settled {
            let [falls, rises] = [self.allows([now, !later])?, self.allows([!now, later])?];
            if falls && rises {
                return Ok(true);
            }
            if falls || rises {
                self.facts.push(Fact::Settles(signal ^ falls));
                self.assume(&[now, !later]);
                self.assume(&[!now, later]);
            }
            candidate.has_settled = true;
        }
        for is_negated in [false, true] {
            let Some(condition) = self.excluded_by(now ^ is_negated)? else {
                continue;
            };
            if self.allows([now ^ is_negated; 2])? {
                let mut region = Rows::default();
                region.push([signal ^ is_negated]);
                let region = Arc::new(region);
                self.facts.push(Fact::Avoids { region, condition });
                self.assume(&[!now ^ is_negated]);
            }
            return Ok(false);
        }
        Ok(true)
    }

    /// A condition that cannot hold together with `literal`.
    fn excluded_by(&mut self, literal: Literal) -> Result<Option<usize>, Stopped> {
        for position in 0..self.conditions.len() {
            if !self.allows([literal, self.conditions[position]])? {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    fn assume(&mut self, clause: &[Literal]) {
        let mut clause = clause.to_vec();
        clause.dedup();
        self.solver.add_clause(&clause);
        self.batches.retain_mut(|batch| {
            batch.live &= (clause.iter()).fold(0, |any, it| any | it.lanes(&batch.values));
            batch.live != 0
        });
    }

    /// False only if no step has both literals.
    fn allows(&mut self, both: [Literal; 2]) -> Result<bool, Stopped> {
        let has_both = |batch: &Batch| {
            (both.iter()).fold(batch.live, |all, it| all & it.lanes(&batch.values)) != 0
        };
        if self.batches.iter().any(has_both) {
            return Ok(true);
        }
        self.quest.count_calls(1);
        let answer = self.solver.solve_within(&both, &[], CONFLICT_LIMIT)?;
        if answer == Some(true) {
            self.remember();
        }
        Ok(answer != Some(false))
    }

    /// Completes the solver's model at random, in 64 ways.
    fn remember(&mut self) {
        let formula = &self.encoding.formula;
        let count = formula.variable_count();
        let mut values: Vec<u64> = (0..count).map(|_| self.random.u64(..)).collect();
        for literal in self.solver.needed() {
            values[literal.variable()] = u64::from(!literal.is_negated()).wrapping_neg();
        }
        values[0] = 0;
        formula.evaluate(&mut values);
        self.batches.truncate(MAX_BATCHES.min(MEMORY / count));
        let live = u64::MAX;
        self.batches.push_front(Batch { live, values });
    }
}
