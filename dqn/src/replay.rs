//! Prioritised experience replay, in its proportional form (Schaul et al., ICLR 2016).
//!
//! Invariant: each inner node of the tree is the sum of its two children, and is recomputed from
//! them, so rounding never accumulates. The leaves are the priorities, and zero for free places.

use rand::{Rng, RngExt};

/// Rainbow's value: a priority is the root of a loss.
const EXPONENT: f64 = 0.5;
/// So that everything has a chance.
const LEAST_LOSS: f64 = 1e-6;

pub(crate) struct Replay<Item> {
    items: Vec<Item>,
    capacity: usize,
    /// The place of the next item, which once all are taken is that of the oldest.
    next: usize,
    /// The root is at 1.
    tree: Vec<f64>,
    highest: f64,
}

impl<Item> Replay<Item> {
    pub fn new(capacity: usize) -> Self {
        Replay {
            items: Vec::new(),
            capacity,
            next: 0,
            tree: vec![0.0; 2 * capacity.next_power_of_two()],
            highest: 1.0,
        }
    }

    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// A new item has the highest priority so far, so that it is soon seen.
    pub fn push(&mut self, item: Item) {
        match self.items.get_mut(self.next) {
            Some(oldest) => *oldest = item,
            None => self.items.push(item),
        }
        self.set(self.next, self.highest);
        self.next = (self.next + 1) % self.capacity;
    }

    pub fn report_loss(&mut self, place: usize, loss: f32) {
        let priority = f64::from(loss).max(LEAST_LOSS).powf(EXPONENT);
        self.highest = self.highest.max(priority);
        self.set(place, priority);
    }

    fn set(&mut self, place: usize, priority: f64) {
        let mut node = self.tree.len() / 2 + place;
        self.tree[node] = priority;
        while node > 1 {
            node /= 2;
            self.tree[node] = self.tree[2 * node] + self.tree[2 * node + 1];
        }
    }

    fn find(&self, mut mass: f64) -> usize {
        let (leaves, mut node) = (self.tree.len() / 2, 1);
        while node < leaves {
            node *= 2;
            if mass >= self.tree[node] && self.tree[node + 1] > 0.0 {
                mass -= self.tree[node];
                node += 1;
            }
        }
        node - leaves
    }

    /// Places, one from each of `count` equal strata, with weights of at most 1 that undo the bias
    /// of the drawing: not at all for a `correction` of 0, and wholly for 1.
    pub fn draw(&self, count: usize, correction: f64, random: &mut impl Rng) -> Vec<(usize, f32)> {
        let stratum = self.tree[1] / count as f64;
        let place = |index| self.find((index as f64 + random.random::<f64>()) * stratum);
        let places: Vec<usize> = (0..count).map(place).collect();
        let priority = |place: &usize| self.tree[self.tree.len() / 2 + place];
        let lowest = places.iter().map(priority).fold(f64::MAX, f64::min);
        let weight = |place| (lowest / priority(place)).powf(correction) as f32;
        places.iter().map(|place| (*place, weight(place))).collect()
    }
}
