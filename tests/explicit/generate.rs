//! Random small DVE models and formulas.

use fastrand::Rng;
use vmt::{Operator, Temporal, Term, Terms};

pub const FUTURE: &[Temporal] = {
    use Temporal::*;
    &[Next, Eventually, Always, Until, WeakUntil, Release]
};

/// A generator for each of `count` cases, with its seed.
pub fn cases(count: u64) -> impl Iterator<Item = (u64, Rng)> {
    let number = |name| std::env::var(name).ok().map(|text| text.parse().unwrap());
    let first: u64 = number("PROPTEST_RNG_SEED").unwrap_or(0) << 32;
    (first..first + count * number("EXPLICIT_ROUNDS").unwrap_or(1))
        .map(|seed| (seed, Rng::with_seed(seed)))
}

pub fn pick<Item: Clone>(random: &mut Rng, items: &[Item]) -> Item {
    items[random.usize(..items.len())].clone()
}

/// A condition that a property may observe.
pub fn observation(random: &mut Rng) -> String {
    let (process, location, value) = (random.u8(..2), random.u8(..3), random.u8(..2));
    match random.u8(..5) {
        0 => format!("g == {value}"),
        1 => format!("P{process}->v > {value}"),
        2 => format!("not P{process}.s{location}"),
        _ => format!("P{process}.s{location}"),
    }
}

fn edge(random: &mut Rng, source: u8) -> String {
    let mut part = |odds: u8, choices: &[&'static str]| match random.u8(..odds) {
        0 => pick(random, choices),
        _ => "",
    };
    let guard = part(
        3,
        &[
            "guard v < 2;",
            "guard g != v;",
            "guard a[v % 2] == 0;",
            "guard not P1.s2;",
            "guard v == 0 or a[g];",
        ],
    );
    let transfer = part(5, &["sync c!v;", "sync c?v;", "sync q!g;", "sync q?v;"]);
    let effect = part(
        2,
        &[
            "effect v = (v + 1) % 3;",
            "effect v = 0;",
            "effect v = v == 0;",
            "effect g = v, v = g < 2;",
            "effect g = (g + 1) % 3;",
            "effect a[g % 2] = not a[0];",
            "effect v = 2 / (v + g);",
        ],
    );
    format!(
        "s{source} -> s{} {{ {guard} {transfer} {effect} }}",
        (source + random.u8(1..6) / 4 + 1) % 3
    )
}

/// Two or three processes with every kind of edge, and perhaps a property process.
pub fn model(random: &mut Rng, has_claim: bool) -> String {
    let mut text = "byte g; byte a[2] = {1, 0}; channel c; channel {byte} q[1];\n".to_owned();
    for process in 0..random.u8(2..4) {
        let edges: Vec<String> = (0..random.u8(3..6))
            .map(|it| edge(random, it % 3))
            .collect();
        let commit = if random.u8(..8) == 0 {
            "commit s1;"
        } else {
            ""
        };
        let assertion = pick(
            random,
            &["", "", "assert s2: v < 2;", "assert s1: g != 2 or v != 1;"],
        );
        text += &format!(
            "process P{process} {{ byte v; state s0, s1, s2; init s0; {commit} {assertion}\n  trans {}; }}\n",
            edges.join(",\n    ")
        );
    }
    if !has_claim {
        return text + "system async;";
    }
    let mut edge = |source| {
        let guard = if random.bool() {
            observation(random)
        } else {
            "true".into()
        };
        format!(
            "q{} -> q{} {{ guard {guard}; }}",
            source % 3,
            random.u8(..3)
        )
    };
    let edges: Vec<String> = (0..5).map(&mut edge).collect();
    let accepting = pick(random, &["q1", "q2", "q0", "q1, q2"]);
    text + &format!(
        "process Claim {{ state q0, q1, q2; init q0; accept {accepting}; trans {}; }}\nsystem async property Claim;",
        edges.join(", ")
    )
}

pub fn formula(
    random: &mut Rng,
    terms: &mut Terms,
    atoms: &[Term],
    temporal: &[Temporal],
    depth: u8,
) -> Term {
    if depth == 0 || random.u8(..8) == 0 {
        return pick(random, atoms);
    }
    let (operator, arity) = match random.u8(..5) {
        0 => (Operator::Not, 1),
        1 => (
            pick(
                random,
                &[
                    Operator::And,
                    Operator::Or,
                    Operator::And,
                    Operator::Or,
                    Operator::Equal,
                    Operator::Xor,
                ],
            ),
            2,
        ),
        _ => {
            let operator = pick(random, temporal);
            (
                Operator::Temporal(operator),
                1 + usize::from(operator.is_binary()),
            )
        }
    };
    let operands: Vec<Term> = (0..arity)
        .map(|_| formula(random, terms, atoms, temporal, depth - 1))
        .collect();
    terms.build(operator, &operands)
}

/// Processes that mostly keep to themselves, so that partial-order reduction has work to do.
pub fn loose_model(random: &mut Rng) -> String {
    let bodies = [
        "",
        "",
        "",
        "",
        "effect v = not v;",
        "effect v = 0;",
        "guard v == 0;",
        "effect g = v;",
        "effect g = not g;",
        "guard g == v;",
        "guard not P1.s2;",
    ];
    let process = |process: u8| {
        let edge = |position: u8| {
            let (source, body) = (position % 5, pick(random, &bodies));
            let target = if position < 5 {
                (source + 1) % 5
            } else {
                random.u8(..5)
            };
            format!("s{source} -> s{target} {{ {body} }}")
        };
        let edges = [0, 1, 2, 3, 4, 5 + process].map(edge).join(", ");
        let assertion = pick(random, &["true", "v == 0", "g == v", "not P0.s3 or v == 0"]);
        format!(
            "process P{process} {{ byte v; state s0, s1, s2, s3, s4; init s0;
               assert s4: {assertion}; trans {edges}; }}\n"
        )
    };
    format!("byte g; {} system async;", [0, 1, 2].map(process).concat())
}
