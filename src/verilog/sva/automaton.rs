//! Automata for sequences: the position automaton of Glushkov (1961), and its subset construction.
//!
//! Each position takes one cycle, in which all atoms of its guard must hold. In a finished
//! automaton every position can lead to a match, so an attempt has failed exactly when it has no
//! position left.

use std::collections::{BTreeMap, BTreeSet};

use super::{Bounds, Sequence};

/// The most positions and links in one automaton, and the most cases in its subset construction.
const MAX_SIZE: usize = 100_000;

type Set = BTreeSet<usize>;

/// Why a sequence has no automaton.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("this property's monitor would be too large; shorten or split its ranges")]
    TooLarge,
    #[error("the range {0}:{1} is empty")]
    EmptyRange(usize, usize),
}

#[derive(Clone, Debug, Default)]
pub struct Position {
    pub guard: Set,
    /// The positions that may take the next cycle.
    pub follow: Set,
}

#[derive(Clone, Debug, Default)]
pub struct Automaton {
    pub positions: Vec<Position>,
    pub first: Set,
    pub last: Set,
    /// Whether it also matches no cycles at all.
    pub nullable: bool,
    size: usize,
}

/// A sequence within an automaton that is being built.
#[derive(Clone, Default)]
struct Part {
    first: Set,
    last: Set,
    nullable: bool,
}

impl Part {
    fn or(mut self, other: Part) -> Part {
        self.first.extend(other.first);
        self.last.extend(other.last);
        self.nullable |= other.nullable;
        self
    }
}

impl Automaton {
    /// The automaton of a sequence whose bounds refer to `counts`.
    pub fn new(sequence: &Sequence, counts: &[usize]) -> Result<Automaton, Fault> {
        let mut automaton = Automaton::default();
        let whole = automaton.part(sequence, counts)?;
        (automaton.first, automaton.last) = (whole.first, whole.last);
        automaton.nullable = whole.nullable;
        automaton.trim();
        Ok(automaton)
    }

    fn grow(&mut self, amount: usize) -> Result<(), Fault> {
        self.size += amount;
        (self.size <= MAX_SIZE).ok_or(Fault::TooLarge)
    }

    fn add(&mut self, position: Position) -> Result<usize, Fault> {
        self.grow(1 + position.follow.len())?;
        self.positions.push(position);
        Ok(self.positions.len() - 1)
    }

    fn cycle(&mut self, atom: Option<usize>) -> Result<Part, Fault> {
        let only = Set::from([self.add(Position {
            guard: atom.into_iter().collect(),
            follow: Set::new(),
        })?]);
        Ok(Part {
            first: only.clone(),
            last: only,
            nullable: false,
        })
    }

    fn part(&mut self, sequence: &Sequence, counts: &[usize]) -> Result<Part, Fault> {
        let resolve =
            |bounds: &Bounds| match (counts[bounds.least], bounds.most.map(|most| counts[most])) {
                (least, Some(most)) if most < least => Err(Fault::EmptyRange(least, most)),
                range => Ok(range),
            };
        match sequence {
            Sequence::Cycle => self.cycle(None),
            Sequence::Atom(atom) => self.cycle(Some(*atom)),
            Sequence::Or(left, right) => Ok(self.part(left, counts)?.or(self.part(right, counts)?)),
            Sequence::Repeat(body, bounds) => self.repeat(body, resolve(bounds)?, counts),
            Sequence::Delay(left, bounds, right) => {
                let (least, most) = resolve(bounds)?;
                let start = self.positions.len();
                let (left, right) = (self.part(left, counts)?, self.part(right, counts)?);
                let mut whole = Part::default();
                if least == 0 {
                    whole = self.fuse(&left, &right, start)?;
                }
                if most != Some(0) {
                    let idle = (least.saturating_sub(1), most.map(|most| most - 1));
                    let gap = self.repeat(&Sequence::Cycle, idle, counts)?;
                    let rest = self.concatenate(gap, right)?;
                    whole = whole.or(self.concatenate(left, rest)?);
                }
                Ok(whole)
            }
        }
    }

    fn link(&mut self, from: &Set, to: &Set) -> Result<(), Fault> {
        self.grow(1 + from.len() * to.len())?;
        for &position in from {
            self.positions[position].follow.extend(to);
        }
        Ok(())
    }

    /// `left ##1 right`.
    fn concatenate(&mut self, mut left: Part, mut right: Part) -> Result<Part, Fault> {
        self.link(&left.last, &right.first)?;
        if left.nullable {
            left.first.extend(right.first);
        }
        if right.nullable {
            right.last.extend(left.last);
        }
        Ok(Part {
            first: left.first,
            last: right.last,
            nullable: left.nullable && right.nullable,
        })
    }

    /// `left ##0 right`, whose positions begin at `start`. A new position stands for each pair
    /// that may share the common cycle.
    fn fuse(&mut self, left: &Part, right: &Part, start: usize) -> Result<Part, Fault> {
        let mut whole = Part {
            first: left.first.clone(),
            last: right.last.clone(),
            nullable: false,
        };
        let end = self.positions.len();
        for ending in &left.last {
            let leads_there = |&position: &usize| self.positions[position].follow.contains(ending);
            let before: Set = (start..end).filter(leads_there).collect();
            for beginning in &right.first {
                let mut both = self.positions[*beginning].clone();
                both.guard.extend(&self.positions[*ending].guard);
                let both = self.add(both)?;
                self.link(&before, &Set::from([both]))?;
                whole
                    .first
                    .extend(left.first.contains(ending).then_some(both));
                whole
                    .last
                    .extend(right.last.contains(beginning).then_some(both));
            }
        }
        Ok(whole)
    }

    fn repeat(
        &mut self,
        body: &Sequence,
        (least, most): (usize, Option<usize>),
        counts: &[usize],
    ) -> Result<Part, Fault> {
        let mut whole = Part {
            nullable: true,
            ..Part::default()
        };
        for copy in (0..most.unwrap_or(least + 1)).rev() {
            let part = self.part(body, counts)?;
            if most.is_none() && copy == least {
                self.link(&part.last, &part.first)?;
            }
            whole = self.concatenate(part, whole)?;
            whole.nullable |= copy >= least;
        }
        Ok(whole)
    }

    /// Unlinks the positions that cannot lead to a match.
    fn trim(&mut self) {
        let before = self.predecessors();
        let mut useful = self.last.clone();
        let mut pending: Vec<usize> = useful.iter().copied().collect();
        while let Some(position) = pending.pop() {
            pending.extend(
                before[position]
                    .iter()
                    .filter(|&&other| useful.insert(other)),
            );
        }
        self.first.retain(|position| useful.contains(position));
        for position in &mut self.positions {
            position.follow.retain(|position| useful.contains(position));
        }
    }

    /// For each position, those that it may follow.
    pub fn predecessors(&self) -> Vec<Vec<usize>> {
        let mut before = vec![Vec::new(); self.positions.len()];
        for (number, position) in self.positions.iter().enumerate() {
            for &next in &position.follow {
                before[next].push(number);
            }
        }
        before
    }
}

/// What one cycle does to an attempt that has not matched yet.
#[derive(Debug)]
pub struct Case {
    pub from: usize,
    /// Atoms, with the values that they have in this case.
    pub values: BTreeMap<usize, bool>,
    /// None if the attempt fails.
    pub to: Option<usize>,
}

/// A deterministic automaton for one attempt to match, which begins in state 0.
///
/// An attempt for which no case applies has matched. Attempts in one state share their fate, so one
/// bit a state tracks any number of them.
#[derive(Debug)]
pub struct Obligations {
    pub states: usize,
    pub cases: Vec<Case>,
}

impl Obligations {
    pub fn new(automaton: &Automaton) -> Result<Obligations, Fault> {
        let mut numbers = BTreeMap::from([(automaton.first.clone(), 0)]);
        let mut pending = vec![(0, automaton.first.clone(), BTreeMap::new())];
        let mut cases = Vec::new();
        while let Some((from, mut alive, values)) = pending.pop() {
            if cases.len() > MAX_SIZE {
                return Err(Fault::TooLarge);
            }
            let guard = |position: &usize| automaton.positions[*position].guard.iter();
            alive.retain(|position| guard(position).all(|atom| values.get(atom) != Some(&false)));
            let open = |position| guard(position).find(|&atom| !values.contains_key(atom));
            let mut ending = alive.intersection(&automaton.last);
            if ending.any(|position| open(position).is_none()) {
                continue;
            }
            if let Some(&atom) = alive.iter().find_map(open) {
                for value in [false, true] {
                    let mut values = values.clone();
                    values.insert(atom, value);
                    pending.push((from, alive.clone(), values));
                }
                continue;
            }
            let follow = |&position: &usize| &automaton.positions[position].follow;
            let next: Set = alive.iter().flat_map(follow).copied().collect();
            let unused = numbers.len();
            let to = (!next.is_empty()).then(|| *numbers.entry(next.clone()).or_insert(unused));
            if to == Some(unused) {
                pending.push((unused, next, BTreeMap::new()));
            }
            cases.push(Case { from, values, to });
        }
        let states = numbers.len();
        Ok(Obligations { states, cases })
    }
}
