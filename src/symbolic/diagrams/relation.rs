//! A circuit's steps as a conjunction of diagrams, and the image of a set of states under them.
//!
//! Invariant: a latch's next value is the variable after its own, and each variable of the current
//! step is hidden as soon as no later part of the conjunction reads it.
//!
//! Ranjan et al., "Efficient BDD Algorithms for FSM Synthesis and Verification", IWLS 1995.

use std::collections::VecDeque;

use super::manager::{Edge, Function, Halt, Manager, TERMINAL};
use crate::circuit::{Circuit, Graph};
use crate::sat::Literal;

/// Neighbouring parts are joined while they stay this small.
const PART_SIZE: usize = 1000;

/// By leaf of the circuit: its variable, or [`TERMINAL`] if no condition depends on it. The order
/// is that in which a search from the conditions meets them.
pub fn declare(manager: &mut Manager, circuit: &Circuit, conditions: &[Literal]) -> Vec<u32> {
    let mut variables = vec![TERMINAL; circuit.origins.len()];
    let mut roots: VecDeque<Literal> = [conditions, &circuit.constraints].concat().into();
    let (mut is_seen, mut pending) = (vec![false; circuit.graph.node_count()], Vec::new());
    is_seen[0] = true;
    while let Some(node) = pending
        .pop()
        .or_else(|| roots.pop_front())
        .map(Literal::variable)
    {
        if std::mem::replace(&mut is_seen[node], true) {
            continue;
        }
        match (circuit.graph.operands(node), circuit.latch(node)) {
            (Some(operands), _) => pending.extend(operands),
            (_, None) => variables[node] = manager.add_block(1),
            (_, Some(latch)) => {
                variables[node] = manager.add_block(2);
                match circuit.graph.operands(latch.next.variable()) {
                    Some(_) => roots.push_back(latch.next),
                    None => pending.push(latch.next),
                }
            }
        }
    }
    variables
}

/// What is known of the steps that a relation is for.
pub struct Steps<'a> {
    pub circuit: &'a Circuit,
    /// The signals to keep a function of.
    pub conditions: &'a [Literal],
    pub variables: &'a [u32],
    /// By leaf: its value at the start of such a step, and at the end.
    pub before: &'a [Option<bool>],
    pub after: &'a [Option<bool>],
}

pub struct Relation {
    /// Each with the cube of the variables to hide after it.
    parts: Vec<[Function; 2]>,
    pub conditions: Vec<Function>,
}

impl Relation {
    pub fn new(manager: &mut Manager, steps: &Steps) -> Result<Self, Halt> {
        let Steps {
            circuit,
            conditions,
            variables,
            ..
        } = *steps;
        // Known values often turn one large function into a conjunction of small ones.
        let mut graph = Graph::with_leaves(variables.len() - 1);
        let known = |_: &mut Graph, leaf: usize| {
            (steps.before[leaf]).map_or(Literal::positive(leaf), Literal::constant)
        };
        let images = circuit.copy_into(&mut graph, known, &[], |_, _| ());
        let mut required: Vec<Literal> = circuit
            .constraints
            .iter()
            .map(|it| it.through(&images))
            .collect();
        let mut updates = Vec::new();
        for (node, latch) in circuit
            .each_latch()
            .filter(|it| variables[it.0] != TERMINAL)
        {
            let next = latch.next.through(&images);
            required.extend(steps.after[node].map(|value| next ^ !value));
            updates.push((
                variables[node] + 1,
                steps.after[node].map_or(next, Literal::constant),
            ));
        }
        let mut roots: Vec<Literal> = conditions.iter().map(|it| it.through(&images)).collect();
        roots.extend(updates.iter().map(|&(_, next)| next));
        roots.extend(graph.conjuncts(required));
        let mut functions = build(manager, &graph, variables, &roots)?;
        let mut parts = functions.split_off(conditions.len());
        let mut is_next = vec![false; manager.levels.len()];
        for (part, (variable, _)) in parts.iter_mut().zip(updates) {
            is_next[variable as usize] = true;
            let next = manager.cube([(variable, true)]);
            let both = manager.and(next.edge(), part.edge())?;
            let neither = manager.and(!next.edge(), !part.edge())?;
            *part = manager.or(both.edge(), neither.edge())?;
        }
        Ok(Self {
            parts: schedule(manager, parts, &is_next)?,
            conditions: functions,
        })
    }

    /// The states after the steps in `from`, which may speak of inputs too.
    pub fn image(&self, manager: &mut Manager, from: &Function) -> Result<Function, Halt> {
        let mut product = from.clone();
        for [part, hidden] in &self.parts {
            product = manager.and_exists(product.edge(), part.edge(), hidden.edge())?;
        }
        Ok(manager.shifted(&product))
    }

    /// By variable: a step in `from` that ends in the state `to`, a cube of next values.
    pub fn step_to(
        &self,
        manager: &mut Manager,
        from: &Function,
        to: &Function,
    ) -> Result<Vec<bool>, Halt> {
        let mut product = manager.and(from.edge(), to.edge())?;
        for [part, _] in &self.parts {
            product = manager.and(product.edge(), part.edge())?;
        }
        Ok(manager.example(&product))
    }
}

/// The function of each root. That of a gate is dropped after its last use.
fn build(
    manager: &mut Manager,
    graph: &Graph,
    variables: &[u32],
    roots: &[Literal],
) -> Result<Vec<Function>, Halt> {
    let mut uses = vec![0usize; graph.node_count()];
    roots.iter().for_each(|root| uses[root.variable()] += 1);
    for node in (0..uses.len()).rev() {
        for operand in graph
            .operands(node)
            .filter(|_| uses[node] > 0)
            .into_iter()
            .flatten()
        {
            uses[operand.variable()] += 1;
        }
    }
    let mut functions: Vec<Option<Function>> = vec![None; uses.len()];
    let edge = |functions: &[Option<Function>], signal: Literal| {
        let function = functions[signal.variable()].as_ref();
        function.map_or(Edge::FALSE, Function::edge) ^ signal.is_negated()
    };
    for node in 1..uses.len() {
        match graph.operands(node) {
            _ if uses[node] == 0 => {}
            None => functions[node] = Some(manager.cube([(variables[node], true)])),
            Some(operands) => {
                let [left, right] = operands.map(|operand| edge(&functions, operand));
                functions[node] = Some(manager.and(left, right)?);
                for operand in operands.map(Literal::variable) {
                    uses[operand] -= 1;
                    functions[operand].take_if(|_| uses[operand] == 0);
                }
            }
        }
    }
    Ok(roots
        .iter()
        .map(|&root| manager.keep(edge(&functions, root)))
        .collect())
}

fn support(manager: &Manager, function: &Function) -> Vec<usize> {
    let nodes = manager.descendants(function.edge()).into_iter();
    let mut variables: Vec<usize> = nodes
        .map(|it| manager.nodes[it].variable as usize)
        .collect();
    variables.dedup();
    variables
}

/// Orders the parts so that variables can be hidden early, and joins small neighbours.
fn schedule(
    manager: &mut Manager,
    parts: Vec<Function>,
    is_next: &[bool],
) -> Result<Vec<[Function; 2]>, Halt> {
    let mut left: Vec<_> = parts
        .into_iter()
        .map(|it| (support(manager, &it), it))
        .collect();
    let mut readers = vec![0u32; is_next.len()];
    left.iter()
        .flat_map(|it| &it.0)
        .for_each(|&variable| readers[variable] += 1);
    // The states are there from the start.
    let mut is_present: Vec<bool> = is_next[1..].iter().copied().chain([false]).collect();
    let mut joined = vec![manager.keep(Edge::TRUE)];
    loop {
        // A part gains a share of each variable that it helps to hide, and pays for each new one.
        let gain = |&variable: &usize| {
            let share = if is_next[variable] {
                0.0
            } else {
                1.0 / f64::from(readers[variable])
            };
            share - f64::from(!is_present[variable])
        };
        let gains = left
            .iter()
            .map(|(support, _)| support.iter().map(gain).sum::<f64>());
        let Some((best, _)) = gains
            .enumerate()
            .max_by(|one, other| one.1.total_cmp(&other.1))
        else {
            break;
        };
        let (variables, part) = left.swap_remove(best);
        for variable in variables {
            readers[variable] -= 1;
            is_present[variable] = true;
        }
        let last = joined.len() - 1;
        let is_small =
            |manager: &Manager, it: &Function| manager.descendants(it.edge()).len() <= PART_SIZE;
        if is_small(manager, &part) && is_small(manager, &joined[last]) {
            let both = manager.and(joined[last].edge(), part.edge())?;
            if is_small(manager, &both) {
                joined[last] = both;
                continue;
            }
        }
        joined.push(part);
    }
    let mut last_reader = vec![0; is_next.len()];
    for (position, part) in joined.iter().enumerate() {
        support(manager, part)
            .into_iter()
            .for_each(|it| last_reader[it] = position);
    }
    let with_cube = |(position, part)| {
        let hidden = (1..is_next.len()).filter(|&it| !is_next[it] && last_reader[it] == position);
        [part, manager.cube(hidden.map(|it| (it as u32, true)))]
    };
    Ok(joined.into_iter().enumerate().map(with_cube).collect())
}
