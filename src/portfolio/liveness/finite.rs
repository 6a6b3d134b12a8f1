//! The race of the liveness engines on a product that can be blasted.
//!
//! The conditions are blasted as if they were bad properties, so simplification and its checker
//! keep their value at every step. Invariant: an answer is judged on the stage that it was found
//! on, whatever has replaced that since.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use vmt::{Property, System};

use super::{Decision, Inquiry, outcome, plan};
use crate::circuit::{Layout, Stage};
use crate::control::{Control, Stopped};
use crate::evidence::liveness::{Argument, Fact, Repetition};
use crate::evidence::{Checker, Rejection, check_rewriting};
use crate::explicit;
use crate::ltl::Product;
use crate::portfolio::plan::SIMPLIFIER;
use crate::portfolio::race::Race;
use crate::portfolio::{Verdict, simplify};
use crate::symbolic::liveness::{Answer, Quest, settle};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Simplifier,
    Settler,
    /// Starts again when there are new facts.
    Prover,
    Refuter,
    Explicit,
}

enum Message {
    Simplified(Arc<Stage>),
    Settled(Arc<Stage>, Vec<Fact>),
    Found(Found),
}

enum Found {
    Symbolic(Finding),
    Explicit(explicit::Verdict),
}

struct Finding {
    stage: Arc<Stage>,
    answer: Answer,
    engine: &'static str,
    /// If the argument has been checked already: when that began, and how it ended.
    check: Option<(Instant, Result<(), Rejection>)>,
}

pub(super) fn decide(inquiry: &Inquiry, product: &Product) -> Decision {
    let system = product.clone().with_conditions();
    let layout = Layout::new(&system, &Vec::from_iter(0..system.properties.len()))?;
    let Inquiry {
        options,
        board,
        control,
        ..
    } = *inquiry;
    board.state_variables.store(layout.state_count(), Relaxed);
    let (rewriting, stage) = simplify::quickly(&system, &layout, options.simplify);
    let progress = explicit::Progress::default();
    let found = std::thread::scope(|scope| {
        let mut contest = Contest {
            inquiry,
            race: Race::new(scope, options.jobs.get(), control, inquiry.observer),
            stage,
        };
        contest.run(&progress)
    });
    let Finding {
        stage,
        answer,
        engine,
        check,
    } = match found? {
        Some(Found::Symbolic(finding)) => finding,
        Some(Found::Explicit(verdict)) => return Ok(Some(verdict.into())),
        None => return Ok(None),
    };
    board.claim(0);
    match answer {
        Answer::Lasso(lasso) => {
            let repetition = Repetition {
                length: lasso.run.step_count(),
                loop_start: lasso.loop_start,
                choice: &|step, variable| layout.choice(&system, &lasso.run, step, variable),
            };
            inquiry.refute(product, &repetition, engine, false)
        }
        Answer::Proof(argument) => {
            let (start, known) = check.unzip();
            let start = start.unwrap_or_else(Instant::now);
            let check = || -> Result<(), Rejection> {
                if let Some(rewriting) = &rewriting {
                    check_rewriting(&layout, rewriting, control)?;
                }
                Checker::default().check_stages(&stage, control)?;
                known.unwrap_or_else(|| argument.check(&stage.circuit, control))
            };
            let checked = if options.check { check() } else { Ok(()) };
            let verdict = checked.map(|()| Verdict::Exhausted { vacuous: None });
            outcome(verdict, engine, options.check, start)
        }
    }
}

struct Contest<'scope, 'env> {
    inquiry: &'env Inquiry<'env>,
    race: Race<'scope, 'env, Role, Message>,
    /// The circuit that new workers get.
    stage: Arc<Stage>,
}

impl<'env> Contest<'_, 'env> {
    fn run(&mut self, progress: &'env explicit::Progress) -> Result<Option<Found>, Stopped> {
        let inquiry = self.inquiry;
        self.start_all();
        if inquiry.options.simplify {
            let stage = self.stage.clone();
            (self.race).spawn(Role::Simplifier, SIMPLIFIER, |control, send| {
                simplify::thoroughly(stage, &control, |it| send(Message::Simplified(it.clone())))
            });
        }
        let mut awaits_explicit = plan::tries_explicit(inquiry.options.engine, &self.stage.circuit);
        while self.race.count(|&role| role != Role::Simplifier) > 0 {
            for message in self.race.advance()? {
                match message {
                    Message::Found(found) => return Ok(Some(found)),
                    Message::Simplified(stage) => self.adopt(stage),
                    Message::Settled(stage, facts) if Arc::ptr_eq(&stage, &self.stage) => {
                        self.stop(&[Role::Prover]);
                        self.start(Role::Prover, facts);
                    }
                    Message::Settled(..) => {}
                }
            }
            if awaits_explicit && self.race.start.elapsed() > plan::EXPLICIT_DELAY {
                awaits_explicit = false;
                (self.race).spawn(Role::Explicit, plan::EXPLICIT, move |control, send| {
                    if let Some(message) = search_explicitly(inquiry, progress, &control) {
                        send(message);
                    }
                    Ok(())
                });
            }
            if progress.states.load(Relaxed) > plan::EXPLICIT_STATES {
                self.stop(&[Role::Explicit]);
            }
        }
        Ok(None)
    }

    fn stop(&mut self, roles: &[Role]) {
        (self.race.scheduler).remove(|worker| roles.contains(&worker.role));
    }

    fn adopt(&mut self, stage: Arc<Stage>) {
        if simplify::is_much_smaller(&stage.circuit, &self.stage.circuit) {
            self.stage = stage;
            self.stop(&[Role::Settler, Role::Prover, Role::Refuter]);
            self.start_all();
        }
    }

    fn start_all(&mut self) {
        self.start(Role::Prover, Vec::new());
        if self.race.count(|&role| role == Role::Prover) > 0 && self.inquiry.options.simplify {
            self.start_settler();
        }
        self.start(Role::Refuter, Vec::new());
    }

    fn start_settler(&mut self) {
        let (inquiry, stage) = (self.inquiry, self.stage.clone());
        (self.race).spawn(Role::Settler, plan::SETTLING, move |control, send| {
            let settled = settle(&quest(inquiry, &stage, &[], 0, &control))?;
            let facts = settled.facts;
            if settled.is_contradictory {
                let safety = None;
                send(Message::Found(Found::Symbolic(Finding {
                    stage,
                    answer: Answer::Proof(Argument { facts, safety }),
                    engine: "k-liveness",
                    check: None,
                })));
            } else if !facts.is_empty() {
                send(Message::Settled(stage, facts));
            }
            Ok(())
        });
    }

    fn start(&mut self, role: Role, facts: Vec<Fact>) {
        let inquiry = self.inquiry;
        let plan = plan::methods(
            inquiry.options.engine,
            &self.stage.circuit,
            inquiry.options.jobs.get(),
        );
        for (copy, (method, share)) in plan.into_iter().enumerate() {
            if method.uses_facts() != (role == Role::Prover) {
                continue;
            }
            let (stage, facts) = (self.stage.clone(), facts.clone());
            self.race.spawn(role, share, move |control, send| {
                let quest = quest(inquiry, &stage, &facts, copy, &control);
                let Some(answer) = method.run(&quest)? else {
                    return Ok(());
                };
                let check = match &answer {
                    Answer::Proof(argument)
                        if inquiry.options.check && method.is_slow_to_check() =>
                    {
                        Some((Instant::now(), argument.check(&stage.circuit, &control)))
                    }
                    _ => None,
                };
                control.checkpoint()?;
                let engine = method.name();
                send(Message::Found(Found::Symbolic(Finding {
                    stage,
                    answer,
                    engine,
                    check,
                })));
                Ok(())
            });
        }
    }
}

fn quest<'a>(
    inquiry: &Inquiry<'a>,
    stage: &'a Stage,
    facts: &'a [Fact],
    copy: usize,
    control: &'a Control,
) -> Quest<'a> {
    Quest {
        circuit: &stage.circuit,
        facts,
        board: inquiry.board,
        depth_limit: inquiry.options.depth.unwrap_or(usize::MAX),
        seed: inquiry.options.seed.wrapping_add(copy as u64),
        control,
    }
}

/// Says nothing about a model that explicit search cannot take, or cannot finish.
fn search_explicitly(
    inquiry: &Inquiry,
    progress: &explicit::Progress,
    control: &Control,
) -> Option<Message> {
    let property = Property {
        name: String::new(),
        kind: inquiry.property.clone(),
    };
    let system = System {
        properties: vec![property],
        ..inquiry.system.clone()
    };
    let found = std::sync::OnceLock::new();
    let request = explicit::Request {
        model: &explicit::Model::from_system(&system).ok()?,
        properties: &[0],
        options: &explicit::Options {
            jobs: NonZeroUsize::MIN,
            seed: inquiry.options.seed,
            depth: inquiry.options.depth,
            ..explicit::Options::default()
        },
        progress,
        control,
        observer: &|event| {
            if let explicit::Event::Decided(_, verdict) = event {
                found.get_or_init(|| verdict);
            }
        },
    };
    request.run().ok()?;
    Some(Message::Found(Found::Explicit(found.into_inner()?)))
}
