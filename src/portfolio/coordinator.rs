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

use super::plan::Strategy;
use super::scheduler::{Scheduler, WorkerId};
use super::verdict::Judge;
use super::{Event, Request, simplify};
use crate::circuit::{Blasted, Circuit, Layout, Stage, Unsupported, blast};
use crate::control::{Control, Stopped};
use crate::symbolic::{Finding, Job, Shared};

/// Time slices are a small share of the time so far, within these bounds.
const SLICE_SHARE: u32 = 40;
const SHORTEST_SLICE: Duration = Duration::from_millis(2);
const LONGEST_SLICE: Duration = Duration::from_millis(50);
/// The length of each property's first turn alone. None starts before this time has passed.
const FIRST_TURN: Duration = Duration::from_millis(50);
/// Checking comes before any search.
const JUDGE_WEIGHT: f64 = 100.0;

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
        let Blasted { circuit, layout } = blast(self.system, self.properties)?;
        self.board
            .state_variables
            .store(layout.state_count(), Relaxed);
        let first = Stage::first(circuit);
        let stage = if self.options.simplify {
            simplify::quickly(&first)
        } else {
            first.merge(Vec::new())
        };
        let judge = Judge::new(self, &layout);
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
            self.spawn(
                Role::Simplifier,
                crate::knob!("SIMPW", 20) as f64 / 10.0,
                move |control| {
                    simplify::thoroughly(stage, &control, |stage| {
                        drop(sender.send(Message::Simplified(stage.clone())))
                    })
                },
            );
        }
        while self.request.control.checkpoint().is_ok() {
            self.review();
            if self.count(|role| !matches!(role, Role::Simplifier)) == 0 {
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
            self.spawn(Role::Judge, JUDGE_WEIGHT, move |control| {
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
                let plan = self.request.options.engine.plan(&self.shared.stage.circuit);
                let (strategy, _) = plan[turn.round % plan.len().min(3)];
                self.start_engine(Role::Alone(turn), strategy, plan[0].1, vec![turn.property]);
            }
        }
    }

    fn count(&self, has_role: impl Fn(Role) -> bool) -> usize {
        self.scheduler
            .workers
            .iter()
            .filter(|worker| has_role(worker.role))
            .count()
    }

    fn start_joint(&mut self) {
        for (strategy, weight) in self.request.options.engine.plan(&self.shared.stage.circuit) {
            let properties = (0..self.request.properties.len()).collect();
            self.start_engine(Role::Joint, strategy, weight, properties);
        }
    }

    fn start_engine(
        &mut self,
        role: Role,
        strategy: Strategy,
        weight: f64,
        properties: Vec<usize>,
    ) {
        let (request, layout) = (self.request, self.layout);
        let (shared, sender) = (self.shared.clone(), self.sender.clone());
        self.spawn(role, weight, move |control| {
            strategy.run(&Job {
                shared: &shared,
                layout,
                board: request.board,
                properties,
                depth_limit: request.options.depth.unwrap_or(usize::MAX),
                seed: request.options.seed,
                control,
                report: &|finding| drop(sender.send(Message::Found(finding, strategy.name()))),
            })
        });
    }

    fn spawn(
        &mut self,
        role: Role,
        weight: f64,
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
        self.scheduler.add(role, weight, Box::new(guarded));
    }
}

/// Whether starting the engines again on `new` is worth the work that they lose.
fn is_much_smaller(new: &Circuit, old: &Circuit) -> bool {
    let shrinks = |size: fn(&Circuit) -> usize, percent| size(new) * 100 < size(old) * percent;
    shrinks(|circuit| circuit.latches.len(), crate::knob!("LPCT", 95))
        || shrinks(
            |circuit| circuit.graph.gate_count(),
            crate::knob!("GPCT", 80),
        )
}
