//! URLs and storage paths, taken apart and resolved where their client runs.

use super::Project;
use crate::model::{Endpoint, HOLE, Hole, Identity, Location, REPOSITORY, Site, Value, Volume};

/// An address whose host, port and path have no hole.
#[derive(Clone, Debug)]
pub struct Url {
    /// In lower case, with no `jdbc:` before it and no `+driver` after it.
    pub scheme: String,
    pub host: String,
    /// As written.
    pub port: Option<u16>,
    /// With no final slash.
    pub path: String,
    pub query: String,
}

impl Url {
    pub fn parse(text: &str) -> Option<Self> {
        let (scheme, rest) = text.trim().split_once("://").unwrap_or(("", text.trim()));
        let scheme = scheme.to_lowercase();
        let scheme = scheme.trim_start_matches("jdbc:").split('+').next().unwrap_or_default().to_owned();
        let (rest, query) = rest.split_once(['?', ';']).unwrap_or((rest, ""));
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let authority = authority.rsplit('@').next().unwrap_or_default();
        let (host, port) = match authority.rsplit_once(':').filter(|(_, port)| !port.contains(']')) {
            Some((host, port)) => (host, Some(port.parse().ok()?)),
            None => (authority, None),
        };
        let host = host.trim_matches(['[', ']']).trim_end_matches('.').to_lowercase();
        let is_whole = !host.is_empty() && ![&scheme, &host, path].iter().any(|part| part.contains(HOLE));
        is_whole.then(|| Self {
            scheme,
            host,
            port,
            path: path.trim_end_matches('/').to_owned(),
            query: query.to_owned(),
        })
    }

    /// Each address in a comma-separated list of replicas.
    pub fn parse_list(text: &str) -> Option<Vec<Self>> {
        let is_list = !text.starts_with("jdbc:") && !text.contains(['@', '?']);
        if is_list { text.split(',').map(Self::parse).collect() } else { Some(vec![Self::parse(text)?]) }
    }

    pub fn port_or_default(&self) -> Option<u16> {
        self.port.or(match self.scheme.as_str() {
            "http" => Some(80),
            "https" => Some(443),
            "thrift" => Some(9083),
            "postgresql" | "postgres" => Some(5432),
            "mysql" | "mariadb" => Some(3306),
            "hdfs" => Some(8020),
            _ => None,
        })
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
    }

    pub fn endpoint(&self, project: &Project<'_>, site: Site) -> Endpoint {
        project.deployment.endpoint(site, &self.host, self.port_or_default())
    }
}

/// Each driver's scheme, and the one that stands for its store.
const OBJECT_STORES: &[(&str, &str)] =
    &[("s3a", "s3"), ("s3n", "s3"), ("s3p", "s3"), ("abfss", "abfs"), ("wasbs", "wasb"), ("gcs", "gs")];

/// A warehouse, table directory or database file.
pub fn location(project: &Project<'_>, site: Site, written: &Value) -> Identity {
    let value = written.part(written.masked().trim().trim_end_matches('/'));
    let (scheme, rest) =
        match value.split_once(":").filter(|(scheme, rest)| rest.masked().starts_with('/') || scheme.is("file")) {
            Some((scheme, rest)) => (scheme.masked().to_lowercase(), rest),
            None => (String::new(), value.clone()),
        };
    let scheme =
        OBJECT_STORES.iter().find(|(driver, _)| *driver == scheme).map_or(scheme, |(_, store)| (*store).to_owned());
    let is_local = matches!(scheme.as_str(), "" | "file");
    let components =
        |path: &str| path.split('/').filter(|name| !matches!(*name, "" | ".")).map(str::to_owned).collect();
    if is_local && value.holes().eq([&Hole::Variable(REPOSITORY.into())]) {
        let below = rest.masked().trim_start_matches('/').strip_prefix(HOLE).unwrap_or(rest.masked());
        let volume = project.deployment.repository_volume(site.stack);
        return Identity::Location(Location { volume, path: components(below), local_path: None });
    }
    if value.known().is_none() {
        let spelled = if is_local {
            rest.strip_prefix("//").unwrap_or(rest)
        } else {
            Value::concat([&Value::text(&format!("{scheme}:"), value.span()), &rest], value.span())
        };
        return Identity::Open(spelled);
    }
    let rest = rest.masked();
    if is_local {
        let local = rest.strip_prefix("//").unwrap_or(rest);
        let (volume, path) = project.deployment.volume(site, local);
        return Identity::Location(Location { volume, path, local_path: Some(components(local)) });
    }
    let below = rest.strip_prefix("//").unwrap_or(rest);
    let (authority, path) = below.split_once('/').unwrap_or((below, ""));
    let volume = match scheme.as_str() {
        "hdfs" => Volume::Hdfs(Url::parse(&format!("hdfs://{authority}")).map(|url| url.endpoint(project, site))),
        _ => Volume::Bucket { scheme, name: authority.to_owned() },
    };
    Identity::Location(Location { volume, path: components(path), local_path: None })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jdbc_and_sqlalchemy_urls_come_apart_alike() {
        for text in ["jdbc:postgresql://DB.example:5432/meta?ssl=true", "postgresql+psycopg2://me:pw@db.example/meta"] {
            let url = Url::parse(text).unwrap();
            assert_eq!(
                (url.host.as_str(), url.port_or_default(), url.path.as_str()),
                ("db.example", Some(5432), "/meta")
            );
        }
    }

    #[test]
    fn a_hole_in_the_password_leaves_the_address_known() {
        assert!(Url::parse(&format!("postgresql://me:{HOLE}@db/meta")).is_some());
        assert!(Url::parse(&format!("postgresql://db:{HOLE}/meta")).is_none());
    }
}
