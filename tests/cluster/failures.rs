//! A rank that fails ends the job on all ranks, with no verdict, and no rank floods another.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use latchkey::explicit::cluster::{Cause, Channels, Cluster, PATIENCE, Transport};
use latchkey::explicit::{Error, Partitioning, Tuning, check_on};

use crate::{ENDLESS, check_all, counters, model, on_each, options};

/// A transport whose frames pass through a function, which may drop them.
struct Tapped<Tap>(Channels, Tap);

/// It is told whether the frame is being sent.
impl<Tap: FnMut(bool, &[u64]) -> bool + Send> Transport for Tapped<Tap> {
    fn rank(&self) -> usize {
        self.0.rank()
    }

    fn ranks(&self) -> usize {
        self.0.ranks()
    }

    fn send(&mut self, rank: usize, frame: Vec<u64>) {
        if self.1(true, &frame) {
            self.0.send(rank, frame);
        }
    }

    fn receive(&mut self) -> Option<(usize, Vec<u64>)> {
        self.0.receive().filter(|(_, frame)| self.1(false, frame))
    }

    fn is_idle(&self) -> bool {
        true
    }
}

#[test]
fn a_rank_that_falls_silent_is_missed_by_all() {
    for (victim, frames) in [(0, 50), (2, 7), (1, 300)] {
        let join = |channels: Channels| {
            let mut left = if channels.rank() == victim {
                frames
            } else {
                u64::MAX
            };
            let tap = move |_, _: &[u64]| {
                left = left.saturating_sub(1);
                left > 0
            };
            Cluster::new(Tapped(channels, tap), Duration::from_millis(600))
        };
        let ranks = Channels::connect(3).into_iter().map(join).collect();
        let results = on_each(ranks, |rank| {
            let result = check_on(&model(ENDLESS), &options(2, true), rank, &Tuning::default());
            (result.unwrap_err(), rank.leave(None))
        });
        for (rank, result) in results.into_iter().enumerate() {
            let (Error::Cluster(failure), false) = result else {
                panic!("{result:?}");
            };
            assert_eq!(failure.cause, Cause::Lost);
            assert!(rank == victim || failure.rank == victim, "{failure}");
        }
    }
}

#[test]
fn a_rank_that_reaches_a_limit_tells_all_why() {
    let errors = on_each(Cluster::in_process(3), |rank| {
        std::thread::scope(|scope| {
            if rank.rank() == 1 {
                scope.spawn(|| {
                    std::thread::sleep(Duration::from_millis(50));
                    rank.leave(Some((Cause::Limit, "memory limit reached".into())))
                });
            }
            let result = check_on(&model(ENDLESS), &options(1, true), rank, &Tuning::default());
            assert!(rank.leave(None));
            result.unwrap_err().to_string()
        })
    });
    assert_eq!(
        [&errors[0], &errors[2]],
        ["rank 1: memory limit reached"; 2]
    );
}

#[test]
fn ranks_with_different_models_or_options_are_refused() {
    let text = counters(2, 3, false, true);
    let others = [
        (text.replace("% 3", "% 4"), true),
        (text.replace("P0->n == 1", "P0->n == 2"), true),
        (text.replace("accept b", "accept c"), true),
        (text.clone(), false),
    ];
    for other in others {
        let errors = on_each(Cluster::in_process(2), |rank| {
            let (text, exhaustive) = &[(text.clone(), true), other.clone()][rank.rank()];
            check_on(
                &model(text),
                &options(1, *exhaustive),
                rank,
                &Tuning::default(),
            )
            .unwrap_err()
        });
        for error in errors {
            assert!(
                error.to_string().contains("ranks 0 and 1 differ"),
                "{error}"
            );
        }
    }
}

#[test]
fn settings_that_do_not_fit_are_refused() {
    let model = model(&counters(2, 3, false, true));
    let too_many = Tuning {
        ranks: 3.try_into().ok(),
        ..Tuning::default()
    };
    let misfit = Tuning {
        partition: Some(Partitioning::Weighted(vec![1, 2, 3])),
        ..Tuning::default()
    };
    for (tuning, cause) in [(too_many, "the job has 2"), (misfit, "the automaton has 2")] {
        for result in check_all(&model, &options(1, true), 2, &tuning) {
            assert!(result.unwrap_err().to_string().ends_with(cause));
        }
    }
}

/// One level has nearly four million edges from the first rank to the second, which dawdles.
#[test]
fn a_slow_rank_is_not_flooded() {
    let fan = |name| {
        let edge = |value| format!("s -> t {{ effect v = {value}; }}");
        let edges: Vec<String> = (0..15).map(edge).collect();
        format!(
            "process {name} {{ byte v; state s, t; init s; trans {}; }}",
            edges.join(", ")
        )
    };
    let text = format!(
        "{} process Claim {{ state a, b; init a; trans a -> a {{ guard A.t + B.t + C.t + D.t + E.t < 4; }},
            a -> b {{ guard A.t + B.t + C.t + D.t + E.t == 4; }}; }} system async property Claim;",
        ["A", "B", "C", "D", "E"].map(fan).concat()
    );
    let (in_flight, peak) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let has_slept = Arc::new(AtomicBool::new(false));
    let join = |channels| {
        let (in_flight, peak, has_slept) = (in_flight.clone(), peak.clone(), has_slept.clone());
        let tap = move |is_sent, frame: &[u64]| {
            if is_sent {
                peak.fetch_max(in_flight.fetch_add(frame.len(), Relaxed), Relaxed);
            } else {
                if frame.len() > 1000 && !has_slept.swap(true, Relaxed) {
                    std::thread::sleep(Duration::from_millis(500));
                }
                in_flight.fetch_sub(frame.len(), Relaxed);
            }
            true
        };
        Cluster::new(Tapped(channels, tap), PATIENCE)
    };
    let tuning = Tuning {
        partition: Some(Partitioning::Even),
        ..Tuning::default()
    };
    let ranks = Channels::connect(2).into_iter().map(join).collect();
    let reports = on_each(ranks, |rank| {
        check_on(&model(&text), &options(1, true), rank, &tuning).unwrap()
    });
    assert_eq!(
        reports[0].statistics.ranks[0].cross_transitions,
        5 * 15u64.pow(5)
    );
    let peak = peak.load(Relaxed);
    assert!(
        (1 << 17..5 << 16).contains(&peak),
        "{peak} words were on their way"
    );
}
