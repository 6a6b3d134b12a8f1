//! Parses both syntaxes of AIGER 1.9, which the first word of the header tells apart.
//!
//! Sections grow as they are read, so what a header claims is never allocated on trust.

use super::circuit::{Circuit, Gate, Latch, Located};
use crate::format::error::{Cause, Parsed, text};
use crate::format::lines::{Lines, decimal};

/// The greatest variable whose literals fit 32 bits.
const MAX_VARIABLE: u64 = (1 << 31) - 1;

/// The inputs of a binary file take no room in it. It may have this many more than it has bytes.
const SPARE_INPUTS: u64 = 1 << 20;

struct Parser<'input> {
    lines: Lines<'input>,
    is_binary: bool,
    max_variable: u64,
    /// How many variables the binary syntax has defined by position.
    defined: u32,
}

pub(super) fn parse(bytes: &[u8]) -> Parsed<Circuit> {
    let mut lines = Lines::new(bytes);
    lines.next_line();
    let is_binary = match lines.field() {
        b"aag" => false,
        b"aig" => true,
        _ => return Err(lines.expected("`aag` or `aig`")),
    };
    let mut counts = [0; 9];
    for (position, count) in counts.iter_mut().enumerate() {
        if position < 5 || lines.peek().is_some() {
            *count = lines.number("a count")?;
        }
        if *count > MAX_VARIABLE {
            return Err(lines.fault(Cause::TooLarge(format!("a count above {MAX_VARIABLE}"))));
        }
    }
    let [
        max_variable,
        inputs,
        latches,
        outputs,
        gates,
        bad,
        constraints,
        justice,
        fairness,
    ] = counts;
    if inputs + latches + gates > max_variable {
        let rule = "the header has more inputs, latches and gates than variables";
        return Err(lines.fault(Cause::Invalid(rule.into())));
    }
    if is_binary && inputs > SPARE_INPUTS + bytes.len() as u64 {
        let limit = format!("{inputs} inputs in a file of {} bytes", bytes.len());
        return Err(lines.fault(Cause::TooLarge(limit)));
    }
    lines.end_line()?;

    let mut parser = Parser {
        lines,
        is_binary,
        max_variable,
        defined: 0,
    };
    let mut circuit = Circuit {
        inputs: parser.section(inputs, !is_binary, Parser::definition)?,
        latches: parser.section(latches, true, Parser::latch)?,
        outputs: parser.literals(outputs)?,
        bad: parser.literals(bad)?,
        constraints: parser.literals(constraints)?,
        ..Circuit::default()
    };
    for size in parser.section(justice, true, |parser| parser.lines.number("a count"))? {
        circuit.justice.push(parser.literals(size)?);
    }
    circuit.fairness = parser.literals(fairness)?;
    circuit.gates = parser.section(gates, !is_binary, Parser::gate)?;
    let sizes = [
        inputs,
        latches,
        outputs,
        bad,
        constraints,
        justice,
        fairness,
    ];
    parser.symbols(sizes, &mut circuit)?;
    Ok(circuit)
}

impl Parser<'_> {
    fn section<T>(
        &mut self,
        count: u64,
        in_lines: bool,
        item: impl Fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        for _ in 0..count {
            if in_lines {
                self.lines.next_line();
            }
            items.push(item(self)?);
            if in_lines {
                self.lines.end_line()?;
            }
        }
        Ok(items)
    }

    fn literals(&mut self, count: u64) -> Parsed<Vec<Located>> {
        self.section(count, true, Parser::literal)
    }

    fn literal(&mut self) -> Parsed<Located> {
        let literal = self.lines.number("a literal")?;
        if literal / 2 > self.max_variable {
            return Err(self.lines.expected("a literal within the header's maximum"));
        }
        Ok(Located {
            literal: literal as u32,
            offset: self.lines.offset(),
        })
    }

    /// The literal that an input, a latch or a gate defines.
    fn definition(&mut self) -> Parsed<Located> {
        if self.is_binary {
            self.defined += 1;
            return Ok(Located {
                literal: 2 * self.defined,
                offset: self.lines.offset(),
            });
        }
        let located = self.literal()?;
        if located.literal == 0 || located.literal % 2 == 1 {
            return Err(self.lines.expected("an even literal above 0"));
        }
        Ok(located)
    }

    fn latch(&mut self) -> Parsed<Latch> {
        let (current, next) = (self.definition()?, self.literal()?);
        let reset = match self.lines.peek() {
            Some(_) => self.literal()?,
            None => Located { literal: 0, ..next },
        };
        Ok(Latch {
            current,
            next,
            reset,
        })
    }

    fn gate(&mut self) -> Parsed<Gate> {
        let output = self.definition()?;
        let inputs = if self.is_binary {
            let first = self.below(output.literal)?;
            [first, self.below(first)?]
        } else {
            [self.literal()?.literal, self.literal()?.literal]
        };
        Ok(Gate { output, inputs })
    }

    /// A literal given by its distance below another, in groups of seven bits, lowest first.
    fn below(&mut self, literal: u32) -> Parsed<u32> {
        let mut distance = 0u64;
        for shift in (0..32).step_by(7) {
            let byte = self
                .lines
                .byte()
                .ok_or_else(|| self.lines.expected("more gates"))?;
            distance |= u64::from(byte & 0x7f) << shift;
            if distance > literal.into() {
                break;
            } else if byte < 0x80 {
                return Ok(literal - distance as u32);
            }
        }
        Err(self
            .lines
            .fault(Cause::Invalid("the input of a gate is out of range".into())))
    }

    /// The symbol table, which ends with the file or at the comment section.
    fn symbols(&mut self, sizes: [u64; 7], circuit: &mut Circuit) -> Parsed<()> {
        while self.lines.next_line() {
            let field = self.lines.field();
            // Some tools put binary data straight after the `c` that opens the comments.
            if field.first() == Some(&b'c') && !field.get(1).is_some_and(u8::is_ascii_digit) {
                break;
            }
            let key = field.split_first().and_then(|(&letter, digits)| {
                let size = sizes[b"ilobcjf".iter().position(|&known| known == letter)?];
                Some((
                    letter,
                    decimal(digits).filter(|&position| position < size)? as usize,
                ))
            });
            let key = key.ok_or_else(|| self.lines.expected("a symbol or the comment section"))?;
            let name = self.lines.rest();
            if !name.is_empty() {
                circuit.symbols.insert(key, text(name));
            }
        }
        Ok(())
    }
}
