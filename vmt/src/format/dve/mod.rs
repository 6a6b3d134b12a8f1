//! Reads DVE, the language of DiVinE 2 and of the BEEM benchmarks, into guarded commands.
//!
//! Stores wrap around. A step with a bad index or a division by zero is not taken, and a state that
//! offers one violates the property `faults`. `docs/explicit.md` gives the semantics and the limits.
//! (Pelánek, "BEEM: benchmarks for explicit model checkers", SPIN 2007.)

mod commands;
mod expression;
mod lexer;
mod number;
mod scope;
mod step;
mod syntax;

use super::error::{Fault, Parsed};
use super::{Format, ReadError, read_with};
use crate::guarded::Program;
use crate::{Evaluator, Property, PropertyKind, Term, Terms};
use commands::Builder;
use expression::Expression;
use lexer::Lexer;
use number::Arithmetic;
use scope::Scope;
use step::Step;
use syntax::File;

/// A DVE model, to which properties can still be added.
#[derive(Clone, Debug)]
pub struct Dve {
    pub program: Program,
    /// Each way to violate a safety property, in words, with its condition.
    causes: Vec<(String, Term)>,
    /// What is legal in the file, but may not mean what its author thinks.
    pub warnings: Vec<String>,
    scope: Scope,
    faults: Vec<Term>,
    overflows: Vec<Term>,
    /// The faults of the property process, which count only if nothing replaces it.
    claim_faults: Vec<(String, Term)>,
}

#[derive(Clone, Copy)]
enum Hazard {
    Fault,
    Overflow,
}

impl Dve {
    /// The name of the property that a bad index or a division by zero violates.
    pub const FAULTS: &str = "faults";

    pub fn read_file(path: &std::path::Path) -> Result<Dve, ReadError> {
        Dve::read(&super::contents(path)?)
    }

    /// Reads the contents of a file.
    pub fn read(bytes: &[u8]) -> Result<Dve, ReadError> {
        read_with(bytes, Format::Dve, Dve::parse)
    }

    pub(super) fn parse(text: &[u8]) -> Parsed<Dve> {
        let mut file = File::parse(text)?;
        let mut claim = None;
        if let Some(name) = file.property {
            let mut processes = file.processes.iter();
            let position = processes.position(|process| process.name.text == name.text);
            let position = position.ok_or_else(|| name.unknown("process"))?;
            claim = Some(file.processes.remove(position));
        }
        let mut program = Program::default();
        let mut dve = Dve {
            scope: Scope::declare(&file, &mut program)?,
            program,
            causes: Vec::new(),
            warnings: Vec::new(),
            faults: Vec::new(),
            overflows: Vec::new(),
            claim_faults: Vec::new(),
        };
        let mut builder = Builder::new(&mut dve, text);
        builder.add_processes(&file)?;
        if let Some(claim) = &claim {
            builder.add_claim(claim)?;
        }
        if let Some(operator) = file.unlike_c {
            let place = format!("line {}", builder.line(operator));
            dve.warn_of_grouping(&place, &operator.quoted());
        }
        dve.warn_of_unindexed();
        Ok(dve)
    }

    fn warn_of_grouping(&mut self, place: &str, operator: &str) {
        self.warn(format!(
            "{place}: unlike in C, {operator} binds no tighter than the operator before it"
        ));
    }

    fn warn_of_unindexed(&mut self) {
        if let Some(array) = self.scope.unindexed.take() {
            self.warn(format!(
                "the array {array} is used without an index, which means index 0"
            ));
        }
    }

    fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Whether `name` is a global variable or a process, or has the form `P->v` for a process.
    pub fn knows(&self, name: &str) -> bool {
        match name.split_once("->") {
            Some((process, _)) => self.program.processes.iter().any(|known| known == process),
            None => self.scope.knows(name),
        }
    }

    /// The condition that an expression over the global names is not zero.
    pub fn condition(&mut self, text: &str) -> Result<Term, ReadError> {
        read_with(text.as_bytes(), Format::Dve, |content| {
            let mut lexer = Lexer::new(content)?;
            let expression = Expression::parse(&mut lexer)?;
            lexer.expect_end()?;
            let place = format!("`{text}`");
            let condition = self.observe(&expression, &place)?;
            if let Some(operator) = expression.unlike_c {
                self.warn_of_grouping(&place, &operator.quoted());
            }
            self.warn_of_unindexed();
            Ok(condition)
        })
    }

    /// Adds the property `deadlock`.
    pub fn forbid_deadlock(&mut self) {
        let deadlock = self.program.deadlock();
        self.causes.push(("no process can move".into(), deadlock));
        let (name, kind) = ("deadlock".into(), PropertyKind::Bad(deadlock));
        self.program.properties.push(Property { name, kind });
    }

    /// In words, why `bad` holds in the state that the evaluator is set to.
    pub fn cause(&self, terms: &Terms, bad: Term, evaluator: &mut Evaluator) -> Option<&str> {
        let cone = terms.cone([bad]);
        let whole = self.causes.iter().filter(|cause| cause.1 == bad);
        let parts = (self.causes.iter()).filter(|cause| cone.binary_search(&cause.1).is_ok());
        let cause = whole
            .chain(parts)
            .find(|it| evaluator.holds(it.1) == Ok(true))?;
        Some(&cause.0)
    }

    /// Completes the program with the property `faults`, and takes it out. A store that wraps
    /// around violates the property `overflow` if `is_strict`, and is a notice otherwise.
    pub fn finish(&mut self, is_strict: bool) -> Program {
        let mut program = std::mem::take(&mut self.program);
        if program.claim.is_some() {
            (self.faults).extend(self.claim_faults.iter().map(|fault| fault.1));
            self.causes.append(&mut self.claim_faults);
        }
        let mut arithmetic = Arithmetic(&mut program.terms);
        let faults = arithmetic.any(self.faults.drain(..));
        let overflows = arithmetic.any(self.overflows.drain(..));
        let mut forbid = |name: &str, bad| {
            let (name, kind) = (name.into(), PropertyKind::Bad(bad));
            program.properties.push(Property { name, kind });
        };
        forbid(Dve::FAULTS, faults);
        if is_strict {
            forbid("overflow", overflows);
        } else {
            let notice = "a store wrapped around, which --strict would make a violation";
            program.notices.push((notice.into(), overflows));
        }
        program
    }

    /// The condition of an expression in a property, which must be defined in every state.
    fn observe(&mut self, expression: &Expression, place: &str) -> Result<Term, Fault> {
        let mut step = Step::new(&self.scope, &mut self.program);
        let condition = step.condition(None, expression)?;
        let fault = step.fault;
        self.record(Hazard::Fault, place, fault);
        Ok(condition)
    }

    fn record(&mut self, hazard: Hazard, place: &str, condition: Term) {
        if condition == self.program.terms.boolean(false) {
            return;
        }
        let (conditions, what) = match hazard {
            Hazard::Fault => (
                &mut self.faults,
                "an index is out of range or a divisor is zero",
            ),
            Hazard::Overflow => (&mut self.overflows, "a store wraps around"),
        };
        conditions.push(condition);
        self.causes.push((format!("{what} in {place}"), condition));
    }
}
