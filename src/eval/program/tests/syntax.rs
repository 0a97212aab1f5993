//! The corners of each grammar, and what a syntax error costs.

use super::*;

fn in_main(body: &str) -> String {
    format!("class Job {{ public static void main(String[] args) throws Exception {{\n{body}\n}} }}")
}

#[test]
fn a_field_of_an_f_string_may_hold_quotes_formats_and_strings() {
    let source = r#"
d, n = {"k": "v"}, "t"
use(f"{d["k"]}.{n!s}", f'{f"{n}_{n}"}', rf"\d{n}", f"""{
    n
}""", f"{{{n}}}")
"#;
    check(&[("job.py", source)], &[r"use(v.t, t_t, \dt, t, {t})"]);
}

#[test]
fn python_lines_join_in_brackets_and_after_a_backslash() {
    let source = "a = 'x' \\\n  'y'; b = (\n'p'  # note\n      'q')\nif a: use(a, b)\nelse: use(0)\n";
    check(&[("job.py", source)], &["use(xy, pq)"]);
}

#[test]
fn newer_python_is_read() {
    let source = r#"
type Pair[T] = tuple[T, T]
async def run[T](name: str, /, *rest: T, kind: "a | b" = "k") -> None:
    async with (open_it() as a, other as b):
        if (table := name + ".t"):
            await use(table, kind)
match = "db"
match match:
    case "lake" | "sea":
        use("no")
    case "db":
        run(match)
"#;
    check(&[("job.py", source)], &["open_it()", "use(db.t, k)"]);
}

#[test]
fn a_python_syntax_error_costs_only_its_statement_or_item() {
    check(&[("job.py", "a = 'x'\nb = = 1\nuse(a, 1 +* , 'y')\n")], &["use(x, <unknown>, y)"]);
    assert_eq!(evaluate(&[("job.py", "= = =")]).problems[0].cause, "invalid Python: no statement could be read");
}

#[test]
fn java_tells_generics_and_casts_from_comparisons() {
    let body = r#"
        Map<String, List<? extends int[]>> m = Util.<String, List<int[]>>make();
        String t = (String) "db" + ".t";
        boolean less = (i) < j && k > (l);
        use(t, (Function<String, String> & Serializable) x -> x, i >>> 2);"#;
    check(&[("Job.java", &in_main(body))], &["Util.make()", "use(db.t, <unknown>, <unknown>)"]);
}

#[test]
fn newer_java_is_read() {
    let body = r#"
        record Name(String db, String table) {}
        var name = new Name("db", "t");
        String sql = """
            FROM \
            %s""".formatted(name.db());
        outer: for (var kind : new String[] {"a"}) {
            use(sql, switch (kind) { case "b", "c" -> "no"; case "a" -> { yield "yes"; } default -> "no"; });
        }"#;
    check(&[("Job.java", &in_main(body))], &["use(FROM db, yes)"]);
}

#[test]
fn a_java_syntax_error_costs_only_its_statement() {
    check(&[("Job.java", &in_main("String a = \"x\"; int = = 1; use(a);"))], &["use(x)"]);
}

#[test]
fn a_syntax_error_is_reported_where_it_may_cost_a_catalog() {
    let causes = |name, source: &str| -> Vec<_> {
        evaluate(&[(name, source)]).problems.into_iter().map(|problem| problem.cause).collect()
    };
    let lost = |dialect| [format!("invalid {dialect}: a statement that may set up a catalog has a syntax error")];
    assert_eq!(causes("job.py", "use(1)\nfor\u{a0}key in ['spark.sql.catalog.lake']: use(key)\n"), lost("Python"));
    assert_eq!(causes("job.py", "use(1)\nb = b.config('type', 'iceberg'\n"), lost("Python"));
    assert_eq!(causes("Job.java", &in_main("use(1); p..put(\"type\", \"paimon\");")), lost("Java"));
    assert!(causes("job.py", "use('iceberg')\nb = = 1\n").is_empty());

    for part in ["s = (b..config('iceberg'))", "if b..has('iceberg'): pass", "with b..open('iceberg') as s: pass"] {
        assert_eq!(causes("job.py", part), lost("Python"), "{part}");
    }
    for part in ["var s = b..config(\"iceberg\");", "use(b..config(\"iceberg\"));", "if (b..has(\"iceberg\")) {}"] {
        assert_eq!(causes("Job.java", &in_main(part)), lost("Java"), "{part}");
    }
    assert!(causes("job.py", "use('iceberg', 1 +* )").is_empty());
    assert!(causes("Job.java", &in_main("switch (c) { case IcebergCatalog i -> use(i); default -> {} }")).is_empty());
}

#[test]
fn syntax_that_is_too_deep_is_a_limit_and_keeps_the_rest() {
    let deep = format!("{}1{}", "(".repeat(5000), ")".repeat(5000));
    let sources =
        [("job.py", format!("a = {deep}\nuse('x')")), ("Job.java", in_main(&format!("a = {deep}; use(\"x\");")))];
    for (name, source) in sources {
        let evaluate = move || evaluate(&[(name, &source)]);
        let evaluation = std::thread::Builder::new().stack_size(64 << 20).spawn(evaluate).unwrap().join().unwrap();
        assert_eq!(evaluation.events.iter().map(line).collect::<Vec<_>>(), ["use(x)"], "{name}");
        assert!(evaluation.problems[0].is_limit, "{name}");
    }
}
