//! What the names of folders and the hosts in a file say about where it belongs.

use std::collections::BTreeSet;

use crate::model::Environment;
use crate::source::{Place, Sources};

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

/// The host names in a text's addresses, in lower case, comment lines aside.
pub fn hosts_in(text: &str) -> BTreeSet<String> {
    let is_comment =
        |line: &str| ["#", "//", "-- "].iter().any(|start| line.trim_start_matches([' ', '\t']).starts_with(start));
    let (mut searched, mut is_live) = (0, !is_comment(text));
    let bytes = text.as_bytes();
    let may_mark_host = |&sign: &usize| matches!(bytes[sign..], [b'@', ..] | [_, b'/' | b'0'..=b'9', ..]);
    let hosts = memchr::memchr2_iter(b':', b'@', bytes).filter(may_mark_host).filter_map(|sign| {
        let host = host_by(text, sign)?;
        if let Some(end) = memchr::memrchr(b'\n', &bytes[searched..sign]) {
            is_live = !is_comment(&text[searched + end + 1..]);
        }
        searched = sign;
        is_live.then_some(host)
    });
    hosts.map(str::to_ascii_lowercase).collect()
}

/// The name after the `://` or `@` at `sign`, or before the `:` of a port there.
fn host_by(text: &str, sign: usize) -> Option<&str> {
    let ends_name = |c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '.' | '-');
    let (before, rest) = text.split_at(sign);
    let name = match rest.strip_prefix("://").or_else(|| rest.strip_prefix('@')) {
        Some(after) => after.split(ends_name).next()?,
        None => {
            let port = rest[1..].split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
            let is_port = matches!(port.len(), 4 | 5) && port.bytes().all(|byte| byte.is_ascii_digit());
            is_port.then(|| before.rsplit(ends_name).next())??.trim_start_matches(['-', '.'])
        }
    };
    name.starts_with(|c: char| c.is_ascii_alphabetic()).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_follows_a_scheme_or_a_user_or_has_a_port() {
        let text = "a=thrift://HMS\nb=${X:-kafka:9092} pg://1:p@db/x\n# http://old\ntime: 10:3000 image:15";
        assert_eq!(Vec::from_iter(hosts_in(text)), ["db", "hms", "kafka"]);
    }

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
