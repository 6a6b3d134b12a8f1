//! The evidence checker rejects what a faulty engine or pass might claim.

use std::sync::Arc;

use latchkey::circuit::{Equality, Stage, blast};
use latchkey::control::Control;
use latchkey::evidence::{Certificate, Checker, Induction, Invariant, Rejection, replay};
use latchkey::portfolio::{Engine, Options, Proof, Verdict, check};
use latchkey::sat::Literal;
use vmt::{Format, System, Term, Value};

/// Three latches in a row, fed with false: the last is never true. The first input is allowed to
/// be true only while the second is false. `b1` is violated once the first input has been true.
const CHAIN: &str = "aag 7 2 4 0 1 2 1\n2\n4\n6 0\n8 6\n10 8\n12 2\n10\n12\n15\n14 2 4\n";

fn chain() -> System {
    vmt::read(CHAIN.as_bytes(), Format::AigerAscii).unwrap()
}

fn judge(certificate: &Certificate, property: usize) -> Result<(), Rejection> {
    let (checker, control) = (Checker::default(), Control::default());
    checker.check_stages(&certificate.stage, &control)?;
    checker.check_proof(certificate, &[property], &control)
}

fn invalid<T>(reason: &str) -> Result<T, Rejection> {
    Err(Rejection::Invalid(reason.to_owned()))
}

fn by_hand(stage: &Arc<Stage>, units: &[Literal], induction: Induction) -> Certificate {
    let mut invariant = Invariant::default();
    units.iter().for_each(|&unit| invariant.push([unit]));
    Certificate {
        stage: stage.clone(),
        invariants: vec![Arc::new(invariant)],
        induction,
    }
}

fn first_stage() -> (Arc<Stage>, Vec<Literal>) {
    let stage = Stage::first(blast(&chain(), &[0, 1]).unwrap().circuit);
    let latches = stage.circuit.latch_nodes().map(Literal::positive).collect();
    (stage, latches)
}

#[test]
fn a_corrupted_invariant_is_rejected() {
    let (stage, latches) = first_stage();
    let with = |units: &[Literal]| judge(&by_hand(&stage, units, Induction::default()), 0);
    assert_eq!(with(&[!latches[0], !latches[1], !latches[2]]), Ok(()));
    assert_eq!(
        with(&[!latches[0], !latches[2]]),
        invalid("an invariant is not inductive")
    );
    assert_eq!(
        with(&[!latches[0], !latches[1]]),
        invalid("the property does not follow")
    );
    assert_eq!(
        with(&[Literal::FALSE]),
        invalid("an invariant fails in an initial state")
    );
}

#[test]
fn a_corrupted_induction_is_rejected() {
    let (stage, _) = first_stage();
    let with = |property, depth, distinct: &[[usize; 2]]| {
        judge(
            &by_hand(
                &stage,
                &[],
                Induction {
                    depth,
                    distinct: distinct.to_vec(),
                },
            ),
            property,
        )
    };
    assert_eq!(with(0, 3, &[]), Ok(()));
    assert_eq!(with(0, 2, &[]), invalid("the property does not follow"));
    assert_eq!(
        with(0, 2, &[[1, 1]]),
        invalid("a pair of steps is out of range")
    );
    assert_eq!(with(1, 2, &[]), invalid("the base case of induction fails"));
}

#[test]
fn a_corrupted_simplification_is_rejected() {
    let (stage, latches) = first_stage();
    let with = |latch: Literal, representative| {
        let merged = stage.merge(vec![Equality {
            node: latch.variable(),
            representative,
        }]);
        Checker::default().check_stages(&merged, &Control::default())
    };
    assert_eq!(with(latches[0], Literal::FALSE), Ok(()));
    assert_eq!(
        with(latches[0], Literal::TRUE),
        invalid("merged signals differ in an initial state")
    );
    assert_eq!(
        with(latches[3], Literal::FALSE),
        invalid("a simplification step changes the model")
    );

    let mut circuit = stage.circuit.merged(&[]);
    circuit.bad[1] = Literal::FALSE;
    let forged = Arc::new(Stage {
        circuit,
        earlier: Some((stage, Vec::new())),
    });
    assert_eq!(
        judge(&by_hand(&forged, &[], Induction::default()), 1),
        invalid("a simplification step changes the model")
    );
}

#[test]
fn a_proof_of_one_property_does_not_prove_another() {
    let options = Options {
        engine: Engine::Ic3,
        ..Options::default()
    };
    let outcome = check(&chain(), &options).unwrap().remove(0).unwrap();
    let Verdict::Safe {
        certificate: Proof::Bits(certificate),
        ..
    } = outcome.verdict
    else {
        panic!("the last latch stays false");
    };
    assert_eq!(judge(&certificate, 0), Ok(()));
    assert!(judge(&certificate, 1).is_err());
}

#[test]
fn a_corrupted_trace_is_rejected() {
    let system = chain();
    let with = |step_count, true_inputs: &[Term]| {
        let choice = |_, variable| Value::Bool(true_inputs.contains(&variable));
        let bad = system.properties[1].kind.terms()[0];
        replay(&system, bad, step_count, choice, &Control::default()).map(|trace| trace.steps.len())
    };
    assert_eq!(with(5, &system.inputs[..1]), Ok(2));
    assert_eq!(
        with(1, &system.inputs[..1]),
        invalid("the trace does not violate the property")
    );
    assert_eq!(
        with(5, &system.inputs),
        invalid("the trace breaks a constraint at step 0")
    );
    // A claimed value for an initialised latch counts for nothing.
    assert_eq!(
        with(5, &[system.states[3].variable]),
        invalid("the trace does not violate the property")
    );
}
