//! Checks that each Paimon table that is published for Iceberg readers is there, and current.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use rayon::prelude::*;

use super::catalogs::{Lookup, Name};
use super::findings::Findings;
use super::metadata::MAIN;
use super::questions::{Asker, name_of};
use super::survey::{Survey, Unanswered};
use crate::model::{Access, Finding, Format, Role, Rule, TableUse};

/// Paimon publishes after it commits, so a publication gets this long to catch up.
const GRACE: Duration = Duration::from_secs(1);

pub fn check(survey: &Survey, findings: &mut Findings) {
    let declared = |used: &TableUse| &survey.lake.catalog(used.catalog).declared;
    let writes = || survey.lake.uses.iter().filter(|used| used.access == Access::Write);
    let tables: HashMap<_, _> = writes()
        .filter(|used| declared(used).format == Format::Paimon)
        .map(|used| ((used.job, used.span), used))
        .collect();
    let mut publications = BTreeMap::new();
    for published in writes().filter(|used| declared(used).role == Role::Publication) {
        let Some(&table) = tables.get(&(published.job, published.span)) else { continue };
        let names = match (name_of(survey, table), name_of(survey, published)) {
            (Some(name), Some(published_name)) => vec![(name, published_name)],
            // Under a pattern, each table keeps its name unless the publication renames it.
            _ if table.table == published.table => match survey.list(table.catalog) {
                Ok(names) => names.iter().map(|name| (name.clone(), name.clone())).collect(),
                Err(unanswered) => {
                    findings.unanswered(&unanswered, Some(table.table.to_string()));
                    Vec::new()
                }
            },
            _ => Vec::new(),
        };
        for (name, published_name) in names {
            if survey.wants(&name) && (table.table.is_known() || table.table.could_be(&name.to_string())) {
                publications.entry((published.catalog, published_name)).or_insert((name, table, published));
            }
        }
    }
    let ask = |((_, published_name), (name, table, published)): (&(_, Name), &(Name, &TableUse, &TableUse))| {
        let askers =
            (Asker::new(table.catalog, name, Some(table))?, Asker::new(published.catalog, published_name, None)?);
        Ok(fault(survey, &askers.0, &askers.1)?.map(|finding| finding.label(table.span, "is written here")))
    };
    let answers: Vec<Result<_, Unanswered>> = publications.par_iter().map(ask).collect();
    for (((catalog, name), _), answer) in publications.into_iter().zip(answers) {
        match answer {
            Ok(Some(finding)) => findings.unpublished(catalog, name, finding),
            Ok(None) => {}
            Err(unanswered) => findings.unanswered(&unanswered, Some(name.to_string())),
        }
    }
}

/// The id of a table's latest snapshot, if it has any; or why there is no table.
fn latest(survey: &Survey, asker: &Asker) -> Result<Result<Option<i64>, String>, Unanswered> {
    match survey.find(asker.catalog, &asker.query)? {
        Lookup::Missing(reason) => Ok(Err(reason)),
        Lookup::Found(entry) => {
            let metadata = entry.metadata(survey.storage(asker.catalog)).map_err(|failure| (asker.catalog, failure))?;
            Ok(Ok(metadata.head(MAIN).map(|head| head.snapshot_id)))
        }
    }
}

/// IcebergCommitCallback gives each Iceberg snapshot the id of the Paimon snapshot that it shows.
fn fault(survey: &Survey, table: &Asker, published: &Asker) -> Result<Option<Finding>, Unanswered> {
    let (committed, shown) = (latest(survey, table), latest(survey, published));
    let Ok(Some(committed)) = committed? else { return Ok(None) };
    let is_current = |shown: &Result<Option<i64>, String>| shown.as_ref().is_ok_and(|id| *id >= Some(committed));
    if is_current(&shown?) {
        return Ok(None);
    }
    std::thread::sleep(GRACE);
    let shown = latest(survey, published)?;
    if is_current(&shown) {
        return Ok(None);
    }
    let (name, catalog) = (&table.query.name, survey.lake.catalog(published.catalog));
    let (state, label) = match shown {
        Err(reason) => (format!("is absent: {reason}"), "nothing is published".to_owned()),
        Ok(shown) => {
            let label = format!("shows snapshot {} of {committed}", shown.unwrap_or_default());
            ("is behind the table's latest snapshot".to_owned(), label)
        }
    };
    let message = format!(
        "The Paimon table `{name}` has commits, but its Iceberg publication `{}` in the {} {state}",
        published.query.name, catalog.store
    );
    let help = "Paimon publishes at each commit, if the table itself has `metadata.iceberg.storage` (a catalog's \
        `table-default` reaches new tables only) and every writer has the committer's jar. Check both, then commit again.";
    let finding = Finding::new(Rule::LiveTableMissing, message).help(help).tables([name.to_string()]);
    Ok(Some(finding.label(catalog.declared.span, label)))
}
