//! Curves of coverage and of learning, as SVG.
//!
//! Costs are on a logarithmic axis, as in figure 5.1 of the DQN thesis, since coverage rises ever
//! more slowly.

use std::io;

use itertools::Itertools;
use plotters::prelude::*;

use super::tables::count;
use crate::campaign::Summary;
use crate::campaign::comparison::{Band, Scores, Standing};
use crate::campaign::directors::training::Checkpoint;
use crate::report::svg::{Area, Drawn, canvas, lettering};

const WIDTH: u32 = 1080;
const LEGEND_WIDTH: u32 = 150;
const RULE: RGBColor = RGBColor(226, 230, 236);
/// Paul Tol's vibrant and muted schemes, which stay distinct for colour-blind readers.
const COLOURS: [u32; 12] = [
    0x0077bb, 0xcc3311, 0xee7733, 0x555555, 0x009988, 0xee3377, 0x999933, 0x332288, 0x33bbee,
    0x117733, 0x882255, 0xddaa33,
];

/// A line, perhaps inside a band.
struct Series {
    line: Vec<(f64, f64)>,
    /// Around the band: along its upper edge, and back along its lower.
    outline: Vec<(f64, f64)>,
}

/// One chart.
struct Panel<'a> {
    across: &'a str,
    up: &'a str,
    /// The lowest value that is shown.
    floor: f64,
    series: Vec<Series>,
}

fn colour(position: usize) -> RGBColor {
    let [_, red, green, blue] = COLOURS[position % COLOURS.len()].to_be_bytes();
    RGBColor(red, green, blue)
}

impl Panel<'_> {
    fn draw(&self, area: &Area) -> Drawn {
        let all = self.series.iter();
        let points = all.flat_map(|series| series.line.iter().chain(&series.outline));
        let shown = points.filter(|&&(x, y)| x > 0.0 && y >= self.floor);
        let left = shown.clone().map(|point| point.0).fold(f64::MAX, f64::min);
        let right = shown.clone().map(|point| point.0).fold(0.0, f64::max);
        let top = shown.map(|point| point.1).fold(self.floor, f64::max);
        let (left, right) = match right > 0.0 {
            true => (left.min(right / 10.0), right),
            false => (1.0, 10.0),
        };
        let ceiling = match top > self.floor {
            true => top + (top - self.floor) / 30.0,
            false => top + 1.0,
        };
        let mut chart = ChartBuilder::on(area)
            .margin(16)
            .x_label_area_size(44)
            .y_label_area_size(56)
            .build_cartesian_2d((left..right).log_scale(), self.floor..ceiling)?;
        let label = |&value: &f64| count(value);
        (chart.configure_mesh())
            .x_desc(self.across)
            .y_desc(self.up)
            .x_label_formatter(&label)
            .y_label_formatter(&label)
            .label_style(lettering())
            .axis_style(RULE)
            .bold_line_style(RULE)
            .light_line_style(TRANSPARENT)
            .draw()?;
        let clipped = |points: &[(f64, f64)]| -> Vec<(f64, f64)> {
            let clip = |&(x, y): &(f64, f64)| (x.max(left), y.max(self.floor));
            points.iter().map(clip).collect()
        };
        for (position, series) in self.series.iter().enumerate() {
            let shade = colour(position).mix(0.15);
            chart.draw_series([Polygon::new(clipped(&series.outline), shade)])?;
        }
        for (position, series) in self.series.iter().enumerate().rev() {
            let hidden = series.line.iter().take_while(|point| point.1 < self.floor);
            let line = clipped(&series.line[hidden.count().saturating_sub(1)..]);
            chart.draw_series(LineSeries::new(line, colour(position).stroke_width(2)))?;
        }
        Ok(())
    }
}

fn single(across: &str, up: &str, floor: f64, line: Vec<(f64, f64)>) -> io::Result<String> {
    let outline = Vec::new();
    let series = vec![Series { line, outline }];
    let panel = Panel {
        across,
        up,
        floor,
        series,
    };
    canvas((WIDTH, 360), |area| panel.draw(area))
}

/// The coverage of one campaign, as steps.
pub(super) fn coverage(summary: &Summary) -> io::Result<String> {
    let gains = summary.curve.iter().dedup_by(|one, other| one.1 == other.1);
    let steps = gains.chain(summary.curve.last()).tuple_windows();
    let corners = steps.flat_map(|(&from, &to)| [from, (to.0, from.1), to]);
    let line = corners.map(|(operations, covered)| (operations as f64, covered as f64));
    single("simulated operations", "pairs covered", 0.0, line.collect())
}

/// The mean reward of an agent's tests as it trains.
pub fn learning(curve: &[Checkpoint]) -> io::Result<String> {
    let line = curve.iter().map(|point| (point.steps as f64, point.reward));
    single("steps of training", "mean reward", 0.0, line.collect())
}

/// The median coverage of each director with its confidence band, by operations and by time.
pub(super) fn comparison(scores: &Scores) -> io::Result<String> {
    let finals = scores.directors.iter().map(|one| one.covered.low);
    let floor = (0.8 * finals.fold(f64::MAX, f64::min)).floor();
    let panel = |across, band: fn(&Standing) -> &Band| {
        let series = scores.directors.iter().map(band).map(|band| {
            let upper = band.iter().map(|&(cost, at)| (cost, at.high));
            let lower = band.iter().rev().map(|&(cost, at)| (cost, at.low));
            Series {
                line: band.iter().map(|&(cost, at)| (cost, at.median)).collect(),
                outline: upper.chain(lower).collect(),
            }
        });
        Panel {
            across,
            up: "pairs covered",
            floor,
            series: series.collect(),
        }
    };
    canvas((WIDTH, 480), |area| {
        let (charts, legend) = area.split_horizontally(WIDTH - LEGEND_WIDTH);
        let (left, right) = charts.split_horizontally((WIDTH - LEGEND_WIDTH) / 2);
        panel("simulated operations", |one| &one.by_operations).draw(&left)?;
        panel("seconds on one core", |one| &one.by_seconds).draw(&right)?;
        for (position, one) in scores.directors.iter().enumerate() {
            let y = 24 + 22 * position as i32;
            let stroke = colour(position).stroke_width(3);
            legend.draw(&PathElement::new([(0, y + 6), (18, y + 6)], stroke))?;
            legend.draw_text(&one.name, &lettering(), (24, y))?;
        }
        Ok(())
    })
}
