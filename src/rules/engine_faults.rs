//! The mistakes inside one configuration, which each engine's module finds with its own knowledge.

use super::Context;
use crate::model::{Finding, Severity};

pub fn check(context: &Context<'_>) -> Vec<Finding> {
    let graded = |(finding, catalogs): &(Finding, Vec<_>)| {
        let is_left_over = !catalogs.is_empty() && catalogs.iter().all(|id| context.links.superseded.contains(id));
        if is_left_over { finding.clone().at_most(Severity::Note) } else { finding.clone() }
    };
    context.loaded.faults.iter().map(graded).collect()
}
