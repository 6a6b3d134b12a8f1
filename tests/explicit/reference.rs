//! A plain sequential checker: the evaluator, a hash map, and strongly connected components.

use std::collections::HashMap;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use vmt::guarded::{Claim, Program, value_of};
use vmt::{Evaluator, PropertyKind, Value};

pub struct Reference {
    pub states: u64,
    pub transitions: u64,
    pub has_accepting_cycle: bool,
    /// By property of the program, the least depth of a bad state.
    pub depths: Vec<Option<usize>>,
}

/// Explores a program, in a product with `claim` if there is one.
pub fn explore(program: &Program, claim: Option<&Claim>) -> Reference {
    let (terms, variables) = (&program.terms, &program.variables);
    let initial = variables
        .iter()
        .map(|it| value_of(terms.sort(it.term), it.initial));
    let initial: (Vec<Value>, usize) = (initial.collect(), claim.map_or(0, |it| it.initial));
    // A node holds its state and depth, and an edge the processes that move or are disabled.
    let mut graph = DiGraph::<_, u64>::new();
    let mut nodes = HashMap::from([(initial.clone(), graph.add_node((initial, 0)))]);
    let (mut evaluator, mut depths) = (Evaluator::new(terms), vec![None; program.properties.len()]);
    let mut done = 0;
    while let Some(((values, location), depth)) = graph.node_weight(NodeIndex::new(done)).cloned() {
        for (variable, value) in variables.iter().zip(&values) {
            evaluator.set(variable.term, value.clone());
        }
        for (property, least) in program.properties.iter().zip(&mut depths) {
            if matches!(property.kind, PropertyKind::Bad(bad) if evaluator.holds(bad).unwrap()) {
                least.get_or_insert(depth);
            }
        }
        let mut steps = Vec::new();
        for command in &program.commands {
            if evaluator.holds(command.guard).unwrap() {
                let mut next = values.clone();
                for &(variable, value) in &command.updates {
                    let position = variables.iter().position(|it| it.term == variable).unwrap();
                    next[position] = evaluator.evaluate(value).unwrap();
                }
                steps.push((
                    next,
                    command.processes.iter().map(|it| 1u64 << it).sum::<u64>(),
                ));
            }
        }
        let disabled = !steps.iter().fold(0, |all, step| all | step.1);
        let mut targets = vec![0];
        if let Some(claim) = claim {
            let edges = claim.edges.iter().filter(|edge| edge.source == location);
            let edges = edges.filter(|edge| evaluator.holds(edge.guard).unwrap());
            targets = edges.map(|edge| edge.target).collect();
            steps.extend(steps.is_empty().then_some((values, 0)));
        }
        for (next, movers) in steps {
            for &target in &targets {
                let entry = nodes.entry((next.clone(), target));
                let node =
                    *entry.or_insert_with_key(|key| graph.add_node((key.clone(), depth + 1)));
                graph.add_edge(NodeIndex::new(done), node, movers | disabled);
            }
        }
        done += 1;
    }
    let is_accepted = |mut component: Vec<NodeIndex>| {
        component.sort();
        let edges = component.iter().flat_map(|&node| graph.edges(node));
        let inside = edges.filter(|edge| component.binary_search(&edge.target()).is_ok());
        let served = inside
            .map(|edge| *edge.weight())
            .reduce(|all, one| all | one);
        let accepts = |&node: &NodeIndex| claim.is_some_and(|it| it.accepting[graph[node].0.1]);
        served.is_some_and(|it| it == u64::MAX || !program.weak_fairness)
            && component.iter().any(accepts)
    };
    Reference {
        states: graph.node_count() as u64,
        transitions: graph.edge_count() as u64,
        has_accepting_cycle: kosaraju_scc(&graph).into_iter().any(is_accepted),
        depths,
    }
}
