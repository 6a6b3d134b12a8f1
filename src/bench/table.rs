//! Writes the results of a run as CSV, one row for each model and contestant.
//!
//! Invariant: no text cell is read as a formula by a spreadsheet.

use super::Scoreboard;
use std::collections::BTreeSet;
use std::io::{self, Write};

const COLUMNS: [&str; 9] = [
    "model",
    "family",
    "expected",
    "contestant",
    "outcome",
    "judgement",
    "seconds",
    "peak_megabytes",
    "message",
];

/// Writes the fixed columns, then one for each statistic that any engine reported.
pub fn write_csv(board: &Scoreboard, out: &mut dyn Write) -> io::Result<()> {
    let records = board.run.records();
    let statistics: BTreeSet<_> = records.flat_map(|record| record.stats.keys()).collect();
    let mut writer = csv::Writer::from_writer(out);
    let names = statistics.iter().map(|name| name.as_str());
    writer.write_record(COLUMNS.into_iter().chain(names).map(as_text))?;
    for row in &board.rows {
        for entry in &row.entries {
            let record = entry.record;
            let fixed = [
                as_text(&row.model.name),
                as_text(row.model.family.as_deref().unwrap_or_default()),
                row.model.expected.name().into(),
                as_text(&record.contestant),
                record.outcome.name().into(),
                entry.judgement.name().into(),
                record.seconds.to_string(),
                record.peak_megabytes.to_string(),
                as_text(&record.message),
            ];
            let values = statistics.iter().map(|&name| {
                let value = record.stats.get(name);
                value.map_or_default(ToString::to_string)
            });
            writer.write_record(fixed.into_iter().chain(values))?;
        }
    }
    writer.flush()
}

/// A leading apostrophe is how spreadsheets mark text.
fn as_text(cell: &str) -> String {
    if cell.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{cell}")
    } else {
        cell.into()
    }
}
