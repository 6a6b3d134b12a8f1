//! The heat maps of a campaign: for each controller, how often each state met each event, and
//! after closure how each pair has ended, with a link to its test or proof.
//!
//! Invariant: the result is a fragment of HTML with its own style, in which every name is escaped.

use std::io;

use itertools::Itertools;
use minijinja::value::Serde;
use minijinja::{Environment, context};
use serde::Serialize;

use crate::campaign::Summary;
use crate::campaign::closure::{Account, Point};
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
    /// After closure: the pair's number, and how it has ended.
    point: Option<(usize, &'a Point)>,
}

/// The map of a controller whose first pair has this number.
fn map<'a>(controller: &'a ControllerCoverage, first: usize, points: &'a [Point]) -> Map<'a> {
    let cell = |&(number, pair): &(usize, &'a PairCoverage)| Cell {
        pair,
        shade: pair.hits.checked_ilog10().map(|shade| shade.min(DARKEST)),
        point: points.get(number).map(|point| (number, point)),
    };
    let pairs = &controller.pairs;
    let events: Vec<&str> = pairs.iter().map(|pair| &*pair.event).unique().collect();
    let by_state = (first..)
        .zip(pairs)
        .into_group_map_by(|(_, pair)| &*pair.state);
    let states = pairs.iter().map(|pair| &*pair.state).unique();
    let rows = states.map(|state| {
        let find = |event: &&str| {
            by_state[state]
                .iter()
                .find(|(_, pair)| pair.event == *event)
        };
        let cells = events.iter().map(|event| find(event).map(cell));
        (state, cells.collect())
    });
    Map {
        controller,
        rows: rows.collect(),
        events,
    }
}

pub fn render(summary: &Summary) -> io::Result<String> {
    render_closed(summary, None)
}

pub fn render_closed(summary: &Summary, account: Option<&Account>) -> io::Result<String> {
    let points = account.map_or(&[][..], |account| &account.closure.points);
    let maps = summary.controllers.iter().scan(0, |next, controller| {
        let first = std::mem::replace(next, *next + controller.pairs.len());
        Some(map(controller, first, points))
    });
    let context = context! { maps => Serde(maps.collect_vec()), account => Serde(account) };
    // The `.html` in the template's name turns escaping on.
    Environment::new()
        .render_named_str("heat_map.html", include_str!("heat_map.html"), context)
        .map_err(io::Error::other)
}
