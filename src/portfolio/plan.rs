//! Which strategies each engine choice runs, and how they share the cores.
//!
//! Invariant: a plan depends only on the choice, the number of threads and the model's shape.

use vmt::{Operator, Sort, System};

use super::scheduler::Share;
use super::{Method, Strategy, WordStrategy};
use crate::circuit::Circuit;
use crate::smt;
use crate::symbolic::suits_diagrams;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Auto,
    Bmc,
    Kind,
    Ic3,
    Ic3va,
    Ic3pa,
    /// What `Auto` runs on an abstraction.
    OnAbstraction,
    /// What `Auto` runs on a model whose relation has been solved.
    OnSolution,
    /// The symbolic liveness engines. For safety it is `Auto`.
    Live,
    /// One strategy alone, for experiments and tests.
    Only(Strategy),
    /// The same for liveness.
    OnlyLive(Method),
}

/// A strategy's claim to processor time, against the others.
pub(super) const fn share(early: f64, late: f64, patience: f64) -> Share {
    Share {
        early,
        late,
        patience,
    }
}

/// Functional reduction and signal correspondence pay most when they end early.
pub(super) const SIMPLIFIER: Share = share(2.0, 0.5, 0.3);

/// Variants for cores that the first strategies leave idle. Each copy gets its own seed.
const SPARE: [Strategy; 6] = [
    Strategy::HIDDEN_CONSTRAINTS,
    Strategy::ALL_HIDDEN,
    Strategy::IC3,
    Strategy::INTERNAL_AND_HIDDEN,
    Strategy::IC3VA,
    Strategy::Simulation,
];

const SPARE_SHARE: Share = Share::steady(0.3);

/// With this many latches for each state variable, predicates over words may pay.
const WORDY: usize = 3;
/// On a model of so few terms, none of them a product, Z3 answers fast enough to be worth a share.
const FEW_TERMS: usize = 500;

/// A design that assumes so many things is written for induction, with its lemmas among them, and
/// every query of IC3 pays for all of them.
const MANY_CONSTRAINTS: usize = 100;

type Plan = Vec<(Strategy, Share)>;

impl Engine {
    pub(super) fn is_automatic(self) -> bool {
        matches!(
            self,
            Self::Auto | Self::OnSolution | Self::Live | Self::OnlyLive(_)
        )
    }

    /// The strategies to run, the most general first.
    pub(super) fn plan(self, system: &System, circuit: Option<&Circuit>, jobs: usize) -> Plan {
        let either = |bits, words| match circuit {
            Some(_) => bits,
            None => Strategy::Word(words),
        };
        let bmc = either(Strategy::Bmc, WordStrategy::Bmc);
        let strategies = match (self, circuit) {
            (Self::Bmc, _) => vec![bmc],
            (Self::Kind, _) => vec![either(Strategy::Induction, WordStrategy::Induction), bmc],
            (Self::Ic3, _) => vec![either(Strategy::IC3, WordStrategy::Exact)],
            (Self::Ic3va, _) => vec![either(Strategy::IC3VA, WordStrategy::VisibleVariables)],
            (Self::Ic3pa, Some(_)) => vec![Strategy::Predicates],
            (Self::Ic3pa, None) => vec![
                Strategy::Word(WordStrategy::Predicates),
                Strategy::Word(WordStrategy::Prophecy),
            ],
            (Self::Only(strategy), _) => vec![strategy],
            (Self::OnAbstraction, _) => return ON_ABSTRACTION.into(),
            (Self::OnSolution, Some(circuit)) => return on_solution(system, circuit, jobs),
            (_, Some(circuit)) => return automatic(system, circuit, jobs),
            (_, None) => return on_words(),
        };
        let is_possible = |strategy: &Strategy| circuit.is_some() || !strategy.needs_circuit();
        let possible = strategies.into_iter().filter(is_possible);
        possible
            .map(|strategy| (strategy, Share::steady(1.0)))
            .collect()
    }
}

/// Most abstractions are proved by IC3 or refuted within a few steps.
const ON_ABSTRACTION: [(Strategy, Share); 4] = [
    (Strategy::HIDDEN_CONSTRAINTS, Share::steady(8.0)),
    (Strategy::Induction, share(1.5, 1.0, 1.0)),
    (Strategy::Bmc, share(1.5, 0.4, 0.1)),
    (Strategy::Simulation, share(2.0, 0.05, 0.02)),
];

fn on_words() -> Plan {
    let words = [
        (WordStrategy::Exact, share(4.0, 3.0, 1.0)),
        (WordStrategy::Bmc, share(2.0, 0.7, 0.3)),
        (WordStrategy::Predicates, share(2.0, 1.0, 0.5)),
        (WordStrategy::Regions, share(4.0, 2.5, 1.0)),
        (WordStrategy::Induction, share(1.5, 0.2, 0.2)),
        (WordStrategy::Prophecy, Share::steady(2.0)),
    ];
    let words = words.into_iter().filter(|_| smt::IS_AVAILABLE);
    let words = words.map(|(strategy, share)| (Strategy::Word(strategy), share));
    words
        .chain([(Strategy::Abstraction, Share::steady(6.0))])
        .collect()
}

/// Software has words that are mostly copied and compared, so IC3PA does as well on it as IC3.
fn on_solution(system: &System, circuit: &Circuit, jobs: usize) -> Plan {
    let mut plan = automatic(system, circuit, jobs);
    for (strategy, own) in &mut plan {
        *own = match *strategy {
            _ if own.late <= SPARE_SHARE.late && *strategy != Strategy::Predicates => continue,
            Strategy::HIDDEN_CONSTRAINTS | Strategy::Predicates => Share::steady(6.0),
            Strategy::IC3VA => Share::steady(1.0),
            Strategy::IC3 => SPARE_SHARE,
            Strategy::Induction => share(2.5, 0.5, 0.5),
            Strategy::Word(_) => share(0.3, 0.8, 0.05),
            _ => continue,
        };
    }
    plan
}

/// On two cores, one IC3 has most of a core and the rest take turns on the other. Simulation and
/// induction mostly succeed soon or never, so their shares fall.
fn automatic(system: &System, circuit: &Circuit, jobs: usize) -> Plan {
    let inductive = (1 + system.constraints.len() / MANY_CONSTRAINTS).min(5) as f64;
    // A relation that is no function, as from software, is hard on lifting bit by bit.
    let is_relation = !system.guards.is_empty();
    let mut plan = vec![
        (
            Strategy::HIDDEN_CONSTRAINTS,
            share(5.0, if is_relation { 1.0 } else { 3.0 }, 1.0),
        ),
        (
            Strategy::Induction,
            share(2.5 * inductive, 1.5 * inductive, 2.0),
        ),
        (Strategy::Bmc, share(0.8, 0.6, 1.0)),
        (Strategy::Simulation, share(2.0, 0.15, 0.15)),
        (
            Strategy::IC3VA,
            Share::steady(if is_relation { 8.0 } else { 0.6 }),
        ),
        (Strategy::INTERNAL_SIGNALS, Share::steady(0.3)),
    ];
    // Without constraints, this is the same as the first.
    if !circuit.constraints.is_empty() {
        plan.push((Strategy::IC3, share(1.0, 0.6, 0.3)));
    }
    if suits_diagrams(circuit) {
        plan.push((Strategy::Diagrams, share(1.5, 0.1, 0.2)));
    }
    let bits_per_variable = circuit.latches.len() / system.states.len().max(1);
    if bits_per_variable >= WORDY {
        plan.push((Strategy::Predicates, share(0.4, 0.15, 0.2)));
    }
    if system
        .variables()
        .any(|one| system.terms.sort(one) != Sort::Bool)
    {
        // It ends at once where there is little to abstract.
        let late = if is_relation { 1.0 } else { 5.0 };
        plan.push((Strategy::Abstraction, share(8.0, late, late * 0.4)));
        let is_product = |term| system.terms.operator(term) == Operator::BitMultiply;
        let is_small = bits_per_variable >= WORDY
            && system.terms.len() <= FEW_TERMS
            && !system.terms.iter().any(is_product);
        if smt::IS_AVAILABLE && (is_small || is_relation) {
            plan.push((Strategy::Word(WordStrategy::Exact), share(0.3, 3.0, 0.05)));
        }
    }
    let spare = SPARE
        .into_iter()
        .cycle()
        .take(jobs.saturating_sub(plan.len()));
    plan.extend(spare.map(|strategy| (strategy, SPARE_SHARE)));
    plan
}
