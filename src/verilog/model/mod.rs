//! Turns a netlist into a transition system.
//!
//! Every behaviour of the design at zero delay is a run of the system. Whatever has no driver is an
//! input. Names that the source does not have contain a `$`.

mod asynchronous;
mod checks;
mod guesses;
mod logic;
mod memory;
mod monitor;
mod registers;
mod reset;
mod ripple;
mod timing;
mod words;

use std::collections::HashSet;

use vmt::{Property, PropertyKind, Term};

use super::netlist::{Bit, Cell, Netlist, schedule};
use super::source::{Lowered, Probe, Verb};
use super::{Design, Error, Options, Origin, Role, View, note};
use checks::Check;
use guesses::Guesses;
use memory::{Memories, Memory};
use registers::Register;
use ripple::{Moments, Ripple};
use timing::Timing;
use words::{Words, sort};

/// Ends the name of a state variable that lags behind the register of that name.
pub const HELD: &str = "$held";
/// Begins the name of an input that stands for an x.
pub const UNKNOWN: &str = "$x";

struct Builder<'n> {
    netlist: &'n Netlist,
    words: Words,
    timing: Timing,
}

pub fn build(netlist: &Netlist, lowered: &Lowered, options: &Options) -> Result<Design, Error> {
    let (checks, absent) = checks::find(netlist, lowered)?;
    asynchronous::refuse_misread(netlist, &checks)?;
    let mut builder = Builder {
        netlist,
        words: Words::default(),
        timing: Timing::choose(netlist, &checks, options.synchronous)?,
    };
    let undriven = builder.sources()?;
    let (cells, mut memories) = builder.schedule()?;
    let guesses = builder.cells(&cells, &mut memories)?;
    builder.signals();
    let (words, timing) = (&mut builder.words, &mut builder.timing);
    let (resetting, reset) = reset::apply(&options.resets, netlist, words, timing)?;
    monitor::keep_clocks_running(words, timing);
    let mut origins = builder.properties(&checks, resetting)?;
    let mut notes = vec![builder.timing.description.clone(), reset];
    let ripple = std::mem::take(&mut builder.timing.ripple);
    ripple.finish(Moments {
        cells: &cells,
        memories: &memories,
        words: &mut builder.words,
        timing: &mut builder.timing,
    })?;
    let late = ripple
        .signals()
        .filter_map(|signal| netlist.name(&[signal]));
    notes.extend(note(
        "clocks that depend on registers, and so may capture what an earlier edge has just stored",
        &late.collect::<Vec<_>>(),
    ));
    notes.extend(note("free, because nothing drives them", &undriven));
    notes.extend(absent);
    let view = View {
        top: lowered.top.clone(),
        clocks: builder.timing.abstracted(&mut builder.words),
    };
    builder.timing.finish(&mut builder.words);
    guesses.finish(&mut builder.words, &mut origins);
    Ok(Design {
        system: builder.words.system,
        origins,
        notes,
        view,
    })
}

impl<'n> Builder<'n> {
    /// Defines the named nets that no cell drives. Gives those that are read, and that the source
    /// does not declare to be free.
    fn sources(&mut self) -> Result<Vec<String>, Error> {
        let netlist = self.netlist;
        let inputs = netlist.cells.iter().flat_map(Cell::inputs);
        let read: HashSet<&Bit> = inputs.flat_map(|(_, bits)| bits).collect();
        let mut wires: Vec<_> = netlist.wires.iter().collect();
        wires.sort_by_key(|wire| {
            let is_first = matches!(Probe::parse(&wire.name), Some((_, Probe::First, _)));
            let owns = netlist
                .owner(wire.bits[0])
                .is_some_and(|owner| owner.name == wire.name);
            (
                !wire.is_input,
                !is_first,
                !wire.is_frozen,
                !wire.is_free,
                !owns,
            )
        });
        let mut undriven = Vec::new();
        for wire in wires {
            let mut seen = HashSet::new();
            let mut bits = wire.bits.clone();
            bits.retain(|&bit| {
                let is_open = bit.is_net() && netlist.driver(bit).is_none();
                is_open && !self.words.is_defined(bit) && seen.insert(bit)
            });
            if (wire.is_frozen || wire.is_free) && bits.len() < wire.bits.len() {
                return Err(wire.error("is `anyconst` or `anyseq`, and cannot have a driver"));
            }
            let Some(name) = netlist.name(&bits) else {
                continue;
            };
            let is_read = bits.iter().any(|bit| read.contains(bit));
            let value = match Probe::parse(&wire.name) {
                Some((_, Probe::First, _)) if !is_read => continue,
                Some((_, Probe::First, _)) => self.timing.first(&mut self.words),
                _ if wire.is_frozen => {
                    let state = self.words.add_state(name, sort(bits.len()), None);
                    self.words.set_next(state, state);
                    state
                }
                _ => {
                    if is_read && !wire.is_input && !wire.is_free {
                        undriven.push(name.clone());
                    }
                    self.words.system.add_input(name, sort(bits.len()))
                }
            };
            self.words.define(&bits, value);
        }
        Ok(undriven)
    }

    /// Adds the memories, and puts the cells in the order in which a step computes them.
    fn schedule(&mut self) -> Result<(Vec<Cell>, Memories<'n>), Error> {
        let (netlist, words, timing) = (self.netlist, &mut self.words, &mut self.timing);
        let mut memories = Memories::new();
        for (name, declared) in &netlist.memories {
            memories.insert(&**name, Memory::new(name, declared, netlist, words)?);
        }
        let cells = schedule(netlist, |cell| {
            let inputs = cell.inputs().filter(|(port, _)| {
                !registers::is_register(cell) || registers::is_transparent(cell, port, timing)
            });
            let clocks =
                (memories.get(cell.memory()).into_iter()).flat_map(|memory| memory.clocks(timing));
            inputs
                .flat_map(|(_, bits)| bits)
                .copied()
                .chain(clocks)
                .collect()
        })?;
        if timing.acts_at_once() {
            timing.ripple = Ripple::new(&cells);
        }
        Ok((cells, memories))
    }

    fn cells(&mut self, cells: &[Cell], memories: &mut Memories) -> Result<Guesses, Error> {
        let (netlist, words, timing) = (self.netlist, &mut self.words, &mut self.timing);
        let (mut registers, mut guesses) = (Vec::new(), Guesses::default());
        for cell in cells {
            words.place.clone_from(&cell.place);
            let value = match (&*cell.kind, memories.get_mut(cell.memory())) {
                (_, Some(memory)) => {
                    let (inside, value) = memory.read(cell, words, timing)?;
                    guesses.read(cell, inside, words);
                    words.unknown_unless(inside, value)
                }
                ("$anyseq", _) => words.unknown(cell.output().len()),
                ("$initstate", _) => timing.first(words),
                _ if registers::is_register(cell) => {
                    registers.push(Register::new(cell, netlist, words, timing));
                    continue;
                }
                _ => {
                    guesses.follow(cell, words);
                    logic::evaluate(words, cell)?
                }
            };
            words.define(cell.output(), value);
        }
        words.place = None;
        for register in registers {
            register.finish(words, timing);
        }
        for memory in memories.values_mut() {
            memory.finish(words, timing);
        }
        Ok(guesses)
    }

    /// Names the wires that are not variables themselves.
    fn signals(&mut self) {
        let wires = self.netlist.wires.iter();
        for wire in wires.filter(|wire| Probe::parse(&wire.name).is_none()) {
            let word = self.words.word(&wire.bits);
            let system = &mut self.words.system;
            let value = system.terms.to_boolean(word);
            if system.terms.name(value) != Some(&wire.name) {
                system.signals.push((wire.name.clone(), value));
            }
        }
    }

    /// Adds the assumptions, and the properties with the triggers last.
    fn properties(&mut self, checks: &[Check], resetting: Term) -> Result<Vec<Origin>, Error> {
        let (words, timing) = (&mut self.words, &mut self.timing);
        let (mut properties, mut triggers) = (Vec::new(), Vec::new());
        for check in checks {
            let (site, name) = (check.site, check.name.clone());
            let attempting = match site.verb {
                _ if check.is_initial => timing.first(words),
                Verb::Assume => words.boolean(true),
                Verb::Assert | Verb::Cover => words.not(resetting),
            };
            let outcome = monitor::monitor(check, attempting, words, timing)?;
            match site.verb {
                Verb::Assume => outcome.assume(words),
                Verb::Cover => properties.push((name, outcome.violation(words), Role::Cover, site)),
                Verb::Assert => {
                    if let Some(trigger) = outcome.trigger {
                        let role = Role::Trigger(properties.len());
                        triggers.push((
                            format!("{name}$trigger"),
                            PropertyKind::Bad(trigger),
                            role,
                            site,
                        ));
                    }
                    properties.push((name, outcome.violation(words), Role::Assertion, site));
                }
            }
        }
        let origins = properties
            .into_iter()
            .chain(triggers)
            .map(|(name, kind, role, site)| {
                let place = site.place.clone();
                words.system.properties.push(Property { name, kind });
                Origin { role, place }
            });
        Ok(origins.collect())
    }
}
