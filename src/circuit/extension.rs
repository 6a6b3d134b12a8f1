//! Adding logic that watches a model, to a circuit or to a word-level system alike.
//!
//! Invariant: what a [`Host`] adds is fresh inputs, and registers that follow a function. So it
//! removes no run of the model.

use vmt::{Sort, State, System, Term};

use super::{Circuit, Graph, Latch};
use crate::sat::Literal;

/// A model that can take on more logic. Signals are Boolean unless it is said otherwise.
pub trait Host {
    type Signal: Copy;

    fn constant(&mut self, value: bool) -> Self::Signal;
    fn not(&mut self, signal: Self::Signal) -> Self::Signal;
    fn and(&mut self, left: Self::Signal, right: Self::Signal) -> Self::Signal;
    /// The branches may have any one sort.
    fn choose(&mut self, condition: Self::Signal, branches: [Self::Signal; 2]) -> Self::Signal;
    /// The operands may have any one sort.
    fn equal(&mut self, left: Self::Signal, right: Self::Signal) -> Self::Signal;
    fn input(&mut self) -> Self::Signal;
    /// A register of the sort of `like`. It starts false if it is Boolean, and else anywhere.
    fn register(&mut self, like: Self::Signal) -> Self::Signal;
    fn set_next(&mut self, register: Self::Signal, next: Self::Signal);

    /// A register that starts false.
    fn flag(&mut self) -> Self::Signal {
        let like = self.constant(false);
        self.register(like)
    }

    fn or(&mut self, left: Self::Signal, right: Self::Signal) -> Self::Signal {
        let [left, right] = [left, right].map(|signal| self.not(signal));
        let neither = self.and(left, right);
        self.not(neither)
    }

    /// The conjunction, as a balanced tree.
    fn all(&mut self, signals: &[Self::Signal]) -> Self::Signal {
        match signals {
            [] => self.constant(true),
            &[only] => only,
            _ => {
                let halves: [_; 2] = signals.split_at(signals.len() / 2).into();
                let [left, right] = halves.map(|half| self.all(half));
                self.and(left, right)
            }
        }
    }
}

impl Host for System {
    type Signal = Term;

    fn constant(&mut self, value: bool) -> Term {
        self.terms.boolean(value)
    }

    fn not(&mut self, signal: Term) -> Term {
        self.terms.negation(signal)
    }

    fn and(&mut self, left: Term, right: Term) -> Term {
        self.terms.and(left, right)
    }

    fn or(&mut self, left: Term, right: Term) -> Term {
        self.terms.or(left, right)
    }

    fn choose(&mut self, condition: Term, [then, otherwise]: [Term; 2]) -> Term {
        self.terms.ite(condition, then, otherwise)
    }

    fn equal(&mut self, left: Term, right: Term) -> Term {
        self.terms.equal(left, right)
    }

    fn input(&mut self) -> Term {
        self.add_input(format!("$guess{}", self.inputs.len()), Sort::Bool)
    }

    fn register(&mut self, like: Term) -> Term {
        let (name, sort) = (
            format!("$monitor{}", self.states.len()),
            self.terms.sort(like),
        );
        let variable = self.terms.variable(name, sort);
        self.states.push(State {
            variable,
            init: (sort == Sort::Bool).then(|| self.terms.boolean(false)),
            next: None,
        });
        variable
    }

    fn set_next(&mut self, register: Term, next: Term) {
        let state = self.states.iter_mut().rfind(|it| it.variable == register);
        state.expect("it is a register").next = Some(next);
    }
}

/// A circuit under extension. The signals of the base circuit keep their meaning in `graph`.
#[derive(Clone)]
pub struct Extension<'a> {
    base: &'a Circuit,
    pub graph: Graph,
    inputs: Vec<usize>,
    /// Ascending nodes, each with its next value.
    latches: Vec<(usize, Literal)>,
    /// By node of the base, once asked for.
    later: Vec<Option<Literal>>,
}

/// A finished extension. Its inputs and its latches each begin with those of the base, and every
/// leaf is its own origin.
pub struct Extended {
    pub circuit: Circuit,
    base_inputs: usize,
}

impl<'a> Extension<'a> {
    pub fn new(base: &'a Circuit) -> Self {
        Self {
            base,
            graph: base.graph.clone(),
            inputs: Vec::new(),
            latches: Vec::new(),
            later: Vec::new(),
        }
    }

    /// The value of a signal of the base one step later, if it depends on latches alone.
    pub fn later(&mut self, signal: Literal) -> Option<Literal> {
        if self.later.is_empty() {
            self.later = vec![None; self.base.graph.node_count()];
            self.later[0] = Some(Literal::FALSE);
            for (node, latch) in self.base.each_latch() {
                self.later[node] = Some(latch.next);
            }
            for (node, operands) in self.base.graph.gates() {
                if let [Some(left), Some(right)] = operands.map(|operand| self.later(operand)) {
                    self.later[node] = Some(self.graph.and(left, right));
                }
            }
        }
        Some(self.later[signal.variable()]? ^ signal.is_negated())
    }

    /// The circuit with these further `constraints`, and with `bad` as its properties.
    pub fn finish(&self, constraints: &[Literal], bad: &[Literal]) -> Extended {
        let base = self.base;
        let added = self.latches.iter().map(|&(node, _)| node);
        let inputs = base.input_nodes().chain(self.inputs.iter().copied());
        let mut graph = Graph::default();
        let mut images = vec![Literal::FALSE; self.graph.node_count()];
        for leaf in inputs.chain(base.latch_nodes()).chain(added) {
            images[leaf] = graph.leaf();
        }
        let origins = (0..graph.node_count() as u32).collect();
        graph.reserve(self.graph.gate_count());
        for (node, [left, right]) in self.graph.gates() {
            images[node] = graph.and(left.through(&images), right.through(&images));
        }
        let image = |signal: &Literal| signal.through(&images);
        let kept = base.latches.iter().map(|latch| (latch.init, latch.next));
        let added = self.latches.iter().map(|&(_, next)| (Some(false), next));
        let latches = kept.chain(added).map(|(init, next)| Latch {
            init,
            next: image(&next),
        });
        let circuit = Circuit {
            origins,
            input_count: base.input_count + self.inputs.len(),
            latches: latches.collect(),
            constraints: graph.conjuncts(base.constraints.iter().chain(constraints).map(image)),
            bad: bad.iter().map(image).collect(),
            graph,
        };
        Extended {
            circuit,
            base_inputs: base.input_count,
        }
    }
}

impl Extended {
    /// The origin here of a leaf of the base.
    pub fn origin(&self, leaf: usize) -> u32 {
        let is_latch = leaf > self.base_inputs;
        (leaf + usize::from(is_latch) * (self.circuit.input_count - self.base_inputs)) as u32
    }
}

impl Host for Extension<'_> {
    type Signal = Literal;

    fn constant(&mut self, value: bool) -> Literal {
        Literal::constant(value)
    }

    fn not(&mut self, signal: Literal) -> Literal {
        !signal
    }

    fn and(&mut self, left: Literal, right: Literal) -> Literal {
        self.graph.and(left, right)
    }

    fn choose(&mut self, condition: Literal, [then, otherwise]: [Literal; 2]) -> Literal {
        self.graph.choose(condition, then, otherwise)
    }

    fn equal(&mut self, left: Literal, right: Literal) -> Literal {
        !self.graph.xor(left, right)
    }

    fn input(&mut self) -> Literal {
        let input = self.graph.leaf();
        self.inputs.push(input.variable());
        input
    }

    fn register(&mut self, _: Literal) -> Literal {
        let register = self.graph.leaf();
        self.latches.push((register.variable(), register));
        register
    }

    fn set_next(&mut self, register: Literal, next: Literal) {
        let position = self
            .latches
            .binary_search_by_key(&register.variable(), |&(node, _)| node);
        self.latches[position.expect("it is a register")].1 = next;
    }
}
