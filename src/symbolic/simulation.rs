//! Random simulation, which finds the bugs that most input sequences run into, however deep.
//!
//! Invariant: nothing is recorded while searching. A walk that hits a bad state is taken again
//! from its seed, to read off the one lane that matters.

use super::Job;
use crate::circuit::{Circuit, RandomWalk, Run};
use crate::control::Stopped;
use crate::sat::Literal;

/// Walks are this long at first, and grow by an eighth each time, up to the longest.
const FIRST_LENGTH: usize = 16;
const LONGEST: usize = 4096;

pub fn simulation(job: &Job) -> Result<(), Stopped> {
    let circuit = job.circuit();
    let mut seeds = fastrand::Rng::with_seed(job.seed);
    let mut walk = RandomWalk::new(circuit);
    let mut length = FIRST_LENGTH;
    loop {
        let (seed, open) = (seeds.u64(..), job.open());
        walk.reset(seed);
        for step in 0..=length.min(job.depth_limit) {
            job.control.checkpoint()?;
            for &property in &open {
                let hits = walk.value(circuit.bad[property]) & walk.valid();
                if let Some(lane) = hits.first().filter(|_| job.board.is_open(property)) {
                    job.refute(property, record(circuit, seed, step, lane));
                }
            }
            walk.step();
        }
        if open.is_empty() || length == LONGEST && job.depth_limit < usize::MAX {
            return Ok(());
        }
        length = LONGEST.min(length + length / 8);
    }
}

fn record(circuit: &Circuit, seed: u64, last_try: usize, lane: usize) -> Run {
    let (mut walk, mut run) = (RandomWalk::new(circuit), Run::default());
    walk.reset(seed);
    for _ in 0..=last_try {
        if walk.valid().get(lane) {
            let is_true = |&leaf: &usize| walk.value(Literal::positive(leaf)).get(lane);
            run.push_step(
                circuit,
                circuit.free_nodes(run.step_count()).filter(is_true),
            );
        }
        walk.step();
    }
    run
}
