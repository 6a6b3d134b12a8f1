//! Small random models, and an oracle for them, for differential testing (McKeeman, 1998).
//!
//! The same seed and size always give the same model. Sizes run from 0 to [`MAX_SIZE`], and larger
//! ones count as that; a test shrinks a failure by lowering the size.

mod expressions;
mod relations;
mod search;
mod systems;

pub use expressions::Generator;
pub use relations::{RelationalVmt, relational_vmt};
pub use search::{assignments, brute_force};
pub use systems::{boolean_system, system};

/// The size of the largest models, which is their number of state bits.
pub const MAX_SIZE: usize = 7;
