//! The targets of a profile in `profiles.yml`.

use crate::engines::Launch;
use crate::model::{Data, Engine, Environment, Hole, Settings, Value};
use crate::source::Span;
use crate::syntax::sql::{Name, Statement, StatementKind};

const ADAPTERS: &[(&str, Engine)] = &[
    ("trino", Engine::Trino),
    ("presto", Engine::Presto),
    ("spark", Engine::Spark),
    ("athena", Engine::Athena),
    ("duckdb", Engine::DuckDb),
    ("snowflake", Engine::Snowflake),
];

/// One target of a profile.
pub struct Output {
    /// The connection that it opens.
    pub launch: Launch,
    pub environment: Option<Environment>,
    pub is_default: bool,
    /// What the adapter runs when it connects.
    pub(super) preamble: Vec<Statement>,
    database: Value,
    pub(super) schema: Value,
}

/// The targets that lead to a lakehouse engine. Without the profile, the catalogs that the SQL names must show it.
pub fn outputs(profile: Option<&Data>, at: Span) -> Vec<Output> {
    let Some(profile) = profile else { return vec![Output::of(&Data::Null, None, at)] };
    let entries = profile.get("outputs").map_or(&[][..], Data::entries);
    let default = profile.get("target").and_then(Data::known).unwrap_or("default");
    let output = |(name, data): &(Value, Data)| {
        let adapter = data.get("type")?.text()?;
        let &(_, engine) = ADAPTERS.iter().find(|(known, _)| adapter.is(known))?;
        let mut output = Output::of(data, Some(engine), adapter.span());
        // A lone target is called `dev` wherever it runs.
        if entries.len() > 1 {
            (output.environment, output.is_default) = (Environment::named_in(name.masked()), name.is(default));
        }
        if !output.is_default {
            // Its server may be one that the repository does not describe.
            (output.database, output.schema) = (output.database.as_fallback(), output.schema.as_fallback());
        }
        Some(output)
    };
    entries.iter().filter_map(output).collect()
}

impl Output {
    fn of(data: &Data, engine: Option<Engine>, span: Span) -> Self {
        let text = |keys: &[&str]| keys.iter().find_map(|key| data.get(key)?.as_value());
        let settings = match engine {
            Some(Engine::Spark) => data.get("server_side_parameters").map(Data::settings).unwrap_or_default(),
            _ => data.settings().into_iter().filter(|setting| setting.key.is("region_name")).collect(),
        };
        // DuckDB's own database is named after its file.
        let own = if engine == Some(Engine::DuckDb) { Value::text("memory", span) } else { Value::unknown(span) };
        let listed = |key| data.get(key).map_or(&[][..], Data::items).iter();
        let preamble = listed("secrets").map(secret).chain(listed("attach").filter_map(attachment));
        Self {
            launch: Launch { engine, span, settings, is_client: true, ..Launch::default() },
            environment: None,
            is_default: true,
            preamble: preamble.map(|kind| super::statement(kind, span, Vec::new())).collect(),
            database: text(&["database", "catalog"]).unwrap_or(own),
            schema: text(&["schema"]).unwrap_or_else(|| Value::unknown(span)),
        }
    }

    /// Fills in `{{ target.database }}` and `{{ target.schema }}`.
    pub(super) fn render(&self, value: &Value) -> Value {
        value.fill(|hole| match hole {
            Hole::Variable(name) if ["target.database", "target.catalog"].contains(&&**name) => {
                Some(self.database.clone())
            }
            Hole::Variable(name) if &**name == "target.schema" => Some(self.schema.clone()),
            _ => None,
        })
    }

    /// The name that the adapter sends. dbt-spark has no database, and takes a catalog as part of the schema.
    pub(super) fn relation(&self, database: Option<&Value>, schema: &Value, name: &Value) -> Name {
        let mut parts = match self.launch.engine {
            Some(Engine::Spark) => self.render(schema).split("."),
            _ => vec![self.render(database.unwrap_or(&self.database)), self.render(schema)],
        };
        parts.push(self.render(name));
        Name { parts, span: name.span() }
    }
}

/// An entry of dbt-duckdb's `secrets`.
fn secret(data: &Data) -> StatementKind {
    StatementKind::CreateSecret { name: data.get("name").and_then(Data::as_value), options: data.settings() }
}

/// An entry of dbt-duckdb's `attach`.
fn attachment(data: &Data) -> Option<StatementKind> {
    let mut options: Settings = data.settings();
    options.extend(data.get("options").map(Data::settings).unwrap_or_default());
    let name = data.get("alias").and_then(Data::as_value);
    Some(StatementKind::Attach { target: data.get("path")?.as_value()?, name, options })
}
