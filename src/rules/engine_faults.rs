//! The mistakes inside one configuration, which each engine's module finds with its own knowledge.

use super::Context;
use crate::model::{CatalogId, Finding, Severity};

pub fn check(context: &Context<'_>) -> Vec<Finding> {
    let graded = |(finding, catalogs): &(Finding, Vec<_>)| {
        let is_left_over = !catalogs.is_empty() && catalogs.iter().all(|id| context.links.superseded.contains(id));
        if is_left_over || rests_on_unread_defaults(context, finding, catalogs) {
            finding.clone().at_most(Severity::Note)
        } else {
            finding.clone()
        }
    };
    context.loaded.faults.iter().map(graded).collect()
}

/// Whether it sets a job's own setting against a Spark defaults file that the job's container does not read.
fn rests_on_unread_defaults(context: &Context<'_>, finding: &Finding, catalogs: &[CatalogId]) -> bool {
    let (sources, deployment) = (context.project.sources, context.project.deployment);
    let files = finding.labels.iter().map(|label| label.span.file);
    let (defaults, own): (Vec<_>, Vec<_>) =
        files.partition(|&file| sources.place(file).name().contains("spark-defaults"));
    let Some((&defaults, &own)) = defaults.first().zip(own.first()) else { return false };
    let placements = deployment.placements(sources, defaults);
    let lacks_it = |process| {
        deployment.process(process).variables.get("SPARK_CONF_DIR").is_none()
            && !placements.iter().any(|at| at.process == process && at.path.ends_with("/conf/spark-defaults.conf"))
    };
    let mut its_own = catalogs
        .iter()
        .map(|&id| context.lake.catalog(id))
        .filter(|catalog| catalog.declared.properties.values().any(|setting| setting.value.span().file == own));
    its_own.any(|catalog| catalog.site.process.is_some_and(lacks_it))
}
