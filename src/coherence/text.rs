//! Scanning of the line-oriented formats, protocols and Axe traces, with located errors.
//!
//! A byte-order mark, line endings, blank lines, `#` comments and the amount of white space never
//! reach a parser.

/// A mistake in a text, at a line and column that count from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {cause}")]
pub struct TextError {
    pub line: usize,
    pub column: usize,
    pub cause: String,
}

/// A position in one line. Copies serve as bookmarks for later errors.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cursor<'text> {
    pub line: usize,
    whole: &'text str,
    rest: &'text str,
}

/// A cursor at the start of each line that has content.
pub(super) fn lines(text: &str) -> impl Iterator<Item = Cursor<'_>> {
    let numbered = text.lines().zip(1..);
    numbered
        .map(|(text, line)| Cursor::new(text, line))
        .filter(|cursor| !cursor.is_at_end())
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl<'text> Cursor<'text> {
    pub fn new(text: &'text str, line: usize) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let content = text.split_once('#').map_or(text, |(content, _)| content);
        let whole = content.trim_end();
        let rest = whole.trim_start();
        Cursor { line, whole, rest }
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    /// What is left of the line.
    pub fn rest(&self) -> &'text str {
        self.rest
    }

    pub fn column(&self) -> usize {
        let before = &self.whole[..self.whole.len() - self.rest.len()];
        before.chars().count() + 1
    }

    pub fn error(&self, cause: impl Into<String>) -> TextError {
        TextError {
            line: self.line,
            column: self.column(),
            cause: cause.into(),
        }
    }

    /// The error for finding something else than `wanted` here.
    pub fn expected(&self, wanted: &str) -> TextError {
        self.error(match self.rest.split_whitespace().next() {
            Some(found) => format!("expected {wanted}, found `{found:.40}`"),
            None => format!("expected {wanted}, found the end of the line"),
        })
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'text str {
        let length = self.rest.find(|character| !belongs(character));
        let (taken, rest) = self.rest.split_at(length.unwrap_or(self.rest.len()));
        self.rest = rest.trim_start();
        taken
    }

    /// Skips `symbol` if the rest begins with it.
    pub fn symbol(&mut self, symbol: &str) -> bool {
        let rest = self.rest.strip_prefix(symbol);
        rest.inspect(|rest| self.rest = rest.trim_start()).is_some()
    }

    /// Skips `keyword` if it is the whole of the next word.
    pub fn keyword(&mut self, keyword: &str) -> bool {
        let rest = self.rest.strip_prefix(keyword);
        rest.is_some_and(|rest| !rest.starts_with(is_word_character)) && self.symbol(keyword)
    }

    /// Skips a keyword or symbol that must be next.
    pub fn expect(&mut self, token: &str) -> Result<(), TextError> {
        let found = match token.ends_with(is_word_character) {
            true => self.keyword(token),
            false => self.symbol(token),
        };
        found
            .then_some(())
            .ok_or_else(|| self.expected(&format!("`{token}`")))
    }

    pub fn expect_end(&self) -> Result<(), TextError> {
        self.is_at_end()
            .then_some(())
            .ok_or_else(|| self.expected("the end of the line"))
    }

    /// Letters, digits and underscores.
    pub fn word(&mut self, wanted: &str) -> Result<&'text str, TextError> {
        self.nonempty(wanted, is_word_character)
    }

    /// A word that may also have hyphens.
    pub fn title(&mut self, wanted: &str) -> Result<&'text str, TextError> {
        self.nonempty(wanted, |next| is_word_character(next) || next == '-')
    }

    fn nonempty(
        &mut self,
        wanted: &str,
        belongs: impl Fn(char) -> bool,
    ) -> Result<&'text str, TextError> {
        match self.take_while(belongs) {
            "" => Err(self.expected(wanted)),
            taken => Ok(taken),
        }
    }

    pub fn is_at_number(&self) -> bool {
        self.rest.starts_with(|next: char| next.is_ascii_digit())
    }

    /// A decimal number, or a hexadecimal one after `0x`.
    pub fn number(&mut self, wanted: &str) -> Result<u64, TextError> {
        let start = *self;
        let radix = if self.symbol("0x") { 16 } else { 10 };
        let digits = self.nonempty(wanted, |next| next.is_digit(radix))?;
        u64::from_str_radix(digits, radix)
            .map_err(|_| start.error("this number does not fit in 64 bits"))
    }

    /// One or more items with `separator` between them.
    pub fn list<Item>(
        &mut self,
        separator: &str,
        mut item: impl FnMut(&mut Self) -> Result<Item, TextError>,
    ) -> Result<Vec<Item>, TextError> {
        let mut items = vec![item(self)?];
        while self.symbol(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }
}
