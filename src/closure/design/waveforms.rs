//! A waveform file for each point that is hit.
//!
//! Invariant: a cover statement's waveform ends at its hit. The automatic points of one run, which
//! may be thousands, are links to one file.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use vmt::{System, Trace};

use super::{Kind, Points};
use crate::evidence::write_waveform;
use crate::output::write_atomically;
use crate::verilog::View;

/// How much of a point's name goes into that of its file.
const NAME_LENGTH: usize = 120;

pub struct Waveforms<'a> {
    folder: &'a Path,
    design: System,
    kinds: &'a [Kind],
    view: Option<&'a View>,
}

impl<'a> Waveforms<'a> {
    /// The folder must exist.
    pub fn new(folder: &'a Path, points: &'a Points, view: Option<&'a View>) -> Self {
        Waveforms {
            folder,
            design: points.design(),
            kinds: &points.kinds,
            view,
        }
    }

    fn path(&self, point: usize) -> PathBuf {
        let words = self.design.properties[point]
            .name
            .split(|one: char| !one.is_ascii_alphanumeric());
        let mut name = words
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join("_");
        name.truncate(NAME_LENGTH);
        self.folder.join(format!("{point}-{name}.vcd"))
    }

    /// Writes the file of each point that a trace hits, at the step given.
    pub fn write(&self, trace: &Trace, hits: &[(usize, usize)]) -> io::Result<Vec<String>> {
        let mut shared: Option<PathBuf> = None;
        let files = hits.iter().map(|&(point, step)| {
            let path = self.path(point);
            let draw = |trace: &Trace| {
                write_atomically(&path, |out| {
                    write_waveform(out, &self.design, point, trace, self.view)
                })
            };
            match (self.kinds[point], &shared) {
                (Kind::Cover, _) => draw(&Trace {
                    steps: trace.steps[..=step].to_vec(),
                })?,
                (_, None) => {
                    draw(trace)?;
                    shared = Some(path.clone());
                }
                (_, Some(original)) => {
                    drop(fs::remove_file(&path));
                    fs::hard_link(original, &path).or_else(|_| draw(trace))?;
                }
            }
            Ok(path.display().to_string())
        });
        files.collect()
    }
}
