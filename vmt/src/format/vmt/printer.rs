//! Terms as SMT-LIB text, under the model's own names.
//!
//! Invariant: no two things get one symbol, and a name never becomes anything but a symbol.

use std::collections::BTreeSet;
use std::fmt::Write;

use num_traits::Signed;
use rustc_hash::FxHashMap;

use super::builtins;
use crate::format::names::Names;
use crate::{Function, Operator, Sort, System, Term, Terms, UninterpretedSort, Value};

/// Words that a script cannot declare, besides the symbols of the theories.
const RESERVED: &str = "! _ as let match par true false Bool Int Real Array BitVec";

/// A shared term with more nodes than this gets a `let`. Smaller ones read better repeated.
const LARGEST_REPEATED: usize = 8;

pub struct Printer<'system> {
    terms: &'system Terms,
    names: Names,
    sorts: FxHashMap<UninterpretedSort, String>,
    functions: FxHashMap<Function, String>,
    variables: FxHashMap<Term, String>,
}

pub(super) fn constant(value: &Value) -> String {
    let signed = |is_negative, digits: String| {
        if is_negative {
            format!("(- {digits})")
        } else {
            digits
        }
    };
    match value {
        Value::BitVector(word) if word.width() <= 8 => format!("#b{word:b}"),
        Value::BitVector(word) => format!("(_ bv{word} {})", word.width()),
        Value::Integer(number) => signed(number.is_negative(), number.abs().to_string()),
        Value::Real(number) => {
            let numerator = signed(number.is_negative(), format!("{}.0", number.numer().abs()));
            if number.is_integer() {
                numerator
            } else {
                format!("(/ {numerator} {}.0)", number.denom())
            }
        }
        _ => value.to_string(),
    }
}

impl<'system> Printer<'system> {
    pub fn new(system: &'system System) -> Self {
        let terms = &system.terms;
        let mut printer = Self {
            terms,
            names: Names::default(),
            sorts: FxHashMap::default(),
            functions: FxHashMap::default(),
            variables: FxHashMap::default(),
        };
        for word in (RESERVED.split(' ')).chain(builtins::all().map(|(symbol, _)| symbol)) {
            printer.names.unique(word.into());
        }
        // The user's names are handed out first, so that they are the ones that stay as they are.
        for variable in system.variables() {
            printer.variable(variable);
        }
        for sort in terms.uninterpreted_sorts() {
            let symbol = printer.symbol(terms.sort_name(sort));
            printer.sorts.insert(sort, symbol);
        }
        for function in terms.functions() {
            let symbol = printer.symbol(&terms.signature(function).name);
            printer.functions.insert(function, symbol);
        }
        printer
    }

    /// A new symbol as near to a name as SMT-LIB allows, in bars unless it is plainly a symbol.
    pub fn symbol(&mut self, name: &str) -> String {
        let name = name.replace(|it: char| it == '|' || it == '\\' || it.is_control(), "_");
        let name = self.names.unique(name);
        let is_plain = name.starts_with(|first: char| !first.is_ascii_digit())
            && name
                .chars()
                .all(|it| it.is_ascii_alphanumeric() || "_.$".contains(it))
            && !["assert", "echo", "exit", "pop", "push", "reset"].contains(&name.as_str());
        if is_plain { name } else { format!("|{name}|") }
    }

    pub fn variable(&mut self, variable: Term) -> String {
        if !self.variables.contains_key(&variable) {
            let symbol = self.symbol(self.terms.name(variable).unwrap_or_default());
            self.variables.insert(variable, symbol);
        }
        self.variables[&variable].clone()
    }

    pub fn sort_of(&self, term: Term) -> String {
        self.sort(self.terms.sort(term))
    }

    fn sort(&self, sort: Sort) -> String {
        (self.terms).spell_sort(sort, &|declared| self.sorts[&declared].clone())
    }

    /// A variable with its sort, as in a binder.
    pub fn sorted(&mut self, variable: Term) -> String {
        format!("({} {})", self.variable(variable), self.sort_of(variable))
    }

    pub fn declaration(&mut self, variable: Term) -> String {
        let (symbol, sort) = (self.variable(variable), self.sort_of(variable));
        format!("(declare-fun {symbol} () {sort})")
    }

    /// The lines that declare the sorts and the functions.
    pub fn theory(&self) -> String {
        let sorts = self.terms.uninterpreted_sorts();
        let sorts = sorts.map(|sort| format!("(declare-sort {} 0)\n", self.sorts[&sort]));
        let functions = self.terms.functions().map(|function| {
            let signature = self.terms.signature(function);
            let parameters = signature.parameters.iter().map(|&sort| self.sort(sort));
            let (symbol, parameters) = (&self.functions[&function], Vec::from_iter(parameters));
            let (parameters, result) = (parameters.join(" "), self.sort(signature.result));
            format!("(declare-fun {symbol} ({parameters}) {result})\n")
        });
        sorts.chain(functions).collect()
    }

    /// What follows the opening parenthesis of an application.
    pub(super) fn head(&self, term: Term) -> String {
        match self.terms.operator(term) {
            Operator::Apply(function) => self.functions[&function].clone(),
            Operator::ConstantArray(_) => format!("(as const {})", self.sort_of(term)),
            operator => self.terms.describe_operator(operator),
        }
    }

    /// One expression, whose length is linear in the term's, except for what is shared below a
    /// binder and reads its variable.
    pub fn expression(&mut self, root: Term) -> String {
        let (terms, cone) = (self.terms, self.terms.cone([root]));
        let mut uses: FxHashMap<Term, usize> = FxHashMap::default();
        for &operand in cone.iter().flat_map(|&term| terms.operands(term)) {
            *uses.entry(operand).or_default() += 1;
        }
        let (mut text, mut named) = (String::new(), FxHashMap::default());
        // Each term's size when written out, and the bound variables that are free in it.
        let mut shapes: FxHashMap<Term, (usize, BTreeSet<Term>)> = FxHashMap::default();
        for term in cone {
            let (operator, operands) = (terms.operator(term), terms.operands(term));
            let (mut size, mut free) = (1usize, BTreeSet::new());
            free.extend((operator == Operator::BoundVariable).then_some(term));
            for (below, open) in operands.iter().map(|operand| &shapes[operand]) {
                size = size.saturating_add(*below);
                free.extend(open.iter().copied());
            }
            if operator.is_binder() {
                free.remove(&operands[0]);
            }
            if free.is_empty() && size > LARGEST_REPEATED && uses.get(&term) > Some(&1) {
                let symbol = self.symbol(&format!("$t{}", term.index()));
                let _ = write!(text, "(let (({symbol} {}))\n ", self.tree(term, &named));
                named.insert(term, symbol);
                size = 1;
            }
            shapes.insert(term, (size, free));
        }
        text + &self.tree(root, &named) + &")".repeat(named.len())
    }

    fn tree(&mut self, root: Term, named: &FxHashMap<Term, String>) -> String {
        let (terms, mut text) = (self.terms, String::new());
        // A term with the operator above it, or nothing for a closing parenthesis.
        let mut pending = vec![Some((root, None))];
        while let Some(item) = pending.pop() {
            let Some((term, above)) = item else {
                text.push(')');
                continue;
            };
            let (operator, mut operands) = (terms.operator(term), terms.operands(term));
            let is_associative = matches!(operator, Operator::And | Operator::Or | Operator::Add);
            let word = if let Some(symbol) = named.get(&term) {
                operands = &[];
                Some(symbol.clone())
            } else if operands.is_empty() {
                Some(
                    terms
                        .value(term)
                        .map_or_else(|| self.variable(term), constant),
                )
            } else if is_associative && above == Some(operator) {
                None
            } else if operator.is_binder() {
                let bound = self.sorted(operands[0]);
                operands = &operands[1..];
                pending.push(None);
                Some(format!("({} ({bound})", self.head(term)))
            } else {
                pending.push(None);
                Some(format!("({}", self.head(term)))
            };
            if let Some(word) = word {
                text.extend(above.map(|_| ' '));
                text += &word;
            }
            pending.extend(
                operands
                    .iter()
                    .rev()
                    .map(|&one| Some((one, Some(operator)))),
            );
        }
        text
    }
}
