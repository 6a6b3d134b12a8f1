//! CaDiCaL over a growing graph: callers speak of signals, and cones are encoded when first used.
//!
//! Invariant: a node that has a literal is defined, in both polarities, by clauses in the solver.

use super::Graph;
use super::gates::{Definition, Elimination, define};
use crate::control::{Control, Stopped};
use crate::sat::{Cadical, Literal};

pub struct Prover {
    pub graph: Graph,
    solver: Cadical,
    /// By node.
    literals: Vec<Option<Literal>>,
    elimination: Elimination,
    /// The last call assumed false, and never reached the solver.
    is_trivially_false: bool,
}

impl Prover {
    pub fn new(control: &Control, elimination: Elimination) -> Self {
        Self {
            graph: Graph::default(),
            solver: Cadical::new(control),
            literals: vec![Some(Literal::FALSE)],
            elimination,
            is_trivially_false: false,
        }
    }

    /// Encodes the cones of `roots` together, which gives fewer variables than one by one.
    pub fn encode(&mut self, roots: &[Literal]) {
        self.literals.resize(self.graph.node_count(), None);
        let is_encoded = |node: usize| self.literals[node].is_some();
        if roots.iter().all(|root| is_encoded(root.variable())) {
            return;
        }
        let entries = define(&self.graph, roots, is_encoded, self.elimination);
        let mut images = vec![Literal::FALSE; entries.len()];
        for (position, entry) in entries.iter().enumerate() {
            if matches!(entry.definition, Definition::Absorbed) {
                continue;
            }
            let own = *self.literals[entry.node].get_or_insert_with(|| self.solver.new_variable());
            images[position] = own;
            if let Definition::Gate([on, off]) = &entry.definition {
                for (clauses, guard) in [(on, !own), (off, own)] {
                    for clause in clauses {
                        let clause = clause.iter().map(|literal| literal.through(&images));
                        self.solver.add_clause(clause.chain([guard]));
                    }
                }
            }
        }
    }

    pub fn add_clause(&mut self, signals: &[Literal]) {
        if !signals.contains(&Literal::TRUE) {
            let clause = self.literals_of(signals);
            self.solver.add_clause(clause);
        }
    }

    /// Makes each of `signals` true for good.
    pub fn assert_all(&mut self, signals: &[Literal]) {
        for literal in self.literals_of(signals) {
            self.solver.add_clause([literal]);
        }
    }

    /// Makes two signals equal for good.
    pub fn assert_equal(&mut self, [left, right]: [Literal; 2]) {
        self.add_clause(&[left, !right]);
        self.add_clause(&[!left, right]);
    }

    /// Whether `assumptions` can all be true.
    pub fn solve(&mut self, assumptions: &[Literal]) -> Result<bool, Stopped> {
        let answer = self.solve_within(assumptions, None)?;
        Ok(answer.expect("only a limit or a stop ends a call early"))
    }

    pub fn solve_within(
        &mut self,
        assumptions: &[Literal],
        conflict_limit: Option<i32>,
    ) -> Result<Option<bool>, Stopped> {
        self.is_trivially_false = assumptions.contains(&Literal::FALSE);
        if self.is_trivially_false {
            return Ok(Some(false));
        }
        let assumptions = self.literals_of(assumptions);
        self.solver.solve(&assumptions, conflict_limit)
    }

    /// After a satisfiable call: the value of a signal, if it has a variable.
    pub fn value(&mut self, signal: Literal) -> Option<bool> {
        self.literal(signal)
            .map(|literal| self.solver.holds(literal))
    }

    /// After an unsatisfiable call: whether its refutation used this assumption.
    pub fn is_in_core(&mut self, assumption: Literal) -> bool {
        if self.is_trivially_false {
            return assumption == Literal::FALSE;
        }
        self.literal(assumption)
            .is_some_and(|literal| self.solver.is_in_core(literal))
    }

    fn literal(&self, signal: Literal) -> Option<Literal> {
        Some((*self.literals.get(signal.variable())?)? ^ signal.is_negated())
    }

    fn literals_of(&mut self, signals: &[Literal]) -> Vec<Literal> {
        self.encode(signals);
        let literal = |&signal: &Literal| self.literal(signal).expect("roots are encoded");
        signals.iter().map(literal).collect()
    }
}
