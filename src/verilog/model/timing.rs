//! What one step of the model is, and when clocks tick.
//!
//! The cheapest [`Stepping`] is chosen that loses no behaviour of the design. Everything clocked is
//! written once, in terms of [`Timing::edge`] and [`Timing::capture`], and so suits all three.

use std::collections::{BTreeMap, BTreeSet};

use vmt::Term;

use super::checks::Check;
use super::ripple::Ripple;
use super::words::{Words, sort};
use crate::verilog::netlist::{Bit, Cell, Clock, Netlist};
use crate::verilog::{self, Error, note};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stepping {
    /// A step is a cycle of the only clock.
    Cycles,
    /// A step is a time of steady inputs. It ends with an edge of each clock whose input is 1.
    Ticks,
    /// Clocks are ordinary signals. An edge is a change since the step before, and captures the
    /// values of that step.
    Levels,
}

pub struct Timing {
    pub stepping: Stepping,
    /// The clocks that no cell drives.
    pub primary: Vec<Clock>,
    pub description: String,
    pub ripple: Ripple,
    first: Option<Term>,
    edges: BTreeMap<Clock, Term>,
    /// State variables that hold the values that some bits had a step ago.
    samples: BTreeMap<Vec<Bit>, Term>,
}

impl Timing {
    pub fn choose(netlist: &Netlist, checks: &[Check], synchronous: bool) -> Result<Timing, Error> {
        let clocks: BTreeSet<Clock> = (netlist.cells.iter().filter_map(Cell::clock))
            .chain(checks.iter().filter_map(|check| check.clock))
            .collect();
        let is_primary =
            |clock: &&Clock| clock.signal.is_net() && netlist.driver(clock.signal).is_none();
        let primary: Vec<Clock> = clocks.iter().filter(is_primary).copied().collect();
        let signals: BTreeSet<Bit> = clocks.iter().map(|clock| clock.signal).collect();
        let is_sink = |cell: &&Cell| cell.is_flip_flop() || cell.writes_memory() || cell.is_check();
        let inputs = netlist.cells.iter().filter(is_sink).flat_map(Cell::inputs);
        let data = inputs.filter(|(port, _)| !matches!(*port, "CLK" | "TRG"));
        let data = (data.flat_map(|(_, bits)| bits)).chain(checks.iter().map(Check::disable));
        let data = netlist.support(data.copied().collect());
        let has = |kinds: &[&str]| (netlist.cells.iter()).any(|cell| kinds.contains(&&*cell.kind));
        let name = |signal: Bit| {
            netlist
                .name(&[signal])
                .unwrap_or("an expression".to_owned())
        };
        let names: Vec<String> = signals.iter().copied().map(name).collect();

        let by_level = if primary.len() < clocks.len() {
            Some("a clock is gated or derived")
        } else if signals.len() < clocks.len() {
            Some("both edges of a clock are used")
        } else if signals.iter().any(|signal| data.contains(signal)) {
            Some("a clock is also read as data")
        } else {
            (has(&["$ff"]) && !clocks.is_empty()).then_some("the global clock is used")
        };
        let asynchronous = has(&[
            "$adff", "$aldff", "$aldffe", "$dffsr", "$dlatch", "$adlatch",
        ]) || checks.iter().any(|check| check.site.has_reset);
        let (stepping, remark) = match (by_level, clocks.len()) {
            (Some(reason), _) => (
                Stepping::Levels,
                format!("{reason}, so a cycle takes two steps or more; input clocks are unrelated"),
            ),
            (None, 2..) => (
                Stepping::Ticks,
                "the clocks are unrelated, and each ticks after the steps where it is 1".to_owned(),
            ),
            (None, 1) if asynchronous && !synchronous => (
                Stepping::Ticks,
                "asynchronous resets and latches also act between edges; the clock ticks after \
                 the steps where it is 1"
                    .to_owned(),
            ),
            (None, _) => (
                Stepping::Cycles,
                "inputs change once a cycle, and a step is one cycle of the clock".to_owned(),
            ),
        };
        let description = note(&remark, &names).unwrap_or("the design has no clock".to_owned());
        if synchronous && stepping != Stepping::Cycles {
            return Err(Error::Design(format!(
                "--synchronous needs one edge of one input clock, but {description}"
            )));
        }
        Ok(Timing {
            stepping,
            primary,
            description,
            ripple: Ripple::default(),
            first: None,
            edges: BTreeMap::new(),
            samples: BTreeMap::new(),
        })
    }

    /// The clocks whose inputs do not hold their levels.
    pub fn abstracted(&self, words: &mut Words) -> Vec<verilog::Clock> {
        let clocks = self.primary.iter().filter(|_| !self.acts_at_once());
        let describe = |clock: &Clock| verilog::Clock {
            input: words.truth(&[clock.signal]),
            is_rising: clock.rising,
            always_ticks: self.stepping == Stepping::Cycles,
        };
        clocks.map(describe).collect()
    }

    /// The clocks whose levels have been watched for edges.
    pub fn clocks(&self) -> Vec<Clock> {
        self.edges.keys().copied().collect()
    }

    /// Whether an edge shows in its own step, rather than in the next.
    pub fn acts_at_once(&self) -> bool {
        self.stepping == Stepping::Levels
    }

    /// Whether this is the first step.
    pub fn first(&mut self, words: &mut Words) -> Term {
        *self.first.get_or_insert_with(|| {
            let (first, never) = (
                words.add_flag("$first".to_owned(), true),
                words.boolean(false),
            );
            words.set_next(first, never);
            first
        })
    }

    /// Whether the clock has its edge in this step. No clock at all has one in every step.
    pub fn edge(&mut self, words: &mut Words, clock: Option<Clock>) -> Term {
        let Some(clock) = clock.filter(|_| self.stepping != Stepping::Cycles) else {
            return words.boolean(true);
        };
        if self.stepping == Stepping::Ticks {
            return words.truth(&[clock.signal]);
        }
        let name = format!("$edge{}", self.edges.len());
        *self.edges.entry(clock).or_insert_with(|| {
            let level = words.truth(&[clock.signal]);
            let (active, armed) = (words.is(level, clock.rising), words.add_flag(name, false));
            let inactive = words.not(active);
            words.set_next(armed, inactive);
            words.all([armed, active])
        })
    }

    /// The value that some bits have before the edges of this step.
    pub fn sample(&mut self, words: &mut Words, bits: &[Bit]) -> Term {
        if !self.acts_at_once() || !bits.iter().any(|bit| bit.is_net()) {
            return words.word(bits);
        }
        let name = format!("$sample{}", self.samples.len());
        let sample = self.samples.entry(bits.to_vec());
        let sample = *sample.or_insert_with(|| words.add_state(name, sort(bits.len()), None));
        words.as_word(sample)
    }

    /// What a procedure reads of some bits at an edge of its clock.
    pub fn capture(&mut self, words: &mut Words, clock: Option<Clock>, bits: &[Bit]) -> Term {
        let before = self.sample(words, bits);
        clock.map_or(before, |clock| {
            self.ripple.capture(words, clock, bits, before)
        })
    }

    /// Connects the samples, once every net is defined.
    pub fn finish(self, words: &mut Words) {
        for (bits, sample) in self.samples {
            let value = words.word(&bits);
            words.set_next(sample, value);
        }
    }
}
