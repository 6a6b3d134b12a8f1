//! A user's program that answers each line of its input with a line of output.
//!
//! Invariant: no answer is awaited for longer than the patience, and a process that has misbehaved
//! is never asked again. Each runs in its own process group, which is killed before its leader is
//! reaped, so whatever it started ends with it and no stranger is signalled.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use crate::campaign::Error;
use crate::control::lock;
use crate::process::Guard;

/// A longer line is taken for runaway output.
const MAX_LINE_BYTES: u64 = 1 << 28;
/// How long a process whose input has closed may take to finish by itself.
const GRACE: Duration = Duration::from_millis(500);
/// How much of a garbled line is quoted.
const QUOTED_CHARACTERS: usize = 80;

/// Why there is no answer.
#[derive(Debug, thiserror::Error)]
pub enum Silence {
    #[error("it cannot be started: {0}")]
    Unstarted(io::Error),
    #[error("it ended without answering, with {0}")]
    Crash(String),
    #[error("it did not answer within {} s", .0.as_secs_f64())]
    Hang(Duration),
    #[error("its answer is garbled: {0}")]
    Garbled(String),
}

impl Silence {
    pub fn kind(&self) -> &'static str {
        match self {
            Silence::Unstarted(_) | Silence::Crash(_) => "crash",
            Silence::Hang(_) => "hang",
            Silence::Garbled(_) => "garbled",
        }
    }
}

/// The groups that are running, or none once no more may start.
type Groups = Arc<Mutex<Option<Vec<Pid>>>>;

/// A command, of which any number of processes may run at once.
pub struct Partner {
    words: Vec<String>,
    patience: Duration,
    groups: Groups,
}

/// One process of a [`Partner`].
pub struct Conversation {
    child: Child,
    guard: Option<Guard>,
    questions: Option<Sender<String>>,
    answers: Receiver<Vec<u8>>,
    patience: Duration,
    groups: Groups,
}

impl Partner {
    /// The command is split into words as a shell would, but no shell runs it.
    pub fn new(command: &str, patience: Duration) -> Result<Self, Error> {
        let refuse = |cause: &str| Error::Settings(format!("cannot run `{command}`: {cause}"));
        let words = shlex::split(command).ok_or_else(|| refuse("a quotation is not closed"))?;
        let program = words.first().ok_or_else(|| refuse("it is empty"))?;
        which::which(program).map_err(|_| refuse("there is no such executable file"))?;
        Ok(Partner {
            words,
            patience,
            groups: Arc::new(Mutex::new(Some(Vec::new()))),
        })
    }

    pub fn start(&self) -> Result<Conversation, Silence> {
        let mut groups = lock(&self.groups);
        let closed = || Silence::Unstarted(io::ErrorKind::Interrupted.into());
        let groups = groups.as_mut().ok_or_else(closed)?;
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let guard = Guard::new(None).map_err(Silence::Unstarted)?;
        let mut child = guard.spawn(&mut command).map_err(Silence::Unstarted)?;
        groups.push(Pid::from_child(&child));
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (input, output) = pipes.expect("both are piped");
        let ((questions, asked), (answered, answers)) = (channel(), channel());
        std::thread::spawn(move || relay(input, output, &asked, &answered));
        Ok(Conversation {
            child,
            guard: Some(guard),
            questions: Some(questions),
            answers,
            patience: self.patience,
            groups: self.groups.clone(),
        })
    }

    /// Kills every process, even those that another thread is waiting for.
    pub fn shut_down(&self) {
        let mut groups = lock(&self.groups);
        for group in groups.take().into_iter().flatten() {
            kill_process_group(group, Signal::KILL).ok();
        }
    }
}

/// Does the reading and writing, either of which may block for ever.
fn relay(
    mut input: ChildStdin,
    output: ChildStdout,
    questions: &Receiver<String>,
    answers: &Sender<Vec<u8>>,
) -> io::Result<()> {
    let mut output = BufReader::new(output);
    for question in questions {
        // A process may print its complaint and end without reading, and that is worth quoting.
        input.write_all(question.as_bytes()).ok();
        let mut line = Vec::new();
        while line.trim_ascii().is_empty() {
            line.clear();
            if (&mut output)
                .take(MAX_LINE_BYTES)
                .read_until(b'\n', &mut line)?
                == 0
            {
                return Ok(());
            }
        }
        answers.send(line).ok();
    }
    drop(input);
    // Its parting words must not meet a closed pipe.
    io::copy(&mut output, &mut io::sink()).map(drop)
}

impl Conversation {
    /// Sends a line, and parses the next that is not blank as JSON.
    pub fn ask<Answer: serde::de::DeserializeOwned>(
        &mut self,
        question: &str,
    ) -> Result<Answer, Silence> {
        if let Some(questions) = &self.questions {
            questions.send(format!("{question}\n")).ok();
        }
        let line = match self.answers.recv_timeout(self.patience) {
            Ok(line) => line,
            Err(RecvTimeoutError::Timeout) => return Err(Silence::Hang(self.patience)),
            Err(RecvTimeoutError::Disconnected) => return Err(Silence::Crash(self.end())),
        };
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        serde_json::from_slice(line).map_err(|error| {
            let text = String::from_utf8_lossy(line);
            let start: String = text.trim().chars().take(QUOTED_CHARACTERS).collect();
            Silence::Garbled(format!("{error}, in {start:?}"))
        })
    }

    /// Whether it has ended by itself with status 0.
    pub fn has_finished(&mut self) -> bool {
        self.questions.is_none() && self.child.wait().is_ok_and(|status| status.success())
    }

    /// Closes its input, ends its group, and describes its exit status.
    fn end(&mut self) -> String {
        if self.questions.take().is_some() {
            let (group, start) = (Pid::from_child(&self.child), Instant::now());
            let peek = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT | WaitIdOptions::NOHANG;
            while matches!(waitid(WaitId::Pid(group), peek), Ok(None)) && start.elapsed() < GRACE {
                std::thread::sleep(Duration::from_millis(1));
            }
            if let Some(groups) = &mut *lock(&self.groups) {
                groups.retain(|&other| other != group);
            }
            kill_process_group(group, Signal::KILL).ok();
            self.child.kill().ok();
            self.guard = None;
        }
        (self.child.wait()).map_or_else(|error| error.to_string(), |status| status.to_string())
    }
}

impl Drop for Conversation {
    fn drop(&mut self) {
        self.end();
    }
}
