//! A word-level system as a system of single bits, for formats that know no words.
//!
//! Invariant: nothing is left out, and every property keeps its kind and its place.

use vmt::{Sort, State, System, Term, Terms};

use super::words::{bit_count, check_supported};
use super::{Graph, Unsupported, Words};
use crate::sat::Literal;

/// Bit `i` of a variable or signal `x` is named `x[i]`.
pub fn lower(system: &System) -> Result<System, Unsupported> {
    let terms = &system.terms;
    let signals = system.signals.iter().map(|&(_, term)| term);
    check_supported(
        terms,
        &terms.cone(system.roots().chain(system.variables()).chain(signals)),
    )?;
    let mut lowering = Lowering {
        words: Words::new(terms, Graph::default()),
        nodes: Vec::new(),
    };
    let mut lowered = System::default();
    lowering.nodes.push(lowered.terms.boolean(false));
    for (position, variable) in system.variables().enumerate() {
        let count = bit_count(terms, terms.sort(variable))?;
        let leaves: Vec<Literal> = (0..count).map(|_| lowering.words.graph.leaf()).collect();
        lowering.words.set(variable, leaves);
        for name in bit_names(terms.name(variable).unwrap_or_default(), count) {
            lowering.nodes.push(match position < system.states.len() {
                true => lowered.add_state(name, Sort::Bool),
                false => lowered.add_input(name, Sort::Bool),
            });
        }
    }

    let mut first_bit = 0;
    for &State {
        variable,
        init,
        next,
    } in &system.states
    {
        let [init, next] =
            [init, next].map(|term| term.map(|term| lowering.bits(&mut lowered.terms, term)));
        let count = bit_count(terms, terms.sort(variable))?;
        for (bit, state) in lowered.states[first_bit..][..count].iter_mut().enumerate() {
            [state.init, state.next] =
                [&init, &next].map(|bits| bits.as_ref().map(|bits| bits[bit]));
        }
        first_bit += count;
    }
    let mut condition = |term: &Term| lowering.bits(&mut lowered.terms, *term)[0];
    [
        lowered.initial,
        lowered.constraints,
        lowered.guards,
        lowered.fairness,
    ] = [
        &system.initial,
        &system.constraints,
        &system.guards,
        &system.fairness,
    ]
    .map(|conditions| conditions.iter().map(&mut condition).collect());
    lowered.properties = system.properties.clone();
    for term in lowered
        .properties
        .iter_mut()
        .flat_map(|property| property.kind.terms_mut())
    {
        *term = condition(term);
    }
    for (name, term) in &system.signals {
        let bits = lowering.bits(&mut lowered.terms, *term);
        lowered
            .signals
            .extend(bit_names(name, bits.len()).zip(bits));
    }
    Ok(lowered)
}

fn bit_names(name: &str, count: usize) -> impl Iterator<Item = String> {
    (0..count).map(move |bit| {
        if count == 1 {
            name.to_owned()
        } else {
            format!("{name}[{bit}]")
        }
    })
}

struct Lowering<'a> {
    words: Words<'a>,
    /// By node of the graph: its term in the new system.
    nodes: Vec<Term>,
}

impl Lowering<'_> {
    fn bits(&mut self, target: &mut Terms, term: Term) -> Vec<Term> {
        let bits = self.words.blast(term).to_vec();
        for node in self.nodes.len()..self.words.graph.node_count() {
            let operands = self
                .words
                .graph
                .operands(node)
                .expect("the leaves come first");
            let [left, right] = operands.map(|operand| self.term(target, operand));
            self.nodes.push(target.and(left, right));
        }
        bits.into_iter().map(|bit| self.term(target, bit)).collect()
    }

    fn term(&self, target: &mut Terms, signal: Literal) -> Term {
        match signal {
            Literal::TRUE => target.boolean(true),
            _ if signal.is_negated() => target.not(self.nodes[signal.variable()]),
            _ => self.nodes[signal.variable()],
        }
    }
}
