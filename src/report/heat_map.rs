//! The heat maps of a campaign: for each controller, how often each state met each event.
//!
//! Invariant: the result is a fragment of HTML with its own style, in which every name is escaped.

use std::io;

use itertools::Itertools;
use minijinja::value::Serde;
use minijinja::{Environment, context};
use serde::Serialize;

use crate::campaign::Summary;
use crate::campaign::summary::{ControllerCoverage, PairCoverage};

/// The darkest shade, for a million hits or more. Each shade is ten times the one before.
const DARKEST: u32 = 6;

#[derive(Serialize)]
struct Map<'a> {
    controller: &'a ControllerCoverage,
    events: Vec<&'a str>,
    /// Each state, with a cell for each event that it has a row for.
    rows: Vec<(&'a str, Vec<Option<Cell<'a>>>)>,
}

#[derive(Serialize)]
struct Cell<'a> {
    pair: &'a PairCoverage,
    /// None for a hole.
    shade: Option<u32>,
}

fn cell(pair: &PairCoverage) -> Cell<'_> {
    let shade = pair.hits.checked_ilog10().map(|shade| shade.min(DARKEST));
    Cell { pair, shade }
}

fn map(controller: &ControllerCoverage) -> Map<'_> {
    let pairs = &controller.pairs;
    let events: Vec<&str> = pairs.iter().map(|pair| &*pair.event).unique().collect();
    let by_state = pairs.iter().into_group_map_by(|pair| &*pair.state);
    let states = pairs.iter().map(|pair| &*pair.state).unique();
    let rows = states.map(|state| {
        let find = |event: &&str| by_state[state].iter().find(|pair| pair.event == *event);
        let cells = events.iter().map(|event| find(event).copied().map(cell));
        (state, cells.collect())
    });
    Map {
        controller,
        rows: rows.collect(),
        events,
    }
}

pub fn render(summary: &Summary) -> io::Result<String> {
    let maps: Vec<Map> = summary.controllers.iter().map(map).collect();
    let context = context! { maps => Serde(maps) };
    // The `.html` in the template's name turns escaping on.
    Environment::new()
        .render_named_str("heat_map.html", include_str!("heat_map.html"), context)
        .map_err(io::Error::other)
}
