//! A SQL script as an event.

use super::{Evaluation, EventKind, Scope};
use crate::model::Value;
use crate::syntax::sql;

pub fn evaluate(text: &Value, scope: Scope<'_>) -> Evaluation {
    let mut script = sql::parse_with(text, scope.variables);
    let problems = std::mem::take(&mut script.problems);
    Evaluation { events: vec![EventKind::Sql { script, magic: None }.into()], problems, ..Evaluation::default() }
}
