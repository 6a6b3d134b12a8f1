//! Random small models with fairness, and random properties of them.

use fastrand::Rng;
use vmt::Temporal::{self, *};
use vmt::{Operator, Property, PropertyKind, Sort, System, Term, Terms};

const FUTURE: [Temporal; 8] = [
    Next, Eventually, Eventually, Always, Always, Until, WeakUntil, Release,
];
const PAST: [Temporal; 6] = [
    Yesterday,
    WeakYesterday,
    Once,
    Historically,
    Since,
    Triggered,
];
const CONNECTIVES: [(Operator, usize); 8] = [
    (Operator::Not, 1),
    (Operator::And, 2),
    (Operator::And, 2),
    (Operator::Or, 2),
    (Operator::Or, 2),
    (Operator::Xor, 2),
    (Operator::Equal, 2),
    (Operator::Ite, 3),
];

/// Where future operators may stand. Explicit search takes none inside a past operator.
#[derive(Clone, Copy, PartialEq)]
pub enum Future {
    Anywhere,
    OutsideThePast,
    Nowhere,
}

fn pick<T: Copy>(random: &mut Rng, items: &[T]) -> T {
    items[random.usize(..items.len())]
}

pub fn formula(
    random: &mut Rng,
    terms: &mut Terms,
    atoms: &[Term],
    future: Future,
    depth: usize,
) -> Term {
    if depth == 0 || random.u8(..10) == 0 {
        return pick(random, atoms);
    }
    let temporal = |it: Temporal| (Operator::Temporal(it), 1 + usize::from(it.is_binary()));
    let ((operator, arity), future) = match random.u8(..10) {
        0..3 => (pick(random, &CONNECTIVES), future),
        3..8 if future != Future::Nowhere => (temporal(pick(random, &FUTURE)), future),
        _ if future == Future::Anywhere => (temporal(pick(random, &PAST)), future),
        _ => (temporal(pick(random, &PAST)), Future::Nowhere),
    };
    let operands = (0..arity).map(|_| formula(random, terms, atoms, future, depth - 1));
    let operands: Vec<Term> = operands.collect();
    terms.build(operator, &operands)
}

/// A model of `size` state bits that explicit search can take. It has one justice or LTL property,
/// and now and then a bad one after that.
pub fn model(seed: u64, size: usize) -> System {
    let mut random = Rng::with_seed(seed);
    let mut system = vmt::random::system(seed, size);
    let sorts = system.terms.iter().map(|term| system.terms.sort(term));
    if sorts
        .into_iter()
        .any(|sort| sort.width().is_none_or(|width| width > 64))
    {
        system = vmt::random::boolean_system(seed, size);
    }
    let mut atoms: Vec<Term> = system
        .properties
        .iter()
        .map(|it| it.kind.terms()[0])
        .collect();
    for variable in system.variables().collect::<Vec<_>>() {
        atoms.push(match system.terms.sort(variable) {
            Sort::BitVector(width) => system.terms.bit(variable, random.u32(..width)),
            _ => variable,
        });
    }
    let negations: Vec<Term> = atoms.iter().map(|&atom| system.terms.not(atom)).collect();
    atoms.extend(negations);
    let mut some = |counts: &[usize]| -> Vec<Term> {
        let count = pick(&mut random, counts);
        (0..count).map(|_| pick(&mut random, &atoms)).collect()
    };
    system.fairness = some(&[0, 0, 0, 1, 2]);
    let justice = some(&[0, 1, 1, 1, 2, 2, 3]);
    let kind = if random.u8(..4) == 0 {
        PropertyKind::Justice(justice)
    } else {
        let (terms, depth) = (&mut system.terms, random.usize(1..=3));
        PropertyKind::Temporal(formula(
            &mut random,
            terms,
            &atoms,
            Future::OutsideThePast,
            depth,
        ))
    };
    system.properties.truncate(usize::from(random.u8(..8) == 0));
    let name = "live".to_owned();
    system.properties.insert(0, Property { name, kind });
    system
}
