//! The word-level engines, the abstraction of data paths and arrays, and their evidence.

#![cfg(feature = "z3")]

mod abstraction;
#[path = "../common/cases.rs"]
mod cases;
mod commands;
mod numbers;
mod relations;

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::sync::mpsc::channel;
use std::time::Duration;

use latchkey::control::Control;
use latchkey::evidence::{Shown, certify, write_word_script};
use latchkey::followup::word_certificate;
use latchkey::portfolio::{
    Engine, Event, Options, Outcome, Proof, Request, Strategy, Verdict, WordStrategy,
};
use latchkey::symbolic::Board;
use proptest::prelude::*;
use vmt::random::{MAX_SIZE, brute_force, relational_vmt};
use vmt::{Format, System};

/// Thousands of times what a case takes.
const PATIENCE: Duration = Duration::from_secs(60);

const PROVERS: [WordStrategy; 4] = [
    WordStrategy::Predicates,
    WordStrategy::VisibleVariables,
    WordStrategy::Exact,
    WordStrategy::Regions,
];

/// Each case starts several Z3 contexts, so there are few unless `PROPTEST_CASES` asks for more.
fn config() -> ProptestConfig {
    cases::seeded(48)
}

/// A proof must survive being written as a script and read back.
fn assert_certifies(system: &System, property: usize, proof: &Proof) {
    let all: Vec<usize> = (0..system.properties.len()).collect();
    let proofs = [(property, Some(proof))];
    let certificate = word_certificate(system, &all, &proofs, &Options::default()).unwrap();
    let mut script = Vec::new();
    write_word_script(&mut script, system, &[property], &certificate).unwrap();
    let shown = certify(system, &[property], &script, false, &Control::default());
    assert_eq!(shown, Ok(Shown::Proved(vec![property])));
}

/// Z3 can stay for ever in one query on constant arrays with few indices. That counts as giving up.
fn check_for_a_while(system: &System, options: &Options) -> Vec<Option<Outcome>> {
    let properties: Vec<usize> = (0..system.properties.len()).collect();
    let (control, outcomes) = (
        &Control::default(),
        Mutex::new(vec![None; properties.len()]),
    );
    let request = Request {
        system,
        properties: &properties,
        options,
        board: &Board::new(properties.len()),
        control,
        observer: &|event| match event {
            Event::Decided(position, outcome) => outcomes.lock().unwrap()[position] = Some(outcome),
            Event::Crashed(message) => panic!("{message}"),
        },
    };
    let (is_working, end) = channel::<()>();
    std::thread::scope(|scope| {
        let _is_working = is_working;
        scope.spawn(move || end.recv_timeout(PATIENCE).inspect_err(|_| control.stop()));
        request.run().unwrap();
    });
    outcomes.into_inner().unwrap()
}

/// Every answer must agree with `depths`. Returns whether every property got one.
fn agrees(
    system: &System,
    strategy: WordStrategy,
    depth: Option<usize>,
    depths: &[Option<usize>],
) -> bool {
    let options = Options {
        engine: Engine::Only(Strategy::Word(strategy)),
        jobs: NonZeroUsize::MIN,
        visibility_threshold: 3,
        depth,
        ..Options::default()
    };
    let outcomes = check_for_a_while(system, &options);
    for (property, (outcome, &expected)) in outcomes.iter().zip(depths).enumerate() {
        match outcome.as_ref().map(|outcome| &outcome.verdict) {
            None => assert!(
                strategy != WordStrategy::Bmc || expected.is_none_or(|step| Some(step) > depth)
            ),
            Some(Verdict::Safe { certificate, .. }) => {
                assert_eq!(expected, None, "{strategy:?}");
                assert_certifies(system, property, certificate);
            }
            Some(Verdict::Unsafe(trace)) => {
                let step = trace.steps.len() - 1;
                assert!(
                    expected.is_some_and(|shortest| shortest <= step),
                    "{strategy:?}"
                );
            }
            Some(Verdict::Fault(reason)) => panic!("{strategy:?}: {reason}"),
            Some(_) => panic!("{strategy:?} gave a verdict about liveness"),
        }
    }
    outcomes.iter().all(Option::is_some)
}

/// With a `limit` on the depth, for states that are infinitely many, a proof may be missed.
fn assert_engines_agree(system: &System, depths: &[Option<usize>], limit: Option<usize>) {
    let terms = &system.terms;
    let has_arrays = terms
        .iter()
        .any(|term| matches!(terms.sort(term), vmt::Sort::Array(_)));
    for strategy in PROVERS {
        // Projection is not exact for every use of an array, and regions need numbers.
        let may_give_up = has_arrays || strategy == WordStrategy::Regions || limit.is_some();
        assert!(
            agrees(system, strategy, limit, depths) || may_give_up,
            "{strategy:?}"
        );
    }
    for strategy in [
        WordStrategy::Bmc,
        WordStrategy::Induction,
        WordStrategy::Prophecy,
    ] {
        agrees(system, strategy, Some(6), depths);
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn engines_agree_with_brute_force(seed: u64, size in 0..=MAX_SIZE) {
        let system = vmt::random::system(seed, size);
        assert_engines_agree(&system, &brute_force(&system), None);
    }

    #[test]
    fn engines_agree_with_the_relation(seed: u64, size in 0..=MAX_SIZE) {
        let model = relational_vmt(seed, size);
        let system = vmt::read(model.text.as_bytes(), Format::Vmt).unwrap();
        assert_engines_agree(&system, &model.depths, None);
    }
}
