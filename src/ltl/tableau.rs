//! From a formula to a generalised Büchi automaton with acceptance on its edges.
//!
//! A state is a set of formulas that is closed under taking what they require at once. An edge that
//! puts an `until` off is pending on it. (Couvreur, "On-the-fly verification of linear temporal
//! logic", FM 1999; edges are pruned as by Gastin and Oddoux, CAV 2001.)

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::TranslationError;
use super::cube::Cube;
use super::formula::{Formula, Formulas, Mode, Node};
use super::graph::{Edge, Graph, Numbering, prune};

const MAX_STATES: usize = 1 << 14;
const MAX_MOVES: usize = 1 << 14;
const MAX_UNTILS: usize = 64;

type Obligations = BTreeSet<Formula>;
type Move = Edge<Obligations>;
type Moves = Result<Vec<Move>, TranslationError>;

struct Tableau<'formulas> {
    formulas: &'formulas Formulas,
    untils: Numbering<Formula>,
    expansions: FxHashMap<Formula, Rc<[Move]>>,
}

pub(super) fn build(formulas: &Formulas, root: Formula) -> Result<Graph, TranslationError> {
    let mut tableau = Tableau {
        formulas,
        untils: Numbering::default(),
        expansions: FxHashMap::default(),
    };
    let mut states = Numbering::default();
    states.number(tableau.closure(root));
    let mut graph = Graph::default();
    while let Some(state) = states.items.get(graph.edges.len()) {
        if states.items.len() > MAX_STATES {
            let limit = "states in its automaton";
            return Err(TranslationError::TooLarge(MAX_STATES, limit));
        }
        let mut moves = vec![Move::default()];
        let mut expanded = Obligations::new();
        // A formula comes after its parts, so this meets it before those that it requires.
        for &formula in state.iter().rev() {
            if !expanded.contains(&formula) {
                moves = product(&moves, &tableau.expand(formula)?)?;
                expanded.extend(tableau.closure(formula));
            }
        }
        let edges = moves.into_iter().map(|step| Edge {
            label: step.label,
            pending: step.pending,
            target: states.number(step.target),
        });
        graph.edges.push(edges.collect());
    }
    Ok(graph)
}

impl Tableau<'_> {
    fn closure(&self, formula: Formula) -> Obligations {
        let (mut closure, mut pending) = (Obligations::new(), vec![formula]);
        while let Some(formula) = pending.pop() {
            match self.formulas.node(formula) {
                Node::Constant(true) => {}
                Node::Junction(Mode::All, left, right) => pending.extend([left, right]),
                Node::Span(Mode::All, _, right) if closure.insert(formula) => pending.push(right),
                _ => drop(closure.insert(formula)),
            }
        }
        closure
    }

    fn later(&self, formula: Formula, pending: u64) -> [Move; 1] {
        [Move {
            label: Cube::default(),
            pending,
            target: self.closure(formula),
        }]
    }

    /// The ways to satisfy a formula, by what must hold now and what from the next step on.
    fn expand(&mut self, formula: Formula) -> Result<Rc<[Move]>, TranslationError> {
        if let Some(moves) = self.expansions.get(&formula) {
            return Ok(moves.clone());
        }
        let moves: Rc<[Move]> = match self.formulas.node(formula) {
            Node::Constant(holds) => vec![Move::default(); holds.into()],
            Node::Literal(atom, sign) => vec![Move {
                label: Cube::literal(atom, sign),
                ..Move::default()
            }],
            Node::Next(operand) => self.later(operand, 0).into(),
            Node::Junction(Mode::All, left, right) => {
                product(&self.expand(left)?, &self.expand(right)?)?
            }
            Node::Junction(Mode::Some, left, right) => {
                union(&self.expand(left)?, &self.expand(right)?)?
            }
            Node::Span(Mode::All, left, right) => {
                let ends_or_goes_on = union(&self.expand(left)?, &self.later(formula, 0))?;
                product(&self.expand(right)?, &ends_or_goes_on)?
            }
            Node::Span(Mode::Some, left, right) => {
                let until = self.untils.number(formula);
                if until == MAX_UNTILS {
                    return Err(TranslationError::TooLarge(MAX_UNTILS, "eventualities"));
                }
                let goes_on = product(&self.expand(left)?, &self.later(formula, 1 << until))?;
                union(&self.expand(right)?, &goes_on)?
            }
        }
        .into();
        self.expansions.insert(formula, moves.clone());
        Ok(moves)
    }
}

fn union(left: &[Move], right: &[Move]) -> Moves {
    simplified(left.iter().chain(right).cloned())
}

fn product(left: &[Move], right: &[Move]) -> Moves {
    let pairs = left
        .iter()
        .flat_map(|first| right.iter().map(move |second| (first, second)));
    simplified(pairs.filter_map(|(first, second)| {
        Some(Move {
            label: first.label.and(second.label)?,
            pending: first.pending | second.pending,
            target: &first.target | &second.target,
        })
    }))
}

fn simplified(moves: impl Iterator<Item = Move>) -> Moves {
    let mut moves: Vec<Move> = moves.take(MAX_MOVES + 1).collect();
    if moves.len() > MAX_MOVES {
        let limit = "edges from one state of its automaton";
        return Err(TranslationError::TooLarge(MAX_MOVES, limit));
    }
    prune(&mut moves, |better, worse| better.is_subset(worse));
    Ok(moves)
}
