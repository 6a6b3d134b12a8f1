//! Relations as software is encoded: paths of equations over next values and temporaries.

use fastrand::Rng;
use latchkey::evidence::Abstraction;
use latchkey::portfolio::{Engine, Options, Proof, Verdict, check};
use proptest::prelude::*;
use vmt::Operator::{BitAdd, BitXor, UnsignedLess};
use vmt::random::brute_force;
use vmt::{Property, PropertyKind, Sort, System, Term};

use super::{assert_certifies, config};

const WIDTH: u32 = 2;

struct Program {
    system: System,
    random: Rng,
    /// States, then inputs.
    words: Vec<Term>,
    flag: Term,
    formulas: Vec<Term>,
}

impl Program {
    fn word(&mut self) -> Term {
        let [one, other] = [(); 2].map(|()| self.words[self.random.usize(..self.words.len())]);
        let terms = &mut self.system.terms;
        let constant = terms.bit_vector(WIDTH, self.random.u64(..1 << WIDTH));
        match self.random.u8(..6) {
            0 | 1 => constant,
            2 => terms.build(BitAdd, &[one, constant]),
            3 => terms.build(BitXor, &[one, other]),
            _ => one,
        }
    }

    fn formula(&mut self, depth: usize) -> Term {
        let kind = self.random.u8(..if depth == 0 { 8 } else { 32 });
        let [one, other] = match kind {
            ..8 => [
                self.words[self.random.usize(2..self.words.len())],
                self.word(),
            ],
            _ => [(); 2].map(|()| self.formula(depth - 1)),
        };
        let terms = &mut self.system.terms;
        let formula = match kind {
            0 => self.formulas[self.random.usize(..self.formulas.len())],
            1 => terms.build(UnsignedLess, &[one, other]),
            2..8 => terms.equal(one, other),
            8 => terms.not(one),
            9..16 => terms.or(one, other),
            _ => terms.and(one, other),
        };
        self.formulas.push(formula);
        formula
    }
}

/// Two words of state. Each property is that they never have one pair of values.
fn program(seed: u64, depth: usize) -> System {
    let (mut system, sort) = (System::default(), Sort::BitVector(WIDTH));
    let mut words = Vec::from(["x", "y"].map(|name| system.add_state(name, sort)));
    words.extend(["x.next", "y.next", "temporary"].map(|name| system.add_input(name, sort)));
    let (flag, zero) = (
        system.add_input("flag", Sort::Bool),
        system.terms.bit_vector(WIDTH, 0),
    );
    for (state, &next) in system.states.iter_mut().zip(&words[2..]) {
        (state.init, state.next) = (Some(zero), Some(next));
    }
    let mut program = Program {
        system,
        random: Rng::with_seed(seed),
        words,
        flag,
        formulas: vec![flag],
    };
    let paths = (0..program.random.usize(1..4)).map(|_| program.formula(depth));
    let paths: Vec<Term> = paths.collect();
    let Program {
        mut system,
        mut random,
        words,
        flag,
        ..
    } = program;
    system.guards.push(system.terms.any(paths));
    for number in 0..4 {
        let mut parts = Vec::from_iter((random.u8(..16) == 0).then_some(flag));
        // Now and then a property reads the temporary, which is free at the last step.
        for &word in words[..2]
            .iter()
            .chain(words.last().filter(|_| random.u8(..16) == 0))
        {
            let value = system.terms.bit_vector(WIDTH, random.u64(..1 << WIDTH));
            parts.push(system.terms.equal(word, value));
        }
        system.properties.push(Property {
            name: format!("p{number}"),
            kind: PropertyKind::Bad(system.terms.all(parts)),
        });
    }
    system
}

#[test]
fn most_of_these_relations_are_solved() {
    let solved = (0..100).filter_map(|seed| Abstraction::solved(&program(seed, 3)));
    assert!(solved.count() > 75);
}

#[test]
fn proofs_stay_on_bits_where_that_is_asked_for() {
    let options = Options {
        engine: Engine::Ic3,
        solves_relations: false,
        ..Options::default()
    };
    let outcomes = (0..10).flat_map(|seed| check(&program(seed, 3), &options).unwrap());
    let proofs = outcomes.filter_map(|outcome| match outcome.unwrap().verdict {
        Verdict::Safe { certificate, .. } => Some(certificate),
        _ => None,
    });
    let proofs: Vec<Proof> = proofs.collect();
    assert!(!proofs.is_empty() && proofs.iter().all(|it| matches!(it, Proof::Bits(_))));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4 * config().cases, ..config() })]

    #[test]
    fn solving_keeps_the_verdicts_of_brute_force(seed: u64, depth in 0..5usize, is_auto: bool) {
        let system = program(seed, depth);
        let engine = if is_auto { Engine::Auto } else { Engine::Ic3 };
        let outcomes = check(&system, &Options { engine, ..Options::default() }).unwrap();
        for (property, (outcome, shortest)) in outcomes.into_iter().zip(brute_force(&system)).enumerate() {
            match outcome.unwrap().verdict {
                Verdict::Safe { certificate, .. } => {
                    assert!(shortest.is_none());
                    assert_certifies(&system, property, &certificate);
                }
                Verdict::Unsafe(_) => assert!(shortest.is_some()),
                _ => panic!("evidence failed its check"),
            }
        }
    }
}
