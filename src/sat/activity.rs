//! Bucketed VSIDS: variables ordered by how recently they took part in conflicts, to within a
//! quarter of a doubling, with constant-time insertion and removal.
//!
//! Invariant: a queued variable stands in the bucket that `bucket_of` names. Its entries in other
//! buckets are stale, and are dropped when met.
//!
//! Su et al., "Deeply Optimizing the SAT Solver for the IC3 Algorithm", CAV 2025.

const DECAY: f32 = 0.95;
const RESCALE_ABOVE: f32 = 1e30;
/// A bucket is a score's exponent and its two leading mantissa bits.
const BUCKET_SHIFT: u32 = 21;
const BUCKET_COUNT: usize = 1 << (31 - BUCKET_SHIFT);
const NOT_QUEUED: u16 = u16::MAX;

#[derive(Clone)]
pub(super) struct Activity {
    scores: Vec<f32>,
    increment: f32,
    /// Allocated by the first query that needs the queue.
    buckets: Vec<Vec<u32>>,
    bucket_of: Vec<u16>,
    /// No bucket above this one has an entry.
    highest: usize,
}

impl Activity {
    pub fn new(variable_count: usize) -> Self {
        Self {
            scores: vec![0.0; variable_count],
            increment: 1.0,
            buckets: Vec::new(),
            bucket_of: vec![NOT_QUEUED; variable_count],
            highest: 0,
        }
    }

    #[inline]
    pub fn score(&self, variable: usize) -> f32 {
        self.scores[variable]
    }

    /// Only assigned variables are bumped, so each finds its new bucket when it is freed.
    #[inline]
    pub fn bump(&mut self, variable: usize) {
        self.scores[variable] += self.increment;
    }

    pub fn decay(&mut self) {
        self.increment /= DECAY;
        if self.increment > RESCALE_ABOVE {
            self.increment /= RESCALE_ABOVE;
            for score in &mut self.scores {
                // Flushing to zero avoids slow subnormal numbers.
                *score = if *score > 1e-6 {
                    *score / RESCALE_ABOVE
                } else {
                    0.0
                };
            }
            let queued: Vec<usize> = std::iter::from_fn(|| self.pop()).collect();
            queued
                .into_iter()
                .rev()
                .for_each(|variable| self.push(variable));
        }
    }

    pub fn fill(&mut self, variables: impl Iterator<Item = usize>) {
        self.buckets.resize(BUCKET_COUNT, Vec::new());
        variables.for_each(|variable| self.push(variable));
    }

    pub fn clear(&mut self) {
        for bucket in &mut self.buckets[..=self.highest] {
            for variable in bucket.drain(..) {
                self.bucket_of[variable as usize] = NOT_QUEUED;
            }
        }
        self.highest = 0;
    }

    #[inline]
    pub fn push(&mut self, variable: usize) {
        let bucket = (self.scores[variable].to_bits() >> BUCKET_SHIFT) as usize;
        if usize::from(self.bucket_of[variable]) != bucket {
            self.bucket_of[variable] = bucket as u16;
            self.buckets[bucket].push(variable as u32);
            self.highest = self.highest.max(bucket);
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<usize> {
        loop {
            match self.buckets.get_mut(self.highest)?.pop() {
                Some(variable) => {
                    let bucket = &mut self.bucket_of[variable as usize];
                    if usize::from(*bucket) == self.highest {
                        *bucket = NOT_QUEUED;
                        return Some(variable as usize);
                    }
                }
                None => self.highest = self.highest.checked_sub(1)?,
            }
        }
    }
}
