//! The first guess at what an abstraction of data paths and arrays can leave out.
//!
//! Multipliers, dividers and wide shifters are cut. Cheaper arithmetic is cut where it has a twin,
//! a term of the same shape over other variables, as in a check of one pipeline against another.
//! Invariant: the guess bears on speed alone, since every precision is sound.
//!
//! Goel and Sakallah, "Model Checking of Verilog RTL Using IC3 with Syntax-Guided Abstraction",
//! NFM 2019.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use vmt::Operator::*;
use vmt::{Sort, System, Term, Terms};

use crate::circuit::bit_count;
use crate::evidence::{Cut, Precision};

const NARROWEST_CUT: u32 = 8;
/// A shifter this wide is cut even without a twin.
const WIDE_SHIFTER: u32 = 64;
const MOST_PARTNERS: usize = 8;
/// Arrays of fewer bits are always expanded.
const SMALLEST_ABSTRACT_ARRAY: usize = 512;

/// None if the model has anything but words and arrays of words.
pub fn first_precision(terms: &Terms, cone: &[Term]) -> Option<Precision> {
    let mut precision = Precision::default();
    // A hash that ignores which variable is which, and how a variable's value is held or reset.
    let (mut shapes, mut varies) = (vec![0; terms.len()], vec![false; terms.len()]);
    let mut twins: FxHashMap<u64, Vec<Term>> = FxHashMap::default();
    let mut costly = FxHashSet::default();
    for &term in cone {
        let (operator, operands, sort) =
            (terms.operator(term), terms.operands(term), terms.sort(term));
        if matches!(operator, Apply(_) | BoundVariable | Temporal(_)) {
            return None;
        }
        let Some(width) = sort.width() else {
            let Sort::Array(array) = sort else {
                return None;
            };
            terms
                .index_sort(array)
                .width()
                .and(terms.element_sort(array).width())?;
            if !bit_count(terms, sort).is_ok_and(|bits| bits < SMALLEST_ABSTRACT_ARRAY) {
                precision.arrays.entry(sort).or_default();
            }
            varies[term.index()] = true;
            continue;
        };
        let below = [0, 1, 2].map(|at| operands.get(at).map(|one| shapes[one.index()]));
        let plain = FxBuildHasher.hash_one(sort);
        shapes[term.index()] = match operator {
            Variable => plain,
            Ite if below[1..].contains(&Some(plain)) => plain,
            _ => FxBuildHasher.hash_one((operator, sort, below, terms.value(term))),
        };
        let varying = operands.iter().filter(|one| varies[one.index()]).count();
        varies[term.index()] = operator == Variable || varying > 0;
        let is_costly = match (operator, varying) {
            _ if width < NARROWEST_CUT => continue,
            (BitMultiply | UnsignedDivide | UnsignedRemainder, 2) => true,
            (ShiftLeft | LogicalShiftRight | ArithmeticShiftRight, 2) => width >= WIDE_SHIFTER,
            (BitAdd | BitSubtract, 2) | (BitMultiply | UnsignedDivide | UnsignedRemainder, 1) => {
                false
            }
            _ => continue,
        };
        let earlier = twins.entry(shapes[term.index()]).or_default();
        let is_alike =
            |other: &Term| (terms.operator(*other), terms.sort(*other)) == (operator, sort);
        let partners = earlier
            .iter()
            .copied()
            .rev()
            .take(MOST_PARTNERS)
            .filter(is_alike);
        let cut = Cut {
            partners: partners.collect(),
            ..Cut::default()
        };
        for &partner in &cut.partners {
            precision.cuts.entry(partner).or_default();
        }
        if is_costly || !cut.partners.is_empty() {
            precision.cuts.insert(term, cut);
        }
        earlier.push(term);
        costly.extend(is_costly.then_some(term));
    }
    // Many of one shape are the stages of a regular structure, which tell nothing of each other.
    for stage in twins
        .values()
        .filter(|alike| alike.len() > MOST_PARTNERS)
        .flatten()
    {
        precision.cuts.remove(stage);
        (precision.cuts).extend(costly.get(stage).map(|&term| (term, Cut::default())));
    }
    Some(precision)
}

/// Roughly how many gates an abstraction saves.
pub fn gates_saved(system: &System, precision: &Precision) -> usize {
    let terms = &system.terms;
    let cuts = precision.cuts.iter().filter(|(_, cut)| !cut.is_restored);
    let operators = cuts.map(|(&term, _)| {
        let width = terms.sort(term).width().unwrap_or_default() as usize;
        match terms.operator(term) {
            BitMultiply | UnsignedDivide | UnsignedRemainder => 3 * width * width,
            _ => 10 * width,
        }
    });
    let sizes = (precision.arrays.keys()).map(|&sort| bit_count(terms, sort).unwrap_or(usize::MAX));
    let arrays = sizes.map(|bits| bits.saturating_mul(6));
    operators.chain(arrays).fold(0, usize::saturating_add)
}
