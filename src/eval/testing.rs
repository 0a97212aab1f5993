//! Evaluates files held in memory, and sums up their events for tests.

use super::{Evaluation, EventKind, Scope};
use crate::model::{Data, Settings};
use crate::source::{Place, Sources};

/// Evaluates the first file, with `HOST=db` as the only known variable.
pub fn evaluate(files: &[(&str, &str)]) -> Evaluation {
    let sources = Sources::in_memory(files);
    let mut variables = Settings::default();
    variables.push("HOST".into(), "db".into());
    let first = sources.find(&Place { root: 0, path: files[0].0.into() }).unwrap();
    super::file(first, Scope::unknown(&sources, &variables))
}

/// One line for each event of the first file.
pub fn outline(files: &[(&str, &str)]) -> Vec<String> {
    let events = evaluate(files).events.into_iter();
    events
        .map(|event| event.environment.map(|name| format!("[{name}] ")).unwrap_or_default() + &line(&event.kind))
        .collect()
}

fn line(kind: &EventKind) -> String {
    match kind {
        EventKind::Settings(document) => format!("{}: {}", document.name.as_ref().unwrap(), shown(&document.data)),
        EventKind::Sql { script, .. } => {
            let reads = script.statements.iter().flat_map(|statement| &statement.reads);
            format!("sql reads {}", joined(reads.map(|table| joined(&table.name.parts, ".")), " "))
        }
        EventKind::Call(call) => {
            let receiver = call.receiver.as_ref().map_or("", |receiver| &receiver.name);
            format!("{receiver}.{}({})", call.name, joined(call.arguments.iter().map(shown), ", "))
        }
        EventKind::Command(command) => format!("$ {}", joined(&command.words, " ")),
    }
}

fn shown(data: &Data) -> String {
    let settings = data.flattened().into_iter().map(|setting| format!("{}={}", setting.key, setting.value));
    data.text().map_or_else(|| joined(settings, " "), ToString::to_string)
}

fn joined(items: impl IntoIterator<Item: ToString>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}
