//! Monitors against a direct evaluation of random properties on random traces.
//!
//! The evaluation follows the formal semantics of IEEE 1800-2017, annex F, and shares nothing with
//! the automata. An attempt fails on the first prefix that no continuation can make match.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;
use latchkey::verilog::Design;
use latchkey::vmt::{Evaluator, PropertyKind, Value};

use crate::{each_reader, load};

const PROPERTIES: usize = 300;
const TRACES: usize = 20;
const CYCLES: usize = 12;
/// Longer than the shortest completion of any sequence that is generated.
const HORIZON: usize = 80;

/// The inputs `a`, `b`, `c` and `off` in each cycle.
type Trace = [[bool; 4]];
type Range = (usize, Option<usize>);

enum Sequence {
    Is(usize, bool),
    Delay(Option<Box<Sequence>>, Range, Box<Sequence>),
    Repeat(Box<Sequence>, Range),
    Or(Box<Sequence>, Box<Sequence>),
}

struct Property {
    /// Each with whether its arrow is `|=>`.
    antecedents: Vec<(Sequence, bool)>,
    negated: bool,
    cover: bool,
    consequent: Sequence,
}

fn range(random: &mut Rng, unbounded: bool) -> Range {
    let least = random.usize(0..3);
    let most = least + random.usize(0..3) * random.usize(0..2);
    (
        least,
        (!unbounded || random.usize(0..4) > 0).then_some(most),
    )
}

fn spell((least, most): Range) -> String {
    format!(
        "{least}:{}",
        most.map_or("$".to_owned(), |most| most.to_string())
    )
}

impl Sequence {
    fn random(random: &mut Rng, depth: usize, waits: bool) -> Sequence {
        let choice = if depth == 0 { 0 } else { random.usize(0..8) };
        let mut part = || Box::new(Sequence::random(random, depth - 1, waits));
        match choice {
            0 => Sequence::Is(random.usize(0..3), random.usize(0..4) > 0),
            1 => Sequence::Or(part(), part()),
            2 | 3 => Sequence::Repeat(part(), range(random, true)),
            _ => {
                let (left, right) = ((choice > 4).then(&mut part), part());
                Sequence::Delay(left, range(random, waits), right)
            }
        }
    }

    fn text(&self) -> String {
        match self {
            Sequence::Is(input, value) => {
                format!(
                    "{}{}",
                    if *value { "" } else { "!" },
                    ["a", "b", "c"][*input]
                )
            }
            Sequence::Delay(left, range, right) => {
                let left = left.as_ref().map_or_default(|left| left.text());
                format!("({left} ##[{}] {})", spell(*range), right.text())
            }
            Sequence::Repeat(body, range) => format!("({}[*{}])", body.text(), spell(*range)),
            Sequence::Or(left, right) => format!("({} or {})", left.text(), right.text()),
        }
    }

    /// The cycles just after each match from `start`, up to `limit`. Beyond the trace, all is true.
    fn ends(&self, trace: &Trace, start: usize, limit: usize) -> BTreeSet<usize> {
        let ends = |part: &Sequence, start| part.ends(trace, start, limit);
        match self {
            Sequence::Is(input, value) => {
                let holds = trace.get(start).is_none_or(|cycle| cycle[*input] == *value);
                (holds && start < limit)
                    .then_some(start + 1)
                    .into_iter()
                    .collect()
            }
            Sequence::Or(left, right) => &ends(left, start) | &ends(right, start),
            Sequence::Delay(left, (least, most), right) => {
                let middles = left
                    .as_ref()
                    .map_or([start + 1].into(), |left| ends(left, start));
                let mut all = BTreeSet::new();
                for middle in middles.into_iter().filter(|&middle| middle <= limit) {
                    if *least == 0 && middle > start {
                        all.extend(ends(right, middle - 1).range(middle..));
                    }
                    let starts = (*least.max(&1)..=most.unwrap_or(limit)).map(|n| middle + n - 1);
                    for next in starts.filter(|&next| next <= limit) {
                        all.extend(ends(right, next));
                    }
                }
                all
            }
            Sequence::Repeat(body, (least, most)) => {
                let (mut all, mut now) = (BTreeSet::new(), BTreeSet::from([start]));
                for count in 0..=most.unwrap_or(usize::MAX) {
                    if count >= *least {
                        now.retain(|&end| all.insert(end));
                    }
                    now = now.iter().flat_map(|&end| ends(body, end)).collect();
                    if now.is_empty() {
                        break;
                    }
                }
                all
            }
        }
    }

    /// Whether a match from `start` exists, or could yet.
    fn is_possible(&self, trace: &Trace, start: usize) -> bool {
        let mut limits = [4, 16, HORIZON].into_iter();
        limits.any(|extra| !self.ends(trace, start, trace.len() + extra).is_empty())
    }
}

impl Property {
    fn random(random: &mut Rng) -> Property {
        let (cover, negated) = [(true, false), (false, true)]
            .get(random.usize(0..6))
            .map_or((false, false), |&pair| pair);
        let arrows = if cover { 0 } else { random.usize(0..3) };
        let antecedents = (0..arrows).map(|_| (Sequence::random(random, 2, true), random.bool()));
        let antecedents = antecedents.collect();
        let consequent = loop {
            let depth = random.usize(1..4);
            let sequence = Sequence::random(random, depth, cover || negated);
            if sequence.ends(&[], 0, 0).is_empty() && sequence.is_possible(&[], 0) {
                break sequence;
            }
        };
        Property {
            antecedents,
            negated,
            cover,
            consequent,
        }
    }

    fn text(&self) -> String {
        let verb = if self.cover { "cover" } else { "assert" };
        let mut text = format!("{verb} property (");
        for (antecedent, next) in &self.antecedents {
            let arrow = if *next { "|=>" } else { "|->" };
            write!(text, "{} {arrow} ", antecedent.text()).unwrap();
        }
        let not = if self.negated { "not " } else { "" };
        format!("{text}{not}{});", self.consequent.text())
    }

    /// Whether it fires in the trace's last cycle, and whether a consequent begins there.
    fn evaluate(&self, trace: &Trace) -> (bool, bool) {
        let length = trace.len();
        let enabled = trace
            .iter()
            .rposition(|cycle| cycle[3])
            .map_or(0, |off| off + 1);
        let mut starts: BTreeSet<usize> = (enabled..length).collect();
        for (antecedent, next) in &self.antecedents {
            let later = starts.iter().flat_map(|&start| {
                let ends = antecedent.ends(trace, start, length).into_iter();
                ends.filter_map(move |end| match next {
                    true => (end < length).then_some(end),
                    false => (end > start).then(|| end - 1),
                })
            });
            starts = later.collect();
        }
        let consequent = &self.consequent;
        let fires = starts
            .iter()
            .any(|&start| match self.cover || self.negated {
                true => consequent.ends(trace, start, length).contains(&length),
                false => {
                    !consequent.is_possible(trace, start)
                        && consequent.is_possible(&trace[..length - 1], start)
                }
            });
        (fires, starts.contains(&(length - 1)))
    }
}

/// For each cycle, the names of the properties whose bad condition holds.
fn simulate<'d>(design: &'d Design, trace: &Trace) -> Vec<BTreeSet<&'d str>> {
    let system = &design.system;
    let mut evaluator = Evaluator::new(&system.terms);
    let mut initial = |init| evaluator.evaluate(init).unwrap();
    let inits = system.states.iter().map(|state| state.init);
    let mut values: Vec<Option<Value>> = inits.map(|init| init.map(&mut initial)).collect();
    let mut firing = Vec::new();
    for cycle in trace {
        for (state, value) in system.states.iter().zip(values) {
            let zero = || Value::zero(&system.terms, system.terms.sort(state.variable));
            evaluator.set(state.variable, value.unwrap_or_else(zero));
        }
        for &input in &system.inputs {
            let mut names = ["a", "b", "c", "off"].into_iter();
            let position = names.position(|name| system.terms.name(input) == Some(name));
            evaluator.set(
                input,
                position.is_some_and(|position| cycle[position]).into(),
            );
        }
        let bad = system
            .properties
            .iter()
            .filter(|property| match property.kind {
                PropertyKind::Bad(term) => evaluator.holds(term).unwrap(),
                _ => panic!("every property is a safety property"),
            });
        firing.push(bad.map(|property| &*property.name).collect());
        let nexts = system.states.iter().map(|state| state.next.unwrap());
        values = nexts.map(|next| evaluator.evaluate(next).ok()).collect();
    }
    firing
}

#[test]
fn monitors_agree_with_the_formal_semantics() {
    let mut random = Rng::with_seed(1);
    let properties: Vec<Property> = (0..PROPERTIES)
        .map(|_| Property::random(&mut random))
        .collect();
    let mut source = "module t(input clk, a, b, c, off);
        default clocking @(posedge clk); endclocking default disable iff (off);\n"
        .to_owned();
    for (number, property) in properties.iter().enumerate() {
        writeln!(source, "p{number}: {}", property.text()).unwrap();
    }
    source += "endmodule";
    let designs: Vec<Design> =
        (each_reader().map(|options| load(&source, &options).unwrap())).collect();
    let mut firings = 0;
    for _ in 0..TRACES {
        let ones = random.u8(3..9);
        let mut cycle = || [ones, ones, ones, 1].map(|chance| random.u8(0..10) < chance);
        let trace: Vec<[bool; 4]> = (0..CYCLES).map(|_| cycle()).collect();
        let runs: Vec<_> = designs
            .iter()
            .map(|design| simulate(design, &trace))
            .collect();
        for (number, property) in properties.iter().enumerate() {
            let (name, trigger) = (format!("p{number}"), format!("p{number}$trigger"));
            for last in 0..CYCLES {
                let (fires, triggered) = property.evaluate(&trace[..=last]);
                firings += usize::from(fires);
                for firing in runs.iter().map(|run| &run[last]) {
                    assert_eq!(
                        (firing.contains(&*name), firing.contains(&*trigger)),
                        (fires, triggered && !property.cover),
                        "{} on {:?}",
                        property.text(),
                        &trace[..=last]
                    );
                }
            }
        }
    }
    assert!(firings > PROPERTIES * TRACES, "the traces are too tame");
}
