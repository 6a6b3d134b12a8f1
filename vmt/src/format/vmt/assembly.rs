//! Makes a system of the annotated terms of a VMT-LIB script.
//!
//! Each property keeps its verdict and the depth of its shortest counterexample. A next variable
//! becomes its function, or an input where it has none, and the rest of `:trans` becomes guards.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::equations::Unknowns;
use super::literal::{Literal, conjuncts};
use super::recovery::recover;
use super::script::{Annotation, Role, Script};
use crate::format::error::{Cause, Fault, Parsed};
use crate::format::names::separate_properties;
use crate::{Operator, Property, PropertyKind, State, Substitution, System, Temporal, Term, Terms};

/// With `keeps_guards`, properties that the script does not have get their right verdicts too.
pub(super) fn assemble(script: Script, keeps_guards: bool) -> Parsed<System> {
    let Script {
        terms,
        variables,
        annotations,
        mut signals,
    } = script;
    check_dialect(&annotations)?;
    let pairs = pair_variables(&terms, &annotations)?;
    let nexts: FxHashSet<Term> = pairs.values().copied().collect();
    let reads_next = terms.reaches(|term| nexts.contains(&term));
    let is_temporal = terms.reaches(|term| matches!(terms.operator(term), Operator::Temporal(_)));
    annotations
        .iter()
        .try_for_each(|it| check_scope(it, &reads_next, &is_temporal))?;
    signals.retain(|(_, term)| !reads_next[term.index()] && !is_temporal[term.index()]);

    let with_role = |role| {
        annotations
            .iter()
            .filter(move |it| it.role == role)
            .map(|it| it.term)
    };
    let conjuncts_of = |role| {
        conjuncts(
            &terms,
            with_role(role).map(|it| Literal::new(&terms, it, true)),
        )
    };
    let (initial, mut transition) = (conjuncts_of(Role::Init), conjuncts_of(Role::Trans));
    let is_input = |variable: &Term| !pairs.contains_key(variable) && !nexts.contains(variable);
    let mut system = System {
        terms,
        inputs: variables.into_iter().filter(is_input).collect(),
        states: pairs
            .keys()
            .map(|&variable| State {
                variable,
                init: None,
                next: None,
            })
            .collect(),
        constraints: with_role(Role::Invar)
            .chain(with_role(Role::Axiom))
            .collect(),
        signals,
        ..System::default()
    };
    for annotation in &annotations {
        let kind = property_kind(&mut system.terms, annotation, &is_temporal);
        system.properties.extend(kind.map(|kind| Property {
            name: annotation.name.clone(),
            kind,
        }));
    }
    separate_properties(&mut system);
    if !keeps_guards {
        recognise_constraints(&mut system, &mut transition, &reads_next);
    }
    recover_initial_values(&mut system, &initial);
    recover_next_values(&mut system, &transition, &pairs);
    let actions = with_role(Role::Action).collect();
    freeze_constants(&mut system, with_role(Role::Axiom), &actions);
    Ok(system)
}

/// Axioms belong to the dialect in which inputs select among the actions of a `:trans`. In any
/// other, what they or the actions mean would be a guess.
fn check_dialect(annotations: &[Annotation]) -> Parsed<()> {
    let first = |role| annotations.iter().find(|it| it.role == role);
    let (annotation, feature) = match (first(Role::Action), first(Role::Axiom), first(Role::Trans))
    {
        (Some(action), _, None) => (action, "`:action` without a `:trans`"),
        (None, Some(axiom), _) => (axiom, "an `assert` of anything but `true`"),
        _ => return Ok(()),
    };
    Err(Fault::new(
        annotation.offset,
        Cause::Unsupported(feature.into()),
    ))
}

/// A constant that an axiom speaks of, and that has no next variable, has one value for good. An
/// action is still chosen at each step.
fn freeze_constants(
    system: &mut System,
    axioms: impl Iterator<Item = Term>,
    actions: &FxHashSet<Term>,
) {
    let mut read = system.terms.cone(axioms);
    read.retain(|term| !actions.contains(term));
    let constants = (system.inputs).extract_if(.., |input| read.binary_search(input).is_ok());
    system.states.extend(constants.map(|variable| State {
        variable,
        init: None,
        next: Some(variable),
    }));
}

/// The next variable of each state variable, in order of declaration.
fn pair_variables(terms: &Terms, annotations: &[Annotation]) -> Parsed<BTreeMap<Term, Term>> {
    let (mut pairs, mut paired) = (BTreeMap::new(), FxHashSet::default());
    for annotation in annotations {
        let Role::Next(next) = annotation.role else {
            continue;
        };
        if pairs.insert(annotation.term, next) != Some(next)
            && let Some(reused) = [annotation.term, next]
                .into_iter()
                .find(|&it| !paired.insert(it))
        {
            let name = terms.name(reused).unwrap_or_default();
            let rule = format!("`{name}` has more than one place in `:next` attributes");
            return Err(Fault::new(annotation.offset, Cause::Invalid(rule)));
        }
    }
    Ok(pairs)
}

/// Next variables need a next step, which only transitions and infinite paths are sure to have.
fn check_scope(annotation: &Annotation, reads_next: &[bool], is_temporal: &[bool]) -> Parsed<()> {
    let index = annotation.term.index();
    let rule = match annotation.role {
        Role::Init | Role::Invar | Role::Axiom | Role::InvariantProperty if reads_next[index] => {
            "a next variable cannot occur in `:init`, `:invar` or `:invar-property`"
        }
        role if is_temporal[index] && role != Role::LtlProperty => {
            "a temporal operator can only occur in `:ltl-property`"
        }
        _ => return Ok(()),
    };
    Err(Fault::new(annotation.offset, Cause::Invalid(rule.into())))
}

fn property_kind(
    terms: &mut Terms,
    annotation: &Annotation,
    is_temporal: &[bool],
) -> Option<PropertyKind> {
    let term = annotation.term;
    Some(match annotation.role {
        Role::InvariantProperty => PropertyKind::Bad(terms.negation(term)),
        Role::LiveProperty => PropertyKind::Justice(vec![terms.negation(term)]),
        Role::LtlProperty => recurrences(terms, term, is_temporal)
            .map_or(PropertyKind::Temporal(term), PropertyKind::Justice),
        _ => return None,
    })
}

/// The conditions `p`, `q`, ... of a formula `not (G F p and G F q ...)`, which is a justice property.
fn recurrences(terms: &Terms, formula: Term, is_temporal: &[bool]) -> Option<Vec<Term>> {
    let below = |term, temporal| {
        (terms.operator(term) == Operator::Temporal(temporal)).then(|| terms.operands(term)[0])
    };
    let recurring = |literal: Literal| {
        let condition = below(below(literal.term, Temporal::Always)?, Temporal::Eventually)?;
        (literal.is_positive && !is_temporal[condition.index()]).then_some(condition)
    };
    Literal::new(terms, formula, false)
        .conjuncts(terms)
        .into_iter()
        .map(recurring)
        .collect()
}

/// A conjunct of `:trans` that reads no next variable holds at every step but the last. If each bad
/// condition demands it too, it holds at every step of every counterexample: it is a constraint.
fn recognise_constraints(system: &mut System, transition: &mut Vec<Literal>, reads_next: &[bool]) {
    if system.properties.is_empty() {
        return;
    }
    let terms = &mut system.terms;
    let mut shared: FxHashSet<Literal> = transition
        .iter()
        .copied()
        .filter(|literal| !reads_next[literal.term.index()])
        .collect();
    let bad_conditions =
        system
            .properties
            .iter_mut()
            .filter_map(|property| match &mut property.kind {
                PropertyKind::Bad(bad) => Some(bad),
                _ => None,
            });
    let mut bad_conditions: Vec<&mut Term> = bad_conditions.collect();
    for bad in &bad_conditions {
        if !shared.is_empty() {
            let demanded = Literal::new(terms, **bad, true).conjuncts(terms);
            shared = demanded
                .into_iter()
                .filter(|literal| shared.contains(literal))
                .collect();
        }
    }
    let constraints = transition.extract_if(.., |literal| shared.contains(literal));
    system
        .constraints
        .extend(constraints.map(|literal| literal.to_term(terms)));
    for bad in bad_conditions.iter_mut().filter(|_| !shared.is_empty()) {
        if let Some([premise, rest]) = Literal::new(terms, **bad, true).halves(terms)
            && premise
                .conjuncts(terms)
                .iter()
                .all(|literal| shared.contains(literal))
        {
            **bad = rest.to_term(terms);
        }
    }
}

fn recover_initial_values(system: &mut System, initial: &[Literal]) {
    let unknowns = Unknowns::new(
        &system.terms,
        system.states.iter().map(|it| it.variable),
        [],
    );
    let recovered = recover(&mut system.terms, initial, &unknowns);
    let values: FxHashMap<Term, Term> = recovered.definitions.into_iter().collect();
    for state in &mut system.states {
        state.init = values.get(&state.variable).copied();
    }
    system.initial = recovered.residue;
}

/// An input that only `:trans` reads may be replaced by its definition, and becomes a signal. Any
/// other must stay free, since on the last step of a run `:trans` does not bind it.
fn recover_next_values(system: &mut System, transition: &[Literal], pairs: &BTreeMap<Term, Term>) {
    let pinned = system.terms.cone(system.roots());
    let auxiliary = system
        .inputs
        .iter()
        .copied()
        .filter(|it| pinned.binary_search(it).is_err());
    let unknowns = Unknowns::new(&system.terms, pairs.values().copied(), auxiliary);
    let recovered = recover(&mut system.terms, transition, &unknowns);

    let defined: FxHashSet<Term> = recovered.definitions.iter().map(|it| it.0).collect();
    let reads_defined = system.terms.reaches(|term| defined.contains(&term));
    let (mut substitution, mut values) = (Substitution::default(), FxHashMap::default());
    for (variable, mut value) in recovered.definitions {
        if reads_defined[value.index()] {
            value = substitution.apply(&mut system.terms, value);
        }
        substitution.insert(variable, value);
        values.insert(variable, value);
    }
    system.guards = recovered.residue;
    system.map_roots(|terms, root| match reads_defined[root.index()] {
        true => substitution.apply(terms, root),
        false => root,
    });
    let terms = &system.terms;
    system.guards.retain(|&guard| {
        terms.operator(guard) != Operator::Equal
            || terms.operands(guard)[0] != terms.operands(guard)[1]
    });
    for input in system
        .inputs
        .extract_if(.., |input| values.contains_key(input))
    {
        system
            .signals
            .push((terms.name(input).unwrap_or_default().into(), values[&input]));
    }
    for (state, next) in system.states.iter_mut().zip(pairs.values()) {
        state.next = values.get(next).copied();
    }
    let read = system.used_terms();
    for (state, &next) in system.states.iter_mut().zip(pairs.values()) {
        if read.binary_search(&next).is_ok() {
            state.next = Some(next);
            system.inputs.push(next);
        }
    }
}
