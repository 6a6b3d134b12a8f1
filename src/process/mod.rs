//! The programs that we start: Yosys, users' simulators and a benchmark's contestants.
//!
//! Invariant: a guarded program does not outlive this process, even after SIGKILL.

pub mod tree;

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustix::process::Pid;

/// Reads a group's number from a pipe. If the pipe ever closes, it kills that group and removes the
/// folder that is its argument.
const SCRIPT: &str =
    r#"read group && { read never; kill -s KILL -- "-$group"; }; [ -z "$1" ] || rm -rf -- "$1""#;

static GUARDS: AtomicUsize = AtomicUsize::new(0);

/// A sleeping shell that cleans up after a program when we cannot. Dropping it calls it off.
pub struct Guard(Child);

impl Guard {
    /// `scratch` is a temporary folder for the program to work in.
    pub fn new(scratch: Option<&Path>) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT, "guard"]).args(scratch);
        shell.process_group(0).stdin(Stdio::piped());
        let shell = shell.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        GUARDS.fetch_add(1, Relaxed);
        Ok(Self(shell))
    }

    /// Starts the program, as the leader of a new group. It tells the shell its number itself, before
    /// it runs, since we could be killed between starting it and doing so.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        let pipe = self.0.stdin.as_ref().expect("it is piped");
        let mut pipe = File::from(pipe.as_fd().try_clone_to_owned()?);
        let announce = move || writeln!(pipe, "{}", std::process::id());
        // SAFETY: between `fork` and `exec` it only calls `getpid` and `write`, and allocates nothing.
        unsafe { command.pre_exec(announce) };
        command.process_group(0).spawn()
    }

    /// The shell's own process group.
    pub fn group(&self) -> Pid {
        Pid::from_child(&self.0)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        GUARDS.fetch_sub(1, Relaxed);
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// The resident memory of all the programs that are running.
pub fn resident_bytes() -> u64 {
    match GUARDS.load(Relaxed) {
        0 => 0,
        _ => tree::resident_bytes(|_| true),
    }
}
