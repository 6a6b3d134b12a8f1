//! When other lines can force a replacement, on a machine with given caches and cores.
//!
//! A line is replaced only while a rival waits for a way of its set. Suppose that whenever a line
//! wants a way in an L2, it has one in the L1 above. If that L1 is direct-mapped, and lines that
//! share a set of the L2 share one of the L1, then the L2's victim is not in the L1. Likewise, if
//! wanting a way means that the core has a request under way, that limits its other requests.
//!
//! Invariant: the rival is a line like any other, so a proof may assume these facts of it as long
//! as it checks them on its own line, by induction over time. One that fails is dropped, as in
//! Houdini (Flanagan and Leino, FME 2001).

use itertools::Itertools;

use super::{Packet, Request, Slice, State};
use crate::coherence::node::Node;
use crate::coherence::protocol::{ABSENT, ATOMIC, ControllerId, MessageId, Protocol, REPLACE};
use crate::coherence::simulator::{CoreModel, Machine};

/// What is taken to be true of a line that waits for a way in one cache.
#[derive(Clone, Default, PartialEq, Eq)]
struct Facts {
    /// It holds the only way of the victim's set in these private caches of its core.
    holds: Vec<ControllerId>,
    /// Its core has a request for it under way.
    is_requested: bool,
    /// There is only one way, so it waits until the victim is gone.
    is_direct_mapped: bool,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Rivals {
    /// By controller.
    facts: Vec<Facts>,
    model: CoreModel,
}

impl Rivals {
    /// Every fact that would be of use on this machine.
    pub fn hoped(protocol: &Protocol, machine: &Machine) -> Self {
        let tables = || protocol.controllers.iter().zip(0..);
        let facts = tables().map(|(table, own): (_, ControllerId)| {
            let Some(geometry) = machine.geometry(table) else {
                return Facts::default();
            };
            let holds = tables().filter(|&(above, id)| {
                let nests = machine.geometry(above).is_some_and(|inner| {
                    inner.ways.get() == 1 && geometry.sets.get() % inner.sets == 0
                });
                above.private && id != own && nests
            });
            Facts {
                holds: holds.map(|(_, id)| id).collect(),
                is_requested: true,
                is_direct_mapped: geometry.ways.get() == 1,
            }
        });
        Rivals {
            facts: facts.collect(),
            model: machine.model,
        }
    }

    /// Whether it is worth remembering that a line of this cache has been chosen as a victim.
    pub fn keeps_waiting(&self, cache: ControllerId) -> bool {
        let facts = &self.facts[usize::from(cache)];
        facts.is_direct_mapped && (facts.is_requested || !facts.holds.is_empty())
    }

    /// Drops all that rests on knowing the cores' requests.
    pub fn forget_requests(&mut self) {
        for facts in &mut self.facts {
            facts.is_requested = false;
        }
    }
}

impl Slice<'_> {
    fn facts(&self, cache: Node) -> &Facts {
        &self.rivals.facts[usize::from(cache.controller)]
    }

    /// Whether another line may be waiting for this line's way in a cache.
    pub(super) fn may_have_rival(&self, state: &State, cache: Node) -> bool {
        let facts = self.facts(cache);
        let may_want = |core: u8| {
            let is_absent =
                |&controller| self.site(state, Node { controller, core }).state == ABSENT;
            let is_busy = matches!(
                state.requests[usize::from(core)],
                Request::Load | Request::Store
            );
            facts.holds.iter().all(is_absent)
                && !(is_busy && facts.is_requested && self.rivals.model == CoreModel::Sc)
        };
        match self.is_private(cache) {
            true => may_want(cache.core),
            false => self.has_others || (0..self.cores).any(may_want),
        }
    }

    pub(super) fn suits_waiting_rivals(&self, state: &State) -> bool {
        let mut sites = state.sites.iter().zip(&self.nodes.all);
        sites.all(|(site, &node)| !site.is_displaced || self.may_have_rival(state, node))
    }

    /// An atomic, or any request of an SC core, is the only one that its core has under way.
    pub(super) fn may_request(&self, state: &State, core: u8, kind: MessageId) -> bool {
        let is_taken = |node| self.site(state, node).is_displaced && self.facts(node).is_requested;
        let is_alone = kind == ATOMIC || self.rivals.model == CoreModel::Sc;
        !is_alone || !self.nodes_of(core).any(is_taken)
    }

    /// Drops from `rivals` what is not true of this line, for which `packet` wants a way.
    pub(super) fn check_wanting(&self, state: &State, packet: &Packet, rivals: &mut Rivals) {
        let core = match () {
            () if self.is_private(packet.to) => Some(packet.to.core),
            () if self.has_others => return,
            () => self.is_private(packet.from).then_some(packet.from.core),
        };
        let facts = &mut rivals.facts[usize::from(packet.to.controller)];
        facts.holds.retain(|&controller| {
            core.is_some_and(|core| self.site(state, Node { controller, core }).state != ABSENT)
        });
        facts.is_requested &= core.is_some_and(|core| {
            packet.kind < REPLACE || state.requests[usize::from(core)] != Request::None
        });
    }

    /// The facts that can have mattered, in words.
    pub(super) fn describe_rivals(&self) -> Vec<String> {
        let mut sentences = Vec::new();
        for (table, facts) in self.protocol.controllers.iter().zip(&self.rivals.facts) {
            if !table.private && self.has_others {
                continue;
            }
            let wanting = format!("A line that waits for a way in the {}", table.name);
            if !facts.holds.is_empty() {
                let mut names = (facts.holds.iter()).map(|&id| &self.protocol.controller(id).name);
                sentences.push(format!(
                    "{wanting} holds the only way of that set in its core's {}, so the victim is \
                     not there.",
                    names.join(" and ")
                ));
            }
            let excluded = match self.rivals.model {
                CoreModel::Sc => Some("request"),
                CoreModel::Tso => (facts.is_direct_mapped && table.private).then_some("atomic"),
            };
            if let Some(excluded) = excluded.filter(|_| facts.is_requested) {
                sentences.push(format!(
                    "{wanting} has a request under way, so its core has no {excluded} for the victim."
                ));
            }
        }
        sentences
    }
}
