//! Rules as control flow, with as few unpredictable branches as can be had.
//!
//! Rules that test one variable against constants share a jump table. A cheap rule has no branch of
//! its own: its record is always written, and kept only if the guard holds. The tables nest at most
//! [`MAX_DEPTH`] deep.

use std::collections::BTreeMap;

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};
use cranelift_frontend::{FunctionBuilder, Switch, Variable};
use vmt::{Operator, Term};

use super::expression::{Emitter, Operand};
use crate::explicit::rules::{Action, Rule};

const MAX_DEPTH: usize = 4;
/// About as many terms as can be computed in the time that a mispredicted branch costs.
const BRANCH_COST: usize = 20;
/// A table up to this size has its gaps filled, which saves a search among its runs.
const DENSE_TABLE: u64 = 256;

struct Dispatcher<'a> {
    emitter: Emitter<'a>,
    /// The address of the first free record.
    cursor: Variable,
}

/// Emits the body of a function that runs these rules.
pub(super) fn emit<'a>(mut emitter: Emitter<'a>, rules: Vec<&Rule>) -> FunctionBuilder<'a> {
    let cursor = emitter.builder.declare_var(I64);
    emitter.builder.def_var(cursor, emitter.parameters[2]);
    let mut dispatcher = Dispatcher { emitter, cursor };
    dispatcher.rules(rules, &mut Vec::new());
    let mut builder = dispatcher.emitter.builder;
    let end = builder.use_var(cursor);
    builder.ins().return_(&[end]);
    builder.seal_all_blocks();
    builder
}

impl Dispatcher<'_> {
    /// `fixed` holds the variables that the enclosing tables have tested.
    fn rules(&mut self, mut rules: Vec<&Rule>, fixed: &mut Vec<Term>) {
        let terms = self.emitter.terms;
        while fixed.len() < MAX_DEPTH
            && let Some(variable) = self.best_selector(&rules, fixed)
        {
            let mut cases: BTreeMap<u64, Vec<&Rule>> = BTreeMap::new();
            rules.retain(|&rule| {
                let value = rule.required(terms, variable);
                value
                    .map(|it| cases.entry(it).or_default().push(rule))
                    .is_none()
            });
            fixed.push(variable);
            self.table(variable, cases, fixed);
            fixed.pop();
        }
        for rule in rules {
            self.rule(rule);
        }
    }

    /// The variable that most rules test, if they cost more than a jump. Outside all tables only a
    /// rule's first test counts, since that is where a program puts the location of its process.
    fn best_selector(&self, rules: &[&Rule], fixed: &[Term]) -> Option<Term> {
        let mut testers: BTreeMap<Term, Vec<&Rule>> = BTreeMap::new();
        let considered = if fixed.is_empty() { 1 } else { usize::MAX };
        for &rule in rules {
            let selectors = rule.selectors(self.emitter.terms).take(considered);
            for (variable, _) in selectors.filter(|it| !fixed.contains(&it.0)) {
                testers.entry(variable).or_default().push(rule);
            }
        }
        let is_worth = |rules: &[&Rule]| {
            let roots = rules.iter().flat_map(|rule| rule.roots());
            let writing = rules.len() * (self.emitter.layout.words() + 1);
            rules.len() > 1 && writing + self.emitter.cost(roots, BRANCH_COST) > BRANCH_COST
        };
        let worthy = testers.into_iter().filter(|(_, rules)| is_worth(rules));
        worthy.max_by_key(|it| it.1.len()).map(|it| it.0)
    }

    fn table(&mut self, variable: Term, cases: BTreeMap<u64, Vec<&Rule>>, fixed: &mut Vec<Term>) {
        let value = self.emitter.value(variable);
        let value = self.emitter.widen(value);
        let builder = &mut self.emitter.builder;
        let (mut switch, done) = (Switch::new(), builder.create_block());
        let blocks: Vec<_> = cases.keys().map(|_| builder.create_block()).collect();
        for (&case, &block) in cases.keys().zip(&blocks) {
            switch.set_entry(case.into(), block);
        }
        let last = cases.keys().next_back().copied().unwrap_or(0);
        if cases.len() > 2 && last < DENSE_TABLE {
            for gap in (0..last).filter(|gap| !cases.contains_key(gap)) {
                switch.set_entry(gap.into(), done);
            }
        }
        switch.emit(builder, value, done);
        for ((case, rules), block) in cases.into_iter().zip(blocks) {
            self.emitter.builder.switch_to_block(block);
            let mark = self.emitter.enter();
            self.emitter.define(variable, Operand::Constant(case));
            self.rules(rules, fixed);
            self.emitter.leave(mark);
            self.emitter.builder.ins().jump(done, &[]);
        }
        self.emitter.builder.switch_to_block(done);
    }

    fn rule(&mut self, rule: &Rule) {
        // The conjunction of the tests since the last branch.
        let mut passes: Option<Value> = None;
        let mut exit = None;
        let mut may_fire = true;
        for position in 0..=rule.tests.len() {
            let rest = rule.roots().skip(position);
            if let Some(condition) = passes
                && self.emitter.cost(rest, BRANCH_COST) + self.emitter.layout.words() > BRANCH_COST
            {
                let mark = self.emitter.enter();
                let builder = &mut self.emitter.builder;
                let (skip, _) = *exit.get_or_insert_with(|| (builder.create_block(), mark));
                let next = builder.create_block();
                builder.ins().brif(condition, next, &[], skip, &[]);
                builder.switch_to_block(next);
                passes = None;
            }
            match rule
                .tests
                .get(position)
                .map(|&it| self.emitter.evaluate(it))
            {
                Some(Operand::Constant(0)) => {
                    may_fire = false;
                    break;
                }
                Some(Operand::Computed(test)) => {
                    let code = self.emitter.builder.ins();
                    passes = Some(passes.map_or(test, |earlier| code.band(earlier, test)));
                }
                _ => {}
            }
        }
        if may_fire {
            self.act(rule, passes);
        }
        if let Some((skip, mark)) = exit {
            self.emitter.leave(mark);
            self.emitter.builder.ins().jump(skip, &[]);
            self.emitter.builder.switch_to_block(skip);
        }
    }

    /// Does what a rule does, if `passes` is true or absent.
    fn act(&mut self, rule: &Rule, passes: Option<Value>) {
        let emitter = &mut self.emitter;
        let passes = passes.map(|passes| emitter.widen(passes));
        let scaled = |emitter: &mut Emitter, unit: u64| match passes {
            Some(passes) if unit.is_power_of_two() => {
                emitter.adjust(Operator::ShiftLeft, passes, unit.ilog2().into())
            }
            Some(passes) => {
                let unit = emitter.constant(unit);
                emitter.builder.ins().imul(passes, unit)
            }
            None => emitter.constant(unit),
        };
        match rule.action {
            Action::Condition(number) => {
                let (conditions, word) = (emitter.parameters[3], number / 64);
                let bit = scaled(emitter, 1 << (number % 64));
                let earlier = emitter.load(conditions, word);
                let all = emitter.builder.ins().bor(earlier, bit);
                emitter.store(conditions, word, all);
            }
            Action::Command(position) => {
                let (record, words) =
                    (emitter.builder.use_var(self.cursor), emitter.layout.words());
                for word in 0..words {
                    let value = successor_word(emitter, rule, word);
                    emitter.store(record, word, value);
                }
                let position = emitter.constant(position as u64);
                emitter.store(record, words, position);
                let size = scaled(emitter, 8 * (words as u64 + 1));
                let next = emitter.builder.ins().iadd(record, size);
                emitter.builder.def_var(self.cursor, next);
            }
        }
    }
}

fn successor_word(emitter: &mut Emitter, rule: &Rule, word: usize) -> Value {
    let (mut cleared, mut constant, mut computed) = (0, 0, None);
    for &(variable, value) in &rule.updates {
        let field = emitter.layout.fields[&variable];
        if field.word != word || field.bits == 0 {
            continue;
        }
        cleared |= field.mask();
        match emitter.evaluate(value) {
            Operand::Constant(number) => constant |= field.encode(number),
            Operand::Computed(value) => {
                let value = emitter.widen(value);
                let value = emitter.adjust(Operator::BitAdd, value, field.origin.wrapping_neg());
                let value = emitter.truncate(value, field.bits);
                let value = emitter.adjust(Operator::ShiftLeft, value, field.shift.into());
                let code = emitter.builder.ins();
                computed = Some(computed.map_or(value, |earlier| code.bor(earlier, value)));
            }
        }
    }
    let old = emitter.state_word(word);
    let kept = emitter.adjust(Operator::BitAnd, old, !cleared | constant);
    let new = emitter.adjust(Operator::BitOr, kept, constant);
    computed.map_or(new, |computed| emitter.builder.ins().bor(new, computed))
}
