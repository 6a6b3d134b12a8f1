//! What IC3 may leave out of its cubes, and refinement when that leads to a spurious trace.
//!
//! A hidden state variable is treated as an input, and a hidden constraint is not lifted for. An
//! abstract trace is checked by BMC, with a selector for each hidden item. If it is spurious, a
//! minimised core names the items to reveal. Invariant: the trace is feasible with every selector
//! off, so the core is never empty and refinement never gets stuck.
//!
//! The abstraction is that of the IC3VA paper; refinement by cores is from Eén, Mishchenko and
//! Amla, "A Single-Instance Incremental SAT Formulation of Proof- and Counterexample-Based
//! Abstraction", FMCAD 2010.

use std::sync::atomic::Ordering::Relaxed;

use super::{Ic3Options, Transition};
use crate::circuit::{Elimination, Run, Start, Unrolling};
use crate::control::Stopped;
use crate::sat::Literal;
use crate::symbolic::Job;

/// An item stays in the core if showing that it is not needed takes more conflicts than this.
const MINIMISING_CONFLICTS: i32 = 100;

/// Something that is hidden or visible as a whole.
enum Item {
    /// The nodes of a state variable's latches.
    Variable(Vec<usize>),
    /// A position among the circuit's constraints.
    Constraint(usize),
}

pub(super) struct Abstraction<'a> {
    job: &'a Job<'a>,
    transition: &'a Transition,
    /// The hidden items with their selectors.
    hidden: Vec<(Literal, Item)>,
    /// By variable of the transition: whether cubes may mention it.
    is_visible: Vec<bool>,
    /// By constraint: its selector, or true once it is visible.
    constraint_selectors: Vec<Literal>,
    visible_variables: usize,
    unrolling: Unrolling<'a>,
}

impl<'a> Abstraction<'a> {
    pub fn new(job: &'a Job, transition: &'a Transition, options: Ic3Options) -> Self {
        let circuit = job.circuit();
        let variables = (0..transition.variable_count()).map(Literal::positive);
        let mut abstraction = Self {
            job,
            transition,
            hidden: Vec::new(),
            is_visible: variables.map(|one| transition.is_state(one)).collect(),
            constraint_selectors: vec![Literal::TRUE; circuit.constraints.len()],
            visible_variables: 0,
            unrolling: Unrolling::new(circuit, Start::Initial, &job.control, Elimination::On),
        };
        if options.hide_variables {
            abstraction.hide_variables();
        }
        if options.hide_constraints {
            (0..circuit.constraints.len()).for_each(|one| abstraction.hide(Item::Constraint(one)));
        }
        abstraction
    }

    /// Hides every state variable that the properties do not read directly.
    fn hide_variables(&mut self) {
        let (circuit, layout) = (self.job.circuit(), self.job.layout);
        let mut is_read = vec![false; circuit.graph.node_count()];
        self.job
            .bad(&self.job.open())
            .iter()
            .for_each(|bad| is_read[bad.variable()] = true);
        for node in (0..is_read.len()).rev() {
            for operand in circuit
                .graph
                .operands(node)
                .filter(|_| is_read[node])
                .into_iter()
                .flatten()
            {
                is_read[operand.variable()] = true;
            }
        }
        self.unrolling.selectors = vec![Literal::TRUE; circuit.origins.len()];
        let latches: Vec<usize> = circuit
            .state(self.job.open())
            .iter()
            .map(|one| one.variable())
            .collect();
        let owner = |node: usize| layout.owner(circuit.origins[node]);
        for nodes in latches.chunk_by(|&one, &other| owner(one) == owner(other)) {
            if nodes.iter().any(|&node| is_read[node]) {
                self.visible_variables += usize::from(owner(nodes[0]).is_some());
            } else if owner(nodes[0]).is_some() {
                self.hide(Item::Variable(nodes.to_vec()));
            }
        }
        self.job
            .board
            .visible_variables
            .fetch_max(self.visible_variables, Relaxed);
    }

    fn hide(&mut self, item: Item) {
        let selector = self.unrolling.prover.graph.leaf();
        self.select(&item, selector);
        self.hidden.push((selector, item));
    }

    fn select(&mut self, item: &Item, selector: Literal) {
        match item {
            Item::Constraint(position) => self.constraint_selectors[*position] = selector,
            Item::Variable(nodes) => {
                for &node in nodes {
                    self.unrolling.selectors[node] = selector;
                    let literal = self.transition.encoding.root(Literal::positive(node));
                    self.is_visible[literal.variable()] = selector == Literal::TRUE;
                }
            }
        }
    }

    pub fn hides_anything(&self) -> bool {
        !self.hidden.is_empty()
    }

    #[inline]
    pub fn is_visible(&self, literal: Literal) -> bool {
        self.is_visible[literal.variable()]
    }

    pub fn visible_constraints(&self) -> impl Iterator<Item = Literal> {
        let constraints = self
            .transition
            .constraints
            .iter()
            .zip(&self.constraint_selectors);
        constraints
            .filter(|(_, selector)| **selector == Literal::TRUE)
            .map(|(&one, _)| one)
    }

    /// A real run through `cubes` that violates `property`. If there is none, more is revealed.
    pub fn concretise(
        &mut self,
        cubes: &[&[Literal]],
        property: usize,
    ) -> Result<Option<Run>, Stopped> {
        let path = self.path(cubes, property);
        let mut undecided: Vec<Literal> =
            self.hidden.iter().map(|(selector, _)| *selector).collect();
        let prover = &mut self.unrolling.prover;
        self.job.count_calls(1);
        if prover.solve(&[&path[..], &undecided].concat())? {
            return Ok(Some(self.unrolling.run(cubes.len() - 1)));
        }
        undecided.retain(|&selector| prover.is_in_core(selector));
        let mut needed = Vec::new();
        while let Some(selector) = undecided.pop() {
            let assumptions = [&path[..], &needed, &undecided].concat();
            let is_last = needed.is_empty() && undecided.is_empty();
            self.job.count_calls(u64::from(!is_last));
            if !is_last
                && prover.solve_within(&assumptions, Some(MINIMISING_CONFLICTS))? == Some(false)
            {
                undecided.retain(|&other| prover.is_in_core(other));
            } else {
                needed.push(selector);
            }
        }
        assert!(
            !needed.is_empty(),
            "an abstract trace is feasible in the abstraction"
        );
        prover.assert_all(&needed);
        let revealed: Vec<_> = self
            .hidden
            .extract_if(.., |(selector, _)| needed.contains(selector))
            .collect();
        for (_, item) in revealed {
            self.select(&item, Literal::TRUE);
            self.visible_variables += usize::from(matches!(item, Item::Variable(_)));
        }
        self.job.board.refinements.fetch_add(1, Relaxed);
        self.job
            .board
            .visible_variables
            .fetch_max(self.visible_variables, Relaxed);
        Ok(None)
    }

    /// Signals of the unrolling that together say that a run follows the abstract trace.
    fn path(&mut self, cubes: &[&[Literal]], property: usize) -> Vec<Literal> {
        let (circuit, unrolling) = (self.job.circuit(), &mut self.unrolling);
        let mut path = vec![unrolling.at(cubes.len() - 1, circuit.bad[property])];
        for (step, cube) in cubes.iter().enumerate() {
            let signals = cube.iter().map(|&one| self.transition.encoding.signal(one));

            path.extend(signals.map(|signal| unrolling.at(step, signal)));
            let mut constraints = unrolling.all_at(step, &circuit.constraints);
            for (constraint, &selector) in constraints.iter_mut().zip(&self.constraint_selectors) {
                *constraint = unrolling.prover.graph.or(!selector, *constraint);
            }
            path.push(unrolling.prover.graph.all(constraints));
        }
        path
    }
}
