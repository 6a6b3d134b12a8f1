//! A finished Büchi automaton, as a claim for a search or as text.
//!
//! State 0 is initial, and two states are joined by one edge at most. The text is the Hanoi
//! Omega-Automata format (Babiak et al., CAV 2015).

use std::collections::BTreeMap;

use vmt::guarded::{Claim, ClaimEdge};
use vmt::{Term, Terms};

use super::components::{Components, Strength};
use super::cube::Cube;
use super::graph::Graph;

#[derive(Clone, Debug)]
pub struct Automaton {
    atoms: Vec<Term>,
    accepting: Vec<bool>,
    /// The disjuncts of the label between a source and a target.
    edges: BTreeMap<(usize, usize), Vec<Cube>>,
}

impl Automaton {
    pub(super) fn new(atoms: Vec<Term>, graph: Graph) -> Automaton {
        let mut accepting = vec![false; graph.edges.len()];
        let mut edges: BTreeMap<_, Vec<Cube>> = BTreeMap::new();
        for (source, edge) in graph.all_edges() {
            accepting[source] = edge.pending == 0;
            let label = edges.entry((source, edge.target)).or_default();
            label.push(edge.label);
        }
        Automaton {
            atoms,
            accepting,
            edges,
        }
    }

    pub fn state_count(&self) -> usize {
        self.accepting.len()
    }

    pub fn edge_count(&self) -> usize {
        self.edges.len()
    }

    /// Whether no component has both accepting and rejecting cycles.
    pub fn is_weak(&self) -> bool {
        let arcs: Vec<_> = self.edges.keys().copied().collect();
        let components = Components::new(&self.accepting, &arcs);
        (0..self.state_count()).all(|state| components.strength(state) != Strength::Strong)
    }

    /// The same automaton with terms for labels, in the arena of its formula.
    pub fn to_claim(&self, name: &str, terms: &mut Terms) -> Claim {
        let edge = |(&(source, target), label): (_, &Vec<Cube>)| {
            let cubes: Vec<Term> = label.iter().map(|&it| self.conjoin(it, terms)).collect();
            ClaimEdge {
                source,
                guard: terms.any(cubes),
                target,
            }
        };
        Claim {
            name: name.into(),
            locations: (0..self.state_count()).map(|it| it.to_string()).collect(),
            initial: 0,
            accepting: self.accepting.clone(),
            edges: self.edges.iter().map(edge).collect(),
        }
    }

    fn conjoin(&self, cube: Cube, terms: &mut Terms) -> Term {
        let literal = |(atom, sign): (usize, bool)| match sign {
            true => self.atoms[atom],
            false => terms.not(self.atoms[atom]),
        };
        let literals: Vec<Term> = cube.literals().map(literal).collect();
        terms.all(literals)
    }

    /// The automaton in HOA. Atoms are called by the names of their variables.
    pub fn to_hoa(&self, name: &str, terms: &Terms) -> String {
        let names = self.atoms.iter().map(|&atom| terms.name(atom));
        let names: String = names.map(|it| quoted(it.unwrap_or_default())).collect();
        let weak = if self.is_weak() {
            " inherently-weak"
        } else {
            ""
        };
        let mut lines = vec![
            "HOA: v1".into(),
            format!("name:{}", quoted(name)),
            format!("States: {}", self.state_count()),
            "Start: 0".into(),
            format!("AP: {}{names}", self.atoms.len()),
            "acc-name: Buchi".into(),
            "Acceptance: 1 Inf(0)".into(),
            format!("properties: trans-labels explicit-labels state-acc{weak}"),
            "--BODY--".into(),
        ];
        for (state, &accepts) in self.accepting.iter().enumerate() {
            let mark = if accepts { " {0}" } else { "" };
            lines.push(format!("State: {state}{mark}"));
            for ((_, target), label) in self.edges.range((state, 0)..(state + 1, 0)) {
                let cubes: Vec<String> = label.iter().map(spell).collect();
                lines.push(format!("[{}] {target}", cubes.join(" | ")));
            }
        }
        lines.join("\n") + "\n--END--\n"
    }
}

/// A string, after a space.
fn quoted(text: &str) -> String {
    format!(" \"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

fn spell(cube: &Cube) -> String {
    let literal = |(atom, sign)| format!("{}{atom}", if sign { "" } else { "!" });
    let literals = cube.literals().map(literal);
    let conjunction = literals.reduce(|all, one| format!("{all}&{one}"));
    conjunction.unwrap_or_else(|| "t".into())
}
