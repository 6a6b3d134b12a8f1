//! Sharing a fixed number of cores among many resumable workers, each on its own thread.
//!
//! Invariant: at most `jobs` workers are resumed at once: those that have had the least time for
//! their weight. A worker's thread is started only when it is first chosen.
//!
//! Waldspurger and Weihl, "Stride Scheduling", 1995.

use std::sync::mpsc::channel;
use std::thread::{Builder, Scope};
use std::time::{Duration, Instant};

use crate::control::{Control, Stopped};

/// Z3 recurses on the depth of a term. Only the pages that are used take memory.
const STACK_BYTES: usize = 64 << 20;

pub(super) type Work<'scope> = Box<dyn FnOnce(Control) + Send + 'scope>;

/// A weight that goes from `early` to `late`, and is halfway there after `patience` seconds of work.
#[derive(Clone, Copy)]
pub(super) struct Share {
    pub early: f64,
    pub late: f64,
    pub patience: f64,
}

impl Share {
    pub const fn steady(weight: f64) -> Self {
        Self {
            early: weight,
            late: weight,
            patience: 1.0,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct WorkerId(usize);

pub(super) struct Worker<'scope, Role> {
    pub id: WorkerId,
    pub role: Role,
    share: Share,
    weight: f64,
    /// How long it has been resumed for.
    pub used: Duration,
    /// Seconds used, each divided by the weight of the time.
    pass: f64,
    is_running: bool,
    control: Control,
    unstarted: Option<Work<'scope>>,
}

pub(super) struct Scheduler<'scope, 'env, Role> {
    scope: &'scope Scope<'scope, 'env>,
    jobs: usize,
    pub workers: Vec<Worker<'scope, Role>>,
    added: usize,
    last_turn: Instant,
}

impl<'scope, 'env, Role> Scheduler<'scope, 'env, Role> {
    pub fn new(scope: &'scope Scope<'scope, 'env>, jobs: usize) -> Self {
        Self {
            scope,
            jobs,
            workers: Vec::new(),
            added: 0,
            last_turn: Instant::now(),
        }
    }

    /// The identifier that the next worker added will have.
    pub fn next_id(&self) -> WorkerId {
        WorkerId(self.added)
    }

    /// Adds a worker, level with the one that is furthest behind.
    pub fn add(&mut self, role: Role, share: Share, work: Work<'scope>) {
        let pass = self
            .workers
            .iter()
            .map(|worker| worker.pass)
            .reduce(f64::min);
        self.workers.push(Worker {
            id: self.next_id(),
            role,
            share,
            weight: share.early,
            used: Duration::ZERO,
            pass: pass.unwrap_or(0.0),
            is_running: false,
            control: Control::default(),
            unstarted: Some(work),
        });
        self.added += 1;
    }

    /// Stops and forgets the workers with `is_over`.
    pub fn remove(&mut self, mut is_over: impl FnMut(&Worker<Role>) -> bool) {
        for worker in self.workers.extract_if(.., |worker| is_over(worker)) {
            worker.control.stop();
        }
    }

    /// Waits while `control` is paused, with every worker paused until the next turn.
    pub fn wait_for(&mut self, control: &Control) -> Result<(), Stopped> {
        let running = self.workers.iter().filter(|worker| worker.is_running);
        running.for_each(|worker| worker.control.pause());
        let start = Instant::now();
        control.checkpoint()?;
        self.last_turn += start.elapsed();
        Ok(())
    }

    /// Charges the running workers for their time, and chooses who runs for the next `slice`.
    pub fn turn(&mut self, slice: Duration) {
        let elapsed = std::mem::replace(&mut self.last_turn, Instant::now()).elapsed();
        for worker in &mut self.workers {
            let ran = if worker.is_running {
                elapsed
            } else {
                Duration::ZERO
            };
            let elapsed = ran + worker.control.take_debt();
            if elapsed.is_zero() {
                continue;
            }
            worker.used += elapsed;
            worker.pass += elapsed.as_secs_f64() / worker.weight;
            let Share {
                early,
                late,
                patience,
            } = worker.share;
            let freshness = patience / (patience + worker.used.as_secs_f64());
            worker.weight = (late + (early - late) * freshness) * worker.control.promise();
        }
        // Ordering by where a slice would leave each worker lets the heavy ones start first.
        let after = |worker: &Worker<Role>| worker.pass + slice.as_secs_f64() / worker.weight;
        self.workers
            .sort_by(|one, other| after(one).total_cmp(&after(other)));
        // A worker that has a core to itself must not save up a claim to more.
        let floor = self
            .workers
            .get(self.jobs)
            .map(|first_waiting| first_waiting.pass);
        for (rank, worker) in self.workers.iter_mut().enumerate().rev() {
            let lag = 8.0 * slice.as_secs_f64() / worker.weight;
            worker.pass = floor.map_or(0.0, |floor| worker.pass.max(floor - lag));
            worker.is_running = rank < self.jobs;
            if !worker.is_running {
                worker.control.pause();
                continue;
            }
            worker.control.resume();
            if let Some(work) = worker.unstarted.take() {
                let control = worker.control.clone();
                start(self.scope, move || work(control));
            }
        }
    }
}

/// Dropping its handle detaches a thread, and glibc can crash if the thread ends during that call.
/// So the work waits until the handle is gone.
fn start<'scope>(scope: &'scope Scope<'scope, '_>, work: impl FnOnce() + Send + 'scope) {
    let (is_attached, detachment) = channel::<()>();
    let thread = Builder::new().stack_size(STACK_BYTES);
    let handle = thread.spawn_scoped(scope, move || {
        _ = detachment.recv();
        work();
    });
    drop(handle.expect("a thread can start"));
    drop(is_attached);
}

impl<Role> Drop for Scheduler<'_, '_, Role> {
    fn drop(&mut self) {
        self.remove(|_| true);
    }
}
