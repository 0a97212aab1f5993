//! What the built-in rule pages say in short.

use crate::model::Rule;

/// The paragraph below the page's title, on one line.
pub fn summary(rule: Rule) -> String {
    let lines = rule.page().lines().skip(1).skip_while(|line| line.is_empty());
    lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

pub fn rule_list() -> String {
    let width = Rule::ALL.iter().map(|rule| rule.id().len()).max().unwrap_or_default();
    let line = |&rule: &Rule| format!("{:width$}  {:7}  {}\n", rule.id(), rule.level().to_string(), summary(rule));
    Rule::ALL.iter().map(line).collect::<String>() + "\n`samelake rules ID` prints a rule's page.\n"
}
