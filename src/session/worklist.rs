//! Which files are parsed: those with a keyword, and then those that name what has been found.

use std::collections::BTreeSet;

use aho_corasick::AhoCorasick;
use rayon::prelude::*;

use super::Project;
use crate::engines::{self, Outcome};
use crate::model::{Role, StackId};
use crate::source::{FileId, Mentions};
use crate::syntax::Language;

/// Shorter names match too much to mean anything.
const MIN_WORD_LENGTH: usize = 2;

pub struct Worklist<'a> {
    project: &'a Project<'a>,
    /// The stacks that hold a lakehouse keyword.
    stacks: BTreeSet<StackId>,
    seeds: Vec<FileId>,
    /// Not parsed so far, each with whether it is SQL.
    waiting: Vec<(FileId, bool)>,
    searched: BTreeSet<String>,
}

impl<'a> Worklist<'a> {
    pub fn new(project: &'a Project<'a>, parse_everything: bool) -> Self {
        let Project { sources, deployment, .. } = *project;
        let checked: Vec<FileId> = sources.ids().filter(|&id| sources.file(id).skipped.is_none()).collect();
        let with_keyword = checked.par_iter().filter(|&&id| sources.file(id).mentions == Mentions::Lakehouse);
        let mut stacks: BTreeSet<StackId> =
            with_keyword.flat_map_iter(|&id| deployment.stacks_of(sources, id)).collect();
        stacks.extend(deployment.manifests.iter().map(|manifest| deployment.process(manifest.process).stack));
        let (mut seeds, mut waiting) = (Vec::new(), Vec::new());
        for id in checked.into_iter().filter(|&id| !stacks.is_empty() && !deployment.describes(id)) {
            let file = sources.file(id);
            let language = Language::of(file.place.name(), "");
            let runs_engines = matches!(
                language,
                Language::Sql
                    | Language::Shell
                    | Language::Makefile
                    | Language::Python
                    | Language::Notebook
                    | Language::Properties
                    | Language::Xml
                    | Language::Yaml
                    | Language::Terraform
            );
            let is_seed = match file.mentions {
                Mentions::Lakehouse => true,
                Mentions::Engine => {
                    runs_engines && deployment.stacks_of(sources, id).iter().any(|stack| stacks.contains(stack))
                }
                Mentions::Nothing => false,
            };
            if is_seed || parse_everything || engines::is_conf_path(&file.place.path) {
                seeds.push(id);
            } else if file.mentions == Mentions::Engine
                || matches!(language, Language::Sql | Language::Python | Language::Notebook | Language::Yaml)
            {
                waiting.push((id, language == Language::Sql));
            }
        }
        Self { project, stacks, seeds, waiting, searched: BTreeSet::new() }
    }

    pub fn stacks(&self) -> &BTreeSet<StackId> {
        &self.stacks
    }

    pub fn seeds(&mut self) -> Vec<FileId> {
        std::mem::take(&mut self.seeds)
    }

    /// The files that name a catalog or table of `outcomes`, or are SQL beside SQL that declares a catalog.
    pub fn next<'o>(&mut self, outcomes: impl Iterator<Item = &'o Outcome>) -> Vec<FileId> {
        let sources = self.project.sources;
        let (mut qualified, mut bare, mut folders) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for outcome in outcomes {
            for declared in outcome.declarations.iter().filter(|declared| declared.role != Role::RawFiles) {
                qualified.extend(declared.name.known().map(|name| format!("{name}.")));
                folders.insert(sources.place(declared.span.file).folder());
            }
            for used in outcome.uses.iter().filter(|used| outcome.declarations[used.catalog.0].role != Role::RawFiles) {
                let namespace = used.table.namespace.last().and_then(|level| level.known());
                let name = used.table.name.masked().split(crate::model::HOLE).next().unwrap_or_default();
                qualified.extend(namespace.map(|namespace| format!("{namespace}.{name}")));
                bare.insert(name.to_owned());
            }
        }
        let mut unsearched = |words: BTreeSet<String>| -> Vec<String> {
            words
                .into_iter()
                .map(|word| word.to_lowercase())
                .filter(|word| word.len() >= MIN_WORD_LENGTH && self.searched.insert(word.clone()))
                .collect()
        };
        let (qualified, bare) = (unsearched(qualified), unsearched(bare));
        if qualified.is_empty() && bare.is_empty() {
            return Vec::new();
        }
        let finder =
            |words: &[&[String]]| AhoCorasick::builder().ascii_case_insensitive(true).build(words.concat()).ok();
        // A bare name in a program is too common a word to pay for a parse.
        let (in_sql, elsewhere) = (finder(&[&qualified, &bare]), finder(&[&qualified]));
        let (joined, waiting): (Vec<_>, _) = self.waiting.par_iter().partition(|&&(id, is_sql)| {
            let finder = if is_sql { &in_sql } else { &elsewhere };
            is_sql && folders.contains(&sources.place(id).folder())
                || sources.peek(id, |text| finder.as_ref().is_none_or(|finder| finder.is_match(text)))
        });
        self.waiting = waiting;
        joined.into_iter().map(|(id, _): (FileId, bool)| id).collect()
    }
}
