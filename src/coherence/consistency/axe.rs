//! Reads the trace format of the Axe checker, a line at a time so that it can sit in a pipe.
//!
//! Memory starts at zero, and a store's address and value identify it. So every load is resolved to
//! its store here, and a trace in which that cannot be done is malformed.

use rustc_hash::FxHashMap;

use super::{Access, Kind, Trace};
use crate::coherence::text::{Cursor, TextError};

/// A trace, with the text of each operation.
#[derive(Debug, Default)]
pub struct AxeTrace {
    pub trace: Trace,
    /// By position in the trace, the number and content of its line.
    pub lines: Vec<(usize, String)>,
    /// The first load of a value that no store writes, if the reader keeps those.
    pub stray: Option<TextError>,
}

/// A value, and the column at which it stands.
#[derive(Clone, Copy)]
struct Datum {
    value: u64,
    line: usize,
    column: usize,
}

struct Entry {
    access: Access,
    read: Option<Datum>,
    written: Option<Datum>,
    line: (usize, String),
}

/// Gathers lines into traces.
#[derive(Default)]
pub struct AxeReader {
    /// Whether a load of a value that no store writes is noted in the trace, and is no error.
    pub keeps_strays: bool,
    line: usize,
    addresses: FxHashMap<u64, u32>,
    entries: Vec<Entry>,
    finals: Vec<(u32, Datum)>,
}

impl Datum {
    fn read(cursor: &mut Cursor) -> Result<Datum, TextError> {
        let (line, column) = (cursor.line, cursor.column());
        let value = cursor.number("a value")?;
        Ok(Datum {
            value,
            line,
            column,
        })
    }

    fn error(self, cause: String) -> TextError {
        TextError {
            line: self.line,
            column: self.column,
            cause,
        }
    }
}

impl AxeReader {
    /// Reads the next line, and returns a trace if the line is its closing `check`.
    pub fn line(&mut self, text: &str) -> Result<Option<AxeTrace>, TextError> {
        self.line += 1;
        let mut cursor = Cursor::new(text, self.line);
        if cursor.keyword("check") {
            cursor.expect_end()?;
            return self.resolve().map(Some);
        } else if cursor.keyword("final") {
            let address = self.address(&mut cursor)?;
            cursor.expect("==")?;
            self.finals.push((address, Datum::read(&mut cursor)?));
        } else if !cursor.is_at_end() {
            let entry = self.operation(&mut cursor)?;
            self.entries.push(entry);
        }
        cursor.expect_end().map(|()| None)
    }

    /// The last trace, if the text ended without a `check` for it.
    pub fn finish(mut self) -> Result<Option<AxeTrace>, TextError> {
        match self.entries.is_empty() && self.finals.is_empty() {
            true => Ok(None),
            false => self.resolve().map(Some),
        }
    }

    fn address(&mut self, cursor: &mut Cursor) -> Result<u32, TextError> {
        let bracketed = cursor.symbol("M");
        if bracketed {
            cursor.expect("[")?;
        } else if !cursor.symbol("v") {
            return Err(cursor.expected("an address such as `M[0]` or `v0`"));
        }
        let address = cursor.number("an address")?;
        if bracketed {
            cursor.expect("]")?;
        }
        let next = self.addresses.len() as u32;
        Ok(*self.addresses.entry(address).or_insert(next))
    }

    fn operation(&mut self, cursor: &mut Cursor) -> Result<Entry, TextError> {
        let start = *cursor;
        let thread = cursor.number("a thread number, `final` or `check`")?;
        let thread = u32::try_from(thread).map_err(|_| start.expected("a 32-bit thread number"))?;
        cursor.expect(":")?;
        let (mut address, mut read, mut written) = (0, None, None);
        let mut brackets = [("{", "}"), ("<", ">")].into_iter();
        if let Some((_, closing)) = brackets.find(|(opening, _)| cursor.symbol(opening)) {
            address = self.address(cursor)?;
            cursor.expect("==")?;
            read = Some(Datum::read(cursor)?);
            cursor.expect(";")?;
            let place = *cursor;
            if self.address(cursor)? != address {
                return Err(place.error("an atomic must write the address that it reads"));
            }
            cursor.expect(":=")?;
            written = Some(Datum::read(cursor)?);
            cursor.expect(closing)?;
        } else if !cursor.keyword("sync") {
            address = self.address(cursor)?;
            if cursor.symbol("==") {
                read = Some(Datum::read(cursor)?);
            } else if cursor.symbol(":=") {
                written = Some(Datum::read(cursor)?);
            } else {
                return Err(cursor.expected("`==` or `:=`"));
            }
        }
        let (begin, end) = times(cursor)?;
        let kind = match (read, written) {
            (None, None) => Kind::Fence,
            (Some(_), None) => Kind::Load,
            (None, Some(_)) => Kind::Store,
            (Some(_), Some(_)) => Kind::Atomic,
        };
        Ok(Entry {
            access: Access {
                thread,
                kind,
                address,
                source: None,
                begin,
                end,
            },
            read,
            written,
            line: (start.line, start.rest().to_owned()),
        })
    }

    fn resolve(&mut self) -> Result<AxeTrace, TextError> {
        self.entries.sort_by_key(|entry| entry.access.thread);
        let mut stores = FxHashMap::default();
        for (entry, position) in self.entries.iter().zip(0..) {
            let Some(datum) = entry.written else { continue };
            if datum.value == 0 {
                let cause = "a store cannot write 0, which is the initial value";
                return Err(datum.error(cause.to_owned()));
            }
            let key = (entry.access.address, datum.value);
            if let Some((_, line)) = stores.insert(key, (position, datum.line)) {
                return Err(datum.error(format!(
                    "line {line} also stores {} to this address; each value must be unique",
                    datum.value
                )));
            }
        }
        let source = |address, datum: Datum| match stores.get(&(address, datum.value)) {
            None if datum.value != 0 => {
                Err(datum.error(format!("no store writes {} to this address", datum.value)))
            }
            store => Ok(store.map(|&(position, _)| position)),
        };
        let mut resolved = AxeTrace::default();
        resolved.trace.addresses = std::mem::take(&mut self.addresses).len();
        for mut entry in self.entries.drain(..) {
            if let Some(datum) = entry.read {
                match source(entry.access.address, datum) {
                    Ok(store) => entry.access.source = store,
                    Err(error) if self.keeps_strays => {
                        resolved.stray = resolved.stray.or(Some(error))
                    }
                    Err(error) => return Err(error),
                }
            }
            resolved.trace.accesses.push(entry.access);
            resolved.lines.push(entry.line);
        }
        for (address, datum) in self.finals.drain(..) {
            let store = source(address, datum)?;
            resolved.trace.finals.push((address, store));
        }
        Ok(resolved)
    }
}

/// Reads `@ begin:end`, any part of which may be missing.
fn times(cursor: &mut Cursor) -> Result<(u64, u64), TextError> {
    let time = |cursor: &mut Cursor, unknown| match cursor.is_at_number() {
        true => cursor.number("a time"),
        false => Ok(unknown),
    };
    if !cursor.symbol("@") {
        return Ok((0, u64::MAX));
    }
    let begin = time(cursor, 0)?;
    cursor.expect(":")?;
    Ok((begin, time(cursor, u64::MAX)?))
}
