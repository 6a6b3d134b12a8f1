//! Conjunctions of atoms and negated atoms, which label the edges of automata.
//!
//! No atom occurs in a cube with both signs.

/// Bit `i` of each mask stands for atom `i`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Cube {
    positive: u64,
    negative: u64,
}

impl Cube {
    pub const MAX_ATOMS: usize = 64;

    pub fn literal(atom: usize, sign: bool) -> Cube {
        Cube {
            positive: u64::from(sign) << atom,
            negative: u64::from(!sign) << atom,
        }
    }

    /// Each atom with its sign.
    pub fn literals(self) -> impl Iterator<Item = (usize, bool)> {
        let atoms = (0..Self::MAX_ATOMS).filter(move |atom| self.atoms() >> atom & 1 == 1);
        atoms.map(move |atom| (atom, self.positive >> atom & 1 == 1))
    }

    fn atoms(self) -> u64 {
        self.positive | self.negative
    }

    /// The conjunction, unless it is contradictory.
    pub fn and(self, other: Cube) -> Option<Cube> {
        let positive = self.positive | other.positive;
        let negative = self.negative | other.negative;
        (positive & negative == 0).then_some(Cube { positive, negative })
    }

    /// The disjunction, if the two differ only in the sign of one atom.
    pub fn merge(self, other: Cube) -> Option<Cube> {
        let flipped = self.positive ^ other.positive;
        (self.atoms() == other.atoms() && flipped.is_power_of_two()).then_some(Cube {
            positive: self.positive & !flipped,
            negative: self.negative & !flipped,
        })
    }

    /// What is left of this cube outside `other`, if one more literal says it. Otherwise all of it.
    pub fn without(self, other: Cube) -> Cube {
        let extra = other.atoms() & !self.atoms();
        if self.and(other).is_none() || !extra.is_power_of_two() {
            return self;
        }
        Cube {
            positive: self.positive | (other.negative & extra),
            negative: self.negative | (other.positive & extra),
        }
    }

    /// Whether this implies the disjunction of `others`. It recurses once for each atom at most.
    pub fn is_covered(self, others: impl IntoIterator<Item = Cube>) -> bool {
        let mut overlapping = Vec::new();
        for both in others.into_iter().filter_map(|other| self.and(other)) {
            if both == self {
                return true;
            }
            overlapping.push(both);
        }
        self.is_covered_by_parts(&overlapping)
    }

    fn is_covered_by_parts(self, parts: &[Cube]) -> bool {
        let positive = parts.iter().fold(0, |all, part| all | part.positive);
        let negative = parts.iter().fold(0, |all, part| all | part.negative);
        // Proper parts can only add up to the whole if some atom occurs with both signs.
        let binate = positive & negative;
        binate != 0
            && [true, false].into_iter().all(|sign| {
                let half = self.and(Cube::literal(binate.trailing_zeros() as usize, sign));
                half.is_none_or(|half| half.is_covered(parts.to_vec()))
            })
    }
}
