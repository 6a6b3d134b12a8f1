//! The formula parser, and the translator against the meaning of formulas on lassos.

use latchkey::control::Control;
use latchkey::evidence::replay_lasso;
use latchkey::ltl::{Propositions, parse, translate};
use vmt::guarded::{Command, Notation, Program};
use vmt::{Evaluator, PropertyKind, Sort, Term, Value};

use crate::reference::explore;
use crate::{cases, generate, read};

/// The program with one run, which counts up to `length` and goes back to `loop_start`, and atoms
/// that hold at random steps.
fn lasso(random: &mut fastrand::Rng, length: u64, loop_start: u64) -> (Program, [Term; 3]) {
    let mut program = Program::default();
    let step = program.add_variable("step", Sort::BitVector(8), 0, Notation::Unsigned);
    let terms = &mut program.terms;
    for now in 0..length {
        let next = if now + 1 == length {
            loop_start
        } else {
            now + 1
        };
        let [now, next] = [now, next].map(|it| terms.bit_vector(8, it));
        program.commands.push(Command {
            name: String::new(),
            processes: Vec::new(),
            guard: terms.equal(step, now),
            updates: vec![(step, next)],
        });
    }
    let atoms = [0, 1, 2].map(|_| {
        let truths = terms.bit_vector(8, random.u64(..256));
        let shifted = terms.build(vmt::Operator::LogicalShiftRight, &[truths, step]);
        terms.bit(shifted, 0)
    });
    (program, atoms)
}

#[test]
fn an_automaton_accepts_the_lassos_that_satisfy_its_formula() {
    for (seed, mut random) in cases(1500) {
        let length = random.u64(1..7);
        let loop_start = random.u64(..length);
        let (mut program, atoms) = lasso(&mut random, length, loop_start);
        let formula = generate::formula(
            &mut random,
            &mut program.terms,
            &atoms,
            generate::FUTURE,
            3 + seed as u8 % 2,
        );
        let claim = translate(&program.terms, formula)
            .unwrap()
            .to_claim("", &mut program.terms);
        let violated = PropertyKind::Temporal(program.terms.not(formula));
        let system = program.lower();
        let command = |step: usize, input| {
            let position = if step as u64 == length {
                loop_start
            } else {
                step as u64
            };
            vmt::guarded::value_of(system.terms.sort(input), position)
        };
        let (steps, control) = (length as usize + 1, Control::default());
        let holds = replay_lasso(
            &system,
            &violated,
            steps,
            loop_start as usize,
            command,
            &control,
        );
        assert_eq!(
            explore(&program, Some(&claim)).has_accepting_cycle,
            holds.is_ok(),
            "seed {seed}"
        );
    }
}

#[test]
fn common_formulas_have_their_smallest_automata() {
    let sizes = [
        ("G a", 1),
        ("a U b", 2),
        ("GF a", 2),
        ("FG a", 2),
        ("G (a -> F b)", 2),
        ("GF a & GF b", 3),
        ("F F a | X F a", 2),
        ("a & !a", 1),
    ];
    for (text, states) in sizes {
        let mut propositions = Propositions::default();
        let formula = parse(text, &mut propositions).unwrap();
        assert_eq!(
            translate(&propositions.terms, formula)
                .unwrap()
                .state_count(),
            states,
            "{text}"
        );
    }
}

#[test]
fn spellings_and_precedence() {
    let mut propositions = Propositions::default();
    for (first, second) in [
        ("[] <> a", "GFa"),
        ("a -> b -> c", "a => (b imply c)"),
        ("a || b && !c", "a or (b /\\ not c)"),
        ("a U b U c & d", "(a U (b U c)) and d"),
        ("X a V b", "(X(a)) R b"),
        (
            "G x == 1 U (y + 1) * 2 > z[i]",
            "(G \"x == 1\") U \"(y + 1) * 2 > z[i]\"",
        ),
    ] {
        let [first, second] = [first, second].map(|text| parse(text, &mut propositions).unwrap());
        assert_eq!(first, second);
    }
}

#[test]
fn names_of_the_model_win_over_operators() {
    let mut dve =
        read("byte X = 1, Fork, U; process P { byte v = 2; state s; init s; } system async;");
    let formula = parse(
        "X == 1 && !Fork && U < 1 && P->v == 2 && (P.s->X != 0)",
        &mut dve,
    )
    .unwrap();
    let system = dve.finish(false).lower();
    let mut evaluator = Evaluator::new(&system.terms);
    for state in &system.states {
        evaluator.set(
            state.variable,
            system.terms.value(state.init.unwrap()).unwrap().clone(),
        );
    }
    assert_eq!(evaluator.evaluate(formula), Ok(Value::Bool(true)));
}

#[test]
fn bad_formulas_get_a_column_and_a_cause() {
    let mut dve = read("byte a[2], x; process P { state s; init s; } system async;");
    let (deep, long) = ("(".repeat(500), vec!["X x"; 300].join(" & "));
    let texts = [
        "",
        "G",
        "x U",
        "(x",
        "x x",
        "G (y > 1)",
        "F P.t",
        "a[0",
        "x == é",
        "x @ 1",
        "\"x",
        &deep,
    ];
    let errors = texts.map(|text| format!("{:.12}: {}", text, parse(text, &mut dve).unwrap_err()));
    insta::assert_snapshot!(errors.join("\n"));
    let formula = parse(&long, &mut dve).unwrap();
    assert!(translate(&dve.program.terms, formula).is_err());
}
