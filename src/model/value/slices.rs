//! Cutting a value, so that each slice keeps its spans.

use std::ops::Range;

use super::parts::Parts;
use super::{Value, runs};
use crate::source::Span;

impl Value {
    /// The piece at `range`, which is narrowed to the text and to character boundaries.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let range = self.narrowed(range);
        let cut = |index: usize| {
            let (within, origin) = self.cut(index, &range);
            let cut = self.parts[index].moved(within.end - range.start, origin);
            if within.is_empty() && cut.hole().is_some() { cut.without_hole() } else { cut }
        };
        let (first, last) = self.parts_at(&range);
        let parts =
            if first == last { Parts::One(cut(first)) } else { Parts::Many((first..last + 1).map(cut).collect()) };
        Self { masked: self.masked.substr(range), parts }
    }

    /// The span of the slice at `range`, without making that slice.
    pub fn span_of(&self, range: Range<usize>) -> Span {
        let range = self.narrowed(range);
        let (first, last) = self.parts_at(&range);
        if first == last {
            return self.cut(first, &range).1;
        }
        runs((first..last + 1).map(|index| self.cut(index, &range).1)).next().unwrap_or_default()
    }

    pub(super) fn narrowed(&self, range: Range<usize>) -> Range<usize> {
        let end = self.masked.floor_char_boundary(range.end);
        self.masked.floor_char_boundary(range.start.min(end))..end
    }

    /// The first and the last part that `range` touches.
    #[inline]
    pub(super) fn parts_at(&self, range: &Range<usize>) -> (usize, usize) {
        let Parts::Many(parts) = &self.parts else { return (0, 0) };
        let first = parts.partition_point(|part| part.end <= range.start).min(parts.len() - 1);
        let further =
            if parts[first].end < range.end { parts[first..].partition_point(|part| part.end < range.end) } else { 0 };
        (first, (first + further).min(parts.len() - 1))
    }

    /// How much of `range` lies in one part, and where that is written.
    pub(super) fn cut(&self, index: usize, range: &Range<usize>) -> (Range<usize>, Span) {
        let (part, part_start) = (&self.parts[index], index.checked_sub(1).map_or(0, |at| self.parts[at].end));
        let (from, to) = (range.start.max(part_start), range.end.min(part.end));
        if part.hole().is_some() || part.origin.range().len() != part.end - part_start {
            return (from..to, part.origin);
        }
        let base = part.origin.start as usize;
        (from..to, Span::new(part.origin.file, base + from - part_start..base + to - part_start))
    }

    /// The piece that `piece`, a subslice of [`Self::masked`], covers.
    pub fn part(&self, piece: &str) -> Self {
        self.slice(self.range_of(piece))
    }

    pub fn span_of_part(&self, piece: &str) -> Span {
        self.span_of(self.range_of(piece))
    }

    fn range_of(&self, piece: &str) -> Range<usize> {
        let start = piece.as_ptr().addr().saturating_sub(self.masked.as_ptr().addr());
        start..start.saturating_add(piece.len())
    }

    pub fn trim(&self) -> Self {
        self.part(self.masked.trim())
    }

    pub fn strip_prefix(&self, prefix: &str) -> Option<Self> {
        self.masked.strip_prefix(prefix).map(|rest| self.part(rest))
    }

    pub fn strip_suffix(&self, suffix: &str) -> Option<Self> {
        self.masked.strip_suffix(suffix).map(|rest| self.part(rest))
    }

    pub fn split(&self, separator: &str) -> Vec<Self> {
        self.masked.split(separator).map(|piece| self.part(piece)).collect()
    }

    pub fn split_once(&self, separator: &str) -> Option<(Self, Self)> {
        self.masked.split_once(separator).map(|(before, after)| (self.part(before), self.part(after)))
    }
}
