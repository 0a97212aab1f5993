//! Format strings and templates.

use std::ops::Range;

use super::machine::Machine;
use super::val::{Arguments, Val};
use crate::model::Value;
use crate::source::Span;
use crate::syntax::pattern::Pattern;

static PERCENT: Pattern = Pattern::new(r"%(?:\(([^()]*)\)|([0-9]+)\$)?([-+#0-9.,]*)([A-Za-z%])");
static BRACES: Pattern = Pattern::new(r"\{\{|\}\}|\{([^{}!:]*)([!:][^{}]*)?\}");
/// `{{ name }}`, `${name}`, `{name}` and `$name`, where a name may have members.
static REFERENCE: Pattern = Pattern::new(r"\{\{ *([[:word:].]+) *\}\}|\$?\{([[:word:].]+)\}|\$([[:word:]]+)");

impl Machine<'_> {
    pub fn splice(&mut self, text: &Value, replacements: Vec<(Range<usize>, Value)>, at: Span) -> Val {
        if self.afford(text) && replacements.iter().all(|(_, new)| self.afford(new)) {
            Val::Text(text.splice(replacements))
        } else {
            Val::unknown(at)
        }
    }

    /// Python's `%` and Java's `String.format`.
    pub fn format_percent(&mut self, format: &Value, arguments: &Arguments) -> Val {
        let (mut replacements, mut next) = (Vec::new(), arguments.plain.iter());
        for found in PERCENT.all(format.masked()) {
            let at = format.part(&found[0]).span();
            let value = match (found.get(1), found.get(2), &found[4]) {
                (_, _, "%") => Some(Val::literal("%", at)),
                (_, _, "n") => Some(Val::literal("\n", at)),
                (Some(key), ..) => {
                    arguments.plain.first().map(|map| self.index(map.clone(), Val::literal(key.as_str(), at), at))
                }
                (_, Some(place), _) => place
                    .as_str()
                    .parse::<usize>()
                    .ok()
                    .and_then(|place| arguments.plain.get(place.checked_sub(1)?))
                    .cloned(),
                _ => next.next().cloned(),
            };
            let value = value.filter(|_| found[3].is_empty() && "sdbn%".contains(&found[4]));
            replacements.push((found.get_match().range(), self.as_text(&value.unwrap_or(Val::Null), at)));
        }
        self.splice(format, replacements, arguments.span)
    }

    /// Python's `str.format`.
    pub fn format_braces(&mut self, format: &Value, arguments: &Arguments) -> Val {
        let (mut replacements, mut next) = (Vec::new(), arguments.plain.iter());
        for found in BRACES.all(format.masked()) {
            let at = format.part(&found[0]).span();
            let value = match found.get(1).map(|field| field.as_str()) {
                None => Some(Val::literal(&found[0][1..], at)),
                Some("") => next.next().cloned(),
                Some(field) => {
                    self.follow(field, at, &|_, name| arguments.get(name.parse().unwrap_or(usize::MAX), name).cloned())
                }
            };
            let value = value.filter(|_| found.get(2).is_none());
            replacements.push((found.get_match().range(), self.as_text(&value.unwrap_or(Val::Null), at)));
        }
        self.splice(format, replacements, arguments.span)
    }

    /// `string.Template` and Jinja, as far as they only put in names.
    pub fn render(&mut self, template: &Value, arguments: &Arguments) -> Val {
        let mut all = arguments.clone();
        all.named.extend(arguments.plain.iter().flat_map(|map| self.take_entries(map, arguments.span)));
        self.fill_references(template, &|_, name| all.keyword(name).cloned())
    }

    /// Fills in the references that `lookup` knows, and leaves the others as written.
    pub fn fill_references(&mut self, text: &Value, lookup: &dyn Fn(&mut Self, &str) -> Option<Val>) -> Val {
        let mut replacements = Vec::new();
        for found in REFERENCE.all(text.masked()) {
            let at = text.part(&found[0]).span();
            let path = found.iter().skip(1).flatten().next().map_or("", |path| path.as_str());
            if let Some(value) = self.follow(path, at, lookup) {
                replacements.push((found.get_match().range(), self.as_text(&value, at).through(at)));
            }
        }
        self.splice(text, replacements, text.span())
    }

    fn follow(&mut self, path: &str, at: Span, lookup: &dyn Fn(&mut Self, &str) -> Option<Val>) -> Option<Val> {
        let mut names = path.split('.');
        let first = lookup(self, names.next()?)?;
        Some(names.fold(first, |owner, name| self.member(owner, name, at)))
    }
}
