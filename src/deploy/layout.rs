//! What the names of folders and the hosts in a file say about where it belongs.

use std::collections::BTreeSet;

use crate::model::Environment;
use crate::source::{Place, Sources};
use crate::syntax::pattern::Pattern;

/// Folders that hold the deployment of the project above them.
const DEPLOYMENT_WORDS: &[&str] = &[
    "argocd",
    "chart",
    "charts",
    "compose",
    "containers",
    "deploy",
    "deployment",
    "deployments",
    "devcontainer",
    "devops",
    "docker",
    "env",
    "environments",
    "envs",
    "flux",
    "gitops",
    "helm",
    "infra",
    "infrastructure",
    "k8s",
    "kube",
    "kubernetes",
    "kustomize",
    "manifests",
    "ops",
    "overlays",
];

/// Folders whose children are projects of their own.
const COLLECTION_WORDS: &[&str] =
    &["demos", "example", "examples", "labs", "playgrounds", "recipes", "samples", "tutorials", "workshops"];

pub fn is_collection(name: &str) -> bool {
    COLLECTION_WORDS.contains(&name.to_ascii_lowercase().as_str())
}

/// `docker-compose` and `.devcontainer` are such folders; `flink-on-docker` is a project.
pub fn is_deployment_folder(name: &str) -> bool {
    let name = name.trim_start_matches('.').to_ascii_lowercase();
    name.split(['-', '_']).all(|word| DEPLOYMENT_WORDS.contains(&word) || Environment::from_word(word).is_some())
}

/// The folders above `home` that a deployment kept there also serves, nearest first.
pub fn served_from(home: &Place) -> Vec<Place> {
    let within_project: Vec<_> = home.ancestors().take_while(|folder| !is_collection(folder.name())).collect();
    let nearest = within_project.iter().position(|folder| is_deployment_folder(folder.name()));
    let Some(nearest) = nearest else { return Vec::new() };
    let run = within_project.iter().skip(nearest).take_while(|folder| is_deployment_folder(folder.name())).count();
    home.ancestors().skip(1).take(nearest + run).collect()
}

/// A place as stack names show it.
pub fn shown(sources: &Sources, place: &Place) -> String {
    let root = &sources.roots[place.root];
    let root_name = if sources.roots.len() > 1 { format!("{}:", root.name) } else { String::new() };
    let path = format!("{}{}", root.prefix, place.path);
    format!("{root_name}{}", if path.is_empty() { "." } else { path.trim_end_matches('/') })
}

static HOST: Pattern = Pattern::new(r"(?-u)(?:://|@)([A-Za-z][\w.-]*)|\b([A-Za-z][\w.-]*):\d{4,5}\b");

/// The host names in a text's addresses, in lower case, comment lines aside.
pub fn hosts_in(text: &str) -> BTreeSet<String> {
    let is_comment = |line: &str| ["#", "//", "-- "].iter().any(|start| line.trim_start().starts_with(start));
    let lines = text.lines().filter(|line| line.contains(':') && !is_comment(line));
    let found = lines.flat_map(|line| HOST.all(line));
    found.filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str().to_ascii_lowercase())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deployment_folder_serves_its_own_project_only() {
        let served = |path: &str| -> Vec<_> {
            served_from(&Place { root: 0, path: path.into() }).into_iter().map(|folder| folder.path).collect()
        };
        assert_eq!(served("shop/infra/compose/lake"), ["shop/infra/compose", "shop/infra", "shop"]);
        assert_eq!(served("prod"), [""]);
        assert!(served("flink-on-docker").is_empty());
        assert!(served("docker/examples/one").is_empty());
    }
}
