//! A circuit together with the simplification steps that led to it.
//!
//! Invariant: a stage has the same runs and verdicts as the one before it, because its equalities
//! hold at every step whose *earlier* steps met the constraints. They may not lean on the
//! constraints of their own step, since merging would then weaken those very constraints.

use std::sync::Arc;

use super::{Circuit, Equality};
use crate::sat::Literal;

pub struct Stage {
    pub circuit: Circuit,
    /// The undo step: the stage before, and the equalities that were merged in its circuit.
    pub earlier: Option<(Arc<Stage>, Vec<Equality>)>,
}

impl Stage {
    pub fn first(circuit: Circuit) -> Arc<Self> {
        Arc::new(Self {
            circuit,
            earlier: None,
        })
    }

    /// The next stage. With no equalities, it is just the cone of influence.
    pub fn merge(self: &Arc<Self>, equalities: Vec<Equality>) -> Arc<Self> {
        Arc::new(Self {
            circuit: self.circuit.merged(&equalities),
            earlier: Some((self.clone(), equalities)),
        })
    }

    /// What has become of a leaf of the first stage, unless nothing depends on it.
    pub fn signal(&self, origin: u32) -> Option<Literal> {
        let own = |origin| {
            Some(Literal::positive(
                self.circuit.origins.binary_search(&origin).ok()?,
            ))
        };
        own(origin).or_else(|| {
            let (earlier, equalities) = self.earlier.as_ref()?;
            let before = earlier.signal(origin)?;
            let merged = equalities.binary_search_by_key(&before.variable(), |one| one.node);
            let after = merged.map_or(before, |at| {
                equalities[at].representative ^ before.is_negated()
            });
            Some(own(*earlier.circuit.origins.get(after.variable())?)? ^ after.is_negated())
        })
    }

    /// This stage, then each one before it.
    pub fn history(self: &Arc<Self>) -> impl Iterator<Item = &Arc<Self>> {
        std::iter::successors(Some(self), |stage| Some(&stage.earlier.as_ref()?.0))
    }
}
