//! Spells out the widths that `read_verilog` gets wrong (IEEE 1800-2017, 11.6 and 11.8).
//!
//! | Fault | Remedy |
//! |---|---|
//! | In a constant, `'1` is the number 1 | `~1'b0` |
//! | An override or a constant argument is computed at its own width | An operand as wide as its target |
//! | What is assigned to a variable select is unsigned, and as wide as the whole vector | Braces |
//! | A constant `case` item is computed at its own width | An operand as wide as what is tested |
//! | A loop's counter is an `integer`, whatever was declared | Casts in the loop's header |
//! | What is connected to a port is computed at its own width | Refuse it, if the port is wider |
//!
//! Invariant: by the standard, the new text means what the old one does.

use std::collections::HashSet;
use std::ops::Range;

use super::declarations::Declarations;
use super::growth::{ONES, can_grow, has, is_ones, looks_up, terms};
use super::lexer::{Kind, Token, lex_at};
use super::outline::{Loop, Outline, Step};
use super::signatures::{self, Formal, Routine, Width, is_declaration};
use super::tokens::{closing, declared, fill, names, outermost, selects, sides, split};
use crate::verilog::Error;

/// Stands in for a width that only elaboration knows. Beyond it, leading ones are repeated.
const WIDE: usize = 4096;

/// A connection whose value could change if its port were wider than it.
pub struct Connection {
    pub instance: Token,
    /// Absent if it is connected by position.
    pub port: Option<Token>,
}

struct Widener<'t> {
    tokens: &'t [Token],
    outline: &'t Outline<'t>,
    known: Declarations,
    /// By token: the text to put before it.
    insertions: Vec<Vec<Token>>,
    /// By token: whether it is part of an instance, where Yosys reads `'1` rightly.
    is_connected: Vec<bool>,
    is_dropped: Vec<bool>,
}

pub fn spell_out(
    tokens: &[Token],
    outline: &Outline,
) -> Result<(Vec<Token>, Vec<Connection>), Error> {
    let mut widener = Widener {
        tokens,
        outline,
        insertions: vec![Vec::new(); tokens.len()],
        is_connected: vec![false; tokens.len()],
        is_dropped: vec![false; tokens.len()],
        known: Declarations::new(tokens),
    };
    let connections = widener.instances()?;
    widener.calls()?;
    for step in outline
        .steps
        .iter()
        .filter(|it| it.context.process.is_some())
    {
        widener.select(step);
    }
    for &(tested, items) in &outline.labels {
        widener.label(tested, items)?;
    }
    outline.loops.iter().for_each(|it| _ = widener.counter(it));
    let mut result = Vec::with_capacity(tokens.len());
    for (position, token) in tokens.iter().enumerate() {
        result.append(&mut widener.insertions[position]);
        if widener.is_dropped[position] {
            continue;
        } else if is_ones(&tokens[position..]) && !widener.is_connected[position] {
            result.extend(lex_at(ONES, &token.place));
            widener.is_dropped[position + 1] = true;
        } else {
            result.push(token.clone());
        }
    }
    Ok((result, connections))
}

/// The values of a list of arguments, each with the name that it is given to, if any.
fn actuals(list: &[Token]) -> impl Iterator<Item = (Option<&Token>, &[Token])> {
    split(list, ",").into_iter().map(|item| match item {
        [dot, name, _, value @ .., _] if dot.is(".") => (Some(name), value),
        [dot, ..] if dot.is(".") => (None, &[][..]),
        value => (None, value),
    })
}

impl<'t> Widener<'t> {
    /// Where a part of the text lies.
    fn range(&self, part: &[Token]) -> Range<usize> {
        let range = self.tokens.subslice_range(part);
        range.expect("it is a part of the text").into()
    }

    fn wrap(&mut self, part: &[Token], before: Vec<Token>, after: Vec<Token>) {
        let range = self.range(part);
        self.insertions[range.start].extend(before);
        self.insertions[range.end].splice(..0, after);
        self.is_connected[range].fill(false);
    }

    /// What the parentheses that open at a position enclose.
    fn group(&self, open: usize) -> Option<&'t [Token]> {
        self.tokens.get(open).filter(|it| it.is("("))?;
        Some(&self.tokens[open + 1..closing(self.tokens, open).ok()?])
    }

    fn widen(&mut self, value: &[Token], width: Width) -> Result<(), Error> {
        let is_spoilt = |term: &[Token]| looks_up(term) && can_grow(term);
        let bits = match width {
            _ if !can_grow(value) => return Ok(()),
            Width::Open => return Ok(()),
            Width::Fixed(bits) => bits,
            Width::Unknown if !terms(value).into_iter().any(is_spoilt) => WIDE,
            Width::Unknown => {
                let cause = "a quotient or a right shift that is passed at a width which depends \
                             on a parameter needs the slang front end";
                return Err(Error::Yosys(value[0].place.error(cause).to_string()));
            }
        };
        let is_inverted = bits == WIDE && has(value, |it| it[0].is("~") || is_ones(it));
        let zero = lex_at(&format!("{bits}'sb0"), &value[0].place);
        self.set_beside(value, &zero, if is_inverted { "$signed" } else { "" });
        Ok(())
    }

    /// Gives a value at least the width of a signed `zero`. A conditional keeps wildcards and reals.
    fn set_beside(&mut self, value: &[Token], zero: &[Token], function: &str) {
        let place = &value[0].place;
        let before = lex_at(&format!("{function}(1'b1 ? ("), place);
        self.wrap(value, before, fill(") : %)", &[zero], place));
    }

    /// Widens the values of a list to their formals. Where that width is unknown, only the wanted.
    fn pass(
        &mut self,
        list: &[Token],
        formals: &[Formal],
        is_wanted: impl Fn(&[Token]) -> bool,
    ) -> Result<(), Error> {
        for (position, (name, value)) in actuals(list).enumerate() {
            let formal = match name {
                Some(name) => formals.iter().find(|it| it.name.is(&name.text)),
                None => formals.get(position),
            };
            if let Some(&Formal { width, .. }) = formal
                && (width != Width::Unknown || is_wanted(value))
            {
                self.widen(value, width)?;
            }
        }
        Ok(())
    }

    fn instances(&mut self) -> Result<Vec<Connection>, Error> {
        let (tokens, outline) = (self.tokens, self.outline);
        let modules = 0..outline.modules.len();
        let parameters: Vec<_> = modules
            .map(|it| signatures::parameters(tokens, outline, it))
            .collect();
        let items = outline
            .steps
            .iter()
            .filter(|it| it.context.process.is_none());
        let bound = outline.binds.iter().filter_map(|it| it.instance);
        let mut connections = Vec::new();
        for item in items.map(|it| it.tokens).chain(bound) {
            if item[0].is("defparam") {
                self.definitions(&item[1..], &parameters)?;
            }
            let Some(module) = outline.module_named(&item[0].text) else {
                continue;
            };
            let range = self.range(item);
            self.is_connected[range.clone()].fill(true);
            let mut owner = &item[0];
            for (position, token) in outermost(item) {
                match self.group(range.start + position) {
                    Some(list) if owner.is("#") => {
                        self.is_connected[range.start + position..][..list.len() + 1].fill(false);
                        self.pass(list, &parameters[module], |_| true)?
                    }
                    Some(list) => {
                        let is_fragile = |it: &(_, &[Token])| {
                            can_grow(it.1) && !(it.1.len() == 2 && is_ones(it.1))
                        };
                        connections.extend(actuals(list).filter(is_fragile).map(|(port, _)| {
                            Connection {
                                instance: owner.clone(),
                                port: port.cloned(),
                            }
                        }))
                    }
                    None if token.kind == Kind::Word || token.is("#") => owner = token,
                    None => {}
                }
            }
        }
        Ok(connections)
    }

    /// The list of a `defparam`, whose targets are known only by their last names.
    fn definitions(&mut self, list: &[Token], parameters: &[Vec<Formal>]) -> Result<(), Error> {
        for (path, value, _) in split(list, ",").into_iter().filter_map(sides) {
            let is_meant = |it: &&Formal| path.last().is_some_and(|name| name.is(&it.name.text));
            let mut widths = parameters
                .iter()
                .flatten()
                .filter(is_meant)
                .map(|it| it.width);
            let width = widths.next().unwrap_or(Width::Open);
            if can_grow(value) && widths.any(|other| other != width) {
                let cause = "a `defparam` of an expression needs the slang front end if several \
                             modules give that parameter different types";
                return Err(Error::Yosys(value[0].place.error(cause).to_string()));
            }
            self.widen(value, width)?;
        }
        Ok(())
    }

    /// Yosys assigns the arguments of a call rightly, unless it can evaluate that call at once.
    fn calls(&mut self) -> Result<(), Error> {
        let (tokens, outline) = (self.tokens, self.outline);
        let routines = signatures::routines(tokens, outline);
        let variables = self.known.variables.clone();
        let counters = outline.loops.iter().filter_map(Loop::counter);
        let counters: HashSet<&str> = counters.map(|it| &*it.text).collect();
        let is_constant =
            |name: &Token| !variables.contains(&name.text) || counters.contains(&*name.text);
        for (position, token) in tokens
            .iter()
            .enumerate()
            .filter(|it| it.1.kind == Kind::Word)
        {
            let Some(list) = self.group(position + 1) else {
                continue;
            };
            let module = outline
                .modules
                .partition_point(|it| it.range.end <= position);
            let is_inside = |&at: &usize| {
                outline
                    .modules
                    .get(at)
                    .is_some_and(|it| it.range.contains(&position))
            };
            let module = Some(module).filter(is_inside);
            let before = &tokens[..position];
            let is_meant = |it: &&Routine| match before {
                [.., package, colons] if colons.is("::") => {
                    it.package.is_some_and(|it| it.is(&package.text))
                }
                [.., dot] if dot.is(".") => false,
                _ => it.module.is_none() || it.module == module,
            };
            let named = routines.iter().filter(|it| it.name.is(&token.text));
            // One of its own module comes first, and then the last that is declared before it.
            let rank = |it: &&Routine| (it.module, it.procedure < position);
            if let Some(routine) = named.filter(is_meant).max_by_key(rank)
                && !std::ptr::eq(routine.name, token)
            {
                self.pass(list, &routine.formals, |value| {
                    names(value).all(is_constant)
                })?;
            }
        }
        Ok(())
    }

    fn select(&mut self, step: &Step) -> Option<()> {
        let (target, mut value, _) = sides(step.tokens)?;
        let (name, rest) = target.split_first()?;
        let (groups, length) = selects(rest);
        let last = *groups
            .last()
            .filter(|_| length == rest.len() && !is_declaration(step.tokens))?;
        if let [hash, delay, rest @ ..] = value
            && hash.is("#")
        {
            let length = match delay.is("(") {
                true => closing(value, 1).ok()? - 1,
                false => rest.iter().take_while(|it| !it.spaced).count(),
            };
            value = &rest[length..];
        }
        let place = &value
            .first()
            .filter(|_| !std::ptr::eq(value, target))?
            .place;
        let (_, unpacked) = self.known.unpacked_dimensions(name);
        let selects_bits = !self.known.is_array(name) || unpacked > 0 && groups.len() > unpacked;
        let width = match split(last, ":")[..] {
            _ if !selects_bits || names(last).next().is_none() => return None,
            [[.., sign], width] if sign.is_any(&["+", "-"]) => width.to_vec(),
            [_] if looks_up(value) => lex_at("1", place),
            _ => return None,
        };
        let after = fill(") | $signed({(%){1'b0}})}", &[&width], place);
        self.wrap(value, lex_at("{(", place), after);
        Some(())
    }

    fn label(&mut self, tested: &[Token], items: &[Token]) -> Result<(), Error> {
        let zero = fill("$signed({$bits(%){1'b0}})", &[tested], &tested[0].place);
        let is_call = |pair: &[Token]| pair[0].kind == Kind::Word && pair[1].is("(");
        for item in split(items, ",").into_iter().filter(|it| can_grow(it)) {
            if tested.windows(2).any(is_call) {
                let cause = "a computed item in a `case` that tests a call needs the slang front \
                             end; assign the call's result to a variable first";
                return Err(Error::Yosys(item[0].place.error(cause).to_string()));
            }
            self.set_beside(item, &zero, "");
        }
        Ok(())
    }

    /// Casts what the header of a loop assigns, unless its counter is an `integer`.
    fn counter(
        &mut self,
        Loop {
            header, context, ..
        }: &Loop,
    ) -> Option<()> {
        let [start, _, step] = split(header, ";")[..] else {
            return None;
        };
        let (target, first, _) = sides(start).filter(|it| !it.1.is_empty())?;
        let (name, mut kind) = target.split_last()?;
        if kind.is_empty() {
            let (outline, position) = (self.outline, self.range(header).start);
            let is_visible = |it: &&Step| {
                it.position < position
                    && it
                        .context
                        .process
                        .is_none_or(|_| it.context.procedure == context.procedure)
                    && outline
                        .enclosing(context.scope)
                        .any(|scope| std::ptr::eq(scope, &outline.scopes[it.context.scope]))
                    && is_declaration(it.tokens)
                    && declared(it.tokens).any(|it| it.is(&name.text))
            };
            kind = outline.steps.iter().rfind(is_visible)?.tokens;
        }
        while let Some(definition) = self.outline.steps.iter().rfind(|it| {
            it.position < self.range(kind).start
                && matches!(it.tokens, [first, .., name] if first.is("typedef") && name.is(&kind[0].text))
        }) {
            kind = &definition.tokens[1..];
        }
        let says = |words: &[&str]| kind.iter().any(|it| it.is_any(words));
        let is_integer = says(&["integer", "int", "genvar"]);
        let sign = match says(&["signed", "byte", "shortint", "longint"])
            || is_integer && !says(&["unsigned"])
        {
            true if is_integer => return None,
            true => "$signed",
            false => "$unsigned",
        };
        let (name, place) = (std::slice::from_ref(name), &name.place);
        let cast = || fill(&format!("$bits(%)'({sign}("), &[name], place);
        self.wrap(first, cast(), lex_at("))", place));
        // The step is `name = value`, `name += value` or `name++`.
        let (left, right, _) = sides(step)?;
        let value = match step.iter().find(|it| it.is_any(&["++", "--"])) {
            Some(operator) => fill(&format!("% {} 1", &operator.text[..1]), &[name], place),
            None if left.len() > 1 => fill("% % (%)", &[name, &left[1..], right], place),
            None => right.to_vec(),
        };
        let range = self.range(step);
        self.insertions[range.clone()].fill(Vec::new());
        self.insertions[range.start] = fill("% = % %))", &[name, &cast(), &value], place);
        self.is_dropped[range].fill(true);
        Some(())
    }
}
