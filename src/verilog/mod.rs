//! Reads Verilog and SystemVerilog through the user's Yosys, and maps its names back to the source.
//!
//! Yosys only elaborates: it optimises nothing, and decides nothing about clocks, x values or
//! assertions. Where the source leaves a behaviour open, the model has every choice, so that a
//! pass is never owed to a guess. Whatever cannot be modelled is refused by name and place.
//!
//! `source` lowers the files to plain Verilog, with `sva` for concurrent assertions; `yosys` turns
//! that into a `netlist`; and `model` turns the netlist into a transition system.

mod error;
mod model;
mod netlist;
mod source;
mod sva;
mod yosys;

use std::path::{Path, PathBuf};
use std::time::Instant;

use vmt::{System, Term};

pub use error::{Error, Place};

/// What to read, and how.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub files: Vec<PathBuf>,
    /// May be left out if only one module could be the top.
    pub top: Option<String>,
    pub include_folders: Vec<PathBuf>,
    /// Macros, by name and text.
    pub defines: Vec<(String, String)>,
    /// Parameters of the top module, by name and value.
    pub parameters: Vec<(String, String)>,
    pub resets: Vec<Reset>,
    /// Whether inputs, resets included, change only once in each cycle of the only clock.
    pub synchronous: bool,
    /// The front end to use, in place of the best that can read the design.
    pub reader: Option<Reader>,
    /// The program to run, in place of `yosys` from the search path.
    pub yosys: Option<PathBuf>,
    pub deadline: Option<Instant>,
    /// Whether the design is read for something other than checking its assertions.
    pub may_lack_assertions: bool,
}

/// An input that is active when a run begins.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reset {
    pub signal: String,
    /// Its level when active, or none to go by its name.
    pub level: Option<bool>,
}

/// One of Yosys's front ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    Slang,
    ReadVerilog,
}

/// A design as a transition system.
#[derive(Clone, Debug)]
pub struct Design {
    /// Every property is of the kind `Bad`, but for an assertion of `s_eventually`.
    pub system: System,
    /// One for each property of the system, in the same order. Those that serve an assertion
    /// come last.
    pub origins: Vec<Origin>,
    /// What was assumed about the design, and what in it is not checked.
    pub notes: Vec<String>,
    pub view: View,
}

impl Design {
    /// The system with its assertions as the only properties, and the notes. Other formats cannot
    /// tell a cover from an assertion, and would take one that is reached for a failure.
    pub fn into_assertions(mut self) -> (System, Vec<String>) {
        let mut covers = Vec::new();
        let mut origins = self.origins.into_iter();
        self.system.properties.retain(|property| {
            let role = origins.next().map(|origin| origin.role);
            covers.extend((role == Some(Role::Cover)).then(|| property.name.clone()));
            role == Some(Role::Assertion)
        });
        self.notes.extend(note("covers are left out", &covers));
        (self.system, self.notes)
    }
}

/// What a waveform needs in order to look like the source.
#[derive(Clone, Debug)]
pub struct View {
    pub top: String,
    /// The clocks whose levels the system leaves out.
    pub clocks: Vec<Clock>,
}

/// An input that says when a clock ticks, which is at the end of a step.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    pub input: Term,
    pub is_rising: bool,
    /// Whether it ticks after every step, and not just after those where the input is 1.
    pub always_ticks: bool,
}

impl View {
    /// Whether the source has a variable or signal of this name. The others only serve the model.
    pub fn shows(name: &str) -> bool {
        !name.contains('$')
    }
}

/// Where a property comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub role: Role,
    pub place: Place,
}

/// What it means that a property's bad condition can be reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The assertion fails.
    Assertion,
    /// The cover is reached.
    Cover,
    /// The assertion with this position among the properties is put to the test.
    Trigger(usize),
    /// The assertion with this position fails though no branch is taken on a memory read that is
    /// out of range. The place is that of such a read.
    Simulated(usize),
}

impl Origin {
    /// Why an assertion that fails is undecided, if its `Simulated` property cannot be reached.
    pub fn doubt(&self) -> String {
        format!(
            "it fails only if a branch is taken on a memory read that is out of range, as at {}; \
             simulation never does that, but hardware may",
            self.place
        )
    }
}

impl Role {
    /// The position of the assertion that the property serves, if it is not the user's own.
    pub fn owner(self) -> Option<usize> {
        match self {
            Role::Trigger(assertion) | Role::Simulated(assertion) => Some(assertion),
            Role::Assertion | Role::Cover => None,
        }
    }

    /// Of the property at this position. In a model without `origins`, all are assertions.
    pub fn of(origins: &[Origin], property: usize) -> Role {
        (origins.get(property)).map_or(Role::Assertion, |origin| origin.role)
    }
}

/// Whether a file's name says that it is Verilog or SystemVerilog.
pub fn is_verilog(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    (["v", "sv", "vh", "svh", "sva"].iter()).any(|known| extension.eq_ignore_ascii_case(known))
}

/// How the source sees a variable of a design's system: by which name, and as which term. It does
/// not see those that only serve the model, but it does see x values.
pub fn in_source(system: &System, variable: Term) -> Option<(&str, Term)> {
    let name = system.terms.name(variable)?;
    let register = name.strip_suffix(model::HELD);
    match (system.signals.iter()).find(|(signal, _)| register == Some(signal)) {
        Some((signal, value)) => Some((signal, *value)),
        None => {
            let is_ours =
                !View::shows(register.unwrap_or(name)) && !name.starts_with(model::UNKNOWN);
            (!is_ours).then_some((name, variable))
        }
    }
}

/// Reads a design. It has at least one assertion, unless the options waive that.
pub fn load(options: &Options) -> Result<Design, Error> {
    let (lowered, elaboration) = yosys::elaborate(options)?;
    let netlist = netlist::read(&elaboration, &lowered.counters)?;
    let mut design = model::build(&netlist, &lowered, options)?;
    let has_assertion = (design.origins.iter()).any(|origin| origin.role == Role::Assertion);
    if !has_assertion && !options.may_lack_assertions {
        return Err(no_assertion(&lowered.skipped));
    }
    design.notes.splice(..0, elaboration.notes);
    design.notes.extend(lowered.notes);
    Ok(design)
}

fn no_assertion(skipped: &[Place]) -> Error {
    let hint = note("; left out by `ifdef", skipped).unwrap_or_default();
    Error::Design(format!(
        "the design has no assertion, so there is nothing to check{hint}"
    ))
}

/// A remark about some things, of which the first few are named, unless there are none.
fn note(remark: &str, things: &[impl ToString]) -> Option<String> {
    const NAMED: usize = 8;
    let mut names: Vec<String> = things.iter().take(NAMED).map(ToString::to_string).collect();
    if things.len() > NAMED {
        names.push(format!("and {} more", things.len() - NAMED));
    }
    (!names.is_empty()).then(|| format!("{remark}: {}", names.join(", ")))
}
