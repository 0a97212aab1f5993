use globset::{Glob, GlobSetBuilder};

use super::Repository;
use crate::config::{Config, ConfiguredStack};
use crate::model::{Host, ServerKind, Volume};

const LAKE: &str = "
services:
  rest:
    image: tabulario/iceberg-rest:1.6.0
    container_name: iceberg-rest
    ports: ['8182:8181']
  trino:
    image: trinodb/trino
    volumes: ['./catalog:/etc/trino/catalog:ro', 'data:/data', './out:/out']
  spark:
    image: tabulario/spark-iceberg
    volumes: ['data:/home/data']
";

#[test]
fn every_name_of_a_service_is_one_endpoint() {
    let lake = Repository::of(&[("compose.yml", LAKE)]);
    for (host, port) in
        [("rest", 8181), ("Iceberg-Rest", 8181), ("localhost", 8182), ("host.docker.internal", 8182), ("rest", 8182)]
    {
        assert_eq!(lake.reached(lake.beside("trino"), host, port), "rest:8181");
        assert_eq!(lake.reached(lake.inside("trino"), host, port), "rest:8181");
    }
    let rest = lake.deployment.endpoint(lake.beside("trino"), "rest", Some(8181));
    assert_eq!(lake.deployment.published_port(&rest), Some(8182));
    assert_eq!(lake.deployment.endpoint(lake.beside("trino"), "other", None).host, Host::Named("other".into()));
    assert_eq!(lake.deployment.process_named(lake.beside("trino").stack, "shop-trino-1"), Some(lake.id("trino")));
}

#[test]
fn only_certain_faults_are_unreachable() {
    let lake = Repository::of(&[("compose.yml", LAKE)]);
    let instead =
        |site, host, port| lake.deployment.unreachable(site, host, Some(port)).and_then(|fault| fault.instead);
    assert_eq!(instead(lake.inside("trino"), "localhost", 8182).unwrap(), "rest:8181");
    assert_eq!(instead(lake.inside("trino"), "rest", 8182).unwrap(), "rest:8181");
    assert_eq!(instead(lake.beside("trino"), "rest", 9999).unwrap(), "rest:8181");
    assert_eq!(instead(lake.beside("trino"), "localhost", 8182), None);
    assert_eq!(instead(lake.inside("trino"), "spark", 9999), None);
}

#[test]
fn paths_resolve_to_the_storage_behind_them() {
    let lake = Repository::of(&[("compose.yml", LAKE)]);
    let volume = |site, path| lake.deployment.volume(site, path);
    assert_eq!(volume(lake.inside("trino"), "/data/wh"), volume(lake.inside("spark"), "/home/data/wh/"));
    assert_eq!(volume(lake.beside("trino"), "/data/wh"), volume(lake.inside("trino"), "/data/wh"));
    assert_eq!(volume(lake.inside("spark"), "/data/wh").0, Volume::Private("spark".into()));
    assert_eq!(volume(lake.beside("spark"), "/tmp/wh").0, Volume::Local);
    assert_eq!(volume(lake.inside("spark"), "./wh"), (Volume::Relative, vec!["wh".into()]));
}

#[test]
fn a_rest_adapter_fronts_its_default_database() {
    let lake = Repository::of(&[("compose.yml", LAKE)]);
    let server = lake.deployment.server_of(lake.id("rest")).unwrap();
    assert_eq!((server.kind, server.ports.as_slice()), (ServerKind::RestAdapter, &[8181][..]));
    assert_eq!(server.backend.get("catalog-name").unwrap().masked(), "rest_backend");
    assert!(server.ephemeral_at.is_some());
    assert!(lake.text_at("spark", "/opt/spark/conf/spark-defaults.conf").unwrap().contains("http://rest:8181"));
}

#[test]
fn variables_point_into_the_env_file() {
    let compose = "services:\n  a:\n    image: x\n    env_file: a.env\n    environment:\n      - URI=http://${HOST}:${PORT:-81}/$$X/$GONE\n";
    let lake = Repository::of(&[("compose.yml", compose), (".env", "HOST=rest"), ("a.env", "URI=old\nB='$HOST'")]);
    assert_eq!(lake.variable("a", "URI"), "http://rest:81/$X/${GONE}");
    assert_eq!(lake.variable("a", "B"), "$HOST");
    assert_eq!(lake.process("a").variables.get("URI").unwrap().origins()[1].file, lake.file(".env"));
}

#[test]
fn overrides_includes_and_extends_make_one_project() {
    let base = "include: [sub/compose.yml]\nservices:\n  a:\n    extends: {file: lib/x.yml, service: x}\n    command: one\n    environment: {A: 1}";
    let lake = Repository::of(&[
        ("compose.yml", base),
        ("compose.override.yml", "services:\n  a:\n    command: two 'b c'\n    environment: !override [B=2]"),
        ("sub/compose.yml", "services:\n  b: {image: b}"),
        ("lib/x.yml", "services:\n  x: {image: x, volumes: ['./f.conf:/f.conf']}"),
        ("lib/f.conf", "f"),
    ]);
    assert_eq!(lake.stacks(), ["compose.yml: b a"]);
    assert_eq!(lake.process("a").command.iter().map(ToString::to_string).collect::<Vec<_>>(), ["two", "b c"]);
    assert!(lake.process("a").variables.get("A").is_none());
    assert_eq!(lake.text_at("a", "/f.conf").unwrap(), "f");
}

#[test]
fn variants_add_change_or_replace() {
    let lake = Repository::of(&[
        ("compose.yml", "services:\n  a: {image: a}\n  b: {image: b}"),
        ("compose.extra.yml", "services:\n  c: {image: c}"),
        ("compose.gpu.yml", "services:\n  a: {environment: {X: 1}}"),
        ("compose.prod.yml", "services:\n  a: {image: a}"),
        ("sink-prod.json", ""),
    ]);
    assert_eq!(lake.stacks(), ["compose.yml: a b c", "compose.gpu.yml: a b c", "compose.prod.yml: c a"]);
    assert_eq!(lake.stacks_of("sink-prod.json"), ["compose.prod.yml"]);
}

#[test]
fn a_dockerfile_adds_to_the_files_of_its_base() {
    let dockerfile = "ARG V=1\nFROM tabulario/spark-iceberg:$V\nWORKDIR /app\nENV A=$V\nCOPY jobs/*.py ./\n\
        RUN true && echo 'k v' >> $SPARK_HOME/conf/spark-defaults.conf\nCOPY <<EOF /x.sql\nUSE $A;\nEOF\n";
    let compose = "services:\n  a:\n    build: {context: ., args: {V: 2}}";
    let lake = Repository::of(&[("compose.yml", compose), ("Dockerfile", dockerfile), ("jobs/j.py", "job")]);
    assert!(lake.text_at("a", "/opt/spark/conf/spark-defaults.conf").unwrap().ends_with("in-memory\nk v\n"));
    assert_eq!(lake.text_at("a", "/x.sql").unwrap(), "USE 2;\n");
    assert_eq!(lake.text_at("a", "j.py").unwrap(), "job");
    assert_eq!(lake.deployment.placements(&lake.sources, lake.file("jobs/j.py"))[0].path, "/app/j.py");
}

#[test]
fn projects_merge_when_one_needs_the_other_but_not_when_they_are_alike() {
    let lake = Repository::of(&[
        ("ingest/compose.yml", "services:\n  connect: {image: connect}"),
        ("ingest/sink.properties", "iceberg.catalog.uri=http://iceberg-rest:8181"),
        ("lake/compose.yml", LAKE),
        ("other/compose.yml", "services:\n  trino: {image: trinodb/trino}\n  hms: {image: x}"),
        ("lake/catalog/a.properties", "connector.name=iceberg\nhive.metastore.uri=thrift://hms:9083"),
        ("jobs/a.sql", "'uri'='thrift://hms:9083'"),
        ("jobs/b.sql", ""),
    ]);
    assert_eq!(lake.stacks(), ["ingest/compose.yml: connect rest trino spark", "other/compose.yml: trino hms"]);
    assert_eq!(lake.stacks_of("lake/catalog/a.properties"), ["ingest/compose.yml"]);
    assert_eq!(lake.stacks_of("jobs/a.sql"), ["other/compose.yml"]);
    assert_eq!(lake.stacks_of("jobs/b.sql"), ["."]);
}

#[test]
fn configured_stacks_and_aliases_apply() {
    let include = GlobSetBuilder::new().add(Glob::new("jobs/**").unwrap()).build().unwrap();
    let config = Config {
        stacks: vec![ConfiguredStack { name: "jobs".into(), include }],
        aliases: vec![vec!["https://catalog.example.com".into(), "rest:8181".into()]],
        ..Config::default()
    };
    let lake = Repository::configured(&[("compose.yml", LAKE), ("jobs/a.sql", "iceberg")], &config);
    assert_eq!(lake.stacks_of("jobs/a.sql"), ["jobs"]);
    let site = crate::model::Site { stack: crate::model::StackId(0), process: None };
    let endpoint = lake.deployment.endpoint(site, "localhost", Some(8182));
    assert_eq!(endpoint.to_string(), "catalog.example.com:443");
    assert!(lake.deployment.server_at(site.stack, &endpoint).is_some());
}

#[test]
fn only_a_broken_file_that_matters_is_a_problem() {
    let lake = Repository::of(&[("a/compose.yml", "services: [web"), ("b/compose.yml", "services: [iceberg")]);
    let files: Vec<_> = lake.deployment.problems.iter().map(|problem| problem.span.file).collect();
    assert_eq!(files, [lake.file("b/compose.yml")]);
}

#[test]
fn an_external_network_joins_parts_but_not_alternatives() {
    let on_network = |service: &str| {
        format!("services: {{{service}: {{image: {service}}}}}\nnetworks: {{default: {{name: n, external: true}}}}")
    };
    let (flink, trino) = (on_network("flink"), on_network("trino"));
    assert_eq!(
        Repository::of(&[("a/compose.yml", &flink), ("b/compose.yml", &trino)]).stacks(),
        ["a/compose.yml: flink trino"]
    );
    let labs = Repository::of(&[("a/compose.yml", &flink), ("b/compose.yml", &trino), ("c/compose.yml", &trino)]);
    assert_eq!(labs.stacks().len(), 3);
}

#[test]
fn a_file_joins_the_stack_next_to_it_before_one_that_serves_from_afar() {
    let lake = Repository::of(&[
        ("k8s/values.yaml", "catalogs: {a: iceberg}"),
        ("lake/run/compose.yml", LAKE),
        ("lake/app/Main.java", ""),
        ("query.sql", ""),
    ]);
    assert_eq!(lake.stacks_of("lake/app/Main.java"), ["lake/run/compose.yml"]);
    assert_eq!(lake.stacks_of("query.sql"), ["k8s (Kubernetes)"]);
}

#[test]
fn a_dockerfile_that_nothing_builds_is_a_process() {
    let lake = Repository::of(&[
        ("trino/Dockerfile", "FROM trinodb/trino\nCOPY conf/a.properties /etc/trino/catalog"),
        ("conf/a.properties", "iceberg"),
    ]);
    assert_eq!(lake.stacks(), [".: trino/Dockerfile"]);
    assert_eq!(lake.text_at("trino/Dockerfile", "/etc/trino/catalog/a.properties").unwrap(), "iceberg");
}

#[test]
fn servers_show_the_database_behind_them() {
    let compose = "
services:
  hms: {image: 'apache/hive:4.0.0', environment: [SERVICE_NAME=metastore, 'SERVICE_OPTS=-Xmx1G -Djavax.jdo.option.ConnectionURL=jdbc:a']}
  metastore: {image: openjdk, volumes: ['./site.xml:/conf/metastore-site.xml']}
  gravitino:
    image: apache/gravitino-iceberg-rest
    environment: {GRAVITINO_ICEBERG_REST_CATALOG_BACKEND: jdbc, GRAVITINO_ICEBERG_REST_URI: 'jdbc:c'}
  rest: {image: apache/iceberg-rest-fixture, env_file: missing.env}
";
    let site = "<configuration><property><name>javax.jdo.option.ConnectionURL</name><value>jdbc:b</value></property></configuration>";
    let lake = Repository::of(&[("compose.yml", compose), ("site.xml", site)]);
    let uris: Vec<_> =
        lake.deployment.servers.iter().map(|server| server.backend.get("uri").map(|uri| uri.masked())).collect();
    assert_eq!(uris, [Some("jdbc:a"), Some("jdbc:b"), Some("jdbc:c"), None]);
    assert!(lake.deployment.servers.iter().all(|server| server.ephemeral_at.is_none()));
}

#[test]
fn a_base_under_both_development_and_production_does_not_run_alone() {
    let change = "services: {trino: {environment: [A=b]}}";
    let base = ("compose.yml", "services: {trino: {image: trinodb/trino}}");
    let lake = Repository::of(&[base, ("compose.dev.yml", change), ("compose.prod.yml", change)]);
    assert_eq!(lake.stacks(), ["compose.dev.yml: trino", "compose.prod.yml: trino"]);
    assert_eq!(Repository::of(&[base, ("compose.prod.yml", change)]).stacks().len(), 2);
}
