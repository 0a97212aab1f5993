//! Lists the files below each root and searches them for keywords, in parallel.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use foldhash::HashSet;
use globset::GlobSet;
use ignore::{DirEntry, WalkBuilder, WalkState};

use super::{Mentions, Place, Root, Signs, SkipReason, SourceFile, Sources, decode, skip};

/// Which files of one root count. All paths and patterns start at the repository root.
#[derive(Clone, Debug, Default)]
pub struct WalkOptions {
    pub exclude: GlobSet,
    /// The files that git tracks, which count even when `.gitignore` matches them.
    pub tracked: HashSet<String>,
    pub tracked_only: bool,
    /// Files on disk that samelake itself reads or writes in this run.
    pub own_files: Vec<PathBuf>,
}

/// A smaller file with a keyword stays in memory, since it is likely to be parsed.
const MAX_KEPT_BYTES: usize = 64 << 10;

/// What one thread reads its files into.
#[derive(Default)]
struct Buffers {
    read: Vec<u8>,
    /// Whether the last read neither failed nor passed the limit.
    is_whole: bool,
    lowered: Vec<u8>,
}

enum Found {
    File(SourceFile),
    SkippedFolder(Place, SkipReason),
}

/// `options` go with the roots in order; a root that has none is scanned whole.
pub fn walk(roots: Vec<Root>, options: &[WalkOptions]) -> Sources {
    let (mut files, mut folders, everything) = (Vec::new(), Vec::new(), WalkOptions::default());
    for (index, root) in roots.iter().enumerate() {
        let walker = Walker { index, root, options: options.get(index).unwrap_or(&everything) };
        let mut found = walker.unignored();
        found.extend(walker.tracked_but_ignored(&found));
        for found in found {
            match found {
                Found::File(file) => files.push(file),
                Found::SkippedFolder(place, reason) => folders.push((place, reason)),
            }
        }
    }
    Sources::new(roots, files, folders)
}

struct Walker<'a> {
    index: usize,
    root: &'a Root,
    options: &'a WalkOptions,
}

impl Walker<'_> {
    fn unignored(&self) -> Vec<Found> {
        let (sender, receiver) = mpsc::channel();
        // Only ignore rules that are committed apply, so that the result is the same on every machine.
        let mut builder = WalkBuilder::new(&self.root.folder);
        builder.hidden(false).ignore(false).git_global(false).git_exclude(false).threads(rayon::current_num_threads());
        builder.build_parallel().run(|| {
            let (sender, mut buffer) = (sender.clone(), Buffers::default());
            Box::new(move |entry| {
                let found = match entry {
                    Ok(entry) if entry.file_name() == ".git" => return WalkState::Skip,
                    Ok(entry) => self.visit(&entry, &mut buffer),
                    Err(error) => self.unlistable(&error),
                };
                let Some(found) = found else { return WalkState::Continue };
                let next = if matches!(found, Found::File(_)) { WalkState::Continue } else { WalkState::Skip };
                sender.send(found).map_or(WalkState::Quit, |()| next)
            })
        });
        drop(sender);
        receiver.into_iter().collect()
    }

    fn tracked_but_ignored(&self, found: &[Found]) -> Vec<Found> {
        if self.options.tracked.is_empty() {
            return Vec::new();
        }
        let paths = found.iter().map(|found| match found {
            Found::File(SourceFile { place, .. }) | Found::SkippedFolder(place, _) => place.path.as_str(),
        });
        let (seen, mut buffer): (HashSet<&str>, _) = (paths.collect(), Buffers::default());
        let tracked = self.options.tracked.iter().filter_map(|path| path.strip_prefix(&self.root.prefix));
        let missed = tracked.filter(|path| !seen.contains(path)).filter_map(|path| Place::root(self.index).join(path));
        missed
            .filter(|place| {
                let mut folders = place.ancestors().skip(1).filter(|folder| !folder.path.is_empty());
                !folders.any(|folder| seen.contains(folder.path.as_str()) || self.skips_folder(&folder).is_some())
            })
            .filter_map(|place| {
                let path = self.root.folder.join(&place.path);
                let goes_through_no_link = path.canonicalize().is_ok_and(|real| real == path);
                (goes_through_no_link && path.is_file()).then(|| self.file(place, &path, &mut buffer))
            })
            .collect()
    }

    fn visit(&self, entry: &DirEntry, buffer: &mut Buffers) -> Option<Found> {
        let (place, kind) = (self.place(entry.path())?, entry.file_type()?);
        if kind.is_dir() {
            return self.skips_folder(&place).map(|reason| Found::SkippedFolder(place, reason));
        }
        let counts = !self.options.tracked_only || self.options.tracked.contains(&self.repository_path(&place));
        // Opening a pipe would block.
        counts.then(|| match kind.is_file() || kind.is_symlink() && self.leads_to_own_file(entry.path()) {
            true => self.file(place, entry.path(), buffer),
            false => Found::SkippedFolder(place, SkipReason::NotAFile),
        })
    }

    /// Environments often share one settings file through links.
    fn leads_to_own_file(&self, link: &Path) -> bool {
        link.canonicalize().is_ok_and(|target| {
            let below = target.strip_prefix(&self.root.folder);
            target.is_file() && below.is_ok_and(|below| below.iter().all(|name| name != ".git"))
        })
    }

    fn unlistable(&self, error: &ignore::Error) -> Option<Found> {
        match error {
            ignore::Error::WithDepth { err, .. } => self.unlistable(err),
            ignore::Error::WithPath { path, .. } if path.is_dir() => {
                Some(Found::SkippedFolder(self.place(path)?, SkipReason::Unreadable))
            }
            _ => None,
        }
    }

    fn file(&self, place: Place, path: &Path, buffer: &mut Buffers) -> Found {
        let own = || self.options.own_files.iter().any(|own| own == path).then_some(SkipReason::Own);
        let skipped = self.excluded(&place).or_else(|| skip::file(place.name())).or_else(own);
        let mut file = SourceFile::new(place, Signs::NONE, skipped);
        if file.is_searched() {
            Signs { mentions: file.mentions, may_name_catalog: file.may_name_catalog } =
                search(file.place.name(), path, buffer);
            if file.mentions != Mentions::Nothing && (1..MAX_KEPT_BYTES).contains(&buffer.read.len()) && buffer.is_whole
            {
                file.keep(&buffer.read);
            }
        }
        file.odd_path = file.place.path.contains(char::REPLACEMENT_CHARACTER).then(|| path.into());
        Found::File(file)
    }

    fn place(&self, path: &Path) -> Option<Place> {
        // Every path starts with the root's own text, and comparing by components would cost more than the search.
        let below = path.as_os_str().as_encoded_bytes().get(self.root.folder.as_os_str().len()..)?;
        let below = String::from_utf8_lossy(below);
        let path = Some(below.trim_start_matches(std::path::MAIN_SEPARATOR)).filter(|path| !path.is_empty())?;
        Some(Place { root: self.index, path: path.replace(std::path::MAIN_SEPARATOR, "/") })
    }

    fn repository_path(&self, place: &Place) -> String {
        format!("{}{}", self.root.prefix, place.path)
    }

    fn skips_folder(&self, place: &Place) -> Option<SkipReason> {
        self.excluded(place).or_else(|| skip::folder(&place.path))
    }

    fn excluded(&self, place: &Place) -> Option<SkipReason> {
        let exclude = &self.options.exclude;
        (!exclude.is_empty() && exclude.is_match(self.repository_path(place))).then_some(SkipReason::Excluded)
    }
}

fn search(name: &str, path: &Path, Buffers { read, lowered, is_whole }: &mut Buffers) -> Signs {
    // A file that cannot be opened may declare anything, and the attempt to parse it will report why.
    let unopened = Signs { mentions: Mentions::Lakehouse, may_name_catalog: true };
    let opened = decode::read_capped(path, read);
    *is_whole = opened.is_ok() && read.len() <= decode::MAX_FILE_BYTES;
    let Ok(file) = opened else { return unopened };
    let signs = Signs::of(name, read, lowered);
    // It will not be parsed, but a keyword anywhere in it is worth the warning.
    if !*is_whole && signs.mentions != Mentions::Lakehouse && has_keyword_further_on(file, read) {
        unopened
    } else {
        signs
    }
}

/// `buffer` holds what was read last.
fn has_keyword_further_on(file: File, buffer: &mut Vec<u8>) -> bool {
    const OVERLAP_BYTES: usize = 64;
    const CHUNK_BYTES: u64 = 1 << 20;
    loop {
        buffer.drain(..buffer.len().saturating_sub(OVERLAP_BYTES));
        if !matches!((&file).take(CHUNK_BYTES).read_to_end(buffer), Ok(1..)) {
            return false;
        }
        if Mentions::of(buffer) == Mentions::Lakehouse {
            return true;
        }
    }
}
