//! `never-commits`: a Flink job streams into a table, and nothing turns checkpoints on.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::Context;
use super::describe::list;
use crate::engines::Fact;
use crate::model::{Finding, Rule, StackId};
use crate::source::Span;
use crate::syntax::pattern::Pattern;

/// In a setting, a nested YAML key, a variable, an option or a call.
static ENABLES_CHECKPOINTS: Pattern = Pattern::new(
    r"(?im)checkpoint(ing)?[-._ ]*interval|enable_?checkpointing|^\s*(execution\.)?checkpointing:\s*(\{|$)",
);

pub fn check(context: &Context<'_>) -> Vec<Finding> {
    let mut settings: HashMap<StackId, Span> = HashMap::default();
    // A name that is declared both ways is not known to be endless.
    let mut endless: HashMap<(StackId, &str), bool> = HashMap::default();
    for placed in &context.loaded.facts {
        match &placed.fact {
            Fact::FlinkSettings(span) => drop(settings.entry(placed.stack).or_insert(*span)),
            Fact::FlinkSource { name, is_endless } => {
                *endless.entry((placed.stack, name)).or_insert(true) &= is_endless
            }
            _ => {}
        }
    }
    let mut writes: BTreeMap<StackId, BTreeMap<String, Span>> = BTreeMap::new();
    for placed in &context.loaded.facts {
        let is_endless = |name: &String| endless.get(&(placed.stack, name.as_str())) == Some(&true);
        if let Fact::FlinkWrite { table, span, sources } = &placed.fact
            && sources.as_ref().is_none_or(|names| names.iter().any(is_endless))
        {
            writes.entry(placed.stack).or_default().entry(table.to_string()).or_insert(*span);
        }
    }
    let describe = |(stack, writes): (StackId, BTreeMap<String, Span>)| {
        let tables: Vec<String> = writes.keys().cloned().collect();
        let message = format!(
            "Flink streams into {} and nothing enables checkpoints. The job will run, and commit no row.",
            list(&tables)
        );
        let finding = Finding::new(Rule::NeverCommits, message)
            .help("Set `execution.checkpointing.interval`, for example to `1 min`.")
            .label(*settings.get(&stack)?, "no checkpoint interval in these settings");
        let finding =
            writes.values().take(2).fold(finding, |finding, span| finding.label(*span, "commits at each checkpoint"));
        Some((stack, finding.tables(tables)))
    };
    context.unless_mentioned(&ENABLES_CHECKPOINTS, writes.into_iter().filter_map(describe).collect())
}
