//! Commands and observed conditions in one form: a conjunction of tests, and what to do if it holds.
//!
//! A condition holds exactly when one of its rules fires.

use rustc_hash::FxHashSet;
use vmt::{Operator, Term, Terms};

use super::model::number;

#[derive(Clone, Debug, Hash)]
pub(super) struct Rule {
    pub tests: Vec<Term>,
    /// Empty unless the rule is a command.
    pub updates: Vec<(Term, Term)>,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Action {
    /// Make a successor, by the command at this position.
    Command(usize),
    /// Report that the condition with this number holds.
    Condition(usize),
}

impl Rule {
    pub fn new(terms: &Terms, guard: Term, updates: &[(Term, Term)], action: Action) -> Rule {
        let changes = updates.iter().filter(|(variable, value)| variable != value);
        Rule {
            tests: flatten(terms, Operator::And, guard),
            updates: changes.copied().collect(),
            action,
        }
    }

    /// The terms that the rule computes.
    pub fn roots(&self) -> impl Iterator<Item = Term> {
        let values = self.updates.iter().map(|&(_, value)| value);
        self.tests.iter().copied().chain(values)
    }

    /// The variables and inputs that the rule reads.
    pub fn reads(&self, terms: &Terms) -> Vec<Term> {
        let mut cone = terms.cone(self.roots());
        cone.retain(|&term| terms.operator(term) == Operator::Variable);
        cone
    }

    /// Each variable that a test compares with a constant, and that constant.
    pub fn selectors(&self, terms: &Terms) -> impl Iterator<Item = (Term, u64)> {
        self.tests.iter().filter_map(|&test| selector(terms, test))
    }

    /// The value that a variable must have for the rule to fire, if a test says so.
    pub fn required(&self, terms: &Terms, variable: Term) -> Option<u64> {
        let mut selectors = self.selectors(terms);
        selectors.find(|it| it.0 == variable).map(|it| it.1)
    }
}

/// The two sides of a test of the form `variable = constant`.
pub(super) fn selector(terms: &Terms, test: Term) -> Option<(Term, u64)> {
    let (Operator::Equal, &[left, right]) = (terms.operator(test), terms.operands(test)) else {
        return None;
    };
    let sides = |variable, constant| {
        let value = number(terms, constant)?;
        (terms.operator(variable) == Operator::Variable).then_some((variable, value))
    };
    sides(left, right).or_else(|| sides(right, left))
}

/// The distinct operands of a tree of `operator`, from left to right.
pub(super) fn flatten(terms: &Terms, operator: Operator, root: Term) -> Vec<Term> {
    let (mut leaves, mut pending, mut seen) = (Vec::new(), vec![root], FxHashSet::default());
    while let Some(term) = pending.pop() {
        match terms.operator(term) == operator {
            _ if !seen.insert(term) => {}
            true => pending.extend(terms.operands(term).iter().rev()),
            false => leaves.push(term),
        }
    }
    leaves
}
