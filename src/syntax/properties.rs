//! The grammar of `java.util.Properties`, which `spark-defaults.conf` shares.

use super::escapes::unescape;
use crate::model::{Setting, Settings, Value};

const BLANKS: [char; 3] = [' ', '\t', '\u{c}'];

/// Duplicates and trailing spaces are kept, as engines differ in what they do with them.
pub fn parse(text: &Value) -> Settings {
    let mut lines = text.masked().lines().flat_map(|line| line.split('\r')).map(|line| line.trim_start_matches(BLANKS));
    let mut settings = Settings::default();
    while let Some(mut line) = lines.next() {
        if line.starts_with(['#', '!']) {
            continue;
        }
        let mut pieces = Vec::new();
        while (line.len() - line.trim_end_matches('\\').len()) % 2 == 1 {
            pieces.push(text.part(&line[..line.len() - 1]));
            line = lines.next().unwrap_or(&line[line.len()..]);
        }
        let last = text.part(line);
        let whole = Value::concat(pieces.iter().chain([&last]), last.span());
        settings.extend((!whole.is_empty()).then(|| setting(&whole)));
    }
    settings
}

fn setting(line: &Value) -> Setting {
    let mut is_escaped = false;
    let key_end = line.masked().find(|character: char| {
        let ends_key = !is_escaped && (matches!(character, '=' | ':') || BLANKS.contains(&character));
        is_escaped = !is_escaped && character == '\\';
        ends_key
    });
    let (key, rest) = line.masked().split_at(key_end.unwrap_or(line.masked().len()));
    let rest = rest.trim_start_matches(BLANKS);
    let value = rest.strip_prefix(['=', ':']).unwrap_or(rest).trim_start_matches(BLANKS);
    Setting::new(unescape(&line.part(key)), unescape(&line.part(value)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn pairs(text: &str) -> Vec<(String, String)> {
        parse(&text.into()).iter().map(|found| (found.key.masked().into(), found.value.masked().into())).collect()
    }

    #[test]
    fn a_continued_value_points_at_both_lines() {
        let text = "# é\\\r\nuri = one,\\\r\n   two ";
        let settings = parse(&text.into());
        let written: Vec<_> = settings.get("uri").unwrap().origins().iter().map(|span| &text[span.range()]).collect();
        assert_eq!(written, ["one,", "two "]);
    }

    #[test]
    fn a_surrogate_pair_is_one_character() {
        assert_eq!(pairs(r"a=\uD83D\uDE00\u0041"), [("a".into(), "😀A".into())]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn agrees_with_the_java_properties_crate(
            text in r"( ?([#!][a-c =]{0,4}|[a-c]([a-c.]|\\[ :=tn\\]|\\u0041){0,4}[ =:\t]{1,3}([a-c#=: ]|\\[tn\\]|\\\n  a){0,6})?(\n|\r\n)){0,5}"
        ) {
            let mut expected = Vec::new();
            java_properties::PropertiesIter::new(text.as_bytes())
                .read_into(|key, value| expected.push((key, value)))
                .unwrap();
            prop_assert_eq!(pairs(&text), expected);
        }
    }
}
