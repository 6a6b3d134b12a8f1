//! Flip-flops and latches (Yosys manual, "Registers").
//!
//! A bit without an initial value starts anywhere. An asynchronous control, or an open latch,
//! shows in the step in which it is active, and what it loaded stays when it is released.

use vmt::{Operator, Term};

use super::timing::Timing;
use super::words::{Words, sort};
use crate::verilog::netlist::{Bit, Cell, Clock, Netlist};

pub struct Register<'c> {
    cell: &'c Cell,
    state: Term,
    /// Its clock, unless it has no name. Then it serves `$past`, which samples before all edges.
    captures_on: Option<Clock>,
}

pub fn is_register(cell: &Cell) -> bool {
    cell.is_flip_flop() || cell.is_latch() || cell.kind == "$anyconst"
}

/// Whether the port of a register bears on its output within a step.
pub fn is_transparent(cell: &Cell, port: &str, timing: &Timing) -> bool {
    match port {
        "CLK" => timing.acts_at_once(),
        "D" | "EN" => cell.is_latch(),
        _ => true,
    }
}

impl<'c> Register<'c> {
    /// Adds the state, and defines the output.
    pub fn new(cell: &'c Cell, netlist: &Netlist, words: &mut Words, timing: &mut Timing) -> Self {
        let output = cell.output();
        let initial = |bit| netlist.initial.get(bit).copied().unwrap_or(Bit::Unknown);
        let initial: Vec<Bit> = output.iter().map(initial).collect();
        let is_initialised = initial.iter().any(|&bit| bit != Bit::Unknown);
        let init = is_initialised.then(|| words.word(&initial));
        let unnamed = || format!("$register{}", words.system.states.len());
        let name = netlist.name(output);
        let captures_on = cell.clock().filter(|_| name.is_some());
        let mut name = name.unwrap_or_else(unnamed);
        if (cell.inputs()).any(|(port, _)| is_transparent(cell, port, timing)) {
            name += super::HELD;
        }
        let state = words.add_state(name, sort(output.len()), init);
        let register = Register {
            cell,
            state,
            captures_on,
        };
        let mut value = words.as_word(state);
        if register.shows_edge_at_once(timing) {
            value = register.clocked(words, timing);
        }
        let value = overridden(cell, words, value, |words, bits| words.word(bits));
        words.define(output, value);
        register
    }

    /// Sets the next state, once every net is defined.
    pub fn finish(self, words: &mut Words, timing: &mut Timing) {
        let next = if !self.cell.is_flip_flop() || self.shows_edge_at_once(timing) {
            words.word(self.cell.output())
        } else if self.cell.clock().is_none() {
            words.word(self.cell.port("D"))
        } else {
            let value = self.clocked(words, timing);
            overridden(self.cell, words, value, |words, bits| words.word(bits))
        };
        words.set_next(self.state, next);
    }

    fn shows_edge_at_once(&self, timing: &Timing) -> bool {
        timing.acts_at_once() && self.cell.clock().is_some()
    }

    /// The state after this step's edge, if there is one.
    fn clocked(&self, words: &mut Words, timing: &mut Timing) -> Term {
        let (cell, held) = (self.cell, words.as_word(self.state));
        let mut captured = timing.capture(words, self.captures_on, cell.port("D"));
        if let &[enable] = cell.port("EN") {
            let enable = timing.capture(words, self.captures_on, &[enable]);
            let enable = words.is_nonzero(enable);
            let enabled = words.is(enable, cell.flag("EN_POLARITY"));
            captured = words.ite(enabled, captured, held);
        }
        if timing.acts_at_once() {
            captured = overridden(self.cell, words, captured, |words, bits| {
                timing.capture(words, self.captures_on, bits)
            });
        }
        let edge = timing.edge(words, cell.clock());
        words.ite(edge, captured, held)
    }
}

/// The value, unless a register's asynchronous controls, as `read` gives them, replace it.
pub fn overridden(
    cell: &Cell,
    words: &mut Words,
    value: Term,
    mut read: impl FnMut(&mut Words, &[Bit]) -> Term,
) -> Term {
    let mut active = |words: &mut Words, port: &str| {
        let level = read(words, cell.port(port));
        match cell.flag(&format!("{port}_POLARITY")) {
            true => level,
            false => words.apply(Operator::BitNot, &[level]),
        }
    };
    let (control, loaded) = match &*cell.kind {
        "$adff" => (
            active(words, "ARST"),
            words.word(&cell.constant("ARST_VALUE")),
        ),
        "$aldff" | "$aldffe" => (active(words, "ALOAD"), read(words, cell.port("AD"))),
        "$dlatch" => (active(words, "EN"), read(words, cell.port("D"))),
        "$adlatch" => {
            let (enable, data) = (active(words, "EN"), words.word(cell.port("D")));
            let (is_open, reset) = (words.is_nonzero(enable), active(words, "ARST"));
            let (is_reset, cleared) = (words.is_nonzero(reset), cell.constant("ARST_VALUE"));
            let (passed, cleared) = (words.ite(is_open, data, value), words.word(&cleared));
            return words.ite(is_reset, cleared, passed);
        }
        "$dffsr" => {
            let (set, clear) = (active(words, "SET"), active(words, "CLR"));
            let raised = words.apply(Operator::BitOr, &[value, set]);
            let zero = words.number(cell.output().len(), 0);
            return words.blend(clear, zero, raised);
        }
        _ => return value,
    };
    let control = words.is_nonzero(control);
    words.ite(control, loaded, value)
}
