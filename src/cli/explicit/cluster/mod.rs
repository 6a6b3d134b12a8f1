//! `verify MODEL` as one rank of a job.
//!
//! Invariant: every rank reads the model and runs the search, and only the leader prints, writes files
//! and has a verdict for its exit code. However a rank ends, it says so to the others first.

mod arguments;
mod launch;
mod report;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use miette::bail;

use crate::cli::check::{self, Solved};
use crate::cli::supervise::{Ending, Limits, MEGABYTE};
use crate::cli::{exit, print, print_json};
use crate::control::{Control, lock};
use crate::explicit::cluster::{Cause, Cluster, Failure, LEADER};
use crate::explicit::{Options, Statistics};
pub use arguments::Arguments;
use launch::{Refusal, launched};

/// After a rank is lost, how long the others leave the leader to report it. Their exit would have the
/// launcher kill the leader.
const GRACE: Duration = Duration::from_secs(2);

/// A process is a rank of one job at most.
static JOB: OnceLock<Cluster> = OnceLock::new();

/// While MPI is ending: a channel that closes once it has, and how long to wait for that.
static FINALIZING: Mutex<Option<(Receiver<()>, Duration)>> = Mutex::new(None);

/// Waits for MPI to end, if it is ending, and returns false if it stalls. The leader prints first,
/// since the launcher kills it when another rank gives up waiting.
pub fn await_end() -> bool {
    let ending = lock(&FINALIZING).take();
    ending
        .is_none_or(|(end, patience)| end.recv_timeout(patience) != Err(RecvTimeoutError::Timeout))
}

/// The job that this process has joined, or else this machine alone.
pub fn job() -> &'static Cluster {
    JOB.get_or_init(Cluster::default)
}

/// Whether this process is a rank that has nothing useful left to do.
pub fn is_job_over() -> bool {
    JOB.get().is_some_and(Cluster::is_over)
}

/// The arguments of a check that concern its job.
type Parts<'a> = (
    &'a mut Limits,
    &'a mut Option<NonZeroUsize>,
    &'a super::Arguments,
);

/// Runs a check, as a rank if a launcher has started it. This returns only on the leader, which
/// alone writes files, and so alone heeds `writable`.
pub fn solve(
    mut arguments: check::Arguments,
    json: bool,
    writable: miette::Result<()>,
    parts: fn(&mut check::Arguments) -> Parts,
) -> miette::Result<Solved> {
    let (start, (limits, jobs, explicit)) = (Instant::now(), parts(&mut arguments));
    let own = explicit.cluster.clone();
    let finalize = match launch::join(*limits, own.patience()) {
        Ok(membership) => membership.map(|it| {
            JOB.get_or_init(|| it.cluster);
            it.finalize
        }),
        Err(Refusal::Unusable(cause)) => {
            bail!("{cause}");
        }
        Err(Refusal::Limit(ending)) => {
            let reason = format!("{ending} while starting MPI");
            say!("error: {reason}");
            if json {
                print_json(&serde_json::json!({ "verdict": "unknown", "reason": reason }))?;
            }
            std::process::exit(ending.exit_code().into())
        }
    };
    let cluster = job();
    if finalize.is_some() {
        share_machine(cluster, limits, jobs);
        *limits = limits.left_since(start);
    }
    let checked = if cluster.rank() == LEADER {
        writable.and_then(|()| own.check_path())
    } else {
        Ok(())
    };
    let result = checked.and_then(|()| check::solve(arguments));
    let failure = cluster.failure();
    let is_orderly = cluster.leave(own_failure(&result).filter(|_| !cluster.is_over()));
    if let Some(finalize) = finalize.filter(|_| is_orderly) {
        *lock(&FINALIZING) = Some((finalize(), own.patience()));
    }
    if cluster.rank() != LEADER {
        end_follower(cluster, is_orderly && await_end());
    }
    let mut solved = result?;
    if let Some(failure) = failure {
        blame(&mut solved, &failure)?;
    }
    let statistics = statistics(&solved).unwrap_or_default();
    if let Some(ranks @ 2..) = launched().filter(|_| statistics.ranks.len() == 1) {
        let notice =
            format!("this build has no MPI, so each of the {ranks} processes worked alone");
        solved.heard.notices.push(notice);
    }
    solved.heard.notices.extend(own.save(&statistics));
    if !json && !statistics.ranks.is_empty() {
        print(|out| report::write(out, &statistics))?;
    }
    Ok(solved)
}

/// Divides the default memory among the ranks of one host, and the default threads among those that may
/// run on the same cores.
fn share_machine(cluster: &Cluster, limits: &mut Limits, jobs: &mut Option<NonZeroUsize>) {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let cores = status
        .lines()
        .find(|line| line.starts_with("Cpus_allowed:"));
    let (host, hasher) = (
        sysinfo::System::host_name().ok(),
        BuildHasherDefault::<DefaultHasher>::new(),
    );
    let own = vec![hasher.hash_one(host), hasher.hash_one(cores)];
    // If the job has failed already, the check ends at once.
    let all = cluster
        .gather(own.clone(), &Control::default())
        .unwrap_or_default();
    let sharers = |parts: usize| {
        all.iter()
            .filter(|it| it[..parts] == own[..parts])
            .count()
            .max(1)
    };
    let megabytes = limits.memory_bytes() / MEGABYTE / sharers(1) as u64;
    limits.memory.get_or_insert(megabytes);
    let threads = NonZeroUsize::new(Options::default().jobs.get() / sharers(2));
    jobs.get_or_insert(threads.unwrap_or(NonZeroUsize::MIN));
}

fn own_failure(result: &miette::Result<Solved>) -> Option<(Cause, String)> {
    match result.as_ref().map(|solved| solved.ending) {
        Ok(Ending::Done) => None,
        Ok(ending @ Ending::Crashed) => Some((Cause::Crash, ending.to_string())),
        Ok(ending) => Some((Cause::Limit, ending.to_string())),
        Err(error) => {
            let causes: Vec<String> = error.chain().map(ToString::to_string).collect();
            Some((Cause::Input, causes.join(": ")))
        }
    }
}

/// Launchers merge the exit codes of all ranks, so a follower has one only if the leader may not.
fn end_follower(cluster: &Cluster, is_orderly: bool) -> ! {
    if is_orderly {
        std::process::exit(0);
    }
    std::thread::sleep(GRACE);
    match cluster.failure() {
        Some(failure) => say!("error: {failure}"),
        None => say!("error: not every rank has left the job"),
    }
    std::process::exit(exit::UNDECIDED.into())
}

/// Gives another rank's failure as the reason for what is undecided.
fn blame(solved: &mut Solved, failure: &Failure) -> miette::Result<()> {
    let is_decided =
        solved.heard.task.is_some() && solved.heard.outcomes.iter().all(Option::is_some);
    let has_own_reason = !matches!(solved.ending, Ending::Done | Ending::Interrupted);
    if is_decided || has_own_reason {
        return Ok(());
    }
    match failure.cause {
        Cause::Input => {
            bail!("{failure}");
        }
        Cause::Crash => solved.ending = Ending::Crashed,
        Cause::Limit | Cause::Lost => {}
    }
    say!("error: {failure}");
    solved.heard.halt = Some(failure.to_string());
    Ok(())
}

/// Those of a search that a launcher started, or that has one of these options.
fn statistics(solved: &Solved) -> Option<Statistics> {
    let meter = solved.heard.task.as_ref()?.progress.as_ref()?;
    let is_wanted = launched().is_some() || meter.is_tuned.load(Relaxed);
    is_wanted.then(|| meter.progress.statistics())
}

/// A result as JSON, with the statistics of its ranks.
#[derive(serde::Serialize)]
pub struct Explained<'a, Summary> {
    #[serde(flatten)]
    summary: &'a Summary,
    #[serde(skip_serializing_if = "Option::is_none")]
    cluster: Option<Statistics>,
}

pub fn explained<'a, Summary>(summary: &'a Summary, solved: &Solved) -> Explained<'a, Summary> {
    let cluster = statistics(solved).filter(|it| !it.ranks.is_empty());
    Explained { summary, cluster }
}
