//! Finds the tables and table functions that a query reads.

use foldhash::HashSet;

use super::cursor::Cursor;
use super::lexer::Kind;
use super::{Name, TableFunction, TableRef, options};
use crate::model::{Settings, Value};

/// Brackets nested deeper than this are not entered.
pub const MAX_DEPTH: usize = 64;
/// After one of these, a comma no longer leads to a table.
const AFTER_TABLES: &str = "where|group|order|having|limit|window|qualify|union|intersect|except|select|set|values\
    |cluster|distribute|sort|returning|insert|update|settings|into|view";
const NOT_TABLES: &str = "select|from|where|values|as|on|join|group|order|set|with|dual|is|in|and|or|like";

#[derive(Default)]
pub struct Reads {
    pub tables: Vec<TableRef>,
    pub functions: Vec<TableFunction>,
    /// Whether some of the query was past [`MAX_DEPTH`].
    pub is_cut_short: bool,
    /// The names in scope, in lower case.
    common_tables: HashSet<String>,
    aliases: HashSet<String>,
}

/// What the start of some tokens can be.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    Query,
    Table,
    /// A function's arguments, where `FROM` is a separator as in `EXTRACT(day FROM at)`.
    Arguments,
}

impl Reads {
    pub fn scan(&mut self, cursor: Cursor<'_>, start: Start) {
        self.scan_at(cursor, start, 0);
    }

    fn scan_at(&mut self, mut cursor: Cursor<'_>, start: Start, depth: usize) {
        if depth > MAX_DEPTH {
            self.is_cut_short = true;
            return;
        }
        let mut declared = Vec::new();
        let (mut is_query, mut is_in_tables) = (start != Start::Arguments, start == Start::Table);
        let mut is_recursive = false;
        if is_in_tables {
            self.table(&mut cursor, depth);
        }
        while let Some(token) = cursor.peek() {
            if let Some((name, body)) = common_table(&mut cursor) {
                // Some engines allow recursion without the keyword. Otherwise the name means a table in its own body.
                let sees_itself = is_recursive || body.clone().seek("union");
                let is_new = !self.common_tables.contains(&name);
                self.common_tables.extend(sees_itself.then(|| name.clone()));
                self.scan_at(body, Start::Query, depth + 1);
                self.common_tables.insert(name.clone());
                declared.extend(is_new.then_some(name));
            } else if cursor.eat("trim|extract|substring") {
                cursor.group().into_iter().for_each(|inside| self.scan_at(inside, Start::Arguments, depth + 1));
            } else if let Some(inside) = cursor.group() {
                let start = if inside.at("from") { Start::Query } else { Start::Arguments };
                self.scan_at(inside, start, depth + 1);
            } else if cursor.eat("is|not distinct from") || cursor.eat("from first|last over|ignore|respect") {
            } else if cursor.eat(".") {
                cursor.identifier();
            } else if is_query && cursor.eat("from|join") {
                is_in_tables = true;
                self.table(&mut cursor, depth);
            } else if (is_in_tables && cursor.at(",")) || (!cursor.at("table (") && cursor.eat("table")) {
                self.table(&mut cursor, depth);
            } else {
                is_recursive |= token.is("recursive");
                is_query |= token.is("select");
                is_in_tables = is_in_tables && !token.is(AFTER_TABLES);
                cursor.advance(1);
            }
        }
        for name in &declared {
            self.common_tables.remove(name);
        }
    }

    fn table(&mut self, cursor: &mut Cursor<'_>, depth: usize) {
        let follows_comma = cursor.eat(",");
        cursor.eat("lateral|only");
        cursor.eat("table");
        if let Some(inside) = cursor.group() {
            let start = if inside.at("select|with|from|values") { Start::Query } else { Start::Table };
            self.scan_at(inside, start, depth + 1);
        } else if !cursor.at(NOT_TABLES)
            && !cursor.at_kind(Kind::String)
            && let Some(name) = cursor.name()
        {
            match cursor.group() {
                Some(inside) => self.function(name, inside, depth),
                None if self.is_local(&name, follows_comma) => {}
                None => self.tables.push(reference(name, cursor)),
            }
        }
        let mut ahead = *cursor;
        ahead.eat("as");
        self.aliases.extend(ahead.identifier().as_ref().map(folded));
    }

    fn function(&mut self, mut name: Name, inside: Cursor<'_>, depth: usize) {
        if let Some(name) = name.parts.pop().filter(|name| !name.is("unnest")) {
            self.functions.push(options::function(name, inside));
        }
        self.scan_at(inside, Start::Arguments, depth + 1);
    }

    /// Whether a name is a common table, or a nested column of an earlier table as in `FROM orders o, o.items`.
    fn is_local(&self, name: &Name, follows_comma: bool) -> bool {
        match name.parts.as_slice() {
            [only] => self.common_tables.contains(&folded(only)),
            [first, _] => follows_comma && self.aliases.contains(&folded(first)),
            _ => false,
        }
    }
}

fn folded(name: &Value) -> String {
    name.to_string().to_lowercase()
}

/// Passes `name [(columns)] AS (body)`.
fn common_table<'a>(cursor: &mut Cursor<'a>) -> Option<(String, Cursor<'a>)> {
    let mut ahead = *cursor;
    ahead.advance(1);
    if !ahead.at("as|(") || cursor.at("from|join|,|.|(") {
        return None;
    }
    ahead.group();
    if !ahead.eat("as") {
        return None;
    }
    ahead.eat("not");
    ahead.eat("materialized");
    let body = ahead.group()?;
    let name = folded(&cursor.identifier()?);
    *cursor = ahead;
    Some((name, body))
}

/// A table with the options and the version that follow its name.
pub fn reference(name: Name, cursor: &mut Cursor<'_>) -> TableRef {
    let mut table = TableRef { name, options: Settings::default(), version: None };
    let mut ahead = *cursor;
    // The hint is also accepted after an alias.
    ahead.eat("as");
    if ahead.at_kind(Kind::Word) && !ahead.at(NOT_TABLES) {
        ahead.advance(1);
    }
    if let Some(hint) = ahead.peek().filter(|token| token.kind == Kind::Hint) {
        table.options = options::hinted(&cursor.text.part(hint.text));
    }
    if cursor.at("with (") {
        cursor.advance(1);
        table.options.extend(options::bracketed(cursor));
    }
    if cursor.eat("for version|system_version as of") || cursor.eat("version|system_version as of") {
        table.version = cursor.identifier();
    }
    table
}
