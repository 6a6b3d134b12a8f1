//! The lemmas of the frames, each kept as the cube that it blocks.
//!
//! Invariant: a lemma is stored once, at the highest level at which it is known, and no lemma
//! subsumes one at its own level or below. Every change is logged, so a solver can catch up when it
//! is next used, and the many low frames of a deep search cost nothing.
//!
//! Eén, Mishchenko and Brayton, "Efficient Implementation of Property Directed Reachability", 2011.

use std::cell::Cell;
use std::ops::RangeInclusive;
use std::rc::Rc;

use super::Cube;
use crate::sat::Literal;

/// The level of lemmas that hold in every reachable state.
pub const FOREVER: usize = usize::MAX;

pub struct Blocked {
    pub cube: Cube,
    is_subsumed: Cell<bool>,
}

#[derive(Clone)]
pub(super) struct Lemma {
    /// A bit for each literal, so that most subset tests end at once.
    signature: u64,
    blocked: Rc<Blocked>,
    /// The version of its frame when pushing it last failed.
    pub stuck_at: Option<usize>,
}

impl Lemma {
    pub fn new(cube: Cube) -> Self {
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
    pub fn cube(&self) -> &[Literal] {
        &self.blocked.cube
    }

    pub fn is_subsumed(&self) -> bool {
        self.blocked.is_subsumed.get()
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

#[derive(Default)]
pub(super) struct Level {
    pub lemmas: Vec<Lemma>,
    /// Grows whenever the frame gets stronger.
    pub version: usize,
}

#[derive(Default)]
pub struct Lemmas {
    /// Level 0 is the initial states, and has no lemmas.
    levels: Vec<Level>,
    forever: Level,
    /// Each lemma, with the frames to which it was new.
    log: Vec<(Rc<Blocked>, RangeInclusive<usize>)>,
}

impl Lemmas {
    pub fn top(&self) -> usize {
        self.levels.len() - 1
    }

    pub fn log_length(&self) -> usize {
        self.log.len()
    }

    /// The lemmas logged after the first `seen` that still matter, with the frames that gained them.
    pub fn since(&self, seen: usize) -> impl Iterator<Item = (&[Literal], &RangeInclusive<usize>)> {
        let live = self.log[seen..].iter();
        live.filter(|(blocked, _)| !blocked.is_subsumed.get())
            .map(|(blocked, levels)| (&blocked.cube[..], levels))
    }

    /// The lemmas of `frame`, each with its level.
    pub fn of_frame(&self, frame: usize) -> impl Iterator<Item = (&[Literal], usize)> {
        self.levels_from(frame)
            .flat_map(|(level, held)| held.lemmas.iter().map(move |one| (one.cube(), level)))
    }

    pub fn count(&self, frame: usize) -> usize {
        let levels = self.levels_from(frame);
        levels.map(|(_, held)| held.lemmas.len()).sum()
    }

    fn levels_from(&self, frame: usize) -> impl Iterator<Item = (usize, &Level)> {
        let finite = self.levels.iter().enumerate().skip(frame);
        finite.chain([(FOREVER, &self.forever)])
    }

    pub(super) fn add_level(&mut self) {
        self.levels.push(Level::default());
    }

    pub(super) fn level(&mut self, level: usize) -> &mut Level {
        self.levels.get_mut(level).unwrap_or(&mut self.forever)
    }

    /// The highest level, from `lowest` up, with a lemma that subsumes `cube`.
    pub(super) fn blocking_level(&self, lowest: usize, cube: &[Literal]) -> Option<usize> {
        let signature = signature(cube);
        let blocks = |held: &Level| held.lemmas.iter().any(|one| one.subsumes(cube, signature));
        if blocks(&self.forever) {
            return Some(FOREVER);
        }
        (lowest..self.levels.len())
            .rev()
            .find(|&level| blocks(&self.levels[level]))
    }

    /// Blocks `cube` at `level` and below.
    pub fn add(&mut self, level: usize, cube: Cube) {
        if self.blocking_level(level, &cube).is_none() {
            self.place(Lemma::new(cube), level);
        }
    }

    /// Level `empty` has no lemma, so those above it hold for good. Returns them.
    pub(super) fn settle_above(&mut self, empty: usize) -> Vec<Cube> {
        let levels = self.levels[empty..].iter_mut();
        let lemmas: Vec<Lemma> = levels
            .flat_map(|held| std::mem::take(&mut held.lemmas))
            .collect();
        let cubes = lemmas.iter().map(|lemma| lemma.cube().to_vec()).collect();
        let entry = |lemma: &Lemma| (lemma.blocked.clone(), empty + 1..=FOREVER);
        self.log.extend(lemmas.iter().map(entry));
        self.forever.lemmas.extend(lemmas);
        self.forever.version += 1;
        cubes
    }

    /// Stores a lemma at level `highest`, in place of those that it subsumes there and below.
    pub(super) fn place(&mut self, mut lemma: Lemma, highest: usize) {
        let mut lowest = 1;
        let forever = (highest == FOREVER).then_some((FOREVER, &mut self.forever));
        let finite = self
            .levels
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
        self.level(highest).lemmas.push(lemma);
    }
}
