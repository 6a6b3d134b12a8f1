//! Memories, as arrays of any size (IEEE 1800-2017, 7.4.6).
//!
//! A read out of range is free, and a write out of range changes no word that can be read. Bits
//! that two processes write at the same edge are free. Words without an initial value start
//! anywhere.

use std::collections::BTreeMap;

use vmt::{Operator, Sort, Term};

use super::timing::Timing;
use super::words::Words;
use crate::verilog::Error;
use crate::verilog::netlist::{self, Bit, Cell, Netlist, number};

/// By name.
pub type Memories<'n> = BTreeMap<&'n str, Memory<'n>>;

pub struct Memory<'n> {
    shape: Shape,
    /// In the order in which they take effect.
    writes: Vec<&'n Cell>,
    state: Term,
    /// The array after this step's writes.
    written: Option<Term>,
}

#[derive(Clone, Copy)]
struct Shape {
    first: usize,
    size: usize,
    index_width: usize,
    width: usize,
}

/// What a write port does in this step.
struct Write {
    happens: Term,
    index: Term,
    mask: Term,
}

impl<'n> Memory<'n> {
    pub fn new(
        name: &str,
        declared: &netlist::Memory,
        netlist: &'n Netlist,
        words: &mut Words,
    ) -> Result<Memory<'n>, Error> {
        let refuse = |cause: &str| {
            let cause = format!("the memory `{name}` {cause}");
            match netlist.cells.iter().find(|cell| cell.memory() == name) {
                Some(port) => port.error(cause),
                None => Error::Design(cause),
            }
        };
        let shape = Shape {
            first: usize::try_from(declared.start_offset)
                .map_err(|_| refuse("has negative indices, which are not supported"))?,
            size: declared.size as usize,
            index_width: u64::from(declared.size).next_power_of_two().ilog2().max(1) as usize,
            width: declared.width,
        };
        let ports = |kind: &str, order: &str| {
            let is_port = |cell: &&Cell| cell.kind == kind && cell.memory() == name;
            let mut ports: Vec<&Cell> = netlist.cells.iter().filter(is_port).collect();
            ports.sort_by_key(|port| number(&port.constant(order)));
            ports
        };
        let writes = ports("$memwr_v2", "PORTID");
        if let Some(port) = writes.iter().find(|port| !port.flag("CLK_ENABLE")) {
            return Err(port.error(format!("the memory `{name}` is written without a clock")));
        }
        let index = Sort::BitVector(shape.index_width as u32);
        let sort = Sort::bit_vector(shape.width as u64)
            .and_then(|element| words.system.terms.array_sort(index, element))
            .map_err(|fault| refuse(&format!("is not supported: {fault}")))?;
        let contents = shape.contents(&ports("$meminit_v2", "PRIORITY"))?;
        let init = shape.whole(words, sort, &contents);
        let state = words.add_state(name.to_owned(), sort, init);
        if init.is_none() {
            for (&index, bits) in &contents {
                let index = words.number(shape.index_width, index as u64);
                let (actual, given) = (words.system.terms.select(state, index), words.word(bits));
                let condition = words.equal(actual, given);
                words.system.initial.push(condition);
            }
        }
        Ok(Memory {
            shape,
            writes,
            state,
            written: None,
        })
    }

    /// The clocks that bear on a read within a step.
    pub fn clocks(&self, timing: &Timing) -> impl Iterator<Item = Bit> {
        let ports = self.writes.iter().filter(|_| timing.acts_at_once());
        ports.flat_map(|port| port.port("CLK")).copied()
    }

    /// Whether a read is in range, and the word that it then gives.
    pub fn read(
        &mut self,
        port: &Cell,
        words: &mut Words,
        timing: &mut Timing,
    ) -> Result<(Term, Term), Error> {
        if port.flag("CLK_ENABLE") {
            return Err(port.error("Yosys's clocked read ports are not supported"));
        }
        let array = match timing.acts_at_once() {
            true => self.written(words, timing),
            false => self.state,
        };
        Ok(self.read_from(array, port, words))
    }

    /// What a read gives between two edges of a step, when only some ports have written.
    pub fn read_between(
        &self,
        port: &Cell,
        has_fired: impl Fn(&Cell) -> Term,
        words: &mut Words,
    ) -> Term {
        let has_changed = words.any(self.writes.iter().copied().map(has_fired));
        let array = words.ite(has_changed, self.written.unwrap_or(self.state), self.state);
        let (inside, value) = self.read_from(array, port, words);
        words.unknown_unless(inside, value)
    }

    fn read_from(&self, array: Term, port: &Cell, words: &mut Words) -> (Term, Term) {
        let address = words.word(significant(port.port("ADDR")));
        let (inside, index) = self.shape.locate(words, address);
        (inside, words.system.terms.select(array, index))
    }

    /// Sets the next state, once every net is defined.
    pub fn finish(&mut self, words: &mut Words, timing: &mut Timing) {
        let next = self.written(words, timing);
        words.set_next(self.state, next);
    }

    fn written(&mut self, words: &mut Words, timing: &mut Timing) -> Term {
        if let Some(array) = self.written {
            return array;
        }
        let mut array = self.state;
        let mut earlier: Vec<Write> = Vec::new();
        for port in &self.writes {
            let address = timing.capture(words, port.clock(), significant(port.port("ADDR")));
            let (inside, index) = self.shape.locate(words, address);
            let edge = timing.edge(words, port.clock());
            let write = Write {
                happens: words.all([edge, inside]),
                index,
                mask: timing.capture(words, port.clock(), port.port("EN")),
            };
            let mut data = timing.capture(words, port.clock(), port.port("DATA"));
            let beats = port.constant("PRIORITY_MASK");
            for (position, rival) in earlier.iter().enumerate() {
                if beats.get(position) != Some(&Bit::One) {
                    let same = words.equal(rival.index, index);
                    let races = words.all([rival.happens, same]);
                    let unknown = words.unknown(self.shape.width);
                    let spoilt = words.blend(rival.mask, unknown, data);
                    data = words.ite(races, spoilt, data);
                }
            }
            let enables = port.port("EN");
            let mut stores = write.happens;
            if enables.iter().all(|&enable| enable == enables[0]) {
                let enable = words.slice(write.mask, 0, 1);
                let enabled = words.is_nonzero(enable);
                stores = words.all([stores, enabled]);
            } else {
                let old = words.system.terms.select(array, index);
                data = words.blend(write.mask, data, old);
            }
            let changed = words.system.terms.store(array, index, data);
            array = words.ite(stores, changed, array);
            earlier.push(write);
        }
        *self.written.insert(array)
    }
}

/// An address without its leading zeros.
fn significant(address: &[Bit]) -> &[Bit] {
    let top = address.iter().rposition(|&bit| bit != Bit::Zero);
    &address[..top.map_or(0, |top| top + 1)]
}

impl Shape {
    /// Whether an address is in range, and the index that it then stands for.
    fn locate(self, words: &mut Words, address: Term) -> (Term, Term) {
        let given = words.width(address);
        if self.first == 0 && given as u32 <= self.size.max(1).ilog2() {
            return (
                words.boolean(true),
                words.resize(address, self.index_width, false),
            );
        }
        let width = given.max((self.first + self.size).max(1).ilog2() as usize + 1);
        let mut offset = words.resize(address, width, false);
        if self.first > 0 {
            let first = words.number(width, self.first as u64);
            offset = words.apply(Operator::BitSubtract, &[offset, first]);
        }
        let size = words.number(width, self.size as u64);
        let inside = words.apply(Operator::UnsignedLess, &[offset, size]);
        (inside, words.resize(offset, self.index_width, false))
    }

    /// The initial words by index, for those of which any bit is given.
    fn contents(self, ports: &[&Cell]) -> Result<BTreeMap<usize, Vec<Bit>>, Error> {
        let mut contents = BTreeMap::new();
        for port in ports {
            let (data, mask) = (port.port("DATA"), port.port("EN"));
            let is_constant = !data.iter().chain(mask).any(|bit| bit.is_net());
            let Some(start) = number(port.port("ADDR")).filter(|_| is_constant) else {
                return Err(port.error("the initial contents of a memory must be constant"));
            };
            for (offset, word) in data.chunks(self.width).enumerate() {
                let index = start.saturating_add(offset).checked_sub(self.first);
                let Some(index) = index.filter(|&index| index < self.size) else {
                    continue;
                };
                let bits =
                    (contents.entry(index)).or_insert_with(|| vec![Bit::Unknown; self.width]);
                for ((bit, &value), &enable) in bits.iter_mut().zip(word).zip(mask) {
                    if enable == Bit::One {
                        *bit = value;
                    }
                }
            }
        }
        contents.retain(|_, bits| bits.iter().any(|&bit| bit != Bit::Unknown));
        Ok(contents)
    }

    /// The initial array, if every bit of it is given.
    fn whole(
        self,
        words: &mut Words,
        sort: Sort,
        contents: &BTreeMap<usize, Vec<Bit>>,
    ) -> Option<Term> {
        let is_whole = contents.len() == self.size
            && !contents.values().flatten().any(|&bit| bit == Bit::Unknown);
        let (Sort::Array(sort), true) = (sort, is_whole) else {
            return None;
        };
        let (_, usual) = contents.last_key_value()?;
        let default = words.word(usual);
        let mut array = words.apply(Operator::ConstantArray(sort), &[default]);
        for (&index, bits) in contents.iter().filter(|&(_, bits)| bits != usual) {
            let (index, word) = (
                words.number(self.index_width, index as u64),
                words.word(bits),
            );
            array = words.system.terms.store(array, index, word);
        }
        Some(array)
    }
}
