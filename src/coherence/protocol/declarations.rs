//! Parses a protocol file: the declarations here, then the rows in [`rows`](super::rows).
//!
//! Rows are read last, so they may name controllers, states and events that are declared later.

use std::num::NonZeroU32;

use super::names::{declare, fresh, known};
use super::rows::{self, Row};
use super::{
    Access, Channel, Condition, Controller, ControllerId, Event, FORMAT_VERSION, Fault, Geometry,
    MessageType, Protocol, State, Test,
};
use crate::coherence::text::{Cursor, TextError, lines};

/// Bounds the size of a simulated machine, which has every line at every controller.
const MAX_CONTROLLERS: usize = 8;

/// The heading that a line stands under.
#[derive(Clone, Copy)]
pub(super) enum Section {
    Controller(ControllerId),
    Fault(usize),
}

#[derive(Default)]
struct Parser<'text> {
    protocol: Protocol,
    section: Option<Section>,
    controller_places: Vec<Cursor<'text>>,
    rows: Vec<Row<'text>>,
}

impl Protocol {
    /// Reads the text format, which `docs/coherence.md` describes.
    pub fn parse(text: &str) -> Result<Protocol, TextError> {
        let mut lines = lines(text);
        let mut parser = Parser::default();
        let first = lines.next().unwrap_or(Cursor::new("", 1));
        version(first)?;
        let mut title = lines.next().unwrap_or(Cursor::new("", first.line + 1));
        title.expect("protocol")?;
        parser.protocol.name = title.title("the name of the protocol")?.to_owned();
        title.expect_end()?;
        let built_in = ["Load", "Store", "Atomic", "Replace"].map(|name| MessageType {
            name: name.to_owned(),
            ..MessageType::default()
        });
        parser.protocol.messages = built_in.into();
        for line in lines {
            parser.line(line)?;
        }
        if parser.protocol.controllers.is_empty() {
            return Err(title.error("the protocol has no controller"));
        }
        parser.finish()
    }
}

fn version(mut cursor: Cursor) -> Result<(), TextError> {
    if !cursor.keyword("format") {
        return Err(cursor.expected(&format!("`format {FORMAT_VERSION}` to begin a protocol")));
    }
    let place = cursor;
    match cursor.number("a version")? {
        FORMAT_VERSION => cursor.expect_end(),
        other => Err(place.error(format!(
            "this is format {other}, but only format {FORMAT_VERSION} can be read"
        ))),
    }
}

/// Whether the next word is `yes` rather than `no`.
pub(super) fn either(cursor: &mut Cursor, yes: &str, no: &str) -> Result<bool, TextError> {
    if cursor.keyword(yes) {
        Ok(true)
    } else if cursor.keyword(no) {
        Ok(false)
    } else {
        Err(cursor.expected(&format!("`{yes}` or `{no}`")))
    }
}

fn positive(cursor: &mut Cursor) -> Result<NonZeroU32, TextError> {
    let place = *cursor;
    let number = u32::try_from(cursor.number("a number")?).ok();
    number
        .and_then(NonZeroU32::new)
        .ok_or_else(|| place.expected("a positive 32-bit number"))
}

impl<'text> Parser<'text> {
    fn line(&mut self, mut line: Cursor<'text>) -> Result<(), TextError> {
        let start = line;
        let cursor = &mut line;
        match cursor.word("a declaration or a row")? {
            "channel" => self.channel(cursor)?,
            "message" => self.messages(cursor)?,
            "controller" => self.controller(cursor)?,
            "stable" => self.states(cursor, self.current(start)?, true)?,
            "transient" => self.states(cursor, self.current(start)?, false)?,
            "event" => self.event(cursor, self.current(start)?)?,
            "fault" => return self.fault(cursor),
            _ => {
                let wanted = "`channel`, `message` or `controller`";
                let section = self.section.ok_or_else(|| start.expected(wanted))?;
                self.rows.push((section, start));
                return Ok(());
            }
        }
        cursor.expect_end()
    }

    fn current(&self, place: Cursor) -> Result<usize, TextError> {
        match self.section {
            Some(Section::Controller(controller)) => Ok(usize::from(controller)),
            _ => Err(place.error("this declaration belongs under a `controller` line")),
        }
    }

    fn channel(&mut self, cursor: &mut Cursor) -> Result<(), TextError> {
        let (place, name) = fresh(cursor)?;
        let ordered = either(cursor, "ordered", "unordered")?;
        let channel = Channel { name, ordered };
        declare(place, &mut self.protocol.channels, channel).map(drop)
    }

    fn messages(&mut self, cursor: &mut Cursor) -> Result<(), TextError> {
        let names = cursor.list(",", fresh)?;
        cursor.expect("on")?;
        let mut shape = MessageType {
            channel: Some(known(cursor, &self.protocol.channels)?.into()),
            ..MessageType::default()
        };
        let mut has_fields = cursor.keyword("with");
        while has_fields {
            let place = *cursor;
            let wanted = "`data`, `requester`, `count` or `ack`";
            match cursor.word(wanted)? {
                "data" => shape.data = true,
                "requester" => shape.requester = true,
                "count" => shape.count = true,
                "ack" => shape.ack = true,
                _ => return Err(place.expected(wanted)),
            }
            if shape.count && shape.ack {
                return Err(place.error("a message cannot be both a `count` and an `ack`"));
            }
            has_fields = !cursor.is_at_end();
        }
        for (place, name) in names {
            let message = MessageType {
                name,
                ..shape.clone()
            };
            declare(place, &mut self.protocol.messages, message)?;
        }
        Ok(())
    }

    fn controller(&mut self, cursor: &mut Cursor<'text>) -> Result<(), TextError> {
        let (place, name) = fresh(cursor)?;
        let mut controller = Controller {
            name,
            private: either(cursor, "private", "shared")?,
            ..Controller::default()
        };
        if cursor.keyword("sets") {
            let sets = positive(cursor)?;
            cursor.expect("ways")?;
            let ways = positive(cursor)?;
            controller.geometry = Some(Geometry { sets, ways });
        }
        let controllers = &mut self.protocol.controllers;
        if controllers.is_empty() && !controller.private {
            return Err(place.error("the first controller serves a core, so it must be private"));
        }
        if controllers.len() == MAX_CONTROLLERS {
            return Err(place.error(format!(
                "there may be at most {MAX_CONTROLLERS} controllers"
            )));
        }
        let controller = declare(place, controllers, controller)?;
        self.section = Some(Section::Controller(controller));
        self.controller_places.push(place);
        Ok(())
    }

    fn states(
        &mut self,
        cursor: &mut Cursor,
        controller: usize,
        stable: bool,
    ) -> Result<(), TextError> {
        let names = cursor.list(",", fresh)?;
        let place = *cursor;
        let wanted = "`data`, `read` or `write`";
        let access = match cursor.is_at_end() {
            true => Access::Nothing,
            false => match cursor.word(wanted)? {
                "data" => Access::Data,
                "read" => Access::Read,
                "write" => Access::Write,
                _ => return Err(place.expected(wanted)),
            },
        };
        let controller = &mut self.protocol.controllers[controller];
        let most_at_first = match controller.geometry {
            Some(_) => Access::Nothing,
            None => Access::Data,
        };
        for (place, name) in names {
            if controller.states.is_empty() && (!stable || access > most_at_first) {
                return Err(place.error(
                    "every line starts in the first state, so it must be stable, allow no \
                     access, and in a cache hold no data",
                ));
            }
            let state = State {
                name,
                stable,
                access,
            };
            declare(place, &mut controller.states, state)?;
        }
        Ok(())
    }

    fn event(&mut self, cursor: &mut Cursor, controller: usize) -> Result<(), TextError> {
        let (place, name) = fresh(cursor)?;
        cursor.expect("=")?;
        let messages = cursor.list(",", |cursor| known(cursor, &self.protocol.messages))?;
        let mut event = Event {
            name,
            messages,
            conditions: Vec::new(),
        };
        let mut has_more = cursor.keyword("if");
        while has_more {
            let negated = cursor.keyword("not");
            let test = self.test(cursor, &event)?;
            event.conditions.push(Condition { negated, test });
            has_more = cursor.keyword("and");
        }
        rows::add_event(&mut self.protocol, controller, place, event).map(drop)
    }

    fn test(&self, cursor: &mut Cursor, event: &Event) -> Result<Test, TextError> {
        let handled = rows::Handled {
            protocol: &self.protocol,
            messages: &event.messages,
        };
        let place = *cursor;
        if cursor.keyword("dirty") {
            Ok(Test::Dirty)
        } else if cursor.keyword("last") {
            handled.require_acks(place).map(|()| Test::Last)
        } else if cursor.keyword("empty") {
            handled.cores(cursor).map(Test::Empty)
        } else {
            let part = handled.cores(cursor)?;
            cursor.expect("in")?;
            Ok(Test::Within(part, handled.cores(cursor)?))
        }
    }

    fn fault(&mut self, cursor: &mut Cursor) -> Result<(), TextError> {
        let place = *cursor;
        let name = cursor.title("the name of the fault")?.to_owned();
        cursor.expect(":")?;
        let fault = Fault {
            name,
            description: cursor.rest().to_owned(),
            edits: Vec::new(),
        };
        let fault = declare(place, &mut self.protocol.faults, fault)?;
        self.section = Some(Section::Fault(fault.into()));
        Ok(())
    }

    fn finish(mut self) -> Result<Protocol, TextError> {
        let mut controllers = self.protocol.controllers.iter();
        if let Some(empty) = controllers.position(|controller| controller.states.is_empty()) {
            return Err(self.controller_places[empty].error("this controller has no state"));
        }
        rows::parse(&mut self.protocol, &self.rows)?;
        self.protocol.build_tables();
        Ok(self.protocol)
    }
}
