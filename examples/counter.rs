//! Builds a model in Rust and checks it: `cargo run --example counter`.

use latchkey::portfolio::{Options, Verdict, check};
use latchkey::vmt::{Operator, Property, PropertyKind, Sort, System};

/// A decimal counter with an enable input. It never holds 12, but it does reach 7.
fn counter() -> System {
    let mut system = System::default();
    let enable = system.add_input("enable", Sort::Bool);
    let count = system.add_state("count", Sort::BitVector(4));

    let terms = &mut system.terms;
    let [zero, one, last] = [0, 1, 9].map(|value| terms.bit_vector(4, value));
    let is_last = terms.equal(count, last);
    let larger = terms.build(Operator::BitAdd, &[count, one]);
    let following = terms.ite(is_last, zero, larger);
    system.states[0].init = Some(zero);
    system.states[0].next = Some(terms.ite(enable, following, count));

    for (name, value) in [("never_twelve", 12), ("never_seven", 7)] {
        let forbidden = terms.bit_vector(4, value);
        system.properties.push(Property {
            name: name.to_owned(),
            kind: PropertyKind::Bad(terms.equal(count, forbidden)),
        });
    }
    system
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let system = counter();
    let outcomes = check(&system, &Options::default())?;
    for (property, outcome) in system.properties.iter().zip(outcomes) {
        let answer = match outcome.map(|outcome| outcome.verdict) {
            Some(Verdict::Safe { .. } | Verdict::Exhausted { .. }) => "holds".to_owned(),
            Some(Verdict::Unsafe(trace) | Verdict::Lasso(trace, _)) => {
                format!("fails at step {}", trace.steps.len() - 1)
            }
            Some(Verdict::Fault(reason)) => return Err(reason.into()),
            None => "is undecided".to_owned(),
        };
        println!("{} {answer}", property.name);
    }
    Ok(())
}
