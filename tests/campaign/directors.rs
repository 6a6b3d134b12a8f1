//! Every director is reproducible, and the published ones do what their papers say.

use itertools::Itertools;
use latchkey::campaign::classes::classes;
use latchkey::campaign::{Campaign, Outcome, PointSet, Program, Settings, directors};
use latchkey::coherence::protocol::Protocol;
use proptest::prelude::*;

use super::{campaign, run_until, settings};

fn ledger(campaign: &Campaign) -> serde_json::Value {
    serde_json::json!(*campaign.report())
}

/// The names of the first choices, in the whole space.
fn first_choices(director: &str, tests: usize) -> Vec<String> {
    let mut settings = settings(director);
    (settings.cores, settings.space.operations) = (2, None);
    let mut campaign = campaign(settings);
    run_until(&mut campaign, tests);
    let plans = campaign.tests().iter();
    plans.map(|plan| plan.choice.name.clone()).collect()
}

#[test]
fn neither_threads_nor_resuming_change_any_director() {
    for entry in directors::ALL {
        // The first stop is inside a batch, and McVerSi has begun to breed by then.
        let begin = |is_parallel| {
            let mut campaign = campaign(settings(entry.name));
            campaign.is_parallel = is_parallel;
            run_until(&mut campaign, 20);
            campaign.exclude(100..200);
            campaign.add("directed", Outcome::default());
            run_until(&mut campaign, 110);
            campaign
        };
        let mut whole = begin(false);
        let mut resumed = campaign(settings(entry.name));
        *resumed.report() = serde_json::from_value(ledger(&begin(true))).unwrap();
        resumed.catch_up().unwrap();
        run_until(&mut whole, 130);
        run_until(&mut resumed, 130);
        assert_eq!(ledger(&whole), ledger(&resumed), "{}", entry.name);
        assert_eq!(resumed.tests().len(), 129);
    }
}

#[test]
fn every_director_keeps_to_what_is_fixed() {
    for entry in directors::ALL {
        let mut settings = settings(entry.name);
        (settings.space.variables, settings.space.sets) = (Some(6), Some(3));
        let mut campaign = campaign(settings);
        run_until(&mut campaign, 12);
        for plan in campaign.tests() {
            let test = plan.test(4, 4096);
            let sets = test.addresses.iter().map(|address| address / 64 % 4096);
            let shape = (test.length(), test.addresses.len(), sets.unique().count());
            assert_eq!(shape, (48, 6, 3), "{}", entry.name);
        }
    }
}

#[test]
fn sca_alternates_and_visits_each_point_once() {
    let choices = first_choices("sca", 100);
    let start = [(128, 1), (4, 4), (64, 1), (4, 2), (32, 1), (8, 8), (16, 1)];
    assert_eq!(
        choices[..7],
        start.map(|(s, k)| format!("n=1024 s={s} k={k}"))
    );
    assert!(choices[..99].iter().all_unique());
    assert!(choices[..99].is_sorted_by_key(|name| &name[..6]));
    assert_eq!(choices[99], choices[0]);
}

#[test]
fn htg_starts_short_and_repeats_nothing_until_it_must() {
    let choices = first_choices("htg", 104);
    assert!(choices[..3].iter().all(|name| name.starts_with("n=1024")));
    assert!(choices[..99].iter().all_unique());
}

#[test]
fn mcversi_breeds_from_the_races_that_it_sees() {
    let mut settings = settings("mcversi");
    (settings.space.variables, settings.space.sets) = (Some(8), Some(8));
    let mut campaign = campaign(settings);
    run_until(&mut campaign, 112);
    let report = campaign.report();
    let raced = report.records.iter().filter(|one| !one.racy.is_empty());
    assert!(raced.count() > 50);
    let programs = campaign
        .tests()
        .iter()
        .map(|plan| match &plan.choice.program {
            Program::Written(test) => test.operations().collect_vec(),
            Program::Generated(_) => panic!("it writes its own tests"),
        });
    let programs = programs.collect_vec();
    // The most operations that a test has in common with one earlier test.
    let likeness = |test: usize| {
        let shared = |other: &Vec<_>| {
            programs[test]
                .iter()
                .filter(|&it| other.contains(it))
                .count()
        };
        programs[..96].iter().map(shared).max().unwrap()
    };
    let [founders, children] = [96..104, 104..112].map(|tests| tests.map(likeness).sum::<usize>());
    assert!(children > founders + 40, "{founders}, {children}");
}

#[test]
fn coverage_stalls_once_every_point_is_excluded() {
    let mut campaign = campaign(Settings {
        batch: 3,
        ..settings("random")
    });
    run_until(&mut campaign, 10);
    campaign.exclude(0..318);
    run_until(&mut campaign, 60);
    assert!(!campaign.has_stalled());
    run_until(&mut campaign, 74);
    assert!(campaign.has_stalled());
}

#[test]
fn a_pair_is_classed_by_the_evictions_that_it_needs() {
    let protocol = Protocol::load("mesi3", None).unwrap();
    let classes = classes(&protocol);
    let class = |names| {
        let pair = (0..classes.len()).find(|&pair| protocol.pair_names(pair) == names);
        classes[pair.unwrap()]
    };
    assert_eq!(class(["L1", "I", "Load"]), 0b00_000);
    assert_eq!(class(["L1", "XI", "Revoke"]), 0b00_101);
    assert_eq!(class(["L2", "MI", "Recall"]), 0b01_111);
    assert_eq!(class(["L3", "S", "Replace"]), 0b10_010);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(0),
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_point_set_is_a_set(points in prop::collection::btree_set(0..200_usize, 0..100)) {
        let set: PointSet = points.iter().rev().copied().collect();
        prop_assert!(set.iter().eq(points.iter().copied()));
        prop_assert!((0..300).all(|point| set.contains(point) == points.contains(&point)));
    }
}
