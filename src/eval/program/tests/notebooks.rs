use super::*;

fn notebook(language: &str, cells: &[&str]) -> String {
    let cell = |source: &&str| serde_json::json!({"cell_type": "code", "source": source.split_inclusive('\n').collect::<Vec<_>>()});
    let cells: Vec<_> = cells.iter().map(cell).collect();
    format!("{:#}", serde_json::json!({"cells": cells, "metadata": {"kernelspec": {"language": language}}}))
}

#[test]
fn cells_share_a_scope_and_magics_are_events() {
    let cells = [
        "%run ./setup\ndef broken(:",
        "%%sql\nselect * from {db}.a",
        "for t in ['b']:\n    %sql select * from $db.{t}\n    !trino --schema {db}",
        "%env A=1\nuse('''\n%sql text''')",
    ];
    check(
        &[("n.ipynb", &notebook("python", &cells)), ("setup.ipynb", &notebook("python", &["db = 'd'"]))],
        &["%sql d.a", "%sql d.b", "$ trino --schema d", "os.putenv(A, 1)", "use(\n%sql text)"],
    );
}

#[test]
fn spans_point_into_the_notebook_file() {
    let file = notebook("python", &["é = 1\r\nURI = \"http://rest:8181\"", "use(URI)"]);
    let events = evaluate(&[("n.ipynb", &file)]).events;
    let call = calls(&events)[0];
    assert_eq!(&file[call.arguments[0].text().unwrap().span().range()], "http://rest:8181");
    assert_eq!(&file[call.span.range()], "use");
}

#[test]
fn kernels_may_be_java_or_scala() {
    check(
        &[("n.ipynb", &notebook("java", &["%maven a:b:1\nString t = \"t\";", "catalog.loadTable(t)"]))],
        &["catalog.loadTable(t)"],
    );
    check(
        &[("n.ipynb", &notebook("scala", &["val t = \"t\"", "df.writeTo(t).append"]))],
        &["df.writeTo(t)", "writeTo.append()"],
    );
}

#[test]
fn databricks_exports_have_magic_cells() {
    let source =
        "# Databricks notebook source\nuse(1)\n# COMMAND ----------\n\n# MAGIC %sql\n# MAGIC select * from a.b\n";
    check(&[("n.py", source)], &["use(1)", "%sql a.b"]);
}
