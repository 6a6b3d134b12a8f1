//! A circuit unrolled over time, built on demand and simplified as it grows: initial constants
//! propagate, equal gates of different steps are shared, and unused logic is never built.
//!
//! Invariant: the image of a signal at a step is a function of the fresh leaves alone.
//!
//! Biere et al., "Symbolic Model Checking without BDDs", TACAS 1999.

use super::{Circuit, Elimination, Lanes, Prover, RandomWalk, Run};
use crate::control::{Control, Stopped};
use crate::sat::{Literal, Rows};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    Initial,
    Anywhere,
}

pub struct Unrolling<'a> {
    pub prover: Prover,
    circuit: &'a Circuit,
    start: Start,
    /// By step, then by node: the image, or [`MISSING`].
    steps: Vec<Vec<Literal>>,
    /// By node, where given: the latch follows its functions only while this signal holds.
    pub selectors: Vec<Literal>,
}

const MISSING: Literal = Literal::INVALID;

impl<'a> Unrolling<'a> {
    pub fn new(
        circuit: &'a Circuit,
        start: Start,
        control: &Control,
        elimination: Elimination,
    ) -> Self {
        Self {
            prover: Prover::new(control, elimination),
            circuit,
            start,
            steps: Vec::new(),
            selectors: Vec::new(),
        }
    }

    /// The image of `signal` at `step`, in the prover's graph.
    pub fn at(&mut self, step: usize, signal: Literal) -> Literal {
        while self.steps.len() <= step {
            let mut images = vec![MISSING; self.circuit.graph.node_count()];
            images[0] = Literal::FALSE;
            self.steps.push(images);
        }
        let mut pending = Vec::new();
        let mut current = (step, signal.variable());
        loop {
            let (step, node) = current;
            match self.build(step, node) {
                Ok(image) => self.steps[step][node] = image,
                Err(operand) => pending.extend([current, operand]),
            }
            match pending.pop() {
                Some(next) => current = next,
                None => return signal.through(&self.steps[step]),
            }
        }
    }

    pub fn all_at(&mut self, step: usize, signals: &[Literal]) -> Vec<Literal> {
        signals
            .iter()
            .map(|&signal| self.at(step, signal))
            .collect()
    }

    /// Makes the constraints hold at `step`.
    pub fn constrain(&mut self, step: usize) {
        let constraints = self.all_at(step, &self.circuit.constraints);
        self.prover.assert_all(&constraints);
    }

    /// Makes `clauses` hold at `step`.
    pub fn assume(&mut self, step: usize, clauses: &Rows<Literal>) {
        for clause in clauses.iter() {
            let clause = self.all_at(step, clause);
            self.prover.add_clause(&clause);
        }
    }

    pub fn always_holds(&mut self, step: usize, clause: &[Literal]) -> Result<bool, Stopped> {
        let negated: Vec<Literal> = clause
            .iter()
            .map(|&signal| !self.at(step, signal))
            .collect();
        Ok(!self.prover.solve(&negated)?)
    }

    /// Makes two steps differ in one of the signals `state`.
    pub fn make_distinct(&mut self, steps: [usize; 2], state: &[Literal]) {
        let [one, other] = steps.map(|step| self.all_at(step, state));
        let same = self.prover.graph.equal(&one, &other);
        self.prover.assert_all(&[!same]);
    }

    /// Encodes the constraints and `signals` at `step` in one piece, and returns the latter.
    pub fn extend(&mut self, step: usize, signals: &[Literal]) -> Vec<Literal> {
        let images = self.all_at(step, signals);
        let mut roots = self.all_at(step, &self.circuit.constraints);
        roots.extend(&images);
        self.prover.encode(&roots);
        self.constrain(step);
        images
    }

    /// After a satisfiable call: the value of a node, if the solver knows of it.
    fn value(&mut self, step: usize, node: usize) -> Option<bool> {
        let image = self.image(step, Literal::positive(node)).ok()?;
        self.prover.value(image)
    }

    /// After a satisfiable call: the run that ends at `last_step`.
    pub fn run(&mut self, last_step: usize) -> Run {
        let (circuit, mut run) = (self.circuit, Run::default());
        for step in 0..=last_step {
            let leaves = circuit.free_nodes(step);
            run.push_step(
                circuit,
                leaves.filter(|&leaf| self.value(step, leaf) == Some(true)),
            );
        }
        run
    }

    /// After a satisfiable call, started anywhere: the values of `state` at each step of the model.
    pub fn states(&mut self, last_step: usize, state: &[Literal]) -> Vec<Vec<bool>> {
        let mut walk = RandomWalk::new(self.circuit);
        let states = (0..=last_step).map(|step| {
            let leaf = |node| Lanes::filled(self.value(step, node) == Some(true));
            if step == 0 {
                walk.place(leaf)
            } else {
                walk.step_with(leaf)
            }
            state
                .iter()
                .map(|&signal| walk.value(signal).get(0))
                .collect()
        });
        states.collect()
    }

    /// The image, or else the step and node to build first.
    #[inline]
    fn image(&self, step: usize, signal: Literal) -> Result<Literal, (usize, usize)> {
        match self.steps[step][signal.variable()] {
            MISSING => Err((step, signal.variable())),
            image => Ok(image ^ signal.is_negated()),
        }
    }

    #[inline]
    fn build(&mut self, step: usize, node: usize) -> Result<Literal, (usize, usize)> {
        if self.steps[step][node] != MISSING {
            return Ok(self.steps[step][node]);
        }
        if let Some(operands) = self.circuit.graph.operands(node) {
            let [left, right] = operands.map(|operand| self.image(step, operand));
            if [left, right].contains(&Ok(Literal::FALSE)) {
                return Ok(Literal::FALSE);
            }
            return Ok(self.prover.graph.and(left?, right?));
        }
        let function = match self.circuit.latch(node) {
            Some(latch) if step > 0 => Some(self.image(step - 1, latch.next)?),
            Some(latch) if self.start == Start::Initial => latch.init.map(Literal::constant),
            _ => None,
        };
        let graph = &mut self.prover.graph;
        Ok(match (function, self.selectors.get(node)) {
            (None, _) => graph.leaf(),
            (Some(function), None | Some(&Literal::TRUE)) => function,
            (Some(function), Some(&selector)) => {
                let free = graph.leaf();
                graph.choose(selector, function, free)
            }
        })
    }
}
