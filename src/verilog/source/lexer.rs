//! Tokens of SystemVerilog (IEEE 1800-2017, clause 5), only as fine as this front end needs.
//!
//! Lexing never fails. A token records whether space came before it, so writing tokens out again
//! restores the numbers and operators that are not told apart here.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use logos::Logos;

use crate::verilog::Place;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A keyword or an identifier.
    #[regex(r"[a-zA-Z_][a-zA-Z0-9_$]*")]
    #[regex(r"\\[!-~]+")]
    Word,
    #[regex(r"\$[a-zA-Z0-9_$]+")]
    SystemName,
    #[regex(r"[0-9][0-9_]*")]
    #[regex(r"'[sS]?[bodhBODH][0-9a-fA-FxXzZ?_]*")]
    Number,
    #[regex(r#""([^"\\\n]|\\[^\n]|\\\n)*""#)]
    Text,
    /// A compiler directive or the use of a macro.
    #[regex(r"`[a-zA-Z_][a-zA-Z0-9_$]*")]
    Directive,
    #[regex(r#"\|->|\|=>|##|#-#|#=#|::|->|<=|>=|[=!]=[=?]?|\+\+|--|``|`"|`\\`""#)]
    Symbol,
    #[token("\n")]
    Newline,
    /// A backslash that continues a macro's definition on the next line.
    #[regex(r"\\[ \t]*\n")]
    #[regex(r"//[^\n]*\\\n", allow_greedy = true)]
    Continuation,
    #[regex(r"[ \t\r\f\u{feff}]+")]
    #[regex(r"//[^\n]*", allow_greedy = true)]
    #[regex(r"/\*([^*]|\*+[^*/])*\*+/")]
    Space,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    pub text: Rc<str>,
    pub place: Place,
    /// Whether space or a comment comes before it.
    pub spaced: bool,
    /// Whether it stands between the comments `translate_off` and `translate_on`.
    pub unsynthesised: bool,
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        &*self.text == text
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.contains(&&*self.text)
    }
}

/// The tokens of a file, without its spaces and comments.
pub fn lex(text: &str, file: Arc<Path>) -> Vec<Token> {
    let mut tokens = Vec::new();
    let (mut line, mut column, mut spaced) = (1, 1, true);
    let mut unsynthesised = false;
    for (kind, span) in Kind::lexer(text).spanned() {
        let (kind, text) = (kind.unwrap_or(Kind::Symbol), &text[span]);
        if kind != Kind::Space {
            let file = file.clone();
            tokens.push(Token {
                kind,
                text: text.into(),
                place: Place { file, line, column },
                spaced,
                unsynthesised,
            });
        } else if let Some((_, switch)) = text.split_once("translate_o") {
            unsynthesised = switch.starts_with("ff");
        }
        spaced = matches!(kind, Kind::Space | Kind::Newline | Kind::Continuation);
        for character in text.chars() {
            match character {
                '\n' => (line, column) = (line + 1, 1),
                '\u{feff}' => {}
                _ => column += 1,
            }
        }
    }
    tokens
}

/// The tokens of text that stands in for whatever is at `place`.
pub fn lex_at(text: &str, place: &Place) -> Vec<Token> {
    let mut tokens = lex(text, place.file.clone());
    for token in &mut tokens {
        token.place = place.clone();
    }
    tokens
}
