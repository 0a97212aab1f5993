//! Recognises whatever starts a job: a command line, an operator's call, a custom resource.

use super::{athena, flink, spark, trino};
use crate::eval::{Command, Event, EventKind};
use crate::model::{Engine, Settings, Value};
use crate::source::Span;

/// A job that another one starts.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// The engine that runs its SQL; `None` when the launcher does not say.
    pub engine: Option<Engine>,
    pub span: Span,
    /// The engine's settings that the launcher passes.
    pub settings: Settings,
    /// A file of settings that replaces the engine's default one.
    pub settings_file: Option<Value>,
    pub catalog: Option<Value>,
    pub namespace: Option<Value>,
    /// Whether it only connects to a server, whose own settings the launcher does not show.
    pub is_client: bool,
    /// What it runs, in order and in one session.
    pub inputs: Vec<Input>,
    pub arguments: Vec<Value>,
    pub variables: Settings,
    /// The container that it is started in, when that is not the launcher's own.
    pub container: Option<Value>,
}

#[derive(Clone, Debug)]
pub enum Input {
    /// The path of a program or script.
    Program(Value),
    /// The path of a SQL file, whatever it is called.
    SqlFile(Value),
    Sql(Value),
}

impl Launch {
    pub fn of(engine: Engine, span: Span) -> Self {
        Self { engine: Some(engine), span, ..Self::default() }
    }
}

pub fn launches(event: &Event) -> Vec<Launch> {
    match &event.kind {
        EventKind::Command(command) => from_command(command).into_iter().collect(),
        EventKind::Call(call) => {
            spark::launch_by_call(call).into_iter().chain(spark::emr_launches_by_call(call)).collect()
        }
        EventKind::Settings(document) => {
            spark::launches_in(document).into_iter().chain(flink::launch_in(document)).collect()
        }
        EventKind::Sql { .. } => Vec::new(),
    }
}

fn from_command(command: &Command) -> Option<Launch> {
    let (first, words) = command.words.split_first()?;
    let program = first.masked().rsplit('/').next()?;
    let recognisers = [
        spark::launch_by_command,
        flink::launch_by_command,
        trino::launch_by_command,
        athena::launch_by_command,
        sql_client,
    ];
    let mut launch = match recognisers.iter().find_map(|recognise| recognise(program, words, first.span())) {
        Some(mut launch) => {
            let runs_program = launch.inputs.iter().any(|input| matches!(input, Input::Program(_)));
            launch.inputs.extend(command.input.clone().filter(|_| !runs_program).map(Input::Sql));
            launch
        }
        None => script(program, &command.words)?,
    };
    for input in &mut launch.inputs {
        if let (Input::Program(path) | Input::SqlFile(path), Some(folder)) = (input, &command.folder)
            && !path.masked().starts_with(['/', crate::model::HOLE])
            && !path.masked().contains("://")
        {
            *path = Value::concat([&Value::text(&format!("{folder}/"), path.span()), path], path.span());
        }
    }
    launch.variables = command.variables.clone();
    launch.container = command.container.clone();
    Some(launch)
}

/// Clients that take SQL from an option or their input. StarRocks and Doris are reached with MySQL's.
fn sql_client(program: &str, words: &[Value], span: Span) -> Option<Launch> {
    let (engine, text_options, file_options): (_, &[&str], &[&str]) = match program {
        "mysql" | "mariadb" => (None, &["-e", "--execute"], &[]),
        "hive" => (Some(Engine::Hive), &["-e"], &["-i", "-f"]),
        // Spark's Thrift server takes the same client.
        "beeline" => (None, &["-e"], &["-i", "-f"]),
        "duckdb" => (Some(Engine::DuckDb), &["-c", "-s"], &["-init", "-f"]),
        "snowsql" | "snow" => (Some(Engine::Snowflake), &["-q", "--query"], &["-f", "--filename"]),
        _ => return None,
    };
    let files = option_values(words, file_options).map(Input::SqlFile);
    let database = option_values(words, &["-D", "--database"]).last().filter(|_| engine.is_none());
    let switch = database.and_then(|database| super::mpp::switch_to(&database)).map(Input::Sql);
    let inputs = switch.into_iter().chain(files).chain(option_values(words, text_options).map(Input::Sql)).collect();
    Some(Launch { engine, span, inputs, ..Launch::default() })
}

/// `python job.py`, `bash run.sh` or `./run.sh`.
fn script(program: &str, words: &[Value]) -> Option<Launch> {
    let is_script = |word: &Value| [".py", ".sh", ".ipynb"].iter().any(|end| word.masked().ends_with(end));
    let interprets =
        program.starts_with("python") || ["bash", "sh", "zsh", "uv", "poetry", "papermill"].contains(&program);
    let position = words.iter().take(if interprets { words.len() } else { 1 }).position(is_script)?;
    let (path, arguments) = words[position..].split_first()?;
    let inputs = vec![Input::Program(path.clone())];
    Some(Launch { span: path.span(), inputs, arguments: arguments.to_vec(), ..Launch::default() })
}

/// The value of each `name value` or `name=value` for any of `names`, in order.
pub fn option_values<'a>(words: &'a [Value], names: &'a [&str]) -> impl Iterator<Item = Value> + 'a {
    words.iter().enumerate().filter_map(|(index, word)| match word.split_once("=") {
        Some((name, value)) if names.contains(&name.masked()) => Some(value),
        _ => words.get(index + 1).filter(|_| names.contains(&word.masked())).cloned(),
    })
}

/// The `key=value` words among `words`.
pub fn assignments(words: impl IntoIterator<Item = Value>) -> Settings {
    words
        .into_iter()
        .filter_map(|word| word.split_once("="))
        .map(|(key, value)| crate::model::Setting::new(key, value))
        .collect()
}
