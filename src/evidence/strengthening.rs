//! Certificates as one inductive invariant of the model as read, which is what other tools check.
//!
//! The invariant conjoins the equalities of every simplification step with the engines' clauses.
//! For k-induction it also says that the last k steps, kept in history bits, form a good path that
//! is complete or else begins in an initial state.
//!
//! Invariant: history bits start false, follow a function, and feed nothing back into the model, so
//! they remove no behaviour.
//!
//! Yu, Biere and Heljanko, "Progress in Certifying Hardware Model Checking Results", CAV 2021.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use vmt::{MAX_WIDTH, Operator, Sort, System, Term, Terms, Value};

use super::Certificate;
use crate::circuit::{Circuit, Equality, Graph, Layout, Stage, Unsupported, cone_of_influence};
use crate::sat::Literal;

/// What a leaf stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    /// The bit at `position` among the `count` bits of a variable.
    Bit {
        variable: Term,
        position: usize,
        count: usize,
    },
    History(usize),
}

/// An inductive invariant over a system's variables and some bits of history.
pub struct Strengthening {
    graph: Graph,
    leaves: FxHashMap<Source, Literal>,
    /// By history bit: its next value.
    updates: Vec<Literal>,
    /// False at step 0 alone.
    has_started: Literal,
    facts: Vec<Literal>,
    /// The bad conditions that the facts rule out.
    bad: Vec<Term>,
}

/// The leaves of one blasted circuit, by origin.
struct Origins {
    images: Vec<Literal>,
    /// The latches of states that have no next function.
    free: FxHashSet<usize>,
}

impl Default for Strengthening {
    fn default() -> Self {
        let mut graph = Graph::default();
        let has_started = graph.leaf();
        Self {
            graph,
            leaves: FxHashMap::from_iter([(Source::History(0), has_started)]),
            updates: vec![Literal::TRUE],
            has_started,
            facts: Vec::new(),
            bad: Vec::new(),
        }
    }
}

impl Strengthening {
    /// Adds proofs from one run over `properties`, each with its position among them. Returns the
    /// properties whose proofs no history can express: those that need distinct steps, or more
    /// bits than a bit-vector has.
    pub fn add(
        &mut self,
        system: &System,
        properties: &[usize],
        proofs: &[(usize, &Certificate)],
    ) -> Result<Vec<usize>, Unsupported> {
        let bad = |&property: &usize| system.properties[property].kind.terms()[0];
        let bad: Vec<Term> = properties.iter().map(bad).collect();
        let origins = self.origins(system, &Layout::new(system, properties)?, &bad);
        let mut undone = FxHashSet::default();
        let mut left = Vec::new();
        for group in proofs.chunk_by(|(_, one), (_, other)| is_same(one, other)) {
            let positions: Vec<usize> = group.iter().map(|&(position, _)| position).collect();
            let certificate = group[0].1;
            let Certificate {
                stage, induction, ..
            } = certificate;
            let history = induction.depth.saturating_sub(1) * stage.circuit.origins.len();
            if !induction.distinct.is_empty() || self.updates.len() + history > MAX_WIDTH as usize {
                left.extend(positions.iter().map(|&position| properties[position]));
                continue;
            }
            for stage in stage.history() {
                if undone.insert(Arc::as_ptr(stage)) {
                    self.undo(stage, &origins);
                }
            }
            self.induct(certificate, &positions, &origins);
            self.bad.extend(positions.iter().map(|&one| bad[one]));
        }
        Ok(left)
    }

    /// At least 1.
    pub(super) fn history_width(&self) -> usize {
        self.updates.len()
    }

    pub(super) fn bad(&self) -> &[Term] {
        &self.bad
    }

    /// The invariant and the next value of each history bit, given Boolean terms for those bits.
    pub(super) fn to_terms(&self, terms: &mut Terms, history: &[Term]) -> (Term, Vec<Term>) {
        // Reusing the model's own gates spares a checker the proof that two copies are equal.
        let unordered =
            |operands: &[Term]| [operands[0].min(operands[1]), operands[0].max(operands[1])];
        let gates: FxHashMap<[Term; 2], Term> = (terms.iter())
            .filter(|&term| terms.operator(term) == Operator::And)
            .map(|term| (unordered(terms.operands(term)), term))
            .collect();
        let mut sources = vec![None; self.graph.node_count()];
        for (&source, leaf) in &self.leaves {
            sources[leaf.variable()] = Some(source);
        }
        let mut images = vec![terms.boolean(false)];
        let image = |terms: &mut Terms, images: &[Term], signal: Literal| match signal {
            Literal::TRUE => terms.boolean(true),
            _ if signal.is_negated() => terms.negation(images[signal.variable()]),
            _ => images[signal.variable()],
        };
        for (node, source) in sources.into_iter().enumerate().skip(1) {
            images.push(match source {
                Some(Source::History(bit)) => history[bit],
                Some(Source::Bit {
                    variable,
                    position,
                    count,
                }) => bit_of(terms, variable, position, count),
                None => {
                    let operands = self.graph.operands(node).expect("each leaf has a source");
                    let [left, right] = operands.map(|operand| image(terms, &images, operand));
                    let known = gates.get(&unordered(&[left, right]));
                    known.copied().unwrap_or_else(|| terms.and(left, right))
                }
            });
        }
        let mut all_images = |signals: &[Literal]| -> Vec<Term> {
            let signals = signals.iter();
            signals.map(|&one| image(terms, &images, one)).collect()
        };
        let updates = all_images(&self.updates);
        let facts = all_images(&self.graph.conjuncts(self.facts.iter().copied()));
        let invariant = balanced(facts, |left, right| terms.and(left, right));
        (invariant.unwrap_or_else(|| terms.boolean(true)), updates)
    }

    fn leaf(&mut self, source: Source) -> Literal {
        *self
            .leaves
            .entry(source)
            .or_insert_with(|| self.graph.leaf())
    }

    /// The value that `signal` had one step earlier.
    fn remember(&mut self, signal: Literal) -> Literal {
        self.updates.push(signal);
        self.leaf(Source::History(self.updates.len() - 1))
    }

    /// The inputs that choose a free state's next value stay false, since no gate reads them.
    fn origins(&mut self, system: &System, layout: &Layout, bad: &[Term]) -> Origins {
        let cone = cone_of_influence(system, bad);
        let mut words = layout.words(&system.terms);
        let mut images = vec![Literal::FALSE; words.graph.node_count() - 2];
        // The helpers `first` and `alive`. Every step of the system meets its guards.
        images.extend([!self.has_started, Literal::TRUE]);
        let mut free = FxHashSet::default();
        for (number, variable) in system.variables().enumerate() {
            if cone.binary_search(&variable).is_err() {
                continue;
            }
            let leaves = words.blast(variable);
            for (position, leaf) in leaves.iter().enumerate() {
                images[leaf.variable()] = self.leaf(Source::Bit {
                    variable,
                    position,
                    count: leaves.len(),
                });
            }
            if (system.states.get(number)).is_some_and(|state| state.next.is_none()) {
                free.extend(leaves.iter().map(|leaf| leaf.variable()));
            }
        }
        Origins { images, free }
    }

    /// One step of `circuit` on `leaves`, whose `equalities` become facts.
    fn copy(
        &mut self,
        circuit: &Circuit,
        leaves: &[Literal],
        equalities: &[Equality],
    ) -> Vec<Literal> {
        let mut pairs = Vec::new();
        let images = circuit.copy_into(
            &mut self.graph,
            |_, leaf| leaves[leaf],
            equalities,
            |_, pair| pairs.push(pair),
        );
        for [left, right] in pairs {
            self.facts.push(!self.graph.xor(left, right));
        }
        images
    }

    /// States what the step that made `stage` took for granted.
    fn undo(&mut self, stage: &Stage, origins: &Origins) {
        match &stage.earlier {
            Some((earlier, equalities)) => {
                self.copy(&earlier.circuit, &origins.of(&earlier.circuit), equalities);
            }
            // Among these constraints are the initial conditions, which only blasting put there.
            None => {
                let images = self.copy(&stage.circuit, &origins.of(&stage.circuit), &[]);
                let constraints = stage.circuit.constraints.iter();
                self.facts
                    .extend(constraints.map(|signal| signal.through(&images)));
            }
        }
    }

    /// States the certificate's clauses and its induction hypothesis, from now back into history.
    fn induct(&mut self, certificate: &Certificate, positions: &[usize], origins: &Origins) {
        let (circuit, depth) = (&certificate.stage.circuit, certificate.induction.depth);
        let mut leaves = origins.of(circuit);
        let mut images = self.copy(circuit, &leaves, &[]);
        let mut exists = Literal::TRUE;
        for age in 0..depth.max(1) {
            let through = |signal: &Literal| signal.through(&images);
            let clauses = certificate.invariants.iter().flat_map(|one| one.iter());
            let mut holding: Vec<Literal> = clauses
                .map(|clause| self.graph.any(clause.iter().map(through)))
                .collect();
            if depth > 0 {
                holding.extend(positions.iter().map(|&one| !through(&circuit.bad[one])));
            }
            if age > 0 {
                holding.extend(circuit.constraints.iter().map(through));
            }
            self.imply(exists, holding);
            if age + 1 >= depth {
                break;
            }

            let has_earlier = self.remember(exists);
            let earlier: Vec<Literal> = (leaves.iter())
                .map(|&leaf| match leaf.is_constant() {
                    true => leaf,
                    false => self.remember(leaf),
                })
                .collect();
            images = self.copy(circuit, &earlier, &[]);
            let (mut initial, mut follows) = (Vec::new(), vec![exists]);
            for (node, latch) in circuit.each_latch() {
                initial.extend(latch.init.map(|value| leaves[node] ^ !value));
                if !origins.free.contains(&(circuit.origins[node] as usize)) {
                    follows.push(!self.graph.xor(leaves[node], latch.next.through(&images)));
                }
            }
            let is_first = self.graph.and(exists, !has_earlier);
            self.imply(is_first, initial);
            self.imply(has_earlier, follows);
            (leaves, exists) = (earlier, has_earlier);
        }
    }

    fn imply(&mut self, premise: Literal, conclusions: Vec<Literal>) {
        for conclusion in conclusions {
            self.facts.push(self.graph.or(!premise, conclusion));
        }
    }
}

impl Origins {
    fn of(&self, circuit: &Circuit) -> Vec<Literal> {
        let origins = circuit.origins.iter();
        origins.map(|&one| self.images[one as usize]).collect()
    }
}

fn is_same(one: &Certificate, other: &Certificate) -> bool {
    let [these, those] = [one, other].map(|proof| proof.invariants.iter().map(Arc::as_ptr));
    Arc::ptr_eq(&one.stage, &other.stage) && these.eq(those) && one.induction == other.induction
}

/// The bit at `position` among the `count` that blasting gives a term.
fn bit_of(terms: &mut Terms, term: Term, position: usize, count: usize) -> Term {
    match terms.sort(term) {
        Sort::Array(array) => {
            let index = terms.index_sort(array);
            let cell = count >> index.width().expect("a blasted index is a word");
            let address = terms.constant(Value::from_number(index, (position / cell) as u64));
            let element = terms.select(term, address);
            bit_of(terms, element, position % cell, cell)
        }
        Sort::Bool => term,
        _ => terms.bit(term, position as u32),
    }
}

/// Joins neighbours until one term is left, which keeps the result shallow.
pub(super) fn balanced(
    mut layer: Vec<Term>,
    mut join: impl FnMut(Term, Term) -> Term,
) -> Option<Term> {
    while layer.len() > 1 {
        let pairs = layer.chunks(2);
        layer = pairs
            .filter_map(|pair| pair.iter().copied().reduce(&mut join))
            .collect();
    }
    layer.pop()
}
