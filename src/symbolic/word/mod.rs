//! The word-level engines, on Z3: BMC, k-induction, and IC3 over predicates. They take integers,
//! reals, arrays of any size, uninterpreted functions and quantifiers.
//!
//! Reading guide: `bounded` has BMC and k-induction. `predicates` is the IC3 domain: it asks
//! `queries`, makes cubes of `atoms` by `projection` from a `valuation`, and `widening` turns them
//! into lemmas that say more. `regions` finds a first invariant, and `linear` is the arithmetic
//! under all of these.
//!
//! Invariant: an engine that Z3 cannot answer ends without a finding.

mod atoms;
mod bounded;
mod implicant;
mod linear;
mod predicates;
mod projection;
mod prophecy;
mod queries;
mod regions;
mod valuation;
mod widening;

use vmt::{System, Term};

use super::Board;
use crate::control::Control;
use crate::evidence::WordCertificate;
use crate::smt::{Choices, Opaque};
pub use bounded::{bmc, induction};
pub use predicates::{PredicateOptions, ic3};

pub enum WordFinding {
    Violation {
        property: usize,
        choices: Choices,
    },
    Proof {
        properties: Vec<usize>,
        certificate: WordCertificate,
    },
}

pub struct WordJob<'a> {
    /// Has the board's properties and no others. Its arena extends that of the model as read.
    pub system: &'a System,
    pub board: &'a Board,
    pub properties: Vec<usize>,
    /// The last step to look at.
    pub depth_limit: usize,
    pub seed: u64,
    pub control: Control,
    pub report: &'a dyn Fn(WordFinding),
}

impl WordJob<'_> {
    fn open(&self) -> Vec<usize> {
        self.board.open_among(&self.properties)
    }

    fn bad(&self, property: usize) -> Term {
        self.system.properties[property].kind.terms()[0]
    }

    fn costly_operators(&self) -> Opaque {
        Opaque::of(&self.system.terms, &self.system.used_terms())
    }

    fn refute(&self, property: usize, choices: Choices) {
        if self.board.claim(property) {
            (self.report)(WordFinding::Violation { property, choices });
        }
    }

    fn prove(&self, mut properties: Vec<usize>, certificate: impl FnOnce() -> WordCertificate) {
        if self.board.open_among(&properties).is_empty() {
            return;
        }
        // A panic between a claim and its report would leave the property to no engine.
        let certificate = certificate();
        properties.retain(|&property| self.board.claim(property));
        if !properties.is_empty() {
            (self.report)(WordFinding::Proof {
                properties,
                certificate,
            });
        }
    }
}
