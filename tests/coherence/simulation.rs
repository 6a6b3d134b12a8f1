//! The simulator on correct protocols, on faulty ones, and on litmus tests.

use latchkey::campaign::Coverage;
use latchkey::coherence::protocol::{BUILT_IN, Protocol};
use latchkey::coherence::sequence::Sequence;
use latchkey::coherence::shrink::shrink;
use latchkey::coherence::simulator::{CoreModel, Machine, Observer, Run, simulate};
use latchkey::coherence::test::Operation::{self, Atomic, Fence, Load, Store};
use latchkey::coherence::test::Test;

use super::{cramped, mixed_test};

/// The setting of one of a series of short tests on cramped machines.
fn stress(protocol: &Protocol, seed: u64) -> (Machine, Test) {
    let (variables, cores) = (2 + seed as usize % 4, 3 + seed as usize % 3);
    let test = mixed_test(300, variables, cores, seed);
    (cramped(protocol, CoreModel::Tso, seed), test)
}

fn run_stress(protocol: &Protocol, seed: u64, observer: &mut impl Observer) -> Run {
    let (machine, test) = stress(protocol, seed);
    simulate(protocol, &machine, &test, seed, observer)
}

#[test]
fn correct_protocols_raise_no_alarm_and_perform_every_operation() {
    for (name, _) in BUILT_IN {
        let protocol = Protocol::load(name, None).unwrap();
        for (cores, seed) in [1, 2, 8, 33, 64].into_iter().cycle().zip(0..40) {
            let model = [CoreModel::Sc, CoreModel::Tso][seed as usize % 2];
            let test = mixed_test(1000, 6, cores, seed);
            let run = simulate(
                &protocol,
                &cramped(&protocol, model, seed),
                &test,
                seed,
                &mut (),
            );
            assert_eq!(run.failure, None, "{name}, seed {seed}");
            let accesses = test.operations().filter(|(_, one)| *one != Fence);
            assert_eq!(run.operations, accesses.count() as u64);
        }
    }
}

#[test]
fn short_tests_meet_all_but_the_rarest_pairs() {
    for (name, _) in BUILT_IN {
        let protocol = Protocol::load(name, None).unwrap();
        let mut coverage = Coverage::new(&protocol);
        for seed in 0..2000 {
            assert_eq!(run_stress(&protocol, seed, &mut coverage).failure, None);
        }
        let missed = (0..protocol.pairs.len()).filter(|&pair| coverage.hits(pair) == 0);
        let missed: Vec<_> = missed.map(|pair| protocol.pair_names(pair)).collect();
        assert!(
            missed.len() <= protocol.pairs.len() / 25,
            "{name}: {missed:?}"
        );
    }
}

#[test]
fn a_seed_reproduces_a_run() {
    let protocol = Protocol::load("mesi3", None).unwrap();
    let (machine, test) = stress(&protocol, 0);
    let [first, again, other] = [1, 1, 2].map(|seed| {
        let mut sequence = Sequence::new(&protocol);
        let run = simulate(&protocol, &machine, &test, seed, &mut sequence);
        format!("{run:?} {:?}", sequence.entries)
    });
    assert_eq!(first, again);
    assert_ne!(first, other);
}

#[test]
fn every_fault_is_found() {
    for (name, _) in BUILT_IN {
        let correct = Protocol::load(name, None).unwrap();
        for fault in correct.fault_names() {
            let protocol = correct.with_fault(fault).unwrap();
            let fails = |seed| run_stress(&protocol, seed, &mut ()).failure.is_some();
            assert!((0..20_000).any(fails), "{fault}");
        }
    }
}

#[test]
fn a_failure_shrinks_to_a_few_operations() {
    let protocol = Protocol::load("mesi3", Some("upgrade-invalidation-skips-l1")).unwrap();
    let failure = |seed| Some((seed, run_stress(&protocol, seed, &mut ()).failure?.kind));
    let (seed, kind) = (0..1000).find_map(failure).unwrap();
    let (machine, test) = stress(&protocol, seed);
    let (test, seed) = shrink(&protocol, &machine, test, seed, kind);
    assert!(test.length() <= 8, "{test:?}");
    let run = simulate(&protocol, &machine, &test, seed, &mut ());
    assert_eq!(run.failure.unwrap().kind, kind);
}

/// Whether some run of a litmus test has each of these operations read each of these values.
fn shows(model: CoreModel, threads: &[&[Operation]], outcome: &[(usize, u32)]) -> bool {
    let protocol = Protocol::load("mesi3", None).unwrap();
    let machine = Machine {
        model,
        ..Machine::default()
    };
    let test = Test {
        addresses: vec![0, 64],
        threads: threads.iter().map(|thread| thread.to_vec()).collect(),
    };
    (0..2000).any(|seed| {
        let run = simulate(&protocol, &machine, &test, seed, &mut ());
        assert_eq!(run.failure, None);
        outcome
            .iter()
            .all(|&(load, value)| run.values[load] == value)
    })
}

#[test]
fn only_store_buffers_reorder_and_only_loads_before_stores() {
    use CoreModel::{Sc, Tso};
    let buffering: [&[_]; 2] = [&[Store(0), Load(1)], &[Store(1), Load(0)]];
    assert!(shows(Tso, &buffering, &[(1, 0), (3, 0)]));
    assert!(!shows(Sc, &buffering, &[(1, 0), (3, 0)]));
    let fenced: [&[_]; 2] = [&[Store(0), Fence, Load(1)], &[Atomic(1), Load(0)]];
    assert!(!shows(Tso, &fenced, &[(2, 0), (4, 0)]));
    let passing: [&[_]; 2] = [&[Store(0), Store(1)], &[Load(1), Load(0)]];
    assert!(shows(Tso, &passing, &[(2, 2), (3, 1)]));
    assert!(!shows(Tso, &passing, &[(2, 2), (3, 0)]));
}
