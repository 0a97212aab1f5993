//! Text that could not be read.

use crate::source::Span;

/// Why some text could not be parsed or evaluated. It never quotes the text, which may hold a secret.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub span: Span,
    /// A clause, such as "invalid JSON: expected a comma".
    pub cause: String,
}

impl Problem {
    pub fn new(span: Span, cause: impl Into<String>) -> Self {
        Self { span, cause: cause.into() }
    }
}
