//! Reordering the variables of the diagrams: each block in turn is tried at every level.
//!
//! Invariant: a node keeps its function while two levels are swapped, so no edge changes meaning,
//! and a node is freed as soon as nothing uses it, so the count of live nodes is exact.
//!
//! Rudell, "Dynamic Variable Ordering for Ordered Binary Decision Diagrams", ICCAD 1993.

use super::manager::{Edge, Manager, Node};
use crate::control::Stopped;

/// A block turns back once the diagrams are this many percent of the best size seen.
const MAX_GROWTH: usize = 115;

impl Manager {
    /// `uses` says how many functions and nodes use each node. There is no garbage.
    pub(super) fn sift(&mut self, uses: &mut Vec<u32>) -> Result<(), Stopped> {
        self.tables
            .iter_mut()
            .for_each(|table| table.shrink_to_fit());
        let mut blocks = self.blocks.clone();
        let size = |block: &Vec<u32>| -> usize {
            block.iter().map(|&it| self.tables[it as usize].len()).sum()
        };
        blocks.sort_by_key(|block| !size(block));
        for block in blocks {
            self.control.checkpoint()?;
            let start = self.blocks.iter().position(|other| *other == block);
            let start = start.expect("blocks only move");
            let (mut at, mut best) = (start, (self.live_count(), start));
            for end in [self.blocks.len() - 1, 0] {
                self.move_block(&mut at, start, uses);
                while at != end && self.live_count() * 100 <= best.0 * MAX_GROWTH {
                    let next = if at < end { at + 1 } else { at - 1 };
                    self.move_block(&mut at, next, uses);
                    if self.live_count() < best.0 {
                        best = (self.live_count(), at);
                    }
                }
            }
            self.move_block(&mut at, best.1, uses);
        }
        Ok(())
    }

    fn move_block(&mut self, at: &mut usize, to: usize, uses: &mut Vec<u32>) {
        while *at != to {
            let upper = if *at < to { *at } else { *at - 1 };
            *at = if *at < to { upper + 1 } else { upper };
            for sinking in (0..self.blocks[upper].len()).rev() {
                for rising in 0..self.blocks[upper + 1].len() {
                    self.swap(
                        self.blocks[upper][sinking],
                        self.blocks[upper + 1][rising],
                        uses,
                    );
                }
            }
            self.blocks.swap(upper, upper + 1);
        }
    }

    /// `upper` is just above `lower`.
    fn swap(&mut self, upper: u32, lower: u32, uses: &mut Vec<u32>) {
        self.levels.swap(upper as usize, lower as usize);
        let (nodes, table) = (&self.nodes, &mut self.tables[upper as usize]);
        let is_lower = |child: &Edge| nodes[child.variable()].variable == lower;
        let tangled: Vec<_> = table
            .extract_if(|children, _| children.iter().any(is_lower))
            .collect();
        if table.capacity() > 8 * table.len().max(tangled.len()) + 16 {
            table.shrink_to(2 * tangled.len());
        }
        for (old, edge) in tangled {
            let [lows, highs] = old.map(|child| self.cofactors(child, lower));
            let children =
                [0, 1].map(|side| self.used_node(upper, [lows[side], highs[side]], uses));
            let variable = lower;
            self.nodes[edge.variable()] = Node { variable, children };
            self.tables[lower as usize].insert(children, edge);
            old.into_iter().for_each(|child| self.release(child, uses));
        }
    }

    fn used_node(&mut self, variable: u32, children: [Edge; 2], uses: &mut Vec<u32>) -> Edge {
        let edge = self.node(variable, children);
        uses.resize(self.nodes.len(), 0);
        if uses[edge.variable()] == 0 {
            children
                .iter()
                .for_each(|child| uses[child.variable()] += 1);
        }
        uses[edge.variable()] += 1;
        edge
    }

    fn release(&mut self, edge: Edge, uses: &mut [u32]) {
        uses[edge.variable()] -= 1;
        if uses[edge.variable()] == 0 {
            let Node { variable, children } = self.nodes[edge.variable()];
            self.tables[variable as usize].remove(&children);
            self.free.push(edge.variable());
            children
                .into_iter()
                .for_each(|child| self.release(child, uses));
        }
    }
}
