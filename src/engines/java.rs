//! Iceberg's Java API with Flink's loaders, and the catalog and table objects that every library has in common.

use foldhash::HashMap;

use super::draft::Draft;
use super::hadoop::{self, HadoopConf};
use super::iceberg;
use super::run::{Run, Target};
use crate::model::{Access, Backend, Call, CatalogId, Data, Engine, Format, Setting, Settings, TableName, Value};
use crate::source::Span;

/// What the result of a call is.
#[derive(Clone)]
pub enum Handle {
    /// A catalog object before `initialize`.
    Uninitialised(Backend, Span),
    Catalog(Vec<CatalogId>),
    /// Paimon's `Options`.
    Options(Settings),
    /// A table, or a loader of one, with where it is named.
    Table(Vec<Target>, Span),
}

#[derive(Default)]
pub struct Handles {
    by_call: HashMap<usize, Handle>,
    /// What the program sets on any Hadoop `Configuration`.
    hadoop: Settings,
}

impl Handles {
    pub fn insert(&mut self, call: &Call, handle: Handle) {
        self.by_call.insert(call.id, handle);
    }

    /// The nearest object in a call's chain that we know.
    pub fn of(&self, call: &Call) -> Option<&Handle> {
        call.chain().find_map(|link| self.by_call.get(&link.id))
    }

    pub fn of_argument(&self, data: Option<&Data>) -> Option<Handle> {
        self.of(data?.object()?).cloned()
    }
}

/// Replays a call that makes a catalog or a loader in Java.
pub fn call(handles: &mut Handles, run: &mut Run<'_>, call: &Call) -> bool {
    let receiver = call.receiver.as_ref().map_or("", |receiver| receiver.name.as_str());
    let text = |position| call.arguments.get(position).and_then(Data::as_value);
    let made = match (receiver, call.name.as_str()) {
        ("CatalogLoader", "custom") => {
            let backend = text(3).map_or(Backend::Unknown, |class| iceberg::backend_of_class(&class));
            declare(handles, run, Engine::Flink, call, 0, Some(backend))
        }
        ("CatalogLoader", kind) => {
            let Some(backend) = iceberg::backend_of_type(&Value::text(kind, call.span)) else { return false };
            declare(handles, run, Engine::Flink, call, 0, Some(backend))
        }
        ("CatalogUtil", "buildIcebergCatalog") => declare(handles, run, Engine::IcebergJava, call, 0, None),
        ("CatalogUtil", "loadCatalog") => {
            let backend = text(0).map_or(Backend::Unknown, |class| iceberg::backend_of_class(&class));
            declare(handles, run, Engine::IcebergJava, call, 1, Some(backend))
        }
        ("TableLoader", "fromCatalog") => {
            let Some(Handle::Catalog(ids)) = handles.of_argument(call.arguments.first()) else { return false };
            table_in(run, &ids, call.arguments.get(1), call.span)
        }
        ("TableLoader", "fromHadoopTable") | ("HadoopTables", "load" | "create") => {
            let Some(path) = call.arguments.iter().find_map(Data::text) else { return false };
            let engine = if receiver == "TableLoader" { Engine::Flink } else { Engine::IcebergJava };
            let target = iceberg::table_at_path(run, engine, Format::Iceberg, path);
            if engine == Engine::IcebergJava {
                run.record(&target, if call.name == "load" { Access::Read } else { Access::Create }, path.span());
            }
            Handle::Table(vec![target], path.span())
        }
        (_, "initialize") => {
            let (Some(object), Some(Handle::Uninitialised(backend, _))) = (&call.receiver, handles.of(call).cloned())
            else {
                return false;
            };
            let made = declare(handles, run, Engine::IcebergJava, call, 0, Some(backend));
            handles.insert(object, made);
            return true;
        }
        (_, "set") => {
            let setting = text(0)
                .zip(text(1))
                .filter(|(key, _)| ["hive.", "fs."].iter().any(|start| key.masked().starts_with(start)));
            handles.hadoop.extend(setting.map(|(key, value)| Setting::new(key, value)));
            return false;
        }
        (_, class) => match (iceberg::backend_of_constructor(class), text(1)) {
            (Some(Backend::Hadoop), Some(warehouse)) => {
                let properties =
                    Settings::from_iter([Setting::new(Value::text("warehouse", warehouse.span()), warehouse)]);
                build(
                    handles,
                    run,
                    Engine::IcebergJava,
                    &Value::text("hadoop", call.span),
                    &properties,
                    Some(Backend::Hadoop),
                    call.span,
                )
            }
            (Some(backend), _) => Handle::Uninitialised(backend, call.span),
            (None, _) => return false,
        },
    };
    handles.insert(call, made);
    true
}

/// Declares the catalog whose name is the argument at `name_at`, with the map after it as its properties.
fn declare(
    handles: &Handles,
    run: &mut Run<'_>,
    engine: Engine,
    call: &Call,
    name_at: usize,
    backend: Option<Backend>,
) -> Handle {
    let unknown = Value::unknown(call.span);
    let name = call.arguments.get(name_at).and_then(Data::as_value).unwrap_or_else(|| unknown.clone());
    let map = call.arguments.iter().find(|data| matches!(data, Data::Map(_)));
    let properties = map.map_or_else(|| Settings::from_iter([Setting::new(unknown.clone(), unknown)]), Data::settings);
    build(handles, run, engine, &name, &properties, backend, call.span)
}

fn build(
    handles: &Handles,
    run: &mut Run<'_>,
    engine: Engine,
    name: &Value,
    properties: &Settings,
    backend: Option<Backend>,
    span: Span,
) -> Handle {
    let hadoop = HadoopConf::new(&hadoop::site_files(run.around, None)).with(&handles.hadoop, "");
    Handle::Catalog(run.declare_each(properties, |run, properties| {
        let mut draft = Draft::new(engine, Format::Iceberg, name.clone(), span);
        draft.take(properties, "");
        Some(match backend.clone() {
            // The class or the loader's method decides, and a type among the properties is ignored.
            Some(backend) => {
                draft.set(crate::model::Field::Backend, None);
                iceberg::initialize(run, draft, backend, "", &hadoop)
            }
            None => iceberg::build(run, draft, "", &hadoop),
        })
    }))
}

/// Replays a method of a catalog or table, in its Java or Python spelling, or of a builder that is given one.
pub fn use_handle(handles: &mut Handles, run: &mut Run<'_>, call: &Call) -> bool {
    if handles.by_call.is_empty() && !call.mentions("branch") {
        return false;
    }
    let method = call.plain_name();
    let given = handles.of_argument(call.arguments.first());
    match (handles.of(call).cloned(), method.as_str(), given) {
        (_, "tableloader", Some(Handle::Table(targets, span))) => {
            let writes = call.chain().any(|link| link.name.ends_with("Sink"));
            run.record_all(&targets, if writes { &Access::Write } else { &Access::Read }, span);
        }
        (_, "catalogloader", Some(Handle::Catalog(ids))) => {
            // DynamicIcebergSink takes each table's name from the record, and creates what is missing.
            for id in ids {
                let target = Target::new(id, TableName::dotted(&Value::unknown(call.span)));
                run.record(&Target { auto_create: Some(call.span), ..target }, Access::Write, call.span);
            }
        }
        (_, "tobranch" | "branch", _) if call.chain().any(|link| link.name == "tableLoader") => {
            let branch = call.arguments.first().and_then(Data::as_value).filter(|branch| !branch.is("main"));
            run.outcome.uses.last_mut().into_iter().for_each(|used| used.branch = branch.clone());
        }
        (Some(Handle::Uninitialised(backend, span)), method, _) if method != "setconf" => {
            // Old constructors took their Hadoop configuration and needed no `initialize`.
            let unknown = Settings::from_iter([Setting::new(Value::unknown(span), Value::unknown(span))]);
            let made = build(handles, run, Engine::IcebergJava, &Value::unknown(span), &unknown, Some(backend), span);
            let Some(object) = call.chain().find(|link| handles.by_call.contains_key(&link.id)) else { return false };
            handles.insert(object, made);
            return use_handle(handles, run, call);
        }
        (Some(Handle::Catalog(ids)), method, _) => return use_catalog(handles, run, call, method, &ids),
        (Some(Handle::Table(_, span)), "useref", _) => {
            let branch = call.argument(0, "name").and_then(Data::as_value).filter(|branch| !branch.is("main"));
            let reads = run.outcome.uses.iter_mut().filter(|used| used.span == span && used.access == Access::Read);
            reads.for_each(|used| used.branch = branch.clone());
        }
        (Some(Handle::Table(mut targets, span)), method, _) => {
            const WRITES: &[&str] = &[
                "append",
                "overwrite",
                "upsert",
                "delete",
                "addfiles",
                "dynamicpartitionoverwrite",
                "newappend",
                "newfastappend",
                "newoverwrite",
                "newrowdelta",
                "newreplacepartitions",
                "newbatchwritebuilder",
                "newstreamwritebuilder",
            ];
            // After a scan, methods of those names are the DataFrame's.
            let is_scanned = call.chain().skip(1).any(|link| link.mentions("scan"));
            if is_scanned || !WRITES.contains(&method) {
                if method.ends_with("scan") {
                    change_access(run, span, &Access::Maintain, &Access::Read);
                }
                return false;
            }
            // A table has to be loaded before it is written, and that reads no rows.
            change_access(run, span, &Access::Read, &Access::Maintain);
            targets.iter_mut().for_each(|target| target.branch = call.keyword("branch").and_then(Data::as_value));
            run.record_all(&targets, &Access::Write, span);
        }
        _ => return false,
    }
    true
}

fn change_access(run: &mut Run<'_>, at: Span, from: &Access, to: &Access) {
    let uses = run.outcome.uses.iter_mut().filter(|used| used.span == at && used.access == *from);
    uses.for_each(|used| used.access = to.clone());
}

fn use_catalog(handles: &mut Handles, run: &mut Run<'_>, call: &Call, method: &str, ids: &[CatalogId]) -> bool {
    let access = match method {
        "loadtable" | "gettable" => Access::Read,
        "createtable" | "createtableifnotexists" | "buildtable" | "createtabletransaction" => Access::Create,
        "tableexists" => Access::Maintain,
        // Java's one-argument `dropTable` purges; PyIceberg's `drop_table` does not.
        "droptable" => Access::Drop {
            deletes_files: call.name == "dropTable"
                && call.arguments.get(1).is_none_or(|purge| purge.known() != Some("false")),
        },
        "purgetable" => Access::Drop { deletes_files: true },
        "registertable" => {
            let location = call.argument(1, "metadata_location").and_then(Data::as_value);
            Access::Register { location: location.unwrap_or_else(|| Value::unknown(call.span)) }
        }
        _ => return false,
    };
    let table = table_in(run, ids, call.argument(0, "identifier"), call.span);
    if let Handle::Table(targets, span) = &table {
        run.record_all(targets, &access, *span);
    }
    handles.insert(call, table);
    true
}

fn table_in(run: &Run<'_>, catalogs: &[CatalogId], identifier: Option<&Data>, at: Span) -> Handle {
    let name = identifier
        .map(name_parts)
        .and_then(TableName::from_parts)
        .unwrap_or_else(|| TableName::dotted(&Value::unknown(at)));
    let first = name.parts().next().map_or(at, Value::span);
    let span = if first.end + 4 >= name.name.span().start && first.start <= name.name.span().start {
        first.to(name.name.span())
    } else {
        name.name.span()
    };
    Handle::Table(run.possible(catalogs).into_iter().map(|id| Target::new(id, name.clone())).collect(), span)
}

/// The levels in `"a.b"`, `("a", "b")`, `TableIdentifier.parse("a.b")` or `TableIdentifier.of(Namespace.of("a"), "b")`.
fn name_parts(data: &Data) -> Vec<Value> {
    let levels = |items: &[Data]| {
        items
            .iter()
            .flat_map(|item| item.text().map_or_else(|| name_parts(item), |level| vec![level.clone()]))
            .collect()
    };
    match data {
        Data::Text(dotted) => dotted.split("."),
        Data::List(items) => levels(items),
        Data::Object(call) => match call.name.as_str() {
            "of" | "create" | "Identifier" => levels(&call.arguments),
            "parse" | "fromString" | "from_string" => call.arguments.first().map(name_parts).unwrap_or_default(),
            _ => vec![Value::unknown(call.span)],
        },
        Data::Null | Data::Map(_) => Vec::new(),
    }
}
