//! Splits Java into tokens.

use crate::syntax::program::cursor::{Cursor, Sort, is_letter, number_length};
use crate::syntax::program::reader::Reader;

/// `None` when there are too many.
pub fn tokens<'a>(reader: &'a Reader<'a>) -> Option<Cursor<'a>> {
    let (mut cursor, text, mut at) = (Cursor::new(reader, reader.text().len()), reader.text().as_bytes(), 0);
    let is_in_name = |byte: u8| is_letter(byte) || byte == b'$';
    while let rest @ [first, ..] = text.get(at..)? {
        let (sort, length) = match rest {
            _ if first.is_ascii_whitespace() => {
                (None, rest.iter().take_while(|byte| byte.is_ascii_whitespace()).count())
            }
            [b'/', b'/', ..] => (None, memchr::memchr(b'\n', rest).unwrap_or(rest.len())),
            [b'/', b'*', ..] => {
                let end = memchr::memchr_iter(b'/', rest).find(|&slash| slash > 2 && rest[slash - 1] == b'*');
                (None, end.map_or(rest.len(), |slash| slash + 1))
            }
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Some(Sort::Number), number_length(rest)),
            [b'"' | b'\'', ..] => match literal_length(rest) {
                Ok(length) => (Some(Sort::Text), length),
                Err(length) => (Some(Sort::Sign), length),
            },
            _ if is_in_name(*first) => (Some(Sort::Word), rest.iter().take_while(|&&byte| is_in_name(byte)).count()),
            _ => (Some(Sort::Sign), sign_length(rest)),
        };
        if let Some(sort) = sort {
            cursor.add(sort, at..at + length, None)?;
        }
        at += length;
    }
    Some(cursor)
}

/// An error when it is not closed.
fn literal_length(text: &[u8]) -> Result<usize, usize> {
    let quotes = &text[..if text.starts_with(b"\"\"\"") { 3 } else { 1 }];
    let mut at = quotes.len();
    loop {
        at += memchr::memchr3(quotes[0], b'\\', b'\n', text.get(at..).unwrap_or_default()).ok_or(text.len())?;
        at += match text[at] {
            b'\\' => 2,
            b'\n' if quotes.len() == 1 => return Err(at),
            _ if text[at..].starts_with(quotes) => return Ok(at + quotes.len()),
            _ => 1,
        };
    }
}

/// `>>` stays two signs, since it may close two lists of type arguments.
fn sign_length(text: &[u8]) -> usize {
    match text {
        [b'.', b'.', b'.', ..] | [b'<', b'<', b'=', ..] => 3,
        [b'-', b'>', ..] => 2,
        [first, second, ..] if first == second && b"+-&|:<".contains(first) => 2,
        [first, b'=', ..] if b"+-*/%&|^<>=!".contains(first) => 2,
        _ => 1,
    }
}
