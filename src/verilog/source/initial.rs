//! Finds an initial value that depends on a signal. `read_verilog` takes `logic y = a;` and
//! `initial y = a;` for continuous assignments, where IEEE 1800-2017 (10.5, 9.2.1) assigns once.
//!
//! Invariant: whatever an instance or a task is given counts as driven by it, unless it is known
//! to be a constant.

use std::collections::HashSet;

use super::hazards::{Write, declared, names, sides, unindexed};
use super::lexer::{Kind, Token};
use super::outline::{Outline, Process, Step};
use super::tokens::{closing, outermost, split, ungrouped};
use crate::verilog::Error;

/// The keywords that begin a continuous assignment, or a declaration that may hold one.
const CONTINUOUS: &[&str] = &[
    "assign", "wire", "uwire", "wand", "wor", "tri", "input", "inout", "output",
];
/// The keywords that begin an item with no variable.
const CONSTANT: &[&str] = &[
    "parameter",
    "localparam",
    "defparam",
    "specparam",
    "genvar",
    "typedef",
    "import",
];

/// Names, each with its module.
type Names<'t> = HashSet<(Option<usize>, &'t str)>;

fn within<'t>(
    module: Option<usize>,
    names: impl IntoIterator<Item = &'t Token>,
) -> impl Iterator<Item = (Option<usize>, &'t str)> {
    names.into_iter().map(move |name| (module, &*name.text))
}

pub fn changing_value(tokens: &[Token], outline: &Outline, writes: &[Write]) -> Option<Error> {
    let signals = signals(tokens, outline, writes);
    let initial = writes
        .iter()
        .filter(|it| it.context.process == Some(Process::Initial));
    let initialised: Names = (initial.clone())
        .flat_map(|it| within(it.context.module, [it.name]))
        .collect();
    let assigning: HashSet<usize> = initial.map(|it| it.context.procedure).collect();
    let name = outline.steps.iter().find_map(|step| {
        let (context, first) = (step.context, &step.tokens[0]);
        let read: Vec<&Token> = match context.process {
            None if first.is_any(CONSTANT) || first.is_any(CONTINUOUS) => return None,
            None => {
                let assignments = split(step.tokens, ",").into_iter().filter_map(sides);
                assignments
                    .flat_map(|(_, value, _)| operands(value))
                    .collect()
            }
            Some(Process::Initial) if is_call(step) || assigning.contains(&context.procedure) => {
                reads(step)
            }
            Some(_) => return None,
        };
        read.into_iter().find(|name| {
            let key = (context.module, &*name.text);
            signals.contains(&key) && !(context.process.is_some() && initialised.contains(&key))
        })
    })?;
    let cause = format!(
        "an initial value cannot depend on the signal `{}`; is `assign` or `wire` meant?",
        name.text
    );
    Some(name.place.error(cause))
}

/// The names whose values an expression needs, which leaves out those that it only measures.
fn operands(mut value: &[Token]) -> impl Iterator<Item = &Token> {
    let mut parts = Vec::new();
    while let Some(at) = value.iter().position(|it| it.is_any(&["$bits", "$size"]))
        && value.get(at + 1).is_some_and(|it| it.is("("))
        && let Ok(close) = closing(value, at + 1)
    {
        parts.push(&value[..at]);
        value = &value[close + 1..];
    }
    parts.into_iter().chain([value]).flat_map(names)
}

/// What a statement, a call or a condition reads.
fn reads<'t>(step: &Step<'t>) -> Vec<&'t Token> {
    let Some((target, ..)) = sides(step.tokens) else {
        let is_read = is_call(step) || step.tokens[0].is("(");
        return operands(step.tokens).filter(|_| is_read).collect();
    };
    let targets: Vec<&Token> = unindexed(target).collect();
    let is_read = |name: &&Token| !targets.iter().any(|&it| std::ptr::eq(it, *name));
    operands(step.tokens).filter(is_read).collect()
}

fn is_call(step: &Step) -> bool {
    step.tokens[0].kind == Kind::Word && step.tokens.get(1).is_none_or(|it| it.is("("))
}

fn is_instance(item: &[Token]) -> bool {
    sides(item).is_none() && outermost(item).any(|(_, token)| token.is("("))
}

/// All that may change after time zero, and the functions and tasks that read any of it.
fn signals<'t>(tokens: &'t [Token], outline: &Outline<'t>, writes: &[Write<'t>]) -> Names<'t> {
    let (mut signals, mut variables, mut given) = (Names::new(), Names::new(), Names::new());
    let mut has_wildcard = HashSet::new();
    for (number, owner) in outline.modules.iter().enumerate() {
        signals.extend(within(Some(number), declared(ungrouped(owner.ports))));
    }
    for step in &outline.steps {
        let (module, item) = (step.context.module, step.tokens);
        match step.context.process {
            None if item[0].is_any(CONSTANT) || item[0].is("(") => {}
            None if item[0].is_any(CONTINUOUS) => signals.extend(within(module, declared(item))),
            None if is_instance(item) => {
                let own = outermost(item).map(|it| it.1);
                signals.extend(within(module, own.filter(|it| it.kind == Kind::Word)));
                given.extend(within(module, connections(item)));
                if item.windows(2).any(|it| it[0].is(".") && it[1].is("*")) {
                    has_wildcard.insert(module);
                }
            }
            None => variables.extend(within(module, declared(item))),
            Some(Process::Initial) => {}
            Some(_) if is_call(step) => given.extend(within(module, connections(&item[1..]))),
            Some(_) => {}
        }
    }
    for bind in &outline.binds {
        let module = outline.module_named(&bind.target.text);
        given.extend(within(
            module,
            connections(bind.instance.unwrap_or_default()),
        ));
    }
    let constants = constants(tokens, outline);
    let is_constant = |&(module, name): &_| {
        constants.contains(&(module, name)) || constants.contains(&(None, name))
    };
    signals.extend(given.into_iter().filter(|it| !is_constant(it)));
    signals.extend(variables.iter().filter(|it| has_wildcard.contains(&it.0)));
    for write in writes {
        let key = (write.context.module, &*write.name.text);
        match write.context.process {
            Some(Process::Always) => signals.insert(key),
            Some(Process::Function | Process::Task) if variables.contains(&key) => {
                signals.insert(key)
            }
            _ => false,
        };
    }
    add_routines(tokens, outline, &mut signals);
    signals
}

/// The words of a list of arguments that may be signals: no port, function, package or type is.
fn connections(list: &[Token]) -> impl Iterator<Item = &Token> {
    let pairs = list.windows(2);
    let values = pairs.filter(|it| it[0].kind == Kind::Word && !it[1].is_any(&["(", "::", "'"]));
    values.map(|it| &it[0])
}

/// Parameters, types, members of enumerations and the variables of loops.
fn constants<'t>(tokens: &'t [Token], outline: &Outline<'t>) -> Names<'t> {
    let mut constants = Names::new();
    for (number, owner) in outline.modules.iter().enumerate() {
        let header = &tokens[owner.range.start..owner.body.start - owner.ports.len() - 1];
        let body = &tokens[owner.body.clone()];
        let loops = (0..body.len()).filter(|&at| body[at].is("for"));
        let counters = loops.filter_map(|at| body[at..].iter().take_while(|it| !it.is("=")).last());
        constants.extend(within(Some(number), names(header).chain(counters)));
    }
    for step in outline
        .steps
        .iter()
        .filter(|it| it.context.process.is_none())
    {
        let (module, item) = (step.context.module, step.tokens);
        if item[0].is_any(CONSTANT) {
            constants.extend(within(module, declared(item)));
        }
        if let Some(start) = item.iter().position(|it| it.is("enum")) {
            let members = item[start..].iter().take_while(|it| !it.is("}"));
            constants.extend(within(module, members));
        }
    }
    constants
}

/// Adds the name of each function or task that reads a signal, or calls one that does.
fn add_routines<'t>(tokens: &'t [Token], outline: &Outline<'t>, signals: &mut Names<'t>) {
    let mut routines = Vec::new();
    for steps in
        (outline.steps).chunk_by(|one, other| one.context.procedure == other.context.procedure)
    {
        let context = steps[0].context;
        if !matches!(context.process, Some(Process::Function | Process::Task)) {
            continue;
        }
        let rest = &tokens[context.procedure..];
        let header = &rest[..rest.iter().position(|it| it.is(";")).unwrap_or(0)];
        let is_declaration = |it: &&Step| {
            sides(it.tokens).is_none() && !is_call(it) && !it.tokens[0].is_any(&["(", "return"])
        };
        let locals = steps
            .iter()
            .filter(is_declaration)
            .flat_map(|it| declared(it.tokens));
        let locals: Names = within(context.module, locals.chain(names(header))).collect();
        let mut read: Names = within(
            context.module,
            steps.iter().flat_map(|it| operands(it.tokens)),
        )
        .collect();
        read.retain(|it| !locals.contains(it));
        let own = outermost(header)
            .map(|it| it.1)
            .filter(|it| it.kind == Kind::Word);
        routines.extend(within(context.module, own.last()).map(|name| (name, read.clone())));
    }
    loop {
        let readers: Vec<_> = routines
            .extract_if(.., |(_, read)| !read.is_disjoint(signals))
            .collect();
        if readers.is_empty() {
            return;
        }
        signals.extend(readers.into_iter().map(|it| it.0));
    }
}
