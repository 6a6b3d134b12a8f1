//! Which strategies each engine choice runs, and how they share the cores.
//!
//! Invariant: a plan depends only on the choice, the number of threads and the circuit's shape.

use super::Method;
use super::scheduler::Share;
use crate::circuit::Circuit;
use crate::control::Stopped;
use crate::symbolic::{self, Ic3Options, Job};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Auto,
    Bmc,
    Kind,
    Ic3,
    Ic3va,
    /// The symbolic liveness engines. For safety it is `Auto`.
    Live,
    /// One strategy alone, for experiments and tests.
    Only(Strategy),
    /// The same for liveness.
    OnlyLive(Method),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    Simulation,
    Bmc,
    Induction,
    Ic3(Ic3Options),
}

const PLAIN: Ic3Options = Ic3Options {
    internal_signals: false,
    hide_variables: false,
    hide_constraints: false,
};

impl Strategy {
    pub const IC3: Self = Self::Ic3(PLAIN);
    pub const IC3VA: Self = Self::Ic3(Ic3Options {
        hide_variables: true,
        ..PLAIN
    });
    pub const INTERNAL_SIGNALS: Self = Self::Ic3(Ic3Options {
        internal_signals: true,
        ..PLAIN
    });
    pub const HIDDEN_CONSTRAINTS: Self = Self::Ic3(Ic3Options {
        hide_constraints: true,
        ..PLAIN
    });

    pub(super) fn run(self, job: &Job) -> Result<(), Stopped> {
        match self {
            Self::Simulation => symbolic::simulation(job),
            Self::Bmc => symbolic::bmc(job),
            Self::Induction => symbolic::induction(job),
            Self::Ic3(options) => symbolic::ic3(job, options),
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Simulation => "simulation",
            Self::Bmc => "bmc",
            Self::Induction => "kind",
            Self::Ic3(options) if options.hide_variables => "ic3va",
            Self::Ic3(_) => "ic3",
        }
    }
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
    Strategy::Ic3(Ic3Options {
        hide_variables: true,
        hide_constraints: true,
        ..PLAIN
    }),
    Strategy::IC3,
    Strategy::Ic3(Ic3Options {
        internal_signals: true,
        hide_constraints: true,
        ..PLAIN
    }),
    Strategy::IC3VA,
    Strategy::Simulation,
];

impl Engine {
    /// The strategies to run, the most general first.
    pub(super) fn plan(self, circuit: &Circuit, jobs: usize) -> Vec<(Strategy, Share)> {
        let strategies = match self {
            Self::Auto | Self::Live | Self::OnlyLive(_) => return automatic(circuit, jobs),
            Self::Only(strategy) => vec![strategy],
            Self::Bmc => vec![Strategy::Bmc],
            Self::Kind => vec![Strategy::Induction, Strategy::Bmc],
            Self::Ic3 => vec![Strategy::IC3],
            Self::Ic3va => vec![Strategy::IC3VA],
        };
        strategies
            .into_iter()
            .map(|strategy| (strategy, Share::steady(1.0)))
            .collect()
    }
}

/// On two cores, one IC3 has most of a core and the rest take turns on the other. Simulation and
/// induction mostly succeed soon or never, so their shares fall.
fn automatic(circuit: &Circuit, jobs: usize) -> Vec<(Strategy, Share)> {
    let mut plan = vec![
        (Strategy::HIDDEN_CONSTRAINTS, share(5.0, 3.0, 1.0)),
        (Strategy::Induction, share(2.5, 1.5, 2.0)),
        (Strategy::Bmc, share(0.8, 0.6, 1.0)),
        (Strategy::Simulation, share(2.0, 0.15, 0.15)),
        (Strategy::IC3VA, Share::steady(0.6)),
        (Strategy::INTERNAL_SIGNALS, Share::steady(0.3)),
    ];
    // Without constraints, this is the same as the first.
    if !circuit.constraints.is_empty() {
        plan.push((Strategy::IC3, share(1.0, 0.6, 0.3)));
    }
    let spare = SPARE
        .into_iter()
        .cycle()
        .take(jobs.saturating_sub(plan.len()));
    plan.extend(spare.map(|strategy| (strategy, Share::steady(0.3))));
    plan
}
