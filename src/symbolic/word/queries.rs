//! The two solvers of word-level IC3: one for steps from any frame, one for the initial states.
//!
//! The abstract transition relation is never built: frames and cubes speak of atoms alone, so a
//! query on the concrete relation answers for the abstract one. Invariant: a frame's switch implies
//! the next one's, and a lemma is asserted once, under the switch of its level.
//!
//! Cimatti et al., "IC3 Modulo Theories via Implicit Predicate Abstraction", TACAS 2014.

use rustc_hash::FxHashMap;
use vmt::{Sort, Substitution, System, Term};

use super::atoms::Atoms;
use crate::control::Stopped;
use crate::sat::Literal;
use crate::smt::{Opaque, Session, Solver};
use crate::symbolic::Board;
use crate::symbolic::ic3::{FOREVER, Lemmas};

/// Atoms that are tried once and dropped slow every later query, so the solver is made afresh
/// after this many queries.
const SOLVER_LIFETIME: usize = 1500;

pub(super) struct Queries<'a> {
    /// Its initial conditions read no input.
    pub system: System,
    pub atoms: Atoms,
    pub opaque: Opaque,
    pub steps: Solver<'a>,
    pub start: Solver<'a>,
    session: &'a Session,
    board: &'a Board,
    next: Substitution,
    /// Switches the guards on.
    is_stepping: Term,
    switches: Vec<Term>,
    /// How much of the log of lemmas the solver has seen.
    seen: usize,
    /// Queries until the solver is made afresh.
    lifetime: usize,
    can_start_with: FxHashMap<Literal, bool>,
}

impl<'a> Queries<'a> {
    pub fn new(session: &'a Session, board: &'a Board, mut system: System, opaque: Opaque) -> Self {
        let mut next = Substitution::default();
        for state in &system.states {
            let free = || {
                system
                    .terms
                    .variable("next", system.terms.sort(state.variable))
            };
            next.insert(state.variable, state.next.unwrap_or_else(free));
        }
        let mut start = Solver::new(session, &opaque);
        for condition in system.initial_conditions() {
            start.assert(&system.terms, condition);
        }
        Self {
            is_stepping: system.terms.variable("stepping", Sort::Bool),
            steps: Solver::new(session, &opaque),
            atoms: Atoms::default(),
            switches: Vec::new(),
            seen: 0,
            lifetime: 0,
            can_start_with: FxHashMap::default(),
            system,
            opaque,
            start,
            session,
            board,
            next,
        }
    }

    /// Makes the next query start on a new solver.
    pub fn forget(&mut self) {
        self.lifetime = 0;
    }

    /// `term` one step later.
    pub fn next(&mut self, term: Term) -> Term {
        self.next.apply(&mut self.system.terms, term)
    }

    pub fn next_of(&mut self, literal: Literal) -> Term {
        self.next(self.atoms.term(literal))
    }

    /// The clause that blocks `cube`.
    pub fn clause(&mut self, cube: &[Literal]) -> Term {
        (self.system.terms).any(cube.iter().map(|&one| self.atoms.term(!one)))
    }

    /// Literals of `cube` that no initial state has together, or none if some state has them all.
    pub fn separate_from_initial(
        &mut self,
        cube: &[Literal],
    ) -> Result<Option<Vec<Literal>>, Stopped> {
        let mut open = Vec::new();
        for &literal in cube {
            if !self.can_start_with(literal)? {
                return Ok(Some(vec![literal]));
            }
        }
        for &literal in cube {
            if self.can_start_with(!literal)? {
                open.push(literal);
            }
        }
        if !cube.is_empty() && open.len() < 2 || self.can_start_in(&open)? {
            return Ok(None);
        }
        open.retain(|&one| self.start.is_in_core(self.atoms.term(one)));
        Ok(Some(open))
    }

    /// Leaves a model in the solver of the initial states.
    pub fn can_start_in(&mut self, cube: &[Literal]) -> Result<bool, Stopped> {
        let assumptions: Vec<Term> = cube.iter().map(|&one| self.atoms.term(one)).collect();
        self.start.solve(&self.system.terms, &assumptions, None)
    }

    fn can_start_with(&mut self, literal: Literal) -> Result<bool, Stopped> {
        if let Some(&known) = self.can_start_with.get(&literal) {
            return Ok(known);
        }
        let answer = self.can_start_in(&[literal])?;
        self.can_start_with.insert(literal, answer);
        Ok(answer)
    }

    /// Whether a state of `frame` meets `conditions` and `temporary`, with or without a successor.
    pub fn solve(
        &mut self,
        lemmas: &Lemmas,
        frame: usize,
        is_step: bool,
        conditions: &[Term],
        temporary: Option<Term>,
    ) -> Result<bool, Stopped> {
        self.catch_up(lemmas);
        let terms = &mut self.system.terms;
        let mut assumptions = vec![match is_step {
            true => self.is_stepping,
            false => terms.not(self.is_stepping),
        }];
        let lower = frame.min(self.switches.len()).checked_sub(1);
        assumptions.extend(lower.map(|lower| terms.not(self.switches[lower])));
        assumptions.extend(self.switches.get(frame));
        assumptions.extend(conditions);
        self.board.count_calls(1);
        self.steps.solve(terms, &assumptions, temporary)
    }

    fn catch_up(&mut self, lemmas: &Lemmas) {
        let starts_over = self.lifetime == 0;
        if starts_over {
            self.renew();
        }
        self.lifetime -= 1;
        while self.switches.len() <= lemmas.top() {
            let switch = self.system.terms.variable("frame", Sort::Bool);
            if let Some(&lower) = self.switches.last() {
                self.assert_if(Some(lower), switch);
            } else {
                for condition in self.system.initial_conditions() {
                    self.assert_if(Some(switch), condition);
                }
            }
            self.switches.push(switch);
        }
        let new: Vec<(&[Literal], usize)> = match starts_over {
            true => lemmas.of_frame(1).collect(),
            false => (lemmas.since(self.seen))
                .map(|(cube, levels)| (cube, *levels.end()))
                .collect(),
        };
        self.seen = lemmas.log_length();
        for (cube, level) in new {
            let clause = self.clause(cube);
            self.assert_if((level != FOREVER).then(|| self.switches[level]), clause);
        }
    }

    fn renew(&mut self) {
        self.steps = Solver::new(self.session, &self.opaque);
        self.lifetime = SOLVER_LIFETIME;
        self.switches.clear();
        for constraint in self.system.constraints.clone() {
            self.assert_if(None, constraint);
        }
        for guard in self.system.guards.clone() {
            self.assert_if(Some(self.is_stepping), guard);
        }
    }

    fn assert_if(&mut self, switch: Option<Term>, condition: Term) {
        let terms = &mut self.system.terms;
        let guarded = switch.map_or(condition, |switch| terms.implies(switch, condition));
        self.steps.assert(terms, guarded);
    }
}
