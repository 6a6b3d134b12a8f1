//! One step of a word-level system, blasted into a graph that other steps and systems share.
//!
//! Invariant: unlike a [`Circuit`](super::Circuit), a frame adds no helper and moves no condition,
//! so proof obligations can be stated on it exactly as they are on the system.

use rustc_hash::FxHashMap;
use vmt::{System, Term};

use super::words::{bit_count, check_supported};
use super::{Graph, Unsupported, Words};
use crate::sat::Literal;

/// The bits of a system's variables and roots.
pub struct Frame(FxHashMap<Term, Vec<Literal>>);

impl Frame {
    /// Blasts a [cone of influence](super::cone_of_influence). A variable whose bits are not
    /// `given` gets new leaves.
    pub fn new(
        system: &System,
        cone: &[Term],
        graph: &mut Graph,
        given: impl Fn(Term) -> Option<Vec<Literal>>,
    ) -> Result<Self, Unsupported> {
        let terms = &system.terms;
        check_supported(terms, cone)?;
        let in_cone = |term: &Term| cone.binary_search(term).is_ok();
        let mut words = Words::new(terms, std::mem::take(graph));
        for variable in system.variables().filter(in_cone) {
            let count = bit_count(terms, terms.sort(variable))?;
            let fresh = || (0..count).map(|_| words.graph.leaf()).collect();
            let bits = given(variable).unwrap_or_else(fresh);
            words.set(variable, bits);
        }
        let kept = system.variables().chain(system.roots()).filter(in_cone);
        let bits = kept
            .map(|term| (term, words.blast(term).to_vec()))
            .collect();
        *graph = words.graph;
        Ok(Self(bits))
    }

    /// The bits of a variable or root, if it is in the cone.
    pub fn bits(&self, term: Term) -> Option<&[Literal]> {
        self.0.get(&term).map(Vec::as_slice)
    }

    /// The signals of Boolean roots in the cone.
    pub fn signals(&self, conditions: &[Term]) -> Vec<Literal> {
        conditions.iter().map(|term| self.0[term][0]).collect()
    }
}
