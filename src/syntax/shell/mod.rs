//! Shell scripts, as a tree of what decides which programs run with which arguments.

mod compound;
mod parser;
mod word;

use std::sync::Arc;

pub use word::{Parameter, Part, Word};

use crate::model::{Problem, Value};
use crate::source::Span;

/// Each word takes hundreds of bytes in the tree.
const MAX_WORDS: usize = 200_000;

#[derive(Debug)]
pub enum Statement {
    /// With no words, only assignments. A test's operands follow the word `[`.
    Command {
        assignments: Vec<Assignment>,
        words: Vec<Word>,
    },
    /// `export`, `local`, `declare` or `readonly`, which is the first word.
    Declaration {
        assignments: Vec<Assignment>,
        words: Vec<Word>,
    },
    Sequence(Vec<Statement>),
    Pipeline(Vec<Statement>),
    Subshell(Box<Statement>),
    Not(Box<Statement>),
    Redirected(Box<Statement>, Vec<Redirect>),
    /// `&&` or `||`.
    Logical {
        left: Box<Statement>,
        right: Box<Statement>,
        is_and: bool,
        at: Span,
    },
    If {
        condition: Box<Statement>,
        then: Box<Statement>,
        otherwise: Box<Statement>,
        at: Span,
    },
    /// Each arm has its patterns.
    Case {
        subject: Word,
        arms: Vec<(Vec<Word>, Statement)>,
    },
    For {
        variable: Value,
        items: Vec<Word>,
        body: Box<Statement>,
    },
    While {
        condition: Box<Statement>,
        body: Box<Statement>,
        at: Span,
    },
    Function(Arc<Function>),
    /// In place of what is past a limit.
    Unread(Problem),
}

#[derive(Debug)]
pub struct Function {
    pub name: String,
    pub body: Statement,
    /// The body as it is written.
    pub text: Value,
}

#[derive(Debug)]
pub struct Assignment {
    pub name: Value,
    pub words: Vec<Word>,
    pub is_array: bool,
    pub appends: bool,
}

#[derive(Debug)]
pub enum Redirect {
    /// A heredoc or a here-string.
    Text(Word),
    Read(Word),
    Write {
        path: Word,
        appends: bool,
    },
    /// Standard output goes to another descriptor.
    Discard,
}

/// Reads as much of a script as can be read.
pub fn parse(text: &Value) -> Statement {
    let words =
        text.masked().split(|c: char| c.is_ascii_whitespace() || ";|&$".contains(c)).filter(|word| !word.is_empty());
    if text.masked().len() > MAX_WORDS && words.count() > MAX_WORDS {
        let cause = format!("the script has more than {MAX_WORDS} words");
        return Statement::Unread(Problem::past_limit(text.slice(0..0).span(), cause));
    }
    let text = if text.masked().contains('\r') { &text.replace("\r\n", "\n") } else { text };
    parser::Parser::new(text).list(&[])
}
