//! The byte search that decides which files are worth parsing.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::decode;

/// The strongest kind of keyword in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mentions {
    Nothing,
    /// An engine's name: the file may use tables that are declared elsewhere.
    Engine,
    /// A table format or a catalog setting: the file may declare a catalog.
    Lakehouse,
}

const LAKEHOUSE: &str = r"iceberg|paimon|sql\.catalog\.|catalog[ _]integration|linked_catalog";
/// The engines, and the commands that feed them without naming them.
const ENGINES: &str = "spark|flink|trino|presto|starrocks|doris|duckdb|athena|metastore|sql-client|beeline|snowsql|snowflake|/connectors|envsubst";

// Lower-casing the text first keeps these few enough for a vectorised search, which case folding would not.
static ANY_KEYWORD: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(&format!("{LAKEHOUSE}|{ENGINES}")).ok());
static LAKEHOUSE_KEYWORD: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(LAKEHOUSE).ok());
static USE_STATEMENT: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"(?-u:\b)(use|switch)[ \t]").ok());

/// What one pass over a file's bytes shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signs {
    pub mentions: Mentions,
    /// Whether it may name a catalog without any keyword: it has a name of three parts, or SQL's `USE`.
    pub may_name_catalog: bool,
}

impl Signs {
    pub const NONE: Self = Self { mentions: Mentions::Nothing, may_name_catalog: false };

    /// `lowered` is room for a copy of `bytes`.
    pub fn of(name: &str, bytes: &[u8], lowered: &mut Vec<u8>) -> Self {
        if decode::is_utf16(bytes) {
            return decode::decode(bytes)
                .map_or(Self::NONE, |contents| Self::of(name, contents.text.as_bytes(), lowered));
        }
        lowered.clear();
        lowered.extend(bytes.iter().map(u8::to_ascii_lowercase));
        let bytes = lowered.as_slice();
        let find = |finder: &Option<Regex>, from| Some(finder.as_ref()?.find_at(bytes, from)?.start());
        let mentions = match find(&ANY_KEYWORD, 0) {
            // With a keyword before its first NUL it may be a damaged text file, which is worth a warning.
            Some(first) if memchr::memchr(0, &bytes[..first]).is_some() => return Self::NONE,
            Some(first) if find(&LAKEHOUSE_KEYWORD, first).is_some() => Mentions::Lakehouse,
            Some(_) => Mentions::Engine,
            None => Mentions::Nothing,
        };
        let uses = || name.ends_with("ql") && find(&USE_STATEMENT, 0).is_some();
        Self { mentions, may_name_catalog: mentions != Mentions::Nothing || has_three_part_name(bytes) || uses() }
    }
}

fn has_three_part_name(bytes: &[u8]) -> bool {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-`\"\\${}".contains(byte);
    memchr::memchr_iter(b'.', bytes).any(|dot| {
        let rest = &bytes[dot + 1..];
        rest.iter().position(|byte| !is_in_name(byte)).is_some_and(|length| length > 0 && rest[length] == b'.')
    })
}

impl Mentions {
    pub fn of(bytes: &[u8]) -> Self {
        Signs::of("", bytes, &mut Vec::new()).mentions
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_strongest_keyword_counts() {
        assert_eq!(Mentions::of(b"import pySpark # ICEBERG"), Mentions::Lakehouse);
        assert_eq!(Mentions::of(b"spark.sql.catalog.lake.uri x"), Mentions::Lakehouse);
        assert_eq!(Mentions::of(b"import trino"), Mentions::Engine);
        assert_eq!(Mentions::of(b"curl -d @sink.json connect:8083/connectors"), Mentions::Engine);
        assert_eq!(Mentions::of(b"select 1"), Mentions::Nothing);
    }

    #[test]
    fn a_catalog_is_named_by_three_parts_or_by_use() {
        let may_name = |text: &str| Signs::of("q.sql", text.as_bytes(), &mut Vec::new()).may_name_catalog;
        assert!(may_name("SELECT * FROM lake.\"db\".t") && may_name("USE lake;"));
        assert!(!may_name("SELECT a.b FROM warehouse t"));
    }
}
