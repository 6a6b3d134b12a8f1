//! Chaining: programs made of chains of conflicting accesses, whose outcome shows their order.
//!
//! A chain is a list of segments, each for another thread than the one before. Every thread gets an
//! equal share of the slots, and all are filled, since the simplest chain fits in one slot.

use fastrand::Rng;

use super::Parameters;
use crate::coherence::test::{Operation, Variable};

/// By category, the slots that its shortest chain takes.
const SHORTEST: [usize; 4] = [1, 3, 6, 7];
/// The slots that passing a ring on to one more thread takes.
const HOP_SLOTS: usize = 3;
/// The longest chain on one variable in one thread.
const LONGEST_RUN: usize = 4;

struct Builder<'a> {
    parameters: &'a Parameters,
    random: Rng,
    threads: Vec<Vec<Operation>>,
    /// By thread, its free slots.
    room: Vec<usize>,
    /// The slots that the present category may still fill.
    budget: usize,
    /// The thread of the chain's latest segment.
    previous: Option<usize>,
}

pub(super) fn threads(parameters: &Parameters, cores: usize, random: Rng) -> Vec<Vec<Operation>> {
    let total = parameters.operations;
    let room: Vec<usize> = (0..cores).map(|core| (total + core) / cores).collect();
    let mut builder = Builder {
        parameters,
        random,
        threads: room.iter().map(|&room| Vec::with_capacity(room)).collect(),
        room,
        budget: 0,
        previous: None,
    };
    let shares = parameters.mix.map(usize::from);
    let mut budgets = shares.map(|share| total * share / shares.iter().sum::<usize>().max(1));
    builder.fill(&mut budgets, |category| category);
    let mut leftovers = [builder.room.iter().sum()];
    builder.fill(&mut leftovers, |_| 0);
    builder.threads
}

impl Builder<'_> {
    /// Adds chains of random categories, each paid from its `account`, until none fits.
    fn fill(&mut self, budgets: &mut [usize], account: fn(usize) -> usize) {
        let mut categories = vec![0, 1, 2, 3];
        while !categories.is_empty() {
            let choice = self.random.usize(..categories.len());
            let category = categories[choice];
            (self.budget, self.previous) = (budgets[account(category)], None);
            if self.budget < SHORTEST[category] || self.chain(category).is_none() {
                categories.remove(choice);
            }
            budgets[account(category)] = self.budget;
        }
    }

    /// Adds one chain, or as much of it as fits.
    fn chain(&mut self, category: usize) -> Option<()> {
        let variable = self.random.usize(..self.parameters.variables) as Variable;
        let spare = self.budget - SHORTEST[category];
        if category == 0 {
            return self.run(variable);
        }
        let opening = if category == 2 {
            self.access(variable)
        } else {
            let store = self.store(variable);
            self.segment(&[store])?;
            Operation::Load(variable)
        };
        let closing = match category {
            3 => Operation::Load(variable),
            _ => self.access(variable),
        };
        match category {
            1 => self.segment(&[opening, closing]),
            _ => self.ring(variable, [opening, closing], spare),
        }
    }

    /// One thread accesses one variable, with no load after a load.
    fn run(&mut self, mut variable: Variable) -> Option<()> {
        let thread = self.thread_with_room(1)?;
        let longest = LONGEST_RUN.min(self.room[thread]).min(self.budget);
        let length = self.random.usize(1..=longest);
        if length == 1 {
            let earlier = self.random.choice(&self.threads[thread]);
            variable = earlier.and_then(|one| one.variable()).unwrap_or(variable);
        }
        let mut operation = Operation::Fence;
        for _ in 0..length {
            operation = match operation {
                Operation::Load(_) => self.store(variable),
                _ => self.access(variable),
            };
            self.place(thread, &[operation]);
        }
        Some(())
    }

    /// From one access to `variable` to another, through fences and conflicts on other variables.
    fn ring(&mut self, variable: Variable, ends: [Operation; 2], spare: usize) -> Option<()> {
        let [mut received, closing] = ends;
        for _ in 0..=self.random.usize(..=spare) / HOP_SLOTS {
            let variables = self.parameters.variables;
            let distance = self.random.usize(1..variables.max(2));
            let other = ((usize::from(variable) + distance) % variables) as Variable;
            let (sent, mut next) = (self.access(other), self.access(other));
            let segment = [received, Operation::Fence, sent, self.store(other)];
            // Two loads do not conflict: the sender adds a store, or else the receiver stores.
            let is_conflict = sent.kind().writes() || next.kind().writes();
            let has_slack = self.budget >= segment.len() + HOP_SLOTS;
            if is_conflict || !has_slack || self.segment(&segment).is_none() {
                self.segment(&segment[..HOP_SLOTS])?;
                next = if is_conflict { next } else { self.store(other) };
            }
            received = next;
            if self.budget < 2 * HOP_SLOTS {
                break;
            }
        }
        self.segment(&[received, Operation::Fence, closing])
    }

    fn store(&mut self, variable: Variable) -> Operation {
        match self.random.u8(..100) < self.parameters.atomic_percent {
            true => Operation::Atomic(variable),
            false => Operation::Store(variable),
        }
    }

    fn access(&mut self, variable: Variable) -> Operation {
        match self.random.u8(..100) < self.parameters.store_percent {
            true => self.store(variable),
            false => Operation::Load(variable),
        }
    }

    fn thread_with_room(&mut self, slots: usize) -> Option<usize> {
        let start = self.random.usize(..self.room.len());
        let mut threads = (start..self.room.len()).chain(0..start);
        threads.find(|&thread| self.room[thread] >= slots && Some(thread) != self.previous)
    }

    fn segment(&mut self, operations: &[Operation]) -> Option<()> {
        let thread = self.thread_with_room(operations.len())?;
        self.place(thread, operations);
        Some(())
    }

    fn place(&mut self, thread: usize, operations: &[Operation]) {
        self.threads[thread].extend(operations);
        self.room[thread] -= operations.len();
        self.budget -= operations.len();
        self.previous = Some(thread);
    }
}
