//! HCL, as `hcl-edit` parses it. The ranges in its trees index into the masked text.

use hcl_edit::parser::{self, Error};
use hcl_edit::structure::Body;
use hcl_edit::template::Template;

use crate::model::{Problem, Value};

pub fn parse(text: &Value) -> Result<Body, Problem> {
    parser::parse_body(text.masked()).map_err(|error| problem(&error, text))
}

/// A file that `templatefile` renders.
pub fn parse_template(text: &Value) -> Result<Template, Problem> {
    parser::parse_template(text.masked()).map_err(|error| problem(&error, text))
}

/// The text that `node` was parsed from.
pub fn written(node: &impl hcl_edit::Span, text: &Value) -> Value {
    text.slice(node.span().unwrap_or_default())
}

fn problem(error: &Error, text: &Value) -> Problem {
    let at = error.location().offset();
    Problem::new(text.slice(at..at + 1).span(), format!("invalid HCL: {}", error.message()))
}
