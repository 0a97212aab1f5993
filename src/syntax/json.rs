//! JSON, with the comments, trailing commas and unquoted placeholders that people put in it.

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::{Range, Ranged};
use jsonc_parser::{CollectOptions, ParseOptions};

use super::escapes::unescape;
use super::pattern::Pattern;
use crate::model::{Data, HOLE, Problem, Value};

/// A string or a comment, or else, in group 1, a word with a placeholder in it.
static PLACEHOLDER: Pattern = Pattern::new(
    r#"(?s)"(?:[^"\\]|\\.)*"|//[^\n]*|/\*.*?\*/|((?:[[:word:].-]*(?:\$\{[^}\n]*\}|\$[[:word:]]|\x{E000}))+[[:word:].-]*)"#,
);

/// Numbers and booleans are text. Duplicate keys are kept.
pub fn parse(text: &Value) -> Result<Data, Problem> {
    let text = &text.strip_prefix("\u{feff}").unwrap_or_else(|| text.clone());
    let options =
        ParseOptions { allow_missing_commas: false, allow_single_quoted_strings: false, ..ParseOptions::default() };
    let read = |source: &str| match jsonc_parser::parse_to_ast(source, &CollectOptions::default(), &options) {
        Ok(parsed) => Ok(parsed.value.map_or(Data::Null, |node| data(&node, text))),
        Err(error) => {
            let span = text.slice(error.range().start..error.range().end).span();
            Err(Problem::new(span, format!("invalid JSON: {}", error.kind().to_string().to_lowercase())))
        }
    };
    match read(text.masked()) {
        Err(_) if text.masked().contains(['$', HOLE]) => read(&placeholders_as_numbers(text.masked())),
        result => result,
    }
}

/// Keeps every offset, so that the parser's ranges index into the real text.
fn placeholders_as_numbers(text: &str) -> String {
    let mut filled = text.to_owned();
    for word in PLACEHOLDER.all(text).filter_map(|found| found.get(1)) {
        filled.replace_range(word.range(), &"1".repeat(word.len()));
    }
    filled
}

fn data(node: &Node<'_>, text: &Value) -> Data {
    match node {
        Node::NullKeyword(_) => Data::Null,
        Node::Array(array) => Data::List(array.elements.iter().map(|item| data(item, text)).collect()),
        Node::Object(object) => Data::Map(
            object
                .properties
                .iter()
                .map(|entry| (scalar(entry.name.range(), text), data(&entry.value, text)))
                .collect(),
        ),
        Node::StringLit(_) | Node::NumberLit(_) | Node::BooleanLit(_) => Data::Text(scalar(node.range(), text)),
    }
}

fn scalar(Range { start, end }: Range, text: &Value) -> Value {
    match text.masked().as_bytes().get(start) {
        Some(b'"') => unescape(&text.slice(start + 1..end - 1)),
        _ => text.slice(start..end),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::placeholders::mask_braces;

    #[test]
    fn spans_leave_out_quotes_and_cover_escapes() {
        let text = "{\"é\": 1, // $X\r\n \"uri\": \"http:\\/\\/a\",}";
        let uri = parse(&text.into()).unwrap().get("uri").unwrap().as_value().unwrap();
        assert_eq!((uri.masked(), &text[uri.span().range()]), ("http://a", r"http:\/\/a"));
    }

    #[test]
    fn unquoted_placeholders_pass_through() {
        let data = parse(&mask_braces(&r#"{"a": ${N:-1}, "b": {{ n }}, "c": true}"#.into())).unwrap();
        let values: Vec<_> = data.settings().iter().map(|setting| setting.value.to_string()).collect();
        assert_eq!(values, ["${N:-1}", "${n}", "true"]);
    }

    #[test]
    fn a_missing_comma_is_a_problem() {
        assert_eq!(parse(&r#"{"a": 1 "b": 2}"#.into()).unwrap_err().cause, "invalid JSON: expected comma");
    }
}
