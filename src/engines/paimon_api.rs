//! pypaimon and Paimon's Java API, which make a catalog from plain Paimon options.

use super::draft::Draft;
use super::hadoop::{self, HadoopConf};
use super::java::{Handle, Handles};
use super::paimon;
use super::run::Run;
use crate::model::{Access, Backend, Call, Data, Declaration, Engine, Field, Format, Setting, Settings, Value};

/// Advice for a catalog of either library.
pub fn advice(target: &Declaration, backend: &Backend, field: Field, value: &str) -> Option<String> {
    let (key, fixed) = paimon::option_for(field, backend)?;
    let value = fixed.unwrap_or(value);
    Some(match target.engine {
        Engine::PyPaimon => format!("\"{key}\": \"{value}\""),
        _ => format!("options.set(\"{key}\", \"{value}\");"),
    })
}

/// Replays a call that makes a catalog or its options, or that hands a table to Flink.
pub fn call(handles: &mut Handles, run: &mut Run<'_>, call: &Call) -> bool {
    let comes_from = |package: &str| call.chain().any(|link| link.name == package);
    let receiver = call.receiver.as_ref().map_or("", |receiver| receiver.name.as_str());
    let given = handles.of_argument(call.arguments.first());
    let handle = match (receiver, call.name.as_str(), given) {
        ("CatalogFactory" | "Catalog", "create", _) if comes_from("pypaimon") => {
            declare(handles, run, Engine::PyPaimon, call)
        }
        ("CatalogFactory", "createCatalog", _)
            if comes_from("paimon") || !comes_from("apache") && takes_context(call) =>
        {
            declare(handles, run, Engine::PaimonJava, call)
        }
        ("FlinkCatalogFactory", "createPaimonCatalog", _) => declare(handles, run, Engine::Flink, call),
        (_, "Options", _) | ("Options", "fromMap", _) => {
            Handle::Options(call.arguments.first().map(|map| options_in(handles, map, call)).unwrap_or_default())
        }
        ("Options" | "fromMap", "set" | "setString", _) => return set(handles, call).is_some(),
        (
            _,
            builder @ ("FlinkSinkBuilder" | "RichCdcSinkBuilder" | "FlinkSourceBuilder"),
            Some(Handle::Table(targets, span)),
        ) => {
            run.record_all(&targets, if builder.contains("Sink") { &Access::Write } else { &Access::Read }, span);
            return true;
        }
        _ => return false,
    };
    handles.insert(call, handle);
    true
}

fn takes_context(call: &Call) -> bool {
    call.arguments
        .first()
        .and_then(Data::object)
        .is_some_and(|made| made.chain().any(|link| link.name == "CatalogContext"))
}

/// `options.set(key, value)`, where the key may be a constant such as `CatalogOptions.WAREHOUSE`.
fn set(handles: &mut Handles, call: &Call) -> Option<()> {
    let (object, [key, value]) = (call.receiver.as_ref()?, call.arguments.as_slice()) else { return None };
    let Some(Handle::Options(mut options)) = handles.of(object).cloned() else { return None };
    let constant = key.object().filter(|key| key.chain().any(|link| link.name.ends_with("Options")));
    let named = constant.map(|key| Value::text(&key.name.to_lowercase().replace('_', "-"), key.span));
    options.push(named.or_else(|| key.as_value())?, value.as_value()?);
    handles.insert(object, Handle::Options(options));
    Some(())
}

/// The options in a map, an `Options`, a `CatalogContext` of one, or a `Path` that is the warehouse.
fn options_in(handles: &Handles, data: &Data, user: &Call) -> Settings {
    let only = |key: Value, value: Value| Settings::from_iter([Setting::new(key, value)]);
    let wrapped = data.object().and_then(|made| Some((made.name.as_str(), made.arguments.first()?)));
    match (data, handles.of_argument(Some(data)), wrapped) {
        (Data::Map(_), ..) => data.settings(),
        (_, Some(Handle::Options(known)), _) => known,
        (.., Some(("Path", Data::Text(path)))) => only(Value::text("warehouse", path.span()), path.clone()),
        (.., Some(("create", inner))) => options_in(handles, inner, user),
        _ => only(Value::unknown(user.span), Value::unknown(user.span)),
    }
}

fn declare(handles: &Handles, run: &mut Run<'_>, engine: Engine, call: &Call) -> Handle {
    let options = options_in(handles, call.argument(0, "catalog_options").unwrap_or(&Data::Null), call);
    Handle::Catalog(run.declare_each(&options, |run, options| {
        let mut draft = Draft::new(engine, Format::Paimon, Value::text("paimon", call.span), call.span);
        draft.take(options, "");
        let hadoop = HadoopConf::new(&hadoop::site_files(run.around, options.get("hive-conf-dir")));
        // Options that we cannot see may choose any metastore.
        let fallback = if draft.is_complete { Backend::Filesystem } else { Backend::Unknown };
        Some(paimon::build(run, draft, "", fallback, &hadoop))
    }))
}
