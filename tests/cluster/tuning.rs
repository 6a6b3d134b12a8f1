//! Partitions put states where they say, and tuning changes no count.

use std::time::Duration;

use latchkey::explicit::{Method, Partitioning, Profile, Report, Tuning, check};

use crate::{check_all, counters, model, options};

fn run(size: u32, ranks: usize, tuning: &Tuning) -> Report {
    let model = model(&counters(5, size, false, false));
    let reports = check_all(&model, &options(1, true), ranks, tuning);
    let mut reports: Vec<Report> = reports.into_iter().map(Result::unwrap).collect();
    for report in &reports {
        assert_eq!(report.statistics.setting, reports[0].statistics.setting);
    }
    reports.swap_remove(0)
}

fn partitioned(partition: Partitioning) -> Tuning {
    Tuning {
        partition: Some(partition),
        ..Tuning::default()
    }
}

/// By rank, whether it has states of each component.
fn holdings(report: &Report) -> Vec<Vec<bool>> {
    let ranks = report.statistics.ranks.iter();
    ranks
        .map(|it| {
            it.component_states
                .iter()
                .map(|&states| states > 0)
                .collect()
        })
        .collect()
}

fn crossing(report: &Report) -> u64 {
    let ranks = report.statistics.ranks.iter();
    ranks.map(|it| it.cross_transitions).sum()
}

fn is_balanced(report: &Report) -> bool {
    let ranks = &report.statistics.ranks;
    let fair = report.states / ranks.len() as u64;
    ranks.iter().all(|it| it.states.abs_diff(fair) < fair / 10)
}

#[test]
fn components_get_their_own_ranks_and_share_one_when_they_must() {
    let (first, second, both) = ([true, false], [false, true], [true, true]);
    let by_hash = run(7, 4, &partitioned(Partitioning::Hash));
    assert_eq!(holdings(&by_hash), [both; 4]);
    let even = run(7, 4, &partitioned(Partitioning::Even));
    assert_eq!(holdings(&even), [first, first, second, second]);
    let three = run(7, 3, &partitioned(Partitioning::Even));
    assert_eq!(holdings(&three), [first, both, second]);
    let weighted = run(7, 4, &partitioned(Partitioning::Weighted(vec![1, 3])));
    assert_eq!(holdings(&weighted), [first, second, second, second]);
    let measured = run(7, 4, &partitioned(Partitioning::Measured));
    assert_eq!(
        [&by_hash, &measured, &weighted].map(is_balanced),
        [true, true, false]
    );
    assert!(crossing(&even) < crossing(&by_hash));
}

#[test]
fn ranks_that_are_left_out_own_nothing() {
    let tuning = Tuning {
        ranks: 2.try_into().ok(),
        ..Tuning::default()
    };
    assert_eq!(
        holdings(&run(4, 3, &tuning)),
        [[true; 2], [true; 2], [false; 2]]
    );
}

#[test]
fn tuning_changes_no_count_and_no_parameter_that_is_given() {
    let plain = run(12, 1, &Tuning::default());
    for ranks in [1, 2] {
        for method in [Method::Online, Method::Profile(Duration::from_millis(20))] {
            let tuning = Tuning {
                method,
                ranks: ranks.try_into().ok(),
                ..Tuning::default()
            };
            let tuned = run(12, ranks, &tuning);
            assert_eq!(
                (tuned.states, tuned.transitions),
                (plain.states, plain.transitions)
            );
            let trials = &tuned.statistics.trials;
            assert_eq!(trials.is_empty(), method == Method::Online);
            assert!(
                trials
                    .iter()
                    .all(|it| it.setting.ranks == ranks && !it.seconds.is_empty())
            );
        }
    }
}

#[test]
fn a_saved_profile_gives_the_shares_of_the_whole_run() {
    let first = run(5, 1, &Tuning::default());
    let text = serde_json::to_string_pretty(&Profile::of(&first.statistics)).unwrap();
    insta::assert_snapshot!(text);
    let messy = format!("\u{feff}{}\r\n\r\n", text.replace('\n', "\r\n\t"));
    let mut tuning = partitioned(Partitioning::Measured);
    Profile::read(&messy).unwrap().complete(&mut tuning, 3);
    assert_eq!(
        tuning,
        partitioned(Partitioning::Weighted(first.statistics.component_states()))
    );
    for (old, new) in [
        ("\"version\": 1", "\"version\": 2"),
        ("\"ranks\": 1", "\"ranks\": 0"),
        ("{", "["),
    ] {
        assert!(Profile::read(&text.replace(old, new)).is_err(), "{new}");
    }
}

/// Hashing the whole state would send every second edge to the other rank.
#[test]
fn most_edges_stay_on_their_rank_and_the_ranks_stay_balanced() {
    for is_wide in [false, true] {
        let text = counters(9, 4, is_wide, true);
        let model = model(&text);
        let alone = check(&model, &options(1, true)).unwrap();
        for report in check_all(&model, &options(1, true), 2, &Tuning::default()) {
            let report = report.unwrap();
            assert_eq!(
                (report.states, report.transitions),
                (alone.states, alone.transitions)
            );
            let share = crossing(&report) as f64 / report.transitions as f64;
            assert!(share < 0.4 && is_balanced(&report), "{share} cross");
        }
    }
}
