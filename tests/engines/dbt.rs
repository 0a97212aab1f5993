use crate::{File, REST, TRINO, check, check_against};

const PROFILE: File<'_> =
    ("dbt/profiles.yml", "farm:\n  target: dev\n  outputs:\n    dev: {type: trino, database: lake, schema: work}\n");
const PROJECT: File<'_> = ("dbt/dbt_project.yml", "name: farm\nprofile: farm\n");

/// A model in `models/marts` whose table PyIceberg reads from `namespace`.
fn model_read_from(namespace: &str, config: &str, others: &[File<'_>]) -> String {
    let project =
        "name: farm\nprofile: farm\nmodels:\n  farm:\n    marts:\n      +materialized: table\n      +schema: marts\n";
    let model = format!("{{{{ config({config}) }}}}\nselect 1 as n\n");
    let reader = format!(
        "from pyiceberg.catalog import load_catalog\n\
         load_catalog('lake', uri='https://catalog.example').load_table('{namespace}.yields')\n"
    );
    let files = [("dbt/dbt_project.yml", project), ("dbt/models/marts/yields.sql", &model), ("read.py", &reader)];
    check(&[&files, others, &[TRINO, PROFILE]].concat())
}

fn source(schema: &str) -> String {
    format!(
        "sources:\n  - name: farm\n    schema: {schema}\n    tables:\n      - {{name: picked, identifier: crates}}\n"
    )
}

#[test]
fn a_custom_schema_follows_the_targets() {
    assert_eq!(model_read_from("work_marts", "", &[]), "same");
    assert_eq!(model_read_from("marts", "", &[]), "error namespace-mismatch");
    assert_eq!(model_read_from("work_gold", "schema=\"gold\", properties={'format': \"'ORC'\"}", &[]), "same");
}

#[test]
fn a_view_is_no_table_and_an_unknown_macro_may_give_any_schema() {
    assert_eq!(model_read_from("marts", "materialized='view'", &[]), "");
    let text = "{% macro generate_schema_name(name, node) %}{{ var('layer') }}{% endmacro %}";
    assert_eq!(model_read_from("marts", "", &[("dbt/macros/names.sql", text)]), "same");
}

#[test]
fn a_source_is_read_through_the_profiles_catalog() {
    let against = |schema| check_against(REST, &[TRINO, PROFILE, PROJECT, ("dbt/models/s.yml", &source(schema))]);
    assert_eq!(against("harvest"), "same");
    assert_eq!(against("raw"), "error namespace-mismatch");
    assert_eq!(against("\"{{ env_var('SCHEMA', 'raw') }}\""), "error namespace-mismatch");
    assert_eq!(against("\"{{ env_var('SCHEMA') }}\""), "same");
}

#[test]
fn without_a_profile_a_sources_database_shows_the_engine() {
    let sources = source("raw\n    database: lake");
    assert_eq!(check_against(REST, &[TRINO, PROJECT, ("dbt/models/s.yml", &sources)]), "error namespace-mismatch");
}

#[test]
fn a_target_for_a_server_elsewhere_is_no_mistake() {
    let profile = format!("{}    prod: {{type: trino, database: galaxy, schema: marts}}\n", PROFILE.1);
    let files = [TRINO, (PROFILE.0, &profile), PROJECT, ("dbt/models/s.yml", &source("harvest"))];
    assert_eq!(check_against(REST, &files), "same");
}

#[test]
fn duckdb_attaches_what_its_profile_lists() {
    let profile = "farm:\n  target: dev\n  outputs:\n    dev:\n      type: duckdb\n      attach:\n      - path: ''\n        \
        alias: lake\n        options: {type: iceberg, endpoint: 'https://other.example'}\n";
    let files = [(PROFILE.0, profile), PROJECT, ("dbt/models/s.yml", &source("harvest\n    database: lake"))];
    assert_eq!(check_against(REST, &files), "error uri-mismatch");
}
