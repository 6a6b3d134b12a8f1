//! OWCTY, the depth-first search, the reduction and the store, against the reference and IC3.

use latchkey::explicit::{Model, Verdict, check};
use latchkey::{ltl, portfolio};
use vmt::{Property, PropertyKind, Term};

use crate::reference::explore;
use crate::{cases, generate, options, read, run, violations};

#[test]
fn owcty_agrees_with_a_search_for_components() {
    let mut answers = [0, 0];
    for (seed, mut random) in cases(150) {
        let text = generate::model(&mut random, true);
        let mut program = read(&text).finish(false);
        program.weak_fairness = seed % 3 == 0;
        let reference = explore(&program, program.claim.as_ref());
        let mut expected = vec![reference.has_accepting_cycle];
        expected.extend(reference.depths.iter().map(Option::is_some));
        let report = run(&program, random.usize(1..4), true);
        assert_eq!(violations(&report), expected, "{text}");
        if !program.weak_fairness {
            let counts = (reference.states, reference.transitions);
            assert_eq!((report.states, report.transitions), counts, "{text}");
        }
        answers[usize::from(expected[0])] += 1;
    }
    assert!(answers.iter().all(|&count| count > 20), "{answers:?}");
}

#[test]
fn formulas_have_one_verdict_with_and_without_reduction() {
    let mut reduced = 0;
    for (seed, mut random) in cases(300) {
        let text = match seed % 3 {
            0 => generate::model(&mut random, false),
            _ => generate::loose_model(&mut random),
        };
        let mut dve = read(&text);
        let mut atom = |_| dve.condition(&generate::observation(&mut random)).unwrap();
        let atoms: [Term; 2] = std::array::from_fn(&mut atom);
        dve.forbid_deadlock();
        let mut program = dve.finish(false);
        program.weak_fairness = seed % 5 == 0;
        let temporal = &generate::FUTURE[usize::from(seed % 4 != 0)..];
        let formula = generate::formula(&mut random, &mut program.terms, &atoms, temporal, 3);
        let negation = program.terms.not(formula);
        let claim = ltl::translate(&program.terms, negation).unwrap();
        let claim = claim.to_claim("", &mut program.terms);
        let mut expected: Vec<bool> = explore(&program, None)
            .depths
            .iter()
            .map(Option::is_some)
            .collect();
        expected.push(explore(&program, Some(&claim)).has_accepting_cycle);
        let (name, kind) = ("formula".into(), PropertyKind::Temporal(formula));
        program.properties.push(Property { name, kind });
        let [full, quick] = [true, false].map(|exhaustive| run(&program, 2, exhaustive));
        assert_eq!(violations(&full), expected, "{seed}\n{text}");
        assert_eq!(violations(&quick), expected, "{seed}\n{text}");
        reduced += usize::from(quick.states < full.states && !expected[expected.len() - 1]);
    }
    assert!(reduced > 3, "only {reduced} models were reduced");
}

#[test]
fn reachability_agrees_with_ic3_and_finds_shortest_traces() {
    for (_, mut random) in cases(40) {
        let text = generate::model(&mut random, false);
        let mut dve = read(&text);
        dve.forbid_deadlock();
        let program = dve.finish(true);
        let depth = |verdict: &Option<Verdict>| match verdict {
            Some(Verdict::Unsafe { trace, .. }) => Some(trace.steps.len() - 1),
            _ => None,
        };
        let depths: Vec<_> = run(&program, 2, true).verdicts.iter().map(depth).collect();
        assert_eq!(depths, explore(&program, None).depths, "{text}");
        let ic3 = portfolio::Options {
            engine: portfolio::Engine::Ic3,
            ..Default::default()
        };
        let is_violated = |outcome: Option<portfolio::Outcome>| match outcome.unwrap().verdict {
            portfolio::Verdict::Safe { .. } => false,
            portfolio::Verdict::Unsafe(_) => true,
            _ => panic!("IC3 has no verdict on\n{text}"),
        };
        let outcomes = portfolio::check(&program.lower(), &ic3).unwrap();
        let expected: Vec<bool> = outcomes.into_iter().map(is_violated).collect();
        assert_eq!(violations(&run(&program, 2, false)), expected, "{text}");
    }
}

/// Independent counters that each take `size` values, and that fill several words between them.
fn counters(count: usize, size: u32, wraps: bool, property: &str) -> String {
    let again = if wraps {
        format!(", s -> s {{ guard n == {size} - 1; effect n = 0, w[0] = 0, w[1] = 0, w[2] = 0; }}")
    } else {
        String::new()
    };
    let process = |number| {
        format!(
            "process P{number} {{ int n, w[3]; state s; init s; trans s -> s {{ guard n < {size} - 1;
               effect n = n + 1, w[0] = w[0] + 700, w[1] = w[1] - w[0], w[2] = w[0] ^ w[1]; }}{again}; }}\n"
        )
    };
    (0..count).map(process).collect::<String>() + property
}

#[test]
fn the_store_is_exact_as_it_grows_under_any_number_of_threads() {
    for (count, size) in [(5, 10), (2, 300)] {
        let program = read(&counters(count, size, true, "system async;")).finish(false);
        let states = u64::from(size).pow(count as u32);
        for jobs in [1, 2, 8] {
            let report = run(&program, jobs, true);
            assert_eq!(
                (report.states, report.transitions),
                (states, states * count as u64)
            );
        }
    }
}

#[test]
fn large_products_have_one_verdict_under_any_number_of_threads() {
    let property = "process Claim { state a, b; init a; accept b; trans a -> b {},
        b -> a { guard P0->n + P1->n + P2->n + P3->n + P4->n < 35; }; } system async property Claim;";
    for (wraps, jobs, exhaustive) in [
        (false, 1, true),
        (false, 8, false),
        (true, 3, true),
        (true, 2, false),
    ] {
        let program = read(&counters(5, 8, wraps, property)).finish(false);
        assert_eq!(violations(&run(&program, jobs, exhaustive)), [wraps, false]);
    }
}

#[test]
fn a_state_may_have_more_predecessors_than_its_counter_holds() {
    for (ending, has_cycle) in [("", false), (", join -> fan {}", true)] {
        let text = format!(
            "int n; process P {{ state fan, join, end; init fan; trans
               fan -> fan {{ guard n < 700; effect n = n + 1; }}, fan -> join {{ effect n = 0; }},
               join -> end {{}} {ending}; }}
             process Claim {{ state q; init q; accept q; trans q -> q {{ guard not P.end; }}; }}
             system async property Claim;"
        );
        assert_eq!(
            violations(&run(&read(&text).finish(false), 2, true))[0],
            has_cycle
        );
    }
}

#[test]
fn a_depth_limit_leaves_deeper_properties_undecided() {
    let text = "byte n; process P { state s; init s; assert s: n != 5, s: n != 6;
        trans s -> s { guard n < 9; effect n = n + 1; }; } system async;";
    let mut options = options(1, false);
    options.depth = Some(5);
    let report = check(&Model::from_program(read(text).finish(false)), &options).unwrap();
    std::assert_matches!(report.verdicts[..2], [Some(Verdict::Unsafe { .. }), None]);
}
