//! Conflict analysis: minimised first-UIP clauses, and the assumptions behind a refutation.
//!
//! Invariant: no variable is marked between calls.
//!
//! Sörensson and Biere, "Minimizing Learned Clauses", SAT 2009.

use super::Literal;
use super::activity::Activity;
use super::clauses::Clauses;
use super::propagate::Conflict;
use super::trail::{Reason, Trail};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    None,
    /// In the learnt clause, or implied by its literals.
    Covered,
    NotCovered,
}

#[derive(Clone)]
pub(super) struct Analysis {
    marks: Vec<Mark>,
    marked: Vec<Literal>,
    path: Vec<(Literal, usize)>,
    /// The asserting literal, then one of the level to go back to, then the rest.
    pub learnt: Vec<Literal>,
    /// The assumptions that the last refutation used, sorted.
    pub core: Vec<Literal>,
}

impl Analysis {
    pub fn new(variable_count: usize) -> Self {
        Self {
            marks: vec![Mark::None; variable_count],
            marked: Vec::new(),
            path: Vec::new(),
            learnt: Vec::new(),
            core: Vec::new(),
        }
    }

    /// Fills `learnt`, and returns the level at which it implies its first literal.
    pub fn learn(
        &mut self,
        conflict: Conflict,
        trail: &Trail,
        clauses: &mut Clauses,
        activity: &mut Activity,
        conflict_number: u32,
    ) -> usize {
        self.learnt.clear();
        self.learnt.push(Literal::FALSE);
        let mut open = self.meet(conflict.literal, trail, activity);
        let mut reason = conflict.reason;
        let mut position = trail.literals.len();
        loop {
            if let Some(clause) = reason.clause() {
                clauses.mark_use(clause, conflict_number);
            }
            for &literal in reason.literals(clauses) {
                open += self.meet(literal, trail, activity);
            }
            position -= 1;
            while self.marks[trail.literals[position].variable()] == Mark::None {
                position -= 1;
            }
            open -= 1;
            if open == 0 {
                break;
            }
            reason = trail.cause(trail.literals[position]).reason;
        }
        self.learnt[0] = !trail.literals[position];
        self.minimise(trail, clauses);
        self.unmark();
        let level_at = |at: usize| trail.cause(self.learnt[at]).level as usize;
        let Some(deepest) = (1..self.learnt.len()).max_by_key(|&at| level_at(at)) else {
            return 0;
        };
        let level = level_at(deepest);
        self.learnt.swap(1, deepest);
        level
    }

    /// Takes in a false literal, and returns 1 if it remains to be resolved away.
    #[inline]
    fn meet(&mut self, literal: Literal, trail: &Trail, activity: &mut Activity) -> usize {
        if !self.visit(literal, trail) {
            return 0;
        }
        activity.bump(literal.variable());
        if trail.cause(literal).level as usize == trail.level() {
            return 1;
        }
        self.learnt.push(literal);
        0
    }

    /// Marks an unmarked literal above level 0, and returns whether it did.
    #[inline]
    fn visit(&mut self, literal: Literal, trail: &Trail) -> bool {
        let is_new = self.marks[literal.variable()] == Mark::None && trail.cause(literal).level > 0;
        if is_new {
            self.mark(literal, Mark::Covered);
        }
        is_new
    }

    #[inline]
    fn mark(&mut self, literal: Literal, mark: Mark) {
        self.marks[literal.variable()] = mark;
        self.marked.push(literal);
    }

    fn unmark(&mut self) {
        for literal in self.marked.drain(..) {
            self.marks[literal.variable()] = Mark::None;
        }
    }

    fn minimise(&mut self, trail: &Trail, clauses: &Clauses) {
        let levels = (self.learnt[1..].iter()).fold(0, |all, &one| all | level_bit(one, trail));
        let mut kept = 1;
        for at in 1..self.learnt.len() {
            let literal = self.learnt[at];
            if !self.is_redundant(literal, levels, trail, clauses) {
                self.learnt[kept] = literal;
                kept += 1;
            }
        }
        self.learnt.truncate(kept);
    }

    fn is_redundant(
        &mut self,
        literal: Literal,
        levels: u64,
        trail: &Trail,
        clauses: &Clauses,
    ) -> bool {
        if trail.cause(literal).reason == Reason::DECISION {
            return false;
        }
        let (mut current, mut at) = (literal, 0);
        loop {
            let Some(&next) = trail.cause(current).reason.literals(clauses).get(at) else {
                let Some(parent) = self.path.pop() else {
                    return true;
                };
                self.mark(current, Mark::Covered);
                (current, at) = parent;
                continue;
            };
            at += 1;
            let (mark, cause) = (self.marks[next.variable()], trail.cause(next));
            if mark == Mark::Covered || cause.level == 0 {
                continue;
            }
            if mark == Mark::NotCovered
                || cause.reason == Reason::DECISION
                || levels & level_bit(next, trail) == 0
            {
                while let Some((parent, _)) = self.path.pop() {
                    self.mark(current, Mark::NotCovered);
                    current = parent;
                }
                return false;
            }
            self.path.push((current, at));
            (current, at) = (next, 0);
        }
    }

    /// Adds to `core` the decisions, all of them assumptions, that make `conflict` happen.
    pub fn find_core(&mut self, conflict: Conflict, trail: &Trail, clauses: &Clauses) {
        self.visit(conflict.literal, trail);
        for &literal in conflict.reason.literals(clauses) {
            self.visit(literal, trail);
        }
        let mut at = 0;
        while let Some(&literal) = self.marked.get(at) {
            at += 1;
            let reason = &trail.cause(literal).reason;
            if *reason == Reason::DECISION {
                self.core.push(!literal);
            }
            for &earlier in reason.literals(clauses) {
                self.visit(earlier, trail);
            }
        }
        self.unmark();
        self.core.sort_unstable();
    }
}

#[inline]
fn level_bit(literal: Literal, trail: &Trail) -> u64 {
    1 << (trail.cause(literal).level % 64)
}
