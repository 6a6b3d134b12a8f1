//! Every engine, pass and format against brute force, on random small models.
//!
//! `PROPTEST_CASES` sets how many models each test takes, and `PROPTEST_RNG_SEED` which.

#[path = "common/cases.rs"]
mod cases;

use std::num::NonZeroUsize;

use latchkey::circuit::{Scope, Stage, blast, constant_latches, find_equalities, lower};
use latchkey::control::Control;
use latchkey::evidence::Checker;
use latchkey::portfolio::{Engine, Options, Strategy, Verdict, check};
use proptest::prelude::*;
use vmt::random::{MAX_SIZE, brute_force, relational_vmt};
use vmt::{Format, System};

const INDUCTION_DEPTH: usize = 10;

const COMPLETE: [Engine; 8] = [
    Engine::Only(Strategy::Diagrams),
    Engine::Ic3pa,
    Engine::Only(Strategy::Abstraction),
    Engine::Ic3,
    Engine::Ic3va,
    Engine::Auto,
    Engine::Only(Strategy::INTERNAL_SIGNALS),
    Engine::Only(Strategy::HIDDEN_CONSTRAINTS),
];

/// For each property: undecided, safe, or the step at which its trace violates it.
fn run(system: &System, options: &Options) -> Vec<Option<Option<usize>>> {
    let outcomes = check(system, options).unwrap().into_iter();
    let answer = |verdict| match verdict {
        Verdict::Safe { .. } => None,
        Verdict::Unsafe(trace) => Some(trace.steps.len() - 1),
        Verdict::Exhausted { .. } | Verdict::Lasso { .. } => {
            panic!("no explicit search was asked for")
        }
        Verdict::Fault(reason) => panic!("{options:?}: {reason}"),
    };
    outcomes
        .map(|outcome| Some(answer(outcome?.verdict)))
        .collect()
}

fn assert_decides(system: &System, options: &Options, depths: &[Option<usize>]) {
    let found: Vec<_> = run(system, options)
        .iter()
        .map(|one| one.map(|step| step.is_some()))
        .collect();
    let expected: Vec<_> = depths.iter().map(|depth| Some(depth.is_some())).collect();
    assert_eq!(found, expected, "{options:?}");
}

fn assert_engines_agree(system: &System, depths: &[Option<usize>], jobs: usize, simplify: bool) {
    let jobs = NonZeroUsize::new(jobs).unwrap();
    let options = |engine, depth| Options {
        engine,
        depth,
        jobs,
        simplify,
        refines_by_interpolants: jobs.get() == 3,
        ..Options::default()
    };
    for engine in COMPLETE {
        assert_decides(system, &options(engine, None), depths);
    }
    let limit = depths
        .iter()
        .flatten()
        .max()
        .map_or(3, |deepest| deepest + 1);
    let shortest: Vec<_> = depths.iter().map(|depth| depth.map(Some)).collect();
    assert_eq!(run(system, &options(Engine::Bmc, Some(limit))), shortest);
    // Induction may need to list every state on one path, so it gets a depth, and may give up.
    for (found, &depth) in run(system, &options(Engine::Kind, Some(INDUCTION_DEPTH)))
        .into_iter()
        .zip(depths)
    {
        let may_give_up = depth.is_none_or(|depth| depth > INDUCTION_DEPTH);
        assert!(found == Some(depth) || found.is_none() && may_give_up);
    }
    let simulated = run(
        system,
        &options(Engine::Only(Strategy::Simulation), Some(limit.min(8))),
    );
    for (found, depth) in simulated.into_iter().zip(depths) {
        assert!(found.is_none_or(|step| depth.is_some() && step >= *depth));
    }
}

proptest! {
    #![proptest_config(cases::seeded(256))]

    #[test]
    fn engines_agree_with_brute_force(seed: u64, size in 0..=MAX_SIZE, jobs in 1..5usize, simplify: bool) {
        let system = vmt::random::system(seed, size);
        assert_engines_agree(&system, &brute_force(&system), jobs, simplify);
    }

    #[test]
    fn engines_agree_with_the_relation(seed: u64, size in 0..=MAX_SIZE, jobs in 1..5usize, simplify: bool) {
        let model = relational_vmt(seed, size);
        let system = vmt::read(model.text.as_bytes(), Format::Vmt).unwrap();
        assert_engines_agree(&system, &model.depths, jobs, simplify);
    }

    #[test]
    fn conversion_keeps_the_verdicts(seed: u64, size in 0..=MAX_SIZE) {
        let system = vmt::random::system(seed, size);
        let (depths, bits) = (brute_force(&system), lower(&system).unwrap());
        let targets = [
            (&system, Format::Vmt),
            (&system, Format::Btor2),
            (&bits, Format::AigerAscii),
            (&bits, Format::AigerBinary),
        ];
        for (source, format) in targets {
            let mut bytes = Vec::new();
            vmt::write(source, format, &mut bytes).unwrap();
            assert_decides(&vmt::read(&bytes, format).unwrap(), &Options::default(), &depths);
        }
    }

    /// The portfolio seldom waits for a pass on models this small, so each is run by itself.
    #[test]
    fn each_pass_keeps_the_verdicts(seed: u64, size in 0..=MAX_SIZE, conflict_limit in 0..20u64) {
        let system = vmt::random::system(seed, size);
        let (depths, control) = (brute_force(&system), Control::default());
        let properties: Vec<usize> = (0..depths.len()).collect();
        let first = Stage::first(blast(&system, &properties).unwrap().circuit);
        let mut found = vec![Vec::new(), constant_latches(&first.circuit)];
        for scope in [Scope::Combinational, Scope::Sequential] {
            found.push(find_equalities(&first.circuit, scope, conflict_limit, &control).unwrap().equalities);
        }
        for equalities in found {
            let stage = first.merge(equalities);
            Checker::default().check_stages(&stage, &control).unwrap();
            assert_eq!(brute_force_bits(&stage.circuit), depths);
        }
    }
}

/// The shortest violations of a circuit, by breadth-first search over its latches.
fn brute_force_bits(circuit: &latchkey::circuit::Circuit) -> Vec<Option<usize>> {
    use latchkey::circuit::{Lanes, RandomWalk};
    let bit = |word: usize, position: usize| word >> position & 1 == 1;
    let is_initial = |&state: &usize| {
        let mut latches = circuit.latches.iter().enumerate();
        latches.all(|(position, latch)| latch.init.is_none_or(|init| init == bit(state, position)))
    };
    let mut layer: Vec<usize> = (0..1 << circuit.latches.len()).filter(is_initial).collect();
    let mut seen: std::collections::HashSet<usize> = layer.iter().copied().collect();
    let (mut depths, mut walk) = (vec![None; circuit.bad.len()], RandomWalk::new(circuit));
    for depth in 0.. {
        for state in std::mem::take(&mut layer) {
            for inputs in 0..1usize << circuit.input_count {
                let leaves = state << circuit.input_count | inputs;
                walk.place(|leaf| Lanes::filled(bit(leaves, leaf - 1)));
                if !walk.valid().get(0) {
                    continue;
                }
                for (found, &bad) in depths.iter_mut().zip(&circuit.bad) {
                    *found = found.or(walk.value(bad).get(0).then_some(depth));
                }
                let bits = circuit
                    .latches
                    .iter()
                    .rev()
                    .map(|latch| walk.value(latch.next).get(0));
                let next = bits.fold(0, |word, bit| word << 1 | usize::from(bit));
                layer.extend(seen.insert(next).then_some(next));
            }
        }
        if layer.is_empty() {
            break;
        }
    }
    depths
}
