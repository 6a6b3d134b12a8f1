//! Verdicts, counts and traces do not depend on how the states are spread.

use std::num::NonZeroUsize;

use fastrand::Rng;
use latchkey::explicit::{Model, Options, Partitioning, Report, Tuning, Verdict, check};
use vmt::{Format, Property, PropertyKind, Term};

use crate::generate::{self, cases, pick};
use crate::{check_all, counters, model, options};

/// By property: nothing if it holds, the length of its trace, or zero for a lasso. All have been
/// replayed.
fn outcomes(report: &Report) -> Vec<Option<usize>> {
    let outcome = |verdict: &Option<Verdict>| match verdict {
        Some(Verdict::Safe { .. }) => None,
        Some(Verdict::Unsafe { trace, loop_start }) => {
            Some(loop_start.map_or(trace.steps.len(), |_| 0))
        }
        other => panic!("no verdict: {other:?}"),
    };
    report.verdicts.iter().map(outcome).collect()
}

/// Compares one machine with a random cluster, and returns the leader's report.
fn compare(model: &Model, exhaustive: bool, random: &mut Rng, context: &str) -> Report {
    let alone = check(model, &options(1, exhaustive)).unwrap();
    let ranks = random.usize(2..6);
    let components = alone.statistics.component_states().len();
    let weights = (0..components).map(|_| random.u64(..4)).collect();
    let partitions = [
        Partitioning::Local,
        Partitioning::Hash,
        Partitioning::Even,
        Partitioning::Measured,
        Partitioning::Weighted(weights),
    ];
    let tuning = Tuning {
        partition: Some(pick(random, &partitions)),
        buffer_bytes: NonZeroUsize::new(pick(random, &[0, 1, 100, 4096])),
        ranks: NonZeroUsize::new(ranks - random.usize(..4) / 3),
        ..Tuning::default()
    };
    let options = Options {
        seed: random.u64(..),
        ..options(random.usize(1..4), exhaustive)
    };
    let reports = check_all(model, &options, ranks, &tuning);
    let mut reports: Vec<Report> = reports.into_iter().map(Result::unwrap).collect();
    for report in &reports {
        assert_eq!(outcomes(report), outcomes(&alone), "{tuning:?}\n{context}");
        if exhaustive {
            let counts =
                |it: &Report| (it.states, it.transitions, it.statistics.component_states());
            assert_eq!(counts(report), counts(&alone), "{tuning:?}\n{context}");
            assert_eq!(report.notices, alone.notices);
        }
    }
    reports.swap_remove(0)
}

/// The same model, with copies of its variables that spread a state over several words.
fn widened(text: &str) -> String {
    let copy = |position: usize| format!("w[{position}] = {} * 9000, ", ["g", "v"][position % 2]);
    let copies: String = (0..9).map(copy).collect();
    format!(
        "int w[9]; {}",
        text.replace("effect ", &format!("effect {copies}"))
    )
}

#[test]
fn ranks_agree_with_one_machine_on_random_products() {
    let (mut lassos, mut proofs, mut wide) = (0, 0, 0);
    for (seed, mut random) in cases(50) {
        let mut text = generate::model(&mut random, true);
        if seed % 2 == 0 {
            text = widened(&text);
        }
        let mut program = vmt::Dve::read(text.as_bytes()).unwrap().finish(false);
        program.weak_fairness = seed % 3 == 0;
        let report = compare(
            &Model::from_program(program),
            seed % 5 > 0,
            &mut random,
            &text,
        );
        *if outcomes(&report)[0].is_some() {
            &mut lassos
        } else {
            &mut proofs
        } += 1;
        wide += usize::from(report.statistics.state_bytes > 8);
    }
    assert!(
        lassos > 5 && proofs > 5 && wide > 5,
        "{lassos} {proofs} {wide}"
    );
}

#[test]
fn ranks_agree_on_formulas_and_deadlocks_under_reduction() {
    for (seed, mut random) in cases(16) {
        let mut text = generate::loose_model(&mut random);
        if seed % 3 == 0 {
            text = widened(&text);
        }
        let mut dve = vmt::Dve::read(text.as_bytes()).unwrap();
        let atom = |_| dve.condition(&generate::observation(&mut random)).unwrap();
        let atoms: [Term; 2] = std::array::from_fn(atom);
        dve.forbid_deadlock();
        let mut program = dve.finish(false);
        for name in ["first", "second"] {
            let temporal = &generate::FUTURE[1..];
            let formula = generate::formula(&mut random, &mut program.terms, &atoms, temporal, 3);
            let (name, kind) = (name.into(), PropertyKind::Temporal(formula));
            program.properties.push(Property { name, kind });
        }
        compare(
            &Model::from_program(program),
            seed % 4 == 0,
            &mut random,
            &text,
        );
    }
}

#[test]
fn ranks_agree_on_a_circuit_with_inputs() {
    let text = "1 sort bitvec 1\n2 sort bitvec 6\n3 zero 2\n4 state 2 sum\n5 init 2 4 3\n\
        6 sort bitvec 2\n7 input 6 step\n8 uext 2 7 4\n9 add 2 4 8\n10 next 2 4 9\n\
        11 redand 1 4\n12 bad 11 full\n13 justice 1 11 often\n";
    let system = vmt::read(text.as_bytes(), Format::Btor2).unwrap();
    let model = Model::from_system(&system).unwrap();
    for (seed, mut random) in cases(4) {
        let report = compare(&model, seed % 2 == 0, &mut random, text);
        assert_eq!(outcomes(&report), [Some(22), Some(0)]);
    }
}

#[test]
fn ranks_agree_on_products_large_enough_for_their_threads() {
    for (seed, mut random) in cases(6) {
        let (is_wide, wraps) = (seed % 2 == 0, seed % 3 > 0);
        let text = counters(6, 6, is_wide, wraps);
        let report = compare(&model(&text), seed % 6 < 4, &mut random, &text);
        assert_eq!(outcomes(&report)[0].is_some(), wraps);
    }
}

/// All 600 states of a long tail survive OWCTY and accept, yet only the loop before it is a cycle.
#[test]
fn a_small_cycle_is_found_above_many_survivors() {
    let text = "int n; byte m; process P { state a, b, tail; init a; trans a -> b {}, b -> a {},
            a -> tail {}, tail -> tail { guard n < 30; effect n = n + 1; },
            tail -> tail { guard m < 20; effect m = m + 1; }; }
        process Claim { state q; init q; accept q; trans q -> q { guard P.a or P.b or n < 30 or m < 20; }; }
        system async property Claim;";
    for (_, mut random) in cases(4) {
        let report = compare(&model(text), true, &mut random, text);
        let Some(Verdict::Unsafe { trace, loop_start }) = &report.verdicts[0] else {
            panic!("there is a cycle");
        };
        assert_eq!((trace.steps.len(), *loop_start), (3, Some(0)));
    }
}
