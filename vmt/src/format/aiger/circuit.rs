//! The sections of an AIGER 1.9 file, as numbers.
//!
//! This is all that the ASCII and the binary syntax have in common.

/// A literal, with the offset at which to blame it.
#[derive(Clone, Copy)]
pub(super) struct Located {
    pub(super) literal: u32,
    pub(super) offset: usize,
}

pub(super) struct Latch {
    pub(super) current: Located,
    pub(super) next: Located,
    /// Equal to `current` if the latch starts free.
    pub(super) reset: Located,
}

pub(super) struct Gate {
    pub(super) output: Located,
    pub(super) inputs: [u32; 2],
}

#[derive(Default)]
pub(super) struct Circuit {
    pub(super) inputs: Vec<Located>,
    pub(super) latches: Vec<Latch>,
    pub(super) outputs: Vec<Located>,
    pub(super) bad: Vec<Located>,
    pub(super) constraints: Vec<Located>,
    pub(super) justice: Vec<Vec<Located>>,
    pub(super) fairness: Vec<Located>,
    pub(super) gates: Vec<Gate>,
    /// By the letter of a section and a position in it.
    pub(super) symbols: rustc_hash::FxHashMap<(u8, usize), String>,
}
