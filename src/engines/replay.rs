//! Plays one job's events through the engines, in order.

use std::collections::btree_map::{BTreeMap, Entry};

use super::clients::{self, Connection};
use super::java::{self, Handles};
use super::registry::{self, DOCUMENT_READERS, SQL_ENGINES};
use super::run::{Fact, Outcome, Run};
use super::sql::{self, SqlEngine};
use super::{Launch, Shared, Surroundings, athena, flink, mpp, paimon_api, pyiceberg, spark};
use crate::eval::{Event, EventKind};
use crate::model::{Call, Data, Engine, Value};
use crate::syntax::sql::{Statement, StatementKind, looks_like_sql, parse};

pub fn replay(events: &[Event], launch: Option<&Launch>, around: &dyn Surroundings) -> Outcome {
    let mut run = Run::new(around);
    let mut job = Job { launch, last_engine: launch.and_then(|launch| launch.engine), ..Job::default() };
    if job.last_engine == Some(Engine::Spark) {
        job.session(&run, Engine::Spark);
        launch.into_iter().for_each(|launch| spark::check_launch(&mut run, launch));
    }
    launch.into_iter().for_each(|launch| flink::run_action(&mut run, launch));
    for event in events {
        run.conditions = event.conditions.clone();
        match &event.kind {
            EventKind::Sql { script, magic } => {
                let named = magic.as_deref().and_then(registry::engine_named_in);
                job.sql(&mut run, &script.statements, named.or(launch.and_then(|launch| launch.engine)), true);
            }
            EventKind::Call(call) => job.call(&mut run, call),
            EventKind::Command(command) if merges_nessie_ref(&command.words) => run.fact(Fact::Merges { from: None }),
            EventKind::Settings(_) | EventKind::Command(_) => {}
        }
    }
    run.conditions = Default::default();
    job.finish(&mut run);
    flink::note_stream_program(&mut run, events);
    // Documents come last, so that a dict which a session has used is not taken for another session's settings.
    for event in events {
        if let EventKind::Settings(document) = &event.kind
            && spark::launches_in(document).is_empty()
        {
            run.conditions = event.conditions.clone();
            DOCUMENT_READERS.iter().for_each(|read| read(&mut run, document));
        }
    }
    run.outcome
}

/// The sessions and objects of one job.
#[derive(Default)]
struct Job<'a> {
    launch: Option<&'a Launch>,
    spark: Option<spark::Session>,
    flink: Option<flink::Session>,
    others: BTreeMap<Engine, Box<dyn SqlEngine>>,
    /// By the call that opened them; `None` leads to no lakehouse engine.
    connections: BTreeMap<usize, Option<Box<dyn SqlEngine>>>,
    handles: Handles,
    /// The engine of the latest SQL, which SQL with no evidence of its own follows.
    last_engine: Option<Engine>,
}

impl Job<'_> {
    fn session(&mut self, run: &Run<'_>, engine: Engine) -> Option<&mut dyn SqlEngine> {
        let launch = self.launch;
        Some(match engine {
            Engine::Spark => self.spark.get_or_insert_with(|| spark::Session::start(run, launch)),
            Engine::Flink => self.flink.get_or_insert_with(flink::Session::new),
            _ => match self.others.entry(engine) {
                Entry::Occupied(open) => open.into_mut().as_mut(),
                Entry::Vacant(slot) => {
                    slot.insert(registry::sql_session(engine, launch.unwrap_or(&Launch::default()))?).as_mut()
                }
            },
        })
    }

    fn finish(&mut self, run: &mut Run<'_>) {
        self.spark.iter_mut().for_each(|session| session.finish(run));
        self.flink.iter_mut().for_each(|session| session.finish(run));
        self.others.values_mut().chain(self.connections.values_mut().flatten()).for_each(|session| session.finish(run));
    }

    /// Runs statements in the engine that is `stated`, or else in the ones that the evidence points to. `stands_alone`
    /// is false for a string that a program passes to something unknown, which its path says nothing about.
    fn sql(&mut self, run: &mut Run<'_>, statements: &[Statement], stated: Option<Engine>, stands_alone: bool) {
        let mut engines = stated.map_or_else(|| self.attribute(run, statements), |engine| vec![engine]);
        if engines.is_empty() && !statements.iter().any(|statement| statement.is_foreign) {
            let by_place =
                || if self.spark.is_some() { Some(Engine::Spark) } else { run.around.nearest_engine(SQL_ENGINES) };
            let is_launched = self
                .launch
                .is_some_and(|launch| launch.inputs.iter().all(|input| !matches!(input, super::Input::Program(_))));
            let follows = self.last_engine.filter(|&engine| stands_alone || registry::is_server(engine));
            engines.extend(follows.or_else(|| by_place().filter(|_| stands_alone && !is_launched)));
        }
        for engine in engines {
            self.last_engine = Some(engine);
            if let Some(session) = self.session(run, engine) {
                statements.iter().for_each(|statement| sql::execute(session, run, statement));
            }
        }
    }

    /// The engines that exclusive syntax points to, or else the ones that declare a catalog which the statements name.
    fn attribute(&mut self, run: &Run<'_>, statements: &[Statement]) -> Vec<Engine> {
        let votes = |engine: &Engine| statements.iter().filter(|statement| statement.dialects.contains(engine)).count();
        let most = Engine::ALL.iter().map(votes).max().unwrap_or_default();
        let by_syntax: Vec<Engine> =
            Engine::ALL.iter().copied().filter(|engine| most > 0 && votes(engine) == most).collect();
        if by_syntax.len() == 1 {
            return by_syntax;
        }
        let candidates = if by_syntax.is_empty() { SQL_ENGINES } else { &by_syntax };
        let mut named: Vec<&Value> = statements.iter().flat_map(catalogs_named).collect();
        named.dedup_by(|a, b| a.masked() == b.masked());
        let declares = |engine: Engine| {
            named.iter().any(|name| matches!(run.around.catalog(engine, name), Some(Shared::Catalog(_))))
        };
        let mut engines: Vec<Engine> = candidates.iter().copied().filter(|&engine| declares(engine)).collect();
        if let Some(own) = self.last_engine.filter(|engine| engines.contains(engine) || by_syntax.contains(engine)) {
            return vec![own];
        }
        if engines.is_empty() {
            // Of engines that share a syntax, one that has no catalog here is no alternative.
            engines = by_syntax.iter().copied().filter(|&engine| !run.around.catalogs_of(engine).is_empty()).collect();
        }
        if engines.is_empty() {
            engines.extend(run.around.nearest_engine(&by_syntax).or(by_syntax.first().copied()));
        }
        if engines.len() > 1 {
            run.around.nearest_engine(&engines).map_or(engines, |nearest| vec![nearest])
        } else {
            engines
        }
    }

    fn call(&mut self, run: &mut Run<'_>, call: &Call) {
        if let ("putenv", [Data::Text(name), Data::Text(value)]) = (call.name.as_str(), call.arguments.as_slice()) {
            return run.own_variables.push(name.clone(), value.clone());
        }
        if let Some(connection) = clients::connection(call) {
            let session = match connection {
                Connection::To(engine, client) => registry::sql_session(engine, &client),
                Connection::Elsewhere => None,
            };
            self.connections.insert(call.id, session);
            return;
        }
        if let Some(switch) = clients::mysql_database(call).and_then(mpp::switch_to) {
            return self.sql(run, &parse(&switch).statements, None, false);
        }
        let arguments = || call.arguments.iter().chain(call.keywords.iter().map(|(_, data)| data));
        let query = arguments().find_map(sql_in);
        // A connection is the receiver of `execute`, and an argument of `read_sql`.
        let objects = std::iter::once(call).chain(arguments().filter_map(Data::object).map(|object| &**object));
        let opened = objects.flat_map(Call::chain).find(|link| self.connections.contains_key(&link.id));
        if let (Some(query), Some(opened)) = (query, opened) {
            if let Some(Some(session)) = self.connections.get_mut(&opened.id) {
                sql::execute_text(session.as_mut(), run, query);
            }
            return;
        }
        let launch = self.launch;
        let is_known = pyiceberg::call(&mut self.handles, run, call)
            || paimon_api::call(&mut self.handles, run, call)
            || athena::call(run, call)
            || spark::glue::call(run, call)
            || java::call(&mut self.handles, run, call)
            || java::use_handle(&mut self.handles, run, call)
            || spark::call(&mut self.spark, |run| spark::Session::start(run, launch), run, call)
            || flink::call(&mut self.flink, run, call)
            || spark::launch_by_call(call).is_some()
            || only_carries_text(call);
        if ["merge_branch", "mergeRefIntoBranch", "fastForwardBranch", "fast_forward_branch"]
            .contains(&call.name.as_str())
            || call.name == "post" && merges_nessie_ref(&arguments().filter_map(Data::as_value).collect::<Vec<_>>())
        {
            run.fact(Fact::Merges { from: None });
        }
        if let Some(query) = query.filter(|_| !is_known) {
            let stated = call
                .chain()
                .find_map(|link| registry::engine_named_in(&link.name))
                .filter(|engine| SQL_ENGINES.contains(engine));
            self.sql(run, &run.around.script(query).statements, stated, false);
        }
    }
}

/// Nessie's own command line, or a request to its merge endpoint.
fn merges_nessie_ref(words: &[Value]) -> bool {
    let is_cli = words.first().is_some_and(|program| program.masked().contains("nessie"));
    (words.iter().filter(|word| is_cli || word.masked().contains('/')))
        .map(|word| word.masked().to_lowercase())
        .any(|word| is_cli && word.starts_with("merge") || word.contains("/trees/") && word.contains("/merge"))
}

/// SQL that is passed as text, or wrapped as SQLAlchemy's `text(..)` does.
fn sql_in(data: &Data) -> Option<&Value> {
    match data {
        Data::Text(text) => {
            let is_sql = looks_like_sql(text.masked())
                || text.first_choice().is_some()
                    && text.alternatives(&Default::default()).iter().any(|(_, text)| looks_like_sql(text.masked()));
            is_sql.then_some(text)
        }
        Data::Object(call) if only_carries_text(call) => sql_in(call.arguments.first()?),
        _ => None,
    }
}

fn only_carries_text(call: &Call) -> bool {
    call.name == "text"
}

/// The first part of each name that is long enough to start with a catalog.
fn catalogs_named(statement: &Statement) -> impl Iterator<Item = &Value> {
    let (own, least) = match &statement.kind {
        StatementKind::Write(table) => (Some(&table.name), 3),
        StatementKind::CreateTable(table) => (Some(&table.name), 3),
        StatementKind::AlterTable { name, .. }
        | StatementKind::DropTable { name, .. }
        | StatementKind::Inspect(name) => (Some(name), 3),
        StatementKind::Call { procedure, .. } => (Some(procedure), 3),
        StatementKind::CreateNamespace { name, .. } | StatementKind::Use(name) => (Some(name), 2),
        _ => (None, 0),
    };
    let switched = if let StatementKind::UseCatalog(name) = &statement.kind { Some(name) } else { None };
    let names = statement.reads.iter().map(|table| (&table.name, 3)).chain(own.map(|name| (name, least)));
    names.filter(|(name, least)| name.parts.len() >= *least).filter_map(|(name, _)| name.parts.first()).chain(switched)
}
