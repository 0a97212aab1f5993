//! A search of a stack's whole text, for rules that may report only when nothing anywhere does something.

use foldhash::HashSet;
use rayon::prelude::*;

use super::Context;
use crate::model::{Finding, StackId};
use crate::syntax::pattern::Pattern;

impl Context<'_> {
    /// The findings of the stacks in which no line, other than a comment, matches `excuse`.
    pub fn unless_mentioned(&self, excuse: &Pattern, findings: Vec<(StackId, Finding)>) -> Vec<Finding> {
        if findings.is_empty() {
            return Vec::new();
        }
        let (sources, deployment) = (self.project.sources, self.project.deployment);
        let is_live = |line: &str| !["#", "-- ", "//"].iter().any(|mark| line.trim_start().starts_with(mark));
        let mentions =
            |text: &str| excuse.is_match(text) && text.lines().any(|line| is_live(line) && excuse.is_match(line));
        let wanted: HashSet<StackId> = findings.iter().map(|(stack, _)| *stack).collect();
        let is_wanted = |id| deployment.stacks_of(sources, id).iter().any(|stack| wanted.contains(stack));
        let files: Vec<_> = sources.ids().collect();
        let excused: HashSet<StackId> = files
            .par_iter()
            .filter(|&&id| sources.file(id).is_searched() && is_wanted(id) && sources.peek(id, mentions))
            .flat_map_iter(|&id| deployment.stacks_of(sources, id))
            .collect();
        findings.into_iter().filter(|(stack, _)| !excused.contains(stack)).map(|(_, finding)| finding).collect()
    }
}
