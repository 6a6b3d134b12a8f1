//! The frames: lemmas, each kept as the cube that it blocks, and one solver for each frame.
//!
//! Invariant: a lemma is stored once, at the highest level at which it is known, and no lemma
//! subsumes one at its own level or below. A solver catches up with new lemmas when it is next
//! used, so the many low frames of a deep search cost nothing.
//!
//! Eén, Mishchenko and Brayton, "Efficient Implementation of Property Directed Reachability", 2011.

use std::cell::Cell;
use std::ops::RangeInclusive;
use std::rc::Rc;

use super::generalise::Ordering;
use super::witnesses::Witnesses;
use super::{Cube, Transition};
use crate::control::Stopped;
use crate::sat::{Literal, Solver};
use crate::symbolic::Job;

/// The level of lemmas that hold in every reachable state.
const FOREVER: usize = usize::MAX;
/// Solver calls are counted on the board this many at a time.
const CALL_BATCH: u64 = 256;

struct Blocked {
    cube: Cube,
    is_subsumed: Cell<bool>,
}

#[derive(Clone)]
struct Lemma {
    /// A bit for each literal, so that most subset tests end at once.
    signature: u64,
    blocked: Rc<Blocked>,
    /// The version of its frame when pushing it last failed.
    stuck_at: Option<usize>,
}

impl Lemma {
    fn new(cube: Cube) -> Self {
        Self {
            signature: signature(&cube),
            blocked: Rc::new(Blocked {
                cube,
                is_subsumed: Cell::new(false),
            }),
            stuck_at: None,
        }
    }

    #[inline]
    fn cube(&self) -> &[Literal] {
        &self.blocked.cube
    }

    #[inline]
    fn subsumes(&self, cube: &[Literal], signature: u64) -> bool {
        self.signature & !signature == 0 && is_subset(self.cube(), cube)
    }
}

fn signature(cube: &[Literal]) -> u64 {
    let bit = |literal: &Literal| 1 << ((literal.index() as u32).wrapping_mul(0x9e37_79b1) >> 26);
    cube.iter().map(bit).fold(0, |all, one: u64| all | one)
}

fn is_subset(small: &[Literal], large: &[Literal]) -> bool {
    let mut rest = large.iter();
    small.len() <= large.len()
        && small
            .iter()
            .all(|one| rest.find(|other| *other >= one) == Some(one))
}

/// The frame whose steps must keep to a lemma of this level.
fn below(level: usize) -> usize {
    if level == FOREVER { FOREVER } else { level - 1 }
}

struct Frame {
    lemmas: Vec<Lemma>,
    solver: Solver,
    witnesses: Witnesses,
    /// How much of the log the solver has seen.
    seen: usize,
    /// Grows whenever the frame gets stronger.
    version: usize,
}

pub(super) struct Frames<'a> {
    transition: &'a Transition,
    job: &'a Job<'a>,
    /// Frame 0 is the initial states.
    frames: Vec<Frame>,
    forever: Frame,
    /// Each lemma, with the frames to which it was new.
    log: Vec<(Rc<Blocked>, RangeInclusive<usize>)>,
    has_converged: bool,
    uncounted_calls: u64,
    assumptions: Vec<Literal>,
    clause: Vec<Literal>,
}

impl<'a> Frames<'a> {
    pub fn new(transition: &'a Transition, job: &'a Job) -> Self {
        let mut solver = Solver::new(transition.encoding.formula.clone(), job.control.clone());
        transition
            .constraints
            .iter()
            .for_each(|&one| solver.add_clause(&[one]));
        let mut frames = Self {
            transition,
            job,
            frames: Vec::new(),
            forever: Frame {
                lemmas: Vec::new(),
                solver,
                witnesses: Witnesses::new(transition),
                seen: 0,
                version: 0,
            },
            log: Vec::new(),
            has_converged: false,
            uncounted_calls: 0,
            assumptions: Vec::new(),
            clause: Vec::new(),
        };
        frames.extend();
        transition
            .initial
            .iter()
            .for_each(|&one| frames.frames[0].solver.add_clause(&[one]));
        frames
    }

    pub fn top(&self) -> usize {
        self.frames.len() - 1
    }

    pub fn has_converged(&self) -> bool {
        self.has_converged
    }

    pub fn extend(&mut self) {
        self.catch_up(FOREVER);
        self.frames.push(Frame {
            lemmas: Vec::new(),
            solver: self.forever.solver.clone(),
            witnesses: Witnesses::new(self.transition),
            seen: self.log.len(),
            version: 0,
        });
    }

    /// The solver that answered the last query about this frame.
    pub fn solver(&mut self, frame: usize) -> &mut Solver {
        &mut self.frame(frame).solver
    }

    /// Whether `literal` holds in some state of `frame`, or of the invariants if there is none.
    pub fn can_hold(&mut self, frame: Option<usize>, literal: Literal) -> Result<bool, Stopped> {
        self.assumptions.clear();
        self.assumptions.push(literal);
        self.clause.clear();
        self.job
            .count_calls(std::mem::take(&mut self.uncounted_calls));
        self.solve(frame.unwrap_or(FOREVER))
    }

    /// If no step from frame `level - 1` enters `cube`: a part of the cube of which that is true
    /// as well, and which still excludes the initial states. With `from_outside`, only steps from
    /// outside the cube count.
    pub fn block(
        &mut self,
        level: usize,
        cube: &[Literal],
        ordering: &Ordering,
        from_outside: bool,
    ) -> Result<Option<Cube>, Stopped> {
        let transition = self.transition;
        let frame = below(level);
        self.clause.clear();
        if from_outside {
            self.clause.extend(cube.iter().map(|&one| !one));
        }
        self.assumptions.clear();
        self.assumptions.extend_from_slice(cube);
        ordering.most_useful_first(&mut self.assumptions);
        let separating = self
            .assumptions
            .iter()
            .copied()
            .find(|&one| transition.is_false_initially(one));
        self.assumptions
            .iter_mut()
            .for_each(|one| *one = transition.next(*one));
        if self.solve(frame)? {
            return Ok(None);
        }
        let solver = self.solver(frame);
        let mut core: Cube = cube
            .iter()
            .copied()
            .filter(|&one| solver.is_in_core(transition.next(one)))
            .collect();
        if transition.meets_initial(&core) {
            core.push(separating.expect("only cubes outside the initial states are blocked"));
            core.sort_unstable();
        }
        Ok(Some(core))
    }

    /// Whether a step from frame `level - 1` into `cube`, from outside it, is remembered.
    pub fn recalls_step(&mut self, level: usize, cube: &[Literal], must_be_stubborn: bool) -> bool {
        let transition = self.transition;
        self.catch_up(below(level));
        self.frame(below(level))
            .witnesses
            .enter(transition, cube, must_be_stubborn)
    }

    /// Notes that the state last found in `frame` could not be blocked.
    pub fn mark_stubborn(&mut self, frame: usize) {
        self.frame(frame).witnesses.mark_last_stubborn();
    }

    /// The highest level, from `lowest` up, with a lemma that subsumes `cube`.
    pub fn blocking_level(&self, lowest: usize, cube: &[Literal]) -> Option<usize> {
        let signature = signature(cube);
        let blocks = |frame: &Frame| frame.lemmas.iter().any(|one| one.subsumes(cube, signature));
        if blocks(&self.forever) {
            return Some(FOREVER);
        }
        (lowest..self.frames.len())
            .rev()
            .find(|&level| blocks(&self.frames[level]))
    }

    /// Blocks `cube` at `level` and below.
    pub fn add(&mut self, level: usize, cube: Cube) {
        if self.blocking_level(level, &cube).is_none() {
            self.place(Lemma::new(cube), level);
        }
    }

    /// Blocks `cube` for good.
    pub fn import(&mut self, cube: Cube) {
        self.add(FOREVER, cube);
    }

    /// Pushes every lemma as far as it goes, and returns those newly known to hold for good.
    pub fn propagate(&mut self, ordering: &Ordering) -> Result<Vec<Cube>, Stopped> {
        let top = self.top();
        self.has_converged = false;
        for level in 1..top {
            self.push_from(level, level + 1, ordering)?;
            if self.frames[level].lemmas.is_empty() {
                // Two frames are equal, so everything above them is inductive.
                self.has_converged = true;
                let frames = self.frames[level..].iter_mut();
                let lemmas: Vec<Lemma> = frames
                    .flat_map(|frame| std::mem::take(&mut frame.lemmas))
                    .collect();
                let cubes = lemmas.iter().map(|lemma| lemma.cube().to_vec()).collect();
                self.log.extend(
                    lemmas
                        .iter()
                        .map(|lemma| (lemma.blocked.clone(), level + 1..=FOREVER)),
                );
                self.forever.lemmas.extend(lemmas);
                self.forever.version += 1;
                return Ok(cubes);
            }
        }
        self.push_from(top, FOREVER, ordering)
    }

    /// Moves the lemmas of level `from` that also hold at `to`, and returns them.
    fn push_from(
        &mut self,
        from: usize,
        to: usize,
        ordering: &Ordering,
    ) -> Result<Vec<Cube>, Stopped> {
        let mut lemmas = self.frames[from].lemmas.clone();
        lemmas.sort_by_key(|lemma| lemma.cube().len());
        let mut moved = Vec::new();
        let version = self.frame(below(to)).version;
        for lemma in lemmas {
            if lemma.blocked.is_subsumed.get()
                || lemma.stuck_at == Some(version)
                || self.recalls_step(to, lemma.cube(), false)
            {
                continue;
            }
            let Some(core) = self.block(to, lemma.cube(), ordering, to == FOREVER)? else {
                continue;
            };
            moved.extend((to == FOREVER).then(|| core.clone()));
            self.place(Lemma::new(core), to);
        }
        if to != FOREVER {
            self.frames[from]
                .lemmas
                .iter_mut()
                .for_each(|lemma| lemma.stuck_at = Some(version));
        }
        Ok(moved)
    }

    /// Stores a lemma at level `highest`, in place of those that it subsumes there and below.
    fn place(&mut self, mut lemma: Lemma, highest: usize) {
        let mut lowest = 1;
        let forever = (highest == FOREVER).then_some((FOREVER, &mut self.forever));
        let finite = self
            .frames
            .iter_mut()
            .enumerate()
            .take(highest.saturating_add(1))
            .skip(lowest);
        for (level, frame) in forever.into_iter().chain(finite.rev()) {
            let mut same = None;
            for other in frame
                .lemmas
                .extract_if(.., |other| lemma.subsumes(other.cube(), other.signature))
            {
                if other.cube().len() == lemma.cube().len() {
                    same = Some(other.blocked);
                } else {
                    other.blocked.is_subsumed.set(true);
                }
            }
            if let Some(blocked) = same {
                // The frames from here down have it already.
                (lemma.blocked, lowest) = (blocked, level.saturating_add(1));
                break;
            }
            frame.version += 1;
        }
        self.log.push((lemma.blocked.clone(), lowest..=highest));
        self.frame(highest).lemmas.push(lemma);
    }

    fn frame(&mut self, level: usize) -> &mut Frame {
        self.frames.get_mut(level).unwrap_or(&mut self.forever)
    }

    fn solve(&mut self, level: usize) -> Result<bool, Stopped> {
        self.catch_up(level);
        self.uncounted_calls += 1;
        if self.uncounted_calls == CALL_BATCH {
            self.job
                .count_calls(std::mem::take(&mut self.uncounted_calls));
        }
        let frame = self.frames.get_mut(level).unwrap_or(&mut self.forever);
        let is_satisfiable = frame.solver.solve(&self.assumptions, &self.clause)?;
        if is_satisfiable {
            frame.witnesses.record(self.transition, &frame.solver);
        }
        Ok(is_satisfiable)
    }

    /// Gives a solver the lemmas that it lacks, and rids it of subsumed ones once they abound.
    fn catch_up(&mut self, level: usize) {
        let (log_length, frame) = (self.log.len(), self.frame(level));
        let seen = std::mem::replace(&mut frame.seen, log_length);
        if seen == log_length || level == 0 {
            return;
        }
        let held = frame.solver.added_count();
        let frames = || self.frames.iter().skip(level).chain([&self.forever]);
        let live = frames().map(|frame| frame.lemmas.len()).sum::<usize>()
            + self.transition.constraints.len();
        let starts_over = held > live + live / 2 + self.transition.variable_count() / 64 + 32;
        let lemmas: Vec<Rc<Blocked>> = if starts_over {
            frames()
                .flat_map(|frame| &frame.lemmas)
                .map(|lemma| lemma.blocked.clone())
                .collect()
        } else {
            let new = self.log[seen..].iter();
            let new = new
                .filter(|(blocked, levels)| levels.contains(&level) && !blocked.is_subsumed.get());
            new.map(|(blocked, _)| blocked.clone()).collect()
        };
        let (
            transition,
            Frame {
                solver, witnesses, ..
            },
        ) = (self.transition, self.frame(level));
        if starts_over {
            solver.drop_added_clauses();
            transition
                .constraints
                .iter()
                .for_each(|&one| solver.add_clause(&[one]));
        }
        let mut clause = Vec::new();
        for blocked in lemmas {
            clause.clear();
            clause.extend(blocked.cube.iter().map(|&one| !one));
            solver.add_clause(&clause);
            witnesses.exclude(transition, &blocked.cube);
        }
    }
}
