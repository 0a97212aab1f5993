//! Deployment environments, known by a word in a path or name.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Environment {
    Local,
    Dev,
    Test,
    Qa,
    Uat,
    Sandbox,
    Staging,
    Preprod,
    Prod,
}

impl Environment {
    pub fn from_word(word: &str) -> Option<Self> {
        Some(match word.to_ascii_lowercase().as_str() {
            "local" => Self::Local,
            "dev" | "development" => Self::Dev,
            "test" => Self::Test,
            "qa" => Self::Qa,
            "uat" => Self::Uat,
            "sandbox" => Self::Sandbox,
            "stage" | "staging" | "stg" => Self::Staging,
            "preprod" => Self::Preprod,
            "prod" | "production" | "prd" => Self::Prod,
            _ => return None,
        })
    }

    /// The last environment word in a path or name.
    pub fn named_in(path: &str) -> Option<Self> {
        // Below dbt's `models`, `staging` and `stg_` name a layer.
        let outside_models = path.split('/').take_while(|name| *name != "models");
        outside_models.flat_map(|name| name.split(['-', '_', '.', ' '])).filter_map(Self::from_word).last()
    }

    /// Whether two things can run together: no environment goes with any.
    pub fn alike(ours: Option<Self>, theirs: Option<Self>) -> bool {
        ours.is_none() || theirs.is_none() || ours == theirs
    }
}

impl fmt::Display for Environment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_count_whole_and_not_in_dbt_models() {
        assert_eq!(Environment::named_in("deploy/values-prd.yaml"), Some(Environment::Prod));
        assert_eq!(Environment::named_in("products/device.sql"), None);
        assert_eq!(Environment::named_in("dbt/models/staging/stg_orders.sql"), None);
    }
}
