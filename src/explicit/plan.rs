//! Which searches decide which properties, and turning their findings into replayed verdicts.
//!
//! Each liveness property has a search of its own. The safety properties ride along with the first,
//! and get another only if that one did not show them the whole model. A property is safe only after
//! a complete search, and unsafe only after its run has been replayed on the system.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use vmt::guarded::{Claim, ClaimEdge};
use vmt::{Operator, PropertyKind, Temporal, Term, Terms};

use super::cluster::{Cluster, LEADER};
use super::crew::Site;
use super::model::Move;
use super::search::Search;
use super::space::{Goal, Space};
use super::tuning::{Setting, Tuning};
use super::{Error, Event, Options, Progress, Request, Statistics, Verdict};
use crate::control::lock;
use crate::evidence::{Rejection, replay, replay_lasso};
use crate::ltl;

/// The automaton with one location and one edge, which accepts every run or none.
pub(super) fn universal(terms: &mut Terms, accepts: bool) -> Claim {
    let (source, guard, target) = (0, terms.boolean(true), 0);
    Claim {
        name: String::new(),
        locations: vec![String::new()],
        initial: 0,
        accepting: vec![accepts],
        edges: vec![ClaimEdge {
            source,
            guard,
            target,
        }],
    }
}

pub(super) struct Plan<'a> {
    request: &'a Request<'a>,
    cluster: &'a Cluster,
    tuning: &'a Tuning,
    /// For the searches after the first, whose automata have other components.
    later_setting: Option<Setting>,
    /// The undecided safety properties, each as its position in the request and its bad condition.
    safety: Vec<(usize, Term)>,
    notices: Vec<&'a (String, Term)>,
    has_violation: bool,
}

impl<'a> Plan<'a> {
    pub fn run(
        request: &'a Request<'a>,
        cluster: &'a Cluster,
        tuning: &'a Tuning,
    ) -> Result<(), Error> {
        let mut plan = Plan {
            request,
            cluster,
            tuning,
            later_setting: None,
            safety: Vec::new(),
            notices: request.model.program.notices.iter().collect(),
            has_violation: false,
        };
        let mut liveness = Vec::new();
        for position in 0..request.properties.len() {
            match plan.kind(position) {
                Some(&PropertyKind::Bad(bad)) => plan.safety.push((position, bad)),
                kind => liveness.push((position, plan.liveness_goal(kind)?)),
            }
        }
        for (position, goal) in liveness {
            if !plan.is_over() {
                plan.search(goal, Some(position))?;
            }
        }
        if !plan.safety.is_empty() && !plan.is_over() {
            let mut goal = plan.plain_goal();
            goal.automaton
                .iter_mut()
                .for_each(|claim| claim.accepting.fill(false));
            plan.search(goal, None)?;
        }
        Ok(())
    }

    fn is_over(&self) -> bool {
        self.has_violation && self.request.options.stops_at_violation()
    }

    /// The property at a position of the request, unless it is the program's claim.
    fn kind(&self, position: usize) -> Option<&'a PropertyKind> {
        let program = &self.request.model.program;
        let own = self.request.properties[position].checked_sub(program.claim.is_some().into());
        own.map(|own| &program.properties[own].kind)
    }

    /// The goal of exploring the model, with its claim if it has one.
    fn plain_goal(&self) -> Goal {
        let program = &self.request.model.program;
        Goal {
            terms: program.terms.clone(),
            watched: Vec::new(),
            automaton: program.claim.clone(),
            justice: Vec::new(),
            may_reduce: !self.request.options.exhaustive
                && self.request.options.depth.is_none()
                && program.claim.is_none(),
        }
    }

    fn liveness_goal(&self, kind: Option<&PropertyKind>) -> Result<Goal, Error> {
        let mut goal = self.plain_goal();
        match kind {
            None => {}
            Some(_) if goal.automaton.is_some() => {
                let cause = "a program with a claim can have no other liveness property";
                return Err(Error::Unsupported(cause.into()));
            }
            Some(&PropertyKind::Temporal(formula)) => {
                let terms = &mut goal.terms;
                let is_next = |it| terms.operator(it) == Operator::Temporal(Temporal::Next);
                goal.may_reduce &= !terms.cone([formula]).into_iter().any(is_next);
                let negation = terms.not(formula);
                let automaton = ltl::translate(terms, negation);
                let automaton = automaton.map_err(|it| Error::Unsupported(it.to_string()))?;
                goal.automaton = Some(automaton.to_claim("", terms));
            }
            Some(justice) => {
                goal.automaton = Some(universal(&mut goal.terms, true));
                goal.justice = justice.terms().to_vec();
            }
        }
        Ok(goal)
    }

    /// Starts a search, once it is sure that all ranks mean the same one. Only the first is tuned.
    fn start<'space>(
        &mut self,
        space: &'space Space,
        progress: &'space Progress,
    ) -> Result<Search<'space>, Error>
    where
        'a: 'space,
    {
        let Request {
            options,
            control,
            properties,
            ..
        } = *self.request;
        let Options {
            depth,
            exhaustive,
            decides_all,
            ..
        } = *options;
        let asked = (properties, depth, exhaustive, decides_all, self.tuning);
        let meaning = (env!("CARGO_PKG_VERSION"), space.fingerprint, asked);
        let fingerprint = BuildHasherDefault::<DefaultHasher>::new().hash_one(meaning);
        let all = self.cluster.gather(vec![fingerprint], control)?;
        if let Some(rank) = all.iter().position(|it| *it != all[LEADER]) {
            return Err(Error::Unsupported(format!(
                "ranks {LEADER} and {rank} differ in their model, their options or their version"
            )));
        }
        let site = Site {
            cluster: self.cluster,
            options,
            control,
        };
        if let Some(setting) = &self.later_setting {
            return Search::new(space, site, setting, progress);
        }
        let start = Instant::now();
        let (setting, trials) = self.tuning.settle(space, site)?;
        self.later_setting = Some(Setting {
            weights: None,
            ..setting.clone()
        });
        *lock(&progress.statistics) = Statistics {
            setting: setting.clone(),
            tuning_seconds: start.elapsed().as_secs_f64(),
            trials,
            state_bytes: space.message_words() * size_of::<u64>(),
            ..Statistics::default()
        };
        Search::new(space, site, &setting, progress)
    }

    /// Searches for the undecided safety properties, and for the liveness property at a position.
    fn search(&mut self, mut goal: Goal, liveness: Option<usize>) -> Result<(), Error> {
        let Request {
            model,
            options,
            progress,
            control,
            observer,
            ..
        } = *self.request;
        let safety = std::mem::take(&mut self.safety);
        let notices = std::mem::take(&mut self.notices);
        goal.watched.extend(safety.iter().map(|it| it.1));
        goal.watched
            .extend(notices.iter().map(|it| it.1).chain(model.is_valid));
        let space = Space::new(model, &goal, control)?;
        let is_open = |number: &usize| space.reachable.contains(number);
        let mut search = self.start(&space, progress)?;
        let is_deep_enough = || {
            options
                .depth
                .is_some_and(|it| progress.depth.load(Relaxed) > it)
        };
        let mut is_reported = vec![false; safety.len()];
        while !search.is_complete() && !is_deep_enough() {
            search.advance()?;
            if options.exhaustive {
                continue;
            }
            let open = (0..safety.len()).filter(is_open);
            let found = open.map(|number| search.sightings[number].is_some());
            let found: Vec<bool> = found.collect();
            let is_enough =
                options.stops_at_violation() || (liveness.is_none() && !found.contains(&false));
            if search.cycle.is_some() || (is_enough && found.contains(&true)) {
                break;
            }
            // A limit may end this search, so no violation waits for it. Finding a run overwrites the
            // table, and so takes a search of its own.
            for (number, &(position, _)) in safety.iter().enumerate() {
                if let Some(sighting) = search.sightings[number]
                    && !std::mem::replace(&mut is_reported[number], true)
                {
                    let moves = self.start(&space, &Progress::default())?.run_to(sighting)?;
                    self.report(position, moves, None)?;
                }
            }
        }
        let is_complete = search.is_complete();
        progress.finish_first();
        let sightings = search.sightings.clone();
        let is_violated = sightings[..safety.len()].iter().any(Option::is_some);
        if is_complete && !(is_violated && options.stops_at_violation()) {
            search.conclude()?;
            if let Some(position) = liveness.filter(|_| search.cycle.is_none()) {
                observer(Event::Decided(position, self.liveness_holds()?));
            }
        }
        // A claim is part of its model, so what it hides does not count.
        let has_seen_all =
            is_complete && (model.program.claim.is_some() || !search.was_blocked()?);
        for (&notice, sighting) in notices.iter().zip(&sightings[safety.len()..]) {
            match sighting {
                Some(_) => observer(Event::Notice(notice.0.clone())),
                None => self.notices.push(notice),
            }
        }
        let has_no_step = has_seen_all
            && model.is_valid.is_some()
            && sightings.last().is_some_and(Option::is_none);
        let vacuous = has_no_step.then_some("no initial state meets the constraints");
        for (number, &(position, bad)) in safety.iter().enumerate() {
            match sightings[number] {
                Some(_) if is_reported[number] => {}
                // The automaton may have blocked the shortest run.
                Some(_) if options.exhaustive && liveness.is_some() && !has_seen_all => {
                    self.safety.push((position, bad));
                }
                Some(sighting) => self.report(position, search.run_to(sighting)?, None)?,
                None if has_seen_all || !is_open(&number) => {
                    observer(Event::Decided(position, Verdict::Safe { vacuous }));
                }
                None => self.safety.push((position, bad)),
            }
        }
        if let Some((position, cycle)) = liveness.zip(search.cycle.take()) {
            let (moves, loop_start) = search.lasso(cycle)?;
            self.report(position, moves, Some(loop_start))?;
        }
        Ok(())
    }

    /// The verdict for a liveness property with no accepted run. A system may have no fair run at all.
    fn liveness_holds(&mut self) -> Result<Verdict, Error> {
        let Request { model, control, .. } = *self.request;
        if model.is_valid.is_none() {
            return Ok(Verdict::Safe { vacuous: None });
        }
        let goal = self.liveness_goal(Some(&PropertyKind::Justice(Vec::new())))?;
        let (space, progress) = (Space::new(model, &goal, control)?, Default::default());
        let mut search = self.start(&space, &progress)?;
        while !search.is_complete() && search.cycle.is_none() {
            search.advance()?;
        }
        search.conclude()?;
        let vacuous = search.cycle.is_none().then_some("no infinite run is fair");
        Ok(Verdict::Safe { vacuous })
    }

    /// Replays a violation, and tells the observer.
    fn report(
        &mut self,
        position: usize,
        mut moves: Vec<Move>,
        loop_start: Option<usize>,
    ) -> Result<(), Error> {
        let Request {
            model,
            control,
            observer,
            properties,
            ..
        } = *self.request;
        let (system, kind) = (
            &model.system,
            &model.system.properties[properties[position]].kind,
        );
        moves.extend(loop_start.map(|start| moves[start]));
        let choice = |step, variable| model.chosen(&moves, step, variable);
        let trace = match loop_start {
            Some(start) => replay_lasso(system, kind, moves.len(), start, choice, control),
            None => replay(system, kind.terms()[0], moves.len(), choice, control),
        };
        let verdict = match trace {
            Ok(trace) => Verdict::Unsafe { trace, loop_start },
            Err(Rejection::Invalid(reason)) => Verdict::Fault(reason),
            Err(Rejection::Stopped) => return Err(Error::Stopped),
        };
        self.has_violation = true;
        observer(Event::Decided(position, verdict));
        Ok(())
    }
}
