//! Which strategies each engine choice runs, and how they share the cores.
//!
//! Invariant: a plan depends only on the choice, the number of threads and the circuit's shape.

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
    /// One strategy alone, for experiments and tests.
    Only(Strategy),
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

impl Engine {
    /// Strategies, each with its weight in the sharing of processor time.
    pub(super) fn plan(self, circuit: &Circuit) -> Vec<(Strategy, f64)> {
        match self {
            Self::Only(strategy) => vec![(strategy, 1.0)],
            Self::Bmc => vec![(Strategy::Bmc, 1.0)],
            Self::Kind => vec![(Strategy::Induction, 1.0), (Strategy::Bmc, 1.0)],
            Self::Ic3 => vec![(
                match crate::knob!("S", 0) {
                    0 => Strategy::IC3,
                    1 => Strategy::INTERNAL_SIGNALS,
                    2 => Strategy::HIDDEN_CONSTRAINTS,
                    3 => Strategy::Simulation,
                    _ => Strategy::Induction,
                },
                1.0,
            )],
            Self::Ic3va => vec![(Strategy::IC3VA, 1.0)],
            Self::Auto => {
                let mut plan = vec![
                    (Strategy::IC3, 3.0),
                    (Strategy::Bmc, 1.0),
                    (Strategy::Induction, 1.0),
                    (Strategy::Simulation, 0.1),
                    (Strategy::INTERNAL_SIGNALS, 0.3),
                    (Strategy::IC3VA, 0.3),
                ];
                if !circuit.constraints.is_empty() {
                    plan.push((Strategy::HIDDEN_CONSTRAINTS, 0.3));
                }
                plan
            }
        }
    }
}
