//! A rough split into words, strings and signs that suits most languages, for those that have no parser here.

use super::pattern::Pattern;

static TOKEN: Pattern = Pattern::new(concat!(
    r#"(?s:""".*?"""|'''.*?'''|`[^`]*`|/\*[\s*].*?(?:\*/|\z))"#,
    r#"|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\\."#,
    r#"|--conf[ =]+[^\s"']+|://|//.*|#.*"#,
    r"|=>|->|:=|==|!=|\?:|\?\?|\|\||[[:word:]$\x{E000}-][[:word:]$.\x{E000}-]*|\S",
));

#[derive(Clone, Copy)]
pub struct Token<'a> {
    /// A subslice of the text that was split.
    pub text: &'a str,
    pub starts_line: bool,
    /// For an opening bracket, the index of the token that closes it.
    pub closed_at: Option<usize>,
}

impl<'a> Token<'a> {
    /// What is between the quotes of a string.
    pub fn content(&self) -> Option<&'a str> {
        ["\"\"\"", "'''", "\"", "'", "`"].iter().find_map(|quote| self.text.strip_prefix(quote)?.strip_suffix(quote))
    }

    /// A name, which may have dots and dashes in it.
    pub fn is_name(&self) -> bool {
        self.text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
    }
}

/// Comments are left out. `--conf key=value` without quotes is one token.
pub fn split(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut open, mut done) = (Vec::<Token<'_>>::new(), Vec::new(), 0);
    for found in TOKEN.matches(text) {
        match found.as_str() {
            comment if ["//", "/*", "#"].iter().any(|start| comment.starts_with(start)) => continue,
            "(" | "[" | "{" => open.push(tokens.len()),
            ")" | "]" | "}" => {
                if let Some(opening) = open.pop() {
                    tokens[opening].closed_at = Some(tokens.len());
                }
            }
            _ => {}
        }
        let starts_line = done == 0 || text[done..found.start()].contains('\n');
        tokens.push(Token { text: found.as_str(), starts_line, closed_at: None });
        done = found.end();
    }
    tokens
}
