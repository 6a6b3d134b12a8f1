//! Rewrites the source into the plain Verilog that every Yosys front end reads alike.
//!
//! An assertion without time in it becomes a bare immediate assertion. A clocked one becomes
//! [`Probe`]s: wires that bring its expressions into the netlist, where its monitor is built. So
//! Yosys alone gives expressions their meaning, and parameters may appear in delays.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use super::declarations::Declarations;
use super::indices::Guard;
use super::lexer::{Kind, Token, lex_at};
use super::listing::Listing;
use super::outline::{Outline, Process, Statement, Verb};
use super::preprocess::preprocess;
use super::tokens::{fill, spell};
use super::{dialect, growth, hazards, hierarchy, sampled, walker, widths};
use crate::verilog::sva::{self, Property};
use crate::verilog::{Error, Options, Place, Reader, no_assertion, note};

/// A kind of wire that lowering adds. Each is numbered by its site, or `First` by its module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Probe {
    /// A register that samples a property's Boolean expressions on its clock.
    Atoms,
    /// The `disable iff` condition.
    Disable,
    /// The numbers in delays and repetitions, in 32 bits each.
    Counts,
    /// Stands for `$initstate`, and shows that its module was instantiated.
    First,
}

impl Probe {
    pub fn name(self, number: usize) -> String {
        format!("latchkey${self:?}${number}")
    }

    /// The scope, kind and number of the probe that has this hierarchical name.
    pub fn parse(name: &str) -> Option<(&str, Probe, usize)> {
        let (scope, rest) = name.rsplit_once("latchkey$")?;
        let (kind, number) = rest.split_once('$')?;
        let mut probes = [Probe::Atoms, Probe::Disable, Probe::Counts, Probe::First].into_iter();
        let probe = probes.find(|probe| format!("{probe:?}") == kind)?;
        Some((scope, probe, number.parse().ok()?))
    }
}

/// An assertion, assumption or cover in the source.
pub struct Site {
    pub verb: Verb,
    pub label: Option<String>,
    pub place: Place,
    pub module: usize,
    /// Whether an instance of its module may rightly lack it.
    pub conditional: bool,
    /// Whether it speaks of the first step alone.
    pub initial: bool,
    /// Whether its procedure has an asynchronous reset, which need not reset any register.
    pub has_reset: bool,
    /// Whether it is `assert (0)`, which is meant never to be reached.
    pub is_dead_end: bool,
    /// What its monitor checks, unless it is immediate.
    pub property: Option<Property>,
}

pub struct Lowered {
    pub reader: Reader,
    /// Those that `read_verilog` misreads if their ports are wider.
    pub connections: Vec<widths::Connection>,
    pub top: String,
    pub sites: Vec<Site>,
    /// The front end that the design cannot do without, and the construct that needs it.
    pub needs: Vec<(Reader, &'static str)>,
    /// Assertions in branches of `` `ifdef `` that were not taken.
    pub skipped: Vec<Place>,
    /// The names that `for` loops count with, but do not declare.
    pub counters: HashSet<String>,
    /// What else in the source has no effect.
    pub notes: Vec<String>,
    pieces: Vec<Piece>,
    declarations: Declarations,
}

enum Piece {
    Text(Vec<Token>),
    /// An immediate assertion, and whether a label on it would be unique in its scope.
    Check {
        site: usize,
        tokens: Vec<Token>,
        unique: bool,
    },
}

/// The pieces that replace a range of tokens.
type Edit = (Range<usize>, Vec<Piece>);

impl Lowered {
    /// The text for the front end. Slang needs labels to tell instances apart, and loses one that is
    /// all of its procedure. `read_verilog` needs none, and refuses them in loops.
    /// `converted` are the arrays that it turns into registers.
    pub fn listing(&self, converted: &BTreeSet<String>) -> Result<Listing, Error> {
        let reader = self.reader;
        let mut guard = Guard::new(&self.declarations, reader, converted);
        let mut rewrite = |tokens: &[Token]| match reader {
            Reader::Slang => guard.rewrite(&dialect::extend_unknowns(tokens)),
            Reader::ReadVerilog => guard.rewrite(tokens).map(dialect::mark_always),
        };
        let mut listing = Listing::default();
        for piece in &self.pieces {
            match piece {
                Piece::Text(tokens) => listing.push(&rewrite(tokens)?),
                Piece::Check {
                    site,
                    tokens,
                    unique,
                } => {
                    let (place, tokens) = (&self.sites[*site].place, &rewrite(tokens)?);
                    let template = match reader {
                        Reader::Slang if *unique => format!("begin ; latchkey_check_{site}: % end"),
                        _ => "%".to_owned(),
                    };
                    listing.push_line(&fill(&template, &[tokens], place), place, Some(*site));
                }
            }
        }
        Ok(listing)
    }
}

pub fn lower(options: &Options, reader: Reader) -> Result<Lowered, Error> {
    let preprocessed = preprocess(options)?;
    let (mut tokens, mut connections) = (dialect::respell(&preprocessed.tokens), Vec::new());
    let outline = walker::outline(&tokens)?;
    let hazard = hazards::find(&tokens, &outline)?;
    if reader == Reader::ReadVerilog {
        if let Some(hazard) = hazard {
            return Err(Error::Yosys(hazard.to_string()));
        }
        (tokens, connections) = widths::spell_out(&tokens, &outline)?;
    }
    let tokens = &tokens;
    let outline = walker::outline(tokens)?;
    if outline.statements.is_empty() && !options.may_lack_assertions {
        return Err(no_assertion(&preprocessed.skipped));
    }
    let top = hierarchy::top(tokens, &outline, options.top.as_deref())?;
    hierarchy::refuse_narrow_binds(tokens, &outline, top)?;
    let top = &outline.modules[top];
    if top.name.text.starts_with('\\') {
        return Err((top.name.place).error("the top module cannot have an escaped name"));
    }
    let mut lowering = Lowering {
        tokens,
        outline: &outline,
        edits: Vec::new(),
        needs: Vec::new(),
    };
    for (name, value) in &options.parameters {
        let range = hierarchy::default_value(tokens, top, name)?;
        lowering.edits.retain(|(earlier, _)| *earlier != range);
        lowering.replace(range, constant(name, value, &top.name.place)?);
    }
    let sites = outline.statements.iter().enumerate();
    let sites = sites.map(|(number, statement)| lowering.statement(number, statement));
    let sites = sites.collect::<Result<_, _>>()?;
    lowering.structure();
    lowering.binds()?;
    Ok(Lowered {
        top: top.name.text.to_string(),
        sites,
        pieces: lowering.pieces()?,
        declarations: Declarations::new(tokens),
        reader,
        connections,
        needs: lowering.needs,
        counters: (tokens.windows(4))
            .filter(|run| run[0].is("for") && run[3].is("="))
            .map(|run| run[2].text.to_string())
            .collect(),
        notes: notes(tokens, &outline, &preprocessed.skipped),
        skipped: preprocessed.skipped,
    })
}

fn notes(tokens: &[Token], outline: &Outline, skipped: &[Place]) -> Vec<String> {
    let calls: Vec<&Place> = outline.error_calls.iter().map(|call| &call.place).collect();
    let blocks = outline.unsynthesised_blocks.iter();
    let blocks: Vec<&Place> = blocks.map(|block| &tokens[block.start].place).collect();
    let notes = [
        note("not checked, because of `ifdef", skipped),
        note(
            "not checked, as `$error` and `$fatal` are not assertions",
            &calls,
        ),
        note("initial values ignored, because of translate_off", &blocks),
    ];
    notes.into_iter().flatten().collect()
}

/// The tokens of a parameter's value from the command line.
fn constant(name: &str, value: &str, place: &Place) -> Result<Vec<Token>, Error> {
    let tokens = lex_at(value, place);
    let fits = |token: &Token| {
        matches!(token.kind, Kind::Number | Kind::Text | Kind::Word)
            || token.is_any(&["-", "'", "::"])
    };
    if tokens.is_empty() || !tokens.iter().all(fits) {
        return Err(Error::Design(format!(
            "the value of parameter `{name}` must be a number, a string or a name, not `{value}`"
        )));
    }
    Ok(match growth::is_ones(&tokens) && tokens.len() == 2 {
        true => lex_at(growth::ONES, place),
        false => tokens,
    })
}

struct Lowering<'t> {
    tokens: &'t [Token],
    outline: &'t Outline<'t>,
    edits: Vec<Edit>,
    needs: Vec<(Reader, &'static str)>,
}

impl Lowering<'_> {
    fn replace(&mut self, range: Range<usize>, tokens: Vec<Token>) {
        self.edits.push((range, vec![Piece::Text(tokens)]));
    }

    fn statement(&mut self, number: usize, statement: &Statement) -> Result<Site, Error> {
        let (context, place) = (statement.context, &statement.keyword.place);
        let scopes = || self.outline.enclosing(context.scope);
        let mut condition = statement.body.to_vec();
        let mut property = None;
        if statement.concurrent {
            let defaults = sva::Surroundings {
                declarations: scopes().flat_map(|scope| &scope.declarations).collect(),
                clock: scopes().find_map(|scope| scope.clock),
                disable: scopes().find_map(|scope| scope.disable),
            };
            let parsed = sva::parse(statement.body, statement.verb, &defaults, place)?;
            hazards::refuse_captures(self.outline, context.scope, &parsed)?;
            match (parsed.plain_condition(), &parsed.clock) {
                (Some(plain), _) => condition = plain.to_vec(),
                _ if context.process.is_some() => {
                    return Err(place.error(
                        "a concurrent assertion inside a procedure is not supported; move it out",
                    ));
                }
                (None, None) => {
                    return Err(place.error(
                        "this property needs a clock: `@(posedge clk)` or `default clocking`",
                    ));
                }
                (None, Some(clock)) => {
                    let mut tokens = probes(number, &parsed, clock, place);
                    if context.alone {
                        tokens = fill("begin % end", &[&tokens], place);
                    }
                    self.replace(statement.range.clone(), tokens);
                    property = Some(parsed.property);
                }
            }
        }
        if property.is_none() {
            let process = if context.process.is_none() {
                "always @*"
            } else {
                ""
            };
            let template = format!("{}(%);", statement.verb.keyword());
            let check = Piece::Check {
                site: number,
                tokens: fill(&template, &[&condition], place),
                unique: !context.repeated,
            };
            let pieces = vec![Piece::Text(lex_at(process, place)), check];
            self.edits.push((statement.range.clone(), pieces));
        }
        Ok(Site {
            verb: statement.verb,
            label: (statement.label).map(|label| label.text.trim_start_matches('\\').to_owned()),
            place: place.clone(),
            module: context.module.unwrap_or_default(),
            conditional: context.conditional,
            initial: context.process == Some(Process::Initial),
            has_reset: context.edges > 1,
            is_dead_end: matches!(&*spell(statement.body), "0" | "'0" | "1'b0"),
            property,
        })
    }

    fn structure(&mut self) {
        for (number, module) in self.outline.modules.iter().enumerate() {
            let start = module.body.start;
            let mut homes = self.outline.statements.iter();
            if homes.any(|statement| statement.context.module == Some(number))
                || (self.tokens[module.body.clone()].iter()).any(|token| token.is("$initstate"))
            {
                let wire = format!("wire {};", Probe::First.name(number));
                self.replace(start..start, lex_at(&wire, &module.name.place));
            }
        }
        for range in &self.outline.removals {
            self.replace(range.clone(), Vec::new());
        }
        for &keyword in &self.outline.checking_blocks {
            let always = lex_at("always @*", &self.tokens[keyword].place);
            self.replace(keyword..keyword + 1, always);
        }
        for block in &self.outline.unsynthesised_blocks {
            let empty = lex_at("initial begin end", &self.tokens[block.start].place);
            self.replace(block.clone(), empty);
        }
        if self.outline.has_mixed_block {
            let construct = "an `initial` block that both assigns and checks";
            self.needs.push((Reader::ReadVerilog, construct));
        }
        if (self.tokens.windows(2)).any(|pair| pair[0].is("gclk") && pair[1].is("*")) {
            self.needs.push((Reader::ReadVerilog, "`(* gclk *)`"));
        }
    }

    /// Moves each instance that is bound to a module into it. `read_verilog` would drop it.
    fn binds(&mut self) -> Result<(), Error> {
        for bind in &self.outline.binds {
            let place = &bind.target.place;
            let target = self.outline.module_named(&bind.target.text);
            match target.zip(bind.instance) {
                _ if bind.context.conditional => {
                    return Err(place.error("`bind` in a generate block is not supported"));
                }
                Some((target, instance)) => {
                    let end = self.outline.modules[target].body.end;
                    self.replace(bind.range.clone(), Vec::new());
                    self.replace(end..end, instance.to_vec());
                }
                None if target.is_none() || bind.context.module.is_some() => {
                    return Err(place.error(format!(
                        "cannot bind to `{}`: name a module, or outside all modules a path from \
                         the top",
                        bind.target.text
                    )));
                }
                None => self.needs.push((Reader::Slang, "`bind` to an instance")),
            }
        }
        Ok(())
    }

    fn pieces(&mut self) -> Result<Vec<Piece>, Error> {
        let mut edits = std::mem::take(&mut self.edits);
        let boundaries = self.outline.modules.iter().map(|module| module.body.end);
        edits.extend((boundaries.chain([self.tokens.len()])).map(|end| (end..end, Vec::new())));
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut pieces, mut position) = (Vec::new(), 0);
        for (range, replacement) in edits {
            let modules = &self.outline.modules;
            let module = modules.partition_point(|module| module.body.end < range.start);
            let untouched = self.tokens.get(position..range.start).unwrap_or_default();
            for mut piece in std::iter::once(Piece::Text(untouched.to_vec())).chain(replacement) {
                let (Piece::Text(tokens) | Piece::Check { tokens, .. }) = &mut piece;
                *tokens = sampled::rewrite(tokens, 0)?;
                for token in tokens.iter_mut().filter(|token| token.is("$initstate")) {
                    token.text = Probe::First.name(module).into();
                }
                pieces.push(piece);
            }
            position = position.max(range.end);
        }
        Ok(pieces)
    }
}

/// Declares and drives the probes of a clocked property.
fn probes(number: usize, parsed: &sva::Parsed, clock: &[Token], place: &Place) -> Vec<Token> {
    let atoms = Probe::Atoms.name(number);
    let last = parsed.atoms.len().max(1) - 1;
    let template = format!("reg [{last}:0] {atoms}; always @(%) {atoms} <= {{");
    let mut tokens = fill(&template, &[clock], place);
    for (position, atom) in parsed.atoms.iter().enumerate().rev() {
        let template = if position == 0 { "|(%)};" } else { "|(%)," };
        tokens.extend(fill(template, &[atom], place));
    }
    let template = format!("wire {} = |(%);", Probe::Disable.name(number));
    let never = lex_at("1'b0", place);
    let disable = parsed.disable.as_ref().unwrap_or(&never);
    tokens.extend(fill(&template, &[disable], place));
    let counts = Probe::Counts.name(number);
    let mut names = vec!["1'b0".to_owned()];
    for (position, count) in parsed.counts.iter().enumerate().rev() {
        names.push(format!("{counts}_{position}"));
        let template = format!("localparam [31:0] {counts}_{position} = %;");
        tokens.extend(fill(&template, &[count], place));
    }
    let (last, names) = (32 * parsed.counts.len(), names.join(", "));
    let wire = format!("wire [{last}:0] {counts} = {{{names}}};");
    tokens.extend(lex_at(&wire, place));
    tokens
}
