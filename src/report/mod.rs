//! Reports for people: HTML pages, SVG plots and text tables.
//!
//! Invariant: a page needs no other file and no network, and names reach it only as escaped text.

pub mod bench;
mod bench_plots;
pub mod bench_summary;
pub mod campaign;
pub mod heat_map;
mod svg;
mod table;
