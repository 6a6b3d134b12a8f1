//! Rainbow learns a known optimum, obeys the relations that it should, and can be stored.

use dqn::network::Shape;
use dqn::policy::{Design, Policy, greedy, softmax};
use dqn::rainbow::{Agent, Hyperparameters, Transition, project};

/// A corridor. Action 0 leaves it for a small reward; action 1 goes on, to a large one at its end.
const LENGTH: usize = 4;
const DISCOUNT: f32 = 0.8;
/// By place, the reward for leaving. It is right to leave at the first place only.
const EXITS: [f32; LENGTH] = [0.7, 0.3, 0.3, 0.3];

fn design(scale: f32) -> Design {
    let shape = Shape {
        inputs: LENGTH,
        hidden: 16,
        actions: 2,
        atoms: 11,
    };
    Design {
        purpose: "corridor".to_owned(),
        shape,
        support: [0.0, scale],
    }
}

fn state(place: usize) -> Vec<f32> {
    (0..LENGTH).map(|other| f32::from(other == place)).collect()
}

/// The policy after so many steps, and the actions that were taken.
fn train(scale: f32, steps: usize, seed: u64) -> (Policy, Vec<usize>) {
    let hyperparameters = Hyperparameters {
        discount: DISCOUNT,
        multi_step: 2,
        capacity: 500,
        batch: 32,
        learning_rates: [0.01, 0.002],
        learn_start: 100,
        update_interval: 2,
        target_interval: 40,
        horizon: steps,
    };
    let mut agent = Agent::new(Policy::new(design(scale), seed), hyperparameters, seed);
    let mut random = fastrand::Rng::with_seed(seed);
    let (mut place, mut actions) = (None, Vec::new());
    for _ in 0..steps {
        // Episodes start anywhere and with any action, so that every value is learnt.
        let (here, action) = match place {
            Some(here) => (here, agent.act(&state(here))),
            None => (random.usize(..LENGTH), random.usize(..2)),
        };
        place = (action == 1 && here + 1 < LENGTH).then_some(here + 1);
        let reward = [EXITS[here], f32::from(place.is_none())][action];
        agent.observe(Transition {
            state: state(here),
            action,
            reward: scale * reward,
            next: place.map(state),
        });
        actions.push(action);
    }
    (agent.policy().clone(), actions)
}

#[test]
fn it_reaches_the_optimal_actions_and_values() {
    for seed in 0..2 {
        let (policy, _) = train(1.0, 1600, seed);
        for (place, exit) in EXITS.into_iter().enumerate() {
            let optimal = [exit, DISCOUNT.powi((LENGTH - 1 - place) as i32)];
            let values = policy.values(&state(place));
            assert_eq!(greedy(&values), greedy(&optimal));
            let errors = values.iter().zip(optimal).map(|(a, b)| (a - b).abs());
            assert!(errors.fold(0.0, f32::max) < 0.03, "{place}: {values:?}");
        }
    }
}

/// Unlike MR2, this holds exactly. A power of two changes no rounding.
#[test]
fn scaling_the_rewards_with_the_support_changes_no_choice() {
    let [plain, scaled] = [1.0, 8.0].map(|scale| train(scale, 240, 0));
    assert_eq!((plain.0.network, plain.1), (scaled.0.network, scaled.1));
}

#[test]
fn swapping_the_heads_of_two_actions_swaps_their_values() {
    let mut policy = Policy::new(design(1.0), 0);
    let before = policy.values(&state(1));
    let rows = policy.network.means[3].chunks_mut(2 * 11);
    rows.for_each(|row| row.rotate_left(11));
    let after = policy.values(&state(1));
    assert!((before[0] - before[1]).abs() > 1e-3);
    assert!((before[0] - after[1]).abs() < 1e-6 && (before[1] - after[0]).abs() < 1e-6);
}

#[test]
fn a_projection_keeps_the_mass_and_the_clamped_mean() {
    let mut random = fastrand::Rng::with_seed(0);
    for case in 0..500 {
        let mut chances: Vec<f32> = (0..11).map(|_| 5.0 * random.f32()).collect();
        softmax(&mut chances);
        // Rewards in tenths land exactly on atoms.
        let reward = random.i8(-5..15) as f32 / 10.0 + (case % 2) as f32 * random.f32();
        let discount = [0.0, 1.0, random.f32()][case % 3];
        let projected = project(&design(1.0), &chances, reward, discount);
        let mean = |chances: &[f32], value: &dyn Fn(f32) -> f32| -> f32 {
            let atoms = chances.iter().zip(0_u8..);
            atoms
                .map(|(chance, at)| chance * value(f32::from(at) / 10.0))
                .sum()
        };
        let expected = mean(&chances, &|atom| (reward + discount * atom).clamp(0.0, 1.0));
        assert!((mean(&projected, &|_| 1.0) - 1.0).abs() < 1e-5);
        assert!((mean(&projected, &|atom| atom) - expected).abs() < 1e-5);
    }
}

#[test]
fn a_policy_is_stored_whole_and_damage_is_refused() {
    let mut policy = Policy::new(design(1.0), 0);
    let bytes = policy.to_bytes();
    assert_eq!(Policy::from_bytes(&bytes).unwrap(), policy);
    let refusal = |bytes: &[u8]| Policy::from_bytes(bytes).unwrap_err().to_string();
    let edited = |from: &str, to: &str| {
        let at = bytes
            .windows(from.len())
            .position(|it| it == from.as_bytes());
        let mut bytes = bytes.clone();
        bytes[at.unwrap()..][..to.len()].copy_from_slice(to.as_bytes());
        refusal(&bytes)
    };
    assert!(edited(r#"version\":1"#, r#"version\":2"#).contains("version 2"));
    assert!(edited(r#"hidden\":16"#, r#"hidden\":17"#).contains("value.hidden.mean"));
    assert!(edited(r#"actions\":2"#, r#"actions\":0"#).contains("its shape"));
    for length in [0, 7, 100, bytes.len() - 1] {
        assert!(refusal(&bytes[..length]).starts_with("not a policy"));
    }
    policy.network.spreads[1][0] = f32::NAN;
    assert!(refusal(&policy.to_bytes()).contains("value.output.spread"));
}
