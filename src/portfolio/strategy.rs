//! The things that a worker can be set to do, and how each is started.
//!
//! Invariant: a strategy that needs a circuit is planned only where there is one.

use std::sync::Arc;

use super::Request;
use super::abstraction::{self, Refinement};
use super::forms::Forms;
use super::verdict::Claim;
use crate::control::{Control, Stopped};
use crate::symbolic::word::{self, PredicateOptions, WordJob};
use crate::symbolic::{self, Ic3Options, Job, Shared, first_precision};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    Simulation,
    Bmc,
    Induction,
    Ic3(Ic3Options),
    /// Reachability on binary decision diagrams.
    Diagrams,
    /// IC3PA on our own SAT core.
    Predicates,
    /// The strategies above, on an abstraction of data paths and arrays.
    Abstraction,
    Word(WordStrategy),
}

/// The strategies on Z3.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordStrategy {
    Bmc,
    Induction,
    Predicates,
    /// With predicates only for what is no bit-vector.
    VisibleVariables,
    /// With exact preimages, and no abstraction.
    Exact,
    /// The same, from a first invariant of equations and bounds.
    Regions,
    /// With array indices guessed at the start.
    Prophecy,
}

const PLAIN: Ic3Options = Ic3Options {
    internal_signals: false,
    hide_variables: false,
    hide_constraints: false,
    refines_by_interpolants: false,
};

/// One worker's part in a request.
pub(super) struct Assignment<'a> {
    pub request: &'a Request<'a>,
    pub forms: &'a Forms<'a>,
    pub shared: Option<Arc<Shared>>,
    pub properties: Vec<usize>,
    pub seed: u64,
}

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
    pub(super) const ALL_HIDDEN: Self = Self::Ic3(Ic3Options {
        hide_variables: true,
        hide_constraints: true,
        ..PLAIN
    });
    pub(super) const INTERNAL_AND_HIDDEN: Self = Self::Ic3(Ic3Options {
        internal_signals: true,
        hide_constraints: true,
        ..PLAIN
    });

    /// Whether it gains by starting again on a smaller circuit.
    pub(super) fn needs_circuit(self) -> bool {
        !matches!(self, Self::Abstraction | Self::Word(_))
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Simulation => "simulation",
            Self::Diagrams => "bdd",
            Self::Bmc | Self::Word(WordStrategy::Bmc) => "bmc",
            Self::Induction | Self::Word(WordStrategy::Induction) => "kind",
            Self::Ic3(options) if options.hide_variables => "ic3va",
            Self::Word(WordStrategy::VisibleVariables) => "ic3va",
            Self::Ic3(_) | Self::Word(WordStrategy::Exact | WordStrategy::Regions) => "ic3",
            Self::Predicates | Self::Word(_) => "ic3pa",
            Self::Abstraction => abstraction::NAME,
        }
    }
}

impl Assignment<'_> {
    pub fn run(
        self,
        strategy: Strategy,
        control: Control,
        report: &(dyn Fn(Claim) + Sync),
    ) -> Result<(), Stopped> {
        let (Self { request, forms, .. }, options) = (&self, self.request.options);
        let (Some(shared), Some(bits), true) =
            (&self.shared, &forms.bits, strategy.needs_circuit())
        else {
            return match strategy {
                Strategy::Word(strategy) => self.on_words(strategy, control, report),
                _ => self.on_abstraction(&control, report),
            };
        };
        let job = &Job {
            shared,
            layout: &bits.layout,
            board: request.board,
            properties: self.properties.clone(),
            depth_limit: options.depth.unwrap_or(usize::MAX),
            seed: self.seed,
            control,
            report: &|finding| report(Claim::Bits(finding)),
        };
        let chosen = |own| Ic3Options {
            refines_by_interpolants: options.refines_by_interpolants,
            ..own
        };
        match strategy {
            Strategy::Simulation => symbolic::simulation(job),
            Strategy::Diagrams => symbolic::reachability(job),
            Strategy::Bmc => symbolic::bmc(job),
            Strategy::Induction => symbolic::induction(job),
            Strategy::Ic3(own) => symbolic::ic3(job, chosen(own)),
            _ => {
                let own = chosen(Ic3Options {
                    hide_variables: true,
                    ..PLAIN
                });
                symbolic::ic3pa(job, request.system, own, options.visibility_threshold)
            }
        }
    }

    fn on_abstraction(
        &self,
        control: &Control,
        report: &(dyn Fn(Claim) + Sync),
    ) -> Result<(), Stopped> {
        let Self { request, forms, .. } = self;
        let refinement = Refinement {
            request,
            forms,
            control,
            report,
        };
        first_precision(&request.system.terms, forms.cone())
            .map_or(Ok(()), |first| refinement.run(first))
    }

    fn on_words(
        &self,
        strategy: WordStrategy,
        control: Control,
        report: &dyn Fn(Claim),
    ) -> Result<(), Stopped> {
        let options = self.request.options;
        let job = &WordJob {
            system: self.forms.words(),
            board: self.request.board,
            properties: self.properties.clone(),
            depth_limit: options.depth.unwrap_or(usize::MAX),
            seed: self.seed,
            control,
            report: &|finding| report(Claim::Words(finding)),
        };
        let predicates = PredicateOptions {
            visibility_threshold: match strategy {
                WordStrategy::VisibleVariables => 0,
                _ => options.visibility_threshold,
            },
            is_exact: matches!(strategy, WordStrategy::Exact | WordStrategy::Regions),
            widens: strategy != WordStrategy::Exact,
            starts_from_regions: strategy == WordStrategy::Regions,
            uses_prophecy: strategy == WordStrategy::Prophecy,
        };
        match strategy {
            WordStrategy::Bmc => word::bmc(job),
            WordStrategy::Induction => word::induction(job),
            _ => word::ic3(job, predicates),
        }
    }
}
