//! Finds the assignments and checks to which Yosys gives another meaning than the standard does.
//!
//! The text alone decides, by names and without scopes, so a design may be refused that would have
//! been read rightly. None is accepted that has one of these faults.

use std::collections::HashSet;

use super::initial;
use super::lexer::{Kind, Token};
use super::outline::{Context, Outline, Process, Verb};
use super::tokens::{closing, outermost, split};
use crate::verilog::Error;
use crate::verilog::sva::Parsed;

/// The functions whose arguments are read before a clock edge (IEEE 1800-2017, 16.9.3).
const SAMPLING: &[&str] = &["$past", "$rose", "$fell", "$stable", "$changed"];

/// An assignment to one variable, or to a part of it.
pub struct Write<'t> {
    pub name: &'t Token,
    is_blocking: bool,
    /// The position of its statement.
    position: usize,
    pub context: Context,
}

/// Refuses what no front end reads rightly. Gives what only `read_verilog` would misread.
pub fn find(tokens: &[Token], outline: &Outline) -> Result<Option<Error>, Error> {
    if let Some(token) = tokens.iter().find(|it| it.is_any(&["highz0", "highz1"])) {
        return Err(token.place.error("drive strengths are not supported"));
    }
    let writes = writes(outline);
    refuse_assumptions_in_functions(outline)?;
    refuse_late_samples(outline, &writes)?;
    Ok(overtaking(outline, &writes).or_else(|| initial::changing_value(tokens, outline, &writes)))
}

/// The two sides of an assignment, and whether it is blocking.
pub fn sides(statement: &[Token]) -> Option<(&[Token], &[Token], bool)> {
    let (position, operator) =
        outermost(statement).find(|(_, token)| token.is_any(&["=", "<=", "++", "--"]))?;
    let (left, right) = (&statement[..position], &statement[position + 1..]);
    let target = if left.is_empty() { right } else { left };
    Some((target, right, !operator.is("<=")))
}

/// The names in an expression, without those of members.
pub fn names(tokens: &[Token]) -> impl Iterator<Item = &Token> {
    let follows_dot = |position: usize| position > 0 && tokens[position - 1].is(".");
    let words = tokens.iter().enumerate();
    let words = words.filter(move |&(at, token)| token.kind == Kind::Word && !follows_dot(at));
    words.map(|(_, token)| token)
}

/// The names in an expression that no square brackets enclose.
pub fn unindexed(tokens: &[Token]) -> impl Iterator<Item = &Token> {
    let mut depth = 0;
    let runs = tokens.split_inclusive(|token| token.is_any(&["[", "]"]));
    let outside = runs.filter(move |run| {
        let is_outside = depth == 0;
        let ends_with = |bracket| isize::from(run.last().is_some_and(|last| last.is(bracket)));
        depth += ends_with("[") - ends_with("]");
        is_outside
    });
    outside.flat_map(names)
}

/// The name that each item of a list declares or assigns.
pub fn declared(list: &[Token]) -> impl Iterator<Item = &Token> {
    let items = split(list, ",").into_iter();
    items.filter_map(|item| unindexed(sides(item).map_or(item, |(left, ..)| left)).last())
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

/// Whether an item declares a net, a variable or a constant, of a built-in or a named type.
fn is_declaration(item: &[Token]) -> bool {
    let head = sides(item).map_or(item, |(left, ..)| left);
    let is_instance = outermost(head).any(|(_, token)| token.is("("));
    match head {
        [first, ..] if first.is_any(&["wire", "logic", "reg", "integer", "localparam"]) => true,
        [first, ..] if first.is_any(&["assign", "defparam"]) || is_instance => false,
        _ => matches!(head, [kind, name, ..] if [kind.kind, name.kind] == [Kind::Word; 2]),
    }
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
        if context.is_clocked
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
