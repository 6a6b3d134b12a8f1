//! Unit propagation: short gate clauses through read-only occurrence lists, the rest through two
//! watched literals.
//!
//! Invariant: above level 0, a clause with a literal outside the domain is passed over. That
//! leaves its watches as they were, and they are valid again once the query is undone.

use super::clauses::{Clauses, Watch};
use super::trail::{FALSE, Reason, TRUE, Trail};
use super::{Formula, Literal};

/// A literal that is false although its reason implies it.
#[derive(Clone, Copy)]
pub(super) struct Conflict {
    pub literal: Literal,
    pub reason: Reason,
}

#[inline]
pub(super) fn propagate(
    formula: &Formula,
    clauses: &mut Clauses,
    trail: &mut Trail,
    in_domain: impl Fn(Literal) -> bool,
) -> Result<(), Conflict> {
    while let Some(&literal) = trail.literals.get(trail.head) {
        trail.head += 1;
        for &[first, second] in formula.short.row(literal.index()) {
            let values = [trail.value(first), trail.value(second)];
            if (values[0] + values[1] < 0) & in_domain(first) {
                let (implied, other) = if values[1] == FALSE {
                    (first, second)
                } else {
                    (second, first)
                };
                let reason = Reason([!literal, other]);
                if values[0] == values[1] {
                    return Err(Conflict {
                        literal: implied,
                        reason,
                    });
                }
                trail.assign(implied, reason);
            }
        }
        visit_watches(clauses, trail, !literal, &in_domain)?;
    }
    Ok(())
}

#[inline(always)]
fn visit_watches(
    clauses: &mut Clauses,
    trail: &mut Trail,
    falsified: Literal,
    in_domain: impl Fn(Literal) -> bool,
) -> Result<(), Conflict> {
    let Clauses { arena, watches, .. } = clauses;
    let range = watches.range(falsified.index());
    let (mut position, mut end) = (range.start, range.end);
    let mut result = Ok(());
    while position < end {
        let Watch { blocker, clause } = watches.pool[position];
        if (trail.value(blocker) == TRUE) | !in_domain(blocker) {
            position += 1;
            continue;
        }
        let literals = arena.literals_mut(clause);
        let other = Literal(literals[0].0 ^ literals[1].0 ^ falsified.0);
        let value = trail.value(other);
        if (value == TRUE) | !in_domain(other) {
            watches.pool[position].blocker = other;
            position += 1;
            continue;
        }
        literals[0] = other;
        if let Some(free) = (2..literals.len()).find(|&at| trail.value(literals[at]) != FALSE) {
            literals[1] = literals[free];
            literals[free] = falsified;
            let blocker = other;
            watches.push(literals[1].index(), Watch { blocker, clause });
            end -= 1;
            watches.pool[position] = watches.pool[end];
            continue;
        }
        literals[1] = falsified;
        let reason = Reason::stored(clause);
        if value == FALSE {
            result = Err(Conflict {
                literal: other,
                reason,
            });
            break;
        }
        trail.assign(other, reason);
        watches.pool[position].blocker = other;
        position += 1;
    }
    watches.end_at(falsified.index(), end);
    result
}
