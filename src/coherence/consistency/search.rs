//! Completes the inferred order to a total one, or shows that none exists.
//!
//! A schedule runs stores greedily, each once all that reach it have run and the value that it
//! overwrites has ended. Running them all proves the trace allowed. When the schedule is stuck, two
//! stores that inference left unordered are to blame, and the search tries each order of the two,
//! with conflict-directed backjumping (Prosser, 1993). Every decision orders a new pair, so it ends.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Violation;
use super::graph::{EdgeId, NONE, Node, Reason};
use super::inference::{Inference, Mark, exceeds};

struct Decision {
    mark: Mark,
    earlier: Node,
    later: Node,
}

pub(super) fn search(mut inference: Inference) -> Result<(), Violation> {
    let mut schedule = Schedule::new(&inference);
    let mut decisions: Vec<Decision> = Vec::new();
    // For each assumed edge, the decisions that it rests on.
    let mut supports = FxHashMap::default();
    let mut outcome = Ok(());
    loop {
        let (earlier, later, support) = match outcome.and_then(|()| inference.saturate()) {
            Ok(()) => {
                schedule.retreat(&mut inference);
                let Some((earlier, later)) = schedule.advance(&inference) else {
                    return Ok(());
                };
                decisions.push(Decision {
                    mark: inference.mark(),
                    earlier,
                    later,
                });
                (earlier, later, BTreeSet::from([decisions.len() - 1]))
            }
            Err(closing) => {
                let cycle = inference.cycle(closing);
                let first = decisions.first().map(|decision| decision.mark.edges);
                let mut blamed = blame(&inference, &cycle, first, &supports);
                let Some(level) = blamed.pop_last() else {
                    let premises = |edge| inference.premises(edge);
                    return Err(Violation::new(&inference.graph, &cycle, premises));
                };
                let wrong = decisions.drain(level..).next().expect("it was blamed");
                inference.restore(wrong.mark);
                (wrong.later, wrong.earlier, blamed)
            }
        };
        supports.insert(inference.graph.edges.len() as EdgeId, support);
        outcome = inference.order(earlier, later, Reason::Assumed);
    }
}

/// The decisions on which a cycle rests. Edges before that of the `first` rest on none.
fn blame(
    inference: &Inference,
    cycle: &[EdgeId],
    first: Option<usize>,
    supports: &FxHashMap<EdgeId, BTreeSet<usize>>,
) -> BTreeSet<usize> {
    let (mut blamed, mut seen) = (BTreeSet::new(), FxHashSet::default());
    let mut pending = cycle.to_vec();
    while let Some(edge) = pending.pop() {
        if first.is_some_and(|first| edge as usize >= first) && seen.insert(edge) {
            match inference.graph.edge(edge).reason {
                Reason::Assumed => blamed.extend(&supports[&edge]),
                _ => pending.extend(inference.premises(edge)),
            }
        }
    }
    blamed
}

/// A prefix of a total order of the stores. Other operations run as soon as they can.
struct Schedule {
    /// Each store that has run, with the store that it overwrote.
    run: Vec<(Node, Node)>,
    /// By node, its position in `run`.
    positions: Vec<u32>,
    /// By chain, how many of its stores have run.
    heights: Vec<u32>,
    /// By chain, the chain that its next store was last seen to wait for.
    blockers: Vec<usize>,
    /// By address, the last store that has run.
    current: Vec<Node>,
}

fn address(inference: &Inference, store: Node) -> usize {
    inference.graph.trace.accesses[store as usize].address as usize
}

impl Schedule {
    fn new(inference: &Inference) -> Self {
        Schedule {
            run: Vec::new(),
            positions: vec![NONE; inference.graph.nodes()],
            heights: vec![0; inference.chains.len()],
            blockers: vec![0; inference.chains.len()],
            current: vec![NONE; inference.graph.trace.addresses],
        }
    }

    /// Takes back every store from the first that new edges bear on.
    fn retreat(&mut self, inference: &mut Inference) {
        let grown = std::mem::take(&mut inference.grown).into_iter();
        let affected = grown.flat_map(|node| [node, inference.ended[node as usize]]);
        let positions = affected.filter_map(|node| self.positions.get(node as usize).copied());
        let kept = positions.fold(self.run.len() as u32, u32::min);
        for (store, overwritten) in self.run.drain(kept as usize..).rev() {
            self.positions[store as usize] = NONE;
            self.heights[inference.places[store as usize].chain] -= 1;
            self.current[address(inference, store)] = overwritten;
        }
    }

    /// The next store of a chain, if every other store that reaches it has run.
    fn ready(&mut self, inference: &Inference, chain: usize) -> Option<Node> {
        let store = *inference.chains[chain].get(self.heights[chain] as usize)?;
        let clock = inference.clock(store);
        let blocks = |&other: &usize| other != chain && clock[other] > self.heights[other];
        let last = self.blockers[chain];
        match (last..clock.len()).chain(0..last).find(blocks) {
            Some(blocker) => {
                self.blockers[chain] = blocker;
                None
            }
            None => Some(store),
        }
    }

    /// The store whose value `store` would overwrite before it has ended, if any.
    fn obstacle(&self, inference: &Inference, store: Node) -> Option<Node> {
        let current = self.current[address(inference, store)];
        let end = (current != NONE).then(|| inference.graph.end(current))?;
        (end != store && exceeds(inference.clock(end), &self.heights)).then_some(current)
    }

    /// Runs all stores, or else returns two that had better be in this order.
    fn advance(&mut self, inference: &Inference) -> Option<(Node, Node)> {
        let mut ready = Vec::new();
        loop {
            ready.clear();
            ready.extend((0..inference.chains.len()).filter_map(|one| self.ready(inference, one)));
            if ready.is_empty() {
                return None;
            }
            // The value that can end soonest holds up the fewest others.
            let lateness =
                |&store: &Node| -> u32 { inference.clock(inference.graph.end(store)).iter().sum() };
            let is_free = |&store: &Node| self.obstacle(inference, store).is_none();
            let Some(store) = ready.iter().copied().filter(is_free).min_by_key(lateness) else {
                return Some(self.culprits(inference, &ready));
            };
            let overwritten =
                std::mem::replace(&mut self.current[address(inference, store)], store);
            self.positions[store as usize] = self.run.len() as u32;
            self.heights[inference.places[store as usize].chain] += 1;
            self.run.push((store, overwritten));
        }
    }

    /// Each ready store waits for a value to end, which waits for a ready store. Of the pairs on
    /// such a cycle of waiting, returns the one that is cheapest to take back.
    fn culprits(&self, inference: &Inference, ready: &[Node]) -> (Node, Node) {
        let mut waits: Vec<(Node, Node)> = Vec::new();
        let mut store = ready[0];
        loop {
            if let Some(start) = waits.iter().position(|&(waiting, _)| waiting == store) {
                let cycle = waits[start..].iter().copied();
                let latest = cycle.max_by_key(|&(_, obstacle)| self.positions[obstacle as usize]);
                return latest.expect("the cycle has a pair");
            }
            let obstacle = self.obstacle(inference, store).expect("none is free");
            waits.push((store, obstacle));
            let end = inference.graph.end(obstacle);
            let awaited = ready.iter().find(|&&other| inference.reaches(other, end));
            store = *awaited.expect("the earliest store that it waits for is ready");
        }
    }
}
