//! Paths below a scanned root.

/// A file or folder below one scanned root. A place cannot name anything outside its root.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// Index into [`super::Sources::roots`].
    pub root: usize,
    /// Forward slashes, no `.` or `..`; empty for the root itself.
    pub path: String,
}

impl Place {
    pub fn root(root: usize) -> Self {
        Self { root, path: String::new() }
    }

    /// Follows a relative path from this folder. Absolute paths and paths that leave the root lead nowhere.
    pub fn join(&self, relative: &str) -> Option<Self> {
        if relative.starts_with(['/', '~']) {
            return None;
        }
        let mut path = String::with_capacity(self.path.len() + 1 + relative.len());
        path.push_str(&self.path);
        for part in relative.split(['/', '\\']) {
            match part {
                "" | "." => {}
                ".." if path.is_empty() => return None,
                ".." => path.truncate(path.rfind('/').unwrap_or(0)),
                name => path.extend([if path.is_empty() { "" } else { "/" }, name]),
            }
        }
        Some(Self { root: self.root, path })
    }

    /// The folder that holds this place; the root is its own folder.
    pub fn folder(&self) -> Self {
        Self { root: self.root, path: split_last(&self.path).0.to_owned() }
    }

    /// This place, then each folder above it up to the root.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), |place| (!place.path.is_empty()).then(|| place.folder()))
    }

    /// The paths of the folders that hold this place, nearest first.
    pub fn folders_above(&self) -> impl Iterator<Item = &str> {
        std::iter::successors(Some(split_last(&self.path).0), |path| (!path.is_empty()).then(|| split_last(path).0))
    }

    pub fn name(&self) -> &str {
        split_last(&self.path).1
    }

    pub fn components(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.path.split('/').filter(|part| !part.is_empty())
    }

    /// The path from `folder` down to this place; empty when they are equal.
    pub fn below(&self, folder: &Self) -> Option<&str> {
        let rest = self.path.strip_prefix(&folder.path).filter(|_| self.root == folder.root)?;
        if folder.path.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
    }

    /// How many leading components two places share.
    pub fn shared_depth(&self, other: &Self) -> usize {
        self.components().zip(other.components()).take_while(|(ours, theirs)| ours == theirs).count()
    }
}

/// A path's folder and its last name.
fn split_last(path: &str) -> (&str, &str) {
    memchr::memrchr(b'/', path.as_bytes()).map_or(("", path), |slash| (&path[..slash], &path[slash + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_cannot_leave_its_root() {
        let folder = Place { root: 0, path: "a/b".into() };
        assert_eq!(folder.join("../c/./d").unwrap().path, "a/c/d");
        assert_eq!(folder.join("../../../etc"), None);
        assert_eq!(folder.join("/etc"), None);
    }

    #[test]
    fn below_respects_component_boundaries() {
        let file = Place { root: 0, path: "ab/c".into() };
        assert_eq!(file.below(&Place { root: 0, path: "a".into() }), None);
        assert_eq!(file.below(&Place { root: 0, path: "ab".into() }), Some("c"));
        assert_eq!(file.below(&Place::root(0)), Some("ab/c"));
    }
}
