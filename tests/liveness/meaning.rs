//! What a formula means on a lasso, word for word by the definitions of its operators.

use std::collections::HashMap;

use vmt::{Evaluator, Operator, PropertyKind, System, Temporal, Term, Trace};

/// Every subformula of the tests' formulas repeats with the loop after this many turns.
const TURNS: usize = 6;

struct Word<'a> {
    system: &'a System,
    trace: &'a Trace,
    loop_start: usize,
    known: HashMap<(Term, usize), bool>,
}

/// Whether the run that goes round the lasso for ever is fair and violates the property.
pub fn violates(system: &System, kind: &PropertyKind, trace: &Trace, loop_start: usize) -> bool {
    assert_eq!(trace.steps.last(), trace.steps.get(loop_start));
    let mut word = Word {
        system,
        trace,
        loop_start,
        known: HashMap::new(),
    };
    let mut recurs = |&term: &Term| (loop_start..trace.steps.len()).any(|at| word.holds(term, at));
    system.fairness.iter().all(&mut recurs)
        && match kind {
            PropertyKind::Temporal(formula) => !word.holds(*formula, 0),
            justice => justice.terms().iter().all(recurs),
        }
}

impl Word<'_> {
    fn period(&self) -> usize {
        self.trace.steps.len() - 1 - self.loop_start
    }

    fn holds(&mut self, term: Term, mut now: usize) -> bool {
        while now >= self.loop_start + (TURNS + 1) * self.period() {
            now -= self.period();
        }
        if let Some(&truth) = self.known.get(&(term, now)) {
            return truth;
        }
        let truth = self.evaluate(term, now);
        self.known.insert((term, now), truth);
        truth
    }

    fn evaluate(&mut self, term: Term, now: usize) -> bool {
        let terms = &self.system.terms;
        let is_temporal = |&it: &Term| matches!(terms.operator(it), Operator::Temporal(_));
        if !terms.cone([term]).iter().any(is_temporal) {
            let start = self.loop_start;
            let step = (now.checked_sub(start)).map_or(now, |since| start + since % self.period());
            let mut evaluator = Evaluator::new(terms);
            evaluator.set_step(self.system, &self.trace.steps[step]);
            return evaluator.holds(term).unwrap();
        }
        let operands = terms.operands(term);
        let (left, right) = (operands[0], operands[operands.len() - 1]);
        let future: Vec<usize> = (now..self.loop_start + (TURNS + 2) * self.period()).collect();
        let past: Vec<usize> = (0..=now).rev().collect();
        // Whether `goal` comes to have the value `sign`, with `meanwhile` having it until then.
        let mut until = |moments: &[usize], meanwhile: Option<Term>, goal, sign| {
            let found = moments.iter().position(|&at| self.holds(goal, at) == sign);
            let lasts = |&at: &usize| meanwhile.is_none_or(|it| self.holds(it, at) == sign);
            found.is_some_and(|end| moments[..end].iter().all(lasts))
        };
        let operator = match terms.operator(term) {
            Operator::Temporal(operator) => operator,
            connective => {
                let values: Vec<bool> = operands.iter().map(|&it| self.holds(it, now)).collect();
                return match connective {
                    Operator::Not => !values[0],
                    Operator::And => values[0] & values[1],
                    Operator::Or => values[0] | values[1],
                    Operator::Xor => values[0] ^ values[1],
                    Operator::Equal => values[0] == values[1],
                    _ => values[if values[0] { 1 } else { 2 }],
                };
            }
        };
        match operator {
            Temporal::Next => self.holds(left, now + 1),
            Temporal::Yesterday => now > 0 && self.holds(left, now - 1),
            Temporal::WeakYesterday => now == 0 || self.holds(left, now - 1),
            Temporal::Eventually => until(&future, None, right, true),
            Temporal::Always => !until(&future, None, right, false),
            Temporal::Until => until(&future, Some(left), right, true),
            Temporal::Release => !until(&future, Some(left), right, false),
            Temporal::WeakUntil => {
                until(&future, Some(left), right, true) || !until(&future, None, left, false)
            }
            Temporal::Once => until(&past, None, right, true),
            Temporal::Historically => !until(&past, None, right, false),
            Temporal::Since => until(&past, Some(left), right, true),
            Temporal::Triggered => !until(&past, Some(left), right, false),
        }
    }
}
