//! What each name in a DVE file stands for.
//!
//! Arrays and channel buffers become one variable for each cell. Locals hide globals.

use rustc_hash::FxHashMap;

use super::expression::Reference;
use super::lexer::Token;
use super::step::Step;
use super::syntax::{self, Declaration, File, Type};
use crate::Sort::BitVector;
use crate::Term;
use crate::format::error::{Cause, Parsed};
use crate::guarded::{Notation, Program, sort_for};

#[derive(Clone, Debug, Default)]
pub(super) struct Scope {
    globals: Names<Storage>,
    channels: Names<Channel>,
    positions: Names<usize>,
    /// All but the property process, in order.
    pub processes: Vec<Process>,
    /// The first array that was used without an index, which DiVinE takes for its element 0.
    pub unindexed: std::sync::OnceLock<String>,
}

/// A variable or a constant.
#[derive(Clone, Debug)]
pub(super) struct Storage {
    pub kind: Type,
    pub is_array: bool,
    pub is_constant: bool,
    pub cells: Vec<Term>,
}

#[derive(Clone, Debug)]
pub(super) struct Channel {
    pub types: Vec<Type>,
    pub buffer: Option<Buffer>,
}

/// A queue whose head is slot 0, and whose free slots hold zeros.
#[derive(Clone, Debug)]
pub(super) struct Buffer {
    pub length: Term,
    pub slots: Vec<Vec<Term>>,
}

#[derive(Clone, Debug)]
pub(super) struct Process {
    pub location: Term,
    pub locations: Names<usize>,
    locals: Names<Storage>,
}

#[derive(Clone, Debug)]
pub(super) struct Names<Meaning>(FxHashMap<String, Meaning>);

impl<Meaning> Default for Names<Meaning> {
    fn default() -> Self {
        Names(FxHashMap::default())
    }
}

impl<Meaning> Names<Meaning> {
    fn define(&mut self, name: Token, meaning: Meaning) -> Parsed<()> {
        match self.0.insert(name.text.into(), meaning) {
            Some(_) => Err(name.fault(Cause::Redefined(name.quoted()))),
            None => Ok(()),
        }
    }

    fn find(&self, name: Token, kind: &'static str) -> Parsed<&Meaning> {
        self.0.get(name.text).ok_or_else(|| name.unknown(kind))
    }
}

impl Scope {
    /// Declares everything in a file, and adds its variables and processes to `program`.
    pub fn declare(file: &File, program: &mut Program) -> Parsed<Scope> {
        let mut scope = Scope::default();
        for declaration in &file.globals {
            let storage = scope.allocate(declaration, None, program)?;
            scope.globals.define(declaration.name, storage)?;
        }
        for channel in &file.channels {
            let meaning = Channel {
                types: channel.types.clone(),
                buffer: (channel.capacity > 0).then(|| buffer(channel, program)),
            };
            scope.channels.define(channel.name, meaning)?;
        }
        for (position, process) in file.processes.iter().enumerate() {
            scope.positions.define(process.name, position)?;
            let locations = process.numbering()?;
            let initial = locations.location(process.initial)? as u64;
            let labels = process.location_names();
            let (name, sort) = (process.name.text, sort_for(labels.len()));
            program.processes.push(name.into());
            scope.processes.push(Process {
                location: program.add_variable(name, sort, initial, Notation::Labels(labels)),
                locations,
                locals: Names::default(),
            });
            for declaration in &process.locals {
                let storage = scope.allocate(declaration, Some(position), program)?;
                let locals = &mut scope.processes[position].locals;
                locals.define(declaration.name, storage)?;
            }
        }
        Ok(scope)
    }

    fn allocate(
        &self,
        declaration: &Declaration,
        owner: Option<usize>,
        program: &mut Program,
    ) -> Parsed<Storage> {
        let kind = declaration.kind;
        let mut values = Vec::new();
        for expression in &declaration.initial {
            let value = Step::initial(self, program).constant(owner, expression)?;
            values.push(value as u64 & ((1 << kind.width()) - 1));
        }
        values.resize(declaration.length.unwrap_or(1), 0);
        let name = match owner {
            Some(owner) => format!("{}->{}", program.processes[owner], declaration.name.text),
            None => declaration.name.text.into(),
        };
        let cell = |(index, value)| match declaration.length {
            _ if declaration.is_constant => program.terms.bit_vector(kind.width(), value),
            Some(_) => add_cell(program, format!("{name}[{index}]"), kind, value),
            None => add_cell(program, name.clone(), kind, value),
        };
        Ok(Storage {
            kind,
            is_array: declaration.length.is_some(),
            is_constant: declaration.is_constant,
            cells: values.into_iter().enumerate().map(cell).collect(),
        })
    }

    pub fn process(&self, name: Token) -> Parsed<&Process> {
        Ok(&self.processes[*self.positions.find(name, "process")?])
    }

    pub fn channel(&self, name: Token) -> Parsed<&Channel> {
        self.channels.find(name, "channel")
    }

    /// What a reference means inside the process `owner`.
    pub fn storage(&self, owner: Option<usize>, reference: Reference) -> Parsed<&Storage> {
        let name = reference.name;
        let local = owner.and_then(|owner| self.processes[owner].locals.0.get(name.text));
        let storage = match (reference.process, local) {
            (Some(process), _) => self.process(process)?.locals.find(name, "local variable")?,
            (None, Some(local)) => local,
            (None, None) => self.globals.find(name, "variable")?,
        };
        if reference.is_indexed && !storage.is_array {
            return Err(name.invalid(format!("{} is not an array", name.quoted())));
        }
        if storage.is_array && !reference.is_indexed {
            self.unindexed.get_or_init(|| name.quoted());
        }
        Ok(storage)
    }

    /// Whether this is a global variable or a process.
    pub fn knows(&self, name: &str) -> bool {
        self.globals.0.contains_key(name) || self.positions.0.contains_key(name)
    }
}

impl Names<usize> {
    pub fn location(&self, name: Token) -> Parsed<usize> {
        self.find(name, "state").copied()
    }
}

impl syntax::Process<'_> {
    /// The number of each location.
    pub fn numbering(&self) -> Parsed<Names<usize>> {
        let mut numbers = Names::default();
        for (number, &location) in self.locations.iter().enumerate() {
            numbers.define(location, number)?;
        }
        for &marked in self.accepting.iter().chain(&self.committed) {
            numbers.location(marked)?;
        }
        Ok(numbers)
    }

    pub fn location_names(&self) -> Vec<String> {
        self.locations.iter().map(|name| name.text.into()).collect()
    }
}

fn add_cell(program: &mut Program, name: String, kind: Type, initial: u64) -> Term {
    let notation = match kind {
        Type::Byte => Notation::Unsigned,
        Type::Int => Notation::Signed,
    };
    program.add_variable(name, BitVector(kind.width()), initial, notation)
}

fn buffer(channel: &syntax::Channel, program: &mut Program) -> Buffer {
    let (name, sort) = (channel.name.text, sort_for(channel.capacity + 1));
    let length = program.add_variable(format!("{name}.length"), sort, 0, Notation::Unsigned);
    let slot = |slot| {
        let fields = channel.types.iter().enumerate();
        let cell = |(field, &kind)| match channel.types.len() {
            1 => add_cell(program, format!("{name}[{slot}]"), kind, 0),
            _ => add_cell(program, format!("{name}[{slot}].{field}"), kind, 0),
        };
        fields.map(cell).collect()
    };
    let slots = (0..channel.capacity).map(slot).collect();
    Buffer { length, slots }
}
