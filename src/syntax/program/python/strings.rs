//! Python's string literals, with the fields of f-strings.

use std::ops::Range;

use super::{expressions, lexer};
use crate::model::Value;
use crate::syntax::program::ast::{Expr, Kind};
use crate::syntax::program::cursor::{Token, is_letter};
use crate::syntax::program::literals::unescape;
use crate::syntax::program::reader::Reader;

/// A brace that is not closed within this many bytes, or this many strings inside each other, starts no field.
const MAX_FIELD_BYTES: usize = 4 << 10;
const MAX_FIELD_NESTING: usize = 8;

#[derive(Clone, Copy)]
pub struct Literal {
    prefix_length: usize,
    quote: u8,
    quote_length: usize,
    is_raw: bool,
    has_fields: bool,
}

/// `{expression!conversion:format}`, as offsets from its opening brace.
struct Field {
    expression_end: usize,
    end: usize,
}

impl Literal {
    /// The string that `text` starts with.
    pub fn starting(text: &[u8]) -> Option<Self> {
        let (prefix, quoted) = match text {
            [b'"' | b'\'', ..] => text.split_at(0),
            [_, b'"' | b'\'', ..] => text.split_at(1),
            [_, _, b'"' | b'\'', ..] => text.split_at(2),
            _ => return None,
        };
        let has = |letter: u8| prefix.iter().any(|byte| byte.eq_ignore_ascii_case(&letter));
        prefix.iter().all(|byte| b"rbuft".contains(&byte.to_ascii_lowercase())).then(|| Self {
            prefix_length: prefix.len(),
            quote: quoted[0],
            quote_length: if quoted.starts_with(&[quoted[0]; 3]) { 3 } else { 1 },
            is_raw: has(b'r'),
            has_fields: has(b'f') || has(b't'),
        })
    }

    /// How much of `text` it takes; an error when it is not closed.
    pub fn length(self, text: &[u8]) -> Result<usize, usize> {
        self.scan(text, 0, &mut |_, _| {}).or_else(|_| Self { has_fields: false, ..self }.scan(text, 0, &mut |_, _| {}))
    }

    fn scan(self, text: &[u8], depth: usize, on_field: &mut dyn FnMut(usize, Field)) -> Result<usize, usize> {
        let mut at = self.prefix_length + self.quote_length;
        loop {
            let rest = text.get(at..).unwrap_or_default();
            let plain = match self.quote_length {
                1 => rest.iter().position(|&byte| byte == self.quote || matches!(byte, b'\\' | b'{' | b'\n')),
                _ => memchr::memchr3(self.quote, b'\\', b'{', rest),
            };
            at += plain.ok_or(text.len())?;
            at += match &text[at..] {
                [b'\n', ..] => return Err(at),
                [b'\\', b'N', b'{', ..] if !self.is_raw => 3,
                [b'\\', b'{', ..] => 1,
                [b'\\', b'\r', b'\n', ..] => 3,
                [b'\\', ..] | [b'{', b'{', ..] => 2,
                rest @ [b'{', ..] if self.has_fields => {
                    let field = Field::starting(rest, depth).ok_or(at)?;
                    let length = field.end;
                    on_field(at, field);
                    length
                }
                rest if rest.starts_with(&[self.quote; 3][..self.quote_length]) => return Ok(at + self.quote_length),
                _ => 1,
            };
        }
    }

    fn text(self, written: Value) -> Value {
        let text = if self.is_raw { written } else { unescape(&written) };
        let has_braces = self.has_fields && memchr::memchr2(b'{', b'}', text.masked().as_bytes()).is_some();
        if has_braces { text.replace("{{", "{").replace("}}", "}") } else { text }
    }
}

impl Field {
    fn starting(text: &[u8], depth: usize) -> Option<Self> {
        let text = (depth < MAX_FIELD_NESTING).then(|| &text[..text.len().min(MAX_FIELD_BYTES)])?;
        let (mut at, mut brackets, mut expression_end) = (1, 0_usize, None);
        loop {
            let rest = text.get(at..)?;
            let is_expression = expression_end.is_none();
            at += match rest {
                [] => return None,
                [b'}', ..] if brackets == 0 => {
                    return Some(Self { expression_end: expression_end.unwrap_or(at), end: at + 1 });
                }
                [b'!', b'=', ..] => 2,
                [b'!' | b':', ..] if brackets == 0 && is_expression => {
                    expression_end = Some(at);
                    1
                }
                [b'{', ..] | [b'(' | b'[', ..] if is_expression || rest[0] == b'{' => {
                    brackets += 1;
                    1
                }
                [b'}', ..] | [b')' | b']', ..] if is_expression || rest[0] == b'}' => {
                    brackets = brackets.saturating_sub(1);
                    1
                }
                _ if is_expression && let Some(inner) = Literal::starting(rest) => {
                    inner.scan(rest, depth + 1, &mut |_, _| {}).ok()?
                }
                _ => rest.iter().take_while(|&&byte| is_letter(byte)).count().max(1),
            };
        }
    }
}

pub fn string<'a>(reader: &'a Reader<'a>, token: &Token<'_>) -> Option<Expr> {
    let (Range { start, end }, literal) = (token.range(), Literal::starting(token.text.as_bytes())?);
    let (span, mut fields) = (reader.span(start..end), Vec::new());
    if literal.has_fields {
        literal.scan(token.text.as_bytes(), 0, &mut |at, field| fields.push((start + at, field))).ok()?;
    }
    let (mut done, end) = (start + literal.prefix_length + literal.quote_length, end - literal.quote_length);
    let text = |range: Range<usize>| Kind::Text(literal.text(reader.slice(range)));
    if fields.is_empty() {
        return Some(if done < end { text(done..end) } else { Kind::Text(Value::text("", span)) }.at(span));
    }
    let piece = |range: Range<usize>| (!range.is_empty()).then(|| text(range.clone()).at(reader.span(range)));
    let mut pieces = Vec::new();
    for (at, field) in fields {
        pieces.extend(piece(done..at));
        pieces.push(interpolation(reader, at, &field));
        done = at + field.end;
    }
    pieces.extend(piece(done..end));
    Some(Kind::Template(pieces).at(span))
}

fn interpolation<'a>(reader: &'a Reader<'a>, at: usize, field: &Field) -> Expr {
    let span = reader.span(at..at + field.end);
    let value = lexer::tokens(reader, at + 1..at + field.expression_end)
        .and_then(|mut cursor| expressions::list(&mut cursor).filter(|_| cursor.is_at_end()))
        .unwrap_or(Kind::Unknown.at(span));
    match reader.source(at + field.expression_end..at + field.end - 1) {
        "!r" => {
            let quote = Kind::Text(Value::text("'", span)).at(span);
            Kind::Template(vec![quote.clone(), value, quote]).at(span)
        }
        "" | "!s" | ":s" | ":d" => value,
        _ => Kind::Block(vec![value, Kind::Unknown.at(span)]).at(span),
    }
}
