//! Finds where statements end, with or without semicolons.

use super::cursor::starts_with;
use super::lexer::{Kind, Token};

/// Starts that cannot continue another statement. Patterns are those of [`starts_with`].
const PLAIN_STARTS: &[&str] = &[
    "create|use|switch|call|attach|describe|explain|vacuum|install _",
    "drop|alter|truncate|refresh|analyze table|view|database|schema|namespace|catalog|iceberg|temporary|materialized",
    "show tables|catalogs|databases|schemas|namespaces|create|columns|current",
    "set catalog|session|spark",
    "execute statement set",
    "merge into|branch",
    "add jar",
];
/// Starts that may also be the body of the statement before.
const BODY_STARTS: &[&str] =
    &["select", "insert into|overwrite", "with _ as (", "with recursive", "delete from", "update _ set|."];

/// Splits `tokens` into statements, and pairs the brackets of each.
pub fn statements<'a, 't>(mut tokens: &'a mut [Token<'t>]) -> Vec<&'a [Token<'t>]> {
    let mut statements = Vec::new();
    while !tokens.is_empty() {
        let length = first_length(tokens);
        let (statement, rest) = tokens.split_at_mut(length.max(1));
        if length > 0 {
            pair_brackets(statement);
            statements.push(&*statement);
        }
        tokens = rest;
    }
    statements
}

fn first_length(tokens: &[Token<'_>]) -> usize {
    let (mut depth, mut awaits_body) = (0_usize, false);
    for (index, token) in tokens.iter().enumerate() {
        let (before, rest) = tokens.split_at(index);
        if token.text == ";" {
            return index;
        }
        if token.kind == Kind::PsqlCommand {
            return index.max(1);
        }
        let may_start = token.starts_line && token.kind == Kind::Word;
        if may_start && (depth == 0 || starts_with(rest, "create table|catalog")) && is_new(before, rest, awaits_body) {
            return index;
        }
        if token.opens() {
            depth += 1;
        } else if token.closes() {
            depth = depth.saturating_sub(1);
        } else if depth == 0 && token.is("select|values") {
            awaits_body = false;
        } else if depth == 0 {
            awaits_body |= token.is("insert|union|intersect|minus|explain|begin")
                || (index == 0 && token.is("from"))
                || token.is("except") && starts_with(rest, "_ select|all|distinct")
                || token.is("as") && starts_with(rest, "_ select|with|insert")
                || rest.get(2).is_some_and(|third| third.text == "(") && starts_with(rest, "_ as");
        }
    }
    tokens.len()
}

fn is_new(before: &[Token<'_>], rest: &[Token<'_>], awaits_body: bool) -> bool {
    let (Some(head), Some(previous)) = (before.first(), before.last()) else { return false };
    // A dbt model's `config(...)` belongs to the query after it.
    if previous.is(",|.|then|show|explain|select|by|and|or|where|on")
        || (head.is("config") && !before.iter().any(|token| token.is("select")))
    {
        return false;
    }
    let is_setting = starts_with(rest, "set")
        && (rest.get(1).is_some_and(|key| key.kind == Kind::String)
            || !head.is("update|merge|alter|insert|create|with|execute"));
    is_setting
        || PLAIN_STARTS.iter().any(|start| starts_with(rest, start)) && !(awaits_body && starts_with(rest, "merge"))
        || (!awaits_body && BODY_STARTS.iter().any(|start| starts_with(rest, start)))
}

/// A bracket that is never closed encloses the rest of the tokens.
pub fn pair_brackets(tokens: &mut [Token<'_>]) {
    let mut open = Vec::new();
    for index in 0..tokens.len() {
        if tokens[index].opens() {
            tokens[index].enclosed = tokens.len() - index - 1;
            open.push(index);
        } else if tokens[index].closes()
            && let Some(opening) = open.pop()
        {
            tokens[opening].enclosed = index - opening - 1;
        }
    }
}
