//! Refuses the branches of asynchronous resets that a netlist cannot express (IEEE 1800-2017, 10.4.2).
//!
//! In the source, such a branch runs at edges and reads the values from before the reset. In the
//! netlist it runs while the reset is active, and reads what that has already cleared.

use rustc_hash::FxHashSet;

use super::checks::{Check, Form};
use crate::verilog::Error;
use crate::verilog::netlist::{Bit, Cell, Netlist};
use crate::verilog::source::Verb;

const CONTROLS: [&str; 4] = ["ARST", "ALOAD", "SET", "CLR"];

pub fn refuse_misread(netlist: &Netlist, checks: &[Check]) -> Result<(), Error> {
    // Slang leaves a check in such a branch without a clock.
    for check in (checks.iter()).filter(|check| check.site.has_reset && check.clock.is_none()) {
        let place = &check.site.place;
        if check.site.verb == Verb::Assume {
            return Err(place.error(
                "an assumption in the branch of an asynchronous reset is not supported; \
                 move it to a procedure of its own",
            ));
        }
        if let Form::Immediate {
            condition, enable, ..
        } = check.form
            && let Some(cause) = reads_cleared(netlist, &[condition, enable], &[enable])
        {
            return Err(place.error(cause));
        }
    }
    for cell in netlist.cells.iter().filter(|it| !it.port("AD").is_empty()) {
        let loaded = cell.port("AD").iter().zip(cell.output());
        let loaded: Vec<Bit> = loaded
            .filter(|(new, old)| new != old)
            .map(|it| *it.0)
            .collect();
        if let Some(cause) = reads_cleared(netlist, &loaded, cell.port("ALOAD")) {
            return Err(cell.error(cause));
        }
    }
    Ok(())
}

/// The complaint, if `bits` depend on a register that what `control` depends on resets.
fn reads_cleared(netlist: &Netlist, bits: &[Bit], control: &[Bit]) -> Option<String> {
    let causes: FxHashSet<Bit> = netlist.support(control.to_vec());
    let is_cleared = |cell: &Cell| {
        let controls = CONTROLS.iter().flat_map(|port| cell.port(port));
        let support = netlist.support(controls.copied().collect());
        cell.is_flip_flop() && (support.iter()).any(|bit| bit.is_net() && causes.contains(bit))
    };
    let read = netlist.support(bits.to_vec()).into_iter();
    let cleared = read.filter(|&bit| netlist.driver(bit).is_some_and(is_cleared));
    let owner = netlist.owner(cleared.min()?);
    Some(format!(
        "the branch of an asynchronous reset reads `{}`, which that reset changes; \
         read it in a procedure that waits for the reset's edge alone",
        owner.map_or("a register", |wire| &wire.name)
    ))
}
