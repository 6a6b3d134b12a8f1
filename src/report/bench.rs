//! Writes the files that report a benchmark run: the page, the cactus plot and the CSV.
//!
//! Invariant: the page leaves unescaped only the plots, whose text the SVG backend has escaped.

use super::{bench_plots, bench_summary};
use crate::bench::{Error, FLOOR_SECONDS, Scoreboard, table};
use crate::output::write_atomically;
use minijinja::value::Serde;
use minijinja::{Environment, context};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Writes the report into `folder`, and returns the path of its page.
pub fn write(board: &Scoreboard, folder: &Path) -> Result<PathBuf, Error> {
    std::fs::create_dir_all(folder).map_err(Error::at(folder))?;
    let file = |name: &str, write: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
        let path = folder.join(name);
        write_atomically(&path, write).map_err(Error::at(&path))?;
        Ok(path)
    };
    let cactus = bench_plots::cactus(board).map_err(Error::at(folder))?;
    file("results.csv", &|out| table::write_csv(board, out))?;
    file("cactus.svg", &|out| out.write_all(cactus.as_bytes()))?;
    file("index.html", &|out| {
        out.write_all(page(board, &cactus)?.as_bytes())
    })
}

fn page(board: &Scoreboard, cactus: &str) -> io::Result<String> {
    let settings = &board.run.settings;
    let mut scatters = Vec::new();
    let mut contestants = Vec::new();
    for (index, contestant) in settings.contestants.iter().enumerate() {
        if board.baseline(index) != index {
            scatters.push(bench_plots::scatter(board, index)?);
        }
        contestants.push(context! {
            name => contestant.name.as_str(),
            command => contestant.command_line(),
            colour => bench_plots::css_colour(index),
        });
    }
    let cells = |scores: &[_]| scores.iter().map(bench_summary::cells).collect::<Vec<_>>();
    let families = board.families.iter();
    let families: Vec<_> = families
        .map(|(name, scores)| (name, cells(scores)))
        .collect();
    let context = context! {
        title => board.run.title.as_str(),
        conditions => bench_summary::conditions(board),
        floor => FLOOR_SECONDS,
        board => Serde(board),
        failed => board.failed(),
        headings => Serde(bench_summary::HEADINGS),
        totals => Serde(cells(&board.contestants)),
        families => Serde(families),
        rows => Serde(board.finished_rows().collect::<Vec<_>>()),
        contestants,
        cactus,
        scatters,
    };
    // The `.html` in the template's name turns escaping on.
    Environment::new()
        .render_named_str("bench.html", include_str!("bench.html"), context)
        .map_err(io::Error::other)
}
