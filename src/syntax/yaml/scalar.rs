//! Finds each character of a decoded scalar in the text that it was written as.

use granit_parser::ScalarKind;

use crate::model::Value;

/// `decoded` as slices of `written`, which includes any quotes.
pub fn trace(written: Value, decoded: &str, style: ScalarKind) -> Value {
    let is_quoted = matches!(style, ScalarKind::SingleQuoted | ScalarKind::DoubleQuoted);
    let quote = if style == ScalarKind::SingleQuoted { '\'' } else { '"' };
    let end = if is_quoted { written.masked().rfind(quote) } else { None };
    let raw = if let Some(end) = end { written.slice(1..end) } else { written };
    let text = raw.masked();
    if text == decoded {
        return raw;
    }
    let (mut edits, mut at) = (Vec::new(), 0);
    let mut wanted = decoded.chars().peekable();
    while let Some(&next) = wanted.peek() {
        let rest = &text[at..];
        let (length, gives_next) = match rest.chars().next() {
            Some('\\') if style == ScalarKind::DoubleQuoted => escape(rest, next),
            Some('\'') if style == ScalarKind::SingleQuoted => (2, true),
            Some(same) if same == next => {
                at += same.len_utf8();
                wanted.next();
                continue;
            }
            Some('\n') => (1, next == ' '),
            Some(' ' | '\t' | '\r') => (rest.len() - rest.trim_start_matches([' ', '\t', '\r']).len(), false),
            _ => (0, true),
        };
        let range = at..text.floor_char_boundary(at + length);
        let given = String::from_iter(wanted.next_if(|_| gives_next));
        at = range.end;
        edits.push((range.clone(), Value::text(&given, raw.slice(range).span())));
    }
    edits.push((at..text.len(), Value::text("", raw.span())));
    raw.splice(edits)
}

/// The length of the escape that `text` starts with, and whether it stands for a character.
fn escape(text: &str, meaning: char) -> (usize, bool) {
    match text.as_bytes().get(1) {
        Some(b'\r' | b'\n') => (text.len() - text[1..].trim_start().len(), false),
        Some(b'x') => (4, true),
        Some(b'u') => (6 * meaning.len_utf16(), true),
        Some(b'U') => (10, true),
        _ => (2, true),
    }
}
