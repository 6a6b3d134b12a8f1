//! The result of closure as it is printed, stored and drawn, and the files of its tests.
//!
//! Invariant: a pair is `covered` exactly if the campaign's summary says so, so the five counts add
//! up to its total even when a limit has cut the campaign short.

use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{Ledger, Proof};
use crate::campaign::store::Store;
use crate::campaign::summary::FailingTest;
use crate::campaign::{Error, Finding, Summary};
use crate::closure::{Bound, Outcome};
use crate::coherence::saved::SavedTest;

/// The tests go into this folder within the campaign's.
const FOLDER: &str = "tests";

/// What `--close` adds to the summary of a campaign.
#[derive(Clone, Debug, Serialize)]
pub struct Account {
    pub directed: usize,
    pub unreachable: usize,
    pub unreachable_in_small: usize,
    pub undecided: usize,
    pub closure: Details,
}

#[derive(Clone, Debug, Serialize)]
pub struct Details {
    /// By pair.
    pub points: Vec<Point>,
    pub proofs: Vec<Proof>,
    /// The pairs that a test met though they were proved unreachable.
    pub contradictions: Vec<String>,
}

/// How one pair has ended.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Point {
    /// Its controller, state and event.
    pub name: String,
    pub outcome: &'static str,
    /// The file of its test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
    /// The same, from the campaign's folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    /// What replays a directed test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// What each core does in a directed test.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub program: Vec<String>,
    /// Indexes [`Details::proofs`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bound: Option<Bound>,
    /// The bound in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// Where the tests are saved.
pub struct Archive {
    store: Store,
    written: FxHashSet<usize>,
}

impl Archive {
    /// For the campaign in this folder.
    pub fn new(folder: &Path) -> Self {
        Archive {
            store: Store::new(&folder.join(FOLDER)),
            written: FxHashSet::default(),
        }
    }

    /// Saves a test of the ledger unless that has been done, and points to it.
    fn save(&mut self, number: usize, test: &SavedTest, point: &mut Point) -> Result<(), Error> {
        let stem = test.direction.as_ref().map_or("random", |_| "directed");
        let name = format!("{stem}-{}.json", number + 1);
        if self.written.insert(number) {
            self.store.write_json(&name, test)?;
        }
        let listed = FailingTest {
            file: self.store.path(&name).display().to_string(),
            simulator: None,
            finding: Finding::default(),
        };
        point.command = test.direction.as_ref().map(|_| listed.replay_command());
        (point.test, point.link) = (Some(listed.file), Some(format!("{FOLDER}/{name}")));
        Ok(())
    }
}

impl Account {
    /// The summary must be no older than the ledger.
    pub fn new(
        summary: &Summary,
        ledger: &Ledger,
        mut archive: Option<&mut Archive>,
    ) -> Result<Self, Error> {
        let pairs = (summary.controllers.iter())
            .flat_map(|one| one.pairs.iter().map(move |pair| (one, pair)));
        let (mut points, mut contradictions, mut proofs) = (Vec::new(), Vec::new(), Vec::new());
        for (number, (controller, pair)) in pairs.enumerate() {
            let mut point = Point {
                name: [&controller.name, &pair.state, &pair.event]
                    .iter()
                    .join(" "),
                outcome: "covered",
                ..Point::default()
            };
            let outcome = ledger.outcomes[number];
            let is_dead = matches!(outcome, Outcome::Unreachable(_));
            if ledger.contradictions.contains(&number) || is_dead && pair.hits > 0 {
                contradictions.push(point.name.clone());
            }
            if pair.hits == 0 || matches!(outcome, Outcome::Covered(_)) {
                point.outcome = outcome.name();
                point.bound = outcome.is_open().then_some(ledger.bounds[number]);
                point.reason = point.bound.map(|bound| bound.to_string());
                point.proof = outcome.proof().map(|proof| {
                    proofs.extend((!proofs.contains(&proof)).then_some(proof));
                    proofs.iter().take_while(|&&other| other != proof).count()
                });
                if let Outcome::Directed(test) = outcome {
                    point.program = program(&ledger.tests[test]);
                }
                if let (Some(test), Some(archive)) = (outcome.test(), &mut archive) {
                    archive.save(test, &ledger.tests[test], &mut point)?;
                }
            }
            points.push(point);
        }
        let count = |outcome: Outcome| {
            points
                .iter()
                .filter(|one| one.outcome == outcome.name())
                .count()
        };
        Ok(Account {
            directed: count(Outcome::Directed(0)),
            unreachable: count(Outcome::Unreachable(0)),
            unreachable_in_small: count(Outcome::UnreachableInSmall(0)),
            undecided: count(Outcome::Undecided),
            closure: Details {
                points,
                proofs: proofs
                    .iter()
                    .map(|&one| ledger.proofs[one].clone())
                    .collect(),
                contradictions,
            },
        })
    }
}

fn program(saved: &SavedTest) -> Vec<String> {
    let threads = saved.test.threads.iter().enumerate();
    let busy = threads.filter(|(_, thread)| !thread.is_empty());
    busy.map(|(core, thread)| format!("core {core}: {}", thread.iter().join("; ")))
        .collect()
}
