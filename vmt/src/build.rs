//! Constructors for code that knows its operands' sorts.
//!
//! They simplify nothing, and panic where [`Terms::apply`] would return an error.

use crate::{BitVector, Operator, Sort, Term, Terms, Value};

impl Terms {
    /// [`Terms::apply`] for operands that are known to suit the operator.
    #[track_caller]
    pub fn build(&mut self, operator: Operator, operands: &[Term]) -> Term {
        self.apply(operator, operands)
            .expect("the operands suit the operator")
    }

    pub fn boolean(&mut self, value: bool) -> Term {
        self.constant(value)
    }

    /// The constant `value` modulo `2^width`.
    pub fn bit_vector(&mut self, width: u32, value: u64) -> Term {
        self.constant(BitVector::new(width, value))
    }

    pub fn integer(&mut self, value: i64) -> Term {
        self.constant(Value::Integer(value.into()))
    }

    /// A term for a value of this sort, unless it holds an element of a declared sort.
    pub fn literal(&mut self, sort: Sort, value: &Value) -> Option<Term> {
        let (Sort::Array(sort), Value::Array(array)) = (sort, value) else {
            return value.scalar_sort().map(|_| self.constant(value.clone()));
        };
        let default = self.literal(self.element_sort(sort), array.default())?;
        let mut term = self.build(Operator::ConstantArray(sort), &[default]);
        for (index, element) in array.entries() {
            let index = self.literal(self.index_sort(sort), index)?;
            let element = self.literal(self.element_sort(sort), element)?;
            term = self.store(term, index, element);
        }
        Some(term)
    }

    pub fn not(&mut self, term: Term) -> Term {
        self.build(Operator::Not, &[term])
    }

    /// The negation of a Boolean, by removing a `not` if there is one.
    pub fn negation(&mut self, term: Term) -> Term {
        match self.operator(term) {
            Operator::Not => self.operands(term)[0],
            _ => self.not(term),
        }
    }

    pub fn and(&mut self, left: Term, right: Term) -> Term {
        self.build(Operator::And, &[left, right])
    }

    pub fn or(&mut self, left: Term, right: Term) -> Term {
        self.build(Operator::Or, &[left, right])
    }

    pub fn xor(&mut self, left: Term, right: Term) -> Term {
        self.build(Operator::Xor, &[left, right])
    }

    pub fn implies(&mut self, premise: Term, conclusion: Term) -> Term {
        let unless = self.not(premise);
        self.or(unless, conclusion)
    }

    pub fn ite(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        self.build(Operator::Ite, &[condition, then, otherwise])
    }

    pub fn equal(&mut self, left: Term, right: Term) -> Term {
        self.build(Operator::Equal, &[left, right])
    }

    /// The conjunction, which is true of no terms.
    pub fn all(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        let all = terms
            .into_iter()
            .reduce(|left, right| self.and(left, right));
        all.unwrap_or_else(|| self.boolean(true))
    }

    /// The disjunction, which is false of no terms.
    pub fn any(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        let any = terms.into_iter().reduce(|left, right| self.or(left, right));
        any.unwrap_or_else(|| self.boolean(false))
    }

    pub fn concat(&mut self, high: Term, low: Term) -> Term {
        self.build(Operator::Concat, &[high, low])
    }

    pub fn extract(&mut self, word: Term, high: u32, low: u32) -> Term {
        self.build(Operator::Extract { high, low }, &[word])
    }

    /// One bit of a bit-vector, as a Boolean.
    pub fn bit(&mut self, word: Term, position: u32) -> Term {
        let bit = self.extract(word, position, position);
        self.to_boolean(bit)
    }

    pub fn select(&mut self, array: Term, index: Term) -> Term {
        self.build(Operator::Select, &[array, index])
    }

    pub fn store(&mut self, array: Term, index: Term, element: Term) -> Term {
        self.build(Operator::Store, &[array, index, element])
    }

    /// A Boolean as a one-bit vector, undoing [`Terms::to_boolean`]. Other terms are unchanged.
    pub fn to_word(&mut self, term: Term) -> Term {
        if self.sort(term) != Sort::Bool {
            return term;
        }
        let (one, zero) = (self.bit_vector(1, 1), self.bit_vector(1, 0));
        match (self.operator(term), self.operands(term), self.value(term)) {
            (_, _, Some(Value::Bool(true))) => one,
            (_, _, Some(_)) => zero,
            (Operator::Equal, &[word, other], _) if other == one => word,
            _ => self.ite(term, one, zero),
        }
    }

    /// A one-bit vector as a Boolean, undoing [`Terms::to_word`]. Other terms are unchanged.
    pub fn to_boolean(&mut self, term: Term) -> Term {
        if self.sort(term) != Sort::BitVector(1) {
            return term;
        }
        let (one, zero) = (self.bit_vector(1, 1), self.bit_vector(1, 0));
        match (self.operator(term), self.operands(term)) {
            (Operator::Constant, _) => self.boolean(term == one),
            (Operator::Ite, &[condition, then, otherwise]) if (then, otherwise) == (one, zero) => {
                condition
            }
            _ => self.equal(term, one),
        }
    }
}
