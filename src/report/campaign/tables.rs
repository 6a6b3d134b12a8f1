//! The tables of campaigns and comparisons, as text that a terminal or a page can show.

use std::cmp::Reverse;

use dqn::statistics::Median;
use itertools::Itertools;

use crate::campaign::Summary;
use crate::campaign::comparison::{Scores, Standing};
use crate::campaign::summary::ActionTotals;
pub use crate::report::table::Table;

pub const DETECTIONS: &str = "Median operations to the first detection of each fault, \
                              and the seeds that found it if not all did";
/// How many of each director's actions a comparison lists.
const FAVOURITES: usize = 4;

/// A count in about three digits, as in 1.25M.
pub fn count(value: f64) -> String {
    let scales = [(1e9, "G"), (1e6, "M"), (1e3, "k")];
    match scales.into_iter().find(|&(scale, _)| value >= scale) {
        _ if value.is_infinite() => "never".to_owned(),
        Some((scale, suffix)) => digits(value / scale) + suffix,
        None => digits(value),
    }
}

/// Three significant digits.
fn digits(value: f64) -> String {
    let rounded = format!("{value:.2e}").parse().unwrap_or(value);
    f64::to_string(&rounded)
}

pub fn p_value(p: f64) -> String {
    match p {
        0.001.. => format!("{p:.3}"),
        1e-15.. => format!("{p:.0e}"),
        _ => "<1e-15".to_owned(),
    }
}

fn interval(median: &Median, show: fn(f64) -> String) -> String {
    match median.low.is_infinite() {
        true => show(median.low),
        false => {
            let [median, low, high] = [median.median, median.low, median.high].map(show);
            format!("{median} [{low}, {high}]")
        }
    }
}

pub(super) fn setting(summary: &Summary) -> String {
    let Summary {
        director,
        cores,
        seed,
        ..
    } = summary;
    match summary.parts.len() {
        0 | 1 => format!("Director {director}, {cores} cores, seed {seed}."),
        parts => format!("{parts} campaigns merged: {director}, up to {cores} cores."),
    }
}

pub fn conditions(scores: &Scores) -> String {
    format!(
        "{} cores, {} seeds from {}, {} operations each. Medians with 95% intervals, of {} pairs.\n\
         The goal is the final median of {}; p and Cliff's delta compare final coverage with it.",
        scores.cores,
        scores.seeds,
        scores.first_seed,
        count(scores.operations as f64),
        scores.total,
        scores.baseline,
    )
}

pub fn standings(scores: &Scores) -> Table {
    let pairs = |pairs: f64| pairs.to_string();
    let row = |one: &Standing| {
        let against = one.against.get(&scores.baseline);
        let share = 100.0 * one.covered.median / scores.total.max(1) as f64;
        vec![
            one.name.clone(),
            interval(&one.covered, pairs),
            format!("{share:.1}%"),
            interval(&one.covered_in_time, pairs),
            interval(&one.operations_to_goal, count),
            interval(&one.seconds_to_goal, count),
            against.map_or("-".to_owned(), |test| p_value(test.p_value)),
            against.map_or("-".to_owned(), |test| format!("{:+.2}", test.effect)),
        ]
    };
    let headings = [
        "director",
        "covered",
        "share",
        &format!("covered in {} s", digits(scores.seconds)),
        &format!("operations to {}", scores.goal),
        &format!("seconds to {}", scores.goal),
        "p",
        "delta",
    ];
    Table::new(&headings, scores.directors.iter().map(row))
}

pub fn detections(scores: &Scores) -> Table {
    let row = |(fault, name): (usize, &String)| {
        let cells = scores.directors.iter().map(|one| {
            let detection = &one.detections[fault];
            let operations = count(detection.operations.median);
            match detection.found {
                found if found == scores.seeds => operations,
                found => format!("{operations} ({found})"),
            }
        });
        std::iter::once(name.clone()).chain(cells).collect()
    };
    let names = scores.directors.iter().map(|one| &*one.name);
    let headings: Vec<&str> = std::iter::once("fault").chain(names).collect();
    Table::new(&headings, scores.faults.iter().enumerate().map(row))
}

/// Each action's cells, the costliest first.
fn action_rows(actions: &[ActionTotals]) -> impl Iterator<Item = Vec<String>> {
    let total: f64 = actions.iter().map(|one| one.operations as f64).sum();
    let sorted = actions.iter().sorted_by_key(|one| Reverse(one.operations));
    sorted.map(move |one| {
        vec![
            one.name.clone(),
            one.tests.to_string(),
            format!("{:.1}%", 100.0 * one.operations as f64 / total.max(1.0)),
            one.gained.to_string(),
        ]
    })
}

const ACTION_HEADINGS: [&str; 4] = ["action", "tests", "of the operations", "pairs met first"];

pub(super) fn actions(summary: &Summary) -> Table {
    Table::new(&ACTION_HEADINGS, action_rows(&summary.actions))
}

/// The actions on which each director spent most.
pub(super) fn favourites(scores: &Scores) -> Table {
    let rows = scores.directors.iter().flat_map(|one| {
        action_rows(&one.actions).take(FAVOURITES).map(|mut row| {
            row[0] = format!("{}: {}", one.name, row[0]);
            row
        })
    });
    Table::new(&ACTION_HEADINGS, rows)
}
