//! IC3 over the signals of a circuit, on our own SAT core.
//!
//! Reading guide: `transition` says what a cube is made of, `solvers` keeps a solver for each frame,
//! `witnesses` saves queries, `lift` widens a model to a cube, and `abstraction` decides what is
//! hidden and refines it. For IC3PA, `predicates` chooses among the `candidates`, some
//! of which are `preconditions`.
//!
//! Invariant: every lemma is a clause over the circuit's signals, so it can be shared and checked.
//!
//! Su et al., "Deeply Optimizing the SAT Solver for the IC3 Algorithm", CAV 2025.

mod abstraction;
mod candidates;
mod lift;
mod preconditions;
mod predicates;
mod solvers;
mod transition;
mod witnesses;

use super::{Cube, Domain, Frames, Lemmas, Search, Sequel, State, Target};
use crate::circuit::Run;
use crate::control::Stopped;
use crate::evidence::{Induction, Invariant};
use crate::sat::Literal;
use crate::symbolic::Job;
use abstraction::Abstraction;
use lift::Lifter;
use predicates::Predicates;
use solvers::Solvers;
use transition::Transition;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ic3Options {
    /// Lemmas may mention gates that depend on latches alone.
    pub internal_signals: bool,
    /// State variables are hidden until a spurious trace needs them: IC3VA.
    pub hide_variables: bool,
    /// Constraints are left out of lifting until a spurious trace needs them.
    pub hide_constraints: bool,
    /// Refinement reveals all that the interpolants mention, and does not minimise it.
    pub refines_by_interpolants: bool,
}

pub fn ic3(job: &Job, options: Ic3Options) -> Result<(), Stopped> {
    let transition = Transition::new(job.circuit(), &job.open(), options.internal_signals, &[]);
    search(job, &transition, options, Predicates::default())
}

/// IC3PA on the circuit of `system`. A word is made visible once lemmas use more than `threshold`
/// predicates of it.
pub fn ic3pa(
    job: &Job,
    system: &vmt::System,
    options: Ic3Options,
    threshold: usize,
) -> Result<(), Stopped> {
    let (shared, candidates) = candidates::candidates(job, system);
    let job = &job.on(&shared);
    let signals: Vec<Literal> = candidates.iter().map(|one| one.signal).collect();
    let transition = Transition::new(job.circuit(), &job.open(), false, &signals);
    let predicates = Predicates::new(&candidates, &transition, threshold);
    search(job, &transition, options, predicates)
}

fn search(
    job: &Job,
    transition: &Transition,
    options: Ic3Options,
    predicates: Predicates,
) -> Result<(), Stopped> {
    let abstraction = Abstraction::new(job, transition, options, predicates);
    let domain = Bits {
        job,
        transition,
        solvers: Solvers::new(transition, job),
        lifter: Lifter::new(transition, abstraction, job),
        known_invariants: 0,
        assumptions: Vec::new(),
        clause: Vec::new(),
    };
    let frames = Frames::new(domain, job.seed);
    Search::new(frames, job.board, &job.properties, &job.control).run(job.depth_limit)
}

struct Bits<'a> {
    job: &'a Job<'a>,
    transition: &'a Transition,
    solvers: Solvers<'a>,
    lifter: Lifter<'a>,
    known_invariants: usize,
    assumptions: Vec<Literal>,
    clause: Vec<Literal>,
}

impl Bits<'_> {
    fn goals(&self, target: Target) -> Vec<Literal> {
        match target {
            Target::Violation(property) => vec![self.transition.bad(property)],
            Target::Successor(cube) => self.transition.next_of(cube),
        }
    }

    /// The run that a chain spells out when nothing is hidden.
    fn run_along(&self, chain: &[&State<Box<[Literal]>>]) -> Run {
        let (circuit, encoding) = (self.job.circuit(), &self.transition.encoding);
        let mut run = Run::default();
        for (step, state) in chain.iter().enumerate() {
            let initial = state.cube.iter().filter(|_| step == 0);
            let leaves = state.choices.iter().chain(initial);
            let nodes = leaves
                .filter(|one| !one.is_negated())
                .map(|&one| encoding.signal(one).variable());
            run.push_step(circuit, nodes.filter(|&node| node < circuit.origins.len()));
        }
        run
    }
}

impl Domain for Bits<'_> {
    /// The inputs that are true.
    type Choices = Box<[Literal]>;

    const RETRIES: bool = true;
    const BLOCKS_OBSTACLES: bool = true;

    fn add_frame(&mut self, lemmas: &Lemmas) {
        self.solvers.add_frame(lemmas);
    }

    fn meets_initial(&mut self, cube: &[Literal]) -> Result<bool, Stopped> {
        Ok(self.transition.meets_initial(cube))
    }

    fn can_violate(
        &mut self,
        lemmas: &Lemmas,
        frame: usize,
        property: usize,
    ) -> Result<bool, Stopped> {
        self.solvers.count_calls();
        let bad = self.transition.bad(property);
        self.solvers.solve(lemmas, frame, &[bad], &[])
    }

    fn block(
        &mut self,
        lemmas: &Lemmas,
        frame: usize,
        cube: &[Literal],
        ordered: &[Literal],
        from_outside: bool,
    ) -> Result<Option<Cube>, Stopped> {
        let transition = self.transition;
        self.clause.clear();
        if from_outside {
            self.clause.extend(cube.iter().map(|&one| !one));
        }
        self.assumptions.clear();
        (self.assumptions).extend(ordered.iter().map(|&one| transition.next(one)));
        if (self.solvers).solve(lemmas, frame, &self.assumptions, &self.clause)? {
            return Ok(None);
        }
        let solver = &self.solvers.frame(frame).solver;
        let is_in_core = |one: &Literal| solver.is_in_core(transition.next(*one));
        let mut core: Cube = cube.iter().copied().filter(is_in_core).collect();
        if transition.meets_initial(&core) {
            let separating = (ordered.iter()).find(|&&one| transition.is_false_initially(one));
            core.push(*separating.expect("only cubes outside the initial states are blocked"));
            core.sort_unstable();
        }
        Ok(Some(core))
    }

    fn lift(&mut self, frame: usize, target: Target) -> Result<State<Self::Choices>, Stopped> {
        let goals = self.goals(target);
        (self.lifter).lift(&mut self.solvers.frame(frame).solver, &goals)
    }

    fn justify(&mut self, frame: usize, target: Target) -> Result<Cube, Stopped> {
        let goals = self.goals(target);
        Ok((self.lifter).justify(&mut self.solvers.frame(frame).solver, &goals))
    }

    fn has(&mut self, frame: usize, literal: Literal) -> bool {
        self.solvers.frame(frame).solver.is_needed(literal)
    }

    fn recalls_step(
        &mut self,
        lemmas: &Lemmas,
        frame: usize,
        cube: &[Literal],
        must_be_stubborn: bool,
    ) -> bool {
        let witnesses = &self.solvers.current(lemmas, frame).witnesses;
        witnesses.enter(self.transition, cube, must_be_stubborn)
    }

    fn mark_stubborn(&mut self, frame: usize) {
        self.solvers.frame(frame).witnesses.mark_last_stubborn();
    }

    fn widen(frames: &mut Frames<Self>, _: usize, cube: Cube) -> Result<Cube, Stopped> {
        let predicates = &mut frames.domain.lifter.abstraction.predicates;
        if !predicates.is_empty() {
            predicates.note_lemma(&cube);
        }
        Ok(cube)
    }

    fn reach_initial(
        &mut self,
        chain: &[&State<Self::Choices>],
        property: usize,
    ) -> Result<Sequel, Stopped> {
        let abstraction = &mut self.lifter.abstraction;
        let run = if abstraction.hides_anything() {
            let cubes: Vec<&[Literal]> = chain.iter().map(|state| &state.cube[..]).collect();
            match abstraction.concretise(&cubes, property)? {
                Some(run) => run,
                None => return Ok(Sequel::Refined),
            }
        } else {
            self.run_along(chain)
        };
        self.job.refute(property, run);
        Ok(Sequel::Continue)
    }

    /// Our own invariants come back with the others.
    fn exchange(&mut self, settled: &[Cube]) -> Vec<Cube> {
        let transition = self.transition;
        let mut invariant = Invariant::default();
        for cube in settled {
            invariant.push(cube.iter().map(|&one| !transition.encoding.signal(one)));
        }
        self.job.share(invariant);
        let invariants = self.job.invariants_from(self.known_invariants);
        self.known_invariants += invariants.len();
        let clauses = invariants.iter().flat_map(|invariant| invariant.iter());
        clauses
            .filter_map(|clause| transition.cube_excluded_by(clause))
            .collect()
    }

    fn prove(&mut self, _: &Lemmas, properties: Vec<usize>) {
        (self.job).prove(properties, self.known_invariants, Induction::default());
    }
}
