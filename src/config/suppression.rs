//! Findings that someone has accepted: `[[ignore]]` entries and `samelake: ignore[rule] reason` comments.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use globset::GlobSet;
use regex::Regex;

use crate::model::{Finding, Rule, TableName, Value};
use crate::source::{FileId, Sources, Span};

#[derive(Debug)]
pub struct Ignore {
    pub rule: Rule,
    pub table: Option<String>,
    pub paths: Option<GlobSet>,
    pub span: Span,
    /// Whether it is stale when it matches nothing.
    pub must_match: bool,
}

impl Ignore {
    /// Whether its rule and paths fit; its table is for [`Self::names`] to judge.
    pub fn concerns(&self, finding: &Finding, sources: &Sources) -> bool {
        let touches =
            |paths: &GlobSet| finding.labels.iter().any(|label| paths.is_match(sources.shown_path(label.span.file)));
        self.rule == finding.rule && self.paths.as_ref().is_none_or(touches)
    }

    pub fn names(&self, table: &str) -> bool {
        self.table.as_ref().is_some_and(|pattern| table_pattern(&Value::text(pattern, self.span)).could_be(table))
    }
}

/// A dotted name in which `*` stands for any text.
pub fn table_pattern(text: &Value) -> TableName {
    let stars = text.masked().match_indices('*').map(|(at, star)| (at..at + 1, Value::unknown(text.part(star).span())));
    TableName::dotted(&text.splice(stars))
}

/// One rule named by one comment.
#[derive(Debug)]
pub struct Comment {
    /// The rule, or why the comment can suppress nothing.
    pub rule: Result<Rule, String>,
    pub span: Span,
    lines: RangeInclusive<usize>,
}

const MARKER: &str = "samelake:";
static COMMENT: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?:#|--|//|/\*|\*|!|;)\s*(samelake:\s*ignore(?:\[([^\]]*)\])?)(.*)").ok());

impl Comment {
    pub fn all_in(sources: &Sources, file: FileId) -> Vec<Self> {
        let Some(pattern) = COMMENT.as_ref().filter(|_| sources.peek(file, |text| text.contains(MARKER))) else {
            return Vec::new();
        };
        let (mut comments, mut end, mut next_code) = (Vec::new(), sources.text(file).len(), usize::MAX);
        let lines: Vec<&str> = sources.text(file).split_inclusive('\n').collect();
        // Backwards, so that a comment on a line of its own knows the first line of code below it.
        for (index, line) in lines.iter().enumerate().rev() {
            let (number, start) = (index + 1, end - line.len());
            end = start;
            if !is_comment(line) {
                next_code = number;
            }
            let Some(found) = pattern.captures(line) else { continue };
            let (Some(directive), Some(reason)) = (found.get(1), found.get(3)) else { continue };
            let span = Span::new(file, start + directive.start()..start + directive.end());
            let has_reason = reason.as_str().split("\\n").next().is_some_and(|text| text.contains(char::is_alphabetic));
            for id in found.get(2).map_or("", |ids| ids.as_str()).split(',').map(str::trim) {
                let rule = match Rule::from_id(id) {
                    None if id.is_empty() => Err("it names no rule".to_owned()),
                    None => Err(no_such_rule(id)),
                    Some(_) if !has_reason => Err("it gives no reason".to_owned()),
                    Some(rule) => Ok(rule),
                };
                comments.push(Self { rule, span, lines: number..=next_code });
            }
        }
        comments.reverse();
        comments
    }

    pub fn covers(&self, rule: Rule, span: Span, sources: &Sources) -> bool {
        let (start, end) = sources.positions(span);
        self.rule == Ok(rule) && start.line <= *self.lines.end() && *self.lines.start() <= end.line
    }
}

fn is_comment(line: &str) -> bool {
    // A notebook keeps each line in a JSON string, and `--conf` is an option.
    let line = line.trim_start().trim_start_matches('"').trim_start();
    ["#", "-- ", "--samelake", "//", "/*", "* ", "<!--", "!", ";"].iter().any(|marker| line.starts_with(marker))
}

pub fn no_such_rule(id: &str) -> String {
    let nearest = Rule::ALL.iter().map(|rule| (strsim::levenshtein(id, rule.id()), rule.id())).min();
    match nearest.filter(|(distance, _)| *distance <= 3) {
        Some((_, nearest)) => format!("there is no rule `{id}`; the nearest is `{nearest}`"),
        None => format!("there is no rule `{id}`; `samelake rules` lists them"),
    }
}
