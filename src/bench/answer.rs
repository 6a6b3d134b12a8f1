//! Reads a contestant's answer from its exit status and its output.
//!
//! Invariant: a verdict counts only if the process exited by itself and nothing else that it
//! reported contradicts the verdict.

use super::process::Finished;
use super::{Outcome, Role};
use serde::Deserialize;
use serde_json::{Number, Value};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

/// How much of the end of standard error is kept.
const TAIL_BYTES: u64 = 1000;

/// The parts of a record that come from what the contestant said.
pub(super) struct Answer {
    pub outcome: Outcome,
    pub stats: BTreeMap<String, Number>,
    pub message: String,
}

impl From<Outcome> for Answer {
    fn from(outcome: Outcome) -> Self {
        Self {
            outcome,
            stats: BTreeMap::new(),
            message: String::new(),
        }
    }
}

impl Answer {
    pub fn read(role: &Role, finished: &mut Finished) -> io::Result<Self> {
        if let Some(outcome) = finished.exceeded {
            return Ok(outcome.into());
        }
        finished.stdout.rewind()?;
        let stdout = BufReader::new(&finished.stdout);
        let mut answer = match (finished.status.code(), role) {
            (None | Some(4), _) => Outcome::Error.into(),
            (Some(2), _) => Outcome::Refused.into(),
            (Some(code), Role::Engine { .. }) => Self::of_engine(code, stdout),
            (Some(code), Role::Peer) => Self::of_peer(code, stdout)?,
        };
        if matches!(answer.outcome, Outcome::Error | Outcome::Refused) {
            let (status, tail) = (finished.status, tail(&mut finished.stderr)?);
            let message = format!("{status}{}\n{}", answer.message, tail.trim());
            answer.message = message.trim_end().into();
        }
        Ok(answer)
    }

    fn error(cause: &str) -> Self {
        Self {
            message: format!(", {cause}"),
            ..Outcome::Error.into()
        }
    }

    fn of_engine(code: i32, stdout: impl Read) -> Self {
        #[derive(Deserialize)]
        struct Printed {
            verdict: Outcome,
            #[serde(default)]
            stats: BTreeMap<String, Value>,
        }
        let Ok(Printed { verdict, stats }) = serde_json::from_reader(stdout) else {
            return Self::error("without a JSON verdict");
        };
        if !matches!(
            (code, verdict),
            (0, Outcome::Safe) | (1, Outcome::Unsafe) | (3, Outcome::Unknown)
        ) {
            return Self::error(&format!("with the verdict {}", verdict.name()));
        }
        let numbers = stats
            .into_iter()
            .filter_map(|(name, value)| Some((name, value.as_number()?.clone())));
        Self {
            stats: numbers.collect(),
            ..verdict.into()
        }
    }

    fn of_peer(code: i32, stdout: impl BufRead) -> io::Result<Self> {
        let (mut said_unsafe, mut said_safe) = (code == 10, code == 20);
        let mut gave_up = matches!(code, 0 | 3);
        for line in stdout.split(b'\n') {
            match line?.trim_ascii().to_ascii_lowercase().as_slice() {
                b"sat" | b"unsafe" => said_unsafe = true,
                b"unsat" | b"safe" => said_safe = true,
                b"unknown" => gave_up = true,
                _ => {}
            }
        }
        Ok(match (said_safe, said_unsafe) {
            (true, true) => Self::error("with both verdicts"),
            (true, false) => Outcome::Safe.into(),
            (false, true) => Outcome::Unsafe.into(),
            (false, false) if gave_up => Outcome::Unknown.into(),
            (false, false) => Outcome::Error.into(),
        })
    }
}

fn tail(file: &mut File) -> io::Result<String> {
    let start = file.metadata()?.len().saturating_sub(TAIL_BYTES);
    file.seek(SeekFrom::Start(start))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_engine_keeps_its_numeric_statistics() {
        let json = r#"{"verdict": "unsafe", "stats": {"calls": 8, "seconds": 0.5, "by": "bmc"}}"#;
        let answer = Answer::of_engine(1, json.as_bytes());
        assert_eq!(answer.outcome, Outcome::Unsafe);
        let stats = serde_json::to_string(&answer.stats).unwrap();
        assert_eq!(stats, r#"{"calls":8,"seconds":0.5}"#);
    }

    #[test]
    fn an_engine_must_agree_with_its_exit_code() {
        for (code, stdout, outcome) in [
            (0, r#"{"verdict": "safe"}"#, Outcome::Safe),
            (3, r#"{"verdict": "unknown"}"#, Outcome::Unknown),
            (1, r#"{"verdict": "safe"}"#, Outcome::Error),
            (101, r#"{"verdict": "safe"}"#, Outcome::Error),
            (0, "safe", Outcome::Error),
        ] {
            let answer = Answer::of_engine(code, stdout.as_bytes());
            assert_eq!(answer.outcome, outcome, "{code} {stdout}");
        }
    }

    #[test]
    fn a_peer_answers_by_a_whole_line_or_by_exit_code() {
        for (code, stdout, outcome) in [
            (0, "banner\n UNSAT\r\n", Outcome::Safe),
            (1, "Unsafe", Outcome::Unsafe),
            (10, "", Outcome::Unsafe),
            (20, "safe", Outcome::Safe),
            (0, "not safe", Outcome::Unknown),
            (30, "unknown", Outcome::Unknown),
            (10, "unsat", Outcome::Error),
            (101, "", Outcome::Error),
        ] {
            let answer = Answer::of_peer(code, stdout.as_bytes()).unwrap();
            assert_eq!(answer.outcome, outcome, "{code} {stdout}");
        }
    }
}
