//! No proof excludes a pair that can be met: by simulation, by exhaustive search of the encoding, or
//! by a slice that has every core in view. The protocols are correct, faulty and mutated ones, with
//! a row for every pair, so that whatever a mistake leads to is seen and runs go on after it.

use fastrand::Rng;
use itertools::Itertools;
use latchkey::campaign::Coverage;
use latchkey::coherence::generator::{Parameters, generate};
use latchkey::coherence::protocol::{ABSENT, Action, BUILT_IN, PairId, Part, Protocol, Register};
use latchkey::coherence::simulator::{CoreModel, Machine, simulate};
use latchkey::coherence::slice::{Scope, prove};
use latchkey::control::Control;
use proptest::prelude::*;

use super::{MSI, exhaustively_met, filled, loose, machine, seeded};

const ANY_NUMBER: [Scope; 3] = [Scope::OneCore, Scope::Shared, Scope::TwoAndOthers];

/// What a scope proves unreachable, unless it gives up.
fn proved(
    protocol: &Protocol,
    machine: &Machine,
    scope: Scope,
    budget: usize,
) -> Option<Vec<PairId>> {
    let pairs = (0..protocol.pairs.len()).collect_vec();
    let proof = prove(
        protocol,
        machine,
        scope,
        &pairs,
        budget,
        &Control::default(),
    );
    proof.ok().map(|proof| proof.unreachable)
}

fn simulated(protocol: &Protocol, machine: &Machine, cores: usize, tests: u64) -> Vec<PairId> {
    let mut coverage = Coverage::new(protocol);
    for seed in 0..tests {
        let parameters = Parameters {
            mix: [1; 4],
            atomic_percent: 20,
            ..Parameters::new(24 * cores, 2 + seed as usize % 5, 1)
        };
        let test = generate(&parameters, cores, machine.last_level_sets(protocol), seed);
        simulate(protocol, machine, &test, seed, &mut coverage);
    }
    coverage.met_points().collect()
}

/// Changes one of the rows that the protocol had before it was filled.
fn mutate(protocol: &mut Protocol, random: &mut Rng) {
    let acts = |pair: &latchkey::coherence::protocol::Pair| {
        !pair.actions.is_empty() || pair.state != pair.next
    };
    let number = random
        .choice(protocol.pairs.iter().positions(acts).collect_vec())
        .unwrap();
    let mut pair = protocol.pairs[number].clone();
    let states = protocol.controller(pair.controller).states.len() as u8;
    let is_kin = |other: &&latchkey::coherence::protocol::Pair| {
        (other.controller, other.event) == (pair.controller, pair.event)
    };
    let kin = random
        .choice(protocol.pairs.iter().filter(is_kin).collect_vec())
        .unwrap();
    let position = random.usize(..pair.actions.len().max(1));
    let part = Part {
        removed: random.bool(),
        register: random.choice([Register::Sharers, Register::Owner, Register::Saved]),
    };
    match (random.u8(..6), pair.actions.get_mut(position)) {
        (0, Some(_)) => drop(pair.actions.remove(position)),
        (1, Some(action @ Action::Send { .. })) => {
            let again = action.clone();
            pair.actions.push(again);
        }
        (
            2 | 3,
            Some(
                Action::Assign(_, set)
                | Action::Send {
                    cores: Some(set), ..
                },
            ),
        ) => set.push(part),
        (4, _) => pair.actions = kin.actions.clone(),
        (5, _) => {
            (pair.actions, pair.next, pair.stalls) = (Vec::new(), pair.state, pair.state != ABSENT)
        }
        _ => pair.next = random.u8(..states),
    }
    protocol.pairs[number] = pair;
}

fn mutant(text: &str, mutations: usize, random: &mut Rng) -> Protocol {
    let text = filled(text, if random.bool() { " : stall" } else { "" });
    let mut protocol = Protocol::parse(&text).unwrap();
    (0..mutations).for_each(|_| mutate(&mut protocol, random));
    protocol
}

fn assert_apart(protocol: &Protocol, proved: &[PairId], met: &[PairId], what: &str) {
    let both = proved.iter().filter(|pair| met.contains(pair));
    let both = both.map(|&pair| protocol.pair_names(pair)).collect_vec();
    assert!(both.is_empty(), "{what}: {both:?}");
}

/// On a random machine. Returns how many pairs the agent for the other cores has proved.
fn check_scopes(protocol: &Protocol, random: &mut Rng, budget: usize, largest: u8) -> usize {
    let shapes = [(); 3].map(|()| (random.u32(1..=2), random.u32(1..=2)));
    let machine = Machine {
        model: if random.bool() {
            CoreModel::Sc
        } else {
            CoreModel::Tso
        },
        ..machine(protocol, &shapes)
    };
    let proofs =
        ANY_NUMBER.map(|scope| proved(protocol, &machine, scope, budget).unwrap_or_default());
    let general = proofs.concat();
    for cores in [1, 2, 3, 5, 9] {
        let met = simulated(protocol, &machine, cores, 40);
        assert_apart(
            protocol,
            &general,
            &met,
            &format!("simulating {cores} cores"),
        );
    }
    for cores in 1..=largest {
        if let Some(dead) = proved(protocol, &machine, Scope::Exactly(cores), budget) {
            let met = simulated(protocol, &machine, cores.into(), 20);
            assert_apart(protocol, &dead, &met, &format!("exactly {cores} cores"));
            let possible = (0..protocol.pairs.len()).filter(|pair| !dead.contains(pair));
            assert_apart(
                protocol,
                &proofs[2],
                &possible.collect_vec(),
                &format!("{cores} in view"),
            );
        }
    }
    proofs[2].len()
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn nothing_that_is_proved_of_a_mutant_is_met(seed: u64, mutations in 0..4usize) {
        let random = &mut Rng::with_seed(seed);
        let proved = check_scopes(&mutant(MSI, mutations, random), random, 8_000, 4);
        println!("proved {proved}");
        prop_assert!(mutations > 0 || proved > 80);
    }
}

proptest! {
    #![proptest_config(seeded(4))]

    #[test]
    fn nor_is_it_met_in_the_encoding(seed: u64, mutations in 0..3usize) {
        let protocol = mutant(MSI, mutations, &mut Rng::with_seed(seed));
        let scopes = ANY_NUMBER.into_iter().chain([Scope::Exactly(3)]);
        let proofs = scopes.map(|scope| proved(&protocol, &loose(&protocol), scope, 8_000)).collect_vec();
        // Where our own search of three cores does not end, neither would that one.
        if proofs[3].is_some() {
            let dead = proofs.into_iter().flatten().concat();
            assert_apart(&protocol, &dead, &exhaustively_met(&protocol, 3), "the encoding");
            println!("proved {}", dead.len());
        }
    }

    #[test]
    #[ignore = "takes minutes"]
    fn nothing_that_is_proved_of_a_large_mutant_is_met(seed: u64, mutations in 1..3usize) {
        let random = &mut Rng::with_seed(seed);
        for (name, text) in BUILT_IN {
            let proved = check_scopes(&mutant(text, mutations, random), random, 120_000, 2);
            println!("{name}: proved {proved}");
        }
    }
}

#[test]
#[ignore = "takes minutes"]
fn nothing_that_is_proved_under_a_named_fault_is_met() {
    for (name, text) in BUILT_IN {
        let correct = Protocol::parse(&filled(text, " : stall")).unwrap();
        for (fault, seed) in correct.fault_names().into_iter().zip(0..) {
            let protocol = correct.with_fault(fault).unwrap();
            let proved = check_scopes(&protocol, &mut Rng::with_seed(seed), 150_000, 2);
            println!("{name} {fault}: proved {proved}");
        }
    }
}

#[test]
fn the_agent_proves_every_dead_row_and_none_that_only_needs_more_cores() {
    let (correct, protocol) = (
        Protocol::parse(MSI).unwrap(),
        Protocol::parse(&filled(MSI, "")).unwrap(),
    );
    let prove = |scope| proved(&protocol, &loose(&protocol), scope, 50_000).unwrap();
    let (dead, dead_in_two) = (prove(Scope::TwoAndOthers), prove(Scope::Exactly(2)));
    assert_eq!(dead.len(), protocol.pairs.len() - correct.pairs.len());
    assert_eq!(dead, prove(Scope::Exactly(4)));
    let early_ack = |&pair: &PairId| protocol.pair_names(pair) == ["Cache", "MA", "InvAck"];
    assert!(dead_in_two.iter().any(early_ack) && !dead.iter().any(early_ack));
}

#[test]
fn what_the_caches_rule_out_depends_on_their_shapes() {
    let protocol = Protocol::load("mesi3", None).unwrap();
    let is_dead = |shapes: &[(u32, u32)], names: [&str; 3]| {
        let dead = proved(
            &protocol,
            &machine(&protocol, shapes),
            Scope::OneCore,
            50_000,
        );
        dead.is_some_and(|dead| dead.iter().any(|&pair| protocol.pair_names(pair) == names))
    };
    let lent = ["L2", "EL", "Replace"];
    assert!(is_dead(&[(2, 1), (4, 2)], lent));
    assert!(!is_dead(&[(2, 2), (4, 2)], lent));
    assert!(!is_dead(&[(4, 1), (2, 2)], lent));
    assert!(is_dead(&[(4, 1)], ["L1", "XI", "Atomic"]));
    assert!(!is_dead(&[(4, 2)], ["L1", "XI", "Atomic"]));
}
