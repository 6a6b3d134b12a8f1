//! The flat netlist of Yosys's word-level cells (Yosys manual, "Internal cell library").
//!
//! Once read, it has no buffers, each net has at most one driver, and every cell bears on a named
//! wire, a memory or a check.

mod initial;
mod json;
mod read;
mod schedule;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Error, Place};
pub use json::Memory;
pub use read::read;
pub use schedule::schedule;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Bit {
    Zero,
    One,
    /// An x or a z.
    Unknown,
    Net(u32),
}

impl Bit {
    fn from_digit(digit: char) -> Bit {
        match digit {
            '0' => Bit::Zero,
            '1' => Bit::One,
            _ => Bit::Unknown,
        }
    }

    pub fn is_net(self) -> bool {
        matches!(self, Bit::Net(_))
    }
}

/// The bits of a parameter or an attribute, least significant first.
fn digits(constant: &str) -> Vec<Bit> {
    constant.chars().rev().map(Bit::from_digit).collect()
}

/// The number that some bits stand for, if they are constant and it fits.
pub fn number(bits: &[Bit]) -> Option<usize> {
    bits.iter().rev().try_fold(0usize, |high, bit| match bit {
        Bit::Zero | Bit::One => Some(high.checked_mul(2)? + usize::from(*bit == Bit::One)),
        _ => None,
    })
}

/// One edge of a signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Clock {
    pub signal: Bit,
    pub rising: bool,
}

#[derive(Clone, Debug)]
pub struct Cell {
    pub name: String,
    pub kind: String,
    pub place: Option<Place>,
    /// The assertion, assumption or cover of the source that it stands for.
    pub site: Option<usize>,
    /// Whether `read_verilog` made it of a procedure that is not an `always`.
    is_initial: bool,
    parameters: json::Attributes,
    connections: BTreeMap<String, Vec<Bit>>,
}

impl Cell {
    /// The bits on a port, which are none if there is no such port.
    pub fn port(&self, name: &str) -> &[Bit] {
        self.connections.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn text(&self, parameter: &str) -> &str {
        self.parameters
            .get(parameter)
            .map_or_default(String::as_str)
    }

    pub fn constant(&self, parameter: &str) -> Vec<Bit> {
        digits(self.text(parameter))
    }

    pub fn flag(&self, parameter: &str) -> bool {
        self.text(parameter).contains('1')
    }

    fn output_port(&self) -> &'static str {
        match self.connections.contains_key("Q") {
            true => "Q",
            false if self.reads_memory() => "DATA",
            false => "Y",
        }
    }

    pub fn output(&self) -> &[Bit] {
        self.port(self.output_port())
    }

    pub fn inputs(&self) -> impl Iterator<Item = (&str, &[Bit])> {
        let ports = self.connections.iter();
        let ports = ports.map(|(name, bits)| (name.as_str(), bits.as_slice()));
        ports.filter(|&(name, _)| name != self.output_port())
    }

    pub fn is_flip_flop(&self) -> bool {
        matches!(
            &*self.kind,
            "$ff" | "$dff" | "$dffe" | "$adff" | "$aldff" | "$aldffe" | "$dffsr"
        )
    }

    pub fn is_latch(&self) -> bool {
        matches!(&*self.kind, "$dlatch" | "$adlatch")
    }

    pub fn is_check(&self) -> bool {
        matches!(&*self.kind, "$check" | "$assert" | "$assume" | "$cover")
    }

    pub fn reads_memory(&self) -> bool {
        matches!(&*self.kind, "$memrd" | "$memrd_v2")
    }

    pub fn writes_memory(&self) -> bool {
        self.kind == "$memwr_v2"
    }

    /// The name of the memory that it is a port of.
    pub fn memory(&self) -> &str {
        self.text("MEMID").trim_start_matches('\\')
    }

    /// The clock of a flip-flop or a write port.
    pub fn clock(&self) -> Option<Clock> {
        let &signal = self.port("CLK").first().filter(|_| !self.reads_memory())?;
        let rising = self.flag("CLK_POLARITY");
        Some(Clock { signal, rising })
    }

    pub fn error(&self, cause: impl Into<String>) -> Error {
        error_at(self.place.as_ref(), cause)
    }
}

fn error_at(place: Option<&Place>, cause: impl Into<String>) -> Error {
    match place {
        Some(place) => place.error(cause),
        None => Error::Design(cause.into()),
    }
}

/// A wire that has a name in the source, or a probe.
#[derive(Clone, Debug)]
pub struct Wire {
    pub name: String,
    pub bits: Vec<Bit>,
    pub place: Option<Place>,
    pub is_input: bool,
    /// Whether it is marked `(* anyconst *)`.
    pub is_frozen: bool,
    /// Whether it is marked `(* anyseq *)`.
    pub is_free: bool,
}

impl Wire {
    pub fn error(&self, cause: &str) -> Error {
        error_at(self.place.as_ref(), format!("`{}` {cause}", self.name))
    }
}

#[derive(Default)]
pub struct Netlist {
    pub cells: Vec<Cell>,
    /// The inputs come first.
    pub wires: Vec<Wire>,
    pub memories: BTreeMap<String, Memory>,
    /// The initial values of registers' outputs.
    pub initial: FxHashMap<Bit, Bit>,
    /// For each net, the cell that drives it.
    drivers: FxHashMap<Bit, usize>,
    /// For each net that has one, the wire that names it best, and its position there.
    owners: FxHashMap<Bit, (usize, usize)>,
}

impl Netlist {
    pub fn driver(&self, bit: Bit) -> Option<&Cell> {
        self.drivers.get(&bit).map(|&cell| &self.cells[cell])
    }

    /// The bits, and all that they depend on without a flip-flop between.
    pub fn support(&self, mut pending: Vec<Bit>) -> FxHashSet<Bit> {
        let (mut support, mut visited) = (FxHashSet::default(), FxHashSet::default());
        while let Some(bit) = pending.pop() {
            support.insert(bit);
            if let Some(&cell) = self.drivers.get(&bit)
                && !self.cells[cell].is_flip_flop()
                && visited.insert(cell)
            {
                pending.extend(self.cells[cell].inputs().flat_map(|(_, bits)| bits));
            }
        }
        support
    }

    pub fn owner(&self, bit: Bit) -> Option<&Wire> {
        self.owners.get(&bit).map(|&(wire, _)| &self.wires[wire])
    }

    /// The source's name for some bits, if they begin in a named wire.
    pub fn name(&self, bits: &[Bit]) -> Option<String> {
        let &(wire, low) = self.owners.get(bits.first()?)?;
        let Wire {
            name, bits: whole, ..
        } = &self.wires[wire];
        Some(match bits.len() {
            width if width == whole.len() => name.clone(),
            1 => format!("{name}[{low}]"),
            width => format!("{name}[{}:{low}]", low + width - 1),
        })
    }
}
