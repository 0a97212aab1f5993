//! The three answers to "are these one thing?".

use std::fmt;

/// Ordered from the worst to the best, so the minimum is "all of" and the maximum is "any of".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verdict {
    Different,
    Unknown,
    Same,
}

impl Verdict {
    pub fn of(is_same: bool) -> Self {
        if is_same { Self::Same } else { Self::Different }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Different => "different",
            Self::Unknown => "unknown",
            Self::Same => "same",
        })
    }
}
