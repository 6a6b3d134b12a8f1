//! Finite runs of a system, as in a BTOR2 witness but with every state spelled out.
//!
//! Values are in the order of the system's states and inputs.

use crate::Value;

/// A run, from step 0. A counterexample of depth `k` has `k + 1` steps.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    pub steps: Vec<Step>,
}

/// The value of every state variable and input at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Step {
    pub states: Vec<Value>,
    pub inputs: Vec<Value>,
}
