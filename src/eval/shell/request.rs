//! The JSON that curl, wget and HTTPie send.

use super::Shell;
use crate::eval;
use crate::model::{HOLE, Value};
use crate::syntax::Language;

const BODY_OPTIONS: &[&str] =
    &["--data", "--data-raw", "--data-binary", "--data-ascii", "--json", "--post-data", "--body-data", "--raw"];
const BODY_FILE_OPTIONS: &[&str] = &["--post-file", "--body-file", "--upload-file", "-T"];
/// Other options whose value could be taken for the address.
const VALUE_OPTIONS: &[&str] = &["-H", "--header", "-u", "--user", "-o", "-O", "--output", "-w", "-X", "--request"];

impl Shell<'_> {
    pub(super) fn send(&mut self, program: &str, words: &[Value]) {
        let mut bodies = match program {
            "curl" | "wget" => Vec::new(),
            "http" | "https" => self.input.iter().cloned().collect(),
            _ => return,
        };
        let (mut words, mut others) = (words.iter().skip(1), Vec::new());
        while let Some(word) = words.next() {
            let text = word.masked();
            let (option, attached) = match text.split_once('=') {
                Some((option, value)) if text.starts_with("--") => (option, Some(word.part(value))),
                _ if text.starts_with("-d") && text.len() > 2 => ("-d", word.strip_prefix("-d")),
                _ => (text, None),
            };
            let mut value = || attached.clone().or_else(|| words.next().cloned());
            let is_short_body = option.starts_with('-') && !option.starts_with("--") && option.ends_with('d');
            if BODY_OPTIONS.contains(&option) || (is_short_body && program == "curl") {
                bodies.extend(value().map(|body| body.strip_prefix("@").map_or(body, |path| self.read(&path))));
            } else if BODY_FILE_OPTIONS.contains(&option) {
                bodies.extend(value().map(|path| self.read(&path)));
            } else if VALUE_OPTIONS.contains(&option) {
                value();
            } else if !text.starts_with('-') {
                others.push(word);
            }
        }
        let url = ["://", "/", &HOLE.to_string()].map(|mark| others.iter().find(|word| word.masked().contains(mark)));
        for body in bodies {
            self.evaluate_body(&body, url.into_iter().flatten().next().copied());
        }
    }

    fn evaluate_body(&mut self, body: &Value, url: Option<&Value>) {
        let Some(scope) = self.scope.nested() else { return };
        for (conditions, body) in body.alternatives(&self.conditions()) {
            if body.masked().trim_start().starts_with(['{', '[']) {
                self.consume(&body);
                let mut inner = eval::text(Language::Json, url, &body, scope);
                // A hole may hold what the JSON seems to lack.
                inner.problems.retain(|_| body.known().is_some());
                self.absorb(inner, &conditions);
            }
        }
    }
}
