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
    /// Whether a directed test was made to get here.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_target: bool,
}

/// Records the rows that fire.
pub struct Sequence<'protocol> {
    protocol: &'protocol Protocol,
    pub entries: Vec<Entry>,
    /// A pair whose first meeting is to be marked, and shown even if it is a stall.
    pub target: Option<PairId>,
}

impl<'protocol> Sequence<'protocol> {
    pub fn new(protocol: &'protocol Protocol) -> Self {
        Sequence {
            protocol,
            entries: Vec::new(),
            target: None,
        }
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
            is_target: false,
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
        let is_target = self.target.take_if(|target| *target == id).is_some();
        if !pair.stalls || is_target {
            let [_, _, event] = self.protocol.pair_names(id);
            let mut entry = self.entry(time, message, event, [pair.state, pair.next]);
            entry.event += if pair.stalls { " stalls" } else { "" };
            self.entries.push(Entry { is_target, ..entry });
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
            match entry.is_target {
                true => format!("{}  <- the target", entry.sent.join(", ")),
                false => entry.sent.join(", "),
            },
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
