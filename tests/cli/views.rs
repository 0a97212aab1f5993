//! `map` and `why`.

use serde_json::json;

use crate::common::list;
use crate::{CATALOG, OTHER, READER, SINK, lake};

fn row<'a>(output: &'a str, name: &str) -> &'a str {
    output.lines().find(|line| line.chars().skip(2).collect::<String>().starts_with(name)).unwrap_or_default()
}

#[test]
fn the_map_lists_catalogs_tables_verdicts_and_skipped_files() {
    let scratch = lake(OTHER);
    scratch.write("tests/job.py", "");
    let run = scratch.run("map --format json");
    let map = run.json();
    let brief =
        |catalog: &serde_json::Value| json!([catalog["engine"], catalog["backend"], catalog["locations"][0]["path"]]);
    let catalogs: Vec<_> = list(&map["catalogs"]).iter().map(brief).collect();
    assert_eq!(json!(catalogs), json!([["kafka-connect", "rest", SINK], ["trino", "rest", READER]]));
    assert_eq!(
        json!([run.code, map["tables"][0]["name"], map["pairs"][0]["verdict"]]),
        json!([0, "sales.orders", "different"])
    );
    let shown = scratch.run("map").stdout;
    for part in
        ["REST catalog at other.example.com", "trino/daily.sql:1", "different Kafka Connect", "test code: tests/"]
    {
        assert!(shown.contains(part), "{part} is not in\n{shown}");
    }
}

#[test]
fn the_diagram_has_one_store_until_there_is_a_split() {
    let drawn = |uri: &str| {
        let chart = lake(uri).run("map --format mermaid").stdout;
        (chart.matches("[(").count(), chart.contains("linkStyle"))
    };
    assert_eq!([drawn(CATALOG), drawn(OTHER)], [(1, false), (2, true)]);
}

#[test]
fn why_marks_the_row_that_splits_and_says_where_values_came_from() {
    let scratch = lake("${ENV:URI}");
    scratch.write("samelake.toml", &format!("vars = {{ URI = '{OTHER}' }}"));
    for table in ["sales.orders", "orders", "lake.sales.orders"] {
        let shown = scratch.run(&format!("why {table}")).stdout;
        let address = row(&shown, "address");
        assert!(address.starts_with('✗') && address.contains(CATALOG) && address.contains(OTHER), "{shown}");
        assert!(shown.contains(&format!("samelake.toml:1, through {READER}:3")), "{shown}");
    }
}

#[test]
fn why_marks_a_respelling_as_harmless() {
    let shown = lake("https://CATALOG.example.com:443/").run("why sales.orders").stdout;
    assert!(row(&shown, "address").starts_with('~') && !shown.contains('✗'), "{shown}");
}
