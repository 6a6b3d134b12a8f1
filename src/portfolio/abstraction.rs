//! The bit-level engines on an abstraction of data paths and arrays, refined until it decides.
//!
//! Invariant: a proof has been checked on the abstraction by the time that it is reported. A
//! counterexample is reported only if the model itself can follow it.
//!
//! Clarke et al., "Counterexample-Guided Abstraction Refinement", CAV 2000.

use std::cell::LazyCell;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use super::forms::Forms;
use super::verdict::Claim;
use super::{Engine, Event, Options, Outcome, Proof, Request, Strategy, Verdict};
use crate::control::{Control, Stopped, lock};
use crate::evidence::{Abstraction, Precision};
use crate::symbolic::word::WordFinding;
use crate::symbolic::{Board, Diagnosis, diagnose, gates_saved};

pub(super) const NAME: &str = "abstraction";
/// An abstraction is no easier than the model unless it saves this many gates, and one in so many.
const WORTHWHILE_GATES: usize = 1500;
const WORTHWHILE_SHARE: usize = 8;

pub(super) struct Refinement<'a> {
    pub request: &'a Request<'a>,
    pub forms: &'a Forms<'a>,
    pub control: &'a Control,
    pub report: &'a (dyn Fn(Claim) + Sync),
}

impl Refinement<'_> {
    pub fn run(&self, mut precision: Precision) -> Result<(), Stopped> {
        let (Request { system, board, .. }, model) =
            (self.request, LazyCell::new(|| self.forms.part()));
        let gates = self
            .forms
            .bits
            .as_ref()
            .map_or(0, |bits| bits.first.circuit.graph.gate_count());
        let worthwhile = WORTHWHILE_GATES.max(gates / WORTHWHILE_SHARE);
        while self.is_alone() || gates_saved(system, &precision) >= worthwhile {
            self.control.set_promise(0);
            let abstraction = Arc::new(Abstraction::new(&model, &precision));
            let open = board.open_among(&Vec::from_iter(0..model.properties.len()));
            let violations = self.explore(&abstraction, &open);
            self.control.checkpoint()?;
            if violations.is_empty() {
                break;
            }
            let mut refined = None;
            for (property, trace) in violations {
                match diagnose(
                    &model,
                    property,
                    (&abstraction, &precision),
                    &trace,
                    self.control,
                )? {
                    Diagnosis::Real(choices) if board.claim(property) => {
                        (self.report)(Claim::Words(WordFinding::Violation { property, choices }));
                    }
                    Diagnosis::Real(_) => {}
                    Diagnosis::Refined(better) => refined = Some(better),
                }
            }
            if let Some(better) = refined {
                board.count_refinement();
                precision = better;
            }
        }
        Ok(())
    }

    /// Whether nothing else works on the model bit by bit.
    fn is_alone(&self) -> bool {
        let is_chosen = self.request.options.engine == Engine::Only(Strategy::Abstraction);
        self.forms.bits.is_none() || is_chosen
    }

    /// Reports what can be proved of `open`, until there is a counterexample to return.
    fn explore(&self, abstraction: &Arc<Abstraction>, open: &[usize]) -> Vec<(usize, vmt::Trace)> {
        let (outer, violations) = (self.request, Mutex::new(Vec::new()));
        let jobs =
            NonZeroUsize::new(outer.options.jobs.get() / if self.is_alone() { 2 } else { 4 });
        let decided = |position: usize, mut outcome: Outcome| {
            let property = open[position];
            match outcome.verdict {
                Verdict::Unsafe(trace) => return lock(&violations).push((property, trace)),
                Verdict::Safe {
                    certificate,
                    vacuous,
                } => {
                    let certificate = Proof::Abstract {
                        abstraction: abstraction.clone(),
                        properties: open.into(),
                        position,
                        proof: Box::new(certificate),
                    };
                    outcome.verdict = Verdict::Safe {
                        certificate,
                        vacuous,
                    };
                }
                _ => {}
            }
            if outer.board.claim(property) {
                (self.report)(Claim::Judged(
                    property,
                    Outcome {
                        engine: NAME,
                        ..outcome
                    },
                ));
            }
        };
        let request = Request {
            system: &abstraction.system,
            properties: open,
            options: &Options {
                engine: Engine::OnAbstraction,
                jobs: jobs.unwrap_or(NonZeroUsize::MIN),
                ..outer.options.clone()
            },
            board: &Board::new(open.len()),
            control: self.control,
            observer: &|event| match event {
                Event::Decided(position, outcome) => decided(position, outcome),
                crash => (outer.observer)(crash),
            },
        };
        // An array too large to expand ends this work, and leaves the model to the other engines.
        _ = request.run_safety_until(&|| !lock(&violations).is_empty());
        outer.board.take_counts(request.board);
        for (position, &property) in open.iter().enumerate() {
            outer
                .board
                .raise_bound(property, request.board.bound(position));
        }
        std::mem::take(&mut lock(&violations))
    }
}
