//! The part of one thread's order that a memory model keeps.
//!
//! Only edges to nearest successors are made, but their transitive closure is the whole relation.

use rustc_hash::FxHashMap;

use super::{Access, Kind, Model};

/// Calls `edge` with pairs of positions in `thread`.
pub(super) fn edges(thread: &[Access], model: Model, mut edge: impl FnMut(u32, u32)) {
    // The latest operation that everything later follows.
    let mut barrier = None;
    // Since the last fence: the latest store of each store queue, and in WMO the latest load of
    // each address and all loads that have an end time.
    let mut stores = FxHashMap::default();
    let mut loads = FxHashMap::default();
    let mut timed = TimedLoads::default();
    for (access, position) in thread.iter().zip(0..) {
        let mut follow = |earlier: Option<u32>| {
            if let Some(earlier) = earlier {
                edge(earlier, position);
            }
        };
        follow(barrier);
        if model == Model::Sc || access.kind == Kind::Fence {
            for (_, earlier) in stores.drain().chain(loads.drain()) {
                follow(Some(earlier));
            }
            timed.0.clear();
            barrier = Some(position);
            continue;
        }
        if access.kind.writes() {
            follow(stores.insert(model.store_queue(access), position));
        }
        if model == Model::Wmo {
            follow(loads.get(&access.address).copied());
            timed.ended_before(thread, access.begin, |load| follow(Some(load)));
        }
        if access.kind.reads() && model == Model::Wmo {
            loads.insert(access.address, position);
            timed.push(position, access.end);
        } else if access.kind.reads() {
            barrier = Some(position);
        }
    }
}

impl Model {
    /// Stores of one thread stay in order if they are in the same queue.
    pub(super) fn store_queue(self, store: &Access) -> u32 {
        match self {
            Model::Sc | Model::Tso => 0,
            Model::Pso | Model::Wmo => store.address,
        }
    }
}

/// Loads with an end time, each with the latest end time up to it.
#[derive(Default)]
struct TimedLoads(Vec<(u32, u64)>);

impl TimedLoads {
    fn push(&mut self, position: u32, end: u64) {
        if end != u64::MAX {
            let latest = self.0.last().map_or(end, |&(_, latest)| latest.max(end));
            self.0.push((position, latest));
        }
    }

    /// Visits the loads that ended before `begin`, but for those that precede a visited one.
    fn ended_before(&self, thread: &[Access], begin: u64, mut visit: impl FnMut(u32)) {
        let mut implied_before = 0;
        for &(position, latest_end) in self.0.iter().rev() {
            if latest_end < implied_before || begin <= implied_before {
                return;
            }
            let load = &thread[position as usize];
            if load.end < begin {
                if load.end >= implied_before {
                    visit(position);
                }
                implied_before = implied_before.max(load.begin);
            }
        }
    }
}
