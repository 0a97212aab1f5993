use super::check;
use crate::model::Rule::*;
use crate::model::Severity::*;

const LAKE: &str = "spark.sql.catalog.lake org.apache.iceberg.spark.SparkCatalog\nspark.sql.catalog.lake.type rest\nspark.sql.catalog.lake.uri http://c.example\n";
const SESSION: &str = "spark.sql.catalog.spark_catalog org.apache.iceberg.spark.SparkSessionCatalog\nspark.sql.catalog.spark_catalog.type hive\nspark.sql.catalog.spark_catalog.uri thrift://a:9083\n";

#[test]
#[rustfmt::skip]
fn the_defaults_file() {
    let session_on = |host| format!("{SESSION}spark.hadoop.hive.metastore.uris thrift://{host}:9083");
    check(&[("spark-defaults.conf", &format!("{LAKE}@@"))], &[
        (Warning, IgnoredKey, "spark.sql.catalog.other.type rest", "spark.sql.catalog.spark_catalog.type hive"),
        (Warning, IgnoredKey, "spark.sql.default.catalog lake", "spark.sql.defaultCatalog lake"),
        (Warning, IgnoredKey, "spark.sql.catalogs.lake.warehouse w", "spark.sql.catalog.lake.Warehouse w"),
        (Warning, IgnoredKey, "spark.sql.catalog.lake.default-database d", "spark.sql.catalog.lake.default-namespace d"),
        (Warning, IgnoredKey, "hive.metastore.uris thrift://h:9083", "spark.hive.metastore.uris thrift://h:9083"),
        (Warning, ConflictingSettings, "spark.sql.catalog.lake.uri http://d.example", "{% if x %}\nspark.sql.catalog.lake.uri http://d.example\n{% endif %}"),
        (Warning, ConflictingSettings, SESSION, &session_on("a")),
        (Error, InvalidCatalog, &session_on("b"), &session_on("${HOST}")),
        (Error, InvalidCatalog, "spark.sql.catalog.lake.warehouse \"w\"", "spark.app.name \"w\""),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_submitted_job() {
    let job = "from pyspark.sql import SparkSession\nspark = SparkSession.builder.getOrCreate()\n";
    let option = "--conf spark.sql.catalog.lake.uri=http://d.example";
    check(&[("spark-defaults.conf", LAKE), ("job.py", job), ("run.sh", "spark-submit @@\n")], &[
        (Warning, IgnoredKey, &format!("job.py {option}"), &format!("{option} job.py")),
        (Warning, IgnoredKey, "--conf sql.catalog.lake.warehouse=w job.py", "job.py --conf mode=full"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_program() {
    let job = "from pyspark.sql import SparkSession\nspark = (SparkSession.builder\n  .config('spark.sql.catalog.l', 'org.apache.iceberg.spark.SparkCatalog')\n  .config('spark.sql.catalog.l.uri', 'http://c.example')\n  @@";
    let typed = ".config('spark.sql.catalog.l.type', 'rest')\n  ";
    let again = "('spark.sql.catalog.l.uri', 'http://d.example')";
    let write = |branch| format!("{typed}.getOrCreate())\nspark.range(1).writeTo('l.d.t').option('branch', '{branch}').append()");
    check(&[("job.py", job)], &[
        (Warning, ImplicitCatalog, ".getOrCreate())", ".config(conf=unseen).getOrCreate())"),
        (Warning, ConflictingSettings, &format!("{typed}.config{again}\n  .getOrCreate())"), &format!("{typed}.getOrCreate())\nspark.conf.set{again}")),
        (Warning, IgnoredKey, &write("audit"), &write("main")),
    ]);
}

#[test]
#[rustfmt::skip]
fn defaults_count_only_where_spark_reads_them() {
    let compose = "services:\n  spark:\n    image: apache/spark\n    volumes: [./job.py:/job.py, ./conf:@@]\n";
    let job = "from pyspark.sql import SparkSession\nSparkSession.builder.config('spark.sql.catalog.lake.catalog-impl', 'a.B').getOrCreate()";
    let files = [("compose.yaml", compose), ("conf/spark-defaults.conf", LAKE), ("job.py", job)];
    for (target, expected) in [("/opt/spark/conf", vec![Error]), ("/work/config", vec![])] {
        let levels: Vec<_> = super::findings(&files, target).iter().map(|finding| finding.severity).collect();
        assert_eq!(levels, expected, "{target}");
    }
}
