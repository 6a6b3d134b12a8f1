//! From the user's files to the one plain text that Yosys reads (IEEE 1800-2017).
//!
//! Yosys sees no file name, macro, comment, label, `bind` or temporal operator. Every token keeps
//! its place, and every assertion in the text is accounted for as a [`Site`].

mod declarations;
mod dialect;
mod growth;
mod hazards;
mod hierarchy;
mod indices;
mod lexer;
mod listing;
mod lower;
mod outline;
mod preprocess;
mod sampled;
mod signatures;
mod tokens;
mod walker;
mod widths;

pub use lexer::{Kind, Token};
pub use listing::Listing;
pub use lower::{Lowered, Probe, Site, lower};
pub use outline::{Declaration, Verb};
pub use tokens::{closing, fill, outermost, spell, split, ungrouped};
