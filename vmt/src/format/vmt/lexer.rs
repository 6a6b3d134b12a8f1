//! Splits a script into the tokens of SMT-LIB 2.6, section 3.1.
//!
//! Tokens are slices of the input. A plain symbol runs to the next delimiter, whatever it holds,
//! because real files use colons and other characters that the standard leaves out.

use crate::format::error::{Cause, Fault, Parsed, excerpt};
use crate::format::lines::decimal;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Token<'input> {
    Open,
    Close,
    /// A plain symbol, a reserved word or a number.
    Word(&'input [u8]),
    /// A symbol, without its bars.
    Quoted(&'input [u8]),
    /// With its colon.
    Keyword(&'input [u8]),
    String,
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Lexer<'input> {
    bytes: &'input [u8],
    position: usize,
    /// Where the latest token began, which is where faults are reported.
    start: usize,
}

#[inline]
fn is_delimiter(byte: u8) -> bool {
    byte.is_ascii_whitespace() || matches!(byte, b'(' | b')' | b';' | b'"' | b'|')
}

impl<'input> Lexer<'input> {
    pub(super) fn new(bytes: &'input [u8]) -> Lexer<'input> {
        Lexer {
            bytes,
            position: 0,
            start: 0,
        }
    }

    #[inline]
    fn skip_until(&mut self, stop: impl Fn(u8) -> bool) {
        let rest = &self.bytes[self.position..];
        self.position += rest
            .iter()
            .position(|&byte| stop(byte))
            .unwrap_or(rest.len());
    }

    #[inline]
    pub(super) fn next(&mut self) -> Parsed<Token<'input>> {
        loop {
            self.skip_until(|byte| !byte.is_ascii_whitespace());
            self.start = self.position;
            let Some(&first) = self.bytes.get(self.position) else {
                return Ok(Token::End);
            };
            self.position += 1;
            match first {
                b';' => self.skip_until(|byte| matches!(byte, b'\n' | b'\r')),
                b'(' => return Ok(Token::Open),
                b')' => return Ok(Token::Close),
                b'|' => return self.enclosed(first).map(Token::Quoted),
                b'"' => return self.enclosed(first).map(|_| Token::String),
                _ => {
                    self.skip_until(is_delimiter);
                    let word = &self.bytes[self.start..self.position];
                    return Ok(if first == b':' {
                        Token::Keyword(word)
                    } else {
                        Token::Word(word)
                    });
                }
            }
        }
    }

    fn enclosed(&mut self, quote: u8) -> Parsed<&'input [u8]> {
        self.skip_until(|byte| byte == quote);
        if self.position == self.bytes.len() {
            let rule = format!("this {} is never closed", excerpt(&[quote]));
            return Err(self.fault(Cause::Invalid(rule)));
        }
        self.position += 1;
        Ok(&self.bytes[self.start + 1..self.position - 1])
    }

    pub(super) fn peek(&self) -> Parsed<Token<'input>> {
        let mut ahead = *self;
        ahead.next()
    }

    pub(super) fn open(&mut self) -> Parsed<()> {
        if self.next()? == Token::Open {
            Ok(())
        } else {
            Err(self.expected("`(`"))
        }
    }

    pub(super) fn close(&mut self) -> Parsed<()> {
        if self.next()? == Token::Close {
            Ok(())
        } else {
            Err(self.expected("`)`"))
        }
    }

    /// Whether a list of lists goes on. Takes the parenthesis either way.
    pub(super) fn opens_another(&mut self) -> Parsed<bool> {
        match self.next()? {
            Token::Open => Ok(true),
            Token::Close => Ok(false),
            _ => Err(self.expected("`(` or `)`")),
        }
    }

    pub(super) fn symbol(&mut self) -> Parsed<&'input [u8]> {
        match self.next()? {
            Token::Word(name) | Token::Quoted(name) => Ok(name),
            _ => Err(self.expected("a symbol")),
        }
    }

    pub(super) fn numeral(&mut self) -> Parsed<u32> {
        let digits = if let Token::Word(digits) = self.next()? {
            digits
        } else {
            &[]
        };
        let numeral = decimal(digits).and_then(|number| u32::try_from(number).ok());
        numeral.ok_or_else(|| self.expected("a numeral below 2^32"))
    }

    /// Skips to just past the parenthesis that closes the current list.
    pub(super) fn skip_list(&mut self) -> Parsed<()> {
        let mut depth = 1usize;
        while depth > 0 {
            match self.next()? {
                Token::Open => depth += 1,
                Token::Close => depth -= 1,
                Token::End => return Err(self.expected("`)`")),
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn offset(&self) -> usize {
        self.start
    }

    pub(super) fn fault(&self, cause: impl Into<Cause>) -> Fault {
        Fault::new(self.start, cause)
    }

    /// A fault that blames the latest token for being something else.
    pub(super) fn expected(&self, expected: &'static str) -> Fault {
        let found = match &self.bytes[self.start..self.position] {
            [] => "the end of the file".into(),
            token => excerpt(token),
        };
        self.fault(Cause::Expected { expected, found })
    }

    pub(super) fn unknown(&self, kind: &'static str, name: &[u8]) -> Fault {
        self.fault(Cause::Unknown {
            kind,
            name: excerpt(name),
        })
    }

    pub(super) fn unsupported(&self, feature: impl Into<String>) -> Fault {
        self.fault(Cause::Unsupported(feature.into()))
    }
}
