//! The adapter's interface in a build without Z3.
//!
//! Invariant: no session exists, so no solver does.

use vmt::{Term, Terms, Value};

use super::Opaque;
use crate::control::{Control, Stopped};

pub enum Session {}

pub fn session<T>(
    _: &Control,
    _: impl FnOnce(&Session) -> Result<T, Stopped>,
) -> Result<T, Stopped> {
    Err(Stopped)
}

pub struct Solver<'a>(&'a Session);

impl<'a> Solver<'a> {
    pub fn new(session: &'a Session, _: &Opaque) -> Self {
        Self(session)
    }

    pub fn assert(&mut self, _: &Terms, _: Term) {
        match *self.0 {}
    }

    pub fn solve(&mut self, _: &Terms, _: &[Term], _: Option<Term>) -> Result<bool, Stopped> {
        match *self.0 {}
    }

    pub fn is_in_core(&mut self, _: Term) -> bool {
        match *self.0 {}
    }

    pub fn value(&mut self, _: &Terms, _: Term) -> Result<Value, Stopped> {
        match *self.0 {}
    }
}
