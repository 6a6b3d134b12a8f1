//! Every liveness engine against explicit search, and against the meaning of formulas.

use latchkey::explicit;
use latchkey::portfolio::{Engine, Method, Options, Verdict, check};
use proptest::prelude::*;
use vmt::random::MAX_SIZE;
use vmt::{Operator, Property, PropertyKind, Sort, Step, System, Trace, Value};

use crate::generate::{Future, formula, model};
use crate::meaning::violates;

const COMPLETE: [Engine; 8] = [
    Engine::Auto,
    Engine::Live,
    Engine::Ic3,
    Engine::OnlyLive(Method::KLiveness),
    Engine::OnlyLive(Method::LivenessToSafety),
    Engine::OnlyLive(Method::Rlive),
    Engine::OnlyLive(Method::InternalSignals),
    Engine::OnlyLive(Method::Diagrams),
];

pub fn config() -> ProptestConfig {
    crate::cases::seeded(64)
}

/// For each property that is decided: whether it is violated. Lassos and warnings are checked.
fn run(system: &System, options: &Options, has_fair_run: bool) -> Vec<Option<bool>> {
    let outcomes = check(system, options).unwrap();
    let pairs = outcomes.into_iter().zip(&system.properties);
    let answers = pairs.map(|(outcome, property)| match outcome?.verdict {
        Verdict::Lasso(trace, start) => {
            assert!(
                violates(system, &property.kind, &trace, start),
                "{options:?}"
            );
            Some(true)
        }
        Verdict::Unsafe(_) => Some(true),
        Verdict::Fault(reason) => panic!("{options:?}: {reason}"),
        Verdict::Exhausted { vacuous } => {
            assert!(vacuous.is_none() || !has_fair_run, "{options:?}");
            Some(false)
        }
        _ => Some(false),
    });
    answers.collect()
}

/// The model with one run, on which `step` counts up to `length` and goes back to `loop_start`.
fn single_run(length: u64, loop_start: u64) -> (System, Trace) {
    let (mut system, sort) = (System::default(), Sort::BitVector(8));
    let step = system.add_state("step", sort);
    let terms = &mut system.terms;
    let [zero, one, last, back] = [0, 1, length - 1, loop_start].map(|it| terms.bit_vector(8, it));
    let (is_last, later) = (
        terms.equal(step, last),
        terms.build(Operator::BitAdd, &[step, one]),
    );
    system.states[0].init = Some(zero);
    system.states[0].next = Some(terms.ite(is_last, back, later));
    let steps = (0..length).chain([loop_start]).map(|number| Step {
        states: vec![Value::from_number(sort, number)],
        inputs: Vec::new(),
    });
    let steps = steps.collect();
    (system, Trace { steps })
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn engines_agree_with_explicit_search(seed: u64, size in 0..=MAX_SIZE, jobs in 1..4usize, simplify: bool) {
        let system = model(seed, size);
        let jobs = jobs.try_into().unwrap();
        let options = explicit::Options { jobs: 1.try_into().unwrap(), ..Default::default() };
        let report = explicit::check(&explicit::Model::from_system(&system).unwrap(), &options);
        let verdicts = report.unwrap().verdicts;
        let is_violated = |verdict: &Option<explicit::Verdict>| match verdict.as_ref().unwrap() {
            explicit::Verdict::Fault(reason) => panic!("{reason}"),
            verdict => Some(matches!(verdict, explicit::Verdict::Unsafe { .. })),
        };
        let expected: Vec<Option<bool>> = verdicts.iter().map(is_violated).collect();
        let has_fair_run = !matches!(verdicts[0], Some(explicit::Verdict::Safe { vacuous: Some(_) }));
        let run = |engine, depth| {
            run(&system, &Options { engine, depth, jobs, simplify, ..Options::default() }, has_fair_run)
        };
        for engine in COMPLETE {
            prop_assert_eq!(&run(engine, None), &expected, "{:?}", engine);
        }
        let is_violated = expected[0] == Some(true);
        for method in [Method::Bmc, Method::LeapingBmc] {
            let depth = if is_violated { 1000 } else { 8 };
            let found = run(Engine::OnlyLive(method), Some(depth))[0];
            // The facts that a leaping search starts from may be a proof by themselves.
            let is_settled = method == Method::LeapingBmc && found == expected[0];
            prop_assert!(is_settled || found == is_violated.then_some(true), "{:?}", method);
        }
        let simulated = run(Engine::OnlyLive(Method::Simulation), Some(16))[0];
        prop_assert!(simulated.is_none() || simulated == expected[0]);
    }

    #[test]
    fn the_tableau_gives_any_mix_of_past_and_future_its_meaning(seed: u64, length in 1..7u64, depth in 1..=4usize) {
        let mut random = fastrand::Rng::with_seed(seed);
        let loop_start = random.u64(..length);
        let (mut system, trace) = single_run(length, loop_start);
        let (terms, step) = (&mut system.terms, system.states[0].variable);
        let atoms = [0, 1, 2].map(|_| {
            let truths = terms.bit_vector(8, random.u64(..256));
            let shifted = terms.build(Operator::LogicalShiftRight, &[truths, step]);
            terms.bit(shifted, 0)
        });
        let formula = formula(&mut random, terms, &atoms, Future::Anywhere, depth);
        let kinds = [formula, terms.not(formula)].map(PropertyKind::Temporal);
        let is_false = violates(&system, &kinds[0], &trace, loop_start as usize);
        system.properties = kinds.map(|kind| Property { name: String::new(), kind }).into();
        let options = Options { engine: Engine::Live, ..Options::default() };
        prop_assert_eq!(run(&system, &options, true), [Some(is_false), Some(!is_false)]);
    }
}
