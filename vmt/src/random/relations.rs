//! Random VMT-LIB scripts whose `:init` and `:trans` mix functions, in many spellings, with true
//! relations.
//!
//! The verdicts come from enumerating the relation itself, so they owe nothing to the reader.

use std::fmt::Write;

use rustc_hash::FxHashSet;

use super::search::{all_hold, assignments};
use super::{Generator, MAX_SIZE};
use crate::{Evaluator, Operator, Sort, Term, Terms, Value};

/// A script with its ground truth.
#[derive(Clone, Debug)]
pub struct RelationalVmt {
    pub text: String,
    /// The depth of each property's shortest counterexample, or none if it holds.
    pub depths: Vec<Option<usize>>,
}

#[derive(Default)]
struct Relation {
    terms: Terms,
    inputs: Vec<Term>,
    states: Vec<Term>,
    nexts: Vec<Term>,
    init: Vec<Term>,
    trans: Vec<Term>,
    invariants: Vec<Term>,
}

/// A script with up to 4 state bits and 3 input bits.
pub fn relational_vmt(seed: u64, size: usize) -> RelationalVmt {
    let relation = Relation::generate(&mut Generator::new(seed, []), size.min(MAX_SIZE) as u32);
    RelationalVmt {
        text: relation.text(),
        depths: relation.depths(),
    }
}

impl Generator {
    fn small_sorts(&mut self, mut bits: u32) -> Vec<Sort> {
        let mut sorts = Vec::new();
        while bits > 0 {
            let width = self.random.u32(1..=bits.min(2));
            bits -= width;
            sorts.push(if width == 1 && !self.one_in(3) {
                Sort::Bool
            } else {
                Sort::BitVector(width)
            });
        }
        sorts
    }

    /// A formula that, more often than not, gives a variable its value.
    fn assignment(&mut self, terms: &mut Terms, variable: Term, depth: usize) -> Term {
        let sort = terms.sort(variable);
        let value = self.term(terms, sort, depth);
        let [condition, other] = [0; 2].map(|_| self.term(terms, Sort::Bool, 1));
        let unless = terms.not(condition);
        match (self.random.u8(..if depth == 0 { 7 } else { 12 }), sort) {
            (0, _) => terms.equal(value, variable),
            (1, Sort::Bool) => terms.xor(variable, value),
            (2, Sort::Bool) => self.pick(&[variable, terms.not(variable)]),
            (3, Sort::Bool) => {
                let implications = [
                    terms.implies(variable, value),
                    terms.implies(value, variable),
                ];
                terms.all(implications)
            }
            (4, Sort::Bool) => {
                let words = [variable, value].map(|it| terms.to_word(it));
                terms.build(Operator::Equal, &words)
            }
            (1 | 2, Sort::BitVector(_)) => {
                let mut operands = [variable, self.term(terms, sort, 0)];
                self.random.shuffle(&mut operands);
                let operator =
                    self.pick(&[Operator::BitAdd, Operator::BitSubtract, Operator::BitXor]);
                let side = terms.build(operator, &operands);
                terms.equal(side, value)
            }
            (3 | 4, Sort::BitVector(1)) => {
                let bit = terms.bit_vector(1, self.random.u64(..2));
                let side = terms.equal(variable, bit);
                terms.build(
                    self.pick(&[Operator::Equal, Operator::Xor]),
                    &[side, condition],
                )
            }
            (3, Sort::BitVector(_)) => terms.build(Operator::UnsignedLess, &[value, variable]),
            (choice @ 7.., _) => {
                let [first, second] = [0; 2].map(|_| self.assignment(terms, variable, depth - 1));
                let otherwise = self.pick(&[unless, unless, other]);
                let (implied, joined) = (
                    [
                        terms.implies(condition, first),
                        terms.implies(otherwise, second),
                    ],
                    [terms.and(condition, first), terms.and(second, otherwise)],
                );
                match choice {
                    7 => terms.ite(condition, first, second),
                    8 | 9 => terms.all(implied),
                    _ => terms.any(joined),
                }
            }
            _ => terms.equal(variable, value),
        }
    }
}

impl Relation {
    fn generate(generator: &mut Generator, size: u32) -> Relation {
        let mut relation = Relation::default();
        let Relation {
            terms,
            inputs,
            states,
            nexts,
            init,
            trans,
            invariants,
        } = &mut relation;
        let input_bits = generator.random.u32(0..=size.div_ceil(3));
        for (position, sort) in generator.small_sorts(input_bits).into_iter().enumerate() {
            inputs.push(terms.variable(format!("i{position}"), sort));
        }
        for (position, sort) in generator.small_sorts(1 + size / 2).into_iter().enumerate() {
            states.push(terms.variable(format!("s{position}"), sort));
            nexts.push(terms.variable(format!("s{position}.next"), sort));
        }
        let current = [states.as_slice(), inputs].concat();
        for &state in states.iter() {
            generator.pool = if generator.one_in(4) {
                current.clone()
            } else {
                Vec::new()
            };
            init.push(generator.assignment(terms, state, 0));
        }
        for &variable in nexts.iter().chain(inputs.iter()) {
            generator.pool = current.clone();
            if generator.one_in(3) {
                generator.pool.extend(nexts.iter());
            }
            if !generator.one_in(if inputs.contains(&variable) { 2 } else { 10 }) {
                trans.push(generator.assignment(terms, variable, 2));
            }
        }
        generator.pool = if generator.one_in(3) {
            current
        } else {
            states.clone()
        };
        let guard = generator
            .one_in(3)
            .then(|| generator.term(terms, Sort::Bool, 2));
        trans.extend(guard);
        generator.random.shuffle(trans);
        for _ in 0..generator.random.usize(1..=2) {
            let bad = generator.bad(terms, states);
            let good = terms.not(bad);
            invariants.push(match guard {
                Some(guard) if generator.random.bool() => terms.implies(guard, good),
                _ => good,
            });
        }
        relation
    }

    fn text(&self) -> String {
        let terms = &self.terms;
        let name = |term: Term| match (terms.name(term), terms.value(term)) {
            (Some(name), _) => name.into(),
            (_, Some(Value::BitVector(word))) => format!("#b{word:b}"),
            (_, Some(value)) => value.to_string(),
            _ => format!(".t{}", term.index()),
        };
        let mut text = String::new();
        let mut line = |line: String| _ = writeln!(text, "{line}");
        let sort = |term| terms.describe_sort(terms.sort(term));
        for &variable in self.inputs.iter().chain(&self.states).chain(&self.nexts) {
            line(format!(
                "(declare-const {} {})",
                name(variable),
                sort(variable)
            ));
        }
        let roots = self
            .init
            .iter()
            .chain(&self.trans)
            .chain(&self.invariants)
            .copied();
        for term in terms
            .cone(roots)
            .into_iter()
            .filter(|&it| !terms.operands(it).is_empty())
        {
            let operands: Vec<String> = terms.operands(term).iter().map(|&it| name(it)).collect();
            let (operator, operands) = (
                terms.describe_operator(terms.operator(term)),
                operands.join(" "),
            );
            line(format!(
                "(define-fun {} () {} ({operator} {operands}))",
                name(term),
                sort(term)
            ));
        }
        let pairs = self.states.iter().zip(&self.nexts);
        let annotations = (pairs.map(|(state, &next)| (state, format!(":next {}", name(next)))))
            .chain(self.init.iter().map(|term| (term, ":init true".into())))
            .chain(self.trans.iter().map(|term| (term, ":trans true".into())))
            .chain(
                self.invariants
                    .iter()
                    .zip(0..)
                    .map(|(it, label)| (it, format!(":invar-property {label}"))),
            );
        for (position, (&term, attribute)) in annotations.enumerate() {
            line(format!(
                "(define-fun .a{position} () {} (! {} {attribute}))",
                sort(term),
                name(term)
            ));
        }
        text
    }

    fn depths(&self) -> Vec<Option<usize>> {
        let [states, inputs] = [&self.states, &self.inputs].map(|it| assignments(&self.terms, it));
        let mut evaluator = Evaluator::new(&self.terms);
        let set = |evaluator: &mut Evaluator, variables: &[Term], values: &[Value]| {
            variables
                .iter()
                .zip(values)
                .for_each(|(&it, value)| evaluator.set(it, value.clone()));
        };
        let mut depths = vec![None; self.invariants.len()];
        let (mut frontier, mut seen): (Vec<_>, _) = (states.iter().collect(), FxHashSet::default());
        for depth in 0..=states.len() {
            for state in std::mem::take(&mut frontier) {
                set(&mut evaluator, &self.states, state);
                for input in &inputs {
                    set(&mut evaluator, &self.inputs, input);
                    if depth == 0 && !all_hold(&mut evaluator, &self.init) {
                        continue;
                    }
                    for (&invariant, found) in self.invariants.iter().zip(&mut depths) {
                        if !all_hold(&mut evaluator, &[invariant]) {
                            found.get_or_insert(depth);
                        }
                    }
                    frontier.extend(states.iter().filter(|&next| {
                        set(&mut evaluator, &self.nexts, next);
                        all_hold(&mut evaluator, &self.trans) && seen.insert(next)
                    }));
                }
            }
        }
        depths
    }
}
