//! Decisions by justification: assign only what the assumptions and added clauses really need.
//!
//! A literal is *needed* if it is assumed, or was chosen to satisfy a clause that a needed literal
//! demands. An added clause rests on one *support*, a literal that holds by default, and is looked
//! at only when the opposite is needed. So a satisfiable query costs as much as the logic that it
//! exercises, rather than its whole cone and every lemma.
//!
//! Invariant: once all needed literals are processed, they, the defaults of the other leaves and
//! any values for leaves without a default give a model of every clause.
//!
//! The justification frontier is from test generation: Fujiwara and Shimono, "On the Acceleration
//! of Test Generation Algorithms", 1983.

use super::activity::Activity;
use super::clauses::{ClauseId, Clauses, Watch};
use super::lists::Lists;
use super::trail::{FALSE, TRUE, Trail};
use super::{Formula, Literal};

#[derive(Clone, Copy, Default)]
struct Progress {
    /// The needed literals before this position are justified.
    head: u32,
    /// So are this many clauses of the one at `head`.
    clause: u32,
}

#[derive(Clone)]
pub(super) struct Justification {
    /// By literal.
    is_needed: Vec<bool>,
    pub needed: Vec<Literal>,
    progress: Progress,
    /// For each decision level, how many literals were needed and justified when it was opened.
    levels: Vec<(u32, u32)>,
    /// By variable: the added clauses that rest on its default. Those of variable 0 have none.
    supported: Lists<Watch>,
}

/// What a step of justification reads.
pub(super) struct View<'a> {
    pub formula: &'a Formula,
    pub clauses: &'a Clauses,
    pub trail: &'a Trail,
    pub activity: &'a Activity,
    pub temporary: &'a [Literal],
}

/// A step either ends, or needs this decision first.
type Step = Result<(), Literal>;

impl Justification {
    pub fn new(variable_count: usize) -> Self {
        Self {
            is_needed: vec![false; 2 * variable_count],
            needed: Vec::new(),
            progress: Progress::default(),
            levels: Vec::new(),
            supported: Lists::new(variable_count),
        }
    }

    #[inline]
    pub fn is_needed(&self, literal: Literal) -> bool {
        self.is_needed[literal.index()]
    }

    pub fn add_clause(&mut self, formula: &Formula, clause: ClauseId, literals: &[Literal]) {
        let support = literals.iter().find(|one| formula.is_default[one.index()]);
        let list = support.map_or(0, |literal| literal.variable());
        let blocker = literals[0];
        self.supported.push(list, Watch { blocker, clause });
    }

    pub fn forget_clauses(&mut self) {
        self.supported.clear();
    }

    #[inline]
    pub fn open_level(&mut self) {
        self.levels
            .push((self.needed.len() as u32, self.progress.head));
    }

    pub fn backtrack(&mut self, level: usize) {
        if let Some(&(length, head)) = self.levels.get(level) {
            for literal in self.needed.drain(length as usize..) {
                self.is_needed[literal.index()] = false;
            }
            self.progress = Progress { head, clause: 0 };
            self.levels.truncate(level);
        }
    }

    /// The next literal to decide, or none if there is a model. All `assumptions` hold.
    pub fn next_decision(&mut self, view: &View, assumptions: &[Literal]) -> Option<Literal> {
        if self.needed.is_empty() {
            assumptions.iter().for_each(|&literal| self.need(literal));
            self.need(Literal::TRUE);
        }
        loop {
            while let Some(&literal) = self.needed.get(self.progress.head as usize) {
                let step =
                    if literal == Literal::TRUE || view.formula.is_default[(!literal).index()] {
                        self.satisfy_supported(view, literal.variable())
                    } else {
                        self.satisfy_demands(view, literal)
                    };
                if let Err(decision) = step {
                    return Some(decision);
                }
                self.progress.head += 1;
                self.progress.clause = 0;
            }
            if view.temporary.is_empty() || view.temporary.iter().any(|&one| self.is_needed(one)) {
                return None;
            }
            if let Err(decision) = self.satisfy(view, view.temporary) {
                return Some(decision);
            }
        }
    }

    #[inline]
    fn need(&mut self, literal: Literal) {
        if !std::mem::replace(&mut self.is_needed[literal.index()], true) {
            self.needed.push(literal);
        }
    }

    #[inline]
    fn satisfy_demands(&mut self, view: &View, literal: Literal) -> Step {
        let demands = view.formula.demands_of(literal);
        for demand in demands.start + self.progress.clause as usize..demands.end {
            self.satisfy(view, view.formula.demand(demand))?;
            self.progress.clause += 1;
        }
        Ok(())
    }

    fn satisfy_supported(&mut self, view: &View, variable: usize) -> Step {
        loop {
            let range = self.supported.range(variable);
            let rest = &self.supported.pool[range.start + self.progress.clause as usize..range.end];
            let Some(skipped) = rest.iter().position(|watch| !self.is_needed(watch.blocker)) else {
                return Ok(());
            };
            self.progress.clause += skipped as u32;
            let position = range.start + self.progress.clause as usize;
            let watch = self.supported.pool[position];
            let literals = view.clauses.literals(watch.clause);
            let rests =
                |one: Literal| view.formula.is_default[one.index()] && !self.is_needed(!one);
            match literals
                .iter()
                .find(|&&one| self.is_needed(one) || rests(one))
            {
                Some(&blocker) if self.is_needed(blocker) => {
                    self.supported.pool[position].blocker = blocker;
                }
                Some(support) => {
                    self.supported.swap_remove(variable, position);
                    self.supported.push(support.variable(), watch);
                }
                None => self.satisfy(view, literals)?,
            }
        }
    }

    /// Makes sure that a literal of `clause` is needed. Propagation has left one that is not false.
    #[inline]
    fn satisfy(&mut self, view: &View, clause: &[Literal]) -> Step {
        let mut holding = None;
        for &literal in clause {
            if self.is_needed(literal) {
                return Ok(());
            }
            if view.trail.value(literal) == TRUE && holding.is_none() {
                holding = Some(literal);
            }
        }
        if let Some(literal) = holding {
            self.need(literal);
            return Ok(());
        }
        let open = clause.iter().filter(|&&one| view.trail.value(one) != FALSE);
        // Keeping to saved phases reuses most of the last model.
        let appeal = |literal: &&Literal| {
            let variable = literal.variable();
            (
                view.trail.phase(variable) == **literal,
                view.activity.score(variable).to_bits(),
            )
        };
        Err(*open
            .max_by_key(appeal)
            .expect("propagation found no conflict"))
    }

    /// Of a model's needed literals, those without demands or with `is_boundary` that together
    /// imply `roots`.
    pub fn explain(
        &self,
        formula: &Formula,
        roots: impl Iterator<Item = Literal>,
        is_boundary: impl Fn(Literal) -> bool,
        is_chosen: &mut [bool],
    ) -> Vec<Literal> {
        let mut chosen = Vec::with_capacity(self.needed.len());
        chosen.extend(roots.filter(|root| !std::mem::replace(&mut is_chosen[root.index()], true)));
        let mut explanation = Vec::new();
        let mut at = 0;
        while let Some(&literal) = chosen.get(at) {
            at += 1;
            if is_boundary(literal) || formula.is_leaf(literal.variable()) {
                explanation.extend(Some(literal).filter(|one| !one.is_constant()));
                continue;
            }
            for clause in formula
                .demands_of(literal)
                .map(|demand| formula.demand(demand))
            {
                if !clause.iter().any(|one| is_chosen[one.index()]) {
                    let cause = clause.iter().find(|&&one| self.is_needed(one));
                    let cause = *cause.expect("a needed literal is justified");
                    is_chosen[cause.index()] = true;
                    chosen.push(cause);
                }
            }
        }
        chosen.iter().for_each(|one| is_chosen[one.index()] = false);
        explanation
    }
}
