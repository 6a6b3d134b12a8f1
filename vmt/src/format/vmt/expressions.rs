//! Parses the terms of SMT-LIB 2.6, section 3.6.
//!
//! Each open parenthesis is a frame on the parser's own stack, so nesting costs no call depth. A
//! `let` or a definition stands for its term, which is shared and never copied.

use num_bigint::{BigInt, BigUint};

use super::builtins::{Builtin, promote};
use super::lexer::Token;
use super::script::{Parser, Symbol};
use crate::BigRational;
use crate::format::error::{Cause, Fault, Parsed, expect_sort, text};
use crate::{BitVector, Derived, MAX_WIDTH, Operator, Sort, SortError, Substitution, Term, Value};

/// How many terms definitions with parameters and `distinct` may expand to, in all.
const MAX_EXPANSION: usize = 1 << 23;

/// How many digits an integer or a real may have.
const MAX_DIGITS: usize = 10_000;

/// A construct that waits for a term.
#[derive(Clone, Copy)]
pub(super) enum Frame<'input> {
    /// Its operands so far begin at `base`. The name is empty for an indexed operator.
    Application {
        head: Symbol,
        name: &'input [u8],
        base: usize,
        offset: usize,
    },
    /// A `let` with this many bindings begun.
    Binding(usize),
    /// The body of a `let` with this many bindings.
    Body(usize),
    /// Its variables are the operands from `base` on.
    Binder {
        operator: Operator,
        base: usize,
        offset: usize,
    },
    Annotated,
}

impl<'input> Parser<'input> {
    pub(super) fn term(&mut self) -> Parsed<Term> {
        loop {
            let mut finished = match (self.lexer.next()?, self.frames.last()) {
                (Token::Word(word), _) => Some(self.atom(word, true)?),
                (Token::Quoted(name), _) => Some(self.atom(name, false)?),
                (Token::Open, _) => self.begin()?,
                (
                    Token::Close,
                    Some(&Frame::Application {
                        head,
                        name,
                        base,
                        offset,
                    }),
                ) => {
                    self.frames.pop();
                    let term = self.application(head, name, base);
                    Some(term.map_err(|cause| Fault::new(offset, cause))?)
                }
                _ => return Err(self.lexer.expected("a term")),
            };
            while let Some(term) = finished {
                let Some(&frame) = self.frames.last() else {
                    return Ok(term);
                };
                finished = self.deliver(frame, term)?;
            }
        }
    }

    /// Goes on from an open parenthesis. Gives a term only if it is complete already.
    fn begin(&mut self) -> Parsed<Option<Term>> {
        let (token, base, offset) = (self.lexer.next()?, self.operands.len(), self.lexer.offset());
        let frame = match token {
            Token::Word(b"_") => return self.indexed_constant().map(Some),
            Token::Word(b"!") => Frame::Annotated,
            Token::Word(b"let") => {
                self.lexer.open()?;
                self.next_binding(0)?
            }
            Token::Word(name) | Token::Quoted(name) => match self.symbols.get(name) {
                Some(&Symbol::Builtin(Builtin::Primitive(operator))) if operator.is_binder() => {
                    let variables = self.sorted_variables(true)?;
                    if operator == Operator::Lambda && variables.len() != 1 {
                        return Err(self
                            .lexer
                            .unsupported("a `lambda` without exactly one variable"));
                    }
                    self.operands.extend(variables);
                    Frame::Binder {
                        operator,
                        base,
                        offset,
                    }
                }
                Some(&head) => Frame::Application {
                    head,
                    name,
                    base,
                    offset,
                },
                None => return Err(self.lexer.unknown("operator", name)),
            },
            Token::Open => {
                let head = Symbol::Builtin(self.compound_operator()?);
                Frame::Application {
                    head,
                    name: &[],
                    base,
                    offset,
                }
            }
            _ => return Err(self.lexer.expected("an operator")),
        };
        self.frames.push(frame);
        Ok(None)
    }

    /// Hands a term to the innermost frame. Gives the frame's own term if that completes it.
    fn deliver(&mut self, frame: Frame, mut term: Term) -> Parsed<Option<Term>> {
        match frame {
            Frame::Application { .. } => {
                self.operands.push(term);
                return Ok(None);
            }
            Frame::Binding(count) => {
                self.lexer.close()?;
                self.operands.push(term);
                self.frames.pop();
                let frame = self.next_binding(count)?;
                self.frames.push(frame);
                return Ok(None);
            }
            Frame::Body(count) => {
                self.lexer.close()?;
                self.unbind(count);
            }
            Frame::Binder {
                operator,
                base,
                offset,
            } => {
                self.lexer.close()?;
                self.close_scope(self.operands.len() - base);
                for variable in self.operands.drain(base..).rev() {
                    let bound = self.script.terms.apply(operator, &[variable, term]);
                    term = bound.map_err(|error| Fault::new(offset, error))?;
                }
            }
            Frame::Annotated => self.attributes(term)?,
        }
        self.frames.pop();
        Ok(Some(term))
    }

    /// Begins another binding or else the body. Bindings are parallel, so none is made before then.
    fn next_binding(&mut self, count: usize) -> Parsed<Frame<'input>> {
        if self.lexer.opens_another()? {
            self.binding_names.push(self.lexer.symbol()?);
            return Ok(Frame::Binding(count + 1));
        }
        for _ in 0..count {
            if let Some((name, term)) = self.binding_names.pop().zip(self.operands.pop()) {
                self.bind(name, term);
            }
        }
        Ok(Frame::Body(count))
    }

    fn application(&mut self, head: Symbol, name: &[u8], base: usize) -> Result<Term, Cause> {
        let (terms, operands) = (&mut self.script.terms, &mut self.operands[base..]);
        let mut charge = |work: usize| {
            self.expansion = self.expansion.saturating_add(work);
            if self.expansion <= MAX_EXPANSION {
                return Ok(());
            }
            Err(Cause::TooLarge(format!(
                "the file expands to more than {MAX_EXPANSION} terms"
            )))
        };
        let result = match head {
            Symbol::Builtin(builtin) => {
                if builtin == Builtin::Distinct && operands.len() > 2 {
                    charge(operands.len().saturating_mul(operands.len()))?;
                }
                builtin.apply(terms, operands)
            }
            Symbol::Macro(position) if self.macros[position].parameters.len() == operands.len() => {
                let definition = &self.macros[position];
                let mut substitution = Substitution::default();
                for (&parameter, &operand) in definition.parameters.iter().zip(&*operands) {
                    let sort = terms.sort(parameter);
                    let operand = promote(terms, operand, sort);
                    substitution.insert(parameter, expect_sort(terms, operand, sort)?);
                }
                if definition.parameters == operands {
                    substitution.insert(definition.body, definition.body);
                }
                let term = substitution.apply(terms, definition.body);
                charge(substitution.work())?;
                Ok(term)
            }
            _ => Err(terms.mismatch(String::new(), operands)),
        };
        let term = result.map_err(|error| match error {
            SortError::Operands { .. } if !name.is_empty() => terms.mismatch(text(name), operands),
            other => other,
        })?;
        self.operands.truncate(base);
        Ok(term)
    }

    /// An operator in parentheses, the first of which has been read.
    fn compound_operator(&mut self) -> Parsed<Builtin> {
        use Builtin::{Expanded, Primitive};
        let lexer = &mut self.lexer;
        let builtin = match (lexer.symbol()?, lexer.symbol()?) {
            (b"_", b"extract") => Primitive(Operator::Extract {
                high: lexer.numeral()?,
                low: lexer.numeral()?,
            }),
            (b"_", b"zero_extend") => Primitive(Operator::ZeroExtend(lexer.numeral()?)),
            (b"_", b"sign_extend") => Primitive(Operator::SignExtend(lexer.numeral()?)),
            (b"_", b"repeat") => Expanded(Derived::Repeat(lexer.numeral()?)),
            (b"_", b"rotate_left") => Expanded(Derived::RotateLeftBy(lexer.numeral()?)),
            (b"_", b"rotate_right") => Expanded(Derived::RotateRightBy(lexer.numeral()?)),
            (b"_", b"divisible") => Builtin::Divisible(lexer.numeral()?),
            (b"as", b"const") => match self.sort()? {
                Sort::Array(array) => Primitive(Operator::ConstantArray(array)),
                _ => return Err(self.lexer.expected("an array sort")),
            },
            (_, name) => return Err(lexer.unknown("operator", name)),
        };
        self.lexer.close()?;
        Ok(builtin)
    }

    /// The rest of `(_ bv5 8)`.
    fn indexed_constant(&mut self) -> Parsed<Term> {
        let digits = self.lexer.symbol()?.strip_prefix(b"bv");
        let number = digits.and_then(|digits| natural(digits, 10, MAX_WIDTH as usize));
        let number = number.ok_or_else(|| self.lexer.expected("`bv` and a number"))?;
        let width = self.lexer.numeral()?;
        let term = self.word(width.into(), number)?;
        self.lexer.close()?;
        Ok(term)
    }

    fn word(&mut self, width: u64, number: BigUint) -> Parsed<Term> {
        Sort::bit_vector(width).map_err(|error| self.lexer.fault(error))?;
        Ok(self
            .script
            .terms
            .constant(BitVector::new(width as u32, number)))
    }

    /// A symbol or a number. Real files have symbols like `1+`, and numbers like `-0.5`.
    fn atom(&mut self, name: &[u8], is_plain: bool) -> Parsed<Term> {
        let (bits_per_digit, digits) = match name {
            [b'#', b'b', digits @ ..] if is_plain => (1, digits),
            [b'#', b'x', digits @ ..] if is_plain => (4, digits),
            [b'0'..=b'9', ..] if is_plain && let Some(value) = number(name) => {
                return Ok(self.script.terms.constant(value));
            }
            _ => return self.named(name, is_plain),
        };
        let number = natural(digits, 1 << bits_per_digit, usize::MAX);
        let number = number.ok_or_else(|| self.lexer.expected("a bit-vector constant"))?;
        self.word(bits_per_digit * digits.len() as u64, number)
    }

    fn named(&mut self, name: &[u8], is_plain: bool) -> Parsed<Term> {
        match self.symbols.get(name) {
            Some(&(Symbol::Declared(term) | Symbol::Defined(term))) => Ok(term),
            Some(_) => Err(self.lexer.expected("a term that needs no operands")),
            None if is_plain && let Some(value) = number(name) => {
                Ok(self.script.terms.constant(value))
            }
            None if is_plain && name.iter().all(u8::is_ascii_digit) => Err(self.lexer.fault(
                Cause::TooLarge(format!("a number of over {MAX_DIGITS} digits")),
            )),
            None => Err(self.lexer.unknown("symbol", name)),
        }
    }
}

fn natural(digits: &[u8], radix: u32, max_digits: usize) -> Option<BigUint> {
    let is_plain = digits.len() <= max_digits && digits.iter().all(u8::is_ascii_hexdigit);
    is_plain.then(|| BigUint::parse_bytes(digits, radix))?
}

/// An integer or a decimal. Some printers give them a sign.
fn number(word: &[u8]) -> Option<Value> {
    let unsigned = word.strip_prefix(b"-");
    let parts: Vec<&[u8]> = unsigned
        .unwrap_or(word)
        .splitn(2, |&byte| byte == b'.')
        .collect();
    let magnitude = BigInt::from(natural(&parts.concat(), 10, MAX_DIGITS)?);
    let digits = if unsigned.is_some() {
        -magnitude
    } else {
        magnitude
    };
    Some(match parts.get(1) {
        Some(fraction) => {
            BigRational::new(digits, BigInt::from(10).pow(fraction.len() as u32)).into()
        }
        None => digits.into(),
    })
}
