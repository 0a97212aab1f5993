//! The index of table uses that several rules share.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::link::Links;
use crate::model::{Lake, Role, StackId, UseId};

/// The certain uses of known tables in deployed lakehouse catalogs, by stack and by name in lower case.
pub type UsesByTable = BTreeMap<(StackId, String), Vec<UseId>>;

pub fn uses_by_table(lake: &Lake, links: &Links) -> UsesByTable {
    let keyed = lake.uses.par_iter().enumerate().filter_map(|(index, used)| {
        let catalog = lake.catalog(used.catalog);
        let is_lakehouse = !matches!(catalog.declared.role, Role::Foreign | Role::RawFiles);
        (used.is_certain && used.table.is_known() && is_lakehouse && !links.superseded.contains(&used.catalog))
            .then(|| ((catalog.site.stack, used.table.masked().to_lowercase()), UseId(index)))
    });
    let mut keyed: Vec<_> = keyed.collect();
    keyed.par_sort_unstable();
    let tables = keyed.chunk_by(|(one, _), (next, _)| one == next);
    tables.map(|uses| (uses[0].0.clone(), uses.iter().map(|(_, id)| *id).collect())).collect()
}
