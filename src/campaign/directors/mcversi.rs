//! McVerSi (Elver and Nagarajan, HPCA 2016): a steady-state genetic search over whole tests.
//!
//! A genome is a list of operations, each with its thread. Crossover always keeps a parent's
//! operations on the variables that it raced for. Fitness is the share of the rare points that a
//! test covers, under a cut-off that doubles while that share stays low. The figures are the
//! paper's, except those of the cut-off, which are ours. Each line of its 8 kB of memory is one
//! variable here, and its flushes and delays are fences.

use std::collections::VecDeque;
use std::sync::Arc;

use fastrand::Rng;

use super::{Director, Feedback, Space};
use crate::campaign::{Choice, Error, Program, Progress};
use crate::coherence::generator::Parameters;
use crate::coherence::test::{LINE_BYTES, Operation, Test, Variable};

const POPULATION: usize = 100;
const EXECUTIONS: u64 = 10;
const MUTATION: f64 = 0.005;
/// The chance of keeping an operation that is in no race.
const UNCONDITIONAL: f64 = 0.2;
/// The chance that a new operation is on a variable that a parent raced for.
const RACY_BIAS: f64 = 0.05;
/// The distance between two chunks of memory, which is a multiple of every cache's size per way.
const CHUNK_STRIDE: u64 = 1 << 20;
/// At first, a point is rare while at most this many tests have met it.
const FIRST_CUT_OFF: u32 = 8;
/// The cut-off doubles after a population's worth of tests in a row below this fitness.
const LOW_FITNESS: f64 = 0.02;

type Gene = (u8, Operation);

struct Member {
    genes: Vec<Gene>,
    /// Sorted.
    racy: Vec<Variable>,
    fitness: f64,
}

pub(super) struct McVersi {
    cores: usize,
    length: usize,
    addresses: Vec<u64>,
    /// Oldest first.
    population: VecDeque<Member>,
    /// The genomes that are being run.
    unheard: VecDeque<Vec<Gene>>,
    cut_off: u32,
    low_streak: usize,
}

impl Member {
    fn is_racy(&self, variable: Variable) -> bool {
        self.racy.binary_search(&variable).is_ok()
    }

    /// By position, whether crossover keeps the gene.
    fn selection(&self, random: &mut Rng) -> Vec<bool> {
        let variables = self.genes.iter().filter_map(|gene| gene.1.variable());
        let racy = variables.clone().filter(|&one| self.is_racy(one)).count();
        let share = racy as f64 / variables.count().max(1) as f64;
        let keeps = |gene: &Gene| match gene.1.variable() {
            Some(variable) => self.is_racy(variable) || random.f64() < UNCONDITIONAL,
            None => random.f64() < share + UNCONDITIONAL - share * UNCONDITIONAL,
        };
        self.genes.iter().map(keeps).collect()
    }
}

impl McVersi {
    pub fn new(space: &Space, cores: usize) -> Result<Self, Error> {
        if space.mix.is_some() {
            let cause = "mcversi makes no chains, so it takes no --mix";
            return Err(Error::Settings(cause.to_owned()));
        }
        let shape = space.fix(Parameters::new(1000, 128, 8));
        let sets = shape.sets as u64;
        let address = |variable| variable / sets * CHUNK_STRIDE + variable % sets * LINE_BYTES;
        Ok(McVersi {
            cores,
            length: shape.operations,
            addresses: (0..shape.variables as u64).map(address).collect(),
            population: VecDeque::new(),
            unheard: VecDeque::new(),
            cut_off: FIRST_CUT_OFF,
            low_streak: 0,
        })
    }

    /// A random gene, on one of the `favoured` variables if there are any.
    fn gene(&self, favoured: &[Variable], random: &mut Rng) -> Gene {
        let any = random.usize(..self.addresses.len()) as Variable;
        let variable = *random.choice(favoured).unwrap_or(&any);
        let operation = match random.u8(..100) {
            0..55 => Operation::Load(variable),
            55..97 => Operation::Store(variable),
            97 => Operation::Atomic(variable),
            _ => Operation::Fence,
        };
        (random.usize(..self.cores) as u8, operation)
    }

    /// The fitter of two different members.
    fn tournament(&self, random: &mut Rng) -> &Member {
        let first = random.usize(..POPULATION);
        let second = (first + random.usize(1..POPULATION)) % POPULATION;
        let [first, second] = [first, second].map(|one| &self.population[one]);
        std::cmp::max_by(first, second, |a, b| a.fitness.total_cmp(&b.fitness))
    }

    fn child(&self, random: &mut Rng) -> Vec<Gene> {
        // The parents are drawn alike, so preferring the first is the paper's toss of a coin.
        let parents = [self.tournament(random), self.tournament(random)];
        let selections = parents.map(|parent| parent.selection(random));
        let racy = [&parents[0].racy[..], &parents[1].racy[..]].concat();
        let mut regenerated = 0;
        let inherit = |position: usize| match (0..2).find(|&one| selections[one][position]) {
            Some(parent) => parents[parent].genes[position],
            None => {
                regenerated += 1;
                let is_biased = random.f64() < RACY_BIAS;
                self.gene(if is_biased { &racy } else { &[] }, random)
            }
        };
        let mut genes: Vec<Gene> = (0..self.length).map(inherit).collect();
        if f64::from(regenerated) < MUTATION * self.length as f64 {
            for gene in &mut genes {
                if random.f64() < MUTATION {
                    *gene = self.gene(&[], random);
                }
            }
        }
        genes
    }

    fn fitness(&mut self, feedback: &Feedback) -> f64 {
        let points = feedback.progress.points.iter().enumerate();
        let rare = points.filter(|(_, point)| !point.is_excluded && point.tests <= self.cut_off);
        let met = (rare.clone()).filter(|&(point, _)| feedback.record.points.contains(point));
        let fitness = met.count() as f64 / rare.count().max(1) as f64;
        self.low_streak = (self.low_streak + 1) * usize::from(fitness < LOW_FITNESS);
        if self.low_streak == POPULATION {
            (self.cut_off, self.low_streak) = (self.cut_off.saturating_mul(2), 0);
        }
        fitness
    }
}

impl Director for McVersi {
    fn choose(&mut self, _progress: &Progress, random: &mut Rng) -> Choice {
        let is_bred = self.population.len() == POPULATION;
        let genes = match is_bred {
            true => self.child(random),
            false => (0..self.length).map(|_| self.gene(&[], random)).collect(),
        };
        let mut test = Test {
            addresses: self.addresses.clone(),
            threads: vec![Vec::new(); self.cores],
        };
        for &(thread, operation) in &genes {
            test.threads[usize::from(thread)].push(operation);
        }
        self.unheard.push_back(genes);
        Choice {
            name: if is_bred { "crossover" } else { "founder" }.to_owned(),
            arm: is_bred.into(),
            program: Program::Written(Arc::new(test)),
            delays: None,
            executions: EXECUTIONS,
        }
    }

    fn learn(&mut self, feedback: &Feedback) {
        let member = Member {
            genes: self.unheard.pop_front().expect("it was chosen"),
            racy: feedback.record.racy.clone(),
            fitness: self.fitness(feedback),
        };
        if self.population.len() == POPULATION {
            self.population.pop_front();
        }
        self.population.push_back(member);
    }
}
