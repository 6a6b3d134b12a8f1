//! The checker of liveness proofs on proofs that are wrong, and stored evidence on random models.

use std::sync::Arc;

use latchkey::circuit::{Circuit, blast};
use latchkey::control::Control;
use latchkey::evidence::liveness::{Argument, Fact, product};
use latchkey::evidence::{Shown, WitnessFormat, certify};
use latchkey::followup::liveness::certificate;
use latchkey::portfolio::{Engine, Options, Verdict, check};
use latchkey::sat::{Literal, Rows};
use latchkey::symbolic::liveness::{
    Answer, Quest, fair_cycles, k_liveness, liveness_to_safety, rlive, settle,
};
use latchkey::symbolic::{Board, Ic3Options};
use proptest::prelude::*;
use vmt::System;
use vmt::random::MAX_SIZE;

use crate::generate::model;

fn circuit_of(system: &System) -> Circuit {
    let system = product(system, &system.properties[0].kind)
        .unwrap()
        .with_conditions();
    let all = Vec::from_iter(0..system.properties.len());
    blast(&system, &all).unwrap().circuit
}

/// The proof of each engine. There are none if the circuit has a fair run.
fn proofs(circuit: &Circuit) -> Vec<Argument> {
    let quest = Quest {
        circuit,
        facts: &[],
        board: &Board::new(1),
        depth_limit: usize::MAX,
        seed: 0,
        control: &Control::default(),
    };
    let answers = [k_liveness, liveness_to_safety, rlive]
        .map(|engine| engine(&quest, Ic3Options::default()).unwrap().unwrap());
    let mut proofs: Vec<Argument> = (answers.into_iter().chain(fair_cycles(&quest).unwrap()))
        .filter_map(|answer| match answer {
            Answer::Proof(argument) => Some(argument),
            Answer::Lasso(_) => None,
        })
        .collect();
    let settled = settle(&quest).unwrap();
    let (facts, safety) = (settled.facts, None);
    proofs.extend(
        settled
            .is_contradictory
            .then_some(Argument { facts, safety }),
    );
    proofs
}

fn is_accepted(argument: &Argument, circuit: &Circuit) -> bool {
    argument.check(circuit, &Control::default()).is_ok()
}

proptest! {
    #![proptest_config(crate::random::config())]

    /// A proof is for its own circuit. A change that lets a fair run in must get it rejected.
    #[test]
    fn no_proof_survives_a_change_that_makes_it_false(seed: u64, size in 1..=MAX_SIZE) {
        let circuit = circuit_of(&model(seed, size));
        let arguments = proofs(&circuit);
        prop_assert!(arguments.iter().all(|argument| is_accepted(argument, &circuit)));
        for latch in 0..circuit.latches.len() {
            let mut changed = circuit.clone();
            changed.latches[latch].init = None;
            changed.constraints.truncate(latch % 3);
            // The monitors' circuits must keep their shape for the invariants to be about them.
            if changed.state(0..1) == circuit.state(0..1) && changed.bad.len() == 1 && proofs(&changed).is_empty() {
                prop_assert!(!arguments.iter().any(|argument| is_accepted(argument, &changed)));
            }
        }
    }

    #[test]
    fn invented_facts_prove_nothing_false(seed: u64, size in 1..=MAX_SIZE) {
        let circuit = circuit_of(&model(seed, size));
        let mut random = fastrand::Rng::with_seed(seed);
        let signal = |random: &mut fastrand::Rng| {
            Literal::positive(random.usize(..circuit.graph.node_count())) ^ random.bool()
        };
        for _ in 0..if proofs(&circuit).is_empty() { 30 } else { 0 } {
            let (split, condition) = (signal(&mut random), random.usize(..circuit.bad.len()));
            let avoids = |side| {
                let mut region = Rows::default();
                region.push([side]);
                Fact::Avoids { region: Arc::new(region), condition }
            };
            let mut facts = vec![Fact::Settles(signal(&mut random)), avoids(split), avoids(!split)];
            facts.drain(..random.usize(..3));
            let argument = Argument { facts, safety: None };
            prop_assert!(!is_accepted(&argument, &circuit));
        }
    }

    #[test]
    fn stored_evidence_is_accepted(seed: u64, size in 0..=MAX_SIZE) {
        let (system, control) = (model(seed, size), Control::default());
        let options = Options { engine: Engine::Live, ..Options::default() };
        let verdict = check(&system, &options).unwrap().remove(0).unwrap().verdict;
        let Verdict::Lasso(trace, start) = verdict else {
            let bytes = certificate(&system, &[0], &options).unwrap();
            prop_assert_eq!(certify(&system, &[0], &bytes, false, &control), Ok(Shown::Proved(vec![0])));
            return Ok(());
        };
        let is_boolean = system.variables().all(|it| system.terms.sort(it) == vmt::Sort::Bool)
            && system.states.iter().all(|state| state.next.is_some());
        let formats = [WitnessFormat::Json, WitnessFormat::Btor2];
        for format in formats.into_iter().chain(is_boolean.then_some(WitnessFormat::Aiger)) {
            let mut bytes = Vec::new();
            format.write_lasso(&mut bytes, &system, 0, &trace, Some(start)).unwrap();
            let expected = Shown::Violated(vec![(0, trace.steps.len() - 1)]);
            prop_assert_eq!(certify(&system, &[0], &bytes, false, &control), Ok(expected));
        }
    }
}
