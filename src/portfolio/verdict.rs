//! Turning an engine's finding into a verdict, by way of the evidence checker.
//!
//! Invariant: evidence that is rejected gives [`Verdict::Fault`], and a check that is stopped
//! gives no verdict at all.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use vmt::{Rewriting, Trace};

use super::{Event, Request};
use crate::circuit::{Layout, Run};
use crate::control::{Control, Stopped};
use crate::evidence::{Certificate, Checker, Rejection, check_rewriting, replay, vacuity};
use crate::explicit;
use crate::symbolic::Finding;

#[derive(Clone)]
pub enum Verdict {
    Safe {
        certificate: Certificate,
        /// Why the property holds for want of any run, if it does.
        vacuous: Option<&'static str>,
    },
    /// Safe, with no certificate to keep: by a complete explicit search, or by a liveness proof.
    Exhausted {
        vacuous: Option<&'static str>,
    },
    Unsafe(Trace),
    /// Unsafe, by a run whose last step repeats this earlier one: in its inputs, and unless that
    /// would take too many turns of the loop, in its state.
    Lasso(Trace, usize),
    /// Our own fault: the evidence failed its check, for this reason.
    Fault(String),
}

#[derive(Clone)]
pub struct Outcome {
    pub verdict: Verdict,
    pub engine: &'static str,
    pub checked: bool,
    pub check_time: Duration,
}

impl From<explicit::Verdict> for Outcome {
    fn from(verdict: explicit::Verdict) -> Self {
        let checked = matches!(verdict, explicit::Verdict::Unsafe { .. });
        let verdict = match verdict {
            explicit::Verdict::Safe { vacuous } => Verdict::Exhausted { vacuous },
            explicit::Verdict::Unsafe { trace, loop_start } => match loop_start {
                Some(start) => Verdict::Lasso(trace, start),
                None => Verdict::Unsafe(trace),
            },
            explicit::Verdict::Fault(reason) => Verdict::Fault(reason),
        };
        Self {
            verdict,
            engine: "owcty",
            checked,
            check_time: Duration::ZERO,
        }
    }
}

pub(super) struct Judge<'a> {
    request: &'a Request<'a>,
    layout: &'a Layout,
    rewriting: Option<Rewriting>,
    rewriting_check: OnceLock<Result<(), Rejection>>,
    checker: Checker,
    vacuous: OnceLock<Option<&'static str>>,
}

impl<'a> Judge<'a> {
    pub fn new(request: &'a Request, layout: &'a Layout, rewriting: Option<Rewriting>) -> Self {
        Self {
            request,
            layout,
            rewriting,
            rewriting_check: OnceLock::new(),
            checker: Checker::default(),
            vacuous: OnceLock::new(),
        }
    }

    /// Checks a finding, and tells the observer.
    pub fn judge(
        &self,
        finding: Finding,
        engine: &'static str,
        control: &Control,
    ) -> Result<(), Stopped> {
        let start = Instant::now();
        let (properties, checked, verdict) = match finding {
            Finding::Violation { property, run } => (
                vec![property],
                true,
                self.violation(property, &run, control),
            ),
            Finding::Proof {
                properties,
                certificate,
            } => {
                let verdict = self.proof(&properties, certificate, control);
                (properties, self.request.options.check, verdict)
            }
        };
        let (verdict, checked) = match verdict {
            Ok(verdict) => (verdict, checked),
            Err(Rejection::Invalid(reason)) => (Verdict::Fault(reason), false),
            Err(Rejection::Stopped) => return Err(Stopped),
        };
        let check_time = start.elapsed() / properties.len() as u32;
        let outcome = Outcome {
            verdict,
            engine,
            checked,
            check_time,
        };
        for property in properties {
            (self.request.observer)(Event::Decided(property, outcome.clone()));
        }
        Ok(())
    }

    fn violation(
        &self,
        property: usize,
        run: &Run,
        control: &Control,
    ) -> Result<Verdict, Rejection> {
        let system = self.request.system;
        let bad = system.properties[self.request.properties[property]]
            .kind
            .terms()[0];
        let choice = |step, variable| self.layout.choice(system, run, step, variable);
        replay(system, bad, run.step_count(), choice, control).map(Verdict::Unsafe)
    }

    fn proof(
        &self,
        properties: &[usize],
        certificate: Certificate,
        control: &Control,
    ) -> Result<Verdict, Rejection> {
        if self.request.options.check {
            self.check(properties, &certificate, control)?;
        }
        let vacuous = match self.vacuous.get() {
            Some(&known) => known,
            None => vacuity(&certificate.stage.circuit, control)?,
        };
        self.vacuous.get_or_init(|| vacuous);
        Ok(Verdict::Safe {
            certificate,
            vacuous,
        })
    }

    /// The simplification and the proof are checked side by side, if there is a core for each.
    fn check(
        &self,
        properties: &[usize],
        certificate: &Certificate,
        control: &Control,
    ) -> Result<(), Rejection> {
        let simplification = || {
            if let Some(rewriting) = &self.rewriting {
                let check = || check_rewriting(self.layout, rewriting, control);
                self.rewriting_check.get_or_init(check).clone()?;
            }
            self.checker.check_stages(&certificate.stage, control)
        };
        let proof = || self.checker.check_proof(certificate, properties, control);
        if self.request.options.jobs.get() == 1 {
            return simplification().and_then(|()| proof());
        }
        std::thread::scope(|scope| {
            let other = scope.spawn(simplification);
            proof().and(
                other
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            )
        })
    }
}
