//! An incremental Z3 solver over our terms, with assumptions, cores and models.
//!
//! Invariant: "unknown" and an interrupted call are never read as an answer. One solver serves one
//! arena, which may grow between calls.

mod session;
mod translate;
mod values;

use rustc_hash::{FxHashMap, FxHashSet};
use vmt::{Operator, Term, Terms, Value};
use z3::ast::Bool;

use super::Opaque;
use crate::control::Stopped;
pub use session::{Session, session};
use translate::Translation;
use values::Values;

pub struct Solver<'a> {
    session: &'a Session,
    solver: z3::Solver,
    translation: Translation,
    /// For each term that has been assumed, a literal that implies it.
    proxies: FxHashMap<Term, Bool>,
    /// The literal that switched on the temporary condition of the last call.
    temporary: Option<Bool>,
    core: Option<FxHashSet<Bool>>,
    values: Option<Values>,
}

impl<'a> Solver<'a> {
    pub fn new(session: &'a Session, opaque: &Opaque) -> Self {
        let solver = z3::Solver::new();
        let mut parameters = z3::Params::new();
        // Z3 would otherwise take over Ctrl-C while it solves, and only end that call.
        parameters.set_bool("ctrl_c", false);
        (solver.set_params(&parameters)).expect("every Z3 has that parameter");
        Self {
            session,
            solver,
            translation: Translation::new(opaque.clone()),
            proxies: FxHashMap::default(),
            temporary: None,
            core: None,
            values: None,
        }
    }

    pub fn assert(&mut self, terms: &Terms, condition: Term) {
        self.solver
            .assert(self.translation.condition(terms, condition));
    }

    /// Whether the assertions have a model with `assumptions`, which are worth remembering, and
    /// with `temporary`, which is not. An error is also what Z3's "unknown" becomes.
    pub fn solve(
        &mut self,
        terms: &Terms,
        assumptions: &[Term],
        temporary: Option<Term>,
    ) -> Result<bool, Stopped> {
        (self.core, self.values) = (None, None);
        if let Some(retired) = self.temporary.take() {
            self.solver.assert(retired.not());
        }
        self.temporary = temporary.map(|condition| self.switch(terms, condition));
        let mut literals: Vec<Bool> = (assumptions.iter())
            .map(|&assumption| self.proxy(terms, assumption))
            .collect();
        literals.extend(self.temporary.clone());
        self.session.check(&self.solver, &literals)
    }

    /// After an unsatisfiable call: whether its refutation used this assumption.
    pub fn is_in_core(&mut self, assumption: Term) -> bool {
        let core =
            (self.core).get_or_insert_with(|| self.solver.get_unsat_core().into_iter().collect());
        core.contains(&self.proxies[&assumption])
    }

    /// After a satisfiable call. It is an error if we have no such value, as for an irrational.
    pub fn value(&mut self, terms: &Terms, term: Term) -> Result<Value, Stopped> {
        let values = match &mut self.values {
            Some(values) => values,
            none => none.insert(Values::new(self.solver.get_model().ok_or(Stopped)?)),
        };
        let image = self.translation.image(terms, term);
        let indices = &self.translation.indices;
        (values.read(terms, terms.sort(term), &image, indices)).ok_or(Stopped)
    }

    fn proxy(&mut self, terms: &Terms, assumption: Term) -> Bool {
        if let Some(proxy) = self.proxies.get(&assumption) {
            return proxy.clone();
        }
        let atom = match terms.operator(assumption) {
            Operator::Not => terms.operands(assumption)[0],
            _ => assumption,
        };
        let proxy = match terms.operator(atom) {
            Operator::Variable => self.translation.condition(terms, assumption),
            _ => self.switch(terms, assumption),
        };
        self.proxies.insert(assumption, proxy.clone());
        proxy
    }

    fn switch(&mut self, terms: &Terms, condition: Term) -> Bool {
        let switch = Bool::fresh_const("switch");
        let condition = self.translation.condition(terms, condition);
        self.solver.assert(Bool::or(&[switch.not(), condition]));
        switch
    }
}
