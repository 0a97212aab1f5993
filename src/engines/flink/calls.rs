//! Flink's Table API, in its Java and Python spellings.

use super::Session;
use crate::engines::run::Run;
use crate::engines::sql;
use crate::model::{Access, Call, Data, Settings};
use crate::syntax::sql::parse_name;

/// Replays a call if it is the Table API's. The job's session is started when it is first needed.
pub fn call(session: &mut Option<Session>, run: &mut Run<'_>, call: &Call) -> bool {
    let Some(text) = call.arguments.first().and_then(Data::as_value) else { return false };
    let method = call.plain_name();
    let on_table_env = || call.chain().skip(1).any(|link| link.mentions("env"));
    let is_ours = match method.as_str() {
        "executesql"
        | "sqlquery"
        | "addinsertsql"
        | "usecatalog"
        | "usedatabase"
        | "executeinsert"
        | "frompath"
        | "createtemporaryview" => true,
        "from" | "insertinto" | "addinsert" | "createcatalog" => on_table_env(),
        _ => false,
    };
    if !is_ours {
        return false;
    }
    let session = session.get_or_insert_with(Session::new);
    match method.as_str() {
        "usecatalog" => session.names.use_catalog(&text),
        "usedatabase" => session.names.use_namespace(&parse_name(&text)),
        "createtemporaryview" => session.add_view(run, &parse_name(&text)),
        "createcatalog" => session.create_catalog(run, &text, &descriptor_options(call.arguments.get(1))),
        "from" | "frompath" => sql::use_name(session, run, &parse_name(&text), &Access::Read),
        "executeinsert" | "insertinto" | "addinsert" => sql::use_name(session, run, &parse_name(&text), &Access::Write),
        _ => sql::execute_text(session, run, &text),
    }
    true
}

/// The options in `CatalogDescriptor.of(name, Configuration.fromMap(options))`.
fn descriptor_options(data: Option<&Data>) -> Settings {
    match data {
        Some(Data::Object(call)) => descriptor_options(call.arguments.last()),
        other => other.map(Data::settings).unwrap_or_default(),
    }
}
