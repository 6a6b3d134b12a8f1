//! A system unrolled over time, as terms.
//!
//! Invariant: step 0 is the system's own variables. Functions and declared sorts are not copied, so
//! they have one meaning along the whole path.
//!
//! Biere et al., "Symbolic Model Checking without BDDs", TACAS 1999.

use vmt::{Substitution, System, Term};

use crate::circuit::cone_of_influence;

/// `system` with only these safety properties, and only the variables that they, the system's
/// conditions or `kept` depend on. Its arena is the same.
pub fn restrict(system: &System, properties: &[usize], kept: &[Term]) -> System {
    let mut part = system.clone();
    part.properties = (properties.iter())
        .map(|&property| system.properties[property].clone())
        .collect();
    part.fairness.clear();
    part.signals.clear();
    let bad = part.properties.iter().map(|one| one.kind.terms()[0]);
    let cone = cone_of_influence(&part, &bad.chain(kept.iter().copied()).collect::<Vec<_>>());
    let is_read = |variable: &Term| cone.binary_search(variable).is_ok();
    part.inputs.retain(is_read);
    part.states.retain(|state| is_read(&state.variable));
    part
}

#[derive(Default)]
pub struct Timeline {
    /// For each step after the first.
    later: Vec<Substitution>,
    /// For each of those steps: that it follows from the one before.
    transitions: Vec<Term>,
}

impl Timeline {
    pub fn at(&mut self, system: &mut System, step: usize, term: Term) -> Term {
        self.reach(system, step);
        match step.checked_sub(1) {
            Some(earlier) => self.later[earlier].apply(&mut system.terms, term),
            None => term,
        }
    }

    /// That `step` meets the constraints, and follows from the step before, if there is one.
    pub fn arrival(&mut self, system: &mut System, step: usize) -> Term {
        let constraints = system.terms.all(system.constraints.iter().copied());
        let constraints = self.at(system, step, constraints);
        match step.checked_sub(1) {
            Some(earlier) => system.terms.and(self.transitions[earlier], constraints),
            None => constraints,
        }
    }

    fn reach(&mut self, system: &mut System, step: usize) {
        while self.later.len() < step {
            let last = self.later.len();
            let guards = system.terms.all(system.guards.iter().copied());
            let mut conditions = vec![self.at(system, last, guards)];
            let states = system
                .states
                .iter()
                .map(|state| (state.variable, state.next));
            let inputs = system.inputs.iter().map(|&input| (input, None));
            let mut images = Substitution::default();
            for (variable, next) in states.chain(inputs).collect::<Vec<_>>() {
                let next = next.map(|next| self.at(system, last, next));
                let terms = &mut system.terms;
                // A name for each other value keeps the terms of one step from growing with time.
                let image = match next.filter(|&next| terms.operands(next).is_empty()) {
                    Some(leaf) => leaf,
                    None => {
                        let name = terms.name(variable).unwrap_or_default();
                        let name = format!("{name}@{}", last + 1);
                        let copy = terms.variable(name, terms.sort(variable));
                        conditions.extend(next.map(|next| terms.equal(copy, next)));
                        copy
                    }
                };
                images.insert(variable, image);
            }
            self.later.push(images);
            self.transitions.push(system.terms.all(conditions));
        }
    }
}
