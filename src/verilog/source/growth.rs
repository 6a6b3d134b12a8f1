//! Whether the value of an expression depends on the width of its context (IEEE 1800-2017, 11.6.1).
//!
//! Invariant: the operators alone decide, and where they leave a doubt, it does depend on it.

use super::lexer::{Kind, Token};
use super::tokens::{closing, is_doubled, outermost, split, ungrouped};

/// What `'1` means.
pub const ONES: &str = "(~1'b0)";

/// Whether the tokens begin with `'1`.
pub fn is_ones(tokens: &[Token]) -> bool {
    matches!(tokens, [tick, one, ..] if tick.is("'") && one.is("1") && !one.spaced)
}

/// Whether the text goes on with `fits` anywhere that the context of an expression reaches.
pub fn has(value: &[Token], fits: impl Fn(&[Token]) -> bool) -> bool {
    let mut position = 0;
    while let Some(token) = value.get(position) {
        let is_argument = position > 0 && value[position - 1].kind != Kind::Symbol;
        if token.is_any(&["[", "{"]) || token.is("(") && is_argument {
            position = closing(value, position).unwrap_or(value.len());
        } else if fits(&value[position..]) {
            return true;
        }
        position += 1;
    }
    false
}

/// Whether more width could change the value of an expression.
pub fn can_grow(value: &[Token]) -> bool {
    let value = ungrouped(value);
    let compares = |(at, it): (usize, &Token)| {
        it.is_any(&["==", "!=", "===", "!==", "<=", ">="]) || is_doubled(&value[at..], &["&", "|"])
    };
    let is_truth = outermost(value).any(compares) && !outermost(value).any(|it| it.1.is("?"));
    let grows = |rest: &[Token]| {
        rest[0].is_any(&["+", "-", "*", "~"]) || is_doubled(rest, &["<", ">"]) || is_ones(rest)
    };
    !is_truth && has(value, grows)
}

/// The terms of a sum. Anything else is one term.
pub fn terms(value: &[Token]) -> Vec<&[Token]> {
    let is_sign_or_shift = |(at, it): (usize, &Token)| {
        let follows_value = at > 0
            && (value[at - 1].kind != Kind::Symbol || value[at - 1].is_any(&[")", "]", "}"]));
        it.is(">") || it.is_any(&["+", "-"]) && !follows_value
    };
    match outermost(value).any(is_sign_or_shift) {
        true => vec![value],
        false => (split(value, "+").into_iter())
            .flat_map(|it| split(it, "-"))
            .collect(),
    }
}

/// Whether its low bits can depend on its high ones.
pub fn looks_up(value: &[Token]) -> bool {
    has(value, |rest| {
        rest[0].is_any(&["/", "%"]) || is_doubled(rest, &[">"])
    })
}
