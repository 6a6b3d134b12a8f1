//! Prints, as ASCII AIGER, the standard liveness-to-safety circuit of a model's first property: one
//! saved copy of the state, after all our simplification. Safety checkers are raced on this.
//!
//!     cargo run --release --example liveness_to_safety MODEL > MODEL.aag

use std::error::Error;

use latchkey::circuit::{Scope, Stage, blast, constant_latches, find_equalities};
use latchkey::control::Control;
use latchkey::evidence::liveness::{Monitor, product};

const CONFLICT_LIMIT: u64 = 10_000;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("expected a model")?;
    let model = vmt::read_file(path.as_ref())?;
    let property = model
        .properties
        .first()
        .ok_or("the model has no property")?;
    let system = product(&model, &property.kind)?.with_conditions();
    let circuit = blast(&system, &Vec::from_iter(0..system.properties.len()))?.circuit;
    let constants = constant_latches(&circuit);
    let mut stage = Stage::first(circuit).merge(constants);
    for scope in [Scope::Combinational, Scope::Sequential] {
        let found = find_equalities(&stage.circuit, scope, CONFLICT_LIMIT, &Control::default());
        stage = stage.merge(found.expect("nothing stops it").equalities);
    }
    let circuit = Monitor::Loop
        .attach(&stage.circuit, &[])
        .circuit
        .merged(&[]);

    let (graph, constraints) = (&circuit.graph, &circuit.constraints);
    let (inputs, latches) = (circuit.input_count, circuit.latches.len());
    let (last, gates) = (graph.node_count() - 1, graph.gate_count());
    println!(
        "aag {last} {inputs} {latches} 0 {gates} 1 {}",
        constraints.len()
    );
    circuit
        .input_nodes()
        .for_each(|node| println!("{}", 2 * node));
    for (node, latch) in circuit.each_latch() {
        let reset = latch.init.map_or(2 * node, usize::from);
        println!("{} {} {reset}", 2 * node, latch.next.index());
    }
    (circuit.bad.iter().chain(constraints)).for_each(|signal| println!("{}", signal.index()));
    for (node, [left, right]) in graph.gates() {
        println!("{} {} {}", 2 * node, right.index(), left.index());
    }
    Ok(())
}
