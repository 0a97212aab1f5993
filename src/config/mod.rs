//! `samelake.toml`, suppressions and the baseline.

use globset::GlobSet;

use crate::model::Settings;

/// What samelake.toml tells the analysis.
#[derive(Clone, Debug, Default)]
pub struct Config {
    pub exclude: GlobSet,
    /// Values for variables that the files leave open.
    pub vars: Settings,
    /// Groups of addresses that reach one service.
    pub aliases: Vec<Vec<String>>,
    pub stacks: Vec<ConfiguredStack>,
}

#[derive(Clone, Debug)]
pub struct ConfiguredStack {
    pub name: String,
    /// Matched against paths from the repository root.
    pub include: GlobSet,
}
