//! One line of a machine, seen through a few cores: the model on which holes in coverage are
//! searched for and proved dead.
//!
//! Rows act on one line, so the other lines matter only in that they cause replacements, and
//! [`rivals`] says when they can. A message may take any time, so none need ever be parked. Unlike
//! the [`encoding`](super::encoding), a slice can start from any state at no cost, has no queue
//! bounds, and can leave cores out of view. Both take the meaning of rows from
//! [`semantics`](super::semantics).
//!
//! Invariant: in a [`proof`], every run of the simulator, up to its first failure and restricted
//! to one line and to the cores in view, is a run of the slice.

mod firing;
mod others;
mod proof;
mod rivals;
mod state;

use smallvec::SmallVec;

pub use proof::{Abandoned, Proof, Scope, prove};
pub use state::{OTHER, Packed, Packet, Request, Site, State};

use super::node::{Node, Nodes};
use super::protocol::{ABSENT, Access, ControllerId, FIRST_LEVEL, LOAD, PairId, Protocol, REPLACE};
use super::simulator::Machine;
use others::Split;
use rivals::Rivals;

/// How acknowledgements are counted.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Counting {
    /// As in a machine with this many cores.
    Exact(usize),
    /// By which cores in view owe one; see [`firing`].
    Ledger,
    /// Not at all: any message may be the last.
    Free,
}

/// A protocol on a machine, restricted to one line.
pub struct Slice<'a> {
    pub protocol: &'a Protocol,
    pub nodes: Nodes,
    /// The cores in view.
    pub cores: u8,
    /// Whether the machine has further cores.
    has_others: bool,
    shows_shared: bool,
    /// Whether data is followed and every message is kept, so that runs are real ones.
    is_concrete: bool,
    /// If [`State::abroad`] is kept: the controllers that other cores send to.
    outward: Option<Vec<ControllerId>>,
    counting: Counting,
    rivals: Rivals,
}

/// What comes of offering a packet to its line.
#[expect(clippy::large_enum_variant, reason = "it is never stored")]
pub enum Effect {
    Undefined,
    Stalls(PairId),
    /// The row needs a way that another line is sure to hold.
    LacksRoom(PairId),
    Fires {
        pair: PairId,
        next: State,
        /// It stored into stale data, or completed a request that nobody made.
        is_wrong: bool,
    },
    /// The acknowledgements do not fit a ledger.
    Unbalanced,
}

impl<'a> Slice<'a> {
    /// The runs of a machine with `total` cores in which only the first `cores` use the line.
    pub fn concrete(protocol: &'a Protocol, machine: &Machine, cores: u8, total: usize) -> Self {
        Slice {
            protocol,
            nodes: Nodes::new(protocol, cores.into()),
            cores,
            has_others: total > cores.into(),
            shows_shared: true,
            is_concrete: true,
            outward: None,
            counting: Counting::Exact(total),
            rivals: proof::plausible_rivals(protocol, machine),
        }
    }

    pub fn initial(&self) -> State {
        let site = |node: &Node| {
            let first = self.protocol.controller(node.controller).state(ABSENT);
            Site {
                is_fresh: self.is_concrete && first.access > Access::Nothing,
                ..Site::default()
            }
        };
        State {
            sites: self.nodes.all.iter().map(site).collect(),
            packets: SmallVec::new(),
            requests: Default::default(),
            abroad: 0,
        }
    }

    #[inline]
    pub fn is_private(&self, node: Node) -> bool {
        self.protocol.controller(node.controller).private
    }

    #[inline]
    pub fn site<'s>(&self, state: &'s State, node: Node) -> &'s Site {
        &state.sites[self.nodes.index(node)]
    }

    /// The messages that may arrive next, then the requests and replacements that may be made.
    pub fn offers(&self, state: &State) -> SmallVec<Packet, 24> {
        let mut offers: SmallVec<Packet, 24> = self.arrivals(state).collect();
        for core in (0..self.cores).filter(|&core| state.is_idle(core)) {
            let cache = Node {
                controller: FIRST_LEVEL,
                core,
            };
            let kinds = (LOAD..REPLACE).filter(|&kind| self.may_request(state, core, kind));
            offers.extend(kinds.map(|kind| Packet::local(kind, cache)));
        }
        let victims = (self.nodes.all.iter()).filter(|&&node| self.may_replace(state, node));
        offers.extend(victims.map(|&node| Packet::local(REPLACE, node)));
        offers
    }

    /// The first of the [`offers`](Self::offers) that is like one made in another state.
    pub fn offer_like(&self, state: &State, wanted: &Packet) -> Option<Packet> {
        let (core, kind) = (wanted.to.core, wanted.kind);
        match kind {
            ..REPLACE => {
                (state.is_idle(core) && self.may_request(state, core, kind)).then_some(*wanted)
            }
            REPLACE => self.may_replace(state, wanted.to).then_some(*wanted),
            _ => self.arrivals(state).find(|packet| packet.is_like(wanted)),
        }
    }

    /// The messages that no other is ahead of.
    fn arrivals(&self, state: &State) -> impl Iterator<Item = Packet> {
        let mut last_link = None;
        state.packets.iter().copied().filter(move |packet| {
            let link = self.ordered_link(packet);
            std::mem::replace(&mut last_link, link) != link || link.is_none()
        })
    }

    fn may_replace(&self, state: &State, node: Node) -> bool {
        self.protocol.controller(node.controller).geometry.is_some()
            && self.site(state, node).state != ABSENT
            && self.may_have_rival(state, node)
    }

    /// In a concrete slice, the one thing that comes of an offer.
    pub fn effect(&self, state: &State, packet: &Packet) -> Effect {
        let mut only = Effect::Undefined;
        self.effects(state, packet, Split::default(), &mut |effect| only = effect);
        only
    }

    /// Whether an instance of a controller may write the line while another may read it.
    pub fn has_rival_writer(&self, state: &State, controller: u8) -> bool {
        let table = self.protocol.controller(controller);
        let cores = 0..table.instances(self.cores.into()) as u8;
        let sites = cores.map(|core| self.site(state, Node { controller, core }));
        let mut accesses = sites.map(|site| table.state(site.state).access);
        accesses.clone().filter(|&one| one >= Access::Read).count() > 1
            && accesses.any(|one| one == Access::Write)
    }

    /// Whether any work is under way.
    pub fn is_busy(&self, state: &State) -> bool {
        !state.packets.is_empty()
            || state.requests.iter().any(|&one| one != Request::None)
            || (self.nodes.all.iter()).any(|&node| !self.is_stable(state, node))
    }

    fn nodes_of(&self, core: u8) -> impl Iterator<Item = Node> + Clone {
        let controllers = self.protocol.controllers.iter().zip(0..);
        let private = controllers.filter(|(table, _)| table.private);
        private.map(move |(_, controller)| Node { controller, core })
    }

    fn is_stable(&self, state: &State, node: Node) -> bool {
        let table = self.protocol.controller(node.controller);
        table.state(self.site(state, node).state).stable
    }
}
