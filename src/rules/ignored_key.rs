//! `ignored-key`, where it takes other jobs to tell: options for a Spark catalog that nothing registers.

use foldhash::HashSet;

use super::Context;
use crate::engines::Fact;
use crate::model::{Backend, Engine, Finding};

pub fn check(context: &Context<'_>) -> Vec<Finding> {
    let in_spark = context.lake.catalogs.iter().filter(|catalog| catalog.declared.engine == Engine::Spark);
    // A catalog with no bare key is declared at one of its options.
    let registered: HashSet<_> = in_spark
        .filter(|catalog| catalog.declared.backend != Backend::Path)
        .filter(|catalog| catalog.declared.properties.values().all(|option| option.key.span() != catalog.declared.span))
        .map(|catalog| (catalog.site.stack, catalog.declared.name.known()))
        .collect();
    let facts = context.loaded.facts.iter().filter_map(|placed| match &placed.fact {
        Fact::Unregistered { name, finding } => Some((placed.stack, name.known()?, finding)),
        _ => None,
    });
    facts
        .filter(|&(stack, name, _)| !registered.contains(&(stack, Some(name))) && !registered.contains(&(stack, None)))
        .map(|(.., finding)| finding.clone())
        .collect()
}
