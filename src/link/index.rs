//! Finds the catalogs whose store may be the same as another's, without comparing all with all.

use foldhash::HashMap;

use crate::model::{Catalog, CatalogId, Field, Host, Identity, Lake, Route, Volume};

pub struct StoreIndex {
    by_place: HashMap<String, Vec<CatalogId>>,
    /// Those whose place is not literal, so that they may be anywhere.
    anywhere: Vec<CatalogId>,
    all: Vec<CatalogId>,
}

impl StoreIndex {
    pub fn new(lake: &Lake, catalogs: &[CatalogId]) -> Self {
        let mut index = Self { by_place: HashMap::default(), anywhere: Vec::new(), all: catalogs.to_vec() };
        for &id in catalogs {
            match places(lake.catalog(id)) {
                Some(places) => places.into_iter().for_each(|place| index.by_place.entry(place).or_default().push(id)),
                None => index.anywhere.push(id),
            }
        }
        index
    }

    /// Every catalog whose store is not certain to differ from this one's, and perhaps a few that do.
    pub fn candidates(&self, catalog: &Catalog) -> Vec<CatalogId> {
        let Some(places) = places(catalog) else { return self.all.clone() };
        let placed = places.iter().filter_map(|place| self.by_place.get(place)).flatten();
        let mut candidates: Vec<CatalogId> = placed.chain(&self.anywhere).copied().collect();
        candidates.sort();
        candidates.dedup();
        candidates
    }
}

/// The literal hosts and buckets of all of a catalog's routes; `None` if one route has none.
pub fn places(catalog: &Catalog) -> Option<Vec<String>> {
    let routes = catalog.store.routes().chain(catalog.directories.iter().map(|directories| &directories.route));
    routes.map(places_of_route).collect::<Option<Vec<_>>>().map(|places| places.concat())
}

fn places_of_route(route: &Route) -> Option<Vec<String>> {
    match &route.key(Field::Uri).or_else(|| route.key(Field::Warehouse))?.identity {
        Identity::Address { replicas, .. } => replicas
            .iter()
            .map(|replica| match &replica.host {
                Host::Service { name, .. } | Host::Named(name) => Some(name.clone()),
                _ => None,
            })
            .collect(),
        Identity::Location(location) => match &location.volume {
            Volume::Bucket { name, .. } | Volume::Private(name) => Some(vec![name.clone()]),
            _ => None,
        },
        _ => None,
    }
}
