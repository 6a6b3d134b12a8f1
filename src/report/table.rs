//! A table of text, which a terminal or a page can show.
//!
//! Invariant: every row has a cell under each heading.

use std::io::{self, Write};

use itertools::Itertools;
use serde::Serialize;

/// Cells under headings. The first column holds names, and the rest figures.
#[derive(Serialize)]
pub struct Table {
    pub headings: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Table {
            headings: headings.iter().map(|&heading| heading.to_owned()).collect(),
            rows: rows.into_iter().collect(),
        }
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let lines = || std::iter::once(&self.headings).chain(&self.rows);
        let width = |column: usize| lines().map(|line| line[column].chars().count()).max();
        let widths: Vec<usize> = (0..self.headings.len()).filter_map(width).collect();
        lines().try_for_each(|line| {
            let figures = line.iter().zip(&widths).skip(1);
            let figures = figures.map(|(cell, width)| format!("  {cell:>width$}"));
            writeln!(out, "{:<2$}{}", line[0], figures.format(""), widths[0])
        })
    }
}
