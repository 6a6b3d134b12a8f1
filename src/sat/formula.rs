//! CNF that is still a circuit, shared read-only by all the solvers that work on it.
//!
//! Invariant: a variable is a leaf or a gate. A gate's clauses mention only earlier variables and
//! define it as a total function of them, so any assignment to the leaves extends to the gates.
//!
//! Su et al., "Deeply Optimizing the SAT Solver for the IC3 Algorithm", CAV 2025.

use std::ops::Range;

use super::domain::Cones;
use super::{Literal, Rows};

/// The rest of a clause of two or three literals, the greater first; a missing one is false.
pub(super) type Pair = [Literal; 2];

pub struct Formula {
    /// By literal, where its demands start.
    first_demand: Vec<u32>,
    /// Clauses over fan-ins, one of whose literals must hold when the gate's literal does.
    demands: Rows<Literal>,
    /// By literal: the short clauses in which it is false.
    pub(super) short: Rows<Pair>,
    pub(super) long: Rows<Literal>,
    pub(super) fan_ins: Rows<u32>,
    /// By literal: whether it holds when nothing else is asked of its variable.
    pub(super) is_default: Vec<bool>,
    pub(super) cones: Cones,
}

impl Formula {
    pub fn variable_count(&self) -> usize {
        self.fan_ins.count()
    }

    #[inline]
    pub fn is_leaf(&self, variable: usize) -> bool {
        self.fan_ins.row(variable).is_empty()
    }

    /// Computes the gates from the leaves, in 64 assignments at once.
    pub fn evaluate(&self, values: &mut [u64]) {
        for variable in (0..values.len()).filter(|&variable| !self.is_leaf(variable)) {
            let holds = |demand| {
                self.demand(demand)
                    .iter()
                    .fold(0, |any, one| any | one.lanes(values))
            };
            let demands = self.demands_of(Literal::positive(variable));
            values[variable] = demands.fold(u64::MAX, |all, demand| all & holds(demand));
        }
    }

    /// The leaf that guards a solver's temporary clause.
    pub(super) fn activation(&self) -> Literal {
        Literal::positive(self.variable_count() - 1)
    }

    #[inline]
    pub(super) fn demands_of(&self, literal: Literal) -> Range<usize> {
        self.first_demand[literal.index()] as usize..self.first_demand[literal.index() + 1] as usize
    }

    #[inline]
    pub(super) fn demand(&self, index: usize) -> &[Literal] {
        self.demands.row(index)
    }
}

pub struct FormulaBuilder {
    formula: Formula,
    short: Vec<(u32, Pair)>,
}

impl Default for FormulaBuilder {
    fn default() -> Self {
        let mut builder = Self {
            formula: Formula {
                first_demand: vec![0],
                demands: Rows::default(),
                short: Rows::default(),
                long: Rows::default(),
                fan_ins: Rows::default(),
                is_default: Vec::new(),
                cones: Cones::new(0),
            },
            short: Vec::new(),
        };
        builder.leaf(None);
        builder
    }
}

impl FormulaBuilder {
    /// A free variable. Solvers are fastest when most added clauses hold under the defaults.
    pub fn leaf(&mut self, default: Option<bool>) -> Literal {
        let formula = &mut self.formula;
        let demand_count = formula.demands.count() as u32;
        formula.first_demand.extend([demand_count; 2]);
        formula
            .is_default
            .extend([default == Some(true), default == Some(false)]);
        formula.fan_ins.push([]);
        Literal::positive(formula.variable_count() - 1)
    }

    /// A gate, given as CNF for its function and CNF for the negation. No clause is empty or
    /// repeats a variable.
    pub fn gate<Clause: IntoIterator<Item = Literal>>(
        &mut self,
        sides: [impl IntoIterator<Item = Clause>; 2],
    ) -> Literal {
        let formula = &mut self.formula;
        let gate = Literal::positive(formula.variable_count());
        let mut fan_ins = Vec::new();
        for (clauses, own) in sides.into_iter().zip([gate, !gate]) {
            for clause in clauses {
                formula.demands.push(clause);
                let clause = formula.demands.row(formula.demands.count() - 1);
                fan_ins.extend(clause.iter().map(|literal| literal.variable() as u32));
                match *clause {
                    [only] => self.short.extend([
                        (own.0, [only, Literal::FALSE]),
                        ((!only).0, [!own, Literal::FALSE]),
                    ]),
                    [left, right] => self.short.extend([
                        (own.0, [left.max(right), left.min(right)]),
                        ((!left).0, [!own, right]),
                        ((!right).0, [!own, left]),
                    ]),
                    _ => formula.long.push([!own].iter().chain(clause).copied()),
                }
            }
            formula.first_demand.push(formula.demands.count() as u32);
        }
        fan_ins.sort_unstable();
        fan_ins.dedup();
        formula.fan_ins.push(fan_ins);
        formula.is_default.extend([false; 2]);
        gate
    }

    pub fn finish(mut self) -> Formula {
        self.leaf(None);
        let count = self.formula.variable_count();
        Formula {
            short: Rows::grouped(2 * count, &self.short),
            cones: Cones::new(count),
            ..self.formula
        }
    }
}
