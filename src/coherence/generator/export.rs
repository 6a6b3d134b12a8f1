//! Writes a test as a C program for real hardware, which prints an Axe trace of each run.
//!
//! Invariant: each operation is one access or one fence, in program order. The compiler may reorder
//! nothing and adds no fence, so the trace shows the memory model of the processor alone.

use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, context};

use crate::coherence::test::{Operation, Test};

/// The program's text. It needs C11 and POSIX threads.
pub fn c_program(test: &Test) -> Result<String, minijinja::Error> {
    let mut threads = vec![Vec::new(); test.threads.len()];
    for (number, (thread, operation)) in test.operations().enumerate() {
        let kind = match operation {
            Operation::Load(_) => "LOAD",
            Operation::Store(_) => "STORE",
            Operation::Atomic(_) => "ATOMIC",
            Operation::Fence => "FENCE",
        };
        let address = (operation.variable()).map_or(0, |one| test.addresses[usize::from(one)]);
        // A variable is the aligned word that holds its address.
        threads[thread].push((kind, number, address & !3));
    }
    let context = context! {
        threads => Serde(threads),
        operations => test.length(),
        highest_address => test.addresses.iter().copied().max().unwrap_or(0),
    };
    let mut environment = Environment::new();
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    Ok(environment.render_str(include_str!("export.c.jinja"), context)? + "\n")
}
