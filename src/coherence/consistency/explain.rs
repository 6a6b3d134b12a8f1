//! A cycle of the graph in terms of the trace: ends are folded away, and runs of program order
//! are joined. Each link starts at the operation at which the one before it stops.

use serde::Serialize;

use super::graph::{EdgeId, Graph, Reason};

/// Why one operation must take effect before another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    ProgramOrder,
    ReadsFrom,
    /// The second overwrites the first.
    Coherence,
    /// The second overwrites the value that the first read.
    FromRead,
    /// The final value of the address says so.
    Final,
    /// The other order of the two stores concerned leads to a cycle too.
    Forced,
}

/// Two operations, by their positions in the trace, that must be in this order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub from: u32,
    pub to: u32,
    pub relation: Relation,
    /// For an inferred order of two stores, the path from one to the other or to a load of it.
    pub because: Vec<Link>,
}

/// Why a trace is not allowed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub cycle: Vec<Link>,
}

impl Relation {
    fn phrase(self) -> &'static str {
        match self {
            Relation::ProgramOrder => "comes before, in its thread,",
            Relation::ReadsFrom => "is read by",
            Relation::Coherence => "is overwritten by",
            Relation::FromRead => "reads a value that is overwritten by",
            Relation::Final => "must, for the final value to hold, come before",
            Relation::Forced => "must, as the other order fails too, come before",
        }
    }
}

fn links(graph: &Graph, path: &[EdgeId], premises: &dyn Fn(EdgeId) -> Vec<EdgeId>) -> Vec<Link> {
    let mut folded: Vec<Link> = Vec::new();
    for hops in path.split_inclusive(|&edge| graph.is_operation(graph.edge(edge).to)) {
        let (first, last) = (graph.edge(hops[0]), hops[hops.len() - 1]);
        let to = graph.edge(last).to;
        if !graph.is_operation(to) {
            break;
        }
        let has = |reason| hops.iter().any(|&edge| graph.edge(edge).reason == reason);
        let relation = match first.reason {
            _ if has(Reason::Final) => Relation::Final,
            _ if has(Reason::Assumed) => Relation::Forced,
            Reason::Program => Relation::ProgramOrder,
            Reason::ReadsFrom => Relation::ReadsFrom,
            Reason::Read => Relation::FromRead,
            _ => Relation::Coherence,
        };
        match folded.last_mut() {
            Some(run) if [run.relation, relation] == [Relation::ProgramOrder; 2] => run.to = to,
            _ => folded.push(Link {
                from: first.from,
                to,
                relation,
                because: links(graph, &premises(last), &|_| Vec::new()),
            }),
        }
    }
    folded
}

impl Violation {
    pub(super) fn new(
        graph: &Graph,
        cycle: &[EdgeId],
        premises: impl Fn(EdgeId) -> Vec<EdgeId>,
    ) -> Self {
        // Operations are numbered before ends, so this starts at an operation.
        let start = (0..cycle.len()).min_by_key(|&position| graph.edge(cycle[position]).from);
        let mut cycle = cycle.to_vec();
        cycle.rotate_left(start.unwrap_or_default());
        Violation {
            cycle: links(graph, &cycle, &premises),
        }
    }

    /// The cycle in sentences, one to a line, given a name for each operation.
    pub fn describe(&self, name: impl Fn(u32) -> String) -> Vec<String> {
        let sentence = |link: &Link| {
            let phrase = link.relation.phrase();
            format!("{} {phrase} {}", name(link.from), name(link.to))
        };
        let mut lines = Vec::new();
        for link in &self.cycle {
            lines.push(sentence(link));
            let words = std::iter::once("since").chain(std::iter::repeat("  and"));
            for (premise, word) in link.because.iter().zip(words) {
                lines.push(format!("  {word} {}", sentence(premise)));
            }
        }
        lines
    }
}
