//! A design as a circuit, with the states that its runs have reached: random walks and bounded
//! model checking from any of those, and a guess at which is nearest to a point.
//!
//! Invariant: every [`Run`] that leaves this file starts at reset, since a seed keeps the run that
//! led to it.

use std::sync::Arc;
use std::time::Instant;

use itertools::Itertools;
use vmt::{System, Trace, Value};

use crate::circuit::{
    Blasted, Circuit, Elimination, Lanes, Layout, RandomWalk, Run, Start, Unrolling, Unsupported,
    blast, constant_latches,
};
use crate::closure::Search;
use crate::control::{Control, Stopped};
use crate::sat::Literal;

/// The seed from which runs begin as the design says.
pub const RESET: usize = 0;
/// The seeds to take from one run. They are where it hit its last few new points.
const SEEDS_PER_RUN: usize = 3;
/// A search ends at this many paths, since random walks from their ends find the rest sooner.
const MOST_PATHS: usize = 16;
/// How many steps a distance looks ahead.
const LOOKAHEAD: usize = 3;
/// The cost of a value that a latch cannot get within those steps.
const FAR: u32 = 64;

struct Seed {
    /// The first `steps` of this lead to it.
    run: Arc<Run>,
    steps: usize,
    latches: Vec<Option<bool>>,
}

pub struct Bits {
    /// Its initial state is that of whichever seed was last used.
    circuit: Circuit,
    pub layout: Layout,
    seeds: Vec<Seed>,
}

impl Bits {
    pub fn new(system: &System) -> Result<Self, Unsupported> {
        let Blasted { circuit, layout } =
            blast(system, &(0..system.properties.len()).collect_vec())?;
        let circuit = circuit.merged(&constant_latches(&circuit));
        let reset = Seed {
            run: Arc::default(),
            steps: 0,
            latches: circuit.latches.iter().map(|latch| latch.init).collect(),
        };
        Ok(Bits {
            circuit,
            layout,
            seeds: vec![reset],
        })
    }

    pub fn node_count(&self) -> usize {
        self.circuit.graph.node_count()
    }

    pub fn seed_count(&self) -> usize {
        self.seeds.len()
    }

    /// The steps from reset to a seed.
    pub fn depth(&self, seed: usize) -> usize {
        self.seeds[seed].steps
    }

    fn start_at(&mut self, seed: usize) {
        for (latch, &value) in self
            .circuit
            .latches
            .iter_mut()
            .zip(&self.seeds[seed].latches)
        {
            latch.init = value;
        }
    }

    /// The run to a seed, and then another from there.
    fn joined(&self, seed: usize, rest: Run) -> Run {
        if seed == RESET {
            return rest;
        }
        let (circuit, seed) = (&self.circuit, &self.seeds[seed]);
        let mut joined = Run::default();
        let before = (0..seed.steps).map(|step| (&*seed.run, step));
        for (run, step) in before.chain((0..rest.step_count()).map(|step| (&rest, step))) {
            let inputs = circuit
                .input_nodes()
                .filter(|&leaf| run.holds(step, circuit.origins[leaf]));
            // Which free latches began as true is in the seed's own run, even if that has no steps.
            let is_set = |&leaf: &usize| seed.run.holds(0, circuit.origins[leaf]);
            let latches = circuit
                .latch_nodes()
                .take_while(|_| joined.step_count() == 0);
            let leaves = inputs.chain(latches.filter(is_set)).collect_vec();
            joined.push_step(circuit, leaves.into_iter());
        }
        joined
    }

    /// Walks at random from a seed, in all lanes at once. Returns a few runs that together hit all
    /// of `points` that any lane did.
    pub fn walk(
        &mut self,
        seed: usize,
        (random, length, deadline): (u64, usize, Instant),
        points: &[usize],
        control: &Control,
    ) -> Result<Vec<Run>, Stopped> {
        self.start_at(seed);
        let circuit = &self.circuit;
        let mut walk = RandomWalk::new(circuit);
        walk.reset(random);
        // Each point with the lanes that hit it, and the last step at which more may join them.
        let mut watched = (points
            .iter()
            .map(|&point| (point, Lanes::default(), usize::MAX)))
        .collect_vec();
        let (mut hits, mut last_step) = (Vec::new(), 0);
        for step in (0..length).take_while(|_| Instant::now() < deadline) {
            control.checkpoint()?;
            for (point, lanes, until) in &mut watched {
                let new = walk.value(circuit.bad[*point]) & walk.valid() & !*lanes;
                if new != Lanes::default() {
                    (*lanes, *until, last_step) =
                        (*lanes | new, (*until).min(step + step / 4 + 8), step);
                }
            }
            hits.extend(watched.extract_if(.., |one| one.2 <= step).map(|one| one.1));
            if watched.is_empty() {
                break;
            }
            walk.step();
        }
        hits.extend(
            watched
                .iter()
                .map(|one| one.1)
                .filter(|&lanes| lanes != Lanes::default()),
        );
        let mut runs = covering_lanes(hits)
            .into_iter()
            .map(|lane| (lane, Run::default()))
            .collect_vec();
        walk.reset(random);
        for _ in (0..=last_step).take(if runs.is_empty() { 0 } else { usize::MAX }) {
            control.checkpoint()?;
            for (lane, run) in runs.iter_mut().filter(|one| walk.valid().get(one.0)) {
                let is_true = |&leaf: &usize| walk.value(Literal::positive(leaf)).get(*lane);
                run.push_step(
                    circuit,
                    circuit.free_nodes(run.step_count()).filter(is_true),
                );
            }
            walk.step();
        }
        Ok(runs
            .into_iter()
            .map(|(_, run)| self.joined(seed, run))
            .collect())
    }

    /// Bounded model checking from a seed, for any of `points`, until a call runs out of conflicts.
    pub fn search(
        &mut self,
        seed: usize,
        (depth, conflicts, deadline): (usize, i32, Instant),
        points: &[usize],
        control: &Control,
    ) -> Result<Search<Run>, Stopped> {
        self.start_at(seed);
        let mut unrolling = Unrolling::new(&self.circuit, Start::Initial, control, Elimination::On);
        let (mut points, mut paths, mut steps) = (points.to_vec(), Vec::new(), 0);
        'deepen: for step in 0..=depth {
            let bad = points
                .iter()
                .map(|&point| self.circuit.bad[point])
                .collect_vec();
            let mut images = points
                .iter()
                .copied()
                .zip(unrolling.extend(step, &bad))
                .collect_vec();
            loop {
                if images.is_empty() || paths.len() == MOST_PATHS || Instant::now() > deadline {
                    break 'deepen;
                }
                let any = unrolling.prover.graph.any(images.iter().map(|one| one.1));
                match unrolling.prover.solve_within(&[any], Some(conflicts))? {
                    None => break 'deepen,
                    Some(false) => break,
                    Some(true) => {}
                }
                let is_hit =
                    |one: &mut (usize, Literal)| unrolling.prover.value(one.1) == Some(true);
                images.extract_if(.., is_hit).for_each(drop);
                paths.push((None, self.joined(seed, unrolling.run(step))));
            }
            (points, steps) = (images.into_iter().map(|one| one.0).collect(), step);
        }
        Ok(Search { paths, steps })
    }

    /// Which of `points` a run hits, each with its first step, in order of time. The states at the
    /// last of those steps become seeds.
    pub fn follow(&mut self, run: &Arc<Run>, points: &[usize]) -> Vec<(usize, usize)> {
        self.start_at(RESET);
        let circuit = &self.circuit;
        let (mut walk, mut points) = (RandomWalk::new(circuit), points.to_vec());
        let (mut hits, mut seeds) = (Vec::new(), std::collections::VecDeque::new());
        for step in 0..run.step_count() {
            let chosen = |leaf: usize| run.holds(step, circuit.origins[leaf]);
            match step {
                0 => walk.place(|leaf| {
                    Lanes::filled(
                        circuit
                            .latch(leaf)
                            .and_then(|one| one.init)
                            .unwrap_or(chosen(leaf)),
                    )
                }),
                _ => walk.step_with(|leaf| Lanes::filled(chosen(leaf))),
            }
            if !walk.valid().get(0) {
                break;
            }
            let known = hits.len();
            let new = points.extract_if(.., |&mut point| walk.value(circuit.bad[point]).get(0));
            hits.extend(new.map(|point| (point, step)));
            if hits.len() > known {
                let value = |latch| Some(walk.value(Literal::positive(latch)).get(0));
                seeds.drain(..seeds.len().saturating_sub(SEEDS_PER_RUN - 1));
                seeds.push_back(Seed {
                    run: run.clone(),
                    steps: step,
                    latches: circuit.latch_nodes().map(value).collect(),
                });
            }
        }
        self.seeds.extend(seeds);
        hits
    }

    /// The run that makes the choices of a trace, as far as those are bits of inputs and states.
    pub fn run_of(&self, system: &System, trace: &Trace) -> Run {
        let (circuit, mut words) = (&self.circuit, self.layout.words(&system.terms));
        let variables = system.variables().enumerate();
        let in_cone = variables.filter(|(_, one)| self.layout.cone().binary_search(one).is_ok());
        let mut leaves = Vec::new();
        for (position, variable) in in_cone {
            for (bit, origin) in (0..).zip(words.blast(variable)) {
                let leaf = circuit.origins.binary_search(&(origin.variable() as u32));
                leaves.extend(leaf.map(|leaf| (leaf, position, bit)));
            }
        }
        let mut run = Run::default();
        for step in &trace.steps {
            let values = step.states.iter().chain(&step.inputs).collect_vec();
            let is_first = run.step_count() == 0;
            let true_leaves = leaves.iter().filter(|&&(leaf, position, bit)| {
                let is_bits = matches!(values[position], Value::Bool(_) | Value::BitVector(_));
                (is_first || leaf <= circuit.input_count) && is_bits && values[position].bit(bit)
            });
            run.push_step(circuit, true_leaves.map(|one| one.0));
        }
        run
    }

    /// For each point, about how many latches must change from a seed to hit it. This is the
    /// controllability of Goldstein's SCOAP (IEEE TCAS, 1979), counted from the seed.
    pub fn distances(&self, seed: usize, points: &[usize]) -> Vec<u32> {
        let circuit = &self.circuit;
        // By node: the cost of making it false, and of making it true.
        let mut costs = vec![[0, 0]; circuit.graph.node_count()];
        let of = |costs: &[[u32; 2]], signal: Literal| match costs[signal.variable()] {
            [low, high] if signal.is_negated() => [high, low],
            both => both,
        };
        costs[0][1] = u32::MAX;
        for (node, value) in circuit.latch_nodes().zip(&self.seeds[seed].latches) {
            costs[node] = [true, false].map(|other| if *value == Some(other) { FAR } else { 0 });
        }
        for step in 0..=LOOKAHEAD {
            let next = circuit
                .latches
                .iter()
                .map(|latch| of(&costs, latch.next))
                .collect_vec();
            for (node, next) in circuit.latch_nodes().zip(next).filter(|_| step > 0) {
                costs[node] =
                    [0, 1].map(|value| costs[node][value].min(next[value].saturating_add(1)));
            }
            for (node, operands) in circuit.graph.gates() {
                let [left, right] = operands.map(|operand| of(&costs, operand));
                costs[node] = [left[0].min(right[0]), left[1].saturating_add(right[1])];
            }
        }
        points
            .iter()
            .map(|&point| of(&costs, circuit.bad[point])[1])
            .collect()
    }
}

/// Greedily, few lanes among which is one of each of these sets.
fn covering_lanes(mut sets: Vec<Lanes>) -> Vec<usize> {
    let mut lanes = Vec::new();
    while !sets.is_empty() {
        let gain = |&lane: &usize| sets.iter().filter(|set| set.get(lane)).count();
        let best = (0..Lanes::COUNT).max_by_key(gain).unwrap_or_default();
        sets.retain(|set| !set.get(best));
        lanes.push(best);
    }
    lanes
}
