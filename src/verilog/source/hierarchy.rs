//! Chooses the top module and finds its parameters, from the text alone.
//!
//! The top is never guessed: without `--top`, exactly one module that nothing instantiates must
//! have assertions at or below it, if the design has any.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::lexer::{Kind, Token};
use super::outline::{Module, Outline, Statement, Verb};
use super::tokens::outermost;
use crate::verilog::Error;

pub fn top(tokens: &[Token], outline: &Outline, chosen: Option<&str>) -> Result<usize, Error> {
    let names = |modules: &[usize]| {
        let names = modules.iter().map(|&module| outline.modules[module].name);
        let names: Vec<&str> = names.map(|name| &*name.text).collect();
        names.join(", ")
    };
    let children = children(tokens, outline);
    let is_root = |module: &usize| {
        let mut parents = children.iter().enumerate();
        !parents.any(|(parent, children)| parent != *module && children.contains(module))
    };
    let mut roots: Vec<usize> = (0..outline.modules.len()).filter(is_root).collect();
    if let Some(name) = chosen {
        return outline.module_named(name).ok_or_else(|| {
            let roots = names(&roots);
            Error::Design(format!("no module is named `{name}`; top modules: {roots}"))
        });
    }
    roots.retain(|&root| {
        let below = below(&children, [root]);
        let mut homes = (outline.statements.iter()).filter_map(|found| found.context.module);
        outline.statements.is_empty() || homes.any(|module| below.contains(&module))
    });
    match roots[..] {
        [root] => Ok(root),
        _ => Err(Error::Design(format!(
            "choose the top module with --top; candidates: {}",
            names(&roots)
        ))),
    }
}

/// Some modules, and all that are instantiated at any depth in them.
fn below(children: &[BTreeSet<usize>], roots: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
    let (mut below, mut pending) = (BTreeSet::new(), Vec::from_iter(roots));
    while let Some(module) = pending.pop() {
        if below.insert(module) {
            pending.extend(&children[module]);
        }
    }
    below
}

/// Whether a module's name stands here as in an instantiation.
fn instantiates(tokens: &[Token]) -> bool {
    matches!(tokens, [_, next, after, ..]
        if next.is("#") || next.kind == Kind::Word && after.is_any(&["(", "["]))
}

/// For each module, those that it instantiates or that are bound into it.
fn children(tokens: &[Token], outline: &Outline) -> Vec<BTreeSet<usize>> {
    let numbers: HashMap<&str, usize> = (outline.modules.iter().enumerate())
        .map(|(number, module)| (&*module.name.text, number))
        .collect();
    let instantiated = |position: usize| {
        let number = numbers.get(&*tokens[position].text).copied();
        number.filter(|_| instantiates(&tokens[position..]))
    };
    let mut children: Vec<BTreeSet<usize>> = (outline.modules.iter())
        .map(|module| unbound(outline, module).filter_map(instantiated).collect())
        .collect();
    for bind in &outline.binds {
        if let Some(&target) = numbers.get(&*bind.target.text) {
            children[target].extend(bind.range.clone().skip(2).filter_map(instantiated));
        }
    }
    children
}

/// The positions in the body of a module that are in no `bind`.
fn unbound(outline: &Outline, module: &Module) -> impl Iterator<Item = usize> {
    let is_bound = |position: &usize| (outline.binds.iter()).any(|it| it.range.contains(position));
    module.body.clone().filter(move |it| !is_bound(it))
}

/// A `bind` to a module is applied to all its instances, wherever it stands. This refuses those
/// that mean less than that (IEEE 1800-2017, 23.11).
pub fn refuse_narrow_binds(tokens: &[Token], outline: &Outline, top: usize) -> Result<(), Error> {
    let homes = (outline.binds.iter()).filter_map(|bind| Some((bind, bind.context.module?)));
    let children = LazyCell::new(|| children(tokens, outline));
    for (bind, home) in homes {
        let name = &*bind.target.text;
        let uses = |module| unbound(outline, module).filter(|&at| tokens[at].is(name));
        let names_instance =
            |at: usize| tokens[at + 1].is_any(&["(", "["]) && !tokens[at - 1].is(".");
        let instances = outline.modules.iter().flat_map(uses);
        let mut instances = instances.filter(|&at| instantiates(&tokens[at..]));
        if uses(&outline.modules[home]).any(names_instance) && instances.nth(1).is_some() {
            let cause =
                format!("`{name}` is both a module and an instance here; rename the instance");
            return Err(bind.target.place.error(cause));
        }
        // A module that holds nothing but `bind` is meant as a second top.
        let bound = (bind.instance.and_then(<[Token]>::first))
            .and_then(|it| outline.module_named(&it.text));
        let bound = below(&children, bound);
        let assumes = |it: &Statement| {
            it.verb == Verb::Assume
                && it
                    .context
                    .module
                    .is_some_and(|module| bound.contains(&module))
        };
        if !children[home].is_empty()
            && !below(&children, [top]).contains(&home)
            && outline.statements.iter().any(assumes)
        {
            return Err(bind.target.place.error(format!(
                "this binds an assumption from `{}`, which this top does not use; \
                 move the `bind` outside all modules, or leave it out",
                outline.modules[home].name.text
            )));
        }
    }
    Ok(())
}

/// Where a module gives its parameter `name` a default value.
pub fn default_value(tokens: &[Token], module: &Module, name: &str) -> Result<Range<usize>, Error> {
    let header = module.range.start..module.body.start;
    let has_list = |&position: &usize| tokens[position].is("#") && tokens[position + 1].is("(");
    let listed = header.clone().find(has_list).map(|position| position + 2);
    let declared = (module.body.clone()).filter(|&position| tokens[position].is("parameter"));
    for start in listed.into_iter().chain(declared) {
        let mut local = false;
        let mut value = None;
        for (offset, token) in outermost(&tokens[start..module.body.end]) {
            let position = start + offset;
            let ends_list = token.is(";") || token.is(")") && closes(&tokens[start..=position]);
            if let Some(value) = value.filter(|_| ends_list || token.is(",")) {
                return Ok(value..position);
            } else if ends_list {
                break;
            } else if token.is_any(&["parameter", "localparam"]) {
                local = token.is("localparam");
            } else if token.is("=") && tokens[position - 1].is(name) && !local {
                value = Some(position + 1);
            }
        }
    }
    let top = &module.name.text;
    let cause = format!("`{top}` has no parameter `{name}` with a default value to replace");
    Err(module.name.place.error(cause))
}

/// Whether the last token closes a parenthesis that was opened before the first.
fn closes(tokens: &[Token]) -> bool {
    let count = |bracket| tokens.iter().filter(|token| token.is(bracket)).count();
    count(")") > count("(")
}
