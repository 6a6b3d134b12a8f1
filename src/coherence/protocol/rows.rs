//! Parses the rows of a protocol file into pairs.
//!
//! A row is refused unless each action has what it needs for every state and message that the row
//! covers, so that neither the simulator nor the encoding has to ask.

use rustc_hash::FxHashMap;

use super::declarations::{Section, either};
use super::names::{declare, known, position};
use super::{
    ABSENT, Access, Action, ControllerId, Cores, Edit, Event, EventId, FIRST_LEVEL, MessageId,
    MessageType, Pair, Part, Protocol, REPLACE, Register, StateId,
};
use crate::coherence::text::{Cursor, TextError};

/// An unread row.
pub(super) type Row<'text> = (Section, Cursor<'text>);

/// Adds the pairs of every row to the protocol or to its faults.
pub(super) fn parse(protocol: &mut Protocol, rows: &[Row]) -> Result<(), TextError> {
    let mut first_lines = FxHashMap::default();
    let mut sends = Vec::new();
    for &(section, start) in rows {
        let mut cursor = start;
        let (controller, fault) = match section {
            Section::Controller(controller) => (controller, None),
            Section::Fault(fault) => (known(&mut cursor, &protocol.controllers)?, Some(fault)),
        };
        for edit in row(protocol, controller, cursor)? {
            let table = protocol.controller(controller);
            if let Some(line) = first_lines.insert((fault, edit.pair.cell()), start.line) {
                let state = &table.state(edit.pair.state).name;
                let event = &table.event(edit.pair.event).name;
                return Err(start.error(format!(
                    "`{event}` in state `{state}` already has a row, on line {line}"
                )));
            }
            sends.extend(edit.pair.actions.iter().filter_map(|action| match *action {
                Action::Send {
                    message,
                    controller,
                    ..
                } => Some((start, message, controller)),
                _ => None,
            }));
            match fault {
                Some(fault) => protocol.faults[fault].edits.push(edit),
                None if edit.removes => {
                    return Err(start.error("only a fault can make a pair `undefined`"));
                }
                None => protocol.pairs.push(edit.pair),
            }
        }
    }
    for (place, message, receiver) in sends {
        let receiver = protocol.controller(receiver);
        let mut events = receiver.events.iter();
        if !events.any(|event| event.messages.contains(&message)) {
            let (message, receiver) = (&protocol.message(message).name, &receiver.name);
            return Err(place.error(format!(
                "this row sends `{message}` to `{receiver}`, which has no row for it"
            )));
        }
    }
    Ok(())
}

/// Adds an event, unless it could never happen.
pub(super) fn add_event(
    protocol: &mut Protocol,
    controller: usize,
    place: Cursor,
    event: Event,
) -> Result<EventId, TextError> {
    let table = &mut protocol.controllers[controller];
    for &message in &event.messages {
        let name = &protocol.messages[usize::from(message)].name;
        if message < REPLACE && controller != usize::from(FIRST_LEVEL) {
            return Err(place.error(format!("only the first controller gets `{name}`")));
        }
        if message == REPLACE && table.geometry.is_none() {
            return Err(place.error("only a controller with `sets` and `ways` gets `Replace`"));
        }
        let takes_all =
            |other: &&Event| other.conditions.is_empty() && other.messages.contains(&message);
        if let Some(other) = table.events.iter().find(takes_all)
            && event.conditions.is_empty()
        {
            let other = &other.name;
            return Err(place.error(format!("`{name}` is already the event `{other}`")));
        }
    }
    declare(place, &mut table.events, event)
}

/// Reads a declared event, or a message, which stands for itself when no declared event applies.
fn event(
    protocol: &mut Protocol,
    controller: ControllerId,
    cursor: &mut Cursor,
) -> Result<EventId, TextError> {
    let place = *cursor;
    let name = cursor.word("an event")?;
    if let Some(event) = position(&protocol.controller(controller).events, name) {
        return Ok(event);
    }
    let message = position(&protocol.messages, name).ok_or_else(|| {
        let controller = &protocol.controller(controller).name;
        place.error(format!(
            "`{name}` is neither a message nor an event of `{controller}`"
        ))
    })?;
    let event = Event {
        name: name.to_owned(),
        messages: vec![message],
        conditions: Vec::new(),
    };
    add_event(protocol, controller.into(), place, event)
}

fn row(
    protocol: &mut Protocol,
    controller: ControllerId,
    mut cursor: Cursor,
) -> Result<Vec<Edit>, TextError> {
    let start = cursor;
    let states = cursor.list(",", |cursor| {
        known(cursor, &protocol.controller(controller).states)
    })?;
    let events = cursor.list(",", |cursor| event(protocol, controller, cursor))?;
    let table = protocol.controller(controller);
    let next = match cursor.symbol("->") {
        true => Some(known(&mut cursor, &table.states)?),
        false => None,
    };
    let messages = events.iter().flat_map(|&id| &table.event(id).messages);
    let messages: Vec<_> = messages.copied().collect();
    if states.contains(&ABSENT) && messages.contains(&REPLACE) {
        return Err(start.error("a line in the first state is absent, so it is never replaced"));
    }
    let (mut stalls, mut removes, mut actions) = (false, false, Vec::new());
    if !cursor.is_at_end() {
        if !cursor.symbol(":") {
            return Err(cursor.expected("`->`, `:` or the end of the line"));
        }
        let place = cursor;
        stalls = cursor.keyword("stall");
        removes = !stalls && cursor.keyword("undefined");
        if !stalls && !removes {
            let mut reader = ActionReader {
                handled: Handled {
                    protocol,
                    messages: &messages,
                },
                controller,
                without_data: states
                    .iter()
                    .copied()
                    .find(|&state| table.state(state).access == Access::Nothing),
                has_completed: false,
            };
            actions = cursor.list(";", |cursor| reader.action(cursor))?;
        } else if next.is_some() {
            return Err(place.error("such a row cannot change the state"));
        }
        cursor.expect_end()?;
    }
    let mut edits = Vec::new();
    for &state in &states {
        edits.extend(events.iter().map(|&event| Edit {
            pair: Pair {
                controller,
                state,
                event,
                stalls,
                next: next.unwrap_or(state),
                actions: actions.clone(),
            },
            removes,
        }));
    }
    Ok(edits)
}

/// The messages that a row or a guard may be handling.
pub(super) struct Handled<'a> {
    pub protocol: &'a Protocol,
    pub messages: &'a [MessageId],
}

impl Handled<'_> {
    fn require(
        &self,
        place: Cursor,
        field: &str,
        has: impl Fn(&MessageType) -> bool,
    ) -> Result<(), TextError> {
        let mut messages = self.messages.iter().map(|&id| self.protocol.message(id));
        match messages.find(|message| !has(message)) {
            Some(message) => Err(place.error(format!("`{}` carries no {field}", message.name))),
            None => Ok(()),
        }
    }

    pub fn require_acks(&self, place: Cursor) -> Result<(), TextError> {
        self.require(place, "`count` or `ack`", |message| {
            message.count || message.ack
        })
    }

    fn require_requester(&self, place: Cursor) -> Result<(), TextError> {
        self.require(place, "`requester`", |message| message.requester)
    }

    /// Reads a set of cores, such as `sharers - requester`.
    pub fn cores(&self, cursor: &mut Cursor) -> Result<Cores, TextError> {
        let (mut parts, mut removed) = (Vec::new(), false);
        if cursor.keyword("none") {
            return Ok(parts);
        }
        loop {
            let place = *cursor;
            let register = register(cursor);
            if register.is_none() {
                if !cursor.keyword("requester") {
                    return Err(place.expected("`requester`, `sharers`, `owner` or `saved`"));
                }
                self.require_requester(place)?;
            }
            parts.push(Part { removed, register });
            removed = cursor.symbol("-");
            if !removed && !cursor.symbol("+") {
                return Ok(parts);
            }
        }
    }
}

fn register(cursor: &mut Cursor) -> Option<Register> {
    let mut registers = Register::NAMED.into_iter();
    registers.find_map(|(name, register)| cursor.keyword(name).then_some(register))
}

struct ActionReader<'a> {
    handled: Handled<'a>,
    controller: ControllerId,
    /// A state of the row in which the line has no data so far.
    without_data: Option<StateId>,
    has_completed: bool,
}

impl ActionReader<'_> {
    fn action(&mut self, cursor: &mut Cursor) -> Result<Action, TextError> {
        let place = *cursor;
        if let Some(register) = register(cursor) {
            cursor.expect("=")?;
            return Ok(Action::Assign(register, self.handled.cores(cursor)?));
        }
        let wanted = "an action (`send`, `take data`, `count acks`, `mark`, `complete` or a set \
                      to assign)";
        match cursor.word(wanted)? {
            "send" => self.send(cursor),
            "take" => {
                cursor.expect("data")?;
                self.handled
                    .require(place, "`data`", |message| message.data)?;
                self.without_data = None;
                Ok(Action::TakeData)
            }
            "count" => {
                cursor.expect("acks")?;
                self.handled.require_acks(place).map(|()| Action::CountAcks)
            }
            "mark" => either(cursor, "dirty", "clean").map(|dirty| Action::Mark { dirty }),
            "complete" if self.controller != FIRST_LEVEL => {
                Err(place.error("only the first controller can `complete` a core's request"))
            }
            "complete" if self.has_completed => {
                Err(place.error("this row has already completed the request"))
            }
            "complete" => {
                self.has_completed = true;
                self.require_line_data(place).map(|()| Action::Complete)
            }
            _ => Err(place.expected(wanted)),
        }
    }

    fn require_line_data(&self, place: Cursor) -> Result<(), TextError> {
        let Some(state) = self.without_data else {
            return Ok(());
        };
        let controller = self.handled.protocol.controller(self.controller);
        Err(place.error(format!(
            "this needs the line's data, but state `{}` holds none",
            controller.state(state).name
        )))
    }

    fn send(&self, cursor: &mut Cursor) -> Result<Action, TextError> {
        let protocol = self.handled.protocol;
        let from_private = protocol.controller(self.controller).private;
        let place = *cursor;
        let message = known(cursor, &protocol.messages)?;
        let shape = protocol.message(message);
        if shape.channel.is_none() {
            return Err(place.error(format!("`{}` cannot be sent", shape.name)));
        }
        if shape.data {
            self.require_line_data(place)?;
        }
        if shape.requester && !from_private {
            self.handled.require_requester(place)?;
        }
        cursor.expect("to")?;
        let place = *cursor;
        let controller = known(cursor, &protocol.controllers)?;
        let receiver = protocol.controller(controller);
        let mut cores = None;
        if cursor.symbol("[") {
            if !receiver.private {
                return Err(place.error(format!("there is only one `{}`", receiver.name)));
            }
            cores = Some(self.handled.cores(cursor)?);
            cursor.expect("]")?;
        } else if receiver.private && !from_private {
            let name = &receiver.name;
            return Err(place.error(format!("say whose `{name}`, as in `{name}[requester]`")));
        }
        let place = *cursor;
        let mut expecting = Vec::new();
        if cursor.keyword("expecting") {
            if !shape.count {
                return Err(place.error(format!("`{}` carries no `count`", shape.name)));
            }
            expecting = self.handled.cores(cursor)?;
        }
        Ok(Action::Send {
            message,
            controller,
            cores,
            expecting,
        })
    }
}
