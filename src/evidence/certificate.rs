//! Certificates of safety, and their checker.
//!
//! A certificate is a chain: the simplification steps from the blasted model to some circuit,
//! inductive invariants of that circuit, and a depth at which the property is inductive given
//! them. No extension adds state or removes behaviour.
//!
//! Sheeran, Singh and Stålmarck, "Checking Safety Properties Using Induction and a SAT-Solver",
//! FMCAD 2000.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::reduction::check_reduction;
use super::{Rejection, require};
use crate::circuit::{Circuit, Elimination, Stage, Start, Unrolling};
use crate::control::{Control, lock};
use crate::sat::{Literal, Rows};

/// Clauses over a circuit's signals that hold initially, and that every step which meets the
/// constraints preserves, given the invariants listed before this one.
pub type Invariant = Rows<Literal>;

#[derive(Clone)]
pub struct Certificate {
    pub stage: Arc<Stage>,
    pub invariants: Vec<Arc<Invariant>>,
    pub induction: Induction,
}

/// How the property follows from the invariants.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Induction {
    /// After this many good steps comes another. At 0 the invariants imply the property outright.
    pub depth: usize,
    /// Pairs of steps whose states may be taken to differ, as on a shortest counterexample.
    pub distinct: Vec<[usize; 2]>,
}

/// Checks certificates, and remembers the parts that it has accepted.
#[derive(Default)]
pub struct Checker {
    /// By address. Holding on to each part keeps its address from being used again.
    accepted: Mutex<HashMap<usize, Arc<dyn Send + Sync>>>,
}

impl Checker {
    /// Checks every simplification step that led to `stage`.
    pub fn check_stages(&self, stage: &Arc<Stage>, control: &Control) -> Result<(), Rejection> {
        for stage in stage.history().filter(|stage| !self.has_accepted(stage)) {
            if let Some((earlier, equalities)) = &stage.earlier {
                check_reduction(&earlier.circuit, equalities, &stage.circuit, control)?;
            }
            self.accept(stage);
        }
        Ok(())
    }

    /// Checks that the certificate proves `properties` of its own stage's circuit.
    pub fn check_proof(
        &self,
        certificate: &Certificate,
        properties: &[usize],
        control: &Control,
    ) -> Result<(), Rejection> {
        let Certificate {
            stage,
            invariants,
            induction,
        } = certificate;
        let circuit = &stage.circuit;
        let elimination = if induction.depth == 0 {
            Elimination::Off
        } else {
            Elimination::On
        };
        let unrolling = |start| Unrolling::new(circuit, start, control, elimination);
        let (mut base, mut step) = (unrolling(Start::Initial), unrolling(Start::Anywhere));
        let new: Vec<_> = invariants
            .iter()
            .filter(|one| !self.has_accepted(one))
            .collect();
        let new_clauses = || new.iter().flat_map(|invariant| invariant.iter());

        step.constrain(0);
        invariants
            .iter()
            .for_each(|invariant| step.assume(0, invariant));
        for clause in new_clauses() {
            require(
                base.always_holds(0, clause)?,
                "an invariant fails in an initial state",
            )?;
            require(
                step.always_holds(1, clause)?,
                "an invariant is not inductive",
            )?;
        }
        new.iter().for_each(|invariant| self.accept(invariant));

        let bad: Vec<Literal> = properties.iter().map(|&one| circuit.bad[one]).collect();
        let mut good = Vec::new();
        for depth in 0..induction.depth {
            for violated in base.extend(depth, &bad) {
                require(
                    !base.prover.solve(&[violated])?,
                    "the base case of induction fails",
                )?;
                base.prover.assert_all(&[!violated]);
            }
            good.extend(
                step.extend(depth, &bad)
                    .into_iter()
                    .map(|violated| !violated),
            );
            invariants
                .iter()
                .for_each(|invariant| step.assume(depth + 1, invariant));
        }
        step.prover.assert_all(&good);
        require_distinct(&mut step, circuit, properties, induction)?;
        for violated in step.extend(induction.depth, &bad) {
            require(
                !step.prover.solve(&[violated])?,
                "the property does not follow",
            )?;
        }
        Ok(())
    }

    fn has_accepted<Part>(&self, part: &Arc<Part>) -> bool {
        lock(&self.accepted).contains_key(&Arc::as_ptr(part).addr())
    }

    fn accept<Part: Send + Sync + 'static>(&self, part: &Arc<Part>) {
        lock(&self.accepted).insert(Arc::as_ptr(part).addr(), part.clone());
    }
}

fn require_distinct(
    step: &mut Unrolling,
    circuit: &Circuit,
    properties: &[usize],
    induction: &Induction,
) -> Result<(), Rejection> {
    if induction.distinct.is_empty() {
        return Ok(());
    }
    let state = circuit.state(properties.iter().copied());
    for &[one, other] in &induction.distinct {
        require(
            one < other && other <= induction.depth,
            "a pair of steps is out of range",
        )?;
        step.make_distinct([one, other], &state);
    }
    Ok(())
}
