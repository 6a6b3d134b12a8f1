//! A cursor over lines of blank-separated fields, as in BTOR2 and AIGER.
//!
//! Fields are slices of the input. A carriage return is a blank, so CRLF needs no special case.

use super::error::{Cause, Fault, Parsed, excerpt};

pub(super) struct Lines<'input> {
    bytes: &'input [u8],
    position: usize,
    /// Where the latest field began, which is where faults are reported.
    start: usize,
}

/// The number that some decimal digits spell, if it fits.
#[inline]
pub(super) fn decimal(digits: &[u8]) -> Option<u64> {
    let append = |number: u64, digit: &u8| {
        number
            .checked_mul(10)?
            .checked_add(char::from(*digit).to_digit(10)?.into())
    };
    digits
        .iter()
        .try_fold(0, append)
        .filter(|_| !digits.is_empty())
}

impl<'input> Lines<'input> {
    pub(super) fn new(bytes: &'input [u8]) -> Lines<'input> {
        Lines {
            bytes,
            position: 0,
            start: 0,
        }
    }

    #[inline]
    fn take_while(&mut self, accept: impl Fn(u8) -> bool) -> &'input [u8] {
        let rest = &self.bytes[self.position..];
        let length = rest
            .iter()
            .position(|&byte| !accept(byte))
            .unwrap_or(rest.len());
        self.position += length;
        &rest[..length]
    }

    /// Skips blank lines, and says whether anything follows them.
    pub(super) fn next_line(&mut self) -> bool {
        self.take_while(|byte| byte.is_ascii_whitespace());
        self.start = self.position;
        self.position < self.bytes.len()
    }

    /// The next byte on this line that is not a blank.
    #[inline]
    pub(super) fn peek(&mut self) -> Option<u8> {
        self.take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\x0c'));
        self.start = self.position;
        self.bytes
            .get(self.position)
            .copied()
            .filter(|&byte| byte != b'\n')
    }

    /// The next field, which is empty at the end of the line or at a `;`.
    #[inline]
    pub(super) fn field(&mut self) -> &'input [u8] {
        self.peek();
        self.take_while(|byte| !byte.is_ascii_whitespace() && byte != b';')
    }

    #[inline]
    pub(super) fn number(&mut self, expected: &'static str) -> Parsed<u64> {
        decimal(self.field()).ok_or_else(|| self.expected(expected))
    }

    /// What is left of the line, without blanks at either end. It also ends at a carriage return.
    pub(super) fn rest(&mut self) -> &'input [u8] {
        self.peek();
        self.take_while(|byte| !matches!(byte, b'\n' | b'\r'))
            .trim_ascii_end()
    }

    /// Moves past the line feed, before which there may be only blanks.
    pub(super) fn end_line(&mut self) -> Parsed<()> {
        if !self.rest().is_empty() {
            return Err(self.expected("the end of the line"));
        }
        self.byte();
        Ok(())
    }

    /// The next byte, whatever it is.
    #[inline]
    pub(super) fn byte(&mut self) -> Option<u8> {
        self.start = self.position;
        self.bytes
            .get(self.position)
            .copied()
            .inspect(|_| self.position += 1)
    }

    pub(super) fn offset(&self) -> usize {
        self.start
    }

    pub(super) fn fault(&self, cause: impl Into<Cause>) -> Fault {
        Fault::new(self.start, cause)
    }

    /// A fault that blames the latest field for being something else.
    pub(super) fn expected(&self, expected: &'static str) -> Fault {
        let found = match &self.bytes[self.start..self.position] {
            [] if self.position == self.bytes.len() => "the end of the file".into(),
            [] => "the end of the line".into(),
            field => excerpt(field),
        };
        self.fault(Cause::Expected { expected, found })
    }
}
