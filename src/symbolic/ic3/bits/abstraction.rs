//! What IC3 may leave out of its cubes, and refinement when that leads to a spurious trace.
//!
//! A hidden state variable is treated as an input, and a hidden constraint is not lifted for. An
//! abstract trace is checked by BMC, with a selector for each hidden item. If it is spurious, a
//! minimised core names the items to reveal, or for IC3PA the variables that need predicates.
//! Invariant: with every selector off only a predicate can make the trace infeasible, so there is
//! always something to refine.
//!
//! The abstraction is that of the IC3VA paper; refinement by cores is from Eén, Mishchenko and
//! Amla, "A Single-Instance Incremental SAT Formulation of Proof- and Counterexample-Based
//! Abstraction", FMCAD 2010.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Cube, Ic3Options, Predicates, Transition};
use crate::circuit::{Elimination, Run, Start, Unrolling};
use crate::control::Stopped;
use crate::sat::{Literal, Solver};
use crate::symbolic::Job;

/// An item stays in the core if showing that it is not needed takes more conflicts than this.
const MINIMISING_CONFLICTS: i32 = 100;

/// Something that is hidden or visible as a whole.
enum Item {
    /// A state variable, as the layout counts them, and the nodes of its latches.
    Variable(usize, Vec<usize>),
    /// A position among the circuit's constraints.
    Constraint(usize),
}

impl Item {
    fn owner(&self) -> Option<usize> {
        match self {
            Self::Variable(owner, _) => Some(*owner),
            Self::Constraint(_) => None,
        }
    }
}

pub(super) struct Abstraction<'a> {
    pub predicates: Predicates<'a>,
    minimises: bool,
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
    pub fn new(
        job: &'a Job,
        transition: &'a Transition,
        options: Ic3Options,
        predicates: Predicates<'a>,
    ) -> Self {
        let circuit = job.circuit();
        let variables = (0..transition.variable_count()).map(Literal::positive);
        let mut abstraction = Self {
            predicates,
            minimises: !options.refines_by_interpolants,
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
        abstraction.show_predicates();
        abstraction
    }

    /// Hides every state variable that has predicates, or that the properties do not read directly.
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
            let Some(owner) = owner(nodes[0]) else {
                continue;
            };
            if nodes.iter().any(|&node| is_read[node]) && !self.predicates.concern(owner) {
                self.visible_variables += 1;
            } else {
                self.hide(Item::Variable(owner, nodes.to_vec()));
            }
        }
    }

    /// Brings the predicates that cubes may mention up to date, and the board with them.
    fn show_predicates(&mut self) {
        let hidden = self.hidden.iter().filter_map(|(_, item)| item.owner());
        let hidden: FxHashSet<usize> = hidden.collect();
        self.predicates.retire(|owner| hidden.contains(&owner));
        let mut count = 0;
        for (literal, is_active) in self.predicates.literals() {
            self.is_visible[literal.variable()] = is_active;
            count += usize::from(is_active);
        }
        (self.job.board).note_abstraction(self.visible_variables, count);
    }

    /// Adds to `cube` what the predicates say of the hidden variables among `free`, and sorts it.
    pub fn describe(&mut self, model: &Solver, free: &[Literal], cube: &mut Cube) {
        if !self.predicates.is_empty() {
            let (circuit, encoding) = (self.job.circuit(), &self.transition.encoding);
            let origins = free
                .iter()
                .filter_map(|&one| circuit.origins.get(encoding.signal(one).variable()));
            let mut owners: FxHashSet<usize> = origins
                .filter_map(|&origin| self.job.layout.owner(origin))
                .collect();
            owners.extend(cube.iter().flat_map(|&one| self.predicates.owners(one)));
            cube.extend((self.predicates).valuation((circuit, self.transition), model, &owners));
        }
        cube.sort_unstable();
        cube.dedup();
    }

    fn hide(&mut self, item: Item) {
        let selector = self.unrolling.prover.graph.leaf();
        self.select(&item, selector);
        self.hidden.push((selector, item));
    }

    fn select(&mut self, item: &Item, selector: Literal) {
        match item {
            Item::Constraint(position) => self.constraint_selectors[*position] = selector,
            Item::Variable(_, nodes) => {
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
        // A variable is in one of McMillan's interpolants just if the refutation used its link to
        // the step before, so the core as it stands is what the interpolants mention.
        let mut needed = if self.minimises {
            Vec::new()
        } else {
            std::mem::take(&mut undecided)
        };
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
        self.refine(needed, cubes);
        Ok(None)
    }

    fn refine(&mut self, mut needed: Vec<Literal>, cubes: &[&[Literal]]) {
        if needed.is_empty() {
            let literals = cubes.iter().copied().flatten();
            let read: FxHashSet<&usize> = literals
                .flat_map(|&one| self.predicates.owners(one))
                .collect();
            let is_read =
                |(_, item): &&(Literal, Item)| item.owner().is_some_and(|it| read.contains(&it));
            needed.extend(
                self.hidden
                    .iter()
                    .filter(is_read)
                    .map(|(selector, _)| selector),
            );
        }
        assert!(
            !needed.is_empty(),
            "an abstract trace is feasible in the abstraction"
        );
        let items = self
            .hidden
            .iter()
            .filter(|(selector, _)| needed.contains(selector));
        let owners = items.filter_map(|(_, item)| item.owner());
        let words = owners
            .filter(|&owner| self.predicates.concern(owner))
            .collect_vec();
        // What has no predicates is cheap to reveal, and may be all that the trace lacked.
        let spent = match words.len() == needed.len() {
            true => self.predicates.refine(&words),
            false => Vec::new(),
        };
        let revealed = self.hidden.extract_if(.., |(selector, item)| {
            let is_word = |owner| words.contains(&owner) && !spent.contains(&owner);
            needed.contains(selector) && !item.owner().is_some_and(is_word)
        });
        for (selector, item) in revealed.collect_vec() {
            self.unrolling.prover.assert_all(&[selector]);
            self.select(&item, Literal::TRUE);
            self.visible_variables += usize::from(item.owner().is_some());
        }
        self.job.board.count_refinement();
        self.show_predicates();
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
