//! Clocks that registers make, such as divided ones (IEEE 1800-2017, 4.4 and 10.4.2).
//!
//! Such an edge follows the edge that caused it, so in simulation it captures what that one has
//! just stored. In hardware with a balanced clock tree it captures the values from before both.
//!
//! Invariant: in each step either may happen, to all such clocks alike.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use vmt::{Sort, Term};

use super::memory::Memories;
use super::timing::Timing;
use super::words::{Words, sort};
use super::{logic, registers};
use crate::verilog::Error;
use crate::verilog::netlist::{Bit, Cell, Clock};

/// For each clock, whether it has had its edge by some moment of a step.
type Fired = BTreeMap<Clock, Term>;

#[derive(Default)]
pub struct Ripple {
    /// The most flip-flops that a change passes through, by their clocks, on its way to a net.
    delays: FxHashMap<Bit, usize>,
    /// An input: whether this step's edges see what earlier ones have just stored.
    is_late: Option<Term>,
    /// For each clock, the inputs that then hold what it captures of some bits.
    captures: BTreeMap<Clock, BTreeMap<Vec<Bit>, Term>>,
}

/// Whether a cell's output follows its inputs within a step.
fn follows(cell: &Cell) -> bool {
    let is_source = matches!(&*cell.kind, "$anyseq" | "$initstate");
    cell.is_latch() || !(is_source || registers::is_register(cell))
}

impl Ripple {
    /// Each of the cells must come after those that drive its clock, or without one its inputs.
    pub fn new(cells: &[Cell]) -> Self {
        let mut ripple = Ripple::default();
        for cell in cells {
            let inputs = cell.inputs().flat_map(|(_, bits)| bits);
            let delay = match cell.clock() {
                Some(clock) => ripple.delay(clock.signal) + 1,
                None if follows(cell) => inputs.map(|&bit| ripple.delay(bit)).max().unwrap_or(0),
                None => 0,
            };
            (ripple.delays).extend(cell.output().iter().map(|&bit| (bit, delay)));
        }
        ripple
    }

    fn delay(&self, bit: Bit) -> usize {
        self.delays.get(&bit).copied().unwrap_or(0)
    }

    /// The signals whose edges may come late.
    pub fn signals(&self) -> impl Iterator<Item = Bit> {
        self.captures.keys().map(|clock| clock.signal).dedup()
    }

    /// What a clock captures of some bits, which had the value `before` a step ago.
    pub fn capture(&mut self, words: &mut Words, clock: Clock, bits: &[Bit], before: Term) -> Term {
        if self.delay(clock.signal) == 0 || !bits.iter().any(|bit| bit.is_net()) {
            return before;
        }
        let mut input = |sort| {
            let name = format!("$late{}", words.system.inputs.len());
            words.system.add_input(name, sort)
        };
        let is_late = *self.is_late.get_or_insert_with(|| input(Sort::Bool));
        let value = self.captures.entry(clock).or_default().entry(bits.to_vec());
        let value = *value.or_insert_with(|| input(sort(bits.len())));
        let value = words.as_word(value);
        words.ite(is_late, value, before)
    }

    /// Says what the late values are, once every net is defined.
    pub fn finish(&self, mut moments: Moments) -> Result<(), Error> {
        let Some(is_late) = self.is_late else {
            return Ok(());
        };
        let depth = self.signals().map(|signal| self.delay(signal)).max();
        let waves = moments.waves(depth.unwrap_or(0))?;
        for (clock, captures) in &self.captures {
            let words = &mut *moments.words;
            let mut earlier = Fired::new();
            for fired in &waves {
                let is_waiting = words.not(fired[clock]);
                for (&other, &has_fired) in fired.iter().filter(|it| it.0.signal != clock.signal) {
                    let leads = words.all([has_fired, is_waiting]);
                    let known = earlier.entry(other).or_insert(leads);
                    *known = words.any([*known, leads]);
                }
            }
            let roots: Vec<&[Bit]> = captures.keys().map(Vec::as_slice).collect();
            let values = moments.values(&roots, &earlier, Inputs::Old)?;
            for (value, &input) in values.into_iter().zip(captures.values()) {
                let words = &mut *moments.words;
                let (input, is_prompt) = (words.as_word(input), words.not(is_late));
                let is_equal = words.equal(input, value);
                let constraint = words.any([is_prompt, is_equal]);
                words.system.constraints.push(constraint);
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Inputs {
    /// As an edge captures them.
    Old,
    /// As they make edges.
    New,
}

/// Computes nets at the moments of a step when only some clocks have had their edges.
pub struct Moments<'a> {
    pub cells: &'a [Cell],
    pub memories: &'a Memories<'a>,
    pub words: &'a mut Words,
    pub timing: &'a mut Timing,
}

impl Moments<'_> {
    /// The clocks that the inputs alone make active, then with those that their registers do, and so on.
    fn waves(&mut self, count: usize) -> Result<Vec<Fired>, Error> {
        let clocks = self.timing.clocks();
        let signals: Vec<&[Bit]> =
            (clocks.iter().map(|it| std::slice::from_ref(&it.signal))).collect();
        let (mut fired, mut waves) = (Fired::new(), Vec::new());
        for _ in 0..count {
            for (level, &clock) in self
                .values(&signals, &fired, Inputs::New)?
                .into_iter()
                .zip(&clocks)
            {
                let level = self.words.is_nonzero(level);
                let is_active = self.words.is(level, clock.rising);
                let known = fired.entry(clock).or_insert(is_active);
                *known = self.words.any([*known, is_active]);
            }
            waves.push(fired.clone());
        }
        Ok(waves)
    }

    /// The values of some nets when the registers of the `fired` clocks have changed, and no others.
    fn values(
        &mut self,
        roots: &[&[Bit]],
        fired: &Fired,
        inputs: Inputs,
    ) -> Result<Vec<Term>, Error> {
        let (words, timing) = (&mut *self.words, &mut *self.timing);
        let (cone, undriven) = cone(self.cells, roots.concat().into_iter().collect());
        let never = words.boolean(false);
        let has_fired = |cell: &Cell| {
            cell.clock()
                .and_then(|it| fired.get(&it).copied())
                .unwrap_or(never)
        };
        let is_new = words.boolean(inputs == Inputs::New);
        let stores = cone.iter().filter(|cell| cell.is_latch() || !follows(cell));
        let stores = stores.map(|cell| {
            let is_input = cell.clock().is_none() && !cell.is_latch();
            (
                cell.output().to_vec(),
                if is_input { is_new } else { has_fired(cell) },
            )
        });
        let mut leaves = Vec::new();
        for (bits, is_new) in undriven
            .into_iter()
            .map(|bit| (vec![bit], is_new))
            .chain(stores)
        {
            let (new, old) = (words.word(&bits), timing.sample(words, &bits));
            leaves.push((bits, words.ite(is_new, new, old)));
        }
        words.with_nets(leaves, |words| {
            for cell in cone.iter().filter(|cell| follows(cell)) {
                let value = match self.memories.get(cell.memory()) {
                    Some(memory) => memory.read_between(cell, has_fired, words),
                    None if cell.is_latch() => {
                        let held = words.word(cell.output());
                        registers::overridden(cell, words, held, |words, bits| words.word(bits))
                    }
                    None => logic::evaluate(words, cell)?,
                };
                words.define(cell.output(), value);
            }
            Ok(roots.iter().map(|bits| words.word(bits)).collect())
        })
    }
}

/// The cells that some bits are computed by, back to flip-flops and in order, and the nets among
/// their inputs that no cell drives.
fn cone(cells: &[Cell], mut needed: FxHashSet<Bit>) -> (Vec<&Cell>, Vec<Bit>) {
    let mut take = |cell: &&Cell| {
        let is_needed = cell.output().iter().any(|bit| needed.contains(bit));
        if is_needed && follows(cell) {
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
