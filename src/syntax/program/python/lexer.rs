//! Splits Python into tokens.

use std::ops::Range;

use super::strings::Literal;
use crate::syntax::program::cursor::{Cursor, Sort, is_letter, number_length};
use crate::syntax::program::reader::Reader;

const TAB_WIDTH: u16 = 8;

/// `None` when there are too many.
pub fn tokens<'a>(reader: &'a Reader<'a>, range: Range<usize>) -> Option<Cursor<'a>> {
    let (mut cursor, text) = (Cursor::new(reader, range.len()), reader.text().as_bytes().get(..range.end)?);
    let (mut at, mut indentation) = (range.start, Some(0_u16));
    while let rest @ [first, ..] = text.get(at..)? {
        let (sort, length) = match rest {
            [b' ', ..] => {
                let spaces = rest.iter().take_while(|&&byte| byte == b' ').count();
                indentation = indentation.map(|column| column.saturating_add(spaces.try_into().unwrap_or(u16::MAX)));
                (None, spaces)
            }
            [b'\t', ..] => {
                indentation = indentation.map(|column| (column - column % TAB_WIDTH).saturating_add(TAB_WIDTH));
                (None, 1)
            }
            [b'\n', ..] => {
                indentation = Some(0);
                (None, 1)
            }
            [b'\r' | b'\x0c', ..] => (None, 1),
            [b'\\', b'\n', ..] => (None, 2),
            [b'\\', b'\r', b'\n', ..] => (None, 3),
            [b'#', ..] => (None, memchr::memchr(b'\n', rest).unwrap_or(rest.len())),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Some(Sort::Number), number_length(rest)),
            _ if let Some(literal) = Literal::starting(rest) => match literal.length(rest) {
                Ok(length) => (Some(Sort::Text), length),
                Err(length) => (Some(Sort::Sign), length),
            },
            _ if is_letter(*first) => (Some(Sort::Word), rest.iter().take_while(|&&byte| is_letter(byte)).count()),
            _ => (Some(Sort::Sign), sign_length(rest)),
        };
        if let Some(sort) = sort {
            cursor.add(sort, at..at + length, indentation.take())?;
        }
        at += length;
    }
    Some(cursor)
}

fn sign_length(text: &[u8]) -> usize {
    match text {
        [b'.', b'.', b'.', ..] => 3,
        [first @ (b'*' | b'/' | b'<' | b'>'), second, rest @ ..] if first == second => {
            2 + usize::from(rest.starts_with(b"="))
        }
        [b'-', b'>', ..] => 2,
        [first, b'=', ..] if b"+-*/%&|^@<>=!:".contains(first) => 2,
        _ => 1,
    }
}
