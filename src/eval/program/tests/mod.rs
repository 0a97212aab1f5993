use crate::eval::testing::evaluate;
use crate::eval::{self, Event, EventKind, Scope};
use crate::model::{Call, Conditions, Data, Settings, Value};
use crate::source::{FileId, Sources};

/// Alternatives are joined by `|`, and `~` marks a default.
fn text(value: &Value) -> String {
    let ways = value.alternatives(&Conditions::default());
    let ways = ways.iter().map(|(_, text)| format!("{}{text}", if text.rests_on_fallback() { "~" } else { "" }));
    ways.collect::<Vec<_>>().join("|")
}

fn entries(entries: &[(Value, Data)]) -> impl Iterator<Item = String> {
    entries.iter().map(|(key, value)| format!("{key}={}", shown(value)))
}

fn shown(data: &Data) -> String {
    match data {
        Data::Null => "null".into(),
        Data::Text(value) => text(value),
        Data::List(items) => format!("[{}]", items.iter().map(shown).collect::<Vec<_>>().join(" ")),
        Data::Map(all) => format!("{{{}}}", entries(all).collect::<Vec<_>>().join(" ")),
        Data::Object(call) => format!("<{}>", call.name),
    }
}

fn call_line(call: &Call) -> String {
    let arguments: Vec<_> = call.arguments.iter().map(shown).chain(entries(&call.keywords)).collect();
    let receiver = call.receiver.as_ref().map(|receiver| format!("{}.", receiver.name)).unwrap_or_default();
    format!("{receiver}{}({})", call.name, arguments.join(", "))
}

/// `if` marks a conditional event.
fn line(event: &Event) -> String {
    let body = match &event.kind {
        EventKind::Call(call) => call_line(call),
        EventKind::Settings(document) => shown(&document.data),
        EventKind::Command(command) => format!("$ {}", command.words.iter().map(text).collect::<Vec<_>>().join(" ")),
        EventKind::Sql { script, magic } => {
            let reads = script.statements.iter().flat_map(|statement| &statement.reads);
            let names: Vec<_> = reads.flat_map(|table| &table.name.parts).map(text).collect();
            format!("%{} {}", magic.as_deref().unwrap_or_default(), names.join("."))
        }
    };
    let environment = event.environment.map(|name| format!("[{name}] ")).unwrap_or_default();
    format!("{}{environment}{body}", if event.conditions.is_empty() { "" } else { "if " })
}

#[track_caller]
fn check(files: &[(&str, &str)], expected: &[&str]) {
    let evaluation = evaluate(files);
    assert_eq!(evaluation.events.iter().map(line).collect::<Vec<_>>(), expected);
    assert_eq!(evaluation.problems, []);
}

fn calls(events: &[Event]) -> Vec<&Call> {
    events
        .iter()
        .filter_map(|event| if let EventKind::Call(call) = &event.kind { Some(&**call) } else { None })
        .collect()
}

mod jvm;
mod notebooks;
mod python;
mod syntax;

const WORDS: &[&str] = &[
    "x",
    "f",
    "A",
    "é",
    "1",
    "-1",
    "\"a%s{}\"",
    "f\"{x}\"",
    "s\"$x\"",
    "\"\"\"",
    "\"",
    "\\",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    ".",
    ",",
    ":",
    ";",
    "=",
    "+",
    "%",
    "**",
    "=>",
    "->",
    "\n",
    "\n  ",
    "if",
    "else",
    "for",
    "in",
    "def",
    "class",
    "object",
    "val",
    "new",
    "return",
    "import",
    "case",
    "match",
    "format",
    "split",
    "get",
    "put",
    "self",
    "f(x)",
    "x = [x, x]\n",
    "class A extends A {",
    "def f(x):",
    "%sql",
    "!",
];

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        cases: 64,
        failure_persistence: None,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    })]

    #[test]
    fn any_source_gives_spans_inside_its_file(words in proptest::collection::vec(proptest::sample::select(WORDS), 0..60)) {
        let source = words.join(" ");
        for name in ["a.py", "A.java", "a.scala"] {
            for call in calls(&evaluate(&[(name, &source)]).events) {
                let texts = call.arguments.iter().filter_map(Data::text).flat_map(Value::origins);
                proptest::prop_assert!(texts.chain([call.span]).all(|span| source.get(span.range()).is_some()));
            }
        }
    }
}
