//! Reads LTL formulas in the spellings of Spin, Spot and SMV, with model expressions as atoms.
//!
//! The parser knows only the logical and temporal operators. Any other run of tokens is an atom,
//! whose text goes to a [`Vocabulary`]. Brackets belong to an atom if an arithmetic operator or a
//! comparison stands beside them. Recursion stops at [`MAX_NESTING`].

use vmt::{Operator, Temporal, Term};

use super::{MAX_NESTING, Vocabulary};

/// Longer symbols come before their prefixes.
const SYMBOLS: &[&str] = &[
    "<->", "<=>", "->", "=>", "[]", "<>", "&&", "||", "/\\", "\\/", "==", "!=", "<=", ">=", "<<",
    ">>",
];

/// What joins two parts of an atom.
const ARITHMETIC: &[&str] = &[
    "==", "=", "!=", "<", "<=", ">", ">=", "<<", ">>", "+", "-", "*", "/", "%", ".",
];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("column {column}: {cause}")]
pub struct ParseError {
    /// In characters, from 1.
    pub column: usize,
    pub cause: String,
}

#[derive(Clone, Copy)]
enum Infix {
    Plain(Operator),
    Implies,
    StrongRelease,
}

/// An operator, how tightly it binds, and whether it groups to the right.
fn infix(token: &str) -> Option<(Infix, u8, bool)> {
    let temporal = |operator| (Infix::Plain(Operator::Temporal(operator)), 6, true);
    Some(match token {
        "<->" | "<=>" => (Infix::Plain(Operator::Equal), 1, true),
        "->" | "=>" | "imply" => (Infix::Implies, 2, true),
        "xor" | "^" => (Infix::Plain(Operator::Xor), 3, false),
        "||" | "|" | "\\/" | "or" => (Infix::Plain(Operator::Or), 4, false),
        "&&" | "&" | "/\\" | "and" => (Infix::Plain(Operator::And), 5, false),
        "U" => temporal(Temporal::Until),
        "W" => temporal(Temporal::WeakUntil),
        "R" | "V" => temporal(Temporal::Release),
        "S" => temporal(Temporal::Since),
        "T" => temporal(Temporal::Triggered),
        "M" => (Infix::StrongRelease, 6, true),
        _ => return None,
    })
}

fn prefix(token: &str) -> Option<Operator> {
    Some(match token {
        "!" | "~" | "not" => Operator::Not,
        "G" | "[]" => Operator::Temporal(Temporal::Always),
        "F" | "<>" => Operator::Temporal(Temporal::Eventually),
        "X" => Operator::Temporal(Temporal::Next),
        "Y" => Operator::Temporal(Temporal::Yesterday),
        "Z" => Operator::Temporal(Temporal::WeakYesterday),
        "O" => Operator::Temporal(Temporal::Once),
        "H" => Operator::Temporal(Temporal::Historically),
        _ => return None,
    })
}

/// The letters of the past operators are names wherever a name can stand.
fn is_past(token: &str) -> bool {
    ["Y", "Z", "O", "H", "S", "T"].contains(&token)
}

fn starts_formula(token: &str) -> bool {
    let is_word = token.starts_with(is_in_word) && infix(token).is_none();
    is_word || token == "(" || token.starts_with('"') || prefix(token).is_some()
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || "_$#".contains(character)
}

/// The token at the start of `text`, which is empty only if the text is.
fn token(text: &str) -> &str {
    let word = text.find(|it| !is_in_word(it)).unwrap_or(text.len());
    let symbol = SYMBOLS.iter().find(|&symbol| text.starts_with(symbol));
    let length = match (text.chars().next(), symbol) {
        (Some('"'), _) => text[1..].find('"').map_or(1, |end| end + 2),
        (_, Some(symbol)) => symbol.len(),
        (Some(first), None) => word.max(first.len_utf8()),
        (None, None) => 0,
    };
    &text[..length]
}

/// The text after its first token, from the start of the second.
fn after_token(text: &str) -> &str {
    text[token(text).len()..].trim_start()
}

/// The text after the bracket that closes the one at its start.
fn after_group(mut text: &str) -> Option<&str> {
    let mut depth = 0;
    loop {
        match token(text) {
            "(" | "[" => depth += 1,
            ")" | "]" => depth -= 1,
            "" => return None,
            _ => {}
        }
        text = after_token(text);
        if depth == 0 {
            return Some(text);
        }
    }
}

/// Reads a formula into the arena of `vocabulary`.
pub fn parse(text: &str, vocabulary: &mut dyn Vocabulary) -> Result<Term, ParseError> {
    let mut parser = Parser {
        text,
        rest: text.trim_start(),
        vocabulary,
    };
    let formula = parser.formula(0, 0)?;
    match parser.rest {
        "" => Ok(formula),
        _ => Err(parser.unexpected("an operator")),
    }
}

struct Parser<'a> {
    text: &'a str,
    /// The end of the text, from the current token on.
    rest: &'a str,
    vocabulary: &'a mut dyn Vocabulary,
}

impl<'a> Parser<'a> {
    /// An error this many bytes after the start of the current token.
    fn error(&self, offset: usize, cause: String) -> ParseError {
        let offset = self.text.len() - self.rest.len() + offset;
        let before = self.text.char_indices().take_while(|it| it.0 < offset);
        let column = before.count() + 1;
        ParseError { column, cause }
    }

    fn unexpected(&self, expected: &str) -> ParseError {
        let found = match token(self.rest) {
            "" => "the end".into(),
            token => format!("`{}`", token.escape_debug()),
        };
        self.error(0, format!("expected {expected}, found {found}"))
    }

    /// Reads operands joined by operators that bind at least as tightly as `level`.
    fn formula(&mut self, level: u8, depth: usize) -> Result<Term, ParseError> {
        let mut left = self.operand(depth)?;
        while let Some((operator, own, groups_right)) = infix(token(self.rest))
            && own >= level
        {
            self.rest = after_token(self.rest);
            let right = self.formula(own + u8::from(!groups_right), depth + 1)?;
            let terms = self.vocabulary.terms();
            left = match operator {
                Infix::Plain(operator) => terms.build(operator, &[left, right]),
                Infix::Implies => terms.implies(left, right),
                Infix::StrongRelease => {
                    let both = terms.and(left, right);
                    terms.build(Operator::Temporal(Temporal::Until), &[right, both])
                }
            };
        }
        Ok(left)
    }

    fn operand(&mut self, depth: usize) -> Result<Term, ParseError> {
        if depth > MAX_NESTING {
            return Err(self.error(0, format!("a formula may nest {MAX_NESTING} deep")));
        }
        let first = token(self.rest);
        if let Some(operator) = self.prefix_operator() {
            self.rest = self.rest[operator.len()..].trim_start();
            let operand = self.operand(depth + 1)?;
            let operator = prefix(operator).expect("it is a prefix operator");
            return Ok(self.vocabulary.terms().build(operator, &[operand]));
        }
        let continues = |after| ARITHMETIC.contains(&token(after));
        if first == "(" && !after_group(self.rest).is_some_and(continues) {
            self.rest = after_token(self.rest);
            let formula = self.formula(0, depth + 1)?;
            if token(self.rest) != ")" {
                return Err(self.unexpected("an operator or `)`"));
            }
            self.rest = after_token(self.rest);
            return Ok(formula);
        }
        self.atom()
    }

    /// The prefix operator that comes next. `GFa` is `G F a`, unless the model has such a name.
    fn prefix_operator(&self) -> Option<&'a str> {
        let (first, after) = (token(self.rest), after_token(self.rest));
        let mut letters = ["G", "F", "X"].into_iter();
        let Some(letter) = letters.find(|&letter| first.starts_with(letter)) else {
            let is_name = is_past(first) && !starts_formula(token(after));
            return prefix(first).filter(|_| !is_name).map(|_| first);
        };
        // `X == 1` and `X[0]` are about a variable, since no formula starts like their rest. So is
        // `X - 1`, if there is such a variable.
        let follower = token(after);
        let is_name = if first == letter {
            match follower {
                "-" => self.vocabulary.knows(first),
                _ => ARITHMETIC.contains(&follower) || follower == "[",
            }
        } else {
            let operand = first.trim_start_matches(['G', 'F', 'X']);
            self.vocabulary.knows(first)
                || !(operand.is_empty() || self.vocabulary.may_name(operand))
        };
        (!is_name).then_some(letter)
    }

    fn atom(&mut self) -> Result<Term, ParseError> {
        let first = token(self.rest);
        let (text, offset, rest) = if first.len() > 1 && first.starts_with('"') {
            (&first[1..first.len() - 1], 1, after_token(self.rest))
        } else {
            let start = self.rest;
            self.skip_expression()?;
            let rest = std::mem::replace(&mut self.rest, start);
            (start[..start.len() - rest.len()].trim_end(), 0, rest)
        };
        let atom = match text {
            "true" | "TRUE" | "1" if offset == 0 => Ok(self.vocabulary.terms().boolean(true)),
            "false" | "FALSE" | "0" if offset == 0 => Ok(self.vocabulary.terms().boolean(false)),
            _ => self.vocabulary.atom(text),
        };
        let atom = atom.map_err(|(within, cause)| self.error(offset + within, cause))?;
        self.rest = rest;
        Ok(atom)
    }

    /// Moves past words and bracketed groups with arithmetic between them.
    fn skip_expression(&mut self) -> Result<(), ParseError> {
        loop {
            while token(self.rest) == "-" {
                self.rest = after_token(self.rest);
            }
            let (start, word) = (self.rest, token(self.rest));
            if word.starts_with(is_in_word)
                && (infix(word).is_none() || is_past(word) || self.vocabulary.knows(word))
            {
                self.rest = after_token(start);
                if let Some(local) = start[word.len()..].strip_prefix("->")
                    && let name = &start[..word.len() + 2 + token(local).len()]
                    && self.vocabulary.knows(name)
                {
                    self.rest = after_token(local);
                }
            } else if word != "(" {
                return Err(self.unexpected("a formula"));
            }
            if word == "(" || token(self.rest) == "[" {
                let unclosed = || self.error(0, "this bracket is never closed".into());
                self.rest = after_group(self.rest).ok_or_else(unclosed)?;
            }
            if !ARITHMETIC.contains(&token(self.rest)) {
                return Ok(());
            }
            self.rest = after_token(self.rest);
        }
    }
}
