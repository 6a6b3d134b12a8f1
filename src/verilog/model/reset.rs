//! The reset with which every run begins.
//!
//! Each reset input is active until every input clock has had an edge, and is free afterwards, so
//! that a reset in mid-operation is checked too.

use vmt::Term;

use super::timing::Timing;
use super::words::Words;
use crate::verilog::netlist::Netlist;
use crate::verilog::{Error, Reset, note};

/// Constrains the resets. Gives whether the step is one of the first reset, and a note.
pub fn apply(
    resets: &[Reset],
    netlist: &Netlist,
    words: &mut Words,
    timing: &mut Timing,
) -> Result<(Term, String), Error> {
    let mut levels = Vec::new();
    let mut conditions = Vec::new();
    for Reset { signal, level } in resets {
        let wire = netlist.wires.iter().find(|wire| wire.name == *signal);
        let Some(wire) = wire.filter(|wire| wire.is_input && wire.bits.len() == 1) else {
            let cause = format!("the reset `{signal}` is not a one-bit input of the top module");
            return Err(Error::Design(cause));
        };
        if timing
            .primary
            .iter()
            .any(|clock| clock.signal == wire.bits[0])
        {
            return Err(wire.error("is a clock, and cannot be the reset"));
        }
        let level = level.unwrap_or(!sounds_active_low(signal));
        let value = words.truth(&wire.bits);
        conditions.push(words.is(value, level));
        levels.push(format!("{signal} = {}", u8::from(level)));
    }
    let remark =
        "nothing is checked until each clock has ticked in reset; reset is free afterwards";
    let Some(note) = note(remark, &levels) else {
        let note = "no reset is assumed: registers without an initial value start anywhere";
        return Ok((words.boolean(false), note.to_owned()));
    };
    let mut waits = Vec::new();
    for clock in timing.primary.clone() {
        let waiting = words.add_flag(format!("$resetting{}", waits.len()), true);
        let edge = timing.edge(words, Some(clock));
        let no_edge = words.not(edge);
        let still = words.all([waiting, no_edge]);
        words.set_next(waiting, still);
        waits.push(waiting);
    }
    if waits.is_empty() {
        waits.push(timing.first(words));
    }
    let resetting = words.any(waits);
    let (over, active) = (words.not(resetting), words.all(conditions));
    let constraint = words.any([over, active]);
    words.system.constraints.push(constraint);
    Ok((resetting, note))
}

/// Whether a name marks its signal as active low, as `rst_n`, `aresetn`, `rst_ni` and `nRST` do.
fn sounds_active_low(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.split('_').any(|part| {
        matches!(part, "n" | "ni" | "b" | "l")
            || ["rst", "reset"].iter().any(|stem| {
                part.split_once(stem)
                    .is_some_and(|ends| matches!(ends, ("n", _) | (_, "n" | "b")))
            })
    })
}
