//! Random simulation, which finds bugs that many input sequences run into, however deep. Short
//! plain walks take turns with long ones that are steered towards rare states.
//!
//! Invariant: no values are recorded while searching. A walk that hits a bad state is taken again
//! from its seed, to read off the one lane that matters.

use super::Job;
use super::rarity::{Parents, Rarity};
use crate::circuit::{RandomWalk, Run};
use crate::control::Stopped;
use crate::sat::Literal;

/// Plain walks grow by an eighth each time, and steered ones double.
const PLAIN_LENGTHS: [usize; 2] = [16, 4096];
const STEERED_LENGTHS: [usize; 2] = [512, 1 << 17];
/// A steered walk chooses its lanes after each round of this many steps.
const ROUND: usize = 16;

pub fn simulation(job: &Job) -> Result<(), Stopped> {
    let mut seeds = fastrand::Rng::with_seed(job.seed);
    let mut walk = RandomWalk::new(job.circuit());
    let (mut plain, mut steered) = (PLAIN_LENGTHS[0], STEERED_LENGTHS[0]);
    // Steps of plain walks since the last steered one.
    let mut credit = 0;
    while !job.open().is_empty() {
        if credit >= steered {
            search(
                job,
                &mut walk,
                seeds.u64(..),
                steered,
                Some(Rarity::new(job.circuit())),
            )?;
            (credit, steered) = (0, STEERED_LENGTHS[1].min(2 * steered));
        } else if plain == PLAIN_LENGTHS[1] && job.depth_limit < usize::MAX {
            break;
        } else {
            search(job, &mut walk, seeds.u64(..), plain, None)?;
            (credit, plain) = (credit + plain, PLAIN_LENGTHS[1].min(plain + plain / 8));
        }
    }
    Ok(())
}

fn search(
    job: &Job,
    walk: &mut RandomWalk,
    seed: u64,
    length: usize,
    mut rarity: Option<Rarity>,
) -> Result<(), Stopped> {
    let open = job.open();
    let mut choices = Vec::new();
    walk.reset(seed);
    for step in 0..=length.min(job.depth_limit) {
        job.control.checkpoint()?;
        for &property in &open {
            let hits = walk.value(job.circuit().bad[property]) & walk.valid();
            if let Some(lane) = hits.first().filter(|_| job.board.is_open(property)) {
                job.control.set_promise(6);
                job.refute(property, record(job, seed, &choices, step, lane));
                job.control.set_promise(0);
            }
        }
        walk.step();
        if let Some(rarity) = rarity.as_mut().filter(|_| (step + 1).is_multiple_of(ROUND)) {
            let parents = rarity.choose(walk);
            walk.copy_lanes(&parents);
            choices.push(parents);
        }
    }
    Ok(())
}

fn record(job: &Job, seed: u64, choices: &[Parents], last_step: usize, last_lane: usize) -> Run {
    let ancestors = choices.iter().rev().scan(last_lane, |lane, parents| {
        *lane = usize::from(parents[*lane]);
        Some(*lane)
    });
    let mut lanes: Vec<usize> = ancestors.collect();
    let mut choices = choices.iter();
    let circuit = job.circuit();
    let (mut walk, mut run) = (RandomWalk::new(circuit), Run::default());
    walk.reset(seed);
    for step in 0..=last_step {
        let lane = lanes.last().copied().unwrap_or(last_lane);
        if walk.valid().get(lane) {
            let is_true = |&leaf: &usize| walk.value(Literal::positive(leaf)).get(lane);
            run.push_step(
                circuit,
                circuit.free_nodes(run.step_count()).filter(is_true),
            );
        }
        walk.step();
        if (step + 1).is_multiple_of(ROUND)
            && let Some(parents) = choices.next()
        {
            walk.copy_lanes(parents);
            lanes.pop();
        }
    }
    run
}
