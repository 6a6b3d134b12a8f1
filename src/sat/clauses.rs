//! A flat arena of clauses, with their watch lists.
//!
//! Invariant: a watched clause is in the lists of exactly its first two literals. Clauses move or
//! disappear only at decision level 0, where no reason is ever read.

use super::Literal;
use super::lists::Lists;

/// A clause is its length, its kind, the conflict in which it last took part, and its literals.
const HEADER: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct ClauseId(pub u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Gate,
    Added,
    Learnt,
    /// The temporary clause, and all that is learnt from it.
    Temporary,
    Deleted,
}

const KINDS: [Kind; 5] = [
    Kind::Gate,
    Kind::Added,
    Kind::Learnt,
    Kind::Temporary,
    Kind::Deleted,
];

#[derive(Clone, Copy)]
pub(super) struct Watch {
    /// A literal of the clause; while it holds, the clause need not be looked at.
    pub blocker: Literal,
    pub clause: ClauseId,
}

#[derive(Clone)]
pub(super) struct Arena(Vec<Literal>);

impl Arena {
    #[inline]
    pub fn literals(&self, clause: ClauseId) -> &[Literal] {
        let start = clause.0 as usize;
        &self.0[start + HEADER..][..self.0[start].index()]
    }

    #[inline]
    pub fn literals_mut(&mut self, clause: ClauseId) -> &mut [Literal] {
        let start = clause.0 as usize;
        let length = self.0[start].index();
        &mut self.0[start + HEADER..][..length]
    }

    pub fn kind(&self, clause: ClauseId) -> Kind {
        KINDS[self.0[clause.0 as usize + 1].index()]
    }

    pub fn last_use(&self, clause: ClauseId) -> u32 {
        self.0[clause.0 as usize + 2].0
    }

    pub fn ids(&self) -> impl Iterator<Item = ClauseId> {
        let exists = |start: &usize| *start < self.0.len();
        let next =
            move |&start: &usize| Some(start + HEADER + self.0[start].index()).filter(exists);
        std::iter::successors(Some(0).filter(exists), next).map(|start| ClauseId(start as u32))
    }
}

#[derive(Clone)]
pub(super) struct Clauses {
    pub arena: Arena,
    /// By literal: the clauses to visit when it becomes false.
    pub watches: Lists<Watch>,
    temporary: Vec<ClauseId>,
    /// Learnt clauses, the temporary ones included.
    pub learnt_count: usize,
    deleted_words: usize,
}

impl Clauses {
    pub fn new(variable_count: usize) -> Self {
        Self {
            arena: Arena(Vec::new()),
            watches: Lists::new(2 * variable_count),
            temporary: Vec::new(),
            learnt_count: 0,
            deleted_words: 0,
        }
    }

    #[inline]
    pub fn literals(&self, clause: ClauseId) -> &[Literal] {
        self.arena.literals(clause)
    }

    /// A clause stored with the greatest number stays the most recently used, and is never forgotten.
    #[inline]
    pub fn mark_use(&mut self, clause: ClauseId, conflict: u32) {
        let last_use = &mut self.arena.0[clause.0 as usize + 2];
        *last_use = Literal(conflict).max(*last_use);
    }

    /// Stores a clause without watching it.
    pub fn store(&mut self, literals: &[Literal], kind: Kind, conflict: u32) -> ClauseId {
        let words = &mut self.arena.0;
        let clause = ClauseId(words.len() as u32);
        words.extend([literals.len() as u32, kind as u32, conflict].map(Literal));
        words.extend_from_slice(literals);
        self.learnt_count += usize::from(matches!(kind, Kind::Learnt | Kind::Temporary));
        if kind == Kind::Temporary {
            self.temporary.push(clause);
        }
        clause
    }

    pub fn watch(&mut self, clause: ClauseId) {
        let literals = self.arena.literals(clause);
        for (watched, blocker) in [(literals[0], literals[1]), (literals[1], literals[0])] {
            self.watches
                .push(watched.index(), Watch { blocker, clause });
        }
    }

    pub fn delete_temporary(&mut self) {
        while let Some(clause) = self.temporary.pop() {
            let literals = self.arena.literals(clause);
            for watched in literals.iter().take(2).map(|literal| literal.index()) {
                let mut positions = self.watches.range(watched);
                if let Some(position) =
                    positions.rfind(|&at| self.watches.pool[at].clause == clause)
                {
                    self.watches.swap_remove(watched, position);
                }
            }
            let (start, size) = (clause.0 as usize, HEADER + literals.len());
            if start + size == self.arena.0.len() {
                self.arena.0.truncate(start);
            } else {
                self.arena.0[start + 1] = Literal(Kind::Deleted as u32);
                self.deleted_words += size;
            }
            self.learnt_count -= 1;
        }
    }

    pub fn is_mostly_deleted(&self) -> bool {
        self.deleted_words > self.arena.0.len() / 2 + self.watches.pool.len()
    }

    /// Removes all clauses and returns them, so that the caller can store some again.
    pub fn take_all(&mut self) -> Arena {
        self.watches.clear();
        self.temporary.clear();
        self.learnt_count = 0;
        self.deleted_words = 0;
        let empty = Arena(Vec::with_capacity(self.arena.0.len()));
        std::mem::replace(&mut self.arena, empty)
    }
}
