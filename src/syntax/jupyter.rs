//! The code cells of a notebook file.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::escapes::unescape;
use super::json;
use crate::model::{Data, Problem, Value};

pub struct Notebook {
    pub metadata: Data,
    pub cells: Vec<Value>,
}

#[derive(Deserialize)]
struct Saved<'a> {
    #[serde(borrow)]
    metadata: &'a RawValue,
    cells: Vec<SavedCell<'a>>,
}

#[derive(Deserialize)]
struct SavedCell<'a> {
    cell_type: &'a str,
    source: Vec<&'a RawValue>,
}

pub fn parse(text: &Value) -> Result<Notebook, Problem> {
    as_jupyter_saves_it(text).map_or_else(|| as_any_json(text), Ok)
}

/// Most of a notebook is output and prose, which this passes over.
fn as_jupyter_saves_it(text: &Value) -> Option<Notebook> {
    let Saved { metadata, cells } = serde_json::from_str(text.masked()).ok()?;
    let line = |written: &&RawValue| Some(unescape(&text.part(written.get().strip_prefix('"')?.strip_suffix('"')?)));
    let code = cells.iter().filter(|cell| cell.cell_type == "code");
    let cells =
        code.map(|cell| Value::concat(&Vec::from_iter(cell.source.iter().filter_map(line)), text.span_of(0..0)));
    Some(Notebook { metadata: json::parse(&text.part(metadata.get())).ok()?, cells: cells.collect() })
}

fn as_any_json(text: &Value) -> Result<Notebook, Problem> {
    let notebook = json::parse(text)?;
    let cells = notebook.get("cells").map_or(&[][..], Data::items).iter().filter_map(|cell| {
        let source = cell.get("source").filter(|_| cell.get("cell_type").and_then(Data::known) == Some("code"))?;
        let lines = source.text().into_iter().chain(source.items().iter().filter_map(Data::text));
        Some(Value::concat(lines, text.span_of(0..0)))
    });
    Ok(Notebook { metadata: notebook.get("metadata").cloned().unwrap_or(Data::Null), cells: cells.collect() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_readings_give_the_same_cells_with_the_same_spans() {
        let text = Value::from(
            r#"{"cells": [{"cell_type": "markdown", "source": ["prose"]},
                {"cell_type": "code", "outputs": [{"text": ["\"]"]}], "source": ["a = \"\u00e9\"\n", "b"]}],
                "metadata": {}}"#,
        );
        let cells = as_jupyter_saves_it(&text).unwrap().cells;
        assert_eq!(cells.iter().map(Value::masked).collect::<Vec<_>>(), ["a = \"é\"\nb"]);
        assert_eq!(cells, as_any_json(&text).unwrap().cells);
    }

    #[test]
    fn a_notebook_that_was_edited_by_hand_is_read() {
        let cells = parse(&r#"{"cells": [{"cell_type": "code", "source": "a",},]}"#.into()).unwrap().cells;
        assert_eq!(cells[0].masked(), "a");
    }
}
