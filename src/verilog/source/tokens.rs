//! Brackets, separators and names in runs of tokens.
//!
//! The three kinds of bracket count alike: Yosys reports those that are mismatched.

use super::lexer::{Kind, Token, lex_at};
use crate::verilog::{Error, Place};

fn nesting(token: &Token) -> isize {
    isize::from(token.is_any(&["(", "[", "{"])) - isize::from(token.is_any(&[")", "]", "}"]))
}

/// The position of the bracket that closes the one at `open`.
pub fn closing(tokens: &[Token], open: usize) -> Result<usize, Error> {
    let mut depth = 0;
    for (position, token) in tokens.iter().enumerate().skip(open) {
        depth += nesting(token);
        if depth == 0 {
            return Ok(position);
        }
    }
    let open = &tokens[open];
    Err(open.place.error(format!("`{}` is never closed", open.text)))
}

/// The tokens that no brackets enclose, the outermost brackets included, with their positions.
pub fn outermost(tokens: &[Token]) -> impl Iterator<Item = (usize, &Token)> {
    let mut depth = 0;
    tokens.iter().enumerate().filter(move |(_, token)| {
        let before = depth;
        depth += nesting(token);
        before.min(depth) <= 0
    })
}

/// What each of the square brackets at the start encloses, and how many tokens they all take.
pub fn selects(tokens: &[Token]) -> (Vec<&[Token]>, usize) {
    let (mut groups, mut open) = (Vec::new(), 0);
    while tokens.get(open).is_some_and(|token| token.is("["))
        && let Ok(close) = closing(tokens, open)
    {
        groups.push(&tokens[open + 1..close]);
        open = close + 1;
    }
    (groups, open)
}

/// The runs between the outermost separators.
pub fn split<'t>(tokens: &'t [Token], separator: &str) -> Vec<&'t [Token]> {
    let mut runs = Vec::new();
    let mut start = 0;
    for (position, _) in outermost(tokens).filter(|(_, token)| token.is(separator)) {
        runs.push(&tokens[start..position]);
        start = position + 1;
    }
    runs.push(&tokens[start..]);
    runs
}

/// The tokens without any parentheses that enclose them all.
pub fn ungrouped(mut tokens: &[Token]) -> &[Token] {
    while let [first, inner @ .., _] = tokens
        && first.is("(")
        && closing(tokens, 0).is_ok_and(|close| close == tokens.len() - 1)
    {
        tokens = inner;
    }
    tokens
}

/// The tokens as one line of text.
pub fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.spaced && !text.ends_with(' ') && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(&token.text);
        if token.text.starts_with('\\') {
            text.push(' ');
        }
    }
    text
}

/// The tokens of `template` at `place`, with each `%` replaced by the next of `parts`.
pub fn fill(template: &str, parts: &[&[Token]], place: &Place) -> Vec<Token> {
    let mut tokens = Vec::new();
    for (position, text) in template.split('%').enumerate() {
        tokens.extend(lex_at(text, place));
        let start = tokens.len();
        tokens.extend_from_slice(parts.get(position).unwrap_or(&&[][..]));
        if let Some(first) = tokens.get_mut(start) {
            first.spaced = true;
        }
    }
    tokens
}

/// The two sides of an assignment, and whether it is blocking.
pub fn sides(statement: &[Token]) -> Option<(&[Token], &[Token], bool)> {
    let (position, operator) =
        outermost(statement).find(|(_, token)| token.is_any(&["=", "<=", "++", "--"]))?;
    let (left, right) = (&statement[..position], &statement[position + 1..]);
    let target = if left.is_empty() { right } else { left };
    Some((target, right, !operator.is("<=")))
}

/// The names in an expression, without those of members.
pub fn names(tokens: &[Token]) -> impl Iterator<Item = &Token> {
    let follows_dot = |position: usize| position > 0 && tokens[position - 1].is(".");
    let words = tokens.iter().enumerate();
    let words = words.filter(move |&(at, token)| token.kind == Kind::Word && !follows_dot(at));
    words.map(|(_, token)| token)
}

/// The names in an expression that no square brackets enclose.
pub fn unindexed(tokens: &[Token]) -> impl Iterator<Item = &Token> {
    let mut depth = 0;
    let runs = tokens.split_inclusive(|token| token.is_any(&["[", "]"]));
    let outside = runs.filter(move |run| {
        let is_outside = depth == 0;
        let ends_with = |bracket| isize::from(run.last().is_some_and(|last| last.is(bracket)));
        depth += ends_with("[") - ends_with("]");
        is_outside
    });
    outside.flat_map(names)
}

/// The name that each item of a list declares or assigns.
pub fn declared(list: &[Token]) -> impl Iterator<Item = &Token> {
    let items = split(list, ",").into_iter();
    items.filter_map(|item| unindexed(sides(item).map_or(item, |(left, ..)| left)).last())
}

/// Whether the tokens begin with one of these symbols twice, as in `&&` or `>>`.
pub fn is_doubled(tokens: &[Token], symbols: &[&str]) -> bool {
    matches!(tokens, [one, other, ..] if one.is_any(symbols) && other.is(&one.text) && !other.spaced)
}
