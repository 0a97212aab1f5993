//! Pairs the uses of one table name, and then the uses of one bare name under two namespaces.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::meeting::{Meeting, is_suspicious, lies_in};
use super::{Basis, Cause, Found, Split, Stack, can_run_together, is_for_another_environment};
use crate::engines;
use crate::model::{Access, Backend, Format, HOLE, JobId, Role, Severity, TableUse, UseId, Verdict};

/// A pattern with less literal text than this says nothing about which table is meant.
const MIN_PATTERN_LETTERS: usize = 3;

struct Tables<'a> {
    stack: &'a Stack<'a>,
    /// Each use's meetings with the uses that name the same table.
    as_writer: HashMap<UseId, Vec<Meeting>>,
    as_reader: HashMap<UseId, Vec<Meeting>>,
    /// Writes and definitions by their bare name in lower case, and those whose name has a hole.
    producers: BTreeMap<String, Vec<UseId>>,
    open_producers: Vec<UseId>,
    by_job: HashMap<JobId, Vec<UseId>>,
}

pub(super) fn link(stack: &Stack<'_>) -> Found {
    let uses = distinct_uses(stack);
    let tables = Tables::new(stack, &uses);
    let mut found = Found::default();
    for &id in &uses {
        match stack.lake.table_use(id).access {
            Access::Read | Access::Maintain => tables.judge_reader(id, &mut found),
            Access::Write => tables.judge_writer(id, &mut found),
            _ => {}
        }
    }
    found
}

/// The first of each job's equal uses.
fn distinct_uses(stack: &Stack<'_>) -> Vec<UseId> {
    let mut seen = HashSet::new();
    let is_first = |&id: &UseId| {
        let used = stack.lake.table_use(id);
        let text = |value: &Option<crate::model::Value>| value.as_ref().map(|value| value.masked().to_owned());
        seen.insert((
            used.job,
            used.catalog,
            used.table.masked(),
            std::mem::discriminant(&used.access),
            text(&used.branch),
            text(&used.catalog_ref),
            used.is_certain,
        ))
    };
    stack.uses.iter().copied().filter(is_first).collect()
}

fn bare_name(used: &TableUse) -> Option<String> {
    used.table.name.known().map(str::to_lowercase)
}

fn produces(used: &TableUse) -> bool {
    matches!(used.access, Access::Write | Access::Create | Access::Register { .. })
}

fn is_pointed(pattern: &str) -> bool {
    pattern.chars().filter(|&c| c != HOLE && c.is_alphanumeric()).count() >= MIN_PATTERN_LETTERS
}

impl<'a> Tables<'a> {
    fn new(stack: &'a Stack<'a>, uses: &[UseId]) -> Self {
        let (as_writer, as_reader, producers, open_producers, by_job) = Default::default();
        let mut tables = Self { stack, as_writer, as_reader, producers, open_producers, by_job };
        for &id in uses {
            let used = tables.used(id);
            tables.by_job.entry(used.job).or_default().push(id);
            match bare_name(used) {
                Some(name) if produces(used) => tables.producers.entry(name).or_default().push(id),
                None if produces(used) => tables.open_producers.push(id),
                _ => {}
            }
        }
        for &reader in
            uses.iter().filter(|&&id| matches!(stack.lake.table_use(id).access, Access::Read | Access::Maintain))
        {
            let writers: Vec<UseId> =
                tables.namesakes(reader).filter(|&writer| stack.name_the_same_table(writer, reader)).collect();
            for writer in writers {
                let meeting = stack.meet(writer, reader);
                tables.as_writer.entry(writer).or_default().push(meeting.clone());
                tables.as_reader.entry(reader).or_default().push(meeting);
            }
        }
        tables
    }

    fn used(&self, id: UseId) -> &'a TableUse {
        self.stack.lake.table_use(id)
    }

    /// The writes and definitions that can run with a use, and may have its bare name.
    fn namesakes(&self, id: UseId) -> impl Iterator<Item = UseId> {
        let used = self.used(id);
        let named: Vec<&Vec<UseId>> = match bare_name(used) {
            Some(name) => self.producers.get(&name).into_iter().collect(),
            None => self.producers.values().collect(),
        };
        named.into_iter().flatten().chain(&self.open_producers).copied().filter(move |&other| {
            other != id
                && can_run_together(self.stack.catalog_of(other), self.stack.catalog_of(id))
                && self.used(other).conditions.compatible_with(&used.conditions)
        })
    }

    fn meetings_of_reader(&self, reader: UseId) -> &[Meeting] {
        self.as_reader.get(&reader).map_or(&[], Vec::as_slice)
    }

    /// One statement can write through several addresses: each branch of an `if`, and each publication.
    fn meetings_of_writer(&self, writer: UseId) -> impl Iterator<Item = &Meeting> {
        let used = self.used(writer);
        let is_same_write = move |other: &TableUse| {
            other.span == used.span && other.access == used.access && other.table.name == used.table.name
        };
        let format = self.stack.catalog_of(writer).declared.format;
        let addresses = self.by_job[&used.job].iter().filter(move |&&other| {
            let (theirs, ours) = (self.stack.catalog_of(other), self.stack.catalog_of(writer));
            is_same_write(self.used(other))
                && theirs.declared.format == format
                && theirs.environment == ours.environment
        });
        addresses.filter_map(|address| self.as_writer.get(address)).flatten()
    }

    fn is_within_job(&self, meeting: &Meeting) -> bool {
        self.used(meeting.writer).job == self.used(meeting.reader).job
    }

    /// Whether a read is of rows that its own job writes.
    fn reads_own_write(&self, reader: UseId) -> bool {
        let is_own = |meeting: &Meeting| {
            self.is_within_job(meeting)
                && meeting.stores.verdict != Verdict::Different
                && meeting.cause != Cause::Format
                && self.used(meeting.writer).access == Access::Write
        };
        self.meetings_of_reader(reader).iter().any(is_own)
    }

    /// Whether a read can be held against a writer: it is certain, and it is not the source of a copy.
    fn is_firm_reader(&self, reader: UseId) -> bool {
        let is_copied = |meeting: &Meeting| {
            self.is_within_job(meeting)
                && reader < meeting.writer
                && self.stack.catalog_of(meeting.writer).declared.role != Role::Publication
                && self.used(meeting.writer).access == Access::Write
        };
        let used = self.used(reader);
        used.is_certain
            && used.table.is_known()
            && !self.reads_own_write(reader)
            && !self.meetings_of_reader(reader).iter().any(is_copied)
    }

    fn is_firm_writer(&self, writer: UseId) -> bool {
        let used = self.used(writer);
        used.is_certain
            && (used.table.is_known() || used.table.namespace.first().is_some_and(|level| level.known().is_some()))
    }

    /// Whether a meeting that is not `Same` shows a mistake, and not two tables that happen to share a name.
    fn is_evidence(&self, meeting: &Meeting) -> bool {
        let (writer, reader) = (self.stack.catalog_of(meeting.writer), self.stack.catalog_of(meeting.reader));
        let has_readers = || self.meetings_of_writer(meeting.writer).any(|other| other.verdict != Verdict::Different);
        self.is_firm_writer(meeting.writer)
            && self.is_firm_reader(meeting.reader)
            && match meeting.cause {
                Cause::RawFiles => lies_in(reader, writer) && writer.declared.role != Role::Foreign,
                // A server's Hive connector on another metastore has tables of its own.
                Cause::ForeignCatalog => {
                    let foreign = if writer.declared.role == Role::Foreign { writer } else { reader };
                    self.used(meeting.writer).table.is_known()
                        && !(engines::is_server(foreign.declared.engine)
                            && meeting.stores.verdict == Verdict::Different)
                }
                Cause::Format if writer.declared.format == Format::Iceberg => {
                    writer.declared.role != Role::Publication && !has_readers()
                }
                Cause::Format => self.used(meeting.writer).table.is_known(),
                _ => true,
            }
    }

    fn judge_reader(&self, reader: UseId, found: &mut Found) {
        let (stack, meetings) = (self.stack, self.meetings_of_reader(reader));
        let catalog = stack.catalog_of(reader);
        if self.reads_own_write(reader) {
            found.self_contained.insert(self.used(reader).catalog);
            return;
        }
        let is_lakehouse = !matches!(catalog.declared.role, Role::Foreign | Role::RawFiles);
        let best = meetings.iter().map(|meeting| meeting.verdict).max();
        let writes = |meeting: &&Meeting| self.used(meeting.writer).access == Access::Write;
        if best == Some(Verdict::Same) && is_lakehouse {
            let met = meetings.iter().filter(writes).filter(|meeting| meeting.verdict == Verdict::Same);
            // A use that could be of any table shows only that the catalogs agree, which is paired by catalog.
            let is_pointed = |meeting: &&Meeting| {
                [meeting.writer, meeting.reader].iter().all(|&id| is_pointed(&self.used(id).table.masked()))
            };
            found.pairs.extend(met.filter(is_pointed).map(|meeting| stack.pair(meeting)));
        }
        let firm: Vec<&Meeting> =
            meetings.iter().filter(|meeting| Some(meeting.verdict) == best && self.is_evidence(meeting)).collect();
        let is_excused = |meeting: &&Meeting| {
            let partners = self.meetings_of_writer(meeting.writer).filter(|other| other.verdict != Verdict::Different);
            // Of the branches of a program, one that reaches the table is enough.
            let mut by_branch = partners.map(|other| other.reader).peekable();
            let partners: Vec<UseId> = by_branch.by_ref().collect();
            partners.iter().any(|&other| self.is_alternative(other, reader))
                || is_for_another_environment(
                    catalog,
                    stack.catalog_of(meeting.writer),
                    partners.iter().map(|&other| stack.catalog_of(other).environment),
                )
        };
        if best != Some(Verdict::Same) && !firm.iter().any(is_excused) {
            self.report(&firm, found);
        }
        let has_writer = meetings.iter().filter(writes).any(|meeting| {
            self.is_firm_writer(meeting.writer)
                || meeting.verdict != Verdict::Different && self.used(meeting.writer).table.name.known().is_some()
        });
        if !has_writer && is_lakehouse && self.is_firm_reader(reader) && catalog.declared.backend != Backend::Path {
            self.look_under_other_namespaces(reader, found);
        }
    }

    /// Whether two uses are the same line under different branches of its program.
    fn is_alternative(&self, ours: UseId, theirs: UseId) -> bool {
        let (ours, theirs) = (self.used(ours), self.used(theirs));
        ours.span == theirs.span && !ours.conditions.compatible_with(&theirs.conditions)
    }

    fn judge_writer(&self, writer: UseId, found: &mut Found) {
        let stack = self.stack;
        let catalog = stack.catalog_of(writer);
        let meetings: Vec<&Meeting> = self.meetings_of_writer(writer).collect();
        let is_own = |meeting: &&Meeting| self.is_within_job(meeting) && meeting.stores.verdict != Verdict::Different;
        let (own, others): (Vec<&Meeting>, Vec<_>) = meetings.into_iter().partition(is_own);
        let others: Vec<&Meeting> = others
            .into_iter()
            .filter(|meeting| !self.reads_own_write(meeting.reader) || meeting.verdict == Verdict::Same)
            .collect();
        let best = others.iter().map(|meeting| meeting.verdict).max();
        if best == Some(Verdict::Same) || !self.is_firm_writer(writer) || catalog.declared.role == Role::Foreign {
            return;
        }
        // Another format's table, or a plain Hive one, is judged from the reader's side alone.
        let counts =
            |meeting: &&Meeting| !matches!(meeting.cause, Cause::Format | Cause::ForeignCatalog | Cause::RawFiles);
        let firm: Vec<&Meeting> = others
            .iter()
            .copied()
            .filter(counts)
            .filter(|meeting| Some(meeting.verdict) == best && self.is_evidence(meeting))
            .collect();
        let is_excused = |meeting: &&Meeting| {
            let partners =
                || self.meetings_of_reader(meeting.reader).iter().filter(|other| other.verdict != Verdict::Different);
            // A registration is the cause, and has a rule of its own.
            partners().any(|other| matches!(self.used(other.writer).access, Access::Register { .. }))
                || is_for_another_environment(
                    catalog,
                    stack.catalog_of(meeting.reader),
                    partners().map(|other| stack.catalog_of(other.writer).environment),
                )
        };
        if !own.is_empty() || firm.iter().any(is_excused) {
            return;
        }
        self.report(&firm, found);
        if firm.is_empty() && best != Some(Verdict::Unknown) && self.used(writer).table.is_known() {
            self.compare_with_other_producers(writer, found);
        }
    }

    /// Reports the meetings of a use that has no better one.
    fn report(&self, meetings: &[&Meeting], found: &mut Found) {
        // A table in the reader's own format is the nearer miss.
        let has_same_format = meetings.iter().any(|meeting| meeting.cause != Cause::Format);
        let has_writes = meetings.iter().any(|meeting| self.used(meeting.writer).access == Access::Write);
        for meeting in meetings {
            let is_write = self.used(meeting.writer).access == Access::Write;
            if has_same_format && meeting.cause == Cause::Format || has_writes && !is_write {
                continue;
            }
            let pair = self.stack.pair(meeting);
            if meeting.verdict == Verdict::Different || is_suspicious(&meeting.stores) {
                found.splits.push(Split::new(pair, meeting.cause.clone(), Basis::Table, Severity::Error));
            } else {
                found.pairs.push(pair);
            }
        }
    }

    /// With no reader, a write is still expected to reach the table that is defined, or that others write.
    fn compare_with_other_producers(&self, writer: UseId, found: &mut Found) {
        let stack = self.stack;
        let is_comparable = |&other: &UseId| {
            let declared = &stack.catalog_of(other).declared;
            self.used(other).is_certain
                && self.used(other).table.is_known()
                && declared.role != Role::Foreign
                && declared.format == stack.catalog_of(writer).declared.format
                && stack.name_the_same_table(writer, other)
        };
        let others: Vec<Meeting> =
            self.namesakes(writer).filter(is_comparable).map(|other| stack.meet(writer, other)).collect();
        let defines = |meeting: &&Meeting| self.used(meeting.reader).access != Access::Write;
        let is_defined = others.iter().filter(defines).any(|meeting| meeting.stores.verdict != Verdict::Different);
        for meeting in
            others.iter().filter(|meeting| meeting.stores.verdict == Verdict::Different && !self.is_within_job(meeting))
        {
            let (ours, theirs) = (stack.catalog_of(writer), stack.catalog_of(meeting.reader));
            let job_writes = self.by_job[&self.used(meeting.reader).job].iter().any(|&id| {
                self.used(id).access == Access::Write
                    && self.used(id).table.name.is(self.used(writer).table.name.masked())
            });
            let (basis, severity) = match defines(&meeting) {
                true if !is_defined && !job_writes => (Basis::Definition, Severity::Error),
                false if ours.environment == theirs.environment => (Basis::TwoWriters, Severity::Warning),
                _ => continue,
            };
            found.splits.push(Split::new(stack.pair(meeting), Cause::Store, basis, severity));
        }
    }

    /// A read that nothing writes, beside a write of the same bare name in a store that is not different.
    fn look_under_other_namespaces(&self, reader: UseId, found: &mut Found) {
        let (stack, read) = (self.stack, self.used(reader));
        let own = self.meetings_of_reader(reader);
        let may_be_written = own
            .iter()
            .any(|meeting| meeting.verdict != Verdict::Different && self.used(meeting.writer).access == Access::Write);
        let is_defined = own
            .iter()
            .any(|meeting| meeting.verdict != Verdict::Different && self.used(meeting.writer).access != Access::Write);
        for writer in self.namesakes(reader) {
            let (written, catalog) = (self.used(writer), stack.catalog_of(writer));
            let bare = crate::model::TableName { namespace: Vec::new(), name: written.table.name.clone() };
            let is_rival = written.access == Access::Write
                && self.is_firm_writer(writer)
                && is_pointed(bare.name.masked())
                && bare.could_be(read.table.name.masked())
                && catalog.declared.format == stack.catalog_of(reader).declared.format
                && catalog.declared.role != Role::Foreign
                && catalog.declared.backend != Backend::Path;
            // A job that reads one layer and writes the next uses both names on purpose.
            let is_next_layer = || {
                self.by_job[&written.job].iter().any(|&id| {
                    self.used(id).access == Access::Read
                        && self.used(id).table.could_be(&read.table.masked())
                        && is_pointed(self.used(id).table.name.masked())
                })
            };
            if !is_rival || is_next_layer() {
                continue;
            }
            let stores = stack.compare_places(writer, reader);
            let has_reader = self.meetings_of_writer(writer).any(|meeting| {
                meeting.verdict != Verdict::Different && is_pointed(self.used(meeting.reader).table.name.masked())
            });
            if stores.verdict == Verdict::Different || has_reader && (is_defined || may_be_written) {
                continue;
            }
            let verdict = if may_be_written { Verdict::Unknown } else { Verdict::Different };
            let pair = stack.pair(&Meeting { writer, reader, stores, verdict, cause: Cause::Namespace });
            let rests_on_default =
                [written, read].iter().flat_map(|used| &used.table.namespace).any(|level| level.rests_on_fallback());
            let severity = if has_reader || rests_on_default { Severity::Warning } else { Severity::Error };
            match verdict {
                Verdict::Different => found.splits.push(Split::new(pair, Cause::Namespace, Basis::Table, severity)),
                _ => found.pairs.push(pair),
            }
        }
    }
}
