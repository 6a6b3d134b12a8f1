//! Folds a state of several words into one root, and unfolds it again.
//!
//! The words are the leaves of a balanced tree. Every node but the root is interned, and a parent is
//! the pair of its children's numbers. A successor looks up only the nodes in which it differs from
//! its source, and a batch is done one node at a time. A state of one word is its own root.
//! (Laarman, van de Pol and Weber, "Parallel recursive state compression for free", SPIN 2011.)

use std::hint::select_unpredictable;
use std::ops::Range;

use super::interner::Interner;
use super::secluded;
use crate::explicit::Error;

#[derive(Clone, Copy)]
enum Node {
    Leaf(usize),
    Pair(usize, usize),
}

pub(in crate::explicit) struct Tree {
    /// All but the root, children first.
    nodes: Vec<(Node, Interner)>,
    root: Node,
    words: usize,
    /// The width of a node's number.
    bits: u32,
}

impl Tree {
    /// A tree whose roots take at most `room` bits, as a state of one word must too.
    pub fn new(words: usize, room: u32) -> Result<Tree, Error> {
        let mut tree = Tree {
            nodes: Vec::new(),
            root: Node::Leaf(0),
            words,
            bits: room / 2,
        };
        tree.root = tree.span(0..words)?;
        Ok(tree)
    }

    /// It recurses to the logarithm of the number of words.
    fn span(&mut self, words: Range<usize>) -> Result<Node, Error> {
        if words.len() == 1 {
            return Ok(Node::Leaf(words.start));
        }
        let mut child = |words| {
            let node = self.span(words)?;
            self.nodes.push((node, Interner::new(self.bits)?));
            Ok::<_, Error>(self.nodes.len() - 1)
        };
        let middle = words.start.midpoint(words.end);
        Ok(Node::Pair(
            child(words.start..middle)?,
            child(middle..words.end)?,
        ))
    }
}

/// One thread's way into a tree. It remembers the batch of sources that it unfolded last.
pub(in crate::explicit) struct Folder<'tree> {
    tree: &'tree Tree,
    /// By node.
    columns: Vec<Column>,
    requests: Vec<(usize, u64)>,
}

/// One node, in every state of a batch.
#[derive(Default)]
struct Column {
    source_numbers: Vec<u32>,
    source_words: Vec<u64>,
    /// A bit for each record in which the node changes.
    changes: Vec<u64>,
    /// By record, but set only where it changes.
    numbers: Vec<u32>,
}

impl<'tree> Folder<'tree> {
    pub fn new(tree: &'tree Tree) -> Folder<'tree> {
        Folder {
            tree,
            columns: secluded(tree.nodes.iter().map(|_| Column::default())),
            requests: Vec::new(),
        }
    }

    /// Replaces the roots in `states` by their words, one state after another.
    pub fn unfold(&mut self, states: &mut Vec<u64>) {
        let Node::Pair(left, right) = self.tree.root else {
            return;
        };
        let (bits, words, count) = (self.tree.bits, self.tree.words, states.len());
        let split = |columns: &mut [Column], pairs: &[u64], left: usize, right: usize| {
            for (child, shift) in [(left, bits), (right, 0)] {
                let numbers = &mut columns[child].source_numbers;
                numbers.clear();
                numbers.extend(
                    pairs
                        .iter()
                        .map(|pair| (pair >> shift & ((1 << bits) - 1)) as u32),
                );
            }
        };
        split(&mut self.columns, states, left, right);
        states.resize(count * words, 0);
        for (position, (node, interner)) in self.tree.nodes.iter().enumerate().rev() {
            let (children, rest) = self.columns.split_at_mut(position);
            let Column {
                source_numbers,
                source_words,
                ..
            } = &mut rest[0];
            source_words.resize(count, 0);
            interner.look_up(source_numbers, source_words);
            match *node {
                Node::Pair(left, right) => split(children, source_words, left, right),
                Node::Leaf(word) => {
                    for (state, &value) in states.chunks_exact_mut(words).zip(&*source_words) {
                        state[word] = value;
                    }
                }
            }
        }
    }

    /// Sets `roots` to those of the records, given the position of each one's source. Records with no
    /// sources are compared with their neighbours, which are often their siblings. With sources, a
    /// record whose bit in `wanted` is there and clear is left out, and gets its source's root.
    pub fn fold(
        &mut self,
        records: &[u64],
        sources: Option<&[u32]>,
        wanted: &[u64],
        roots: &mut Vec<u64>,
    ) -> Result<(), Error> {
        let (stride, bits) = (self.tree.words + 1, self.tree.bits);
        for (position, (node, interner)) in self.tree.nodes.iter().enumerate() {
            let (children, rest) = self.columns.split_at_mut(position);
            let column = &mut rest[0];
            column.changes.clear();
            self.requests.clear();
            match *node {
                Node::Leaf(word) => {
                    column.compare(records.chunks_exact(stride).map(|it| it[word]), sources);
                    for (changes, wanted) in column.changes.iter_mut().zip(wanted) {
                        *changes &= wanted;
                    }
                    let request = |record| {
                        self.requests
                            .push((record, records[record * stride + word]))
                    };
                    for_each_one(&column.changes, request);
                }
                Node::Pair(left, right) => {
                    let halves = children[left].changes.iter().zip(&children[right].changes);
                    column
                        .changes
                        .extend(halves.map(|(left, right)| left | right));
                    let mut pairs = Pairs::new([&children[left], &children[right]], bits, sources);
                    for_each_one(&column.changes, |record| {
                        self.requests.push((record, pairs.word(record)))
                    });
                }
            }
            column.numbers.resize(records.len() / stride, 0);
            if !self.requests.is_empty() {
                interner.number(&mut self.requests, &mut column.numbers)?;
            }
        }
        roots.clear();
        match self.tree.root {
            Node::Leaf(word) => roots.extend(records.chunks_exact(stride).map(|it| it[word])),
            Node::Pair(left, right) => {
                let mut pairs =
                    Pairs::new([&self.columns[left], &self.columns[right]], bits, sources);
                roots.resize(records.len() / stride, 0);
                for (record, root) in roots.iter_mut().enumerate() {
                    *root = pairs.word(record);
                }
            }
        }
        Ok(())
    }
}

impl Column {
    /// Marks the records whose word differs from that of their source, or else of their neighbour.
    #[inline]
    fn compare(&mut self, words: impl Iterator<Item = u64>, sources: Option<&[u32]>) {
        match sources {
            Some(sources) => {
                let differs =
                    |(word, &source): (u64, &u32)| word != self.source_words[source as usize];
                pack(words.zip(sources).map(differs), &mut self.changes);
            }
            None => {
                let mut previous = None;
                pack(
                    words.map(|word| previous.replace(word) != Some(word)),
                    &mut self.changes,
                );
            }
        }
    }
}

/// The words of a node with two children.
struct Pairs<'a> {
    children: [&'a Column; 2],
    bits: u32,
    sources: Option<&'a [u32]>,
    /// Those of the children in the last record that was asked for.
    numbers: [u32; 2],
}

impl<'a> Pairs<'a> {
    fn new(children: [&'a Column; 2], bits: u32, sources: Option<&'a [u32]>) -> Pairs<'a> {
        Pairs {
            children,
            bits,
            sources,
            numbers: [0; 2],
        }
    }

    /// It must be asked in order, for at least the records in which a child changes.
    #[inline(always)]
    fn word(&mut self, record: usize) -> u64 {
        for side in 0..2 {
            let child = self.children[side];
            let unchanged = match self.sources {
                Some(sources) => child.source_numbers[sources[record] as usize],
                None => self.numbers[side],
            };
            let has_changed = child.changes[record / 64] >> (record % 64) & 1 == 1;
            self.numbers[side] =
                select_unpredictable(has_changed, child.numbers[record], unchanged);
        }
        u64::from(self.numbers[0]) << self.bits | u64::from(self.numbers[1])
    }
}

#[inline]
fn pack(bits: impl Iterator<Item = bool>, blocks: &mut Vec<u64>) {
    let (mut block, mut filled) = (0, 0);
    bits.for_each(|bit| {
        block |= u64::from(bit) << filled;
        filled += 1;
        if filled == u64::BITS {
            blocks.push(block);
            (block, filled) = (0, 0);
        }
    });
    blocks.push(block);
}

#[inline]
fn for_each_one(blocks: &[u64], mut visit: impl FnMut(usize)) {
    for (position, &(mut block)) in blocks.iter().enumerate() {
        while block != 0 {
            visit(position * 64 + block.trailing_zeros() as usize);
            block &= block - 1;
        }
    }
}
