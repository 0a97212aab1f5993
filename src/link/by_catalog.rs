//! Pairs a writer with the other engines' catalogs, which needs no query.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::index::StoreIndex;
use super::meeting::is_suspicious;
use super::{Basis, Cause, Found, Split, Stack, can_run_together, is_for_another_environment, pair_of_catalogs};
use crate::engines;
use crate::model::{Access, Backend, Catalog, CatalogId, Comparison, Role, Severity, Side, UseId, Verdict};

struct Catalogs<'a> {
    stack: &'a Stack<'a>,
    /// The writes and definitions that go through each catalog.
    writers: BTreeMap<CatalogId, Vec<UseId>>,
    /// Catalogs through which someone can query.
    readers: Vec<CatalogId>,
    /// For each writer, the readers whose store is not different. A writer's own engine is among them.
    reached: HashMap<CatalogId, Vec<(CatalogId, Comparison)>>,
    /// The same, by reader.
    fed_by: HashMap<CatalogId, Vec<CatalogId>>,
}

pub(super) fn link(stack: &Stack<'_>, found: &mut Found) {
    let catalogs = Catalogs::new(stack, found);
    let mut reported: HashSet<CatalogId> =
        (found.splits.iter().filter(|split| split.pair.stores.verdict != Verdict::Same))
            .flat_map(|split| [split.pair.writer.catalog, split.pair.reader.catalog])
            .collect();
    let by_table = reported.clone();
    for (&writer, uses) in &catalogs.writers {
        if uses.iter().any(|&id| stack.lake.table_use(id).is_certain) {
            catalogs.judge_writer(writer, by_table.contains(&writer), found);
        }
    }
    reported.extend(found.splits.iter().flat_map(|split| [split.pair.writer.catalog, split.pair.reader.catalog]));
    catalogs.judge_engines(&reported, found);
}

impl<'a> Catalogs<'a> {
    fn new(stack: &'a Stack<'a>, found: &Found) -> Self {
        let lake = stack.lake;
        let is_catalog = |id: CatalogId| {
            let declared = &lake.catalog(id).declared;
            declared.backend != Backend::Path && !matches!(declared.role, Role::Foreign | Role::RawFiles)
        };
        let (mut writers, mut used): (BTreeMap<_, Vec<_>>, _) = (BTreeMap::new(), HashSet::new());
        for &id in stack.uses.iter().filter(|&&id| is_catalog(lake.table_use(id).catalog)) {
            let table = lake.table_use(id);
            used.extend(table.is_certain.then_some(table.catalog));
            if matches!(table.access, Access::Write | Access::Create) {
                writers.entry(table.catalog).or_default().push(id);
            }
        }
        // A session catalog is often declared only because the quick-start guide does.
        let engines_with_named: HashSet<_> = stack
            .catalogs
            .iter()
            .map(|&id| &lake.catalog(id).declared)
            .filter(|declared| declared.role == Role::Named)
            .map(|declared| declared.engine)
            .collect();
        let can_read = |&id: &CatalogId| {
            let declared = &lake.catalog(id).declared;
            let is_meant = match declared.role {
                Role::Named => true,
                Role::Session => used.contains(&id) || !engines_with_named.contains(&declared.engine),
                _ => false,
            };
            is_catalog(id) && is_meant && !engines::only_writes(declared.engine)
        };
        let readers: Vec<CatalogId> = stack.catalogs.iter().copied().filter(can_read).collect();
        let index = StoreIndex::new(lake, &readers);
        let mut catalogs = Self { stack, writers, readers, reached: HashMap::new(), fed_by: HashMap::new() };
        for &writer in catalogs.writers.keys() {
            let candidates = index.candidates(lake.catalog(writer)).into_iter();
            let compared = candidates.filter_map(|reader| Some((reader, catalogs.compare(writer, reader)?)));
            catalogs
                .reached
                .insert(writer, compared.filter(|(_, stores)| stores.verdict != Verdict::Different).collect());
        }
        // Two catalogs that differ can still meet on a table, as when a warehouse holds one more level of the name.
        for pair in found.pairs.iter().filter(|pair| pair.verdict == Verdict::Same) {
            let reached = catalogs.reached.entry(pair.writer.catalog).or_default();
            if reached.iter().all(|(reader, _)| *reader != pair.reader.catalog) {
                reached.push((pair.reader.catalog, Comparison::SAME));
            }
        }
        for (writer, reached) in &catalogs.reached {
            reached.iter().for_each(|(reader, _)| catalogs.fed_by.entry(*reader).or_default().push(*writer));
        }
        catalogs
    }

    fn catalog(&self, id: CatalogId) -> &'a Catalog {
        self.stack.lake.catalog(id)
    }

    /// `None` when the two never meet on purpose: other formats, environments or branches.
    fn compare(&self, writer: CatalogId, reader: CatalogId) -> Option<Comparison> {
        let (ours, theirs) = (self.catalog(writer), self.catalog(reader));
        if ours.declared.format != theirs.declared.format || !can_run_together(ours, theirs) {
            return None;
        }
        let store =
            ours.directories.as_ref().filter(|_| theirs.declared.backend.is_path_based()).unwrap_or(&ours.store);
        Some(if ours.declared == theirs.declared {
            Comparison::SAME
        } else {
            self.stack.allow_for_merges(store.compare(&theirs.store))
        })
    }

    fn are_one_engine(&self, a: CatalogId, b: CatalogId) -> bool {
        self.catalog(a).declared.engine == self.catalog(b).declared.engine
    }

    fn side(&self, writer: CatalogId) -> Side {
        Side { catalog: writer, uses: self.writers.get(&writer).cloned().unwrap_or_default() }
    }

    fn feeders(&self, reader: CatalogId) -> &[CatalogId] {
        self.fed_by.get(&reader).map_or(&[], Vec::as_slice)
    }

    fn judge_writer(&self, writer: CatalogId, is_reported: bool, found: &mut Found) {
        let reached: Vec<_> =
            self.reached[&writer].iter().filter(|(reader, _)| !self.are_one_engine(writer, *reader)).collect();
        let agreeing: HashSet<_> = reached
            .iter()
            .filter(|(_, stores)| stores.verdict == Verdict::Same)
            .map(|(reader, _)| self.catalog(*reader).declared.engine)
            .collect();
        for (reader, stores) in &reached {
            let pair = pair_of_catalogs(self.side(writer), *reader, stores.clone());
            let is_spare =
                stores.verdict == Verdict::Unknown && agreeing.contains(&self.catalog(*reader).declared.engine);
            let has_own_writer = || {
                self.feeders(*reader)
                    .iter()
                    .any(|&other| self.compare(other, *reader).is_some_and(|stores| stores.verdict == Verdict::Same))
            };
            if is_suspicious(stores) && !is_spare && (agreeing.is_empty() || !has_own_writer()) {
                found.splits.push(Split::new(pair, Cause::Store, Basis::Catalog, Severity::Warning));
            } else if !is_spare {
                found.pairs.push(pair);
            }
        }
        if !reached.is_empty() || is_reported || self.has_agreeing_alternative(writer) {
            return;
        }
        let ours = self.catalog(writer);
        let rivals = self.readers.iter().copied().filter(|&reader| !self.are_one_engine(writer, reader));
        let rivals = rivals.filter(|&reader| {
            !is_for_another_environment(
                ours,
                self.catalog(reader),
                self.feeders(reader).iter().map(|&other| self.catalog(other).environment),
            )
        });
        let graded = rivals.filter_map(|reader| {
            let stores = self.compare(writer, reader)?;
            let is_near_miss = stores.difference.as_ref().is_some_and(|difference| difference.is_only_one);
            let is_unfed = self.feeders(reader).is_empty();
            // A sink exists only for others to read, so a query engine's own scratch tables do not excuse it.
            let is_only_outlet = engines::only_writes(ours.declared.engine)
                && self.feeders(reader).iter().all(|&other| self.are_one_engine(other, reader));
            let severity = match () {
                () if is_unfed && !found.self_contained.contains(&writer) || is_only_outlet => Severity::Error,
                () if is_unfed || is_near_miss => Severity::Warning,
                () => return None,
            };
            Some(((severity, is_near_miss, self.stack.nearness(ours, self.catalog(reader)), Reverse(reader)), stores))
        });
        if let Some(((severity, .., Reverse(reader)), stores)) = graded.max_by_key(|(grade, _)| *grade) {
            found.splits.push(Split::new(
                pair_of_catalogs(self.side(writer), reader, stores),
                Cause::Store,
                Basis::Catalog,
                severity,
            ));
        }
    }

    /// Whether another branch of the same program reaches a reader.
    fn has_agreeing_alternative(&self, writer: CatalogId) -> bool {
        let conditions = &self.catalog(writer).declared.conditions;
        !conditions.is_empty()
            && self.reached.iter().any(|(&other, reached)| {
                !self.catalog(other).declared.conditions.compatible_with(conditions)
                    && reached.iter().any(|(reader, _)| !self.are_one_engine(other, *reader))
            })
    }

    /// An engine none of whose catalogs reaches a written store has nothing to read, however well the others agree.
    fn judge_engines(&self, reported: &HashSet<CatalogId>, found: &mut Found) {
        let group = |id: CatalogId| {
            (self.catalog(id).declared.engine, self.catalog(id).declared.format, self.catalog(id).environment)
        };
        let served: HashSet<_> = self
            .readers
            .iter()
            .filter(|&&id| !self.feeders(id).is_empty() || reported.contains(&id))
            .map(|&id| group(id))
            .collect();
        let mut starved: BTreeMap<_, Vec<CatalogId>> = BTreeMap::new();
        for &reader in &self.readers {
            let (engine, format, environment) = group(reader);
            if !served.contains(&(engine, format, environment)) && !served.contains(&(engine, format, None)) {
                starved.entry(group(reader)).or_default().push(reader);
            }
        }
        for readers in starved.values() {
            let writers =
                self.writers.iter().filter(|(_, uses)| uses.iter().any(|&id| self.stack.lake.table_use(id).is_certain));
            let options = writers.flat_map(|(&writer, _)| readers.iter().map(move |&reader| (writer, reader)));
            let graded = options.filter(|&(writer, reader)| !self.are_one_engine(writer, reader)).filter_map(
                |(writer, reader)| {
                    let (ours, theirs) = (self.catalog(writer), self.catalog(reader));
                    let partners = self.reached[&writer].iter().map(|(other, _)| self.catalog(*other).environment);
                    let stores =
                        self.compare(writer, reader).filter(|_| !is_for_another_environment(theirs, ours, partners))?;
                    let is_near_miss = stores.difference.as_ref().is_some_and(|difference| difference.is_only_one);
                    // A program that nothing deploys and that names no table may be a scratch file.
                    let is_meant = theirs.is_deployed || engines::is_server(theirs.declared.engine);
                    (is_meant || is_near_miss).then(|| {
                        ((is_meant, is_near_miss, self.stack.nearness(ours, theirs), Reverse((writer, reader))), stores)
                    })
                },
            );
            if let Some(((is_meant, is_near_miss, _, Reverse((writer, reader))), stores)) =
                graded.max_by_key(|(grade, _)| *grade)
            {
                let severity = if is_meant && is_near_miss { Severity::Error } else { Severity::Warning };
                found.splits.push(Split::new(
                    pair_of_catalogs(self.side(writer), reader, stores),
                    Cause::Store,
                    Basis::Catalog,
                    severity,
                ));
            }
        }
    }
}
