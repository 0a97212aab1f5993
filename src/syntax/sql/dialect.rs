//! What a statement's syntax says about the engine that runs it.

use super::cursor::Cursor;
use super::lexer::Kind;
use super::{CreateTable, StatementKind};
use crate::model::Engine::{self, Athena, Doris, DuckDb, Flink, Hive, Presto, Snowflake, Spark, StarRocks, Trino};

type Engines = &'static [Engine];

/// How statements start, after any `CREATE [OR REPLACE]` has become `create`. The first match counts.
const STARTS: &[(&str, Engines)] = &[
    ("use catalog _", &[Flink]),
    ("execute|begin statement set", &[Flink]),
    ("use|create|drop namespace _", &[Spark]),
    ("use reference _", &[Spark]),
    ("merge|assign branch", &[Spark]),
    ("set spark .", &[Spark]),
    ("set session _ .", &[Trino, Presto]),
    ("set catalog _", &[StarRocks, Spark]),
    ("create external catalog", &[StarRocks]),
    ("switch _", &[Doris]),
    ("alter catalog _ set properties (", &[Doris]),
    ("alter catalog _ set (", &[StarRocks, Flink]),
    ("create|alter|drop iceberg table", &[Snowflake]),
    ("create|alter catalog|storage integration", &[Snowflake]),
    ("create|alter external volume", &[Snowflake]),
    ("use|create warehouse|task _", &[Snowflake]),
    ("attach _", &[DuckDb]),
    ("install|load iceberg|httpfs|aws", &[DuckDb]),
    ("set s3_endpoint|s3_region|s3_url_style|s3_access_key_id|unsafe_enable_version_guessing", &[DuckDb]),
];

/// Clauses of `CREATE TABLE`. The first match counts.
const TABLE_CLAUSES: &[(&str, Engines)] = &[
    ("watermark for", &[Flink]),
    ("using iceberg|paimon|parquet|delta", &[Spark]),
    ("stored by", &[Hive]),
    ("duplicate|aggregate key (", &[StarRocks, Doris]),
    ("not enforced", &[Flink]),
];

const FOREIGN_STARTS: &[&str] = &[
    "create|alter|drop publication|subscription|extension|user|role|stream|index|trigger|sequence|source|sink",
    "create unique index",
    "alter system",
    "flush privileges",
];
const FOREIGN_ANYWHERE: &[&str] = &["emit changes|final", "replica identity", "language plpgsql", "on conflict (|do"];
const FOREIGN_TABLE_CLAUSES: &[&str] = &[
    "auto_increment|bigserial|smallserial|varchar2|jsonb|kafka_topic",
    "serial primary|not|unique",
    "engine = innodb|myisam|mergetree|replacingmergetree|kafka",
    "references _ (|.",
    "identity ( _ ,",
    "(|, connector =",
];

/// The only engines that accept the statement, and whether it is for a database that is no lakehouse engine.
pub fn of(cursor: Cursor<'_>, kind: &StatementKind) -> (Vec<Engine>, bool) {
    // `CREATE OR REPLACE x` starts like `CREATE x`.
    let mut start: Vec<_> = cursor.rest.iter().take(6).copied().collect();
    if cursor.at("create or replace") {
        start.drain(1..3);
    }
    let start = Cursor { text: cursor.text, rest: &start };
    let by_start = STARTS.iter().find(|(pattern, _)| start.at(pattern)).map(|(_, engines)| *engines);
    match by_start.or_else(|| by_kind(cursor, kind)).or_else(|| by_tokens(cursor)) {
        Some(engines) => (engines.to_vec(), false),
        None => (Vec::new(), is_foreign(cursor, start, kind)),
    }
}

fn is_foreign(cursor: Cursor<'_>, start: Cursor<'_>, kind: &StatementKind) -> bool {
    let has_any = |patterns: &[&str]| patterns.iter().any(|pattern| cursor.has(pattern));
    cursor.at_kind(Kind::PsqlCommand)
        || FOREIGN_STARTS.iter().any(|pattern| start.at(pattern))
        || has_any(FOREIGN_ANYWHERE)
        || (matches!(kind, StatementKind::CreateTable(_)) && has_any(FOREIGN_TABLE_CLAUSES))
}

fn by_kind(mut cursor: Cursor<'_>, kind: &StatementKind) -> Option<Engines> {
    Some(match kind {
        StatementKind::CreateCatalog { connector: Some(_), .. } => &[Trino, Presto],
        StatementKind::CreateCatalog { .. } if cursor.seek("properties") => &[Doris],
        StatementKind::CreateCatalog { .. } if cursor.seek("with") => &[Flink],
        StatementKind::CreateTable(table) => return of_table(cursor, table),
        StatementKind::CreateNamespace { .. } if cursor.has("linked_catalog =") => &[Snowflake],
        StatementKind::CreateNamespace { .. } if cursor.has("with ( location =") => &[Trino, Presto],
        StatementKind::CreateSecret { .. } => &[DuckDb],
        StatementKind::AlterTable { action, .. } if action.starts_with("EXECUTE") => &[Trino, Presto],
        StatementKind::Set(_) if cursor.rest.get(1)?.kind == Kind::String => &[Flink],
        StatementKind::Query if cursor.has("iceberg_scan|iceberg_metadata|iceberg_snapshots (") => &[DuckDb],
        _ => return None,
    })
}

fn of_table(cursor: Cursor<'_>, table: &CreateTable) -> Option<Engines> {
    let is_iceberg = |value: &crate::model::Value| value.is("iceberg");
    let has_table_type = table.options.iter().any(|option| option.key.is("table_type") && is_iceberg(&option.value));
    let clause = TABLE_CLAUSES.iter().find(|(pattern, _)| cursor.has(pattern)).map(|(_, engines)| *engines);
    Some(match clause {
        _ if cursor.has("'connector' =") => &[Flink],
        Some(engines) => engines,
        None if cursor.has("distributed by hash|random") && cursor.has("buckets") && !cursor.has("into _ buckets") => {
            &[StarRocks, Doris]
        }
        None if has_table_type && table.provider.is_none() => &[Athena],
        None if cursor.has("(|, format|format_version|location|external_location =") && cursor.has("with (") => {
            // ksqlDB has a `FORMAT` too.
            (!cursor.has("kafka_topic")).then_some(&[Trino, Presto])?
        }
        None if cursor.has("partitioning|partitioned_by|sorted_by = array [") => &[Trino, Presto],
        None => return None,
    })
}

fn by_tokens(cursor: Cursor<'_>) -> Option<Engines> {
    cursor.rest.windows(2).find_map(|pair| -> Option<Engines> {
        match pair[1].kind {
            Kind::Hint if pair[1].text.to_ascii_lowercase().contains("options") => Some(&[Flink]),
            _ if pair[0].is(".") && pair[1].is("default_database") => Some(&[Flink]),
            Kind::Quoted
                if pair[0].is("from|join|.") && pair[1].text.starts_with('"') && pair[1].text.contains('$') =>
            {
                Some(&[Trino, Presto])
            }
            _ => None,
        }
    })
}
