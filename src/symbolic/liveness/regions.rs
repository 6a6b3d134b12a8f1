//! rlive: a depth-first search from one round of the conditions to the next, with IC3 for each hop.
//!
//! A hop that returns to a state of the path closes a lasso. Where no hop is left, IC3's invariant
//! describes a whole region in which no fair run can end, and every later hop keeps out of it.
//! Invariant: each region is a [`Fact`], given those before it. So when no hop is left from the
//! initial states, the facts and that last invariant are a proof.
//!
//! Xia et al., "Avoiding the Shoals: A New Approach to Liveness Checking", CAV 2024.

use std::cmp::Reverse;
use std::sync::Arc;

use super::path::{Path, on_base};
use super::{Answer, Quest, Reply, proof};
use crate::circuit::{Circuit, Extension};
use crate::control::Stopped;
use crate::evidence::Certificate;
use crate::evidence::liveness::{Fact, Monitor, Tail, count};
use crate::sat::{Literal, Rows};
use crate::symbolic::{Finding, Ic3Options};

const FIRST_HOP: Monitor = Monitor::Count(1);

pub fn rlive(quest: &Quest, options: Ic3Options) -> Reply {
    let mut search = Search {
        quest,
        options,
        facts: Vec::new(),
        extension: Extension::new(quest.circuit),
        calm: Vec::new(),
        tail: Tail::new(quest.circuit, quest.control),
    };
    quest.facts.iter().for_each(|fact| search.add(fact.clone()));
    loop {
        let watched = FIRST_HOP.attach(quest.circuit, &search.facts);
        let run = match quest.ask(watched.circuit.clone(), options, Some)? {
            Some(Finding::Violation { run, .. }) => run,
            Some(Finding::Proof { certificate, .. }) => {
                return Ok(Some(proof(&search.facts, FIRST_HOP, 0, certificate)));
            }
            None => return Ok(None),
        };
        let is_true = on_base(&watched, &run);
        let mut path = Path::new(quest.circuit, |leaf| is_true(0, leaf));
        if let Some(lasso) = path.follow(run.step_count() - 1, is_true) {
            return Ok(Some(Answer::Lasso(lasso)));
        }
        let mut stops = vec![path.length()];
        while let Some(&stop) = stops.last() {
            if stop > quest.depth_limit {
                return Ok(None);
            }
            path.truncate(stop);
            match search.hop(&mut path)? {
                Hop::Landed => stops.push(path.length()),
                Hop::Stranded => _ = stops.pop(),
                Hop::Ended(answer) => return Ok(answer),
            }
        }
    }
}

struct Search<'a> {
    quest: &'a Quest<'a>,
    options: Ic3Options,
    facts: Vec<Fact>,
    extension: Extension<'a>,
    /// The signal of each fact.
    calm: Vec<Literal>,
    tail: Tail<'a>,
}

enum Hop {
    Landed,
    /// The end of the path is now in a dead region.
    Stranded,
    Ended(Option<Answer>),
}

impl Search<'_> {
    fn add(&mut self, fact: Fact) {
        self.calm.push(fact.signal(&mut self.extension));
        self.tail.assume(&fact);
        self.facts.push(fact);
    }

    /// Extends the path to just after another round, by steps that keep to all the facts.
    fn hop(&mut self, path: &mut Path) -> Result<Hop, Stopped> {
        let circuit = self.quest.circuit;
        let (mut extension, condition) = (self.extension.clone(), circuit.bad.len() - 1);
        let alarms = count(&mut extension, circuit.bad[condition], Literal::TRUE, 1);
        let mut watched = extension.finish(&self.calm, &alarms);
        for (latch, &value) in watched.circuit.latches.iter_mut().zip(path.state()) {
            latch.init = Some(value);
        }
        let finding = (self.quest).ask(watched.circuit.clone(), self.options, Some)?;
        Ok(match finding {
            Some(Finding::Violation { run, .. }) => {
                match path.follow(run.step_count() - 1, on_base(&watched, &run)) {
                    Some(lasso) => Hop::Ended(Some(Answer::Lasso(lasso))),
                    None => Hop::Landed,
                }
            }
            Some(Finding::Proof { certificate, .. }) => {
                let region =
                    Arc::new(self.widen(&before_the_alarm(circuit, &certificate), condition)?);
                self.add(Fact::Avoids { region, condition });
                Hop::Stranded
            }
            None => Hop::Ended(None),
        })
    }

    /// IC3 makes its invariant as strong as it can, but a larger region ends more hops. This keeps
    /// only the clauses that rule out the condition, those that preserve them, and so on.
    fn widen(
        &mut self,
        region: &Rows<Literal>,
        condition: usize,
    ) -> Result<Rows<Literal>, Stopped> {
        let [now, later] = self.tail.clauses(region);
        let steps = &mut self.tail.steps;
        let mut goals = vec![steps.at(0, self.quest.circuit.bad[condition])];
        let mut unused: Vec<usize> = (0..now.len()).collect();
        unused.sort_by_key(|&clause| Reverse(region.row(clause).len()));
        let (mut used, mut wider) = (Vec::new(), Rows::default());
        while let Some(goal) = goals.pop() {
            let clauses = used.iter().chain(&unused).map(|&clause| now[clause]);
            let assumptions: Vec<Literal> = [goal].into_iter().chain(clauses).collect();
            self.quest.count_calls(1);
            assert!(!steps.prover.solve(&assumptions)?, "the region is dead");
            for clause in unused.extract_if(.., |clause| steps.prover.is_in_core(now[*clause])) {
                goals.push(!later[clause]);
                used.push(clause);
                wider.push(region.row(clause).iter().copied());
            }
        }
        Ok(wider)
    }
}

/// The invariant of a hop, where the counter's one latch is false. The hop's circuit has the leaves
/// of `circuit`, and then that latch.
fn before_the_alarm(circuit: &Circuit, certificate: &Certificate) -> Rows<Literal> {
    let alarm = Literal::positive(circuit.origins.len());
    let mut region = Rows::default();
    let clauses = certificate.invariants.iter().flat_map(|it| it.iter());
    for clause in clauses.filter(|clause| !clause.contains(&!alarm)) {
        region.push(clause.iter().copied().filter(|&signal| signal != alarm));
    }
    region
}
