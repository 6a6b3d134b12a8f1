//! DVE expressions, parsed by precedence climbing into postfix order.
//!
//! Postfix order lets an expression of any length be evaluated and dropped without recursion. The
//! parser itself recurses only into brackets and prefix operators, at most [`MAX_NESTING`] deep.

use super::lexer::{Lexer, Token};
use crate::format::error::{Cause, Parsed};

const MAX_NESTING: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Prefix {
    Negate,
    Complement,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Infix {
    Imply,
    Or,
    And,
    BitOr,
    BitAnd,
    BitXor,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// A variable's name, with its process if it is written `P->v`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reference<'text> {
    pub process: Option<Token<'text>>,
    pub name: Token<'text>,
    /// Whether an index comes before it in postfix order.
    pub is_indexed: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Item<'text> {
    Number(i32),
    Variable(Reference<'text>),
    /// `P.s`
    IsAt(Token<'text>, Token<'text>),
    Prefix(Prefix),
    Infix(Infix),
}

#[derive(Debug)]
pub(super) struct Expression<'text> {
    pub start: Token<'text>,
    pub items: Vec<Item<'text>>,
    /// Where DVE groups operators otherwise than C does.
    pub unlike_c: Option<Token<'text>>,
}

/// An operator with its level in DVE, and its rank in C among those of that level.
fn infix(text: &str) -> Option<(Infix, u8, u8)> {
    Some(match text {
        "imply" => (Infix::Imply, 1, 0),
        "or" | "||" => (Infix::Or, 2, 0),
        "and" | "&&" => (Infix::And, 2, 1),
        "|" => (Infix::BitOr, 3, 0),
        "^" => (Infix::BitXor, 3, 1),
        "&" => (Infix::BitAnd, 3, 2),
        "==" => (Infix::Equal, 4, 0),
        "!=" => (Infix::NotEqual, 4, 0),
        "<" => (Infix::Less, 5, 0),
        "<=" => (Infix::LessOrEqual, 5, 0),
        ">" => (Infix::Greater, 5, 0),
        ">=" => (Infix::GreaterOrEqual, 5, 0),
        "<<" => (Infix::ShiftLeft, 6, 0),
        ">>" => (Infix::ShiftRight, 6, 0),
        "+" => (Infix::Add, 7, 0),
        "-" => (Infix::Subtract, 7, 0),
        "*" => (Infix::Multiply, 8, 0),
        "/" => (Infix::Divide, 8, 0),
        "%" => (Infix::Remainder, 8, 0),
        _ => return None,
    })
}

impl<'text> Expression<'text> {
    pub fn parse(lexer: &mut Lexer<'text>) -> Parsed<Expression<'text>> {
        let mut expression = Expression {
            start: lexer.current,
            items: Vec::new(),
            unlike_c: None,
        };
        expression.climb(lexer, 0, 0)?;
        Ok(expression)
    }

    /// Reads operands joined by operators above level `floor`.
    fn climb(&mut self, lexer: &mut Lexer<'text>, floor: u8, depth: usize) -> Parsed<()> {
        self.operand(lexer, depth)?;
        let mut previous = (0, 0);
        while let Some((operator, level, rank)) = infix(lexer.current.text)
            && level > floor
        {
            let token = lexer.advance()?;
            if level == previous.0 && rank > previous.1 {
                self.unlike_c.get_or_insert(token);
            }
            previous = (level, rank);
            self.climb(lexer, level, depth)?;
            self.items.push(Item::Infix(operator));
        }
        Ok(())
    }

    fn operand(&mut self, lexer: &mut Lexer<'text>, depth: usize) -> Parsed<()> {
        if depth > MAX_NESTING {
            let limit = format!("expressions may nest {MAX_NESTING} deep");
            return Err(lexer.current.fault(Cause::TooLarge(limit)));
        }
        let item = match lexer.current.text {
            "(" => {
                lexer.advance()?;
                self.climb(lexer, 0, depth + 1)?;
                return lexer.expect("`)`");
            }
            "-" => self.prefixed(lexer, Prefix::Negate, depth)?,
            "~" => self.prefixed(lexer, Prefix::Complement, depth)?,
            "not" => self.prefixed(lexer, Prefix::Not, depth)?,
            "!" => {
                return Err(lexer
                    .current
                    .invalid("`!` sends; negation is spelled `not`"));
            }
            "true" | "false" => Item::Number((lexer.advance()?.text == "true").into()),
            _ if lexer.current.is_number() => Item::Number(lexer.number()?),
            _ if lexer.current.is_name() => self.named(lexer, depth)?,
            _ => return Err(lexer.unexpected("an expression")),
        };
        self.items.push(item);
        Ok(())
    }

    fn prefixed(
        &mut self,
        lexer: &mut Lexer<'text>,
        operator: Prefix,
        depth: usize,
    ) -> Parsed<Item<'text>> {
        lexer.advance()?;
        self.operand(lexer, depth + 1)?;
        Ok(Item::Prefix(operator))
    }

    fn named(&mut self, lexer: &mut Lexer<'text>, depth: usize) -> Parsed<Item<'text>> {
        let first = lexer.name()?;
        if lexer.accept(".")? {
            return Ok(Item::IsAt(first, lexer.name()?));
        }
        let (process, name) = match lexer.accept("->")? {
            true => (Some(first), lexer.name()?),
            false => (None, first),
        };
        let is_indexed = lexer.accept("[")?;
        if is_indexed {
            self.climb(lexer, 0, depth + 1)?;
            lexer.expect("`]`")?;
        }
        Ok(Item::Variable(Reference {
            process,
            name,
            is_indexed,
        }))
    }
}
