//! The little of a table's metadata that tells it from another table.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;

use super::failure::{Answer, Cause, Failure};
use super::storage::Storage;
use crate::model::secret;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
pub const MAIN: &str = "main";

/// Snapshot summary keys, and the writer that leaves each.
const WRITER_MARKS: [(&str, &str); 5] = [
    ("kafka.connect.", "Kafka Connect"),
    ("flink.job-id", "Flink job {}"),
    ("spark.app.id", "Spark application {}"),
    ("trino_query_id", "Trino query {}"),
    ("engine-name", "{}"),
];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Metadata {
    /// Format version 1 may have none.
    pub table_uuid: Option<String>,
    pub location: String,
    pub current_snapshot_id: Option<i64>,
    #[serde(default)]
    pub snapshots: Vec<Snapshot>,
    #[serde(default)]
    pub refs: BTreeMap<String, Reference>,
    #[serde(default)]
    pub metadata_log: Vec<LogEntry>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Snapshot {
    pub snapshot_id: i64,
    pub parent_snapshot_id: Option<i64>,
    pub timestamp_ms: i64,
    #[serde(default)]
    pub summary: BTreeMap<String, serde_json::Value>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Reference {
    pub snapshot_id: i64,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct LogEntry {
    pub metadata_file: String,
}

impl Metadata {
    pub fn read(storage: Storage, location: &str) -> Answer<Self> {
        let shown = secret::redact_urls(location);
        let invalid = || Failure::new(Cause::Malformed, format!("{shown} is not Iceberg table metadata"));
        let mut bytes = storage.require(location)?;
        if bytes.starts_with(&GZIP_MAGIC) {
            let unpacked = storage.0.network.limits.read(flate2::read::GzDecoder::new(bytes.as_slice()));
            bytes = unpacked.map_err(|_| invalid())?.ok_or_else(|| Failure::too_large(&shown))?;
        }
        serde_json::from_slice(&bytes).map_err(|_| invalid())
    }

    /// The latest snapshot of a branch or tag.
    pub fn head(&self, branch: &str) -> Option<&Snapshot> {
        let id = self.refs.get(branch).map(|reference| reference.snapshot_id);
        let id = id.or(self.current_snapshot_id.filter(|_| branch == MAIN))?;
        self.snapshots.iter().find(|snapshot| snapshot.snapshot_id == id)
    }

    /// Whether a branch has a snapshot in its history, merged or cherry-picked.
    pub fn includes(&self, branch: &str, id: i64) -> bool {
        let by_id: HashMap<_, _> = self.snapshots.iter().map(|snapshot| (snapshot.snapshot_id, snapshot)).collect();
        std::iter::successors(self.head(branch), |child| by_id.get(&child.parent_snapshot_id?).copied())
            .take(self.snapshots.len())
            .any(|snapshot| snapshot.snapshot_id == id || snapshot.said("source-snapshot-id") == Some(id.to_string()))
    }

    /// For example "120 rows, last commit 2025-01-01T00:00:00Z by Kafka Connect".
    pub fn activity(&self, branch: &str) -> String {
        let Some(head) = self.head(branch) else { return "no commits".to_owned() };
        let rows = match head.said("total-records").as_deref() {
            Some("1") => "1 row, ".to_owned(),
            Some(count) => format!("{count} rows, "),
            None => String::new(),
        };
        let time = jiff::Timestamp::from_second(head.timestamp_ms / 1000);
        let time = time.map_or_else(|_| "at an invalid time".to_owned(), |time| time.to_string());
        let writer = WRITER_MARKS.iter().find_map(|(mark, writer)| {
            Some(writer.replace("{}", &head.said(head.summary.keys().find(|key| key.starts_with(mark))?)?))
        });
        format!("{rows}last commit {time} by {}", writer.as_deref().unwrap_or("an unnamed writer"))
    }
}

impl Snapshot {
    fn said(&self, key: &str) -> Option<String> {
        self.summary.get(key).map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_branch_includes_its_ancestors_and_cherry_picks() {
        let metadata: Metadata = serde_json::from_str(
            r#"{"location": "s3://b/t", "current-snapshot-id": 9007199254740993, "refs": {"audit": {"snapshot-id": 3}},
                "snapshots": [
                  {"snapshot-id": 1, "timestamp-ms": 0}, {"snapshot-id": 2, "parent-snapshot-id": 1, "timestamp-ms": 0},
                  {"snapshot-id": 3, "parent-snapshot-id": 2, "timestamp-ms": 0},
                  {"snapshot-id": 9007199254740993, "parent-snapshot-id": 1, "timestamp-ms": 86400000,
                   "summary": {"source-snapshot-id": "2", "total-records": "7", "flink.job-id": "ab"}}]}"#,
        )
        .unwrap();
        assert_eq!([1, 2, 3].map(|id| metadata.includes(MAIN, id)), [true, true, false]);
        assert_eq!(metadata.activity(MAIN), "7 rows, last commit 1970-01-02T00:00:00Z by Flink job ab");
        assert_eq!(metadata.activity("other"), "no commits");
    }
}
