//! What a VMT-LIB script says, and the state of the parser that finds it out.
//!
//! Only annotated terms have a role. Variables are classified afterwards, because a `:next` may come
//! after the terms that use it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::builtins::Builtin;
use super::expressions::Frame;
use super::lexer::Lexer;
use crate::{Sort, Term, Terms};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The term is a state variable, and this is its next value.
    Next(Term),
    Init,
    Trans,
    Invar,
    /// The term is a Boolean input that selects an action, as in the protocols of Yardbird.
    Action,
    /// The term is asserted.
    Axiom,
    InvariantProperty,
    LiveProperty,
    LtlProperty,
}

pub(super) struct Annotation {
    pub(super) term: Term,
    pub(super) role: Role,
    /// Of a property; empty otherwise.
    pub(super) name: String,
    pub(super) offset: usize,
}

#[derive(Default)]
pub(super) struct Script {
    pub(super) terms: Terms,
    /// In order of declaration.
    pub(super) variables: Vec<Term>,
    pub(super) annotations: Vec<Annotation>,
    pub(super) signals: Vec<(String, Term)>,
}

/// What a symbol stands for.
#[derive(Clone, Copy)]
pub(super) enum Symbol {
    Declared(Term),
    Defined(Term),
    Builtin(Builtin),
    /// The definition with parameters at this position.
    Macro(usize),
}

pub(super) struct Macro {
    pub(super) parameters: Vec<Term>,
    pub(super) body: Term,
}

pub(super) struct Parser<'input> {
    pub(super) lexer: Lexer<'input>,
    pub(super) script: Script,
    pub(super) sorts: FxHashMap<&'input [u8], Sort>,
    pub(super) symbols: FxHashMap<&'input [u8], Symbol>,
    /// What each local symbol hides, innermost last.
    pub(super) hidden: Vec<(&'input [u8], Option<Symbol>)>,
    pub(super) macros: Vec<Macro>,
    /// Parameters with one name and sort are one term, so passing them along costs nothing.
    pub(super) parameters: FxHashMap<(&'input [u8], Sort), Term>,
    /// Variables that a `:next` has named but nothing has declared yet.
    pub(super) implicit: FxHashSet<Term>,
    /// How many parameters and bound variables are in scope.
    pub(super) open_variables: usize,
    /// How many terms have been visited in expanding definitions and `distinct`.
    pub(super) expansion: usize,
    pub(super) frames: Vec<Frame<'input>>,
    pub(super) operands: Vec<Term>,
    /// The names of the `let` bindings whose values are among the operands.
    pub(super) binding_names: Vec<&'input [u8]>,
}

impl<'input> Parser<'input> {
    pub(super) fn new(bytes: &'input [u8]) -> Parser<'input> {
        let mut script = Script::default();
        let builtins = super::builtins::all().map(|(name, it)| (name, Symbol::Builtin(it)));
        let truths = [("false", false), ("true", true)]
            .map(|(name, truth)| (name, Symbol::Defined(script.terms.boolean(truth))));
        let sorts = [
            ("Bool", Sort::Bool),
            ("Int", Sort::Integer),
            ("Real", Sort::Real),
        ];
        Parser {
            lexer: Lexer::new(bytes),
            script,
            sorts: sorts
                .into_iter()
                .map(|(name, sort)| (name.as_bytes(), sort))
                .collect(),
            symbols: builtins
                .chain(truths)
                .map(|(name, it)| (name.as_bytes(), it))
                .collect(),
            hidden: Vec::new(),
            macros: Vec::new(),
            parameters: FxHashMap::default(),
            implicit: FxHashSet::default(),
            open_variables: 0,
            expansion: 0,
            frames: Vec::new(),
            operands: Vec::new(),
            binding_names: Vec::new(),
        }
    }

    /// Gives a symbol a meaning until [`Parser::unbind`].
    pub(super) fn bind(&mut self, name: &'input [u8], term: Term) {
        self.hidden
            .push((name, self.symbols.insert(name, Symbol::Defined(term))));
    }

    /// Ends the scope of the latest local symbols.
    pub(super) fn unbind(&mut self, count: usize) {
        for (name, hidden) in self.hidden.drain(self.hidden.len() - count..).rev() {
            match hidden {
                Some(symbol) => self.symbols.insert(name, symbol),
                None => self.symbols.remove(name),
            };
        }
    }
}
