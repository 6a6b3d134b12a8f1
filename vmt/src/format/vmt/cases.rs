//! Takes a conjunct of a relation apart into cases, and joins cases into functions.
//!
//! A conjunct is equivalent to the conjunction of `condition => literal` over its cases. It splits at
//! an `ite`, at an implication, and at a disjunction whose branches exclude each other. Paths
//! through shared terms can be exponentially many, so splitting stops when a linear budget is spent.

use super::diagrams::{Diagram, Diagrams, FALSE, TRUE};
use super::equations::Unknowns;
use super::literal::Literal;
use crate::{Operator, Term, Terms};

/// How many literals may be visited, for each term in the arena.
const VISITS_PER_TERM: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Condition {
    /// Absent if the condition is empty.
    pub(super) term: Option<Term>,
    diagram: Diagram,
}

#[derive(Clone, Copy)]
pub(super) struct Case {
    pub(super) condition: Condition,
    pub(super) literal: Literal,
}

pub(super) struct Splitter<'unknowns> {
    unknowns: &'unknowns Unknowns,
    diagrams: Diagrams,
    budget: usize,
}

impl<'unknowns> Splitter<'unknowns> {
    pub(super) fn new(terms: &Terms, unknowns: &'unknowns Unknowns) -> Splitter<'unknowns> {
        let budget = VISITS_PER_TERM * terms.len() + 1024;
        Splitter {
            unknowns,
            diagrams: Diagrams::new(terms),
            budget,
        }
    }

    pub(super) fn split(&mut self, terms: &mut Terms, literal: Literal) -> Vec<Case> {
        let mut pending = vec![Case {
            condition: Condition {
                term: None,
                diagram: TRUE,
            },
            literal,
        }];
        let mut cases = Vec::new();
        while let Some(case) = pending.pop() {
            match self.branches(terms, case) {
                Some(branches) => pending.extend(branches.into_iter().rev()),
                None => cases.push(case),
            }
        }
        cases
    }

    /// The cases that one case is equivalent to, unless it cannot be split.
    fn branches(&mut self, terms: &mut Terms, case: Case) -> Option<Vec<Case>> {
        let Case { condition, literal } = case;
        self.budget = self.budget.checked_sub(1)?;
        if !self.unknowns.are_read_by(literal.term) {
            let diagram = self.diagrams.of(terms, literal)?;
            return (self.diagrams.and_not(condition.diagram, diagram)? == FALSE).then(Vec::new);
        }
        if let Some(halves) = literal.halves(terms) {
            return Some(halves.map(|literal| Case { condition, literal }).into());
        }
        if let (Operator::Ite, &[test, then, otherwise]) =
            (terms.operator(literal.term), terms.operands(literal.term))
        {
            let branches = [(true, then), (false, otherwise)]
                .into_iter()
                .map(|(holds, branch)| {
                    let condition =
                        self.narrow(terms, condition, &[Literal::new(terms, test, holds)])?;
                    Some(Case {
                        condition,
                        literal: Literal::new(terms, branch, literal.is_positive),
                    })
                });
            return branches.collect();
        }
        literal.negated().halves(terms)?;
        self.alternatives(terms, case)
    }

    /// Splits a disjunction. The alternatives that read no unknown are premises, negated. Each of the
    /// others is told by its conjuncts that read none, and the last is what happens otherwise.
    fn alternatives(&mut self, terms: &mut Terms, case: Case) -> Option<Vec<Case>> {
        let (mut negations, mut premises) = self.partition(terms, case.literal.negated());
        // Where just one alternative is an equation, all the others are its premises.
        let denies_equation =
            |it: &Literal| !it.is_positive && terms.operator(it.term) == Operator::Equal;
        if negations.iter().filter(|it| denies_equation(it)).count() == 1 {
            premises.extend(negations.extract_if(.., |it| !denies_equation(it)));
        }
        let mut rest = self.narrow(terms, case.condition, &premises)?;
        let (whole, mut branches) = (rest, Vec::new());
        for (position, negation) in negations.iter().enumerate() {
            let literal = negation.negated();
            let tests = if negations.len() > 1 {
                self.partition(terms, literal).1
            } else {
                Vec::new()
            };
            let condition = self.narrow(terms, whole, &tests)?;
            if self.diagrams.and_not(condition.diagram, rest.diagram)? != FALSE {
                return None;
            } else if position + 1 == negations.len() {
                branches.push(Case {
                    condition: rest,
                    literal,
                });
            } else {
                let taken = condition.term.unwrap_or_else(|| terms.boolean(true));
                let passed = terms.not(taken);
                let diagram = self.diagrams.and_not(rest.diagram, condition.diagram)?;
                rest = Condition {
                    term: Some(terms.all(rest.term.into_iter().chain([passed]))),
                    diagram,
                };
                branches.push(Case { condition, literal });
            }
        }
        (self.budget > 0 && !branches.is_empty()).then_some(branches)
    }

    /// The conjuncts of a literal that read an unknown, and those that do not.
    fn partition(&mut self, terms: &Terms, literal: Literal) -> (Vec<Literal>, Vec<Literal>) {
        let conjuncts = if self.budget > 0 {
            literal.conjuncts(terms)
        } else {
            vec![literal]
        };
        self.budget = self.budget.saturating_sub(conjuncts.len());
        conjuncts
            .into_iter()
            .partition(|conjunct| self.unknowns.are_read_by(conjunct.term))
    }

    fn narrow(&mut self, terms: &mut Terms, wide: Condition, by: &[Literal]) -> Option<Condition> {
        by.iter().try_fold(wide, |condition, &literal| {
            let (diagram, term) = (self.diagrams.of(terms, literal)?, literal.to_term(terms));
            Some(Condition {
                term: Some(terms.all(condition.term.into_iter().chain([term]))),
                diagram: self.diagrams.and(condition.diagram, diagram)?,
            })
        })
    }

    /// The value of a variable that some cases each assign, if between them they cover everything.
    /// With it come the positions of the cases that say no more than that the variable has it.
    pub(super) fn join(
        &mut self,
        terms: &mut Terms,
        assignments: &[(Condition, Term)],
    ) -> Option<(Term, Vec<usize>)> {
        let (mut uncovered, mut implied) = (TRUE, Vec::new());
        for (position, &(condition, value)) in assignments.iter().enumerate() {
            if self.diagrams.and_not(condition.diagram, uncovered)? == FALSE {
                implied.push(position);
            }
            uncovered = self.diagrams.and_not(uncovered, condition.diagram)?;
            if uncovered == FALSE {
                let earlier = assignments[..position].iter();
                let value = earlier.rfold(value, |otherwise, &(condition, then)| {
                    match condition.term {
                        Some(test) if then != otherwise => terms.ite(test, then, otherwise),
                        _ => then,
                    }
                });
                return Some((value, implied));
            }
        }
        None
    }
}
