//! Lists the files below each root and searches them for keywords, in parallel.

use std::path::Path;
use std::sync::mpsc;

use globset::GlobSet;
use ignore::{DirEntry, WalkBuilder, WalkState};

use super::{Mentions, Place, Root, SkipReason, SourceFile, Sources, decode, skip};

#[derive(Clone, Debug, Default)]
pub struct WalkOptions {
    /// Matched against paths from the repository root.
    pub exclude: GlobSet,
}

enum Found {
    File(SourceFile),
    SkippedFolder(Place, SkipReason),
}

pub fn walk(roots: Vec<Root>, options: &WalkOptions) -> Sources {
    let (sender, receiver) = mpsc::channel();
    for (index, root) in roots.iter().enumerate() {
        // Only ignore rules that are committed apply, so that the result is the same on every machine.
        let mut builder = WalkBuilder::new(&root.folder);
        builder.hidden(false).ignore(false).git_global(false).git_exclude(false).threads(rayon::current_num_threads());
        builder.build_parallel().run(|| {
            let (sender, mut buffer) = (sender.clone(), Vec::new());
            Box::new(move |entry| {
                let Ok(entry) = entry else { return WalkState::Continue };
                if entry.file_name() == ".git" {
                    return WalkState::Skip;
                }
                let Some(found) = visit(&entry, index, root, options, &mut buffer) else { return WalkState::Continue };
                let next = if matches!(found, Found::File(_)) { WalkState::Continue } else { WalkState::Skip };
                sender.send(found).map_or(WalkState::Quit, |()| next)
            })
        });
    }
    drop(sender);
    let (mut files, mut folders) = (Vec::new(), Vec::new());
    for found in receiver {
        match found {
            Found::File(file) => files.push(file),
            Found::SkippedFolder(place, reason) => folders.push((place, reason)),
        }
    }
    Sources::new(roots, files, folders)
}

fn visit(entry: &DirEntry, index: usize, root: &Root, options: &WalkOptions, buffer: &mut Vec<u8>) -> Option<Found> {
    let path = entry.path().strip_prefix(&root.folder).ok()?.to_str().filter(|path| !path.is_empty())?;
    let place = Place { root: index, path: path.replace(std::path::MAIN_SEPARATOR, "/") };
    let is_excluded = !options.exclude.is_empty() && options.exclude.is_match(format!("{}{}", root.prefix, place.path));
    let excluded = is_excluded.then_some(SkipReason::Excluded);
    let kind = entry.file_type()?;
    if kind.is_dir() {
        return excluded.or_else(|| skip::folder(&place.path)).map(|reason| Found::SkippedFolder(place, reason));
    }
    // Links may lead out of the root, and opening a pipe would block.
    if !kind.is_file() {
        return None;
    }
    let skipped = excluded.or_else(|| skip::file(place.name()));
    let mentions =
        if skipped.is_some() || skip::is_data(place.name()) { Mentions::Nothing } else { search(entry.path(), buffer) };
    Some(Found::File(SourceFile::new(place, mentions, skipped)))
}

fn search(path: &Path, buffer: &mut Vec<u8>) -> Mentions {
    // A file that cannot be opened may declare anything, and the attempt to parse it will report why.
    decode::read_capped(path, buffer).map_or(Mentions::Lakehouse, |()| Mentions::of(buffer))
}
