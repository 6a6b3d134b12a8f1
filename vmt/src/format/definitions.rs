//! Chooses, among equations that could each define a variable, a set without cycles.
//!
//! This is Kahn's topological sort (1962) on the graph of terms, except that a variable is ready as
//! soon as any one of its candidates is. When nothing is ready, one variable is left undefined and
//! the sort goes on. The time is linear in the candidates' cone, but for sorting.

use crate::{System, Term, Terms};

/// An equation `variable = value`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub(super) variable: Term,
    pub(super) value: Term,
    /// A variable with only weak candidates is the first to be left undefined to break a cycle.
    pub(super) weak: bool,
}

/// Edges between terms, grouped by their source.
struct Edges {
    starts: Vec<usize>,
    edges: Vec<(Term, usize)>,
}

impl Edges {
    fn new(terms: &Terms, mut edges: Vec<(Term, usize)>) -> Edges {
        edges.sort_unstable();
        let mut starts = vec![0; terms.len() + 1];
        for (source, _) in &edges {
            starts[source.index() + 1] += 1;
        }
        for index in 0..terms.len() {
            starts[index + 1] += starts[index];
        }
        Edges { starts, edges }
    }

    fn from(&self, source: Term) -> impl Iterator<Item = usize> {
        let range = self.starts[source.index()]..self.starts[source.index() + 1];
        self.edges[range].iter().map(|&(_, target)| target)
    }
}

/// The positions of the chosen candidates: at most one for each variable, and each after those for
/// the variables that it reads.
pub(super) fn choose(terms: &Terms, candidates: &[Candidate]) -> Vec<usize> {
    let cone = terms.cone(candidates.iter().flat_map(|it| [it.variable, it.value]));
    let index_by = |key: fn(&Candidate) -> Term| {
        Edges::new(terms, candidates.iter().map(key).zip(0..).collect())
    };
    let (by_variable, by_value) = (index_by(|it| it.variable), index_by(|it| it.value));
    let uses = cone.iter().enumerate().flat_map(|(position, &user)| {
        terms
            .operands(user)
            .iter()
            .map(move |&operand| (operand, position))
    });
    let users = Edges::new(terms, uses.collect());

    let mut awaited = vec![0; terms.len()];
    for &term in &cone {
        let is_defined = by_variable.from(term).next().is_some();
        awaited[term.index()] = terms.operands(term).len() + usize::from(is_defined);
    }
    let mut ready: Vec<Term> = cone
        .iter()
        .copied()
        .filter(|it| awaited[it.index()] == 0)
        .collect();
    let mut sacrifices = dependencies_first(terms, candidates, &by_variable);
    sacrifices.sort_by_cached_key(|&it| by_variable.from(it).any(|it| !candidates[it].weak));
    let mut sacrifices = sacrifices.into_iter();

    let mut chosen = Vec::new();
    for position in 0.. {
        if position == ready.len() {
            let Some(variable) = sacrifices.find(|it| awaited[it.index()] > 0) else {
                break;
            };
            awaited[variable.index()] = 0;
            ready.push(variable);
        }
        let term = ready[position];
        for candidate in by_value.from(term) {
            let variable = candidates[candidate].variable;
            if std::mem::take(&mut awaited[variable.index()]) > 0 {
                chosen.push(candidate);
                ready.push(variable);
            }
        }
        for user in users.from(term).map(|user| cone[user]) {
            awaited[user.index()] -= 1;
            if awaited[user.index()] == 0 {
                ready.push(user);
            }
        }
    }
    chosen
}

/// The defined variables in depth-first postorder, so that those on a cycle come before those that
/// only depend on it.
fn dependencies_first(terms: &Terms, candidates: &[Candidate], by_variable: &Edges) -> Vec<Term> {
    let mut seen = vec![false; terms.len()];
    let mut pending: Vec<_> = candidates
        .iter()
        .rev()
        .map(|it| (it.variable, false))
        .collect();
    let mut order = Vec::new();
    while let Some((term, finished)) = pending.pop() {
        if finished {
            order.push(term);
        } else if !std::mem::replace(&mut seen[term.index()], true) {
            pending.extend(by_variable.from(term).next().map(|_| (term, true)));
            let values = by_variable
                .from(term)
                .map(|candidate| candidates[candidate].value);
            pending.extend(
                values
                    .chain(terms.operands(term).iter().copied())
                    .map(|it| (it, false)),
            );
        }
    }
    order
}

/// Turns initial values that depend on themselves into `initial` conditions.
pub(super) fn break_initial_cycles(system: &mut System) {
    let System {
        terms,
        states,
        initial,
        ..
    } = system;
    let is_computed = |init: Option<Term>| init.is_some_and(|init| terms.value(init).is_none());
    let mut computed: Vec<_> = states
        .iter_mut()
        .filter(|state| is_computed(state.init))
        .collect();
    if computed.is_empty() {
        return;
    }
    let candidates = computed.iter_mut().filter_map(|state| {
        Some(Candidate {
            variable: state.variable,
            value: state.init.take()?,
            weak: false,
        })
    });
    let candidates: Vec<Candidate> = candidates.collect();
    for position in choose(terms, &candidates) {
        computed[position].init = Some(candidates[position].value);
    }
    for (state, candidate) in computed.iter().zip(candidates) {
        if state.init.is_none() {
            initial.push(terms.equal(candidate.variable, candidate.value));
        }
    }
}
