//! Explicit search of transition systems: inputs, free states, constraints, fairness and the past.

use fastrand::Rng;
use latchkey::explicit::{Error, Model, Verdict, check};
use latchkey::portfolio;
use vmt::{Operator, Property, PropertyKind, Sort, System, Temporal, Term};

use crate::generate::pick;
use crate::{cases, options, violations};

fn gate(random: &mut Rng, system: &mut System, leaves: &[Term]) -> Term {
    let operands = [0, 1].map(|_| {
        let leaf = pick(random, leaves);
        if random.bool() {
            leaf
        } else {
            system.terms.not(leaf)
        }
    });
    system.terms.build(
        pick(random, &[Operator::And, Operator::Or, Operator::Xor]),
        &operands,
    )
}

fn add(system: &mut System, kind: PropertyKind) {
    let name = format!("p{}", system.properties.len());
    system.properties.push(Property { name, kind });
}

fn decide(system: &System) -> latchkey::explicit::Report {
    check(&Model::from_system(system).unwrap(), &options(2, false)).unwrap()
}

#[test]
fn safety_agrees_with_the_symbolic_engines() {
    for (seed, mut random) in cases(100) {
        let mut system = System::default();
        let mut leaves: Vec<Term> = (0..2)
            .map(|_| system.add_input("input", Sort::Bool))
            .collect();
        leaves.extend((0..5).map(|_| system.add_state("state", Sort::Bool)));
        for position in 0..5 {
            let (constant, earlier) = (
                system.terms.boolean(random.bool()),
                pick(&mut random, &leaves[..position + 2]),
            );
            let next = Some(gate(&mut random, &mut system, &leaves));
            let state = &mut system.states[position];
            state.init = pick(
                &mut random,
                &[
                    None,
                    Some(earlier),
                    Some(constant),
                    Some(constant),
                    Some(constant),
                ],
            );
            state.next = next.filter(|_| random.u8(..8) > 0);
        }
        let mut condition =
            |system: &mut System| (random.u8(..3) == 0).then(|| gate(&mut random, system, &leaves));
        let conditions = [0, 1, 2].map(|_| Vec::from_iter(condition(&mut system)));
        [system.initial, system.constraints, system.guards] = conditions;
        for _ in 0..3 {
            let parts = [0, 1, 2].map(|_| gate(&mut random, &mut system, &leaves));
            let bad = system.terms.all(parts);
            add(&mut system, PropertyKind::Bad(bad));
        }
        let outcomes = portfolio::check(&system, &Default::default())
            .unwrap()
            .into_iter();
        let expected: Vec<bool> = outcomes
            .map(|it| matches!(it.unwrap().verdict, portfolio::Verdict::Unsafe(_)))
            .collect();
        assert_eq!(violations(&decide(&system)), expected, "seed {seed}");
    }
}

/// A bit that flips whenever the input `go` is set.
fn toggle() -> (System, Term, Term) {
    let mut system = System::default();
    let (go, bit) = (
        system.add_input("go", Sort::Bool),
        system.add_state("bit", Sort::Bool),
    );
    system.states[0].init = Some(system.terms.boolean(false));
    system.states[0].next = Some(system.terms.xor(bit, go));
    (system, go, bit)
}

#[test]
fn liveness_heeds_fairness_justice_and_the_past() {
    let (mut system, go, bit) = toggle();
    let terms = &mut system.terms;
    let mut temporal =
        |operator, operands: &[Term]| terms.build(Operator::Temporal(operator), operands);
    let sometime = temporal(Temporal::Eventually, &[bit]);
    let (once, yesterday) = (
        temporal(Temporal::Once, &[go]),
        temporal(Temporal::Yesterday, &[go]),
    );
    let since = temporal(Temporal::Since, &[bit, go]);
    let claims = [once, yesterday, since].map(|past| terms.implies(bit, past));
    let always = claims.map(|it| terms.build(Operator::Temporal(Temporal::Always), &[it]));
    for formula in [sometime].into_iter().chain(always) {
        add(&mut system, PropertyKind::Temporal(formula));
    }
    let (off, never) = (system.terms.not(bit), system.terms.boolean(false));
    add(&mut system, PropertyKind::Justice(vec![bit, off]));
    add(&mut system, PropertyKind::Justice(vec![bit, never]));
    assert_eq!(
        violations(&decide(&system)),
        [true, false, true, false, true, false]
    );
    system.fairness.push(go);
    assert_eq!(
        violations(&decide(&system)),
        [false, false, true, false, true, false]
    );
}

#[test]
fn a_run_that_ends_is_no_lasso_and_the_verdict_says_so() {
    let (mut system, go, bit) = toggle();
    system.constraints.push(go);
    system.guards.push(system.terms.not(bit));
    add(&mut system, PropertyKind::Justice(Vec::new()));
    std::assert_matches!(
        decide(&system).verdicts[0],
        Some(Verdict::Safe { vacuous: Some(_) })
    );
}

#[test]
fn wide_inputs_and_infinite_sorts_are_refused() {
    for (sort, cause) in [
        (Sort::BitVector(17), "at most 16 free bits"),
        (Sort::Integer, "not the sort Int"),
    ] {
        let mut system = System::default();
        let input = system.add_input("input", sort);
        let bad = system.terms.equal(input, input);
        add(&mut system, PropertyKind::Bad(bad));
        assert!(
            matches!(Model::from_system(&system), Err(Error::Unsupported(it)) if it.contains(cause))
        );
    }
}
