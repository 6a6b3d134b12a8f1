//! A request that has liveness properties: each of them, and the safety properties as one group,
//! take turns with all the cores.
//!
//! Invariant: each group works on a board of its own, which is copied to the request's as it goes.

use vmt::PropertyKind;

use super::{Halt, Inquiry};
use crate::circuit::Unsupported;
use crate::control::Control;
use crate::portfolio::race::Race;
use crate::portfolio::scheduler::Share;
use crate::portfolio::{Event, Request};
use crate::symbolic::Board;

/// A group's workers learn of a pause within one of their own slices, so a turn is several.
pub(super) const TURN_STRETCH: u32 = 8;

struct Group {
    /// Positions in the request.
    positions: Vec<usize>,
    board: Board,
}

pub fn run(request: &Request) -> Result<(), Unsupported> {
    let is_safety = |&position: &usize| matches!(request.kind(position), PropertyKind::Bad(_));
    let (safety, liveness): (Vec<_>, Vec<_>) = (0..request.properties.len()).partition(is_safety);
    let safety = (!safety.is_empty()).then_some(safety);
    let groups = (safety.into_iter()).chain(liveness.into_iter().map(|position| vec![position]));
    let group = |positions: Vec<usize>| Group {
        board: Board::new(positions.len()),
        positions,
    };
    let groups: Vec<Group> = groups.map(group).collect();
    std::thread::scope(|scope| {
        let mut race = Race::new(scope, 1, request.control, request.observer);
        race.stretch = TURN_STRETCH;
        for group in &groups {
            race.spawn((), Share::steady(1.0), move |control, send| {
                if let Err(Halt::Unsupported(error)) = group.run(request, &control) {
                    send(error);
                }
                Ok(())
            });
        }
        while race.count(|()| true) > 0
            && let Ok(mut errors) = race.advance()
        {
            groups.iter().for_each(|group| group.show(request));
            if let Some(error) = errors.pop() {
                return Err(error);
            }
        }
        Ok(())
    })
}

impl Group {
    fn show(&self, request: &Request) {
        request.board.mirror(&self.board, &self.positions);
    }

    fn run(&self, request: &Request, control: &Control) -> Result<(), Halt> {
        let observer = &|event| match event {
            Event::Decided(own, outcome) => {
                self.board.claim(own);
                self.show(request);
                (request.observer)(Event::Decided(self.positions[own], outcome));
            }
            crash => (request.observer)(crash),
        };
        let (board, property) = (&self.board, request.kind(self.positions[0]));
        if let PropertyKind::Bad(_) = property {
            let properties = self.positions.iter().map(|&it| request.properties[it]);
            let safety = Request {
                properties: &properties.collect::<Vec<_>>(),
                board,
                control,
                observer,
                ..*request
            };
            return Ok(safety.run()?);
        }
        let inquiry = Inquiry {
            system: request.system,
            property,
            options: request.options,
            board,
            control,
            observer,
        };
        if let Some(outcome) = inquiry.conclude()? {
            observer(Event::Decided(0, outcome));
        }
        Ok(())
    }
}
