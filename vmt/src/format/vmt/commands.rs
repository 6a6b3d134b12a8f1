//! Parses the commands, sorts and attributes of a VMT-LIB script.
//!
//! Whatever could change a model's meaning and is not understood is refused: an unknown attribute
//! or a real assertion, if ignored, would give wrong verdicts.

use super::PROPERTY_PREFIX;
use super::builtins::{Builtin, promote};
use super::lexer::Token;
use super::script::{Annotation, Macro, Parser, Role, Script, Symbol};
use crate::format::error::{Cause, Fault, Parsed, excerpt, expect_sort, text};
use crate::{MAX_ARRAY_NESTING, Operator, Signature, Sort, SortError, Term, Value};

pub(super) fn parse(bytes: &[u8]) -> Parsed<Script> {
    let mut parser = Parser::new(bytes);
    // A large script has about one definition to a line, and counting costs less than growing.
    let lines = bytes.iter().filter(|&&byte| byte == b'\n').count();
    let expected = lines.min(bytes.len() / 32);
    parser.symbols.reserve(expected);
    parser.script.terms.reserve(expected + expected / 8);
    loop {
        match parser.lexer.next()? {
            Token::End => return Ok(parser.script),
            Token::Open => parser.command()?,
            _ => return Err(parser.lexer.expected("`(`")),
        }
    }
}

impl<'input> Parser<'input> {
    fn command(&mut self) -> Parsed<()> {
        match self.lexer.symbol()? {
            b"define-fun" => self.definition(true)?,
            b"define-const" => self.definition(false)?,
            b"declare-fun" => self.declaration(true)?,
            b"declare-const" => self.declaration(false)?,
            b"declare-sort" => self.sort_command(true)?,
            b"define-sort" => self.sort_command(false)?,
            b"assert" => {
                let (offset, term) = (self.lexer.offset(), self.term()?);
                if self.script.terms.value(term) != Some(&Value::Bool(true)) {
                    let sorted = expect_sort(&self.script.terms, term, Sort::Bool);
                    sorted.map_err(|cause| Fault::new(offset, cause))?;
                    self.script.annotations.push(Annotation {
                        term,
                        role: Role::Axiom,
                        name: String::new(),
                        offset,
                    });
                }
            }
            b"set-info" | b"set-logic" | b"set-option" | b"check-sat" => {
                return self.lexer.skip_list();
            }
            // A solver would read no further, and to do so too could lose a property.
            b"exit" => {
                self.lexer.close()?;
                return match self.lexer.next()? {
                    Token::End => Ok(()),
                    _ => Err(self.lexer.expected("the end of the file after `exit`")),
                };
            }
            other => {
                return Err(self
                    .lexer
                    .unsupported(format!("the command {}", excerpt(other))));
            }
        }
        self.lexer.close()
    }

    fn sort_command(&mut self, is_declaration: bool) -> Parsed<()> {
        let name = self.lexer.symbol()?;
        if self.sorts.contains_key(name) {
            return Err(self.lexer.fault(Cause::Redefined(excerpt(name))));
        }
        let is_plain = if is_declaration {
            self.lexer.peek()? == Token::Close || self.lexer.numeral()? == 0
        } else {
            self.lexer.open()?;
            self.lexer.next()? == Token::Close
        };
        if !is_plain {
            return Err(self.lexer.unsupported("a sort with parameters"));
        }
        let sort = if is_declaration {
            self.script.terms.declare_sort(text(name))
        } else {
            self.sort()?
        };
        self.sorts.insert(name, sort);
        Ok(())
    }

    pub(super) fn sort(&mut self) -> Parsed<Sort> {
        self.nested_sort(0)
    }

    fn nested_sort(&mut self, depth: usize) -> Parsed<Sort> {
        match self.lexer.next()? {
            Token::Open => {}
            Token::Word(name) | Token::Quoted(name) => {
                return self
                    .sorts
                    .get(name)
                    .copied()
                    .ok_or_else(|| self.lexer.unknown("sort", name));
            }
            _ => return Err(self.lexer.expected("a sort")),
        }
        let sort = match self.lexer.symbol()? {
            b"_" => match self.lexer.symbol()? {
                b"BitVec" => Sort::bit_vector(self.lexer.numeral()?.into()),
                other => return Err(self.lexer.unknown("sort", other)),
            },
            b"Array" if depth == MAX_ARRAY_NESTING => Err(SortError::ArrayNesting),
            b"Array" => {
                let (index, element) = (self.nested_sort(depth + 1)?, self.nested_sort(depth + 1)?);
                self.script.terms.array_sort(index, element)
            }
            other => return Err(self.lexer.unknown("sort", other)),
        };
        let sort = sort.map_err(|error| self.lexer.fault(error))?;
        self.lexer.close()?;
        Ok(sort)
    }

    fn declaration(&mut self, has_parameters: bool) -> Parsed<()> {
        let (name, offset) = (self.lexer.symbol()?, self.lexer.offset());
        let mut parameters = Vec::new();
        if has_parameters {
            self.lexer.open()?;
            while self.lexer.peek()? != Token::Close {
                parameters.push(self.sort()?);
            }
            self.lexer.close()?;
        }
        let result = self.sort()?;
        match self.symbols.get(name) {
            Some(&Symbol::Declared(known))
                if parameters.is_empty() && self.implicit.remove(&known) =>
            {
                expect_sort(&self.script.terms, known, result)
                    .map_err(|it| Fault::new(offset, it))?;
            }
            Some(symbol) if !symbol.is_predefined() => {
                return Err(Fault::new(offset, Cause::Redefined(excerpt(name))));
            }
            _ if parameters.is_empty() => _ = self.declare_variable(name, result),
            _ => {
                let signature = Signature {
                    name: text(name),
                    parameters,
                    result,
                };
                let operator = Operator::Apply(self.script.terms.declare_function(signature));
                self.symbols
                    .insert(name, Symbol::Builtin(Builtin::Primitive(operator)));
            }
        }
        Ok(())
    }

    fn declare_variable(&mut self, name: &'input [u8], sort: Sort) -> Term {
        let variable = self.script.terms.variable(text(name), sort);
        self.script.variables.push(variable);
        self.symbols.insert(name, Symbol::Declared(variable));
        variable
    }

    /// A later definition of a name replaces an earlier one, as some printers reuse names.
    fn definition(&mut self, has_parameters: bool) -> Parsed<()> {
        let (name, offset) = (self.lexer.symbol()?, self.lexer.offset());
        let parameters = if has_parameters {
            self.sorted_variables(false)?
        } else {
            Vec::new()
        };
        let sort = self.sort()?;
        let earlier = self.script.annotations.len();
        let body = self.term()?;
        let body = promote(&mut self.script.terms, body, sort);
        // Real files misstate widths, and give any sort to a definition that only carries a `:next`.
        // The body's own sort is what counts, and every use of it is checked.
        let latest = self.script.annotations[earlier..].last();
        let is_pair = latest.is_some_and(|it| it.term == body && matches!(it.role, Role::Next(_)));
        let sorts = [sort, self.script.terms.sort(body)];
        if !is_pair && !matches!(sorts, [Sort::BitVector(_), Sort::BitVector(_)]) {
            expect_sort(&self.script.terms, body, sort)
                .map_err(|cause| Fault::new(offset, cause))?;
        }
        self.close_scope(parameters.len());

        let annotations = &mut self.script.annotations[earlier..];
        if let Some(name) = name.strip_prefix(PROPERTY_PREFIX.as_bytes()) {
            annotations
                .iter_mut()
                .for_each(|annotation| annotation.name = text(name));
        } else if annotations.is_empty() && parameters.is_empty() && !name.starts_with(b".") {
            self.script.signals.push((text(name), body));
        }
        let symbol = if parameters.is_empty() {
            Symbol::Defined(body)
        } else {
            self.macros.push(Macro { parameters, body });
            Symbol::Macro(self.macros.len() - 1)
        };
        match self.symbols.insert(name, symbol) {
            Some(Symbol::Declared(_)) => Err(Fault::new(offset, Cause::Redefined(excerpt(name)))),
            _ => Ok(()),
        }
    }

    /// Parses a list of parameters or bound variables, which stay in scope until
    /// [`Parser::close_scope`].
    pub(super) fn sorted_variables(&mut self, are_bound: bool) -> Parsed<Vec<Term>> {
        let mut variables = Vec::new();
        self.lexer.open()?;
        while self.lexer.opens_another()? {
            let (name, sort) = (self.lexer.symbol()?, self.sort()?);
            self.lexer.close()?;
            let mut fresh = || self.script.terms.bound_variable(text(name), sort);
            let variable = if are_bound {
                fresh()
            } else {
                *self.parameters.entry((name, sort)).or_insert_with(fresh)
            };
            self.bind(name, variable);
            variables.push(variable);
        }
        self.open_variables += variables.len();
        Ok(variables)
    }

    pub(super) fn close_scope(&mut self, variables: usize) {
        self.unbind(variables);
        self.open_variables -= variables;
    }

    /// The attributes of a term, to the parenthesis that ends them.
    pub(super) fn attributes(&mut self, term: Term) -> Parsed<()> {
        loop {
            let keyword = match self.lexer.next()? {
                Token::Close => return Ok(()),
                Token::Keyword(keyword) => keyword,
                _ => return Err(self.lexer.expected("an attribute or `)`")),
            };
            let offset = self.lexer.offset();
            let (role, name) = match keyword {
                b":next" => (Role::Next(self.next_variable(term)?), String::new()),
                b":init" => self.flag(Role::Init)?,
                b":trans" => self.flag(Role::Trans)?,
                b":invar" => self.flag(Role::Invar)?,
                b":action" if self.script.terms.operator(term) == Operator::Variable => {
                    (Role::Action, self.label()?)
                }
                b":invar-property" => (Role::InvariantProperty, self.label()?),
                b":live-property" => (Role::LiveProperty, self.label()?),
                b":ltl-property" => (Role::LtlProperty, self.label()?),
                b":predicate" | b":param" | b":named" | b":pattern" | b":qid" | b":weight" => {
                    if self.has_value()? && self.lexer.next()? == Token::Open {
                        self.lexer.skip_list()?;
                    }
                    continue;
                }
                _ => {
                    return Err(self
                        .lexer
                        .unsupported(format!("the attribute {}", excerpt(keyword))));
                }
            };
            if self.open_variables > 0 {
                let feature = format!("{} below parameters or a binder", excerpt(keyword));
                return Err(Fault::new(offset, Cause::Unsupported(feature)));
            }
            let terms = &self.script.terms;
            let sort = if let Role::Next(next) = role {
                terms.sort(next)
            } else {
                Sort::Bool
            };
            expect_sort(terms, term, sort).map_err(|cause| Fault::new(offset, cause))?;
            self.script.annotations.push(Annotation {
                term,
                role,
                name,
                offset,
            });
        }
    }

    fn has_value(&self) -> Parsed<bool> {
        Ok(!matches!(
            self.lexer.peek()?,
            Token::Close | Token::Keyword(_)
        ))
    }

    /// Skips a value that should be `true`, though real files omit it or put any symbol there.
    fn flag(&mut self, role: Role) -> Parsed<(Role, String)> {
        if self.has_value()? && self.lexer.symbol()? == b"false" {
            return Err(self.lexer.expected("`true`"));
        }
        Ok((role, String::new()))
    }

    fn label(&mut self) -> Parsed<String> {
        Ok(format!("p{}", self.lexer.numeral()?))
    }

    /// The value of a `:next`, which is declared here if it has not been.
    fn next_variable(&mut self, current: Term) -> Parsed<Term> {
        if self.script.terms.operator(current) != Operator::Variable {
            return Err(self
                .lexer
                .unsupported("`:next` on anything but a declared constant"));
        }
        let name = self.lexer.symbol()?;
        match self.symbols.get(name) {
            Some(&(Symbol::Declared(next) | Symbol::Defined(next)))
                if self.script.terms.operator(next) == Operator::Variable =>
            {
                Ok(next)
            }
            Some(_) => Err(self.lexer.expected("a declared constant")),
            None => {
                let next = self.declare_variable(name, self.script.terms.sort(current));
                self.implicit.insert(next);
                Ok(next)
            }
        }
    }
}

impl Symbol {
    /// Whether a theory gives the symbol, so that a script for other theories may declare it.
    fn is_predefined(self) -> bool {
        match self {
            Symbol::Builtin(builtin) => !matches!(builtin, Builtin::Primitive(Operator::Apply(_))),
            _ => false,
        }
    }
}
