//! The declarations of a DVE file, as written, and their parser.
//!
//! Names are not looked up here, because a process may mention one that is declared further down.
//! The grammar is that of DiVinE 2 (Šimeček, "DiVinE: distributed verification environment", 2006).

use super::expression::Expression;
use super::lexer::{Lexer, Token};
use crate::format::error::{Cause, Parsed};

/// The most elements of an array, and the most messages in a channel.
const MAX_LENGTH: usize = 4096;

#[derive(Default)]
pub(super) struct File<'text> {
    pub globals: Vec<Declaration<'text>>,
    pub channels: Vec<Channel<'text>>,
    pub processes: Vec<Process<'text>>,
    pub property: Option<Token<'text>>,
    /// The first place where DVE groups operators otherwise than C does.
    pub unlike_c: Option<Token<'text>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type {
    Byte,
    Int,
}

pub(super) struct Declaration<'text> {
    pub name: Token<'text>,
    pub kind: Type,
    pub is_constant: bool,
    pub length: Option<usize>,
    pub initial: Vec<Expression<'text>>,
}

pub(super) struct Channel<'text> {
    pub name: Token<'text>,
    /// Empty if the channel is untyped.
    pub types: Vec<Type>,
    pub capacity: usize,
}

pub(super) struct Process<'text> {
    pub name: Token<'text>,
    pub locals: Vec<Declaration<'text>>,
    pub locations: Vec<Token<'text>>,
    pub initial: Token<'text>,
    pub accepting: Vec<Token<'text>>,
    pub committed: Vec<Token<'text>>,
    pub assertions: Vec<(Token<'text>, Expression<'text>)>,
    pub edges: Vec<Edge<'text>>,
}

pub(super) struct Edge<'text> {
    pub source: Token<'text>,
    pub target: Token<'text>,
    pub guard: Option<Expression<'text>>,
    pub transfer: Option<Transfer<'text>>,
    /// Each place with its new value.
    pub effects: Vec<(Expression<'text>, Expression<'text>)>,
}

pub(super) struct Transfer<'text> {
    pub channel: Token<'text>,
    pub is_send: bool,
    /// The values sent, or the places that receive them.
    pub payload: Vec<Expression<'text>>,
}

impl<'text> File<'text> {
    pub fn parse(text: &'text [u8]) -> Parsed<File<'text>> {
        let lexer = &mut Lexer::new(text)?;
        let mut file = File::default();
        while !lexer.is_at("process") {
            if lexer.accept("channel")? {
                file.channels.extend(channels(lexer)?);
            } else if is_at_declaration(lexer) {
                let globals = file.declarations(lexer)?;
                file.globals.extend(globals);
            } else {
                return Err(lexer.unexpected("a declaration or `process`"));
            }
        }
        while lexer.accept("process")? {
            let process = file.process(lexer)?;
            file.processes.push(process);
        }
        if !lexer.accept("system")? {
            return Err(lexer.unexpected("`process` or `system`"));
        }
        if lexer.is_at("sync") {
            return Err(lexer.current.unsupported("`system sync`"));
        }
        lexer.expect("`async`")?;
        if lexer.accept("property")? {
            file.property = Some(lexer.name()?);
        }
        lexer.expect("`;`")?;
        lexer.expect_end()?;
        Ok(file)
    }

    fn expression(&mut self, lexer: &mut Lexer<'text>) -> Parsed<Expression<'text>> {
        let expression = Expression::parse(lexer)?;
        self.unlike_c = self.unlike_c.or(expression.unlike_c);
        Ok(expression)
    }

    /// One expression, or several in braces.
    fn tuple(&mut self, lexer: &mut Lexer<'text>) -> Parsed<Vec<Expression<'text>>> {
        match lexer.accept("{")? {
            true => lexer.list("`}`", |lexer| self.expression(lexer)),
            false => Ok(vec![self.expression(lexer)?]),
        }
    }

    fn declarations(&mut self, lexer: &mut Lexer<'text>) -> Parsed<Vec<Declaration<'text>>> {
        let is_constant = lexer.accept("const")?;
        let kind = kind(lexer)?;
        lexer.list("`;`", |lexer| {
            let name = lexer.name()?;
            let length = length(lexer)?;
            if length == Some(0) {
                return Err(name.invalid("an array needs at least one element"));
            }
            let mut initial = Vec::new();
            if lexer.accept("=")? {
                if lexer.is_at("{") != length.is_some() {
                    return Err(lexer.unexpected(length.map_or("one value", |_| "`{`")));
                }
                initial = self.tuple(lexer)?;
            }
            Ok(Declaration {
                name,
                kind,
                is_constant,
                length,
                initial,
            })
        })
    }

    fn process(&mut self, lexer: &mut Lexer<'text>) -> Parsed<Process<'text>> {
        let name = lexer.name()?;
        lexer.expect("`{`")?;
        let mut locals = Vec::new();
        while is_at_declaration(lexer) {
            locals.extend(self.declarations(lexer)?);
        }
        lexer.expect("`state`")?;
        let locations = lexer.list("`;`", Lexer::name)?;
        let (mut initial, mut accepting, mut committed) = (None, Vec::new(), Vec::new());
        loop {
            if initial.is_none() && lexer.accept("init")? {
                initial = Some(lexer.name()?);
                lexer.expect("`;`")?;
            } else if lexer.accept("accept")? {
                accepting.extend(acceptance(lexer, &locations)?);
            } else if lexer.accept("commit")? {
                committed.extend(lexer.list("`;`", Lexer::name)?);
            } else {
                break;
            }
        }
        let initial = initial.ok_or_else(|| lexer.unexpected("`init`"))?;
        let (mut assertions, mut edges) = (Vec::new(), Vec::new());
        if lexer.accept("assert")? {
            assertions = lexer.list("`;`", |lexer| {
                let location = lexer.name()?;
                lexer.expect("`:`")?;
                Ok((location, self.expression(lexer)?))
            })?;
        }
        if lexer.accept("trans")? {
            let mut source = None;
            edges = lexer.list("`;`", |lexer| self.edge(lexer, &mut source))?;
        }
        lexer.expect("`}`")?;
        Ok(Process {
            name,
            locals,
            locations,
            initial,
            accepting,
            committed,
            assertions,
            edges,
        })
    }

    fn edge(
        &mut self,
        lexer: &mut Lexer<'text>,
        last_source: &mut Option<Token<'text>>,
    ) -> Parsed<Edge<'text>> {
        let source = match *last_source {
            Some(source) if lexer.is_at("->") => source,
            _ => *last_source.insert(lexer.name()?),
        };
        if lexer.is_at("=>") {
            return Err(lexer.current.unsupported("a probabilistic edge"));
        }
        lexer.expect("`->`")?;
        let target = lexer.name()?;
        lexer.expect("`{`")?;
        let (mut guard, mut transfer, mut effects) = (None, None, Vec::new());
        if lexer.accept("guard")? {
            guard = Some(self.expression(lexer)?);
            lexer.expect("`;`")?;
        }
        if lexer.accept("sync")? {
            transfer = Some(self.transfer(lexer)?);
        }
        if lexer.accept("effect")? {
            effects = lexer.list("`;`", |lexer| {
                let place = self.expression(lexer)?;
                lexer.expect("`=`")?;
                Ok((place, self.expression(lexer)?))
            })?;
        }
        lexer.expect("`}`")?;
        Ok(Edge {
            source,
            target,
            guard,
            transfer,
            effects,
        })
    }

    fn transfer(&mut self, lexer: &mut Lexer<'text>) -> Parsed<Transfer<'text>> {
        let channel = lexer.name()?;
        let is_send = lexer.accept("!")?;
        if !is_send && !lexer.accept("?")? {
            return Err(lexer.unexpected("`!` or `?`"));
        }
        let payload = match lexer.is_at(";") {
            true => Vec::new(),
            false => self.tuple(lexer)?,
        };
        lexer.expect("`;`")?;
        Ok(Transfer {
            channel,
            is_send,
            payload,
        })
    }
}

fn is_at_declaration(lexer: &Lexer) -> bool {
    matches!(lexer.current.text, "const" | "byte" | "int")
}

fn kind(lexer: &mut Lexer) -> Parsed<Type> {
    let kind = match lexer.current.text {
        "byte" => Type::Byte,
        "int" => Type::Int,
        _ => return Err(lexer.unexpected("`byte` or `int`")),
    };
    lexer.advance()?;
    Ok(kind)
}

fn length(lexer: &mut Lexer) -> Parsed<Option<usize>> {
    if !lexer.accept("[")? {
        return Ok(None);
    }
    let token = lexer.current;
    let length = lexer.number()? as usize;
    if length > MAX_LENGTH {
        let limit = format!("an array or a channel may hold {MAX_LENGTH} items");
        return Err(token.fault(Cause::TooLarge(limit)));
    }
    lexer.expect("`]`")?;
    Ok(Some(length))
}

fn channels<'text>(lexer: &mut Lexer<'text>) -> Parsed<Vec<Channel<'text>>> {
    let types = match lexer.accept("{")? {
        true => lexer.list("`}`", kind)?,
        false => Vec::new(),
    };
    lexer.list("`;`", |lexer| {
        let name = lexer.name()?;
        let capacity = length(lexer)?.unwrap_or(0);
        if capacity > 0 && types.is_empty() {
            return Err(name.invalid("a buffered channel needs a type, as in `channel {byte}`"));
        }
        Ok(Channel {
            name,
            types: types.clone(),
            capacity,
        })
    })
}

fn acceptance<'text>(lexer: &mut Lexer<'text>, locations: &[Token]) -> Parsed<Vec<Token<'text>>> {
    let first = lexer.current;
    if !locations.iter().any(|known| known.text == first.text) {
        if matches!(first.text, "genbuchi" | "muller" | "rabin" | "streett") {
            return Err(first.unsupported(&format!("{} acceptance", first.quoted())));
        }
        lexer.accept("buchi")?;
    }
    lexer.list("`;`", Lexer::name)
}
