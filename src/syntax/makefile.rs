//! The variables, includes and recipe lines of a Makefile.

use super::pattern::Pattern;
use crate::model::Value;

static ASSIGNMENT: Pattern =
    Pattern::new(r"(?s)\A\s*(?:override\s+)?(export\s+)?([[:word:].-]+)\s*(:{0,3}=|[?+!]=)\s*(.*)");

#[derive(Debug)]
pub enum Line {
    Assignment(Assignment),
    /// `export` with these names, or with none for all.
    Export(Value),
    Include(Value),
    /// One shell command, without its leading `@`, `-` or `+`.
    Recipe(Value),
}

#[derive(Debug)]
pub struct Assignment {
    pub name: Value,
    /// `=`, `:=`, `?=`, `+=` or `!=`.
    pub operator: String,
    pub value: Value,
    /// Whether it is inside `ifeq` or the like.
    pub is_conditional: bool,
}

pub fn parse(text: &Value) -> Vec<Line> {
    let text = text.replace("\r\n", "\n");
    let mut previous = '\n';
    let mut lines = text.masked().split(|next| std::mem::replace(&mut previous, next) != '\\' && next == '\n');
    let (mut parsed, mut conditionals, mut is_in_rule) = (Vec::new(), 0_usize, false);
    while let Some(line) = lines.next() {
        if is_in_rule && line.starts_with('\t') {
            parsed.push(recipe(&text.part(line)));
            continue;
        }
        let code = line.split('#').next().unwrap_or(line).trim();
        let (first, rest) = code.split_at(code.find(char::is_whitespace).unwrap_or(code.len()));
        let is_conditional = conditionals > 0;
        if let Some(found) = ASSIGNMENT.all(code).next() {
            let (name, value) = (text.part(&found[2]), text.part(&found[4]).replace("\\\n", " "));
            parsed.extend(found.get(1).map(|_| Line::Export(name.clone())));
            parsed.push(Line::Assignment(Assignment { name, operator: found[3].to_owned(), value, is_conditional }));
            is_in_rule = false;
            continue;
        }
        match first {
            "ifeq" | "ifneq" | "ifdef" | "ifndef" => conditionals += 1,
            "endif" => conditionals = conditionals.saturating_sub(1),
            "include" | "-include" | "sinclude" => parsed.push(Line::Include(text.part(rest))),
            "export" | ".EXPORT_ALL_VARIABLES:" => parsed.push(Line::Export(text.part(rest))),
            "define" => {
                let name = text.part(rest.trim_matches([' ', '\t', '=', ':']));
                let body = lines.by_ref().take_while(|line| line.trim() != "endef");
                let body: Vec<_> = body.flat_map(|line| [Value::text("\n", name.span()), text.part(line)]).collect();
                let value = Value::concat(body.iter().skip(1), name.span());
                parsed.push(Line::Assignment(Assignment { name, operator: "=".to_owned(), value, is_conditional }));
            }
            _ if code.contains(':') => {
                is_in_rule = true;
                parsed.extend(code.split_once(';').map(|(_, command)| recipe(&text.part(command))));
            }
            _ => {}
        }
    }
    parsed
}

fn recipe(line: &Value) -> Line {
    Line::Recipe(line.part(line.masked().trim_start_matches(['\t', ' ', '@', '-', '+'])).replace("\n\t", "\n"))
}
