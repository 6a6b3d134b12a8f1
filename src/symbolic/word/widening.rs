//! Making an arithmetic lemma say more than any subset of its literals does.
//!
//! Two bounds are replaced by a positive combination, as in an interpolant by Farkas' lemma; each
//! state that defeats a combination narrows the range of its factor. A single bound is moved out to
//! the furthest known predicate. Invariant: the cube in hand is blocked, and contains the first.
//!
//! Albarghouthi and McMillan, "Beautiful Interpolants", CAV 2013.

use itertools::Itertools;
use num_traits::{One, Signed, Zero};
use rustc_hash::FxHashSet;
use vmt::{Operator, System, Term};

use super::linear::{Comparison, Number, Sums};
use super::predicates::Predicates;
use super::valuation::Valuation;
use crate::control::Stopped;
use crate::sat::Literal;
use crate::symbolic::ic3::{Cube, Domain, Frames};

/// How many factors are tried for one pair of bounds.
const FACTOR_TRIES: usize = 3;
/// How many pairs are tried for one lemma.
const PAIR_TRIES: usize = 6;

pub(super) fn widen(
    frames: &mut Frames<Predicates>,
    level: usize,
    cube: Cube,
) -> Result<Cube, Stopped> {
    let mut widening = Widening {
        frames,
        level,
        cube,
    };
    let mut tried = Vec::new();
    while tried.len() < PAIR_TRIES
        && let Some(pair) = widening.untried_pair(&tried)
    {
        widening.combine(pair)?;
        tried.push(pair);
    }
    for literal in widening.bounds() {
        widening.loosen(literal)?;
    }
    Ok(widening.cube)
}

/// The leaves of the model's sums, other than those that only say that two leaves are equal.
pub(super) fn counters(system: &System, sums: &mut Sums) -> FxHashSet<Term> {
    let (terms, mut counters) = (&system.terms, FxHashSet::default());
    for term in system.used_terms() {
        let sum = match (sums.comparison(terms, term), terms.operator(term)) {
            (Some(comparison), _) if comparison.sum.factors.len() > 1 => comparison.sum,
            (_, Operator::Add | Operator::Subtract) => (*sums.of(terms, term)).clone(),
            _ => continue,
        };
        let total: Number = sum.factors.values().sum();
        if sum.factors.len() > 2 || !total.is_zero() || !sum.constant.is_zero() {
            counters.extend(sum.factors.keys());
        }
    }
    counters
}

struct Widening<'a, 'job> {
    frames: &'a mut Frames<Predicates<'job>>,
    level: usize,
    cube: Cube,
}

enum Attempt {
    Blocked,
    MeetsInitial(Cube),
    Entered,
}

impl Widening<'_, '_> {
    fn bounds(&self) -> Vec<Literal> {
        let atoms = &self.frames.domain.queries.atoms;
        let bounds = self.cube.iter().filter(|&&one| atoms.cut(one).is_some());
        bounds.copied().collect()
    }

    /// Bounds on different sums of one sort, each with a counter in it.
    fn untried_pair(&mut self, tried: &[[Literal; 2]]) -> Option<[Literal; 2]> {
        let bounds = self.bounds().into_iter().rev();
        let Predicates {
            queries,
            forms,
            counters,
            ..
        } = &mut self.frames.domain;
        let (terms, sum) = (&queries.system.terms, |bound| {
            queries.atoms.cut(bound).expect("a bound").0
        });
        let counts = |&bound: &Literal| {
            let sum = forms.sums.of(terms, sum(bound));
            sum.factors
                .keys()
                .any(|leaf| counters.contains(leaf) || !terms.operands(*leaf).is_empty())
        };
        bounds
            .filter(counts)
            .array_combinations()
            .find(|pair: &[Literal; 2]| {
                let [one, other] = pair.map(sum);
                !tried.contains(pair) && one != other && terms.sort(one) == terms.sort(other)
            })
    }

    /// Puts `new` in place of `old`, if the cube stays blocked.
    fn attempt(&mut self, old: &[Literal], new: Literal) -> Result<Attempt, Stopped> {
        let kept = self.cube.iter().copied().filter(|one| !old.contains(one));
        let cube = self.frames.domain.queries.atoms.cube(kept.chain([new]));
        if self.frames.domain.meets_initial(&cube)? {
            return Ok(Attempt::MeetsInitial(cube));
        }
        let Some(core) = self.frames.block(self.level, &cube, true)? else {
            return Ok(Attempt::Entered);
        };
        self.cube = core;
        Ok(Attempt::Blocked)
    }

    fn combine(&mut self, pair: [Literal; 2]) -> Result<(), Stopped> {
        let Predicates { queries, forms, .. } = &mut self.frames.domain;
        let [one, other] = pair.map(|bound| {
            let comparison =
                (forms.sums).comparison(&queries.system.terms, queries.atoms.term(bound));
            comparison.expect("a bound compares numbers")
        });
        let (mut lowest, mut highest) = (Number::zero(), None::<Number>);
        for _ in 0..FACTOR_TRIES {
            let is_open =
                |factor: &Number| *factor > lowest && highest.as_ref().is_none_or(|it| factor < it);
            let factor = cancelling(&one, &other).find(is_open);
            let factor = factor.unwrap_or_else(|| simplest_between(&lowest, highest.as_ref()));
            let queries = &mut self.frames.domain.queries;
            let literal = one
                .plus(&factor, &other)
                .to_literal(&mut queries.system.terms);
            if queries.system.terms.value(literal).is_some() {
                break;
            }
            let literal = queries.atoms.literal(&mut queries.system.terms, literal);
            let attempt = self.attempt(&pair, literal)?;
            let Some([first, second]) = self.defeating(attempt, [&one, &other])? else {
                break;
            };
            // The next combination must be positive at this state.
            match (first.is_positive(), second.is_positive()) {
                (true, false) if !second.is_zero() => highest = Some(factor.min(first / -second)),
                (false, true) => lowest = factor.max(-first / second),
                _ => break,
            }
            if highest.as_ref().is_some_and(|highest| *highest <= lowest) {
                break;
            }
        }
        Ok(())
    }

    /// The sums' values in the state that defeated an attempt.
    fn defeating(
        &mut self,
        attempt: Attempt,
        bounds: [&Comparison; 2],
    ) -> Result<Option<[Number; 2]>, Stopped> {
        let queries = &mut self.frames.domain.queries;
        let mut sums = bounds.map(|bound| bound.sum.clone());
        let solver = match attempt {
            Attempt::Blocked => return Ok(None),
            Attempt::MeetsInitial(cube) if !queries.can_start_in(&cube)? => return Ok(None),
            Attempt::MeetsInitial(_) => &mut queries.start,
            Attempt::Entered => {
                for sum in &mut sums {
                    for (leaf, factor) in std::mem::take(&mut sum.factors) {
                        *sum.factors.entry(queries.next(leaf)).or_default() += factor;
                    }
                }
                &mut queries.steps
            }
        };
        let mut model = Valuation::new(solver, &queries.opaque);
        let [first, second] = sums.map(|sum| model.of_sum(&queries.system.terms, &sum));
        Ok(Some([first?, second?]))
    }

    /// Tries the next looser predicate on the same sum, and if that works, searches the rest.
    fn loosen(&mut self, mut bound: Literal) -> Result<(), Stopped> {
        let Predicates {
            queries,
            predicates,
            ..
        } = &self.frames.domain;
        let (atoms, is_lower) = (&queries.atoms, bound.is_negated());
        let own = atoms.cut(bound).expect("a bound");
        let mut looser: Vec<Literal> = (predicates.iter())
            .filter(|&&one| {
                atoms
                    .cut(one)
                    .is_some_and(|it| it.0 == own.0 && it != own && (it > own) != is_lower)
            })
            .sorted_by_key(|&&one| atoms.cut(one))
            .map(|&one| one ^ is_lower)
            .collect();
        if is_lower {
            looser.reverse();
        }
        let (mut untried, mut position) = (&looser[..], 0);
        while !untried.is_empty() && self.cube.contains(&bound) {
            if let Attempt::Blocked = self.attempt(&[bound], untried[position])? {
                (bound, untried) = (untried[position], &untried[position + 1..]);
            } else {
                untried = &untried[..position];
            }
            position = untried.len() / 2;
        }
        Ok(())
    }
}

/// The factors for `other` that remove a leaf from the combination.
fn cancelling(one: &Comparison, other: &Comparison) -> impl Iterator<Item = Number> {
    let shared = one.sum.factors.iter();
    shared.filter_map(|(leaf, factor)| Some(-factor / other.sum.factors.get(leaf)?))
}

/// The fraction with the least denominator strictly between two that are not negative.
fn simplest_between(lowest: &Number, highest: Option<&Number>) -> Number {
    let whole = lowest.floor();
    let next = &whole + Number::one();
    let Some(highest) = highest.filter(|&highest| *highest <= next) else {
        return next;
    };
    let upper = (*lowest != whole).then(|| (lowest - &whole).recip());
    let rest = simplest_between(&(highest - &whole).recip(), upper.as_ref());
    whole + rest.recip()
}
