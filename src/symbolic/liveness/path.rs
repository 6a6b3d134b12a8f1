//! A concrete run that grows and shrinks at its end, and notices when it has closed a fair loop.
//!
//! Invariant: a state is compared with its first visit, since that loop contains all the others.

use rustc_hash::FxHashMap;

use super::Lasso;
use crate::circuit::{Circuit, Extended, Run};
use crate::evidence::liveness::{loop_state, own_conditions};
use crate::sat::Literal;

struct Moment {
    /// By latch.
    state: Vec<bool>,
    /// The true inputs of the step that led here.
    inputs: Vec<usize>,
    /// By condition: one more than the last earlier step at which it held, or 0.
    last_held: Vec<usize>,
}

pub(super) struct Path<'a> {
    circuit: &'a Circuit,
    /// The positions of the latches that must come back.
    compared: Vec<usize>,
    moments: Vec<Moment>,
    first_visits: FxHashMap<Vec<bool>, usize>,
    /// By node.
    values: Vec<bool>,
}

impl<'a> Path<'a> {
    /// `is_true` gives the value of each latch that has no initial one.
    pub fn new(circuit: &'a Circuit, is_true: impl Fn(usize) -> bool) -> Self {
        let first_latch = circuit.latch_nodes().start;
        let latches = loop_state(circuit).into_iter();
        let mut path = Self {
            circuit,
            compared: latches.map(|it| it.variable() - first_latch).collect(),
            moments: Vec::new(),
            first_visits: FxHashMap::default(),
            values: vec![false; circuit.graph.node_count()],
        };
        let latches = circuit.each_latch();
        let state = latches.map(|(node, latch)| latch.init.unwrap_or_else(|| is_true(node)));
        path.arrive(Moment {
            state: state.collect(),
            inputs: Vec::new(),
            last_held: vec![0; own_conditions(circuit).len()],
        });
        path
    }

    /// The lasso in the first `length` steps of a run. `is_true` is asked for a step and a leaf.
    pub fn lasso_in(
        circuit: &Circuit,
        length: usize,
        is_true: impl Fn(usize, usize) -> bool,
    ) -> Option<Lasso> {
        Path::new(circuit, |leaf| is_true(0, leaf)).follow(length, is_true)
    }

    /// How many steps have been taken.
    pub fn length(&self) -> usize {
        self.moments.len() - 1
    }

    /// By latch: its value after those steps.
    pub fn state(&self) -> &[bool] {
        &self.moments[self.length()].state
    }

    /// Takes `count` steps, or as many as it takes to close a fair loop.
    pub fn follow(
        &mut self,
        count: usize,
        is_true: impl Fn(usize, usize) -> bool,
    ) -> Option<Lasso> {
        (0..count).find_map(|step| self.step(|input| is_true(step, input)))
    }

    /// Takes one step, which must meet the constraints.
    pub fn step(&mut self, is_true: impl Fn(usize) -> bool) -> Option<Lasso> {
        let (circuit, values) = (self.circuit, &mut self.values);
        let now = &self.moments[self.moments.len() - 1];
        for input in circuit.input_nodes() {
            values[input] = is_true(input);
        }
        values[circuit.latch_nodes()].copy_from_slice(&now.state);
        let value = |values: &[bool], it: Literal| values[it.variable()] != it.is_negated();
        for (node, [left, right]) in circuit.graph.gates() {
            values[node] = value(values, left) & value(values, right);
        }
        let conditions = own_conditions(circuit).iter().zip(&now.last_held);
        let last_held = conditions.map(|(&condition, &before)| match value(values, condition) {
            true => self.moments.len(),
            false => before,
        });
        let next = Moment {
            state: (circuit.latches.iter().map(|it| value(values, it.next))).collect(),
            inputs: circuit.input_nodes().filter(|&it| values[it]).collect(),
            last_held: last_held.collect(),
        };
        let fair_since = next.last_held.iter().copied().min();
        let loop_start = self.arrive(next);
        (fair_since > Some(loop_start)).then(|| self.lasso(loop_start))
    }

    pub fn truncate(&mut self, length: usize) {
        while self.length() > length {
            let key = self.key(self.state());
            if self.first_visits[&key] == self.length() {
                self.first_visits.remove(&key);
            }
            self.moments.pop();
        }
    }

    fn key(&self, state: &[bool]) -> Vec<bool> {
        self.compared.iter().map(|&latch| state[latch]).collect()
    }

    /// Returns the step at which the state was first visited.
    fn arrive(&mut self, moment: Moment) -> usize {
        let key = self.key(&moment.state);
        self.moments.push(moment);
        *(self.first_visits.entry(key)).or_insert(self.moments.len() - 1)
    }

    fn lasso(&self, loop_start: usize) -> Lasso {
        let (circuit, mut run) = (self.circuit, Run::default());
        let latches = circuit.latch_nodes().zip(&self.moments[0].state);
        let mut initial = latches.filter_map(|(node, &is_true)| is_true.then_some(node));
        for moment in &self.moments[1..] {
            run.push_step(circuit, moment.inputs.iter().copied().chain(&mut initial));
        }
        Lasso { run, loop_start }
    }
}

/// A run of a monitored circuit, asked for a step and a leaf of its base.
pub(super) fn on_base<'a>(extended: &'a Extended, run: &'a Run) -> impl Fn(usize, usize) -> bool {
    |step, leaf| run.holds(step, extended.origin(leaf))
}
