//! Storage paths after a deployment has resolved them.

use std::fmt;

use super::{Endpoint, Verdict};

/// The storage that a path is on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Volume {
    /// An object store's bucket or container; `scheme` is one spelling for all of that store's drivers.
    Bucket { scheme: String, name: String },
    /// HDFS; no name node means the cluster's default.
    Hdfs(Option<Endpoint>),
    /// A named volume, or the repository itself, which containers share by mounting it.
    Shared(String),
    /// The file system of one container, by its name.
    Private(String),
    /// A local file system that the files do not tie to a container.
    Local,
    /// Below a working directory that is not known.
    Relative,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    pub volume: Volume,
    /// The components below the volume's top.
    pub path: Vec<String>,
    /// For a local path, its components as the client wrote them.
    pub local_path: Option<Vec<String>>,
}

impl Location {
    pub fn join<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut joined = self.clone();
        for name in names {
            joined.path.push(name.to_owned());
            joined.local_path.iter_mut().for_each(|path| path.push(name.to_owned()));
        }
        joined
    }

    pub fn compare(&self, other: &Self) -> Verdict {
        use Volume::{Bucket, Hdfs, Local, Private, Relative, Shared};
        let paths = Verdict::of(self.path == other.path);
        match (&self.volume, &other.volume) {
            (Hdfs(Some(ours)), Hdfs(Some(theirs))) => ours.compare(theirs).min(paths),
            (ours, theirs) if ours == theirs && *ours != Relative => paths,
            (Bucket { .. }, _) | (_, Bucket { .. }) => Verdict::Different,
            // A path without a scheme goes to fs.defaultFS, which may be that HDFS.
            (Hdfs(_), _) | (_, Hdfs(_)) => Verdict::Unknown.min(Verdict::of(self.as_written() == other.as_written())),
            (Shared(_) | Private(_), Shared(_) | Private(_)) => Verdict::Different,
            (Relative, Relative) if paths == Verdict::Same => Verdict::Same,
            (Relative, _) | (_, Relative) => {
                let end_alike =
                    self.path.iter().rev().zip(other.path.iter().rev()).all(|(a, b)| a == b || a == ".." || b == "..");
                Verdict::Unknown.min(Verdict::of(end_alike))
            }
            (Local, _) | (_, Local) => {
                let may_be_mounted = self.local_path.as_deref().is_some_and(|path| path.ends_with(&other.path))
                    || other.local_path.as_deref().is_some_and(|path| path.ends_with(&self.path));
                if self.as_written() == other.as_written() {
                    Verdict::Same
                } else {
                    Verdict::Unknown.min(Verdict::of(may_be_mounted))
                }
            }
        }
    }

    /// The path as its client sees it.
    pub fn as_written(&self) -> &[String] {
        self.local_path.as_deref().unwrap_or(&self.path)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.as_written().join("/");
        match &self.volume {
            Volume::Bucket { scheme, name } => write!(formatter, "{scheme}://{name}/{path}"),
            Volume::Hdfs(Some(name_node)) => write!(formatter, "hdfs://{name_node}/{path}"),
            Volume::Hdfs(None) => write!(formatter, "hdfs:///{path}"),
            Volume::Private(container) => write!(formatter, "/{path} inside {container}"),
            Volume::Shared(_) | Volume::Local => write!(formatter, "/{path}"),
            Volume::Relative => write!(formatter, "./{path}"),
        }
    }
}
