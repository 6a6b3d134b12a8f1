//! Orders cells so that each follows those whose values it needs within a step.
//!
//! A loop among words need not be one among bits, as in `carry[4:1] = g | p & carry[3:0]`. Bitwise
//! cells on a loop are therefore split, and only a loop that remains is an error.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

use super::{Bit, Cell, Netlist, error_at};
use crate::verilog::{Error, Place};

pub(super) fn drivers(cells: &[Cell]) -> FxHashMap<Bit, usize> {
    let outputs = cells.iter().enumerate();
    let outputs =
        outputs.flat_map(|(number, cell)| cell.output().iter().map(move |&bit| (bit, number)));
    outputs.collect()
}

/// The cells that have an output, in order. `needs` gives the bits that a cell's output depends on.
pub fn schedule(netlist: &Netlist, needs: impl Fn(&Cell) -> Vec<Bit>) -> Result<Vec<Cell>, Error> {
    let mut cells = netlist.cells.clone();
    cells.retain(|cell| !cell.output().is_empty());
    loop {
        let drivers = drivers(&cells);
        let mut graph = DiGraph::<(), ()>::new();
        let nodes: Vec<NodeIndex> = cells.iter().map(|_| graph.add_node(())).collect();
        for (cell, &node) in cells.iter().zip(&nodes) {
            let needs = needs(cell);
            let mut sources: Vec<&usize> =
                needs.iter().filter_map(|bit| drivers.get(bit)).collect();
            sources.dedup();
            graph.extend_with_edges(sources.into_iter().map(|&source| (node, nodes[source])));
        }
        let mut ordered = Vec::with_capacity(cells.len());
        for component in kosaraju_scc(&graph) {
            let members = component.iter().map(|node| &cells[node.index()]);
            if component.len() == 1 && !graph.contains_edge(component[0], component[0]) {
                ordered.extend(members.cloned());
            } else if members.clone().any(is_divisible) {
                ordered.extend(members.flat_map(divide));
            } else {
                let place = members.clone().find_map(|cell| cell.place.as_ref());
                return Err(netlist.loop_error(members.flat_map(Cell::output).copied(), place));
            }
        }
        if ordered.len() == cells.len() {
            return Ok(ordered);
        }
        cells = ordered;
    }
}

fn is_divisible(cell: &Cell) -> bool {
    matches!(
        &*cell.kind,
        "$not" | "$pos" | "$and" | "$or" | "$xor" | "$xnor" | "$mux" | "$pmux"
    ) && cell.output().len() > 1
}

/// One cell for each bit of the output, if the cell is divisible.
fn divide(cell: &Cell) -> Vec<Cell> {
    if !is_divisible(cell) {
        return vec![cell.clone()];
    }
    let width = cell.output().len();
    let slice = |position: usize, port: &str, bits: &[Bit]| match port {
        "S" => bits.to_vec(),
        _ if position >= bits.len() => {
            let sign = bits.last().filter(|_| cell.flag("A_SIGNED"));
            vec![sign.copied().unwrap_or(Bit::Zero)]
        }
        "B" if cell.kind == "$pmux" => bits[position..].iter().copied().step_by(width).collect(),
        _ => vec![bits[position]],
    };
    let cells = (0..width).map(|position| Cell {
        connections: (cell.connections.iter())
            .map(|(port, bits)| (port.clone(), slice(position, port, bits)))
            .collect(),
        ..cell.clone()
    });
    cells.collect()
}

impl Netlist {
    pub(super) fn loop_error(
        &self,
        mut bits: impl Iterator<Item = Bit>,
        place: Option<&Place>,
    ) -> Error {
        match bits.find_map(|bit| self.owner(bit)) {
            Some(wire) => {
                let cause = format!("`{}` is on a combinational loop", wire.name);
                error_at(wire.place.as_ref().or(place), cause)
            }
            None => error_at(place, "this is on a combinational loop"),
        }
    }
}
