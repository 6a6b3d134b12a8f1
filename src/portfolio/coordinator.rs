//! The loop that starts, replaces and stops workers as findings and smaller circuits come in.
//!
//! All open properties are first tried together. With several, each also gets turns of its own,
//! of doubling length, so that a hard one cannot hold back an easy one.
//! Invariant: every finding is judged, even after the engine that made it is gone.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use super::plan::{SIMPLIFIER, Strategy};
use super::scheduler::{Scheduler, Share, WorkerId};
use super::verdict::Judge;
use super::{Event, Request, simplify};
use crate::circuit::{Circuit, Layout, Stage, Unsupported};
use crate::control::{Control, Stopped};
use crate::symbolic::{Finding, Job, Shared};

/// Time slices are a small share of the time so far, within these bounds.
const SLICE_SHARE: u32 = 40;
const SHORTEST_SLICE: Duration = Duration::from_millis(2);
const LONGEST_SLICE: Duration = Duration::from_millis(50);
/// The length of each property's first turn alone. None starts before this time has passed.
const FIRST_TURN: Duration = Duration::from_millis(50);
/// Engines start again on a circuit that has less than this share of their latches or gates.
const LATCH_PERCENT: usize = 95;
const GATE_PERCENT: usize = 80;
/// Checking comes before any search.
const JUDGE: Share = Share::steady(100.0);

enum Message {
    Found(Finding, &'static str),
    Simplified(Arc<Stage>),
    Finished(WorkerId),
}

#[derive(Clone, Copy)]
enum Role {
    Simplifier,
    /// Works on all open properties.
    Joint,
    Alone(Turn),
    Judge,
}

#[derive(Clone, Copy)]
struct Turn {
    property: usize,
    /// How many turns the property has had.
    round: usize,
    length: Duration,
}

impl Request<'_> {
    /// Returns when every property has an outcome, the engines give up, or the run is stopped.
    pub fn run(&self) -> Result<(), Unsupported> {
        let layout = Layout::new(self.system, self.properties)?;
        self.board
            .state_variables
            .store(layout.state_count(), Relaxed);
        let (rewriting, stage) = simplify::quickly(self.system, &layout, self.options.simplify);
        let judge = Judge::new(self, &layout, rewriting);
        let (sender, receiver) = channel();
        std::thread::scope(|scope| {
            let turn = |property| Turn {
                property,
                round: 0,
                length: FIRST_TURN,
            };
            let count = self.properties.len();
            let mut coordinator = Coordinator {
                request: self,
                layout: &layout,
                judge: &judge,
                scheduler: Scheduler::new(scope, self.options.jobs.get()),
                shared: Shared::new(stage),
                findings: VecDeque::new(),
                unanswered: count,
                turns: (0..count).filter(|_| count > 1).map(turn).collect(),
                start: Instant::now(),
                sender,
            };
            coordinator.run(&receiver);
        });
        Ok(())
    }
}

struct Coordinator<'scope, 'env> {
    request: &'env Request<'env>,
    layout: &'env Layout,
    judge: &'env Judge<'env>,
    scheduler: Scheduler<'scope, 'env, Role>,
    /// The circuit that new workers get.
    shared: Arc<Shared>,
    findings: VecDeque<(Finding, &'static str)>,
    /// How many properties no finding has come in for.
    unanswered: usize,
    turns: VecDeque<Turn>,
    start: Instant,
    sender: Sender<Message>,
}

impl<'scope> Coordinator<'scope, '_> {
    fn run(&mut self, receiver: &Receiver<Message>) {
        self.start_joint();
        if self.request.options.simplify {
            let (stage, sender) = (self.shared.stage.clone(), self.sender.clone());
            self.spawn(Role::Simplifier, SIMPLIFIER, move |control| {
                simplify::thoroughly(stage, &control, |stage| {
                    drop(sender.send(Message::Simplified(stage.clone())))
                })
            });
        }
        while self.request.control.checkpoint().is_ok() {
            self.review();
            if self.is_over() {
                return;
            }
            let slice = (self.start.elapsed() / SLICE_SHARE).clamp(SHORTEST_SLICE, LONGEST_SLICE);
            self.scheduler.turn(slice);
            for message in receiver
                .recv_timeout(slice)
                .into_iter()
                .chain(receiver.try_iter())
            {
                self.receive(message);
            }
        }
    }

    fn receive(&mut self, message: Message) {
        match message {
            Message::Found(finding, engine) => {
                self.unanswered -= finding.properties().len();
                self.findings.push_back((finding, engine));
            }
            Message::Finished(id) => self.scheduler.remove(|worker| worker.id == id),
            Message::Simplified(stage) => {
                if is_much_smaller(&stage.circuit, &self.shared.stage.circuit) {
                    self.shared = Shared::new(stage);
                    self.scheduler
                        .remove(|worker| matches!(worker.role, Role::Joint));
                    self.start_joint();
                }
            }
        }
    }

    fn review(&mut self) {
        let (board, jobs) = (self.request.board, self.request.options.jobs.get());
        while self.count(|role| matches!(role, Role::Judge)) < jobs
            && let Some((finding, engine)) = self.findings.pop_front()
        {
            let judge = self.judge;
            self.spawn(Role::Judge, JUDGE, move |control| {
                judge.judge(finding, engine, &control)
            });
        }
        if self.unanswered == 0 {
            self.scheduler
                .remove(|worker| !matches!(worker.role, Role::Judge));
            self.turns.clear();
        }
        self.scheduler.remove(|worker| match worker.role {
            Role::Alone(turn) if worker.used >= turn.length => {
                let length = turn.length.mul_f64(1.5);
                self.turns.push_back(Turn {
                    round: turn.round + 1,
                    length,
                    ..turn
                });
                true
            }
            _ => false,
        });
        while self.start.elapsed() >= FIRST_TURN
            && self.count(|role| matches!(role, Role::Alone(_))) < jobs
            && let Some(turn) = self.turns.pop_front()
        {
            if board.is_open(turn.property) {
                let plan = self.plan();
                let (strategy, _) = plan[turn.round % plan.len().min(3)];
                self.start_engine(Role::Alone(turn), strategy, plan[0].1, turn.round);
            }
        }
    }

    /// Nothing more can come. A worker that was replaced may still be sending what it has claimed.
    fn is_over(&self) -> bool {
        let open =
            (0..self.request.properties.len()).filter(|&one| self.request.board.is_open(one));
        self.count(|role| !matches!(role, Role::Simplifier)) == 0 && open.count() == self.unanswered
    }

    fn count(&self, has_role: impl Fn(Role) -> bool) -> usize {
        self.scheduler
            .workers
            .iter()
            .filter(|worker| has_role(worker.role))
            .count()
    }

    fn start_joint(&mut self) {
        for (copy, (strategy, share)) in self.plan().into_iter().enumerate() {
            self.start_engine(Role::Joint, strategy, share, copy);
        }
    }

    fn plan(&self) -> Vec<(Strategy, Share)> {
        let options = self.request.options;
        options
            .engine
            .plan(&self.shared.stage.circuit, options.jobs.get())
    }

    fn start_engine(&mut self, role: Role, strategy: Strategy, share: Share, copy: usize) {
        let (request, layout) = (self.request, self.layout);
        let properties = match role {
            Role::Alone(turn) => vec![turn.property],
            _ => (0..request.properties.len()).collect(),
        };
        let (shared, sender) = (self.shared.clone(), self.sender.clone());
        self.spawn(role, share, move |control| {
            strategy.run(&Job {
                shared: &shared,
                layout,
                board: request.board,
                properties,
                depth_limit: request.options.depth.unwrap_or(usize::MAX),
                seed: request.options.seed.wrapping_add(copy as u64),
                control,
                report: &|finding| drop(sender.send(Message::Found(finding, strategy.name()))),
            })
        });
    }

    fn spawn(
        &mut self,
        role: Role,
        share: Share,
        work: impl FnOnce(Control) -> Result<(), Stopped> + Send + 'scope,
    ) {
        let (id, sender, observer) = (
            self.scheduler.next_id(),
            self.sender.clone(),
            self.request.observer,
        );
        let guarded = move |control| {
            let result = catch_unwind(AssertUnwindSafe(|| work(control)));
            drop(sender.send(Message::Finished(id)));
            if let Err(panic) = result {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or(panic.downcast_ref::<&str>().copied());
                observer(Event::Crashed(
                    text.unwrap_or("a worker panicked").to_owned(),
                ));
            }
        };
        self.scheduler.add(role, share, Box::new(guarded));
    }
}

/// Whether starting the engines again on `new` is worth the work that they lose.
fn is_much_smaller(new: &Circuit, old: &Circuit) -> bool {
    let shrinks = |size: fn(&Circuit) -> usize, percent| size(new) * 100 < size(old) * percent;
    shrinks(|circuit| circuit.latches.len(), LATCH_PERCENT)
        || shrinks(|circuit| circuit.graph.gate_count(), GATE_PERCENT)
}
