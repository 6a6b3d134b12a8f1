//! The tokens of DVE, read one at a time.
//!
//! The cursor always stands on a whole token: blanks and comments are behind it.

use crate::format::error::{Cause, Fault, Parsed, excerpt};

/// Longer symbols come before their prefixes.
const SYMBOLS: &[&str] = &[
    "->", "=>", "==", "!=", "<=", ">=", "<<", ">>", "&&", "||", "(", ")", "[", "]", "{", "}", ",",
    ";", ":", ".", "=", "!", "?", "<", ">", "+", "-", "*", "/", "%", "&", "|", "^", "~",
];

const KEYWORDS: &[&str] = &[
    "accept", "and", "assert", "async", "byte", "channel", "commit", "const", "effect", "false",
    "guard", "imply", "init", "int", "not", "or", "process", "property", "state", "sync", "system",
    "trans", "true",
];

/// A piece of the text, which is empty only at its end.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'text> {
    pub text: &'text str,
    pub offset: usize,
}

impl Token<'_> {
    pub fn fault(self, cause: Cause) -> Fault {
        Fault::new(self.offset, cause)
    }

    pub fn invalid(self, message: impl Into<String>) -> Fault {
        self.fault(Cause::Invalid(message.into()))
    }

    pub fn unsupported(self, feature: &str) -> Fault {
        self.fault(Cause::Unsupported(feature.into()))
    }

    pub fn unknown(self, kind: &'static str) -> Fault {
        let name = self.quoted();
        self.fault(Cause::Unknown { kind, name })
    }

    pub fn quoted(self) -> String {
        excerpt(self.text.as_bytes())
    }

    pub fn is_number(self) -> bool {
        self.text.starts_with(|first: char| first.is_ascii_digit())
    }

    pub fn is_name(self) -> bool {
        let starts_name = |first: char| first.is_ascii_alphabetic() || first == '_';
        self.text.starts_with(starts_name) && !KEYWORDS.contains(&self.text)
    }
}

pub(super) struct Lexer<'text> {
    text: &'text [u8],
    pub current: Token<'text>,
}

impl<'text> Lexer<'text> {
    pub fn new(text: &'text [u8]) -> Parsed<Lexer<'text>> {
        let current = Token {
            text: "",
            offset: 0,
        };
        let mut lexer = Lexer { text, current };
        lexer.advance()?;
        Ok(lexer)
    }

    /// Returns the current token, and moves to the next.
    pub fn advance(&mut self) -> Parsed<Token<'text>> {
        let offset = self.skip_blanks(self.current.offset + self.current.text.len())?;
        let rest = &self.text[offset..];
        let in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_$#".contains(byte);
        let word = &rest[..rest.iter().take_while(in_word).count()];
        let text = if word.is_empty() && !rest.is_empty() {
            let mut symbols = SYMBOLS.iter();
            let symbol = symbols.find(|symbol| rest.starts_with(symbol.as_bytes()));
            symbol.ok_or_else(|| {
                let length = 1 + rest[1..].iter().take_while(|&it| it >> 6 == 2).count();
                let found = excerpt(&rest[..length]);
                Fault::new(offset, Cause::Invalid(format!("stray character {found}")))
            })?
        } else {
            str::from_utf8(word).expect("a word is ASCII")
        };
        Ok(std::mem::replace(&mut self.current, Token { text, offset }))
    }

    fn skip_blanks(&self, mut offset: usize) -> Parsed<usize> {
        loop {
            let rest = &self.text[offset..];
            offset += match rest {
                [b'/', b'/', ..] => rest.iter().take_while(|&&byte| byte != b'\n').count(),
                [b'/', b'*', comment @ ..] => {
                    let end = comment.windows(2).position(|pair| pair == b"*/");
                    let cause = || Cause::Invalid("this comment is never closed".into());
                    4 + end.ok_or_else(|| Fault::new(offset, cause()))?
                }
                [byte, ..] if byte.is_ascii_whitespace() => 1,
                _ => return Ok(offset),
            };
        }
    }

    pub fn is_at(&self, text: &str) -> bool {
        self.current.text == text
    }

    /// Moves past the current token if it is `text`.
    pub fn accept(&mut self, text: &str) -> Parsed<bool> {
        let matches = self.is_at(text);
        if matches {
            self.advance()?;
        }
        Ok(matches)
    }

    /// Moves past a token, which is given in backquotes as a message shows it.
    pub fn expect(&mut self, quoted: &'static str) -> Parsed<()> {
        match self.accept(quoted.trim_matches('`'))? {
            true => Ok(()),
            false => Err(self.unexpected(quoted)),
        }
    }

    pub fn name(&mut self) -> Parsed<Token<'text>> {
        match self.current.is_name() {
            true => self.advance(),
            false => Err(self.unexpected("a name")),
        }
    }

    pub fn number(&mut self) -> Parsed<i32> {
        let number = self.current.text.parse();
        let number = number.map_err(|_| self.unexpected("a decimal number below 2^31"))?;
        self.advance()?;
        Ok(number)
    }

    /// One or more items with commas between them, and then the token `end`.
    pub fn list<Item>(
        &mut self,
        end: &'static str,
        mut item: impl FnMut(&mut Self) -> Parsed<Item>,
    ) -> Parsed<Vec<Item>> {
        let mut items = vec![item(self)?];
        while self.accept(",")? {
            items.push(item(self)?);
        }
        self.expect(end)?;
        Ok(items)
    }

    pub fn expect_end(&self) -> Parsed<()> {
        match self.is_at("") {
            true => Ok(()),
            false => Err(self.unexpected("nothing more")),
        }
    }

    pub fn unexpected(&self, expected: &'static str) -> Fault {
        let found = match self.current.text {
            "" => "the end".into(),
            _ => self.current.quoted(),
        };
        self.current.fault(Cause::Expected { expected, found })
    }
}
