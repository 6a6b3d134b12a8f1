//! What must be unsatisfiable for a word-level certificate to be right.
//!
//! Invariant: the obligations are built from the model's terms as read. The same ones go to our
//! checker and into a script for any other.
//!
//! Sheeran, Singh and Stålmarck, "Checking Safety Properties Using Induction and a SAT-Solver",
//! FMCAD 2000.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use vmt::{Operator, PropertyKind, Sort, System, Term};

use super::WordCertificate;
use crate::circuit::cone_of_influence;
use crate::control::{Control, Stopped};
use crate::evidence::{Rejection, require};
use crate::smt::{Opaque, Solver, Timeline, restrict, session};

pub(super) struct Obligation {
    pub claim: &'static str,
    pub premise: Term,
    /// The claim is that none of these goes with the premise.
    pub failures: Vec<Term>,
}

impl WordCertificate {
    /// Checks that this proves `properties`, which are positions in the model's list.
    pub fn check(
        &self,
        model: &System,
        properties: &[usize],
        control: &Control,
    ) -> Result<(), Rejection> {
        let (system, obligations) = self.obligations(model, properties)?;
        let failed = session(control, |session| {
            let holds = |obligation: &Obligation, opaque| -> Result<bool, Stopped> {
                let mut solver = Solver::new(session, opaque);
                solver.assert(&system.terms, obligation.premise);
                for &failure in &obligation.failures {
                    if solver.solve(&system.terms, &[failure], None)? {
                        return Ok(false);
                    }
                }
                Ok(true)
            };
            let none = Opaque::default();
            for obligation in &obligations {
                let is_shown = !self.opaque.is_empty() && holds(obligation, &self.opaque)?;
                if !is_shown && !holds(obligation, &none)? {
                    return Ok(Some(obligation.claim));
                }
            }
            Ok(None)
        })?;
        failed.map_or(Ok(()), |claim| {
            require(false, &format!("it is not true that {claim}"))
        })
    }

    /// The obligations, with the system in whose arena they are.
    pub(super) fn obligations(
        &self,
        model: &System,
        properties: &[usize],
    ) -> Result<(System, Vec<Obligation>), Rejection> {
        let is_safety = |&one: &usize| matches!(model.properties[one].kind, PropertyKind::Bad(_));
        require(
            properties.iter().all(is_safety),
            "it cannot prove a liveness property",
        )?;
        self.check_scopes(model)?;
        let prophecies = self.extension.prophecies.iter();
        let mut read: Vec<Term> = prophecies
            .flat_map(|one| [one.variable, one.value])
            .collect();
        read.extend(&self.invariant);
        let mut whole = restrict(&self.extended(model), properties, &read);
        let (system, mut timeline) = (&mut whole, Timeline::default());
        let initial = system.initial_conditions();
        let terms = &mut system.terms;
        let bad = terms.any(system.properties.iter().map(|one| one.kind.terms()[0]));
        let (good, foreseen) = (
            terms.not(bad),
            self.extension.when_prophecies_hold(terms, bad),
        );
        let (initial, invariant) = (terms.all(initial), terms.all(self.invariant.clone()));
        let broken: Vec<Term> = self.invariant.iter().map(|&one| terms.not(one)).collect();

        let mut obligations = Vec::new();
        let mut oblige = |system: &mut System, claim, premises: &[Term], failures: Vec<Term>| {
            let premise = system.terms.all(premises.iter().copied());
            obligations.extend((!failures.is_empty()).then_some(Obligation {
                claim,
                premise,
                failures,
            }));
        };
        let arrivals = (0..=self.depth.max(1)).map(|step| timeline.arrival(system, step));
        let arrivals: Vec<Term> = arrivals.collect();
        let broken_later = broken
            .iter()
            .map(|&one| timeline.at(system, 1, one))
            .collect();
        oblige(
            system,
            "the invariant holds initially",
            &[initial, arrivals[0]],
            broken,
        );
        let step = [invariant, arrivals[0], arrivals[1]];
        oblige(
            system,
            "each step preserves the invariant",
            &step,
            broken_later,
        );

        let (mut run, mut early, mut hypotheses) =
            (system.terms.boolean(true), Vec::new(), Vec::new());
        for (step, &arrival) in arrivals.iter().enumerate().take(self.depth + 1) {
            hypotheses.extend([arrival, timeline.at(system, step, invariant)]);
            if step < self.depth {
                hypotheses.push(timeline.at(system, step, good));
                let violated = timeline.at(system, step, bad);
                run = system.terms.and(run, arrival);
                early.push(system.terms.and(run, violated));
            }
        }
        oblige(
            system,
            "the properties hold in the first steps",
            &[initial],
            early,
        );
        let violated = timeline.at(system, self.depth, foreseen);
        oblige(system, "the properties follow", &hypotheses, vec![violated]);
        Ok((whole, obligations))
    }

    /// The conditions on which the extension removes no behaviour.
    fn check_scopes(&self, model: &System) -> Result<(), Rejection> {
        let terms = &*self.terms;
        let added: Vec<Term> = self
            .extension
            .states()
            .map(|state| state.variable)
            .collect();
        let is_variable = |&term: &Term| terms.operator(term) == Operator::Variable;
        let is_new = |one: &Term| is_variable(one) && one.index() >= model.terms.len();
        require(
            added.iter().all(is_new) && added.iter().all_unique(),
            "an auxiliary variable is not new",
        )?;
        let mut roots = self.invariant.clone();
        let mut is_sound = roots.iter().all(|&one| terms.sort(one) == Sort::Bool);
        for state in &self.extension.history {
            let fits = |term: Option<Term>| {
                term.map(|it| terms.sort(it)) == Some(terms.sort(state.variable))
            };
            let is_constant = state.init.is_some_and(|init| terms.value(init).is_some());
            is_sound &= is_constant && fits(state.init) && fits(state.next);
            roots.extend(state.next);
        }
        let guessed: Vec<Term> = self
            .extension
            .prophecies
            .iter()
            .map(|one| one.value)
            .collect();
        let influences = cone_of_influence(&self.extended(model), &guessed);
        for prophecy in &self.extension.prophecies {
            is_sound &= terms.sort(prophecy.variable) == terms.sort(prophecy.value)
                && influences.binary_search(&prophecy.variable).is_err();
        }
        roots.extend(guessed);
        let cone = terms.cone(roots);
        let known: FxHashSet<Term> = model.variables().chain(added).collect();
        is_sound &= cone.iter().all(|term| match terms.operator(*term) {
            Operator::Variable => known.contains(term),
            operator => !matches!(operator, Operator::Temporal(_)),
        });
        require(
            is_sound,
            "it reads a variable that it may not, or has a wrong sort",
        )
    }
}
