//! Suppressions and the baseline.

use crate::common::{Scratch, list, text};
use crate::{CATALOG, OTHER, READER, SINK, lake, reader, sink};

#[test]
fn a_comment_on_either_side_suppresses_until_it_is_stale() {
    let scratch = lake(OTHER);
    let comment = "# samelake: ignore[uri-mismatch] one gateway serves both\niceberg.catalog.uri";
    scratch.write(SINK, &sink(CATALOG).replace("iceberg.catalog.uri", comment));
    let run = scratch.run("--format json");
    assert_eq!((run.code, run.findings(), &run.json()["summary"]["suppressed"]), (0, vec![], &1.into()));
    scratch.write(READER, &reader(CATALOG));
    assert_eq!(scratch.run("--format json").findings(), ["warning unused-suppression"]);
}

#[test]
fn an_entry_suppresses_its_own_table_only() {
    let scratch = lake(OTHER);
    let findings = |table: &str| {
        scratch.write(
            "samelake.toml",
            &format!("[[ignore]]\nrule = 'uri-mismatch'\ntable = '{table}'\nreason = 'moving'"),
        );
        scratch.run("--format json").findings()
    };
    assert!(findings("sales.orders").is_empty());
    assert_eq!(findings("sales.items"), ["error uri-mismatch", "warning unused-suppression"]);
}

#[test]
fn a_baseline_survives_moved_lines_but_not_a_new_fault() {
    let scratch = lake(OTHER);
    assert_eq!(scratch.run("--write-baseline known.json").code, 0);
    scratch.write(READER, &format!("# moved\n\n{}", reader(OTHER)));
    let run = scratch.run("--baseline known.json");
    assert!(run.code == 0 && run.stdout.contains("1 in the baseline"), "{run:?}");
    scratch.write(READER, &reader("https://third.example.com"));
    assert_eq!(scratch.run("--baseline known.json").code, 1);
}

#[test]
fn a_baseline_of_another_version_is_refused() {
    let run = Scratch::new(&[("known.json", r#"{"version": 2}"#)]).run("--baseline known.json");
    assert!(run.code == 2 && run.stderr.contains("version 2"), "{run:?}");
}

#[test]
fn equal_findings_get_distinct_fingerprints() {
    let comments = "-- samelake: ignore[undecided] iceberg\n".repeat(2);
    let report = Scratch::new(&[("a.sql", &comments)]).run("--format json").json();
    let prints: Vec<&str> = list(&report["findings"]).iter().map(|finding| text(&finding["fingerprint"])).collect();
    assert!(prints.len() == 2 && prints[0] != prints[1], "{prints:?}");
}
