//! Trains `dqn` on rehearsed campaigns.
//!
//! Every test starts from reset, so its outcome depends on its action and not on the campaign. Each
//! action is therefore simulated a few hundred times beforehand, and campaigns are played by drawing
//! from those outcomes, at no further cost. The samples also give the gaps that an action is
//! expected to fill per operation. That is its reward, as a share of what the best action would get:
//! it has the mean of the gaps really filled and none of their noise, and is as large late in a
//! campaign as early.

use std::num::NonZeroU32;

use dqn::policy::Policy;
use dqn::rainbow::{Agent, Hyperparameters, Transition};
use fastrand::Rng;
use itertools::Itertools;

use super::Log;
use crate::campaign::directors::actions::{ACTIONS, actions};
use crate::campaign::directors::learned::{DISCOUNT, chances, design, draw};
use crate::campaign::directors::outlook::Outlook;
use crate::campaign::{Error, Outcome, Plan, PointSet, Progress, Settings, Target};
use crate::coherence::protocol::{Controller, Geometry};

pub(super) const STEPS: usize = 240_000;
/// The share of the steps whose action is drawn uniformly, so that the poor ones are learnt too.
const EXPLORATION: f32 = 0.4;
/// The share of the campaigns that have no classes, like those on a user's simulator.
const BLIND: f32 = 0.2;
/// The share of the campaigns whose unreachable pairs are excluded, as after a proof.
const CLOSED: f32 = 0.2;
/// The most tests in a campaign, as a power of two drawn from this range.
const LENGTH_POWERS: std::ops::RangeInclusive<u32> = 5..=10;

const HYPERPARAMETERS: Hyperparameters = Hyperparameters {
    discount: DISCOUNT,
    multi_step: 2,
    capacity: 1 << 16,
    batch: 64,
    learning_rates: [4e-3, 2e-4],
    learn_start: 4096,
    update_interval: 16,
    target_interval: 4096,
    horizon: STEPS,
};

/// The samples of one protocol on one machine.
struct World {
    start: Progress,
    /// By action, the points and the operations of its tests.
    samples: Vec<Vec<(PointSet, u64)>>,
    /// By point and action, the tests that meet it per operation.
    rates: Vec<[f32; ACTIONS]>,
}

impl World {
    fn new(
        settings: &Settings,
        count: usize,
        random: &mut Rng,
        log: &mut Log,
    ) -> Result<Self, Error> {
        let target = Target::open(settings)?;
        let start = target.progress();
        let mut rates = vec![[0.0; ACTIONS]; start.points.len()];
        let mut samples = Vec::new();
        for choice in actions(settings) {
            let plans = (0..count).map(|_| Plan::new(choice.clone(), random));
            let outcomes = log.simulate(&target, settings, &plans.collect_vec());
            let cost = outcomes
                .iter()
                .map(|one| one.operations)
                .sum::<u64>()
                .max(1);
            let met = outcomes.iter().flat_map(|one| one.coverage.met_points());
            met.for_each(|point| rates[point][choice.arm] += (cost as f32).recip());
            let sample = |one: &Outcome| (one.coverage.met_points().collect(), one.operations);
            samples.push(outcomes.iter().map(sample).collect());
        }
        Ok(World {
            start,
            samples,
            rates,
        })
    }

    /// By action, its reward. None if no sample fills any gap.
    fn rewards(&self, progress: &Progress) -> Option<[f32; ACTIONS]> {
        let mut yields = [0.0; ACTIONS];
        for (standing, rates) in progress.points.iter().zip(&self.rates) {
            if standing.is_gap() {
                yields
                    .iter_mut()
                    .zip(rates)
                    .for_each(|(sum, rate)| *sum += rate);
            }
        }
        let best = yields.into_iter().fold(0.0, f32::max);
        (best > 0.0).then(|| yields.map(|one| one / best))
    }

    fn play(&self, agent: &mut Agent, random: &mut Rng, log: &mut Log) {
        let (mut progress, mut outlook) = (self.start.clone(), Outlook::default());
        let (is_blind, is_closed) = (random.f32() < BLIND, random.f32() < CLOSED);
        for (standing, rates) in progress.points.iter_mut().zip(&self.rates) {
            standing.class = standing.class.filter(|_| !is_blind);
            standing.is_excluded = is_closed && *rates == [0.0; ACTIONS];
        }
        let (mut state, mut odds) = (outlook.state(&progress), Vec::new());
        let mut rewards = self.rewards(&progress).unwrap_or([0.0; ACTIONS]);
        let batch = Settings::default().batch;
        for test in 0..1 << random.u32(LENGTH_POWERS) {
            if test % batch == 0 {
                odds = chances(agent.policy().noisy_values(&state, random.u64(..)));
            }
            let is_own = random.f32() >= EXPLORATION;
            let action = match is_own {
                true => draw(&odds, random),
                false => random.usize(..ACTIONS),
            };
            let samples = &self.samples[action];
            let (points, operations) = &samples[random.usize(..samples.len())];
            let reward = rewards[action];
            let next_rewards = match progress.record(points, *operations) {
                0 => Some(rewards),
                _ => self.rewards(&progress),
            };
            outlook.hear(action, points, *operations, &progress);
            let next = outlook.state(&progress);
            // Running out of samples is no end of the real campaign, so it is no terminal state.
            let transition = Transition {
                state: std::mem::replace(&mut state, next.clone()),
                action,
                reward,
                next: Some(next),
            };
            log.teach(agent, transition, is_own);
            match next_rewards {
                Some(next_rewards) if !log.is_over() => rewards = next_rewards,
                _ => break,
            }
        }
        agent.interrupt();
    }
}

/// The same settings with caches of one set, in which the rare races are other ones.
fn cramped(settings: &Settings) -> Result<Settings, Error> {
    let small = |cache: &Controller| {
        let (sets, ways) = (NonZeroU32::MIN, if cache.private { 2 } else { 4 });
        let ways = cache.geometry.and(NonZeroU32::new(ways))?;
        Some((cache.name.clone(), Geometry { sets, ways }))
    };
    let target = Target::open(settings)?;
    let controllers = target.protocol().into_iter().flat_map(|it| &it.controllers);
    let mut settings = settings.clone();
    settings.machine.caches = controllers.filter_map(small).collect();
    Ok(settings)
}

pub(super) fn train(
    designs: &[Settings],
    samples: usize,
    random: &mut Rng,
    log: &mut Log,
) -> Result<Agent, Error> {
    let small: Vec<Settings> = designs.iter().map(cramped).try_collect()?;
    // Small caches leave few pairs rare, so fewer samples do for them, and fewer campaigns.
    let machines = designs.iter().zip(&small);
    let machines = machines.flat_map(|(own, small)| [(own, samples), (small, samples.div_ceil(4))]);
    let worlds = machines.map(|(settings, count)| World::new(settings, count, random, log));
    let worlds: Vec<World> = worlds.try_collect()?;
    let hyperparameters = Hyperparameters {
        horizon: log.all_steps,
        learn_start: HYPERPARAMETERS.learn_start.min(log.all_steps / 8),
        ..HYPERPARAMETERS
    };
    let policy = Policy::new(design(), random.u64(..));
    let mut agent = Agent::new(policy, hyperparameters, random.u64(..));
    while !log.is_over() {
        let world = 2 * random.usize(..designs.len()) + usize::from(random.u8(..4) == 0);
        worlds[world].play(&mut agent, random, log);
    }
    Ok(agent)
}
