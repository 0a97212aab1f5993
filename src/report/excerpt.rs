//! A few lines of a file around some labels, with secrets masked and long lines cut.

use std::ops::Range;

use super::inert::printable;
use crate::model::secret::MASK;

/// A label that runs over more lines than this is shown by its first line.
const MAX_LABEL_LINES: usize = 4;
/// A longer line is cut down to its labels and [`MARGIN_BYTES`] on each side.
const MAX_LINE_BYTES: usize = 160;
const MARGIN_BYTES: usize = 40;

#[derive(Debug)]
pub struct Excerpt {
    /// `path:line:column` of its first label.
    pub title: String,
    /// From 1.
    pub first_line: usize,
    pub text: String,
    pub labels: Vec<(Range<usize>, String)>,
}

/// The part of a label that is underlined.
pub fn shown_part(text: &str, label: Range<usize>) -> Range<usize> {
    let start = text.floor_char_boundary(label.start);
    let labelled = text[start..text.floor_char_boundary(label.end)].trim_end();
    let is_short = labelled.lines().nth(MAX_LABEL_LINES).is_none();
    start..start + if is_short { labelled } else { labelled.lines().next().unwrap_or_default() }.len()
}

impl Excerpt {
    /// `labels` are [`shown_part`]s, the topmost of which is on `line`. `secrets` are in order.
    pub fn new(
        title: String,
        text: &str,
        line: usize,
        labels: Vec<(Range<usize>, String)>,
        secrets: &[Range<usize>],
    ) -> Self {
        let first = labels.iter().map(|(range, _)| range.start).min().unwrap_or_default();
        let last = labels.iter().map(|(range, _)| range.end).max().unwrap_or_default();
        let mut start = text[..first].rmatch_indices('\n').nth(1).map_or(0, |(at, _)| at + 1);
        let end = text[last..].match_indices('\n').nth(1).map_or(text.len(), |(at, _)| last + at);

        let mut copy = Copy { text, secrets, shown: String::new(), offsets: Vec::new() };
        for line in text[start..end].split_inclusive('\n') {
            let whole = start..start + line.trim_end_matches(['\r', '\n']).len();
            copy.line(whole.clone(), &kept_of(whole, &labels));
            start += line.len();
        }
        let labels = labels.into_iter().map(|(range, label)| (copy.moved(range), label)).collect();
        Self { title, first_line: line.saturating_sub(1).max(1), text: copy.shown, labels }
    }
}

fn kept_of(line: Range<usize>, labels: &[(Range<usize>, String)]) -> Vec<Range<usize>> {
    let on_line =
        labels.iter().map(|(range, _)| range).filter(|range| range.start <= line.end && line.start < range.end);
    let around = |range: &Range<usize>| {
        let start = range.start.max(line.start);
        start.saturating_sub(MARGIN_BYTES).max(line.start)..range.end.min(start + MAX_LINE_BYTES) + MARGIN_BYTES
    };
    let mut kept: Vec<_> = on_line.filter(|_| line.len() > MAX_LINE_BYTES).map(around).collect();
    if kept.is_empty() {
        kept.push(line.start..line.start + MAX_LINE_BYTES);
    }
    kept.sort_by_key(|range| range.start);
    kept
}

struct Copy<'a> {
    text: &'a str,
    secrets: &'a [Range<usize>],
    shown: String,
    /// For each character that was copied or masked: its offset in `text`, and what stands for it in `shown`.
    offsets: Vec<(usize, Range<usize>)>,
}

impl Copy<'_> {
    fn line(&mut self, line: Range<usize>, kept: &[Range<usize>]) {
        let mut done = line.start;
        for range in kept {
            let [start, end] =
                [range.start, range.end].map(|at| self.text.floor_char_boundary(at.clamp(done, line.end)));
            if start > done {
                self.shown.push('…');
            }
            self.characters(start..end);
            done = end;
        }
        if done < line.end {
            self.shown.push('…');
        }
        self.offsets.push((line.end, self.shown.len()..self.shown.len()));
        self.shown.push('\n');
    }

    fn characters(&mut self, range: Range<usize>) {
        let mut mask: Option<Range<usize>> = None;
        for (at, character) in self.text[range.clone()].char_indices() {
            let (at, from) = (range.start + at, self.shown.len());
            let secret = self.secrets.get(self.secrets.partition_point(|secret| secret.end <= at));
            if !secret.is_some_and(|secret| secret.contains(&at)) {
                mask = None;
                self.shown.push(if character == '\t' { character } else { printable(character) });
            } else if mask.is_none() {
                self.shown.push_str(MASK);
                mask = Some(from..self.shown.len());
            }
            self.offsets.push((at, mask.clone().unwrap_or(from..self.shown.len())));
        }
    }

    fn moved(&self, range: Range<usize>) -> Range<usize> {
        let [first, past] = [range.start, range.end].map(|end| self.offsets.partition_point(|(at, _)| *at < end));
        let start = self.offsets.get(first).or(self.offsets.last()).map_or(0, |(_, shown)| shown.start);
        start..self.offsets[..past].last().map_or(start, |(_, shown)| shown.end.max(start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::mask::secret_ranges;

    fn around(text: &str, word: &str) -> (String, String) {
        let start = text.find(word).unwrap();
        let labels = vec![(shown_part(text, start..start + word.len()), String::new())];
        let excerpt = Excerpt::new(String::new(), text, 1, labels, &secret_ranges(text, []));
        (excerpt.text[excerpt.labels[0].0.clone()].to_owned(), excerpt.text)
    }

    #[test]
    fn a_label_stays_on_its_text_after_a_mask() {
        let (labelled, text) = around("a\r\nb\r\né token=longsecret uri=http://me:pw@db\r\nc\r\nd", "http://me:pw@db");
        assert_eq!((&*labelled, &*text), ("http://me:***@db", "b\né token=*** uri=http://me:***@db\nc\n"));
    }

    #[test]
    fn a_long_line_is_cut_around_its_label() {
        let (labelled, text) = around(&format!("{0} here {0}", "é".repeat(5000)), "here");
        assert_eq!(labelled, "here");
        assert!(text.starts_with('…') && text.ends_with("…\n") && text.len() < 100, "{text}");
    }
}
