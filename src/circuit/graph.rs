//! The and-inverter graph, with structural hashing and two-level simplification.
//!
//! Invariant: node 0 is false, a gate's operands are earlier nodes, and no two gates have the
//! same operands.
//!
//! Brummayer and Biere, "Local Two-Level And-Inverter Graph Minimization without Blowup", 2006.

use rustc_hash::FxHashMap;

use crate::sat::Literal;

const LEAF: [Literal; 2] = [Literal::FALSE; 2];

#[derive(Clone)]
pub struct Graph {
    nodes: Vec<[Literal; 2]>,
    gates: FxHashMap<[Literal; 2], Literal>,
}

impl Default for Graph {
    fn default() -> Self {
        Self::with_leaves(0)
    }
}

impl Graph {
    /// A graph whose nodes 1 to `count` are leaves.
    pub fn with_leaves(count: usize) -> Self {
        Self {
            nodes: vec![LEAF; count + 1],
            gates: FxHashMap::default(),
        }
    }

    pub fn reserve(&mut self, gates: usize) {
        self.nodes.reserve(gates);
        self.gates.reserve(gates);
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn gate_count(&self) -> usize {
        self.gates.len()
    }

    #[inline]
    pub fn operands(&self, node: usize) -> Option<[Literal; 2]> {
        Some(self.nodes[node]).filter(|operands| operands[0] != Literal::FALSE)
    }

    /// The gates with their operands, in topological order.
    pub fn gates(&self) -> impl Iterator<Item = (usize, [Literal; 2])> {
        (0..self.nodes.len()).filter_map(|node| Some((node, self.operands(node)?)))
    }

    pub fn leaf(&mut self) -> Literal {
        self.nodes.push(LEAF);
        Literal::positive(self.nodes.len() - 1)
    }

    pub fn and(&mut self, left: Literal, right: Literal) -> Literal {
        let mut operands = [left, right];
        loop {
            let [low, high] = [operands[0].min(operands[1]), operands[0].max(operands[1])];
            if low == Literal::FALSE || low == !high {
                return Literal::FALSE;
            }
            if low == Literal::TRUE || low == high {
                return high;
            }
            match self.simpler(high, low).or_else(|| self.simpler(low, high)) {
                Some(simpler) => operands = simpler,
                None => {
                    return *self.gates.entry([low, high]).or_insert_with(|| {
                        self.nodes.push([low, high]);
                        Literal::positive(self.nodes.len() - 1)
                    });
                }
            }
        }
    }

    /// Simpler operands with the same conjunction, found by looking inside `gate`.
    #[inline]
    fn simpler(&self, gate: Literal, other: Literal) -> Option<[Literal; 2]> {
        let [left, right] = self.operands(gate.variable())?;
        let inside = self.operands(other.variable());
        let implied = |signal: Literal| {
            signal == other
                || !other.is_negated() && inside.is_some_and(|two| two.contains(&signal))
        };
        let refuted = implied(!left) || implied(!right);
        if !gate.is_negated() {
            return match () {
                () if refuted => Some([Literal::FALSE; 2]),
                () if left == other || right == other => Some([gate; 2]),
                () => None,
            };
        }
        if refuted {
            return Some([other; 2]);
        }
        for (one, rest) in [(left, right), (right, left)] {
            if implied(one) {
                return Some([!rest, other]);
            }
            if other.is_negated()
                && inside.is_some_and(|two| two == [one, !rest] || two == [!rest, one])
            {
                return Some([!one; 2]);
            }
        }
        None
    }

    pub fn or(&mut self, left: Literal, right: Literal) -> Literal {
        !self.and(!left, !right)
    }

    pub fn xor(&mut self, left: Literal, right: Literal) -> Literal {
        let is_negated = left.is_negated() != right.is_negated();
        let [left, right] = [left, right].map(|signal| Literal::positive(signal.variable()));
        let both = self.and(left, right);
        let neither = self.and(!left, !right);
        self.and(!both, !neither) ^ is_negated
    }

    pub fn choose(&mut self, condition: Literal, then: Literal, otherwise: Literal) -> Literal {
        match () {
            () if then == otherwise => then,
            () if then == !otherwise => self.xor(condition, otherwise),
            () => {
                let taken = self.and(condition, then);
                let skipped = self.and(!condition, otherwise);
                self.or(taken, skipped)
            }
        }
    }

    /// The conjunction, as a balanced tree.
    pub fn all(&mut self, signals: impl IntoIterator<Item = Literal>) -> Literal {
        let mut layer: Vec<Literal> = signals.into_iter().collect();
        while layer.len() > 1 {
            let pairs = layer.chunks(2);
            layer = pairs
                .map(|pair| self.and(pair[0], pair[pair.len() - 1]))
                .collect();
        }
        layer.pop().unwrap_or(Literal::TRUE)
    }

    pub fn any(&mut self, signals: impl IntoIterator<Item = Literal>) -> Literal {
        !self.all(signals.into_iter().map(|signal| !signal))
    }

    /// Whether two words of the same width are equal.
    pub fn equal(&mut self, left: &[Literal], right: &[Literal]) -> Literal {
        let bits = left.iter().zip(right);
        let same: Vec<Literal> = bits.map(|(&left, &right)| !self.xor(left, right)).collect();
        self.all(same)
    }

    /// If `node` is a multiplexer: its condition and the two branches.
    pub fn as_choice(&self, node: usize) -> Option<[Literal; 3]> {
        let [left, right] = self.operands(node)?;
        if !left.is_negated() || !right.is_negated() {
            return None;
        }
        let (left, right) = (
            self.operands(left.variable())?,
            self.operands(right.variable())?,
        );
        [(0, 0), (0, 1), (1, 0), (1, 1)]
            .into_iter()
            .find(|&(one, other)| left[one] == !right[other])
            .map(|(one, other)| [left[one], !left[1 - one], !right[1 - other]])
    }

    /// The signals whose conjunction is `signals`, with no positive gate among them.
    pub fn conjuncts(&self, signals: impl IntoIterator<Item = Literal>) -> Vec<Literal> {
        let mut pending: Vec<Literal> = signals.into_iter().collect();
        let mut seen = rustc_hash::FxHashSet::from_iter([Literal::TRUE]);
        let mut conjuncts = Vec::new();
        while let Some(signal) = pending.pop() {
            let is_split = !signal.is_negated() && self.as_choice(signal.variable()).is_none();
            match self.operands(signal.variable()) {
                _ if !seen.insert(signal) => {}
                Some(operands) if is_split => pending.extend(operands),
                _ => conjuncts.push(signal),
            }
        }
        conjuncts.sort_unstable();
        conjuncts
    }
}
