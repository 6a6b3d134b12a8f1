//! What all plots share: the canvas and its lettering.

use std::io;

use plotters::coord::Shift;
use plotters::prelude::*;

pub(super) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Drawn = Result<(), DrawingAreaErrorKind<io::Error>>;

const TEXT: RGBColor = RGBColor(55, 65, 81);

pub(super) fn lettering() -> TextStyle<'static> {
    ("sans-serif", 16).into_font().color(&TEXT)
}

/// The SVG of what `draw` puts on a white area of this width and height.
pub(super) fn canvas(size: (u32, u32), draw: impl FnOnce(&Area) -> Drawn) -> io::Result<String> {
    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
    let drawn = area.fill(&WHITE).and_then(|()| draw(&area));
    drawn
        .and_then(|()| area.present())
        .map_err(io::Error::other)?;
    drop(area);
    Ok(svg)
}
