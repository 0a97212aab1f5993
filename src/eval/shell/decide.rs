//! Decides `[ ... ]` and `case` patterns where the text allows.

use globset::{Glob, GlobMatcher};

use super::Shell;
use crate::model::{HOLE, Value};

impl Shell<'_> {
    pub(super) fn test(&self, operands: &[Value]) -> Option<bool> {
        match operands {
            [not, rest @ ..] if not.is("!") && rest.len() <= 3 => self.test(rest).map(|is_true| !is_true),
            [only] => is_empty(only).map(|is_empty| !is_empty),
            [operator, operand] => match operator.masked() {
                "-z" => is_empty(operand),
                "-n" => is_empty(operand).map(|is_empty| !is_empty),
                // A file that is not in the repository may still be there at run time.
                "-f" | "-e" | "-r" | "-s" => self.locate(operand).map(|_| true),
                _ => None,
            },
            [left, operator, right] => {
                let order = || Some(certain(left)?.parse::<i64>().ok()?.cmp(&certain(right)?.parse().ok()?));
                match operator.masked() {
                    "=" | "==" => matches(right, left),
                    "!=" => matches(right, left).map(|is_match| !is_match),
                    "-eq" => Some(order()?.is_eq()),
                    "-ne" => Some(order()?.is_ne()),
                    "-lt" => Some(order()?.is_lt()),
                    "-le" => Some(order()?.is_le()),
                    "-gt" => Some(order()?.is_gt()),
                    "-ge" => Some(order()?.is_ge()),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}

/// Text that no variable outside the files can change.
fn certain(value: &Value) -> Option<&str> {
    value.known().filter(|_| !value.rests_on_fallback())
}

pub fn is_empty(value: &Value) -> Option<bool> {
    if value.masked().contains(|character| character != HOLE) { Some(false) } else { certain(value).map(str::is_empty) }
}

pub fn matches(pattern: &Value, text: &Value) -> Option<bool> {
    match certain(pattern)? {
        "*" => Some(true),
        pattern if pattern.contains(['*', '?', '[']) => {
            let text = certain(text)?;
            Some(glob(pattern)?.is_match(text))
        }
        pattern => Some(pattern == certain(text)?),
    }
}

pub fn glob(pattern: &str) -> Option<GlobMatcher> {
    /// Compiling a matcher panics past the regular expression size limit.
    const MAX_PATTERN_BYTES: usize = 256;
    (pattern.len() <= MAX_PATTERN_BYTES).then(|| Glob::new(pattern).ok())?.map(|glob| glob.compile_matcher())
}
