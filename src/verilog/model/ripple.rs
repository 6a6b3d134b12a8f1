//! Clocks that registers make, such as divided ones (IEEE 1800-2017, 4.4 and 10.4.2).
//!
//! Such an edge follows the edge that caused it, so in simulation it captures what that one has
//! just stored. In hardware with a balanced clock tree it captures the values from before both.
//!
//! Invariant: at each such edge either may happen, to all that the clock captures alike.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use vmt::{Sort, Term};

use super::memory::Memories;
use super::timing::Timing;
use super::words::{Words, sort};
use super::{logic, registers};
use crate::verilog::Error;
use crate::verilog::netlist::{Bit, Cell, Clock};

/// How many flip-flops a change passes through, by their clocks, on its way from an input to a net.
#[derive(Clone, Copy, Default)]
struct Delay {
    least: usize,
    most: usize,
}

/// What a clock that a register makes captures.
struct Captures {
    /// An input: whether this step's edge sees what earlier edges have just stored.
    is_late: Term,
    /// Inputs that then hold the values of some bits.
    values: BTreeMap<Vec<Bit>, Term>,
}

#[derive(Default)]
pub struct Ripple {
    delays: FxHashMap<Bit, Delay>,
    captures: BTreeMap<Clock, Captures>,
}

fn is_combinational(cell: &Cell) -> bool {
    !registers::is_register(cell) && !matches!(&*cell.kind, "$anyseq" | "$initstate")
}

impl Ripple {
    /// Each of the cells must follow those that drive its clock, or without one its inputs.
    pub fn new(cells: &[Cell]) -> Self {
        let mut ripple = Ripple::default();
        for cell in cells {
            let inputs = cell.inputs().flat_map(|(_, bits)| bits);
            let delays = inputs.filter(|bit| bit.is_net());
            let delay = match cell.clock().map(|clock| ripple.delay(clock.signal)) {
                Some(Delay { least, most }) => Some(Delay {
                    least: least + 1,
                    most: most + 1,
                }),
                None if is_combinational(cell) => {
                    (delays.map(|&bit| ripple.delay(bit))).reduce(|one, other| Delay {
                        least: one.least.min(other.least),
                        most: one.most.max(other.most),
                    })
                }
                None => None,
            };
            let outputs = cell.output().iter();
            (ripple.delays).extend(outputs.filter_map(|&bit| Some((bit, delay?))));
        }
        ripple
    }

    fn delay(&self, bit: Bit) -> Delay {
        self.delays.get(&bit).copied().unwrap_or_default()
    }

    /// Whether an edge of one clock may have had its effect when that of `late` comes.
    fn precedes(&self, early: Clock, late: Clock) -> bool {
        early.signal != late.signal && self.delay(early.signal).least < self.delay(late.signal).most
    }

    /// The clocks whose edges may come late.
    pub fn clocks(&self) -> impl Iterator<Item = Clock> {
        self.captures.keys().copied()
    }

    /// What a clock captures of some bits, which had the value `before` a step ago.
    pub fn capture(&mut self, words: &mut Words, clock: Clock, bits: &[Bit], before: Term) -> Term {
        if self.delay(clock.signal).most == 0 || !bits.iter().any(|bit| bit.is_net()) {
            return before;
        }
        let mut input = |sort| {
            let name = format!("$late{}", words.system.inputs.len());
            words.system.add_input(name, sort)
        };
        let captures = self.captures.entry(clock).or_insert_with(|| Captures {
            is_late: input(Sort::Bool),
            values: BTreeMap::new(),
        });
        let value = captures.values.entry(bits.to_vec());
        let value = *value.or_insert_with(|| input(sort(bits.len())));
        let value = words.as_word(value);
        words.ite(captures.is_late, value, before)
    }

    /// Says what the late values are, once every net is defined.
    pub fn finish(
        &self,
        cells: &[Cell],
        memories: &Memories,
        words: &mut Words,
        timing: &mut Timing,
    ) -> Result<(), Error> {
        for (&clock, Captures { is_late, values }) in &self.captures {
            let roots = values.keys().flatten().copied().chain([clock.signal]);
            let (cone, undriven) = cone(cells, roots.collect());
            let is_early = |cell: &Cell| cell.clock().is_some_and(|it| self.precedes(it, clock));
            // Between the edges, the earlier registers have changed and nothing else has.
            let mut leaves = Vec::new();
            for bit in undriven {
                leaves.push((vec![bit], timing.sample(words, &[bit])));
            }
            for cell in cone.iter().filter(|cell| !is_combinational(cell)) {
                let value = match is_early(cell) {
                    true => words.word(cell.output()),
                    false => timing.sample(words, cell.output()),
                };
                leaves.push((cell.output().to_vec(), value));
            }
            let holds = words.with_nets(leaves, |words| {
                for cell in cone.iter().filter(|cell| is_combinational(cell)) {
                    let value = match memories.get(cell.memory()) {
                        Some(memory) => memory.read_between(cell, is_early, words),
                        None => logic::evaluate(words, cell)?,
                    };
                    words.define(cell.output(), value);
                }
                // An edge is late only if those registers alone make it.
                let level = words.truth(&[clock.signal]);
                let mut holds = words.is(level, clock.rising);
                for (bits, &input) in values {
                    let (value, input) = (words.word(bits), words.as_word(input));
                    let is_equal = words.equal(input, value);
                    holds = words.all([holds, is_equal]);
                }
                Ok::<_, Error>(holds)
            })?;
            let is_prompt = words.not(*is_late);
            let constraint = words.any([is_prompt, holds]);
            words.system.constraints.push(constraint);
        }
        Ok(())
    }
}

/// The cells that some bits are computed by, back to registers and in order, and the nets among
/// their inputs that no cell drives.
fn cone(cells: &[Cell], mut needed: FxHashSet<Bit>) -> (Vec<&Cell>, Vec<Bit>) {
    let mut take = |cell: &&Cell| {
        let is_needed = cell.output().iter().any(|bit| needed.contains(bit));
        if is_needed && is_combinational(cell) {
            needed.extend(cell.inputs().flat_map(|(_, bits)| bits));
        }
        is_needed
    };
    let mut cone: Vec<&Cell> = cells.iter().rev().filter(&mut take).collect();
    cone.reverse();
    for bit in cone.iter().flat_map(|cell| cell.output()) {
        needed.remove(bit);
    }
    let mut undriven: Vec<Bit> = needed.into_iter().filter(|bit| bit.is_net()).collect();
    undriven.sort_unstable();
    (cone, undriven)
}
