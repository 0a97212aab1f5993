//! `unreadable-file`: a file that may declare a catalog could not be read.

use std::collections::BTreeMap;

use super::Context;
use crate::model::{Finding, Problem, Rule};
use crate::source::{Mentions, Span};
use crate::syntax::Language;

pub fn check(context: &Context<'_>) -> Vec<Finding> {
    let sources = context.project.sources;
    let has_parser = |&&file: &&_| Language::of(sources.place(file).name(), "") != Language::Text;
    let unopened = context
        .loaded
        .files
        .iter()
        .filter(has_parser)
        .filter_map(|&file| Some(Problem::new(Span::start_of(file), sources.contents(file).err()?.to_string())));
    let mut first_in_file = BTreeMap::new();
    for problem in unopened.chain(context.project.deployment.problems.iter().chain(&context.loaded.problems).cloned()) {
        if sources.file(problem.span.file).mentions == Mentions::Lakehouse
            || context.project.deployment.problems.contains(&problem)
        {
            first_in_file.entry(problem.span.file).or_insert(problem);
        }
    }
    let describe = |Problem { span, cause, .. }| {
        Finding::new(Rule::UnreadableFile, format!("{} could not be read in full: {cause}.", sources.shown_path(span.file)))
            .help("Whatever it declares may be missing from this check. Fix the file, or list it under `exclude` in samelake.toml.")
            .label(span, "reading stopped here")
    };
    first_in_file.into_values().map(describe).collect()
}
