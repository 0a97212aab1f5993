//! The programs that read and write tables.

use std::fmt;

macro_rules! engines {
    ($($variant:ident $id:literal $title:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Engine { $($variant,)* }

        impl Engine {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// Its name in JSON output.
            pub fn id(self) -> &'static str {
                match self { $(Self::$variant => $id,)* }
            }
        }

        impl fmt::Display for Engine {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str(match self { $(Self::$variant => $title,)* })
            }
        }
    };
}

engines! {
    KafkaConnect "kafka-connect" "Kafka Connect",
    DebeziumServer "debezium-server" "Debezium Server",
    Flink "flink" "Flink",
    FlinkCdc "flink-cdc" "Flink CDC",
    Spark "spark" "Spark",
    Trino "trino" "Trino",
    Presto "presto" "Presto",
    StarRocks "starrocks" "StarRocks",
    Doris "doris" "Doris",
    Snowflake "snowflake" "Snowflake",
    Athena "athena" "Athena",
    Hive "hive" "Hive",
    DuckDb "duckdb" "DuckDB",
    PyIceberg "pyiceberg" "PyIceberg",
    PyPaimon "pypaimon" "pypaimon",
    IcebergJava "iceberg-java" "Iceberg's Java API",
    PaimonJava "paimon-java" "Paimon's Java API",
    External "external" "the outside client",
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_engine_has_fixtures() {
        let fixtures = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/engines");
        for engine in Engine::ALL.iter().filter(|&&engine| engine != Engine::External) {
            assert!(fixtures.join(engine.id()).is_dir(), "{engine}");
        }
    }
}
