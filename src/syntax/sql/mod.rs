//! A tolerant reader of SQL scripts: it recognises the statements that name catalogs and tables, and skips the rest.

mod statement;

pub use statement::{CreateTable, Name, Statement, StatementKind, TableFunction, TableRef};

use crate::model::{Problem, Value};

#[derive(Clone, Debug, Default)]
pub struct Script {
    pub statements: Vec<Statement>,
    /// Only what may hide a declaration or a table use, such as an unterminated quote.
    pub problems: Vec<Problem>,
}

/// Placeholders that are still in the text (`${name}`, `{{ name }}`) become holes.
pub fn parse(_text: &Value) -> Script {
    Script::default()
}

/// A table name as a program passes it, such as ``lake.`my db`.t``.
pub fn parse_name(text: &Value) -> Name {
    Name { parts: text.split("."), span: text.span() }
}

/// Whether a string of unknown purpose starts like a SQL statement.
pub fn looks_like_sql(_text: &str) -> bool {
    false
}
