//! Replaces instances of named properties and sequences by their bodies (IEEE 1800-2017, F.4.1).
//!
//! Bodies and arguments are put in parentheses, and an argument is cast to the formal's type, or
//! else to its own.

use super::parser::temporal_operators;
use crate::verilog::Error;
use crate::verilog::source::{
    Declaration, Kind, Token, closing, fill, outermost, spell, split, ungrouped,
};

/// How deeply instances may nest, which stops recursive properties.
const MAX_NESTING: usize = 16;

struct Formal<'t> {
    name: &'t Token,
    /// The template that gives an argument the formal's type.
    cast: &'static str,
    default: Option<&'t [Token]>,
}

/// Whether the token at `position` names something in scope, rather than a member or a port.
fn is_reference(tokens: &[Token], position: usize) -> bool {
    tokens[position].kind == Kind::Word
        && (position == 0 || !tokens[position - 1].is_any(&[".", "::"]))
}

pub fn expand(
    tokens: &[Token],
    declarations: &[&Declaration],
    depth: usize,
) -> Result<Vec<Token>, Error> {
    let mut result = Vec::new();
    let mut position = 0;
    while let Some(token) = tokens.get(position) {
        let named = (declarations.iter()).find(|named| named.name.text == token.text);
        let named = named.filter(|_| is_reference(tokens, position));
        position += 1;
        let Some(declaration) = named else {
            result.push(token.clone());
            continue;
        };
        let refuse = |cause: &str| Err(token.place.error(format!("`{}`: {cause}", token.text)));
        if depth == MAX_NESTING {
            return refuse("recursive properties are not supported");
        } else if split(declaration.body, ";").len() > 1 {
            return refuse("local variables are not supported");
        }
        let mut arguments = &[][..];
        if tokens.get(position).is_some_and(|open| open.is("(")) {
            let close = closing(tokens, position)?;
            arguments = &tokens[position + 1..close];
            position = close + 1;
        }
        if tokens.get(position).is_some_and(|dot| dot.is(".")) {
            return refuse("methods of sequences, such as `.triggered`, are not supported");
        }
        let body = instantiate(declaration, arguments, token)?;
        let body = expand(&body, declarations, depth + 1)?;
        result.extend(fill("(%)", &[&body], &token.place));
    }
    Ok(result)
}

fn formals<'t>(declaration: &Declaration<'t>) -> Result<Vec<Formal<'t>>, Error> {
    let mut formals = Vec::new();
    let mut cast = "%";
    for formal in split(declaration.formals, ",") {
        let parts = split(formal, "=");
        let Some((name, kind)) = parts[0].split_last() else {
            continue;
        };
        cast = match &*spell(kind) {
            "" => cast,
            "untyped" | "sequence" | "property" | "event" => "%",
            "logic" | "reg" => "$unsigned(1'(%))",
            "integer" => "$signed(32'(%))",
            "integer unsigned" => "$unsigned(32'(%))",
            other => {
                return Err(name.place.error(format!(
                    "arguments of type `{other}` are not supported; leave the type out"
                )));
            }
        };
        let default = parts.get(1).copied();
        formals.push(Formal {
            name,
            cast,
            default,
        });
    }
    Ok(formals)
}

fn instantiate(
    declaration: &Declaration,
    arguments: &[Token],
    usage: &Token,
) -> Result<Vec<Token>, Error> {
    let formals = formals(declaration)?;
    let mismatch = || {
        let cause = format!("the arguments do not match those of `{}`", usage.text);
        usage.place.error(cause)
    };
    let mut actuals: Vec<_> = formals.iter().map(|formal| formal.default).collect();
    for (position, argument) in split(arguments, ",").into_iter().enumerate() {
        let (position, actual) = match argument {
            [] => continue,
            [dot, name, _, actual @ .., _] if dot.is(".") => {
                let named = (formals.iter()).position(|formal| formal.name.text == name.text);
                (named.ok_or_else(mismatch)?, actual)
            }
            actual => (position, actual),
        };
        *actuals.get_mut(position).ok_or_else(mismatch)? = Some(actual);
    }
    let mut body = Vec::new();
    for (position, token) in declaration.body.iter().enumerate() {
        let formal = (formals.iter()).position(|formal| formal.name.text == token.text);
        let Some(formal) = formal.filter(|_| is_reference(declaration.body, position)) else {
            body.push(token.clone());
            continue;
        };
        let actual = actuals[formal].ok_or_else(mismatch)?;
        let template = match formals[formal].cast {
            // The first arm fixes the width, and the second keeps the sign.
            "%" if is_operation(actual) => "(1'b1 ? $signed(%) : (%))",
            "%" if !is_path(actual) => "(%)",
            cast => cast,
        };
        let copies = vec![actual; template.matches('%').count()];
        body.extend(fill(template, &copies, &token.place));
    }
    Ok(body)
}

/// Whether an argument is an expression whose value could change if its context widened it.
fn is_operation(tokens: &[Token]) -> bool {
    let operators = ["+", "-", "*", "/", "%", "~", "&", "|", "^", "<", ">", "?"];
    temporal_operators(tokens).next().is_none()
        && !tokens.iter().any(|it| it.is_any(&["posedge", "negedge"]))
        && outermost(ungrouped(tokens)).any(|(_, it)| it.is_any(&operators))
}

/// Whether an argument is one token or a name with selects. Such an argument may itself be
/// selected from, which parentheses would forbid.
fn is_path(tokens: &[Token]) -> bool {
    let is_repetition = |pair: &[Token]| pair[0].is("[") && pair[1].is_any(&["*", "+"]);
    tokens.len() == 1
        || !tokens.windows(2).any(is_repetition)
            && outermost(tokens).all(|(position, token)| {
                token.is_any(&[".", "::", "[", "]"])
                    || token.kind == Kind::Word
                        && (position == 0 || !is_reference(tokens, position))
            })
}
