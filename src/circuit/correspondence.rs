//! Functional reduction and signal correspondence: equalities guessed by simulation and proved by
//! SAT, either in every state or by induction on all of them together.
//!
//! Each round speculates that all candidates hold, merges them, and checks only those that hashing
//! does not then settle. Invariant: the result is a set for which a whole round refuted nothing.
//!
//! Van Eijk, "Sequential Equivalence Checking without State Space Traversal", DATE 1998;
//! Mishchenko et al., "Scalable and Scalably-Verifiable Sequential Synthesis", ICCAD 2008.

use fastrand::Rng;

use super::classes::Classes;
use super::{Circuit, Elimination, Encoding, Equality, Graph, Lanes, RandomWalk};
use crate::control::{Control, Stopped};
use crate::sat::{Literal, Solver};

/// Seeding ends after this many random steps in a row that split no class.
const QUIET_STEPS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Equal in every state: functional reduction.
    Combinational,
    /// Equal in every reachable state: signal correspondence.
    Sequential,
}

pub struct Found {
    /// Sorted by node.
    pub equalities: Vec<Equality>,
    /// Whether a higher conflict limit might find more.
    pub gave_up: bool,
}

/// In which states a round checks the candidates.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Case {
    Anywhere,
    Base,
    Step,
}

pub fn find_equalities(
    circuit: &Circuit,
    scope: Scope,
    conflict_limit: u64,
    control: &Control,
) -> Result<Found, Stopped> {
    let mut walk = RandomWalk::new(circuit);
    walk.reset(0);
    let mut search = Search {
        classes: Classes::new(circuit.graph.node_count(), &walk),
        circuit,
        walk,
        random: Rng::with_seed(1),
        conflict_limit,
        control,
        gave_up: false,
    };
    search.seed(scope)?;
    let cases = match scope {
        Scope::Combinational => &[Case::Anywhere][..],
        Scope::Sequential => &[Case::Base, Case::Step],
    };
    for &case in cases {
        while !search.round(case)? {}
    }
    Ok(Found {
        equalities: search.classes.equalities(),
        gave_up: search.gave_up,
    })
}

struct Search<'a> {
    circuit: &'a Circuit,
    classes: Classes,
    walk: RandomWalk<'a>,
    random: Rng,
    conflict_limit: u64,
    control: &'a Control,
    gave_up: bool,
}

/// The circuit with all candidates merged, for one step or two.
struct Speculation {
    graph: Graph,
    /// For each step, by leaf: what it is, before any merging of its own.
    leaves: Vec<Vec<Literal>>,
    /// Clauses that hold: the candidates and constraints of the earlier step.
    hypotheses: Vec<Vec<Literal>>,
    /// Pairs of signals that are equal if the candidates hold at the last step.
    goals: Vec<(Equality, [Literal; 2])>,
}

impl Speculation {
    fn new(circuit: &Circuit, equalities: &[Equality], case: Case) -> Self {
        let mut graph = Graph::default();
        let (mut leaves, mut hypotheses, mut goals) = (Vec::new(), Vec::new(), Vec::new());
        let mut earlier = None;
        if case == Case::Step {
            let mut own = vec![Literal::FALSE];
            own.extend(circuit.origins[1..].iter().map(|_| graph.leaf()));
            let images = circuit.copy_into(
                &mut graph,
                |_, leaf| own[leaf],
                equalities,
                |equality, [one, other]| {
                    if circuit.graph.operands(equality.node).is_some() {
                        hypotheses.extend([vec![one, !other], vec![!one, other]]);
                    }
                },
            );
            hypotheses.extend(
                circuit
                    .constraints
                    .iter()
                    .map(|one| vec![one.through(&images)]),
            );
            leaves.push(images[..own.len()].to_vec());
            earlier = Some(images);
        }
        let mut own = vec![Literal::FALSE];
        own.extend(
            (1..circuit.origins.len()).map(|leaf| match (circuit.latch(leaf), &earlier) {
                (Some(latch), Some(images)) => latch.next.through(images),
                (Some(latch), None) if case == Case::Base => {
                    latch.init.map_or_else(|| graph.leaf(), Literal::constant)
                }
                _ => graph.leaf(),
            }),
        );
        circuit.copy_into(
            &mut graph,
            |_, leaf| own[leaf],
            equalities,
            |equality, pair| goals.push((equality, pair)),
        );
        leaves.push(own);
        Self {
            graph,
            leaves,
            hypotheses,
            goals,
        }
    }
}

impl Search<'_> {
    fn seed(&mut self, scope: Scope) -> Result<(), Stopped> {
        let mut quiet = 0;
        while quiet < QUIET_STEPS {
            self.control.checkpoint()?;
            quiet = if self.classes.refine(&self.walk) {
                0
            } else {
                quiet + 1
            };
            match scope {
                Scope::Combinational => self.walk.place(|_| Lanes::random(&mut self.random)),
                Scope::Sequential => self.walk.step(),
            }
        }
        Ok(())
    }

    /// Checks every candidate once, and returns whether all of them held.
    fn round(&mut self, case: Case) -> Result<bool, Stopped> {
        let speculation = Speculation::new(self.circuit, &self.classes.equalities(), case);
        let Speculation {
            graph,
            hypotheses,
            goals,
            ..
        } = &speculation;
        if goals.is_empty() {
            return Ok(true);
        }
        let mut roots = hypotheses.concat();
        roots.extend(goals.iter().flat_map(|&(_, pair)| pair));
        let encoding = Encoding::new(graph, &roots, |_| None, Elimination::Off);
        let mut solver = Solver::new(encoding.formula.clone(), self.control.clone());
        for clause in hypotheses {
            let mut clause: Vec<Literal> = clause.iter().map(|&one| encoding.root(one)).collect();
            clause.dedup();
            solver.add_clause(&clause);
        }
        let mut all_hold = true;
        for &(equality, pair) in goals {
            let [one, other] = pair.map(|signal| encoding.root(signal));
            for difference in [[one, !other], [!one, other]] {
                if !self.classes.contains(equality) {
                    break;
                }
                match solver.solve_within(&difference, &[], self.conflict_limit)? {
                    Some(false) => continue,
                    Some(true) => self.learn_from(&speculation, &encoding, &solver, case),
                    None => {
                        self.classes.remove(equality.node);
                        self.gave_up = true;
                    }
                }
                all_hold = false;
                break;
            }
        }
        Ok(all_hold)
    }

    /// Splits classes by the solver's model, completed at random in each lane.
    fn learn_from(
        &mut self,
        speculation: &Speculation,
        encoding: &Encoding,
        solver: &Solver,
        case: Case,
    ) {
        // A leaf that several latches were merged into must have one value for all of them.
        let seed = self.random.u64(..);
        let value = |signal: Literal| {
            let leaf = Literal::positive(signal.variable());
            let lanes = match encoding.literal(leaf) {
                Some(literal) if solver.is_needed(literal) => Lanes::filled(true),
                Some(literal) if solver.is_needed(!literal) => Lanes::filled(false),
                _ => Lanes::random(&mut Rng::with_seed(seed ^ (leaf.index() as u64) << 20)),
            };
            lanes ^ Lanes::filled(signal.is_negated())
        };
        self.walk.place(|leaf| value(speculation.leaves[0][leaf]));
        if case == Case::Step {
            self.walk
                .step_with(|input| value(speculation.leaves[1][input]));
        }
        // Whatever survives to the end holds in these states, and so in their successors too.
        while self.classes.refine(&self.walk) && case != Case::Anywhere {
            self.walk.step();
        }
    }
}
