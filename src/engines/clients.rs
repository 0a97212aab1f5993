//! Database clients, which say which engine a program's SQL is sent to.

use super::Launch;
use crate::model::{Call, Data, Engine, Value};

/// Where a connection leads.
pub enum Connection {
    To(Engine, Box<Launch>),
    /// A database that holds no lakehouse table.
    Elsewhere,
}

/// A word in the name of a client's module, class or URL scheme. StarRocks and Doris clients are mostly MySQL's, which
/// is why MySQL is not listed: their SQL is known by the catalogs that it names.
const CLIENTS: &[(&str, Option<Engine>)] = &[
    ("trino", Some(Engine::Trino)),
    ("presto", Some(Engine::Presto)),
    ("duckdb", Some(Engine::DuckDb)),
    ("snowflake", Some(Engine::Snowflake)),
    ("athena", Some(Engine::Athena)),
    ("starrocks", Some(Engine::StarRocks)),
    ("doris", Some(Engine::Doris)),
    ("psycopg", None),
    ("asyncpg", None),
    ("postgres", None),
    ("sqlite", None),
    ("oracle", None),
    ("clickhouse", None),
];

/// The connection that a call opens, if it opens one that we know.
pub fn connection(call: &Call) -> Option<Connection> {
    let opens = ["connect", "Connection", "create_engine", "getConnection"].contains(&call.name.as_str())
        || call.name.ends_with("Hook");
    if !opens {
        return None;
    }
    let url = call.arguments.first().and_then(Data::text).and_then(|url| url.split_once("://"));
    let names = call.chain().map(|link| link.name.as_str()).chain(url.as_ref().map(|(scheme, _)| scheme.masked()));
    let names = names.collect::<Vec<_>>().join(" ").to_lowercase();
    let Some(engine) = CLIENTS.iter().find(|(word, _)| names.contains(word))?.1 else {
        return Some(Connection::Elsewhere);
    };
    // trino://host/catalog/schema?options
    let path = url.map(|(_, rest)| rest.split_once("?").map_or(rest, |(path, _)| path).split("/")).unwrap_or_default();
    let given = |names: &[&str], position: usize| {
        (names.iter().find_map(|name| call.keyword(name)))
            .and_then(Data::as_value)
            .or_else(|| path.get(position).cloned())
            .filter(|value| !value.is_empty())
    };
    let (catalog, namespace) = match engine {
        // awsathena://host/schema
        Engine::Athena => (given(&["catalog_name"], usize::MAX), given(&["schema_name"], 1)),
        _ => (given(&["catalog", "database"], 1), given(&["schema"], 2)),
    };
    let client = Launch { catalog, namespace, settings: call.keyword_settings(), ..Launch::of(engine, call.span) };
    Some(Connection::To(engine, Box::new(client)))
}

/// The database that a call to a MySQL driver connects to.
pub fn mysql_database(call: &Call) -> Option<&Value> {
    let is_mysql = call.name == "connect" && call.chain().any(|link| link.mentions("mysql"));
    call.keyword("database").or_else(|| call.keyword("db")).filter(|_| is_mysql)?.text()
}
