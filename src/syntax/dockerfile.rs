//! Dockerfile instructions, with continued lines joined and heredocs attached.

use super::pattern::Pattern;
use crate::model::Value;

#[derive(Clone, Debug)]
pub struct Instruction {
    /// In upper case.
    pub keyword: Value,
    pub arguments: Value,
    pub heredocs: Vec<Heredoc>,
}

#[derive(Clone, Debug)]
pub struct Heredoc {
    pub delimiter: String,
    /// A quoted delimiter turns off the expansion of variables.
    pub is_literal: bool,
    pub body: Value,
}

static HEREDOC: Pattern = Pattern::new(r#"(?:^|[^<])<<-?(["']?)([A-Za-z_][[:word:]]*)"#);

pub fn parse(source: &Value) -> Vec<Instruction> {
    let (mut lines, mut instructions) = (source.masked().split_inclusive('\n'), Vec::new());
    while let Some(line) = logical_line(source, &mut lines) {
        let Some((keyword, arguments)) = line.masked().trim().split_once(char::is_whitespace) else { continue };
        let keyword = line.part(keyword).to_uppercase();
        let takes_heredocs = matches!(keyword.masked(), "RUN" | "COPY" | "ADD");
        let openings = HEREDOC.all(arguments).filter(|_| takes_heredocs);
        let heredocs = openings.map(|opening| {
            let body: Vec<_> =
                lines.by_ref().take_while(|text| text.trim() != &opening[2]).map(|text| source.part(text)).collect();
            let body = Value::concat(&body, keyword.span());
            Heredoc { delimiter: opening[2].to_owned(), is_literal: !opening[1].is_empty(), body }
        });
        let heredocs = heredocs.collect();
        instructions.push(Instruction { keyword, arguments: line.part(arguments.trim()), heredocs });
    }
    instructions
}

fn logical_line<'a>(source: &Value, lines: &mut impl Iterator<Item = &'a str>) -> Option<Value> {
    let mut pieces = Vec::new();
    for line in lines.map(str::trim_end).filter(|line| !line.is_empty() && !line.trim_start().starts_with('#')) {
        let continued = line.strip_suffix('\\');
        pieces.push(source.part(continued.unwrap_or(line)));
        if continued.is_none() {
            break;
        }
    }
    Some(Value::concat(&pieces, pieces.first()?.span()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joins_lines_and_keeps_heredocs_whole() {
        let text = "from a\r\nENV A=1 \\\r\n# note\r\n B=2\nCOPY <<'EOF' /x\n# kept\nFROM b\nEOF\nCMD go";
        let instructions = parse(&text.into());
        let shown: Vec<_> = instructions.iter().map(|step| format!("{} {}", step.keyword, step.arguments)).collect();
        assert_eq!(shown, ["FROM a", "ENV A=1  B=2", "COPY <<'EOF' /x", "CMD go"]);
        assert_eq!(instructions[2].heredocs[0].body.masked(), "# kept\nFROM b\n");
    }
}
