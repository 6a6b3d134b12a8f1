//! The decision domain: the variables that one query can depend on.
//!
//! Invariant: a domain is closed under fan-in and holds every variable of the added clauses. All
//! other gates are total functions, so implications that lead outside it may be ignored.
//!
//! Su et al., "Deeply Optimizing the SAT Solver for the IC3 Algorithm", CAV 2025.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Formula, Literal};

/// Cones are remembered until they fill this many words (64 MB).
const REMEMBERED_WORDS: usize = 1 << 22;

/// The non-zero words of a bit set, with their positions.
type Cone = Box<[(u32, u64)]>;

/// Fan-in cones of the gates that queries keep asking about.
pub(super) struct Cones {
    by_variable: Vec<OnceLock<Cone>>,
    words: AtomicUsize,
}

impl Cones {
    pub fn new(variable_count: usize) -> Self {
        Self {
            by_variable: (0..variable_count).map(|_| OnceLock::new()).collect(),
            words: AtomicUsize::new(0),
        }
    }
}

#[derive(Clone)]
pub(super) struct Domain(Vec<u64>);

impl Domain {
    pub fn new(formula: &Formula) -> Self {
        Self(vec![0; formula.variable_count().div_ceil(64)])
    }

    #[inline]
    pub fn contains(&self, literal: Literal) -> bool {
        let variable = literal.variable();
        self.0[variable / 64] >> (variable % 64) & 1 == 1
    }

    pub fn reset_to(&mut self, other: &Self) {
        self.0.copy_from_slice(&other.0);
    }

    pub fn variables(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(position, &word)| {
            std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)))
                .take_while(|&rest| rest != 0)
                .map(move |rest| 64 * position + rest.trailing_zeros() as usize)
        })
    }

    /// Adds the cone of a literal that is likely to be asked about again.
    #[inline]
    pub fn add_remembered(&mut self, formula: &Formula, literal: Literal) {
        let variable = literal.variable();
        if self.contains(literal) || formula.is_leaf(variable) {
            self.insert(variable);
            return;
        }
        let Cones { by_variable, words } = &formula.cones;
        let slot = &by_variable[variable];
        if slot.get().is_none() && words.load(Ordering::Relaxed) > REMEMBERED_WORDS {
            return self.add(formula, literal);
        }
        let cone = slot.get_or_init(|| {
            let mut alone = Self::new(formula);
            alone.add(formula, literal);
            let cone: Cone = (0..).zip(alone.0).filter(|&(_, word)| word != 0).collect();
            words.fetch_add(cone.len(), Ordering::Relaxed);
            cone
        });
        for &(position, word) in cone {
            self.0[position as usize] |= word;
        }
    }

    /// Adds the cone of `literal` by walking it.
    pub fn add(&mut self, formula: &Formula, literal: Literal) {
        let mut pending = Vec::new();
        let mut next = Some(literal.variable()).filter(|&variable| self.insert(variable));
        while let Some(variable) = next {
            let fan_ins = formula.fan_ins.row(variable).iter();
            let fan_ins = fan_ins.map(|&fan_in| fan_in as usize);
            pending.extend(fan_ins.filter(|&fan_in| self.insert(fan_in)));
            next = pending.pop();
        }
    }

    /// Returns whether the variable is new.
    #[inline]
    fn insert(&mut self, variable: usize) -> bool {
        let word = &mut self.0[variable / 64];
        let before = *word;
        *word |= 1 << (variable % 64);
        *word != before
    }
}
