//! Command lines that are written as one string.

use crate::model::{Data, Value};

/// Splits at white space outside quotes, and takes the quotes off. Nothing is expanded.
pub fn split(line: &Value) -> Vec<Value> {
    let text = line.masked();
    let (mut words, mut pieces, mut start, mut quote) = (Vec::new(), Vec::new(), None, None);
    let mut letters = text.char_indices().chain([(text.len(), ' ')]).peekable();
    while let Some((at, letter)) = letters.next() {
        let next = letters.peek().filter(|(at, _)| *at < text.len()).map(|(_, next)| *next);
        let escapes = letter == '\\'
            && next.is_some_and(|next| quote.is_none() || quote == Some('"') && matches!(next, '"' | '\\'));
        let toggles_quote = quote == Some(letter) || quote.is_none() && matches!(letter, '"' | '\'');
        let ends_word = at == text.len() || quote.is_none() && letter.is_whitespace();
        if !(escapes || toggles_quote || ends_word) {
            start.get_or_insert(at);
            continue;
        }
        pieces.extend(start.take().map(|start| line.slice(start..at)));
        if escapes {
            start = letters.next_if(|(_, next)| !matches!(next, '\r' | '\n')).map(|(at, _)| at);
        } else if toggles_quote {
            quote = quote.xor(Some(letter));
            pieces.push(line.slice(at..at));
        } else if let Some(first) = pieces.first().map(Value::span) {
            words.push(Value::concat(&std::mem::take(&mut pieces), first));
        }
    }
    words
}

/// The words of a string, or the items of a list.
pub fn of(data: &Data) -> Vec<Value> {
    data.text().map_or_else(|| data.items().iter().filter_map(Data::as_value).collect(), split)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_group_and_escapes_hold() {
        let words = split(&"sh -c \"echo \\\"a b\\\" 'c'\" '' x\\ y \\\n k='é w'".into());
        let words: Vec<_> = words.iter().map(Value::masked).collect();
        assert_eq!(words, ["sh", "-c", "echo \"a b\" 'c'", "", "x y", "k=é w"]);
    }
}
