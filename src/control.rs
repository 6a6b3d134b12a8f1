//! Pausing and stopping work that runs on another thread.
//!
//! Invariant: every long loop calls [`Control::checkpoint`], so a paused engine keeps its whole
//! state on its own stack and resumes where it was, and a stopped one unwinds with [`Stopped`].

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicI8, AtomicU8, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const RUNNING: u8 = 0;
const PAUSED: u8 = 1;
const STOPPED: u8 = 2;

/// The work was told to stop before it had an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stopped;

/// A handle shared by a piece of work and whoever steers it. It starts out running.
#[derive(Clone, Default)]
pub struct Control(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: AtomicU8,
    promise: AtomicI8,
    debt: Mutex<Duration>,
    sleep: Mutex<()>,
    changed: Condvar,
}

impl Control {
    /// Returns at once while running, and waits while paused.
    #[inline]
    pub fn checkpoint(&self) -> Result<(), Stopped> {
        if self.state() == RUNNING {
            Ok(())
        } else {
            self.wait()
        }
    }

    /// Lets the work ask for 2^`doublings` times its usual share of the processor.
    pub fn set_promise(&self, doublings: i8) {
        self.0.promise.store(doublings, Ordering::Relaxed);
    }

    pub fn promise(&self) -> f64 {
        2f64.powi(self.0.promise.load(Ordering::Relaxed).into())
    }

    /// Notes time that the work has run for while it should have been paused.
    pub fn owe(&self, time: Duration) {
        *lock(&self.0.debt) += time;
    }

    pub fn take_debt(&self) -> Duration {
        std::mem::take(&mut lock(&self.0.debt))
    }

    pub fn is_running(&self) -> bool {
        self.state() == RUNNING
    }

    pub fn is_stopped(&self) -> bool {
        self.state() == STOPPED
    }

    pub fn pause(&self) {
        self.enter(PAUSED);
    }

    pub fn resume(&self) {
        self.enter(RUNNING);
    }

    /// Stopping is final.
    pub fn stop(&self) {
        self.enter(STOPPED);
    }

    #[inline]
    fn state(&self) -> u8 {
        self.0.state.load(Ordering::Relaxed)
    }

    #[cold]
    fn wait(&self) -> Result<(), Stopped> {
        let paused = |_: &mut ()| self.state() == PAUSED;
        drop(self.0.changed.wait_while(lock(&self.0.sleep), paused));
        if self.state() == STOPPED {
            Err(Stopped)
        } else {
            Ok(())
        }
    }

    fn enter(&self, state: u8) {
        let _guard = lock(&self.0.sleep);
        if self.state() != STOPPED && self.state() != state {
            self.0.state.store(state, Ordering::Relaxed);
            self.0.changed.notify_all();
        }
    }
}

/// The default number of threads.
pub(crate) fn all_cores() -> NonZeroUsize {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

/// Locks `mutex` even if a holder panicked: one engine's crash must not take the others along.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
