//! Quotes and expansions inside one word. The grammar misses some of them in heredocs, so all are read from the text.

use std::ops::Range;

use super::Statement;
use super::lower::{Lowering, MAX_NESTING, too_deep};
use crate::model::Value;
use crate::source::Span;

/// Longer operators come before those that they start with.
const OPERATORS: &[&str] = &[":-", ":=", ":?", ":+", "-", "=", "?", "+", "##", "#", "%%", "%", "//", "/", "^^", ",,"];

#[derive(Debug)]
pub struct Word {
    /// Each with whether it is safe from word splitting.
    pub parts: Vec<(Part, bool)>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Part {
    Text(Value),
    Parameter(Parameter),
    /// `$(...)` or backticks.
    Output(Statement),
    /// `<(...)`.
    OutputFile(Statement),
}

#[derive(Debug)]
pub struct Parameter {
    pub name: String,
    pub index: Option<Word>,
    /// Such as `:-` and the default.
    pub operation: Option<(&'static str, Word)>,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    None,
    Single,
    Double,
    Heredoc,
}

impl Word {
    pub(super) fn read(source: Lowering<'_>, range: Range<usize>, quoting: Quoting) -> Self {
        let text = source.text.masked().get(..range.end).unwrap_or_default();
        let mut reader = Reader { source: source.deeper(), text, at: range.start, quoting, parts: Vec::new() };
        let span = source.text.slice(range).span();
        if source.depth >= MAX_NESTING {
            return Self {
                parts: vec![(Part::Text(Value::unknown(span)), true), (Part::Output(too_deep(span)), true)],
                span,
            };
        }
        while let Some(rest) = text.get(reader.at..).filter(|rest| !rest.is_empty()) {
            reader.step(rest, quoting);
        }
        Self { parts: reader.parts, span }
    }

    /// The text of a `<<-` heredoc.
    pub(super) fn without_leading_tabs(mut self) -> Self {
        for (index, (part, _)) in self.parts.iter_mut().enumerate() {
            if let Part::Text(text) = part {
                let lines = text.masked().split_inclusive('\n').enumerate();
                let trimmed =
                    lines.map(|(n, line)| if n > 0 || index == 0 { line.trim_start_matches('\t') } else { line });
                *text = Value::concat(&trimmed.map(|line| text.part(line)).collect::<Vec<_>>(), text.span());
            }
        }
        self
    }
}

struct Reader<'a> {
    source: Lowering<'a>,
    /// Ends where the word does.
    text: &'a str,
    at: usize,
    quoting: Quoting,
    parts: Vec<(Part, bool)>,
}

impl Reader<'_> {
    fn step(&mut self, rest: &str, outer: Quoting) {
        let is_bare = self.quoting == Quoting::None;
        match rest.as_bytes() {
            _ if outer == Quoting::Single => self.literal(0..rest.len(), rest.len()),
            [b'\'', ..] if is_bare => {
                let end = rest[1..].find('\'').map_or(rest.len(), |end| end + 1);
                self.literal(1..end, end + 1);
            }
            [b'$', b'\'', ..] if is_bare => {
                let end = rest[2..].find('\'').map_or(rest.len(), |end| end + 2);
                let text = self.source.text.part(&rest[2..end]).replace("\\n", "\n").replace("\\t", "\t");
                self.push(Part::Text(text), end + 1);
            }
            [b'"', ..] if self.quoting != Quoting::Heredoc => {
                self.quoting = if is_bare { Quoting::Double } else { Quoting::None };
                // Even empty quotes make a word.
                if rest.starts_with("\"\"") { self.literal(1..1, 1) } else { self.at += 1 }
            }
            [b'\\', b'\n', ..] => self.at += 2,
            [b'\\', b'$' | b'`' | b'\\', ..] => self.literal(1..2, 2),
            [b'\\', b'"', ..] if self.quoting != Quoting::Heredoc => self.literal(1..2, 2),
            [b'\\', next, ..] if is_bare && next.is_ascii() => self.literal(1..2, 2),
            [b'$', b'(', b'(', ..] => self.unknown(closing(rest, b'(', b')') + 1),
            [b'$', b'(', ..] => self.substitution(rest, Part::Output),
            [b'<', b'(', ..] if is_bare => self.substitution(rest, Part::OutputFile),
            [b'`', ..] => {
                let end = rest[1..].find('`').map_or(rest.len(), |end| end + 1);
                self.push(Part::Output(self.source.reparse(self.at + 1..self.at + end)), end + 1);
            }
            [b'$', b'{', ..] => self.braced(&rest[..closing(rest, b'{', b'}')]),
            [b'$', ..] if name_length(&rest[1..], false) > 0 => {
                let length = 1 + name_length(&rest[1..], false);
                self.parameter(&rest[1..length], None, None, length);
            }
            _ => {
                let special = rest.bytes().skip(1).position(|byte| b"'\"\\$`".contains(&byte));
                let end = special.map_or(rest.len(), |at| at + 1);
                self.literal(0..end, end);
            }
        }
    }

    fn push(&mut self, part: Part, length: usize) {
        let is_whole = self.quoting != Quoting::None || !matches!(part, Part::Parameter(_) | Part::Output(_));
        self.parts.push((part, is_whole));
        self.at += length;
    }

    fn slice(&self, range: Range<usize>) -> Value {
        self.source.text.slice(self.at + range.start..self.at + range.end)
    }

    fn literal(&mut self, range: Range<usize>, length: usize) {
        self.push(Part::Text(self.slice(range)), length);
    }

    fn unknown(&mut self, length: usize) {
        self.push(Part::Text(Value::unknown(self.slice(0..length).span())), length);
    }

    fn substitution(&mut self, rest: &str, part: fn(Statement) -> Part) {
        let (body, end) = self.source.substitution_at(self.at).unwrap_or_else(|| {
            let end = self.at + closing(rest, b'(', b')');
            (self.source.reparse(self.at + 2..end), end + 1)
        });
        self.push(part(body), end.saturating_sub(self.at).max(1));
    }

    /// `text` runs from `${` to before `}`.
    fn braced(&mut self, text: &str) {
        let inside = text.get(2..).unwrap_or_default();
        let (name, mut rest) = inside.split_at(name_length(inside, true));
        let end = self.at + text.len();
        let mut index = None;
        if let Some((subscript, after)) = rest.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            let start = end - rest.len() + 1;
            index = Some(Word::read(self.source, start..start + subscript.len(), Quoting::None));
            rest = after;
        }
        let operator = OPERATORS.iter().find(|operator| rest.starts_with(**operator));
        if name.is_empty() || (operator.is_none() && !rest.is_empty()) {
            return self.unknown(text.len() + 1);
        }
        let quoting = if self.quoting == Quoting::None { Quoting::None } else { Quoting::Double };
        let operation = operator.map(|it| (*it, Word::read(self.source, end - rest.len() + it.len()..end, quoting)));
        self.parameter(name, index, operation, text.len() + 1);
    }

    fn parameter(&mut self, name: &str, index: Option<Word>, operation: Option<(&'static str, Word)>, length: usize) {
        let span = self.slice(0..length.min(self.text.len() - self.at)).span();
        self.push(Part::Parameter(Parameter { name: name.to_owned(), index, operation, span }), length);
    }
}

fn name_length(text: &str, is_braced: bool) -> usize {
    match text.as_bytes() {
        [b'0'..=b'9', ..] if !is_braced => 1,
        [b'@' | b'*' | b'#' | b'?' | b'!' | b'$', ..] => 1,
        bytes => bytes.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count(),
    }
}

/// Where the first bracket in `text` is closed; its end when it never is.
fn closing(text: &str, open: u8, close: u8) -> usize {
    let mut depth = 0;
    let is_last = |byte: u8| {
        depth += i32::from(byte == open) - i32::from(byte == close);
        byte == close && depth == 0
    };
    text.bytes().position(is_last).unwrap_or(text.len())
}
