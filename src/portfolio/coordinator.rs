//! The loop that starts, replaces and stops workers as findings and smaller circuits come in.
//!
//! All open properties are first tried together. With several, each also gets turns of its own,
//! of doubling length, so that a hard one cannot hold back an easy one.
//! Invariant: every finding is judged, even after the engine that made it is gone.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::plan::{SIMPLIFIER, Strategy};
use super::race::Race;
use super::scheduler::Share;
use super::verdict::Judge;
use super::{Request, simplify};
use crate::circuit::{Layout, Stage, Unsupported};
use crate::control::Stopped;
use crate::symbolic::{Finding, Job, Shared};

/// The length of each property's first turn alone. None starts before this time has passed.
const FIRST_TURN: Duration = Duration::from_millis(50);
/// Checking comes before any search.
const JUDGE: Share = Share::steady(100.0);

enum Message {
    Found(Finding, &'static str),
    Simplified(Arc<Stage>),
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
    /// [`Self::run`], where every property is of the kind `Bad`.
    pub(super) fn run_safety(&self) -> Result<(), Unsupported> {
        let layout = Layout::new(self.system, self.properties)?;
        self.board
            .state_variables
            .store(layout.state_count(), Relaxed);
        let (rewriting, stage) = simplify::quickly(self.system, &layout, self.options.simplify);
        let judge = Judge::new(self, &layout, rewriting);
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
                race: Race::new(scope, self.options.jobs.get(), self.control, self.observer),
                shared: Shared::new(stage),
                findings: VecDeque::new(),
                unanswered: count,
                turns: (0..count).filter(|_| count > 1).map(turn).collect(),
            };
            _ = coordinator.run();
        });
        Ok(())
    }
}

struct Coordinator<'scope, 'env> {
    request: &'env Request<'env>,
    layout: &'env Layout,
    judge: &'env Judge<'env>,
    race: Race<'scope, 'env, Role, Message>,
    /// The circuit that new workers get.
    shared: Arc<Shared>,
    findings: VecDeque<(Finding, &'static str)>,
    /// How many properties no finding has come in for.
    unanswered: usize,
    turns: VecDeque<Turn>,
}

impl Coordinator<'_, '_> {
    fn run(&mut self) -> Result<(), Stopped> {
        self.start_joint();
        if self.request.options.simplify {
            let stage = self.shared.stage.clone();
            (self.race).spawn(Role::Simplifier, SIMPLIFIER, |control, send| {
                simplify::thoroughly(stage, &control, |it| send(Message::Simplified(it.clone())))
            });
        }
        loop {
            self.review();
            if self.is_over() {
                return Ok(());
            }
            for message in self.race.advance()? {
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
            Message::Simplified(stage) => {
                if simplify::is_much_smaller(&stage.circuit, &self.shared.stage.circuit) {
                    self.shared = Shared::new(stage);
                    self.race
                        .scheduler
                        .remove(|worker| matches!(worker.role, Role::Joint));
                    self.start_joint();
                }
            }
        }
    }

    fn review(&mut self) {
        let (board, jobs) = (self.request.board, self.request.options.jobs.get());
        while self.race.count(|role| matches!(role, Role::Judge)) < jobs
            && let Some((finding, engine)) = self.findings.pop_front()
        {
            let judge = self.judge;
            self.race.spawn(Role::Judge, JUDGE, move |control, _| {
                judge.judge(finding, engine, &control)
            });
        }
        if self.unanswered == 0 {
            self.race
                .scheduler
                .remove(|worker| !matches!(worker.role, Role::Judge));
            self.turns.clear();
        }
        self.race.scheduler.remove(|worker| match worker.role {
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
        while self.race.start.elapsed() >= FIRST_TURN
            && self.race.count(|role| matches!(role, Role::Alone(_))) < jobs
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
        self.race.count(|role| !matches!(role, Role::Simplifier)) == 0
            && open.count() == self.unanswered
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
        let shared = self.shared.clone();
        self.race.spawn(role, share, move |control, send| {
            strategy.run(&Job {
                shared: &shared,
                layout,
                board: request.board,
                properties,
                depth_limit: request.options.depth.unwrap_or(usize::MAX),
                seed: request.options.seed.wrapping_add(copy as u64),
                control,
                report: &|finding| send(Message::Found(finding, strategy.name())),
            })
        });
    }
}
