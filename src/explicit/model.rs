//! What the search explores: guarded commands, with inputs that are tried one value at a time.
//!
//! A model stands for a transition system, in whose terms every counterexample is replayed. A
//! program stands for its lowering. A system becomes one command that updates every state.

use rustc_hash::FxHashMap;
use vmt::guarded::{Command, Notation, Program, Variable, value_of};
use vmt::{Operator, PropertyKind, Sort, System, Temporal, Term, Terms, Value};

use super::Error;

/// The most bits of input in a step.
const MAX_INPUT_BITS: u32 = 16;
/// The most bits that the first step chooses: its inputs, and the states with no initial value.
const MAX_FIRST_BITS: u32 = 24;

pub struct Model {
    pub(super) program: Program,
    pub(super) system: System,
    /// Each input, with its lowest bit in a choice.
    pub(super) inputs: Vec<(Term, u32)>,
    pub(super) input_bits: u32,
    /// How many bits are chosen in the initial state.
    pub(super) first_bits: u32,
    pub(super) fairness: Vec<Term>,
    /// For a program, its deadlock condition. Only then does a deadlock repeat.
    pub(super) deadlock: Option<Term>,
    /// For a system, the condition that a step meets the constraints.
    pub(super) is_valid: Option<Term>,
    /// For a free state of a system, the input that gives its first value.
    first_values: FxHashMap<Term, Term>,
    /// For a free state of a system, the input that gives its next value.
    next_values: FxHashMap<Term, Term>,
}

/// How a run leaves a state.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Move {
    /// The inputs, side by side.
    pub choice: u64,
    pub command: usize,
    /// Of the automaton, after the move.
    pub location: usize,
}

impl Model {
    pub fn from_program(mut program: Program) -> Model {
        Model {
            system: program.lower(),
            deadlock: Some(program.deadlock()),
            program,
            inputs: Vec::new(),
            input_bits: 0,
            first_bits: 0,
            fairness: Vec::new(),
            is_valid: None,
            first_values: FxHashMap::default(),
            next_values: FxHashMap::default(),
        }
    }

    /// Refuses a system with too many input bits to try them all.
    pub fn from_system(system: &System) -> Result<Model, Error> {
        let mut model = Model::from_program(Program::default());
        (model.system, model.deadlock) = (system.clone(), None);
        model.program.terms = system.terms.clone();
        let relevant = influence(system);
        let is_relevant = |term: &Term| relevant.binary_search(term).is_ok();
        for &term in &relevant {
            require_word(&system.terms, term)?;
        }
        for &input in system.inputs.iter().filter(|&input| is_relevant(input)) {
            model.add_input(input);
        }
        let mut states = system.states.clone();
        states.retain(|state| is_relevant(&state.variable));
        for state in states.iter_mut().filter(|state| state.next.is_none()) {
            let input = model.fresh_input(state.variable);
            model.next_values.insert(state.variable, input);
            state.next = Some(input);
        }
        model.input_bits = model.first_bits;
        let (images, is_first) = model.add_states(&states);
        if model.input_bits > MAX_INPUT_BITS || model.first_bits > MAX_FIRST_BITS {
            let (inputs, first) = (model.input_bits, model.first_bits);
            return Err(Error::Unsupported(format!(
                "explicit search tries every input, so it takes at most {MAX_INPUT_BITS} free bits \
                 in a step and {MAX_FIRST_BITS} in the first, but this model has {inputs} and {first}"
            )));
        }
        model.add_behaviour(&states, images, is_first);
        Ok(model)
    }

    /// The system in whose terms traces are given.
    pub fn system(&self) -> &System {
        &self.system
    }

    fn add_input(&mut self, input: Term) {
        self.inputs.push((input, self.first_bits));
        self.first_bits += self.program.terms.sort(input).width().unwrap_or_default();
    }

    fn fresh_input(&mut self, like: Term) -> Term {
        let terms = &mut self.program.terms;
        let input = terms.variable("free", terms.sort(like));
        self.add_input(input);
        input
    }

    /// Adds a variable for each state. If the system has more than one initial state, the search
    /// starts from a state of its own, in which the variables stand for their initial values. The
    /// result is those values, and the variable that is true only there.
    fn add_states(&mut self, states: &[vmt::State]) -> (FxHashMap<Term, Term>, Option<Term>) {
        let mut first_values = FxHashMap::default();
        for state in states {
            let constant = state
                .init
                .and_then(|init| number(&self.program.terms, init));
            if constant.is_none() {
                let value = state.init.unwrap_or_else(|| {
                    let input = self.fresh_input(state.variable);
                    self.first_values.insert(state.variable, input);
                    input
                });
                first_values.insert(state.variable, value);
            }
            self.program.variables.push(Variable {
                term: state.variable,
                initial: constant.unwrap_or(0),
                notation: Notation::Unsigned,
            });
        }
        let is_needed = !first_values.is_empty() || !self.system.initial.is_empty();
        (first_values, is_needed.then(|| self.add_flag(true)))
    }

    fn add_flag(&mut self, initial: bool) -> Term {
        (self.program).add_variable("flag", Sort::Bool, initial.into(), Notation::Unsigned)
    }

    fn add_behaviour(
        &mut self,
        states: &[vmt::State],
        first_values: FxHashMap<Term, Term>,
        is_first: Option<Term>,
    ) {
        let mut system = self.system.clone();
        system.terms = std::mem::take(&mut self.program.terms);
        (system.states, system.signals) = (states.to_vec(), Vec::new());
        let roots: Vec<Term> = system.roots().collect();
        let mut images = Images::default();
        let mut updates = Vec::new();
        for root in roots {
            images.visit(&mut system.terms, root, &first_values, is_first);
        }
        system.map_roots(|_, root| images.done[&root]);
        self.program.terms = system.terms;
        for (memory, initial, next) in images.memories {
            self.program.variables.push(Variable {
                term: memory,
                initial: initial.into(),
                notation: Notation::Unsigned,
            });
            updates.push((memory, next));
        }
        let terms = &mut self.program.terms;
        let states = system.states.iter();
        updates.extend(states.filter_map(|state| Some((state.variable, state.next?))));
        if let Some(is_first) = is_first {
            let initial = terms.all(system.initial);
            system.constraints.push(terms.implies(is_first, initial));
            updates.push((is_first, terms.boolean(false)));
        }
        let is_valid = terms.all(system.constraints);
        for property in &mut system.properties {
            if let PropertyKind::Bad(bad) = &mut property.kind {
                *bad = terms.and(is_valid, *bad);
            }
        }
        self.program.commands.push(Command {
            name: "step".into(),
            processes: Vec::new(),
            guard: terms.all(system.guards.into_iter().chain([is_valid])),
            updates,
        });
        self.program.properties = system.properties;
        (self.fairness, self.is_valid) = (system.fairness, Some(is_valid));
    }

    /// The value that a run gives, at a step, to an input or a free state of the system. `moves`
    /// has an entry for that step.
    pub(super) fn chosen(&self, moves: &[Move], step: usize, variable: Term) -> Value {
        let terms = &self.system.terms;
        let (input, step) = match step {
            0 => (self.first_values.get(&variable), 0),
            _ if self.next_values.contains_key(&variable) => {
                (self.next_values.get(&variable), step - 1)
            }
            _ => (None, step),
        };
        let input = input.copied().unwrap_or(variable);
        let number = match self.inputs.iter().find(|it| it.0 == input) {
            Some(&(_, low)) => moves[step].choice >> low,
            None if self.deadlock.is_none() => return Value::zero(terms, terms.sort(variable)),
            None if variable == self.system.inputs[0] => moves[step].command as u64,
            None => moves[step].location as u64,
        };
        value_of(terms.sort(variable), number)
    }
}

/// Terms rewritten to read initial values in the first step, and memories in place of the past.
#[derive(Default)]
struct Images {
    done: FxHashMap<Term, Term>,
    /// The terms that speak of the future, and so cannot be remembered.
    future: rustc_hash::FxHashSet<Term>,
    /// Each new variable, with its initial and its next value.
    memories: Vec<(Term, bool, Term)>,
}

impl Images {
    fn visit(
        &mut self,
        terms: &mut Terms,
        root: Term,
        first_values: &FxHashMap<Term, Term>,
        is_first: Option<Term>,
    ) {
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            let first_value = first_values.get(&term);
            let mut needed = terms.operands(term).iter().chain(first_value);
            if let Some(&operand) = needed.find(|operand| !self.done.contains_key(operand)) {
                pending.push(operand);
                continue;
            }
            pending.pop();
            if !self.done.contains_key(&term) {
                let image = match first_value.zip(is_first) {
                    Some((value, is_first)) => terms.ite(is_first, self.done[value], term),
                    None => self.rebuild(terms, term),
                };
                self.done.insert(term, image);
            }
        }
    }

    fn rebuild(&mut self, terms: &mut Terms, term: Term) -> Term {
        use Temporal::{Historically, Once, Since, Triggered, WeakYesterday, Yesterday};
        let image = terms.rebuild(term, |operand| self.done[&operand]);
        let operands = terms.operands(image).to_vec();
        let is_future = operands.iter().any(|operand| self.future.contains(operand));
        let past = match terms.operator(image) {
            Operator::Temporal(
                past @ (Yesterday | WeakYesterday | Once | Historically | Since | Triggered),
            ) if !is_future => past,
            operator => {
                if is_future || matches!(operator, Operator::Temporal(_)) {
                    self.future.insert(image);
                }
                return image;
            }
        };
        let memory = terms.variable("memory", Sort::Bool);
        let (left, right) = (operands[0], operands[operands.len() - 1]);
        let now = match past {
            Once => terms.or(right, memory),
            Historically => terms.and(right, memory),
            Since => {
                let lasts = terms.and(left, memory);
                terms.or(right, lasts)
            }
            Triggered => {
                let is_excused = terms.or(left, memory);
                terms.and(right, is_excused)
            }
            _ => memory,
        };
        let next = if now == memory { right } else { now };
        let initial = matches!(past, WeakYesterday | Historically | Triggered);
        self.memories.push((memory, initial, next));
        now
    }
}

/// In ascending order, the terms on which the properties and the runs of a system depend.
fn influence(system: &System) -> Vec<Term> {
    // A lasso must bring every state back, whether or not the property reads it.
    let mut properties = system.properties.iter();
    if properties.any(|property| !matches!(property.kind, PropertyKind::Bad(_))) {
        let states = system.states.iter().map(|state| state.variable);
        return system.terms.cone(system.roots().chain(states));
    }
    let properties = system.properties.iter().flat_map(|it| it.kind.terms());
    let roots: Vec<Term> = properties.chain(&system.fairness).copied().collect();
    crate::circuit::cone_of_influence(system, &roots)
}

/// Refuses a term that native code cannot hold in a register.
pub(super) fn require_word(terms: &Terms, term: Term) -> Result<(), Error> {
    let (sort, operator) = (terms.sort(term), terms.operator(term));
    let feature = match sort.width() {
        _ if operator.is_binder() || matches!(operator, Operator::Apply(_)) => {
            format!("`{}`", terms.describe_operator(operator))
        }
        Some(..=u64::BITS) => return Ok(()),
        _ => format!("the sort {}", terms.describe_sort(sort)),
    };
    Err(Error::Unsupported(format!(
        "explicit search takes Booleans and bit-vectors of up to 64 bits, but not {feature}"
    )))
}

/// The bits of a constant.
pub(super) fn number(terms: &Terms, term: Term) -> Option<u64> {
    match terms.value(term)? {
        Value::Bool(bit) => Some((*bit).into()),
        other => other.as_bit_vector()?.to_u64(),
    }
}
