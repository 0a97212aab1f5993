//! What is known about published images.

use crate::model::{Mount, MountSource, ServerKind, Settings, Value};

pub struct Image {
    /// Each matches a repository that is this name or ends in `/name`.
    names: &'static [&'static str],
    pub kind: ServerKind,
    pub ports: &'static [u16],
    /// The variables that move the first port.
    pub port_variables: &'static [&'static str],
}

const fn image(
    kind: ServerKind,
    names: &'static [&'static str],
    ports: &'static [u16],
    port_variables: &'static [&'static str],
) -> Image {
    Image { names, kind, ports, port_variables }
}

const QUARKUS_PORT: &[&str] = &["QUARKUS_HTTP_PORT", "quarkus.http.port"];

#[rustfmt::skip]
const IMAGES: &[Image] = {
    use ServerKind::{Database, Gravitino, HiveMetastore, Lakekeeper, Nessie, ObjectStore, Polaris, RestAdapter, Unity};
    &[
        image(RestAdapter, &["tabulario/iceberg-rest", "databricks/iceberg-rest"], &[8181], &["REST_PORT"]),
        image(RestAdapter, &["iceberg-rest-fixture"], &[8181], &["CATALOG_REST_PORT"]),
        image(Nessie, &["nessie", "nessie-unstable"], &[19120], QUARKUS_PORT),
        image(Polaris, &["polaris", "apache-polaris", "polaris-server"], &[8181], QUARKUS_PORT),
        image(Lakekeeper, &["lakekeeper/catalog", "lakekeeper", "lakekeeper-plus"], &[8181], &["LAKEKEEPER__LISTEN_PORT"]),
        image(Gravitino, &["gravitino-iceberg-rest"], &[9001], &["GRAVITINO_ICEBERG_REST_HTTP_PORT"]),
        image(Gravitino, &["gravitino"], &[9001, 8090], &[]),
        image(Unity, &["unitycatalog"], &[], &[]),
        image(HiveMetastore, &["apache/hive"], &[9083, 9001], &["METASTORE_PORT"]),
        image(Database, &["postgres", "postgresql", "postgis", "example-postgres", "hive-metastore-postgresql"], &[5432], &["PGPORT", "POSTGRESQL_PORT_NUMBER"]),
        image(Database, &["mysql", "mysql-server", "mariadb"], &[3306], &["MYSQL_TCP_PORT", "MYSQL_PORT_NUMBER", "MARIADB_PORT_NUMBER"]),
        image(ObjectStore, &["minio"], &[9000], &["MINIO_API_PORT_NUMBER"]),
        image(ObjectStore, &["localstack", "rustfs", "seaweedfs", "s3mock"], &[], &[]),
    ]
};

/// Variables that give a server away when its image is built from source or has been renamed.
const TELLING_VARIABLES: &[(&str, ServerKind)] = &[
    ("LAKEKEEPER__PG_DATABASE_URL_WRITE", ServerKind::Lakekeeper),
    ("NESSIE_VERSION_STORE_TYPE", ServerKind::Nessie),
    ("nessie.version.store.type", ServerKind::Nessie),
    ("POLARIS_PERSISTENCE_TYPE", ServerKind::Polaris),
    ("polaris.persistence.type", ServerKind::Polaris),
];

const SPARK_ICEBERG_DEFAULTS: &str = "\
spark.sql.extensions org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions
spark.sql.catalog.demo org.apache.iceberg.spark.SparkCatalog
spark.sql.catalog.demo.type rest
spark.sql.catalog.demo.uri http://rest:8181
spark.sql.catalog.demo.io-impl org.apache.iceberg.aws.s3.S3FileIO
spark.sql.catalog.demo.warehouse s3://warehouse/wh/
spark.sql.catalog.demo.s3.endpoint http://minio:9000
spark.sql.defaultCatalog demo
spark.sql.catalogImplementation in-memory
";

const SPARK_ICEBERG_PYICEBERG: &str = "\
catalog:
  default:
    uri: http://rest:8181
    s3.endpoint: http://minio:9000
";

/// An image, a path in it, and the text there.
const BAKED_FILES: &[(&str, &str, &str)] = &[
    ("tabulario/spark-iceberg", "/opt/spark/conf/spark-defaults.conf", SPARK_ICEBERG_DEFAULTS),
    ("tabulario/spark-iceberg", "/root/.pyiceberg.yaml", SPARK_ICEBERG_PYICEBERG),
];

/// Variables that images set, and that Dockerfiles use to name folders. The first field is part of the image's name.
const HOMES: &[(&str, &str, &str)] = &[
    ("bitnami/spark", "SPARK_HOME", "/opt/bitnami/spark"),
    ("bitnamilegacy/spark", "SPARK_HOME", "/opt/bitnami/spark"),
    ("spark-notebook", "SPARK_HOME", "/usr/local/spark"),
    ("spark", "SPARK_HOME", "/opt/spark"),
    ("flink", "FLINK_HOME", "/opt/flink"),
    ("hive", "HIVE_HOME", "/opt/hive"),
    ("hive", "HADOOP_HOME", "/opt/hadoop"),
    ("airflow", "AIRFLOW_HOME", "/opt/airflow"),
];

/// An image reference without its tag and digest.
pub fn repository(reference: &Value) -> &str {
    let name = reference.masked().split('@').next().unwrap_or_default();
    name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(name, |(name, _)| name)
}

fn is(reference: &Value, name: &str) -> bool {
    let registry = repository(reference).strip_suffix(name);
    registry.is_some_and(|registry| registry.is_empty() || registry.ends_with(['/', crate::model::HOLE]))
}

pub fn find(reference: &Value) -> Option<&'static Image> {
    IMAGES.iter().find(|image| image.names.iter().any(|name| is(reference, name)))
}

pub fn told_by(variables: &Settings) -> Option<ServerKind> {
    TELLING_VARIABLES.iter().find(|(name, _)| variables.get(name).is_some()).map(|(_, kind)| *kind)
}

/// The settings files that come with an image, as if they were written where it is named.
pub fn baked_files(reference: &Value) -> Vec<Mount> {
    let span = reference.span();
    let mount = |&(_, path, text): &(&str, &str, &str)| Mount {
        target: path.to_owned(),
        source: MountSource::Inline(Value::text(text, span)),
        span,
    };
    BAKED_FILES.iter().filter(|(name, ..)| is(reference, name)).map(mount).collect()
}

pub fn home(reference: &Value, variable: &str) -> Option<Value> {
    let (.., path) = HOMES.iter().find(|(part, name, _)| *name == variable && repository(reference).contains(part))?;
    Some(Value::text(path, reference.span()))
}
