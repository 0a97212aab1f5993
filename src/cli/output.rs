//! Standard output, standard error and output files.

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use super::Error;
use crate::report::Style;

const MIN_WIDTH: usize = 40;

pub fn style(stream: &impl IsTerminal) -> Style {
    if !stream.is_terminal() {
        return Style::PLAIN;
    }
    let variable = |name| std::env::var_os(name).unwrap_or_default();
    let columns = terminal_size::terminal_size().map_or(usize::MAX, |(width, _)| width.0.into());
    Style {
        colour: variable("NO_COLOR").is_empty() && variable("TERM") != "dumb",
        width: columns.clamp(MIN_WIDTH, Style::PLAIN.width),
    }
}

/// A reader that has gone away, as `head` does, is no failure: the exit status still tells the result.
pub fn print(text: &str) -> Result<(), Error> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

pub fn complain(text: &str) {
    // There is nowhere left to report a failure to.
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Replaces a file whole or not at all.
pub fn write_file(path: &Path, text: &str) -> Result<(), Error> {
    replace(path, text).map_err(|error| Error::cannot("write", path, error.kind()))
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // Renaming over a device or a pipe would remove it.
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fs::write(path, text);
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    // Not `tempfile_in`, whose files only their owner can read.
    let create = |path: &Path| fs::File::create_new(path);
    let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create)?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|failed| failed.error)
}
