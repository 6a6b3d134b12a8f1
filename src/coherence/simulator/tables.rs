//! What the simulator asks of a protocol for every message, worked out once.
//!
//! Invariant: each answer is the one that the protocol's own tables give.

use crate::coherence::protocol::{Controller, ControllerId, MessageId, Protocol, StateId};

/// What is known of a message in a state before any guard is tested.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    /// The pair that it meets, if that is defined and there is no guard to test.
    pub unguarded: Option<u16>,
    pub always_stalls: bool,
}

pub(super) struct Tables {
    /// By controller, then state, then message.
    cells: Vec<Cell>,
    /// By controller, the number of states in those before it.
    firsts: [u16; 256],
    messages: usize,
    /// By message.
    ordered_channels: [Option<u8>; 256],
}

impl Cell {
    fn new(protocol: &Protocol, controller: &Controller, state: StateId, events: &[u8]) -> Self {
        let is_total = |&event: &u8| controller.event(event).conditions.is_empty();
        let pair = |event| controller.pair(state, event);
        let stalls = |&event| pair(event).is_some_and(|pair| protocol.pairs[pair].stalls);
        let first = events.first().copied().filter(is_total);
        Cell {
            unguarded: first.and_then(|event| pair(event)?.try_into().ok()),
            always_stalls: events.last().is_some_and(is_total) && events.iter().all(stalls),
        }
    }
}

impl Tables {
    pub fn new(protocol: &Protocol) -> Self {
        let mut tables = Tables {
            cells: Vec::new(),
            firsts: [0; 256],
            messages: protocol.messages.len(),
            ordered_channels: [None; 256],
        };
        for (controller, first) in protocol.controllers.iter().zip(&mut tables.firsts) {
            *first = (tables.cells.len() / tables.messages) as u16;
            for state in 0..controller.states.len() {
                let cell = |events: &Vec<u8>| Cell::new(protocol, controller, state as u8, events);
                tables.cells.extend(controller.triggers.iter().map(cell));
            }
        }
        for (message, channel) in (0..tables.messages).zip(&mut tables.ordered_channels) {
            *channel = protocol.ordered_channel(message as u8).map(|it| it as u8);
        }
        tables
    }

    /// Indexed by message.
    #[inline]
    pub fn row(&self, controller: ControllerId, state: StateId) -> &[Cell] {
        let row = usize::from(self.firsts[usize::from(controller)]) + usize::from(state);
        &self.cells[row * self.messages..]
    }

    #[inline]
    pub fn ordered_channel(&self, message: MessageId) -> Option<u8> {
        self.ordered_channels[usize::from(message)]
    }
}
