//! The byte search that decides which files are worth parsing.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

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

fn finder(pattern: &str) -> Option<Regex> {
    RegexBuilder::new(pattern).case_insensitive(true).unicode(false).build().ok()
}

static ANY_KEYWORD: LazyLock<Option<Regex>> = LazyLock::new(|| finder(&format!("{LAKEHOUSE}|{ENGINES}")));
static LAKEHOUSE_KEYWORD: LazyLock<Option<Regex>> = LazyLock::new(|| finder(LAKEHOUSE));

impl Mentions {
    pub fn of(bytes: &[u8]) -> Self {
        if decode::is_utf16(bytes) {
            return decode::decode(bytes).map_or(Self::Nothing, |contents| Self::of(contents.text.as_bytes()));
        }
        let Some(first) = ANY_KEYWORD.as_ref().and_then(|finder| finder.find(bytes)) else { return Self::Nothing };
        if memchr::memchr(0, bytes).is_some() {
            Self::Nothing
        } else if LAKEHOUSE_KEYWORD.as_ref().is_some_and(|finder| finder.is_match_at(bytes, first.start())) {
            Self::Lakehouse
        } else {
            Self::Engine
        }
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
}
