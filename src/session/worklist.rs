//! Which files are parsed: those with a keyword, and then those that name what has been found.

use std::collections::{BTreeSet, HashSet};

use aho_corasick::AhoCorasick;
use rayon::iter::Either;
use rayon::prelude::*;

use super::Project;
use super::around::MAX_FOLDERS_UP;
use crate::engines::{self, Outcome};
use crate::model::{HOLE, Role, StackId};
use crate::source::{FileId, Mentions, Place};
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
    searched: HashSet<String>,
}

impl<'a> Worklist<'a> {
    pub fn new(project: &'a Project<'a>, parse_everything: bool) -> Self {
        let Project { sources, deployment, .. } = *project;
        let checked: Vec<FileId> = sources.ids().filter(|&id| sources.file(id).skipped.is_none()).collect();
        let with_keyword: Vec<FileId> =
            checked.iter().copied().filter(|&id| sources.file(id).mentions == Mentions::Lakehouse).collect();
        let mut stacks: BTreeSet<StackId> =
            with_keyword.par_iter().flat_map_iter(|&id| deployment.stacks_of(sources, id)).collect();
        stacks.extend(deployment.manifests.iter().map(|manifest| deployment.process(manifest.process).stack));
        let lakehouse_folders: HashSet<_> =
            with_keyword.iter().flat_map(|&id| folders_above(sources.place(id))).collect();

        let sort = |&id: &FileId| {
            let file = sources.file(id);
            let language = || Language::of(file.place.name(), "");
            let in_lakehouse_stack = || deployment.stacks_of(sources, id).iter().any(|stack| stacks.contains(stack));
            // Only a file near the lakehouse's own can use a table without naming its catalog.
            let is_near = || {
                folders_above(&file.place).take(MAX_FOLDERS_UP).any(|folder| lakehouse_folders.contains(&folder))
                    || !deployment.processes.is_empty() && !deployment.placements(sources, id).is_empty()
            };
            match file.mentions {
                _ if stacks.is_empty() || deployment.describes(id) => None,
                _ if parse_everything || engines::is_conf_path(&file.place.path) => Some(Either::Left(id)),
                Mentions::Lakehouse => Some(Either::Left(id)),
                Mentions::Engine if !in_lakehouse_stack() => None,
                Mentions::Engine if may_set_up_jobs(language()) => Some(Either::Left(id)),
                Mentions::Engine => Some(Either::Right((id, false))),
                Mentions::Nothing => {
                    (may_hold_queries(language()) && (file.may_name_catalog || is_near()) && in_lakehouse_stack())
                        .then(|| Either::Right((id, language() == Language::Sql)))
                }
            }
        };
        let (seeds, waiting) = checked.par_iter().filter_map(sort).partition_map(|sorted| sorted);
        Self { project, stacks, seeds, waiting, searched: HashSet::new() }
    }

    pub fn stacks(&self) -> &BTreeSet<StackId> {
        &self.stacks
    }

    pub fn seeds(&mut self) -> Vec<FileId> {
        std::mem::take(&mut self.seeds)
    }

    /// The files that name a catalog or table of `outcomes`, or are SQL beside a file that declares a catalog.
    pub fn next<'o>(&mut self, outcomes: impl Iterator<Item = &'o Outcome>) -> Vec<FileId> {
        if self.waiting.is_empty() {
            return Vec::new();
        }
        let sources = self.project.sources;
        let (mut qualified, mut bare, mut folders) = (Vec::new(), Vec::new(), HashSet::new());
        for outcome in outcomes {
            for declared in outcome.declarations.iter().filter(|declared| declared.role != Role::RawFiles) {
                qualified.extend(declared.name.known().map(|name| format!("{name}.")));
                folders.extend(folders_above(sources.place(declared.span.file)).next());
            }
            for used in outcome.uses.iter().filter(|used| outcome.declarations[used.catalog.0].role != Role::RawFiles) {
                let namespace = used.table.namespace.last().and_then(|level| level.known());
                let name = used.table.name.masked().split(HOLE).next().unwrap_or_default();
                qualified.extend(namespace.map(|namespace| format!("{namespace}.{name}")));
                bare.push(name.to_owned());
            }
        }
        let is_beside =
            |id: FileId| folders_above(sources.place(id)).next().is_some_and(|folder| folders.contains(&folder));
        let mut joined: Vec<_> = self.waiting.extract_if(.., |&mut (id, is_sql)| is_sql && is_beside(id)).collect();
        for words in [&mut qualified, &mut bare] {
            words.retain(|word| word.len() >= MIN_WORD_LENGTH && self.searched.insert(word.to_lowercase()));
        }
        if !(self.waiting.is_empty() || qualified.is_empty() && bare.is_empty()) {
            let finder =
                |words: &[&[String]]| AhoCorasick::builder().ascii_case_insensitive(true).build(words.concat()).ok();
            // A bare name in a program is too common a word to pay for a parse.
            let (in_sql, elsewhere) = (finder(&[&qualified, &bare]), finder(&[&qualified]));
            let (naming, waiting): (Vec<_>, _) = self.waiting.par_iter().partition(|&&(id, is_sql)| {
                let finder = if is_sql { &in_sql } else { &elsewhere };
                sources.peek(id, |text| finder.as_ref().is_none_or(|finder| finder.is_match(text)))
            });
            self.waiting = waiting;
            joined.extend::<Vec<(FileId, bool)>>(naming);
        }
        joined.sort();
        joined.into_iter().map(|(id, _)| id).collect()
    }
}

/// The folders that hold a file, nearest first.
fn folders_above(place: &Place) -> impl Iterator<Item = (usize, &str)> {
    let ends = place.path.rmatch_indices('/').map(|(slash, _)| slash).chain([0]);
    ends.map(|end| (place.root, &place.path[..end]))
}

/// Whether a file that speaks of an engine may start it, configure it or query it.
fn may_set_up_jobs(language: Language) -> bool {
    use Language::{Makefile, Properties, Shell, Terraform, Xml};
    may_hold_queries(language) || matches!(language, Shell | Makefile | Properties | Xml | Terraform)
}

fn may_hold_queries(language: Language) -> bool {
    matches!(language, Language::Sql | Language::Python | Language::Notebook | Language::Yaml)
}
