//! What a kind of IC3 has to supply: what its cubes are made of, which solver answers, and what
//! happens when a chain of obligations reaches an initial state.
//!
//! Invariant: a literal keeps its meaning for as long as the frames live. A domain learns of new
//! lemmas from the log in [`Lemmas`], whenever it is about to need them.

use super::{Cube, Frames, Lemmas};
use crate::control::Stopped;
use crate::sat::Literal;

/// What the last satisfiable query asked for.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    Violation(usize),
    /// A step into this cube.
    Successor(&'a [Literal]),
}

/// States that lead to a target, and the choices that take them there.
pub struct State<Choices> {
    pub cube: Cube,
    pub choices: Choices,
}

/// Whether the obligations still stand after a domain has had its say.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sequel {
    Continue,
    /// The abstraction has changed, so the obligations are dropped. The frames stay.
    Refined,
    /// The domain has outgrown its encoding. The search returns with its frames.
    Suspended,
}

pub trait Domain: Sized {
    type Choices;

    /// Whether an obligation, once blocked, is tried again one frame later. Where cubes are
    /// infinitely many, that need not end.
    const RETRIES: bool;
    /// Whether queries are cheap enough to spend on the states that prevent a generalisation.
    const BLOCKS_OBSTACLES: bool;

    /// The lemmas have got a new top frame.
    fn add_frame(&mut self, _lemmas: &Lemmas) {}

    fn meets_initial(&mut self, cube: &[Literal]) -> Result<bool, Stopped>;

    /// Whether some state of `frame` violates `property`.
    fn can_violate(
        &mut self,
        lemmas: &Lemmas,
        frame: usize,
        property: usize,
    ) -> Result<bool, Stopped>;

    /// If no step from `frame` enters `cube`: a part of the cube of which that is true as well,
    /// and which still excludes the initial states. With `from_outside`, only steps from outside
    /// the cube count. `ordered` is the cube with its most useful literals first.
    fn block(
        &mut self,
        lemmas: &Lemmas,
        frame: usize,
        cube: &[Literal],
        ordered: &[Literal],
        from_outside: bool,
    ) -> Result<Option<Cube>, Stopped>;

    /// States like the one just found in `frame`, as many as a further query can show.
    fn lift(&mut self, frame: usize, target: Target) -> Result<State<Self::Choices>, Stopped>;

    /// Like [`Self::lift`], for the case that no further query is worth it.
    fn justify(&mut self, frame: usize, target: Target) -> Result<Cube, Stopped> {
        Ok(self.lift(frame, target)?.cube)
    }

    /// Whether the state just found in `frame` is known to have `literal`.
    fn has(&mut self, _frame: usize, _literal: Literal) -> bool {
        false
    }

    /// Whether a step from `frame` into `cube`, from outside it, is remembered.
    fn recalls_step(
        &mut self,
        _lemmas: &Lemmas,
        _frame: usize,
        _cube: &[Literal],
        _must_be_stubborn: bool,
    ) -> bool {
        false
    }

    /// Notes that the state last found in `frame` could not be blocked.
    fn mark_stubborn(&mut self, _frame: usize) {}

    /// A cube that contains `cube` and is still blocked at `level`, by other means than dropping
    /// literals.
    fn widen(_frames: &mut Frames<Self>, _level: usize, cube: Cube) -> Result<Cube, Stopped> {
        Ok(cube)
    }

    /// Asked after each lemma, and with `is_cleared` once the top frame has no violation left.
    fn review(&mut self, _lemmas: &Lemmas, _is_cleared: bool) -> Sequel {
        Sequel::Continue
    }

    /// `chain` leads from an initial state to a violation of `property`. Reports a run, or refines.
    fn reach_initial(
        &mut self,
        chain: &[&State<Self::Choices>],
        property: usize,
    ) -> Result<Sequel, Stopped>;

    /// Offers cubes that are blocked for good, and returns those that others have offered since.
    fn exchange(&mut self, settled: &[Cube]) -> Vec<Cube>;

    /// The lemmas that hold for good imply `properties`.
    fn prove(&mut self, lemmas: &Lemmas, properties: Vec<usize>);
}
