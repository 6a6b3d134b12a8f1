//! What modules, functions and tasks take: their parameters and arguments, in order and with types.
//!
//! Invariant: an item that names neither a type nor a direction has those of the one before it
//! (IEEE 1800-2017, 6.20.1 and 13.3).

use super::lexer::{Kind, Token};
use super::outline::{Module, Outline, Step};
use super::tokens::{closing, outermost, selects, sides, split};

/// The words of a declaration that say nothing about a width.
const QUALIFIERS: &[&str] = &[
    "parameter",
    "localparam",
    "input",
    "output",
    "inout",
    "ref",
    "var",
    "signed",
    "unsigned",
];
const DIRECTIONS: &[&str] = &["input", "output", "inout", "ref"];

/// How many bits something holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Width {
    /// As many as its value has, or it is no vector.
    Open,
    Fixed(usize),
    /// Only elaboration can tell.
    Unknown,
}

/// A parameter or an argument.
pub struct Formal<'t> {
    pub name: &'t Token,
    pub width: Width,
    /// The keyword, such as `parameter` or `output`, if it has one.
    pub role: Option<&'t Token>,
}

/// A function or a task.
pub struct Routine<'t> {
    pub name: &'t Token,
    pub module: Option<usize>,
    pub package: Option<&'t Token>,
    /// The position of its keyword.
    pub procedure: usize,
    pub formals: Vec<Formal<'t>>,
}

impl Width {
    fn of(kind: &[Token], role: Option<&Token>) -> Width {
        let kind: Vec<&str> = (kind.iter().filter(|it| !it.is_any(QUALIFIERS)))
            .map(|it| &*it.text)
            .collect();
        match kind[..] {
            [] if !role.is_some_and(|it| it.is_any(DIRECTIONS)) => Width::Open,
            ["real" | "realtime" | "string" | "type"] => Width::Open,
            [] | ["logic" | "reg" | "bit"] => Width::Fixed(1),
            ["integer" | "int"] => Width::Fixed(32),
            ["[", top, ":", "0", "]"] | [_, "[", top, ":", "0", "]"] => {
                top.parse().map_or(Width::Unknown, |top: u16| {
                    Width::Fixed(usize::from(top) + 1)
                })
            }
            _ => Width::Unknown,
        }
    }
}

/// What the items of one list declare.
fn formals(list: &[Token]) -> Vec<Formal<'_>> {
    let (mut width, mut role) = (Width::Open, None);
    let items = split(list, ",").into_iter().filter_map(|item| {
        let head = sides(item).map_or(item, |(left, ..)| left);
        let (at, name) = outermost(head)
            .filter(|it| it.1.kind == Kind::Word)
            .last()?;
        if at > 0 {
            let is_role =
                |it: &&Token| it.is_any(DIRECTIONS) || it.is_any(&["parameter", "localparam"]);
            role = head.first().filter(is_role).or(role);
            width = Width::of(&head[..at], role);
        }
        let is_array = !selects(&head[at + 1..]).0.is_empty();
        let width = if is_array { Width::Open } else { width };
        Some(Formal { name, width, role })
    });
    items.collect()
}

/// Those that an instance may override.
pub fn parameters<'t>(
    tokens: &'t [Token],
    outline: &Outline<'t>,
    module: usize,
) -> Vec<Formal<'t>> {
    let Module { range, body, .. } = &outline.modules[module];
    let header = &tokens[range.start..body.start];
    let list = outermost(header).find(|it| it.1.is("#"));
    let list = list.and_then(|(at, _)| header.get(at + 2..closing(header, at + 1).ok()?));
    let mut all = formals(list.unwrap_or_default());
    let is_own = |it: &&Step| it.context.module == Some(module) && it.tokens[0].is("parameter");
    all.extend(
        outline
            .steps
            .iter()
            .filter(is_own)
            .flat_map(|it| formals(it.tokens)),
    );
    all.retain(|it| !it.role.is_some_and(|role| role.is("localparam")));
    all
}

pub fn routines<'t>(tokens: &'t [Token], outline: &Outline<'t>) -> Vec<Routine<'t>> {
    let routine = |&(procedure, module): &(usize, Option<usize>)| {
        let rest = &tokens[procedure..];
        let header = &rest[..outermost(rest).find(|it| it.1.is(";"))?.0];
        let (at, name) = outermost(header)
            .filter(|it| it.1.kind == Kind::Word)
            .last()?;
        let mut all = formals(header.get(at + 2..header.len() - 1).unwrap_or_default());
        let declared = outline.steps_of(procedure).iter();
        let declared = declared.filter(|it| it.tokens[0].is_any(DIRECTIONS));
        all.extend(declared.flat_map(|it| formals(it.tokens)));
        let opener = (tokens[..procedure]
            .iter()
            .rposition(|it| it.is_any(&["package", "endpackage", "module"])))
        .filter(|&at| tokens[at].is("package"));
        Some(Routine {
            package: opener.map(|at| &tokens[at + 1]),
            name,
            module,
            procedure,
            formals: all,
        })
    };
    outline.routines.iter().filter_map(routine).collect()
}

/// Whether an item declares a net, a variable or a constant, of a built-in or a named type.
pub fn is_declaration(item: &[Token]) -> bool {
    let head = sides(item).map_or(item, |(left, ..)| left);
    let is_instance = outermost(head).any(|(_, token)| token.is("("));
    match head {
        [first, ..] if first.is_any(&["wire", "logic", "reg", "integer", "localparam"]) => true,
        [first, ..] if first.is_any(&["assign", "defparam", "return"]) || is_instance => false,
        [_, colons, rest @ ..] if colons.is("::") => is_declaration(rest),
        [kind, rest @ ..] => {
            let name = rest.get(selects(rest).1);
            kind.kind == Kind::Word && name.is_some_and(|it| it.kind == Kind::Word)
        }
        [] => false,
    }
}
