//! Random finite systems, small enough for [`brute_force`](super::brute_force).
//!
//! Purely random logic is nearly always unsafe at once. So states tend to count, shift or hold, and
//! bad conditions pin several states to particular values.

use super::search::values;
use super::{Generator, MAX_SIZE};
use crate::{Evaluator, Operator, Property, PropertyKind, Sort, Step, System, Term, Terms};

/// A system with `size` state bits, up to 4 input bits and 1 to 3 bad properties.
pub fn system(seed: u64, size: usize) -> System {
    generate(Generator::new(seed, []), size)
}

/// Like [`system`], but purely Boolean, so that AIGER can express it.
pub fn boolean_system(seed: u64, size: usize) -> System {
    generate(
        Generator {
            is_boolean: true,
            ..Generator::new(seed, [])
        },
        size,
    )
}

fn generate(mut generator: Generator, size: usize) -> System {
    let mut system = System::default();
    let size = size.min(MAX_SIZE) as u32;
    let input_bits = generator.random.u32(0..=(size / 2 + 1));
    for (position, sort) in generator
        .sorts(&mut system.terms, input_bits)
        .into_iter()
        .enumerate()
    {
        system.add_input(format!("input{position}"), sort);
    }
    for (position, sort) in generator
        .sorts(&mut system.terms, size)
        .into_iter()
        .enumerate()
    {
        system.add_state(format!("state{position}"), sort);
    }
    let variables: Vec<Term> = system.variables().collect();
    let terms = &mut system.terms;

    // Initial values read only states that are set before them, in a random order.
    let mut order: Vec<usize> = (0..system.states.len()).collect();
    generator.random.shuffle(&mut order);
    generator.pool = if generator.one_in(4) {
        system.inputs.clone()
    } else {
        Vec::new()
    };
    for position in order {
        let state = &mut system.states[position];
        let sort = terms.sort(state.variable);
        state.init = match generator.random.u8(..12) {
            0 => None,
            1 | 2 => Some(generator.term(terms, sort, 1)),
            _ => Some(generator.constant(terms, sort)),
        };
        generator.pool.push(state.variable);
    }
    generator.pool = variables;
    let states: Vec<Term> = system.states.iter().map(|state| state.variable).collect();
    for (position, state) in system.states.iter_mut().enumerate() {
        state.next = (!generator.one_in(16)).then(|| generator.update(terms, &states, position));
    }
    for conditions in [
        &mut system.initial,
        &mut system.constraints,
        &mut system.guards,
    ] {
        while conditions.len() < 2 && generator.one_in(6) {
            let alternatives = [1, 2].map(|depth| generator.term(terms, Sort::Bool, depth));
            conditions.push(terms.any(alternatives));
        }
    }
    for position in 0..generator.random.usize(1..=3) {
        let mut bad = generator.bad(&mut system.terms, &states);
        if generator.one_in(3) {
            bad = generator.destination(&mut system);
        }
        let kind = PropertyKind::Bad(bad);
        system.properties.push(Property {
            name: format!("b{position}"),
            kind,
        });
    }
    system
}

impl Generator {
    /// Sorts with this many bits in all.
    fn sorts(&mut self, terms: &mut Terms, mut bits: u32) -> Vec<Sort> {
        let mut sorts = Vec::new();
        while bits > 0 {
            let width = if self.is_boolean {
                1
            } else {
                self.random.u32(1..=bits.min(4))
            };
            bits -= width;
            sorts.push(match width {
                1 if self.is_boolean || !self.one_in(4) => Sort::Bool,
                2 | 4 if self.one_in(6) => {
                    let array = terms.array_sort(Sort::BitVector(1), Sort::BitVector(width / 2));
                    array.expect("arrays of words are within the limits")
                }
                _ => Sort::BitVector(width),
            });
        }
        sorts
    }

    /// The next value of one of the states.
    fn update(&mut self, terms: &mut Terms, states: &[Term], position: usize) -> Term {
        let (state, sort) = (states[position], terms.sort(states[position]));
        let earlier = states[..position]
            .iter()
            .copied()
            .filter(|&it| terms.sort(it) == sort);
        let earlier: Vec<Term> = earlier.collect();
        let changed = match (sort, self.random.u8(..6), earlier.last()) {
            (_, 0, Some(&previous)) => previous,
            (Sort::BitVector(width), 0..=3, _) => {
                let step = terms.bit_vector(width, self.pick(&[1, 1, 2, 3]));
                terms.build(
                    self.pick(&[Operator::BitAdd, Operator::BitSubtract]),
                    &[state, step],
                )
            }
            (Sort::Bool, 0..=3, _) => {
                let carry = terms.all(earlier);
                terms.xor(state, carry)
            }
            _ => self.term(terms, sort, 3),
        };
        if self.one_in(2) {
            return changed;
        }
        let enabled = self.term(terms, Sort::Bool, 2);
        let otherwise = if self.one_in(4) {
            self.term(terms, sort, 2)
        } else {
            state
        };
        terms.ite(enabled, changed, otherwise)
    }

    /// A condition that pins the state in which a random run ends. The run ignores constraints and
    /// guards, so that state may still be out of reach.
    fn destination(&mut self, system: &mut System) -> Term {
        let length = self.random.usize(3..24);
        let mut evaluator = Evaluator::new(&system.terms);
        let mut any = |variable| {
            let mut choices = values(&system.terms, system.terms.sort(variable));
            choices.swap_remove(self.random.usize(..choices.len()))
        };
        let mut step = Step::default();
        for position in 0..length {
            let states = system.states.iter().map(|state| {
                let function = if position == 0 {
                    state.init
                } else {
                    state.next
                };
                let value = function.and_then(|function| evaluator.evaluate(function).ok());
                value.unwrap_or_else(|| any(state.variable))
            });
            step.states = states.collect();
            step.inputs = system.inputs.iter().map(|&input| any(input)).collect();
            evaluator.set_step(system, &step);
        }
        let terms = &mut system.terms;
        let pins = system
            .states
            .iter()
            .zip(&step.states)
            .filter_map(|(state, value)| {
                let value = terms.literal(terms.sort(state.variable), value)?;
                Some(terms.equal(state.variable, value))
            });
        let pins: Vec<Term> = pins.collect();
        terms.all(pins)
    }

    pub(super) fn bad(&mut self, terms: &mut Terms, states: &[Term]) -> Term {
        let mut conditions = Vec::new();
        for &state in states {
            if !self.one_in(3) {
                let value = self.constant(terms, terms.sort(state));
                conditions.push(terms.equal(state, value));
            }
        }
        if conditions.is_empty() || self.one_in(4) {
            conditions.push(self.term(terms, Sort::Bool, 3));
        }
        terms.all(conditions)
    }
}
