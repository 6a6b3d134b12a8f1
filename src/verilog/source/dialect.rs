//! Replaces the words that would let Yosys settle what the hardware leaves open.
//!
//! A two-state variable would start at zero (IEEE 1800-2017, 6.8), which no flip-flop does, so it
//! gets a four-state type. Where case items overlap, the first must win, as in simulation.
//! `nomem2reg` would delay blocking assignments, and `read_verilog` can lose a `default` that has no colon.

use std::path::Path;

use super::Listing;
use super::lexer::{Kind, Token, lex_at};

pub fn respell(tokens: &[Token]) -> Vec<Token> {
    let mut result = Vec::with_capacity(tokens.len());
    let (mut in_subroutine, mut in_attribute) = (false, false);
    let mut positions = 0..tokens.len();
    while let Some(position) = positions.next() {
        let token = &tokens[position];
        let is_at = |offset: isize, texts: &[&str]| {
            let neighbour = position
                .checked_add_signed(offset)
                .and_then(|at| tokens.get(at));
            neighbour.is_some_and(|neighbour| neighbour.is_any(texts))
        };
        if token.is_any(&["function", "task", "endfunction", "endtask", "endmodule"]) {
            in_subroutine = !token.text.starts_with("end");
        }
        if token.is("*") && (is_at(-1, &["("]) || is_at(1, &[")"])) {
            in_attribute = !is_at(1, &[")"]);
        }
        let may_be_stored =
            || !in_subroutine && !is_at(1, &["'"]) && !is_at(-1, &["parameter", "localparam"]);
        let chooses = || is_at(1, &["if", "case", "casez", "casex"]);
        let mut vector = |top: usize| {
            if is_at(1, &["signed", "unsigned"]) {
                positions.next();
            }
            let sign = if is_at(1, &["unsigned"]) {
                ""
            } else {
                "signed"
            };
            format!("logic {sign} [{top}:0]")
        };
        let text = match &*token.text {
            "bit" if may_be_stored() => "logic".to_owned(),
            "int" if may_be_stored() => "integer".to_owned(),
            "byte" if may_be_stored() => vector(7),
            "shortint" if may_be_stored() => vector(15),
            "longint" if may_be_stored() => vector(63),
            "enum" if is_at(1, &["{"]) => "enum integer".to_owned(),
            "default" if !is_at(1, &[":", "clocking", "disable"]) => "default:".to_owned(),
            "unique" if chooses() => "priority".to_owned(),
            "unique0" if chooses() => String::new(),
            name if in_attribute
                && is_at(-1, &["*", ","])
                && HINTS.contains(&name.trim_start_matches('\\')) =>
            {
                format!("ignored_{}", name.trim_start_matches('\\'))
            }
            _ if token.kind == Kind::Text && is_at(-2, &["$readmemh", "$readmemb"]) => {
                data_file(token)
            }
            _ => {
                result.push(token.clone());
                continue;
            }
        };
        let (respelled, unsynthesised) = (lex_at(&text, &token.place), token.unsynthesised);
        result.extend(respelled.into_iter().map(|it| Token {
            unsynthesised,
            ..it
        }));
    }
    result
}

/// Attributes that change what Yosys builds, and mean nothing in simulation.
const HINTS: [&str; 4] = ["parallel_case", "full_case", "nomem2reg", "init"];

/// Gives each `always` an attribute, since nothing else tells it from an `initial` in Yosys.
pub fn mark_always(tokens: Vec<Token>) -> Vec<Token> {
    let mut marked = Vec::with_capacity(tokens.len());
    for token in tokens {
        if token.is_any(&["always", "always_comb", "always_ff", "always_latch"]) {
            marked.extend(lex_at(&format!(" (* {} *)", Listing::ALWAYS), &token.place));
        }
        marked.push(token);
    }
    marked
}

/// Spells a number like `'bx` so that slang extends it beyond 32 bits, as `read_verilog` does.
pub fn extend_unknowns(tokens: &[Token]) -> Vec<Token> {
    let respell = |(position, token): (usize, &Token)| {
        if !is_unsized_unknown(&tokens[..=position]) {
            return vec![token.clone()];
        }
        let digit = &token.text[2..3];
        lex_at(&format!("(1'b1 ? '{digit} : 32'd0)"), &token.place)
    };
    tokens.iter().enumerate().flat_map(respell).collect()
}

/// Whether the last token is a number like `'bx`, which is x or z at any width (5.7.1).
fn is_unsized_unknown(tokens: &[Token]) -> bool {
    let [.., before, number] = tokens else {
        return false;
    };
    let digits = number.text.get(2..).unwrap_or_default();
    let is_all = |digit: char| digits.chars().all(|it| it.eq_ignore_ascii_case(&digit));
    let is_sized = before.kind == Kind::Number
        || !number.spaced && (before.kind == Kind::Word || before.is(")"));
    let is_based = number.kind == Kind::Number && number.text.starts_with('\'');
    is_based && !is_sized && !digits.is_empty() && (is_all('x') || is_all('z'))
}

/// The name of a data file as it is seen from anywhere, since Yosys runs in a folder of its own.
fn data_file(name: &Token) -> String {
    let path = Path::new(name.text.trim_matches('"'));
    let beside = name.place.file.parent().unwrap_or(path).join(path);
    match path.canonicalize().or_else(|_| beside.canonicalize()) {
        Ok(path) => format!("{path:?}"),
        Err(_) => name.text.to_string(),
    }
}
