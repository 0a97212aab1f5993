//! A split that rests on a variable's default is only as sure as it is that nothing sets the variable.

use foldhash::HashMap;
use rayon::prelude::*;

use super::Split;
use crate::model::{Field, Lake, Severity, Value};
use crate::source::{FileId, Sources};
use crate::syntax::Language;

/// Lowers each such split to a warning when a file that we could not tie to the job speaks of the variable.
pub(super) fn soften(sources: &Sources, lake: &Lake, splits: &mut [Split]) {
    let mut answers: HashMap<(String, FileId), bool> = HashMap::default();
    for split in splits.iter_mut().filter(|split| split.severity == Severity::Error) {
        let may_be_set = deciding_values(lake, split).any(|value| {
            let file = value.span().file;
            value.defaulted_variables().any(|name| {
                *answers.entry((name.to_owned(), file)).or_insert_with(|| is_named_elsewhere(sources, name, file))
            })
        });
        if may_be_set {
            split.severity = Severity::Warning;
        }
    }
}

fn deciding_values<'a>(lake: &'a Lake, split: &'a Split) -> impl Iterator<Item = &'a Value> {
    let (pair, sides) = (&split.pair, [&split.pair.writer, &split.pair.reader]);
    let keys = pair.stores.difference.iter().flat_map(|difference| [&difference.ours, &difference.theirs]).flatten();
    let backends = sides.into_iter().filter(|_| pair.stores.field() == Some(Field::Backend));
    let uses = sides.into_iter().filter(|_| pair.stores.field().is_none()).flat_map(|side| &side.uses);
    (keys.filter_map(|key| Some(&key.given.as_ref()?.value)))
        .chain(backends.filter_map(|side| lake.catalog(side.catalog).declared.value(Field::Backend)))
        .chain(uses.map(|&id| lake.table_use(id)).flat_map(|used| used.table.namespace.iter().chain(&used.branch)))
}

/// Skipped files count too: a `.env.example` says that each deployment has its own value.
fn is_named_elsewhere(sources: &Sources, variable: &str, own: FileId) -> bool {
    use Language::{Dockerfile, EnvFile, Makefile, Shell, Terraform, Yaml};
    let can_set = |&file: &FileId| {
        let name = sources.place(file).name();
        file != own
            && (name.contains(".env")
                || matches!(Language::of(name, ""), EnvFile | Dockerfile | Makefile | Shell | Terraform | Yaml))
    };
    let files: Vec<FileId> = sources.ids().filter(can_set).collect();
    files.par_iter().any(|&file| sources.peek(file, |text| text.contains(variable)))
}
