//! Finds the few values that each variable can take, so that states pack tightly.
//!
//! Every reachable value of a variable is in its domain. Rules are run on sets of values until no
//! domain grows; a term that depends on one variable is tabulated over it, so tests narrow it
//! exactly. Tests that then always pass are dropped, as are rules that never fire. (Cousot and
//! Cousot, "Abstract interpretation", POPL 1977.)

use std::rc::Rc;

use rustc_hash::FxHashMap;
use vmt::guarded::Variable;
use vmt::{Operator, Term, Terms};

use super::model::number;
use super::rules::Rule;
use super::word::{Operation, mask, width};

/// A domain that outgrows this takes in every value.
const LARGEST_DOMAIN: usize = 64;
/// Up to this width, even the domain of every value is listed, so that tests can narrow it.
const LISTED_WIDTH: u32 = 8;
/// The most combinations of operands to try for one term.
const MOST_COMBINATIONS: usize = 1024;
/// After this many operations, a domain that still grows takes in every value at once.
const BUDGET: usize = 4_000_000;

/// The values of each variable, in ascending order. A variable with no entry may have any.
pub(super) type Domains = FxHashMap<Term, Rc<[u64]>>;

#[derive(Clone)]
enum Values {
    Any,
    Set(Rc<[u64]>),
    /// One value for each in the domain of a variable.
    Table(Term, Rc<[u64]>),
}

/// The domains of the variables. The rules keep their meaning on every reachable state.
pub(super) fn analyse(terms: &Terms, variables: &[Variable], rules: &mut Vec<Rule>) -> Domains {
    let start = |variable: &Variable| (variable.term, Rc::from([variable.initial]));
    let mut analysis = Analysis {
        terms,
        domains: variables.iter().map(start).collect(),
        known: FxHashMap::default(),
        possible: FxHashMap::default(),
        work: 0,
    };
    let mut readers: FxHashMap<Term, Vec<usize>> = FxHashMap::default();
    for (position, rule) in rules.iter().enumerate() {
        for variable in rule.reads(terms) {
            readers.entry(variable).or_default().push(position);
        }
    }
    let mut is_stale = vec![true; rules.len()];
    while is_stale.contains(&true) {
        for (position, rule) in rules.iter().enumerate() {
            if std::mem::take(&mut is_stale[position]) {
                for variable in analysis.fire(rule) {
                    let readers = readers.get(&variable).into_iter().flatten();
                    readers.for_each(|&reader| is_stale[reader] = true);
                }
            }
        }
    }
    rules.retain_mut(|rule| {
        let tests = analysis.assume(&rule.tests);
        tests.map(|tests| rule.tests = tests).is_some()
    });
    analysis.domains
}

struct Analysis<'terms> {
    terms: &'terms Terms,
    domains: Domains,
    /// The terms computed for the current rule.
    known: FxHashMap<Term, Values>,
    /// Which values in a variable's domain pass the tests of the current rule so far.
    possible: FxHashMap<Term, Vec<bool>>,
    work: usize,
}

impl Analysis<'_> {
    /// Adds what a rule can assign to the domains, and returns the variables whose domain grew.
    fn fire(&mut self, rule: &Rule) -> Vec<Term> {
        let is_open = |(variable, _): &&(Term, Term)| match self.domains.get(variable) {
            Some(domain) => domain.len() <= LARGEST_DOMAIN,
            None => false,
        };
        let open: Vec<(Term, Term)> = rule.updates.iter().filter(is_open).copied().collect();
        if open.is_empty() || self.assume(&rule.tests).is_none() {
            return Vec::new();
        }
        let assigned = |(variable, value)| {
            let values = self.evaluate(value);
            (variable, self.list(&values))
        };
        let assigned: Vec<_> = open.into_iter().map(assigned).collect();
        let grown = assigned.into_iter().filter_map(|(variable, values)| {
            let old = &self.domains[&variable];
            let joined = values.map(|values| set(values.iter().chain(&**old).copied()));
            let width = width(self.terms, variable);
            match joined.filter(|joined| joined.len() <= LARGEST_DOMAIN) {
                Some(joined) if joined.len() == old.len() => return None,
                _ if old.len() as u64 > mask(width) => return None,
                Some(joined) if self.work < BUDGET => self.domains.insert(variable, joined),
                _ if width <= LISTED_WIDTH => self.domains.insert(variable, set(0..=mask(width))),
                _ => self.domains.remove(&variable),
            };
            Some(variable)
        });
        grown.collect()
    }

    /// Starts on a rule. Returns the tests that can fail, unless they cannot all pass.
    fn assume(&mut self, tests: &[Term]) -> Option<Vec<Term>> {
        self.known.clear();
        self.possible.clear();
        let mut needed = Vec::new();
        for &test in tests {
            let values = self.evaluate(test);
            match self.list(&values).as_deref() {
                Some([] | [0]) => return None,
                Some([1]) => continue,
                _ => needed.push(test),
            }
            if let Values::Table(variable, table) = values {
                let all = || vec![true; table.len()];
                let possible = self.possible.entry(variable).or_insert_with(all);
                for (is_possible, &passes) in possible.iter_mut().zip(&*table) {
                    *is_possible &= passes == 1;
                }
            }
        }
        Some(needed)
    }

    /// The distinct values, unless there may be any.
    fn list(&self, values: &Values) -> Option<Rc<[u64]>> {
        match values {
            Values::Any => None,
            Values::Set(values) => Some(values.clone()),
            Values::Table(variable, table) => {
                let possible = self.possible.get(variable);
                let rows = (0..table.len()).filter(|&row| possible.is_none_or(|it| it[row]));
                Some(set(rows.map(|row| table[row])))
            }
        }
    }

    fn evaluate(&mut self, root: Term) -> Values {
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            let mut operands = self.terms.operands(term).iter();
            if self.known.contains_key(&term) {
                pending.pop();
            } else if let Some(&operand) = operands.find(|it| !self.known.contains_key(it)) {
                pending.push(operand);
            } else {
                let values = match self.combine(term) {
                    Values::Any if width(self.terms, term) == 1 => Values::Set([0, 1].into()),
                    values => values,
                };
                self.known.insert(term, values);
            }
        }
        self.known[&root].clone()
    }

    fn combine(&mut self, term: Term) -> Values {
        self.work += 8;
        if let Some(value) = number(self.terms, term) {
            return Values::Set([value].into());
        }
        let operation = Operation::of(self.terms, term);
        if operation.operator == Operator::Variable {
            let domain = self.domains.get(&term);
            return domain.map_or(Values::Any, |domain| Values::Table(term, domain.clone()));
        }
        let operands = self.terms.operands(term).iter();
        let operands: Vec<&Values> = operands.map(|operand| &self.known[operand]).collect();
        if let Some((variable, table)) = tabulate(operation, &operands) {
            self.work += table.len();
            return Values::Table(variable, table);
        }
        let lists: Vec<_> = operands.iter().map(|values| self.list(values)).collect();
        self.work += lists.iter().flatten().map(|it| it.len()).sum::<usize>();
        let below = |limit: u64| (limit <= 1 << LISTED_WIDTH).then(|| set(0..limit));
        let largest = |list: &[u64]| list.last().copied().unwrap_or(0);
        let result = match (operation.operator, &lists[..]) {
            (Operator::Ite, [Some(condition), ..]) if condition.len() == 1 => {
                return operands[2 - condition[0] as usize].clone();
            }
            (Operator::Ite, [_, Some(then), Some(otherwise)]) => {
                Some(set(then.iter().chain(&**otherwise).copied()))
            }
            (Operator::BitAnd, [None, Some(masks)] | [Some(masks), None]) => {
                below(largest(masks).saturating_add(1))
            }
            (Operator::UnsignedRemainder, [None, Some(divisors)]) if !divisors.contains(&0) => {
                below(largest(divisors))
            }
            (_, [Some(only)]) => Some(set(only.iter().map(|&it| operation.apply([it, 0, 0])))),
            (_, [Some(left), Some(right)]) if left.len() * right.len() <= MOST_COMBINATIONS => {
                self.work += left.len() * right.len();
                let row = |&first| right.iter().map(move |&it| operation.apply([first, it, 0]));
                Some(set(left.iter().flat_map(row)))
            }
            _ => None,
        };
        result.map_or(Values::Any, Values::Set)
    }
}

/// The table of an operation whose operands are constants, and tables over one variable.
fn tabulate(operation: Operation, operands: &[&Values]) -> Option<(Term, Rc<[u64]>)> {
    let mut over = None;
    let mut columns: [&[u64]; 3] = [&[0]; 3];
    for (column, operand) in columns.iter_mut().zip(operands) {
        *column = match operand {
            Values::Set(values) if values.len() == 1 => values,
            Values::Table(_, table) if table.len() == 1 => table,
            Values::Table(variable, table) if *over.get_or_insert(*variable) == *variable => table,
            _ => return None,
        };
    }
    let (variable, rows) = (over?, columns.iter().map(|column| column.len()).max()?);
    let entry = |row: usize| operation.apply(columns.map(|it| it[row.min(it.len() - 1)]));
    Some((variable, (0..rows).map(entry).collect()))
}

fn set(values: impl Iterator<Item = u64>) -> Rc<[u64]> {
    let mut values: Vec<u64> = values.collect();
    values.dedup();
    values.sort_unstable();
    values.dedup();
    values.into()
}
