//! The loop between a campaign and its closure. Tests that gain coverage become seeds, and pairs
//! that are proved unreachable leave the director's reward.
//!
//! Invariant: a round starts when the tests so far say so, never the time. Every random test is
//! checked against the proofs, the ones that run after them included.

use std::sync::Mutex;

use itertools::Itertools;

use super::{Closer, LAST_PATROL, Ledger, ROUNDS};
use crate::campaign::{Budget, Campaign, Coverage, Outcome, Trouble, failing};
use crate::closure::{self, Outcome as Standing};
use crate::coherence::protocol::Protocol;
use crate::control::{Control, lock};

/// By round, the tests without a gain that start it.
const STALLS: [usize; ROUNDS as usize] = [1, 8, 32, 128, 512];
/// The action under which a failing directed test enters the report.
const ACTION: &str = "directed test";

/// Runs a campaign on a protocol to its end by calling `step`, which says whether any test ran.
/// Rounds of closure come in between when coverage stalls, and afterwards while any pair is open.
pub fn close(
    campaign: &mut Campaign,
    budget: Budget,
    is_seeded: bool,
    ledger: &Mutex<Ledger>,
    control: &Control,
    mut step: impl FnMut(&mut Campaign) -> bool,
) {
    let target = campaign.target.clone();
    let protocol = target.protocol().expect("only a protocol is closed");
    let cores = campaign.settings.cores;
    let (setting, mut closer) = (campaign.blank_test(), None);
    // Setting up takes as long as the first tests do.
    let mut has_run = rayon::in_place_scope(|scope| {
        scope.spawn(|_| closer = Some(Closer::new(protocol, setting, cores, control)));
        step(campaign)
    });
    let mut closer = closer.expect("the scope has waited for it");
    closer.is_seeded = is_seeded;
    let (mut heard, mut round, mut last_round) = ([0, 0], 0, 0);
    loop {
        hear(campaign, protocol, &mut heard, &mut closer, ledger);
        let room = budget
            .failures
            .saturating_sub(campaign.report().failures.len());
        if room == 0 || !lock(ledger).contradictions.is_empty() {
            return;
        }
        let (progress, is_open) = (&campaign.progress, !lock(ledger).open().is_empty());
        let barren = progress.tests - progress.last_gain.max(last_round);
        let has_stalled = STALLS
            .get(round as usize)
            .is_some_and(|&stall| barren >= stall);
        let is_due = match has_run {
            true => has_stalled && (is_open || round <= LAST_PATROL),
            false => is_open || round == 0,
        };
        if is_due && round < ROUNDS {
            last_round = progress.tests;
            run_round(campaign, protocol, &mut closer, (round, room), ledger);
            round += 1;
        } else if !has_run {
            return;
        }
        if control.checkpoint().is_err() {
            return;
        }
        has_run = step(campaign);
    }
}

/// Enters the tests after those that have been `heard`: so many records, of so many plans.
fn hear(
    campaign: &Campaign,
    protocol: &Protocol,
    heard: &mut [usize; 2],
    closer: &mut Closer,
    ledger: &Mutex<Ledger>,
) {
    let records = campaign.report().records[heard[0]..].to_vec();
    heard[0] += records.len();
    for record in records.iter().filter(|record| !record.is_added) {
        let plan = &campaign.finished[heard[1]];
        heard[1] += 1;
        for seed in plan.seeds() {
            let is_news =
                |pair: usize| !matches!(lock(ledger).outcomes[pair], Standing::Covered(_));
            if !record.points.iter().any(is_news) {
                break;
            }
            let saved = campaign.saved(protocol, plan, seed);
            let mut pairs = record.points.iter().collect_vec();
            if plan.choice.executions > 1 {
                let mut coverage = Coverage::new(protocol);
                saved.run(protocol, &mut coverage);
                pairs.retain(|&pair| coverage.hits(pair) > 0);
            }
            closer.traces.push(saved.clone());
            lock(ledger).add_test(saved, &pairs, true);
        }
    }
}

/// One round, which stops early once there is no more `room` for failures.
fn run_round(
    campaign: &mut Campaign,
    protocol: &Protocol,
    closer: &mut Closer,
    (round, room): (u32, usize),
    ledger: &Mutex<Ledger>,
) {
    let lacking = Closer::appetite(round).saturating_sub(closer.traces.len());
    let latest = campaign.finished.iter().rev().take(lacking);
    (closer.traces).extend(latest.map(|plan| campaign.saved(protocol, plan, plan.seed)));
    let known = closer.failures.len();
    closer.most_failures = known.saturating_add(room);
    let _ = closure::round(closer, round, ledger);
    for (saved, failure) in closer.failures[known..].iter().cloned() {
        let outcome = Outcome {
            trouble: Some(Trouble::Failure(Box::new(failing(saved, failure)))),
            ..Outcome::default()
        };
        campaign.add(ACTION, outcome);
    }
    let outcomes = lock(ledger).outcomes.clone();
    let dead = (outcomes.iter().zip(&campaign.progress.points)).positions(|(outcome, point)| {
        matches!(outcome, Standing::Unreachable(_)) && !point.is_excluded
    });
    campaign.exclude(dead.collect_vec());
}
