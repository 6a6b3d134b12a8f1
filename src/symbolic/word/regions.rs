//! A first invariant for programs with numbers: linear equations and bounds at each location.
//!
//! A location is a valuation of the Boolean state, where that is small. Each location's region
//! starts as one state, and takes in every successor that the solver finds outside it. Invariant: an
//! equation is only ever lost, and a bound rises through a few thresholds and is then lost, so this
//! ends. The result is inductive, since no step leaves it.
//!
//! Karr, "Affine Relationships among Variables of a Program", 1976; Reps, Sagiv and Yorsh,
//! "Symbolic Implementation of the Best Transformer", VMCAI 2004.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use num_traits::{One, Zero};
use vmt::{Sort, Term};

use super::implicant::Forms;
use super::linear::{Comparison, Number, Relation, Sum};
use super::queries::Queries;
use super::valuation::Valuation;
use crate::control::Stopped;
use crate::sat::Literal;
use crate::symbolic::ic3::{Cube, FOREVER, Lemmas};

/// With more Boolean state variables than this, there is one location.
const MOST_FLAGS: usize = 8;
/// With more numbers than this, differences are not bounded.
const MOST_PAIRED: usize = 10;
const MOST_RISES: usize = 4;

struct Region {
    /// Sums that are zero.
    equations: Vec<Sum>,
    /// By template: its bound, and how often that has risen.
    bounds: Vec<Option<(Number, usize)>>,
    /// All of it, as literals.
    cube: Cube,
    successors: BTreeSet<Cube>,
}

pub(super) struct Regions<'a, 'job> {
    queries: &'a mut Queries<'job>,
    forms: &'a mut Forms,
    lemmas: &'a Lemmas,
    flags: Vec<Literal>,
    numbers: Vec<Term>,
    /// The sums that get upper bounds, each with its thresholds.
    templates: Vec<(Sum, BTreeSet<Number>)>,
    regions: BTreeMap<Cube, Region>,
    /// The locations whose region has grown since their successors were looked at.
    changed: BTreeSet<Cube>,
}

impl<'a, 'job> Regions<'a, 'job> {
    pub fn new(queries: &'a mut Queries<'job>, forms: &'a mut Forms, lemmas: &'a Lemmas) -> Self {
        let Queries { system, atoms, .. } = queries;
        let with_sort = |sorts: &[Sort]| {
            let states = system.states.iter().map(|state| state.variable);
            states
                .filter(|&one| sorts.contains(&system.terms.sort(one)))
                .collect_vec()
        };
        let (mut flags, numbers) = (
            with_sort(&[Sort::Bool]),
            with_sort(&[Sort::Integer, Sort::Real]),
        );
        if flags.len() > MOST_FLAGS {
            flags.clear();
        }
        let mut templates: BTreeMap<BTreeMap<Term, Number>, BTreeSet<Number>> = BTreeMap::new();
        let mut offer = |sum: Sum| {
            for Sum { factors, constant } in [sum.times(&-Number::one()), sum] {
                let near = [-Number::one(), Number::zero(), Number::one()];
                let thresholds = templates
                    .entry(factors)
                    .or_insert_with(|| near.clone().into());
                thresholds.extend(near.map(|offset| offset - &constant));
            }
        };
        let mut leaf = |variable| Sum::clone(&forms.sums.of(&system.terms, variable));
        numbers.iter().for_each(|&one| offer(leaf(one)));
        for [&one, &other] in numbers
            .iter()
            .array_combinations()
            .filter(|_| numbers.len() <= MOST_PAIRED)
        {
            if system.terms.sort(one) == system.terms.sort(other) {
                offer(leaf(one).plus(&-Number::one(), &leaf(other)));
            }
        }
        for term in system.used_terms() {
            let is_of_state = |sum: &Sum| {
                !sum.factors.is_empty() && sum.factors.keys().all(|leaf| numbers.contains(leaf))
            };
            let sum = forms.sums.comparison(&system.terms, term).map(|it| it.sum);
            sum.filter(is_of_state).into_iter().for_each(&mut offer);
        }
        Self {
            flags: flags
                .into_iter()
                .map(|flag| atoms.literal(&mut system.terms, flag))
                .sorted()
                .collect(),
            templates: (templates.into_iter())
                .map(|(factors, thresholds)| {
                    (
                        Sum {
                            factors,
                            constant: Number::zero(),
                        },
                        thresholds,
                    )
                })
                .collect(),
            regions: BTreeMap::new(),
            changed: BTreeSet::new(),
            queries,
            forms,
            lemmas,
            numbers,
        }
    }

    /// Cubes that no run enters.
    pub fn unreachable(mut self) -> Result<Vec<Cube>, Stopped> {
        loop {
            let known = self.regions.keys().cloned().collect_vec();
            let outside = known
                .iter()
                .map(|location| self.outside(location))
                .collect_vec();
            let Queries { system, start, .. } = self.queries;
            let outside = system.terms.all(outside);
            if !start.solve(&system.terms, &[], Some(outside))? {
                break;
            }
            self.absorb(false)?;
        }
        while let Some(location) = self.changed.pop_first() {
            self.follow(&location)?;
        }
        let mut cubes = Vec::new();
        self.unvisited(&mut Cube::new(), &mut cubes);
        for (location, region) in &self.regions {
            let escapes = region
                .cube
                .iter()
                .map(|&one| location.iter().copied().chain([!one]));
            cubes.extend(escapes.map(|cube| cube.sorted().collect()));
        }
        Ok(cubes)
    }

    /// That a state is not at `location`, or not in its region.
    fn outside(&mut self, location: &Cube) -> Term {
        let region = &self.regions[location].cube;
        (self.queries).clause(&location.iter().chain(region).copied().collect_vec())
    }

    /// Grows the regions until they have all successors of the one at `location`, as it is now.
    fn follow(&mut self, location: &Cube) -> Result<(), Stopped> {
        let inside = location.iter().chain(&self.regions[location].cube);
        let inside = inside
            .map(|&one| self.queries.atoms.term(one))
            .collect_vec();
        loop {
            let known = self.regions[location].successors.clone();
            let outside = known
                .iter()
                .map(|successor| self.outside(successor))
                .collect_vec();
            let outside = self.queries.system.terms.all(outside);
            let outside = self.queries.next(outside);
            if !(self.queries).solve(self.lemmas, FOREVER, true, &inside, Some(outside))? {
                return Ok(());
            }
            let successor = self.absorb(true)?;
            let region = self.regions.get_mut(location).expect("it has been visited");
            region.successors.insert(successor);
        }
    }

    /// Takes in the state that the last query found, which `is_successor` or else initial.
    fn absorb(&mut self, is_successor: bool) -> Result<Cube, Stopped> {
        let queries = &mut *self.queries;
        let flags = self
            .flags
            .iter()
            .map(|&flag| queries.atoms.term(flag))
            .collect_vec();
        let read = flags.into_iter().chain(self.numbers.iter().copied());
        let read = read
            .map(|term| {
                if is_successor {
                    queries.next(term)
                } else {
                    term
                }
            })
            .collect_vec();
        let solver = if is_successor {
            &mut queries.steps
        } else {
            &mut queries.start
        };
        let (mut model, terms) = (
            Valuation::new(solver, &queries.opaque),
            &queries.system.terms,
        );
        let (mut location, mut point) = (Cube::new(), BTreeMap::new());
        for (&flag, &term) in self.flags.iter().zip(&read) {
            location.push(flag ^ !model.holds(terms, term)?);
        }
        for (&variable, &term) in self.numbers.iter().zip(&read[self.flags.len()..]) {
            point.insert(variable, model.number(terms, term)?);
        }
        let value = |sum: &Sum| {
            let parts = sum
                .factors
                .iter()
                .map(|(leaf, factor)| factor * &point[leaf]);
            parts.sum::<Number>() + &sum.constant
        };
        let region = self.regions.entry(location.clone()).or_insert_with(|| {
            self.changed.insert(location.clone());
            let equations = point.iter().map(|(&leaf, value)| Sum {
                factors: [(leaf, Number::one())].into(),
                constant: -value,
            });
            Region {
                equations: equations.collect(),
                bounds: self
                    .templates
                    .iter()
                    .map(|(sum, _)| Some((value(sum), 0)))
                    .collect(),
                cube: Cube::new(),
                successors: BTreeSet::new(),
            }
        });
        for sort in [Sort::Integer, Sort::Real] {
            let is_broken = |sum: &mut Sum| {
                sum.factors.keys().all(|&leaf| terms.sort(leaf) == sort) && !value(sum).is_zero()
            };
            let mut broken = region.equations.extract_if(.., is_broken).collect_vec();
            broken.sort_by_key(|sum| sum.factors.len());
            if let Some((pivot, rest)) = broken.split_first() {
                let mend = |sum: &Sum| sum.clone().plus(&(-value(sum) / value(pivot)), pivot);
                region.equations.extend(rest.iter().map(mend));
            }
        }
        for (slot, (sum, thresholds)) in region.bounds.iter_mut().zip(&self.templates) {
            let value = value(sum);
            if let Some((_, rises)) = slot.take_if(|(bound, _)| *bound < value) {
                let threshold = thresholds
                    .range(value..)
                    .next()
                    .filter(|_| rises < MOST_RISES);
                *slot = threshold.map(|bound| (bound.clone(), rises + 1));
            }
        }
        let equations = region
            .equations
            .iter()
            .map(|sum| (sum.clone(), Relation::Equal));
        let bounds = region
            .bounds
            .iter()
            .zip(&self.templates)
            .filter_map(|(slot, (sum, _))| {
                let (factors, constant) = (sum.factors.clone(), -&slot.as_ref()?.0);
                Some((Sum { factors, constant }, Relation::AtMost))
            });
        let mut literals = Vec::new();
        for (sum, relation) in equations.chain(bounds) {
            let literal = Comparison { sum, relation }.to_literal(&mut queries.system.terms);
            literals.extend((queries.atoms).literals(
                &mut queries.system.terms,
                self.forms,
                literal,
            ));
        }
        let cube = queries.atoms.cube(literals);
        if std::mem::replace(&mut region.cube, cube) != region.cube {
            self.changed.insert(location.clone());
        }
        Ok(location)
    }

    /// Adds the widest cubes that begin with `prefix` and hold no location that has a region.
    fn unvisited(&self, prefix: &mut Cube, cubes: &mut Vec<Cube>) {
        if !self
            .regions
            .keys()
            .any(|location| location.starts_with(prefix))
        {
            cubes.push(prefix.clone());
        } else if let Some(&flag) = self.flags.get(prefix.len()) {
            for literal in [flag, !flag] {
                prefix.push(literal);
                self.unvisited(prefix, cubes);
                prefix.pop();
            }
        }
    }
}
