//! Partial-order reduction by ample sets that are chosen before the search.
//!
//! A control variable is one that every rule which writes it also tests against a constant. The rules
//! that test it against one constant form a group. A group may stand for all enabled commands if it
//! conflicts with no rule outside its variable, changes nothing that the formula sees, and closes no
//! cycle of such groups. The choice depends on the state alone, so every pass sees the same graph.
//! (Kurshan, Levin, Minea, Peled and Yenigün, "Static partial order reduction", TACAS 1998.)

use std::collections::BTreeMap;

use petgraph::graphmap::DiGraphMap;
use petgraph::visit::DfsPostOrder;
use rustc_hash::{FxHashMap, FxHashSet};
use vmt::{Operator, Term, Terms};

use super::model::number;
use super::rules::{Action, Rule, selector};

/// The group of a command that never stands for the others.
pub(super) const NO_GROUP: u32 = u32::MAX;

/// What a formula sees of the variables.
#[derive(Default)]
struct Visible {
    wholly: FxHashSet<Term>,
    /// The values that it compares a variable with.
    tested: FxHashMap<Term, Vec<u64>>,
}

impl Visible {
    fn new(terms: &Terms, observed: &[Term]) -> Visible {
        let mut visible = Visible::default();
        visible.wholly.extend(observed);
        for term in terms.cone(observed.iter().copied()) {
            match selector(terms, term) {
                Some((variable, value)) => visible.tested.entry(variable).or_default().push(value),
                None => visible.wholly.extend(terms.operands(term)),
            }
        }
        visible
            .wholly
            .retain(|&term| terms.operator(term) == Operator::Variable);
        visible
    }

    fn sees(&self, variable: Term, change: Option<[u64; 2]>) -> bool {
        let is_tested = |values: &Vec<u64>| {
            change.is_none_or(|ends| ends.iter().any(|end| values.contains(end)))
        };
        self.wholly.contains(&variable) || self.tested.get(&variable).is_some_and(is_tested)
    }
}

/// The group of each of `command_count` commands, or nothing if no group is ample. Every condition
/// among the rules stays reachable, and runs keep the order in which the `observed` terms change.
pub(super) fn groups(
    terms: &Terms,
    rules: &[Rule],
    observed: &[Term],
    command_count: usize,
) -> Option<Vec<u32>> {
    let visible = Visible::new(terms, observed);
    let reads: Vec<Vec<Term>> = rules.iter().map(|rule| rule.reads(terms)).collect();
    let mut is_control: BTreeMap<Term, bool> = BTreeMap::new();
    for rule in rules {
        for &(variable, _) in &rule.updates {
            *is_control.entry(variable).or_insert(true) &= rule.required(terms, variable).is_some();
        }
    }
    let (mut groups, mut count) = (vec![NO_GROUP; command_count], 0);
    for (&control, _) in is_control.iter().filter(|it| *it.1) {
        let (mut read_outside, mut written_outside) = (FxHashSet::default(), FxHashSet::default());
        let mut members: BTreeMap<u64, Vec<(&Rule, &[Term])>> = BTreeMap::new();
        for (rule, reads) in rules.iter().zip(&reads) {
            if let Some(value) = rule.required(terms, control) {
                members.entry(value).or_default().push((rule, reads));
            } else {
                read_outside.extend(reads.iter().copied());
                written_outside.extend(rule.updates.iter().map(|update| update.0));
            }
        }
        // The values that a group moves the control variable to, if the group is independent.
        let targets = |source: u64, members: &[(&Rule, &[Term])]| {
            let mut targets = Vec::new();
            for &(rule, reads) in members {
                if reads.iter().any(|it| written_outside.contains(it)) {
                    return None;
                }
                if let Action::Command(_) = rule.action {
                    let (_, value) = rule.updates.iter().find(|update| update.0 == control)?;
                    let target = number(terms, *value)?;
                    let is_noticed = |&(variable, _): &(Term, Term)| {
                        let change = (variable == control).then_some([source, target]);
                        read_outside.contains(&variable)
                            || written_outside.contains(&variable)
                            || (variable != control && is_control[&variable])
                            || visible.sees(variable, change)
                    };
                    targets.push((!rule.updates.iter().any(is_noticed)).then_some(target)?);
                }
            }
            Some(targets)
        };
        let mut moves = DiGraphMap::<u64, ()>::new();
        for (&source, members) in &members {
            moves.extend(
                targets(source, members)
                    .into_iter()
                    .flatten()
                    .map(|it| (source, it)),
            );
        }
        for source in acyclic_sources(&moves) {
            for (rule, _) in &members[&source] {
                if let Action::Command(position) = rule.action {
                    groups[position] = count;
                }
            }
            count += 1;
        }
    }
    (count > 0).then_some(groups)
}

/// The nodes with edges, but with no back edge in a depth-first search. They hold no cycle.
fn acyclic_sources(graph: &DiGraphMap<u64, ()>) -> Vec<u64> {
    let (mut finished, mut sources) = (FxHashSet::default(), Vec::new());
    let mut search = DfsPostOrder::empty(graph);
    for start in graph.nodes() {
        search.move_to(start);
        while let Some(node) = search.next(graph) {
            let mut targets = graph.neighbors(node).peekable();
            if targets.peek().is_some() && targets.all(|target| finished.contains(&target)) {
                sources.push(node);
            }
            finished.insert(node);
        }
    }
    sources
}
