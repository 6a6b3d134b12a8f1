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
use crate::circuit::{Circuit, Elimination, Extended, Extension, Graph, Stage, Start, Unrolling};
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
    /// No step leaves the region, and every fair run has a step that leads into it.
    Enters { region: Arc<Diagram>, entry: Entry },
}

/// The steps that lead into a region.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    /// Step 0. Every earlier fact must be one that holds from there on.
    Start,
    /// Those at which the condition at this position holds.
    Condition(usize),
    AnyStep,
}

/// A function of a circuit's signals, as a graph of choices. A branch is a literal whose variable
/// is 0 for false, and else an earlier choice, counted from 1.
pub struct Diagram {
    /// A signal, with the branches to take if it is false and if it is true.
    pub choices: Vec<(Literal, [Literal; 2])>,
    pub root: Literal,
}

impl Diagram {
    /// Builds it, given for each choice what its signal is in `graph`.
    pub fn build(&self, graph: &mut Graph, signals: &[Literal]) -> Literal {
        let mut images = vec![Literal::FALSE];
        for ((_, branches), &signal) in self.choices.iter().zip(signals) {
            let [low, high] = branches.map(|branch| branch.through(&images));
            images.push(graph.choose(signal, high, low));
        }
        self.root.through(&images)
    }

    pub fn signals(&self) -> Vec<Literal> {
        self.choices.iter().map(|&(signal, _)| signal).collect()
    }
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
            Self::Enters { region, .. } => region.build(&mut extension.graph, &region.signals()),
        }
    }
}

/// A signal that is true at a step that keeps to all the facts.
pub fn calm(extension: &mut Extension, facts: &[Fact]) -> Literal {
    let signals: Vec<Literal> = facts.iter().map(|fact| fact.signal(extension)).collect();
    extension.graph.all(signals)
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
        let is_calm = calm(&mut extension, facts);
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
        if !self.facts.is_empty() || self.safety.is_none() {
            let mut tail = Tail::new(circuit, control);
            for (position, fact) in self.facts.iter().enumerate() {
                if let Fact::Enters {
                    region,
                    entry: Entry::Start,
                } = fact
                {
                    check_start(circuit, &self.facts[..position], region, control)?;
                }
                tail.check(fact)?;
                tail.assume(fact);
            }
            let is_open = self.safety.is_none() && tail.steps.prover.solve(&[])?;
            require(!is_open, "the facts allow a fair run")?;
        }
        let Some(safety) = &self.safety else {
            return Ok(());
        };
        let certificate = Certificate {
            stage: Stage::first(safety.monitor.attach(circuit, &self.facts).circuit),
            invariants: safety.invariants.clone(),
            induction: safety.induction.clone(),
        };
        Checker::default().check_proof(&certificate, &[safety.property], control)
    }
}

/// Checks that step 0 of a fair run leads into `region`. A dead region is never visited at all, as
/// long as it rests on nothing but other such regions. Any other fact may fail early in the run.
fn check_start(
    circuit: &Circuit,
    earlier: &[Fact],
    region: &Diagram,
    control: &Control,
) -> Result<(), Rejection> {
    let mut head = Tail::starting(circuit, Start::Initial, control);
    for fact in earlier {
        let is_lasting = matches!(fact, Fact::Avoids { .. });
        require(
            is_lasting,
            "the reachable states lean on a fact about the tail",
        )?;
        head.assume(fact);
    }
    let [_, later] = head.inside(region);
    require(
        !head.steps.prover.solve(&[!later])?,
        "a first step misses the reachable states",
    )
}

/// Two steps far along a fair run, which keep to the facts assumed so far.
pub struct Tail<'a> {
    circuit: &'a Circuit,
    pub steps: Unrolling<'a>,
}

impl<'a> Tail<'a> {
    pub fn new(circuit: &'a Circuit, control: &Control) -> Self {
        Self::starting(circuit, Start::Anywhere, control)
    }

    fn starting(circuit: &'a Circuit, start: Start, control: &Control) -> Self {
        let mut steps = Unrolling::new(circuit, start, control, Elimination::Off);
        (0..2).for_each(|step| steps.constrain(step));
        Self { circuit, steps }
    }

    /// For each of the two steps, the signal of each clause.
    pub fn clauses(&mut self, region: &Rows<Literal>) -> [Vec<Literal>; 2] {
        [0, 1].map(|step| {
            let clause = |signals| {
                let images = self.steps.all_at(step, signals);
                self.steps.prover.graph.any(images)
            };
            region.iter().map(clause).collect()
        })
    }

    /// For each of the two steps, the signal of a diagram.
    fn inside(&mut self, region: &Diagram) -> [Literal; 2] {
        [0, 1].map(|step| {
            let signals = self.steps.all_at(step, &region.signals());
            region.build(&mut self.steps.prover.graph, &signals)
        })
    }

    pub fn assume(&mut self, fact: &Fact) {
        match fact {
            &Fact::Settles(signal) => {
                let [now, later, last] = [0, 1, 2].map(|step| self.steps.at(step, signal));
                self.steps.prover.assert_equal([now, later]);
                self.steps.prover.assert_equal([later, last]);
            }
            Fact::Avoids { region, .. } => {
                for clauses in self.clauses(region) {
                    let outside: Vec<Literal> = clauses.iter().map(|&it| !it).collect();
                    self.steps.prover.add_clause(&outside);
                }
            }
            Fact::Enters { region, .. } => {
                let inside = self.inside(region);
                self.steps.prover.assert_all(&inside);
            }
        }
    }

    fn check(&mut self, fact: &Fact) -> Result<(), Rejection> {
        match fact {
            &Fact::Settles(signal) => {
                let [now, later] = [0, 1].map(|step| self.steps.at(step, signal));
                let falls = self.steps.prover.solve(&[now, !later])?;
                require(!falls, "a signal that is said to settle can fall")
            }
            Fact::Avoids { region, condition } => {
                let [now, later] = self.clauses(region);
                let event = self.steps.at(0, self.circuit.bad[*condition]);
                let mut allows = |one| self.steps.prover.solve(&[&now[..], &[one]].concat());
                for clause in later {
                    require(!allows(!clause)?, "a dead region can be left")?;
                }
                require(!allows(event)?, "a condition can hold in a dead region")
            }
            Fact::Enters { region, entry } => {
                let [now, later] = self.inside(region);
                let entering = match *entry {
                    Entry::Start => Literal::FALSE,
                    Entry::Condition(condition) => self.steps.at(0, self.circuit.bad[condition]),
                    Entry::AnyStep => Literal::TRUE,
                };
                let prover = &mut self.steps.prover;
                let is_bound = prover.graph.or(now, entering);
                require(
                    !prover.solve(&[is_bound, !later])?,
                    "a step misses the region that it is said to enter",
                )
            }
        }
    }
}
