//! The state of one line throughout a few cores, and how it looks with some of them renamed.
//!
//! Invariant: packets are sorted by link, and within an unordered link by content, so two states
//! that behave alike are equal. A set of cores is a mask. The cores that are out of view appear
//! only as regions: which combinations of a line's three sets hold at least one of them.

use itertools::Itertools;
use smallvec::SmallVec;

use super::{Counting, Slice};
use crate::coherence::node::{Node, members};
use crate::coherence::protocol::{ControllerId, MessageId, REPLACE, StateId};

/// Stands for any core that is out of view. The cores in view have lower numbers.
pub const OTHER: u8 = 7;

/// The line at one controller instance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Site {
    pub state: StateId,
    /// Whether its data is that of the latest store.
    pub is_fresh: bool,
    pub is_dirty: bool,
    /// It is the victim in a set of one way, so the line that wants the way is still waiting.
    pub is_displaced: bool,
    pub acks: u8,
    pub registers: [u8; 3],
    /// Bit `r` says that some core out of view is in just the registers that are the bits of `r`.
    pub regions: u8,
}

/// A message, a core's request or a replacement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Packet {
    pub to: Node,
    pub from: Node,
    pub kind: MessageId,
    pub requester: u8,
    pub count: u8,
    pub is_fresh: bool,
    /// It stands for two or more in a row.
    pub is_many: bool,
}

/// The request for the line that a core's cache has taken, and not yet completed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Request {
    #[default]
    None,
    Load,
    Store,
    /// A row once completed a request that it had not taken, so nothing is known any more.
    Unruly,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State {
    /// By node.
    pub sites: SmallVec<Site, 12>,
    pub packets: SmallVec<Packet, 12>,
    /// By core.
    pub requests: [Request; OTHER as usize],
    /// The cores that one out of view may have heard of since they were last at rest.
    pub abroad: u8,
}

/// A state as words, for keeping and comparing.
pub type Packed = SmallVec<u64, 24>;

impl Site {
    /// The registers that hold a core, as bits.
    pub fn region(&self, core: u8) -> u8 {
        let bits = self.registers.iter().zip(0..);
        bits.map(|(set, bit)| (set >> core & 1) << bit).sum()
    }
}

impl Packet {
    /// A core's request or a replacement.
    pub fn local(kind: MessageId, node: Node) -> Self {
        Packet::between(kind, node, node)
    }

    /// A message that carries nothing.
    pub fn between(kind: MessageId, from: Node, to: Node) -> Self {
        Packet {
            to,
            from,
            kind,
            requester: 0,
            count: 0,
            is_fresh: false,
            is_many: false,
        }
    }

    pub fn is_local(&self) -> bool {
        self.kind <= REPLACE
    }

    /// Whether two are the same choice, though the data or the count may differ.
    pub fn is_like(&self, other: &Packet) -> bool {
        let identity = |one: &Packet| (one.to, one.from, one.kind, one.requester);
        identity(self) == identity(other)
    }

    fn word(&self) -> u64 {
        u64::from_be_bytes([
            self.to.controller,
            self.from.controller,
            self.to.core << 4 | self.from.core,
            self.kind,
            self.requester,
            self.count,
            self.is_fresh.into(),
            self.is_many.into(),
        ])
    }
}

impl State {
    /// Whether a core is free to make a request.
    pub(super) fn is_idle(&self, core: u8) -> bool {
        let request = self.requests[usize::from(core)];
        matches!(request, Request::None | Request::Unruly)
    }

    pub fn pack(&self) -> Packed {
        let mut header = [self.abroad; 8];
        for (byte, request) in header.iter_mut().zip(self.requests) {
            *byte = request as u8;
        }
        let mut words = Packed::new();
        words.push(u64::from_le_bytes(header));
        words.extend(self.sites.iter().map(|site| {
            let flags = [site.is_fresh, site.is_dirty, site.is_displaced].map(u8::from);
            let flags = flags[0] | flags[1] << 1 | flags[2] << 2;
            let ([one, two, three], state) = (site.registers, site.state);
            u64::from_le_bytes([state, flags, site.acks, one, two, three, site.regions, 0])
        }));
        words.extend(self.packets.iter().map(Packet::word));
        words
    }
}

impl Slice<'_> {
    pub fn unpack(&self, words: &[u64]) -> State {
        const REQUESTS: [Request; 4] = [
            Request::None,
            Request::Load,
            Request::Store,
            Request::Unruly,
        ];
        let header = words[0].to_le_bytes();
        let (sites, packets) = self.parts(words);
        State {
            sites: sites.collect(),
            packets: packets.collect(),
            requests: std::array::from_fn(|core| REQUESTS[usize::from(header[core])]),
            abroad: header[usize::from(OTHER)],
        }
    }

    /// The sites and the packets of a packed state, each unpacked only when it is asked for.
    pub fn parts(
        &self,
        words: &[u64],
    ) -> (
        impl Iterator<Item = Site>,
        impl Iterator<Item = Packet> + Clone,
    ) {
        let (sites, packets) = words[1..].split_at(self.nodes.all.len());
        let sites = sites.iter().map(|word| {
            let [state, flags, acks, one, two, three, regions, _] = word.to_le_bytes();
            Site {
                state,
                is_fresh: flags & 1 != 0,
                is_dirty: flags & 2 != 0,
                is_displaced: flags & 4 != 0,
                acks,
                registers: [one, two, three],
                regions,
            }
        });
        let node = |controller: ControllerId, core| Node { controller, core };
        let packets = packets.iter().map(move |word| {
            let [to, from, cores, kind, requester, count, fresh, many] = word.to_be_bytes();
            Packet {
                to: node(to, cores >> 4),
                from: node(from, cores & 15),
                kind,
                requester,
                count,
                is_fresh: fresh != 0,
                is_many: many != 0,
            }
        });
        (sites, packets)
    }

    /// The link of a packet, if that keeps order.
    pub(super) fn ordered_link(&self, packet: &Packet) -> Option<(Node, Node, usize)> {
        let channel = self.protocol.ordered_channel(packet.kind)?;
        Some((packet.to, packet.from, channel))
    }

    /// Restores the order of the packets. A proof also merges repeats, to keep queues finite.
    pub(super) fn tidy(&self, state: &mut State) {
        const ENDS: u64 = !0 << 40;
        let content = |packet: &Packet| packet.word() & !1;
        state
            .packets
            .sort_by_key(|packet| match self.protocol.ordered_channel(packet.kind) {
                Some(channel) => content(packet) & ENDS | channel as u64,
                None => content(packet),
            });
        if !self.is_concrete {
            state.packets.dedup_by(|later, earlier| {
                let repeats = content(later) == content(earlier);
                earlier.is_many |= repeats;
                repeats
            });
        }
    }

    /// The state with each core renamed. What belongs to one that becomes [`OTHER`] is dropped.
    pub(super) fn renamed(&self, state: &State, names: &[u8]) -> State {
        let name = |core: u8| *names.get(usize::from(core)).unwrap_or(&OTHER);
        let with_other = |set: u8| members(set.into()).fold(0, |set, core| set | 1 << name(core));
        let in_view = |set: u8| with_other(set) & !(1 << OTHER);
        // The top bit of a ledger is its mark of having been announced.
        let count = |count: u8| match self.counting {
            Counting::Ledger => in_view(count) | count & 1 << OTHER,
            _ => count,
        };
        let node = |node: Node| match self.is_private(node) {
            true => Some(name(node.core))
                .filter(|&core| core != OTHER)
                .map(|core| Node { core, ..node }),
            false => Some(node),
        };
        let mut result = State {
            sites: std::iter::repeat_n(Site::default(), state.sites.len()).collect(),
            packets: SmallVec::new(),
            requests: Default::default(),
            abroad: in_view(state.abroad),
        };
        let gone = (0..self.cores).filter(|&core| name(core) == OTHER);
        for (site, &old) in state.sites.iter().zip(&self.nodes.all) {
            if let Some(new) = node(old) {
                let regions = gone.clone().map(|core| 1 << site.region(core));
                result.sites[self.nodes.index(new)] = Site {
                    acks: count(site.acks),
                    registers: site.registers.map(in_view),
                    regions: regions.fold(site.regions, |all, one| all | one) & !1,
                    ..*site
                };
            }
        }
        result
            .packets
            .extend(state.packets.iter().filter_map(|packet| {
                Some(Packet {
                    to: node(packet.to)?,
                    from: node(packet.from)?,
                    requester: with_other(packet.requester),
                    count: count(packet.count),
                    ..*packet
                })
            }));
        for (&new, &request) in names.iter().zip(&state.requests) {
            if new != OTHER {
                result.requests[usize::from(new)] = request;
            }
        }
        self.tidy(&mut result);
        result
    }

    /// The same words for nearly all states that differ only in the names of their cores.
    pub fn canonical(&self, state: &State) -> Packed {
        let mix = |hash: u64, word: u64| (hash ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 3;
        let mut marks = state.requests.map(|request| request as u64);
        let marks = &mut marks[..self.cores.into()];
        for (site, &node) in state.sites.iter().zip(&self.nodes.all) {
            if self.is_private(node) {
                let mark = &mut marks[usize::from(node.core)];
                *mark = mix(*mark, site.state.into());
            } else if site.registers != [0; 3] {
                for (mark, core) in marks.iter_mut().zip(0..) {
                    *mark = mix(*mark, site.region(core).into());
                }
            }
        }
        for packet in &state.packets {
            for end in [packet.to, packet.from] {
                if self.is_private(end) {
                    let mark = &mut marks[usize::from(end.core)];
                    *mark =
                        mark.wrapping_add(mix(end.controller.into(), u64::from(packet.kind) << 8));
                }
            }
        }
        if marks.is_sorted() {
            return state.pack();
        }
        let mut names = [0; OTHER as usize];
        for (core, rank) in (0..marks.len()).sorted_by_key(|&core| marks[core]).zip(0..) {
            names[core] = rank;
        }
        self.renamed(state, &names[..marks.len()]).pack()
    }
}
