//! Abstractions of data paths and arrays, as systems that the bit-level engines can take.
//!
//! A cut operator's result is a new input, except that equal operands give the result of a partner,
//! or of the step before. An abstract array keeps only its cells at some addresses that never
//! change, and any other read is a new input too.
//!
//! Invariant: whatever the [`Precision`], giving each new variable its meaning makes every term of
//! the abstraction equal to the model's. So no behaviour is lost, and a proof carries over.
//!
//! Andraus and Sakallah, "Automatic Abstraction and Verification of Verilog Models", DAC 2004;
//! Bjesse, "Word-Level Sequential Memory Abstraction for Model Checking", FMCAD 2008.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use vmt::Operator::*;
use vmt::{Evaluator, Sort, State, Substitution, System, Term, Terms, Trace, Value};

use super::relation::{Solution, solve};
use super::{Extension, Prophecy, WordCertificate};
use crate::smt::Choices;

/// A read of an abstract array agrees with this many earlier reads in the same step.
const CONSISTENT_READS: usize = 16;

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Cut {
    /// Earlier terms with the same operator and sorts.
    pub partners: BTreeSet<Term>,
    pub remembers: bool,
    /// Where no partner gives the result, the operator does.
    pub is_restored: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Address {
    /// The value of a term that never changes.
    Frozen(Term),
    /// The value that a term has this many steps before the violation.
    Foreseen(Term, usize),
}

/// What an abstraction keeps.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Precision {
    pub cuts: BTreeMap<Term, Cut>,
    /// The sorts of the abstract arrays, whose elements are words, with the addresses kept.
    pub arrays: BTreeMap<Sort, BTreeSet<Address>>,
}

/// By term: whether its value can change along a run.
pub fn changing_terms(system: &System) -> Vec<bool> {
    let frozen = (system.states.iter()).filter(|state| state.next == Some(state.variable));
    let frozen: FxHashSet<Term> = frozen.map(|state| state.variable).collect();
    let terms = &system.terms;
    terms.reaches(|term| terms.operator(term) == Variable && !frozen.contains(&term))
}

pub struct Abstraction {
    /// Its arena extends the model's, and it has the same properties in the same order.
    pub system: System,
    images: FxHashMap<Term, Term>,
    /// For each array variable, indices with the elements read there, as terms of `system`.
    pub reads: BTreeMap<Term, Vec<[Term; 2]>>,
    /// The new inputs and the cells, each with the term that it stands for.
    meanings: Vec<(Term, Term)>,
    extension: Extension,
    /// That each remembered result is that of its operands. The meanings rest on it.
    lemmas: Vec<Term>,
}

impl Abstraction {
    /// `model` has only safety properties, no signals, and no binders.
    pub fn new(model: &System, precision: &Precision) -> Self {
        let mut builder = Builder {
            precision,
            abstraction: Self {
                system: model.clone(),
                images: FxHashMap::default(),
                reads: BTreeMap::new(),
                meanings: Vec::new(),
                extension: Extension::default(),
                lemmas: Vec::new(),
            },
            elements: FxHashMap::default(),
            cells: FxHashMap::default(),
        };
        builder.build(model);
        builder.abstraction
    }

    /// `model` with its guards solved for their inputs, if that defines a word. Nothing is left out,
    /// and only the variables have images.
    pub fn solved(model: &System) -> Option<Self> {
        let Solution {
            system,
            values,
            meanings,
        } = solve(model)?;
        let unchanged = model.variables().map(|variable| (variable, variable));
        Some(Self {
            system,
            images: unchanged.chain(values).collect(),
            reads: BTreeMap::new(),
            meanings,
            extension: Extension::default(),
            lemmas: Vec::new(),
        })
    }

    /// At each step of a trace of the abstraction, the value of each term that has an image.
    pub fn choices(&self, trace: &Trace) -> Choices {
        let mut evaluator = Evaluator::new(&self.system.terms);
        let values = |step| {
            evaluator.set_step(&self.system, step);
            let images = self.images.iter();
            let value = |(&term, &image)| Some((term, evaluator.evaluate(image).ok()?));
            images.filter_map(value).collect()
        };
        trace.steps.iter().map(values).collect()
    }

    /// For a term of the model that is no abstract array.
    pub fn image(&self, term: Term) -> Term {
        self.images[&term]
    }

    /// A certificate of the model, from one of the abstraction.
    pub fn concretise(&self, mut certificate: WordCertificate) -> WordCertificate {
        let terms = Arc::make_mut(&mut certificate.terms);
        let mut meanings: Substitution = self.meanings.iter().copied().collect();
        let history = certificate.extension.history.iter_mut();
        for term in history
            .flat_map(|state| &mut state.next)
            .chain(&mut certificate.invariant)
        {
            *term = meanings.apply(terms, *term);
        }
        certificate.invariant.extend(&self.lemmas);
        (certificate.extension.history).extend(&self.extension.history);
        (certificate.extension.prophecies).extend(&self.extension.prophecies);
        certificate
    }
}

struct Builder<'a> {
    precision: &'a Precision,
    abstraction: Abstraction,
    /// By array and index of the model: the element, in the abstraction.
    elements: FxHashMap<[Term; 2], Term>,
    /// By array variable: each address kept, with its cell.
    cells: FxHashMap<Term, Vec<[Term; 2]>>,
}

impl Builder<'_> {
    fn terms(&mut self) -> &mut Terms {
        &mut self.abstraction.system.terms
    }

    fn is_abstract(&self, term: Term) -> bool {
        (self.precision.arrays).contains_key(&self.abstraction.system.terms.sort(term))
    }

    fn build(&mut self, model: &System) {
        let mut arrays = Vec::new();
        for (&sort, addresses) in &self.precision.arrays {
            let changes = changing_terms(model);
            let reads_array = model.terms.reaches(|term| self.is_abstract(term));
            let is_fit = |term: Term| !changes[term.index()] && !reads_array[term.index()];
            let addresses = addresses.iter().filter_map(|&address| match address {
                Address::Frozen(term) => is_fit(term).then_some(term),
                Address::Foreseen(term, delay) => Some(self.foresee(term, delay)),
            });
            let addresses: Vec<Term> = addresses.collect();
            for state in (model.states.iter()).filter(|one| model.terms.sort(one.variable) == sort)
            {
                for &address in &addresses {
                    let meaning = self.terms().select(state.variable, address);
                    let cell = self.variable("cell", meaning);
                    self.cells
                        .entry(state.variable)
                        .or_default()
                        .push([address, cell]);
                    arrays.push((*state, address, cell));
                }
            }
        }
        // An address must have its image before any read does, so it stands for itself.
        for &(_, address, _) in &arrays {
            self.abstraction.images.insert(address, address);
        }
        for term in model.used_terms() {
            if !self.is_abstract(term) && !self.abstraction.images.contains_key(&term) {
                let image = self.translate(term);
                self.abstraction.images.insert(term, image);
            }
        }
        let cells = arrays.into_iter().map(|(state, address, variable)| State {
            variable,
            init: state.init.map(|init| self.element(init, address)),
            next: state.next.map(|next| self.element(next, address)),
        });
        let cells: Vec<State> = cells.collect();
        let Abstraction {
            system,
            images,
            extension,
            ..
        } = &mut self.abstraction;
        let is_kept = |term: Term| !self.precision.arrays.contains_key(&system.terms.sort(term));
        system.inputs.retain(|&input| is_kept(input));
        system.states.retain(|state| is_kept(state.variable));
        system.states.extend(extension.states());
        system.map_roots(|_, root| images.get(&root).copied().unwrap_or(root));
        system.states.extend(cells);
        let mut guesses = extension.clone();
        for Prophecy { value, .. } in &mut guesses.prophecies {
            *value = images.get(value).copied().unwrap_or(*value);
        }
        for property in &mut system.properties {
            let bad = &mut property.kind.terms_mut()[0];
            *bad = guesses.when_prophecies_hold(&mut system.terms, *bad);
        }
        // Partners can make initial values depend on each other in a cycle, as conditions may.
        for state in &mut system.states {
            if let Some(init) = state
                .init
                .take_if(|init| system.terms.value(*init).is_none())
            {
                system
                    .initial
                    .push(system.terms.equal(state.variable, init));
            }
        }
    }

    fn variable(&mut self, name: &str, meaning: Term) -> Term {
        let sort = self.terms().sort(meaning);
        let variable = self.terms().variable(name, sort);
        self.abstraction.meanings.push((variable, meaning));
        variable
    }

    fn input(&mut self, meaning: Term) -> Term {
        let input = self.variable("cut", meaning);
        self.abstraction.system.inputs.push(input);
        input
    }

    /// A variable that holds `first`, and from then on what `term` was a step earlier.
    fn delay(&mut self, term: Term, first: Value) -> Term {
        let terms = self.terms();
        let state = State {
            variable: terms.variable("earlier", terms.sort(term)),
            init: Some(terms.constant(first)),
            next: Some(term),
        };
        self.abstraction.extension.history.push(state);
        state.variable
    }

    fn zero(&self, term: Term) -> Value {
        let terms = &self.abstraction.system.terms;
        Value::zero(terms, terms.sort(term))
    }

    fn foresee(&mut self, term: Term, delay: usize) -> Term {
        let value = (0..delay).fold(term, |later, _| self.delay(later, self.zero(term)));
        let sort = self.terms().sort(term);
        let variable = self.terms().variable("prophecy", sort);
        (self.abstraction.extension.prophecies).push(Prophecy { variable, value });
        variable
    }

    fn translate(&mut self, term: Term) -> Term {
        let (operator, operands) = (
            self.terms().operator(term),
            self.terms().operands(term).to_vec(),
        );
        match (operator, &operands[..]) {
            (Select, &[array, index]) if self.is_abstract(array) => self.element(array, index),
            (_, &[array, ..]) if self.is_abstract(array) => self.input(term),
            (_, &[left, right]) if self.precision.cuts.contains_key(&term) => {
                self.cut(term, [left, right])
            }
            _ => self.rebuild(term),
        }
    }

    fn rebuild(&mut self, term: Term) -> Term {
        let Abstraction { system, images, .. } = &mut self.abstraction;
        system.terms.rebuild(term, |operand| images[&operand])
    }

    fn cut(&mut self, term: Term, operands: [Term; 2]) -> Term {
        let (cut, operator) = (&self.precision.cuts[&term], self.terms().operator(term));
        let mut known = Vec::new();
        if cut.remembers {
            let [left, right] = operands.map(|operand| self.zero(operand));
            let result = vmt::compute(operator, &[&left, &right]).expect("words have results");
            let earlier = [
                self.delay(operands[0], left),
                self.delay(operands[1], right),
            ];
            let remembered = self.delay(term, result);
            let recomputed = self.terms().build(operator, &earlier);
            let lemma = self.terms().equal(remembered, recomputed);
            self.abstraction.lemmas.push(lemma);
            known.push((earlier, remembered));
        }
        for &partner in cut.partners.iter().rev() {
            let terms = &self.abstraction.system.terms;
            let sorts = |term| terms.operands(term).iter().map(|&one| terms.sort(one));
            assert!(terms.operator(partner) == operator && sorts(partner).eq(sorts(term)));
            let others = [0, 1].map(|at| self.abstraction.image(terms.operands(partner)[at]));
            known.push((others, self.abstraction.image(partner)));
        }
        let own = operands.map(|operand| self.abstraction.image(operand));
        let free = if cut.is_restored {
            self.rebuild(term)
        } else {
            self.input(term)
        };
        let terms = self.terms();
        known.into_iter().fold(free, |otherwise, (others, result)| {
            let same = [0, 1].map(|at| terms.equal(own[at], others[at]));
            let same = terms.all(same);
            terms.ite(same, result, otherwise)
        })
    }

    /// Reads through the stores and choices of an abstract array, down to its variables.
    fn element(&mut self, root: Term, index: Term) -> Term {
        let (address, mut pending) = (self.abstraction.image(index), vec![root]);
        while let Some(&array) = pending.last() {
            let operands = self.terms().operands(array).to_vec();
            let is_missing =
                |&&one: &&Term| self.is_abstract(one) && !self.elements.contains_key(&[one, index]);
            if !is_missing(&&array) {
                pending.pop();
                continue;
            } else if let Some(&operand) = operands.iter().find(is_missing) {
                pending.push(operand);
                continue;
            }
            let image = |&one: &Term| match self.is_abstract(one) {
                true => self.elements[&[one, index]],
                false => self.abstraction.image(one),
            };
            let images: Vec<Term> = operands.iter().map(image).collect();
            let element = match (self.terms().operator(array), &images[..]) {
                (Ite, _) => self.terms().build(Ite, &images),
                (Store, &[earlier, written, element]) => {
                    self.choose([address, written], element, earlier)
                }
                (ConstantArray(_), &[element]) => element,
                _ => self.read(array, index),
            };
            self.elements.insert([array, index], element);
        }
        self.elements[&[root, index]]
    }

    fn read(&mut self, array: Term, index: Term) -> Term {
        let (address, meaning) = (
            self.abstraction.image(index),
            self.terms().select(array, index),
        );
        let earlier = self.abstraction.reads.get(&array).into_iter().flatten();
        let mut known: Vec<[Term; 2]> = earlier.rev().take(CONSISTENT_READS).copied().collect();
        known.extend(self.cells.get(&array).into_iter().flatten().rev());
        let element = match known.iter().rfind(|[other, _]| *other == address) {
            Some(&[_, element]) => element,
            None => known
                .into_iter()
                .fold(self.input(meaning), |otherwise, [other, element]| {
                    self.choose([address, other], element, otherwise)
                }),
        };
        let reads = self.abstraction.reads.entry(array).or_default();
        reads.push([address, element]);
        element
    }

    fn choose(&mut self, [one, other]: [Term; 2], if_equal: Term, otherwise: Term) -> Term {
        let is_equal = self.terms().equal(one, other);
        self.terms().ite(is_equal, if_equal, otherwise)
    }
}
