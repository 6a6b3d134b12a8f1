//! The text that Yosys reads, with the way back from its lines to the user's files.
//!
//! Each line holds tokens of one source line. An assertion has a line to itself, so that the line
//! on which a cell's source range ends identifies it.

use super::lexer::Token;
use super::tokens::spell;
use crate::verilog::Place;

#[derive(Default)]
pub struct Listing {
    pub text: String,
    /// For each line, where it came from and the site that it holds.
    lines: Vec<(Place, Option<usize>)>,
}

impl Listing {
    /// The name under which Yosys knows the text.
    pub const FILE: &str = "latchkey_design.sv";
    /// For `read_verilog`, the attribute on each `always`, and that on the cells of other procedures.
    pub const ALWAYS: &str = "latchkey_always";
    pub const INITIAL: &str = "latchkey_initial";

    pub(super) fn push(&mut self, tokens: &[Token]) {
        let same_line = |left: &Token, right: &Token| {
            !right.spaced
                || left.place.line == right.place.line && left.place.file == right.place.file
        };
        for line in tokens.chunk_by(same_line) {
            self.push_line(line, &line[0].place, None);
        }
    }

    pub(super) fn push_line(&mut self, tokens: &[Token], place: &Place, site: Option<usize>) {
        self.text += &spell(tokens).replace("\\\n", "");
        self.text.push('\n');
        self.lines.push((place.clone(), site));
    }

    fn line(&self, number: &str) -> Option<&(Place, Option<usize>)> {
        self.lines
            .get(number.parse::<usize>().ok()?.checked_sub(1)?)
    }

    /// The lines on which the ranges of a `src` attribute end.
    fn ends(&self, source: &str) -> impl Iterator<Item = &(Place, Option<usize>)> {
        source.split('|').filter_map(|range| {
            let end = range.rsplit([':', '-']).next()?;
            self.line(end.split('.').next()?)
        })
    }

    /// The site that a cell with this `src` attribute came from.
    pub fn site(&self, source: &str) -> Option<usize> {
        self.ends(source).find_map(|&(_, site)| site)
    }

    /// The place that a `src` attribute stands for.
    pub fn place(&self, source: &str) -> Option<Place> {
        self.ends(source).last().map(|(place, _)| place.clone())
    }

    /// A message of Yosys's, with the user's places in place of the listing's.
    pub fn translate(&self, message: &str) -> String {
        let prefix = format!("{}:", Listing::FILE);
        let mut pieces = message.split(&prefix);
        let mut result = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit() || ".-:".contains(c));
            let position = &piece[..piece.len() - rest.len()];
            let number = position.split(['.', ':']).next().unwrap_or_default();
            if let Some((place, _)) = self.line(number) {
                result += &format!("{place}{}", if position.ends_with(':') { ":" } else { "" });
            }
            result += rest;
        }
        result
    }
}
