//! Where each variable lies in a packed state.
//!
//! A field holds a variable's distance from the start of the shortest arc, modulo `2^width`, that
//! covers its domain. No field straddles two words. Words are filled evenly, with the variables of
//! one process together, since a step then changes few words and each word takes few values.
//! Processes that talk to each other are neighbours, so that a subtree of words takes few values too.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::iproduct;
use rustc_hash::FxHashMap;
use vmt::guarded::Program;
use vmt::{Term, Terms};

use super::values::Domains;
use super::word::{mask, width};

#[derive(Clone, Copy, Debug, Default, Hash)]
pub(super) struct Field {
    pub word: usize,
    pub shift: u32,
    /// Zero for a variable that never changes.
    pub bits: u32,
    /// The value that a field of zero stands for.
    pub origin: u64,
}

#[derive(Debug)]
pub(super) struct Layout {
    pub fields: FxHashMap<Term, Field>,
    /// The initial state, which shows how many words a state has.
    pub initial: Vec<u64>,
}

impl Field {
    fn covering(width: u32, domain: Option<&[u64]>) -> Field {
        let (span, origin) = domain.map_or((mask(width), 0), |domain| {
            let ends = domain.iter().cycle().skip(domain.len() - 1);
            let arcs = domain.iter().zip(ends);
            let arcs = arcs.map(|(&start, end)| (end.wrapping_sub(start) & mask(width), start));
            // An arc from zero spares the code an addition, so it wins a tie.
            let from_zero = (domain[domain.len() - 1], 0);
            let shortest = [from_zero].into_iter().chain(arcs);
            shortest
                .min_by_key(|arc| arc.0.bit_width())
                .unwrap_or(from_zero)
        });
        Field {
            bits: span.bit_width(),
            origin,
            ..Field::default()
        }
    }

    /// The bits that the field takes in its word.
    pub fn mask(self) -> u64 {
        mask(self.bits) << self.shift
    }

    /// A value of the domain, in its place in the word.
    pub fn encode(self, value: u64) -> u64 {
        (value.wrapping_sub(self.origin) & mask(self.bits)) << self.shift
    }
}

impl Layout {
    /// The state is a single word if it fits in `room` bits, and at least two otherwise.
    pub fn new(terms: &Terms, program: &Program, domains: &Domains, room: u32) -> Layout {
        let homes = homes(program);
        let mut variables: Vec<_> = program.variables.iter().collect();
        variables.sort_by_key(|variable| homes.get(&variable.term));
        let field = |term| Field::covering(width(terms, term), domains.get(&term).map(|it| &**it));
        let mut remaining: u32 = variables.iter().map(|it| field(it.term).bits).sum();
        let mut words_left = match remaining <= room {
            true => 1,
            false => remaining.div_ceil(WORD_FILL).max(2),
        };
        let mut layout = Layout {
            fields: FxHashMap::default(),
            initial: vec![0; words_left.min(2) as usize],
        };
        let (mut word, mut used, mut share) = (0, 0, remaining.div_ceil(words_left));
        for variable in variables {
            let mut field = field(variable.term);
            if field.bits > 0 {
                let has_its_share = words_left > 1 && used > 0 && used + field.bits / 2 >= share;
                if has_its_share || used + field.bits > u64::BITS {
                    words_left = (words_left - 1).max(1);
                    (word, used, share) = (word + 1, 0, remaining.div_ceil(words_left));
                    layout.initial.resize(word + 1, 0);
                }
                (field.word, field.shift) = (word, used);
                (used, remaining) = (used + field.bits, remaining - field.bits);
                layout.initial[word] |= field.encode(variable.initial);
            }
            layout.fields.insert(variable.term, field);
        }
        layout
    }

    pub fn words(&self) -> usize {
        self.initial.len()
    }
}

/// The bits planned for each word, which leaves some slack for fields that do not fit exactly.
const WORD_FILL: u32 = 60;

/// For each variable that is written, twice the mean place of the processes that write it most.
fn homes(program: &Program) -> FxHashMap<Term, usize> {
    let places = places(program);
    let mut writes: FxHashMap<Term, FxHashMap<usize, usize>> = FxHashMap::default();
    for command in &program.commands {
        for &(variable, _) in &command.updates {
            for &process in &command.processes {
                let counts = writes.entry(variable).or_default();
                *counts.entry(places[process]).or_default() += 1;
            }
        }
    }
    let home = |(variable, counts): (Term, FxHashMap<usize, usize>)| {
        let most = counts.values().max();
        let chief = counts.iter().filter(|it| Some(it.1) == most).map(|it| it.0);
        (variable, 2 * chief.clone().sum::<usize>() / chief.count())
    };
    writes.into_iter().map(home).collect()
}

/// By process, its place in a row. Each is followed by the one with which it shares most commands,
/// or else by the first that is left.
fn places(program: &Program) -> Vec<usize> {
    let commands = program.commands.iter();
    let named = commands
        .clone()
        .flat_map(|it| it.processes.iter().map(|it| it + 1));
    let count = named.max().unwrap_or(0);
    let mut shared: Vec<FxHashMap<usize, usize>> = vec![FxHashMap::default(); count];
    for command in commands {
        for (&one, &other) in iproduct!(&command.processes, &command.processes) {
            *shared[one].entry(other).or_default() += 1;
        }
    }
    let (mut places, mut left) = (vec![0; count], BTreeSet::from_iter(0..count));
    let mut next = left.first().copied();
    while let Some(process) = next {
        places[process] = count - left.len();
        left.remove(&process);
        let partners = shared[process].iter().filter(|it| left.contains(it.0));
        let closest = partners.max_by_key(|&(partner, commands)| (commands, Reverse(partner)));
        next = closest.map(|it| it.0).or(left.first()).copied();
    }
    places
}
