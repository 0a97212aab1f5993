//! `aliased-catalogs`: two catalogs that look separate are one, and both create the same table.

use super::Context;
use crate::model::{Access, Catalog, Environment, Field, Finding, Rule, TableAddress, Verdict};

pub fn check(context: &Context<'_>) -> Vec<Finding> {
    let collision = |uses: &Vec<_>| {
        let created: Vec<TableAddress<'_>> = uses
            .iter()
            .map(|&id| context.lake.address(id))
            .filter(|address| address.used.access == Access::Create)
            .collect();
        let mut pairs = created
            .iter()
            .enumerate()
            .flat_map(|(index, first)| created[index + 1..].iter().map(move |second| (*first, *second)));
        pairs
            .find(|(first, second)| are_aliases(first.catalog, second.catalog))
            .map(|(first, second)| describe(first, second))
    };
    context.uses_by_table.values().filter_map(collision).collect()
}

fn are_aliases(first: &Catalog, second: &Catalog) -> bool {
    let (ours, theirs) = (&first.declared, &second.declared);
    let warehouse = |catalog: &Catalog| {
        catalog
            .declared
            .value(Field::Warehouse)?
            .known()
            .map(|path| path.trim_end_matches('/').replacen("s3a:", "s3:", 1))
    };
    // Catalogs for two environments that turn out to be one store are the worst case of this.
    let can_collide = ours.conditions.compatible_with(&theirs.conditions)
        && (Environment::alike(first.environment, second.environment) || ours.span != theirs.span);
    (ours.engine, ours.format) == (theirs.engine, theirs.format)
        && ours.name.known().zip(theirs.name.known()).is_some_and(|(a, b)| a != b)
        && warehouse(first).zip(warehouse(second)).is_some_and(|(a, b)| a != b)
        && can_collide
        && !ours.backend.is_path_based()
        && first.store.compare(&second.store).verdict == Verdict::Same
}

fn describe(first: TableAddress<'_>, second: TableAddress<'_>) -> Finding {
    let (ours, theirs) = (&first.catalog.declared, &second.catalog.declared);
    let message = format!(
        "{}'s catalogs `{}` and `{}` have different warehouses, but both are the {}, where `{}` exists once. Their rows will end up in one table.",
        ours.engine, ours.name, theirs.name, first.catalog.store, first.used.table
    );
    let finding = Finding::new(Rule::AliasedCatalogs, message)
        .help("Give each its own namespace, or its own catalog service.")
        .tables([first.used.table.to_string()]);
    [first, second].iter().fold(finding, |finding, side| {
        let warehouse =
            side.catalog.declared.value(Field::Warehouse).map_or(side.catalog.declared.span, |path| path.span());
        finding
            .label(side.used.span, format!("creates `{}`", side.used.table))
            .label(warehouse, "this only places new tables")
    })
}
