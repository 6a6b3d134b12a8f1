//! Monitors: circuits that watch every attempt of a check at once (IEEE 1800-2017, 16.12).
//!
//! They are deterministic, so an assumption constrains all its attempts, and they report in the very
//! step in which an attempt fails. `disable iff` ends all attempts, also between clock edges.

use vmt::{Operator, PropertyKind, Temporal, Term};

use super::checks::{Check, Form};
use super::registers;
use super::timing::Timing;
use super::words::Words;
use crate::verilog::Error;
use crate::verilog::netlist::Bit;
use crate::verilog::source::Verb;
use crate::verilog::sva::{Automaton, Obligations, Property, Sequence};

/// What a check does in this step.
pub struct Outcome {
    /// Whether an assertion or an assumption fails, or a cover is reached.
    pub fires: Term,
    /// Whether it is put to the test, if that depends on the design.
    pub trigger: Option<Term>,
    /// Whether `fires` only says that an attempt is waiting. It fails if that never ends.
    pub is_eventual: bool,
}

impl Outcome {
    /// What violates the check as an assertion, or reaches it as a cover.
    pub fn violation(&self, words: &mut Words) -> PropertyKind {
        if !self.is_eventual {
            return PropertyKind::Bad(self.fires);
        }
        let is_served = words.not(self.fires);
        let operators = [Temporal::Eventually, Temporal::Always].map(Operator::Temporal);
        let terms = &mut words.system.terms;
        PropertyKind::Temporal(
            operators
                .iter()
                .fold(is_served, |inner, &it| terms.build(it, &[inner])),
        )
    }

    /// Rules out the runs on which the check fails.
    pub fn assume(&self, words: &mut Words) {
        let holds = words.not(self.fires);
        match self.is_eventual {
            true => words.system.fairness.push(holds),
            false => words.system.constraints.push(holds),
        }
    }
}

/// Makes each input clock a condition of fairness. A run on which one stops refutes nothing.
pub fn keep_clocks_running(words: &mut Words, timing: &mut Timing) {
    for clock in timing.primary.clone() {
        let edge = timing.edge(words, Some(clock));
        if words.known(edge).is_none() {
            words.system.fairness.push(edge);
        }
    }
}

/// Builds the monitor of a check that begins an attempt whenever `attempting` holds.
pub fn monitor(
    check: &Check,
    attempting: Term,
    words: &mut Words,
    timing: &mut Timing,
) -> Result<Outcome, Error> {
    let edge = timing.edge(words, check.clock);
    let mut read = |words: &mut Words, bits: &[Bit]| match (check.clock, &check.form) {
        (Some(_), Form::Concurrent { .. }) => timing.sample(words, bits),
        (Some(_), Form::Immediate { .. }) => timing.capture(words, check.clock, bits),
        (None, _) => words.word(bits),
    };
    match &check.form {
        Form::Concurrent {
            property,
            atoms,
            disable,
            counts,
        } => {
            let mut truth = |bit: &Bit| {
                let value = read(words, &[*bit]);
                words.is_nonzero(value)
            };
            let (atoms, disabled) = (atoms.iter().map(&mut truth).collect(), truth(disable));
            let (enabled, cleared) = (words.not(disabled), words.truth(&[*disable]));
            let mut monitor = Monitor {
                check,
                counts,
                atoms,
                edge,
                running: words.all([edge, enabled]),
                kept: words.not(cleared),
                words,
            };
            monitor.property(property, attempting)
        }
        &Form::Immediate {
            condition,
            enable,
            resets,
        } => {
            let mut values = [condition, enable].map(|bit| read(words, &[bit]));
            for (value, register) in values.iter_mut().zip(resets.into_iter().flatten()) {
                *value = registers::overridden(register, words, *value, &mut read);
            }
            let [holds, enabled] = values.map(|value| words.is_nonzero(value));
            let mut runs = edge;
            // The branch for an asynchronous reset also runs between edges.
            if let Some([_, enabling]) = resets.filter(|_| check.site.verb == Verb::Assert) {
                let never = words.number(1, 0);
                let resetting = registers::overridden(enabling, words, never, &mut read);
                let resetting = words.is_nonzero(resetting);
                runs = words.any([edge, resetting]);
            }
            let tested = words.all([runs, attempting, enabled]);
            let found = words.is(holds, check.site.verb == Verb::Cover);
            let is_guarded = words.known(enabled) != Some(true) && !check.site.is_dead_end;
            Ok(Outcome {
                fires: words.all([tested, found]),
                trigger: is_guarded.then_some(tested),
                is_eventual: false,
            })
        }
    }
}

struct Monitor<'m> {
    check: &'m Check<'m>,
    words: &'m mut Words,
    atoms: Vec<Term>,
    counts: &'m [usize],
    edge: Term,
    /// Whether attempts advance in this step.
    running: Term,
    /// Whether attempts outlive this step.
    kept: Term,
}

impl Monitor<'_> {
    fn property(&mut self, property: &Property, attempting: Term) -> Result<Outcome, Error> {
        let mut start = self.words.all([attempting, self.running]);
        let is_always_tested =
            property.antecedent.is_none() && self.words.known(self.kept) == Some(true);
        if let Some(antecedent) = &property.antecedent {
            let automaton = self.automaton(antecedent)?;
            start = self.matches(&automaton, start);
        }
        let consequent = self.automaton(&property.consequent)?;
        if consequent.nullable || consequent.first.is_empty() {
            return Err(self.error("a sequence that is checked must take at least one cycle"));
        }
        let is_eventual = property.is_eventual;
        let fires = if let (true, &Sequence::Atom(goal)) = (is_eventual, &property.consequent) {
            self.waits(self.atoms[goal], start)
        } else if property.negated || self.check.site.verb == Verb::Cover {
            self.matches(&consequent, start)
        } else {
            let obligations = Obligations::new(&consequent).map_err(|fault| self.error(fault))?;
            self.fails(&obligations, start)
        };
        let trigger = (!is_always_tested).then_some(start);
        Ok(Outcome {
            fires,
            trigger,
            is_eventual,
        })
    }

    fn error(&self, cause: impl ToString) -> Error {
        self.check.site.place.error(cause.to_string())
    }

    fn automaton(&self, sequence: &Sequence) -> Result<Automaton, Error> {
        Automaton::new(sequence, self.counts).map_err(|fault| self.error(fault))
    }

    fn add_flag(&mut self) -> Term {
        let name = format!(
            "{}$attempt{}",
            self.check.name,
            self.words.system.states.len()
        );
        self.words.add_flag(name, false)
    }

    fn set_next(&mut self, flag: Term, value: Term) {
        let advanced = self.words.ite(self.edge, value, flag);
        let next = self.words.all([self.kept, advanced]);
        self.words.set_next(flag, next);
    }

    /// Whether an attempt still waits for `goal`, of those that began where `start` held. One tick
    /// with the goal ends them all.
    fn waits(&mut self, goal: Term, start: Term) -> Term {
        let flag = self.add_flag();
        let (is_open, misses) = (self.words.any([flag, start]), self.words.not(goal));
        let goes_on = self.words.all([self.running, is_open, misses]);
        self.set_next(flag, goes_on);
        flag
    }

    /// Whether a match ends in this step, of those that began where `start` held.
    fn matches(&mut self, automaton: &Automaton, start: Term) -> Term {
        let positions = automaton.positions.iter();
        let flags: Vec<Option<Term>> = positions
            .map(|position| (!position.follow.is_empty()).then(|| self.add_flag()))
            .collect();
        let mut ends = Vec::new();
        for (number, before) in automaton.predecessors().into_iter().enumerate() {
            let begins = automaton.first.contains(&number).then_some(start);
            let ways = before.into_iter().filter_map(|earlier| flags[earlier]);
            let reached = self.words.any(ways.chain(begins));
            let guard = automaton.positions[number].guard.iter();
            let guard = guard.map(|&atom| self.atoms[atom]);
            let taken = self
                .words
                .all([self.running, reached].into_iter().chain(guard));
            if let Some(flag) = flags[number] {
                self.set_next(flag, taken);
            }
            ends.extend(automaton.last.contains(&number).then_some(taken));
        }
        self.words.any(ends)
    }

    /// Whether an attempt fails in this step, of those that began where `start` held.
    fn fails(&mut self, obligations: &Obligations, start: Term) -> Term {
        let mut arrivals = vec![Vec::new(); obligations.states];
        let is_reentered = obligations.cases.iter().any(|case| case.to == Some(0));
        let flags: Vec<Option<Term>> = (0..obligations.states)
            .map(|state| (state > 0 || is_reentered).then(|| self.add_flag()))
            .collect();
        let mut failures = Vec::new();
        for case in &obligations.cases {
            let begins = (case.from == 0).then_some(start);
            let mut conditions = vec![self.running];
            conditions.push(self.words.any(flags[case.from].into_iter().chain(begins)));
            for (&atom, &value) in &case.values {
                conditions.push(self.words.is(self.atoms[atom], value));
            }
            let applies = self.words.all(conditions);
            case.to
                .map_or(&mut failures, |to| &mut arrivals[to])
                .push(applies);
        }
        for (flag, arrivals) in flags.into_iter().zip(arrivals) {
            if let Some(flag) = flag {
                let arrives = self.words.any(arrivals);
                self.set_next(flag, arrives);
            }
        }
        self.words.any(failures)
    }
}
