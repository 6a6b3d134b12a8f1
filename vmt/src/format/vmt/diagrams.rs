//! Decides whether the conditions of a case split exclude each other and cover all cases, with
//! binary decision diagrams (Bryant, 1986).
//!
//! A condition is abstracted to a formula over independent atoms, except that comparisons of one
//! term with different constants exclude each other. Every real valuation is one of the atoms, so
//! what is valid here is valid. All work is counted, and past a limit there is no answer.

use rustc_hash::FxHashMap;

use super::literal::{Literal, comparison, single_bit, unwrap};
use crate::{Operator, Sort, Term, Terms};

/// A formula with more leaves than this is one atom, which also bounds the recursion into it.
const MAX_LEAVES: usize = 128;

/// The steps that one operation may take, which bound its recursion too.
const MAX_STEPS: usize = 1024;

/// The steps that all operations together may take, for each term in the arena.
const STEPS_PER_TERM: usize = 32;

/// A Boolean function. Equal functions are equal handles.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Diagram(usize);

pub(super) const FALSE: Diagram = Diagram(0);
pub(super) const TRUE: Diagram = Diagram(1);

/// Later atoms are nearer the root, so that extending a chain of cases takes constant work.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    atom: usize,
    children: [Diagram; 2],
}

pub(super) struct Diagrams {
    nodes: Vec<Node>,
    unique: FxHashMap<Node, Diagram>,
    computed: FxHashMap<[Diagram; 3], Diagram>,
    of_terms: FxHashMap<Term, Diagram>,
    /// By a term and a constant.
    of_comparisons: FxHashMap<(Term, Term), Diagram>,
    /// By a lesser and a greater term.
    of_orders: FxHashMap<(Term, Term), Diagram>,
    /// For a term, how many constants it has been compared with, and when it equals none of them.
    remainders: FxHashMap<Term, (u64, Diagram)>,
    /// For each term, by index, whether it is looked into.
    is_formula: Vec<bool>,
    budget: usize,
}

impl Diagrams {
    pub(super) fn new(terms: &Terms) -> Diagrams {
        use Operator::{And, Equal, Ite, Or, Xor};
        let (mut leaves, mut is_formula) = (Vec::<usize>::new(), Vec::new());
        for term in terms.iter() {
            let (operator, operands) = (terms.operator(term), terms.operands(term));
            let sum = operands.iter().map(|operand| leaves[operand.index()]).sum();
            let is_connective = matches!(operator, And | Or | Xor | Equal | Ite)
                && operands
                    .iter()
                    .all(|&operand| terms.sort(operand) == Sort::Bool);
            is_formula.push(is_connective && sum <= MAX_LEAVES);
            leaves.push(match unwrap(terms, term) {
                Some((inner, _)) => leaves[inner.index()],
                None if is_formula[term.index()] => sum,
                None => 1,
            });
        }
        Diagrams {
            nodes: [FALSE, TRUE]
                .map(|leaf| Node {
                    atom: 0,
                    children: [leaf; 2],
                })
                .into(),
            unique: FxHashMap::default(),
            computed: FxHashMap::default(),
            of_terms: FxHashMap::default(),
            of_comparisons: FxHashMap::default(),
            of_orders: FxHashMap::default(),
            remainders: FxHashMap::default(),
            is_formula,
            budget: STEPS_PER_TERM * terms.len() + 16 * MAX_STEPS,
        }
    }

    pub(super) fn and(&mut self, left: Diagram, right: Diagram) -> Option<Diagram> {
        self.ite([left, right, FALSE])
    }

    pub(super) fn and_not(&mut self, left: Diagram, right: Diagram) -> Option<Diagram> {
        self.ite([right, FALSE, left])
    }

    /// The function of a literal whose term is older than these diagrams.
    pub(super) fn of(&mut self, terms: &Terms, literal: Literal) -> Option<Diagram> {
        let diagram = match self.of_terms.get(&literal.term) {
            Some(&diagram) => diagram,
            None => self.translate(terms, literal.term)?,
        };
        self.of_terms.insert(literal.term, diagram);
        if literal.is_positive {
            Some(diagram)
        } else {
            self.and_not(TRUE, diagram)
        }
    }

    fn translate(&mut self, terms: &Terms, term: Term) -> Option<Diagram> {
        if let Some(bit) = single_bit(terms, term) {
            return Some(if bit { TRUE } else { FALSE });
        } else if let Some((compared, constant)) = comparison(terms, term) {
            return self.compare(terms, compared, constant);
        } else if let operator @ (Operator::Less | Operator::LessOrEqual) = terms.operator(term) {
            return self.order(operator, terms.operands(term));
        } else if !self.is_formula[term.index()] {
            return Some(self.atom());
        }
        let mut operand = |position: usize, is_positive| {
            self.of(
                terms,
                Literal::new(terms, terms.operands(term)[position], is_positive),
            )
        };
        let operands = match terms.operator(term) {
            Operator::And => [operand(0, true)?, operand(1, true)?, FALSE],
            Operator::Or => [operand(0, true)?, TRUE, operand(1, true)?],
            Operator::Xor => [operand(0, true)?, operand(1, false)?, operand(1, true)?],
            Operator::Equal => [operand(0, true)?, operand(1, true)?, operand(1, false)?],
            _ => [operand(0, true)?, operand(1, true)?, operand(2, true)?],
        };
        self.ite(operands)
    }

    /// Each new constant takes a share of the valuations left over, and the last takes them all.
    fn compare(&mut self, terms: &Terms, term: Term, constant: Term) -> Option<Diagram> {
        if let Some(&diagram) = self.of_comparisons.get(&(term, constant)) {
            return Some(diagram);
        }
        let (count, rest) = self.remainders.get(&term).copied().unwrap_or((0, TRUE));
        let size = terms
            .sort(term)
            .width()
            .and_then(|width| 1u64.checked_shl(width));
        let share = if size == Some(count + 1) {
            TRUE
        } else {
            self.atom()
        };
        let (diagram, rest) = (self.and(rest, share)?, self.and_not(rest, share)?);
        self.remainders.insert(term, (count + 1, rest));
        self.of_comparisons.insert((term, constant), diagram);
        Some(diagram)
    }

    /// `a <= b` is the negation of `b < a`.
    fn order(&mut self, operator: Operator, operands: &[Term]) -> Option<Diagram> {
        let is_strict = operator == Operator::Less;
        let key = if is_strict {
            (operands[0], operands[1])
        } else {
            (operands[1], operands[0])
        };
        let less = self
            .of_orders
            .get(&key)
            .copied()
            .unwrap_or_else(|| self.atom());
        self.of_orders.insert(key, less);
        if is_strict {
            Some(less)
        } else {
            self.and_not(TRUE, less)
        }
    }

    fn atom(&mut self) -> Diagram {
        self.node(Node {
            atom: self.nodes.len(),
            children: [FALSE, TRUE],
        })
    }

    fn node(&mut self, node: Node) -> Diagram {
        if node.children[0] == node.children[1] {
            return node.children[0];
        }
        *self.unique.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            Diagram(self.nodes.len() - 1)
        })
    }

    fn ite(&mut self, operands: [Diagram; 3]) -> Option<Diagram> {
        let granted = self.budget.min(MAX_STEPS);
        let mut steps = granted;
        let result = self.expand(operands, &mut steps);
        self.budget -= granted - steps;
        result
    }

    fn expand(&mut self, operands: [Diagram; 3], steps: &mut usize) -> Option<Diagram> {
        match operands {
            [TRUE, result, _] | [FALSE, _, result] | [result, TRUE, FALSE] => return Some(result),
            [_, then, otherwise] if then == otherwise => return Some(then),
            _ if self.computed.contains_key(&operands) => return Some(self.computed[&operands]),
            _ => *steps = steps.checked_sub(1)?,
        }
        let atom = operands
            .iter()
            .map(|operand| self.nodes[operand.0].atom)
            .max()?;
        let mut children = [FALSE; 2];
        for (side, child) in children.iter_mut().enumerate() {
            let cofactors = operands.map(|operand| match self.nodes[operand.0] {
                node if node.atom == atom => node.children[side],
                _ => operand,
            });
            *child = self.expand(cofactors, steps)?;
        }
        let result = self.node(Node { atom, children });
        self.computed.insert(operands, result);
        Some(result)
    }
}
