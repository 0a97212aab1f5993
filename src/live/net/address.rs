//! Hosts and ports, and the user's `--resolve` rules.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use url::{Host, Url};

use crate::live::failure::{Answer, Cause, Failure};

/// Metadata services outside the link-local ranges: AWS over IPv6, and Alibaba Cloud.
const METADATA_ADDRESSES: [IpAddr; 3] = [
    IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254)),
    IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x23)),
    IpAddr::V4(Ipv4Addr::new(100, 100, 100, 200)),
];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    /// Normalised, so `0x7f.1` is 127.0.0.1.
    pub host: Host,
    pub port: u16,
}

impl Address {
    /// Reads `host` or `host:port`.
    pub fn parse(text: &str, default_port: u16) -> Answer<Self> {
        let (host, port) = host_and_port(text.trim())
            .ok_or_else(|| Failure::new(Cause::Setting, "its address has no valid host and port"))?;
        Ok(Self { host, port: port.unwrap_or(default_port) })
    }

    pub fn of(url: &Url) -> Answer<Self> {
        match (url.scheme(), url.host(), url.port_or_known_default()) {
            ("http" | "https", Some(host), Some(port)) => Ok(Self { host: host.to_owned(), port }),
            (scheme, ..) => Err(Failure::new(Cause::Setting, format!("a `{scheme}:` address is not HTTP"))),
        }
    }

    pub fn loopback(port: u16) -> Self {
        Self { host: Host::Ipv4(Ipv4Addr::LOCALHOST), port }
    }

    /// The host with no brackets.
    pub fn name(&self) -> String {
        self.ip().map_or_else(|| self.host.to_string(), |ip| ip.to_string())
    }

    pub fn ip(&self) -> Option<IpAddr> {
        match self.host {
            Host::Domain(_) => None,
            Host::Ipv4(ip) => Some(ip.into()),
            Host::Ipv6(ip) => Some(IpAddr::from(ip).to_canonical()),
        }
    }

    pub fn is_loopback(&self) -> bool {
        self.ip().map_or_else(|| self.name() == "localhost", |ip| ip.is_loopback() || ip.is_unspecified())
    }

    pub fn is_instance_metadata(&self) -> bool {
        let is_named = || matches!(self.name().trim_end_matches('.'), "metadata.google.internal" | "metadata.goog");
        self.ip().map_or_else(is_named, is_instance_metadata)
    }
}

pub fn is_instance_metadata(ip: IpAddr) -> bool {
    let is_link_local = match ip.to_canonical() {
        IpAddr::V4(ip) => ip.is_link_local(),
        IpAddr::V6(ip) => ip.is_unicast_link_local(),
    };
    is_link_local || METADATA_ADDRESSES.contains(&ip.to_canonical())
}

fn host_and_port(text: &str) -> Option<(Host, Option<u16>)> {
    let (host, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
        Some((host, port)) => (host, Some(port.parse().ok()?)),
        None => (text, None),
    };
    Some((Host::parse(host).ok()?, port))
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.host, self.port)
    }
}

/// Where something that the files name is to be found from this machine.
#[derive(Clone, Debug)]
pub enum Reroute {
    Address { from: (Host, Option<u16>), to: (Host, Option<u16>) },
    Folder { from: PathBuf, to: PathBuf },
}

impl Reroute {
    pub fn address(&self, written: &Address) -> Option<Address> {
        let Self::Address { from: (host, port), to } = self else { return None };
        (*host == written.host && port.is_none_or(|port| port == written.port))
            .then(|| Address { host: to.0.clone(), port: to.1.unwrap_or(written.port) })
    }

    pub fn path(&self, written: &Path) -> Option<PathBuf> {
        let Self::Folder { from, to } = self else { return None };
        Some(to.components().chain(written.strip_prefix(from).ok()?.components()).collect())
    }
}

impl FromStr for Reroute {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "expected HOST[:PORT]=HOST[:PORT], or /FOLDER=FOLDER";
        let (from, to) = text.split_once('=').ok_or(FORM)?;
        if from.starts_with('/') {
            return Ok(Self::Folder { from: from.into(), to: to.into() });
        }
        Ok(Self::Address { from: host_and_port(from).ok_or(FORM)?, to: host_and_port(to).ok_or(FORM)? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reroute_without_ports_keeps_the_port() {
        let moved = |rule: &str, address: &str| {
            rule.parse::<Reroute>().unwrap().address(&Address::parse(address, 80).unwrap()).map(|to| to.to_string())
        };
        assert_eq!(moved("rest=localhost", "REST:8181").as_deref(), Some("localhost:8181"));
        assert_eq!(moved("rest:8181=[::1]:9", "rest:8181").as_deref(), Some("[::1]:9"));
        assert_eq!(moved("rest:8181=localhost:9", "rest:8182"), None);
        assert!("rest".parse::<Reroute>().is_err() && "http://rest=localhost".parse::<Reroute>().is_err());
    }

    #[test]
    fn a_folder_is_rerouted_by_whole_components() {
        let rule: Reroute = "/data=/mnt/lake".parse().unwrap();
        assert_eq!(rule.path(Path::new("/data/db/t")), Some("/mnt/lake/db/t".into()));
        assert_eq!(rule.path(Path::new("/database")), None);
    }
}
