//! Turns the sections of an AIGER 1.9 file into a Boolean system.
//!
//! The ASCII syntax lets gates come in any order, so each is built after those it reads.

use super::circuit::{Gate, Located};
use super::parser::parse;
use crate::format::definitions::break_initial_cycles;
use crate::format::error::{Cause, Fault, Parsed};
use crate::format::names::separate_properties;
use crate::format::table::Table;
use crate::{Property, PropertyKind, Sort, System, Term};

#[derive(Clone, Copy)]
enum Variable {
    /// The gate at this position, not yet begun.
    Gate(u32),
    /// A gate that waits for its inputs.
    Begun,
    Built(Term),
}

struct Builder {
    system: System,
    variables: Table<Variable>,
}

pub(in crate::format) fn read(bytes: &[u8]) -> Parsed<System> {
    let mut circuit = parse(bytes)?;
    let mut symbols = std::mem::take(&mut circuit.symbols);
    let mut name = |letter: u8, position: usize| {
        let symbol = symbols.remove(&(letter, position));
        symbol.unwrap_or_else(|| format!("{}{position}", char::from(letter)))
    };

    let variables = Table::new(bytes.len() + circuit.inputs.len());
    let mut builder = Builder {
        system: System::default(),
        variables,
    };
    let term = builder.system.terms.boolean(false);
    builder.variables.insert(0, Variable::Built(term));
    for (position, &input) in circuit.inputs.iter().enumerate() {
        let term = builder.system.add_input(name(b'i', position), Sort::Bool);
        builder.define(input, Variable::Built(term))?;
    }
    for (position, latch) in circuit.latches.iter().enumerate() {
        let term = builder.system.add_state(name(b'l', position), Sort::Bool);
        builder.define(latch.current, Variable::Built(term))?;
    }
    builder.gates(&circuit.gates)?;

    for (position, latch) in circuit.latches.iter().enumerate() {
        builder.system.states[position].next = Some(builder.term(latch.next)?);
        if latch.reset.literal != latch.current.literal {
            builder.system.states[position].init = Some(builder.term(latch.reset)?);
        }
    }
    let outputs_are_bad = circuit.bad.is_empty() && circuit.justice.is_empty();
    for (position, term) in builder.terms(&circuit.outputs)?.into_iter().enumerate() {
        let signal = name(b'o', position);
        if outputs_are_bad {
            let is_named = signal != format!("o{position}");
            let name = if is_named {
                signal
            } else {
                name(b'b', position)
            };
            builder.system.properties.push(Property {
                name,
                kind: PropertyKind::Bad(term),
            });
        } else {
            builder.system.signals.push((signal, term));
        }
    }
    for (position, &bad) in circuit.bad.iter().enumerate() {
        let kind = PropertyKind::Bad(builder.term(bad)?);
        builder.system.properties.push(Property {
            name: name(b'b', position),
            kind,
        });
    }
    for (position, conditions) in circuit.justice.iter().enumerate() {
        let kind = PropertyKind::Justice(builder.terms(conditions)?);
        builder.system.properties.push(Property {
            name: name(b'j', position),
            kind,
        });
    }
    builder.system.constraints = builder.terms(&circuit.constraints)?;
    builder.system.fairness = builder.terms(&circuit.fairness)?;
    break_initial_cycles(&mut builder.system);
    separate_properties(&mut builder.system);
    Ok(builder.system)
}

fn variable_of(literal: u32) -> u64 {
    (literal / 2).into()
}

impl Builder {
    fn define(&mut self, Located { literal, offset }: Located, variable: Variable) -> Parsed<()> {
        match self.variables.insert(variable_of(literal), variable) {
            Some(_) => Err(Fault::new(
                offset,
                Cause::Redefined(format!("literal {literal}")),
            )),
            None => Ok(()),
        }
    }

    fn gates(&mut self, gates: &[Gate]) -> Parsed<()> {
        for (position, gate) in (0..).zip(gates) {
            self.define(gate.output, Variable::Gate(position))?;
        }
        self.system.terms.reserve(gates.len());
        let mut pending = Vec::new();
        for gate in gates {
            pending.extend(self.begin(gate.output.literal, gates));
            while let Some(&Gate { output, inputs }) = pending.last().copied() {
                if let Some(earlier) = inputs.iter().find_map(|&input| self.begin(input, gates)) {
                    pending.push(earlier);
                    continue;
                }
                let left = self.term(Located {
                    literal: inputs[0],
                    ..output
                })?;
                let right = self.term(Located {
                    literal: inputs[1],
                    ..output
                })?;
                let term = self.system.terms.and(left, right);
                let built = Variable::Built(term);
                self.variables.insert(variable_of(output.literal), built);
                pending.pop();
            }
        }
        Ok(())
    }

    /// The gate that defines a literal, unless it has been begun before.
    fn begin<'gates>(&mut self, literal: u32, gates: &'gates [Gate]) -> Option<&'gates Gate> {
        let Variable::Gate(position) = self.variables.get(variable_of(literal))? else {
            return None;
        };
        self.variables.insert(variable_of(literal), Variable::Begun);
        Some(&gates[position as usize])
    }

    fn term(&mut self, Located { literal, offset }: Located) -> Parsed<Term> {
        let cause = match self.variables.get(variable_of(literal)) {
            Some(Variable::Built(term)) if literal % 2 == 0 => return Ok(term),
            Some(Variable::Built(_)) if literal == 1 => return Ok(self.system.terms.boolean(true)),
            Some(Variable::Built(term)) => return Ok(self.system.terms.not(term)),
            Some(_) => Cause::Invalid(format!("literal {literal} depends on itself")),
            None => Cause::Unknown {
                kind: "literal",
                name: literal.to_string(),
            },
        };
        Err(Fault::new(offset, cause))
    }

    fn terms(&mut self, literals: &[Located]) -> Parsed<Vec<Term>> {
        literals.iter().map(|&literal| self.term(literal)).collect()
    }
}
