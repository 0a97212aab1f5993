//! The catalogs and tables found so far, as words to look for in the files that have not been parsed.

use std::collections::BTreeMap;

use aho_corasick::{AhoCorasick, Match};
use foldhash::HashSet;

use crate::engines::Outcome;
use crate::model::{HOLE, Role, StackId};

/// Shorter names match too much to mean anything.
const MIN_WORD_LENGTH: usize = 2;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Word {
    /// In lower case.
    text: String,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Kind {
    /// `catalog.`
    Catalog,
    /// `namespace.table`
    Qualified,
    /// Too common a word to pay for a parse, except in SQL.
    Bare,
}

pub struct Names {
    /// Each with the stacks that it was found in.
    words: Vec<(Word, Vec<StackId>)>,
    finder: Option<AhoCorasick>,
}

impl Names {
    /// The names in `outcomes` that are not in `searched`, to which they are added; `None` if there are none.
    pub fn new(outcomes: &[(StackId, &Outcome)], searched: &mut HashSet<(StackId, Word)>) -> Option<Self> {
        let mut words: BTreeMap<Word, Vec<StackId>> = BTreeMap::new();
        for &(stack, outcome) in outcomes {
            for word in words_in(outcome).filter(|word| searched.insert((stack, word.clone()))) {
                words.entry(word).or_default().push(stack);
            }
        }
        let finder = AhoCorasick::builder().ascii_case_insensitive(true).build(words.keys().map(|word| &word.text));
        (!words.is_empty()).then(|| Self { words: words.into_iter().collect(), finder: finder.ok() })
    }

    /// Whether `text` has a name that was found in a stack that `counts`.
    pub fn are_in(&self, text: &str, is_sql: bool, counts: impl Fn(StackId) -> bool) -> bool {
        let is_meant = |found: Match| {
            let (word, stacks) = &self.words[found.pattern()];
            let fits = match word.kind {
                Kind::Catalog => starts_name(text, found.start()),
                Kind::Qualified => true,
                Kind::Bare => is_sql,
            };
            fits && stacks.iter().any(|&stack| counts(stack))
        };
        self.finder.as_ref().is_none_or(|finder| finder.find_overlapping_iter(text).any(is_meant))
    }
}

/// A catalog is the first part of a name, which `iceberg` in `org.apache.iceberg.Table` is not.
fn starts_name(text: &str, at: usize) -> bool {
    match text.as_bytes()[..at] {
        [.., b'\\', b'n' | b't'] => true,
        [.., before] => !before.is_ascii_alphanumeric() && !matches!(before, b'.' | b'_'),
        [] => true,
    }
}

fn words_in(outcome: &Outcome) -> impl Iterator<Item = Word> {
    let catalogs = outcome.declarations.iter().filter(|declared| declared.role != Role::RawFiles);
    let catalogs = catalogs.filter_map(|declared| Some((format!("{}.", declared.name.known()?), Kind::Catalog)));
    let uses = outcome.uses.iter().filter(|used| outcome.declarations[used.catalog.0].role != Role::RawFiles);
    let tables = uses.flat_map(|used| {
        let namespace = used.table.namespace.last().and_then(|level| level.known());
        let name = used.table.name.masked().split(HOLE).next().unwrap_or_default();
        let qualified = namespace.map(|namespace| (format!("{namespace}.{name}"), Kind::Qualified));
        qualified.into_iter().chain([(name.to_owned(), Kind::Bare)])
    });
    let words = catalogs.chain(tables).filter(|(text, _)| text.len() >= MIN_WORD_LENGTH);
    words.map(|(text, kind)| Word { text: text.to_ascii_lowercase(), kind })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_catalog_is_only_the_first_part_of_a_name() {
        let starts = |text: &str| starts_name(text, text.find("iceberg.").unwrap());
        assert!(starts("iceberg.db.t") && starts("FROM iceberg.db.t") && starts(r"FROM\niceberg.db.t"));
        assert!(!starts("org.apache.iceberg.Table") && !starts("my_iceberg.db.t"));
    }
}
