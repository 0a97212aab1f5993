//! Pairs a writer with the other engines' catalogs, which needs no query.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashSet;

use super::meeting::is_suspicious;
use super::reach::{Reach, Supply};
use super::{Basis, Cause, Found, Split, is_for_another_environment};
use crate::engines;
use crate::model::{Backend, Catalog, CatalogId, Comparison, Field, Pair, Severity, Side, Verdict};

pub(super) fn link(reach: &Reach<'_>, found: &mut Found) {
    let reported = |found: &Found| -> HashSet<CatalogId> {
        let apart = found.splits.iter().filter(|split| split.pair.stores.verdict != Verdict::Same);
        // A side that goes by path is a cause of its own, and says nothing about the catalog on the other side.
        let sides = apart.map(|split| [split.pair.writer.catalog, split.pair.reader.catalog]);
        sides
            .filter(|sides| sides.iter().all(|&id| reach.catalog(id).declared.backend != Backend::Path))
            .flatten()
            .collect()
    };
    let by_table = reported(found);
    for writer in reach.certain_writers() {
        pair_with_readers(reach, writer, found);
        if !by_table.contains(&writer) {
            found.splits.extend(stranded_writer(reach, writer, found.self_contained.contains(&writer)));
        }
    }
    found.splits.extend(starved_readers(reach, &reported(found)));
    if reach.certain_writers().next().is_none() {
        reach.writers().for_each(|writer| pair_with_readers(reach, writer, found));
        found.splits.extend(idle_near_miss(reach));
    }
}

/// With no write in sight, as when the job is a jar from elsewhere, a processing engine's catalog is still meant to
/// be one that the query servers reach.
fn idle_near_miss(reach: &Reach<'_>) -> Option<Split> {
    let (servers, jobs): (Vec<_>, Vec<_>) =
        reach.readers().partition(|&id| engines::is_server(reach.catalog(id).declared.engine));
    let mut miss = None;
    for (job, server) in jobs.iter().flat_map(|&job| servers.iter().map(move |&server| (job, server))) {
        match reach.compare(job, server) {
            Some(stores) if stores.verdict != Verdict::Different => return None,
            Some(stores) if miss.is_none() && is_near_miss(reach.catalog(job), reach.catalog(server), &stores) => {
                miss = Some(split(reach, job, server, stores, Severity::Warning));
            }
            _ => {}
        }
    }
    miss
}

fn pair(reach: &Reach<'_>, writer: CatalogId, reader: CatalogId, stores: Comparison) -> Pair {
    let writer = Side { catalog: writer, uses: reach.writes_through(writer).to_vec() };
    Pair { writer, reader: Side { catalog: reader, uses: Vec::new() }, verdict: stores.verdict, stores }
}

fn split(reach: &Reach<'_>, writer: CatalogId, reader: CatalogId, stores: Comparison, severity: Severity) -> Split {
    Split::new(pair(reach, writer, reader, stores), Cause::Store, Basis::Catalog, severity)
}

fn pair_with_readers(reach: &Reach<'_>, writer: CatalogId, found: &mut Found) {
    let engine = |id: CatalogId| reach.catalog(id).declared.engine;
    let reached = reach.readers_reached(writer);
    let agreeing: HashSet<_> =
        reached.iter().filter(|(_, stores)| stores.verdict == Verdict::Same).map(|(id, _)| engine(*id)).collect();
    for (reader, stores) in reached {
        if stores.verdict == Verdict::Unknown && agreeing.contains(&engine(*reader)) {
            continue;
        }
        if is_suspicious(stores) && (agreeing.is_empty() || reach.supply(*reader) < Supply::Own) {
            found.splits.push(split(reach, writer, *reader, stores.clone(), Severity::Warning));
        } else {
            found.pairs.push(pair(reach, writer, *reader, stores.clone()));
        }
    }
}

/// A writer that no other engine is known to reach, against the catalog that was most likely meant to.
fn stranded_writer(reach: &Reach<'_>, writer: CatalogId, is_self_contained: bool) -> Option<Split> {
    let ours = reach.catalog(writer);
    let best = reach.readers_reached(writer).iter().map(|(_, stores)| stores.verdict).max();
    if best == Some(Verdict::Same) || reach.has_agreeing_alternative(writer) {
        return None;
    }
    let grade = |reader: CatalogId| {
        let theirs = reach.catalog(reader);
        if ours.declared.engine == theirs.declared.engine
            || is_for_another_environment(ours, theirs, reach.partner_environments(reader))
        {
            return None;
        }
        let stores = reach.compare(writer, reader).filter(|stores| stores.verdict == Verdict::Different)?;
        let (is_near, supply) = (is_near_miss(ours, theirs, &stores), reach.supply(reader));
        // A sink exists only for others to read, so a query engine's own scratch tables do not excuse it.
        let is_starved =
            supply == Supply::Nothing || supply <= Supply::Own && engines::only_writes(ours.declared.engine);
        let severity = match (best, is_starved, is_self_contained) {
            (None, true, false) => Severity::Error,
            (None, true, true) => Severity::Warning,
            (None, false, false) if is_near && supply != Supply::Registered => Severity::Warning,
            (Some(_), _, false) if is_near && supply <= Supply::Possible => Severity::Warning,
            _ => return None,
        };
        Some(((severity, is_near, reach.nearness(writer, reader), Reverse(reader)), stores))
    };
    let ((severity, .., Reverse(reader)), stores) =
        reach.readers().filter_map(grade).max_by_key(|(grade, _)| *grade)?;
    Some(split(reach, writer, reader, stores, severity))
}

/// Readers that reach no written store, however well the other engines agree. A spare catalog beside a matching one
/// is fine, unless a program opens it to read tables whose names we cannot pair.
fn starved_readers(reach: &Reach<'_>, reported: &HashSet<CatalogId>) -> Vec<Split> {
    let group = |id: CatalogId| {
        let catalog = reach.catalog(id);
        (catalog.declared.engine, catalog.declared.format, catalog.environment)
    };
    let is_served = |id: CatalogId| reach.supply(id) > Supply::Nothing || reported.contains(&id);
    let served: HashSet<_> = reach.readers().filter(|&id| is_served(id)).map(group).collect();
    let mut starved: BTreeMap<_, Vec<CatalogId>> = BTreeMap::new();
    for reader in reach.readers().filter(|&id| !is_served(id)) {
        let (engine, format, environment) = group(reader);
        let is_spare = [environment, None].iter().any(|&other| served.contains(&(engine, format, other)));
        if !is_spare || reach.reads_unnamed_tables(reader) {
            starved.entry((group(reader), is_spare.then_some(reader))).or_default().push(reader);
        }
    }
    let grade = |writer: CatalogId, reader: CatalogId, is_spare: bool| {
        let (ours, theirs) = (reach.catalog(writer), reach.catalog(reader));
        let partners = reach.readers_reached(writer).iter().map(|(other, _)| reach.catalog(*other).environment);
        if ours.declared.engine == theirs.declared.engine || is_for_another_environment(theirs, ours, partners) {
            return None;
        }
        let stores = reach.compare(writer, reader)?;
        // A program that nothing deploys may be a scratch file.
        let is_meant = !is_spare && (theirs.is_deployed || engines::is_server(theirs.declared.engine));
        let is_near = is_near_miss(ours, theirs, &stores);
        let severity = if is_meant && is_near { Severity::Error } else { Severity::Warning };
        (is_meant || is_near)
            .then(|| ((severity, is_near, reach.nearness(writer, reader), Reverse((writer, reader))), stores))
    };
    let nearest_miss = |((_, spare), readers): (&(_, Option<CatalogId>), &Vec<CatalogId>)| {
        let options = reach.certain_writers().flat_map(|writer| readers.iter().map(move |&reader| (writer, reader)));
        let graded = options.filter_map(|(writer, reader)| grade(writer, reader, spare.is_some()));
        let ((severity, .., Reverse((writer, reader))), stores) = graded.max_by_key(|(grade, _)| *grade)?;
        Some(split(reach, writer, reader, stores, severity))
    };
    starved.iter().filter_map(nearest_miss).collect()
}

/// Whether two catalogs differ in one identity field, or in their backend while they share an address or warehouse.
fn is_near_miss(ours: &Catalog, theirs: &Catalog, stores: &Comparison) -> bool {
    let shares = |field| {
        let text = |catalog: &Catalog| {
            let value = catalog.declared.value(field)?.known()?;
            Some(value.rsplit("://").next()?.trim_end_matches('/').to_owned())
        };
        text(ours).is_some_and(|ours| Some(ours) == text(theirs))
    };
    stores.difference.as_ref().is_some_and(|difference| {
        difference.is_only_one || difference.field == Field::Backend && (shares(Field::Uri) || shares(Field::Warehouse))
    })
}
