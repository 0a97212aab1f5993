//! Flink: SQL catalogs and connector tables, the Table API, and the ways that a job is started.

mod action;
mod calls;
mod catalog;
mod checks;
mod session;
mod stored;
mod streaming;

pub use action::run_action;
pub use calls::call;
pub use catalog::{SHORT_TYPES, TYPE_KEY};
pub use session::Session;
pub use stored::read;
pub use streaming::{note_stream_program, read_settings};

use super::launch::{Input, Launch, assignments, option_values};
use crate::eval::Document;
use crate::model::{Data, Engine, Settings, Value};
use crate::source::Span;

/// The cluster's settings, in a document that is `flink-conf.yaml` or `config.yaml`.
pub fn conf_in(document: &Document) -> Option<Settings> {
    let name = document.name.as_ref()?.masked().rsplit('/').next()?;
    let settings = || document.data.flattened();
    let is_flinks = |settings: &Settings| {
        settings
            .iter()
            .any(|setting| ["jobmanager.", "taskmanager."].iter().any(|part| setting.key.masked().starts_with(part)))
    };
    match name {
        _ if name.starts_with("flink-conf") => Some(settings()),
        "config.yaml" | "config.yml" => Some(settings()).filter(is_flinks),
        _ => None,
    }
}

pub fn launch_by_command(program: &str, words: &[Value], span: Span) -> Option<Launch> {
    let jar = words.iter().position(action::is_action_jar).filter(|_| program == "flink");
    let arguments = jar.and_then(|jar| words.get(jar..)).unwrap_or_default().to_vec();
    let inputs = match program {
        "sql-client.sh" | "sql-client" => {
            let files = option_values(words, &["-i", "--init"]).chain(option_values(words, &["-f", "--file"]));
            files.map(Input::SqlFile).collect()
        }
        "flink" if jar.is_some() => Vec::new(),
        "flink" => vec![Input::Program(option_values(words, &["-py", "--python"]).next()?)],
        _ => return None,
    };
    let joined = words.iter().filter_map(|word| word.strip_prefix("-D"));
    let settings = assignments(joined.chain(option_values(words, &["-D"])));
    Some(Launch { inputs, arguments, settings, ..Launch::of(Engine::Flink, span) })
}

/// A FlinkDeployment or FlinkSessionJob, whose arguments name the SQL or Python that it runs.
pub fn launch_in(document: &Document) -> Option<Launch> {
    let spec = document.data.get("spec")?;
    let jar = spec.at(&["job", "jarURI"])?.as_value()?;
    let span = jar.span();
    let arguments = spec.at(&["job", "args"]).map(Data::items).unwrap_or_default().iter().filter_map(Data::as_value);
    let inputs = arguments.clone().filter_map(|path| match path.masked().rsplit_once('.')?.1 {
        "sql" => Some(Input::SqlFile(path)),
        "py" => Some(Input::Program(path)),
        _ => None,
    });
    let settings = spec.get("flinkConfiguration").map(Data::flattened).unwrap_or_default();
    let arguments = if action::is_action_jar(&jar) { [jar].into_iter().chain(arguments).collect() } else { Vec::new() };
    Some(Launch { inputs: inputs.collect(), arguments, settings, ..Launch::of(Engine::Flink, span) })
}
