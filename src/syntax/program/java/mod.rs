//! Parses Java. Statements and methods may stand outside any class, as they do in a notebook.

mod declarations;
mod expressions;
mod lexer;
mod statements;
mod types;

use super::reader::{Reader, Statements};

pub(super) fn statements_of<'a>(reader: &'a Reader<'a>) -> Statements {
    let Some(mut cursor) = lexer::tokens(reader) else { return Statements::default() };
    let read: Vec<_> = std::iter::from_fn(|| statements::next(&mut cursor, statements::statement)).collect();
    let are_all_broken = !read.is_empty() && read.iter().all(Option::is_none);
    Statements { all: read.into_iter().flatten().collect(), are_all_broken }
}
