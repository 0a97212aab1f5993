//! The built-in functions that settings are put together with.

use std::rc::Rc;

use foldhash::HashSet;

use super::expression::Frame;
use crate::model::{Data, Value};
use crate::source::Span;
use crate::syntax::{hcl, json, yaml};

/// `None` when the result is not known.
pub fn call(frame: &Frame<'_>, name: &str, arguments: &[Data], at: Span) -> Option<Data> {
    Some(match (name, arguments) {
        // Whatever reads encoded text would only parse it again.
        ("jsonencode" | "yamlencode", [same])
        | ("jsondecode" | "yamldecode", [same @ (Data::Map(_) | Data::List(_))]) => same.clone(),
        ("tomap" | "tolist" | "toset" | "tostring" | "sensitive" | "nonsensitive", [same]) => same.clone(),
        ("jsondecode", [Data::Text(text)]) => json::parse(text).ok()?,
        ("yamldecode", [Data::Text(text)]) => yaml::parse(text).0.pop().filter(|data| data.text().is_none())?,
        ("merge", maps) => merge(maps),
        ("concat", lists) => Data::List(lists.iter().flat_map(spread).cloned().collect()),
        ("flatten", [Data::List(lists)]) => Data::List(lists.iter().flat_map(spread).cloned().collect()),
        ("compact", [Data::List(items)]) => Data::List(items.iter().filter(|item| !is_blank(item)).cloned().collect()),
        ("keys", [Data::Map(entries)]) => Data::List(entries.iter().map(|(key, _)| Data::Text(key.clone())).collect()),
        ("values", [Data::Map(entries)]) => Data::List(entries.iter().map(|(_, value)| value.clone()).collect()),
        ("lookup", [map @ Data::Map(entries), key, default @ ..]) => {
            let is_complete = entries.iter().all(|(key, _)| key.known().is_some());
            map.get(key.known()?).or(default.first().filter(|_| is_complete))?.clone()
        }
        ("coalesce", options) => options.iter().find(|option| !is_blank(option)).filter(|it| is_certain(it))?.clone(),
        ("try", [first, ..]) if is_certain(first) => first.clone(),
        _ => Data::Text(text(frame, name, arguments, at)?),
    })
}

fn text(frame: &Frame<'_>, name: &str, arguments: &[Data], at: Span) -> Option<Value> {
    let (first, rest) = arguments.split_first()?;
    let first = first.text()?;
    let can_repeat = |piece: &str, times: usize| frame.instance.run.spend(piece.len().saturating_mul(times));
    Some(match (name, rest) {
        ("join", [Data::List(items)]) if can_repeat(first.masked(), items.len()) => {
            let items: Vec<_> = items.iter().map(Data::text).collect::<Option<_>>()?;
            Value::concat(items.into_iter().flat_map(|item| [first, item]).skip(1), at)
        }
        ("format", values) => format(first, values)?,
        ("trimspace" | "chomp", []) => first.trim(),
        ("lower", []) => first.to_lowercase(),
        ("upper", []) => first.to_uppercase(),
        ("trimprefix", [prefix]) if first.known().is_some() => {
            first.strip_prefix(prefix.known()?).unwrap_or(first.clone())
        }
        ("trimsuffix", [suffix]) if first.known().is_some() => {
            first.strip_suffix(suffix.known()?).unwrap_or(first.clone())
        }
        ("replace", [old, new]) => {
            let is_pattern = |old: &str| old.len() > 1 && old.starts_with('/') && old.ends_with('/');
            let (old, new) = (old.known().filter(|old| !is_pattern(old))?, new.known()?);
            can_repeat(new, first.known()?.matches(old).count()).then(|| first.replace(old, new))?
        }
        ("file", []) => read(frame, first)?,
        ("templatefile", [Data::Map(variables)]) => {
            let text = &read(frame, first)?;
            let bindings = variables.iter().map(|(name, data)| Rc::new((name.masked().to_owned(), data.clone())));
            Frame { instance: frame.instance, text, bindings: bindings.collect() }
                .render(&hcl::parse_template(text).ok()?, false)
        }
        _ => return None,
    })
}

fn read(frame: &Frame<'_>, path: &Value) -> Option<Value> {
    let run = frame.instance.run;
    let file = run.sources.find(&frame.instance.module.folder.join(path.known()?)?)?;
    run.included.borrow_mut().push(file);
    run.spend(run.sources.contents(file).ok()?.text.len()).then(|| Value::of_file(run.sources, file))
}

/// Later keys replace earlier ones, and a map that is not known adds a key that is a hole.
fn merge(maps: &[Data]) -> Data {
    let unknown = |map: &Data| map.text().map(|hole| (hole.clone(), map.clone()));
    let all = maps.iter().flat_map(|map| map.entries().iter().cloned().chain(unknown(map)));
    let mut seen = HashSet::default();
    let mut entries: Vec<_> =
        all.rev().filter(|(key, _)| key.known().is_none_or(|key| seen.insert(key.to_owned()))).collect();
    entries.reverse();
    Data::Map(entries)
}

fn format(pattern: &Value, values: &[Data]) -> Option<Value> {
    let (mut values, mut replacements) = (values.iter(), Vec::new());
    let mut signs = pattern.masked().match_indices('%');
    while let Some((at, _)) = signs.next() {
        let replacement = match pattern.masked().as_bytes().get(at + 1)? {
            b's' | b'd' | b'v' => values.next()?.as_value()?,
            b'%' => pattern.part(signs.next()?.1),
            _ => return None,
        };
        replacements.push((at..at + 2, replacement));
    }
    Some(pattern.splice(replacements))
}

/// A list's items. A list that is not known stays as one unknown item.
fn spread(list: &Data) -> &[Data] {
    if let Data::List(items) = list { items } else { std::slice::from_ref(list) }
}

fn is_blank(data: &Data) -> bool {
    matches!(data, Data::Null) || data.known() == Some("")
}

fn is_certain(data: &Data) -> bool {
    data.text().is_none_or(|text| text.known().is_some())
}
