//! Which variables of a test are raced for: McVerSi's fit addresses (Elver and Nagarajan, HPCA 2016).
//!
//! Over several executions, an operation has some number of distinct predecessors: the stores that
//! it read, or overwrote. A variable is racy if one of its operations has more than the rounded mean.

use itertools::Itertools;
use smallvec::SmallVec;

use super::Coverage;
use crate::coherence::protocol::PairId;
use crate::coherence::semantics::Line;
use crate::coherence::simulator::{Message, Observer};
use crate::coherence::test::{Test, Variable};

/// By operation number, the values that came before it.
pub(super) struct Predecessors(Vec<SmallVec<u32, 4>>);

impl Predecessors {
    pub fn new(test: &Test) -> Self {
        Predecessors(vec![SmallVec::new(); test.length()])
    }

    fn add(&mut self, operation: usize, value: u32) {
        if !self.0[operation].contains(&value) {
            self.0[operation].push(value);
        }
    }

    /// Notes what each operation read, by number.
    pub fn add_reads(&mut self, test: &Test, values: &[u32]) {
        for (number, ((_, operation), &value)) in test.operations().zip(values).enumerate() {
            if operation.kind().reads() {
                self.add(number, value);
            }
        }
    }

    pub fn racy_variables(&self, test: &Test) -> Vec<Variable> {
        let counts = self.0.iter().map(SmallVec::len);
        let known = counts.clone().filter(|&count| count > 0).count();
        let mean = counts.clone().sum::<usize>() as f64 / known.max(1) as f64;
        let operations = test.operations().zip(counts);
        let racy = operations.filter(|&(_, count)| count > mean.round() as usize);
        let variables = racy.filter_map(|((_, operation), _)| operation.variable());
        variables.sorted_unstable().dedup().collect()
    }
}

/// Counts coverage, and notes what each store overwrote. A store takes effect when its value first
/// shows in a line.
pub(super) struct Overwrites<'a> {
    coverage: &'a mut Coverage,
    predecessors: &'a mut Predecessors,
    variable: Variable,
    /// By variable, its latest value.
    latest: Vec<u32>,
    /// By operation number, whether its value has shown.
    has_shown: Vec<bool>,
}

impl<'a> Overwrites<'a> {
    pub fn new(test: &Test, coverage: &'a mut Coverage, found: &'a mut Predecessors) -> Self {
        Overwrites {
            coverage,
            predecessors: found,
            variable: 0,
            latest: vec![0; test.addresses.len()],
            has_shown: vec![false; test.length()],
        }
    }
}

impl Observer for Overwrites<'_> {
    fn met(&mut self, time: u64, pair: PairId, message: &Message) {
        self.coverage.met(time, pair, message);
        self.variable = message.variable;
    }

    fn fired(&mut self, line: &Line<u64>) {
        if let Some(store) = (line.data as usize).checked_sub(1)
            && !std::mem::replace(&mut self.has_shown[store], true)
        {
            let latest = &mut self.latest[usize::from(self.variable)];
            let overwritten = std::mem::replace(latest, line.data as u32);
            self.predecessors.add(store, overwritten);
        }
    }
}
