//! The forms of a request's model that the engines work on: bits, and words.
//!
//! Invariant: both have the request's properties, in its order, and no others. The words are made
//! when first asked for, on the thread that asks.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use vmt::{Rewriting, Sort, System, Term};

use super::{Engine, Request, simplify};
use crate::circuit::{Layout, Stage, Unsupported, bit_count, cone_of_influence};
use crate::smt::{self, restrict};
use crate::symbolic::first_precision;

/// The default engine leaves an array of more bits than this to abstraction.
const LARGEST_EXPANDED_ARRAY: usize = 1 << 17;

pub(super) struct Bits {
    pub layout: Layout,
    pub rewriting: Option<Rewriting>,
    pub first: Arc<Stage>,
}

pub(super) struct Forms<'a> {
    request: &'a Request<'a>,
    pub bits: Option<Bits>,
    /// The cone of influence, if there is no layout to have it.
    cone: Vec<Term>,
    words: OnceLock<System>,
}

impl<'a> Forms<'a> {
    /// Fails if no engine that the request allows can take the model.
    pub fn new(request: &'a Request) -> Result<Self, Unsupported> {
        let (system, engine) = (request.system, request.options.engine);
        let mut forms = Self {
            request,
            bits: None,
            cone: Vec::new(),
            words: OnceLock::new(),
        };
        let is_large = |&term: &Term| {
            let sort = system.terms.sort(term);
            matches!(sort, Sort::Array(_))
                && bit_count(&system.terms, sort).is_ok_and(|bits| bits > LARGEST_EXPANDED_ARRAY)
        };
        let refusal = match Layout::new(system, request.properties) {
            Ok(layout)
                if engine.is_automatic()
                    && layout.cone().iter().any(is_large)
                    && first_precision(&system.terms, layout.cone()).is_some() =>
            {
                None
            }
            Ok(layout) => {
                (request.board.state_variables).store(layout.state_count(), Relaxed);
                let (rewriting, first) =
                    simplify::quickly(system, &layout, request.options.simplify);
                forms.bits = Some(Bits {
                    layout,
                    rewriting,
                    first,
                });
                return Ok(forms);
            }
            Err(refusal) => Some(refusal),
        };
        let bad = (0..request.properties.len()).map(|position| request.kind(position).terms()[0]);
        forms.cone = cone_of_influence(system, &bad.collect::<Vec<_>>());
        let states = system
            .states
            .iter()
            .filter(|state| forms.cone.binary_search(&state.variable).is_ok());
        (request.board.state_variables).store(states.count(), Relaxed);
        let can_abstract =
            || engine.is_automatic() && first_precision(&system.terms, &forms.cone).is_some();
        let has_words = smt::IS_AVAILABLE && engine != Engine::OnAbstraction;
        match refusal {
            Some(refusal) if !has_words && !can_abstract() => Err(refusal),
            _ => Ok(forms),
        }
    }

    pub fn cone(&self) -> &[Term] {
        (self.bits.as_ref()).map_or(&self.cone, |bits| bits.layout.cone())
    }

    /// The cone of influence as read.
    pub fn part(&self) -> System {
        restrict(self.request.system, self.request.properties, &[])
    }

    /// The same, rewritten unless simplification is off.
    pub fn words(&self) -> &System {
        self.words
            .get_or_init(|| match self.request.options.simplify {
                true => vmt::rewrite(&self.part()),
                false => self.part(),
            })
    }
}
