//! Native code and the value analysis, against the evaluator, on every operator and width.

use fastrand::Rng;
use vmt::guarded::{Command, Notation, Program, value_of};
use vmt::{Evaluator, Operator, Property, PropertyKind, Sort, Term, Terms};

use crate::generate::pick;
use crate::{cases, run, violations};

fn number(random: &mut Rng, width: u32) -> u64 {
    let (small, any) = (random.u64(..70), random.u64(..));
    pick(random, &[0, 1, 4, u64::MAX, 1 << (width - 1), small, any]) & (u64::MAX >> (64 - width))
}

fn word(random: &mut Rng, terms: &mut Terms, leaves: &[Term], width: u32, depth: u8) -> Term {
    use Operator::*;
    if depth == 0 {
        let constant = terms.bit_vector(width, number(random, width));
        return pick(random, &[leaves, &[constant]].concat());
    }
    let [left, right] = [0, 1].map(|_| word(random, terms, leaves, width, depth - 1));
    let cut = random.u32(..width);
    match random.u8(..8) {
        0 => {
            let mut test = || {
                terms.build(
                    pick(random, &[Equal, UnsignedLess, SignedLess]),
                    &[left, right],
                )
            };
            let tests = [test(), test()];
            let condition = terms.build(pick(random, &[And, Or, Xor, Equal]), &tests);
            let condition = terms.not(condition);
            let otherwise = terms.build(BitNot, &[right]);
            terms.ite(condition, left, otherwise)
        }
        1 if cut > 0 => {
            let (high, low) = (
                terms.extract(left, width - 1, cut),
                terms.extract(right, cut - 1, 0),
            );
            let extended = terms.build(pick(random, &[ZeroExtend(cut), SignExtend(cut)]), &[high]);
            let joined = terms.concat(low, high);
            terms.build(BitXor, &[extended, joined])
        }
        _ => {
            let operators = [
                BitAnd,
                BitOr,
                BitXor,
                BitAdd,
                BitSubtract,
                BitMultiply,
                UnsignedDivide,
                UnsignedRemainder,
                ShiftLeft,
                LogicalShiftRight,
                ArithmeticShiftRight,
            ];
            terms.build(pick(random, &operators), &[left, right])
        }
    }
}

/// Each step loads two operands and what the evaluator makes of them, and stores the result for the
/// operands before. A difference in a condition or in a store is then a violation.
#[test]
fn compiled_terms_have_the_values_of_the_evaluator() {
    const SAMPLES: u64 = 12;
    for (seed, mut random) in cases(200) {
        let (mut program, width) = (
            Program::default(),
            pick(&mut random, &[1, 2, 7, 8, 16, 31, 32, 33, 63, 64]),
        );
        let sort = Sort::BitVector(width);
        let [x, y, expected, stored, owed] = ["x", "y", "expected", "stored", "owed"]
            .map(|name| program.add_variable(name, sort, 0, Notation::Unsigned));
        let step = program.add_variable("step", Sort::BitVector(8), 0, Notation::Unsigned);
        let term = word(
            &mut random,
            &mut program.terms,
            &[x, y],
            width,
            1 + seed as u8 % 3,
        );
        let arena = program.terms.clone();
        let evaluate = |operands: [u64; 2]| {
            let mut evaluator = Evaluator::new(&arena);
            evaluator.set(x, value_of(sort, operands[0]));
            evaluator.set(y, value_of(sort, operands[1]));
            evaluator
                .evaluate(term)
                .unwrap()
                .as_bit_vector()
                .unwrap()
                .to_u64()
                .unwrap()
        };
        program.variables[2].initial = evaluate([0, 0]);
        let terms = &mut program.terms;
        for position in 0..SAMPLES {
            let operands = [0, 1].map(|_| number(&mut random, width));
            let loads = [
                (x, operands[0]),
                (y, operands[1]),
                (expected, evaluate(operands)),
            ];
            let loads = loads.map(|(variable, value)| (variable, terms.bit_vector(width, value)));
            let [now, next] = [position, position + 1].map(|it| terms.bit_vector(8, it));
            program.commands.push(Command {
                name: String::new(),
                processes: Vec::new(),
                guard: terms.equal(step, now),
                updates: [loads, [(step, next), (stored, term), (owed, expected)]].concat(),
            });
        }
        let agree = [terms.equal(term, expected), terms.equal(stored, owed)];
        let last = terms.bit_vector(8, SAMPLES);
        let is_last = terms.equal(step, last);
        for bad in [
            terms.not(agree[0]),
            terms.not(agree[1]),
            terms.all([is_last, agree[0], agree[1]]),
        ] {
            let (name, kind) = (String::new(), PropertyKind::Bad(bad));
            program.properties.push(Property { name, kind });
        }
        assert_eq!(
            violations(&run(&program, 1, true)),
            [false, false, true],
            "seed {seed}"
        );
    }
}
