//! The one place that lists the engines: what each reads, how it is recognised, and how its keys are spelled.

use super::run::Run;
use super::sql::SqlEngine;
use super::{
    ConfKind, Export, Launch, Shared, SharedKey, athena, connect, dbt, debezium, duckdb, flink, flink_cdc, hadoop,
    hive, iceberg, mpp, paimon, paimon_api, pyiceberg, snowflake, spark, trino,
};
use crate::eval::Document;
use crate::model::{Backend, Declaration, Engine, Field, Format, TableName};

/// Each looks at every document, and declares what it recognises.
pub const DOCUMENT_READERS: &[fn(&mut Run<'_>, &Document)] = &[
    connect::read,
    trino::read,
    spark::read,
    pyiceberg::read,
    debezium::read,
    flink_cdc::read,
    flink::read,
    flink::read_settings,
    snowflake::read,
    athena::read,
];

/// The engines that run SQL.
pub const SQL_ENGINES: &[Engine] = &[
    Engine::Spark,
    Engine::Flink,
    Engine::Trino,
    Engine::Presto,
    Engine::StarRocks,
    Engine::Doris,
    Engine::Snowflake,
    Engine::Athena,
    Engine::Hive,
    Engine::DuckDb,
];

/// A new session of a SQL engine other than Spark and Flink, which programs also drive through their own APIs.
pub fn sql_session(engine: Engine, client: &Launch) -> Option<Box<dyn SqlEngine>> {
    let (catalog, namespace) = (client.catalog.as_ref(), client.namespace.as_ref());
    match engine {
        Engine::Trino | Engine::Presto => Some(Box::new(trino::Session::new(engine, catalog, namespace))),
        Engine::StarRocks | Engine::Doris => Some(Box::new(mpp::Session::new(engine, catalog))),
        Engine::Snowflake => Some(Box::new(snowflake::Session::new(catalog, namespace))),
        Engine::Athena => Some(Box::new(athena::Session::new(catalog, namespace, &client.settings))),
        Engine::Hive => Some(Box::new(hive::Session::new(namespace))),
        Engine::DuckDb => Some(Box::new(duckdb::Session::new())),
        _ => None,
    }
}

/// Words by which an image, a service or a path shows its engine. The first that fits counts.
const ENGINE_WORDS: &[(&str, Engine)] = &[
    ("trino", Engine::Trino),
    ("starburst", Engine::Trino),
    ("prestosql", Engine::Trino),
    ("presto", Engine::Presto),
    ("spark", Engine::Spark),
    ("flink", Engine::Flink),
    ("jobmanager", Engine::Flink),
    ("starrocks", Engine::StarRocks),
    ("doris", Engine::Doris),
    ("snowflake", Engine::Snowflake),
    ("athena", Engine::Athena),
    (".hql", Engine::Hive),
    ("hiveserver", Engine::Hive),
    ("duckdb", Engine::DuckDb),
    ("debezium-server", Engine::DebeziumServer),
    ("debezium_server", Engine::DebeziumServer),
    ("connect", Engine::KafkaConnect),
];

pub fn engine_named_in(name: &str) -> Option<Engine> {
    let name = name.to_lowercase();
    ENGINE_WORDS.iter().find(|(word, _)| name.contains(word)).map(|&(_, engine)| engine)
}

/// Whether an engine's catalogs live in a server, wherever the file that declares them is run from.
pub fn is_server(engine: Engine) -> bool {
    use Engine::{DebeziumServer, Doris, KafkaConnect, Presto, StarRocks, Trino};
    matches!(engine, KafkaConnect | DebeziumServer | Trino | Presto | StarRocks | Doris)
}

/// Whether nobody can query through an engine.
pub fn only_writes(engine: Engine) -> bool {
    matches!(engine, Engine::KafkaConnect | Engine::DebeziumServer | Engine::FlinkCdc)
}

/// Whether an engine finds a table whatever the case of the name that it is given.
pub fn folds_case(engine: Engine) -> bool {
    matches!(
        engine,
        Engine::Trino | Engine::Presto | Engine::Athena | Engine::Hive | Engine::Snowflake | Engine::DuckDb
    )
}

/// Whether a client puts the bucket in the host name unless it is told otherwise, as AWS's Java SDK does.
pub fn addresses_buckets_by_host(declared: &Declaration) -> bool {
    let uses_own_driver =
        declared.properties.get("io-impl").is_some_and(|class| class.value.masked().ends_with("S3FileIO"));
    declared.setting(Field::StorageEndpoint).is_some() && (uses_own_driver || declared.engine == Engine::Trino)
}

/// Whether a file is worth reading for its path alone, with no keyword in it.
pub fn is_conf_path(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    let is_flinks =
        name.starts_with("flink-conf") || matches!(name, "config.yaml" | "config.yml") && path.contains("flink");
    is_flinks || name.ends_with("-site.xml") || name.contains("pyiceberg.y") || name == dbt::PROJECT_FILE
}

/// The engine configuration that a document is, for the jobs around it.
pub fn confs(document: &Document) -> Option<Export> {
    let site = || {
        let settings = document.data.settings();
        Some((hadoop::conf_kind(document.name.as_ref()?.masked(), &settings)?, settings))
    };
    let (kind, settings) = (spark::defaults_in(document).map(|settings| (ConfKind::SparkDefaults, settings)))
        .or_else(|| Some((ConfKind::Flink, flink::conf_in(document)?)))
        .or_else(|| Some((ConfKind::PyIceberg, pyiceberg::conf_in(document)?)))
        .or_else(|| Some((ConfKind::DebeziumServer, debezium::conf_in(document)?)))
        .or_else(site)?;
    Some(Export { key: SharedKey::Conf(kind), item: Shared::Conf(settings) })
}

/// How to set `field` to `value` in `target`'s own syntax, for a catalog on `backend`; `None` if no setting does that.
pub fn advice(target: &Declaration, backend: &Backend, field: Field, value: &str) -> Option<String> {
    let java = |type_key, short_types| match field {
        Field::Backend => iceberg::selector(backend, type_key, short_types).map(|(key, value)| (key, Some(value))),
        Field::CatalogName => None,
        other => Some((other.property(), None)),
    };
    let (key, fixed) = match (target.engine, target.format) {
        (Engine::KafkaConnect, _) if field == Field::CatalogName => {
            return Some(format!("\"{}\": \"{value}\"", connect::CATALOG_NAME));
        }
        (Engine::StarRocks | Engine::Doris, _) => return mpp::advice(target, backend, field, value),
        (Engine::DebeziumServer, _) => return debezium::advice(target, backend, field, value),
        (Engine::FlinkCdc, _) => return flink_cdc::advice(target, backend, field, value),
        (Engine::Snowflake, _) => return snowflake::advice(target, backend, field, value),
        (Engine::Hive, _) => return hive::advice(target, backend, field, value),
        (Engine::DuckDb, _) => return duckdb::advice(target, backend, field, value),
        (Engine::PyPaimon | Engine::PaimonJava, _) => return paimon_api::advice(target, backend, field, value),
        (Engine::Athena, _) => return None,
        (_, Format::Paimon) => paimon::option_for(field, backend)?,
        (Engine::Trino | Engine::Presto, _) => trino::key_for(target.engine, backend, field)?,
        (Engine::PyIceberg, _) => pyiceberg::key_for(backend, field)?,
        (Engine::Flink, _) => java(flink::TYPE_KEY, flink::SHORT_TYPES)?,
        _ => java("type", &[])?,
    };
    let value = fixed.unwrap_or(value);
    Some(match target.engine {
        Engine::KafkaConnect => format!("\"{}{key}\": \"{value}\"", connect::CATALOG_PREFIX),
        Engine::Spark => format!("{}{}.{key}={value}", spark::CATALOG_PREFIX, target.name),
        Engine::Flink => format!("'{key}' = '{value}'"),
        Engine::PyIceberg => format!("\"{key}\": \"{value}\""),
        _ => format!("{key}={value}"),
    })
}

/// Why a reader cannot ask for `table` in any spelling, and what to do about it.
pub fn unspellable(reader: &Declaration, table: &TableName, store_keeps_case: bool) -> Option<(String, String)> {
    matches!(reader.engine, Engine::Trino | Engine::Presto)
        .then(|| trino::unspellable(reader, table, store_keeps_case))?
}
