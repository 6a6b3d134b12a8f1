//! Who takes part in a run, and the command that starts each on a model.
//!
//! Invariant: a command is split into words once, before any model is known, and no shell sees
//! it. A model's path is therefore always a single argument, whatever it contains.

use super::Error;
use serde::{Deserialize, Serialize};
use std::ffi::{OsStr, OsString};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufRead};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const PLACEHOLDER: &str = "{}";

/// Whose program a contestant is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// This executable. `build` is a hash of it.
    Engine {
        build: String,
    },
    Peer,
}

/// One of our engines with its flags, or a peer's command.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contestant {
    pub name: String,
    pub role: Role,
    /// The program and its arguments, with `{}` for the model.
    pub words: Vec<String>,
    /// The name of the contestant that this one's speed-up is measured against.
    pub baseline: String,
}

impl Contestant {
    /// The command line for people to read.
    pub fn command_line(&self) -> String {
        let quoted = self.words.iter().map(|word| match shlex::try_quote(word) {
            Ok(quoted) if word != PLACEHOLDER => quoted,
            _ => word.into(),
        });
        quoted.collect::<Vec<_>>().join(" ")
    }

    pub(super) fn command(&self, model: &Path) -> io::Result<Command> {
        let mut command = Command::new(match self.role {
            Role::Engine { .. } => own_executable()?,
            Role::Peer => PathBuf::from(&self.words[0]),
        });
        command.arg0(&self.words[0]);
        command.args(self.words[1..].iter().map(|word| -> OsString {
            let pieces: Vec<_> = word.split(PLACEHOLDER).map(OsStr::new).collect();
            pieces.join(model.as_os_str())
        }));
        Ok(command)
    }
}

/// The contestants of a run: `engines`, each a name with optional flags, then `peers`, each
/// `NAME=COMMAND`. The first peer is everyone's baseline, or else the first engine.
pub fn line_up(
    engines: &[String],
    peers: &[String],
    no_check: bool,
    jobs: Option<usize>,
) -> Result<Vec<Contestant>, Error> {
    let mut entries = Vec::new();
    if !engines.is_empty() {
        let build = own_build().map_err(Error::Supervision)?;
        for name in engines.iter().map(|entry| entry.trim()) {
            let build = build.clone();
            let words = engine_words(name, no_check, jobs);
            entries.push((name, Role::Engine { build }, words));
        }
    }
    for entry in peers {
        entries.push(match entry.split_once('=') {
            Some((name, command)) => (name.trim(), Role::Peer, peer_words(command)),
            None => (
                entry,
                Role::Peer,
                Err("write a peer as NAME=COMMAND".into()),
            ),
        });
    }
    let baseline = entries.get(engines.len()).or(entries.first());
    let baseline = baseline.map_or("", |(name, ..)| name);
    let mut contestants: Vec<Contestant> = Vec::new();
    for (name, role, words) in entries {
        let invalid = |cause| Error::Contestant {
            name: name.into(),
            cause,
        };
        if name.is_empty() || name.contains(char::is_control) {
            return Err(invalid("the name must be one line of text".into()));
        }
        if contestants.iter().any(|other| other.name == name) {
            return Err(invalid("the name is used twice".into()));
        }
        contestants.push(Contestant {
            name: name.into(),
            role,
            words: words.map_err(invalid)?,
            baseline: baseline.into(),
        });
    }
    Ok(contestants)
}

fn split(command: &str) -> Result<Vec<String>, String> {
    match shlex::split(command) {
        None => Err("a quotation is not closed".into()),
        Some(words) if words.is_empty() => Err("the command is empty".into()),
        Some(words) => Ok(words),
    }
}

fn engine_words(entry: &str, no_check: bool, jobs: Option<usize>) -> Result<Vec<String>, String> {
    let mut words = ["verify", PLACEHOLDER, "--engine"]
        .map(String::from)
        .to_vec();
    words.extend(split(entry)?);
    // A flag in the entry overrides the one given for all engines.
    let mut add = |flag: &str, value: Option<String>| {
        if !words
            .iter()
            .any(|word| word.split('=').next() == Some(flag))
        {
            words.push(flag.into());
            words.extend(value);
        }
    };
    add("--json", None);
    if no_check {
        add("--no-check", None);
    }
    if let Some(jobs) = jobs {
        add("--jobs", Some(jobs.to_string()));
    }
    Ok(words)
}

fn peer_words(command: &str) -> Result<Vec<String>, String> {
    let mut words = split(command)?;
    which::which(&words[0]).map_err(|_| format!("`{}` is not an executable program", words[0]))?;
    if !words[1..].iter().any(|word| word.contains(PLACEHOLDER)) {
        words.push(PLACEHOLDER.into());
    }
    Ok(words)
}

/// On Linux this stays the running build even if the file is rebuilt in the middle of a run.
fn own_executable() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") {
        Ok("/proc/self/exe".into())
    } else {
        std::env::current_exe()
    }
}

fn own_build() -> io::Result<String> {
    // Read in pieces: the kernel counts our own peak memory towards that of each child.
    let mut executable = io::BufReader::new(std::fs::File::open(own_executable()?)?);
    let mut hasher = DefaultHasher::new();
    loop {
        let piece = executable.fill_buf()?;
        let length = piece.len();
        if length == 0 {
            return Ok(format!("{:016x}", hasher.finish()));
        }
        hasher.write(piece);
        executable.consume(length);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shared_flags_reach_each_engine_unless_it_has_its_own() {
        let engines = ["bmc".into(), "ic3 --jobs 1".into()];
        let contestants = line_up(&engines, &[], true, Some(2)).unwrap();
        let lines: Vec<_> = contestants.iter().map(Contestant::command_line).collect();
        let expected = [
            "verify {} --engine bmc --json --no-check --jobs 2",
            "verify {} --engine ic3 --jobs 1 --json --no-check",
        ];
        assert_eq!(lines, expected);
        assert_eq!(contestants[1].baseline, "bmc");
    }

    #[test]
    fn the_first_peer_is_the_baseline() {
        let peers = ["one=true".into(), "two=true".into()];
        let contestants = line_up(&["ic3".into()], &peers, false, None).unwrap();
        assert!(contestants.iter().all(|each| each.baseline == "one"));
    }
}
