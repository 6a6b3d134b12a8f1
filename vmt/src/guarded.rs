//! Guarded commands over terms, and their lowering to a transition system.
//!
//! A step runs one enabled command, whose updates all read the state before the step. A state with
//! no enabled command is a deadlock, and repeats for ever. Every term is over the variables alone.
//! (Dijkstra, "Guarded commands, nondeterminacy and formal derivation of programs", 1975.)

use rustc_hash::FxHashMap;

use crate::{
    BitVector, Evaluator, Property, PropertyKind, Sort, State, Step, System, Term, Terms, Value,
};

/// A finite-state program of interleaved commands, with its properties.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub terms: Terms,
    /// Explicit search compresses states best when variables that change together are adjacent.
    pub variables: Vec<Variable>,
    /// The names of the units of fairness.
    pub processes: Vec<String>,
    pub commands: Vec<Command>,
    pub properties: Vec<Property>,
    /// Whether only those infinite runs count on which every process that stays enabled moves.
    pub weak_fairness: bool,
    pub claim: Option<Claim>,
    /// Conditions that violate nothing, each with what to tell the user if it is reached.
    pub notices: Vec<(String, Term)>,
}

/// A Boolean, or a bit-vector of at most 64 bits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub term: Term,
    pub initial: u64,
    pub notation: Notation,
}

/// How a variable's values are shown to people.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notation {
    Unsigned,
    Signed,
    /// The name of each value, from zero up.
    Labels(Vec<String>),
}

/// One kind of step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    pub name: String,
    /// The positions of the processes that move.
    pub processes: Vec<usize>,
    /// Explicit search dispatches on the conjuncts of the form `variable = constant`.
    pub guard: Term,
    /// Distinct variables, each with its next value. The others keep theirs.
    pub updates: Vec<(Term, Term)>,
}

/// A Büchi automaton of the forbidden runs. It takes one edge with every step of the program, and
/// a run ends where it has none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claim {
    /// The name of the property that an accepted run violates.
    pub name: String,
    pub locations: Vec<String>,
    pub initial: usize,
    /// For each location.
    pub accepting: Vec<bool>,
    pub edges: Vec<ClaimEdge>,
}

/// An edge whose guard reads the state before the step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClaimEdge {
    pub source: usize,
    pub guard: Term,
    pub target: usize,
}

/// The narrowest bit-vector that tells `count` things apart.
pub fn sort_for(count: usize) -> Sort {
    Sort::BitVector(count.max(2).next_power_of_two().ilog2())
}

/// The Boolean or bit-vector whose bits are the low bits of `number`.
pub fn value_of(sort: Sort, number: u64) -> Value {
    match sort {
        Sort::BitVector(width) => BitVector::new(width, number).into(),
        _ => Value::Bool(number & 1 == 1),
    }
}

impl Notation {
    pub fn show(&self, value: &Value) -> String {
        let word = value.as_bit_vector();
        let shown = match self {
            Notation::Unsigned => None,
            Notation::Signed => word.map(|word| word.signed().to_string()),
            Notation::Labels(labels) => word
                .and_then(BitVector::to_u64)
                .and_then(|number| labels.get(number as usize).cloned()),
        };
        shown.unwrap_or_else(|| value.to_string())
    }
}

impl Program {
    /// Adds a variable.
    pub fn add_variable(
        &mut self,
        name: impl Into<String>,
        sort: Sort,
        initial: u64,
        notation: Notation,
    ) -> Term {
        let term = self.terms.variable(name, sort);
        self.variables.push(Variable {
            term,
            initial,
            notation,
        });
        term
    }

    /// The condition that no command is enabled. As a [`PropertyKind::Bad`] it forbids deadlock, and
    /// costs explicit search nothing.
    pub fn deadlock(&mut self) -> Term {
        let guards = self.commands.iter().map(|command| command.guard);
        let enabled = self.terms.any(guards);
        self.terms.not(enabled)
    }

    /// The transition system with the same runs. Terms keep their handles.
    ///
    /// Its states are the variables and its first input is the position of the command to run. A
    /// claim adds a state for its location, an input for its next location, and the first property.
    pub fn lower(&self) -> System {
        let mut program = self.clone();
        let deadlock = program.deadlock();
        let mut system = System {
            terms: program.terms,
            properties: program.properties,
            ..System::default()
        };
        let choice = system.add_input("command", sort_for(self.commands.len()));
        let terms = &mut system.terms;
        let mut next = FxHashMap::default();
        let mut steps = Vec::new();
        for (position, command) in self.commands.iter().enumerate() {
            let chosen = has_number(terms, choice, position);
            let runs = terms.and(chosen, command.guard);
            for &(variable, value) in &command.updates {
                let otherwise = next.entry(variable).or_insert(variable);
                *otherwise = terms.ite(runs, value, *otherwise);
            }
            steps.push(runs);
        }
        let moves = terms.any(steps.iter().copied());
        system.guards.push(terms.or(moves, deadlock));
        for &Variable { term, initial, .. } in &self.variables {
            system.states.push(State {
                variable: term,
                init: Some(terms.constant(value_of(terms.sort(term), initial))),
                next: Some(next.get(&term).copied().unwrap_or(term)),
            });
        }
        if self.weak_fairness {
            system.fairness = (0..self.processes.len())
                .map(|process| self.is_served(terms, process, &steps))
                .collect();
        }
        if let Some(claim) = &self.claim {
            claim.attach(&mut system);
        }
        system
    }

    /// The command that a step of the lowered system runs, unless it repeats a deadlock. The
    /// evaluator must be set to that step.
    pub fn command_run(&self, evaluator: &mut Evaluator, step: &Step) -> Option<&Command> {
        let position = step.inputs[0].as_bit_vector()?.to_u64()?;
        let command = self.commands.get(position as usize)?;
        (evaluator.holds(command.guard) == Ok(true)).then_some(command)
    }

    /// The condition that a process moves or is disabled, given when each command runs.
    fn is_served(&self, terms: &mut Terms, process: usize, steps: &[Term]) -> Term {
        let commands = self.commands.iter().zip(steps);
        let own = commands.filter(|(command, _)| command.processes.contains(&process));
        let enabled = terms.any(own.clone().map(|(command, _)| command.guard));
        let moves = terms.any(own.map(|(_, &runs)| runs));
        terms.implies(enabled, moves)
    }
}

impl Claim {
    fn attach(&self, system: &mut System) {
        let sort = sort_for(self.locations.len());
        let target = system.add_input(format!("{}.next", self.name), sort);
        let terms = &mut system.terms;
        let location = terms.variable(&self.name, sort);
        system.states.push(State {
            variable: location,
            init: Some(terms.constant(value_of(sort, self.initial as u64))),
            next: Some(target),
        });
        let mut taken = Vec::new();
        for edge in &self.edges {
            let from = has_number(terms, location, edge.source);
            let to = has_number(terms, target, edge.target);
            taken.push(terms.all([from, to, edge.guard]));
        }
        system.guards.push(terms.any(taken));
        let accepting: Vec<Term> = (0..self.locations.len())
            .filter(|&position| self.accepting[position])
            .map(|position| has_number(terms, location, position))
            .collect();
        let property = Property {
            name: self.name.clone(),
            kind: PropertyKind::Justice(vec![terms.any(accepting)]),
        };
        system.properties.insert(0, property);
    }
}

fn has_number(terms: &mut Terms, variable: Term, number: usize) -> Term {
    let constant = terms.constant(value_of(terms.sort(variable), number as u64));
    terms.equal(variable, constant)
}
