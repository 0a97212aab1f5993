use super::check;
use crate::model::Rule::*;
use crate::model::Severity::*;

const SINK: &str = "name=s\nconnector.class=org.apache.iceberg.connect.IcebergSinkConnector\n";

#[test]
#[rustfmt::skip]
fn the_sinks_own_keys() {
    let sink = format!("{SINK}topics=a\niceberg.catalog.type=rest\niceberg.catalog.uri=http://c.example\niceberg.tables=db.t\n@@");
    check(&[("sink.properties", &sink)], &[
        (Warning, IgnoredKey, "iceberg.tables.auto-create=true", "iceberg.tables.auto-create=false"),
        (Warning, IgnoredKey, "iceberg.namespace=raw", "iceberg.control.mode=x"),
        (Warning, IgnoredKey, "iceberg.catalog.namespace=raw", "iceberg.catalog.namespace=db"),
        (Warning, IgnoredKey, "iceberg.table.t.commit-branch=b", "iceberg.table.db.t.commit-branch=b"),
        (Warning, IgnoredKey, "iceberg.tables.db.t.id-columns=id", "iceberg.table.db.t.id-columns=id"),
        (Warning, IgnoredKey, "iceberg.tables.upsert-mode-enabled=true", "iceberg.tables.upsert-mode-enabled=false"),
        (Warning, IgnoredKey, "iceberg.catalog.ref=dev", "iceberg.catalog.ref=main"),
        (Warning, ConflictingSettings, "iceberg.tables=db.u", "iceberg.tables=db.t"),
        (Warning, NeverCommits, "iceberg.connect.group-id=g", "iceberg.connect.group-id=connect-s"),
        (Warning, NeverCommits, "consumer.override.group.id=g", "consumer.override.group.id=g\niceberg.connect.group-id=g"),
        (Error, InvalidCatalog, "iceberg.catalog.warehouse=w # prod", "iceberg.catalog.warehouse=w#1"),
    ]);
}

#[test]
#[rustfmt::skip]
fn routing() {
    let sink = format!("{SINK}iceberg.catalog.type=rest\niceberg.catalog.uri=http://c.example\n@@");
    let by_topic = |pattern| format!("topics=a.b\niceberg.tables=d.a\niceberg.tables.route-field=f\ntransforms=x\ntransforms.x.topic.field=f\niceberg.table.d.a.route-regex={pattern}");
    let by_target = |class| format!("iceberg.tables.dynamic-enabled=true\niceberg.tables.auto-create-enabled=true\niceberg.tables.route-field=_cdc.target\ntransforms=x\ntransforms.x.type={class}");
    let dynamic = "iceberg.tables.dynamic-enabled=true\niceberg.tables.route-field=f";
    check(&[("sink.properties", &sink)], &[
        (Warning, SinkRouting, "topics=a,b\niceberg.tables=d.a,d.b", "topics=a\niceberg.tables=d.a,d.b"),
        (Warning, SinkRouting, "iceberg.tables=d.a\niceberg.table.d.a.route-regex=a", "iceberg.tables=d.a"),
        (Warning, SinkRouting, "iceberg.tables=d.a\niceberg.tables.route-field=f", "iceberg.tables=${T}\niceberg.tables.route-field=f"),
        (Warning, SinkRouting, "iceberg.tables=", "iceberg.tables=${T}"),
        (Warning, SinkRouting, &by_topic("b"), &by_topic(".*b")),
        (Warning, SinkRouting, &by_target("DmsTransform"), &by_target("DebeziumTransform")),
        (Note, SinkRouting, dynamic, &format!("{dynamic}\niceberg.tables.auto-create-enabled=true")),
    ]);
}

#[test]
#[rustfmt::skip]
fn catalog_properties() {
    let sink = format!("{SINK}iceberg.tables=db.t\n@@");
    let rows = [
        (Warning, ImplicitCatalog, "uri=http://c.example", "uri=thrift://c.example:9083"),
        (Warning, ImplicitCatalog, "warehouse=s3://b", "warehouse=s3://b type=hadoop"),
        (Warning, IgnoredKey, "catalog-type=rest uri=http://c.example", "catalog-type=hive uri=thrift://c.example:9083"),
        (Warning, IgnoredKey, "type=hive hive.metastore.uris=thrift://h:9083", "type=hive uri=thrift://h:9083 hive.metastore.uris=thrift://h:9083"),
        (Warning, IgnoredKey, "type=glue glue.region=eu-west-1", "type=glue client.region=eu-west-1 glue.region=eu-west-1"),
        (Warning, IgnoredKey, "type=glue client.assume-role.arn=r", "type=glue client.assume-role.arn=r client.factory=F"),
        (Warning, IgnoredKey, "type=hadoop warehouse=s3://b uri=thrift://h:9083", "type=hadoop warehouse=s3://b unheard-of=1"),
        (Warning, IgnoredKey, "type=jdbc warehouse=w uri=jdbc:postgresql://d/c name=x", "type=rest uri=http://c.example name=x"),
        (Warning, IgnoredKey, "type=nessie warehouse=w uri=http://n/api/v2 nessie.ref=dev", "type=nessie warehouse=w uri=http://n/api/v2 nessie.ref=main"),
        (Error, InvalidCatalog, "type=rest url=http://c.example", "type=rest uri=http://c.example"),
        (Error, InvalidCatalog, "type=nessie warehouse=w uri=http://n/api/v2 ref.hash=ab", "type=nessie warehouse=w uri=http://n/api/v2 ref=b"),
        (Error, WrongEndpoint, "type=rest uri=thrift://h:9083", "type=rest uri=${URI}"),
        (Error, WrongEndpoint, "type=nessie warehouse=w uri=http://n/iceberg", "type=rest uri=http://nessie/iceberg/dev ref=dev"),
        (Error, WrongEndpoint, "type=jdbc warehouse=w uri=postgresql://d/c", "type=jdbc warehouse=w uri=jdbc:sqlite:/c.db"),
        (Warning, WrongEndpoint, "type=nessie warehouse=w uri=http://n/api", "type=nessie warehouse=w uri=http://n/api/v1"),
        (Warning, WrongEndpoint, "type=nessie warehouse=w uri=http://n/api/v2/", "type=nessie warehouse=w uri=http://n/api/v2/ client-api-version=2"),
        (Warning, WrongEndpoint, "type=rest uri=http://c.example/v1", "type=rest uri=http://c.example/v1/rest"),
        (Warning, WrongEndpoint, "uri=thrift://my_hms:9083", "uri=thrift://my-hms:9083"),
        (Warning, WrongEndpoint, "uri=thrift://hms", "uri=thrift://hms:${PORT}"),
    ];
    let spelled = |short: &str| short.split(' ').map(|line| format!("iceberg.catalog.{line}\n")).collect::<String>();
    for (severity, rule, broken, sound) in rows {
        check(&[("sink.properties", &sink)], &[(severity, rule, &spelled(broken), &spelled(sound))]);
    }
}

#[test]
#[rustfmt::skip]
fn table_names() {
    let on = |catalog| format!("{SINK}iceberg.catalog.{catalog}\niceberg.tables=@@");
    check(&[("sink.properties", &on("type=glue"))], &[
        (Error, InvalidTableName, "db.Orders", "db.orders_2"),
        (Error, InvalidTableName, "my-db.t", "my-db.t\niceberg.catalog.glue.skip-name-validation=true"),
        (Error, InvalidTableName, "a.b.t", "${NAME}"),
    ]);
    check(&[("sink.properties", &on("type=rest\niceberg.catalog.uri=http://c.example"))], &[
        (Error, InvalidTableName, "t", "My-Db.t"),
        (Warning, InvalidTableName, "iceberg.db.t", "a.b.t"),
    ]);
}
