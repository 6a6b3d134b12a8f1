//! What an engine is asked to do, and what engines share while they work.
//!
//! Invariant: all that is shared only grows. Shared invariants never lean on a property, and each
//! is inductive given those before it, so any prefix of them is fit for a certificate.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crate::circuit::{Circuit, Graph, Layout, Run, Stage};
use crate::control::{Control, lock};
use crate::evidence::{Certificate, Induction, Invariant};
use crate::sat::Literal;

pub enum Finding {
    Violation {
        property: usize,
        run: Run,
    },
    Proof {
        properties: Vec<usize>,
        certificate: Certificate,
    },
}

impl Finding {
    pub fn properties(&self) -> &[usize] {
        match self {
            Self::Violation { property, .. } => std::slice::from_ref(property),
            Self::Proof { properties, .. } => properties,
        }
    }
}

/// What is known about each property, in any form of the circuit, and what it took.
#[derive(Default)]
pub struct Board {
    is_claimed: Vec<AtomicBool>,
    /// By property: it holds at every step below this one.
    bounds: Vec<AtomicUsize>,
    /// Each property implies the later ones, so only the first open one is worth any work.
    pub(super) is_ordered: bool,
    pub solver_calls: AtomicU64,
    pub refinements: AtomicU64,
    /// The most state variables that an abstraction has had to reveal.
    pub visible_variables: AtomicUsize,
    /// The most predicates that an abstraction has had at once.
    pub predicates: AtomicUsize,
    pub state_variables: AtomicUsize,
}

impl Board {
    pub fn new(property_count: usize) -> Self {
        Self {
            is_claimed: (0..property_count)
                .map(|_| AtomicBool::new(false))
                .collect(),
            bounds: (0..property_count).map(|_| AtomicUsize::new(0)).collect(),
            ..Self::default()
        }
    }

    pub(super) fn in_order(property_count: usize) -> Self {
        Self {
            is_ordered: true,
            ..Self::new(property_count)
        }
    }

    /// Shows here what `part` knows of the properties at these `positions`.
    pub(crate) fn mirror(&self, part: &Self, positions: &[usize]) {
        for (own, &position) in positions.iter().enumerate() {
            self.raise_bound(position, part.bound(own));
            self.is_claimed[position].fetch_or(!part.is_open(own), Relaxed);
        }
        self.take_counts(part);
    }

    /// Moves here the statistics of a part of the work.
    pub(crate) fn take_counts(&self, part: &Self) {
        (self.solver_calls).fetch_add(part.solver_calls.swap(0, Relaxed), Relaxed);
        (self.refinements).fetch_add(part.refinements.swap(0, Relaxed), Relaxed);
        (self.visible_variables).fetch_max(part.visible_variables.load(Relaxed), Relaxed);
        (self.predicates).fetch_max(part.predicates.load(Relaxed), Relaxed);
        (self.state_variables).fetch_max(part.state_variables.load(Relaxed), Relaxed);
    }

    /// Whether no engine has an answer yet.
    pub fn is_open(&self, property: usize) -> bool {
        !self.is_claimed[property].load(Relaxed)
    }

    /// The number of steps at which the property is known to hold.
    pub fn bound(&self, property: usize) -> usize {
        self.bounds[property].load(Relaxed)
    }

    pub(crate) fn raise_bound(&self, property: usize, bound: usize) {
        self.bounds[property].fetch_max(bound, Relaxed);
    }

    pub(crate) fn open_among(&self, properties: &[usize]) -> Vec<usize> {
        let properties = properties.iter().copied();
        properties.filter(|&one| self.is_open(one)).collect()
    }

    pub(super) fn count_calls(&self, calls: u64) {
        self.solver_calls.fetch_add(calls, Relaxed);
    }

    pub(crate) fn count_refinement(&self) {
        self.refinements.fetch_add(1, Relaxed);
    }

    pub(super) fn note_abstraction(&self, visible_variables: usize, predicates: usize) {
        self.visible_variables.fetch_max(visible_variables, Relaxed);
        self.predicates.fetch_max(predicates, Relaxed);
    }

    /// True for the first engine to have an answer.
    pub(crate) fn claim(&self, property: usize) -> bool {
        !self.is_claimed[property].swap(true, Relaxed)
    }
}

/// One form of the circuit, with the invariants that engines have found for it.
pub struct Shared {
    pub stage: Arc<Stage>,
    invariants: Mutex<Vec<Arc<Invariant>>>,
}

impl Shared {
    pub fn new(stage: Arc<Stage>) -> Arc<Self> {
        let invariants = Mutex::default();
        Arc::new(Self { stage, invariants })
    }

    /// The same circuit on a `graph` that has further gates. Other engines lack them, so nothing
    /// is shared with those.
    pub(super) fn extended(&self, graph: Graph) -> Arc<Self> {
        let circuit = Circuit {
            graph,
            ..self.stage.circuit.clone()
        };
        let earlier = Some((self.stage.clone(), Vec::new()));
        Self::new(Arc::new(Stage { circuit, earlier }))
    }
}

pub struct Job<'a> {
    pub shared: &'a Shared,
    pub layout: &'a Layout,
    pub board: &'a Board,
    pub properties: Vec<usize>,
    /// The last step to look at.
    pub depth_limit: usize,
    pub seed: u64,
    pub control: Control,
    pub report: &'a dyn Fn(Finding),
}

impl<'a> Job<'a> {
    pub(super) fn on<'b>(&'b self, shared: &'b Shared) -> Job<'b> {
        let (properties, control) = (self.properties.clone(), self.control.clone());
        Job {
            shared,
            properties,
            control,
            ..*self
        }
    }

    pub(super) fn circuit(&self) -> &'a Circuit {
        &self.shared.stage.circuit
    }

    pub(super) fn open(&self) -> Vec<usize> {
        self.board.open_among(&self.properties)
    }

    pub(super) fn bad(&self, properties: &[usize]) -> Vec<Literal> {
        properties
            .iter()
            .map(|&one| self.circuit().bad[one])
            .collect()
    }

    pub(super) fn count_calls(&self, calls: u64) {
        self.board.count_calls(calls);
    }

    /// The shared invariants after the first `known`.
    pub(super) fn invariants_from(&self, known: usize) -> Vec<Arc<Invariant>> {
        lock(&self.shared.invariants)[known..].to_vec()
    }

    pub(super) fn share(&self, invariant: Invariant) {
        if invariant.count() > 0 {
            lock(&self.shared.invariants).push(Arc::new(invariant));
        }
    }

    pub(super) fn refute(&self, property: usize, run: Run) {
        if self.board.claim(property) {
            (self.report)(Finding::Violation { property, run });
        }
    }

    /// Reports that `properties` follow by `induction` from the first `known` shared invariants.
    pub(super) fn prove(&self, mut properties: Vec<usize>, known: usize, induction: Induction) {
        properties.retain(|&property| self.board.claim(property));
        if !properties.is_empty() {
            let certificate = Certificate {
                stage: self.shared.stage.clone(),
                invariants: lock(&self.shared.invariants)[..known].to_vec(),
                induction,
            };
            (self.report)(Finding::Proof {
                properties,
                certificate,
            });
        }
    }
}
