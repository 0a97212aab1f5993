//! The tokens of Python and Java, and a position among them.
//!
//! Brackets are matched before anything is parsed, so a syntax error costs only the item or statement that holds it.

use std::ops::Range;

use super::ast::{Expr, Kind, Name};
use super::reader::Reader;
use crate::source::Span;

/// A closing bracket looks this far past brackets that were left open for its own.
const MAX_UNCLOSED: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sort {
    Word,
    Number,
    Text,
    Sign,
    /// Past the last token that may be read.
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    pub sort: Sort,
    /// The column of a token that is the first of its line.
    pub indentation: Option<u16>,
    start: u32,
    /// How many tokens further on an opening bracket is closed; 0 for any other token.
    reach: u32,
}

const END: Token<'static> = Token { text: "", sort: Sort::End, indentation: None, start: 0, reach: 0 };

impl Token<'_> {
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.start as usize + self.text.len()
    }
}

/// Bytes that are not ASCII count as letters, so a word never ends inside a character.
pub(super) fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// The length of the number that `text` starts with.
pub(super) fn number_length(text: &[u8]) -> usize {
    let is_hexadecimal = matches!(text, [b'0', b'x' | b'X', ..]);
    let continues = |&[before, byte]: &[u8; 2]| match byte {
        b'+' | b'-' if is_hexadecimal => matches!(before, b'p' | b'P'),
        b'+' | b'-' => matches!(before, b'e' | b'E'),
        _ => byte == b'.' || is_letter(byte),
    };
    1 + text.array_windows().take_while(|pair| continues(pair)).count()
}

pub(super) struct Cursor<'a> {
    pub reader: &'a Reader<'a>,
    tokens: Vec<Token<'a>>,
    /// While tokens are added, the brackets that are open.
    open: Vec<usize>,
    pub at: usize,
    /// Tokens from here on are out of sight.
    limit: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(reader: &'a Reader<'a>, bytes: usize) -> Self {
        const BYTES_PER_TOKEN: usize = 6;
        const MOST_RESERVED: usize = 1 << 16;
        let tokens = Vec::with_capacity((bytes / BYTES_PER_TOKEN).min(MOST_RESERVED));
        Self { reader, tokens, open: Vec::new(), at: 0, limit: 0 }
    }

    /// `None` once the program has too many.
    pub fn add(&mut self, sort: Sort, range: Range<usize>, indentation: Option<u16>) -> Option<()> {
        let (index, start) = (self.tokens.len(), u32::try_from(range.start).ok()?);
        let text = self.reader.source(range);
        match text {
            "(" | "[" | "{" => self.open.push(index),
            ")" => self.close("("),
            "]" => self.close("["),
            "}" => self.close("{"),
            _ => {}
        }
        self.tokens.push(Token { text, sort, indentation, start, reach: 0 });
        self.limit = self.tokens.len();
        self.reader.admit(1).then_some(())
    }

    fn close(&mut self, opening: &str) {
        let mut open = self.open.iter().copied().enumerate().rev().take(MAX_UNCLOSED);
        if let Some((position, index)) = open.find(|&(_, index)| self.tokens[index].text == opening) {
            self.tokens[index].reach = u32::try_from(self.tokens.len() - index).unwrap_or_default();
            self.open.truncate(position);
        }
    }

    pub fn token_at(&self, index: usize) -> &Token<'a> {
        self.tokens[..self.limit].get(index).unwrap_or(&END)
    }

    pub fn token(&self) -> &Token<'a> {
        self.token_at(self.at)
    }

    pub fn text(&self) -> &'a str {
        self.token().text
    }

    pub fn ahead(&self, count: usize) -> &'a str {
        self.token_at(self.at + count).text
    }

    pub fn is_at_end(&self) -> bool {
        self.at >= self.limit
    }

    pub fn next(&mut self) -> Token<'a> {
        let token = *self.token();
        self.at += usize::from(!self.is_at_end());
        token
    }

    #[inline]
    pub fn eat(&mut self, text: &str) -> bool {
        let is_next = self.text() == text;
        self.at += usize::from(is_next);
        is_next
    }

    #[inline]
    pub fn expect(&mut self, text: &str) -> Option<()> {
        self.eat(text).then_some(())
    }

    pub fn word(&mut self) -> Option<Token<'a>> {
        (self.token().sort == Sort::Word).then(|| self.next())
    }

    pub fn name(&mut self) -> Option<(Name, Span)> {
        self.word().map(|word| (word.text.into(), self.reader.span(word.range())))
    }

    /// The names in `a.b.c`.
    pub fn path(&mut self) -> Option<Vec<Name>> {
        let mut path = vec![self.word()?.text.into()];
        while self.text() == "." && self.token_at(self.at + 1).sort == Sort::Word {
            path.push(self.ahead(1).into());
            self.at += 2;
        }
        Some(path)
    }

    /// The token after the one at `index`, or after its closing bracket.
    pub fn after(&self, index: usize) -> usize {
        (index + self.token_at(index).reach as usize + 1).min(self.limit)
    }

    pub fn skip(&mut self) {
        self.at = self.after(self.at);
    }

    /// The first token from `index` on that `is_wanted` and is in no further bracket, or else the end.
    pub fn find(&self, mut index: usize, is_wanted: impl Fn(&Token<'a>) -> bool) -> usize {
        while index < self.limit && !is_wanted(&self.tokens[index]) {
            index = self.after(index);
        }
        index.min(self.limit)
    }

    /// The text from the token at `start` to the last one that was read.
    pub fn range_from(&self, start: usize) -> Range<usize> {
        let end = self.at.checked_sub(1).and_then(|last| self.tokens.get(last)).map_or(0, |last| last.range().end);
        self.tokens.get(start).map_or(end, |first| first.range().start.min(end))..end
    }

    pub fn span_from(&self, start: usize) -> Span {
        self.reader.span(self.range_from(start))
    }

    pub fn finish(&self, kind: Kind, start: usize) -> Expr {
        kind.at(self.span_from(start))
    }

    /// What stands for the tokens from `start` on, which have a syntax error.
    pub fn unreadable(&self, start: usize) -> Expr {
        self.reader.lose(self.range_from(start));
        self.finish(Kind::Unknown, start)
    }

    /// Reads with the tokens from `end` on out of sight.
    pub fn before<T>(&mut self, end: usize, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.limit;
        self.limit = end.min(outer);
        let result = read(self);
        self.limit = outer;
        result
    }

    /// Reads what is in the brackets that open here, and goes on after them.
    pub fn inside<T>(&mut self, opening: &str, read: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let (reach, after) = (self.token().reach as usize, self.after(self.at));
        if self.text() != opening || reach == 0 {
            return None;
        }
        self.at += 1;
        let result = self.before(self.at - 1 + reach, read);
        self.at = after;
        Some(result)
    }

    /// Reads items between commas, up to the end. One that cannot be read is what `broken` makes of its start.
    pub fn items<T>(
        &mut self,
        mut read: impl FnMut(&mut Self) -> Option<T>,
        broken: impl Fn(&Self, usize) -> Option<T>,
    ) -> Vec<T> {
        // Most lists have one or two items, and a tree is kept for the whole run.
        let starts =
            std::iter::successors(Some(self.at), |&start| Some(self.find(start, |token| token.text == ",") + 1));
        let mut items = Vec::with_capacity(starts.take_while(|&start| start < self.limit).count());
        while !self.is_at_end() {
            let start = self.at;
            match read(self).filter(|_| self.is_at_end() || self.text() == ",") {
                Some(item) => items.push(item),
                None => {
                    self.at = self.find(self.at, |token| token.text == ",");
                    items.extend(broken(self, start));
                }
            }
            self.eat(",");
        }
        items
    }

    /// Goes one level down, unless that is too deep.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let reader = self.reader;
        reader.nested(|| read(self))
    }
}
