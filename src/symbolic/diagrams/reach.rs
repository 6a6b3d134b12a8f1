//! Forward reachability, for small circuits that SAT finds hard, such as those whose invariant counts.
//!
//! Invariant: ring k is the states first reached at step k. The proof is the set of all reached
//! states, spelt out as gates. The search gives up when its diagrams are too large.
//!
//! Burch, Clarke and Long, "Symbolic Model Checking with Partitioned Transition Relations", 1991.

use super::{Function, Halt, Manager, Relation, Steps, TERMINAL, declare, export};
use crate::circuit::{Circuit, Run};
use crate::control::Stopped;
use crate::evidence::{Induction, Invariant};
use crate::symbolic::Job;

const MOST_LATCHES: usize = 128;
const MOST_NODES: usize = 10_000;
/// A SAT solver must be able to check the proof.
const LARGEST_PROOF: usize = 20_000;

pub fn suits_diagrams(circuit: &Circuit) -> bool {
    circuit.latches.len() <= MOST_LATCHES && circuit.graph.node_count() <= MOST_NODES
}

pub fn reachability(job: &Job) -> Result<(), Stopped> {
    (Rings::new(job).and_then(Rings::spread)).map_err(|_| Stopped)
}

struct Rings<'a> {
    job: &'a Job<'a>,
    /// Its conditions are the violations of these properties.
    relation: Relation,
    properties: Vec<usize>,
    manager: Manager,
    /// By leaf.
    variables: Vec<u32>,
    /// Each latch in the cone, with its variable.
    latches: Vec<(usize, u32)>,
    rings: Vec<Function>,
}

impl<'a> Rings<'a> {
    fn new(job: &'a Job) -> Result<Self, Halt> {
        let (circuit, mut manager, properties) =
            (job.circuit(), Manager::new(&job.control), job.open());
        let conditions = &job.bad(&properties);
        let variables = declare(&mut manager, circuit, conditions);
        let unknown = &vec![None; variables.len()];
        let steps = Steps {
            circuit,
            conditions,
            variables: &variables,
            before: unknown,
            after: unknown,
        };
        let latches = circuit.latch_nodes().map(|node| (node, variables[node]));
        Ok(Self {
            relation: Relation::new(&mut manager, &steps)?,
            latches: latches
                .filter(|&(_, variable)| variable != TERMINAL)
                .collect(),
            rings: Vec::new(),
            job,
            properties,
            manager,
            variables,
        })
    }

    fn spread(mut self) -> Result<(), Halt> {
        let job = self.job;
        let initial =
            |&(node, variable): &(usize, u32)| Some((variable, job.circuit().latch(node)?.init?));
        let mut ring = self.manager.cube(self.latches.iter().filter_map(initial));
        let mut reached = ring.clone();
        while !ring.is_false() {
            job.control.checkpoint()?;
            self.rings.push(ring.clone());
            for position in 0..self.properties.len() {
                self.search(position, &ring)?;
            }
            if self.rings.len() > job.depth_limit || job.open().is_empty() {
                return Ok(());
            }
            let image = self.relation.image(&mut self.manager, &ring)?;
            ring = self.manager.and(image.edge(), !reached.edge())?;
            reached = self.manager.or(reached.edge(), ring.edge())?;
        }
        let diagram = export(&self.manager, &self.variables, &reached);
        if diagram.choices.len() <= LARGEST_PROOF {
            let (mut graph, mut invariant) = (job.circuit().graph.clone(), Invariant::default());
            invariant.push([diagram.build(&mut graph, &diagram.signals())]);
            let shared = job.shared.extended(graph);
            let job = job.on(&shared);
            job.share(invariant);
            job.prove(job.open(), 1, Induction::default());
        }
        Ok(())
    }

    /// Looks in the last ring for a violation of the property at this position.
    fn search(&mut self, position: usize, ring: &Function) -> Result<(), Halt> {
        let (job, property, manager) = (self.job, self.properties[position], &mut self.manager);
        if !job.board.is_open(property) {
            return Ok(());
        }
        // Constraints are part of the relation, in which every state that meets them has a step.
        let violations = manager.and(ring.edge(), self.relation.conditions[position].edge())?;
        if violations.is_false() || self.relation.image(manager, &violations)?.is_false() {
            job.board.raise_bound(property, self.rings.len());
            return Ok(());
        }
        let anywhere = manager.cube([]);
        let mut path = vec![self.relation.step_to(manager, &violations, &anywhere)?];
        for ring in self.rings.iter().rev().skip(1) {
            let later = &path[path.len() - 1];
            let state = self
                .latches
                .iter()
                .map(|&(_, it)| (it + 1, later[it as usize]));
            let state = manager.cube(state);
            path.push(self.relation.step_to(manager, ring, &state)?);
        }
        let mut run = Run::default();
        for values in path.iter().rev() {
            let is_true = |&leaf: &usize| values[self.variables[leaf] as usize];
            run.push_step(job.circuit(), (0..self.variables.len()).filter(is_true));
        }
        job.refute(property, run);
        Ok(())
    }
}
