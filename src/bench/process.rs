//! Runs one command in its own process group, under limits, and times it.
//!
//! The calling thread blocks in `wait`, so the time does not depend on any polling interval. A
//! second thread sleeps between memory samples and kills the group at a limit.
//!
//! Invariant: when [`Supervisor::run`] returns, every process that the command started is gone, so
//! none can slow the next measurement. A group is signalled only while its leader is unreaped,
//! so its number cannot have passed to a stranger.

use super::{Limits, Outcome};
use crate::control::lock;
use crate::process::{Guard, tree};
use rustix::io::retry_on_intr;
use rustix::process::{self as system, Pid, Signal, WaitId, WaitIdOptions, WaitOptions};
use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};
use wait4::Wait4;

/// Often enough to stop a runaway allocation and to answer Ctrl-C promptly. A sample reads a few
/// small files of `/proc`.
const SAMPLE_INTERVAL: Duration = Duration::from_millis(100);

const BYTES_PER_MEGABYTE: f64 = 1024.0 * 1024.0;

/// A process that exited or reached a limit.
pub(super) struct Finished {
    pub status: ExitStatus,
    /// Timeout or memout, if it went over a limit.
    pub exceeded: Option<Outcome>,
    pub seconds: f64,
    pub peak_megabytes: f64,
    pub stdout: File,
    pub stderr: File,
}

/// Owns every child of this process that starts after it.
pub(super) struct Supervisor<'a> {
    limits: Limits,
    stop: &'a AtomicBool,
    /// The process groups in use. A child of ours in any other group is a stray.
    groups: Mutex<HashSet<Pid>>,
}

impl<'a> Supervisor<'a> {
    /// Once `stop` is set, the supervisor kills whatever it is running.
    pub fn new(limits: Limits, stop: &'a AtomicBool) -> io::Result<Self> {
        // Orphans become our children, so that we find even those that left their group.
        #[cfg(target_os = "linux")]
        system::set_child_subreaper(Some(system::getpid()))?;
        let inherited = tree::own_children().map(|(_, group)| group);
        Ok(Self {
            limits,
            stop,
            groups: Mutex::new(inherited.chain([system::getpgrp()]).collect()),
        })
    }

    /// Runs `command` to its end. Returns `None` if it was cut short by `stop`.
    pub fn run(&self, mut command: Command) -> io::Result<Option<Finished>> {
        // Files, unlike pipes, need no reader and never make the contestant wait.
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        command.stdin(Stdio::null());
        command.stdout(stdout.try_clone()?);
        command.stderr(stderr.try_clone()?);

        let (guard, child, start) = self.spawn(&mut command)?;
        let (group, guard_group) = (Pid::from_child(&child), guard.group());

        let (exited, elapsed, sampled_bytes) = std::thread::scope(|scope| {
            let (running, ended) = mpsc::channel();
            let watcher = scope.spawn(move || self.watch(group, start, &ended));
            let without_reaping = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            let exited = retry_on_intr(|| system::waitid(WaitId::Pid(group), without_reaping));
            let elapsed = start.elapsed();
            drop(running);
            let sampled_bytes = watcher.join().expect("the watcher does not panic");
            (exited, elapsed, sampled_bytes)
        });
        drop(guard);
        let usage = child.wait4()?;
        self.remove_strays([group, guard_group]);
        exited?;

        let seconds = elapsed.as_micros() as f64 / 1e6;
        let peak_bytes = sampled_bytes.max(usage.rusage.maxrss);
        let exceeded = self.exceeded(elapsed, peak_bytes);
        // A scheduler may signal the contestant along with us, which must not pass for its result.
        Ok((!self.stopped()).then_some(Finished {
            status: usage.status,
            exceeded,
            seconds,
            peak_megabytes: (peak_bytes as f64 / BYTES_PER_MEGABYTE * 10.0).round() / 10.0,
            stdout,
            stderr,
        }))
    }

    pub fn stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// Starts `command` as the leader of a new group, and says when.
    fn spawn(&self, command: &mut Command) -> io::Result<(Guard, Child, Instant)> {
        let mut groups = lock(&self.groups);
        let (guard, start) = (Guard::new(None)?, Instant::now());
        let child = guard.spawn(command)?;
        groups.extend([guard.group(), Pid::from_child(&child)]);
        Ok((guard, child, start))
    }

    fn exceeded(&self, elapsed: Duration, bytes: u64) -> Option<Outcome> {
        let over = |limit| bytes as f64 > limit as f64 * BYTES_PER_MEGABYTE;
        if self.limits.megabytes.is_some_and(over) {
            Some(Outcome::Memout)
        } else {
            (elapsed.as_secs_f64() >= self.limits.seconds).then_some(Outcome::Timeout)
        }
    }

    /// Kills `group` at a limit, at a stop, or when `ended` hangs up. Returns its peak memory.
    fn watch(&self, group: Pid, start: Instant, ended: &mpsc::Receiver<()>) -> u64 {
        let mut peak_bytes = 0;
        while !self.stopped() && self.exceeded(start.elapsed(), peak_bytes).is_none() {
            let left = self.limits.seconds - start.elapsed().as_secs_f64();
            let pause = Duration::from_secs_f64(left.clamp(0.0, SAMPLE_INTERVAL.as_secs_f64()));
            if ended.recv_timeout(pause) != Err(mpsc::RecvTimeoutError::Timeout) {
                break;
            }
            peak_bytes = peak_bytes.max(tree::resident_bytes(|other| other == group));
        }
        // These fail only if nothing is left to kill. The leader may have left its own group.
        system::kill_process_group(group, Signal::KILL).ok();
        system::kill_process(group, Signal::KILL).ok();
        peak_bytes
    }

    /// Retires `finished` groups, then kills and reaps adopted orphans until none is left.
    fn remove_strays(&self, finished: [Pid; 2]) {
        let mut groups = lock(&self.groups);
        groups.retain(|group| !finished.contains(group));
        while let Some((stray, _)) = tree::own_children().find(|(child, group)| {
            !groups.contains(group) && system::kill_process(*child, Signal::KILL).is_ok()
        }) {
            retry_on_intr(|| system::waitpid(Some(stray), WaitOptions::empty())).ok();
        }
    }
}
