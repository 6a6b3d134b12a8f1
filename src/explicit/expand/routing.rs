//! The edges out of a batch, sorted by the rank that owns their targets.
//!
//! Invariant: only its owner folds a state, so each rank's tree holds just what its own states need.

use super::{Expander, for_each_edge};
use crate::explicit::Error;
use crate::explicit::partition::Partition;

/// An edge whose target is still one of the expander's records.
#[derive(Clone, Copy, Default)]
pub(super) struct Draft {
    record: u32,
    owner: u32,
    /// With only the tag of the target.
    message: u64,
}

/// Where edges go.
pub(in crate::explicit) struct Routes<'a> {
    pub partition: &'a Partition,
    pub rank: usize,
    /// By rank, records for [`Expander::import`].
    pub outboxes: &'a mut [Vec<u64>],
}

impl Expander<'_> {
    /// As [`Expander::expand`], but `keep` gets the source and the message of each edge that stays on
    /// this rank, and the others go by `routes`.
    #[inline]
    pub fn expand_among<const ONLY_CYCLIC: bool>(
        &mut self,
        keys: &[u64],
        mut routes: Routes,
        mut keep: impl FnMut(u64, u64),
    ) -> Result<(), Error> {
        self.run::<ONLY_CYCLIC>(keys, |this| {
            // With the length known, hashing and copying a short state need no loop.
            let staying = match this.space.words {
                2 => this.send_away(2, &mut routes),
                3 => this.send_away(3, &mut routes),
                4 => this.send_away(4, &mut routes),
                words => this.send_away(words, &mut routes),
            };
            let (staying, count) = (
                &this.drafts[..staying],
                std::mem::take(&mut this.record_count),
            );
            this.wanted.clear();
            this.wanted.resize(count / 64 + 1, 0);
            let wanted = &mut this.wanted[..];
            for draft in staying {
                wanted[draft.record as usize / 64] |= 1 << (draft.record % 64);
            }
            let records = &this.records[..count * (this.space.words + 1)];
            let (sources, tag_bits) = (&this.sources[..count], this.space.tag_bits);
            (this.folder).fold(records, Some(sources), wanted, &mut this.roots)?;
            let roots = &this.roots[..count];
            for draft in staying {
                let record = draft.record as usize;
                keep(
                    keys[sources[record] as usize],
                    draft.message | roots[record] << tag_bits,
                );
            }
            Ok(())
        })
    }

    /// Uses up the fans. Returns how many edges stay, which are the first of the drafts.
    #[inline(always)]
    fn send_away(&mut self, words: usize, routes: &mut Routes) -> usize {
        let (space, records, stride) = (self.space, &self.records[..], words + 1);
        let (partition, rank) = (routes.partition, routes.rank);
        let digest = partition.portion.digester(words);
        let states = records[..self.record_count * stride].chunks_exact(stride);
        self.digests.clear();
        self.digests.extend(states.map(digest));
        let edges = self.fans.iter().map(|fan| fan.end - fan.start).sum();
        self.drafts
            .resize(self.drafts.len().max(edges), Draft::default());
        let (drafts, digests) = (&mut self.drafts[..edges], &self.digests[..]);
        // Each draft is written at both ends of the gap, and one end moves: there is no branch.
        let (mut staying, mut leaving) = (0, edges);
        for_each_edge(space, &mut self.fans, records, |edge, record| {
            let owner = partition.owner(digests[record], space.location_of(edge.target));
            let draft = Draft {
                record: record as u32,
                owner: owner as u32,
                message: edge.message(),
            };
            (drafts[staying], drafts[leaving - 1]) = (draft, draft);
            staying += usize::from(owner == rank);
            leaving -= usize::from(owner != rank);
        });
        for draft in drafts[staying..].iter().rev() {
            let outbox = &mut routes.outboxes[draft.owner as usize];
            outbox.extend_from_slice(&records[draft.record as usize * stride..][..words]);
            outbox.push(draft.message);
        }
        staying
    }
}
