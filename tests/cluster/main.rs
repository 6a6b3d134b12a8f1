//! The distributed search against the same search on one machine. Ranks are threads, except in
//! `launched`, which needs the `mpi` feature and `mpirun`.
//!
//! Every random test is seeded. `EXPLICIT_ROUNDS=20` runs twenty times as many cases, and
//! `PROPTEST_RNG_SEED` others.

mod agreement;
mod command;
mod failures;
#[allow(dead_code, reason = "the tests of one machine use the rest")]
#[path = "../explicit/generate.rs"]
mod generate;
#[cfg(feature = "mpi")]
mod launched;
mod tuning;

use latchkey::explicit::cluster::Cluster;
use latchkey::explicit::{Error, Model, Options, Report, Tuning, check_on};

/// Three counters that take 2^48 states to exhaust.
const ENDLESS: &str = "int x, y, z; process P { state s; init s; assert s: x + y + z != 60000;
    trans s -> s { effect x = x + 1; }, -> s { effect y = y + 1; }, -> s { effect z = z + 1; }; }
    system async;";

fn model(text: &str) -> Model {
    let dve = vmt::Dve::read(text.as_bytes());
    Model::from_program(
        dve.unwrap_or_else(|it| panic!("{it}\n{text}"))
            .finish(false),
    )
}

fn options(jobs: usize, exhaustive: bool) -> Options {
    Options {
        jobs: jobs.try_into().unwrap(),
        exhaustive,
        ..Options::default()
    }
}

/// Runs `work` on every rank at once, and returns the results by rank.
fn on_each<Output: Send>(
    ranks: Vec<Cluster>,
    work: impl Fn(&Cluster) -> Output + Sync,
) -> Vec<Output> {
    std::thread::scope(|scope| {
        let work = &work;
        let start = |rank| scope.spawn(move || work(&rank));
        let threads: Vec<_> = ranks.into_iter().map(start).collect();
        threads.into_iter().map(|it| it.join().unwrap()).collect()
    })
}

/// What each rank makes of a model, in a job that ends in good order.
fn check_all(
    model: &Model,
    options: &Options,
    ranks: usize,
    tuning: &Tuning,
) -> Vec<Result<Report, Error>> {
    on_each(Cluster::in_process(ranks), |rank| {
        let report = check_on(model, options, rank, tuning);
        assert!(rank.leave(None));
        report
    })
}

/// `count` counters of `size` values. With `is_wide` they take several words. The property's
/// automaton has two components, and accepts a run only if the counters wrap around.
fn counters(count: usize, size: u32, is_wide: bool, wraps: bool) -> String {
    let copies = if is_wide {
        ", w[0] = n * 900, w[1] = n * 901, w[2] = n * 902"
    } else {
        ""
    };
    let guard = if wraps {
        String::new()
    } else {
        format!("guard n < {size} - 1;")
    };
    let process = |number| {
        format!(
            "process P{number} {{ int n, w[3]; state s; init s;
               trans s -> s {{ {guard} effect n = (n + 1) % {size}{copies}; }}; }}\n"
        )
    };
    (0..count).map(process).collect::<String>()
        + "process Claim { state a, b, c; init a; accept b; trans a -> a {},
             a -> b { guard P0->n == 1; }, b -> c { guard P1->n == 1; }, c -> c { guard P1->n > 0; },
             c -> b { guard P1->n == 0; }; } system async property Claim;"
}
