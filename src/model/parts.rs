//! The separately written pieces of a value, laid out so that slicing plain text allocates nothing.

use std::ops::Deref;
use std::sync::Arc;

use super::Hole;
use crate::source::Span;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    /// Where the part ends in the masked text.
    pub end: usize,
    /// Where it is written. Slices keep exact positions only while this is as long as the part.
    pub origin: Span,
    /// `None` for plain text, which is nearly all.
    notes: Option<Arc<Notes>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Notes {
    /// The references that it came through, from the definition outwards.
    pub trail: Vec<Span>,
    pub hole: Option<Hole>,
    /// Set when it is only a default: the variable that would replace it, or empty for an argument.
    pub default_of: Option<Arc<str>>,
}

impl Part {
    pub fn new(end: usize, origin: Span, hole: Option<Hole>) -> Self {
        Self { end, origin, notes: hole.map(|hole| Arc::new(Notes { hole: Some(hole), ..Notes::default() })) }
    }

    pub fn is_plain(&self) -> bool {
        self.notes.is_none()
    }

    pub fn hole(&self) -> Option<&Hole> {
        self.notes.as_ref()?.hole.as_ref()
    }

    pub fn trail(&self) -> &[Span] {
        self.notes.as_ref().map_or(&[], |notes| &notes.trail)
    }

    pub fn default_of(&self) -> Option<&str> {
        self.notes.as_ref()?.default_of.as_deref()
    }

    pub fn moved(&self, end: usize, origin: Span) -> Self {
        Self { end, origin, notes: self.notes.clone() }
    }

    pub fn with_notes(&self, change: impl FnOnce(&mut Notes)) -> Self {
        let mut notes = self.notes.as_deref().cloned().unwrap_or_default();
        change(&mut notes);
        Self { notes: (notes != Notes::default()).then(|| Arc::new(notes)), ..*self }
    }
}

/// Never empty, and `Many` has two or more.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Parts {
    One(Part),
    Many(Arc<[Part]>),
}

impl Parts {
    /// `None` when there are none.
    pub fn of(parts: impl IntoIterator<Item = Part, IntoIter: ExactSizeIterator>) -> Option<Self> {
        let mut parts = parts.into_iter();
        if parts.len() > 1 { Some(Self::Many(parts.collect())) } else { parts.next().map(Self::One) }
    }
}

impl Deref for Parts {
    type Target = [Part];

    fn deref(&self) -> &[Part] {
        match self {
            Self::One(part) => std::slice::from_ref(part),
            Self::Many(parts) => parts,
        }
    }
}
