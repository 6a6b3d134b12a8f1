//! CaDiCaL, behind our literals and our way of pausing and stopping.
//!
//! Invariant: an interrupted call is never read as an answer.
//!
//! Biere et al., "CaDiCaL 2.0", CAV 2024.

use cadical_sys::{CaDiCal, Status, Terminator};

use super::Literal;
use crate::control::{Control, Stopped};

pub struct Cadical {
    solver: CaDiCal,
    control: Control,
}

impl Terminator for Control {
    fn terminated(&mut self) -> bool {
        self.checkpoint().is_err()
    }
}

impl Cadical {
    pub fn new(control: &Control) -> Self {
        let mut solver = CaDiCal::new();
        // Guessing whole assignments before each call wastes time on incremental problems.
        solver.set("lucky", 0);
        // Each new step of an unrolling brings back what inprocessing removed, and stable mode
        // suits satisfiable problems; on unrollings, each was measured to lose time.
        solver.set("inprocessing", 0);
        solver.set("stabilize", 0);
        solver.connect_terminator(control.clone());
        let control = control.clone();
        let mut cadical = Self { solver, control };
        cadical.new_variable();
        cadical.add_clause([Literal::TRUE]);
        cadical
    }

    pub fn new_variable(&mut self) -> Literal {
        Literal::positive(self.solver.declare_one_more_variable() as usize - 1)
    }

    pub fn add_clause(&mut self, clause: impl IntoIterator<Item = Literal>) {
        for literal in clause {
            self.solver.add(external(literal));
        }
        self.solver.add(0);
    }

    /// Whether there is a model with `assumptions`; `None` if `conflict_limit` is reached first.
    pub fn solve(
        &mut self,
        assumptions: &[Literal],
        conflict_limit: Option<i32>,
    ) -> Result<Option<bool>, Stopped> {
        self.control.checkpoint()?;
        for &literal in assumptions {
            self.solver.assume(external(literal));
        }
        if let Some(limit) = conflict_limit {
            self.solver.limit("conflicts", limit);
        }
        match self.solver.solve() {
            Status::SATISFIABLE => Ok(Some(true)),
            Status::UNSATISFIABLE => Ok(Some(false)),
            Status::UNKNOWN => self.control.checkpoint().map(|()| None),
        }
    }

    /// After a satisfiable call.
    pub fn holds(&mut self, literal: Literal) -> bool {
        let variable = external(literal).abs();
        (self.solver.val(variable) > 0) != literal.is_negated()
    }

    /// After an unsatisfiable call: whether its refutation used this assumption.
    pub fn is_in_core(&mut self, assumption: Literal) -> bool {
        self.solver.failed(external(assumption))
    }
}

fn external(literal: Literal) -> i32 {
    let number = literal.variable() as i32 + 1;
    if literal.is_negated() {
        -number
    } else {
        number
    }
}
