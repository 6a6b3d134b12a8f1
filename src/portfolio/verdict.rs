//! Turning an engine's finding into a verdict, by way of the evidence checker.
//!
//! Invariant: evidence that is rejected gives [`Verdict::Fault`], and a check that is stopped
//! gives no verdict at all.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use vmt::Trace;

use super::forms::{Bits, Forms};
use super::{Event, Request};
use crate::control::{Control, Stopped};
use crate::evidence::{
    Abstraction, Certificate, Checker, Rejection, WordCertificate, check_rewriting, confirm,
    confirm_choices, vacuity, word_vacuity,
};
use crate::explicit;
use crate::symbolic::Finding;
use crate::symbolic::word::WordFinding;

#[derive(Clone)]
pub enum Proof {
    Bits(Certificate),
    Words(Arc<WordCertificate>),
    /// From a run over these `properties` of an abstraction, for the one at `position` among them.
    Abstract {
        abstraction: Arc<Abstraction>,
        properties: Arc<[usize]>,
        position: usize,
        proof: Box<Proof>,
    },
}

/// What a worker reports.
pub(super) enum Claim {
    Bits(Finding),
    Words(WordFinding),
    /// By the judge of a run on an abstraction.
    Judged(usize, Outcome),
}

impl Claim {
    pub fn properties(&self) -> &[usize] {
        match self {
            Self::Bits(finding) => finding.properties(),
            Self::Words(WordFinding::Proof { properties, .. }) => properties,
            Self::Words(WordFinding::Violation { property, .. }) | Self::Judged(property, _) => {
                std::slice::from_ref(property)
            }
        }
    }
}

#[derive(Clone)]
pub enum Verdict {
    Safe {
        certificate: Proof,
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
    forms: &'a Forms<'a>,
    rewriting_check: OnceLock<Result<(), Rejection>>,
    checker: Checker,
    vacuous: OnceLock<Option<&'static str>>,
}

impl<'a> Judge<'a> {
    pub fn new(request: &'a Request, forms: &'a Forms) -> Self {
        Self {
            request,
            forms,
            rewriting_check: OnceLock::new(),
            checker: Checker::default(),
            vacuous: OnceLock::new(),
        }
    }

    /// Checks a claim, and tells the observer.
    pub fn judge(
        &self,
        claim: Claim,
        engine: &'static str,
        control: &Control,
    ) -> Result<(), Stopped> {
        let (start, properties) = (Instant::now(), claim.properties().to_vec());
        let system = self.request.system;
        let bad = |property| self.request.kind(property).terms()[0];
        let verdict = match claim {
            Claim::Bits(Finding::Violation { property, run }) => {
                let choice =
                    |step, variable| self.bits().layout.choice(system, &run, step, variable);
                confirm(system, bad(property), run.step_count(), choice, control)
                    .map(Verdict::Unsafe)
            }
            Claim::Words(WordFinding::Violation { property, choices }) => {
                confirm_choices(system, bad(property), &choices, control).map(Verdict::Unsafe)
            }
            Claim::Bits(Finding::Proof { certificate, .. }) => {
                self.proof(&properties, Proof::Bits(certificate), control)
            }
            Claim::Words(WordFinding::Proof { certificate, .. }) => {
                self.proof(&properties, Proof::Words(Arc::new(certificate)), control)
            }
            Claim::Judged(property, outcome) => {
                (self.request.observer)(Event::Decided(property, outcome));
                return Ok(());
            }
        };
        let checked = self.request.options.check || matches!(verdict, Ok(Verdict::Unsafe(_)));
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

    fn bits(&self) -> &Bits {
        (self.forms.bits.as_ref()).expect("a finding about a circuit has one")
    }

    fn proof(
        &self,
        properties: &[usize],
        proof: Proof,
        control: &Control,
    ) -> Result<Verdict, Rejection> {
        let Request {
            system, options, ..
        } = self.request;
        let mut stage = self.forms.bits.as_ref().map(|bits| &bits.first);
        match &proof {
            Proof::Bits(certificate) => {
                stage = Some(&certificate.stage);
                if options.check {
                    self.check(properties, certificate, control)?;
                }
            }
            Proof::Words(certificate) if options.check => {
                let properties = properties.iter().map(|&one| self.request.properties[one]);
                certificate.check(system, &properties.collect::<Vec<_>>(), control)?;
            }
            _ => {}
        }
        let vacuous = match (self.vacuous.get(), stage) {
            (Some(&known), _) => known,
            (None, Some(stage)) => vacuity(&stage.circuit, control)?,
            (None, None) => word_vacuity(system, control)?,
        };
        self.vacuous.get_or_init(|| vacuous);
        Ok(Verdict::Safe {
            certificate: proof,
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
            if let Some(rewriting) = &self.bits().rewriting {
                let check = || check_rewriting(&self.bits().layout, rewriting, control);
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
