//! The system under construction, and the terms that nets stand for.
//!
//! Every x, wherever it is read, becomes an input of its own. The constructors fold only what
//! Yosys's unoptimised processes leave behind: constant conditions and equal branches.

use rustc_hash::FxHashMap;
use vmt::{BitVector, Operator, Sort, System, Term};

use crate::verilog::Place;
use crate::verilog::netlist::Bit;

#[derive(Default)]
pub struct Words {
    pub system: System,
    /// Where the cell that is being translated comes from, to name its x values by.
    pub place: Option<Place>,
    /// For each net, a bit-vector and its position there.
    nets: FxHashMap<Bit, (Term, u32)>,
    /// For each state variable, its position in the system.
    states: FxHashMap<Term, usize>,
}

/// One bit is a Boolean, and more are a bit-vector.
pub fn sort(width: usize) -> Sort {
    match width {
        1 => Sort::Bool,
        _ => Sort::BitVector(width as u32),
    }
}

impl Words {
    pub fn add_state(&mut self, name: String, sort: Sort, init: Option<Term>) -> Term {
        let variable = self.system.add_state(name, sort);
        let position = self.system.states.len() - 1;
        self.system.states[position].init = init.map(|init| self.in_sort(init, sort));
        self.states.insert(variable, position);
        variable
    }

    /// A Boolean state variable.
    pub fn add_flag(&mut self, name: String, init: bool) -> Term {
        let init = self.boolean(init);
        self.add_state(name, Sort::Bool, Some(init))
    }

    pub fn set_next(&mut self, variable: Term, next: Term) {
        let next = self.in_sort(next, self.system.terms.sort(variable));
        self.system.states[self.states[&variable]].next = Some(next);
    }

    fn in_sort(&mut self, term: Term, sort: Sort) -> Term {
        match sort {
            Sort::Bool => self.system.terms.to_boolean(term),
            _ => term,
        }
    }

    /// A bit-vector that may have any value at any step.
    pub fn unknown(&mut self, width: usize) -> Term {
        let mut name = format!("{}{}", super::UNKNOWN, self.system.inputs.len());
        if let Some(Place { line, .. }) = self.place {
            name += &format!("_line{line}");
        }
        let input = self.system.add_input(name, sort(width));
        self.as_word(input)
    }

    /// The value where `defined` holds, and any value elsewhere.
    pub fn unknown_unless(&mut self, defined: Term, value: Term) -> Term {
        if self.known(defined) == Some(true) {
            return value;
        }
        let unknown = self.unknown(self.width(value));
        self.ite(defined, value, unknown)
    }

    pub fn is_defined(&self, net: Bit) -> bool {
        self.nets.contains_key(&net)
    }

    pub fn define(&mut self, nets: &[Bit], value: Term) {
        let value = self.as_word(value);
        let positions = (0..).map(|position| (value, position));
        self.nets.extend(nets.iter().copied().zip(positions));
    }

    /// Does some work in which nets have these values, and no others are defined.
    pub fn with_nets<Output>(
        &mut self,
        values: Vec<(Vec<Bit>, Term)>,
        work: impl FnOnce(&mut Words) -> Output,
    ) -> Output {
        let nets = std::mem::take(&mut self.nets);
        for (bits, value) in values {
            self.define(&bits, value);
        }
        let output = work(self);
        self.nets = nets;
        output
    }

    /// The bit-vector of some bits. No bits at all are a zero.
    pub fn word(&mut self, bits: &[Bit]) -> Term {
        for &net in bits.iter().filter(|bit| bit.is_net()) {
            if !self.is_defined(net) {
                let value = self.unknown(1);
                self.define(&[net], value);
            }
        }
        let adjacent = |low: &Bit, high: &Bit| match (low, high) {
            (Bit::Zero | Bit::One, Bit::Zero | Bit::One) | (Bit::Unknown, Bit::Unknown) => true,
            (Bit::Net(_), Bit::Net(_)) => {
                let (word, position) = self.nets[low];
                self.nets[high] == (word, position + 1)
            }
            _ => false,
        };
        let runs: Vec<&[Bit]> = bits.chunk_by(adjacent).collect();
        let parts: Vec<Term> = runs.into_iter().map(|run| self.run(run)).collect();
        let word = (parts.into_iter()).reduce(|low, high| self.system.terms.concat(high, low));
        word.unwrap_or_else(|| self.number(1, 0))
    }

    fn run(&mut self, bits: &[Bit]) -> Term {
        match bits[0] {
            Bit::Unknown => self.unknown(bits.len()),
            Bit::Zero | Bit::One => {
                let bits = bits.iter().map(|&bit| bit == Bit::One);
                self.system.terms.constant(BitVector::from_bits(bits))
            }
            Bit::Net(_) => {
                let (word, low) = self.nets[&bits[0]];
                self.slice(word, low as usize, bits.len())
            }
        }
    }

    /// The bit-vector of some bits, cut or extended to `width`.
    pub fn operand(&mut self, bits: &[Bit], width: usize, signed: bool) -> Term {
        let word = self.word(&bits[..width.min(bits.len())]);
        self.resize(word, width, signed)
    }

    /// Whether any of some bits is set.
    pub fn truth(&mut self, bits: &[Bit]) -> Term {
        let word = self.word(bits);
        self.is_nonzero(word)
    }

    pub fn is_nonzero(&mut self, word: Term) -> Term {
        match self.width(word) {
            1 => self.system.terms.to_boolean(word),
            width => {
                let zero = self.number(width, 0);
                let is_zero = self.equal(word, zero);
                self.not(is_zero)
            }
        }
    }

    pub fn as_word(&mut self, term: Term) -> Term {
        self.system.terms.to_word(term)
    }

    pub fn width(&self, word: Term) -> usize {
        self.system.terms.sort(word).width().unwrap_or_default() as usize
    }

    pub fn number(&mut self, width: usize, value: u64) -> Term {
        self.system.terms.bit_vector(width as u32, value)
    }

    pub fn ones(&mut self, width: usize) -> Term {
        self.system.terms.constant(BitVector::ones(width as u32))
    }

    pub fn slice(&mut self, word: Term, low: usize, width: usize) -> Term {
        if width == self.width(word) {
            return word;
        }
        (self.system.terms).extract(word, (low + width - 1) as u32, low as u32)
    }

    pub fn resize(&mut self, word: Term, width: usize, signed: bool) -> Term {
        let word = self.as_word(word);
        match (width.saturating_sub(self.width(word)) as u32, signed) {
            (0, _) => self.slice(word, 0, width),
            (extra, true) => self.apply(Operator::SignExtend(extra), &[word]),
            (extra, false) => self.apply(Operator::ZeroExtend(extra), &[word]),
        }
    }

    pub fn apply(&mut self, operator: Operator, operands: &[Term]) -> Term {
        self.system.terms.build(operator, operands)
    }

    /// The bits of `then` where `mask` is set, and those of `otherwise` elsewhere.
    pub fn blend(&mut self, mask: Term, then: Term, otherwise: Term) -> Term {
        let inverse = self.apply(Operator::BitNot, &[mask]);
        let chosen = self.apply(Operator::BitAnd, &[mask, then]);
        let kept = self.apply(Operator::BitAnd, &[inverse, otherwise]);
        self.apply(Operator::BitOr, &[chosen, kept])
    }

    pub fn boolean(&mut self, value: bool) -> Term {
        self.system.terms.boolean(value)
    }

    /// The value of a Boolean constant.
    pub fn known(&self, term: Term) -> Option<bool> {
        self.system.terms.value(term)?.as_bool()
    }

    pub fn not(&mut self, term: Term) -> Term {
        match self.known(term) {
            Some(value) => self.boolean(!value),
            None => self.system.terms.negation(term),
        }
    }

    /// The term if `value` is true, and its negation if not.
    pub fn is(&mut self, term: Term, value: bool) -> Term {
        if value { term } else { self.not(term) }
    }

    pub fn all(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        self.junction(Operator::And, true, terms)
    }

    pub fn any(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        self.junction(Operator::Or, false, terms)
    }

    fn junction(
        &mut self,
        operator: Operator,
        neutral: bool,
        terms: impl IntoIterator<Item = Term>,
    ) -> Term {
        let unit = self.boolean(neutral);
        let terms = terms.into_iter();
        terms.fold(unit, |left, right| {
            match (self.known(left), self.known(right)) {
                (Some(value), _) if value == neutral => right,
                (_, Some(value)) if value != neutral => right,
                (None, None) => self.apply(operator, &[left, right]),
                _ => left,
            }
        })
    }

    pub fn ite(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        match self.known(condition) {
            Some(false) => otherwise,
            None if then != otherwise => self.system.terms.ite(condition, then, otherwise),
            _ => then,
        }
    }

    pub fn equal(&mut self, left: Term, right: Term) -> Term {
        match (
            self.system.terms.value(left),
            self.system.terms.value(right),
        ) {
            (Some(_), Some(_)) => self.boolean(left == right),
            _ => self.system.terms.equal(left, right),
        }
    }
}
