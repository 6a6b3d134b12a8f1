//! Formulas in negation normal form, simplified as they are built.
//!
//! Equal formulas are one handle. Each rule is written once for an operator and its dual. The rules
//! are those of Etessami and Holzmann (CONCUR 2000) and of Somenzi and Bloem (CAV 2000).

use rustc_hash::FxHashMap;
use vmt::{Operator, Sort, Temporal, Term, Terms};

use super::cube::Cube;
use super::{MAX_NESTING, TranslationError};

/// A Boolean combination with more connectives than this is one atom.
const LARGEST_OPENED: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Formula(usize);

/// Tells `or` and `until` from their duals, `and` and `release`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Mode {
    Some,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Constant(bool),
    Literal(usize, bool),
    Next(Formula),
    /// `or`, `and`
    Junction(Mode, Formula, Formula),
    /// `until`, `release`
    Span(Mode, Formula, Formula),
}

#[derive(Default)]
pub(super) struct Formulas {
    pub atoms: Vec<Term>,
    /// Each node, with whether it equals `F` of itself and whether it equals `G` of itself.
    nodes: Vec<(Node, [bool; 2])>,
    handles: FxHashMap<Node, Formula>,
    implications: FxHashMap<(Formula, Formula), bool>,
}

impl Mode {
    fn dual_if(self, condition: bool) -> Mode {
        match (self, condition) {
            (Mode::Some, false) | (Mode::All, true) => Mode::Some,
            _ => Mode::All,
        }
    }

    /// The left operand that makes a span `F` or `G`, which also absorbs a junction.
    fn extreme(self) -> Node {
        Node::Constant(self == Mode::Some)
    }
}

impl Formulas {
    pub fn node(&self, formula: Formula) -> Node {
        self.nodes[formula.0].0
    }

    /// Whether `F` (for `Some`) or `G` (for `All`) leaves the formula's meaning as it is.
    fn absorbs(&self, mode: Mode, formula: Formula) -> bool {
        self.nodes[formula.0].1[mode as usize]
    }

    fn add(&mut self, node: Node) -> Formula {
        let absorbs = [Mode::Some, Mode::All].map(|mode| match node {
            Node::Constant(_) => true,
            Node::Literal(..) => false,
            Node::Span(own, left, _) if own == mode => self.node(left) == mode.extreme(),
            Node::Next(operand) => self.absorbs(mode, operand),
            Node::Junction(_, left, right) | Node::Span(_, left, right) => {
                self.absorbs(mode, left) && self.absorbs(mode, right)
            }
        });
        *self.handles.entry(node).or_insert_with(|| {
            self.nodes.push((node, absorbs));
            Formula(self.nodes.len() - 1)
        })
    }

    /// A sufficient, syntactic test.
    fn implies(&mut self, premise: Formula, conclusion: Formula) -> bool {
        if let Some(&known) = self.implications.get(&(premise, conclusion)) {
            return known;
        }
        let nodes = (self.node(premise), self.node(conclusion));
        let mut implies = |premise, conclusion| self.implies(premise, conclusion);
        let result = premise == conclusion
            || match nodes {
                (Node::Constant(false), _) | (_, Node::Constant(true)) => true,
                (Node::Next(first), Node::Next(second)) => implies(first, second),
                (Node::Span(mode, a, b), Node::Span(other, c, d)) if mode == other => {
                    implies(a, c) && implies(b, d)
                }
                _ => false,
            }
            || match nodes.0 {
                Node::Junction(Mode::All, a, b) => implies(a, conclusion) || implies(b, conclusion),
                Node::Span(Mode::All, _, right) => implies(right, conclusion),
                Node::Junction(_, a, b) | Node::Span(_, a, b) => {
                    implies(a, conclusion) && implies(b, conclusion)
                }
                _ => false,
            }
            || match nodes.1 {
                Node::Junction(Mode::Some, a, b) => implies(premise, a) || implies(premise, b),
                Node::Span(Mode::Some, _, right) => implies(premise, right),
                Node::Junction(_, a, b) | Node::Span(_, a, b) => {
                    implies(premise, a) && implies(premise, b)
                }
                _ => false,
            };
        self.implications.insert((premise, conclusion), result);
        result
    }

    /// Whether `first` adds nothing to `second` in a junction.
    fn is_subsumed(&mut self, mode: Mode, first: Formula, second: Formula) -> bool {
        match mode {
            Mode::Some => self.implies(first, second),
            Mode::All => self.implies(second, first),
        }
    }

    fn next(&mut self, operand: Formula) -> Formula {
        if self.absorbs(Mode::Some, operand) && self.absorbs(Mode::All, operand) {
            return operand;
        }
        self.add(Node::Next(operand))
    }

    fn junction(&mut self, mode: Mode, left: Formula, right: Formula) -> Formula {
        if self.is_subsumed(mode, left, right) {
            return right;
        }
        if self.is_subsumed(mode, right, left) {
            return left;
        }
        match (self.node(left), self.node(right)) {
            (Node::Literal(first, _), Node::Literal(second, _)) if first == second => {
                self.add(mode.extreme())
            }
            (Node::Next(first), Node::Next(second)) => {
                let both = self.junction(mode, first, second);
                self.next(both)
            }
            (Node::Span(own, a, b), Node::Span(other, c, d)) if own == other => {
                // GF a | GF b is GF (a | b), and dually.
                let is_limit = own != mode
                    && self.node(a) == own.extreme()
                    && self.absorbs(mode, b)
                    && self.absorbs(mode, d);
                if a == c && (own == mode || is_limit) {
                    let right = self.junction(mode, b, d);
                    self.span(own, a, right)
                } else if b == d && own != mode {
                    let left = self.junction(mode, a, c);
                    self.span(own, left, b)
                } else {
                    self.add(Node::Junction(mode, left.min(right), left.max(right)))
                }
            }
            _ => self.add(Node::Junction(mode, left.min(right), left.max(right))),
        }
    }

    fn span(&mut self, mode: Mode, left: Formula, right: Formula) -> Formula {
        if self.absorbs(mode, right) || self.is_subsumed(mode, left, right) {
            return right;
        }
        let is_unary = self.node(left) == mode.extreme();
        match (self.node(left), self.node(right)) {
            (_, Node::Span(own, inner, _))
                if own == mode && self.is_subsumed(mode, left, inner) =>
            {
                right
            }
            (_, Node::Span(own, inner, goal))
                if own == mode && self.is_subsumed(mode, inner, left) =>
            {
                self.span(mode, left, goal)
            }
            (Node::Next(first), Node::Next(second)) => {
                let span = self.span(mode, first, second);
                self.next(span)
            }
            (_, Node::Next(operand)) if is_unary => {
                let span = self.span(mode, left, operand);
                self.next(span)
            }
            (Node::Literal(first, _), Node::Literal(second, _)) if first == second => {
                let extreme = self.add(mode.extreme());
                self.span(mode, extreme, right)
            }
            _ => self.add(Node::Span(mode, left, right)),
        }
    }

    /// The normal form of a term, whose atoms are added to `self.atoms`.
    pub fn import(&mut self, terms: &Terms, root: Term) -> Result<Formula, TranslationError> {
        let shapes = shapes(terms, root);
        if shapes[&root].depth > MAX_NESTING {
            return Err(TranslationError::TooLarge(MAX_NESTING, "nested operators"));
        }
        let mut import = Import {
            terms,
            shapes,
            done: FxHashMap::default(),
        };
        import.formula(self, root, true)
    }
}

#[derive(Clone, Copy)]
struct Shape {
    is_temporal: bool,
    connectives: usize,
    /// Zero for an atom.
    depth: usize,
}

fn shapes(terms: &Terms, root: Term) -> FxHashMap<Term, Shape> {
    let mut shapes: FxHashMap<Term, Shape> = FxHashMap::default();
    for term in terms.cone([root]) {
        let operands = terms.operands(term);
        let below = || operands.iter().map(|operand| shapes[operand]);
        let is_temporal = matches!(terms.operator(term), Operator::Temporal(_))
            || below().any(|shape| shape.is_temporal);
        let connectives = match is_connective(terms, term) {
            true => below().fold(1usize, |sum, shape| sum.saturating_add(shape.connectives)),
            false => 0,
        };
        let is_opened = is_temporal || (1..=LARGEST_OPENED).contains(&connectives);
        let depth = below().map(|shape| shape.depth + 1).max();
        let shape = Shape {
            is_temporal,
            connectives,
            depth: depth.filter(|_| is_opened).unwrap_or(0),
        };
        shapes.insert(term, shape);
    }
    shapes
}

pub(super) fn is_connective(terms: &Terms, term: Term) -> bool {
    use Operator::{And, Equal, Ite, Not, Or, Temporal, Xor};
    let is_boolean = |&operand: &Term| terms.sort(operand) == Sort::Bool;
    let operator = terms.operator(term);
    matches!(operator, Not | And | Or | Xor | Ite | Equal | Temporal(_))
        && terms.operands(term).iter().all(is_boolean)
}

struct Import<'terms> {
    terms: &'terms Terms,
    shapes: FxHashMap<Term, Shape>,
    done: FxHashMap<(Term, bool), Formula>,
}

impl Import<'_> {
    /// The normal form of a term if `sign` is true, and of its negation otherwise.
    fn formula(
        &mut self,
        formulas: &mut Formulas,
        term: Term,
        sign: bool,
    ) -> Result<Formula, TranslationError> {
        if let Some(&formula) = self.done.get(&(term, sign)) {
            return Ok(formula);
        }
        let formula = if let Some(value) = self.terms.value(term) {
            formulas.add(Node::Constant(value.bit(0) == sign))
        } else if self.shapes[&term].depth > 0 {
            self.compound(formulas, term, sign)?
        } else {
            let known = formulas.atoms.iter().position(|&atom| atom == term);
            let atom = known.unwrap_or_else(|| {
                formulas.atoms.push(term);
                formulas.atoms.len() - 1
            });
            if atom == Cube::MAX_ATOMS {
                return Err(TranslationError::TooLarge(Cube::MAX_ATOMS, "atoms"));
            }
            formulas.add(Node::Literal(atom, sign))
        };
        self.done.insert((term, sign), formula);
        Ok(formula)
    }

    fn compound(
        &mut self,
        formulas: &mut Formulas,
        term: Term,
        sign: bool,
    ) -> Result<Formula, TranslationError> {
        let terms = self.terms;
        let (operator, operands) = (terms.operator(term), terms.operands(term));
        let unsupported = || TranslationError::Unsupported(terms.describe_operator(operator));
        if !is_connective(terms, term) {
            return Err(unsupported());
        }
        let (some, all) = (Mode::Some.dual_if(!sign), Mode::All.dual_if(!sign));
        let mut operand = |position, sign| self.formula(formulas, operands[position], sign);
        let branches = match operator {
            Operator::Not => return operand(0, !sign),
            Operator::Ite => Some([operand(1, sign)?, operand(2, sign)?]),
            Operator::Equal => Some([operand(1, sign)?, operand(1, !sign)?]),
            Operator::Xor => Some([operand(1, !sign)?, operand(1, sign)?]),
            _ => None,
        };
        if let Some([then, otherwise]) = branches {
            let (holds, fails) = (operand(0, true)?, operand(0, false)?);
            let then = formulas.junction(Mode::All, holds, then);
            let otherwise = formulas.junction(Mode::All, fails, otherwise);
            return Ok(formulas.junction(Mode::Some, then, otherwise));
        }
        let (left, right) = (operand(0, sign)?, operand(operands.len() - 1, sign)?);
        Ok(match operator {
            Operator::And => formulas.junction(all, left, right),
            Operator::Or => formulas.junction(some, left, right),
            Operator::Temporal(Temporal::Next) => formulas.next(right),
            Operator::Temporal(Temporal::Until) => formulas.span(some, left, right),
            Operator::Temporal(Temporal::Release) => formulas.span(all, left, right),
            Operator::Temporal(Temporal::WeakUntil) => {
                let either = formulas.junction(some, left, right);
                formulas.span(all, right, either)
            }
            Operator::Temporal(unary @ (Temporal::Eventually | Temporal::Always)) => {
                let mode = some.dual_if(unary == Temporal::Always);
                let extreme = formulas.add(mode.extreme());
                formulas.span(mode, extreme, right)
            }
            _ => return Err(unsupported()),
        })
    }
}
