//! The closure of designs, against brute force.

use std::num::NonZeroUsize;
use std::sync::Mutex;

use itertools::Itertools;
use latchkey::closure::Outcome;
use latchkey::closure::design::{Closure, Kind, Ledger, Points};
use latchkey::control::Control;
use latchkey::portfolio::Options;
use proptest::prelude::*;
use vmt::{Format, System, random};

use super::seeded;

fn closed(system: &System) -> Ledger {
    let ledger = Mutex::new(Ledger::new(system.properties.len()));
    let closure = Closure {
        system,
        options: &Options {
            jobs: NonZeroUsize::MIN,
            ..Options::default()
        },
        is_seeded: true,
        waveforms: None,
        control: &Control::default(),
    };
    closure.run(&ledger).unwrap();
    ledger.into_inner().unwrap()
}

/// Each point with its outcome, of which both kinds of hit are "hit".
fn outcomes(btor2: &str, kinds: &[Kind]) -> String {
    let system = vmt::read(btor2.as_bytes(), Format::Btor2).unwrap();
    let system = Points::new(system, None, kinds).system;
    let outcomes = closed(&system).outcomes.into_iter();
    let outcomes = outcomes.map(|outcome| outcome.test().map_or(outcome.name(), |_| "hit"));
    let names = system.properties.iter().map(|property| &property.name);
    names
        .zip(outcomes)
        .map(|(name, outcome)| format!("{name} {outcome}"))
        .join(", ")
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn points_are_decided_as_by_brute_force(seed: u64, size in 1..=4usize) {
        let kinds = [Kind::Cover, Kind::Toggle, Kind::Fsm];
        let system = Points::new(random::system(seed, size), None, &kinds).system;
        let (ledger, depths) = (closed(&system), random::brute_force(&system));
        for (outcome, depth) in ledger.outcomes.iter().zip(&depths) {
            prop_assert!(!outcome.is_open());
            prop_assert_eq!(outcome.test().is_some(), depth.is_some());
        }
        for &(point, step) in ledger.tests.iter().flat_map(|test| &test.hits) {
            prop_assert!(depths[point] <= Some(step));
        }
    }
}

#[test]
fn a_toggle_needs_both_of_its_steps_to_meet_the_constraints() {
    let sticky = "1 sort bitvec 1\n2 zero 1\n3 one 1\n4 state 1 x\n5 init 1 4 2\n6 next 1 4 3\n";
    assert_eq!(outcomes(sticky, &[]), "x:rise hit, x:fall unreachable");
    let held = format!("{sticky}7 constraint -4\n");
    assert_eq!(
        outcomes(&held, &[]),
        "x:rise unreachable, x:fall unreachable"
    );
    let high = sticky.replace("init 1 4 2", "init 1 4 3");
    assert_eq!(
        outcomes(&high, &[]),
        "x:rise unreachable, x:fall unreachable"
    );
}

#[test]
fn a_state_machine_has_the_states_and_steps_that_its_logic_spells_out() {
    let machine = "1 sort bitvec 1\n2 sort bitvec 2\n3 constd 2 0\n4 constd 2 1\n5 constd 2 3\n\
                   6 input 1 go\n7 state 2 s\n8 init 2 7 3\n9 eq 1 7 3\n10 eq 1 7 5\n11 and 1 9 6\n\
                   12 ite 2 10 5 3\n13 ite 2 11 4 12\n14 next 2 7 13\n";
    let expected = "s=0 hit, s=1 hit, s=3 unreachable, s:0->1 hit, s:1->0 hit";
    assert_eq!(outcomes(machine, &[Kind::Fsm]), expected);
}

#[test]
fn a_lock_that_chance_cannot_open_gets_a_directed_test() {
    let lock = "1 sort bitvec 1\n2 sort bitvec 48\n3 input 2 key\n4 constd 2 123456789012\n\
                5 eq 1 3 4\n6 zero 1\n7 state 1 open\n8 init 1 7 6\n9 next 1 7 5\n";
    let system = vmt::read(lock.as_bytes(), Format::Btor2).unwrap();
    let ledger = closed(&Points::new(system, None, &[]).system);
    std::assert_matches!(
        ledger.outcomes[..],
        [Outcome::Directed(_), Outcome::Directed(_)]
    );
}
