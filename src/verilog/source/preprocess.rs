//! Includes, macros and conditional text (IEEE 1800-2017, clause 22).
//!
//! All files form one compilation unit. `FORMAL` is defined, `SYNTHESIS` is not, and no comment
//! hides any text. Whatever a macro expands to takes the place of its use.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use super::lexer::{Kind, Token, lex, lex_at};
use super::outline::Verb;
use super::tokens::{closing, spell, split};
use crate::verilog::{Error, Options, Place};

/// How deeply includes and macros may nest, which stops those that use themselves.
const MAX_NESTING: usize = 64;

/// Directives that mean nothing to a model, and whose arguments end with the line.
const IGNORED: &[&str] = &[
    "timescale",
    "celldefine",
    "endcelldefine",
    "line",
    "begin_keywords",
    "end_keywords",
];

pub struct Preprocessed {
    pub tokens: Vec<Token>,
    /// Where assertions stand in branches of `` `ifdef `` that were not taken.
    pub skipped: Vec<Place>,
}

struct Macro {
    /// Each name with its default, if the macro takes arguments.
    parameters: Option<Vec<(Rc<str>, Option<String>)>>,
    body: Vec<Token>,
}

struct Conditional {
    place: Place,
    active: bool,
    /// Whether this branch or an earlier one was chosen.
    settled: bool,
}

struct Preprocessor<'o> {
    options: &'o Options,
    macros: HashMap<String, Macro>,
    result: Preprocessed,
}

pub fn preprocess(options: &Options) -> Result<Preprocessed, Error> {
    let mut preprocessor = Preprocessor {
        options,
        macros: HashMap::new(),
        result: Preprocessed {
            tokens: Vec::new(),
            skipped: Vec::new(),
        },
    };
    let formal = ("FORMAL".to_owned(), "1".to_owned());
    for (name, value) in std::iter::once(&formal).chain(&options.defines) {
        let definition = Macro {
            parameters: None,
            body: lex(value, Path::new("--define").into()),
        };
        preprocessor.macros.insert(name.clone(), definition);
    }
    for path in &options.files {
        preprocessor.file(path, 0)?;
    }
    Ok(preprocessor.result)
}

impl Preprocessor<'_> {
    fn file(&mut self, path: &Path, depth: usize) -> Result<(), Error> {
        let bytes = std::fs::read(path).map_err(|cause| Error::Unreadable {
            path: path.to_owned(),
            cause,
        })?;
        let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
        self.run(&lex(&text.replace('\r', "\n"), path.into()), depth)
    }

    fn run(&mut self, mut rest: &[Token], depth: usize) -> Result<(), Error> {
        let mut conditionals: Vec<Conditional> = Vec::new();
        while let Some(token) = rest.split_off_first() {
            let active = conditionals.iter().all(|branch| branch.active);
            match token.kind {
                Kind::Newline | Kind::Continuation => {}
                _ if token.is_any(&["`ifdef", "`ifndef", "`elsif", "`else", "`endif"]) => {
                    self.branch(token, &mut rest, &mut conditionals)?;
                }
                Kind::Directive if active => {
                    let start = self.result.tokens.len();
                    self.directive(token, &mut rest, depth)?;
                    for inner in &mut self.result.tokens[start..] {
                        inner.unsynthesised |= token.unsynthesised;
                    }
                }
                _ if active => self.result.tokens.push(token.clone()),
                _ if token.is("`define") => {
                    // A header that is included twice has defined its macros already.
                    if let [name, body @ ..] = take_line(&mut rest)
                        && has_verb(body)
                        && !self.is_check(&name.text)
                    {
                        self.result.skipped.push(token.place.clone());
                    }
                }
                _ if Verb::of(token).is_some()
                    || token.kind == Kind::Directive && self.is_check(&token.text[1..]) =>
                {
                    self.result.skipped.push(token.place.clone());
                }
                _ => {}
            }
        }
        match conditionals.pop() {
            Some(open) => Err(open.place.error("this conditional has no `endif")),
            None => Ok(()),
        }
    }

    /// Whether a macro of this name holds an assertion.
    fn is_check(&self, name: &str) -> bool {
        self.macros.get(name).is_some_and(|it| has_verb(&it.body))
    }

    fn branch(
        &self,
        directive: &Token,
        rest: &mut &[Token],
        conditionals: &mut Vec<Conditional>,
    ) -> Result<(), Error> {
        if directive.is_any(&["`ifdef", "`ifndef"]) {
            conditionals.push(Conditional {
                place: directive.place.clone(),
                active: false,
                settled: false,
            });
        }
        let Some(mut conditional) = conditionals.pop() else {
            let cause = format!("{} has no `ifdef before it", directive.text);
            return Err(directive.place.error(cause));
        };
        let chosen = match &*directive.text {
            "`endif" => return Ok(()),
            "`else" => true,
            _ => self.macros.contains_key(take_name(directive, rest)?) != directive.is("`ifndef"),
        };
        conditional.active = chosen && !conditional.settled;
        conditional.settled |= chosen;
        conditionals.push(conditional);
        Ok(())
    }

    fn directive(&mut self, token: &Token, rest: &mut &[Token], depth: usize) -> Result<(), Error> {
        if depth > MAX_NESTING {
            let cause = format!("includes and macros nest more than {MAX_NESTING} deep");
            return Err(token.place.error(cause));
        }
        let place = &token.place;
        let expansion = match &token.text[1..] {
            "define" => return self.define(token, take_line(rest)),
            "include" => return self.include(token, rest, depth),
            "undef" => {
                self.macros.remove(take_name(token, rest)?);
                return Ok(());
            }
            "default_nettype" | "resetall" => {
                self.result.tokens.push(token.clone());
                return Ok(());
            }
            name if IGNORED.contains(&name) => {
                take_line(rest);
                return Ok(());
            }
            "__LINE__" => place.line.to_string(),
            "__FILE__" => format!("{:?}", place.file),
            name => match self.macros.get(name) {
                Some(definition) => definition.expand(token, rest)?,
                None => return Err(place.error(format!("the macro `{name} is not defined"))),
            },
        };
        let mut tokens = lex_at(&expansion, place);
        if let Some(first) = tokens.first_mut() {
            first.spaced = token.spaced;
        }
        self.run(&tokens, depth + 1)
    }

    fn define(&mut self, directive: &Token, mut line: &[Token]) -> Result<(), Error> {
        let name = take_name(directive, &mut line)?;
        let mut parameters = None;
        if line
            .first()
            .is_some_and(|open| open.is("(") && !open.spaced)
        {
            let list = take_group(&mut line)?;
            let formals = split(&list, ",").into_iter();
            let formals = formals.filter_map(|formal| {
                let default = formal.get(2..).map(spell);
                Some((formal.first()?.text.clone(), default))
            });
            parameters = Some(formals.collect());
        }
        let body = line.to_vec();
        self.macros
            .insert(name.to_owned(), Macro { parameters, body });
        Ok(())
    }

    fn include(&mut self, token: &Token, rest: &mut &[Token], depth: usize) -> Result<(), Error> {
        let start = self.result.tokens.len();
        self.run(rest.split_off(..1).unwrap_or_default(), depth + 1)?;
        let name = match &self.result.tokens.split_off(start)[..] {
            [name] if name.kind == Kind::Text => name.text.trim_matches('"').to_owned(),
            _ => return Err(token.place.error("`include needs a file name in quotes")),
        };
        let folders = self.options.include_folders.iter().map(AsRef::as_ref);
        let mut candidates = (token.place.file.parent().into_iter())
            .chain(folders)
            .chain([Path::new("")])
            .map(|folder| folder.join(&name));
        match candidates.find(|path| path.is_file()) {
            Some(path) => self.file(&path, depth + 1),
            None => Err(token.place.error(format!(
                "cannot find \"{name}\"; give its folder with --include"
            ))),
        }
    }
}

fn has_verb(tokens: &[Token]) -> bool {
    tokens.iter().any(|token| Verb::of(token).is_some())
}

impl Macro {
    /// The text that replaces a use, whose arguments are taken from `rest`.
    fn expand(&self, usage: &Token, rest: &mut &[Token]) -> Result<String, Error> {
        let arguments = self.arguments(usage, rest)?;
        let mut text = String::new();
        for token in &self.body {
            if token.spaced {
                text.push(' ');
            }
            text.push_str(match &*token.text {
                "``" => "",
                "`\"" => "\"",
                "`\\`\"" => "\\\"",
                _ if token.kind == Kind::Continuation => "\n",
                other => arguments.get(other).map_or(other, String::as_str),
            });
        }
        Ok(text)
    }

    fn arguments(
        &self,
        usage: &Token,
        rest: &mut &[Token],
    ) -> Result<HashMap<&str, String>, Error> {
        let Some(parameters) = &self.parameters else {
            return Ok(HashMap::new());
        };
        let mismatch = || {
            let cause = format!("{} takes {} arguments", usage.text, parameters.len());
            usage.place.error(cause)
        };
        while rest.first().is_some_and(is_line_end) {
            rest.split_off_first();
        }
        if !rest.first().is_some_and(|open| open.is("(")) {
            return Err(mismatch());
        }
        let list = take_group(rest)?;
        let actuals = split(&list, ",");
        if actuals.len() > parameters.len() && !list.is_empty() {
            return Err(mismatch());
        }
        let mut arguments = HashMap::new();
        for (position, (name, default)) in parameters.iter().enumerate() {
            let value = match (actuals.get(position), default) {
                (None | Some([]), Some(default)) => default.clone(),
                (Some(actual), _) => spell(actual),
                (None, None) => return Err(mismatch()),
            };
            arguments.insert(&**name, value);
        }
        Ok(arguments)
    }
}

fn is_line_end(token: &Token) -> bool {
    matches!(token.kind, Kind::Newline | Kind::Continuation)
}

fn take_line<'t>(rest: &mut &'t [Token]) -> &'t [Token] {
    let end = rest.iter().position(|token| token.kind == Kind::Newline);
    let (line, after) = rest.split_at(end.unwrap_or(rest.len()));
    *rest = after;
    line
}

fn take_name<'t>(directive: &Token, rest: &mut &'t [Token]) -> Result<&'t str, Error> {
    match rest.split_off_first() {
        Some(name) if name.kind == Kind::Word => Ok(&name.text),
        _ => Err((directive.place).error(format!("{} needs a name", directive.text))),
    }
}

/// What the brackets at the start of `rest` enclose, as one line.
fn take_group(rest: &mut &[Token]) -> Result<Vec<Token>, Error> {
    let close = closing(rest, 0)?;
    let inside = rest[1..close].iter().filter(|token| !is_line_end(token));
    let inside = inside.cloned().collect();
    *rest = &rest[close + 1..];
    Ok(inside)
}
