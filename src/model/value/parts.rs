//! The separately written pieces of a value, laid out so that slicing plain text allocates nothing.

use std::ops::Deref;
use std::sync::Arc;

use super::Hole;
use crate::source::Span;

const MAX_TRAIL: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    /// Where the part ends in the masked text.
    pub end: usize,
    /// Where it is written. Slices keep exact positions only while this is as long as the part.
    pub origin: Span,
    /// The commonest hole by far, which has no notes so that it takes no allocation.
    is_unknown: bool,
    /// `None` for plain text, which is nearly all.
    notes: Option<Arc<Notes>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Notes {
    /// The references that it came through, from the definition outwards. Only the first few are kept.
    trail: [Span; MAX_TRAIL],
    trail_length: usize,
    hole: Option<Hole>,
    /// Set when it is only a default: the variable that would replace it, or empty for an argument.
    pub default_of: Option<Arc<str>>,
}

impl Notes {
    pub fn pass_through(&mut self, reference: Span) {
        if let Some(next) = self.trail.get_mut(self.trail_length) {
            *next = reference;
            self.trail_length += 1;
        }
    }
}

impl Part {
    pub fn new(end: usize, origin: Span, hole: Option<Hole>) -> Self {
        let is_unknown = matches!(hole, Some(Hole::Unknown));
        let notes = hole.filter(|_| !is_unknown).map(|hole| Arc::new(Notes { hole: Some(hole), ..Notes::default() }));
        Self { end, origin, is_unknown, notes }
    }

    pub fn is_plain(&self) -> bool {
        self.notes.is_none() && !self.is_unknown
    }

    /// Whether it is [`Hole::Unknown`] and nothing is noted of it.
    pub fn is_blank(&self) -> bool {
        self.notes.is_none() && self.is_unknown
    }

    #[inline]
    pub fn hole(&self) -> Option<&Hole> {
        if self.is_unknown { Some(&Hole::Unknown) } else { self.notes.as_ref()?.hole.as_ref() }
    }

    pub fn trail(&self) -> &[Span] {
        self.notes.as_ref().map_or(&[], |notes| &notes.trail[..notes.trail_length])
    }

    pub fn default_of(&self) -> Option<&str> {
        self.notes.as_ref()?.default_of.as_deref()
    }

    #[inline]
    pub fn moved(&self, end: usize, origin: Span) -> Self {
        Self { end, origin, ..self.clone() }
    }

    pub fn without_hole(&self) -> Self {
        Self { is_unknown: false, ..self.with_notes(|notes| notes.hole = None) }
    }

    pub fn with_notes(&self, change: impl FnOnce(&mut Notes)) -> Self {
        let mut notes = self.notes.as_deref().cloned().unwrap_or_default();
        change(&mut notes);
        let is_empty = notes.trail_length == 0 && notes.hole.is_none() && notes.default_of.is_none();
        Self { notes: (!is_empty).then(|| Arc::new(notes)), ..*self }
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

    #[inline]
    fn deref(&self) -> &[Part] {
        match self {
            Self::One(part) => std::slice::from_ref(part),
            Self::Many(parts) => parts,
        }
    }
}
