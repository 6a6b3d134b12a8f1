//! Parses a property by splitting it at its weakest operator (IEEE 1800-2017, table 16-3).
//!
//! Whatever holds no temporal operator is an atom, and is not looked into.

use super::{Bounds, Property, Sequence, named};
use crate::verilog::source::{
    Declaration, Kind, Token, Verb, closing, fill, outermost, spell, split, ungrouped,
};
use crate::verilog::{Error, Place};

/// The most temporal operators in one property, which bounds every recursion over it.
const MAX_OPERATORS: usize = 200;

const LIVENESS: &[&str] = &[
    "s_until",
    "s_until_with",
    "s_nexttime",
    "s_always",
    "strong",
];

const UNSUPPORTED: &[&str] = &[
    "accept_on",
    "always",
    "and",
    "case",
    "dist",
    "eventually",
    "first_match",
    "if",
    "implies",
    "intersect",
    "nexttime",
    "reject_on",
    "sync_accept_on",
    "sync_reject_on",
    "throughout",
    "until",
    "until_with",
    "weak",
    "within",
    "#-#",
    "#=#",
];

/// What a property inherits from the scopes around it.
pub struct Surroundings<'t> {
    /// Innermost first.
    pub declarations: Vec<&'t Declaration<'t>>,
    pub clock: Option<&'t [Token]>,
    pub disable: Option<&'t [Token]>,
}

/// A property, with the expressions that it refers to by number.
pub struct Parsed {
    pub property: Property,
    pub atoms: Vec<Vec<Token>>,
    pub counts: Vec<Vec<Token>>,
    /// `posedge` or `negedge`, and a signal.
    pub clock: Option<Vec<Token>>,
    pub disable: Option<Vec<Token>>,
}

impl Parsed {
    /// The expression, if the property is nothing more: no clock, no reset and no time.
    pub fn plain_condition(&self) -> Option<&[Token]> {
        match (&self.property, &self.clock, &self.disable) {
            (
                &Property {
                    antecedent: None,
                    negated: false,
                    is_eventual: false,
                    consequent: Sequence::Atom(atom),
                },
                None,
                None,
            ) => Some(&self.atoms[atom]),
            _ => None,
        }
    }
}

struct Parser<'p> {
    place: &'p Place,
    atoms: Vec<Vec<Token>>,
    counts: Vec<Vec<Token>>,
    clock: Option<Vec<Token>>,
    /// Whether the sequence being parsed must match, so that an endless wait would never fail.
    obliged: bool,
}

pub fn parse(
    body: &[Token],
    verb: Verb,
    surroundings: &Surroundings,
    place: &Place,
) -> Result<Parsed, Error> {
    let mut tokens = named::expand(body, &surroundings.declarations, 0)?;
    tokens.retain(|token| !token.is("$sampled"));
    refuse_unsupported(&tokens, place)?;
    let mut parser = Parser {
        place,
        atoms: Vec::new(),
        counts: Vec::new(),
        clock: None,
        obliged: false,
    };
    let mut rest = parser.clocked(&tokens)?;
    let mut disable = surroundings.disable;
    if let [keyword, iff, open, ..] = rest
        && keyword.is("disable")
        && iff.is("iff")
        && open.is("(")
    {
        let close = closing(rest, 2)?;
        disable = Some(&rest[3..close]);
        rest = parser.clocked(&rest[close + 1..])?;
    }
    if let (None, Some(event)) = (&parser.clock, surroundings.clock) {
        parser.set_clock(event)?;
    }
    let property = parser.property(rest, verb != Verb::Cover)?;
    if verb == Verb::Cover && property.is_eventual {
        return Err(place.error("`cover` takes a sequence: write `##[0:$]` for `s_eventually`"));
    }
    if verb == Verb::Cover && (property.antecedent.is_some() || property.negated) {
        return Err(place.error(
            "`cover` takes a sequence: write `##0` for `|->` and `##1` for `|=>`, and no `not`",
        ));
    }
    Ok(Parsed {
        property,
        atoms: parser.atoms,
        counts: parser.counts,
        clock: parser.clock,
        disable: disable.map(<[Token]>::to_vec),
    })
}

fn refuse_unsupported(tokens: &[Token], place: &Place) -> Result<(), Error> {
    for (position, token) in tokens.iter().enumerate() {
        let after = |text| position > 0 && tokens[position - 1].is(text);
        let name = &token.text;
        let cause = if token.is_any(LIVENESS) {
            format!("`{name}` is not supported; of the strong operators, only `s_eventually` is")
        } else if token.is_any(UNSUPPORTED) {
            format!("`{name}` is not supported in a property")
        } else if token.is_any(&["->", "="]) && after("[") {
            format!("the repetition `[{name}` is not supported")
        } else if token.is_any(&["=", "++", "--"]) {
            format!("`{name}` assigns, and local variables are not supported")
        } else if token.is("iff") && !after("disable") {
            "`iff` is supported only in `disable iff`".to_owned()
        } else {
            continue;
        };
        return Err(token.place.error(cause));
    }
    if temporal_operators(tokens).count() > MAX_OPERATORS {
        return Err(place.error(format!(
            "a property may have {MAX_OPERATORS} operators at most"
        )));
    }
    Ok(())
}

fn opens_repetition(tokens: &[Token]) -> bool {
    match tokens {
        [open, star, ..] if open.is("[") && star.is("*") => true,
        [open, plus, close, ..] => open.is("[") && plus.is("+") && close.is("]"),
        _ => false,
    }
}

pub(super) fn temporal_operators(tokens: &[Token]) -> impl Iterator<Item = &Token> {
    let operators = tokens.iter().enumerate().filter(|&(position, token)| {
        token.is_any(&[
            "##",
            "|->",
            "|=>",
            "not",
            "or",
            "@",
            "disable",
            "s_eventually",
        ]) || opens_repetition(&tokens[position..])
    });
    operators.map(|(_, token)| token)
}

impl Parser<'_> {
    /// The tokens without enclosing parentheses and leading clocks, which are recorded.
    fn clocked<'t>(&mut self, mut tokens: &'t [Token]) -> Result<&'t [Token], Error> {
        loop {
            tokens = ungrouped(tokens);
            match tokens {
                [at, _, ..] if at.is("@") => {
                    let close = closing(tokens, 1)?;
                    self.set_clock(&tokens[1..=close])?;
                    tokens = &tokens[close + 1..];
                }
                _ => return Ok(tokens),
            }
        }
    }

    fn set_clock(&mut self, event: &[Token]) -> Result<(), Error> {
        let event = ungrouped(event);
        let place = event.first().map_or(self.place, |first| &first.place);
        let is_edge = |token: &Token| token.is_any(&["posedge", "negedge"]);
        if !event.first().is_some_and(is_edge)
            || outermost(event).any(|(_, token)| token.is_any(&["or", ",", "iff"]))
        {
            return Err(place.error("a clock must be one `posedge` or `negedge` of a signal"));
        }
        let text = |tokens| spell(tokens).replace(' ', "");
        match &self.clock {
            Some(clock) if text(clock) != text(event) => {
                return Err(place.error("a property with two clocks is not supported"));
            }
            _ => self.clock = Some(event.to_vec()),
        }
        Ok(())
    }

    /// As [`Parser::clocked`], for an operand. A clock there must be the property's own.
    fn operand<'t>(&mut self, tokens: &'t [Token]) -> Result<&'t [Token], Error> {
        match self.clocked(tokens)? {
            [] => Err(self.place.error("an operand is missing in this property")),
            tokens => Ok(tokens),
        }
    }

    fn property(&mut self, tokens: &[Token], obliged: bool) -> Result<Property, Error> {
        let tokens = self.operand(tokens)?;
        if tokens[0].is("s_eventually") {
            let operand = self.operand(&tokens[1..])?;
            if operand[0].is("[") || temporal_operators(operand).next().is_some() {
                let cause = "`s_eventually` takes an expression, with no range and no sequence";
                return Err(tokens[0].place.error(cause));
            }
            return Ok(Property {
                antecedent: None,
                negated: false,
                is_eventual: true,
                consequent: self.sequence(operand)?,
            });
        }
        let arrow = outermost(tokens).find(|(_, token)| token.is_any(&["|->", "|=>"]));
        if let Some((position, arrow)) = arrow {
            self.obliged = false;
            let mut antecedent = self.sequence(&tokens[..position])?;
            if arrow.is("|=>") {
                antecedent = self.delayed(antecedent, "1", Sequence::Cycle);
            }
            let mut property = self.property(&tokens[position + 1..], obliged)?;
            if let Some(inner) = property.antecedent {
                antecedent = self.delayed(antecedent, "0", inner);
            }
            property.antecedent = Some(antecedent);
            return Ok(property);
        }
        // `not` binds more tightly than `or`, so with an `or` it is left for `sequence` to refuse.
        let negated = tokens[0].is("not") && split(tokens, "or").len() == 1;
        self.obliged = obliged && !negated;
        Ok(Property {
            antecedent: None,
            negated,
            is_eventual: false,
            consequent: self.sequence(&tokens[usize::from(negated)..])?,
        })
    }

    fn sequence(&mut self, tokens: &[Token]) -> Result<Sequence, Error> {
        let tokens = self.operand(tokens)?;
        let Some(operator) = temporal_operators(tokens).next() else {
            return Ok(Sequence::Atom(intern(&mut self.atoms, tokens)));
        };
        let last = |text| outermost(tokens).filter(|(_, token)| token.is(text)).last();
        if let Some((position, _)) = last("or") {
            let left = self.sequence(&tokens[..position])?;
            let right = self.sequence(&tokens[position + 1..])?;
            return Ok(Sequence::Or(left.into(), right.into()));
        }
        if let Some((position, _)) = last("##") {
            let left = match &tokens[..position] {
                [] => Sequence::Cycle,
                left => self.sequence(left)?,
            };
            let (bounds, right) = self.delay(&tokens[position..])?;
            return Ok(Sequence::Delay(
                left.into(),
                bounds,
                self.sequence(right)?.into(),
            ));
        }
        if let Some((open, _)) = last("[")
            && opens_repetition(&tokens[open..])
            && closing(tokens, open)? == tokens.len() - 1
        {
            let body = self.sequence(&tokens[..open])?;
            let bounds = match &tokens[open + 1..tokens.len() - 1] {
                shorthand @ [_] => self.bounds(shorthand)?,
                starred => self.bounds(&starred[1..])?,
            };
            return Ok(Sequence::Repeat(body.into(), bounds));
        }
        let cause = format!("`{}` is not supported in this position", operator.text);
        Err(operator.place.error(cause))
    }

    /// The bounds of the delay that the tokens begin with, and what follows it.
    fn delay<'t>(&mut self, tokens: &'t [Token]) -> Result<(Bounds, &'t [Token]), Error> {
        let place = &tokens[0].place;
        let (amount, end) = match &tokens[1..] {
            [open, ..] if open.is_any(&["[", "("]) => {
                let close = closing(tokens, 1)?;
                (&tokens[2..close], close + 1)
            }
            [cast, _, ..] if cast.kind == Kind::SystemName => {
                let close = closing(tokens, 2)?;
                (&tokens[1..=close], close + 1)
            }
            [_, base, ..] if base.text.starts_with('\'') && !base.spaced => (&tokens[1..3], 3),
            [_, scope, _, ..] if scope.is("::") => (&tokens[1..4], 4),
            [_, ..] => (&tokens[1..2], 2),
            [] => return Err(place.error("`##` needs a number of cycles")),
        };
        let bounds = self.bounds(amount)?;
        if bounds.most.is_none() && self.obliged {
            return Err(place.error(
                "`##[n:$]` here can never fail: give an upper bound, or write `s_eventually`",
            ));
        }
        Ok((bounds, &tokens[end..]))
    }

    /// Reads `n`, `m:n`, `m:$`, `*` or `+`.
    fn bounds(&mut self, tokens: &[Token]) -> Result<Bounds, Error> {
        let is_choice = split(tokens, "?").len() > 1;
        let (least, most) = match split(tokens, ":")[..] {
            [[shorthand]] if shorthand.is_any(&["*", "+"]) => {
                let least = self.literal(if shorthand.is("*") { "0" } else { "1" });
                return Ok(Bounds { least, most: None });
            }
            [[_, ..]] => (tokens, tokens),
            [_, _] if is_choice => (tokens, tokens),
            [least @ [_, ..], most @ [_, ..]] => (least, most),
            _ => return Err(self.place.error("a range must be `n`, `m:n` or `m:$`")),
        };
        let bounded = !matches!(ungrouped(most), [dollar] if dollar.is("$"));
        Ok(Bounds {
            least: intern(&mut self.counts, least),
            most: bounded.then(|| intern(&mut self.counts, most)),
        })
    }

    fn literal(&mut self, number: &str) -> usize {
        intern(&mut self.counts, &fill(number, &[], self.place))
    }

    fn delayed(&mut self, left: Sequence, cycles: &str, right: Sequence) -> Sequence {
        let least = self.literal(cycles);
        let most = Some(least);
        Sequence::Delay(left.into(), Bounds { least, most }, right.into())
    }
}

/// The position of an expression in a list, to which it is added if it is new.
fn intern(list: &mut Vec<Vec<Token>>, expression: &[Token]) -> usize {
    let text = spell(expression);
    let known = list.iter().position(|known| spell(known) == text);
    known.unwrap_or_else(|| {
        list.push(expression.to_vec());
        list.len() - 1
    })
}
