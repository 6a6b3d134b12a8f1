//! The loop that starts, replaces and stops workers as findings and smaller circuits come in.
//!
//! All open properties are first tried together. With several, each also gets turns of its own,
//! of doubling length, so that a hard one cannot hold back an easy one.
//! Invariant: every finding is judged, even after the engine that made it is gone.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::forms::Forms;
use super::plan::SIMPLIFIER;
use super::race::Race;
use super::scheduler::Share;
use super::strategy::Assignment;
use super::verdict::{Claim, Judge};
use super::{Request, Strategy, simplify};
use crate::circuit::{Stage, Unsupported};
use crate::control::Stopped;
use crate::symbolic::Shared;

/// The length of each property's first turn alone. None starts before this time has passed.
const FIRST_TURN: Duration = Duration::from_millis(50);
/// A turn costs a pass over the whole circuit, so with many properties the turns begin later.
const DELAY_PER_PROPERTY: Duration = Duration::from_millis(1);
/// Checking comes before any search.
const JUDGE: Share = Share::steady(100.0);
const JUDGING_PROMISE: i8 = 4;

enum Message {
    Found(Claim, &'static str),
    Simplified(Arc<Stage>),
}

#[derive(Clone, Copy)]
enum Role {
    Simplifier,
    /// Works on all open properties.
    Joint(Strategy),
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
    /// [`Self::run`], where every property is of the kind `Bad`. It also ends on `is_enough`.
    pub(super) fn run_safety_until(&self, is_enough: &dyn Fn() -> bool) -> Result<(), Unsupported> {
        let forms = Forms::new(self)?;
        let judge = Judge::new(self, &forms);
        std::thread::scope(|scope| {
            let turn = |property| Turn {
                property,
                round: 0,
                length: FIRST_TURN,
            };
            let count = self.properties.len();
            let mut coordinator = Coordinator {
                request: self,
                forms: &forms,
                judge: &judge,
                race: Race::new(scope, self.options.jobs.get(), self.control, self.observer),
                shared: forms
                    .bits
                    .as_ref()
                    .map(|bits| Shared::new(bits.first.clone())),
                findings: VecDeque::new(),
                unanswered: count,
                turns: (0..count).filter(|_| count > 1).map(turn).collect(),
            };
            _ = coordinator.run(is_enough);
        });
        Ok(())
    }
}

struct Coordinator<'scope, 'env> {
    request: &'env Request<'env>,
    forms: &'env Forms<'env>,
    judge: &'env Judge<'env>,
    race: Race<'scope, 'env, Role, Message>,
    /// The circuit that new workers get.
    shared: Option<Arc<Shared>>,
    findings: VecDeque<(Claim, &'static str)>,
    /// How many properties no finding has come in for.
    unanswered: usize,
    turns: VecDeque<Turn>,
}

impl Coordinator<'_, '_> {
    fn run(&mut self, is_enough: &dyn Fn() -> bool) -> Result<(), Stopped> {
        self.start_joint(|_| true);
        if let Some(shared) = self
            .shared
            .as_ref()
            .filter(|_| self.request.options.simplify)
        {
            let stage = shared.stage.clone();
            (self.race).spawn(Role::Simplifier, SIMPLIFIER, |control, send| {
                simplify::thoroughly(stage, &control, |it| send(Message::Simplified(it.clone())))
            });
        }
        loop {
            self.review();
            if self.is_over() || is_enough() {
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
                let is_gain =
                    |old: &Shared| simplify::is_much_smaller(&stage.circuit, &old.stage.circuit);
                if self.shared.as_deref().is_some_and(is_gain) {
                    self.shared = Some(Shared::new(stage));
                    let is_outdated = |role| matches!(role, Role::Joint(it) if it.needs_circuit());
                    (self.race.scheduler).remove(|worker| is_outdated(worker.role));
                    self.start_joint(Strategy::needs_circuit);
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
            // Where this race is a worker of another, what is left of it is as urgent as a judge.
            self.request.control.set_promise(JUDGING_PROMISE);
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
        let delay = FIRST_TURN.max(DELAY_PER_PROPERTY * self.request.properties.len() as u32);
        while self.race.start.elapsed() >= delay
            && self.race.count(|role| matches!(role, Role::Alone(_))) < jobs
            && let Some(turn) = self.turns.pop_front()
        {
            let mut plan = self.plan();
            plan.retain(|&(strategy, _)| strategy != Strategy::Abstraction);
            if board.is_open(turn.property) && !plan.is_empty() {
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

    fn start_joint(&mut self, is_wanted: fn(Strategy) -> bool) {
        for (copy, (strategy, share)) in self.plan().into_iter().enumerate() {
            if is_wanted(strategy) {
                self.start_engine(Role::Joint(strategy), strategy, share, copy);
            }
        }
    }

    fn plan(&self) -> Vec<(Strategy, Share)> {
        let Request {
            system, options, ..
        } = self.request;
        let circuit = self.shared.as_ref().map(|shared| &shared.stage.circuit);
        options.engine.plan(system, circuit, options.jobs.get())
    }

    fn start_engine(&mut self, role: Role, strategy: Strategy, share: Share, copy: usize) {
        let request = self.request;
        let assignment = Assignment {
            request,
            forms: self.forms,
            shared: self.shared.clone(),
            properties: match role {
                Role::Alone(turn) => vec![turn.property],
                _ => (0..request.properties.len()).collect(),
            },
            seed: request.options.seed.wrapping_add(copy as u64),
        };
        self.race.spawn(role, share, move |control, send| {
            let report = |claim| send(Message::Found(claim, strategy.name()));
            assignment.run(strategy, control, &report)
        });
    }
}
