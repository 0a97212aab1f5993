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

const WORDS: &[(&str, Environment)] = &[
    ("local", Environment::Local),
    ("dev", Environment::Dev),
    ("development", Environment::Dev),
    ("test", Environment::Test),
    ("qa", Environment::Qa),
    ("uat", Environment::Uat),
    ("sandbox", Environment::Sandbox),
    ("stage", Environment::Staging),
    ("staging", Environment::Staging),
    ("stg", Environment::Staging),
    ("preprod", Environment::Preprod),
    ("prod", Environment::Prod),
    ("production", Environment::Prod),
    ("prd", Environment::Prod),
];

impl Environment {
    pub fn from_word(word: &str) -> Option<Self> {
        WORDS.iter().find(|(spelling, _)| word.eq_ignore_ascii_case(spelling)).map(|&(_, environment)| environment)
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
