//! The product of a model with an automaton, compiled and ready to explore.
//!
//! A state is a key: the root of the model's state, then the fairness level, then the automaton's
//! location. At level `k > 0` a run waits for the `k`th fairness condition, and a state accepts if it
//! is at level 0 in an accepting location. (Choueka, "Theories of automata on ω-tapes", 1974.)

use std::hash::{DefaultHasher, Hash, Hasher};

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use vmt::guarded::Claim;
use vmt::{Operator, Term, Terms};

use super::layout::Layout;
use super::model::{Model, require_word};
use super::native::Native;
use super::rules::{Action, Rule, flatten};
use super::store::{Folder, Tree};
use super::word::{mask, width};
use super::{Error, ample, values};
use crate::control::Control;
use crate::ltl::{Components, Strength};

const MAX_FAIRNESS: usize = 63;

/// What one search looks for.
pub(super) struct Goal {
    /// The model's terms, and those that the fields below add.
    pub terms: Terms,
    /// Conditions to report when they are reached.
    pub watched: Vec<Term>,
    /// With no automaton, only the model is explored.
    pub automaton: Option<Claim>,
    /// Conditions that an accepted run meets infinitely often, beside those of the model.
    pub justice: Vec<Term>,
    /// Whether the automaton cannot tell a run from one that repeats some of its states.
    pub may_reduce: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Arc {
    pub target: u32,
    /// The number of the condition that is its guard.
    pub condition: u32,
    /// Whether it stays in a component that has accepting cycles.
    pub may_accept: bool,
}

#[derive(Clone)]
pub(super) struct Location {
    /// Sorted by target.
    pub arcs: Vec<Arc>,
    pub is_accepting: bool,
    pub strength: Strength,
    /// No arc leads to a lower one.
    pub component: usize,
}

pub(super) struct Space {
    pub native: Native,
    pub tree: Tree,
    pub words: usize,
    pub initial: u64,
    pub locations: Vec<Location>,
    pub component_count: usize,
    pub location_bits: u32,
    /// Those of the location and the level.
    pub tag_bits: u32,
    /// How many choices of inputs there are in the initial state, and in any other.
    pub choices: [u64; 2],
    pub stutters: bool,
    /// The watched conditions are numbered from zero, as in the goal.
    pub watched_count: usize,
    /// The watched conditions that no analysis has ruled out.
    pub reachable: Vec<usize>,
    /// The watched conditions that mean deadlock.
    pub deadlocks: Vec<usize>,
    /// The fairness conditions are these numbered conditions, and then one for each process.
    pub recurring: Vec<usize>,
    pub fairness_count: u32,
    /// By command, the fairness conditions of its processes.
    pub served: Vec<u64>,
    /// By command, its ample group.
    pub groups: Option<Vec<u32>>,
    /// A hash of all that decides the edges and the words of a state, for ranks to compare.
    pub fingerprint: u64,
}

/// Numbers conditions, and collects their rules.
struct Conditions<'terms> {
    terms: &'terms Terms,
    rules: Vec<Rule>,
    count: usize,
    numbers: rustc_hash::FxHashMap<Term, usize>,
}

impl Conditions<'_> {
    fn add(&mut self, disjuncts: &[Term]) -> usize {
        let rule = |&term| Rule::new(self.terms, term, &[], Action::Condition(self.count));
        self.rules.extend(disjuncts.iter().map(rule));
        self.count += 1;
        self.count - 1
    }

    fn number(&mut self, term: Term) -> usize {
        let known = self.numbers.get(&term).copied();
        let number = known.unwrap_or_else(|| self.add(&[term]));
        self.numbers.insert(term, number);
        number
    }

    fn locations(&mut self, automaton: &Claim) -> Vec<Location> {
        let edges = automaton.edges.iter();
        let pairs: Vec<_> = edges.map(|edge| (edge.source, edge.target)).collect();
        let components = Components::new(&automaton.accepting, &pairs);
        let location = |(position, &is_accepting)| Location {
            arcs: Vec::new(),
            is_accepting,
            strength: components.strength(position),
            component: 0,
        };
        let mut locations: Vec<_> = automaton
            .accepting
            .iter()
            .enumerate()
            .map(location)
            .collect();
        let loops = (0..locations.len()).map(|position| (position, position));
        let graph = DiGraphMap::<usize, ()>::from_edges(loops.chain(pairs));
        for (component, members) in kosaraju_scc(&graph).into_iter().rev().enumerate() {
            members
                .iter()
                .for_each(|&it| locations[it].component = component);
        }
        for edge in &automaton.edges {
            locations[edge.source].arcs.push(Arc {
                target: edge.target as u32,
                condition: self.number(edge.guard) as u32,
                may_accept: components.may_accept(edge.source, edge.target),
            });
        }
        locations.iter_mut().for_each(|it| it.arcs.sort_unstable());
        locations
    }
}

impl Space {
    pub fn new(model: &Model, goal: &Goal, control: &Control) -> Result<Space, Error> {
        let (program, mut terms) = (&model.program, goal.terms.clone());
        let universal = super::plan::universal(&mut terms, false);
        let (terms, automaton) = (&terms, goal.automaton.as_ref().unwrap_or(&universal));
        let command = |(position, it): (usize, &vmt::guarded::Command)| {
            Rule::new(terms, it.guard, &it.updates, Action::Command(position))
        };
        let mut conditions = Conditions {
            terms,
            rules: program.commands.iter().enumerate().map(command).collect(),
            count: 0,
            numbers: Default::default(),
        };
        let mut deadlocks = Vec::new();
        for &term in &goal.watched {
            match Some(term) == model.deadlock {
                true => deadlocks.push(conditions.add(&[])),
                false => drop(conditions.add(&flatten(terms, Operator::Or, term))),
            }
        }
        let locations = conditions.locations(automaton);
        let may_accept = locations
            .iter()
            .any(|it| it.strength != Strength::Rejecting);
        let recurring = goal
            .justice
            .iter()
            .chain(&model.fairness)
            .filter(|_| may_accept);
        let recurring: Vec<usize> = recurring.map(|&term| conditions.number(term)).collect();
        let processes = program.processes.len() * usize::from(may_accept && program.weak_fairness);
        let fairness_count = recurring.len() + processes;
        if fairness_count > MAX_FAIRNESS {
            return Err(Error::Unsupported(format!(
                "explicit search takes at most {MAX_FAIRNESS} fairness conditions or fair processes"
            )));
        }
        let served = |command: &vmt::guarded::Command| {
            let fair = command.processes.iter().filter(|_| processes > 0);
            fair.fold(0, |all, process| all | 1 << (recurring.len() + process))
        };

        let Conditions {
            mut rules, count, ..
        } = conditions;
        let variables = program.variables.iter().map(|variable| variable.term);
        let mut hasher = DefaultHasher::new();
        for term in terms.cone(rules.iter().flat_map(Rule::roots).chain(variables)) {
            require_word(terms, term)?;
            let parts = (
                terms.operator(term),
                terms.operands(term),
                terms.value(term),
            );
            (term, width(terms, term), parts).hash(&mut hasher);
        }
        let domains = values::analyse(terms, &program.variables, &mut rules);
        let location_bits = (locations.len() - 1).bit_width();
        let tag_bits = location_bits + fairness_count.bit_width();
        // The top bit of a key is the table's.
        let room = u64::BITS - 1 - tag_bits;
        let layout = Layout::new(terms, program, &domains, room);
        let tree = Tree::new(layout.words(), room)?;
        let mut roots = Vec::new();
        Folder::new(&tree).fold(&[&layout.initial[..], &[0]].concat(), None, &[], &mut roots)?;
        let has_rule = |&number: &usize| {
            deadlocks.contains(&number)
                || rules
                    .iter()
                    .any(|it| it.action == Action::Condition(number))
        };
        let groups = (goal.may_reduce && fairness_count == 0 && model.deadlock.is_some()).then(|| {
            let guards: Vec<Term> = automaton.edges.iter().map(|edge| edge.guard).collect();
            let is_guard = |it: &Rule| matches!(it.action, Action::Condition(number) if number >= goal.watched.len());
            let others: Vec<Rule> = rules.iter().filter(|it| !is_guard(it)).cloned().collect();
            ample::groups(terms, &others, &guards, program.commands.len())
        });
        let served: Vec<u64> = program.commands.iter().map(served).collect();
        for variable in &program.variables {
            (variable.initial, layout.fields[&variable.term]).hash(&mut hasher);
        }
        for location in &locations {
            (&location.arcs, location.is_accepting).hash(&mut hasher);
        }
        (&rules, &model.inputs, automaton.initial, goal.watched.len()).hash(&mut hasher);
        (&deadlocks, &recurring, &served, &groups).hash(&mut hasher);
        Ok(Space {
            native: Native::compile(terms, &layout, &model.inputs, &rules, count, control)?,
            tree,
            words: layout.words(),
            initial: roots[0] << tag_bits | automaton.initial as u64,
            component_count: locations
                .iter()
                .map(|it| it.component + 1)
                .max()
                .unwrap_or(1),
            locations,
            location_bits,
            tag_bits,
            choices: [1 << model.first_bits, 1 << model.input_bits],
            stutters: model.deadlock.is_some() && goal.automaton.is_some(),
            watched_count: goal.watched.len(),
            reachable: (0..goal.watched.len()).filter(has_rule).collect(),
            served,
            deadlocks,
            recurring,
            fairness_count: fairness_count as u32,
            groups: groups.flatten(),
            fingerprint: hasher.finish(),
        })
    }

    #[inline]
    pub fn location_of(&self, key: u64) -> usize {
        (key & mask(self.location_bits)) as usize
    }

    #[inline]
    pub fn level_of(&self, key: u64) -> u32 {
        ((key & mask(self.tag_bits)) >> self.location_bits) as u32
    }

    #[inline]
    pub fn is_accepting(&self, key: u64) -> bool {
        self.locations[self.location_of(key)].is_accepting && self.level_of(key) == 0
    }

    /// Whether a state lies in a component of the automaton that has accepting cycles.
    #[inline]
    pub fn may_accept(&self, key: u64) -> bool {
        self.locations[self.location_of(key)].strength != Strength::Rejecting
    }

    /// Adds to the count of each component the states that lie in it.
    #[inline]
    pub fn count_by_component(&self, keys: &[u64], counts: &mut [u64]) {
        match counts {
            [only] => *only += keys.len() as u64,
            _ => (keys.iter())
                .for_each(|&key| counts[self.locations[self.location_of(key)].component] += 1),
        }
    }

    /// What a state takes in a parcel: its key if that means the same on every rank, or else a record.
    pub fn message_words(&self) -> usize {
        self.words + usize::from(self.words > 1)
    }

    pub fn has_accepting_component(&self) -> bool {
        let mut strengths = self.locations.iter().map(|location| location.strength);
        strengths.any(|strength| strength != Strength::Rejecting)
    }

    /// Whether every cycle that may accept does.
    pub fn is_weak(&self) -> bool {
        let mut strengths = self.locations.iter().map(|location| location.strength);
        self.fairness_count == 0 && strengths.all(|strength| strength != Strength::Strong)
    }
}
