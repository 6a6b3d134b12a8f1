//! Keeps an index that is out of range from naming a real element (IEEE 1800-2017, 7.4.6).
//!
//! Such a read gives x, and such a write does nothing. Yosys departs from that in four ways:
//!
//! | Front end | Fault | Remedy |
//! |---|---|---|
//! | Both | A memory's address is read as unsigned | Extend it by its sign |
//! | `read_verilog` | An inner index runs into the next row | Move the outer one past the end |
//! | `read_verilog` | An array that became registers cuts its index short | Test it in the text |
//! | `read_verilog` | A select runs into the next member of a structure | Refuse it |
//!
//! Invariant: an access that is in range keeps its meaning, width and sign, and a constant index
//! stays constant. Yosys supplies the bounds, through `$low` and `$size`.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use super::declarations::{Declarations, Scanner};
use super::lexer::{Kind, Token, lex_at};
use super::tokens::{fill, outermost, selects};
use crate::verilog::{Error, Reader};

/// How deeply guarded indices may nest. Each level multiplies the text.
const MAX_NESTING: usize = 4;

/// Rewrites a text piece by piece.
pub struct Guard<'d> {
    known: &'d Declarations,
    reader: Reader,
    /// The arrays that `read_verilog` turns into registers.
    converted: &'d BTreeSet<String>,
    scanner: Scanner,
    /// The parameters and `genvar`s of this module so far.
    constants: HashSet<Rc<str>>,
    statement: Statement,
}

/// What has been seen since the last `;`.
#[derive(Default)]
struct Statement {
    is_continuous: bool,
    /// Whether all that follows is read.
    is_past_target: bool,
    /// Whether it was put under an `if`, in a block that is yet to be closed.
    is_guarded: bool,
    /// Whether the outermost bracket that is open is a brace.
    is_in_braces: bool,
}

/// A name with its selects.
struct Access<'t> {
    name: &'t Token,
    /// The leading selects that take one element, already guarded within.
    indices: Vec<Vec<Token>>,
    /// The selects that stay as they are, with their brackets.
    ranges: Vec<Token>,
    /// Whether the last index is among them, being the only one within a memory's word. Yosys reads
    /// that one rightly, but crashes if it is signed and assigned to.
    selects_bit: bool,
    has_constant_indices: bool,
    /// Whether it follows a dot, where `read_verilog` gives no bounds.
    is_dotted: bool,
}

impl<'d> Guard<'d> {
    pub fn new(known: &'d Declarations, reader: Reader, converted: &'d BTreeSet<String>) -> Self {
        Guard {
            known,
            reader,
            converted,
            scanner: Scanner::default(),
            constants: HashSet::new(),
            statement: Statement::default(),
        }
    }

    pub fn rewrite(&mut self, tokens: &[Token]) -> Result<Vec<Token>, Error> {
        self.nested(tokens, 0)
    }

    fn nested(&mut self, tokens: &[Token], nesting: usize) -> Result<Vec<Token>, Error> {
        let mut result: Vec<Token> = Vec::with_capacity(tokens.len());
        let mut rest = tokens;
        while let Some(token) = rest.split_off_first() {
            let is_declared = self.scanner.declares(token, rest, self.known);
            if is_declared && self.scanner.is_constant() {
                self.constants.insert(token.text.clone());
            } else if is_declared {
                self.constants.remove(&token.text);
            }
            let before = result.last();
            if !is_declared && let Some(access) = self.access(token, before, &mut rest, nesting)? {
                let guarded = self.guard(&access, before, rest)?;
                result.extend(guarded);
                continue;
            }
            result.push(token.clone());
            if self.follow(token) {
                result.extend(lex_at("end", &token.place));
            }
        }
        Ok(result)
    }

    /// Takes note of a token, and says whether it ends a statement that was put under an `if`.
    fn follow(&mut self, token: &Token) -> bool {
        match (&*token.text, self.scanner.depth()) {
            (";", 0) => return std::mem::take(&mut self.statement).is_guarded,
            ("=" | "<=" | "return", 0) => self.statement.is_past_target = true,
            ("assign", 0) => self.statement.is_continuous = true,
            ("endmodule", 0) => self.constants.clear(),
            (open @ ("(" | "[" | "{"), 1) => self.statement.is_in_braces = open == "{",
            _ => {}
        }
        false
    }

    /// The access that `name` begins, if it needs a guard. Its selects are then taken from `rest`.
    fn access<'t>(
        &mut self,
        name: &'t Token,
        before: Option<&Token>,
        rest: &mut &[Token],
        nesting: usize,
    ) -> Result<Option<Access<'t>>, Error> {
        let (groups, length) = selects(rest);
        if name.kind != Kind::Word || groups.is_empty() {
            return Ok(None);
        }
        let count = groups.iter().take_while(|group| !is_range(group)).count();
        let (unpacked, most) = self.known.unpacked_dimensions(name);
        let is_dotted = before.is_some_and(|token| token.is_any(&[".", "::"]));
        let is_lax = self.reader == Reader::ReadVerilog;
        let is_undefined = |token: &Token| {
            token.kind == Kind::Number && token.text.contains(['x', 'X', 'z', 'Z', '?'])
        };
        let is_constant =
            |token: &Token| token.kind != Kind::Word || self.constants.contains(&token.text);
        if groups
            .iter()
            .any(|group| group.iter().all(is_constant) && group.iter().any(is_undefined))
        {
            return Err(name
                .place
                .error("a constant index with an x or z in it is not supported"));
        } else if is_lax && self.known.named_type(name, rest).is_some() {
            return Err(needs_slang(name, "a packed array of the named type"));
        } else if is_lax && is_dotted && self.known.is_member(name) {
            return Err(needs_slang(name, "a select of the member"));
        } else if is_lax && count > unpacked && count < groups.len() {
            return Err(needs_slang(name, "a part-select in a packed row of"));
        } else if count == 0 || most == 0 && !(is_lax && count > 1) {
            return Ok(None);
        }
        let words = || groups[..count].iter().copied().flatten();
        if let Some(token) = words().find(|token| token.is_any(&["++", "--", "="])) {
            let cause = "an index that assigns is not supported; assign in a statement of its own";
            return Err(token.place.error(cause));
        } else if nesting == MAX_NESTING {
            let cause = format!("indices of arrays nest more than {MAX_NESTING} deep");
            return Err(name.place.error(cause));
        }
        let has_constant_indices = words().all(is_constant);
        let mut inner = Vec::new();
        for group in &groups {
            let bracketed = self.nested(&fill("[%]", &[group], &name.place), nesting + 1)?;
            inner.push(bracketed);
        }
        *rest = &rest[length..];
        let selects_bit = most > 0 && unpacked == most && count == most + 1;
        let ranges = inner[count - usize::from(selects_bit)..].concat();
        inner.truncate(count);
        let indices = inner.iter().map(|index| exact(index, name)).collect();
        Ok(Some(Access {
            name,
            indices,
            ranges,
            selects_bit,
            has_constant_indices,
            is_dotted,
        }))
    }

    /// The text that replaces an access, given what stands before and after it.
    fn guard(
        &mut self,
        access: &Access,
        before: Option<&Token>,
        after: &[Token],
    ) -> Result<Vec<Token>, Error> {
        let (name, place) = (access.name, &access.name.place);
        let is_converted = self.converted.contains(name.text.trim_start_matches('\\'));
        let is_plain = access.indices.len() == 1 || access.indices.len() == 2 && access.selects_bit;
        let may_overflow = self.reader == Reader::ReadVerilog && !is_plain;
        if access.is_dotted && (may_overflow || is_converted && !access.has_constant_indices) {
            return Err(needs_slang(name, "a hierarchical name for the array"));
        }
        let element = match may_overflow {
            true => access.with(&access.redirected()),
            false => access.with(&access.indices),
        };
        if !is_converted || access.has_constant_indices {
            return Ok(element);
        }
        let (depth, statement) = (self.scanner.depth(), &mut self.statement);
        let may_be_target = !statement.is_past_target;
        let is_target = match depth {
            0 => may_be_target && (is_assignment(after) || before.is_some_and(is_step)),
            _ => may_be_target && statement.is_in_braces,
        };
        let inside = access.inside(0..access.indices.len());
        if !is_target {
            // A quotient by zero is x, and has the width and the sign of the element.
            let template = "(% ? % : $signed(% / 1'sb0))";
            Ok(fill(template, &[&inside, &element, &element], place))
        } else if depth == 0 && !statement.is_continuous && !before.is_some_and(is_step) {
            statement.is_guarded = true;
            Ok(fill("begin if (%) %", &[&inside, &element], place))
        } else {
            Err(needs_slang(name, "this assignment to an element of"))
        }
    }
}

impl Access<'_> {
    fn with(&self, indices: &[Vec<Token>]) -> Vec<Token> {
        let place = &self.name.place;
        let indices = &indices[..indices.len() - usize::from(self.selects_bit)];
        let selects = indices
            .iter()
            .flat_map(|index| fill("[%]", &[index], place));
        let name = std::iter::once(self.name.clone());
        name.chain(selects).chain(self.ranges.clone()).collect()
    }

    /// Calls `$low` or `$size` on the dimension of the index at `position`.
    fn bound(&self, function: &str, position: usize) -> Vec<Token> {
        let template = format!("$signed({function}(%, {}))", position + 1);
        fill(
            &template,
            &[std::slice::from_ref(self.name)],
            &self.name.place,
        )
    }

    /// The condition that the indices at these positions are in range.
    fn inside(&self, positions: std::ops::Range<usize>) -> Vec<Token> {
        let place = &self.name.place;
        let tests = positions.map(|position| {
            let [low, size] = ["$low", "$size"].map(|function| self.bound(function, position));
            let parts = [&self.indices[position][..], &low, &size];
            fill("($unsigned(% - %) < %)", &parts, place)
        });
        (tests.reduce(|left, right| fill("(% && %)", &[&left, &right], place))).unwrap_or_default()
    }

    /// Indices that name the row after the last unless all are in range.
    fn redirected(&self) -> Vec<Vec<Token>> {
        let place = &self.name.place;
        let redirect = |(position, index): (usize, &Vec<Token>)| {
            let low = self.bound("$low", position);
            let (tested, otherwise) = match position {
                0 => (
                    0..self.indices.len(),
                    fill("% + %", &[&low, &self.bound("$size", 0)], place),
                ),
                _ => (position..position + 1, low),
            };
            fill(
                "% ? % : %",
                &[&self.inside(tested), index, &otherwise],
                place,
            )
        };
        self.indices.iter().enumerate().map(redirect).collect()
    }
}

/// The value of an index in brackets, as a signed number that is wider than any address. The index
/// is still computed at its own width, so that `pointer + 1'b1` wraps.
fn exact(bracketed: &[Token], name: &Token) -> Vec<Token> {
    match &bracketed[1..bracketed.len() - 1] {
        [number] if number.kind == Kind::Number => vec![number.clone()],
        index => {
            let template = "$signed({{32{(%) < 1'sb0}}, $unsigned(%)})";
            fill(template, &[index, index], &name.place)
        }
    }
}

/// Whether a select takes several elements, as `[7:0]` and `[i +: 2]` do.
fn is_range(select: &[Token]) -> bool {
    let count = |text| {
        outermost(select)
            .filter(|(_, token)| token.is(text))
            .count()
    };
    count(":") > count("?")
}

fn is_step(token: &Token) -> bool {
    token.is_any(&["++", "--"])
}

/// Whether these tokens begin with an operator such as `=`, `<=`, `+=` or `++`.
fn is_assignment(tokens: &[Token]) -> bool {
    let is_operator =
        |token: &&Token| token.is_any(&["+", "-", "*", "/", "%", "&", "|", "^", "<", ">"]);
    let next = tokens.iter().find(|token| !is_operator(token));
    next.is_some_and(|token| token.is_any(&["=", "<=", ">="]) || is_step(token))
}

fn needs_slang(name: &Token, construct: &str) -> Error {
    Error::Yosys(format!(
        "{}:{}: {construct} `{}` needs the slang front end: here an index that is out of range \
         could name a real element",
        name.place, name.place.column, name.text
    ))
}
