//! Chooses a setting before the search, by exploring its first levels under several.
//!
//! The paper counted the states of the first ten seconds, and saw mostly start-up and noise. A level
//! here is the same set of states under every setting, so all are timed on the very same work. The
//! levels that hold the first quarter of it are warm-up, and are not timed. A rival replaces the
//! default only if it is faster in every round, which one that is no better does once in 32 times; it
//! is dropped at its first loss.

use std::time::{Duration, Instant};

use serde::Serialize;

use super::{Setting, Tuning, buffer_sizes};
use crate::explicit::crew::{Crew, Site};
use crate::explicit::space::Space;
use crate::explicit::worker::Pass;
use crate::explicit::{Error, Progress};

const ROUNDS: usize = 5;
/// A sample for the shares of the components has this many states for each rank.
const SAMPLE_STATES: u64 = 1 << 19;

/// A setting that a profile tried.
#[derive(Clone, Debug, Serialize)]
pub struct Trial {
    pub setting: Setting,
    /// For the timed levels, in each round that it took part in.
    pub seconds: Vec<f64>,
}

/// The first levels of an exploration.
struct Sample {
    /// By level, the transitions and the seconds up to its end. All ranks have the same.
    levels: Vec<(u64, f64)>,
    component_states: Vec<u64>,
    is_complete: bool,
}

/// Explores until `is_enough` holds of the levels, the states and the seconds so far.
fn sample(
    space: &Space,
    site: Site,
    setting: &Setting,
    is_enough: impl Fn(usize, u64, f64) -> bool,
) -> Result<Sample, Error> {
    let progress = Progress::default();
    let mut crew = Crew::new(space, site, setting, &progress)?;
    let (mut frontier, mut levels, start) = (crew.start()?, Vec::new(), Instant::now());
    loop {
        frontier = crew.advance(frontier, Pass::Explore)?;
        let clocks = crew.gather(vec![start.elapsed().as_secs_f64().to_bits()])?;
        let ((states, transitions), seconds) = (progress.counts(), f64::from_bits(clocks[0][0]));
        levels.push((transitions, seconds));
        if frontier.is_empty() || is_enough(levels.len(), states, seconds) {
            return Ok(Sample {
                levels,
                component_states: progress.statistics().component_states(),
                is_complete: frontier.is_empty(),
            });
        }
    }
}

/// The states of each component in the first levels.
pub(super) fn measure_shares(
    space: &Space,
    site: Site,
    setting: &Setting,
) -> Result<Vec<u64>, Error> {
    let wanted = SAMPLE_STATES * setting.ranks as u64;
    Ok(sample(space, site, setting, |_, states, _| states >= wanted)?.component_states)
}

/// The settings that differ from the default in one parameter that the caller has left open. The one
/// for Hash-on-SCC has no weights yet.
fn rivals(
    space: &Space,
    site: Site,
    tuning: &Tuning,
    default: &Setting,
    threads: usize,
) -> Vec<Setting> {
    let mut rivals = Vec::new();
    let mut vary = |change: &dyn Fn(&mut Setting)| {
        rivals.push(default.clone());
        rivals.last_mut().into_iter().for_each(change);
    };
    if tuning.buffer_bytes.is_none() {
        for &size in &buffer_sizes(site.cluster.ranks(), threads)[1..] {
            vary(&|it| it.buffer_bytes = size);
        }
    }
    if tuning.partition.is_none() && default.ranks > 1 && space.component_count > 1 {
        vary(&|it| (it.weights, it.is_local) = (Some(Vec::new()), false));
    }
    if tuning.ranks.is_none() && default.ranks > 1 {
        vary(&|it| it.ranks = default.ranks.div_ceil(2));
    }
    rivals
}

/// The best setting that about `time` can find, and all that were tried.
pub(super) fn race(
    space: &Space,
    site: Site,
    tuning: &Tuning,
    default: Setting,
    time: Duration,
) -> Result<(Setting, Vec<Trial>), Error> {
    let threads = (site.cluster).gather(vec![site.options.jobs.get() as u64], site.control)?;
    let threads = threads.into_iter().flatten().max().unwrap_or(1) as usize;
    let mut rivals = rivals(space, site, tuning, &default, threads);
    if rivals.is_empty() {
        return Ok((default, Vec::new()));
    }
    let slice = time.as_secs_f64() / (1 + ROUNDS * (1 + rivals.len())) as f64;
    let first = sample(space, site, &default, |_, _, seconds| seconds >= slice)?;
    if first.is_complete {
        return Ok((default, Vec::new()));
    }
    for weights in rivals.iter_mut().flat_map(|it| &mut it.weights) {
        if weights.is_empty() {
            weights.clone_from(&first.component_states);
        }
    }
    let last = first.levels.len() - 1;
    let warm_up = (first.levels).partition_point(|level| level.0 < first.levels[last].0 / 4);
    let settings = [default].into_iter().chain(rivals);
    let trial = |setting| Trial {
        setting,
        seconds: Vec::new(),
    };
    let mut trials: Vec<Trial> = settings.map(trial).collect();
    let mut runners: Vec<usize> = (0..trials.len()).collect();
    for round in 0..ROUNDS {
        if runners.len() == 1 {
            break;
        }
        // No setting always runs first, or always after the same other.
        fastrand::Rng::with_seed(round as u64).shuffle(&mut runners);
        for &runner in &runners {
            let Trial { setting, seconds } = &mut trials[runner];
            let levels = sample(space, site, setting, |levels, _, _| levels > last)?.levels;
            seconds.push(levels[last].1 - levels[..warm_up].last().map_or(0.0, |it| it.1));
        }
        runners.retain(|&it| it == 0 || trials[it].seconds[round] < trials[0].seconds[round]);
    }
    Ok((combine(&trials, &runners), trials))
}

/// The default, with each parameter as the fastest of the `winners` that changes it has it.
fn combine(trials: &[Trial], winners: &[usize]) -> Setting {
    let mut winners: Vec<&Trial> = winners.iter().map(|&winner| &trials[winner]).collect();
    let total = |trial: &Trial| trial.seconds.iter().sum::<f64>();
    winners.sort_by(|left, right| total(right).total_cmp(&total(left)));
    let (default, mut best) = (&trials[0].setting, trials[0].setting.clone());
    for Trial { setting, .. } in winners {
        if setting.buffer_bytes != default.buffer_bytes {
            best.buffer_bytes = setting.buffer_bytes;
        } else if setting.ranks != default.ranks {
            best.ranks = setting.ranks;
        } else if setting.weights != default.weights {
            (best.weights, best.is_local) = (setting.weights.clone(), setting.is_local);
        }
    }
    best
}
