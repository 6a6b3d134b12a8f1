//! From a word-level system to a circuit, within the cone of influence of the chosen properties.
//!
//! A circuit has only constant initial values and constraints, so two latches say the rest.
//! `first` is true at step 0 alone, and a constraint asks for the other initial conditions when it
//! is. `alive` remembers whether the last step met the guards, and is itself a constraint.
//!
//! Invariant: the circuit's runs are exactly the system's runs, projected on the cone.

use std::ops::Range;

use rustc_hash::FxHashMap;
use vmt::{PropertyKind, State, System, Term, Value};

use super::words::{bit_count, check_supported, value_of};
use super::{Circuit, Graph, Latch, Run, Unsupported, Words};
use crate::sat::Literal;

/// Which leaves of the blasted circuit hold which variable. These nodes are the leaves' origins.
#[derive(Default)]
pub struct Layout {
    /// The inputs and states in the cone.
    variables: FxHashMap<Term, Range<usize>>,
    /// For each state without a next function, the inputs that choose its next value.
    choices: FxHashMap<Term, Range<usize>>,
    /// By leaf: the state variable that a latch is a bit of, counting those in the cone.
    owners: Vec<Option<u32>>,
    input_count: usize,
    states: Vec<State>,
    bad: Vec<Term>,
    cone: Vec<Term>,
}

pub struct Blasted {
    pub circuit: Circuit,
    pub layout: Layout,
}

/// Blasts what `properties`, positions in the system's list, depend on.
pub fn blast(system: &System, properties: &[usize]) -> Result<Blasted, Unsupported> {
    let layout = Layout::new(system, properties)?;
    let circuit = layout.circuit(system, layout.words(&system.terms), |term| term);
    Ok(Blasted { circuit, layout })
}

impl Layout {
    pub fn new(system: &System, properties: &[usize]) -> Result<Self, Unsupported> {
        let mut layout = Self::default();
        for property in properties
            .iter()
            .map(|&position| &system.properties[position])
        {
            match property.kind {
                PropertyKind::Bad(term) => layout.bad.push(term),
                _ => return Err(Unsupported::Liveness(property.name.clone())),
            }
        }
        let cone = cone_of_influence(system, &layout.bad);
        check_supported(&system.terms, &cone)?;
        let in_cone = |variable: &Term| cone.binary_search(variable).is_ok();
        layout.states = system.states.clone();
        layout.states.retain(|state| in_cone(&state.variable));
        layout.owners.push(None);
        let mut allocate = |variable: Term, owner| -> Result<_, Unsupported> {
            let start = layout.owners.len();
            let count = bit_count(&system.terms, system.terms.sort(variable))?;
            layout.owners.resize(start + count, owner);
            layout.input_count += if owner.is_none() { count } else { 0 };
            Ok(start..start + count)
        };
        for input in system.inputs.iter().copied().filter(in_cone) {
            layout.variables.insert(input, allocate(input, None)?);
        }
        for state in layout.states.iter().filter(|state| state.next.is_none()) {
            layout
                .choices
                .insert(state.variable, allocate(state.variable, None)?);
        }
        for (owner, state) in (0..).zip(&layout.states) {
            layout
                .variables
                .insert(state.variable, allocate(state.variable, Some(owner))?);
        }
        // `first` and `alive`.
        layout.owners.extend([None; 2]);
        layout.cone = cone;
        Ok(layout)
    }

    /// The terms that the circuit is made from, ascending.
    pub fn cone(&self) -> &[Term] {
        &self.cone
    }

    /// How many state variables are in the cone.
    pub fn state_count(&self) -> usize {
        self.states.len()
    }

    /// The state variable, below [`Self::state_count`], of which this leaf is a bit.
    pub fn owner(&self, origin: u32) -> Option<usize> {
        self.owners[origin as usize].map(|owner| owner as usize)
    }

    /// The leaves of a variable, if it is in the cone.
    pub fn origins(&self, variable: Term) -> Option<Range<usize>> {
        self.variables.get(&variable).cloned()
    }

    /// A bit-blaster over `terms` in which the variables are their leaves.
    pub fn words<'a>(&self, terms: &'a vmt::Terms) -> Words<'a> {
        let mut words = Words::new(terms, Graph::with_leaves(self.owners.len() - 1));
        for (&variable, leaves) in &self.variables {
            words.set(variable, leaves.clone().map(Literal::positive));
        }
        words
    }

    /// The circuit of `system`, with each of its terms replaced by an `image` of equal value.
    pub fn circuit(
        &self,
        system: &System,
        mut words: Words,
        image: impl Fn(Term) -> Term,
    ) -> Circuit {
        let leaf_count = self.owners.len() - 1;
        let [first, alive] = [leaf_count - 1, leaf_count].map(Literal::positive);
        let mut signals = |terms: &[Term]| -> Vec<Literal> {
            terms
                .iter()
                .map(|&term| words.blast(image(term))[0])
                .collect()
        };
        let bad = signals(&self.bad);
        let mut constraints = signals(&system.constraints);
        let mut initial = signals(&system.initial);
        let guards = signals(&system.guards);
        let mut latches = Vec::new();
        for state in &self.states {
            let init = state.init.map(|term| words.blast(image(term)).to_vec());
            let next = match state.next {
                Some(term) => words.blast(image(term)).to_vec(),
                None => self.choices[&state.variable]
                    .clone()
                    .map(Literal::positive)
                    .collect(),
            };
            for (bit, leaf) in self.variables[&state.variable].clone().enumerate() {
                let init = init.as_ref().map(|bits| bits[bit]);
                if let Some(function) = init.filter(|signal| !signal.is_constant()) {
                    initial.push(!words.graph.xor(Literal::positive(leaf), function));
                }
                let init = init
                    .filter(|signal| signal.is_constant())
                    .map(Literal::is_negated);
                latches.push(Latch {
                    init,
                    next: next[bit],
                });
            }
        }
        let mut graph = words.graph;
        for condition in graph.conjuncts(initial) {
            constraints.push(graph.or(!first, condition));
        }
        let guards = graph.all(guards);
        constraints.extend((guards != Literal::TRUE).then_some(alive));
        latches.extend([Literal::FALSE, guards].map(|next| Latch {
            init: Some(true),
            next,
        }));
        Circuit {
            constraints: graph.conjuncts(constraints),
            graph,
            origins: (0..=leaf_count as u32).collect(),
            input_count: self.input_count,
            latches,
            bad,
        }
    }

    /// The value that `run` chooses for a variable that is free at `step`. It is zero outside
    /// the cone.
    pub fn choice(&self, system: &System, run: &Run, step: usize, variable: Term) -> Value {
        let (terms, sort) = (&system.terms, system.terms.sort(variable));
        let source = match self.choices.get(&variable) {
            Some(leaves) if step > 0 => Some((leaves, step - 1)),
            _ => self.variables.get(&variable).map(|leaves| (leaves, step)),
        };
        source.map_or_else(
            || Value::zero(terms, sort),
            |(leaves, step)| {
                let bits: Vec<bool> = leaves
                    .clone()
                    .map(|leaf| run.holds(step, leaf as u32))
                    .collect();
                value_of(terms, sort, &bits)
            },
        )
    }
}

/// The terms, ascending, that `bad` and the system's conditions depend on over time.
pub fn cone_of_influence(system: &System, bad: &[Term]) -> Vec<Term> {
    let states: FxHashMap<Term, &State> = system
        .states
        .iter()
        .map(|state| (state.variable, state))
        .collect();
    let mut pending = [bad, &system.constraints, &system.initial, &system.guards].concat();
    let mut is_seen = vec![false; system.terms.len()];
    while let Some(term) = pending.pop() {
        if !std::mem::replace(&mut is_seen[term.index()], true) {
            match system.terms.operands(term) {
                [] => pending.extend(
                    states
                        .get(&term)
                        .iter()
                        .flat_map(|state| [state.init, state.next])
                        .flatten(),
                ),
                operands => pending.extend(operands),
            }
        }
    }
    system
        .terms
        .iter()
        .filter(|term| is_seen[term.index()])
        .collect()
}
