//! Looks up and introduces the names of a protocol file.
//!
//! Names are unique within their kind, and few enough that an index fits in a byte.

use super::{Channel, Controller, Event, Fault, MessageType, State};
use crate::coherence::text::{Cursor, TextError};

/// The words that begin a declaration, and so cannot begin a row.
const KEYWORDS: [&str; 9] = [
    "format",
    "protocol",
    "channel",
    "message",
    "controller",
    "stable",
    "transient",
    "event",
    "fault",
];

/// Something that a protocol file declares.
pub(super) trait Named {
    const KIND: &str;
    fn name(&self) -> &str;
}

macro_rules! named {
    ($($type:ty: $kind:literal),*) => {$(
        impl Named for $type {
            const KIND: &str = $kind;
            fn name(&self) -> &str {
                &self.name
            }
        }
    )*};
}

named!(Channel: "channel", MessageType: "message", Controller: "controller");
named!(State: "state", Event: "event", Fault: "fault");

pub(super) fn position<Item: Named>(items: &[Item], name: &str) -> Option<u8> {
    let position = items.iter().position(|item| item.name() == name);
    position.map(|position| position as u8)
}

/// Reads the name of one of `items`.
pub(super) fn known<Item: Named>(cursor: &mut Cursor, items: &[Item]) -> Result<u8, TextError> {
    let start = *cursor;
    let kind = Item::KIND;
    let name = cursor.word(&format!("the name of a {kind}"))?;
    position(items, name).ok_or_else(|| {
        let names: Vec<_> = items.iter().map(Named::name).collect();
        start.error(match names.is_empty() {
            true => format!("unknown {kind} `{name}`; none is declared"),
            false => format!("unknown {kind} `{name}`; there are {}", names.join(", ")),
        })
    })
}

/// Appends an item whose name stands at `place`.
pub(super) fn declare<Item: Named>(
    place: Cursor,
    items: &mut Vec<Item>,
    item: Item,
) -> Result<u8, TextError> {
    let (kind, name) = (Item::KIND, item.name());
    if position(items, name).is_some() {
        return Err(place.error(format!("the {kind} `{name}` is already declared")));
    }
    if KEYWORDS.contains(&name) {
        return Err(place.error(format!("`{name}` is a keyword")));
    }
    if items.len() == usize::from(u8::MAX) {
        return Err(place.error(format!("there may be at most {} {kind}s", u8::MAX)));
    }
    items.push(item);
    Ok((items.len() - 1) as u8)
}

/// Reads a name that is about to be declared, and keeps its place.
pub(super) fn fresh<'text>(
    cursor: &mut Cursor<'text>,
) -> Result<(Cursor<'text>, String), TextError> {
    let place = *cursor;
    Ok((place, cursor.word("a name")?.to_owned()))
}
