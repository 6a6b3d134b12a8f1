//! Finds the assignments and checks to which Yosys gives another meaning than the standard does.
//!
//! The text alone decides, by names and without scopes, so a design may be refused that would have
//! been read rightly. None is accepted that has one of these faults.

use std::collections::HashSet;

use super::lexer::Token;
use super::outline::{Context, Outline, Process, Verb};
use super::signatures::{Routine, is_declaration, routines};
use super::tokens::{closing, declared, is_doubled, names, sides, unindexed};
use crate::verilog::Error;
use crate::verilog::sva::Parsed;

/// The functions whose arguments are read before a clock edge (IEEE 1800-2017, 16.9.3).
const SAMPLING: &[&str] = &["$past", "$rose", "$fell", "$stable", "$changed"];

/// An assignment to one variable, or to a part of it.
struct Write<'t> {
    name: &'t Token,
    is_blocking: bool,
    /// The position of its statement.
    position: usize,
    context: Context,
}

/// Refuses what no front end reads rightly. Gives what only `read_verilog` would misread.
pub fn find(tokens: &[Token], outline: &Outline) -> Result<Option<Error>, Error> {
    if let Some(token) = tokens.iter().find(|it| it.is_any(&["highz0", "highz1"])) {
        return Err(token.place.error("drive strengths are not supported"));
    }
    let writes = writes(outline);
    refuse_assumptions_in_functions(outline)?;
    refuse_late_samples(outline, &writes)?;
    let routines = routines(tokens, outline);
    refuse_skipped_effects(outline, &routines, &writes)?;
    let misread = overtaking(outline, &writes).or_else(|| moved_counter(outline, &writes));
    Ok(misread.or_else(|| copied_back(&routines)))
}

fn writes<'t>(outline: &Outline<'t>) -> Vec<Write<'t>> {
    let mut writes = Vec::new();
    for step in outline
        .steps
        .iter()
        .filter(|it| it.context.process.is_some())
    {
        if let Some((target, _, is_blocking)) = sides(step.tokens) {
            writes.extend(unindexed(target).map(|name| Write {
                name,
                is_blocking,
                position: step.position,
                context: step.context,
            }));
        }
    }
    writes
}

/// The writes of a procedure that one pass through it may make before it comes to `position`.
fn before<'w, 't>(
    outline: &'w Outline,
    writes: &'w [Write<'t>],
    position: usize,
    context: Context,
) -> impl Iterator<Item = &'w Write<'t>> {
    let earlier = &writes[..writes.partition_point(|write| write.position < position)];
    let earlier = earlier.iter().rev();
    let own = earlier.take_while(move |write| write.context.procedure == context.procedure);
    own.filter(move |write| !outline.are_exclusive(write.context, context))
}

/// A named property or a default is written out where it is asserted, and there a name of an inner
/// block could hide one of its own.
pub fn refuse_captures(outline: &Outline, mut scope: usize, parsed: &Parsed) -> Result<(), Error> {
    let parts = parsed.atoms.iter().chain(&parsed.counts);
    let used: Vec<&Token> = parts
        .chain(&parsed.clock)
        .chain(&parsed.disable)
        .flatten()
        .collect();
    let mut locals: HashSet<&str> = HashSet::new();
    while let Some(parent @ 1..) = outline.scopes[scope].parent {
        let items = outline.steps.iter().filter(|it| it.context.scope == scope);
        let declarations =
            items.filter(|it| it.context.process.is_none() && is_declaration(it.tokens));
        locals.extend(
            declarations
                .flat_map(|it| declared(it.tokens))
                .map(|it| &*it.text),
        );
        let outer = &outline.scopes[parent];
        let bodies = outer.declarations.iter().map(|it| it.body);
        let mut hidden = bodies
            .chain(outer.clock)
            .chain(outer.disable)
            .flat_map(names);
        let is_used = |name: &Token| {
            used.iter()
                .any(|it| it.text == name.text && it.place == name.place)
        };
        if let Some(name) = hidden.find(|name| locals.contains(&*name.text) && is_used(name)) {
            let cause = format!("an inner block hides this `{}`; rename one", name.text);
            return Err(name.place.error(cause));
        }
        scope = parent;
    }
    Ok(())
}

/// Yosys makes every call, also one that `?:` or `&&` would skip.
fn refuse_assumptions_in_functions(outline: &Outline) -> Result<(), Error> {
    let mut assumptions = (outline.statements.iter()).filter(|it| it.verb == Verb::Assume);
    match assumptions.find(|it| it.context.process == Some(Process::Function)) {
        Some(assumption) => Err(assumption.keyword.place.error(
            "an assumption in a function is not supported; move it to a procedure or a task",
        )),
        None => Ok(()),
    }
}

/// So it would also make the checks and the assignments of a function that is skipped.
fn refuse_skipped_effects(
    outline: &Outline,
    routines: &[Routine],
    writes: &[Write],
) -> Result<(), Error> {
    let acts = |routine: &&Routine| {
        let steps = outline.steps_of(routine.procedure).iter();
        let locals = steps
            .filter(|it| is_declaration(it.tokens))
            .flat_map(|it| declared(it.tokens));
        let is_output = |role: &Token| !role.is("input");
        let inputs = routine
            .formals
            .iter()
            .filter(|it| !it.role.is_some_and(is_output));
        let own = locals.chain(inputs.map(|it| it.name)).chain([routine.name]);
        let own: HashSet<&str> = own.map(|it| &*it.text).collect();
        let is_within =
            |context: Context| context.process.is_some() && context.procedure == routine.procedure;
        let is_foreign = |it: &Write| is_within(it.context) && !own.contains(&*it.name.text);
        routine
            .formals
            .iter()
            .any(|it| it.role.is_some_and(is_output))
            || outline.statements.iter().any(|it| is_within(it.context))
            || writes.iter().any(is_foreign)
    };
    let (mut acting, mut quiet): (Vec<_>, Vec<_>) = routines.iter().partition(acts);
    let call = |acting: &[&Routine], tokens: &[Token], module| {
        let is_visible = |it: &Routine| it.module.is_none() || it.module == module;
        let is_called = |it: &Routine, pair: &[Token]| pair[0].is(&it.name.text) && pair[1].is("(");
        (tokens.windows(2)).position(|pair| {
            acting
                .iter()
                .any(|it| is_visible(it) && is_called(it, pair))
        })
    };
    while let Some(caller) = quiet.iter().position(|it| {
        let mut steps = outline.steps_of(it.procedure).iter();
        steps.any(|step| call(&acting, step.tokens, it.module).is_some())
    }) {
        acting.push(quiet.swap_remove(caller));
    }
    let steps = outline.steps.iter().map(|it| (it.tokens, it.context));
    for (tokens, context) in steps.chain(outline.statements.iter().map(|it| (it.body, it.context)))
    {
        let skips = |&at: &usize| tokens[at].is("?") || is_doubled(&tokens[at..], &["&", "|"]);
        let rest = &tokens[(0..tokens.len()).find(skips).unwrap_or(tokens.len())..];
        if let Some(name) = call(&acting, rest, context.module).map(|at| &rest[at]) {
            return Err(name.place.error(format!(
                "`{}` checks something or assigns outside itself, so it cannot be called after \
                 `?`, `&&` or `||`; call it under an `if`",
                name.text
            )));
        }
    }
    Ok(())
}

/// In place of a variable's value before the edge, Yosys takes what the procedure has assigned to
/// it: so far for a concurrent assertion, and at any point for a function such as `$past`.
fn refuse_late_samples(outline: &Outline, writes: &[Write]) -> Result<(), Error> {
    let blocking = writes.iter().filter(|write| write.is_blocking);
    let blocking: HashSet<(usize, &str)> =
        (blocking.map(|write| (write.context.procedure, &*write.name.text))).collect();
    let steps = (outline.steps.iter()).map(|it| (it.position, it.context, it.tokens, false));
    let checks = outline.statements.iter();
    let checks = checks.map(|it| (it.range.start, it.context, it.body, it.concurrent));
    for (position, context, tokens, is_concurrent) in steps.chain(checks) {
        let calls = (1..tokens.len()).filter(|&open| tokens[open - 1].is_any(SAMPLING));
        let arguments = calls.filter_map(|open| Some(&tokens[open..closing(tokens, open).ok()?]));
        let is_assigned = |name: &&Token| blocking.contains(&(context.procedure, &*name.text));
        let is_assigned_before = |name: &&Token| {
            let mut writes = before(outline, writes, position, context);
            writes.any(|write| write.is_blocking && write.name.is(&name.text))
        };
        let in_calls = arguments.flat_map(names).filter(is_assigned);
        let in_body = names(tokens).filter(|name| is_concurrent && is_assigned_before(name));
        if context.edges > 0
            && let Some(name) = in_calls.chain(in_body).next()
        {
            return Err(name.place.error(format!(
                "sampling `{}` in a procedure that assigns it with `=` is not supported; \
                 move the check out of the procedure",
                name.text
            )));
        }
    }
    Ok(())
}

/// `read_verilog` lets `=` override an earlier `<=`, which should take effect last.
fn overtaking(outline: &Outline, writes: &[Write]) -> Option<Error> {
    let overtakes = |late: &&Write| {
        let mut earlier = before(outline, writes, late.position, late.context);
        late.is_blocking && earlier.any(|it| !it.is_blocking && it.name.is(&late.name.text))
    };
    let name = writes.iter().find(overtakes)?.name;
    let cause = format!("`{}` is assigned with `=` after `<=`", name.text);
    Some(name.place.error(cause))
}

/// `read_verilog` unrolls a loop by its header alone, whatever the body does to its counter.
fn moved_counter(outline: &Outline, writes: &[Write]) -> Option<Error> {
    let name = outline.loops.iter().find_map(|found| {
        let (counter, body) = (found.counter()?, &found.body);
        let within = &writes[writes.partition_point(|it| it.position < body.start)..];
        let within = within.iter().take_while(|it| it.position < body.end);
        within.map(|it| it.name).find(|it| it.is(&counter.text))
    })?;
    let cause = format!("a loop assigns its own counter `{}`", name.text);
    Some(name.place.error(cause))
}

/// Some versions of `read_verilog` never copy an `inout` argument back.
fn copied_back(routines: &[Routine]) -> Option<Error> {
    let mut roles = routines
        .iter()
        .flat_map(|it| &it.formals)
        .filter_map(|it| it.role);
    let role = roles.find(|it| it.is("inout"))?;
    Some(
        role.place
            .error("an `inout` argument needs the slang front end"),
    )
}
