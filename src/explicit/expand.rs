//! The edges out of a batch of product states.
//!
//! The edges of a state depend on that state alone, and come in a fixed order. Parallel arcs of the
//! automaton give one edge, but each counts as a transition, as in the published figures.

mod routing;

use std::iter::repeat_n;

pub(super) use routing::Routes;

use super::Error;
use super::ample::NO_GROUP;
use super::space::{Arc, Space};
use super::store::{Folder, Table, secluded};
use super::word::mask;

/// Successors are folded and handed on once there are this many, so that they stay in the cache.
pub(super) const BATCH: usize = 512;
/// The command of the step that a deadlock repeats.
const STUTTER: u64 = u64::MAX;

#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub source: u64,
    pub target: u64,
    /// Whether it can be part of an accepting cycle.
    pub may_accept: bool,
    pub choice: u64,
    /// Absent where a deadlock repeats.
    pub command: Option<usize>,
}

impl Edge {
    /// What the table is told of it.
    #[inline]
    pub fn message(&self) -> u64 {
        self.target | (u64::from(self.may_accept) * Table::COUNTED)
    }
}

/// A state and a choice of inputs in which a watched condition holds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sighting {
    pub condition: usize,
    pub state: u64,
    pub choice: u64,
}

/// The successors of one state under one choice, combined with one arc.
#[derive(Clone, Copy)]
struct Fan {
    source: u64,
    choice: u64,
    arc: Arc,
    /// Positions among the records.
    start: usize,
    end: usize,
    /// The fairness conditions that every one of these steps meets.
    met: u64,
}

/// One thread's means of expanding states.
pub(super) struct Expander<'space> {
    space: &'space Space,
    folder: Folder<'space>,
    states: Vec<u64>,
    records: Vec<u64>,
    /// By record, the position of its source in the batch.
    sources: Vec<u32>,
    record_count: usize,
    roots: Vec<u64>,
    fans: Vec<Fan>,
    drafts: Vec<routing::Draft>,
    /// By record, what picks its rank.
    digests: Vec<u64>,
    /// The records that this rank must fold, as bits.
    wanted: Vec<u64>,
    conditions: Vec<u64>,
    /// The watched conditions that this expander has not yet seen, as bits.
    unseen: Vec<u64>,
    pub sightings: Vec<Sighting>,
    pub transitions: u64,
    /// Whether the automaton has had no arc in some state, and so may have hidden part of the model.
    pub was_blocked: bool,
}

#[inline]
fn holds(conditions: &[u64], number: usize) -> bool {
    conditions[number / 64] >> (number % 64) & 1 == 1
}

impl<'space> Expander<'space> {
    pub fn new(space: &'space Space) -> Expander<'space> {
        let unseen = (0..space.watched_count).step_by(64);
        let unseen = unseen.map(|first| mask((space.watched_count - first).min(64) as u32));
        let stride = space.words + 1;
        Expander {
            space,
            folder: Folder::new(&space.tree),
            states: Vec::new(),
            records: vec![0; BATCH * stride + space.native.room],
            sources: vec![0; BATCH + space.native.room / stride],
            record_count: 0,
            roots: Vec::new(),
            fans: Vec::new(),
            drafts: Vec::new(),
            digests: Vec::new(),
            wanted: Vec::new(),
            conditions: secluded(repeat_n(0, space.native.condition_words)),
            unseen: secluded(unseen),
            sightings: Vec::new(),
            transitions: 0,
            was_blocked: false,
        }
    }

    /// Shows `visit` each edge out of `keys`; if `ONLY_CYCLIC`, just those that may accept.
    #[inline]
    pub fn expand<const ONLY_CYCLIC: bool>(
        &mut self,
        keys: &[u64],
        mut visit: impl FnMut(Edge),
    ) -> Result<(), Error> {
        self.run::<ONLY_CYCLIC>(keys, |this| this.flush(&mut visit))
    }

    /// The same, but leaves the tree as it is: the target of an edge is only its tag, and comes with
    /// the words of its state.
    pub fn expand_unfolded(
        &mut self,
        keys: &[u64],
        mut visit: impl FnMut(Edge, &[u64]),
    ) -> Result<(), Error> {
        self.run::<false>(keys, |this| {
            let (space, records) = (this.space, &this.records);
            this.record_count = 0;
            for_each_edge(space, &mut this.fans, records, |edge, record| {
                visit(edge, &records[record * (space.words + 1)..][..space.words])
            });
            Ok(())
        })
    }

    /// For each key a record that means the same on every rank: the state's words, and then its tag.
    pub fn export(&mut self, keys: &[u64]) -> Vec<u64> {
        self.unfold(keys);
        let (states, tags) = (
            self.states.chunks(self.space.words),
            mask(self.space.tag_bits),
        );
        let records = states
            .zip(keys)
            .map(|(words, key)| words.iter().copied().chain([key & tags]));
        records.flatten().collect()
    }

    /// Sets `keys` to those of the records, each with its [`Table::COUNTED`].
    #[inline]
    pub fn import(&mut self, records: &[u64], keys: &mut Vec<u64>) -> Result<(), Error> {
        let Space {
            words, tag_bits, ..
        } = *self.space;
        self.folder.fold(records, None, &[], keys)?;
        for (key, record) in keys.iter_mut().zip(records.chunks_exact(words + 1)) {
            *key = *key << tag_bits | record[words] & (Table::COUNTED | mask(tag_bits));
        }
        Ok(())
    }

    fn unfold(&mut self, keys: &[u64]) {
        self.states.clear();
        self.states
            .extend(keys.iter().map(|key| key >> self.space.tag_bits));
        self.folder.unfold(&mut self.states);
    }

    /// `flush` must take the records and the fans that have gathered.
    #[inline]
    fn run<const ONLY_CYCLIC: bool>(
        &mut self,
        keys: &[u64],
        mut flush: impl FnMut(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let space = self.space;
        self.unfold(keys);
        for (position, &key) in keys.iter().enumerate() {
            let is_later = (key ^ space.initial) >> space.tag_bits != 0;
            for choice in 0..space.choices[usize::from(is_later)] {
                self.step::<ONLY_CYCLIC>(position, key, choice);
                if self.record_count >= BATCH {
                    flush(self)?;
                }
            }
        }
        flush(self)
    }

    #[inline(always)]
    fn step<const ONLY_CYCLIC: bool>(&mut self, position: usize, key: u64, choice: u64) {
        let (space, start, stride) = (self.space, self.record_count, self.space.words + 1);
        let state = &self.states[position * space.words..][..space.words];
        let records = &mut self.records[start * stride..];
        match &mut self.conditions[..] {
            [only] => *only = 0,
            all => all.fill(0),
        }
        let length = space
            .native
            .run(state, choice, records, &mut self.conditions);
        let mut count = (length as u32 / stride as u32) as usize;
        if count == 0 {
            for &number in &space.deadlocks {
                self.conditions[number / 64] |= 1 << (number % 64);
            }
            records[..space.words].copy_from_slice(state);
            records[space.words] = STUTTER;
            count = space.stutters.into();
        } else if let Some(groups) = &space.groups {
            count = keep_ample(groups, &mut records[..length], stride);
        }
        let mut met = 0;
        if space.fairness_count > 0 {
            met = fairness_met(space, &self.conditions, &records[..length]);
        }
        let mut watched = self.unseen.iter().zip(&self.conditions);
        if watched.any(|(unseen, holding)| unseen & holding != 0) {
            self.sight(key, choice);
        }
        let (end, mut last_target, mut arcs) = (start + count, None, 0);
        for &arc in &space.locations[space.location_of(key)].arcs {
            if holds(&self.conditions, arc.condition as usize) && (arc.may_accept || !ONLY_CYCLIC) {
                arcs += 1;
                if count > 0 && last_target.replace(arc.target) != Some(arc.target) {
                    self.fans.push(Fan {
                        source: key,
                        choice,
                        arc,
                        start,
                        end,
                        met,
                    });
                }
            }
        }
        self.transitions += arcs * count as u64;
        if arcs == 0 {
            self.was_blocked |= !ONLY_CYCLIC;
        } else {
            if space.words > 1 {
                self.sources[start..end].fill(position as u32);
            }
            self.record_count = end;
        }
    }

    #[cold]
    fn sight(&mut self, state: u64, choice: u64) {
        for condition in 0..self.space.watched_count {
            if holds(&self.unseen, condition) && holds(&self.conditions, condition) {
                self.unseen[condition / 64] &= !(1 << (condition % 64));
                self.sightings.push(Sighting {
                    condition,
                    state,
                    choice,
                });
            }
        }
    }

    #[inline]
    fn flush(&mut self, visit: &mut impl FnMut(Edge)) -> Result<(), Error> {
        let (space, count) = (self.space, std::mem::take(&mut self.record_count));
        let records = &self.records[..count * (space.words + 1)];
        (self.folder).fold(records, Some(&self.sources[..count]), &[], &mut self.roots)?;
        let roots = &self.roots[..];
        for_each_edge(space, &mut self.fans, records, |mut edge, record| {
            edge.target |= roots[record] << space.tag_bits;
            visit(edge)
        });
        Ok(())
    }
}

/// Uses up the fans. The target of each edge is only its tag, and comes with the position of its record.
#[inline(always)]
fn for_each_edge(
    space: &Space,
    fans: &mut Vec<Fan>,
    records: &[u64],
    mut visit: impl FnMut(Edge, usize),
) {
    let stride = space.words + 1;
    for fan in fans.drain(..) {
        let has_levels = space.fairness_count > 0 && fan.arc.may_accept;
        for record in fan.start..fan.end {
            let command = || {
                let command = records[record * stride + space.words];
                (command != STUTTER).then_some(command as usize)
            };
            let mut tag = u64::from(fan.arc.target);
            if has_levels {
                let met = fan.met | command().map_or(0, |command| space.served[command]);
                tag |= next_level(space, fan.source, met) << space.location_bits;
            }
            let edge = Edge {
                source: fan.source,
                target: tag,
                may_accept: fan.arc.may_accept,
                choice: fan.choice,
                command: command(),
            };
            visit(edge, record);
        }
    }
}

/// Moves the records of one ample group to the front, if one is enabled. Returns how many to keep.
#[inline]
fn keep_ample(groups: &[u32], records: &mut [u64], stride: usize) -> usize {
    let group = |record: &[u64]| groups[record[stride - 1] as usize];
    let chosen = records.chunks_exact(stride).map(group).min();
    if chosen == Some(NO_GROUP) {
        return records.len() / stride;
    }
    let mut kept = 0;
    for start in (0..records.len()).step_by(stride) {
        if Some(group(&records[start..])) == chosen {
            records.copy_within(start..start + stride, kept * stride);
            kept += 1;
        }
    }
    kept
}

/// The fairness conditions that hold in a state, among them those of its disabled processes.
fn fairness_met(space: &Space, conditions: &[u64], records: &[u64]) -> u64 {
    let commands = records
        .chunks_exact(space.words + 1)
        .map(|it| it[space.words]);
    let enabled = commands.fold(0, |all, command| all | space.served[command as usize]);
    let recurring = space.recurring.iter().enumerate();
    let failing = recurring.fold(0, |all, (bit, &it)| {
        all | u64::from(!holds(conditions, it)) << bit
    });
    !(enabled | failing)
}

/// The level after a step from `source` that meets these fairness conditions.
fn next_level(space: &Space, source: u64, met: u64) -> u64 {
    let level = match space.level_of(source) {
        0 if !space.is_accepting(source) => return 0,
        level => level.max(1),
    };
    let level = level + (met >> (level - 1)).trailing_ones();
    if level > space.fairness_count {
        0
    } else {
        level.into()
    }
}
