//! What counts as a secret, and the type that keeps one from being printed.

use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use super::Value;
use crate::source::Span;

pub const MASK: &str = "***";

/// Words that make a key secret wherever they stand in it, whatever separates their letters.
const SECRET_WORDS: &[&str] = &["password", "passwd", "passphrase", "secret", "accesskey", "privatekey", "apikey"];
const SECRET_ENDINGS: &[&str] = &[
    "token",
    "credential",
    "credentials",
    "authorization",
    "pwd",
    "accountkey",
    "sharedkey",
    "jaasconfig",
    "userinfo",
    "signature",
    "connectionstring",
];
const SECRET_INFIXES: &[&str] = &["account.key.", "sas-token.", "fs.azure.sas."];

/// A password, token or key. Only `live` can read it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Secret(Value);

impl Secret {
    pub fn new(value: Value) -> Self {
        Self(value)
    }

    /// Everywhere that it is written.
    pub fn spans(&self) -> Vec<Span> {
        secret_spans("secret", &self.0)
    }

    #[cfg(feature = "live")]
    pub fn expose(&self) -> &Value {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(MASK)
    }
}

/// Whether a setting, option or variable of this name holds a secret.
pub fn is_secret_key(key: &str) -> bool {
    static LETTER_SETS: LazyLock<Vec<u32>> = LazyLock::new(|| {
        [SECRET_WORDS, SECRET_ENDINGS, SECRET_INFIXES, &["pass", "sig"]].concat().into_iter().map(letter_set).collect()
    });
    // Every word of a shown file is asked about, and few have all the letters of any of these.
    let lacking = !letter_set(key);
    if LETTER_SETS.iter().fold(true, |lacks_some, set| lacks_some & (set & lacking != 0)) {
        return false;
    }
    let mut letters = key.as_bytes().to_ascii_lowercase();
    letters.retain(u8::is_ascii_alphanumeric);
    let has =
        |word: &&str| letter_set(word) & lacking == 0 && letters.windows(word.len()).any(|it| it == word.as_bytes());
    SECRET_WORDS.iter().any(has)
        || SECRET_ENDINGS.iter().any(|ending| letters.ends_with(ending.as_bytes()))
        || key.rsplit(['.', '_', '-']).next().is_some_and(|word| word.eq_ignore_ascii_case("pass") || word == "sig")
        || SECRET_INFIXES.iter().any(|infix| letter_set(infix) & lacking == 0 && key.contains(infix))
}

/// One bit for each letter in either case. Other characters share those bits.
fn letter_set(text: &str) -> u32 {
    text.bytes().fold(0, |set, byte| set | 1 << (byte % 32))
}

/// The ranges of `text` that hold the user information of a URL, or a secret in its parameters, in order.
pub fn url_credentials(text: &str) -> Vec<Range<usize>> {
    let ends_url = |c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '`');
    let mut ranges = Vec::new();
    if memchr::memchr2(b'@', b'=', text.as_bytes()).is_none() {
        return ranges;
    }
    for scheme_end in memchr::memchr_iter(b':', text.as_bytes()).filter(|&at| text[at..].starts_with("://")) {
        let start = scheme_end + "://".len();
        let authority = text[start..].split(|c| ends_url(c) || matches!(c, '/' | ',')).next().unwrap_or_default();
        // In Azure's storage URLs the part before `@` is the container.
        let names_container = ["abfs", "abfss", "wasb", "wasbs"].iter().any(|name| text[..scheme_end].ends_with(name));
        if let Some(at) = authority.rfind('@').filter(|_| !names_container) {
            ranges.push(start + authority[..at].find(':').map_or(0, |colon| colon + 1)..start + at);
        }
    }
    for separator in memchr::memchr3_iter(b'?', b'&', b';', text.as_bytes()) {
        let parameter = text[separator + 1..].split(|c| ends_url(c) || matches!(c, '?' | '&' | ';')).next();
        if let Some((key, value)) = parameter.and_then(|parameter| parameter.split_once('='))
            && is_secret_key(key)
        {
            let start = separator + key.len() + 2;
            ranges.push(start..start + value.len());
        }
    }
    ranges.sort_by_key(|range| range.start);
    ranges
}

pub fn redact_urls(text: &str) -> String {
    let (mut redacted, mut done) = (String::new(), 0);
    for range in url_credentials(text) {
        if range.start >= done {
            redacted.extend([&text[done..range.start], MASK]);
        }
        done = done.max(range.end);
    }
    redacted + &text[done..]
}

/// Everywhere that a secret in `key = value` is written, however far from the setting.
pub fn secret_spans(key: &str, value: &Value) -> Vec<Span> {
    let options = value.holes().filter_map(|hole| match hole {
        super::Hole::Choice { options, .. } => Some(options.iter()),
        _ => None,
    });
    let mut spans: Vec<Span> = options.flatten().flat_map(|option| secret_spans(key, option)).collect();
    if is_secret_key(key) {
        spans.extend(value.origins());
    } else {
        spans.extend(url_credentials(value.masked()).into_iter().flat_map(|range| value.slice(range).origins()));
    }
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_lose_their_credentials_only() {
        assert_eq!(redact_urls("postgresql://me:p@ss@db/x"), "postgresql://me:***@db/x");
        assert_eq!(
            redact_urls("jdbc:mysql://db/x?user=me&password=pw&a=1"),
            "jdbc:mysql://db/x?user=me&password=***&a=1"
        );
        assert_eq!(redact_urls("abfss://lake@account.example/wh"), "abfss://lake@account.example/wh");
    }

    #[test]
    fn every_secret_word_counts_in_any_case_and_with_any_separator() {
        for word in [SECRET_WORDS, SECRET_ENDINGS].concat() {
            let (start, end) = word.split_at(2);
            assert!(is_secret_key(word) && is_secret_key(&format!("x.{start}_{end}").to_uppercase()), "{word}");
        }
        assert!(is_secret_key("fs.azure.account.key.lake") && is_secret_key("sig"));
    }

    #[test]
    fn keys_that_only_speak_of_secrets_are_not_secret() {
        for key in ["s3.secret-access-key", "MINIO_ROOT_PASSWORD", "iceberg.catalog.credential", "token", "DB_PASS"] {
            assert!(is_secret_key(key), "{key}");
        }
        for key in ["token-refresh-enabled", "catalog-key", "uri", "bypass"] {
            assert!(!is_secret_key(key), "{key}");
        }
    }
}
