//! A run as a message sequence: one line for each row that fired, in order of time.

use std::io::{self, Write};

use itertools::Itertools;
use serde::Serialize;

use super::protocol::{PairId, Protocol, StateId};
use super::simulator::{Message, Observer};
use super::test::Variable;

/// One row that fired.
#[derive(Clone, Debug, Serialize)]
pub struct Entry {
    pub time: u64,
    pub variable: Variable,
    pub controller: String,
    /// The event, with the data and sender of its message.
    pub event: String,
    pub state: String,
    pub next: String,
    pub sent: Vec<String>,
}

/// Records the rows that fire.
pub struct Sequence<'protocol> {
    protocol: &'protocol Protocol,
    pub entries: Vec<Entry>,
}

impl<'protocol> Sequence<'protocol> {
    pub fn new(protocol: &'protocol Protocol) -> Self {
        let entries = Vec::new();
        Sequence { protocol, entries }
    }

    /// Records a message that fires no row, and says why.
    pub fn unhandled(&mut self, time: u64, message: &Message, state: StateId, why: &str) {
        let name = &self.protocol.message(message.kind).name;
        let mut entry = self.entry(time, message, name, [state; 2]);
        entry.event += &format!(" {why}");
        self.entries.push(entry);
    }

    fn entry(&self, time: u64, message: &Message, event: &str, states: [StateId; 2]) -> Entry {
        let controller = self.protocol.controller(message.to.controller);
        let [state, next] = states.map(|state| controller.state(state).name.clone());
        let mut event = format!("{event}{}", self.contents(message));
        if message.from != message.to {
            event += &format!(" from {}", message.from.name(self.protocol));
        }
        Entry {
            time,
            variable: message.variable,
            controller: message.to.name(self.protocol),
            event,
            state,
            next,
            sent: Vec::new(),
        }
    }

    fn contents(&self, message: &Message) -> String {
        let shape = self.protocol.message(message.kind);
        let payload = message.payload;
        let data = shape.data.then(|| payload.data.to_string());
        let count = shape.count.then(|| format!("{} acks", payload.count));
        match data.into_iter().chain(count).join(", ") {
            fields if fields.is_empty() => fields,
            fields => format!("({fields})"),
        }
    }
}

impl Observer for Sequence<'_> {
    fn met(&mut self, time: u64, id: PairId, message: &Message) {
        let pair = &self.protocol.pairs[id];
        if !pair.stalls {
            let [_, _, event] = self.protocol.pair_names(id);
            let entry = self.entry(time, message, event, [pair.state, pair.next]);
            self.entries.push(entry);
        }
    }

    fn sent(&mut self, message: &Message) {
        let name = &self.protocol.message(message.kind).name;
        let (contents, receiver) = (self.contents(message), message.to.name(self.protocol));
        if let Some(entry) = self.entries.last_mut() {
            entry.sent.push(format!("{name}{contents} to {receiver}"));
        }
    }
}

/// Writes entries as a table.
pub fn write(out: &mut dyn Write, entries: &[Entry]) -> io::Result<()> {
    let heading = ["time", "line", "controller", "event", "state", "sends"].map(String::from);
    let mut rows = vec![heading];
    rows.extend(entries.iter().map(|entry| {
        [
            entry.time.to_string(),
            format!("v{}", entry.variable),
            entry.controller.clone(),
            entry.event.clone(),
            match entry.state == entry.next {
                true => entry.state.clone(),
                false => format!("{} -> {}", entry.state, entry.next),
            },
            entry.sent.join(", "),
        ]
    }));
    let widths: [usize; 6] = std::array::from_fn(|column| {
        let lengths = rows.iter().map(|row| row[column].chars().count());
        lengths.fold(0, usize::max)
    });
    for row in rows {
        let cells = row.iter().zip(widths);
        let line = cells
            .map(|(cell, width)| format!("{cell:width$}"))
            .join("  ");
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}
