//! Drives the user's own simulator: a line of JSON for each test, and a line back with its coverage.
//!
//! Invariant: an answer counts whole or not at all. A crash, a hang or a garbled answer is an
//! incident, which says nothing of the design; a failure needs the simulator's own word, or a trace
//! that is of this test and breaks the memory model.

mod player;
mod process;
mod trace;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

pub use player::play;
pub use process::{Conversation, Partner, Silence};

use super::races::Predecessors;
use super::{Error, Evidence, Failing, Finding, Outcome, Plan, Trouble};
use crate::coherence::consistency::Model;
use crate::coherence::simulator::Delays;
use crate::coherence::test::{Operation, Test};
use crate::control::lock;

/// The version of the exchange.
const VERSION: u64 = 1;

/// How to run the user's simulator.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub command: String,
    /// The sets of its last-level cache, for which `k` chooses addresses.
    pub sets: u32,
    pub model: Model,
    /// How long a test may take. It is no part of what a resumed campaign must repeat.
    #[serde(skip)]
    pub patience: Duration,
}

/// The user's simulator, with a process for each test that runs at once.
pub struct External {
    settings: Settings,
    partner: Partner,
    idle: Mutex<Vec<Conversation>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Answer {
    id: u32,
    coverage: Hits,
    trace: Option<String>,
    failure: Option<String>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "`coverage` must be a list of names, or an object of counts"
)]
enum Hits {
    Names(Vec<String>),
    Counts(BTreeMap<String, u64>),
}

/// The kind of a failure, and its description.
type Complaint = (&'static str, String);

/// The seed is cut to 31 bits, which every language and simulator holds exactly.
fn request(test: &Test, delays: Delays, seed: u64) -> (u32, String) {
    let id = (seed & i32::MAX as u64) as u32;
    let mut threads = vec![Vec::new(); test.threads.len()];
    for ((thread, operation), value) in test.operations().zip(1_u64..) {
        let address = |variable| test.addresses[usize::from(variable)];
        threads[thread].push(match operation {
            Operation::Load(variable) => json!(["load", address(variable)]),
            Operation::Store(variable) => json!(["store", address(variable), value]),
            Operation::Atomic(variable) => json!(["atomic", address(variable), value]),
            Operation::Fence => json!(["fence"]),
        });
    }
    let line = json!({
        "version": VERSION, "id": id, "seed": id, "delays": delays, "threads": threads,
    });
    (id, line.to_string())
}

impl External {
    pub(super) fn new(settings: &Settings) -> Result<Self, Error> {
        Ok(External {
            partner: Partner::new(&settings.command, settings.patience)?,
            settings: settings.clone(),
            idle: Mutex::default(),
        })
    }

    pub fn command(&self) -> &str {
        &self.settings.command
    }

    pub(super) fn shut_down(&self) {
        let idle = std::mem::take(&mut *lock(&self.idle));
        drop(idle);
        self.partner.shut_down();
    }

    pub(super) fn run(&self, campaign: &super::Settings, plan: &Plan) -> Outcome {
        let test = plan.test(campaign.cores, self.settings.sets);
        let accesses = test.operations().filter(|one| one.1 != Operation::Fence);
        let accesses = accesses.count() as u64;
        let mut outcome = Outcome::default();
        let mut predecessors = Predecessors::new(&test);
        for seed in plan.seeds() {
            let (id, line) = request(&test, plan.machine(&campaign.machine).delays, seed);
            let failing = |kind: &str, description| {
                let finding = Finding {
                    length: test.length(),
                    kind: kind.to_owned(),
                    description,
                    ..Finding::default()
                };
                let evidence = Evidence::Request(line.clone());
                Box::new(Failing { finding, evidence })
            };
            outcome.operations += accesses;
            outcome.trouble = match self.execute(id, &line, &test, &mut predecessors) {
                Ok((hits, failure)) => {
                    match hits {
                        Hits::Names(names) => (outcome.named).extend(names.into_iter().zip(ones())),
                        Hits::Counts(counts) => outcome.named.extend(counts),
                    }
                    failure.map(|(kind, text)| Trouble::Failure(failing(kind, text)))
                }
                Err(cause) => Some(Trouble::Incident(failing(cause.kind(), cause.to_string()))),
            };
            if outcome.trouble.is_some() {
                break;
            }
        }
        if plan.choice.executions > 1 {
            outcome.racy = predecessors.racy_variables(&test);
        }
        outcome
    }

    /// The coverage of one execution, and its failure, if any.
    fn execute(
        &self,
        id: u32,
        line: &str,
        test: &Test,
        predecessors: &mut Predecessors,
    ) -> Result<(Hits, Option<Complaint>), Silence> {
        let (conversation, answer) = self.ask(line)?;
        if answer.id != id {
            let cause = format!("its `id` is {}, not {id}", answer.id);
            return Err(Silence::Garbled(cause));
        }
        let failure = match (answer.failure, answer.trace) {
            (Some(description), _) => Some(("simulator", description)),
            (None, Some(text)) => match trace::judge(&text, test, self.settings.model) {
                Ok(trace::Verdict::Allowed(values)) => {
                    predecessors.add_reads(test, &values);
                    None
                }
                Ok(trace::Verdict::Forbidden(description)) => Some(("consistency", description)),
                Err(cause) => return Err(Silence::Garbled(cause)),
            },
            (None, None) => None,
        };
        lock(&self.idle).push(conversation);
        Ok((answer.coverage, failure))
    }

    /// A simulator may end after each answer; then the next test starts it anew.
    fn ask(&self, line: &str) -> Result<(Conversation, Answer), Silence> {
        let idle = lock(&self.idle).pop();
        if let Some(mut conversation) = idle {
            match conversation.ask(line) {
                Err(Silence::Crash(_)) if conversation.has_finished() => {}
                answer => return Ok((conversation, answer?)),
            }
        }
        let mut conversation = self.partner.start()?;
        let answer = conversation.ask(line)?;
        Ok((conversation, answer))
    }
}

fn ones() -> impl Iterator<Item = u64> {
    std::iter::repeat(1)
}
