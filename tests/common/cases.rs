//! What the property tests share.

use proptest::test_runner::{Config, RngSeed};

/// The same `cases` every time, unless `PROPTEST_CASES` or `PROPTEST_RNG_SEED` says otherwise.
pub fn seeded(cases: u32) -> Config {
    let mut config = Config::default();
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = cases;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(0);
    }
    config
}
