//! The score table of a benchmark run, as cells and as plain text.
//!
//! Invariant: the terminal and the page show the same cells.

use super::table::Table;
use crate::bench::{Score, Scoreboard};
use std::io::{self, Write};
use std::iter::once;

/// The columns that follow a contestant's name.
pub(super) const HEADINGS: [&str; 12] = [
    "solved", "safe", "unsafe", "timeout", "memout", "unknown", "refused", "error", "wrong",
    "unique", "PAR-2", "speed-up",
];

pub(super) fn cells(score: &Score) -> Vec<String> {
    let counts = [
        score.solved,
        score.safe,
        score.r#unsafe,
        score.timeout,
        score.memout,
        score.unknown,
        score.refused,
        score.error,
        score.wrong,
        score.unique,
    ];
    let par2 = score.par2.map_or("-".into(), |par2| format!("{par2:.2}"));
    let speedup = match score.speedup {
        _ if score.name == score.baseline => "baseline".into(),
        Some(speedup) => format!("{speedup:.2}×"),
        None if score.void => "void".into(),
        None => "-".into(),
    };
    let counts = counts.iter().map(usize::to_string);
    counts.chain([par2, speedup]).collect()
}

/// One line on what was measured, and under which limits.
pub(super) fn conditions(board: &Scoreboard) -> String {
    let settings = &board.run.settings;
    let models = match (board.models, board.unfinished) {
        (1, 0) => "1 model".into(),
        (models, 0) => format!("{models} models"),
        (models, more) => format!("unfinished, {models} of {} models", models + more),
    };
    let parts = [
        Some(models),
        Some(format!("{} s limit", settings.limits.seconds)),
        settings.limits.megabytes.map(|limit| format!("{limit} MB")),
        (settings.parallel > 1).then(|| format!("{} at once", settings.parallel)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// Writes the score table and the problems.
pub fn write_scores(board: &Scoreboard, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}: {}\n", board.run.title, conditions(board))?;
    let headings: Vec<&str> = once("").chain(HEADINGS).collect();
    let row = |score: &Score| -> Vec<String> {
        once(score.name.to_owned()).chain(cells(score)).collect()
    };
    Table::new(&headings, board.contestants.iter().map(row)).write(out)?;
    if !board.problems.is_empty() {
        writeln!(out)?;
    }
    for problem in &board.problems {
        let (kind, detail) = (problem.kind, problem.detail.replace('\n', "\n    "));
        writeln!(
            out,
            "{kind}: {} on {}: {detail}",
            problem.contestant, problem.model
        )?;
    }
    Ok(())
}

/// Lists the models that each contestant gained and lost against its baseline.
pub fn write_changes(board: &Scoreboard, out: &mut dyn Write) -> io::Result<()> {
    for score in &board.contestants {
        for (verb, models) in [("gained", &score.gained), ("lost", &score.lost)] {
            if !models.is_empty() {
                let (name, count, baseline) = (score.name, models.len(), score.baseline);
                writeln!(out, "\n{name} {verb} {count} against {baseline}:")?;
                writeln!(out, "    {}", models.join("\n    "))?;
            }
        }
    }
    Ok(())
}
