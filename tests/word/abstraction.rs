//! Abstraction and refinement, from the coarsest precision, on models too small to be given one.

use std::sync::Arc;

use latchkey::control::Control;
use latchkey::evidence::{Abstraction, Cut, Precision, confirm_choices};
use latchkey::portfolio::{Engine, Options, Proof, Verdict, check};
use latchkey::smt::restrict;
use latchkey::symbolic::{Diagnosis, diagnose};
use proptest::prelude::*;
use vmt::Operator::*;
use vmt::random::{MAX_SIZE, brute_force};
use vmt::{Sort, System};

use super::{assert_certifies, config};

fn coarsest(model: &System) -> Precision {
    let (terms, mut precision) = (&model.terms, Precision::default());
    for term in model.used_terms() {
        if let BitAdd | BitSubtract | BitMultiply | UnsignedDivide | ShiftLeft | BitXor =
            terms.operator(term)
        {
            precision.cuts.insert(term, Cut::default());
        }
        if let sort @ Sort::Array(array) = terms.sort(term) {
            if terms.element_sort(array).width().is_none() {
                return Precision::default();
            }
            precision.arrays.entry(sort).or_default();
        }
    }
    precision
}

/// Whether the first property is violated.
fn is_violated(model: &System) -> bool {
    let (mut precision, control) = (coarsest(model), Control::default());
    let options = Options {
        engine: Engine::Ic3,
        ..Options::default()
    };
    loop {
        let abstraction = Arc::new(Abstraction::new(model, &precision));
        let trace = match check(&abstraction.system, &options)
            .unwrap()
            .remove(0)
            .unwrap()
            .verdict
        {
            Verdict::Unsafe(trace) => trace,
            Verdict::Safe { certificate, .. } => {
                let (properties, proof) = ([0].into(), Box::new(certificate));
                assert_certifies(
                    model,
                    0,
                    &Proof::Abstract {
                        abstraction,
                        properties,
                        position: 0,
                        proof,
                    },
                );
                return false;
            }
            _ => panic!("the abstraction has no ordinary verdict"),
        };
        match diagnose(model, 0, (&abstraction, &precision), &trace, &control).unwrap() {
            Diagnosis::Refined(better) => {
                assert!(better != precision);
                precision = better;
            }
            Diagnosis::Real(choices) => {
                let bad = model.properties[0].kind.terms()[0];
                confirm_choices(model, bad, &choices, &control).unwrap();
                return true;
            }
        }
    }
}

#[test]
fn a_certificate_says_what_an_operator_remembers() {
    let system = vmt::random::system(3_574_457_769_098_698_970, 6);
    assert!(!is_violated(&restrict(&system, &[0], &[])));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4 * config().cases, ..config() })]

    #[test]
    fn refinement_ends_with_the_verdict_of_brute_force(seed: u64, size in 0..=MAX_SIZE) {
        let system = vmt::random::system(seed, size);
        let model = restrict(&system, &[0], &[]);
        assert_eq!(is_violated(&model), brute_force(&system)[0].is_some());
    }
}
