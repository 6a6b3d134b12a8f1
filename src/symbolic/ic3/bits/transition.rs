//! The transition relation as IC3 sees it: a formula, and the variables that cubes are made of.
//!
//! Invariant: a state variable is a latch, or a gate over latches alone whose initial value is
//! known. So a cube meets the initial states exactly when none of its literals is false in all. A
//! predicate's initial value may be unknown, and then a cube may only seem to meet them.
//!
//! Dureja et al., "IC3 with Internal Signals", FMCAD 2021.

use super::Cube;
use crate::circuit::{Circuit, Elimination, Encoding, initial_values};
use crate::sat::Literal;

pub(super) struct Transition {
    pub encoding: Encoding,
    pub constraints: Vec<Literal>,
    /// Literals of latches that hold initially.
    pub initial: Vec<Literal>,
    /// The state variables.
    pub state: Vec<Literal>,
    /// The variables of inputs and latches, with their initial values.
    pub leaves: Vec<(usize, Option<bool>)>,
    /// By variable: its place in `state`.
    positions: Vec<u32>,
    /// By property, where it is encoded.
    bad: Vec<Option<Literal>>,
    /// By variable: its value one step later, or invalid if it is no state variable.
    next: Vec<Literal>,
    /// By literal.
    is_false_initially: Vec<bool>,
}

impl Transition {
    pub fn new(
        circuit: &Circuit,
        properties: &[usize],
        internal_signals: bool,
        predicates: &[Literal],
    ) -> Self {
        let latches = circuit.state(properties.iter().copied());
        let latch = |signal: Literal| circuit.latch(signal.variable());
        let mut state: Vec<[Literal; 2]> = latches
            .iter()
            .filter_map(|&signal| Some([signal, latch(signal)?.next]))
            .collect();
        let encode = |graph, state: &[[Literal; 2]]| {
            let mut roots: Vec<Literal> = properties.iter().map(|&one| circuit.bad[one]).collect();
            roots.extend(&circuit.constraints);
            roots.extend(state.iter().flatten());
            Encoding::new(
                graph,
                &roots,
                |node| circuit.latch(node)?.init,
                Elimination::On,
            )
        };
        let values = initial_values(circuit);
        let mut encoding = encode(&circuit.graph, &state);
        if internal_signals || !predicates.is_empty() {
            let mut graph = circuit.graph.clone();
            let mut next = vec![None; graph.node_count()];
            state
                .iter()
                .for_each(|&[signal, later]| next[signal.variable()] = Some(later));
            for (node, operands) in circuit.graph.gates() {
                let later = operands.map(|one| Some(next[one.variable()]? ^ one.is_negated()));
                if let [Some(left), Some(right)] = later {
                    let (signal, later) = (Literal::positive(node), graph.and(left, right));
                    next[node] = Some(later);
                    if internal_signals
                        && values[node].is_some()
                        && encoding.literal(signal).is_some()
                    {
                        state.push([signal, later]);
                    }
                }
            }
            state.extend(
                predicates
                    .iter()
                    .filter_map(|&one| Some([one, next[one.variable()]?])),
            );
            encoding = encode(&graph, &state);
        }
        let count = encoding.formula.variable_count();
        let mut transition = Self {
            constraints: circuit
                .constraints
                .iter()
                .map(|&one| encoding.root(one))
                .collect(),
            initial: Vec::new(),
            state: Vec::new(),
            leaves: (1..)
                .zip(encoding.nodes())
                .filter(|&(_, node)| node < circuit.origins.len())
                .map(|(variable, node)| (variable, values[node]))
                .collect(),
            positions: vec![0; count],
            bad: circuit
                .bad
                .iter()
                .map(|&one| encoding.literal(one))
                .collect(),
            next: vec![Literal::INVALID; count],
            is_false_initially: vec![false; 2 * count],
            encoding,
        };
        for [signal, later] in state {
            let literal = transition.encoding.root(signal);
            transition.next[literal.variable()] = transition.encoding.root(later);
            transition.positions[literal.variable()] = transition.state.len() as u32;
            transition.state.push(literal);
            if let Some(value) = values[signal.variable()] {
                transition.is_false_initially[(literal ^ value).index()] = true;
                transition
                    .initial
                    .extend(latch(signal).map(|_| literal ^ !value));
            }
        }
        transition
    }

    pub fn variable_count(&self) -> usize {
        self.next.len()
    }

    pub fn bad(&self, property: usize) -> Literal {
        self.bad[property].expect("the job's properties are encoded")
    }

    #[inline]
    pub fn is_state(&self, literal: Literal) -> bool {
        self.next[literal.variable()] != Literal::INVALID
    }

    #[inline]
    pub fn next(&self, literal: Literal) -> Literal {
        literal.through(&self.next)
    }

    pub fn next_of(&self, cube: &[Literal]) -> Vec<Literal> {
        cube.iter().map(|&literal| self.next(literal)).collect()
    }

    #[inline]
    pub fn is_false_initially(&self, literal: Literal) -> bool {
        self.is_false_initially[literal.index()]
    }

    #[inline]
    pub fn position(&self, literal: Literal) -> usize {
        self.positions[literal.variable()] as usize
    }

    pub fn meets_initial(&self, cube: &[Literal]) -> bool {
        !cube.iter().any(|&literal| self.is_false_initially(literal))
    }

    /// The negation of a clause of the circuit's signals, if they are all state variables here.
    pub fn cube_excluded_by(&self, clause: &[Literal]) -> Option<Cube> {
        let literal = |&signal: &Literal| {
            self.encoding
                .literal(!signal)
                .filter(|&one| self.is_state(one))
        };
        let mut cube: Cube = clause.iter().map(literal).collect::<Option<_>>()?;
        cube.sort_unstable();
        Some(cube)
    }
}
