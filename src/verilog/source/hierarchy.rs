//! Chooses the top module and finds its parameters, from the text alone.
//!
//! The top is never guessed: without `--top`, exactly one module that nothing instantiates must
//! have assertions at or below it, if the design has any.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::lexer::{Kind, Token};
use super::outline::{Module, Outline};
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
        let (mut below, mut pending) = (BTreeSet::from([root]), vec![root]);
        while let Some(module) = pending.pop() {
            pending.extend(
                children[module]
                    .iter()
                    .filter(|&&child| below.insert(child)),
            );
        }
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

/// For each module, those that it instantiates or that are bound into it.
fn children(tokens: &[Token], outline: &Outline) -> Vec<BTreeSet<usize>> {
    let numbers: HashMap<&str, usize> = (outline.modules.iter().enumerate())
        .map(|(number, module)| (&*module.name.text, number))
        .collect();
    let instantiated = |position: usize| match &tokens[position..] {
        [name, next, after, ..]
            if next.is("#") || next.kind == Kind::Word && after.is_any(&["(", "["]) =>
        {
            numbers.get(&*name.text).copied()
        }
        _ => None,
    };
    let is_bound = |position: &usize| {
        let mut binds = outline.binds.iter();
        binds.any(|bind| bind.range.contains(position))
    };
    let mut children: Vec<BTreeSet<usize>> = (outline.modules.iter())
        .map(|module| {
            let positions = module.body.clone().filter(|position| !is_bound(position));
            positions.filter_map(instantiated).collect()
        })
        .collect();
    for bind in &outline.binds {
        if let Some(&target) = numbers.get(&*bind.target.text) {
            children[target].extend(bind.range.clone().skip(2).filter_map(instantiated));
        }
    }
    children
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
