//! Which proofs to try for the holes of a campaign, cheapest first, and what each one says.
//!
//! Invariant: a pair is `unreachable` only by a scope that covers the campaign's number of cores.

use std::sync::Mutex;

use serde::Serialize;

use super::Ledger;
use crate::coherence::protocol::Protocol;
use crate::coherence::simulator::Machine;
use crate::coherence::slice::{self, Abandoned, OTHER, Scope};
use crate::control::{Control, Stopped, lock};

/// The states that one proof may take in the first round. It grows fourfold with each.
const PROOF_STATES: usize = 30_000;
/// A proof that needs more than this is given up.
const MOST_STATES: usize = 1_500_000;
/// The most cores of a machine that is tried in place of the campaign's.
const SMALL: u8 = 3;

/// Why some pairs cannot be met.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Proof {
    /// None if it holds for any number.
    pub cores: Option<usize>,
    pub method: String,
    pub states: usize,
    /// What it assumed, and checked in every state.
    pub lemmas: Vec<String>,
}

impl std::fmt::Display for Proof {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.cores {
            None => write!(formatter, "for any number of cores"),
            Some(1) => write!(formatter, "for 1 core"),
            Some(cores) => write!(formatter, "for {cores} cores"),
        }
    }
}

pub struct Prover {
    cores: usize,
    /// Those that have neither been finished nor found hopeless, each with its first round.
    scopes: Vec<(Scope, u32)>,
}

fn method(scope: Scope) -> &'static str {
    match scope {
        Scope::OneCore => "every state of one core's controllers, whatever they are sent",
        Scope::Shared => "every state of the shared controllers, whatever they are sent",
        Scope::TwoAndOthers => {
            "every state of the shared controllers and two cores, with an agent for all the others"
        }
        Scope::Exactly(_) => "every state of the whole machine",
    }
}

impl Prover {
    /// The costly scopes wait for a later round, by which searches have taken most reachable pairs.
    pub fn new(cores: usize) -> Self {
        let mut scopes = vec![(Scope::OneCore, 0), (Scope::Shared, 0)];
        if cores <= 2 {
            scopes.push((Scope::Exactly(cores as u8), 0));
        }
        scopes.push((Scope::TwoAndOthers, 2));
        let sizes = (2..OTHER).filter(|&size| match size <= SMALL {
            true => cores > 2 && usize::from(size) <= cores,
            false => usize::from(size) == cores,
        });
        scopes.extend(sizes.map(|size| (Scope::Exactly(size), u32::from(size.min(SMALL)))));
        Prover { cores, scopes }
    }

    pub fn run(
        &mut self,
        protocol: &Protocol,
        machine: &Machine,
        round: u32,
        ledger: &Mutex<Ledger>,
        control: &Control,
    ) -> Result<(), Stopped> {
        let budget = MOST_STATES.min(PROOF_STATES << (2 * round));
        for (scope, first_round) in std::mem::take(&mut self.scopes) {
            let open = lock(ledger).open();
            let attempt = match round >= first_round {
                true => slice::prove(protocol, machine, scope, &open, budget, control),
                false => Err(Abandoned::Budget),
            };
            match attempt {
                Ok(found) => {
                    let cores = match scope {
                        Scope::Exactly(cores) => Some(cores.into()),
                        _ => None,
                    };
                    let proof = Proof {
                        cores,
                        method: method(scope).to_owned(),
                        states: found.states,
                        lemmas: found.lemmas,
                    };
                    let is_full = cores.is_none_or(|cores| cores == self.cores);
                    lock(ledger).add_proof(proof, &found.unreachable, is_full);
                }
                Err(Abandoned::Budget) if budget < MOST_STATES => {
                    self.scopes.push((scope, first_round.max(round + 1)))
                }
                Err(Abandoned::Budget | Abandoned::Hopeless) => {}
                Err(Abandoned::Stopped) => return Err(Stopped),
            }
        }
        Ok(())
    }
}
