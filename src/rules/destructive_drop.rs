//! `destructive-drop`: a drop deletes the files that another catalog's entry points at.

use super::Context;
use super::describe::{capitalised, who};
use super::registered_twice::{Registration, registrations};
use crate::model::{Access, Finding, Rule, UseId};

pub fn check(context: &Context<'_>) -> Vec<Finding> {
    let describe = |Registration { entry, elsewhere }| {
        let registered = context.lake.address(entry);
        let deletes = |&id: &UseId| {
            let used = context.lake.table_use(id);
            // A job that drops a table and then creates it again is starting afresh.
            let is_recreated = elsewhere.iter().any(|&later| {
                later > id
                    && context.lake.table_use(later).job == used.job
                    && context.lake.table_use(later).access == Access::Create
            });
            used.access == Access::Drop { deletes_files: true }
                && !is_recreated
                && (used.job != registered.used.job || id > entry)
        };
        let dropped = context.lake.address(elsewhere.iter().copied().find(deletes)?);
        let message = format!(
            "{} drops `{}` from the {}, which deletes its files. The entry that is registered in the {} points at those files.",
            capitalised(&who(dropped.catalog)),
            dropped.used.table,
            dropped.catalog.store,
            registered.catalog.store
        );
        let help = if dropped.catalog.declared.backend.is_path_based() {
            "Leave the old table where it is: in this catalog the directory is the entry, and every drop deletes it."
        } else {
            "Remove only the entry: Spark's `DROP TABLE` without `PURGE`, or Trino's `unregister_table`."
        };
        let finding = Finding::new(Rule::DestructiveDrop, message).help(help).tables([dropped.used.table.to_string()]);
        Some(finding.label(dropped.used.span, "deletes the files").label(registered.used.span, "still points at them"))
    };
    registrations(context).into_iter().filter_map(describe).collect()
}
