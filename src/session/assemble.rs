//! Joins the outcomes of all jobs into one lake, in which each catalog and each use stands once.

use std::any::Any;
use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::job::{Job, Standing};
use super::{Project, Replayed, publish, store};
use crate::engines::{self, Fact, Outcome};
use crate::model::{
    Catalog, CatalogId, Declaration, Environment, Finding, JobId, Lake, Problem, Role, StackId, Store, TableUse,
};
use crate::source::{FileId, SkipReason, Span};

/// What is no longer needed, but takes so long to free that it waits until the report is out.
pub type Leftovers = Option<Box<dyn Any + Send + Sync>>;

#[derive(Debug, Default)]
pub struct Loaded {
    pub lake: Lake,
    /// Mistakes in one configuration, each with the catalogs of the job that has it.
    pub faults: Vec<(Finding, Vec<CatalogId>)>,
    pub facts: Vec<PlacedFact>,
    pub problems: Vec<Problem>,
    pub secrets: Vec<Span>,
    /// Every file that was parsed.
    pub files: Vec<FileId>,
    pub failures: Vec<(FileId, String)>,
    pub leftovers: Leftovers,
}

/// A fact whose catalog ids are the lake's.
#[derive(Debug)]
pub struct PlacedFact {
    pub stack: StackId,
    pub job: JobId,
    pub fact: Fact,
}

struct Assembler<'a> {
    project: &'a Project<'a>,
    loaded: Loaded,
    by_declaration: HashMap<(StackId, &'a Declaration), Vec<CatalogId>>,
    /// Where the declarations and uses of jobs that stand by themselves are written.
    covered: HashSet<(StackId, Span)>,
}

pub(super) fn assemble(project: &Project<'_>, all: &[Replayed]) -> Loaded {
    let mut assembler = Assembler {
        project,
        loaded: Loaded::default(),
        by_declaration: HashMap::default(),
        covered: HashSet::default(),
    };
    let included: HashSet<(StackId, FileId)> = (all.iter().map(|replayed| &replayed.job))
        .flat_map(|job| {
            job.evaluation.included.iter().filter(|&&file| Some(file) != job.root).map(|&file| (job.site.stack, file))
        })
        .collect();
    // A module or template that another job includes is better known there, so it only adds what that job left out.
    let is_part = |job: &Job| {
        job.standing != Standing::Contained && job.root.is_some_and(|root| included.contains(&(job.site.stack, root)))
    };
    let (parts, wholes): (Vec<_>, Vec<_>) = all.iter().enumerate().partition(|(_, replayed)| is_part(&replayed.job));
    for (_, Replayed { job, outcomes, .. }) in &wholes {
        for declared in
            outcomes.iter().flat_map(|outcome| &outcome.declarations).filter(|declared| is_own(job, declared))
        {
            assembler.place(job, declared);
        }
    }
    for (is_part, jobs) in [(false, wholes), (true, parts)] {
        for (index, Replayed { job, outcomes, .. }) in jobs {
            outcomes.iter().for_each(|outcome| assembler.add(job, JobId(index), outcome, is_part));
        }
    }

    let mut loaded = assembler.loaded;
    publish::paimon_tables(project, &mut loaded);
    let mut seen = HashSet::default();
    let mut is_first = Vec::from_iter(loaded.lake.uses.iter().map(|used| seen.insert(used))).into_iter();
    loaded.lake.uses.retain(|_| is_first.next().unwrap_or(true));
    drop_bystanders(&mut loaded.lake);
    let jobs = || all.iter().map(|replayed| &replayed.job);
    let files = jobs().flat_map(|job| job.evaluation.included.iter().chain(&job.runs).chain([&job.home]));
    loaded.files = files.copied().collect::<BTreeSet<_>>().into_iter().collect();
    let in_replays = all.iter().flat_map(|replayed| &replayed.outcomes).flat_map(|outcome| &outcome.problems);
    let problems = jobs().flat_map(|job| &job.evaluation.problems).chain(in_replays);
    loaded.problems = problems.cloned().collect::<BTreeSet<_>>().into_iter().collect();
    loaded
}

/// Plain Hive tables and Parquet folders matter only where a lakehouse table has the same name.
fn drop_bystanders(Lake { catalogs, uses }: &mut Lake) {
    let is_lakehouse =
        |used: &TableUse| !matches!(catalogs[used.catalog.0].declared.role, Role::Foreign | Role::RawFiles);
    let name = |used: &TableUse| used.table.name.masked().to_lowercase();
    let names: HashSet<String> = uses.iter().filter(|used| is_lakehouse(used)).map(name).collect();
    uses.retain(|used| names.contains(&name(used)));
}

/// Whether the job's own text declares it, and not a configuration or another job that it found.
fn is_own(job: &Job, declared: &Declaration) -> bool {
    let file = declared.span.file;
    file == job.home
        || job.runs.contains(&file)
        || job.evaluation.included.contains(&file)
        || job.launch.as_ref().is_some_and(|launch| launch.span.file == file)
}

impl<'a> Assembler<'a> {
    fn add(&mut self, job: &Job, id: JobId, outcome: &'a Outcome, is_part: bool) {
        let stack = job.site.stack;
        let is_new = |span: Span| !is_part || !self.covered.contains(&(stack, span));
        let is_needed = |used: &&TableUse| {
            is_new(used.span) && (used.table.is_known() || is_new(outcome.declarations[used.catalog.0].span))
        };
        // A program may read any file, but what the documentation says is run by nobody.
        let is_run =
            |used: &&TableUse| self.project.sources.file(used.span.file).skipped != Some(SkipReason::Documentation);
        let uses: Vec<&TableUse> = outcome.uses.iter().filter(is_needed).filter(is_run).collect();
        let wanted: Vec<bool> = (outcome.declarations.iter().enumerate())
            .map(|(index, declared)| is_new(declared.span) || uses.iter().any(|used| used.catalog.0 == index))
            .collect();
        let placed: Vec<Option<CatalogId>> = outcome
            .declarations
            .iter()
            .zip(&wanted)
            .map(|(declared, &is_wanted)| is_wanted.then(|| self.place(job, declared)))
            .collect();
        for used in uses {
            self.loaded.lake.uses.extend(placed[used.catalog.0].map(|catalog| TableUse {
                catalog,
                job: id,
                ..used.clone()
            }));
        }
        if !is_part {
            let spans = outcome
                .declarations
                .iter()
                .map(|declared| declared.span)
                .chain(outcome.uses.iter().map(|used| used.span));
            self.covered.extend(spans.map(|span| (stack, span)));
        }
        let catalogs: Vec<CatalogId> = placed.iter().flatten().copied().collect();
        if wanted.is_empty() || !catalogs.is_empty() {
            self.loaded.faults.extend(outcome.faults.iter().map(|fault| (fault.clone(), catalogs.clone())));
        }
        let facts = outcome.facts.iter().filter_map(|fact| fact.renumbered(|catalog| placed[catalog.0]));
        self.loaded.facts.extend(facts.map(|fact| PlacedFact { stack, job: id, fact }));
    }

    /// The catalog for a job's declaration. One that the job only found is the catalog of whoever declares it.
    fn place(&mut self, job: &Job, declared: &'a Declaration) -> CatalogId {
        let site = self.project.site_for(declared.engine, job.site);
        let known = self.by_declaration.entry((site.stack, declared)).or_default();
        let lake = &self.loaded.lake;
        let runs_here = job.standing == Standing::Contained && !engines::is_server(declared.engine);
        if !is_own(job, declared) {
            let alike = || {
                known.iter().copied().filter(|&id| Environment::alike(lake.catalog(id).environment, job.environment))
            };
            let found =
                alike().find(|&id| lake.catalog(id).site == site).or_else(|| alike().next().filter(|_| !runs_here));
            if let Some(id) = found {
                return id;
            }
        }
        let in_files = || {
            let files =
                std::iter::once(declared.span).chain(declared.properties.values().map(|setting| setting.key.span()));
            files.map(|span| span.file).find_map(|file| Environment::named_in(&self.project.sources.place(file).path))
        };
        let is_contained =
            site.process.is_some() && (job.standing == Standing::Contained || engines::is_server(declared.engine));
        let (environment, is_deployed) = (job.environment.or_else(in_files), job.standing > Standing::Loose);

        let (store, directories) = store::resolve(self.project, declared, site);
        let catalogs = &mut self.loaded.lake.catalogs;
        let is_it = |catalog: &Catalog, store: &Store| catalog.environment == environment && catalog.store == *store;
        if let Some(&id) = known.iter().find(|id| is_it(&catalogs[id.0], &store)) {
            catalogs[id.0].is_deployed |= is_deployed;
            return id;
        }
        known.push(CatalogId(catalogs.len()));
        let image = site.process.and_then(|process| self.project.deployment.process(process).image.as_ref());
        let is_baked = image.is_some_and(|image| {
            declared.properties.values().all(|setting| setting.value.span().overlaps(image.span()))
        });
        catalogs.push(Catalog {
            declared: declared.clone(),
            site,
            environment,
            store,
            directories,
            is_deployed,
            is_contained,
            is_baked,
        });
        CatalogId(catalogs.len() - 1)
    }
}
