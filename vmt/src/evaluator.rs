//! Evaluates terms under an assignment to their variables, by the semantics of SMT-LIB 2.6.
//!
//! Evaluation is on demand, without recursion, and skips the branch of an `ite` that is not taken.
//! A result is kept until a variable changes, so asking for all the terms of one step visits each
//! shared subterm once.

use rustc_hash::FxHashMap;

use crate::semantics::compute;
use crate::{Function, Operator, Step, System, Term, Terms, Value};

/// Why a term has no value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EvaluationError {
    #[error("the variable `{0}` has no value")]
    Unassigned(String),
    /// Arithmetic division by zero, a function without an interpretation, a binder, or a temporal
    /// operator.
    #[error("the value of `{0}` is not determined by its operands")]
    Undetermined(String),
}

/// An assignment to variables, and the values that follow from it.
#[derive(Clone, Debug)]
pub struct Evaluator<'terms> {
    terms: &'terms Terms,
    values: Vec<Value>,
    /// A term's value is current if its stamp is at least `generation`.
    stamps: Vec<u64>,
    generation: u64,
    interpretations: FxHashMap<(Function, Vec<Value>), Value>,
    pending: Vec<Term>,
}

/// The stamp of constants and assigned variables, which never go stale.
const PERMANENT: u64 = u64::MAX;

impl<'terms> Evaluator<'terms> {
    /// An evaluator with no variable assigned. Making one takes time linear in the arena.
    pub fn new(terms: &'terms Terms) -> Evaluator<'terms> {
        Evaluator {
            terms,
            values: vec![Value::Bool(false); terms.len()],
            stamps: vec![0; terms.len()],
            generation: 1,
            interpretations: FxHashMap::default(),
            pending: Vec::new(),
        }
    }

    /// Assigns a variable a value of its sort, until it is assigned again.
    pub fn set(&mut self, variable: Term, value: Value) {
        debug_assert!(
            self.terms.name(variable).is_some(),
            "only variables are assigned"
        );
        debug_assert!(value.has_sort(self.terms, self.terms.sort(variable)));
        self.values[variable.index()] = value;
        self.stamps[variable.index()] = PERMANENT;
        self.generation += 1;
    }

    /// Assigns the state variables and inputs of a system.
    pub fn set_step(&mut self, system: &System, step: &Step) {
        for (state, value) in system.states.iter().zip(&step.states) {
            self.set(state.variable, value.clone());
        }
        for (&input, value) in system.inputs.iter().zip(&step.inputs) {
            self.set(input, value.clone());
        }
    }

    /// Fixes what an uninterpreted function gives for these arguments.
    pub fn interpret(&mut self, function: Function, arguments: Vec<Value>, result: Value) {
        self.interpretations.insert((function, arguments), result);
        self.generation += 1;
    }

    /// Whether a Boolean term is true.
    pub fn holds(&mut self, term: Term) -> Result<bool, EvaluationError> {
        Ok(self.evaluate(term)?.as_bool() == Some(true))
    }

    /// The value of a term.
    pub fn evaluate(&mut self, root: Term) -> Result<Value, EvaluationError> {
        self.pending.clear();
        self.pending.push(root);
        while let Some(&term) = self.pending.last() {
            if self.is_current(term) {
                self.pending.pop();
            } else if let Some(&operand) =
                self.needed(term).iter().find(|&&it| !self.is_current(it))
            {
                self.pending.push(operand);
            } else {
                self.values[term.index()] = self.combine(term)?;
                let is_constant = self.terms.operator(term) == Operator::Constant;
                self.stamps[term.index()] = if is_constant {
                    PERMANENT
                } else {
                    self.generation
                };
            }
        }
        Ok(self.values[root.index()].clone())
    }

    fn is_current(&self, term: Term) -> bool {
        self.stamps[term.index()] >= self.generation
    }

    /// The operands whose values `term` is known to need.
    fn needed(&self, term: Term) -> &'terms [Term] {
        let operands = self.terms.operands(term);
        match self.terms.operator(term) {
            Operator::Ite if !self.is_current(operands[0]) => &operands[..1],
            Operator::Ite if self.values[operands[0].index()].bit(0) => &operands[1..2],
            Operator::Ite => &operands[2..],
            operator if operator.is_binder() => &[],
            _ => operands,
        }
    }

    fn combine(&self, term: Term) -> Result<Value, EvaluationError> {
        if let Some(name) = self.terms.name(term) {
            return Err(EvaluationError::Unassigned(name.into()));
        }
        let value = |operand: &Term| &self.values[operand.index()];
        let operator = self.terms.operator(term);
        let result = match (operator, self.needed(term)) {
            (Operator::Apply(function), arguments) => {
                let arguments = arguments.iter().map(value).cloned().collect();
                self.interpretations.get(&(function, arguments)).cloned()
            }
            (Operator::Ite, [chosen]) => Some(value(chosen).clone()),
            (_, [only]) => compute(operator, &[value(only)]),
            (_, [left, right]) => compute(operator, &[left, right].map(value)),
            (_, [first, second, third]) => compute(operator, &[first, second, third].map(value)),
            _ => self.terms.value(term).cloned(),
        };
        result.ok_or_else(|| EvaluationError::Undetermined(self.terms.describe_operator(operator)))
    }
}
