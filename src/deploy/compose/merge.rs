//! Joins Compose projects that are run side by side.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use rayon::prelude::*;

use crate::deploy::plan::{Plan, Unit};
use crate::deploy::{images, layout};
use crate::model::{Environment, ServerKind};
use crate::source::{FileId, Mentions, Place, Sources};

/// More projects than this on one network, or with one service name, are a collection of separate things.
const MAX_JOINED: usize = 32;

pub fn connected(sources: &Sources, plans: Vec<Plan>) -> Vec<Plan> {
    let mut links = vec![BTreeSet::new(); plans.len()];
    for (one, other) in by_network(&plans).into_iter().chain(by_name(sources, &plans)) {
        if plans[one].folder() != plans[other].folder() {
            links[one].insert(other);
            links[other].insert(one);
        }
    }
    let (mut taken, mut joined) = (vec![false; plans.len()], Vec::new());
    for start in 0..plans.len() {
        if taken[start] {
            continue;
        }
        let mut plan = plans[start].clone();
        for member in group(start, &plans, &links).into_iter().skip(1) {
            taken[member] = true;
            plan.environment = plan.environment.or(plans[member].environment);
            plan.absorb(plans[member].clone());
        }
        joined.push(plan);
    }
    joined
}

/// `start`, and the projects linked to it that can all run at once.
fn group(start: usize, plans: &[Plan], links: &[BTreeSet<usize>]) -> Vec<usize> {
    let (mut members, mut done) = (vec![start], 0);
    while let Some(&member) = members.get(done) {
        let mut neighbours: Vec<_> = links[member].iter().copied().collect();
        neighbours.sort_by_key(|other| plans[*other].environment != plans[start].environment);
        for other in neighbours {
            if members.len() < MAX_JOINED
                && members.iter().all(|member| can_run_together(&plans[*member], &plans[other]))
            {
                members.push(other);
            }
        }
        done += 1;
    }
    members
}

/// Projects that each bring the same engine or catalog, or mostly the same services, are alternatives.
fn can_run_together(one: &Plan, other: &Plan) -> bool {
    let names: HashSet<_> = one.units.iter().map(|unit| &unit.process.name).collect();
    let repeated: Vec<_> = other.units.iter().filter(|unit| names.contains(&unit.process.name)).collect();
    one.folder() != other.folder()
        && Environment::alike(one.environment, other.environment)
        && repeated.len() * 2 <= one.units.len().min(other.units.len())
        && !repeated.into_iter().any(is_part_of_lakehouse)
}

fn is_part_of_lakehouse(unit: &Unit) -> bool {
    let image = unit.process.image.as_ref();
    match image.and_then(images::find) {
        Some(known) => known.kind != ServerKind::Database,
        None => {
            Mentions::of(format!("{} {}", unit.process.name, image.map_or("", images::repository)).as_bytes())
                != Mentions::Nothing
        }
    }
}

fn by_network(plans: &[Plan]) -> Vec<(usize, usize)> {
    let mut users: BTreeMap<(usize, &str), BTreeMap<usize, bool>> = BTreeMap::new();
    for (index, plan) in plans.iter().enumerate() {
        for network in plan.units.iter().flat_map(|unit| &unit.attachment.networks) {
            users.entry((plan.folder().root, &network.name)).or_default().insert(index, network.is_external);
        }
    }
    let mut links = Vec::new();
    for users in users.values().filter(|users| users.len() <= MAX_JOINED) {
        let guests = users.iter().filter(|(_, is_external)| **is_external);
        links.extend(guests.flat_map(|(guest, _)| users.keys().map(|other| (*guest, *other))));
    }
    links
}

/// Each project with those that alone define a host that it names.
fn by_name(sources: &Sources, plans: &[Plan]) -> Vec<(usize, usize)> {
    let (mut definers, mut in_folder) = (HashMap::<_, BTreeSet<usize>>::new(), HashMap::<Place, Vec<usize>>::new());
    for (index, plan) in plans.iter().enumerate() {
        in_folder.entry(plan.folder()).or_default().push(index);
        for name in plan.units.iter().flat_map(|unit| &unit.attachment.names) {
            definers.entry((plan.folder().root, name.as_str())).or_default().insert(index);
        }
    }
    if in_folder.len() < 2 {
        return Vec::new();
    }
    let mut files: Vec<(FileId, &Vec<usize>)> = Vec::new();
    for file in sources.ids().filter(|file| sources.file(*file).mentions == Mentions::Lakehouse) {
        files.extend(sources.place(file).ancestors().find_map(|folder| Some((file, in_folder.get(&folder)?))));
    }
    files.extend(plans.iter().filter_map(|plan| Some((*plan.files.first()?, in_folder.get(&plan.folder())?))));
    let links_of = |(file, users): (FileId, &Vec<usize>)| {
        let mut links = Vec::new();
        for host in layout::hosts_in(sources.text(file)) {
            let Some(found) = definers.get(&(sources.place(file).root, host.as_str())) else { continue };
            let mut folders = found.iter().map(|index| plans[*index].folder());
            if folders.next().is_some_and(|first| folders.all(|folder| folder == first)) {
                links.extend(users.iter().flat_map(|user| found.iter().map(|definer| (*user, *definer))));
            }
        }
        links
    };
    files.into_par_iter().flat_map_iter(links_of).collect()
}
