//! Turns what was linked and loaded into findings. Each rule's page is in the top-level `rules/`.

mod aliased_catalogs;
mod auto_create;
mod describe;
mod destructive_drop;
mod engine_faults;
mod mismatch;
mod paimon_publication;
mod path_loaded_table;
mod registered_twice;
mod storage_mismatch;
mod undecided;
mod undeclared_catalog;
mod unreadable_file;

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::link::Links;
use crate::model::{Finding, Lake};
use crate::session::{Loaded, Project};

pub struct Context<'a> {
    pub project: &'a Project<'a>,
    pub loaded: &'a Loaded,
    pub lake: &'a Lake,
    pub links: &'a Links,
}

const CHECKS: &[fn(&Context<'_>) -> Vec<Finding>] = &[
    aliased_catalogs::check,
    auto_create::check,
    destructive_drop::check,
    engine_faults::check,
    mismatch::check,
    paimon_publication::check,
    path_loaded_table::check,
    registered_twice::check,
    storage_mismatch::check,
    undecided::check,
    undeclared_catalog::check,
    unreadable_file::check,
];

/// Every finding, the worst first and then in file order.
pub fn check(context: &Context<'_>) -> Vec<Finding> {
    let mut findings: Vec<Finding> = CHECKS.iter().flat_map(|check| check(context)).collect();
    findings.sort_by(|a, b| {
        let order = |finding: &'_ Finding| {
            (Reverse(finding.severity), finding.labels.first().map(|label| label.span), finding.rule)
        };
        order(a).cmp(&order(b)).then_with(|| (&a.message, &a.labels).cmp(&(&b.message, &b.labels)))
    });
    // A file that several jobs or variants of a stack share gives its finding in each of them.
    let mut seen = HashSet::new();
    findings.retain(|finding| {
        seen.insert((finding.rule, finding.message.clone(), finding.labels.first().map(|label| label.span)))
    });
    findings
}
