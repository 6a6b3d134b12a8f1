//! Replaces the words that would let Yosys settle what the hardware leaves open.
//!
//! A two-state variable would start at zero (IEEE 1800-2017, 6.8), which no flip-flop does, so it
//! gets a four-state type. Where case items overlap, the first must win, as in simulation.

use std::path::Path;

use super::lexer::{Kind, Token, lex_at};

pub fn respell(tokens: &[Token]) -> Vec<Token> {
    let mut result = Vec::with_capacity(tokens.len());
    let mut in_subroutine = false;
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
            "unique" if chooses() => "priority".to_owned(),
            "unique0" if chooses() => String::new(),
            "parallel_case" if is_at(-1, &["*", ","]) => "overlapping_case".to_owned(),
            _ if token.kind == Kind::Text && is_at(-2, &["$readmemh", "$readmemb"]) => {
                data_file(token)
            }
            _ => {
                result.push(token.clone());
                continue;
            }
        };
        result.extend(lex_at(&text, &token.place));
    }
    result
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
