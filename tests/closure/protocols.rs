//! Whole closures of protocols.

use std::sync::{Arc, Mutex};

use itertools::Itertools;
use latchkey::campaign::closure::{Ledger, close};
use latchkey::campaign::{Budget, Campaign, Coverage, Evidence, Settings, Target};
use latchkey::closure::Outcome;
use latchkey::coherence::protocol::{BUILT_IN, Protocol};
use latchkey::coherence::simulator::{Machine, Turn};
use latchkey::control::Control;

use super::{MSI, exhaustively_met, filled, loose};

/// Closes a campaign of a few tests, and checks that every test hits what it is said to.
fn closed(
    protocol: &Protocol,
    machine: Machine,
    [cores, tests, length]: [usize; 3],
) -> (Campaign, Ledger) {
    let mut settings = Settings {
        machine,
        cores,
        director: "random".to_owned(),
        ..Settings::default()
    };
    settings.space.operations = Some(length);
    let budget = Budget {
        tests,
        failures: 1,
        ..Budget::ENDLESS
    };
    let mut campaign =
        Campaign::new(settings, Arc::new(Target::Protocol(protocol.clone()))).unwrap();
    let ledger = Mutex::new(Ledger::new(protocol.pairs.len()));
    close(
        &mut campaign,
        budget,
        true,
        &ledger,
        &Control::default(),
        |it| it.step(budget),
    );
    let ledger = ledger.into_inner().unwrap();
    assert_eq!(ledger.contradictions, [0; 0]);
    for (number, test) in ledger.tests.iter().enumerate() {
        let mut coverage = Coverage::new(protocol);
        test.test.validate().unwrap();
        test.run(protocol, &mut coverage);
        let mut own = ledger
            .outcomes
            .iter()
            .positions(|outcome| outcome.test() == Some(number));
        assert!(own.all(|pair| coverage.hits(pair) > 0));
    }
    (campaign, ledger)
}

fn assert_equals_exhaustive_search(protocol: &Protocol, cores: usize) {
    let (_, ledger) = closed(protocol, loose(protocol), [cores, 8, 16 * cores]);
    let open = ledger
        .open()
        .into_iter()
        .map(|pair| protocol.pair_names(pair))
        .collect_vec();
    assert!(open.is_empty(), "{open:?}");
    let hit = ledger
        .outcomes
        .iter()
        .positions(|outcome| outcome.test().is_some());
    assert_eq!(hit.collect_vec(), exhaustively_met(protocol, cores));
    assert!(ledger.counts().directed > 0);
    println!("{} with {cores} cores: {}", protocol.name, ledger.counts());
}

#[test]
fn the_classification_is_that_of_exhaustive_search() {
    assert_equals_exhaustive_search(&Protocol::load("moesi2", None).unwrap(), 2);
    for cores in 2..=3 {
        assert_equals_exhaustive_search(&Protocol::parse(&filled(MSI, " : stall")).unwrap(), cores);
    }
}

#[test]
#[ignore = "takes minutes"]
fn so_it_is_for_larger_machines() {
    assert_equals_exhaustive_search(&Protocol::load("mesi3", None).unwrap(), 2);
    assert_equals_exhaustive_search(&Protocol::load("moesi2", None).unwrap(), 3);
}

#[test]
fn the_built_in_protocols_close_and_dead_pairs_leave_the_reward() {
    for (name, _) in BUILT_IN {
        let protocol = Protocol::load(name, None).unwrap();
        let (campaign, ledger) = closed(&protocol, Machine::default(), [8, 64, 1024]);
        assert_eq!(ledger.open(), [0; 0], "{name}");
        let is_dead = |outcome: &Outcome| matches!(outcome, Outcome::Unreachable(_));
        let excluded = campaign
            .progress()
            .points
            .iter()
            .map(|point| point.is_excluded);
        assert!(excluded.eq(ledger.outcomes.iter().map(is_dead)));
        assert_eq!(
            ledger.counts().unreachable,
            if name == "mesi3" { 31 } else { 0 }
        );
    }
}

#[test]
fn a_seeded_check_finds_a_failure_that_the_tests_did_not() {
    let protocol = Protocol::load("mesi3", Some("recall-after-writeback-race")).unwrap();
    let (campaign, _) = closed(&protocol, Machine::default(), [8, 32, 128]);
    let Evidence::Saved(saved) = campaign.report().failures[0].evidence.clone() else {
        panic!("the failure is a saved test");
    };
    assert!(saved.direction.is_some());
    let failure = saved.run(&protocol, &mut ()).failure.unwrap();
    assert!(
        failure
            .description
            .ends_with("in state II, and no row for Recall")
    );
    assert_eq!(
        saved
            .run(&Protocol::load("mesi3", None).unwrap(), &mut ())
            .failure,
        None
    );
}

#[test]
fn no_schedule_makes_a_correct_protocol_fail() {
    let protocol = Protocol::load("moesi2", None).unwrap();
    let (_, ledger) = closed(&protocol, Machine::default(), [4, 2, 64]);
    let mut random = fastrand::Rng::with_seed(0);
    for mut saved in ledger
        .tests
        .into_iter()
        .filter(|test| test.direction.is_some())
    {
        let schedule = &mut saved.direction.as_mut().unwrap().schedule;
        schedule.extend([Turn::Step(200), Turn::Drain(0)]);
        schedule.extend(std::iter::repeat_n(schedule.clone(), 20).flatten());
        random.shuffle(schedule);
        let run = saved.run(&protocol, &mut ());
        assert_eq!(
            (run.failure, run.operations),
            (None, saved.test.length() as u64)
        );
    }
}
