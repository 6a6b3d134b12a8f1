//! The product as a stranger meets it: its manual, and what happens when things go wrong around it.

#[path = "../common/mod.rs"]
pub mod common;
mod manual;
mod mishaps;
