//! Refuses an initial value that depends on a signal. `read_verilog` takes `logic y = a;` and
//! `initial y = a;` for continuous assignments, where IEEE 1800-2017 (10.5, 9.2.1) assigns once.
//!
//! Invariant: the netlist decides, not the text. A variable that an initial procedure drives is
//! accepted only if nothing that it is computed from can change.

use rustc_hash::FxHashSet;

use super::{Bit, Cell, Netlist};
use crate::verilog::{Error, View};

impl Netlist {
    /// The drivers must be indexed, and the buffers still there.
    pub(super) fn refuse_changing_initial_values(&self) -> Result<(), Error> {
        let writers = self.cells.iter().filter(|cell| cell.writes_memory());
        let written: FxHashSet<&str> = writers.map(Cell::memory).collect();
        let can_change = |bit: Bit| match self.driver(bit) {
            None => bit.is_net() && !self.owner(bit).is_some_and(|wire| wire.is_frozen),
            Some(cell) if cell.reads_memory() => written.contains(cell.memory()),
            Some(cell) => cell.is_flip_flop() || matches!(&*cell.kind, "$anyseq" | "$initstate"),
        };
        let is_named = |bit: &Bit| self.owner(*bit).is_some_and(|it| View::shows(&it.name));
        let cells = self.cells.iter().filter(|cell| cell.is_initial);
        let driven: Vec<Bit> = cells
            .flat_map(Cell::output)
            .copied()
            .filter(is_named)
            .collect();
        let cause = |bits: &[Bit]| {
            let support = self.support(bits.to_vec()).into_iter();
            support.filter(|&bit| can_change(bit)).min()
        };
        if cause(&driven).is_none() {
            return Ok(());
        }
        let mut faults = driven
            .iter()
            .filter_map(|&bit| Some((self.owner(bit)?, cause(&[bit])?)));
        let (variable, cause) = faults.next().expect("one of them has that cause");
        let signal = match self.owner(cause).filter(|wire| View::shows(&wire.name)) {
            Some(wire) => format!("the signal `{}`", wire.name),
            None => "anything that changes".to_owned(),
        };
        Err(variable.error(&format!(
            "has an initial value, which cannot depend on {signal}; is `assign` or `wire` meant?"
        )))
    }
}
