use super::check;
use crate::model::Rule::*;
use crate::model::Severity::*;

const LAKE: &str = "CREATE CATALOG lake WITH ('type'='iceberg', 'catalog-type'='rest', 'uri'='http://c.example');\n";
const PAIMON: &str = "CREATE CATALOG p WITH ('type'='paimon', 'warehouse'='s3://b/w'";
const STREAM: &str =
    "CREATE TEMPORARY TABLE k (a INT) WITH ('connector'='kafka');\nCREATE VIEW v AS SELECT a FROM k;\n";

#[test]
#[rustfmt::skip]
fn tables_and_their_catalogs() {
    let own = |options| format!("CREATE TABLE t (a INT) WITH ('connector'='iceberg', 'catalog-name'='lake'{options});");
    let on_rest = |option| own(format!(", 'catalog-type'='rest', 'uri'='http://c.example', {option}"));
    check(&[("flink/job.sql", &format!("{LAKE}@@"))], &[
        (Warning, ForeignTable, "CREATE TABLE lake.d.k (a INT) WITH ('connector'='kafka');", "USE CATALOG lake; CREATE TEMPORARY TABLE k (a INT) WITH ('connector'='kafka');"),
        (Error, InvalidCatalog, "USE CATALOG lake; CREATE TABLE t (a INT) WITH ('connector'='iceberg');", "USE CATALOG lake; CREATE TABLE t (a INT);"),
        (Error, InvalidCatalog, "CREATE CATALOG r WITH ('type'='rest');", "CREATE CATALOG r WITH ('type'='jdbc');"),
        (Warning, ImplicitCatalog, &own(String::new()), &own(", 'uri'='thrift://h:9083'".to_owned())),
        (Warning, IgnoredKey, &on_rest("'table-name'='u'"), &on_rest("'table-name'='t'")),
        (Warning, IgnoredKey, &on_rest("'database'='d'"), &on_rest("'database'='d', 'catalog-database'='d'")),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_warehouse_against_the_site_file() {
    let site = "<configuration><property name='hive.metastore.warehouse.dir' value='s3a://b/w'/></configuration>";
    let job = "CREATE CATALOG h WITH ('type'='iceberg', 'hive-conf-dir'='./conf', 'warehouse'='@@');";
    check(&[("conf/hive-site.xml", site), ("job.sql", job)], &[(Warning, ConflictingSettings, "s3a://b/x", "s3://b/w/")]);
}

#[test]
#[rustfmt::skip]
fn paimon_options() {
    check(&[("flink/job.sql", &format!("{PAIMON}, @@);"))], &[
        (Warning, ImplicitCatalog, "'uri'='thrift://h:9083'", "'uri'='thrift://h:9083', 'metastore'='hive'"),
        (Warning, IgnoredKey, "'catalog-type'='hive'", "'catalog-type'='filesystem'"),
        (Warning, IgnoredKey, "'metadata.iceberg.storage'='hadoop-catalog'", "'table-default.metadata.iceberg.storage'='hadoop-catalog'"),
    ]);
    check(&[("flink/job.sql", "CREATE CATALOG p WITH ('type'='paimon', 'warehouse'='@@');")], &[(Warning, WrongEndpoint, "s3://b/d.db", "s3://b")]);
    let stored = |rest| format!("'metadata.iceberg.storage'={rest}");
    check(&[("flink/job.sql", &format!("{PAIMON});\nCREATE TABLE p.d.t (a INT) WITH (@@);"))], &[
        (Warning, ForeignTable, "'connector'='kafka'", "'connector'='paimon'"),
        (Warning, IgnoredKey, "'metadata.iceberg.storge'='hadoop-catalog'", "'metadata.iceberg.format-version'='2'"),
        (Warning, IgnoredKey, &stored("'hadoop-catalog', 'metadata.iceberg.table'='u'"), &stored("'hadoop-catalog'")),
        (Warning, ImplicitCatalog, &stored("'hive-catalog'"), &stored("'hive-catalog', 'metadata.iceberg.uri'='thrift://h:9083'")),
        (Error, InvalidCatalog, &stored("'hive'"), &stored("'${MODE}'")),
    ]);
}

#[test]
#[rustfmt::skip]
fn checkpoints() {
    let job = format!("{LAKE}{STREAM}INSERT INTO lake.d.t SELECT a FROM v;");
    let compose = "services:\n  jobmanager:\n    image: flink\n    environment:\n      FLINK_PROPERTIES: |\n        taskmanager.numberOfTaskSlots: 2\n        @@\n";
    let interval = "execution.checkpointing.interval: 1m";
    let operator = "apiVersion: flink.apache.org/v1beta1\nkind: FlinkDeployment\nmetadata: {name: f}\nspec:\n  flinkConfiguration:\n    a: b\n    @@\n";
    for settings in [("compose.yaml", compose), ("flink/flink-conf.yaml", "jobmanager.rpc.port: 1\n@@"), ("flink.yaml", operator)] {
        check(&[settings, ("flink/job.sql", &job)], &[(Warning, NeverCommits, &format!("# {interval}"), interval)]);
    }
    let conf = ("flink/flink-conf.yaml", "jobmanager.rpc.port: 1");
    check(&[conf, ("flink/job.sql", &format!("{PAIMON});\n{STREAM}INSERT INTO p.d.t @@;"))], &[(Warning, NeverCommits, "SELECT a FROM k", "VALUES (1)")]);
    check(&[conf, ("flink/job.sql", &job), ("run.sh", "sql-client.sh @@ -f flink/job.sql")], &[(Warning, NeverCommits, "", "-Dexecution.checkpointing.interval=1m")]);
    let program = "import org.apache.iceberg.flink.TableLoader;\nclass Job { public static void main(String[] args) {\n var rows = env.fromSource(KafkaSource.builder().build());\n @@\n FlinkSink.forRowData(rows).tableLoader(TableLoader.fromHadoopTable(\"s3://b/d/t\")).append(); } }";
    check(&[conf, ("flink/Job.java", program)], &[(Warning, NeverCommits, "", "env.enableCheckpointing(1000);")]);
}
