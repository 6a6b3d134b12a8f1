//! What the atoms of a formula mean: in a DVE model, in a transition system, or on their own.
//!
//! An atom is always a Boolean term over one step of its model.

use std::cmp::Ordering;

use rustc_hash::FxHashMap;
use vmt::{BigInt, BigRational, BitVector, Dve, Operator, Sort, System, Term, Terms};

/// A cause, at a byte offset into an atom.
type Refusal = (usize, String);

pub trait Vocabulary {
    fn terms(&mut self) -> &mut Terms;

    /// Whether the model has this name, which is then not taken for a run of operators.
    fn knows(&self, name: &str) -> bool;

    /// Whether an atom may start with this word.
    fn may_name(&self, word: &str) -> bool {
        self.knows(word)
    }

    fn atom(&mut self, text: &str) -> Result<Term, Refusal>;
}

/// No model: each distinct text is a proposition of its own.
#[derive(Default)]
pub struct Propositions {
    pub terms: Terms,
    variables: FxHashMap<String, Term>,
}

impl Vocabulary for Propositions {
    fn terms(&mut self) -> &mut Terms {
        &mut self.terms
    }

    fn knows(&self, _: &str) -> bool {
        false
    }

    fn may_name(&self, _: &str) -> bool {
        true
    }

    fn atom(&mut self, text: &str) -> Result<Term, Refusal> {
        let entry = self.variables.entry(text.into());
        Ok(*entry.or_insert_with(|| self.terms.variable(text, Sort::Bool)))
    }
}

/// An atom is any DVE expression.
impl Vocabulary for Dve {
    fn terms(&mut self) -> &mut Terms {
        &mut self.program.terms
    }

    fn knows(&self, name: &str) -> bool {
        Dve::knows(self, name)
    }

    fn atom(&mut self, text: &str) -> Result<Term, Refusal> {
        self.condition(text).map_err(|error| {
            let offset = error.location.map_or(0, vmt::Location::offset);
            (offset, error.cause.to_string())
        })
    }
}

/// An atom is a one-bit name, or a comparison of a name with a name or a number. Words are unsigned.
impl Vocabulary for System {
    fn terms(&mut self) -> &mut Terms {
        &mut self.terms
    }

    fn knows(&self, name: &str) -> bool {
        find(self, name).is_some()
    }

    fn atom(&mut self, text: &str) -> Result<Term, Refusal> {
        const RELATION: [char; 4] = ['=', '!', '<', '>'];
        let named = |name: &str, offset| {
            let unknown = || format!("unknown name `{}`", name.trim().escape_debug());
            find(self, name.trim()).ok_or_else(|| (offset, unknown()))
        };
        let Some(split) = text.find(RELATION).filter(|_| !self.knows(text)) else {
            let term = named(text, 0)?;
            let term = self.terms.to_boolean(term);
            let cause = "this is wider than a bit: compare it with something";
            return (self.terms.sort(term) == Sort::Bool)
                .then_some(term)
                .ok_or_else(|| (0, cause.into()));
        };
        let left = named(&text[..split], 0)?;
        let right = text[split..].trim_start_matches(RELATION).trim_start();
        let offset = text.len() - right.len();
        let right = match number(right.trim()) {
            Some(number) => constant(&mut self.terms, left, number)
                .ok_or_else(|| (offset, "the left side cannot have this value".into()))?,
            None => named(right, offset)?,
        };
        let (ordering, holds) = match text[split..offset].trim() {
            "=" | "==" => (Ordering::Equal, true),
            "!=" => (Ordering::Equal, false),
            "<" => (Ordering::Less, true),
            ">=" => (Ordering::Less, false),
            ">" => (Ordering::Greater, true),
            "<=" => (Ordering::Greater, false),
            other => return Err((split, format!("unknown comparison `{other}`"))),
        };
        let terms = &mut self.terms;
        let [left, right] = [left, right].map(|side| terms.to_word(side));
        let less = match terms.sort(left) {
            Sort::Integer | Sort::Real => Operator::Less,
            _ => Operator::UnsignedLess,
        };
        let test = match ordering {
            Ordering::Equal => terms.apply(Operator::Equal, &[left, right]),
            Ordering::Less => terms.apply(less, &[left, right]),
            Ordering::Greater => terms.apply(less, &[right, left]),
        };
        let test = test.map_err(|error| (split, error.to_string()))?;
        Ok(if holds { test } else { terms.not(test) })
    }
}

fn find(system: &System, name: &str) -> Option<Term> {
    let mut signals = system.signals.iter();
    (system.variables())
        .find(|&variable| system.terms.name(variable) == Some(name))
        .or_else(|| signals.find(|it| it.0 == name).map(|it| it.1))
}

/// In decimal, or after `0x` or `0b`.
fn number(text: &str) -> Option<BigInt> {
    match text.split_at_checked(2) {
        Some(("0x", digits)) => BigInt::parse_bytes(digits.as_bytes(), 16),
        Some(("0b", digits)) => BigInt::parse_bytes(digits.as_bytes(), 2),
        _ => text.parse().ok(),
    }
}

/// The number in the sort of `like`, if it fits.
fn constant(terms: &mut Terms, like: Term, number: BigInt) -> Option<Term> {
    match terms.sort(like) {
        Sort::Integer => return Some(terms.constant(number)),
        Sort::Real => return Some(terms.constant(BigRational::from(number))),
        _ => {}
    }
    let (width, number) = (terms.sort(like).width()?, number.to_biguint()?);
    (number.bits() <= width.into()).then(|| terms.constant(BitVector::new(width, number)))
}
