//! A transition relation solved for its inputs, so that states are functions of states again.
//!
//! Software comes as a disjunction of paths, each a conjunction of equations. There the next value of
//! a word is an input that a guard pins down, so no cube can leave out a bit of it. Here a new input
//! picks a branch at each disjunction, and the equations on the branches picked define the old inputs.
//!
//! Invariant: let each new input say whether its branch holds in a step of the model. Then all that
//! is picked holds, so every definition gives its input the value that it has, and the guards hold.
//! No behaviour is lost, and a proof carries over.
//!
//! Beyer et al., "Software Model Checking via Large-Block Encoding", FMCAD 2009, make such relations.

mod order;
mod skeleton;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use vmt::Operator::{And, Ite, Not, Or};
use vmt::{Sort, Substitution, System, Term, Terms};

use order::{Definition, definitions};
use skeleton::{Shape, Skeleton, Unknowns};

/// A relation is left alone if its terms times its inputs are more than this,
const LARGEST_TABLE: usize = 1 << 28;
/// or if solving it would visit more nodes and terms than this.
const MOST_VISITS: usize = 1 << 22;

pub(super) struct Solution {
    /// Its arena extends the model's, and it has the same states and properties.
    pub system: System,
    /// Inputs of the model, each with its value in `system`.
    pub values: Vec<(Term, Term)>,
    /// The new inputs, each with the term of the model that it stands for.
    pub meanings: Vec<(Term, Term)>,
}

/// None if the guards define no word. `model` has only safety properties, no signals, and no binders.
pub(super) fn solve(model: &System) -> Option<Solution> {
    let mut system = model.clone();
    let relation = system.terms.all(model.guards.iter().copied());
    let cone = system.terms.cone([relation]);
    let unknowns = unknowns(model, &cone);
    if unknowns.len().saturating_mul(cone.len()) > LARGEST_TABLE {
        return None;
    }
    let skeleton = Skeleton::new(&mut system.terms, &cone, unknowns);
    let mut stored = skeleton.none.clone();
    let functions = model
        .terms
        .cone(model.states.iter().filter_map(|state| state.next));
    stored.extend(
        functions
            .into_iter()
            .filter_map(|term| skeleton.position(term)),
    );
    let mut solver = Solver {
        terms: &mut system.terms,
        skeleton: &skeleton,
        picks: BTreeMap::new(),
    };
    let (values, guard) = solver.relation(&stored)?;
    let meanings = solver
        .picks
        .into_iter()
        .map(|(meaning, pick)| (pick, meaning));
    let meanings: Vec<_> = meanings.collect();
    let is_word = |&(input, _): &(Term, Term)| model.terms.sort(input).width() != Some(1);
    if !values.iter().any(is_word) {
        return None;
    }
    let mut substitution: Substitution = values.iter().copied().collect();
    for next in system.states.iter_mut().flat_map(|state| &mut state.next) {
        *next = substitution.apply(&mut system.terms, *next);
    }
    system.inputs.extend(meanings.iter().map(|&(pick, _)| pick));
    system.guards = vec![guard];
    Some(Solution {
        system,
        values,
        meanings,
    })
}

/// The inputs in `cone` that matter only to steps with a successor, where the guards hold.
fn unknowns(model: &System, cone: &[Term]) -> Vec<Term> {
    let mut rest = model.clone();
    rest.guards.clear();
    rest.states.iter_mut().for_each(|state| state.next = None);
    let elsewhere = model.terms.cone(rest.roots());
    let mut inputs = model.inputs.clone();
    inputs.retain(|it| cone.binary_search(it).is_ok() && elsewhere.binary_search(it).is_err());
    inputs.sort_unstable();
    inputs
}

struct Solver<'a> {
    terms: &'a mut Terms,
    skeleton: &'a Skeleton,
    /// By formula: the new input that stands for it.
    picks: BTreeMap<Term, Term>,
}

/// The inputs that a node defines, whatever is picked in it, for some picks, and twice for some.
struct Coverage {
    always: Unknowns,
    ever: Unknowns,
    twice: Unknowns,
}

impl Solver<'_> {
    /// The inputs that get a definition, with their values, and the guard that is left.
    fn relation(&mut self, stored: &Unknowns) -> Option<(Vec<(Term, Term)>, Term)> {
        let (skeleton, mut budget) = (self.skeleton, MOST_VISITS);
        let alternatives = skeleton.alternatives();
        let mut cases = vec![Vec::new(); skeleton.unknowns.len()];
        let (mut guards, mut is_left) = (Vec::new(), self.terms.boolean(true));
        for (position, &root) in alternatives.iter().enumerate() {
            let mut is_picked = is_left;
            if position + 1 < alternatives.len() {
                [is_picked, is_left] = self.branch(is_left, root);
            }
            let nodes = skeleton.below(root, |_| true);
            budget = budget.checked_sub(nodes.len() + cases.len())?;
            let definitions = definitions(skeleton, &nodes, stored, &mut budget)?;
            let (mut values, guard) = self.alternative(&nodes, &definitions);
            for (cases, &input) in cases.iter_mut().zip(&skeleton.unknowns) {
                cases.push((is_picked, values.apply(self.terms, input)));
            }
            budget = budget.checked_sub(values.work())?;
            guards.push((is_picked, guard));
        }
        let inputs = skeleton.unknowns.iter().copied();
        let values = inputs.zip(cases.into_iter().map(|cases| self.select(cases, None)));
        let values = values.filter(|(input, value)| input != value).collect();
        Some((values, self.select(guards, None)))
    }

    /// The values of the inputs where the last of `nodes` is picked, and what else must hold there.
    fn alternative(&mut self, nodes: &[usize], definitions: &[Definition]) -> (Substitution, Term) {
        let skeleton = self.skeleton;
        let defined = definitions.iter().flat_map(|definition| {
            (definition.cases.iter()).map(|&(leaf, _)| (leaf, definition.unknown))
        });
        let defined: FxHashMap<usize, usize> = defined.collect();
        let (picked, coverage) = (self.picked(nodes), coverage(skeleton, nodes, &defined));
        let mut values = Substitution::default();
        for Definition { unknown, cases } in definitions {
            let input = skeleton.unknowns[*unknown];
            let cases = cases
                .iter()
                .map(|(leaf, value)| (picked[leaf], values.apply(self.terms, *value)));
            let cases = cases.collect();
            let otherwise = (!coverage.always[*unknown]).then_some(input);
            values.insert(input, self.select(cases, otherwise));
        }
        let guard = skeleton.fold(nodes, |node, parts: Option<[&Term; 2]>| {
            let is_spent = defined
                .get(&node)
                .is_some_and(|&unknown| !coverage.twice[unknown]);
            match (&skeleton.nodes[node].shape, parts) {
                (&Shape::Either([first, _]), Some([&then, &otherwise])) => {
                    let pick = self.pick(first);
                    self.terms.simplified(Ite, &[pick, then, otherwise])
                }
                (_, Some([&left, &right])) => self.terms.simplified(And, &[left, right]),
                _ if is_spent => self.terms.boolean(true),
                _ => values.apply(self.terms, skeleton.nodes[node].formula),
            }
        });
        (values, guard)
    }

    /// By node: whether the picks lead to it from the last of `nodes`.
    fn picked(&mut self, nodes: &[usize]) -> FxHashMap<usize, Term> {
        let mut picked = FxHashMap::default();
        for &node in nodes.iter().rev() {
            let own = *picked.entry(node).or_insert(self.terms.boolean(true));
            let (parts, conditions) = match self.skeleton.nodes[node].shape {
                Shape::Both(parts) => (parts, [own; 2]),
                Shape::Either(parts) => (parts, self.branch(own, parts[0])),
                Shape::Leaf(_) => continue,
            };
            for (part, condition) in parts.into_iter().zip(conditions) {
                let join =
                    |known: &mut Term| *known = self.terms.simplified(Or, &[*known, condition]);
                picked.entry(part).and_modify(join).or_insert(condition);
            }
        }
        picked
    }

    /// `condition` with `node` picked, and with it passed over.
    fn branch(&mut self, condition: Term, node: usize) -> [Term; 2] {
        let pick = self.pick(node);
        let signs = [pick, self.terms.simplified(Not, &[pick])];
        signs.map(|sign| self.terms.simplified(And, &[condition, sign]))
    }

    /// What stands for the formula of `node`: itself, if it reads no unknown.
    fn pick(&mut self, node: usize) -> Term {
        let formula = self.skeleton.nodes[node].formula;
        if self.skeleton.reads(formula).is_clear() {
            return formula;
        }
        let new = || self.terms.variable("pick", Sort::Bool);
        *self.picks.entry(formula).or_insert_with(new)
    }

    /// The value of a case whose condition holds. Without an `otherwise`, some condition must.
    fn select(&mut self, cases: Vec<(Term, Term)>, otherwise: Option<Term>) -> Term {
        let mut groups: BTreeMap<Term, Vec<Term>> = BTreeMap::new();
        for (condition, value) in cases {
            groups.entry(value).or_default().push(condition);
        }
        let commonest = || Some(*groups.iter().max_by_key(|group| group.1.len())?.0);
        let otherwise = otherwise.or_else(commonest).expect("there is a case");
        groups.remove(&otherwise);
        groups
            .into_iter()
            .fold(otherwise, |otherwise, (value, conditions)| {
                let condition = self.terms.any(conditions);
                self.terms.simplified(Ite, &[condition, value, otherwise])
            })
    }
}

/// Of the last of `nodes`, given the input that each leaf defines.
fn coverage(skeleton: &Skeleton, nodes: &[usize], defined: &FxHashMap<usize, usize>) -> Coverage {
    skeleton.fold(nodes, |node, parts: Option<[&Coverage; 2]>| {
        let Some([left, right]) = parts else {
            let mut own = skeleton.none.clone();
            own.extend(defined.get(&node).copied());
            return Coverage {
                always: own.clone(),
                ever: own,
                twice: skeleton.none.clone(),
            };
        };
        let (ever, twice) = (&left.ever | &right.ever, &left.twice | &right.twice);
        let (always, twice) = match skeleton.nodes[node].shape {
            Shape::Both(_) => (
                &left.always | &right.always,
                &twice | &(&left.ever & &right.ever),
            ),
            _ => (&left.always & &right.always, twice),
        };
        Coverage {
            always,
            ever,
            twice,
        }
    })
}
