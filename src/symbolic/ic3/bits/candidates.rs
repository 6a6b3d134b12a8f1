//! The word-level predicates that IC3PA may come to need, as signals of the circuit.
//!
//! They are the model's own comparisons of state, comparisons among the variables and constants
//! between which data flows, and the preconditions of the relations that a property reads.
//! Invariant: the circuit only gains gates, and they read latches alone.
//! Nothing rests on a predicate meaning what its term does, since lemmas are checked as signals.
//!
//! Goel and Sakallah, "Model Checking of Verilog RTL Using IC3 with Syntax-Guided Abstraction",
//! NFM 2019.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashSet;
use vmt::Operator::{self, *};
use vmt::{System, Term, Terms};

use super::preconditions::{LARGEST_CONE, cone_of, preconditions};
use crate::circuit::{Graph, Words};
use crate::sat::Literal;
use crate::symbolic::{Job, Shared};

/// A narrower variable is simply made visible.
const NARROWEST: u32 = 4;
/// Candidates may take this many gates, or as many as the circuit has.
const GATE_BUDGET: usize = 20_000;
/// Each variable is compared with at most this many variables, and as many constants.
const MOST_RELATIVES: usize = 24;

pub(super) struct Candidate {
    pub signal: Literal,
    /// Its nodes, ascending.
    pub cone: Vec<usize>,
    /// The words that it reads, as the layout counts them.
    pub owners: Vec<usize>,
    /// Whether the model itself makes this comparison.
    pub is_stated: bool,
}

/// The job's circuit with the gates of the candidates added, and the candidates.
pub(super) fn candidates(job: &Job, system: &System) -> (Arc<Shared>, Vec<Candidate>) {
    let (stage, circuit) = (&job.shared.stage, job.circuit());
    let mut terms = system.terms.clone();
    let is_word = |term: Term| system.terms.sort(term).width() >= Some(NARROWEST);
    let mut bits = BTreeMap::new();
    for state in system.states.iter().filter(|state| is_word(state.variable)) {
        let origins = job.layout.origins(state.variable).into_iter().flatten();
        let signals: Vec<_> = origins.map(|origin| stage.signal(origin as u32)).collect();
        if signals.iter().flatten().any(|signal| !signal.is_constant()) {
            let signals = signals.into_iter().map(|one| one.unwrap_or(Literal::FALSE));
            bits.insert(state.variable, signals.collect_vec());
        }
    }
    let is_unfit = terms.reaches(|term| match terms.operator(term) {
        Variable => !bits.contains_key(&term),
        operator => operator == Ite || terms.sort(term).width().is_none(),
    });
    let cone = job.layout.cone();
    let is_stated = |term: &Term| is_comparison(&terms, *term) && !is_unfit[term.index()];
    let stated = cone.iter().copied().filter(is_stated).collect_vec();
    let guessed = comparisons(&mut terms, system, cone, |term| bits.contains_key(&term));

    let origins = bits.keys().filter_map(|&word| job.layout.origins(word));
    let word_owners = origins.filter_map(|origins| job.layout.owner(origins.start as u32));
    let word_owners: FxHashSet<usize> = word_owners.collect();
    let mut words = Words::new(&terms, circuit.graph.clone());
    bits.into_iter()
        .for_each(|(variable, signals)| words.set(variable, signals));
    let limit = circuit.graph.node_count() + circuit.graph.gate_count().max(GATE_BUDGET);
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    for (position, &term) in stated.iter().chain(&guessed).enumerate() {
        let node = words.blast(term)[0].variable();
        if words.graph.operands(node).is_some() && seen.insert(node) {
            found.push((node, position < stated.len()));
        }
        if words.graph.node_count() > limit {
            break;
        }
    }
    // A property may relate words through choices, which no stated comparison has.
    let is_of_state =
        |cone: Vec<usize>| !cone.iter().any(|node| circuit.input_nodes().contains(node));
    for node in job
        .bad(&job.open())
        .into_iter()
        .map(Literal::variable)
        .take(MOST_RELATIVES)
    {
        if circuit.graph.operands(node).is_some()
            && cone_of(&circuit.graph, [node], LARGEST_CONE).is_some_and(is_of_state)
            && seen.insert(node)
        {
            found.push((node, true));
        }
    }
    let describe = |graph: &Graph, node: usize, is_stated: bool| {
        let cone = cone_of(graph, [node], usize::MAX)?;
        let leaves = cone.iter().filter_map(|&node| circuit.origins.get(node));
        let owners = leaves.filter_map(|&origin| job.layout.owner(origin));
        let owners = owners.filter(|owner| word_owners.contains(owner));
        let owners = owners.dedup().collect_vec();
        (!owners.is_empty()).then_some(Candidate {
            signal: Literal::positive(node),
            owners,
            cone,
            is_stated,
        })
    };
    let mut graph = words.graph;
    let found =
        (found.into_iter()).filter_map(|(node, is_stated)| describe(&graph, node, is_stated));
    let mut candidates = found.collect_vec();
    let earlier = preconditions(circuit, &mut graph, &relations(job, &candidates));
    let earlier = earlier.into_iter().filter(|&node| seen.insert(node));
    candidates.extend(earlier.filter_map(|node| describe(&graph, node, false)));
    (job.shared.extended(graph), candidates)
}

/// The nodes of the stated candidates that relate words, if the properties read all of their latches.
fn relations(job: &Job, candidates: &[Candidate]) -> Vec<usize> {
    let circuit = job.circuit();
    let bad = job.bad(&job.open()).into_iter().map(Literal::variable);
    let read = cone_of(&circuit.graph, bad, usize::MAX).unwrap_or_default();
    let is_read = |node: &usize| circuit.latch(*node).is_none() || read.binary_search(node).is_ok();
    let is_relation =
        |one: &&Candidate| one.is_stated && one.owners.len() > 1 && one.cone.iter().all(is_read);
    let relations = candidates.iter().filter(is_relation);
    relations.map(|one| one.signal.variable()).collect()
}

fn is_comparison(terms: &Terms, term: Term) -> bool {
    matches!(terms.operator(term), Equal | UnsignedLess | SignedLess)
        && terms.sort(terms.operands(term)[0]).width() >= Some(NARROWEST)
}

/// Equations first, then the orderings that the model uses on the same data.
fn comparisons(
    terms: &mut Terms,
    system: &System,
    cone: &[Term],
    is_kept: impl Fn(Term) -> bool,
) -> Vec<Term> {
    let mut flows = UnionFind::<usize>::new(terms.len());
    // One constant serves data that is otherwise unrelated.
    let is_constant = |term: Term| system.terms.value(term).is_some();
    let mut links = Vec::new();
    for state in &system.states {
        links.extend(
            [state.init, state.next]
                .into_iter()
                .flatten()
                .map(|it| [state.variable, it]),
        );
    }
    for &term in cone {
        let operands = terms.operands(term);
        match terms.operator(term) {
            Ite => links.extend(operands[1..].iter().map(|&one| [term, one])),
            BitAdd | BitSubtract | ZeroExtend(_) | SignExtend(_) | Extract { low: 0, .. } => {
                links.extend(operands.iter().map(|&one| [term, one]));
            }
            _ if is_comparison(terms, term) => links.push([operands[0], operands[1]]),
            _ => {}
        }
    }
    let (fixed, varying): (Vec<_>, Vec<_>) = links
        .into_iter()
        .partition(|link| link.iter().copied().any(is_constant));
    varying
        .iter()
        .for_each(|[one, other]| _ = flows.union(one.index(), other.index()));
    let class = |term: Term| flows.find(term.index());
    let constants = fixed
        .into_iter()
        .map(|[one, other]| match is_constant(one) {
            true => (class(other), one),
            false => (class(one), other),
        });
    let constants = constants.unique().into_group_map();
    let orders = cone
        .iter()
        .filter(|&&term| is_comparison(terms, term) && terms.operator(term) != Equal);
    let orders = orders.flat_map(|&term| {
        terms
            .operands(term)
            .iter()
            .map(move |&one| (class(one), term))
    });
    let orders: FxHashSet<(usize, Operator)> = orders
        .map(|(class, term)| (class, terms.operator(term)))
        .collect();

    let variables = cone
        .iter()
        .copied()
        .filter(|&term| is_kept(term))
        .collect_vec();
    let mut pairs = Vec::new();
    for (position, &variable) in variables.iter().enumerate() {
        let is_alike = |other: &&Term| terms.sort(**other) == terms.sort(variable);
        let later = variables[position + 1..].iter().filter(is_alike);
        // Two copies of a counter share no data, so all the words of a small model are related.
        let is_related =
            |other: &&Term| variables.len() <= MOST_RELATIVES || class(**other) == class(variable);
        let values = constants
            .get(&class(variable))
            .into_iter()
            .flatten()
            .filter(is_alike);
        let others =
            (later.filter(is_related).take(MOST_RELATIVES)).chain(values.take(MOST_RELATIVES));
        pairs.extend(others.map(|&other| [variable, other]));
    }
    let mut found = pairs
        .iter()
        .map(|pair| terms.build(Equal, pair))
        .collect_vec();
    for ([one, other], order) in itertools::iproduct!(pairs, [UnsignedLess, SignedLess]) {
        if orders.contains(&(class(one), order)) {
            found.extend([[one, other], [other, one]].map(|pair| terms.build(order, &pair)));
        }
    }
    found
}
