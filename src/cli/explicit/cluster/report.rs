//! The statistics of a job, as text.

use std::io::{self, Write};

use itertools::Itertools;

use crate::explicit::{Setting, Statistics, Tally, Trial};

fn describe(setting: &Setting) -> String {
    let partition = match &setting.weights {
        Some(weights) => format!("scc with shares {}", weights.iter().join(",")),
        None if setting.is_local => "local".to_owned(),
        None => "hash".to_owned(),
    };
    let buffer = match setting.is_online {
        true => "tuned online".to_owned(),
        false => format!("{} bytes", setting.buffer_bytes),
    };
    format!(
        "ranks: {}; partition: {partition}; buffer: {buffer}",
        setting.ranks
    )
}

pub fn write(out: &mut dyn Write, statistics: &Statistics) -> io::Result<()> {
    for Trial { setting, seconds } in &statistics.trials {
        let seconds = seconds
            .iter()
            .format_with(" ", |it, put| put(&format_args!("{it:.3}")));
        writeln!(out, "tried {}; seconds: {seconds}", describe(setting))?;
    }
    let Statistics {
        setting,
        levels,
        tuning_seconds,
        ..
    } = statistics;
    writeln!(
        out,
        "{}; levels: {levels}; tuning: {tuning_seconds:.2} s",
        describe(setting)
    )?;
    let headings = [
        "rank",
        "states",
        "transitions",
        "cross",
        "messages",
        "bytes",
        "buffer",
        "waiting",
        "by component",
    ];
    let row = |(rank, tally): (usize, &Tally)| {
        [
            rank.to_string(),
            tally.states.to_string(),
            tally.transitions.to_string(),
            tally.cross_transitions.to_string(),
            tally.messages.to_string(),
            tally.bytes.to_string(),
            tally.buffer_bytes.to_string(),
            format!("{:.2} s", tally.waiting_seconds),
            tally.component_states.iter().join(","),
        ]
    };
    let rows = statistics.ranks.iter().enumerate().map(row);
    let rows: Vec<_> = [headings.map(String::from)]
        .into_iter()
        .chain(rows)
        .collect();
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..headings.len()).map(width).collect();
    for row in &rows {
        let mut cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{cell:>width$}"));
        writeln!(out, "{}", cells.join("  "))?;
    }
    writeln!(out)
}
