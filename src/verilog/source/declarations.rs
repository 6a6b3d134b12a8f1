//! Which names the text declares, as far as guarding indices needs to know (IEEE 1800-2017, A.2).
//!
//! Scopes are not told apart: a name counts as an array if any declaration makes it one.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::lexer::{Kind, Token};
use super::tokens::selects;

/// The keywords that a declared name may follow.
const TYPES: &str = "bit byte genvar inout input int integer localparam logic longint output \
                     parameter real ref reg shortint signed supply0 supply1 time tri tri0 tri1 \
                     triand trior type unsigned uwire var wand wire wor";

/// The keywords that may follow a bracket without being declared there.
const OPERATORS: &[&str] = &["or", "iff", "inside"];

#[derive(Default)]
pub struct Declarations {
    /// For each array, packed ones too, the fewest and the most unpacked dimensions that it has.
    arrays: HashMap<Rc<str>, (usize, usize)>,
    /// For each name of a type, its unpacked dimensions.
    types: HashMap<Rc<str>, usize>,
    /// Of structures and unions.
    members: HashSet<Rc<str>>,
    /// The names that are declared somewhere, and nowhere as a constant.
    pub variables: HashSet<Rc<str>>,
}

/// What is known within one pair of brackets, since the last `;`.
#[derive(Clone, Copy, Default)]
struct Level {
    is_declaring: bool,
    defines_type: bool,
    defines_constant: bool,
    is_structure: bool,
    /// The unpacked dimensions of the declaration's type.
    dimensions: usize,
    /// Whether that type may have several packed dimensions.
    has_rows: bool,
}

/// Follows a text token by token, to tell the names that it declares from those that it uses.
#[derive(Default)]
pub struct Scanner {
    level: Level,
    outer: Vec<Level>,
    follows_type: bool,
    follows_comma: bool,
    awaits_members: bool,
}

impl Scanner {
    /// Takes the next token, which `after` follows, and says whether it is a name that is being declared.
    pub fn declares(&mut self, token: &Token, after: &[Token], known: &Declarations) -> bool {
        let named = known.named_type(token, after);
        let is_type = named.is_some() || TYPES.split(' ').any(|keyword| token.is(keyword));
        let declares = token.kind == Kind::Word
            && !is_type
            && !token.is_any(OPERATORS)
            && (self.follows_type || self.follows_comma && self.level.is_declaring);
        if is_type {
            self.level.dimensions = named.unwrap_or_default();
            self.level.has_rows = named.is_some() || selects(after).0.len() > 1;
        }
        self.level.is_declaring |= declares;
        self.follows_type = is_type || token.is_any(&["]", "}"]);
        self.follows_comma = token.is(",");
        match &*token.text {
            "typedef" | "type" => self.level.defines_type = true,
            "parameter" | "localparam" | "genvar" => self.level.defines_constant = true,
            "struct" | "union" => self.awaits_members = true,
            "(" | "[" | "{" => {
                self.outer.push(std::mem::take(&mut self.level));
                self.level.is_structure = std::mem::take(&mut self.awaits_members);
            }
            ")" | "]" | "}" => self.level = self.outer.pop().unwrap_or_default(),
            ";" => {
                self.level = Level {
                    is_structure: self.level.is_structure,
                    ..Level::default()
                }
            }
            _ => {}
        }
        declares
    }

    /// Whether the name that is being declared is a parameter or a `genvar`.
    pub fn is_constant(&self) -> bool {
        self.level.defines_constant
    }

    /// How many brackets are open.
    pub fn depth(&self) -> usize {
        self.outer.len()
    }
}

impl Declarations {
    pub fn new(tokens: &[Token]) -> Declarations {
        let (mut known, mut scanner) = (Declarations::default(), Scanner::default());
        let mut constants = HashSet::new();
        for (position, token) in tokens.iter().enumerate() {
            if !scanner.declares(token, &tokens[position + 1..], &known) {
                continue;
            }
            let (name, level) = (token.text.clone(), scanner.level);
            let dimensions = level.dimensions + selects(&tokens[position + 1..]).0.len();
            match level.defines_constant {
                true => constants.insert(name.clone()),
                false => known.variables.insert(name.clone()),
            };
            if level.is_structure {
                known.members.insert(name);
            } else if level.defines_type {
                known.types.insert(name, dimensions);
            } else if dimensions > 0 || level.has_rows {
                let (fewest, most) = known.arrays.entry(name).or_insert((dimensions, 0));
                (*fewest, *most) = (dimensions.min(*fewest), dimensions.max(*most));
            }
        }
        known.variables.retain(|name| !constants.contains(name));
        known
    }

    /// The fewest and the most, which are zero for a name that no array has.
    pub fn unpacked_dimensions(&self, name: &Token) -> (usize, usize) {
        self.arrays.get(&name.text).copied().unwrap_or_default()
    }

    /// Whether it may have several dimensions, or an unpacked one.
    pub fn is_array(&self, name: &Token) -> bool {
        self.arrays.contains_key(&name.text)
    }

    pub fn is_member(&self, name: &Token) -> bool {
        self.members.contains(&name.text)
    }

    /// The unpacked dimensions of the type that `name` stands for, if a declared name follows it.
    pub fn named_type(&self, name: &Token, after: &[Token]) -> Option<usize> {
        let dimensions = *self.types.get(&name.text)?;
        let next = after.get(selects(after).1)?;
        (next.kind == Kind::Word && !next.is_any(OPERATORS)).then_some(dimensions)
    }
}
