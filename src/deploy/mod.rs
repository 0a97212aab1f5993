//! Compose projects, Kubernetes manifests and images become stacks of processes.

use crate::config::Config;
use crate::eval::Document;
use crate::model::{Content, Endpoint, Host, Problem, Process, ProcessId, Server, Site, Stack, StackId, Volume};
use crate::source::{FileId, Sources};

#[derive(Debug, Default)]
pub struct Deployment {
    pub stacks: Vec<Stack>,
    pub processes: Vec<Process>,
    pub servers: Vec<Server>,
    pub manifests: Vec<Manifest>,
    /// Descriptions of a deployment that could not be read.
    pub problems: Vec<Problem>,
}

/// Settings inside a deployment's own description, as they are after overlays, values and templates are applied:
/// a custom resource, a chart's values, a ConfigMap that nothing visibly mounts.
#[derive(Debug)]
pub struct Manifest {
    /// The process that stands for whatever runs it, and gives it its namespace.
    pub process: ProcessId,
    pub document: Document,
}

/// A repository file inside a process's file system.
#[derive(Clone, Debug)]
pub struct Placement {
    pub process: ProcessId,
    pub path: String,
}

impl Deployment {
    pub fn discover(_sources: &Sources, _config: &Config) -> Self {
        Self::default()
    }

    pub fn stack(&self, id: StackId) -> &Stack {
        &self.stacks[id.0]
    }

    pub fn process(&self, id: ProcessId) -> &Process {
        &self.processes[id.0]
    }

    /// Whether the file was read as a description of the deployment, so that it needs no evaluation of its own.
    pub fn describes(&self, _file: FileId) -> bool {
        false
    }

    /// The stacks that a file belongs to; never empty.
    pub fn stacks_of(&self, _sources: &Sources, _file: FileId) -> Vec<StackId> {
        Vec::new()
    }

    /// Every process that has the file through a mount or a copy, with its path there.
    pub fn placements(&self, _sources: &Sources, _file: FileId) -> Vec<Placement> {
        Vec::new()
    }

    /// What a process finds at a path, which may be relative to its working folder.
    pub fn content_at(&self, _sources: &Sources, _process: ProcessId, _path: &str) -> Option<Content> {
        None
    }

    /// The process that `docker exec NAME` or `kubectl exec NAME` means.
    pub fn process_named(&self, _stack: StackId, _name: &str) -> Option<ProcessId> {
        None
    }

    /// Where `host:port` leads for a client at `site`.
    pub fn endpoint(&self, _site: Site, host: &str, port: Option<u16>) -> Endpoint {
        Endpoint { host: Host::Named(host.to_ascii_lowercase()), port }
    }

    /// Why a client in a container certainly cannot connect to `host:port`, as a clause; `None` if it may.
    pub fn unreachable(&self, _site: Site, _host: &str, _port: Option<u16>) -> Option<Unreachable> {
        None
    }

    /// The recognised server at an endpoint that was resolved in `stack`.
    pub fn server_at(&self, _stack: StackId, _endpoint: &Endpoint) -> Option<&Server> {
        None
    }

    /// The port on the host's loopback address that leads to an endpoint.
    pub fn published_port(&self, _endpoint: &Endpoint) -> Option<u16> {
        None
    }

    /// The storage behind a local path for a client at `site`, and the path's components on it.
    pub fn volume(&self, _site: Site, path: &str) -> (Volume, Vec<String>) {
        (Volume::Local, path.split('/').filter(|name| !name.is_empty()).map(str::to_owned).collect())
    }
}

#[derive(Clone, Debug)]
pub struct Unreachable {
    /// A clause, such as "9000 is the port that `minio` publishes on the host; inside the network it listens on 9009".
    pub cause: String,
    /// The `host:port` that would work, when there is one.
    pub instead: Option<String>,
    /// The line of the deployment that shows it.
    pub span: crate::source::Span,
}
