//! Reads BTOR2, a line at a time.
//!
//! Every node is defined before it is used, and has the sort that its line declares.

use num_bigint::{BigInt, BigUint, Sign};
use rustc_hash::{FxHashMap, FxHashSet};

use super::operators::{INVERT, Meaning, OPERATORS};
use crate::format::definitions::break_initial_cycles;
use crate::format::error::{Cause, Fault, Parsed, excerpt, expect_sort, text};
use crate::format::lines::{Lines, decimal};
use crate::format::names::separate_properties;
use crate::format::table::Table;
use crate::{BitVector, Operator, Property, PropertyKind, Sort, SortError, System, Term};

/// What a line's number stands for.
#[derive(Clone, Copy)]
enum Entry {
    Sort(Sort),
    Node(Term),
    Statement,
}

struct Reader<'input> {
    lines: Lines<'input>,
    system: System,
    entries: Table<Entry>,
    state_positions: FxHashMap<Term, usize>,
    /// Variables with no symbol so far; the first alias of one names it.
    nameless: FxHashSet<Term>,
    bad_count: usize,
    justice_count: usize,
    output_count: usize,
}

pub(in crate::format) fn read(bytes: &[u8]) -> Parsed<System> {
    let mut reader = Reader {
        lines: Lines::new(bytes),
        system: System::default(),
        entries: Table::new(bytes.len()),
        state_positions: FxHashMap::default(),
        nameless: FxHashSet::default(),
        bad_count: 0,
        justice_count: 0,
        output_count: 0,
    };
    while reader.lines.next_line() {
        if reader.lines.peek() == Some(b';') {
            reader.lines.rest();
        } else {
            reader.line()?;
        }
    }
    break_initial_cycles(&mut reader.system);
    separate_properties(&mut reader.system);
    Ok(reader.system)
}

/// The sort of the terms for nodes of a declared sort.
fn term_sort(declared: Sort) -> Sort {
    if declared == Sort::BitVector(1) {
        Sort::Bool
    } else {
        declared
    }
}

impl Reader<'_> {
    fn line(&mut self) -> Parsed<()> {
        let number = self.lines.number("a line number")?;
        if number == 0 {
            return Err(self.lines.expected("a line number above 0"));
        }
        if self.entries.get(number).is_some() {
            return Err(self.lines.fault(Cause::Redefined(format!("node {number}"))));
        }
        let entry = match self.lines.field() {
            [] => return Err(self.lines.expected("a keyword")),
            b"sort" => Entry::Sort(self.sort_definition()?),
            b"input" => Entry::Node(self.variable(number, false)?),
            b"state" => Entry::Node(self.variable(number, true)?),
            keyword @ (b"init" | b"next") => self.function(keyword)?,
            keyword @ (b"bad" | b"justice" | b"constraint" | b"fair" | b"output") => {
                self.statement(keyword)?
            }
            keyword => {
                let term = self.expression(keyword)?;
                if let Some(name) = self.symbol()? {
                    self.name(term, name);
                }
                Entry::Node(term)
            }
        };
        self.entries.insert(number, entry);
        Ok(())
    }

    /// The optional symbol, and the optional comment, that end every line.
    fn symbol(&mut self) -> Parsed<Option<String>> {
        let rest = self.lines.rest();
        let mut words = rest
            .split(u8::is_ascii_whitespace)
            .filter(|word| !word.is_empty());
        let mut next_word = || words.next().filter(|word| word[0] != b';');
        let Some(symbol) = next_word() else {
            return Ok(None);
        };
        match next_word() {
            Some(_) => Err(self.lines.expected("at most one symbol")),
            None => Ok(Some(text(symbol))),
        }
    }

    fn name(&mut self, term: Term, name: String) {
        if self.nameless.remove(&term) {
            self.system.terms.rename(term, name);
        } else if self.system.terms.name(term) != Some(&name) {
            self.system.signals.push((name, term));
        }
    }

    fn sort_definition(&mut self) -> Parsed<Sort> {
        let sort = match self.lines.field() {
            b"bitvec" => Sort::bit_vector(self.lines.number("a width")?),
            b"array" => {
                let (index, element) = (self.sort()?, self.sort()?);
                self.system.terms.array_sort(index, element)
            }
            _ => return Err(self.lines.expected("`bitvec` or `array`")),
        };
        let sort = sort.map_err(|error| self.lines.fault(error))?;
        self.symbol()?;
        Ok(sort)
    }

    fn sort(&mut self) -> Parsed<Sort> {
        const EXPECTED: &str = "the number of an earlier sort";
        match self.entries.get(self.lines.number(EXPECTED)?) {
            Some(Entry::Sort(sort)) => Ok(sort),
            _ => Err(self.lines.expected(EXPECTED)),
        }
    }

    /// An operand. A minus sign inverts every bit.
    fn node(&mut self) -> Parsed<Term> {
        let field = self.lines.field();
        let inverted = field.strip_prefix(b"-");
        let entry = decimal(inverted.unwrap_or(field)).and_then(|number| self.entries.get(number));
        let Some(Entry::Node(term)) = entry else {
            return Err(self.lines.expected("the number of an earlier node"));
        };
        if inverted.is_none() {
            return Ok(term);
        }
        INVERT
            .apply(&mut self.system.terms, &mut [term])
            .map_err(|error| self.lines.fault(error))
    }

    fn condition(&mut self) -> Parsed<Term> {
        let term = self.node()?;
        self.check(term, Sort::BitVector(1), self.lines.offset())
    }

    fn check(&mut self, term: Term, declared: Sort, offset: usize) -> Parsed<Term> {
        let terms = &mut self.system.terms;
        if terms.sort(term) == term_sort(declared) {
            return Ok(term);
        }
        let word = terms.to_word(term);
        expect_sort(terms, word, declared).map_err(|cause| Fault::new(offset, cause))
    }

    fn variable(&mut self, number: u64, is_state: bool) -> Parsed<Term> {
        let sort = term_sort(self.sort()?);
        let symbol = self.symbol()?;
        let is_nameless = symbol.is_none();
        let variable = if is_state {
            let name = symbol.unwrap_or_else(|| format!("state{number}"));
            let variable = self.system.add_state(name, sort);
            self.state_positions
                .insert(variable, self.system.states.len() - 1);
            variable
        } else {
            self.system
                .add_input(symbol.unwrap_or_else(|| format!("input{number}")), sort)
        };
        if is_nameless {
            self.nameless.insert(variable);
        }
        Ok(variable)
    }

    /// An `init` or `next` line.
    fn function(&mut self, keyword: &[u8]) -> Parsed<Entry> {
        let is_init = keyword == b"init";
        let sort = self.sort()?;
        let variable = self.node()?;
        let offset = self.lines.offset();
        let Some(&position) = self.state_positions.get(&variable) else {
            return Err(self.lines.expected("the number of a state"));
        };
        self.check(variable, sort, offset)?;
        let mut value = self.node()?;
        let terms = &mut self.system.terms;
        if let (true, Sort::Array(array)) = (is_init, sort) {
            let element = terms.to_word(value);
            value = terms
                .apply(Operator::ConstantArray(array), &[element])
                .unwrap_or(value);
        }
        self.check(value, sort, self.lines.offset())?;
        let state = &mut self.system.states[position];
        if (if is_init {
            &mut state.init
        } else {
            &mut state.next
        })
        .replace(value)
        .is_some()
        {
            let what = format!("the {} of this state", excerpt(keyword));
            return Err(Fault::new(offset, Cause::Redefined(what)));
        }
        self.symbol()?;
        Ok(Entry::Statement)
    }

    fn statement(&mut self, keyword: &[u8]) -> Parsed<Entry> {
        let numbered = |prefix: &str, count: &mut usize, symbol: Option<String>| {
            *count += 1;
            symbol.unwrap_or_else(|| format!("{prefix}{}", *count - 1))
        };
        match keyword {
            b"bad" => {
                let (kind, symbol) = (PropertyKind::Bad(self.condition()?), self.symbol()?);
                let name = numbered("b", &mut self.bad_count, symbol);
                self.system.properties.push(Property { name, kind });
            }
            b"justice" => {
                let count = self.lines.number("the number of conditions")?;
                let conditions = (0..count)
                    .map(|_| self.condition())
                    .collect::<Parsed<_>>()?;
                let (kind, symbol) = (PropertyKind::Justice(conditions), self.symbol()?);
                let name = numbered("j", &mut self.justice_count, symbol);
                self.system.properties.push(Property { name, kind });
            }
            b"output" => {
                let (term, symbol) = (self.node()?, self.symbol()?);
                let is_named = symbol.is_some();
                let name = numbered("o", &mut self.output_count, symbol);
                if is_named {
                    self.name(term, name)
                } else {
                    self.system.signals.push((name, term))
                }
            }
            _ => {
                let condition = self.condition()?;
                self.symbol()?;
                let System {
                    fairness,
                    constraints,
                    ..
                } = &mut self.system;
                (if keyword == b"fair" {
                    fairness
                } else {
                    constraints
                })
                .push(condition);
            }
        }
        Ok(Entry::Statement)
    }

    fn expression(&mut self, keyword: &[u8]) -> Parsed<Term> {
        let offset = self.lines.offset();
        let (sort, result) = match keyword {
            b"slice" | b"uext" | b"sext" => (self.sort()?, self.resize(keyword)?),
            b"const" | b"constd" | b"consth" | b"zero" | b"one" | b"ones" => {
                return self.constant(keyword);
            }
            _ => {
                let known = OPERATORS
                    .iter()
                    .find(|(name, ..)| name.as_bytes() == keyword);
                let Some(&(_, arity, meaning)) = known else {
                    let cause = Cause::Unknown {
                        kind: "operator",
                        name: excerpt(keyword),
                    };
                    return Err(self.lines.fault(cause));
                };
                let sort = self.sort()?;
                let mut operands = [self.node()?; 3];
                for operand in &mut operands[1..arity] {
                    *operand = self.node()?;
                }
                (
                    sort,
                    meaning.apply(&mut self.system.terms, &mut operands[..arity]),
                )
            }
        };
        let term = result.map_err(|mut error| {
            if let SortError::Operands { operator, .. } = &mut error
                && keyword != b"slice"
            {
                *operator = text(keyword);
            }
            Fault::new(offset, error)
        })?;
        self.check(term, sort, offset)
    }

    /// The rest of a `slice`, `uext` or `sext` line. Yosys extends by nothing to name a node.
    fn resize(&mut self, keyword: &[u8]) -> Parsed<Result<Term, SortError>> {
        let word = self.node()?;
        let mut count = || {
            u32::try_from(self.lines.number("a number of bits")?).map_err(|_| {
                self.lines
                    .expected("a number of bits within the limit on widths")
            })
        };
        let operator = match keyword {
            b"slice" => Operator::Extract {
                high: count()?,
                low: count()?,
            },
            b"uext" => Operator::ZeroExtend(count()?),
            _ => Operator::SignExtend(count()?),
        };
        Ok(match (operator, self.system.terms.sort(word)) {
            (Operator::ZeroExtend(0) | Operator::SignExtend(0), _)
            | (Operator::Extract { high: 0, low: 0 }, Sort::Bool) => Ok(word),
            _ => Meaning::Word(operator).apply(&mut self.system.terms, &mut [word]),
        })
    }

    fn constant(&mut self, keyword: &[u8]) -> Parsed<Term> {
        let Sort::BitVector(width) = self.sort()? else {
            return Err(self.lines.expected("the number of a bit-vector sort"));
        };
        let word = match keyword {
            b"zero" => BitVector::zero(width),
            b"one" => BitVector::new(width, 1u8),
            b"ones" => BitVector::ones(width),
            b"const" => self.digits(width, 2, "a binary number that fits the sort")?,
            b"consth" => self.digits(width, 16, "a hexadecimal number that fits the sort")?,
            _ => self.digits(width, 10, "a decimal number that fits the sort")?,
        };
        let terms = &mut self.system.terms;
        Ok(if width == 1 {
            terms.boolean(word.bit(0))
        } else {
            terms.constant(word)
        })
    }

    fn digits(&mut self, width: u32, radix: u32, expected: &'static str) -> Parsed<BitVector> {
        let field = self.lines.field();
        let (sign, digits) = match field.strip_prefix(b"-") {
            Some(digits) if radix == 10 => (Sign::Minus, digits),
            _ => (Sign::Plus, field),
        };
        // Counting the digits first keeps a huge field from being converted at all.
        let significant = digits.iter().skip_while(|&&digit| digit == b'0').count();
        let magnitude = (significant <= width as usize && digits.iter().all(u8::is_ascii_hexdigit))
            .then(|| BigUint::parse_bytes(digits, radix))
            .flatten()
            .filter(|magnitude| magnitude.bits() <= width.into())
            .ok_or_else(|| self.lines.expected(expected))?;
        Ok(BitVector::from_signed(
            width,
            BigInt::from_biguint(sign, magnitude),
        ))
    }
}
