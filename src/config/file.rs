//! The shape of samelake.toml. Doc comments here become the descriptions in its JSON schema.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use globset::{GlobBuilder, GlobSet};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use toml::Spanned;

use super::suppression::{Ignore, no_such_rule};
use super::{Config, ConfiguredStack, Policy};
use crate::model::{Rule, Setting, Severity, Value};
use crate::source::{FileId, Span};

pub const FILE_NAME: &str = "samelake.toml";

/// What the files of a repository cannot tell samelake. Every key is optional.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "samelake.toml")]
pub struct ConfigFile {
    /// Files and folders that are not checked.
    exclude: Patterns,
    /// The level of each rule that should not report at its own.
    #[schemars(with = "BTreeMap<RuleId, Level>")]
    rules: BTreeMap<RuleId, Level>,
    /// Values for the variables that the files leave open.
    #[schemars(with = "BTreeMap<String, Scalar>")]
    vars: Table,
    /// Groups of addresses that reach one service.
    aliases: Vec<Vec<String>>,
    /// Files that deploy together, where that does not follow from Compose or Kubernetes.
    stack: Vec<StackEntry>,
    /// Findings that are accepted.
    #[schemars(with = "Vec<IgnoreEntry>")]
    ignore: Vec<Spanned<IgnoreEntry>>,
}

type Table = BTreeMap<Spanned<String>, Spanned<Scalar>>;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StackEntry {
    /// What output calls it.
    name: String,
    /// Its files.
    include: Patterns,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct IgnoreEntry {
    rule: RuleId,
    /// Only findings whose tables all match this name, in which `*` stands for any text.
    table: Option<String>,
    /// Only findings that point into one of these files.
    paths: Option<Patterns>,
    /// Why the finding is acceptable.
    reason: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a string, a whole number or a boolean; a key with dots needs quotes")]
enum Scalar {
    Text(String),
    Number(i64),
    Flag(bool),
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Level {
    Off,
    Note,
    Warning,
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct RuleId(Rule);

impl TryFrom<String> for RuleId {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        Rule::from_id(&id).map(Self).ok_or_else(|| no_such_rule(&id))
    }
}

impl JsonSchema for RuleId {
    fn schema_name() -> Cow<'static, str> {
        "Rule".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "enum": Rule::ALL.iter().map(|rule| rule.id()).collect::<Vec<_>>() })
    }
}

/// Glob patterns for paths from the repository root. A folder stands for everything below it.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<String>")]
struct Patterns(#[schemars(with = "Vec<String>")] GlobSet);

impl TryFrom<Vec<String>> for Patterns {
    type Error = globset::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        let mut set = GlobSet::builder();
        for pattern in &patterns {
            let pattern = pattern.trim_start_matches("./").trim_matches('/');
            for pattern in [pattern, &format!("{pattern}/**")] {
                set.add(GlobBuilder::new(pattern).literal_separator(true).build()?);
            }
        }
        set.build().map(Self)
    }
}

#[derive(Debug)]
pub struct Invalid {
    pub cause: String,
    pub range: Range<usize>,
}

impl ConfigFile {
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        let file: Self = toml::from_str(text)
            .map_err(|error| Invalid { cause: error.message().to_owned(), range: error.span().unwrap_or_default() })?;
        match file.ignore.iter().find(|entry| entry.get_ref().reason.trim().is_empty()) {
            Some(entry) => Err(Invalid { cause: "this entry's `reason` is empty".into(), range: entry.span() }),
            None => Ok(file),
        }
    }

    pub fn schema() -> Schema {
        schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<Self>()
    }

    pub fn exclude(&self) -> &GlobSet {
        &self.exclude.0
    }

    /// Adds what the file says, overriding what is there. `is_all_scanned` is false when only a part of the folder
    /// that it governs is checked, so that an `[[ignore]]` may be meant for the rest.
    pub fn add_to(self, config: &mut Config, policy: &mut Policy, file: FileId, is_all_scanned: bool) {
        config.vars.extend(settings(&self.vars, file));
        config.aliases.extend(self.aliases);
        let stacks = self.stack.into_iter().map(|stack| ConfiguredStack { name: stack.name, include: stack.include.0 });
        config.stacks.extend(stacks);
        policy.levels.extend(self.rules.into_iter().map(|(RuleId(rule), level)| (rule, level.severity())));
        policy.ignores.extend(self.ignore.into_iter().map(|entry| {
            let span = Span::new(file, entry.span());
            let IgnoreEntry { rule: RuleId(rule), table, paths, .. } = entry.into_inner();
            Ignore { rule, table, paths: paths.map(|paths| paths.0), span, must_match: is_all_scanned }
        }));
    }
}

impl Level {
    fn severity(self) -> Option<Severity> {
        match self {
            Self::Off => None,
            Self::Note => Some(Severity::Note),
            Self::Warning => Some(Severity::Warning),
            Self::Error => Some(Severity::Error),
        }
    }
}

fn settings(table: &Table, file: FileId) -> impl Iterator<Item = Setting> {
    table.iter().map(move |(key, scalar)| {
        let text = match scalar.get_ref() {
            Scalar::Text(text) => text.clone(),
            Scalar::Number(number) => number.to_string(),
            Scalar::Flag(flag) => flag.to_string(),
        };
        Setting::new(value(key.get_ref(), key.span(), file), value(&text, scalar.span(), file))
    })
}

/// Text that is written at `range`, in quotes or not.
fn value(text: &str, range: Range<usize>, file: FileId) -> Value {
    let quote = usize::from(range.len() == text.len() + 2);
    Value::text(text, Span::new(file, range.start + quote..range.end - quote))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_points_at_its_value() {
        let text = "[vars]\nURI = \"http://a\"\nPORT = 8181";
        let mut config = Config::default();
        ConfigFile::parse(text).unwrap().add_to(&mut config, &mut Policy::default(), FileId(0), true);
        for (name, written) in [("URI", "http://a"), ("PORT", "8181")] {
            let value = config.vars.get(name).unwrap();
            assert_eq!((value.known(), &text[value.span().range()]), (Some(written), written));
        }
    }

    #[test]
    fn a_mistake_is_pointed_at() {
        for (text, wrong) in [
            ("exclud = []", "exclud"),
            ("rules = { uri-mismach = \"off\" }", "uri-mismach"),
            ("rules = { uri-mismatch = \"loud\" }", "\"loud\""),
            ("exclude = [\"a[\"]", "[\"a[\"]"),
            ("[[ignore]]\nrule = \"undecided\"\nreason = \" \"", "[[ignore]]"),
        ] {
            assert_eq!(&text[ConfigFile::parse(text).unwrap_err().range], wrong);
        }
    }

    #[test]
    fn a_folder_pattern_covers_its_files_and_a_star_stays_in_one_folder() {
        let file = ConfigFile::parse("exclude = [\"./legacy/\", \"*.sql\"]").unwrap();
        let excluded = ["legacy/a/b.json", "q.sql", "jobs/q.sql"].map(|path| file.exclude().is_match(path));
        assert_eq!(excluded, [true, true, false]);
    }
}
