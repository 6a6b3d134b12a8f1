//! The current partial assignment, in the order in which it was made.
//!
//! Invariant: a reason's literals are false, and were assigned before the literal they imply.

use super::Literal;
use super::clauses::{ClauseId, Clauses};
use super::formula::Pair;

pub(super) const TRUE: i8 = 1;
pub(super) const UNASSIGNED: i8 = 0;
pub(super) const FALSE: i8 = -1;

/// Why a literal holds: the rest of a short clause, a stored clause, or a decision.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Reason(pub Pair);

impl Reason {
    pub const DECISION: Self = Self([Literal::FALSE; 2]);

    /// The implied literal is the first of `clause`.
    #[inline]
    pub fn stored(clause: ClauseId) -> Self {
        Self([Literal(clause.0), Literal::INVALID])
    }

    #[inline]
    pub fn clause(self) -> Option<ClauseId> {
        (self.0[1] == Literal::INVALID).then_some(ClauseId(self.0[0].0))
    }

    #[inline]
    pub fn literals<'a>(&'a self, clauses: &'a Clauses) -> &'a [Literal] {
        match self.clause() {
            Some(clause) => &clauses.literals(clause)[1..],
            None => &self.0,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Cause {
    pub level: u32,
    pub reason: Reason,
}

#[derive(Clone)]
pub(super) struct Trail {
    values: Vec<i8>,
    causes: Vec<Cause>,
    /// By variable: whether it was false when last assigned.
    was_false: Vec<bool>,
    pub literals: Vec<Literal>,
    level_starts: Vec<u32>,
    /// The literals before this position have been propagated.
    pub head: usize,
}

impl Trail {
    pub fn new(variable_count: usize) -> Self {
        let cause = Cause {
            level: 0,
            reason: Reason::DECISION,
        };
        let mut trail = Self {
            values: vec![UNASSIGNED; 2 * variable_count],
            causes: vec![cause; variable_count],
            was_false: vec![true; variable_count],
            literals: Vec::new(),
            level_starts: Vec::new(),
            head: 0,
        };
        trail.assign(Literal::TRUE, Reason::DECISION);
        trail
    }

    #[inline]
    pub fn value(&self, literal: Literal) -> i8 {
        self.values[literal.index()]
    }

    #[inline]
    pub fn cause(&self, literal: Literal) -> &Cause {
        &self.causes[literal.variable()]
    }

    /// The literal of `variable` that held last.
    #[inline]
    pub fn phase(&self, variable: usize) -> Literal {
        Literal::positive(variable) ^ self.was_false[variable]
    }

    #[inline]
    pub fn level(&self) -> usize {
        self.level_starts.len()
    }

    #[inline]
    pub fn open_level(&mut self) {
        self.level_starts.push(self.literals.len() as u32);
    }

    #[inline]
    pub fn assign(&mut self, literal: Literal, reason: Reason) {
        self.values[literal.index()] = TRUE;
        self.values[(!literal).index()] = FALSE;
        let level = self.level() as u32;
        self.causes[literal.variable()] = Cause { level, reason };
        self.literals.push(literal);
    }

    /// Undoes all levels above `level`, passing each freed variable to `freed`.
    #[inline]
    pub fn backtrack(&mut self, level: usize, mut freed: impl FnMut(usize)) {
        let Some(&start) = self.level_starts.get(level) else {
            return;
        };
        for &literal in &self.literals[start as usize..] {
            let variable = literal.variable();
            self.values[2 * variable..2 * variable + 2].fill(UNASSIGNED);
            self.was_false[variable] = literal.is_negated();
            freed(variable);
        }
        self.literals.truncate(start as usize);
        self.level_starts.truncate(level);
        self.head = start as usize;
    }

    /// Frees a literal of level 0 from which nothing was implied.
    pub fn retract(&mut self, literal: Literal) {
        self.values[literal.index()] = UNASSIGNED;
        self.values[(!literal).index()] = UNASSIGNED;
        if let Some(position) = self.literals.iter().rposition(|&other| other == literal) {
            self.literals.remove(position);
            self.head -= usize::from(position < self.head);
        }
    }
}
