//! One parser for each file format or language. Each takes a [`Value`](crate::model::Value) and only parses.

mod language;
pub mod sql;

pub use language::Language;
