//! The search for fair cycles on binary decision diagrams, for circuits of few latches. It often
//! succeeds where the states depend on data in ways that clauses describe badly.
//!
//! From the reachable states it keeps those that can follow each condition, and those that have a
//! predecessor, until none is left or none is lost. Invariant: no step leaves the set in hand, and
//! every fair run ends up in it. Each new set is a [`Fact`], which the checker proves by SAT.
//!
//! Emerson and Lei, "Efficient Model Checking in Fragments of the Propositional Mu-Calculus", LICS
//! 1986; Fisler et al., "Is There a Best Symbolic Cycle-Detection Algorithm?", TACAS 2001.

mod pinned;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::path::Path;
use super::{Answer, Lasso, Quest, Reply};
use crate::circuit::Circuit;
use crate::control::Stopped;
use crate::evidence::liveness::{Argument, Entry, Fact, own_conditions};
use crate::symbolic::diagrams::{
    Edge, Function, Halt, Manager, Relation, Steps, TERMINAL, declare, export,
};

/// The search gives up when its proof, or the steps of its lasso, take this many words.
const MAX_EVIDENCE: usize = 1 << 22;

pub fn fair_cycles(quest: &Quest) -> Reply {
    match Hull::new(quest).and_then(Hull::shrink) {
        Ok(answer) => Ok(Some(answer)),
        Err(Halt::Full) => Ok(None),
        Err(Halt::Stopped) => Err(Stopped),
    }
}

struct Hull<'a> {
    circuit: &'a Circuit,
    depth_limit: usize,
    manager: Manager,
    /// By leaf.
    variables: Vec<u32>,
    /// The states at step 1.
    start: Function,
    /// Of step 0, and of every later step.
    relations: [Relation; 2],
    facts: Vec<Fact>,
    evidence_size: usize,
}

/// By variable: a state, and perhaps the inputs of a step from it.
type Values = Vec<bool>;

impl<'a> Hull<'a> {
    fn new(quest: &Quest<'a>) -> Result<Self, Halt> {
        let (circuit, mut manager) = (quest.circuit, Manager::new(quest.control));
        let conditions = own_conditions(circuit);
        let variables = declare(&mut manager, circuit, conditions);
        let (pinned, facts) = pinned::pin(circuit);
        let initial: Vec<_> = (0..variables.len())
            .map(|leaf| circuit.latch(leaf)?.init)
            .collect();
        let mut relation = |before| {
            let steps = Steps {
                circuit,
                conditions,
                variables: &variables,
                before,
                after: &pinned,
            };
            Relation::new(&mut manager, &steps)
        };
        let relations = [relation(&initial)?, relation(&pinned)?];
        let anything = manager.keep(Edge::TRUE);
        Ok(Self {
            circuit,
            depth_limit: quest.depth_limit,
            start: relations[0].image(&mut manager, &anything)?,
            manager,
            variables,
            relations,
            facts,
            evidence_size: 0,
        })
    }

    fn shrink(mut self) -> Result<Answer, Halt> {
        let mut hull = self.spread(self.start.clone(), |_| ())?;
        self.record(&hull, Entry::Start)?;
        loop {
            let known = self.facts.len();
            for condition in 0..self.relations[1].conditions.len() {
                let events = self.events(&hull, condition)?;
                let after = self.image(&events)?;
                let kept = self.spread(after, |_| ())?;
                if kept != hull {
                    self.record(&kept, Entry::Condition(condition))?;
                    hull = kept;
                }
            }
            while let kept = self.image(&hull)?
                && kept != hull
            {
                self.record(&kept, Entry::AnyStep)?;
                hull = kept;
            }
            if hull.is_false() {
                let (facts, safety) = (self.facts, None);
                return Ok(Answer::Proof(Argument { facts, safety }));
            }
            if self.facts.len() == known {
                return self.lasso(&hull).map(Answer::Lasso);
            }
        }
    }

    fn image(&mut self, from: &Function) -> Result<Function, Halt> {
        self.relations[1].image(&mut self.manager, from)
    }

    /// The steps from `hull` at which a condition holds.
    fn events(&mut self, hull: &Function, condition: usize) -> Result<Function, Halt> {
        (self.manager).and(hull.edge(), self.relations[1].conditions[condition].edge())
    }

    /// All that can be reached from `ring`. `visit` is given the states at each distance.
    fn spread(
        &mut self,
        mut ring: Function,
        mut visit: impl FnMut(&Function),
    ) -> Result<Function, Halt> {
        let mut reached = ring.clone();
        for _ in 0..=self.depth_limit {
            if ring.is_false() {
                return Ok(reached);
            }
            visit(&ring);
            let image = self.image(&ring)?;
            ring = self.manager.and(image.edge(), !reached.edge())?;
            reached = self.manager.or(reached.edge(), ring.edge())?;
        }
        Err(Halt::Full)
    }

    fn charge(&mut self, size: usize) -> Result<(), Halt> {
        self.evidence_size += size + 1;
        (self.evidence_size <= MAX_EVIDENCE)
            .then_some(())
            .ok_or(Halt::Full)
    }

    fn record(&mut self, hull: &Function, entry: Entry) -> Result<(), Halt> {
        let region = Arc::new(export(&self.manager, &self.variables, hull));
        self.charge(region.choices.len())?;
        self.facts.push(Fact::Enters { region, entry });
        Ok(())
    }

    /// Walks backwards through the conditions, always by the same rule, until a state comes back.
    fn lasso(&mut self, hull: &Function) -> Result<Lasso, Halt> {
        let mut legs = Vec::new();
        for condition in 0..self.relations[1].conditions.len() {
            let (events, mut rings) = (self.events(hull, condition)?, Vec::new());
            let after = self.image(&events)?;
            self.spread(after, |ring| rings.push(ring.clone()))?;
            legs.push((events, rings));
        }
        // Later steps come first. The first entry is only a state to start from.
        let mut steps = vec![self.manager.example(hull)];
        let mut visits = FxHashMap::default();
        let loop_end = loop {
            let state: Vec<_> = self.state(&steps[steps.len() - 1]).collect();
            if let Some(count) = visits.insert(state, steps.len()) {
                break count;
            }
            for (events, rings) in &legs {
                self.walk_back(&mut steps, rings, 1, events)?;
            }
        };
        let (mut rings, anything) = (Vec::new(), self.manager.keep(Edge::TRUE));
        self.spread(self.start.clone(), |ring| rings.push(ring.clone()))?;
        self.walk_back(&mut steps, &rings, 0, &anything)?;
        let is_true =
            |step: usize, leaf: usize| steps[steps.len() - 1 - step][self.variables[leaf] as usize];
        let lasso = Path::lasso_in(self.circuit, steps.len() - loop_end, is_true);
        Ok(lasso.expect("the walk has closed a fair loop"))
    }

    /// Adds the steps that lead through `rings` to the last of `steps`, and before them one from
    /// `source` by the relation at this position.
    fn walk_back(
        &mut self,
        steps: &mut Vec<Values>,
        rings: &[Function],
        relation: usize,
        source: &Function,
    ) -> Result<(), Halt> {
        let state: Vec<_> = self.state(&steps[steps.len() - 1]).collect();
        let (state, mut distance) = (self.manager.cube(state), 0);
        while self
            .manager
            .and(rings[distance].edge(), state.edge())?
            .is_false()
        {
            distance += 1;
        }
        let inner = rings[..distance].iter().rev().map(|ring| (1, ring));
        for (relation, from) in inner.chain([(relation, source)]) {
            self.charge(self.variables.len())?;
            let state = self.state(&steps[steps.len() - 1]);
            let next: Vec<_> = state
                .map(|(variable, value)| (variable + 1, value))
                .collect();
            let to = self.manager.cube(next);
            steps.push(self.relations[relation].step_to(&mut self.manager, from, &to)?);
        }
        Ok(())
    }

    /// The latches' variables, with their values.
    fn state(&self, values: &Values) -> impl Iterator<Item = (u32, bool)> {
        let variables = self.variables[self.circuit.latch_nodes()].iter();
        (variables.filter(|&&it| it != TERMINAL)).map(|&it| (it, values[it as usize]))
    }
}
