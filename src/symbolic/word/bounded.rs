//! Word-level BMC and k-induction.
//!
//! Invariant: only a run of the real system is reported. Induction starts with the costly operators
//! uninterpreted, and gives one its meaning back when a counterexample has leant on a wrong result.
//!
//! Sheeran, Singh and Stålmarck, "Checking Safety Properties Using Induction and a SAT-Solver",
//! FMCAD 2000.

use vmt::Term;

use super::WordJob;
use crate::circuit::Start;
use crate::control::Stopped;
use crate::evidence::WordCertificate;
use crate::smt::{Opaque, Runs, Session, session};

/// The share of induction halves with each further this many steps.
const HOPEFUL_DEPTH: usize = 8;

pub fn bmc(job: &WordJob) -> Result<(), Stopped> {
    session(&job.control, |session| {
        Bounded::new(job, session, Opaque::default()).search_to(job.depth_limit)
    })
}

pub fn induction(job: &WordJob) -> Result<(), Stopped> {
    session(&job.control, |session| {
        let mut base = Bounded::new(job, session, job.costly_operators());
        while !induct(job, session, &mut base)? {}
        Ok(())
    })
}

/// Returns false if an operator was restored, so that the step case must start again.
fn induct(job: &WordJob, session: &Session, base: &mut Bounded) -> Result<bool, Stopped> {
    let opaque = base.opaque.clone();
    let mut runs = Runs::new(session, job.system.clone(), Start::Anywhere, &opaque);
    for depth in 0..=job.depth_limit.saturating_add(1) {
        let open = job.open();
        if open.is_empty() {
            break;
        }
        (job.control).set_promise(-((depth / HOPEFUL_DEPTH).min(4) as i8));
        runs.commit(depth);
        for property in open {
            let (bad, good) = (job.bad(property), runs.system.terms.not(job.bad(property)));
            let mut conditions: Vec<Term> = (0..depth).map(|step| runs.at(step, good)).collect();
            conditions.push(runs.at(depth, bad));
            job.board.count_calls(1);
            if runs.exists(depth, &conditions)? {
                continue;
            }
            if job.board.bound(property) < depth {
                base.search_to(depth - 1)?;
            }
            if job.board.bound(property) >= depth {
                job.prove(vec![property], || WordCertificate {
                    depth,
                    opaque: opaque.clone(),
                    ..WordCertificate::new(runs.system.terms.clone())
                });
            }
        }
        if !opaque.is_empty() {
            base.search_to(depth.min(job.depth_limit))?;
            if base.opaque != opaque {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// Searches runs from the initial states, with some operators opaque for as long as that is enough.
pub(super) struct Bounded<'a> {
    job: &'a WordJob<'a>,
    session: &'a Session,
    pub opaque: Opaque,
    pub runs: Runs<'a>,
    next_step: usize,
}

impl<'a> Bounded<'a> {
    pub fn new(job: &'a WordJob, session: &'a Session, opaque: Opaque) -> Self {
        Self {
            job,
            session,
            runs: Runs::new(session, job.system.clone(), Start::Initial, &opaque),
            opaque,
            next_step: 0,
        }
    }

    /// Refutes the open properties that fail by `last_step`, and raises the bounds of the others.
    fn search_to(&mut self, last_step: usize) -> Result<(), Stopped> {
        let job = self.job;
        while self.next_step <= last_step && !job.open().is_empty() {
            let step = self.next_step;
            self.runs.commit(step);
            for property in job.open() {
                if job.board.bound(property) <= step && !self.refutes(property, step)? {
                    job.board.raise_bound(property, step + 1);
                }
            }
            self.next_step += 1;
        }
        Ok(())
    }

    /// Reports a run that violates `property` at `step`, if there is one.
    pub fn refutes(&mut self, property: usize, step: usize) -> Result<bool, Stopped> {
        loop {
            let violated = self.runs.at(step, self.job.bad(property));
            self.job.board.count_calls(1);
            if !self.runs.exists(step, &[violated])? {
                return Ok(false);
            }
            if !self.restore_misused(step)? {
                self.job.refute(property, self.runs.values(step, false)?);
                return Ok(true);
            }
        }
    }

    /// Restores the operators to which the model gives a wrong result, and says if there are any.
    fn restore_misused(&mut self, last_step: usize) -> Result<bool, Stopped> {
        let (system, before) = (self.job.system, self.opaque.clone());
        let mut uses = system.used_terms();
        uses.retain(|&term| before.contains(&system.terms, term));
        for (step, term) in itertools::iproduct!(0..=last_step, uses) {
            let copy = self.runs.at(step, term);
            let (terms, solver) = (&self.runs.system.terms, &mut self.runs.solver);
            let [left, right] = [0, 1].map(|at| solver.value(terms, terms.operands(copy)[at]));
            let right_result = vmt::compute(terms.operator(copy), &[&left?, &right?]);
            if right_result != Some(solver.value(terms, copy)?) {
                self.opaque.restore(terms, term);
            }
        }
        let has_changed = self.opaque != before;
        if has_changed {
            self.job.board.count_refinement();
            self.runs = Runs::new(self.session, system.clone(), Start::Initial, &self.opaque);
        }
        Ok(has_changed)
    }
}
