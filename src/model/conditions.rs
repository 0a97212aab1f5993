//! Which branches of a program must be taken for something to happen.

use crate::source::Span;

/// The branch taken at each undecided `if`, `match` or ternary, which is identified by its condition's span.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Conditions(Vec<(Span, usize)>);

impl Conditions {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn and(&self, condition: Span, branch: usize) -> Self {
        let others = self.0.iter().copied().filter(|(at, _)| *at != condition);
        Self(others.chain([(condition, branch)]).collect())
    }

    pub fn and_all(&self, other: &Self) -> Self {
        other.0.iter().fold(self.clone(), |all, &(condition, branch)| all.and(condition, branch))
    }

    pub fn branch_at(&self, condition: Span) -> Option<usize> {
        self.0.iter().find(|(at, _)| *at == condition).map(|&(_, branch)| branch)
    }

    /// Whether both can hold in one run.
    pub fn compatible_with(&self, other: &Self) -> bool {
        self.0.iter().all(|&(condition, branch)| other.branch_at(condition).is_none_or(|taken| taken == branch))
    }
}
