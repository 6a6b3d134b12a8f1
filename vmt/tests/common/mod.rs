//! What the test files share.
#![allow(dead_code, reason = "each test file uses only some of this")]

use proptest::test_runner::{Config, RngSeed};
use vmt::{Format, System};

/// The same cases on every run. `PROPTEST_CASES` asks for more of them, and `PROPTEST_RNG_SEED` for others.
pub fn configuration(cases: u32) -> Config {
    let default = Config::default();
    let cases = cases.max(default.cases);
    Config {
        cases,
        rng_seed: match default.rng_seed {
            RngSeed::Random => RngSeed::Fixed(1),
            chosen => chosen,
        },
        failure_persistence: None,
        ..default
    }
}

#[track_caller]
pub fn read(text: impl AsRef<[u8]>, format: Format) -> System {
    let bytes = text.as_ref();
    vmt::read(bytes, format)
        .unwrap_or_else(|error| panic!("{error}\n{}", String::from_utf8_lossy(bytes)))
}

pub fn write(system: &System, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    vmt::write(system, format, &mut bytes).unwrap();
    bytes
}

pub fn convert(system: &System, format: Format) -> System {
    read(write(system, format), format)
}
