//! The CDCL search loop, for long runs of small incremental queries on one circuit.
//!
//! A query starts by justification, which settles most of them with a few conflicts. One that
//! resists goes on with VSIDS over its domain, and restarts.
//!
//! Invariant: whatever is learnt from the temporary clause contains the negated activation
//! literal, and is deleted after the query. Propagation at level 0 ignores the domain.
//!
//! Su et al., "Deeply Optimizing the SAT Solver for the IC3 Algorithm", CAV 2025.

use std::sync::Arc;

use super::activity::Activity;
use super::analysis::Analysis;
use super::clauses::{Clauses, Kind};
use super::domain::Domain;
use super::justification::{Justification, View};
use super::propagate::{Conflict, propagate};
use super::trail::{FALSE, Reason, TRUE, Trail, UNASSIGNED};
use super::{Formula, Literal};
use crate::control::{Control, Stopped};

/// A query goes over to VSIDS after this many conflicts.
const JUSTIFICATION_CONFLICTS: u64 = 10;
const FIRST_LEARNT_LIMIT: usize = 1000;
/// Conflicts between restarts, times the Luby sequence.
const RESTART_UNIT: u64 = 50;
/// Learnt clauses this short are never forgotten.
const ALWAYS_KEPT_LENGTH: usize = 3;

#[derive(Clone)]
pub struct Solver {
    formula: Arc<Formula>,
    control: Control,
    trail: Trail,
    clauses: Clauses,
    activity: Activity,
    analysis: Analysis,
    justification: Justification,
    /// The cones of the added clauses, which every query's domain includes.
    added_domain: Domain,
    domain: Domain,
    temporary: Vec<Literal>,
    scratch: Vec<Literal>,
    is_chosen: Vec<bool>,
    uses_vsids: bool,
    is_contradictory: bool,
    added_count: usize,
    learnt_limit: usize,
    conflicts: u32,
}

impl Solver {
    pub fn new(formula: Arc<Formula>, control: Control) -> Self {
        let count = formula.variable_count();
        let mut solver = Self {
            control,
            trail: Trail::new(count),
            clauses: Clauses::new(count),
            activity: Activity::new(count),
            analysis: Analysis::new(count),
            justification: Justification::new(count),
            added_domain: Domain::new(&formula),
            domain: Domain::new(&formula),
            temporary: Vec::new(),
            scratch: Vec::new(),
            is_chosen: vec![false; 2 * count],
            uses_vsids: false,
            is_contradictory: false,
            added_count: 0,
            learnt_limit: FIRST_LEARNT_LIMIT,
            conflicts: 0,
            formula: formula.clone(),
        };
        solver.added_domain.add(&formula, formula.activation());
        solver.added_domain.add(&formula, Literal::TRUE);
        for clause in formula.long.iter() {
            solver.attach(clause, Kind::Gate, 0);
        }
        solver
    }

    /// Adds a clause, which repeats no variable, for all later queries.
    pub fn add_clause(&mut self, clause: &[Literal]) {
        self.end_query();
        for &literal in clause {
            self.added_domain.add(&self.formula, literal);
        }
        self.attach(clause, Kind::Added, 0);
    }

    pub fn added_count(&self) -> usize {
        self.added_count
    }

    /// Drops the added clauses, so that fewer can take their place. What was learnt stays, so the
    /// caller must add clauses that imply the old ones before the next query.
    pub fn drop_added_clauses(&mut self) {
        self.end_query();
        self.collect_garbage(false, 0);
    }

    /// Whether the clauses, `assumptions` and the clause `temporary` (none if empty) have a model.
    pub fn solve(
        &mut self,
        assumptions: &[Literal],
        temporary: &[Literal],
    ) -> Result<bool, Stopped> {
        let answer = self.solve_within(assumptions, temporary, u64::MAX)?;
        Ok(answer.expect("no query has 2^64 conflicts"))
    }

    /// Like [`Self::solve`], but gives up with `None` after `conflict_limit` conflicts.
    pub fn solve_within(
        &mut self,
        assumptions: &[Literal],
        temporary: &[Literal],
        conflict_limit: u64,
    ) -> Result<Option<bool>, Stopped> {
        self.control.checkpoint()?;
        self.end_query();
        self.analysis.core.clear();
        self.tidy();
        self.domain.reset_to(&self.added_domain);
        for &literal in assumptions.iter().chain(temporary) {
            self.domain.add_remembered(&self.formula, literal);
        }
        if !temporary.is_empty() {
            let mut guarded = std::mem::take(&mut self.temporary);
            guarded.push(!self.formula.activation());
            guarded.extend_from_slice(temporary);
            self.attach(&guarded, Kind::Temporary, u32::MAX);
            guarded.swap_remove(0);
            self.temporary = guarded;
        }
        self.search(assumptions, conflict_limit)
    }

    /// After an unsatisfiable query: whether its refutation used this assumption.
    pub fn is_in_core(&self, assumption: Literal) -> bool {
        self.analysis.core.binary_search(&assumption).is_ok()
    }

    /// After a satisfiable query: the literals that the model depends on. With the defaults of the
    /// other leaves, and any values for leaves without one, they satisfy everything.
    pub fn needed(&self) -> &[Literal] {
        &self.justification.needed
    }

    pub fn is_needed(&self, literal: Literal) -> bool {
        self.justification.is_needed(literal)
    }

    /// After a satisfiable query: needed leaves, and needed gates with `is_boundary`, that imply
    /// the needed literals `roots`.
    pub fn explain(
        &mut self,
        roots: impl Iterator<Item = Literal>,
        is_boundary: impl Fn(Literal) -> bool,
    ) -> Vec<Literal> {
        (self.justification).explain(&self.formula, roots, is_boundary, &mut self.is_chosen)
    }

    fn search(&mut self, assumptions: &[Literal], limit: u64) -> Result<Option<bool>, Stopped> {
        let activation = self.formula.activation();
        // Level 1 is the activation literal's, and each assumption has one after it.
        let assumed_levels = assumptions.len() + 1;
        let mut conflicts = 0;
        let mut restarts = Restarts::default();
        let mut next_restart = JUSTIFICATION_CONFLICTS;
        while !self.is_contradictory {
            let level = self.trail.level();
            if let Err(conflict) = self.propagate() {
                if level == 0 {
                    self.is_contradictory = true;
                } else if level <= assumed_levels && (level == 1 || !self.uses_vsids) {
                    (self.analysis).find_core(conflict, &self.trail, &self.clauses);
                    break;
                } else if conflicts == limit {
                    return Ok(None);
                } else {
                    conflicts += 1;
                    self.learn(conflict);
                }
            } else if level < assumed_levels {
                let literal = level
                    .checked_sub(1)
                    .map_or(activation, |at| assumptions[at]);
                if self.trail.value(literal) == FALSE {
                    self.analysis.core.push(literal);
                    let reason = Reason::DECISION;
                    (self.analysis).find_core(
                        Conflict { literal, reason },
                        &self.trail,
                        &self.clauses,
                    );
                    break;
                }
                self.decide(literal);
            } else if conflicts >= next_restart {
                self.control.checkpoint()?;
                next_restart = conflicts + RESTART_UNIT * restarts.next_length();
                self.restart(assumed_levels);
            } else if let Some(literal) = self.next_decision(assumptions) {
                self.decide(literal);
            } else {
                return Ok(Some(true));
            }
        }
        Ok(Some(false))
    }

    fn propagate(&mut self) -> Result<(), Conflict> {
        let (formula, clauses, trail) = (&*self.formula, &mut self.clauses, &mut self.trail);
        if trail.level() == 0 {
            propagate(formula, clauses, trail, |_| true)
        } else {
            propagate(formula, clauses, trail, |one| self.domain.contains(one))
        }
    }

    fn next_decision(&mut self, assumptions: &[Literal]) -> Option<Literal> {
        while self.uses_vsids
            && let Some(variable) = self.activity.pop()
        {
            let literal = self.trail.phase(variable);
            if self.trail.value(literal) == UNASSIGNED {
                return Some(literal);
            }
        }
        let view = View {
            formula: &self.formula,
            clauses: &self.clauses,
            trail: &self.trail,
            activity: &self.activity,
            temporary: &self.temporary,
        };
        self.justification.next_decision(&view, assumptions)
    }

    fn decide(&mut self, literal: Literal) {
        self.trail.open_level();
        self.justification.open_level();
        if self.trail.value(literal) == UNASSIGNED {
            self.trail.assign(literal, Reason::DECISION);
        }
    }

    fn learn(&mut self, conflict: Conflict) {
        self.conflicts = self.conflicts.saturating_add(1);
        let (clauses, activity) = (&mut self.clauses, &mut self.activity);
        let level = (self.analysis).learn(conflict, &self.trail, clauses, activity, self.conflicts);
        self.backtrack(level);
        self.activity.decay();
        let learnt = &self.analysis.learnt;
        let mut reason = Reason::DECISION;
        if learnt.len() > 1 {
            let is_temporary = learnt.contains(&!self.formula.activation());
            let kind = if is_temporary {
                Kind::Temporary
            } else {
                Kind::Learnt
            };
            let clause = self.clauses.store(learnt, kind, self.conflicts);
            self.clauses.watch(clause);
            reason = Reason::stored(clause);
        }
        self.trail.assign(learnt[0], reason);
    }

    fn restart(&mut self, assumed_levels: usize) {
        if self.clauses.learnt_count > 2 * self.learnt_limit {
            self.backtrack(0);
            self.tidy();
            // A query that fills the store by itself is a hard one, and needs more room.
            self.learnt_limit += self.learnt_limit / 16;
        } else {
            self.backtrack(assumed_levels);
        }
        if !std::mem::replace(&mut self.uses_vsids, true) {
            let is_open = |&one: &usize| self.trail.value(Literal::positive(one)) == UNASSIGNED;
            self.activity.fill(self.domain.variables().filter(is_open));
        }
    }

    fn backtrack(&mut self, level: usize) {
        self.justification.backtrack(level);
        if self.uses_vsids {
            self.trail
                .backtrack(level, |freed| self.activity.push(freed));
        } else {
            self.trail.backtrack(level, |_| ());
        }
    }

    fn end_query(&mut self) {
        if std::mem::take(&mut self.uses_vsids) {
            self.activity.clear();
        }
        self.backtrack(0);
        self.clauses.delete_temporary();
        self.temporary.clear();
        let activation = self.formula.activation();
        if self.trail.value(activation) == FALSE {
            self.trail.retract(!activation);
        }
    }

    /// Stores and watches a clause at level 0.
    fn attach(&mut self, clause: &[Literal], kind: Kind, last_use: u32) {
        let is_satisfied = clause.iter().any(|&one| self.trail.value(one) == TRUE);
        // Justification still reads a satisfied added clause.
        if is_satisfied && kind != Kind::Added {
            return;
        }
        let open = clause.iter().filter(|&&one| self.trail.value(one) != FALSE);
        self.scratch.clear();
        self.scratch.extend(open);
        if self.scratch.is_empty() {
            self.is_contradictory = true;
            return;
        }
        let stored = self.clauses.store(&self.scratch, kind, last_use);
        if kind == Kind::Added {
            self.added_count += 1;
            (self.justification).add_clause(&self.formula, stored, &self.scratch);
        }
        match self.scratch[..] {
            _ if is_satisfied => {}
            [unit] => self.trail.assign(unit, Reason::DECISION),
            _ => self.clauses.watch(stored),
        }
    }

    /// At level 0, forgets the learnt clauses unused for longest if there are too many.
    fn tidy(&mut self) {
        if self.clauses.learnt_count > self.learnt_limit {
            let arena = &self.clauses.arena;
            let is_learnt = |&one: &_| matches!(arena.kind(one), Kind::Learnt | Kind::Temporary);
            let learnt = arena.ids().filter(is_learnt);
            let mut uses: Vec<u32> = learnt.map(|one| arena.last_use(one)).collect();
            let middle = uses.len() / 2;
            let median = *uses.select_nth_unstable(middle).1;
            self.collect_garbage(true, median);
            // Collecting costs as much as all the clauses, so large solvers do it less often.
            let slack = (self.formula.variable_count() + self.added_count) / 32;
            self.learnt_limit = self
                .learnt_limit
                .max(self.clauses.learnt_count * 5 / 4 + slack);
        } else if self.clauses.is_mostly_deleted() {
            self.collect_garbage(true, 0);
        }
    }

    fn collect_garbage(&mut self, keep_added: bool, used_since: u32) {
        let arena = self.clauses.take_all();
        self.justification.forget_clauses();
        self.added_count = 0;
        for clause in arena.ids() {
            let (literals, last_use) = (arena.literals(clause), arena.last_use(clause));
            let kind = arena.kind(clause);
            let is_kept = match kind {
                Kind::Gate => true,
                Kind::Added => keep_added,
                Kind::Learnt | Kind::Temporary => {
                    last_use >= used_since || literals.len() <= ALWAYS_KEPT_LENGTH
                }
                Kind::Deleted => false,
            };
            if is_kept {
                self.attach(literals, kind, last_use);
            }
        }
    }
}

/// The Luby sequence 1, 1, 2, 1, 1, 2, 4, ... by Knuth's reluctant doubling.
#[derive(Default)]
struct Restarts {
    round: u64,
    length: u64,
}

impl Restarts {
    fn next_length(&mut self) -> u64 {
        if self.round.isolate_lowest_one() == self.length {
            self.round += 1;
            self.length = 1;
        } else {
            self.length *= 2;
        }
        self.length
    }
}
