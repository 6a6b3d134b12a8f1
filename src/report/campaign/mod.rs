//! The page of a campaign, or of a comparison of directors.
//!
//! Invariant: the page leaves unescaped only the plots and the heat maps, which escape their own text.

pub mod plots;
pub mod tables;

use std::io;

use minijinja::value::Serde;
use minijinja::{Environment, context};

use super::heat_map;
use crate::campaign::comparison::Scores;
use crate::campaign::store::{PAGE_FILE, Store};
use crate::campaign::summary::FailingTest;
use crate::campaign::{Error, Summary};

/// Writes the page into a store, and beside it the curves of a comparison.
pub fn write(store: &Store, summary: &Summary, scores: Option<&Scores>) -> Result<(), Error> {
    if let Some(scores) = scores {
        store.write("curves.svg", |out| {
            out.write_all(plots::comparison(scores)?.as_bytes())
        })?;
    }
    store.write(PAGE_FILE, |out| {
        out.write_all(page(summary, &heat_map::render(summary)?, scores)?.as_bytes())
    })
}

/// The page around some heat maps. For a comparison, the summary is that of all its campaigns.
pub fn page(summary: &Summary, heat_maps: &str, scores: Option<&Scores>) -> io::Result<String> {
    let listed = |tests: &[FailingTest]| -> Vec<_> {
        let entry = |test: &FailingTest| (test.finding.clone(), test.replay_command());
        tests.iter().map(entry).collect()
    };
    let curves = match scores {
        Some(scores) => plots::comparison(scores)?,
        None => plots::coverage(summary)?,
    };
    let hunted = scores.filter(|scores| !scores.faults.is_empty());
    let context = context! {
        design => summary.protocol.as_str(),
        fault => summary.fault.as_deref(),
        reason => summary.reason.as_deref(),
        conditions => scores.map_or_else(|| tables::setting(summary), tables::conditions),
        covered => summary.covered,
        total => summary.total,
        tests => tables::count(summary.tests as f64),
        operations => tables::count(summary.operations as f64),
        failures => Serde(listed(&summary.failing_tests)),
        incidents => Serde(listed(&summary.incidents)),
        standings => Serde(scores.map(tables::standings)),
        detections => Serde(hunted.map(tables::detections)),
        detections_note => tables::DETECTIONS,
        actions => Serde(tables::actions(summary)),
        taken => Serde(scores.map(tables::favourites)),
        curves,
        heat_maps,
    };
    // The `.html` in the template's name turns escaping on.
    Environment::new()
        .render_named_str("page.html", include_str!("page.html"), context)
        .map_err(io::Error::other)
}
