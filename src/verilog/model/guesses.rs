//! Finds the runs in which a branch is taken on a memory read that is out of range.
//!
//! The read gives x, and `if (x)` is false (IEEE 1800-2017, 7.4.6 and 12.4), so no simulator has
//! such a run. Hardware has no x, and may. An assertion that fails only in these runs is therefore
//! neither safe nor unsafe, and a second property tells that case apart.
//!
//! Invariant: the design's own behaviour and its assertions are left as they are.

use rustc_hash::FxHashMap;
use vmt::{Property, PropertyKind, Term};

use super::words::Words;
use crate::circuit::cone_of_influence;
use crate::verilog::netlist::{Bit, Cell};
use crate::verilog::{Origin, Place, Role};

#[derive(Default)]
pub struct Guesses {
    /// For each net that can be x because of such a read: whether it is, in this step.
    doubts: FxHashMap<Bit, Term>,
    /// When each read is out of range, and where it stands.
    reads: Vec<(Term, Place)>,
    branches: Vec<Branch>,
}

struct Branch {
    /// Of the multiplexer that it selects in.
    output: Vec<Bit>,
    is_taken: Term,
    is_doubtful: Term,
}

impl Guesses {
    /// Takes note of a read port, which is in range where `inside` holds.
    pub fn read(&mut self, port: &Cell, inside: Term, words: &mut Words) {
        let outside = words.not(inside);
        self.reads
            .extend(port.place.clone().map(|place| (outside, place)));
        self.doubt(port, outside, words);
    }

    fn doubt(&mut self, cell: &Cell, doubt: Term, words: &Words) {
        if words.known(doubt) != Some(false) {
            let outputs = cell.output().iter();
            self.doubts.extend(outputs.map(|&bit| (bit, doubt)));
        }
    }

    /// Passes doubts through a combinational cell whose inputs are defined.
    pub fn follow(&mut self, cell: &Cell, words: &mut Words) {
        let inputs: Vec<Bit> = cell.inputs().flat_map(|(_, bits)| bits).copied().collect();
        if !inputs.iter().any(|bit| self.doubts.contains_key(bit)) {
            return;
        }
        let mut doubt = self.any(&inputs, words);
        let is_one_bit = cell.output().len() == 1;
        match &*cell.kind {
            "$mux" | "$pmux" => doubt = self.choose(cell, words),
            "$logic_and" => doubt = self.unless_decided(cell, false, doubt, words),
            "$logic_or" => doubt = self.unless_decided(cell, true, doubt, words),
            "$and" if is_one_bit => doubt = self.unless_decided(cell, false, doubt, words),
            "$or" if is_one_bit => doubt = self.unless_decided(cell, true, doubt, words),
            _ => {}
        }
        self.doubt(cell, doubt, words);
    }

    fn any(&self, bits: &[Bit], words: &mut Words) -> Term {
        let doubts = bits.iter().filter_map(|bit| self.doubts.get(bit));
        let mut doubts: Vec<Term> = doubts.copied().collect();
        doubts.dedup();
        words.any(doubts)
    }

    /// There is no doubt if an operand surely has the value that decides the gate.
    fn unless_decided(&self, gate: &Cell, deciding: bool, doubt: Term, words: &mut Words) -> Term {
        let leaves_open = ["A", "B"].map(|port| {
            let (value, doubt) = (
                words.truth(gate.port(port)),
                self.any(gate.port(port), words),
            );
            let differs = words.is(value, !deciding);
            words.any([differs, doubt])
        });
        words.all(leaves_open.into_iter().chain([doubt]))
    }

    /// An x in the condition of `?:` reaches the result, while that of `if` or `case` stops there.
    fn choose(&mut self, cell: &Cell, words: &mut Words) -> Term {
        let mut doubt = self.any(cell.port("A"), words);
        let choices = cell.port("B").chunks(cell.output().len());
        for (choice, select) in choices.zip(cell.port("S")).rev() {
            let (is_taken, chosen) = (words.truth(&[*select]), self.any(choice, words));
            doubt = words.ite(is_taken, chosen, doubt);
            match self.doubts.get(select) {
                Some(&is_doubtful) if cell.name.contains("$procmux$") => {
                    self.branches.push(Branch {
                        output: cell.output().to_vec(),
                        is_taken,
                        is_doubtful,
                    });
                }
                Some(&is_doubtful) => doubt = words.any([doubt, is_doubtful]),
                None => {}
            }
        }
        doubt
    }

    /// Adds a property of the role `Simulated` for each assertion that such a branch bears on, once
    /// the system is whole.
    pub fn finish(self, words: &mut Words, origins: &mut Vec<Origin>) {
        if self.branches.is_empty() {
            return;
        }
        let outputs: Vec<Term> = (self.branches.iter().map(|it| words.word(&it.output))).collect();
        for position in 0..origins.len() {
            let (property, origin) = (&words.system.properties[position], &origins[position]);
            let (&PropertyKind::Bad(bad), Role::Assertion) = (&property.kind, origin.role) else {
                continue;
            };
            let (name, mut place) = (format!("{}$simulated", property.name), &origin.place);
            let cone = cone_of_influence(&words.system, &[bad]);
            let guesses: Vec<Term> = (self.branches.iter().zip(&outputs))
                .filter(|(_, output)| cone.binary_search(output).is_ok())
                .map(|(branch, _)| words.all([branch.is_taken, branch.is_doubtful]))
                .collect();
            if guesses.is_empty() {
                continue;
            }
            let causes = words.system.terms.cone(guesses.iter().copied());
            if let Some((_, read)) = self.reads.iter().find(|(it, _)| causes.contains(it)) {
                place = read;
            }
            let (role, place) = (Role::Simulated(position), place.clone());
            origins.push(Origin { role, place });
            let before = words.add_flag(format!("$guessed{position}"), false);
            let so_far = words.any(guesses.into_iter().chain([before]));
            words.set_next(before, so_far);
            let never = words.not(so_far);
            let kind = PropertyKind::Bad(words.all([bad, never]));
            words.system.properties.push(Property { name, kind });
        }
    }
}
