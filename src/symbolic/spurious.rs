//! Judging a counterexample of an abstraction of data paths and arrays, and refining that.
//!
//! The trace is run on the model, which takes the abstraction's word for each cut result and each
//! read: it lets them lie. Lies are withdrawn for as long as the violation stays. If none is left
//! the trace is real, and otherwise those left say what to refine. Invariant: a refinement adds
//! precision, and there are finitely many.
//!
//! Mann et al., "Counterexample-Guided Prophecy for Model Checking Modulo the Theory of Arrays",
//! TACAS 2021.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use vmt::{Array, Evaluator, Operator, Sort, Substitution, System, Term, Trace, Value};

use crate::control::{Control, Stopped};
use crate::evidence::{Abstraction, Address, Precision, Rejection, changing_terms, replay};
use crate::smt::Choices;

/// An array that needs more cells than this is expanded.
const MOST_ADDRESSES: usize = 4;
/// So is one whose read matters longer than this before the violation.
const LONGEST_DELAY: usize = 8;

pub enum Diagnosis {
    Real(Choices),
    Refined(Precision),
}

/// A step, and the position of a term among those that the abstraction leaves open.
type Lie = (usize, usize);

pub fn diagnose(
    model: &System,
    property: usize,
    (abstraction, precision): (&Abstraction, &Precision),
    trace: &Trace,
    control: &Control,
) -> Result<Diagnosis, Stopped> {
    let mut inquest = Inquest::new(model, property, abstraction, precision, trace, control);
    let all = itertools::iproduct!(0..trace.steps.len(), 0..inquest.sites.len());
    let all: Vec<Lie> = all.collect();
    inquest.lies.extend(&all);
    if inquest.withdraw(&all)? {
        return Ok(Diagnosis::Real(inquest.choices));
    }
    inquest.narrow(&all)?;
    Ok(Diagnosis::Refined(inquest.refine(precision)))
}

struct Inquest<'a> {
    model: &'a System,
    property: usize,
    /// The model, with two more inputs for each site: whether it lies, and what it says then.
    gullible: System,
    switches: FxHashMap<Term, (usize, bool)>,
    sites: Vec<Term>,
    /// By step: what the abstraction says of the sites and of their operands.
    claims: Choices,
    choices: Choices,
    lies: BTreeSet<Lie>,
    control: &'a Control,
}

impl<'a> Inquest<'a> {
    fn new(
        model: &'a System,
        property: usize,
        abstraction: &Abstraction,
        precision: &Precision,
        trace: &Trace,
        control: &'a Control,
    ) -> Self {
        let terms = &model.terms;
        let is_array = |term: &Term| precision.arrays.contains_key(&terms.sort(*term));
        let mut sites = model.used_terms();
        sites.retain(|term| match precision.cuts.get(term) {
            Some(cut) => !cut.is_restored,
            None => !is_array(term) && terms.operands(*term).iter().any(is_array),
        });
        let (mut gullible, mut images) = (model.clone(), Substitution::default());
        let mut switches = FxHashMap::default();
        for (position, &site) in sites.iter().enumerate() {
            let lies = gullible.add_input("lies", Sort::Bool);
            let claim = gullible.add_input("claim", terms.sort(site));
            switches.extend([(lies, (position, true)), (claim, (position, false))]);
            let operands = terms.operands(site).iter();
            let operands: Vec<Term> = operands
                .map(|&one| images.apply(&mut gullible.terms, one))
                .collect();
            let honest = gullible.terms.build(terms.operator(site), &operands);
            images.insert(site, gullible.terms.ite(lies, claim, honest));
        }
        gullible.map_roots(|terms, root| images.apply(terms, root));

        let mut evaluator = Evaluator::new(&abstraction.system.terms);
        let (mut claims, mut choices) = (Choices::new(), Choices::new());
        let mut cells: Vec<FxHashMap<Term, Vec<(Value, Value)>>> = Vec::new();
        for step in &trace.steps {
            evaluator.set_step(&abstraction.system, step);
            let mut value = |term| evaluator.evaluate(term).expect("words have values");
            let operands = sites.iter().flat_map(|&site| terms.operands(site));
            let mut values = |listed: Vec<Term>| {
                let words = listed.into_iter().filter(|term| !is_array(term));
                words
                    .map(|term| (term, value(abstraction.image(term))))
                    .collect()
            };
            claims.push(values(sites.iter().chain(operands).copied().collect()));
            choices.push(values(model.variables().collect()));
            let reads = abstraction.reads.iter().map(|(&array, reads)| {
                let reads = reads
                    .iter()
                    .map(|&[index, element]| (value(index), value(element)));
                (array, reads.collect())
            });
            cells.push(reads.collect());
        }
        // A free array holds what is first read from it. A state's cells may be read much later.
        for array in model.variables().filter(is_array) {
            let is_held =
                (model.states.iter()).any(|one| one.variable == array && one.next.is_some());
            let Value::Array(zero) = Value::zero(terms, terms.sort(array)) else {
                continue;
            };
            for step in 0..if is_held { 1 } else { cells.len() } {
                let steps = &cells[step..if is_held { cells.len() } else { step + 1 }];
                let read = steps
                    .iter()
                    .rev()
                    .filter_map(|reads| reads.get(&array))
                    .flatten();
                let contents = Array::new(zero.default().clone(), read.cloned());
                choices[step].insert(array, contents.into());
            }
        }
        Self {
            model,
            property,
            gullible,
            switches,
            sites,
            claims,
            choices,
            lies: BTreeSet::new(),
            control,
        }
    }

    /// Withdraws `lies` if the property is violated without them.
    fn withdraw(&mut self, lies: &[Lie]) -> Result<bool, Stopped> {
        lies.iter().for_each(|lie| _ = self.lies.remove(lie));
        let choice = |step, variable| match self.switches.get(&variable) {
            Some(&(site, true)) => self.lies.contains(&(step, site)).into(),
            Some(&(site, false)) => self.claims[step][&self.sites[site]].clone(),
            None => self.choices[step][&variable].clone(),
        };
        let bad = self.gullible.properties[self.property].kind.terms()[0];
        match replay(
            &self.gullible,
            bad,
            self.choices.len(),
            choice,
            self.control,
        ) {
            Ok(_) => return Ok(true),
            Err(Rejection::Stopped) => return Err(Stopped),
            Err(Rejection::Invalid(_)) => self.lies.extend(lies),
        }
        Ok(false)
    }

    /// Withdraws what it can of `lies`, which cannot all go.
    fn narrow(&mut self, lies: &[Lie]) -> Result<(), Stopped> {
        if lies.len() > 1 {
            let (early, late) = lies.split_at(lies.len() / 2);
            for half in [early, late] {
                if !self.withdraw(half)? {
                    self.narrow(half)?;
                }
            }
        }
        Ok(())
    }

    fn refine(&self, old: &Precision) -> Precision {
        let mut new = old.clone();
        let lies = self
            .lies
            .iter()
            .map(|&(step, site)| (step, self.sites[site]));
        let (results, reads): (Vec<_>, Vec<_>) =
            lies.partition(|(_, site)| old.cuts.contains_key(site));
        for &(step, site) in &results {
            self.make_consistent(&mut new, step, site);
        }
        let twins = |site: Term| {
            let cuts = old.cuts.iter().filter(move |&(term, cut)| {
                *term == site
                    || cut.partners.contains(&site)
                    || old.cuts[&site].partners.contains(term)
            });
            cuts.map(|(&term, _)| term)
        };
        let suspects: BTreeSet<Term> = results.iter().flat_map(|lie| twins(lie.1)).collect();
        // A partner's result comes first, so it is no use that only one of two remembers.
        if new == *old {
            for (&term, cut) in new.cuts.iter_mut().filter(|it| suspects.contains(it.0)) {
                cut.remembers |= !cut.is_restored
                    && (1..self.claims.len())
                        .any(|step| self.differ((step - 1, term), (step, term)));
            }
        }
        if new == *old {
            for (term, cut) in &mut new.cuts {
                cut.is_restored |= suspects.contains(term);
            }
        }
        // The latest read is the likeliest to be the one that the property is about.
        if let Some(&(step, site)) = reads.last() {
            self.keep_cell(&mut new, step, site);
        }
        // Initial contents may disagree with the trace even when every read lies.
        if new == *old {
            new = Precision::default();
        }
        new
    }

    /// Whether two sites, each at a step, give different results for the same operands.
    fn differ(&self, (step, site): (usize, Term), (other_step, other): (usize, Term)) -> bool {
        let terms = &self.model.terms;
        let (own, others) = (&self.claims[step], &self.claims[other_step]);
        let mut operands = terms.operands(site).iter().zip(terms.operands(other));
        terms.operator(site) == terms.operator(other)
            && operands.all(|(one, other)| own[one] == others[other])
            && own[&site] != others[&other]
    }

    /// Ties `site` to whatever gave another result for the same operands.
    fn make_consistent(&self, precision: &mut Precision, step: usize, site: Term) {
        let contradicts = |other_step, other| self.differ((step, site), (other_step, other));
        let neighbours = [
            step.checked_sub(1),
            Some(step + 1).filter(|&it| it < self.claims.len()),
        ];
        let is_fickle = neighbours
            .into_iter()
            .flatten()
            .any(|other| contradicts(other, site));
        let rival = self.sites.iter().find(|&&other| contradicts(step, other));
        let cut = precision
            .cuts
            .entry(site.max(*rival.unwrap_or(&site)))
            .or_default();
        match rival {
            Some(&rival) => _ = cut.partners.insert(site.min(rival)),
            None => cut.remembers |= is_fickle,
        }
    }

    fn keep_cell(&self, precision: &mut Precision, step: usize, site: Term) {
        let (model, terms) = (self.model, &self.model.terms);
        let &[array, index] = terms.operands(site) else {
            return;
        };
        let (sort, changes) = (terms.sort(array), changing_terms(model));
        let delay = self.claims.len() - 1 - step;
        let mut candidates = Vec::new();
        if terms.operator(site) == Operator::Select {
            // Many testbenches pick an address once, and follow what happens to it.
            let frozen = self.sites.iter().filter_map(|&other| {
                let &[other_array, address] = terms.operands(other) else {
                    return None;
                };
                let is_same = terms.sort(other_array) == sort
                    && self.claims[step].get(&address) == self.claims[step].get(&index);
                (is_same && !changes[address.index()]).then_some(Address::Frozen(address))
            });
            candidates.extend(frozen);
            candidates.extend((delay <= LONGEST_DELAY).then_some(Address::Foreseen(index, delay)));
        }
        let addresses = precision.arrays.entry(sort).or_default();
        let has_room = addresses.len() < MOST_ADDRESSES;
        if !(has_room && candidates.into_iter().any(|one| addresses.insert(one))) {
            precision.arrays.remove(&sort);
        }
    }
}
