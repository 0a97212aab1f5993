//! Text that could not be read.

use crate::source::Span;

/// Why some text could not be parsed or evaluated. It never quotes the text, which may hold a secret.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub span: Span,
    /// A clause, such as "invalid JSON: expected a comma".
    pub cause: String,
    /// Whether the text may well be valid, and passes one of the limits in docs/limits.md.
    pub is_limit: bool,
}

impl Problem {
    pub fn new(span: Span, cause: impl Into<String>) -> Self {
        Self { span, cause: cause.into(), is_limit: false }
    }

    pub fn past_limit(span: Span, cause: impl Into<String>) -> Self {
        Self { is_limit: true, ..Self::new(span, cause) }
    }

    /// `what` is a subject with its verb, such as "the script is".
    pub fn too_deep(span: Span, what: &str, limit: usize) -> Self {
        Self::past_limit(Span { end: span.start, ..span }, format!("{what} nested more than {limit} deep"))
    }
}
