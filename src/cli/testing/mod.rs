//! The commands around `verify campaign`, and the options that they share with it.

mod compare;
mod export;
mod merge;
mod metamorphic;
pub mod options;
pub mod results;
mod train;

use super::supervise::undecided;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Compare directors over many seeds
    Compare(Box<compare::Arguments>),
    /// Merge the coverage of several campaigns
    Merge(merge::Arguments),
    /// Train a director's policy
    Train(train::Arguments),
    /// Write a test as a C program that prints an Axe trace
    Export(export::Arguments),
    /// Test a bandit or another learner by metamorphic relations
    Metamorphic(metamorphic::Arguments),
}

pub fn run(command: Command, json: bool) -> miette::Result<u8> {
    match command {
        Command::Compare(arguments) => compare::run(&arguments, json),
        Command::Merge(arguments) => merge::run(&arguments, json),
        Command::Train(arguments) => train::run(&arguments, json),
        Command::Export(arguments) => export::run(arguments, json),
        Command::Metamorphic(arguments) => metamorphic::run(&arguments, json),
    }
}
