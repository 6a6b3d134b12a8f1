//! What is known about each coverage point, with the tests and proofs behind it.
//!
//! Invariant: an outcome only ever gets stronger, and a failed search changes only a [`Bound`]. A
//! point that is both hit and proved unreachable is a fault of ours, in whichever order they come.

use serde::Serialize;

/// How a point has ended so far. The numbers index the ledger's tests and proofs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// By a random test.
    Covered(usize),
    Directed(usize),
    Unreachable(usize),
    /// In a smaller configuration than the one under test.
    UnreachableInSmall(usize),
    Undecided,
}

/// How far searches have looked for a point in vain. It proves nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Bound {
    /// The point is not within this many steps of any of so many seeds.
    pub steps: usize,
    pub seeds: usize,
    /// Nor is it in this many steps from reset.
    pub from_reset: usize,
}

/// How many points have each outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub covered: usize,
    pub directed: usize,
    pub unreachable: usize,
    pub unreachable_in_small: usize,
    pub undecided: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ledger<Test, Proof> {
    /// By point.
    pub outcomes: Vec<Outcome>,
    /// By point.
    pub bounds: Vec<Bound>,
    pub tests: Vec<Test>,
    pub proofs: Vec<Proof>,
    /// The points that were hit, though a proof says that they cannot be.
    pub contradictions: Vec<usize>,
}

impl Outcome {
    /// As JSON spells it.
    pub fn name(self) -> &'static str {
        match self {
            Outcome::Covered(_) => "covered",
            Outcome::Directed(_) => "directed",
            Outcome::Unreachable(_) => "unreachable",
            Outcome::UnreachableInSmall(_) => "unreachable_in_small",
            Outcome::Undecided => "undecided",
        }
    }

    /// Whether more work could still hit the point or prove it.
    pub fn is_open(self) -> bool {
        matches!(self, Outcome::Undecided | Outcome::UnreachableInSmall(_))
    }

    pub fn test(self) -> Option<usize> {
        match self {
            Outcome::Covered(test) | Outcome::Directed(test) => Some(test),
            _ => None,
        }
    }

    pub fn proof(self) -> Option<usize> {
        match self {
            Outcome::Unreachable(proof) | Outcome::UnreachableInSmall(proof) => Some(proof),
            _ => None,
        }
    }
}

impl std::fmt::Display for Bound {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Bound {
            steps,
            seeds,
            from_reset,
        } = self;
        let plural = if *seeds == 1 { "" } else { "s" };
        let seeded = (*seeds > 0).then(|| format!("{steps} steps of {seeds} seed{plural}"));
        let unseeded = (*from_reset > 0).then(|| format!("{from_reset} steps of reset"));
        let parts: Vec<String> = seeded.into_iter().chain(unseeded).collect();
        match parts.is_empty() {
            true => formatter.write_str("no bound was reached"),
            false => write!(formatter, "not within {}", parts.join(", nor ")),
        }
    }
}

impl std::fmt::Display for Counts {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            formatter,
            "covered: {}, directed: {}, unreachable: {}, unreachable in small: {}, undecided: {}",
            self.covered,
            self.directed,
            self.unreachable,
            self.unreachable_in_small,
            self.undecided
        )
    }
}

impl<Test, Proof> Ledger<Test, Proof> {
    pub fn new(points: usize) -> Self {
        Ledger {
            outcomes: vec![Outcome::Undecided; points],
            bounds: vec![Bound::default(); points],
            tests: Vec::new(),
            proofs: Vec::new(),
            contradictions: Vec::new(),
        }
    }

    /// The points that are [open](Outcome::is_open).
    pub fn open(&self) -> Vec<usize> {
        let points = 0..self.outcomes.len();
        points.filter(|&one| self.outcomes[one].is_open()).collect()
    }

    pub fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        for outcome in &self.outcomes {
            *match outcome {
                Outcome::Covered(_) => &mut counts.covered,
                Outcome::Directed(_) => &mut counts.directed,
                Outcome::Unreachable(_) => &mut counts.unreachable,
                Outcome::UnreachableInSmall(_) => &mut counts.unreachable_in_small,
                Outcome::Undecided => &mut counts.undecided,
            } += 1;
        }
        counts
    }

    /// A run from reset hit these points. Its test is kept if that is news for any of them, and a
    /// random test outranks a directed one.
    pub fn add_test(&mut self, test: Test, points: &[usize], is_random: bool) {
        let mut test = Some(test);
        for &point in points {
            match self.outcomes[point] {
                Outcome::Covered(_) => continue,
                Outcome::Directed(_) if !is_random => continue,
                Outcome::Unreachable(_) => self.contradictions.push(point),
                _ => {}
            }
            self.tests.extend(test.take());
            let number = self.tests.len() - 1;
            self.outcomes[point] = match is_random {
                true => Outcome::Covered(number),
                false => Outcome::Directed(number),
            };
        }
    }

    /// A proof excludes these points: from the configuration under test if it `is_full`.
    pub fn add_proof(&mut self, proof: Proof, points: &[usize], is_full: bool) {
        let mut proof = Some(proof);
        for &point in points {
            match self.outcomes[point] {
                Outcome::Covered(_) | Outcome::Directed(_) if is_full => {
                    self.contradictions.push(point)
                }
                outcome if outcome.is_open() => {
                    self.proofs.extend(proof.take());
                    let number = self.proofs.len() - 1;
                    self.outcomes[point] = match is_full {
                        true => Outcome::Unreachable(number),
                        false => Outcome::UnreachableInSmall(number),
                    };
                }
                _ => {}
            }
        }
    }
}
