//! Binds each file to the process that runs it, replays it through the engines, and places what they declare.

mod address;
mod around;
mod assemble;
mod dbt;
mod exports;
mod job;
mod names;
mod outside;
mod project;
mod publish;
mod secrets;
mod store;
mod worklist;

use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::prelude::*;

pub use address::Url;
pub use assemble::{Loaded, PlacedFact};
pub use outside::join;
pub use project::Project;

use self::around::Around;
use self::exports::Exports;
use self::job::Job;
use self::worklist::Worklist;
use crate::engines::{self, Outcome};
use crate::eval::EventKind;
use crate::source::FileId;

/// Each round parses the files that name what the one before found.
const MAX_ROUNDS: usize = 4;
/// A job is replayed for at most this many equally near configurations.
const MAX_TIES: usize = 6;
/// Costly jobs lie side by side, so threads share them out in small runs.
const JOBS_PER_TASK: usize = 8;

/// A job with what it gave in each of its replays.
struct Replayed {
    job: Job,
    outcomes: Vec<Outcome>,
    /// Whether it looked for a catalog or table of another job, so that the answer may change.
    depends_on_others: bool,
}

pub fn load(project: &Project<'_>, parse_everything: bool) -> Loaded {
    let mut worklist = Worklist::new(project, parse_everything);
    let mut failures = Vec::new();
    let mut jobs = job::of_deployment(project, worklist.stacks());
    let mut done: Vec<Replayed> = Vec::new();
    let mut files = worklist.seeds();
    for _ in 0..MAX_ROUNDS {
        let evaluated: Vec<_> =
            files.par_iter().with_max_len(1).map(|&file| guard(file, || job::of_file(project, file))).collect();
        jobs.extend(keep_results(evaluated, &mut failures).into_iter().flatten());
        let first_new = done.len();
        done.extend(jobs.drain(..).map(|job| Replayed { job, outcomes: Vec::new(), depends_on_others: true }));

        // Configuration files come first, then the catalogs that they help to declare, then the uses of those.
        let mut exports = Exports::default();
        let is_kept = job::not_run_by_another(done.iter().map(|replayed| &replayed.job));
        for (replayed, _) in done.iter().zip(&is_kept).filter(|(_, is_kept)| **is_kept) {
            let documents = replayed.job.evaluation.events.iter().filter_map(|event| match &event.kind {
                EventKind::Settings(document) if !is_astray(&replayed.job) => engines::confs(document),
                _ => None,
            });
            exports.add(project, &replayed.job, documents);
        }
        replay_all(project, &exports, &mut done[first_new..], &mut failures);
        let mut kept = is_kept.into_iter();
        done.retain(|_| kept.next().unwrap_or(true));
        for Replayed { job, outcomes, .. } in &done {
            exports.add(project, job, outcomes.iter().flat_map(|outcome| outcome.exports.iter().cloned()));
        }
        replay_all(project, &exports, &mut done, &mut failures);

        files = worklist.next(
            done.iter().flat_map(|replayed| replayed.outcomes.iter().map(|outcome| (replayed.job.site.stack, outcome))),
        );
        if files.is_empty() {
            break;
        }
    }
    failures.sort();
    failures.dedup();
    let (loaded, secrets) = rayon::join(|| assemble::assemble(project, &done), || secrets::spans(&done));
    // Freeing the events takes as long as pairing the tables, which need not wait for it.
    rayon::spawn(|| drop(done));
    Loaded { failures, secrets, ..loaded }
}

/// Whether the job is a configuration file in a folder where its engine does not look.
fn is_astray(job: &Job) -> bool {
    job.mounted_at.as_ref().is_some_and(|path| engines::is_unread_defaults(path, &job.variables))
}

fn replay_all(project: &Project<'_>, exports: &Exports, all: &mut [Replayed], failures: &mut Vec<(FileId, String)>) {
    let pending = all.par_iter_mut().with_max_len(JOBS_PER_TASK).filter(|replayed| replayed.depends_on_others);
    let results: Vec<_> =
        pending.map(|replayed| guard(replayed.job.home, || replay(project, exports, replayed))).collect();
    keep_results(results, failures);
}

fn replay(project: &Project<'_>, exports: &Exports, replayed: &mut Replayed) {
    let job = &replayed.job;
    (replayed.outcomes, replayed.depends_on_others) = (Vec::new(), false);
    let mut ties = 1;
    while replayed.outcomes.len() < ties.min(MAX_TIES) {
        let around = Around::new(project, exports, job, replayed.outcomes.len());
        replayed.outcomes.push(engines::replay(&job.evaluation.events, job.launch.as_ref(), &around));
        replayed.depends_on_others |= around.asked_for_others();
        ties = ties.max(around.most_ties());
    }
}

/// A bug that one file triggers must not cost the findings in the others.
fn guard<T>(file: FileId, work: impl FnOnce() -> T) -> Result<T, (FileId, String)> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let cause = panic.downcast_ref::<&str>().map(|cause| (*cause).to_owned());
        // A formatted message may quote the file, and so a secret.
        (file, cause.unwrap_or_else(|| "an internal error".to_owned()))
    })
}

fn keep_results<T>(results: Vec<Result<T, (FileId, String)>>, failures: &mut Vec<(FileId, String)>) -> Vec<T> {
    results.into_iter().filter_map(|result| result.map_err(|failure| failures.push(failure)).ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_reported_with_its_file_and_costs_nothing_else() {
        let results = vec![guard(FileId(3), || panic!("out of range")), guard(FileId(4), || 7)];
        let mut failures = Vec::new();
        assert_eq!(keep_results(results, &mut failures), [7]);
        assert_eq!(failures, [(FileId(3), "out of range".to_owned())]);
    }
}
