//! Rewriting keeps values, and each rule does what it is for.

mod common;

use common::{configuration, read};
use proptest::prelude::*;
use vmt::random::{self, Generator, MAX_SIZE, assignments, brute_force};
use vmt::{Evaluator, Format, Sort, System, Term, rewrite};

const DECLARATIONS: &str = "
    (declare-const x (_ BitVec 8)) (declare-const y (_ BitVec 8)) (declare-const z (_ BitVec 8))
    (declare-const c Bool) (declare-const n Int)
    (declare-const m (Array (_ BitVec 8) (_ BitVec 8)))";

#[test]
fn rules() {
    for (before, after) in [
        ("(bvmul y x)", "(bvmul x y)"),
        ("(bvsub x x)", "#x00"),
        ("(bvadd #x00 x)", "x"),
        ("(bvsub (bvadd #x05 x) #x02)", "(bvadd x #x03)"),
        ("(bvsub (bvadd x y) x)", "y"),
        ("(bvadd y (bvsub x y))", "x"),
        ("(bvneg (bvneg x))", "x"),
        ("(bvmul (bvmul x #x03) #x05)", "(bvmul x #x0f)"),
        ("(bvmul x #x04)", "(concat ((_ extract 5 0) x) #b00)"),
        ("(bvudiv x #x10)", "((_ zero_extend 4) ((_ extract 7 4) x))"),
        ("(bvurem x #x10)", "((_ zero_extend 4) ((_ extract 3 0) x))"),
        ("(= (bvadd x z) (bvadd z y))", "(= x y)"),
        ("(= (bvadd x #x01) x)", "false"),
        ("(= (bvadd x #x01) #x00)", "(= x #xff)"),
        ("(= (bvsub x y) #x00)", "(= x y)"),
        ("(= (bvmul x y) (bvmul y x))", "true"),
        ("(= (bvcomp x y) #b0)", "(not (= x y))"),
        ("((_ extract 15 8) (concat x y))", "x"),
        ("((_ extract 7 0) ((_ sign_extend 8) x))", "x"),
        ("((_ rotate_left 3) ((_ rotate_right 3) x))", "x"),
        ("(ite (not c) x (ite c y z))", "(ite c y x)"),
        ("(select (store m x y) x)", "y"),
        ("(select (store m (bvadd x #x01) y) x)", "(select m x)"),
        ("(store (store m x y) x z)", "(store m x z)"),
        ("(store m x (select m x))", "m"),
        ("(+ n (* 2 3))", "(+ n 6)"),
    ] {
        let script = format!("{DECLARATIONS} (define-fun same () Bool (= {before} {after}))");
        let mut system = read(script, Format::Vmt);
        let [before_term, after_term] = system
            .terms
            .operands(system.signals[0].1)
            .try_into()
            .unwrap();
        system.signals[0].1 = before_term;
        assert_eq!(
            rewrite(&system).signals[0].1,
            after_term,
            "{before} should become {after}"
        );
    }
}

proptest! {
    #![proptest_config(configuration(400))]

    #[test]
    fn terms_keep_their_values(seed: u64, width in 1..=3u32) {
        let mut system = System::default();
        let word = Sort::BitVector(width);
        let array = system.terms.array_sort(Sort::BitVector(1), word).unwrap();
        let third = if width == 3 { Sort::Bool } else { array };
        let sorts = [word, word, third, Sort::Bool, Sort::BitVector(2 * width)];
        for &sort in &sorts[..3] {
            system.add_input("input", sort);
        }
        let mut generator = Generator::new(seed, system.inputs.clone());
        for sort in sorts.repeat(4) {
            generator.term(&mut system.terms, sort, 3);
        }
        system.signals = system.terms.iter().map(|term| (String::new(), term)).collect();
        let rewritten = rewrite(&system);
        let pairs: Vec<(Term, Term)> =
            system.terms.iter().zip(rewritten.signals.iter().map(|signal| signal.1)).collect();
        let mut evaluator = Evaluator::new(&rewritten.terms);
        for values in assignments(&system.terms, &system.inputs) {
            system.inputs.iter().zip(values).for_each(|(&input, value)| evaluator.set(input, value));
            for &(before, after) in &pairs {
                let operator = system.terms.operator(before);
                prop_assert_eq!(evaluator.evaluate(before), evaluator.evaluate(after), "{:?}", operator);
            }
        }
    }

    #[test]
    fn systems_keep_their_verdicts(seed: u64, size in 0..=MAX_SIZE) {
        let system = random::system(seed, size);
        prop_assert_eq!(brute_force(&rewrite(&system)), brute_force(&system));
    }
}
