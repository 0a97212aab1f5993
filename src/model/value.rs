//! Text that remembers where each piece of it was written, and that may have holes.
//!
//! Every parser takes a [`Value`] and returns slices of it. That is how spans survive SQL inside Python inside a
//! notebook, and how a placeholder stays a hole however often the text around it is parsed again.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use arcstr::{ArcStr, Substr};

use super::parts::{Notes, Part, Parts};
use super::{Conditions, secret};
use crate::source::{FileId, MAX_FILE_BYTES, Sources, Span};

/// Stands for a hole in [`Value::masked`]. Parsers treat it as a letter.
pub const HOLE: char = '\u{E000}';
const HOLE_TEXT: ArcStr = arcstr::literal!("\u{E000}");

/// The variable that stands for the scanned root's own path, in `__file__` or `$0`.
pub const REPOSITORY: &str = "REPOSITORY";

/// More combinations of choices than this are left as holes.
const MAX_ALTERNATIVES: usize = 8;
/// Text that would be put together from more bytes or pieces than this is [`Hole::TooLong`].
const MAX_BYTES: usize = 2 * MAX_FILE_BYTES;
const MAX_PIECES: usize = 500_000;

/// A piece of a value that the files do not give.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Hole {
    /// A named variable that nothing visible sets. Within one deployment it equals itself.
    Variable(Arc<str>),
    /// Encrypted, or held by a secret store.
    Encrypted,
    /// Past the limit on the length of text. So is any text that it becomes part of.
    TooLong,
    /// Anything else that cannot be worked out.
    Unknown,
    /// One of `options`, by the branch that is taken at `condition`.
    Choice { condition: Span, options: Arc<[Value]> },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    masked: Substr,
    parts: Parts,
}

impl Value {
    /// A whole file; empty when it cannot be read.
    pub fn of_file(sources: &Sources, file: FileId) -> Self {
        let text = sources.contents(file).map(|contents| contents.text.clone()).unwrap_or_default();
        let whole = Span::new(file, 0..text.len());
        Self::single(text.into(), whole, None)
    }

    /// The file that this is, if it is one just as [`Self::of_file`] gave it.
    pub fn as_whole_file(&self, sources: &Sources) -> Option<FileId> {
        let file = self.span().file;
        let is_plain = matches!(&self.parts, Parts::One(part) if part.is_plain());
        (is_plain && !self.is_empty() && std::ptr::eq(self.masked(), sources.text(file))).then_some(file)
    }

    /// Known text that is written at `origin`, or follows from what is written there (a default, an escape).
    pub fn text(text: &str, origin: Span) -> Self {
        // A notebook has these escapes on nearly every line.
        let text = match text {
            "\n" => arcstr::literal!("\n"),
            "\"" => arcstr::literal!("\""),
            text => text.into(),
        };
        Self::single(text.into(), origin, None)
    }

    pub fn hole(hole: Hole, origin: Span) -> Self {
        Self::single(HOLE_TEXT.into(), origin, Some(hole))
    }

    pub fn unknown(origin: Span) -> Self {
        Self::hole(Hole::Unknown, origin)
    }

    pub fn variable(name: &str, origin: Span) -> Self {
        Self::hole(Hole::Variable(name.into()), origin)
    }

    /// One option for each branch at `condition`. Equal known options are no choice.
    pub fn choice(condition: Span, options: Vec<Self>) -> Self {
        match options.as_slice() {
            [] => Self::unknown(condition),
            [first, rest @ ..] if rest.iter().all(|other| other.is_same_as(first)) => first.clone(),
            [first, ..] => {
                let origin = first.span();
                Self::hole(Hole::Choice { condition, options: options.into() }, origin)
            }
        }
    }

    /// The pieces one after another; empty text at `origin` when there are none.
    pub fn concat<'a>(pieces: impl IntoIterator<Item = &'a Self>, origin: Span) -> Self {
        let mut pieces = pieces.into_iter().filter(|piece| !piece.is_empty()).peekable();
        let Some(first) = pieces.next() else { return Self::text("", origin) };
        if pieces.peek().is_none() && !first.is_too_long() {
            return first.clone();
        }
        let mut joined = Joined::with_capacity(first.masked.len());
        let is_whole = std::iter::once(first).chain(pieces).all(|piece| joined.add(piece, 0..piece.masked.len()));
        joined.finish(is_whole, origin)
    }

    fn single(masked: Substr, origin: Span, hole: Option<Hole>) -> Self {
        Self { parts: Parts::One(Part::new(masked.len(), origin, hole)), masked }
    }

    /// The text with [`HOLE`] in place of each hole. All ranges of a value index into this.
    #[inline]
    pub fn masked(&self) -> &str {
        &self.masked
    }

    /// The text, if it has no hole.
    pub fn known(&self) -> Option<&str> {
        self.holes().next().is_none().then_some(self.masked())
    }

    pub fn holes(&self) -> impl Iterator<Item = &Hole> {
        self.parts.iter().filter_map(Part::hole)
    }

    /// Whether it is just as [`Self::unknown`] made it.
    pub fn is_blank(&self) -> bool {
        matches!(&self.parts, Parts::One(part) if part.is_blank())
    }

    pub fn is_too_long(&self) -> bool {
        self.parts.first().is_some_and(|part| matches!(part.hole(), Some(Hole::TooLong)))
    }

    /// How many separately written pieces it has, which is what copying it costs.
    pub fn piece_count(&self) -> usize {
        self.parts.len()
    }

    /// The name of its first hole that has one.
    pub fn first_variable(&self) -> Option<&str> {
        self.holes().find_map(|hole| if let Hole::Variable(name) = hole { Some(&**name) } else { None })
    }

    pub fn is_empty(&self) -> bool {
        self.masked.is_empty()
    }

    /// Whether this is exactly `text`, in any ASCII case.
    pub fn is(&self, text: &str) -> bool {
        self.masked.eq_ignore_ascii_case(text)
    }

    /// Whether two values must be equal within one deployment: the same text around the same variables.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.masked == other.masked
            && self.holes().eq(other.holes())
            && self.holes().all(|hole| matches!(hole, Hole::Variable(_) | Hole::Choice { .. }))
    }

    /// Whether some of the text is the default of a variable that a deployment outside the files may set.
    pub fn rests_on_fallback(&self) -> bool {
        self.parts.iter().any(|part| part.default_of().is_some())
    }

    /// The variables whose defaults it rests on.
    pub fn defaulted_variables(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(Part::default_of).filter(|name| !name.is_empty())
    }

    /// Marks this value as the default of an argument whose real value is not visible.
    pub fn as_fallback(&self) -> Self {
        self.as_default_of("")
    }

    /// Marks this value as the default of a variable whose real value is not visible.
    pub fn as_default_of(&self, variable: &str) -> Self {
        let variable: Arc<str> = variable.into();
        self.with_notes(|Notes { default_of, .. }| {
            *default_of = default_of.take().filter(|name| !name.is_empty()).or_else(|| Some(variable.clone()));
        })
    }

    /// Records that this value was substituted for the reference at `reference`.
    pub fn through(&self, reference: Span) -> Self {
        self.with_notes(|notes| notes.pass_through(reference))
    }

    fn with_notes(&self, change: impl Fn(&mut Notes)) -> Self {
        let parts = Parts::of(self.parts.iter().map(|part| part.with_notes(&change)));
        Self { masked: self.masked.clone(), parts: parts.unwrap_or_else(|| self.parts.clone()) }
    }

    /// Where the value starts to be written: its first run of adjacent pieces.
    pub fn span(&self) -> Span {
        match &self.parts {
            Parts::One(part) => part.origin,
            Parts::Many(_) => self.runs().next().unwrap_or_default(),
        }
    }

    /// Everywhere that a piece of it is written, adjacent pieces joined.
    pub fn origins(&self) -> Vec<Span> {
        self.runs().collect()
    }

    fn runs(&self) -> impl Iterator<Item = Span> {
        runs(self.parts.iter().map(|part| part.origin))
    }

    /// The references that its pieces came through, from their definitions outwards.
    pub fn trail(&self) -> Vec<Span> {
        let mut trail: Vec<Span> = self.parts.iter().flat_map(Part::trail).copied().collect();
        trail.dedup();
        trail
    }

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

    fn narrowed(&self, range: Range<usize>) -> Range<usize> {
        let end = self.masked.floor_char_boundary(range.end);
        self.masked.floor_char_boundary(range.start.min(end))..end
    }

    /// The first and the last part that `range` touches.
    #[inline]
    fn parts_at(&self, range: &Range<usize>) -> (usize, usize) {
        let Parts::Many(parts) = &self.parts else { return (0, 0) };
        let first = parts.partition_point(|part| part.end <= range.start).min(parts.len() - 1);
        let further =
            if parts[first].end < range.end { parts[first..].partition_point(|part| part.end < range.end) } else { 0 };
        (first, (first + further).min(parts.len() - 1))
    }

    /// How much of `range` lies in one part, and where that is written.
    fn cut(&self, index: usize, range: &Range<usize>) -> (Range<usize>, Span) {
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

    /// Puts each replacement in place of its range. The ranges are in order and do not overlap.
    pub fn splice(&self, replacements: impl IntoIterator<Item = (Range<usize>, Self)>) -> Self {
        let (mut replacements, mut done) = (replacements.into_iter().peekable(), 0);
        if replacements.peek().is_none() {
            return self.clone();
        }
        let mut joined = Joined::with_capacity(self.masked.len());
        let is_whole = replacements.all(|(range, replacement)| {
            joined.add(self, std::mem::replace(&mut done, range.end)..range.start)
                && joined.add(&replacement, 0..replacement.masked.len())
        }) && joined.add(self, done..self.masked.len());
        joined.finish(is_whole, self.span())
    }

    pub fn replace(&self, old: &str, new: &str) -> Self {
        self.splice(
            self.masked
                .match_indices(old)
                .map(|(start, found)| (start..start + found.len(), Self::text(new, self.part(found).span()))),
        )
    }

    pub fn to_lowercase(&self) -> Self {
        Self { masked: self.masked.to_ascii_lowercase().into(), parts: self.parts.clone() }
    }

    pub fn to_uppercase(&self) -> Self {
        Self { masked: self.masked.to_ascii_uppercase().into(), parts: self.parts.clone() }
    }

    /// Replaces the holes that `fill` has a value for.
    pub fn fill(&self, fill: impl Fn(&Hole) -> Option<Self>) -> Self {
        self.splice(self.parts.iter().filter_map(|part| {
            let filled = fill(part.hole()?)?;
            Some((part.end - HOLE.len_utf8()..part.end, filled.through(part.origin)))
        }))
    }

    /// The first choice in this value: where it is made, and among how many options.
    pub fn first_choice(&self) -> Option<(Span, usize)> {
        self.holes().find_map(|hole| match hole {
            Hole::Choice { condition, options } => Some((*condition, options.len())),
            _ => None,
        })
    }

    /// This value with every choice made that `taken` decides.
    pub fn under(&self, taken: &Conditions) -> Self {
        self.fill(|hole| match hole {
            Hole::Choice { condition, options } => Some(options.get(taken.branch_at(*condition)?)?.under(taken)),
            _ => None,
        })
    }

    /// Each way to make the choices in `values` that is still open under `taken`.
    pub fn ways_to_choose(values: &[&Self], taken: &Conditions) -> Vec<Conditions> {
        let (mut open, mut decided) = (vec![taken.clone()], Vec::new());
        while let Some(way) = open.pop() {
            let choice = values.iter().filter(|value| value.first_choice().is_some());
            match choice
                .filter_map(|value| value.under(&way).first_choice())
                .find(|(at, _)| way.branch_at(*at).is_none())
            {
                Some((at, count)) if open.len() + decided.len() + count <= MAX_ALTERNATIVES => {
                    open.extend((0..count).rev().map(|branch| way.and(at, branch)));
                }
                _ => decided.push(way),
            }
        }
        decided
    }

    /// Each text that this value can be under `taken`, with the conditions that lead to it.
    pub fn alternatives(&self, taken: &Conditions) -> Vec<(Conditions, Self)> {
        Self::ways_to_choose(&[self], taken).into_iter().map(|way| (way.clone(), self.under(&way))).collect()
    }
}

/// A value that is being put together.
struct Joined {
    masked: String,
    parts: Vec<Part>,
}

impl Joined {
    fn with_capacity(bytes: usize) -> Self {
        const USUAL_BYTES: usize = 128;
        const USUAL_PARTS: usize = 8;
        Self { masked: String::with_capacity(bytes + USUAL_BYTES), parts: Vec::with_capacity(USUAL_PARTS) }
    }

    /// Adds a slice of `value`; false if that would pass a limit.
    fn add(&mut self, value: &Value, range: Range<usize>) -> bool {
        let range = value.narrowed(range);
        if range.is_empty() {
            return true;
        }
        let (first, last) = value.parts_at(&range);
        if self.masked.len() + range.len() > MAX_BYTES
            || self.parts.len() + last - first >= MAX_PIECES
            || value.is_too_long()
        {
            return false;
        }
        self.parts.extend((first..last + 1).map(|index| {
            let (within, origin) = value.cut(index, &range);
            value.parts[index].moved(self.masked.len() + within.end - range.start, origin)
        }));
        self.masked.push_str(&value.masked[range]);
        true
    }

    fn finish(self, is_whole: bool, origin: Span) -> Value {
        match Parts::of(self.parts) {
            _ if !is_whole => Value::hole(Hole::TooLong, origin),
            Some(parts) => Value { masked: self.masked.into(), parts },
            None => Value::text("", origin),
        }
    }
}

/// Joins the spans that are adjacent.
fn runs(origins: impl Iterator<Item = Span>) -> impl Iterator<Item = Span> {
    let mut origins = origins.peekable();
    std::iter::from_fn(move || {
        let mut run = origins.next()?;
        while let Some(next) =
            origins.next_if(|next| next.file == run.file && (run.start..=run.end).contains(&next.start))
        {
            run = run.to(next);
        }
        Some(run)
    })
}

/// Safe to print: holes are spelled out, and credentials inside URLs are masked.
impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut shown, mut start) = (String::new(), 0);
        for part in self.parts.iter() {
            match part.hole() {
                None => shown.push_str(&self.masked[start..part.end]),
                Some(Hole::Variable(name)) => shown.push_str(&format!("${{{name}}}")),
                Some(Hole::Encrypted) => shown.push_str("<encrypted>"),
                Some(Hole::Unknown | Hole::TooLong | Hole::Choice { .. }) => shown.push_str("<unknown>"),
            }
            start = part.end;
        }
        formatter.write_str(&secret::redact_urls(&shown))
    }
}

/// Text as if it were the whole of the first file.
#[cfg(test)]
impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::text(text, Span::new(FileId(0), 0..text.len()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(range: Range<usize>) -> Span {
        Span::new(FileId(0), range)
    }

    #[test]
    fn a_slice_of_a_substitution_points_at_the_definition() {
        let host = Value::text("db.example", Span::new(FileId(1), 5..15)).through(at(11..16));
        let line = Value::from("uri=http://$HOST/x").splice([(11..16, host)]);
        let (_, uri) = line.split_once("=").unwrap();
        assert_eq!(uri.known(), Some("http://db.example/x"));
        assert_eq!(uri.origins(), [at(4..11), Span::new(FileId(1), 5..15), at(16..18)]);
        assert_eq!(uri.trail(), [at(11..16)]);
    }

    #[test]
    fn holes_survive_slicing_and_equal_only_the_same_variable() {
        let with = |hole: Value| Value::from("a=$X:1").splice([(2..4, hole)]).strip_prefix("a=").unwrap();
        let named = with(Value::variable("X", at(2..4)));
        assert_eq!((named.known(), named.to_string().as_str()), (None, "${X}:1"));
        assert!(named.is_same_as(&named));
        assert!(!named.is_same_as(&with(Value::variable("Y", at(2..4)))));
        assert!(!with(Value::unknown(at(2..4))).is_same_as(&with(Value::unknown(at(2..4)))));
    }

    #[test]
    fn choices_on_one_condition_are_made_together() {
        let pick = |a: &str, b: &str| Value::choice(at(0..1), vec![a.into(), b.into()]);
        let both = Value::concat(&[pick("a", "b"), pick("1", "2")], at(0..1));
        let texts: Vec<_> =
            both.alternatives(&Conditions::default()).iter().map(|(_, text)| text.to_string()).collect();
        assert_eq!(texts, ["a1", "b2"]);
    }
}
