use crate::{File, TRINO, check};

const DORIS: &str = "CREATE CATALOG p PROPERTIES ('type' = 'paimon', 'warehouse' = 's3://orchard/paimon');\n";

fn read_by_trino(table: &str, writer: File<'_>) -> String {
    check(&[writer, TRINO, ("trino/q.sql", &format!("SELECT * FROM lake.{table}"))])
}

fn read_by_doris(table: &str, writer: File<'_>) -> String {
    check(&[writer, ("doris.sql", &format!("{DORIS}SELECT * FROM p.{table};"))])
}

#[test]
fn debezium_server_is_configured_by_variables_too() {
    let compose = "services:\n  cdc:\n    image: example/debezium-server-iceberg\n    environment:
      DEBEZIUM_SINK_TYPE: iceberg
      DEBEZIUM_SINK_ICEBERG_CATALOG_IMPL: org.apache.iceberg.rest.RESTCatalog
      DEBEZIUM_SINK_ICEBERG_URI: https://catalog.example
      DEBEZIUM_SINK_ICEBERG_TABLE_NAMESPACE: harvest
      DEBEZIUM_SOURCE_TOPIC_PREFIX: farm\n";
    assert_eq!(read_by_trino("harvest.farm_public_crates", ("compose.yaml", compose)), "same");
    assert_eq!(read_by_trino("raw.farm_public_crates", ("compose.yaml", compose)), "error namespace-mismatch");
}

#[test]
fn flink_cdc_writes_a_table_under_its_own_name_unless_a_route_takes_it() {
    let pipeline = r"
source: {type: mysql, tables: 'farm.crates, farm.pickers'}
sink: {type: paimon, catalog.properties.metastore: filesystem, catalog.properties.warehouse: 's3://orchard/paimon'}
route: [{source-table: 'farm.c\.*', sink-table: 'harvest.ods_<>', replace-symbol: '<>'}]
";
    let read = |table| read_by_doris(table, ("cdc.yaml", pipeline));
    assert_eq!([read("harvest.ods_crates"), read("farm.pickers")], ["same", "same"]);
    assert_eq!([read("farm.ods_crates"), read("harvest.pickers")], ["error namespace-mismatch"; 2]);
}

#[test]
fn flink_cdc_publishes_by_its_table_properties() {
    let pipeline = "
source: {type: mysql, tables: harvest.crates}
sink:
  type: paimon
  catalog.properties.metastore: filesystem
  catalog.properties.warehouse: s3://orchard/paimon
  table.properties.full-compaction.delta-commits: 1
";
    assert_eq!(read_by_trino("harvest.crates", ("cdc.yaml", pipeline)), "error paimon-publication");
    let published = format!(
        "{pipeline}  table.properties.metadata.iceberg.storage: rest-catalog\n  \
         table.properties.metadata.iceberg.rest.uri: https://catalog.example\n"
    );
    assert_eq!(read_by_trino("harvest.crates", ("cdc.yaml", &published)), "same");
}

#[test]
fn a_paimon_action_prefers_the_warehouse_in_its_catalog_options() {
    let action = |more: &str| {
        let command = format!(
            "flink run lib/paimon-flink-action-1.2.0.jar mysql-sync-database --warehouse s3://orchard/paimon \\\n\
             --database harvest --table-prefix ods_ {more}\n"
        );
        read_by_doris("harvest.ods_crates", ("sync.sh", &command))
    };
    assert_eq!(action(""), "same");
    assert_eq!(
        action("--catalog_conf warehouse=s3://orchard/other"),
        "error warehouse-mismatch, warning conflicting-settings"
    );
}

#[test]
fn a_file_of_catalog_properties_is_a_flink_catalog() {
    let properties = "type=iceberg\ncatalog-type=rest\nuri=https://catalog.example\n";
    assert_eq!(crate::check_against(crate::REST, &[("job/config.properties", properties)]), "same");
}
