//! The findings that a repository had when it adopted samelake.

use serde::{Deserialize, Serialize};

#[derive(Debug, Deserialize, Serialize)]
pub struct Baseline {
    version: u32,
    pub findings: Vec<BaselineEntry>,
}

/// Only the fingerprint is compared. The rest is for whoever reviews the file.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct BaselineEntry {
    pub rule: String,
    pub message: String,
    pub fingerprint: String,
}

impl Baseline {
    pub const VERSION: u32 = 1;

    pub fn new(mut findings: Vec<BaselineEntry>) -> Self {
        findings.sort();
        Self { version: Self::VERSION, findings }
    }
}
