//! What the walker finds in the source: modules, assertions, and what assertions may refer to.
//!
//! Positions are those of the preprocessed tokens. The ranges of statements, binds and removals do
//! not overlap.

use std::ops::Range;

use super::lexer::Token;
use super::tokens::sides;

/// What an assertion statement asks for (IEEE 1800-2017, 16.2).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Assert,
    Assume,
    Cover,
}

impl Verb {
    pub fn of(token: &Token) -> Option<Verb> {
        match &*token.text {
            "assert" => Some(Verb::Assert),
            "assume" | "restrict" => Some(Verb::Assume),
            "cover" => Some(Verb::Cover),
            _ => None,
        }
    }

    pub fn keyword(self) -> &'static str {
        match self {
            Verb::Assert => "assert",
            Verb::Assume => "assume",
            Verb::Cover => "cover",
        }
    }
}

#[derive(Default)]
pub struct Outline<'t> {
    pub modules: Vec<Module<'t>>,
    /// The first is the compilation unit.
    pub scopes: Vec<Scope<'t>>,
    pub statements: Vec<Statement<'t>>,
    /// In the order of the text.
    pub steps: Vec<Step<'t>>,
    pub arms: Vec<Arm>,
    /// For each arm of a `case`: what that tests, and the arm's list of items.
    pub labels: Vec<(&'t [Token], &'t [Token])>,
    pub loops: Vec<Loop<'t>>,
    /// Each function and task, by the position of its keyword and by its module.
    pub routines: Vec<(usize, Option<usize>)>,
    pub binds: Vec<Bind<'t>>,
    /// Declarations and tasks that mean nothing to Yosys.
    pub removals: Vec<Range<usize>>,
    /// The `initial` keywords of blocks that do nothing but check.
    pub checking_blocks: Vec<usize>,
    /// The `initial` blocks that synthesis does not see, and that serve no assertion beside them.
    pub unsynthesised_blocks: Vec<Range<usize>>,
    /// Whether an `initial` block both checks and assigns.
    pub has_mixed_block: bool,
    /// Calls of `$error` and `$fatal` in `always` blocks.
    pub error_calls: Vec<&'t Token>,
}

/// A module or an interface.
pub struct Module<'t> {
    pub name: &'t Token,
    /// From its keyword to its last token.
    pub range: Range<usize>,
    /// From after its header to before its closing keyword.
    pub body: Range<usize>,
}

#[derive(Default)]
pub struct Scope<'t> {
    pub parent: Option<usize>,
    pub declarations: Vec<Declaration<'t>>,
    /// The event of `default clocking`.
    pub clock: Option<&'t [Token]>,
    /// The condition of `default disable iff`.
    pub disable: Option<&'t [Token]>,
}

/// A named property or sequence.
pub struct Declaration<'t> {
    pub name: &'t Token,
    pub formals: &'t [Token],
    pub body: &'t [Token],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Process {
    Always,
    Initial,
    Function,
    Task,
}

/// What surrounds an item or a statement.
#[derive(Clone, Copy, Default)]
pub struct Context {
    pub module: Option<usize>,
    pub scope: usize,
    pub process: Option<Process>,
    /// The position at which that process begins.
    pub procedure: usize,
    /// How many edges that process waits for. All but one are asynchronous resets.
    pub edges: usize,
    /// The innermost one.
    pub arm: Option<usize>,
    /// Whether elaboration may rightly leave it out.
    pub conditional: bool,
    /// Whether one instance of its scope may hold several copies.
    pub repeated: bool,
    /// Whether it is the whole body of an `if`, a loop or a case item.
    pub alone: bool,
}

/// One of the alternatives of an `if` or a `case`.
pub struct Arm {
    /// The position of the `if` or the `case`.
    pub choice: usize,
    pub parent: Option<usize>,
}

/// A `for` loop in a procedure.
pub struct Loop<'t> {
    /// What its parentheses enclose.
    pub header: &'t [Token],
    pub body: Range<usize>,
    pub context: Context,
}

impl<'t> Loop<'t> {
    pub fn counter(&self) -> Option<&'t Token> {
        sides(self.header)?.0.last()
    }
}

/// An ordinary statement or declaration without its `;`, or the condition of a branch.
pub struct Step<'t> {
    pub position: usize,
    /// At least one.
    pub tokens: &'t [Token],
    pub context: Context,
}

/// An `assert`, `assume` or `cover`.
pub struct Statement<'t> {
    /// With its label and action block.
    pub range: Range<usize>,
    pub label: Option<&'t Token>,
    pub keyword: &'t Token,
    pub verb: Verb,
    pub concurrent: bool,
    /// What its parentheses enclose.
    pub body: &'t [Token],
    pub context: Context,
}

pub struct Bind<'t> {
    pub range: Range<usize>,
    pub target: &'t Token,
    /// The instantiation, if the target is a bare name.
    pub instance: Option<&'t [Token]>,
    pub context: Context,
}

impl<'t> Outline<'t> {
    pub fn module_named(&self, name: &str) -> Option<usize> {
        self.modules.iter().position(|module| module.name.is(name))
    }

    /// Those of the procedure that begins at a position.
    pub fn steps_of(&self, procedure: usize) -> &[Step<'t>] {
        let rest = &self.steps[self.steps.partition_point(|it| it.position < procedure)..];
        &rest[..rest.partition_point(|it| it.context.procedure == procedure)]
    }

    /// Whether two places are in different arms of one choice.
    pub fn are_exclusive(&self, one: Context, other: Context) -> bool {
        let arms =
            |context: Context| std::iter::successors(context.arm, |&it| self.arms[it].parent);
        let rivals = |a: usize, b: usize| a != b && self.arms[a].choice == self.arms[b].choice;
        arms(one).any(|a| arms(other).any(|b| rivals(a, b)))
    }

    /// A scope and those around it, innermost first.
    pub fn enclosing(&self, scope: usize) -> impl Iterator<Item = &Scope<'t>> {
        std::iter::successors(Some(&self.scopes[scope]), |scope| {
            scope.parent.map(|parent| &self.scopes[parent])
        })
    }
}
