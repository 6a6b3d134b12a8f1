//! Which liveness engines run on a circuit, and how they share the cores.
//!
//! Invariant: a plan depends only on the choice of engine, the number of threads and the circuit's size.

use std::time::Duration;

use crate::circuit::Circuit;
use crate::portfolio::Engine;
use crate::portfolio::plan::share;
use crate::portfolio::scheduler::Share;
use crate::symbolic::Ic3Options;
use crate::symbolic::liveness::{self, Quest, Reply};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Simulation,
    /// Tries every length of lasso.
    Bmc,
    /// Skips lengths.
    LeapingBmc,
    KLiveness,
    /// k-liveness, with lemmas that may mention gates.
    InternalSignals,
    LivenessToSafety,
    Rlive,
    Diagrams,
}

/// Facts make the other proofs much easier, and seldom take long.
pub(super) const SETTLING: Share = share(8.0, 0.5, 0.1);
pub(super) const EXPLICIT: Share = Share::steady(0.7);
/// Explicit search begins by compiling the model, and leaves no proof to check. So it waits.
pub(super) const EXPLICIT_DELAY: Duration = Duration::from_millis(100);
/// It is dropped at this many states, before its memory can end a run that others would finish.
pub(super) const EXPLICIT_STATES: u64 = 1 << 22;
/// It tries every input in every state, so it takes no more input bits than this.
const EXPLICIT_INPUTS: usize = 12;
/// Diagrams are tried only on circuits within these bounds.
const DIAGRAM_LEAVES: usize = 500;
const DIAGRAM_GATES: usize = 20_000;

impl Method {
    pub(super) fn run(self, quest: &Quest) -> Reply {
        let options = Ic3Options::default();
        match self {
            Self::Simulation => liveness::lasso_walk(quest),
            Self::Bmc => liveness::lasso_bmc(quest, false),
            Self::LeapingBmc => liveness::lasso_bmc(quest, true),
            Self::KLiveness => liveness::k_liveness(quest, options),
            Self::InternalSignals => liveness::k_liveness(
                quest,
                Ic3Options {
                    internal_signals: true,
                    ..options
                },
            ),
            Self::Diagrams => liveness::fair_cycles(quest),
            Self::LivenessToSafety => liveness::liveness_to_safety(quest, options),
            Self::Rlive => liveness::rlive(quest, options),
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Simulation => "simulation",
            Self::Bmc | Self::LeapingBmc => "bmc",
            Self::KLiveness | Self::InternalSignals => "k-liveness",
            Self::Diagrams => "bdd",
            Self::LivenessToSafety => "l2s",
            Self::Rlive => "rlive",
        }
    }

    /// Whether it starts from facts about the tail of a fair run.
    pub(super) fn uses_facts(self) -> bool {
        !matches!(self, Self::Simulation | Self::Bmc | Self::Diagrams)
    }

    /// Whether checking its proof may take far longer than finding it, so the others must go on.
    pub(super) fn is_slow_to_check(self) -> bool {
        self == Self::Diagrams
    }
}

pub(super) fn methods(engine: Engine, circuit: &Circuit, jobs: usize) -> Vec<(Method, Share)> {
    let mut plan = match engine {
        Engine::OnlyLive(method) => return vec![(method, Share::steady(1.0))],
        Engine::Bmc => return vec![(Method::Bmc, Share::steady(1.0))],
        _ => vec![
            (Method::KLiveness, Share::steady(2.0)),
            (Method::LeapingBmc, Share::steady(2.0)),
            (Method::Rlive, Share::steady(1.5)),
            (Method::LivenessToSafety, Share::steady(1.5)),
            (Method::InternalSignals, Share::steady(0.5)),
            (Method::Simulation, share(2.0, 0.1, 0.05)),
        ],
    };
    if circuit.origins.len() <= DIAGRAM_LEAVES && circuit.graph.gate_count() <= DIAGRAM_GATES {
        plan.push((Method::Diagrams, Share::steady(2.0)));
    }
    let spare = [Method::Rlive, Method::KLiveness, Method::LivenessToSafety];
    let spare = spare.into_iter().cycle();
    let spare = spare.take(jobs.saturating_sub(plan.len()));
    plan.extend(spare.map(|method| (method, Share::steady(0.5))));
    plan
}

pub(super) fn tries_explicit(engine: Engine, circuit: &Circuit) -> bool {
    engine == Engine::Auto && circuit.input_count <= EXPLICIT_INPUTS
}
