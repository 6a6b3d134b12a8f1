//! Coverage closure: its ledger, its proofs and directed tests for protocols, and designs.

#[path = "../common/cases.rs"]
mod cases;
mod commands;
#[path = "../common/mod.rs"]
pub mod common;
mod designs;
mod ledger;
mod proofs;
mod protocols;

use std::num::{NonZeroU32, NonZeroUsize};

use itertools::{Itertools, iproduct};
use latchkey::coherence::encoding::{Configuration, Encoding};
use latchkey::coherence::protocol::Geometry;
use latchkey::coherence::protocol::{ABSENT, PairId, Protocol, REPLACE};
use latchkey::coherence::simulator::Machine;
use latchkey::explicit::{self, Model, Verdict};
use proptest::test_runner::Config;

const MSI: &str = include_str!("msi.protocol");

/// Seeded cases whose failures are not written to a file.
fn seeded(count: u32) -> Config {
    Config {
        failure_persistence: None,
        ..cases::seeded(count)
    }
}

/// A machine whose caches have these sets and ways, in the order of the protocol.
fn machine(protocol: &Protocol, shapes: &[(u32, u32)]) -> Machine {
    let caches = protocol
        .controllers
        .iter()
        .filter(|one| one.geometry.is_some());
    let caches = caches.zip(shapes).map(|(cache, &(sets, ways))| {
        let [sets, ways] = [sets, ways].map(|number| NonZeroU32::new(number).unwrap());
        (cache.name.clone(), Geometry { sets, ways })
    });
    Machine {
        caches: caches.collect(),
        ..Machine::default()
    }
}

/// Caches in which each can be made to replace a line without disturbing the others.
fn loose(protocol: &Protocol) -> Machine {
    machine(protocol, &[(3, 2), (5, 2), (7, 2)])
}

/// The text of a protocol with this ending to a row for every pair that it leaves undefined.
fn filled(text: &str, ending: &str) -> String {
    let (protocol, mut text) = (Protocol::parse(text).unwrap(), text.to_owned());
    for table in &protocol.controllers {
        let cells = iproduct!(table.states.iter().zip(0..), table.events.iter().zip(0..));
        let undefined = cells.filter(|&((_, state), (event, number))| {
            table.pair(state, number).is_none()
                && !(state == ABSENT && event.messages.contains(&REPLACE))
        });
        let mut rows = undefined
            .map(|((state, _), (event, _))| format!("{} {}{ending}\n", state.name, event.name));
        let heading = text.find(&format!("controller {} ", table.name)).unwrap();
        let below = heading + text[heading..].find('\n').unwrap() + 1;
        text.insert_str(below, &rows.join(""));
    }
    text
}

/// The pairs that the explicit-state checker meets in the protocol's encoding, for one address
/// that may be replaced at any time. It shares only the meaning of rows with what is under test.
fn exhaustively_met(protocol: &Protocol, cores: usize) -> Vec<PairId> {
    let configuration = Configuration {
        cores,
        values: 1,
        ..Configuration::default()
    };
    let model = Model::from_program(Encoding::coverage(protocol, configuration).program);
    let options = explicit::Options {
        jobs: NonZeroUsize::MIN,
        decides_all: true,
        ..explicit::Options::default()
    };
    let verdicts = explicit::check(&model, &options).unwrap().verdicts;
    let is_met = |verdict: &Option<Verdict>| match verdict {
        Some(Verdict::Unsafe { .. }) => true,
        Some(Verdict::Safe { .. }) => false,
        _ => panic!("the search is complete"),
    };
    verdicts.iter().positions(is_met).collect()
}
