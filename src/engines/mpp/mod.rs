//! StarRocks and Doris, which share an ancestor: external catalogs beside an internal one that holds no lake table.

mod catalog;
mod doris;
mod starrocks;

use std::collections::BTreeMap;

pub use catalog::advice;

use super::paimon;
use super::run::{Run, Target};
use super::sql::{Names, SqlEngine};
use crate::model::{Engine, Settings, Value};
use crate::syntax::sql::{Name, Statement, StatementKind, parse_name};

const INTERNAL_CATALOGS: &[&str] = &["default_catalog", "internal"];

/// What a MySQL client does when it connects to `catalog.database`; `None` for a plain database.
pub fn switch_to(database: &Value) -> Option<Value> {
    let statement = || Value::concat([&Value::text("USE ", database.span()), database], database.span());
    database.masked().contains('.').then(statement)
}

pub struct Session {
    engine: Engine,
    names: Names,
    /// The properties of the catalogs that this session creates, by name in lower case.
    created: BTreeMap<String, (Value, Settings)>,
}

impl Session {
    /// `database` is what the client connects to: `catalog.database`, or a database of the internal catalog.
    pub fn new(engine: Engine, database: Option<&Value>) -> Self {
        let mut names = Names::new(engine);
        database.into_iter().for_each(|database| names.use_namespace(&parse_name(database)));
        Self { engine, names, created: BTreeMap::new() }
    }

    fn create(&mut self, run: &mut Run<'_>, name: &Value, options: Settings) {
        let ids = catalog::declare(run, self.engine, name, &options);
        self.names.add(run, name, ids);
        self.created.insert(name.masked().to_lowercase(), (name.clone(), options));
    }

    fn alter(&mut self, run: &mut Run<'_>, name: &Value, changes: &Settings) {
        let Some((name, mut options)) = self.created.remove(&name.masked().to_lowercase()) else {
            run.export_options(self.engine, &format!("alter {}", name.masked()), changes.clone());
            return self.follow_alteration(run, name);
        };
        let before = self.names.lookup(run, &name).unwrap_or_default();
        options.extend(changes.clone());
        run.withdraw_catalog(self.engine, &name);
        self.create(run, &name, options);
        for (old, new) in before.into_iter().zip(self.names.lookup(run, &name).unwrap_or_default()) {
            run.outcome.declarations[old.0] = run.declaration(new).clone();
        }
    }

    /// Takes over a catalog that one job creates and another alters.
    fn follow_alteration(&mut self, run: &mut Run<'_>, name: &Value) {
        let left = |verb| run.around.options(self.engine, &format!("{verb} {}", name.masked()));
        if !self.created.contains_key(&name.masked().to_lowercase())
            && let Some((changes, options)) = left("alter").and_then(|changes| Some((changes, left("create")?)))
            && let Some(super::Shared::Catalog(original)) = run.around.catalog(self.engine, name)
        {
            self.create(run, &original.name, options.iter().chain(changes.iter()).cloned().collect());
        }
    }
}

impl SqlEngine for Session {
    fn resolve(&mut self, run: &mut Run<'_>, name: &Name) -> Vec<Target> {
        let is_external = |catalog: &Value| !INTERNAL_CATALOGS.iter().any(|internal| catalog.is(internal));
        let Some(catalog) = self.names.catalog_of(name).cloned().filter(is_external) else { return Vec::new() };
        self.follow_alteration(run, &catalog);
        let mut targets = self.names.resolve(run, name);
        targets.retain(|target| !target.table.namespace.iter().any(|level| level.is("information_schema")));
        for target in &mut targets {
            // A nested namespace is one database with dots in its name.
            target.table.namespace = target.table.namespace.iter().flat_map(|level| level.split(".")).collect();
            paimon::take_suffixes(target);
        }
        targets
    }

    fn statement(&mut self, run: &mut Run<'_>, statement: &Statement) -> bool {
        match &statement.kind {
            StatementKind::CreateCatalog { name, options, .. } => self.create(run, name, options.clone()),
            StatementKind::AlterCatalog { name, options } => self.alter(run, name, options),
            StatementKind::UseCatalog(name) => self.names.use_catalog(name),
            StatementKind::Use(name) => self.names.use_namespace(name),
            _ => return false,
        }
        true
    }

    fn drop_deletes_files(&self, _backend: &crate::model::Backend, purge: bool) -> bool {
        purge
    }

    fn finish(&mut self, run: &mut Run<'_>) {
        for (name, (_, options)) in &self.created {
            run.export_options(self.engine, &format!("create {name}"), options.clone());
        }
    }
}
