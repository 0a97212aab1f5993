//! Paimon's own catalog options and table names.

pub mod checks;

use super::draft::Draft;
use super::hadoop::{self, HadoopConf};
use super::run::{Run, Target};
use crate::model::{Backend, Declaration, Field};

pub const METASTORE: &str = "metastore";
const CATALOG_KEY: &str = "catalog-key";

const METASTORES: &[(&str, Backend)] =
    &[("filesystem", Backend::Filesystem), ("hive", Backend::Hive), ("jdbc", Backend::Jdbc), ("rest", Backend::Rest)];

/// Paimon's option for a field, and for the backend also the value.
pub fn option_for(field: Field, backend: &Backend) -> Option<(&'static str, Option<&'static str>)> {
    Some(match field {
        Field::Backend => (METASTORE, Some(METASTORES.iter().find(|(_, known)| known == backend)?.0)),
        Field::CatalogName => (CATALOG_KEY, None),
        other => (other.property(), None),
    })
}

/// Builds a catalog as `CatalogFactory.createCatalog` does. `prefix` is what the engine puts before each option.
pub fn build(run: &mut Run<'_>, mut draft: Draft, prefix: &str, fallback: Backend, hadoop: &HadoopConf) -> Declaration {
    checks::catalog(run, &draft, &fallback);
    let chosen = draft.get(METASTORE).cloned();
    draft.set(Field::Backend, chosen.as_ref());
    let mut backend = match chosen.as_ref().map(|chosen| (chosen, chosen.value.known())) {
        None if draft.is_complete || draft.setting(Field::Uri).is_none() => fallback,
        None | Some((_, None)) => Backend::Unknown,
        Some((chosen, Some(name))) => match METASTORES.iter().find(|(known, _)| chosen.value.is(known)) {
            Some((_, backend)) => backend.clone(),
            // Other names are plug-ins, but these are other engines' words.
            None if ["hms", "hadoop", "hive_metastore"].contains(&name) => {
                let finding = draft.refusal(&format!("Paimon has no metastore called `{name}`"));
                run.fault(
                    finding
                        .help("Use `filesystem`, `hive`, `jdbc` or `rest`.")
                        .label(chosen.value.span(), "no such factory"),
                );
                Backend::Unknown
            }
            None => Backend::Custom(name.to_owned()),
        },
    };
    if matches!(backend, Backend::Filesystem | Backend::Jdbc) {
        draft.require(run, &backend, Field::Warehouse, &format!("{prefix}warehouse"));
    }
    draft.set(Field::CatalogName, draft.get(CATALOG_KEY).cloned().as_ref());
    if backend == Backend::Hive {
        draft.default_to(Field::Uri, draft.get("hive.metastore.uris").cloned().as_ref());
        draft.default_to(Field::Warehouse, hadoop.get(hadoop::WAREHOUSE_DIR));
        if draft.get("metastore.client.class").is_some_and(|class| hadoop::is_glue_client(&class.value)) {
            backend = Backend::Glue;
        }
    }
    let backend = hadoop.apply(&mut draft, backend);
    draft.finish(run, backend)
}

/// Splits `table$branch_b$system`, as `Identifier` does.
pub fn take_suffixes(target: &mut Target) {
    let mut pieces = target.table.name.split("$").into_iter();
    if let Some(name) = pieces.next() {
        target.table.name = name;
    }
    target.branch = pieces.find_map(|piece| piece.strip_prefix("branch_")).or(target.branch.take());
}
