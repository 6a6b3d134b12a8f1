//! Rewrites the functions of assertions (IEEE 1800-2017, 16.9.3 and 20.9) in terms of `$past` and
//! `$countones`, the two that every Yosys front end has.

use super::lexer::{Kind, Token};
use super::tokens::{closing, fill, split};
use crate::verilog::Error;

/// How deeply calls may nest. Each level can double the text.
const MAX_NESTING: usize = 12;

fn definition(function: &str) -> Option<&'static str> {
    Some(match function {
        "$rose" => "(|((%) & 1'b1) && !$past(|((%) & 1'b1)))",
        "$fell" => "(!(|((%) & 1'b1)) && $past(|((%) & 1'b1)))",
        "$stable" => "($past(%) == (%))",
        "$changed" => "($past(%) != (%))",
        "$onehot" => "($countones(%) == 1)",
        "$onehot0" => "($countones(%) <= 1)",
        // `read_verilog` makes it unsigned.
        "$countones" => "$signed($countones(%))",
        _ => return None,
    })
}

pub fn rewrite(tokens: &[Token], depth: usize) -> Result<Vec<Token>, Error> {
    let mut result = Vec::with_capacity(tokens.len());
    let mut rest = tokens;
    while let Some(token) = rest.split_off_first() {
        let refuse = |cause: &str| Err(token.place.error(format!("`{}` {cause}", token.text)));
        if token.is("$isunknown") {
            return refuse("is not supported: the model has two values, and x stands for either");
        }
        if token.is_any(&["$time", "$stime", "$realtime"]) {
            return refuse("is not supported: the model counts steps, and has no time");
        }
        let is_call = token.kind == Kind::SystemName && rest.first().is_some_and(|t| t.is("("));
        let Some(template) = definition(&token.text).filter(|_| is_call) else {
            result.push(token.clone());
            continue;
        };
        let close = closing(rest, 0)?;
        if split(&rest[1..close], ",").len() > 1 {
            return refuse("is supported with one argument only");
        } else if depth == MAX_NESTING {
            return refuse("is nested too deeply");
        }
        let argument = rewrite(&rest[1..close], depth + 1)?;
        let copies = vec![&argument[..]; template.matches('%').count()];
        result.extend(fill(template, &copies, &token.place));
        rest = &rest[close + 1..];
    }
    Ok(result)
}
