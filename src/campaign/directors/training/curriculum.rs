//! Trains the director of the thesis by its curriculum, section 4.3.2.
//!
//! A pilot run ranks the pairs by how often they are met. Those that it never meets, and so all the
//! unreachable ones, are left out, and the rest form equal groups, the easiest first. Only the
//! present group pays: by the share of all the hits still owed that a test delivers.

use dqn::policy::Policy;
use dqn::rainbow::{Agent, Hyperparameters, Transition};
use fastrand::Rng;
use itertools::Itertools;

use super::Log;
use crate::campaign::directors::thesis::{Order, Walk, design};
use crate::campaign::{Choice, Coverage, Error, Plan, PointId, Settings, Target};

/// The thesis ran for ten hours, at about 80 tests an hour on 32 cores and presumably more on 8.
pub(super) const STEPS: usize = 4000;
const GROUPS: usize = 15;
/// The objective attained threshold, ψ: a pair is learnt after this many hits.
const HITS_OWED: u64 = 20;
/// The zero improvement threshold, φ: a group starts again after more tests than this without pay.
const PATIENCE: usize = 100;
/// How often the pilot run visits each point of the space.
const PILOT_ROUNDS: usize = 3;

const HYPERPARAMETERS: Hyperparameters = Hyperparameters {
    discount: 0.9,
    multi_step: 2,
    capacity: 1200,
    batch: 4,
    learning_rates: [0.001; 2],
    learn_start: 256,
    update_interval: 1,
    target_interval: 32,
    horizon: STEPS,
};

/// The pairs that the pilot run met, the most often met first.
fn ranking(target: &Target, settings: &Settings, random: &mut Rng, log: &mut Log) -> Vec<PointId> {
    let points = settings.space.points().repeat(PILOT_ROUNDS).into_iter();
    let plans = points.map(|point| Plan::new(Choice::generated(0, point, None), random));
    let mut pilot = target.protocol().map_or_default(Coverage::new);
    for outcome in log.simulate(target, settings, &plans.collect_vec()) {
        pilot.merge(&outcome.coverage);
    }
    let met = pilot.met_points().sorted_by_key(|&pair| pilot.hits(pair));
    met.rev().collect()
}

pub(super) fn train(
    settings: &Settings,
    order: Order,
    random: &mut Rng,
    log: &mut Log,
) -> Result<Agent, Error> {
    let target = Target::open(settings)?;
    let ranked = ranking(&target, settings, random, log);
    let groups = ranked
        .chunks(ranked.len().div_ceil(GROUPS).max(1))
        .collect_vec();
    let hyperparameters = Hyperparameters {
        horizon: log.all_steps,
        ..HYPERPARAMETERS
    };
    let policy = Policy::new(design(settings), random.u64(..));
    let mut agent = Agent::new(policy, hyperparameters, random.u64(..));
    let start = (Walk::new(&settings.space, order), target.progress());
    // The position, and the coverage, with which the present group began.
    let mut beginning = start.clone();
    let mut number = 0;
    while !log.is_over() {
        let group = groups.get(number).copied().unwrap_or_default();
        let (mut walk, mut progress) = beginning.clone();
        let (mut owed, mut unpaid) = (vec![HITS_OWED; group.len()], 0);
        while unpaid <= PATIENCE && !log.is_over() {
            let state = walk.state(progress.fraction());
            let action = agent.act(&state);
            let plan = Plan::new(walk.take(action), random);
            let outcome = log.simulate(&target, settings, &[plan]).remove(0);
            progress.record(&outcome.coverage.met_points().collect(), outcome.operations);
            let mut paid = 0;
            for (&pair, owed) in group.iter().zip(&mut owed) {
                let hits = outcome.coverage.hits(pair).min(*owed);
                (*owed, paid) = (*owed - hits, paid + hits);
            }
            unpaid = if paid == 0 { unpaid + 1 } else { 0 };
            let is_learnt = owed.iter().all(|&hits| hits == 0);
            let is_course_done = is_learnt && number + 1 >= groups.len();
            let goes_on = unpaid <= PATIENCE && !is_course_done;
            let transition = Transition {
                state,
                action,
                reward: paid as f32 / (HITS_OWED as f32 * ranked.len().max(1) as f32),
                next: goes_on.then(|| walk.state(progress.fraction())),
            };
            log.teach(&mut agent, transition, true);
            if is_learnt {
                (number, beginning) = match is_course_done {
                    true => (0, start.clone()),
                    false => (number + 1, (walk, progress)),
                };
                break;
            }
        }
    }
    Ok(agent)
}
