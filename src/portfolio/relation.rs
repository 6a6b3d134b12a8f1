//! Runs a request on a model whose transition relation has been solved for its inputs.
//!
//! Invariant: a proof has been checked on the solved model, which has every run of the model as
//! read. A trace is replayed on both.
//!
//! Beyer et al., "Software Model Checking via Large-Block Encoding", FMCAD 2009.

use std::sync::{Arc, Mutex};

use vmt::Operator::{BitMultiply, UnsignedDivide, UnsignedRemainder};
use vmt::{System, Term};

use super::{Engine, Event, Options, Outcome, Proof, Request, Verdict};
use crate::circuit::Unsupported;
use crate::control::lock;
use crate::evidence::{Abstraction, Rejection, WordCertificate, confirm_choices};
use crate::smt::restrict;
use crate::symbolic::first_precision;

/// A solved model of more bits than this is used only if it has grown no more than so many times.
const ROOMY_BITS: usize = 1 << 17;
const MOST_GROWTH: usize = 2;

/// As [`Request::run`], where every property is of the kind `Bad`.
pub(super) fn run(request: &Request) -> Result<(), Unsupported> {
    let Some(solved) = solve(request).map(Arc::new) else {
        return request.run_safety_until(&|| false);
    };
    let properties: Arc<[usize]> = (0..request.properties.len()).collect();
    // Properties that share a certificate go on sharing it.
    let carried = Mutex::new(Vec::<[Arc<WordCertificate>; 2]>::new());
    let concretise = |words: Arc<WordCertificate>| {
        let mut carried = lock(&carried);
        if let Some([_, known]) = carried.iter().rfind(|[own, _]| Arc::ptr_eq(own, &words)) {
            return known.clone();
        }
        let concrete = Arc::new(solved.concretise(WordCertificate::clone(&words)));
        carried.push([words, concrete.clone()]);
        concrete
    };
    let carry_over = |position: usize, verdict| match verdict {
        Verdict::Safe {
            certificate,
            vacuous,
        } => {
            let certificate = match certificate {
                Proof::Words(words) => Proof::Words(concretise(words)),
                proof => Proof::Abstract {
                    abstraction: solved.clone(),
                    properties: properties.clone(),
                    position,
                    proof: Box::new(proof),
                },
            };
            Ok(Verdict::Safe {
                certificate,
                vacuous,
            })
        }
        Verdict::Unsafe(trace) => {
            let (bad, choices) = (request.kind(position).terms()[0], solved.choices(&trace));
            confirm_choices(request.system, bad, &choices, request.control).map(Verdict::Unsafe)
        }
        other => Ok(other),
    };
    let observer = |event| {
        let Event::Decided(position, outcome) = event else {
            return (request.observer)(event);
        };
        let (verdict, checked) = match carry_over(position, outcome.verdict) {
            Ok(verdict) => (verdict, outcome.checked),
            Err(Rejection::Invalid(reason)) => (Verdict::Fault(reason), false),
            Err(Rejection::Stopped) => return,
        };
        let outcome = Outcome {
            verdict,
            checked,
            ..outcome
        };
        (request.observer)(Event::Decided(position, outcome));
    };
    let engine = match request.options.engine {
        engine if engine.is_automatic() => Engine::OnSolution,
        chosen => chosen,
    };
    let request = Request {
        system: &solved.system,
        options: &Options {
            engine,
            ..request.options.clone()
        },
        properties: &properties,
        observer: &observer,
        ..*request
    };
    request.run_safety_until(&|| false)
}

/// Solving helps only to generalise states, and Z3 does that as well on a relation over numbers.
fn solve(request: &Request) -> Option<Abstraction> {
    let options = request.options;
    let is_wanted = options.simplify && options.solves_relations && options.engine != Engine::Bmc;
    if !is_wanted || request.system.guards.is_empty() {
        return None;
    }
    let model = restrict(request.system, request.properties, &[]);
    first_precision(&model.terms, &model.used_terms())?;
    let solved = Abstraction::solved(&model)?;
    (bits(&solved.system) <= ROOMY_BITS.max(MOST_GROWTH * bits(&model))).then_some(solved)
}

/// Roughly the size of a circuit: the bits that all terms read, and for a product all their pairs.
fn bits(system: &System) -> usize {
    let terms = &system.terms;
    let width = |&term: &Term| terms.sort(term).width().unwrap_or_default() as usize;
    let size = |term| match terms.operator(term) {
        BitMultiply | UnsignedDivide | UnsignedRemainder => width(&term).pow(2),
        _ => terms.operands(term).iter().map(width).sum(),
    };
    system.used_terms().into_iter().map(size).sum()
}
