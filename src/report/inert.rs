//! Keeps text from a scanned file from acting on the terminal or the CI runner that shows it.

use crate::model::HOLE;

/// The character itself, unless it would move the cursor, start an escape sequence or reorder the line.
pub fn printable(character: char) -> char {
    let is_layout = matches!(character, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    if character.is_control() || is_layout { char::REPLACEMENT_CHARACTER } else { character }
}

pub fn one_line(text: &str) -> String {
    let shown = |character| match character {
        '\n' | '\r' | '\t' => ' ',
        HOLE => '*',
        _ => printable(character),
    };
    text.chars().map(shown).collect()
}

/// Defuses the commands that GitHub's and Azure's runners read from a log, without moving any column.
pub fn without_commands(output: &str) -> String {
    let output = output.replace("##[", "#·[").replace("##vso[", "#·vso[");
    let defuse =
        |line: &str| if line.trim_start().starts_with("::") { line.replacen(':', "·", 1) } else { line.into() };
    output.split_inclusive('\n').map(defuse).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_runner_commands_become_plain_text() {
        assert_eq!(one_line("a\u{1b}[2J\n\u{202E}b"), "a\u{FFFD}[2J \u{FFFD}b");
        assert_eq!(without_commands("a::b\n  ::error::x ##[group]\n"), "a::b\n  ·:error::x #·[group]\n");
    }
}
