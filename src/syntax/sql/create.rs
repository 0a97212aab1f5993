//! `CREATE` statements.

use super::cursor::Cursor;
use super::query::{Reads, Start};
use super::{CreateTable, StatementKind, options};
use crate::model::{Settings, Value};

const TEMPORARY: &str = "temporary|temp|volatile";
const MODIFIERS: &str = "or|replace|alter|refresh|global|local|external|iceberg|materialized|dynamic|transient|secure\
    |recursive|persistent|unlogged|transactional|streaming|lazy";

/// Reads what follows `CREATE`.
pub fn statement(mut cursor: Cursor<'_>, reads: &mut Reads) -> Option<StatementKind> {
    let mut modifiers = cursor;
    while cursor.eat(MODIFIERS) || cursor.eat(TEMPORARY) {}
    modifiers.rest = &modifiers.rest[..modifiers.rest.len() - cursor.rest.len()];
    let is_integration = cursor.at("catalog integration _") && !cursor.at("_ _ with|using|properties");
    let object = cursor.peek()?;
    cursor.advance(if is_integration { 2 } else { 1 });
    cursor.eat("if not exists");
    Some(match object.text.to_ascii_lowercase().as_str() {
        "table" => StatementKind::CreateTable(Box::new(table(cursor, modifiers, reads)?)),
        "view" => view(cursor, reads)?,
        "database" | "schema" | "namespace" => {
            StatementKind::CreateNamespace { name: cursor.name()?, options: namespace_options(cursor) }
        }
        "catalog" if is_integration => {
            StatementKind::CreateIntegration { name: cursor.identifier()?, options: options::assignments(cursor) }
        }
        "catalog" => catalog(cursor)?,
        // A Snowflake task stands for the refresh that it schedules.
        "task" if cursor.seek("alter iceberg table") => super::recognise::statement(cursor, reads)?,
        "secret" => {
            let name = cursor.identifier();
            cursor.seek("(").then_some(())?;
            let options = options::with_keys(options::bracketed(&mut cursor), Value::to_lowercase);
            StatementKind::CreateSecret { name, options }
        }
        _ => return None,
    })
}

pub fn view(mut cursor: Cursor<'_>, reads: &mut Reads) -> Option<StatementKind> {
    let name = cursor.name()?;
    cursor.until("as");
    reads.scan(cursor, Start::Query);
    Some(StatementKind::CreateView { name })
}

fn catalog(mut cursor: Cursor<'_>) -> Option<StatementKind> {
    let name = cursor.identifier()?;
    let (mut connector, mut settings) = (None, Settings::default());
    while !cursor.is_done() {
        if cursor.eat("using") {
            connector = cursor.identifier();
        } else if cursor.eat("with|properties") {
            settings.extend(options::bracketed(&mut cursor));
        } else {
            settings.extend(options::assignment(&mut cursor));
        }
    }
    Some(StatementKind::CreateCatalog { name, connector, options: settings })
}

fn namespace_options(mut cursor: Cursor<'_>) -> Settings {
    let mut settings = Settings::default();
    while !cursor.is_done() {
        let span = cursor.span();
        if cursor.at("with|properties|dbproperties (") {
            cursor.advance(1);
            settings.extend(options::bracketed(&mut cursor));
        } else if cursor.eat("location") {
            cursor.quoted().into_iter().for_each(|path| settings.push(Value::text("location", span), path));
        } else {
            settings.extend(options::assignment(&mut cursor));
        }
    }
    settings
}

fn table(mut cursor: Cursor<'_>, modifiers: Cursor<'_>, reads: &mut Reads) -> Option<CreateTable> {
    let mut table = CreateTable {
        name: cursor.name()?,
        is_temporary: modifiers.has(TEMPORARY),
        is_external: modifiers.has("external"),
        provider: None,
        options: Settings::default(),
        location: None,
        like: None,
        primary_key: None,
        has_query: false,
    };
    let mut iceberg = modifiers;
    if iceberg.seek("iceberg") {
        table.provider = Some(Value::text("iceberg", iceberg.span()));
    }
    while !cursor.is_done() {
        let is_query = cursor.clone().group().unwrap_or(cursor).at("select");
        if is_query || cursor.eat("as") {
            table.has_query = true;
            reads.scan(cursor, Start::Query);
            break;
        }
        clause(&mut cursor, &mut table);
    }
    Some(table)
}

fn clause(cursor: &mut Cursor<'_>, table: &mut CreateTable) {
    if cursor.at("with|options|tblproperties|properties") && !cursor.at("with serdeproperties") {
        cursor.advance(1);
        table.options.extend(options::bracketed(cursor));
    } else if cursor.eat("using") || cursor.eat("stored by") {
        table.provider = cursor.quoted().or_else(|| cursor.bare("."));
    } else if cursor.eat("stored as") {
        let format = cursor.identifier();
        table.provider = table.provider.take().or(format);
    } else if !cursor.at("_ =") && cursor.eat("location") {
        table.location = cursor.quoted();
    } else if cursor.eat("like") {
        table.like = cursor.name();
    } else if cursor.at("primary key") {
        table.primary_key = Some(cursor.span());
        cursor.advance(2);
    } else if let Some(mut columns) = cursor.group() {
        if columns.eat("like") {
            table.like = columns.name();
        }
        if columns.seek("primary key") {
            table.primary_key = Some(columns.span());
        }
    } else {
        table.options.extend(options::assignment(cursor));
    }
}
