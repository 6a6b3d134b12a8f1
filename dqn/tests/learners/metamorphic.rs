//! The relations pass correct learners and catch planted bugs, and the statistics are right.

use std::convert::Infallible;

use dqn::bandit::Algorithm;
use dqn::metamorphic::{Assessment, Experiment, Flaw, Learner};
use dqn::statistics::{Difference, Median, binomial_tail};

fn assess(learner: Learner, flaw: Option<Flaw>, steps: usize, trials: usize) -> [Assessment; 2] {
    let experiment = Experiment {
        arms: 3,
        steps,
        runs: 20,
        scale: 0.5,
        alpha: 0.05,
        seed: 0,
    };
    let trials = (0..trials).map(|number| {
        let Ok(trial) = experiment.trial(number, |game| {
            learner.play(flaw, game);
            Ok::<(), Infallible>(())
        });
        trial
    });
    experiment.assess(&trials.collect::<Vec<_>>())
}

#[test]
fn every_bandit_passes_mr1_at_about_the_nominal_rate() {
    for algorithm in Algorithm::ALL {
        let [mr1, _] = assess(Learner::Bandit(algorithm), None, 30, 150);
        assert!(
            mr1.holds && (0.9..1.0).contains(&mr1.pass_rate),
            "{algorithm:?}: {mr1:?}"
        );
    }
}

#[test]
fn every_planted_bug_is_caught() {
    for flaw in Flaw::ALL {
        let [mr1, _] = assess(
            Learner::Bandit(Algorithm::EpsilonGreedy),
            Some(flaw),
            300,
            15,
        );
        assert!(!mr1.holds, "{flaw:?}: {mr1:?}");
    }
}

#[test]
fn mr2_holds_only_of_a_policy_that_does_not_learn() {
    let holds = |algorithm| assess(Learner::Bandit(algorithm), None, 500, 20)[1].holds;
    assert!(holds(Algorithm::Random) && !holds(Algorithm::Exp3));
}

#[test]
fn rainbow_passes_mr1_unless_a_bug_is_planted() {
    let holds = |flaw| assess(Learner::Rainbow, flaw, 16, 3)[0].holds;
    assert!(holds(None) && !holds(Some(Flaw::LastArmSkipped)));
}

#[test]
fn the_statistics_match_the_tables() {
    let ranks = |count: u8| (1..=count).rev().map(f64::from).collect::<Vec<_>>();
    let median = |count| {
        let Median { median, low, high } = Median::of(&ranks(count));
        [low, median, high]
    };
    assert_eq!(
        [1, 6, 9, 30].map(median),
        [
            [1.0, 1.0, 1.0],
            [1.0, 3.5, 6.0],
            [2.0, 5.0, 8.0],
            [10.0, 15.5, 21.0],
        ]
    );
    // U is 0 against a mean of 12.5 and a variance of 275 / 12, so z is 2.507.
    let apart = Difference::between(&ranks(5), &[6.0, 7.0, 8.0, 9.0, f64::INFINITY]);
    assert!(apart.effect == -1.0 && (apart.p_value - 0.01219).abs() < 1e-5);
    assert_eq!(Difference::between(&[2.0; 7], &[2.0; 9]).p_value, 1.0);
    assert!((binomial_tail(8, 10, 0.5) - 56.0 / 1024.0).abs() < 1e-12);
    assert_eq!(binomial_tail(0, 10, 0.5), 1.0);
}
