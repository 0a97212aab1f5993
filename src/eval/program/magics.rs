//! Notebook magics, and the commands that a program starts.

use super::machine::Machine;
use super::val::{Arguments, Val};
use crate::eval::{self, Evaluation, EventKind, Scope};
use crate::model::Value;
use crate::source::Span;
use crate::syntax::program::ast::Magic;
use crate::syntax::{Language, sql};

impl Machine<'_> {
    pub fn magic(&mut self, magic: &Magic, at: Span) -> Val {
        let line = self.fill_names(&magic.line);
        match (magic.name.as_str(), &magic.cell) {
            ("!" | "sx" | "system", None) | ("sh" | "bash", None) => self.run_shell(&line),
            ("sh" | "bash" | "script" | "shell", Some(cell)) => self.run_shell(cell),
            ("configure", Some(cell)) => self.embedded(|scope| eval::text(Language::Json, None, cell, scope)),
            ("writefile", Some(cell)) => self.write_file(&line, cell),
            ("run", cell) => self.run_file(&cell.as_ref().filter(|_| line.is_empty()).unwrap_or(&line).trim()),
            ("env" | "set_env", None) => {
                if let Some((name, value)) = line.split_once("=").or_else(|| line.split_once(" ")) {
                    self.set_variable(&Val::Text(name.trim()), Val::Text(value.trim()), at);
                }
            }
            (name, cell) if name.contains("sql") || name == "trino" || (name == "spark" && cell.is_some()) => {
                self.sql_magic(name, &line, cell.as_ref());
            }
            _ => {}
        }
        Val::unknown(at)
    }

    fn sql_magic(&mut self, name: &str, line: &Value, cell: Option<&Value>) {
        // JupySQL takes a connection before the query.
        let first = line.part(line.masked().split_whitespace().next().unwrap_or(&line.masked()[..0]));
        if first.masked().contains("://") {
            self.call_outside(None, "create_engine", &Arguments::of(vec![Val::Text(first.clone())], first.span()));
        }
        let line = Some(line).filter(|line| sql::looks_like_sql(line.masked()));
        let newline = Value::text("\n", first.span());
        let cell = cell.map(|cell| self.fill_names(cell));
        let text = Value::concat(line.into_iter().chain([&newline]).chain(&cell), first.span());
        if line.is_some() || cell.is_some() {
            let mut script = sql::parse_with(&text, self.scope.variables);
            self.output.problems.append(&mut script.problems);
            self.emit(EventKind::Sql { script, magic: Some(name.to_owned()) });
        }
    }

    fn fill_names(&mut self, text: &Value) -> Value {
        let at = text.span();
        let filled = self.fill_references(text, &|machine, name| machine.lookup(&name.into(), false, at));
        self.as_text(&filled, at)
    }

    /// Evaluates text or a command in a process that inherits the program's variables.
    fn embedded(&mut self, evaluate: impl FnOnce(Scope<'_>) -> Evaluation) {
        const EMBEDDING_STEPS: usize = 5_000;
        let Some(scope) = self.scope.nested().filter(|_| self.spend(EMBEDDING_STEPS)) else { return };
        let own = self.own_variables();
        let variables = scope.variables.iter().chain(own.iter()).cloned().collect();
        let mut evaluation = evaluate(Scope { variables: &variables, arguments: None, ..scope });
        for event in &mut evaluation.events {
            if let EventKind::Command(command) = &mut event.kind {
                command.variables = own.iter().chain(command.variables.iter()).cloned().collect();
            }
        }
        self.absorb(evaluation);
    }

    fn run_shell(&mut self, script: &Value) {
        self.embedded(|scope| eval::text(Language::Shell, None, script, scope).without_syntax_problems());
    }

    pub fn command_function(&mut self, owner: &str, name: &str, arguments: &Arguments) -> Option<Val> {
        let at = arguments.span;
        let command = match (owner, name) {
            ("subprocess", "run" | "call" | "check_call" | "check_output" | "Popen")
            | ("os", "system" | "popen")
            | ("getRuntime", "exec") => arguments.get(0, "args")?.clone(),
            (_, "ProcessBuilder") if arguments.plain.len() > 1 => self.list(arguments.plain.clone()),
            (_, "ProcessBuilder") => arguments.plain.first()?.clone(),
            // Airflow's operator is reported as a call too, for its other arguments.
            (_, "BashOperator") => {
                self.run_shell(&self.as_text(arguments.keyword("bash_command")?, at));
                return None;
            }
            ("shlex", "split" | "quote") => return arguments.plain.first().cloned(),
            _ => return None,
        };
        let input = arguments.keyword("input").map(|input| self.as_text(input, at));
        Some(self.with_each(command, at, &mut |machine, command| {
            if let Val::List(_) = command {
                let words: Vec<_> = machine.items(&command, at).iter().map(|word| machine.as_text(word, at)).collect();
                machine.embedded(|scope| with_input(eval::command(&words, scope), input.as_ref()));
            } else {
                machine.run_shell(&machine.as_text(&command, at));
            }
            machine.fresh_link(name, at)
        }))
    }
}

fn with_input(mut evaluation: Evaluation, input: Option<&Value>) -> Evaluation {
    for event in &mut evaluation.events {
        if let EventKind::Command(command) = &mut event.kind {
            command.input = command.input.take().or_else(|| input.cloned());
        }
    }
    evaluation
}
