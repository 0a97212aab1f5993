//! Each engine's failing and clean repository in `fixtures/engines`.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::common::{Scratch, list, text};

fn copy(folder: &Path, below: &str, scratch: &Scratch) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = format!("{below}{}", entry.file_name().to_str().unwrap());
        if entry.path().is_dir() {
            copy(&entry.path(), &format!("{name}/"), scratch);
        } else {
            scratch.write(&name, &fs::read_to_string(entry.path()).unwrap());
        }
    }
}

/// The output of a command on a copy of `folder`, which is then a repository of its own.
fn run(folder: &Path, command: &str) -> Value {
    let scratch = Scratch::new(&[]);
    copy(folder, "", &scratch);
    scratch.run(&format!("{command} --format json")).json()
}

/// For each warning and error, `severity rule path:line` at each of its locations.
fn findings(report: &Value) -> Vec<Vec<String>> {
    let lines = |finding: &Value| {
        let (severity, rule) = (text(&finding["severity"]), text(&finding["rule"]));
        list(&finding["locations"])
            .iter()
            .map(|at| format!("{severity} {rule} {}:{}", text(&at["path"]), at["line"]))
            .collect()
    };
    list(&report["findings"]).iter().filter(|finding| finding["severity"] != "note").map(lines).collect()
}

#[test]
fn each_broken_repository_fails_as_expected_and_each_clean_one_agrees() {
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/engines")).unwrap() {
        let folder = entry.unwrap().path();
        let id = folder.file_name().unwrap().to_str().unwrap();

        let expected = fs::read_to_string(folder.join("expected.txt")).unwrap();
        let found = findings(&run(&folder.join("broken"), "check"));
        let is_found = |line: &str| found.iter().flatten().any(|known| known == line);
        assert!(found.len() == expected.lines().count() && expected.lines().all(is_found), "{id}: {found:#?}");

        let clean = run(&folder.join("clean"), "check");
        assert!(findings(&clean).is_empty() && clean["summary"]["same"] != 0, "{id}: {clean:#}");
        let map = run(&folder.join("clean"), "map");
        assert!(list(&map["catalogs"]).iter().any(|catalog| catalog["engine"] == id), "{id}: {map:#}");
    }
}
