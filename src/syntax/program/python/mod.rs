//! Parses Python: its lines and blocks, and the statements that hold others.

mod definitions;
mod expressions;
mod lexer;
mod simple;
mod strings;

use self::expressions::{expression, list, targets};
use super::ast::*;
use super::build;
use super::cursor::{Cursor, Sort};
use super::reader::{Reader, Statements};

/// What the statements of one function or class declare.
#[derive(Default)]
struct Names {
    /// Those that are `global` or `nonlocal`.
    outer: Vec<Name>,
    /// In a class, those that have a type.
    fields: Option<Vec<Variable>>,
}

/// A line, which brackets and backslashes continue.
#[derive(Clone, Copy)]
struct Line {
    indentation: u16,
    end: usize,
}

pub(super) fn statements_of<'a>(reader: &'a Reader<'a>) -> Statements {
    let Some(mut cursor) = lexer::tokens(reader, 0..reader.text().len()) else { return Statements::default() };
    let (mut all, mut names, mut are_all_broken) = (Vec::new(), Names::default(), !cursor.is_at_end());
    while !cursor.is_at_end() {
        are_all_broken &= !statement(&mut cursor, &mut names, &mut all);
    }
    Statements { all, are_all_broken }
}

impl Line {
    fn starting(cursor: &Cursor<'_>) -> Self {
        let end = cursor.find(cursor.after(cursor.at), |token| token.indentation.is_some());
        Self { indentation: cursor.token().indentation.unwrap_or_default(), end }
    }

    fn holds_next(self, cursor: &Cursor<'_>) -> bool {
        cursor.token().indentation.is_some_and(|indentation| indentation > self.indentation)
    }

    /// The next line, past its `keyword`, if it goes on with the statement that this line starts.
    fn clause(self, cursor: &mut Cursor<'_>, keyword: &str) -> Option<Self> {
        let is_next = cursor.text() == keyword && cursor.token().indentation == Some(self.indentation);
        let line = is_next.then(|| Self::starting(cursor))?;
        cursor.next();
        Some(line)
    }

    /// Reads what comes before the colon. It is unknown if it has a syntax error.
    fn header(self, cursor: &mut Cursor<'_>, read: impl FnOnce(&mut Cursor<'_>) -> Option<Expr>) -> Expr {
        let start = cursor.at;
        cursor.before(self.end, read).filter(|_| cursor.text() == ":").unwrap_or_else(|| {
            self.skip_to_colon(cursor);
            cursor.unreadable(start)
        })
    }

    fn skip_to_colon(self, cursor: &mut Cursor<'_>) {
        cursor.at = cursor.before(self.end, |cursor| cursor.find(cursor.at, |token| token.text == ":"));
    }

    /// What follows the colon, on this line or below it.
    fn statements(self, cursor: &mut Cursor<'_>, names: &mut Names) -> Option<Vec<Expr>> {
        cursor.expect(":")?;
        let mut statements = Vec::new();
        cursor.before(self.end, |cursor| simple_statements(cursor, names, &mut statements));
        while self.holds_next(cursor) {
            statement(cursor, names, &mut statements);
        }
        Some(statements)
    }

    fn block(self, cursor: &mut Cursor<'_>, names: &mut Names) -> Option<Expr> {
        let (start, statements) = (cursor.at + 1, self.statements(cursor, names)?);
        Some(cursor.finish(build::block(statements), start))
    }

    fn skip_with_block(self, cursor: &mut Cursor<'_>) {
        cursor.at =
            cursor.find(self.end, |token| token.indentation.is_some_and(|indentation| indentation <= self.indentation));
    }
}

/// Adds what the next line starts; false if none of it can be read.
fn statement(cursor: &mut Cursor<'_>, names: &mut Names, statements: &mut Vec<Expr>) -> bool {
    let (start, line) = (cursor.at, Line::starting(cursor));
    let read: fn(&mut Cursor<'_>, Line, &mut Names) -> Option<Kind> =
        match if cursor.text() == "async" { cursor.ahead(1) } else { cursor.text() } {
            "@" | "def" | "class" => |cursor, _, _| definitions::definition(cursor),
            "if" => conditional,
            "for" => for_loop,
            "while" => while_loop,
            "try" => attempt,
            "with" => with,
            "match" if cursor.token_at(line.end - 1).text == ":" && cursor.token_at(line.end).text == "case" => {
                matching
            }
            _ => return cursor.before(line.end, |cursor| simple_statements(cursor, names, statements)),
        };
    let kind = cursor.nested(|cursor| read(cursor, line, names));
    cursor.at = cursor.find(cursor.at.max(line.end), |token| token.indentation.is_some());
    let is_read = kind.is_some();
    statements.push(kind.map_or_else(|| broken(cursor, start), |kind| cursor.finish(kind, start)));
    is_read
}

fn broken(cursor: &Cursor<'_>, start: usize) -> Expr {
    cursor.reader.lose(cursor.range_from(start));
    cursor.finish(Kind::Block(Vec::new()), start)
}

fn simple_statements(cursor: &mut Cursor<'_>, names: &mut Names, statements: &mut Vec<Expr>) -> bool {
    let mut is_read = false;
    while !cursor.is_at_end() {
        let (start, end) = (cursor.at, cursor.find(cursor.at, |token| token.text == ";"));
        let statement = cursor.before(end, |cursor| simple::statement(cursor, names));
        cursor.at = end;
        is_read |= statement.is_some();
        statements.push(statement.unwrap_or_else(|| broken(cursor, start)));
        cursor.eat(";");
    }
    is_read
}

fn conditional(cursor: &mut Cursor<'_>, line: Line, names: &mut Names) -> Option<Kind> {
    let (start, mut arms, mut next) = (cursor.at, Vec::new(), line.clause(cursor, "if"));
    while let Some(arm) = next {
        arms.push((Some(arm.header(cursor, expression)), arm.block(cursor, names)?));
        next = line.clause(cursor, "elif");
    }
    arms.extend(last_clause(cursor, line, names, "else").map(|body| (None, body)));
    Some(build::cases(arms, cursor.finish(Kind::Null, start)).kind)
}

fn last_clause(cursor: &mut Cursor<'_>, line: Line, names: &mut Names, keyword: &str) -> Option<Expr> {
    line.clause(cursor, keyword)?.block(cursor, names)
}

fn for_loop(cursor: &mut Cursor<'_>, line: Line, names: &mut Names) -> Option<Kind> {
    cursor.eat("async");
    cursor.expect("for")?;
    let target = cursor.before(line.end, targets)?;
    cursor.expect("in")?;
    let parts = [target, line.header(cursor, list), line.block(cursor, names)?];
    if let Some(otherwise) = line.clause(cursor, "else") {
        otherwise.skip_with_block(cursor);
    }
    Some(Kind::For(parts.into()))
}

fn while_loop(cursor: &mut Cursor<'_>, line: Line, names: &mut Names) -> Option<Kind> {
    let start = cursor.at;
    cursor.expect("while")?;
    let mut parts = vec![line.header(cursor, expression), line.block(cursor, names)?];
    parts.extend(last_clause(cursor, line, names, "else"));
    Some(build::once(cursor.finish(Kind::Block(parts), start)))
}

/// Nothing is taken to fail, so no handler runs.
fn attempt(cursor: &mut Cursor<'_>, line: Line, names: &mut Names) -> Option<Kind> {
    let mut parts = vec![last_clause(cursor, line, names, "try")?];
    while let (start, Some(handler)) = (cursor.at, line.clause(cursor, "except")) {
        handler.skip_with_block(cursor);
        parts.push(cursor.finish(Kind::Unknown, start));
    }
    parts.extend(last_clause(cursor, line, names, "else"));
    parts.extend(last_clause(cursor, line, names, "finally"));
    Some(build::block(parts))
}

fn with(cursor: &mut Cursor<'_>, line: Line, names: &mut Names) -> Option<Kind> {
    let item = |cursor: &mut Cursor<'_>| {
        let (start, value) = (cursor.at, expression(cursor)?);
        let kind = if cursor.eat("as") { expression(cursor)?.declare(value).kind } else { value.kind };
        Some(cursor.finish(kind, start))
    };
    let items = |cursor: &mut Cursor<'_>| cursor.items(item, |cursor, start| Some(cursor.unreadable(start)));
    cursor.eat("async");
    cursor.expect("with")?;
    let start = cursor.at;
    let colon = cursor.before(line.end, |cursor| cursor.find(start, |token| token.text == ":"));
    let is_in_brackets = cursor.text() == "(" && cursor.after(start) == colon;
    let opened = if is_in_brackets { cursor.inside("(", items)? } else { cursor.before(colon, items) };
    Some(build::block(vec![cursor.finish(Kind::Block(opened), start), line.block(cursor, names)?]))
}

fn matching(cursor: &mut Cursor<'_>, line: Line, names: &mut Names) -> Option<Kind> {
    let start = cursor.at;
    cursor.expect("match")?;
    let (subject, mut arms) = (line.header(cursor, list), Vec::new());
    cursor.expect(":")?;
    while line.holds_next(cursor) {
        let arm = Line::starting(cursor).clause(cursor, "case")?;
        let pattern = cursor.before(arm.end, pattern);
        let guard = cursor.eat("if").then(|| arm.header(cursor, expression));
        let condition = pattern.into_iter().chain(guard).reduce(|pattern, guard| pattern.operate(Operator::And, guard));
        arms.push((condition, arm.block(cursor, names)?));
    }
    let span = cursor.span_from(start);
    Some(Kind::Block(vec![build::subject(span).declare(subject), build::cases(arms, Kind::Null.at(span))]))
}

/// Whether a `case` fits the subject; `None` for `_`. Only literals and named constants are worked out.
fn pattern(cursor: &mut Cursor<'_>) -> Option<Expr> {
    let (start, mut options) = (cursor.at, Vec::new());
    if cursor.text() == "_" && matches!(cursor.ahead(1), ":" | "if") {
        cursor.next();
        return None;
    }
    while options.is_empty() || cursor.eat("|") {
        let (first, end) = (cursor.at, cursor.find(cursor.at, |token| matches!(token.text, "|" | ":" | "if")));
        let is_plain = (first..end)
            .map(|index| cursor.token_at(index))
            .all(|token| token.sort != Sort::Sign || matches!(token.text, "." | "-"));
        let option = is_plain.then(|| cursor.before(end, expression)).flatten();
        cursor.at = end;
        options.push(option.unwrap_or_else(|| cursor.finish(Kind::Unknown, first)));
    }
    Some(build::subject_in(options, cursor.span_from(start)))
}
