//! Protocols: their format, their simulation, their encoding, and the commands that use them.

mod agreement;
mod commands;
#[path = "../common/mod.rs"]
pub mod common;
mod exhaustive;
mod format;
mod generator;
mod simulation;

use std::num::NonZeroU32;

use latchkey::coherence::generator::{Parameters, generate};
use latchkey::coherence::protocol::{Geometry, Protocol};
use latchkey::coherence::simulator::{CoreModel, Machine};
use latchkey::coherence::test::Test;

/// A machine whose caches have one set of a few ways, so that all replace lines all the time.
fn cramped(protocol: &Protocol, model: CoreModel, seed: u64) -> Machine {
    let mut random = fastrand::Rng::with_seed(seed);
    let caches = protocol
        .controllers
        .iter()
        .filter(|controller| controller.geometry.is_some());
    let caches = caches.map(|cache| {
        let ways = NonZeroU32::new(random.u32(1..=3)).unwrap();
        let sets = NonZeroU32::MIN;
        (cache.name.clone(), Geometry { sets, ways })
    });
    Machine {
        model,
        caches: caches.collect(),
        ..Machine::default()
    }
}

/// A test with every category of chain.
fn mixed_test(operations: usize, variables: usize, cores: usize, seed: u64) -> Test {
    let parameters = Parameters {
        mix: [1; 4],
        atomic_percent: 20,
        ..Parameters::new(operations, variables, 1)
    };
    generate(&parameters, cores, 1, seed)
}
