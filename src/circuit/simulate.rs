//! Bit-parallel simulation: 256 runs of a circuit at once.
//!
//! Invariant: a lane of a [`RandomWalk`] is alive exactly while its steps have met the
//! constraints, and the same seed gives the same walk.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use fastrand::Rng;

use super::Circuit;
use crate::sat::Literal;

/// A lane that breaks a constraint may draw its inputs again this many times in one step.
const REDRAWS: usize = 3;

/// One bit for each run.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lanes([u64; 4]);

macro_rules! lanewise {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Lanes {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                Self(std::array::from_fn(|word| self.0[word].$method(other.0[word])))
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
    #[inline]
    pub fn filled(value: bool) -> Self {
        Self([u64::from(value).wrapping_neg(); 4])
    }

    pub fn random(random: &mut Rng) -> Self {
        Self(std::array::from_fn(|_| random.u64(..)))
    }

    pub fn first(self) -> Option<usize> {
        let word = self.0.iter().position(|&word| word != 0)?;
        Some(64 * word + self.0[word].trailing_zeros() as usize)
    }

    pub fn get(self, lane: usize) -> bool {
        self.0[lane / 64] >> (lane % 64) & 1 == 1
    }

    fn choose(self, then: Self, otherwise: Self) -> Self {
        self & then | !self & otherwise
    }
}

/// Runs under random inputs. In each lane an input is uniform, mostly false or mostly true, so
/// that some lanes stay out of reset and keep their enables high.
pub struct RandomWalk<'a> {
    circuit: &'a Circuit,
    random: Rng,
    /// By node.
    values: Vec<Lanes>,
    /// By input: the lanes in which it leans one way, and which way.
    leanings: Vec<[Lanes; 2]>,
    /// The lanes whose steps before the current one met the constraints.
    pub alive_before: Lanes,
    /// The lanes whose current step does too.
    pub alive: Lanes,
}

impl<'a> RandomWalk<'a> {
    pub fn new(circuit: &'a Circuit, seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let leaning = |_| [Lanes::random(&mut random), Lanes::random(&mut random)];
        Self {
            circuit,
            leanings: circuit.input_nodes().map(leaning).collect(),
            random,
            values: vec![Lanes::default(); circuit.graph.node_count()],
            alive_before: Lanes::filled(true),
            alive: Lanes::filled(true),
        }
    }

    #[inline]
    pub fn value(&self, signal: Literal) -> Lanes {
        self.values[signal.variable()] ^ Lanes::filled(signal.is_negated())
    }

    /// Starts at step 0 in initial states.
    pub fn reset(&mut self) {
        for (node, latch) in self.circuit.each_latch() {
            let random = || Lanes::random(&mut self.random);
            self.values[node] = latch.init.map_or_else(random, Lanes::filled);
        }
        self.alive_before = Lanes::filled(true);
        self.draw(|_| None, REDRAWS);
    }

    /// Starts anywhere, with `leaf` giving the values of the inputs and latches.
    pub fn place(&mut self, mut leaf: impl FnMut(usize) -> Lanes) {
        for node in self.circuit.latch_nodes() {
            self.values[node] = leaf(node);
        }
        self.alive_before = Lanes::filled(true);
        self.draw(|input| Some(leaf(input)), 0);
    }

    /// Takes a step with random inputs.
    pub fn step(&mut self) {
        self.advance();
        self.draw(|_| None, REDRAWS);
    }

    /// Takes a step with `input` giving the values of the inputs.
    pub fn step_with(&mut self, mut input: impl FnMut(usize) -> Lanes) {
        self.advance();
        self.draw(|node| Some(input(node)), 0);
    }

    fn advance(&mut self) {
        let next: Vec<Lanes> = self
            .circuit
            .latches
            .iter()
            .map(|latch| self.value(latch.next))
            .collect();
        self.values[self.circuit.latch_nodes()].copy_from_slice(&next);
        self.alive_before = self.alive;
    }

    fn draw(&mut self, mut given: impl FnMut(usize) -> Option<Lanes>, redraws: usize) {
        for (node, &[leans, towards]) in self.circuit.input_nodes().zip(&self.leanings) {
            self.values[node] = given(node).unwrap_or_else(|| {
                let [coin, a, b, c] = std::array::from_fn(|_| Lanes::random(&mut self.random));
                (leans & (a | b | c)).choose(towards, coin)
            });
        }
        self.evaluate();
        for _ in 0..redraws {
            let broken = self.alive_before & !self.alive;
            if broken.first().is_none() {
                break;
            }
            for node in self.circuit.input_nodes() {
                let coin = Lanes::random(&mut self.random);
                self.values[node] = broken.choose(coin, self.values[node]);
            }
            self.evaluate();
        }
    }

    fn evaluate(&mut self) {
        for (node, [left, right]) in self.circuit.graph.gates() {
            self.values[node] = self.value(left) & self.value(right);
        }
        let constraints = self.circuit.constraints.iter();
        self.alive = constraints.fold(self.alive_before, |alive, &one| alive & self.value(one));
    }
}
