//! Tells statements apart by their first words.

use super::cursor::Cursor;
use super::query::{self, Reads, Start};
use super::{StatementKind, create, options};
use crate::model::{Setting, Settings, Value};

const BODY: &str = "select|with|insert|merge|update|delete|create";
const TABLE_MODIFIERS: &str = "iceberg|external|materialized|dynamic|temporary";
const OTHER_OBJECTS: &str = "catalog|database|schema|namespace|function|view|integration|external|job|model|stage\
    |user|role|warehouse|input|output|query|select";

/// `None` for a statement that names no catalog or table, or that is cut short.
pub fn statement(mut cursor: Cursor<'_>, reads: &mut Reads) -> Option<StatementKind> {
    skip_preamble(&mut cursor, reads);
    if cursor.eat("explain") {
        // Names are resolved, but nothing is written or created.
        cursor.seek(BODY);
        body(cursor, reads);
        return Some(StatementKind::Query);
    }
    body(cursor, reads)
}

fn skip_preamble(cursor: &mut Cursor<'_>, reads: &mut Reads) {
    loop {
        if cursor.at("config (")
            && let (Some(name), Some(inside)) = (cursor.identifier(), cursor.group())
        {
            reads.functions.push(options::function(name, inside));
        } else if cursor.peek().is_some_and(|token| token.is_hole()) {
            cursor.advance(1);
        } else if !(cursor.eat("execute|begin") || cursor.eat("statement set")) {
            return;
        }
    }
}

fn body(mut cursor: Cursor<'_>, reads: &mut Reads) -> Option<StatementKind> {
    if cursor.at("select|with|values|table|from|(|insert|upsert|update|delete|truncate") || cursor.at("merge into") {
        return data(cursor, reads);
    }
    let verb = cursor.peek()?.text.to_ascii_lowercase();
    cursor.advance(1);
    match verb.as_str() {
        "create" | "replace" => create::statement(cursor, reads),
        "cache" => {
            cursor.until("table");
            if cursor.clone().seek("as") { create::view(cursor, reads) } else { inspect(cursor) }
        }
        "use" => use_(cursor),
        "switch" => cursor.identifier().map(StatementKind::UseCatalog),
        "set" => set(cursor),
        "alter" => alter(cursor),
        "drop" if !cursor.at("temporary") => {
            cursor.eat(TABLE_MODIFIERS);
            cursor.eat("table").then_some(())?;
            cursor.eat("if exists");
            Some(StatementKind::DropTable { name: cursor.name()?, purge: cursor.at("purge") })
        }
        "rename" if cursor.eat("table") => {
            Some(StatementKind::Rename { from: cursor.until("to").name()?, to: cursor.name()? })
        }
        "describe" | "desc" | "analyze" | "optimize" | "vacuum" => inspect(cursor),
        "refresh" if cursor.at("table") || cursor.at("external table") => inspect(cursor),
        "show" if cursor.eat("create table") => inspect(cursor),
        "call" => {
            let procedure = cursor.name()?;
            let (arguments, keywords) = options::arguments(cursor.group()?);
            Some(StatementKind::Call { procedure, arguments, keywords })
        }
        "attach" => attach(cursor),
        "merge" if cursor.eat("branch") => Some(StatementKind::MergeBranch { from: reference(&mut cursor) }),
        "assign" if cursor.eat("branch") => {
            cursor.until("to");
            Some(StatementKind::MergeBranch { from: reference(&mut cursor) })
        }
        "copy" if cursor.at("(") => data(cursor, reads),
        _ => None,
    }
}

/// A query, or a write with whatever comes before its verb: common tables, or Hive's leading `FROM`.
fn data(all: Cursor<'_>, reads: &mut Reads) -> Option<StatementKind> {
    let mut cursor = all;
    let is_write = cursor.at("insert|upsert|update|delete|truncate|merge")
        || (cursor.at("with|from") && cursor.seek("insert|merge|delete|update into|overwrite|from"));
    if !is_write {
        reads.scan(all, Start::Query);
        return Some(StatementKind::Query);
    }
    let before = &all.rest[..all.rest.len() - cursor.rest.len()];
    let may_use = cursor.at("merge|delete");
    cursor.advance(1);
    while cursor.eat("into|overwrite|from|table|ignore") || cursor.at_kind(super::lexer::Kind::Hint) && cursor.eat("_")
    {
    }
    let target = if cursor.at("directory|local|all|first") && !cursor.at("_ .") { None } else { cursor.name() };
    let target = target.map(|name| query::reference(name, &mut cursor));
    // The reads are those of the statement without its target, in which `USING` does the work of `FROM`.
    let mut others = [before, cursor.rest].concat();
    if may_use
        && cursor.seek("using")
        && let Some(using) = others.iter_mut().nth_back(cursor.rest.len() - 1)
    {
        using.text = "from";
    }
    reads.scan(Cursor { text: all.text, rest: &others }, Start::Query);
    Some(target.map_or(StatementKind::Query, StatementKind::Write))
}

fn inspect(mut cursor: Cursor<'_>) -> Option<StatementKind> {
    while cursor.at("_ _") && !cursor.at("_ .") && cursor.eat("table|extended|formatted|history|detail|iceberg") {}
    cursor.eat("external table");
    if (cursor.at(OTHER_OBJECTS) && !cursor.at("_ .")) || cursor.at("full|analyze|verbose") {
        return None;
    }
    cursor.name().map(StatementKind::Inspect)
}

fn use_(mut cursor: Cursor<'_>) -> Option<StatementKind> {
    if cursor.at("_ _") && !cursor.at("_ .|-") {
        if cursor.eat("catalog") {
            return cursor.identifier().map(StatementKind::UseCatalog);
        }
        if cursor.eat("reference") {
            return Some(StatementKind::UseReference { reference: reference(&mut cursor)? });
        }
        if cursor.at("role|warehouse|modules|secondary") {
            return None;
        }
        cursor.eat("database|schema|namespace");
    }
    cursor.name().map(StatementKind::Use)
}

/// A Nessie reference, unless it is left out.
fn reference(cursor: &mut Cursor<'_>) -> Option<Value> {
    if cursor.at("into|to|in") { None } else { cursor.quoted().or_else(|| cursor.bare("-|/|.")) }
}

fn set(mut cursor: Cursor<'_>) -> Option<StatementKind> {
    if !cursor.at("_ =|.") && cursor.eat("catalog") {
        return cursor.identifier().map(StatementKind::UseCatalog);
    }
    if !cursor.at("_ =|.") {
        cursor.eat("session|global|variable");
    }
    let unquoted =
        |mut side: Cursor<'_>| if side.rest.len() == 1 { side.identifier() } else { None }.or(side.written());
    let key = unquoted(cursor.until("=|to"))?;
    let line = cursor.rest.iter().skip(1).take_while(|token| !token.starts_line).count() + 1;
    cursor.rest = cursor.rest.get(..line)?;
    Some(StatementKind::Set(Setting::new(key, unquoted(cursor)?)))
}

fn alter(mut cursor: Cursor<'_>) -> Option<StatementKind> {
    if !cursor.at("catalog integration") && cursor.eat("catalog") {
        let name = cursor.identifier()?;
        cursor.eat("set").then_some(())?;
        cursor.eat("properties");
        return Some(StatementKind::AlterCatalog { name, options: options::bracketed(&mut cursor) });
    }
    cursor.eat(TABLE_MODIFIERS);
    cursor.eat("table").then_some(())?;
    cursor.eat("if exists");
    let name = cursor.name()?;
    if cursor.eat("rename to") {
        return Some(StatementKind::Rename { from: name, to: cursor.name()? });
    }
    let words = cursor.rest.iter().take_while(|token| token.text.bytes().all(|b| b.is_ascii_alphabetic() || b == b'_'));
    let action = words.map(|word| word.text.to_ascii_uppercase()).collect::<Vec<_>>().join(" ");
    let options = if !cursor.eat("set") {
        Settings::default()
    } else if cursor.at("(") || cursor.at("tblproperties|properties|options (") {
        cursor.seek("(");
        options::bracketed(&mut cursor)
    } else if cursor.eat("properties") {
        options::list(cursor, 0)
    } else {
        options::assignments(cursor)
    };
    Some(StatementKind::AlterTable { name, options, action })
}

fn attach(mut cursor: Cursor<'_>) -> Option<StatementKind> {
    cursor.eat("or replace");
    cursor.eat("database");
    cursor.eat("if not exists");
    let target = cursor.identifier()?;
    let name = cursor.eat("as").then(|| cursor.identifier()).flatten();
    let options = options::with_keys(options::bracketed(&mut cursor), Value::to_lowercase);
    Some(StatementKind::Attach { target, name, options })
}
