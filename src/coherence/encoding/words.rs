//! Symbolic words: unsigned numbers that are constants, or terms no wider than they need to be.

use vmt::{Operator, Term, Terms};

use crate::coherence::semantics::{Words, counter_width};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Word {
    Constant(u64),
    Term(Term),
}

pub(super) const ZERO: Word = Word::Constant(0);

/// Builds words, folding constants.
pub(super) struct Algebra<'a> {
    pub terms: &'a mut Terms,
    pub cores: usize,
}

impl Algebra<'_> {
    pub fn width(&self, word: Word) -> u32 {
        match word {
            Word::Constant(value) => value.bit_width().max(1),
            Word::Term(term) => self.terms.sort(term).width().expect("it is a bit-vector"),
        }
    }

    /// The word modulo two to the power of `width`.
    pub fn resize(&mut self, word: Word, width: u32) -> Term {
        let own = self.width(word);
        match word {
            Word::Constant(value) => self.terms.bit_vector(width, value),
            Word::Term(term) if own < width => {
                self.terms.build(Operator::ZeroExtend(width - own), &[term])
            }
            Word::Term(term) if own > width => self.terms.extract(term, width - 1, 0),
            Word::Term(term) => term,
        }
    }

    fn align(&mut self, words: [Word; 2]) -> [Term; 2] {
        let width = self.width(words[0]).max(self.width(words[1]));
        words.map(|word| self.resize(word, width))
    }

    fn truth(&self, condition: Term) -> Option<bool> {
        self.terms.value(condition)?.as_bool()
    }

    pub fn equal(&mut self, left: Word, right: Word) -> Term {
        if let (Word::Constant(left), Word::Constant(right)) = (left, right) {
            return self.terms.boolean(left == right);
        }
        let [left, right] = self.align([left, right]);
        self.terms.equal(left, right)
    }

    pub fn is(&mut self, word: Word, value: u64) -> Term {
        self.equal(word, Word::Constant(value))
    }

    pub fn is_not(&mut self, word: Word, value: u64) -> Term {
        let is = self.is(word, value);
        self.not(is)
    }

    pub fn not(&mut self, condition: Term) -> Term {
        match self.truth(condition) {
            Some(truth) => self.terms.boolean(!truth),
            None => self.terms.negation(condition),
        }
    }

    pub fn all(&mut self, conditions: impl IntoIterator<Item = Term>) -> Term {
        self.join(conditions, true, Terms::all)
    }

    pub fn any(&mut self, conditions: impl IntoIterator<Item = Term>) -> Term {
        self.join(conditions, false, Terms::any)
    }

    fn join(
        &mut self,
        conditions: impl IntoIterator<Item = Term>,
        neutral: bool,
        join: fn(&mut Terms, Vec<Term>) -> Term,
    ) -> Term {
        let mut open = Vec::new();
        for condition in conditions {
            match self.truth(condition) {
                None => open.push(condition),
                Some(truth) if truth == neutral => {}
                Some(_) => return condition,
            }
        }
        join(self.terms, open)
    }

    pub fn is_impossible(&self, condition: Term) -> bool {
        self.truth(condition) == Some(false)
    }

    pub fn choose(&mut self, condition: Term, then: Word, otherwise: Word) -> Word {
        match self.truth(condition) {
            Some(false) => otherwise,
            None if then != otherwise => {
                let [then, otherwise] = self.align([then, otherwise]);
                Word::Term(self.terms.ite(condition, then, otherwise))
            }
            _ => then,
        }
    }

    /// Whether a set has this member.
    pub fn contains(&mut self, set: Word, member: u32) -> Term {
        match set {
            Word::Constant(set) => self.terms.boolean(set >> member & 1 == 1),
            Word::Term(term) if member < self.width(set) => self.terms.bit(term, member),
            Word::Term(_) => self.terms.boolean(false),
        }
    }

    /// The set of one member, which is below `bound`.
    pub fn singleton(&mut self, member: Word, bound: usize) -> Word {
        (0..bound as u64).fold(ZERO, |otherwise, candidate| {
            let is_it = self.is(member, candidate);
            self.choose(is_it, Word::Constant(1 << candidate), otherwise)
        })
    }
}

impl Words for Algebra<'_> {
    type Word = Word;

    fn constant(&mut self, value: u64) -> Word {
        Word::Constant(value)
    }

    fn union(&mut self, left: Word, right: Word) -> Word {
        match (left, right) {
            (Word::Constant(left), Word::Constant(right)) => Word::Constant(left | right),
            (ZERO, only) | (only, ZERO) => only,
            _ => {
                let operands = self.align([left, right]);
                Word::Term(self.terms.build(Operator::BitOr, &operands))
            }
        }
    }

    fn difference(&mut self, left: Word, right: Word) -> Word {
        match (left, right) {
            (Word::Constant(left), Word::Constant(right)) => Word::Constant(left & !right),
            (ZERO, _) | (_, ZERO) => left,
            _ => {
                let [left, right] = self.align([left, right]);
                let others = self.terms.build(Operator::BitNot, &[right]);
                Word::Term(self.terms.build(Operator::BitAnd, &[left, others]))
            }
        }
    }

    fn size(&mut self, set: Word) -> Word {
        (0..self.cores as u32).fold(ZERO, |size, core| {
            let is_member = self.contains(set, core);
            let one = self.choose(is_member, Word::Constant(1), ZERO);
            self.add_counts(size, one)
        })
    }

    fn add_counts(&mut self, left: Word, right: Word) -> Word {
        let width = counter_width(self.cores);
        if let (Word::Constant(left), Word::Constant(right)) = (left, right) {
            return Word::Constant(left.wrapping_add(right) % (1 << width));
        }
        let operands = [left, right].map(|word| self.resize(word, width));
        Word::Term(self.terms.build(Operator::BitAdd, &operands))
    }
}
