//! A campaign's folder: its state for resuming, its summary, and its failing tests.
//!
//! Invariant: `state.json` alone is enough to resume, and is replaced in one step, so a kill at any
//! moment leaves a campaign that can go on. Every other file follows from it.

use std::borrow::Cow;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::summary::FailingTest;
use super::{Error, Evidence, Failing, Report, Settings, Summary, Target};
use crate::output::write_atomically;

pub const SUMMARY_FILE: &str = "campaign.json";
pub const PAGE_FILE: &str = "index.html";
pub(super) const STATE_FILE: &str = "state.json";
/// Where the state of a campaign goes when a new one starts in its folder.
const PREVIOUS_STATE_FILE: &str = "state.previous.json";
/// The version of `state.json`.
const STATE_VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct State<'a> {
    version: u64,
    settings: Cow<'a, Settings>,
    fingerprint: u64,
    report: Cow<'a, Report>,
}

/// Reads a JSON file that must have this version. `what` names its format in messages.
pub(super) fn read_versioned<Content: DeserializeOwned>(
    path: &Path,
    what: &str,
    expected: u64,
) -> Result<Content, Error> {
    #[derive(Deserialize)]
    struct Header {
        version: u64,
    }
    let text = fs::read_to_string(path).map_err(Error::reading(path))?;
    let text = text.trim_start_matches('\u{feff}');
    let malformed = |error| Error::content(path, format!("not a {what}: {error}"));
    let Header { version } = serde_json::from_str(text).map_err(malformed)?;
    if version != expected {
        let cause = format!("this is version {version}, but only version {expected} can be read");
        return Err(Error::content(path, cause));
    }
    serde_json::from_str(text).map_err(malformed)
}

/// The fingerprint of the protocol that a summary is about, if its state is beside it.
pub(super) fn fingerprint_beside(summary: &Path) -> Option<u64> {
    #[derive(Deserialize)]
    struct Stamp {
        fingerprint: u64,
    }
    let state = summary.with_file_name(STATE_FILE);
    let stamp: Stamp = read_versioned(&state, "campaign's state", STATE_VERSION).ok()?;
    summary.ends_with(SUMMARY_FILE).then_some(stamp.fingerprint)
}

/// A folder for results. It is made when the first file is written.
pub struct Store {
    folder: PathBuf,
    /// The failures and the incidents that are on disk.
    written: [Vec<FailingTest>; 2],
}

impl Store {
    pub fn new(folder: &Path) -> Self {
        Store {
            folder: folder.to_owned(),
            written: Default::default(),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Makes the folder, so that a bad path is known before any work is done.
    pub fn create(&self) -> Result<(), Error> {
        fs::create_dir_all(&self.folder).map_err(Error::writing(&self.folder))
    }

    pub fn write(
        &self,
        name: &str,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        self.create()?;
        let path = self.path(name);
        write_atomically(&path, write).map_err(Error::writing(&path))
    }

    pub fn write_json(&self, name: &str, content: &impl Serialize) -> Result<(), Error> {
        self.write(name, |out| {
            serde_json::to_writer(&mut *out, content)?;
            writeln!(out)
        })
    }

    /// Writes a file that nothing could make again, keeping any other that had its name.
    pub(super) fn write_keeping(&self, name: &str, content: &[u8]) -> Result<(), Error> {
        if fs::read(self.path(name)).is_ok_and(|old| old != content) {
            self.keep_copy(name)?;
        }
        self.write(name, |out| out.write_all(content))
    }

    /// Copies a JSON file, if there is one, to `STEM.previous-N.json`, unless such a copy exists.
    pub(super) fn keep_copy(&self, name: &str) -> Result<(), Error> {
        let Ok(content) = fs::read(self.path(name)) else {
            return Ok(());
        };
        let stem = name.trim_end_matches(".json");
        let mut names = (1u64..).map(|number| format!("{stem}.previous-{number}.json"));
        let spare = names.find(|it| !fs::read(self.path(it)).is_ok_and(|old| old != content));
        self.write(&spare.expect("some name is free"), |out| {
            out.write_all(&content)
        })
    }

    /// Makes way for a new campaign, keeping the state of the one before, or else its summary.
    pub fn start_over(&self) -> Result<(), Error> {
        self.create()?;
        let previous = self.path(PREVIOUS_STATE_FILE);
        match fs::rename(self.path(STATE_FILE), &previous) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => self.keep_copy(SUMMARY_FILE),
            renamed => renamed.map_err(Error::writing(&previous)),
        }
    }

    /// The stored ledger, if there is one. It is an error if it has other settings. A summary with
    /// no state is run again from the start, which gives the same tests.
    pub fn load(&self, settings: &Settings, target: &Target) -> Result<Option<Report>, Error> {
        self.create()?;
        let (path, summary) = (self.path(STATE_FILE), self.path(SUMMARY_FILE));
        if !path.exists() {
            if summary.exists() {
                let heading = |summary: Summary| {
                    serde_json::json!({
                        "protocol": summary.protocol, "fault": summary.fault,
                        "director": summary.director, "cores": summary.cores,
                        "machine": summary.machine, "seed": summary.seed, "parts": summary.parts,
                    })
                };
                let given = Summary::new(settings, target, &Report::new(target));
                agree(&summary, heading(Summary::read(&summary)?), heading(given))?;
                self.keep_copy(SUMMARY_FILE)?;
            }
            return Ok(None);
        }
        let state: State = read_versioned(&path, "campaign's state", STATE_VERSION)?;
        agree(&path, &state.settings, settings)?;
        if state.fingerprint != target.fingerprint() {
            let cause = "the protocol has changed since this campaign ran";
            return Err(Error::content(&path, cause));
        }
        match state.report.is_sound(target) {
            true => Ok(Some(state.report.into_owned())),
            false => Err(Error::content(&path, "its records contradict each other")),
        }
    }

    pub fn save_state(
        &self,
        settings: &Settings,
        target: &Target,
        report: &Report,
    ) -> Result<(), Error> {
        let state = State {
            version: STATE_VERSION,
            settings: Cow::Borrowed(settings),
            fingerprint: target.fingerprint(),
            report: Cow::Borrowed(report),
        };
        self.write_json(STATE_FILE, &state)
    }

    /// Saves the failing tests that are not on disk yet, and returns the summary that lists them.
    pub fn summarise(
        &mut self,
        settings: &Settings,
        target: &Target,
        report: &Report,
    ) -> Result<Summary, Error> {
        let kinds = [
            ("failure", &report.failures),
            ("incident", &report.incidents),
        ];
        for (kind, (stem, failings)) in kinds.into_iter().enumerate() {
            for (position, failing) in failings.iter().enumerate().skip(self.written[kind].len()) {
                let name = numbered(stem, position);
                let listed = self.save_failing(&name, failing, settings)?;
                self.written[kind].push(listed);
            }
        }
        let [failing_tests, incidents] = self.written.clone();
        Ok(Summary {
            failing_tests,
            incidents,
            ..Summary::new(settings, target, report)
        })
    }

    pub(super) fn save_failing(
        &self,
        name: &str,
        failing: &Failing,
        settings: &Settings,
    ) -> Result<FailingTest, Error> {
        let line = match &failing.evidence {
            Evidence::Saved(saved) => serde_json::to_string(saved).expect("a test is plain data"),
            Evidence::Request(line) => line.clone(),
        };
        self.write_keeping(name, (line + "\n").as_bytes())?;
        Ok(FailingTest {
            file: self.path(name).display().to_string(),
            simulator: (settings.simulator.as_ref()).map(|simulator| simulator.command.clone()),
            finding: failing.finding.clone(),
        })
    }
}

pub(super) fn numbered(stem: &str, position: usize) -> String {
    format!("{stem}-{}.json", position + 1)
}

/// Names the first field in which what is stored differs from what is given.
fn agree(path: &Path, stored: impl Serialize, given: impl Serialize) -> Result<(), Error> {
    let (stored, given) = (serde_json::json!(stored), serde_json::json!(given));
    let mut fields = stored.as_object().into_iter().flatten();
    match fields.find(|&(name, value)| given[name] != *value) {
        None => Ok(()),
        Some((name, value)) => Err(Error::content(
            path,
            format!(
                "cannot resume with other settings: `{name}` was {value}, and is now {}",
                given[name]
            ),
        )),
    }
}
