//! Sets of states that threads take piece by piece.

/// The states in one piece.
pub(super) const CHUNK: usize = 512;

/// Keys of one rank.
#[derive(Clone, Default)]
pub(super) struct Chunks(pub Vec<Vec<u64>>);

/// A set of states, spread over the ranks that own them.
#[derive(Clone, Default)]
pub(super) struct Frontier {
    pub own: Chunks,
    /// How many there are on all ranks together.
    pub total: u64,
}

impl Chunks {
    pub fn count(&self) -> u64 {
        self.0.iter().map(|chunk| chunk.len() as u64).sum()
    }

    pub fn keys(&self) -> impl Iterator<Item = u64> + Clone {
        self.0.iter().flatten().copied()
    }

    pub fn extend(&mut self, mut keys: &[u64]) {
        while !keys.is_empty() {
            if self.0.last().is_none_or(|last| last.len() == CHUNK) {
                self.0.push(Vec::with_capacity(CHUNK));
            }
            let last = self.0.last_mut().expect("there is a chunk with room");
            let (now, later) = keys.split_at(keys.len().min(CHUNK - last.len()));
            last.extend_from_slice(now);
            keys = later;
        }
    }
}

impl FromIterator<u64> for Chunks {
    fn from_iter<Keys: IntoIterator<Item = u64>>(keys: Keys) -> Chunks {
        let mut chunks = Chunks::default();
        keys.into_iter().for_each(|key| chunks.extend(&[key]));
        chunks
    }
}

impl Frontier {
    pub fn is_empty(&self) -> bool {
        self.total == 0
    }
}
