//! Bit-parallel simulation: 256 runs of a circuit at once.
//!
//! Invariant: a lane moves on only from a step that meets the constraints. Otherwise it stays in
//! its state and draws again the inputs that are to blame, so every lane is always on a real run.
//! The same seed gives the same walk.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use fastrand::Rng;

use super::Circuit;
use crate::sat::Literal;

/// One bit for each run.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lanes([u64; 4]);

macro_rules! lanewise {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Lanes {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                let ([a, b, c, d], [e, f, g, h]) = (self.0, other.0);
                Self([a.$method(e), b.$method(f), c.$method(g), d.$method(h)])
            }
        }
    )*};
}

lanewise!(BitAnd bitand, BitOr bitor, BitXor bitxor);

impl Not for Lanes {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        self ^ Self::filled(true)
    }
}

impl Lanes {
    pub const COUNT: usize = 256;

    #[inline]
    pub fn filled(value: bool) -> Self {
        Self([u64::from(value).wrapping_neg(); 4])
    }

    pub fn random(random: &mut Rng) -> Self {
        Self([
            random.u64(..),
            random.u64(..),
            random.u64(..),
            random.u64(..),
        ])
    }

    pub fn first(self) -> Option<usize> {
        let word = self.0.iter().position(|&word| word != 0)?;
        Some(64 * word + self.0[word].trailing_zeros() as usize)
    }

    #[inline]
    pub fn get(self, lane: usize) -> bool {
        self.0[lane / 64] >> (lane % 64) & 1 == 1
    }

    fn gather(self, sources: &[u8; Self::COUNT]) -> Self {
        let mut words = [0; 4];
        for (lane, &source) in sources.iter().enumerate() {
            words[lane / 64] |= u64::from(self.get(source.into())) << (lane % 64);
        }
        Self(words)
    }

    fn choose(self, then: Self, otherwise: Self) -> Self {
        self & then | !self & otherwise
    }
}

/// In which lanes an input leans one way, in which of those it never strays, and which way.
#[derive(Clone, Copy)]
struct Leaning {
    leans: Lanes,
    is_firm: Lanes,
    towards: Lanes,
}

/// Runs under random inputs. In each lane an input is uniform, or mostly or always one value, so
/// that some lanes stay out of reset and keep their enables high.
pub struct RandomWalk<'a> {
    circuit: &'a Circuit,
    random: Rng,
    /// By node.
    values: Vec<Lanes>,
    /// By node: the lanes in which its value helps to break a constraint.
    blame: Vec<Lanes>,
    /// By input.
    leanings: Vec<Leaning>,
    /// The lanes that have not left step 0, whose free latches may still be drawn again.
    at_start: Lanes,
    valid: Lanes,
}

impl<'a> RandomWalk<'a> {
    pub fn new(circuit: &'a Circuit) -> Self {
        let none = Lanes::default();
        let uniform = Leaning {
            leans: none,
            is_firm: none,
            towards: none,
        };
        Self {
            circuit,
            random: Rng::with_seed(0),
            values: vec![none; circuit.graph.node_count()],
            blame: Vec::new(),
            leanings: vec![uniform; circuit.input_count],
            at_start: none,
            valid: none,
        }
    }

    #[inline]
    pub fn value(&self, signal: Literal) -> Lanes {
        self.values[signal.variable()] ^ Lanes::filled(signal.is_negated())
    }

    /// The lanes whose current step meets the constraints.
    pub fn valid(&self) -> Lanes {
        self.valid
    }

    /// Starts a new walk from initial states.
    pub fn reset(&mut self, seed: u64) {
        self.random.seed(seed);
        for leaning in &mut self.leanings {
            let [leans, is_firm, towards] =
                std::array::from_fn(|_| Lanes::random(&mut self.random));
            *leaning = Leaning {
                leans,
                is_firm,
                towards,
            };
        }
        for (node, latch) in self.circuit.each_latch() {
            let random = || Lanes::random(&mut self.random);
            self.values[node] = latch.init.map_or_else(random, Lanes::filled);
        }
        self.at_start = Lanes::filled(true);
        self.draw(self.at_start);
        self.evaluate();
    }

    /// Starts anywhere, with `leaf` giving the values of the inputs and latches.
    pub fn place(&mut self, mut leaf: impl FnMut(usize) -> Lanes) {
        for node in 1..self.circuit.origins.len() {
            self.values[node] = leaf(node);
        }
        self.at_start = Lanes::default();
        self.evaluate();
    }

    /// Takes a step with random inputs in the valid lanes, and tries again in the others.
    pub fn step(&mut self) {
        let is_stuck = (!self.valid).first().is_some();
        if is_stuck {
            self.assign_blame();
        }
        self.advance();
        self.draw(self.valid);
        for node in self.circuit.free_nodes(0).filter(|_| is_stuck) {
            let may_change = if node <= self.circuit.input_count {
                !self.valid
            } else {
                self.at_start
            };
            let flips = self.blame[node] & may_change & Lanes::random(&mut self.random);
            self.values[node] = self.values[node] ^ flips;
        }
        self.evaluate();
    }

    /// Takes a step in the valid lanes, with `input` giving the values of the inputs.
    pub fn step_with(&mut self, mut input: impl FnMut(usize) -> Lanes) {
        self.advance();
        for node in self.circuit.input_nodes() {
            self.values[node] = input(node);
        }
        self.evaluate();
    }

    /// Puts each lane where its parent lane is. It goes on from there with its own inputs.
    pub fn copy_lanes(&mut self, parents: &[u8; Lanes::COUNT]) {
        for lanes in &mut self.values[1..self.circuit.origins.len()] {
            *lanes = lanes.gather(parents);
        }
        self.at_start = self.at_start.gather(parents);
        self.evaluate();
    }

    fn advance(&mut self) {
        let next = self
            .circuit
            .each_latch()
            .map(|(node, latch)| self.valid.choose(self.value(latch.next), self.values[node]));
        let next: Vec<Lanes> = next.collect();
        self.values[self.circuit.latch_nodes()].copy_from_slice(&next);
        self.at_start = self.at_start & !self.valid;
    }

    fn draw(&mut self, lanes: Lanes) {
        for (node, leaning) in self.circuit.input_nodes().zip(&self.leanings) {
            let [coin, one, other] = std::array::from_fn(|_| Lanes::random(&mut self.random));
            let follows = leaning.leans & (leaning.is_firm | one | other);
            self.values[node] =
                lanes.choose(follows.choose(leaning.towards, coin), self.values[node]);
        }
    }

    fn evaluate(&mut self) {
        for (node, [left, right]) in self.circuit.graph.gates() {
            self.values[node] = self.value(left) & self.value(right);
        }
        let constraints = self.circuit.constraints.iter();
        self.valid = constraints.fold(Lanes::filled(true), |valid, &one| valid & self.value(one));
    }

    /// Follows broken constraints back through the operands that decide each gate.
    fn assign_blame(&mut self) {
        self.blame.clear();
        self.blame.resize(self.values.len(), Lanes::default());
        for &constraint in &self.circuit.constraints {
            let node = constraint.variable();
            self.blame[node] = self.blame[node] | !self.value(constraint);
        }
        for node in (self.circuit.origins.len()..self.values.len()).rev() {
            let blame = self.blame[node];
            if blame != Lanes::default() {
                for operand in self.circuit.graph.operands(node).into_iter().flatten() {
                    let decides = self.values[node] | !self.value(operand);
                    self.blame[operand.variable()] =
                        self.blame[operand.variable()] | blame & decides;
                }
            }
        }
    }
}
