//! The cactus and scatter plots of a benchmark run, as SVG.
//!
//! Invariant: the plots show the costs that are scored, so a time is never below the floor and an
//! unsolved model lies at twice the limit.

use super::svg::{Drawn, canvas, lettering};
use crate::bench::{FLOOR_SECONDS, Outcome, Scoreboard};
use plotters::coord::combinators::WithKeyPoints;
use plotters::coord::ranged1d::ValueFormatter;
use plotters::prelude::*;
use std::io;

type Chart<'a, 'b, X, Y> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<X, Y>>;

/// After Okabe and Ito's palette, which stays distinct for colour-blind readers.
const PALETTE: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(102, 61, 153),
    RGBColor(60, 60, 60),
];
const GUIDE: RGBColor = RGBColor(156, 163, 175);
const GRID: RGBColor = RGBColor(233, 236, 240);
/// Room around the extreme times, as a factor, so that no mark sits on the frame.
const PADDING: f64 = 1.25;

fn colour(contestant: usize) -> RGBColor {
    PALETTE[contestant % PALETTE.len()]
}

pub(super) fn css_colour(contestant: usize) -> String {
    let RGBColor(red, green, blue) = colour(contestant);
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// How many models each contestant solves within a given time.
pub(super) fn cactus(board: &Scoreboard) -> io::Result<String> {
    let most = board.contestants.iter().map(|score| score.solved).max();
    let most = most.unwrap_or(0);
    let limit = board.run.settings.limits.seconds.max(FLOOR_SECONDS);
    draw((640, 440), |builder| {
        let times = time_axis(limit);
        let mut chart = builder.build_cartesian_2d(0..most + most / 30 + 1, times)?;
        draw_axes(&mut chart, "models solved", "seconds", &usize::to_string)?;
        for (index, score) in board.contestants.iter().enumerate() {
            let entries = board.finished_rows().map(|row| &row.entries[index]);
            let solved = entries.filter(|entry| entry.solved());
            let mut costs: Vec<_> = solved.map(|entry| entry.cost).collect();
            costs.sort_by(f64::total_cmp);
            let style = colour(index).filled().stroke_width(2);
            chart
                .draw_series(LineSeries::new((1..).zip(costs), style).point_size(2))?
                .label(format!("{} ({})", score.name, score.solved))
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
        }
        draw_legend(&mut chart, SeriesLabelPosition::UpperLeft)
    })
}

/// The cost of each model for the contestant at `index` against its cost for the baseline.
pub(super) fn scatter(board: &Scoreboard, index: usize) -> io::Result<String> {
    let baseline = board.baseline(index);
    let unsolved = (2.0 * board.run.settings.limits.seconds).max(FLOOR_SECONDS);
    let (low, high) = (FLOOR_SECONDS / PADDING, unsolved * PADDING);
    draw((460, 440), |builder| {
        let times = || time_axis(unsolved);
        let mut chart = builder.build_cartesian_2d(times(), times())?;
        let label = |index: usize| format!("{}, seconds", board.contestants[index].name);
        draw_axes(&mut chart, &label(baseline), &label(index), &f64::to_string)?;
        chart.draw_series(LineSeries::new([(low, low), (high, high)], GUIDE))?;
        let edge = [(low, unsolved), (unsolved, unsolved), (unsolved, low)];
        chart.draw_series(DashedLineSeries::new(edge, 4, 4, GUIDE.into()))?;
        for (verdict, colour) in [(Outcome::Safe, PALETTE[2]), (Outcome::Unsafe, PALETTE[6])] {
            let style = colour.mix(0.6).filled();
            let marks = board.finished_rows().filter_map(|row| {
                let pair = [&row.entries[baseline], &row.entries[index]];
                let solved = pair.iter().find(|entry| entry.solved())?;
                let mark = Circle::new((pair[0].cost, pair[1].cost), 4, style);
                (solved.record.outcome == verdict).then_some(mark)
            });
            chart
                .draw_series(marks)?
                .label(verdict.name())
                .legend(move |(x, y)| Circle::new((x + 12, y), 4, style));
        }
        draw_legend(&mut chart, SeriesLabelPosition::Coordinate(22, 26))
    })
}

fn draw(
    size: (u32, u32),
    plot: impl FnOnce(&mut ChartBuilder<SVGBackend>) -> Drawn,
) -> io::Result<String> {
    canvas(size, |area| {
        let mut builder = ChartBuilder::on(area);
        builder
            .margin(14)
            .x_label_area_size(44)
            .y_label_area_size(52);
        plot(&mut builder)
    })
}

/// A logarithmic axis from the floor to `longest`, with ticks at 1, 2 and 5 times powers of ten.
fn time_axis(longest: f64) -> WithKeyPoints<LogCoord<f64>> {
    let decades = (0..).map(|exponent| 10f64.powi(exponent));
    let ticks = decades.flat_map(|decade| [1.0, 2.0, 5.0].map(|step| step * decade / 10.0));
    let ticks = ticks.take_while(|&tick| tick <= longest).collect();
    let range = FLOOR_SECONDS / PADDING..longest * PADDING;
    range.log_scale().with_key_points(ticks)
}

fn draw_axes<X, Y>(
    chart: &mut Chart<X, Y>,
    across: &str,
    up: &str,
    format_across: &dyn Fn(&X::ValueType) -> String,
) -> Drawn
where
    X: Ranged + ValueFormatter<X::ValueType>,
    Y: Ranged<ValueType = f64> + ValueFormatter<f64>,
{
    chart
        .configure_mesh()
        .x_desc(across)
        .y_desc(up)
        .x_label_formatter(format_across)
        .y_label_formatter(&f64::to_string)
        .label_style(lettering())
        .axis_style(GUIDE)
        .bold_line_style(GRID)
        .light_line_style(TRANSPARENT)
        .draw()
}

fn draw_legend<'a, 'b: 'a, X: Ranged, Y: Ranged>(
    chart: &mut Chart<'a, 'b, X, Y>,
    position: SeriesLabelPosition,
) -> Drawn {
    let mut legend = chart.configure_series_labels();
    legend.position(position).label_font(lettering()).draw()
}
