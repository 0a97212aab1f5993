//! `.env` files, in the grammar that Docker Compose reads.

use crate::model::Value;

#[derive(Clone, Debug)]
pub struct Assignment {
    pub name: Value,
    /// `None` for a bare name, which passes the host's value through.
    pub value: Option<Value>,
    /// Whether it is in single quotes, where `$` means nothing.
    pub is_literal: bool,
}

/// Lines that assign nothing are left out.
pub fn parse(source: &Value) -> Vec<Assignment> {
    let (mut rest, mut assignments) = (source.masked().trim_start(), Vec::new());
    while !rest.is_empty() {
        let line = rest.strip_prefix("export ").unwrap_or(rest).trim_start_matches([' ', '\t']);
        let (name, after) = line.split_at(line.find(|letter| !is_in_name(letter)).unwrap_or(line.len()));
        rest = after.trim_start_matches([' ', '\t']);
        if let Some(text) = rest.strip_prefix(['=', ':']).filter(|_| !name.is_empty()) {
            let (value, is_literal, after) = value(source, text);
            assignments.push(Assignment { name: source.part(name), value: Some(value), is_literal });
            rest = after;
        } else if !name.is_empty() && (rest.is_empty() || rest.starts_with(['\r', '\n'])) {
            assignments.push(Assignment { name: source.part(name), value: None, is_literal: false });
        }
        rest = rest.split_once('\n').map_or("", |(_, next)| next.trim_start());
    }
    assignments
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '.' | '-')
}

/// The value that `text` starts with, whether it is literal, and the text after it.
fn value<'a>(source: &Value, text: &'a str) -> (Value, bool, &'a str) {
    for quote in ['\'', '"'] {
        let Some(inside) = text.trim_start_matches([' ', '\t']).strip_prefix(quote) else { continue };
        if let Some((end, _)) = inside.match_indices(quote).find(|(at, _)| !inside[..*at].ends_with('\\')) {
            let value = source.part(&inside[..end]).replace(&format!("\\{quote}"), &quote.to_string());
            let is_literal = quote == '\'';
            return (if is_literal { value } else { value.replace("\\n", "\n") }, is_literal, &inside[end..]);
        }
    }
    let (line, rest) = text.split_at(text.find('\n').unwrap_or(text.len()));
    let comment = line.match_indices('#').find(|(at, _)| line[..*at].ends_with([' ', '\t']));
    (source.part(line[..comment.map_or(line.len(), |(at, _)| at)].trim()), false, rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_comments_and_separators() {
        let text = "# no\r\nexport A = v#c # note\r\nB: 'x $y'\nC=\"l1\nl2\"\nD\nnot one\nE=";
        let shown: Vec<_> = parse(&text.into())
            .iter()
            .map(|entry| format!("{} {:?} {}", entry.name, entry.value.as_ref().map(Value::masked), entry.is_literal))
            .collect();
        let expected = [
            r#"A Some("v#c") false"#,
            r#"B Some("x $y") true"#,
            r#"C Some("l1\nl2") false"#,
            "D None false",
            r#"E Some("") false"#,
        ];
        assert_eq!(shown, expected);
    }
}
