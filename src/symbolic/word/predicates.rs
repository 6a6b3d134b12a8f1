//! IC3PA: the IC3 domain whose cubes are valuations of predicates.
//!
//! When an abstract trace is spurious, the same frames are searched with exact preimages, by
//! model-based projection, until the violation is out of reach again. The atoms of the lemmas that
//! this takes are the new predicates, so they do the work of interpolants. A predicate that no
//! lemma uses any longer is pruned. A word with too many predicates is made visible bit by bit.
//!
//! Invariant: a cube contains the state that it was made from, so blocking it makes progress.
//!
//! Cimatti et al., "IC3 Modulo Theories via Implicit Predicate Abstraction", TACAS 2014; Birgmeier,
//! Bradley and Weissenbacher, "Counterexample to Induction-Guided Abstraction-Refinement", CAV 2014.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use vmt::{Operator, Sort, Term};

use super::bounded::Bounded;
use super::implicant::{Forms, Implicant};
use super::projection::{Projection, Supports};
use super::queries::Queries;
use super::regions::Regions;
use super::valuation::Valuation;
use super::{WordJob, prophecy, widening};
use crate::control::Stopped;
use crate::evidence::{Extension, WordCertificate};
use crate::sat::Literal;
use crate::smt::{Opaque, Session, session};
use crate::symbolic::ic3::{Cube, Domain, FOREVER, Frames, Lemmas, Search, Sequel, State, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PredicateOptions {
    /// A bit-vector variable is made visible once it is in more predicates than this.
    pub visibility_threshold: usize,
    /// Cubes are always exact preimages.
    pub is_exact: bool,
    /// Arithmetic lemmas are widened beyond the literals of their cubes.
    pub widens: bool,
    /// Equations and bounds on the numbers are found first. Without numbers, nothing is done.
    pub starts_from_regions: bool,
    /// The array indices in the properties are guessed at the start. Without any, nothing is done.
    pub uses_prophecy: bool,
}

pub fn ic3(job: &WordJob, options: PredicateOptions) -> Result<(), Stopped> {
    let sort = |state: &vmt::State| job.system.terms.sort(state.variable);
    let has_numbers =
        (job.system.states.iter()).any(|one| matches!(sort(one), Sort::Integer | Sort::Real));
    if options.uses_prophecy && prophecy::moving_indices(job.system).is_empty()
        || options.starts_from_regions && !has_numbers
    {
        return Ok(());
    }
    session(&job.control, |session| {
        let mut opaque = job.costly_operators();
        loop {
            let domain = Predicates::new(job, session, options, opaque);
            let mut frames = Frames::new(domain, job.seed);
            if options.starts_from_regions {
                let Predicates { queries, forms, .. } = &mut frames.domain;
                for cube in Regions::new(queries, forms, &frames.lemmas).unreachable()? {
                    frames.lemmas.add(FOREVER, cube);
                }
                queries.forget();
            }
            let mut search = Search::new(frames, job.board, &job.properties, &job.control);
            search.run(job.depth_limit)?;
            let Predicates {
                bounded, queries, ..
            } = search.frames.domain;
            if bounded.opaque == queries.opaque {
                return Ok(());
            }
            opaque = bounded.opaque;
        }
    })
}

pub(super) struct Predicates<'a> {
    job: &'a WordJob<'a>,
    options: PredicateOptions,
    pub queries: Queries<'a>,
    pub forms: Forms,
    supports: Supports,
    bounded: Bounded<'a>,
    extension: Extension,
    /// What the extension makes true of every step.
    facts: Vec<Term>,
    states: FxHashSet<Term>,
    /// Positive literals. The atoms of the properties are never pruned.
    pub predicates: BTreeSet<Literal>,
    permanent: Vec<Literal>,
    visible: FxHashSet<Term>,
    is_refining: bool,
    /// The numbers that are calculated with, and not only copied and compared with constants.
    pub counters: FxHashSet<Term>,
}

impl<'a> Predicates<'a> {
    fn new(
        job: &'a WordJob,
        session: &'a Session,
        options: PredicateOptions,
        opaque: Opaque,
    ) -> Self {
        let (mut system, mut extension) = (job.system.clone(), Extension::default());
        let facts = Vec::from_iter(prophecy::mark_first_step(&mut system, &mut extension));
        if options.uses_prophecy {
            prophecy::guess_indices(&mut system, &mut extension);
        }
        let mut domain = Self {
            states: system.states.iter().map(|state| state.variable).collect(),
            bounded: Bounded::new(job, session, opaque.clone()),
            queries: Queries::new(session, job.board, system, opaque),
            forms: Forms::default(),
            supports: Supports::default(),
            predicates: BTreeSet::new(),
            permanent: Vec::new(),
            visible: FxHashSet::default(),
            is_refining: options.is_exact,
            counters: FxHashSet::default(),
            job,
            options,
            extension,
            facts,
        };
        domain.seed_predicates();
        domain.counters = widening::counters(job.system, &mut domain.forms.sums);
        domain
    }

    fn bad(&self, property: usize) -> Term {
        self.queries.system.properties[property].kind.terms()[0]
    }

    /// The atoms of the properties that read only states and make no choice.
    fn seed_predicates(&mut self) {
        let bad: Vec<Term> = self.job.open().iter().map(|&one| self.bad(one)).collect();
        let Queries { system, atoms, .. } = &mut self.queries;
        let terms = &mut system.terms;
        let is_unfit = terms.reaches(|term| match terms.operator(term) {
            Operator::Variable => !self.states.contains(&term),
            operator => matches!(operator, Operator::Ite | Operator::BoundVariable),
        });
        for term in terms.cone(bad) {
            let is_boolean = |&one: &Term| terms.sort(one) == Sort::Bool;
            if is_boolean(&term)
                && !terms.operands(term).iter().any(is_boolean)
                && !is_unfit[term.index()]
            {
                let literals = atoms.literals(terms, &mut self.forms, term).into_iter();
                self.permanent.extend(literals.map(positive));
            }
        }
        self.predicates.extend(&self.permanent);
    }

    /// Takes the atoms of the lemmas as the predicates, and no others.
    fn adopt_predicates(&mut self, lemmas: &Lemmas) {
        let used = lemmas.of_frame(1).flat_map(|(cube, _)| cube);
        self.predicates.clear();
        self.predicates
            .extend(used.chain(&self.permanent).copied().map(positive));
        let Queries { system, atoms, .. } = &mut self.queries;
        let terms = &mut system.terms;
        let supports =
            (self.predicates.iter()).map(|&one| self.supports.of(terms, atoms.term(one)));
        let counts = supports.flat_map(|support| support.to_vec()).counts();
        for (variable, count) in counts.into_iter().sorted() {
            if let Sort::BitVector(width) = terms.sort(variable)
                && count > self.options.visibility_threshold
                && self.visible.insert(variable)
            {
                for position in 0..width {
                    let bit = terms.bit(variable, position);
                    self.permanent.push(atoms.literal(terms, bit));
                }
            }
        }
        self.predicates.extend(&self.permanent);
        (self.job.board).note_abstraction(self.visible.len(), self.predicates.len());
    }
}

fn positive(literal: Literal) -> Literal {
    Literal::positive(literal.variable())
}

impl Domain for Predicates<'_> {
    /// A trace is found again by BMC, so nothing is kept.
    type Choices = ();

    const RETRIES: bool = false;
    const BLOCKS_OBSTACLES: bool = false;

    fn meets_initial(&mut self, cube: &[Literal]) -> Result<bool, Stopped> {
        Ok(self.queries.separate_from_initial(cube)?.is_none())
    }

    fn can_violate(
        &mut self,
        lemmas: &Lemmas,
        frame: usize,
        property: usize,
    ) -> Result<bool, Stopped> {
        let bad = self.bad(property);
        self.queries.solve(lemmas, frame, false, &[bad], None)
    }

    fn block(
        &mut self,
        lemmas: &Lemmas,
        frame: usize,
        _: &[Literal],
        ordered: &[Literal],
        from_outside: bool,
    ) -> Result<Option<Cube>, Stopped> {
        let queries = &mut self.queries;
        let targets: Vec<Term> = ordered.iter().map(|&one| queries.next_of(one)).collect();
        let outside = from_outside.then(|| queries.clause(ordered));
        if queries.solve(lemmas, frame, true, &targets, outside)? {
            return Ok(None);
        }
        let used = ordered.iter().zip(targets);
        let used = used.filter(|&(_, target)| queries.steps.is_in_core(target));
        let mut core: Cube = used.map(|(&literal, _)| literal).collect();
        if queries.separate_from_initial(&core)?.is_none() {
            let separating = queries.separate_from_initial(ordered)?;
            core.extend(separating.expect("only cubes outside the initial states are blocked"));
        }
        Ok(Some(core.into_iter().sorted().dedup().collect()))
    }

    fn lift(&mut self, _: usize, target: Target) -> Result<State<()>, Stopped> {
        let mut goals = self.queries.system.constraints.clone();
        match target {
            Target::Violation(property) => goals.push(self.bad(property)),
            Target::Successor(cube) => {
                goals.extend(&self.queries.system.guards);
                goals.extend(cube.iter().map(|&one| self.queries.next_of(one)));
            }
        }
        let Queries {
            system,
            atoms,
            steps,
            opaque,
            ..
        } = &mut self.queries;
        let (model, supports) = (Valuation::new(steps, opaque), &mut self.supports);
        let implicant = &mut Implicant::new(&mut system.terms, &mut self.forms, model);
        goals
            .into_iter()
            .try_for_each(|goal| implicant.explain(goal))?;
        Projection {
            implicant,
            supports,
        }
        .keep(|variable| self.states.contains(&variable))?;

        let (mut literals, mut read) = (Vec::new(), FxHashSet::<Term>::default());
        for literal in std::mem::take(&mut implicant.literals) {
            let support = supports.of(implicant.terms, literal);
            read.extend(support.iter());
            let is_flag =
                matches!(support[..], [only] if implicant.terms.sort(only).width() == Some(1));
            if is_flag || self.is_refining {
                literals.extend(atoms.literals(implicant.terms, implicant.forms, literal));
            }
        }
        for &predicate in self.predicates.iter().filter(|_| !self.is_refining) {
            let term = atoms.term(predicate);
            let support = supports.of(implicant.terms, term);
            if support.is_empty() || support.iter().any(|one| read.contains(one)) {
                literals.push(predicate ^ !implicant.holds(term)?);
            }
        }
        Ok(State {
            cube: atoms.cube(literals),
            choices: (),
        })
    }

    fn widen(frames: &mut Frames<Self>, level: usize, cube: Cube) -> Result<Cube, Stopped> {
        match frames.domain.options.widens {
            true => widening::widen(frames, level, cube),
            false => Ok(cube),
        }
    }

    fn review(&mut self, lemmas: &Lemmas, is_cleared: bool) -> Sequel {
        if !is_cleared || !self.is_refining || self.options.is_exact {
            return Sequel::Continue;
        }
        self.adopt_predicates(lemmas);
        self.is_refining = false;
        Sequel::Refined
    }

    fn reach_initial(&mut self, chain: &[&State<()>], property: usize) -> Result<Sequel, Stopped> {
        if !std::mem::replace(&mut self.is_refining, true) {
            self.job.board.count_refinement();
            return Ok(Sequel::Refined);
        }
        let is_real = self.bounded.refutes(property, chain.len() - 1)?;
        match is_real {
            _ if self.bounded.opaque != self.queries.opaque => Ok(Sequel::Suspended),
            true => Ok(Sequel::Continue),
            // Projection had to drop a literal, and no predicate can bring it back.
            false => Err(Stopped),
        }
    }

    fn exchange(&mut self, _: &[Cube]) -> Vec<Cube> {
        Vec::new()
    }

    fn prove(&mut self, lemmas: &Lemmas, properties: Vec<usize>) {
        let count = self.predicates.len();
        self.job.board.note_abstraction(self.visible.len(), count);
        self.job.prove(properties, || {
            let clauses = lemmas
                .of_frame(FOREVER)
                .map(|(cube, _)| self.queries.clause(cube));
            WordCertificate {
                invariant: clauses.chain(self.facts.iter().copied()).collect(),
                extension: self.extension.clone(),
                opaque: self.queries.opaque.clone(),
                ..WordCertificate::new(self.queries.system.terms.clone())
            }
        });
    }
}
