//! `ephemeral-catalog`: a catalog server that forgets its tables when its container is recreated.

use foldhash::HashSet;

use super::Context;
use crate::model::{Finding, Rule, Server, ServerKind};

pub fn check(context: &Context<'_>) -> Vec<Finding> {
    let deployment = context.project.deployment;
    let in_use: HashSet<_> =
        context.lake.catalogs.iter().map(|catalog| (catalog.site.stack, catalog.store.server)).collect();
    let describe = |server: &Server| {
        let process = deployment.process(server.process);
        let span = server.ephemeral_at.filter(|_| in_use.contains(&(process.stack, Some(server.kind))))?;
        let message = format!(
            "`{}` keeps its catalog inside its container. When that is recreated, every table is forgotten while its files stay.",
            process.name
        );
        Some(Finding::new(Rule::EphemeralCatalog, message).help(remedy(server.kind)).label(span, "no lasting store"))
    };
    deployment.servers.iter().filter_map(describe).collect()
}

fn remedy(kind: ServerKind) -> &'static str {
    match kind {
        ServerKind::RestAdapter => "Point `CATALOG_URI` at a database, or at a SQLite file on a volume.",
        ServerKind::Nessie => "Set `nessie.version.store.type` to a lasting store, such as `JDBC2`.",
        ServerKind::Polaris => "Set `POLARIS_PERSISTENCE_TYPE=relational-jdbc`, with `QUARKUS_DATASOURCE_JDBC_URL`.",
        ServerKind::Gravitino => "Use the `jdbc` backend, with a database outside the container.",
        _ => "Point `javax.jdo.option.ConnectionURL` at a database outside the container.",
    }
}
