//! `paimon-publication`: a publication that collides with another entry. One that a reader misses is a mismatch.

use super::Context;
use super::describe::who;
use crate::model::{Access, Environment, Finding, Format, Role, Rule, Severity, TableAddress, Verdict};

pub fn check(context: &Context<'_>) -> Vec<Finding> {
    let collision = |uses: &Vec<_>| {
        let written: Vec<TableAddress<'_>> = uses
            .iter()
            .map(|&id| context.lake.address(id))
            .filter(|address| matches!(address.used.access, Access::Write | Access::Create))
            .collect();
        let mut published = written.iter().filter(|address| {
            address.catalog.declared.role == Role::Publication && !address.catalog.declared.backend.is_path_based()
        });
        published.find_map(|published| written.iter().find_map(|other| describe(*published, *other)))
    };
    context.uses_by_table.values().filter_map(collision).collect()
}

fn describe(published: TableAddress<'_>, other: TableAddress<'_>) -> Option<Finding> {
    let (ours, theirs) = (published.catalog, other.catalog);
    if !Environment::alike(ours.environment, theirs.environment)
        || ours.store.compare(&theirs.store).verdict != Verdict::Same
    {
        return None;
    }
    let (table, store) = (&published.used.table, &ours.store);
    let message = match (theirs.declared.format, theirs.declared.role) {
        (Format::Paimon, _) if theirs.declared.backend != crate::model::Backend::Rest => format!(
            "Paimon publishes `{table}` as Iceberg onto the table's own entry in the {store}. Up to Paimon 1.4 Iceberg readers reject that entry, and later versions overwrite its type."
        ),
        (Format::Iceberg, Role::Named | Role::Session) if other.used.access == Access::Write => format!(
            "Paimon publishes `{table}` in the {store}, where {} writes an Iceberg table of that name. Each publication will replace that table's metadata.",
            who(theirs)
        ),
        _ => return None,
    };
    let finding = Finding::new(Rule::PaimonPublication, message).at_most(Severity::Warning).tables([table.to_string()]);
    let finding = finding.help(
        "Publish under another name, with the table option `metadata.iceberg.database` or `metadata.iceberg.table`.",
    );
    Some(
        finding
            .label(ours.declared.span, "publishes here")
            .label(other.used.span, "the entry that has this name already"),
    )
}
