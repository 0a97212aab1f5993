//! The public string constants of Iceberg's Java API.

/// The text of `class.name`. A class that a wildcard import hides is passed as an empty name.
pub fn iceberg_constant(class: &str, name: &str) -> Option<&'static str> {
    let is_candidate = |owner: &str| owner == class || (class.is_empty() && name.contains('_'));
    let constants = CONSTANTS.iter().filter(|(owner, _)| is_candidate(owner)).flat_map(|(_, constants)| *constants);
    constants.into_iter().find(|(constant, _)| *constant == name).map(|(_, text)| *text)
}

const CONSTANTS: &[(&str, &[(&str, &str)])] = &[
    (
        "CatalogProperties",
        &[
            ("URI", "uri"),
            ("WAREHOUSE_LOCATION", "warehouse"),
            ("CATALOG_IMPL", "catalog-impl"),
            ("FILE_IO_IMPL", "io-impl"),
            ("CACHE_ENABLED", "cache-enabled"),
            ("CACHE_EXPIRATION_INTERVAL_MS", "cache.expiration-interval-ms"),
            ("CLIENT_POOL_SIZE", "clients"),
            ("LOCK_IMPL", "lock-impl"),
            ("LOCK_TABLE", "lock.table"),
            ("TABLE_DEFAULT_PREFIX", "table-default."),
            ("TABLE_OVERRIDE_PREFIX", "table-override."),
            ("USER", "user"),
        ],
    ),
    (
        "CatalogUtil",
        &[
            ("ICEBERG_CATALOG_TYPE", "type"),
            ("ICEBERG_CATALOG_TYPE_HADOOP", "hadoop"),
            ("ICEBERG_CATALOG_TYPE_HIVE", "hive"),
            ("ICEBERG_CATALOG_TYPE_REST", "rest"),
            ("ICEBERG_CATALOG_TYPE_GLUE", "glue"),
            ("ICEBERG_CATALOG_TYPE_NESSIE", "nessie"),
            ("ICEBERG_CATALOG_TYPE_JDBC", "jdbc"),
            ("ICEBERG_CATALOG_HADOOP", "org.apache.iceberg.hadoop.HadoopCatalog"),
            ("ICEBERG_CATALOG_HIVE", "org.apache.iceberg.hive.HiveCatalog"),
            ("ICEBERG_CATALOG_REST", "org.apache.iceberg.rest.RESTCatalog"),
            ("ICEBERG_CATALOG_GLUE", "org.apache.iceberg.aws.glue.GlueCatalog"),
            ("ICEBERG_CATALOG_NESSIE", "org.apache.iceberg.nessie.NessieCatalog"),
            ("ICEBERG_CATALOG_JDBC", "org.apache.iceberg.jdbc.JdbcCatalog"),
        ],
    ),
    (
        "FlinkCatalogFactory",
        &[
            ("ICEBERG_CATALOG_TYPE", "catalog-type"),
            ("ICEBERG_CATALOG_TYPE_HADOOP", "hadoop"),
            ("ICEBERG_CATALOG_TYPE_HIVE", "hive"),
            ("ICEBERG_CATALOG_TYPE_REST", "rest"),
            ("DEFAULT_DATABASE", "default-database"),
            ("HIVE_CONF_DIR", "hive-conf-dir"),
        ],
    ),
    (
        "S3FileIOProperties",
        &[
            ("ENDPOINT", "s3.endpoint"),
            ("PATH_STYLE_ACCESS", "s3.path-style-access"),
            ("ACCESS_KEY_ID", "s3.access-key-id"),
            ("SECRET_ACCESS_KEY", "s3.secret-access-key"),
            ("SESSION_TOKEN", "s3.session-token"),
        ],
    ),
    (
        "AwsClientProperties",
        &[("CLIENT_REGION", "client.region"), ("CLIENT_CREDENTIALS_PROVIDER", "client.credentials-provider")],
    ),
    (
        "AwsProperties",
        &[
            ("GLUE_CATALOG_ID", "glue.id"),
            ("GLUE_CATALOG_ENDPOINT", "glue.endpoint"),
            ("CLIENT_REGION", "client.region"),
            ("CLIENT_ASSUME_ROLE_ARN", "client.assume-role.arn"),
            ("CLIENT_ASSUME_ROLE_REGION", "client.assume-role.region"),
            ("S3FILEIO_ENDPOINT", "s3.endpoint"),
            ("S3FILEIO_PATH_STYLE_ACCESS", "s3.path-style-access"),
            ("S3FILEIO_ACCESS_KEY_ID", "s3.access-key-id"),
            ("S3FILEIO_SECRET_ACCESS_KEY", "s3.secret-access-key"),
        ],
    ),
    ("JdbcCatalog", &[("PROPERTY_PREFIX", "jdbc.")]),
    (
        "OAuth2Properties",
        &[
            ("CREDENTIAL", "credential"),
            ("TOKEN", "token"),
            ("SCOPE", "scope"),
            ("OAUTH2_SERVER_URI", "oauth2-server-uri"),
            ("TOKEN_REFRESH_ENABLED", "token-refresh-enabled"),
        ],
    ),
    (
        "TableProperties",
        &[
            ("FORMAT_VERSION", "format-version"),
            ("DEFAULT_FILE_FORMAT", "write.format.default"),
            ("WRITE_AUDIT_PUBLISH_ENABLED", "write.wap.enabled"),
        ],
    ),
];
