//! Workers that share some cores and send messages to whoever runs the race.
//!
//! Invariant: a worker's messages arrive before it counts as finished, a panic ends that worker
//! alone, and no worker runs for more than a slice while the race itself is paused. So a race can
//! be a worker of another.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::Scope;
use std::time::{Duration, Instant};

use super::Event;
use super::scheduler::{Scheduler, Share, WorkerId};
use crate::control::{Control, Stopped};

/// Time slices are a small share of the time so far, within these bounds.
const SLICE_SHARE: u32 = 40;
const SHORTEST_SLICE: Duration = Duration::from_millis(2);
const LONGEST_SLICE: Duration = Duration::from_millis(50);

enum Note<Message> {
    Sent(Message),
    Finished(WorkerId),
}

pub(super) struct Race<'scope, 'env, Role, Message> {
    pub scheduler: Scheduler<'scope, 'env, Role>,
    pub start: Instant,
    /// Slices are this many times their usual length.
    pub stretch: u32,
    control: &'env Control,
    observer: &'env (dyn Fn(Event) + Sync),
    sender: Sender<Note<Message>>,
    receiver: Receiver<Note<Message>>,
}

impl<'scope, 'env, Role, Message: Send + 'scope> Race<'scope, 'env, Role, Message> {
    /// `control` steers the whole race, and `observer` hears of crashes.
    pub fn new(
        scope: &'scope Scope<'scope, 'env>,
        jobs: usize,
        control: &'env Control,
        observer: &'env (dyn Fn(Event) + Sync),
    ) -> Self {
        let (sender, receiver) = channel();
        Self {
            scheduler: Scheduler::new(scope, jobs),
            start: Instant::now(),
            stretch: 1,
            control,
            observer,
            sender,
            receiver,
        }
    }

    /// Adds a worker, which is given its control and a way to send messages.
    pub fn spawn(
        &mut self,
        role: Role,
        share: Share,
        work: impl FnOnce(Control, &(dyn Fn(Message) + Sync)) -> Result<(), Stopped> + Send + 'scope,
    ) {
        let (id, sender, observer) = (self.scheduler.next_id(), self.sender.clone(), self.observer);
        let guarded = move |control| {
            let send = |message| drop(sender.send(Note::Sent(message)));
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| work(control, &send))) {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or(panic.downcast_ref::<&str>().copied());
                observer(Event::Crashed(
                    text.unwrap_or("a worker panicked").to_owned(),
                ));
            }
            drop(sender.send(Note::Finished(id)));
        };
        self.scheduler.add(role, share, Box::new(guarded));
    }

    pub fn count(&self, has_role: impl Fn(&Role) -> bool) -> usize {
        let workers = self.scheduler.workers.iter();
        workers.filter(|worker| has_role(&worker.role)).count()
    }

    /// Lets the workers run for a slice, or until there is news. Returns their messages.
    pub fn advance(&mut self) -> Result<Vec<Message>, Stopped> {
        let slice = (self.start.elapsed() / SLICE_SHARE).clamp(SHORTEST_SLICE, LONGEST_SLICE);
        let slice = slice * self.stretch;
        self.scheduler.wait_for(self.control)?;
        self.scheduler.turn(slice);
        let first = self.receiver.recv_timeout(slice);
        let mut messages = Vec::new();
        for note in first.into_iter().chain(self.receiver.try_iter()) {
            match note {
                Note::Sent(message) => messages.push(message),
                Note::Finished(id) => self.scheduler.remove(|worker| worker.id == id),
            }
        }
        Ok(messages)
    }
}
