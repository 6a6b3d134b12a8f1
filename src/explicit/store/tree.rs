//! Folds a state of several words into one root, and unfolds it again.
//!
//! The words are the leaves of a balanced tree. Every node but the root is interned, and a parent is
//! the pair of its children's numbers. A successor looks up only the nodes in which it differs from
//! its source, and a batch is done one node at a time. A state of one word is its own root.
//! (Laarman, van de Pol and Weber, "Parallel recursive state compression for free", SPIN 2011.)

use std::ops::Range;

use super::interner::Interner;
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
    /// By node, then by source.
    source_numbers: Vec<Vec<u32>>,
    source_words: Vec<Vec<u64>>,
    /// By node, then by successor.
    numbers: Vec<Vec<u32>>,
    requests: Vec<(usize, u64)>,
}

impl<'tree> Folder<'tree> {
    pub fn new(tree: &'tree Tree) -> Folder<'tree> {
        Folder {
            tree,
            source_numbers: vec![Vec::new(); tree.nodes.len()],
            source_words: vec![Vec::new(); tree.nodes.len()],
            numbers: vec![Vec::new(); tree.nodes.len()],
            requests: Vec::new(),
        }
    }

    /// The root of a state that has no source.
    pub fn fold_alone(&mut self, state: &[u64]) -> Result<u64, Error> {
        for (words, numbers) in self.source_words.iter_mut().zip(&mut self.source_numbers) {
            (*words, *numbers) = (vec![0], vec![0]);
        }
        let mut roots = Vec::new();
        self.fold_with::<true>(&[state, &[0]].concat(), &[0], &mut roots)?;
        Ok(roots[0])
    }

    /// Replaces the roots in `states` by their words, one state after another.
    pub fn unfold(&mut self, states: &mut Vec<u64>) {
        let Node::Pair(left, right) = self.tree.root else {
            return;
        };
        let (bits, words, count) = (self.tree.bits, self.tree.words, states.len());
        let split = |numbers: &mut [Vec<u32>], pairs: &[u64], left: usize, right: usize| {
            numbers[left].clear();
            numbers[left].extend(pairs.iter().map(|pair| (pair >> bits) as u32));
            numbers[right].clear();
            numbers[right].extend(pairs.iter().map(|pair| (pair & ((1 << bits) - 1)) as u32));
        };
        split(&mut self.source_numbers, states, left, right);
        states.resize(count * words, 0);
        for (position, (node, interner)) in self.tree.nodes.iter().enumerate().rev() {
            let column = &mut self.source_words[position];
            column.resize(count, 0);
            interner.look_up(&self.source_numbers[position], column);
            match *node {
                Node::Pair(left, right) => split(&mut self.source_numbers, column, left, right),
                Node::Leaf(word) => {
                    for (state, &value) in states.chunks_exact_mut(words).zip(&*column) {
                        state[word] = value;
                    }
                }
            }
        }
    }

    /// Sets `roots` to those of the successor records, given the position of each one's source.
    pub fn fold(
        &mut self,
        records: &[u64],
        sources: &[u32],
        roots: &mut Vec<u64>,
    ) -> Result<(), Error> {
        self.fold_with::<false>(records, sources, roots)
    }

    fn fold_with<const IS_ALONE: bool>(
        &mut self,
        records: &[u64],
        sources: &[u32],
        roots: &mut Vec<u64>,
    ) -> Result<(), Error> {
        self.requests
            .resize(self.requests.len().max(sources.len()), (0, 0));
        for (position, (node, interner)) in self.tree.nodes.iter().enumerate() {
            self.column(*node, records, roots);
            let (words, known) = (&self.source_words[position], &self.source_numbers[position]);
            let numbers = &mut self.numbers[position];
            numbers.resize(sources.len(), 0);
            let mut changed = 0;
            for (record, (&word, &source)) in roots.iter().zip(sources).enumerate() {
                numbers[record] = known[source as usize];
                self.requests[changed] = (record, word);
                changed += usize::from(IS_ALONE || word != words[source as usize]);
            }
            if changed > 0 {
                interner.number(&mut self.requests[..changed], numbers)?;
            }
        }
        self.column(self.tree.root, records, roots);
        Ok(())
    }

    /// Sets `column` to the word of a node in each record. Its children have been numbered.
    fn column(&self, node: Node, records: &[u64], column: &mut Vec<u64>) {
        column.clear();
        match node {
            Node::Leaf(word) => {
                column.extend(records.chunks_exact(self.tree.words + 1).map(|it| it[word]));
            }
            Node::Pair(left, right) => {
                let pairs = self.numbers[left].iter().zip(&self.numbers[right]);
                let bits = self.tree.bits;
                column.extend(pairs.map(|(&high, &low)| u64::from(high) << bits | u64::from(low)));
            }
        }
    }
}
