//! What jobs leave for each other, indexed so that the nearest is found without a search.

use foldhash::HashMap;

use super::Project;
use super::job::{Job, Standing};
use crate::engines::{Export, Shared, SharedKey};
use crate::model::{Engine, Environment, ProcessId, StackId};
use crate::source::Place;

/// Of more exports than this in one folder, the rest are not considered.
const MAX_CANDIDATES: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    Key(SharedKey),
    /// Every lakehouse catalog of an engine.
    Catalogs(Engine),
}

pub struct Entry {
    pub item: Shared,
    pub folder: Place,
    process: Option<ProcessId>,
    standing: Standing,
    environment: Option<Environment>,
}

#[derive(Default)]
pub struct Exports {
    entries: Vec<Entry>,
    /// Each entry is listed under its own folder and under every folder above it.
    by_folder: HashMap<(StackId, Topic), HashMap<Place, Vec<usize>>>,
    by_process: HashMap<(ProcessId, Topic), Vec<usize>>,
}

impl Exports {
    pub fn add(&mut self, project: &Project<'_>, job: &Job, exports: impl Iterator<Item = Export>) {
        // A metastore's own site file says where it listens, not where its clients go.
        if job.site.process.is_some_and(|process| project.deployment.server_of(process).is_some()) {
            return;
        }
        let folder = project.sources.place(job.home).folder();
        for Export { key, item } in exports {
            let by_engine =
                if let Shared::Catalog(declared) = &item { Some(Topic::Catalogs(declared.engine)) } else { None };
            for topic in by_engine.into_iter().chain([Topic::Key(key)]) {
                if let Some(process) = job.site.process {
                    self.by_process.entry((process, topic.clone())).or_default().push(self.entries.len());
                }
                let folders = self.by_folder.entry((job.site.stack, topic)).or_default();
                folder.ancestors().for_each(|folder| folders.entry(folder).or_default().push(self.entries.len()));
            }
            let Job { standing, environment, .. } = *job;
            self.entries.push(Entry { item, folder: folder.clone(), process: job.site.process, standing, environment });
        }
    }

    /// The exports at or below `folder` that can run together with `job`.
    pub fn below(&self, job: &Job, topic: &Topic, folder: &Place) -> impl Iterator<Item = &Entry> + use<'_> {
        let listed = self.by_folder.get(&(job.site.stack, topic.clone())).and_then(|folders| folders.get(folder));
        self.alike(job, listed)
    }

    fn alike<'a>(&'a self, job: &Job, listed: Option<&'a Vec<usize>>) -> impl Iterator<Item = &'a Entry> + use<'a> {
        let environment = job.environment;
        let entries = listed.into_iter().flatten().take(MAX_CANDIDATES).map(|&index| &self.entries[index]);
        entries.filter(move |entry| Environment::alike(entry.environment, environment))
    }

    /// The distinct exports that are nearest to `job`: its own container's, or else the closest by folder.
    pub fn nearest(&self, project: &Project<'_>, job: &Job, topic: &Topic) -> Vec<&Shared> {
        // A configuration file is read by one container, whereas a catalog can be reached from any.
        let is_conf = matches!(topic, Topic::Key(SharedKey::Conf(_)));
        let is_ours = |entry: &&Entry| !is_conf || entry.process.is_none_or(|process| job.may_run_in(project, process));
        let own = job.site.process.and_then(|process| self.by_process.get(&(process, topic.clone())));
        let mut found: Vec<&Entry> = self.alike(job, own.filter(|_| is_conf)).collect();
        let mut folders = project.sources.place(job.home).folder().ancestors();
        while found.is_empty() {
            let Some(folder) = folders.next() else { break };
            found = self.below(job, topic, &folder).filter(is_ours).collect();
        }
        if found.iter().any(|entry| entry.standing > Standing::Loose) {
            found.retain(|entry| entry.standing > Standing::Loose);
        }
        let mut items: Vec<&Shared> = Vec::new();
        for entry in found {
            if !items.contains(&&entry.item) {
                items.push(&entry.item);
            }
        }
        items
    }
}
