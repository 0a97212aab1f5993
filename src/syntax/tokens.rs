//! A rough split into words, strings and signs that suits most languages, for those that have no parser here.

use crate::model::HOLE;

const BYTES_PER_TOKEN: usize = 5;
const PAIRED_SIGNS: &[&str] = &["://", "=>", "->", ":=", "==", "!=", "?:", "??", "||"];

#[derive(Clone, Copy)]
pub struct Token<'a> {
    /// A subslice of the text that was split.
    pub text: &'a str,
    pub starts_line: bool,
    closed_at: Option<u32>,
}

impl<'a> Token<'a> {
    /// For an opening bracket, the index of the token that closes it.
    pub fn closed_at(&self) -> Option<usize> {
        self.closed_at.map(|index| index as usize)
    }

    /// What is between the quotes of a string.
    pub fn content(&self) -> Option<&'a str> {
        matches!(self.text.as_bytes(), [b'"' | b'\'' | b'`', ..]).then_some(())?;
        ["\"\"\"", "'''", "\"", "'", "`"].iter().find_map(|quote| self.text.strip_prefix(quote)?.strip_suffix(quote))
    }

    /// A name, which may have dots and dashes in it.
    pub fn is_name(&self) -> bool {
        matches!(self.text.as_bytes(), [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..])
    }
}

/// Comments are left out. `--conf key=value` without quotes is one token.
pub fn split(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut open, mut starts_line) =
        (Vec::<Token<'_>>::with_capacity(text.len() / BYTES_PER_TOKEN), Vec::new(), true);
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        if first.is_whitespace() {
            starts_line |= first == '\n';
            let spaces = rest.as_bytes()[first.len_utf8()..].iter().take_while(|&&byte| byte == b' ').count();
            rest = &rest[first.len_utf8() + spaces..];
            continue;
        }
        let length = match first {
            'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | '$' | HOLE => word_length(rest),
            '(' | '[' | '{' => {
                open.push(tokens.len());
                1
            }
            ')' | ']' | '}' => {
                if let Some(opening) = open.pop() {
                    tokens[opening].closed_at = u32::try_from(tokens.len()).ok();
                }
                1
            }
            '#' | '/' if let Some(length) = comment_length(rest) => {
                starts_line |= first == '/' && rest[..length].contains('\n');
                rest = &rest[length..];
                continue;
            }
            '"' | '\'' | '`' => string_length(rest).unwrap_or(1),
            _ => bare_length(rest, first),
        };
        let (found, after) = rest.split_at(length);
        rest = after;
        tokens.push(Token { text: found, starts_line: std::mem::take(&mut starts_line), closed_at: None });
    }
    tokens
}

fn comment_length(text: &str) -> Option<usize> {
    match text.as_bytes() {
        all @ ([b'#', ..] | [b'/', b'/', ..]) => Some(memchr::memchr(b'\n', all).unwrap_or(all.len())),
        // Without a space or a star after it, it is a glob.
        [b'/', b'*', next, inside @ ..] if next.is_ascii_whitespace() || *next == b'*' => {
            Some(memchr::memmem::find(inside, b"*/").map_or(text.len(), |end| end + 5))
        }
        _ => None,
    }
}

/// `None` for a quote that is not closed.
fn string_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let quote = *bytes.first().filter(|first| matches!(first, b'"' | b'\'' | b'`'))?;
    if quote == b'`' {
        return Some(memchr::memchr(quote, &bytes[1..])? + 2);
    }
    if let Some(end) = bytes.strip_prefix(&[quote; 3]).and_then(|inside| memchr::memmem::find(inside, &[quote; 3])) {
        return Some(end + 6);
    }
    let mut at = 1;
    loop {
        at += memchr::memchr3(quote, b'\\', b'\n', bytes.get(at..)?)?;
        match bytes[at..] {
            [b'\n', ..] | [b'\\', b'\n', ..] => return None,
            [b'\\', ..] => at += 2,
            _ => return Some(at + 1),
        }
    }
}

/// The length of the option, sign or escape that starts with `first`.
fn bare_length(text: &str, first: char) -> usize {
    let conf = || {
        Some(text.strip_prefix("--conf").filter(|rest| rest.starts_with([' ', '=']))?.trim_start_matches([' ', '=']))
    };
    let ends_conf = |c: char| c.is_whitespace() || matches!(c, '"' | '\'');
    match first {
        '\\' => 1 + text[1..].chars().next().filter(|&next| next != '\n').map_or(0, char::len_utf8),
        '-' if let Some(setting) = conf().filter(|setting| setting.starts_with(|c| !ends_conf(c))) => {
            text.len() - setting.len() + setting.find(ends_conf).unwrap_or(setting.len())
        }
        ':' | '=' | '-' | '!' | '?' | '|'
            if let Some(sign) = PAIRED_SIGNS.iter().find(|sign| text.starts_with(**sign)) =>
        {
            sign.len()
        }
        '-' => word_length(text),
        _ => first.len_utf8(),
    }
}

fn word_length(text: &str) -> usize {
    let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'-' | b'.');
    let mut length = 0;
    loop {
        length += text.as_bytes()[length..].iter().take_while(is_in_word).count();
        if !text[length..].starts_with(HOLE) {
            return length;
        }
        length += HOLE.len_utf8();
    }
}
