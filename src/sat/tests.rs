//! Our core against varisat, on random circuits and random sequences of incremental calls.

use std::sync::Arc;

use fastrand::Rng;
use proptest::prelude::*;
use varisat::ExtendFormula;

use super::{FormulaBuilder, Literal, Solver};
use crate::control::Control;

type Sides = [Vec<Vec<Literal>>; 2];

enum Variable {
    Leaf(Option<bool>),
    Gate(Sides),
}

fn distinct_literals(random: &mut Rng, below: usize, count: usize) -> Vec<Literal> {
    let variables = random.choose_multiple(1..below, count).into_iter();
    variables
        .map(|one| Literal::positive(one) ^ random.bool())
        .collect()
}

fn random_gate(random: &mut Rng, below: usize) -> Sides {
    let count = random.usize(2..=5);
    let fan_ins = distinct_literals(random, below, count);
    match fan_ins[..] {
        [a, b] if random.u8(..4) > 0 => [
            vec![vec![a, b], vec![!a, !b]],
            vec![vec![!a, b], vec![a, !b]],
        ],
        [s, t, e] => [
            vec![vec![!s, t], vec![s, e]],
            vec![vec![!s, !t], vec![s, !e]],
        ],
        _ => [
            fan_ins.iter().map(|&one| vec![one]).collect(),
            vec![fan_ins.iter().map(|&one| !one).collect()],
        ],
    }
}

fn external(literals: &[Literal]) -> Vec<varisat::Lit> {
    let convert = |one: &Literal| varisat::Lit::from_index(one.variable(), !one.is_negated());
    literals.iter().map(convert).collect()
}

fn holds(values: &[bool], clause: &[Literal]) -> bool {
    clause
        .iter()
        .any(|one| values[one.variable()] != one.is_negated())
}

/// Completes the leaves that `leaf` leaves open at random, and evaluates the gates.
fn evaluate(
    variables: &[Variable],
    random: &mut Rng,
    leaf: impl Fn(Literal, Option<bool>) -> Option<bool>,
) -> Vec<bool> {
    let mut values = vec![false];
    for variable in variables {
        values.push(match variable {
            Variable::Leaf(default) => {
                leaf(Literal::positive(values.len()), *default).unwrap_or(random.bool())
            }
            Variable::Gate([on, _]) => on.iter().all(|clause| holds(&values, clause)),
        });
    }
    values
}

fn compare(seed: u64, leaves: usize, gates: usize, calls: usize) {
    let random = &mut Rng::with_seed(seed);
    let (mut builder, mut oracle) = (FormulaBuilder::default(), varisat::Solver::new());
    let mut variables = Vec::new();
    for _ in 0..leaves {
        let default = [None, Some(false), Some(true)][random.usize(..3)];
        builder.leaf(default);
        variables.push(Variable::Leaf(default));
    }
    for _ in 0..gates {
        let sides = random_gate(random, variables.len() + 1);
        let gate = builder.gate(sides.clone());
        for (clauses, own) in sides.iter().zip([!gate, gate]) {
            for clause in clauses {
                oracle.add_clause(&external(&[&[own], &clause[..]].concat()));
            }
        }
        variables.push(Variable::Gate(sides));
    }
    let mut solver = Solver::new(Arc::new(builder.finish()), Control::default());
    let count = variables.len() + 1;
    let mut added: Vec<Vec<Literal>> = Vec::new();
    for call in 0..calls {
        if random.u8(..3) > 0 {
            let length = if random.u8(..40) == 0 {
                1
            } else {
                random.usize(3..=4)
            };
            let below = if random.bool() { leaves + 1 } else { count };
            added.push(distinct_literals(random, below, length));
            solver.add_clause(&added[added.len() - 1]);
            oracle.add_clause(&external(&added[added.len() - 1]));
        }
        if random.u8(..30) == 0 {
            solver.drop_added_clauses();
            added.iter().for_each(|clause| solver.add_clause(clause));
        }
        let sizes = [random.usize(..8), random.usize(..4)];
        let [assumptions, temporary] = sizes.map(|size| distinct_literals(random, count, size));
        let guard = Literal::positive(count + call);
        if !temporary.is_empty() {
            oracle.add_clause(&external(&[&[!guard], &temporary[..]].concat()));
        }
        let mut oracle_says = |assumptions: &[Literal]| {
            oracle.assume(&external(&[&[guard], assumptions].concat()));
            oracle.solve().unwrap()
        };
        let expected = oracle_says(&assumptions);
        assert_eq!(solver.solve(&assumptions, &temporary), Ok(expected));
        if !expected {
            let mut core = assumptions;
            core.retain(|&one| solver.is_in_core(one));
            assert!(!oracle_says(&core));
            continue;
        }
        let values = evaluate(&variables, random, |leaf, default| {
            let needed = [true, false]
                .into_iter()
                .find(|&value| solver.is_needed(leaf ^ !value));
            needed.or(default)
        });
        assert!(assumptions.iter().all(|&one| holds(&values, &[one])));
        assert!(added.iter().all(|clause| holds(&values, clause)));
        assert!(temporary.is_empty() || holds(&values, &temporary));
        let explanation = solver.explain(assumptions.iter().copied(), |_| false);
        let values = evaluate(&variables, random, |leaf, _| {
            [true, false]
                .into_iter()
                .find(|&value| explanation.contains(&(leaf ^ !value)))
        });
        assert!(assumptions.iter().all(|&one| holds(&values, &[one])));
    }
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn agrees_with_varisat(seed: u64, leaves in 5..40usize, gates in 0..150usize, calls in 1..200usize) {
        compare(seed, leaves, gates, calls);
    }
}

#[test]
fn agrees_with_varisat_through_restarts_and_forgetting() {
    for seed in 0..3 {
        compare(seed, 150, 400, 1200);
    }
}

/// Nine pigeons do not fit into eight holes, and showing it fills the store of learnt clauses.
#[test]
fn the_temporary_clause_outlives_forgetting_but_not_its_query() {
    let mut builder = FormulaBuilder::default();
    let pigeons: [[Literal; 8]; 9] = [(); 9].map(|()| [(); 8].map(|()| builder.leaf(None)));
    let mut solver = Solver::new(Arc::new(builder.finish()), Control::default());
    for (position, pigeon) in pigeons.iter().enumerate().skip(1) {
        solver.add_clause(pigeon);
        for (one, other) in pigeons[..position]
            .iter()
            .flat_map(|other| pigeon.iter().zip(other))
        {
            solver.add_clause(&[!*one, !*other]);
        }
    }
    assert_eq!(solver.solve(&[], &pigeons[0]), Ok(false));
    assert_eq!(solver.solve(&[], &[]), Ok(true));
}
