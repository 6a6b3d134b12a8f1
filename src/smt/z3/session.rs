//! Pausing and stopping Z3, which has no checkpoints, by interrupting it from a second thread.
//!
//! Invariant: the result of a call that may have been interrupted is thrown away. A paused call is
//! let run for a while, longer each time, so that even a long query ends; the time is owed.

use std::sync::Mutex;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use z3::ast::Bool;
use z3::{Context, ContextHandle, SatResult};

use crate::control::{Control, Stopped, lock};

const POLL: Duration = Duration::from_millis(10);
/// How many polls a paused call may first outlast.
const FIRST_GRACE: u32 = 10;

struct Call {
    grace: u32,
    was_interrupted: bool,
}

/// This thread's Z3 context, under a [`Control`].
pub struct Session {
    control: Control,
    call: Mutex<Option<Call>>,
}

pub fn session<T>(
    control: &Control,
    work: impl FnOnce(&Session) -> Result<T, Stopped>,
) -> Result<T, Stopped> {
    let context = Context::thread_local();
    let (handle, (is_working, end)) = (context.handle(), channel::<()>());
    let session = &Session {
        control: control.clone(),
        call: Mutex::default(),
    };
    std::thread::scope(|scope| {
        let _is_working = is_working;
        scope.spawn(move || {
            while end.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                session.watch(&handle);
            }
        });
        work(session)
    })
}

impl Session {
    pub(super) fn check(&self, solver: &z3::Solver, literals: &[Bool]) -> Result<bool, Stopped> {
        let mut grace = FIRST_GRACE;
        loop {
            self.control.checkpoint()?;
            *lock(&self.call) = Some(Call {
                grace,
                was_interrupted: false,
            });
            let result = solver.check_assumptions(literals);
            let call = lock(&self.call).take();
            match result {
                _ if call.is_some_and(|call| call.was_interrupted) => {}
                SatResult::Sat => return Ok(true),
                SatResult::Unsat => return Ok(false),
                SatResult::Unknown => return Err(Stopped),
            }
            grace = grace.saturating_mul(2);
        }
    }

    fn watch(&self, context: &ContextHandle) {
        let mut call = lock(&self.call);
        let Some(call) = call.as_mut().filter(|_| !self.control.is_running()) else {
            return;
        };
        self.control.owe(POLL);
        call.grace = call.grace.saturating_sub(1);
        if call.grace == 0 || self.control.is_stopped() {
            call.was_interrupted = true;
            context.interrupt();
        }
    }
}
