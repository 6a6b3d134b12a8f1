//! The bandits learn, and survive any reward.

use dqn::bandit::{Algorithm, Bandit};

/// The share of these pulls that go to the last arm.
fn share_of_last(bandit: &mut dyn Bandit, means: [f64; 3], pulls: usize) -> f64 {
    let mut random = fastrand::Rng::with_seed(1);
    let pull = |_: &usize| {
        let arm = bandit.choose();
        bandit.learn(arm, (random.f64() < means[arm]).into());
        arm == 2
    };
    (0..pulls).filter(pull).count() as f64 / pulls as f64
}

#[test]
fn every_learner_finds_the_best_arm() {
    for algorithm in Algorithm::ALL {
        let share = share_of_last(&mut *algorithm.bandit(3, 0), [0.2, 0.4, 0.8], 3000);
        let expected = match algorithm {
            Algorithm::Random => 0.3..0.37,
            _ => 0.8..1.0,
        };
        assert!(expected.contains(&share), "{algorithm:?}: {share}");
    }
}

#[test]
fn only_the_forgetful_sampler_follows_a_change() {
    let share = |algorithm: Algorithm| {
        let mut bandit = algorithm.bandit(3, 0);
        for _ in 0..1000 {
            (0..3).for_each(|arm| bandit.learn(arm, [0.9, 0.5, 0.1][arm]));
        }
        share_of_last(&mut *bandit, [0.1, 0.2, 0.9], 500)
    };
    assert!(share(Algorithm::FDswTs) > 0.6);
    assert!(share(Algorithm::Thompson) < 0.1);
}

#[test]
fn wild_rewards_and_long_runs_break_nothing() {
    for algorithm in Algorithm::ALL {
        let mut bandit = algorithm.bandit(2, 0);
        let rewards = [f64::NAN, -3.0, f64::INFINITY, 1.0].into_iter().cycle();
        for reward in rewards.take(60_000) {
            let arm = bandit.choose();
            assert!(arm < 2);
            bandit.learn(arm, reward);
        }
    }
}
