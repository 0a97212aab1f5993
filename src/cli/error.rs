//! Why a run could not be done.

use std::fmt::Display;
use std::io;
use std::ops::Range;
use std::path::Path;

use super::{Exit, output};
use crate::model::Label;
use crate::report::{self, Redactor};
use crate::source::{FileId, Sources, Span};

/// Holds the text for standard error.
#[derive(Debug)]
pub struct Error(String);

impl Error {
    pub fn new(message: impl Display) -> Self {
        Self(report::without_commands(&format!("error: {}\n", report::one_line(&message.to_string()))))
    }

    /// "cannot `action` `path`: `cause`".
    pub fn cannot(action: &str, path: &Path, cause: impl Display) -> Self {
        Self::new(format!("cannot {action} {}: {cause}", path.display()))
    }

    /// A mistake at `range` of a file's `text`.
    pub fn at(path: &str, text: &str, range: Range<usize>, cause: &str) -> Self {
        let label = Label { span: Span::new(FileId(0), range), text: String::new() };
        let sources = Sources::in_memory(&[(path, text)]);
        let message = format!("{path} is not valid: {cause}");
        Self(report::render_error(&message, label, &Redactor::new(&sources, &[]), output::style(&io::stderr())))
    }

    pub(super) fn report(&self) -> Exit {
        output::complain(&self.0);
        Exit::Failed
    }
}
