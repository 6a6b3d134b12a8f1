//! Exhaustive checks of the built-in protocols, of their faults, and of small broken protocols.

use std::num::NonZeroUsize;

use latchkey::coherence::encoding::{Configuration, Encoding, Replacement, Requirement};
use latchkey::coherence::exhaustive::{Check, Judgement, Searches};
use latchkey::coherence::protocol::{BUILT_IN, Protocol};
use latchkey::portfolio::{self, Engine, Options, Verdict};

use super::format::example;

/// The requirements that are violated, and the number that hold.
fn check(protocol: &Protocol, configuration: Configuration) -> (Vec<Requirement>, usize) {
    let (mut violated, mut holding) = (Vec::new(), 0);
    let check = Check {
        protocol,
        configuration,
        jobs: NonZeroUsize::MIN,
        liveness: true,
        searches: &Searches::default(),
    };
    check.run(|requirement, judgement| match judgement {
        Judgement::Holds => holding += 1,
        Judgement::Violated(_) => violated.push(requirement),
        Judgement::Undecided(..) => {}
        Judgement::Fault(reason) => panic!("{reason}"),
    });
    (violated, holding)
}

#[test]
fn the_built_in_protocols_meet_every_requirement() {
    for (name, _) in BUILT_IN {
        let protocol = Protocol::load(name, None).unwrap();
        assert_eq!(
            check(&protocol, Configuration::default()),
            (vec![], 6),
            "{name}"
        );
    }
}

#[test]
fn every_fault_is_found_with_two_cores() {
    for (name, _) in BUILT_IN {
        let correct = Protocol::load(name, None).unwrap();
        for fault in correct.fault_names() {
            let (violated, _) = check(
                &correct.with_fault(fault).unwrap(),
                Configuration::default(),
            );
            assert!(!violated.is_empty(), "{fault}");
            assert_eq!(violated == [Requirement::Service], fault == "endless-retry");
        }
    }
}

#[test]
fn lines_can_compete_for_room() {
    let configuration = Configuration {
        addresses: 2,
        replacement: Replacement::Conflict,
        ..Configuration::default()
    };
    assert_eq!(
        check(&Protocol::parse(example()).unwrap(), configuration),
        (vec![], 6)
    );
    let clinging = example().replace("-> MI : send Put to Home", ": stall");
    let (violated, _) = check(&Protocol::parse(&clinging).unwrap(), configuration);
    assert_eq!(violated, [Requirement::NoDeadlock]);
}

#[test]
fn nothing_is_said_to_hold_once_a_queue_overflows() {
    let configuration = Configuration {
        ordered_bound: 1,
        ..Configuration::default()
    };
    let protocol = Protocol::parse(example()).unwrap();
    assert_eq!(check(&protocol, configuration), (vec![], 0));
    let faulty = protocol.with_fault("put-loses-data").unwrap();
    assert_eq!(
        check(&faulty, configuration),
        (vec![Requirement::DataValue], 0)
    );
}

#[test]
fn ic3_agrees() {
    let options = Options {
        engine: Engine::Ic3,
        jobs: NonZeroUsize::MIN,
        ..Options::default()
    };
    let verdicts = |protocol: &Protocol| {
        let system = Encoding::safety(protocol, Configuration::default())
            .program
            .lower();
        let outcomes = portfolio::check(&system, &options).unwrap().into_iter();
        let is_safe = outcomes.map(|it| matches!(it.unwrap().verdict, Verdict::Safe { .. }));
        is_safe.collect::<Vec<_>>()
    };
    let protocol = Protocol::parse(example()).unwrap();
    assert_eq!(verdicts(&protocol), [true; 5]);
    let faulty = protocol.with_fault("put-loses-data").unwrap();
    assert_eq!(verdicts(&faulty), [true, false, true, true, true]);
}
