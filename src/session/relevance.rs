//! Tells a file that may declare a catalog from one that only speaks of a table format.

use crate::engines;
use crate::source::{FileId, Sources};
use crate::syntax::Language;
use crate::syntax::pattern::Pattern;

#[derive(Debug, PartialEq, Eq)]
pub enum Relevance {
    MayDeclare,
    /// It matters only if it names a catalog or table that another file declares.
    MayUse,
    Neither,
}

/// A program that starts others, or that has an address or a catalog's name to hand to them.
static GIVES_VALUES: Pattern =
    Pattern::new(r#"(?-u)__main__|\bmain\(|extends app\b|["'][[:word:]:]+://|["'][[:word:]${}./-]*(iceberg|paimon)"#);
static NAMES_SETTING: Pattern = Pattern::new("catalog|warehouse");
static DESCRIBES_API: Pattern = Pattern::new(r#"(?m)^(openapi|swagger): *["']?[23]\."#);

/// For a file with a lakehouse keyword. A connector's or a catalog server's own source has one on every page.
pub fn of(sources: &Sources, file: FileId) -> Relevance {
    // The attempt to parse it reports why it cannot be read.
    let Ok(contents) = sources.contents(file) else { return Relevance::MayDeclare };
    let text = contents.text.as_str();
    let may_declare = match Language::of(sources.place(file).name(), text) {
        Language::Yaml if DESCRIBES_API.is_match(text) => return Relevance::Neither,
        Language::Python => {
            let text = text.to_ascii_lowercase();
            engines::may_declare(&text) || GIVES_VALUES.is_match(&text) || NAMES_SETTING.is_match(&text)
        }
        Language::Java | Language::Scala => {
            let text = text.to_ascii_lowercase();
            engines::may_declare(&text) || GIVES_VALUES.is_match(&text)
        }
        Language::Text if sources.place(file).name().ends_with(".txt") => true,
        Language::Text => engines::may_declare(&text.to_ascii_lowercase()),
        _ => true,
    };
    if may_declare { Relevance::MayDeclare } else { Relevance::MayUse }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_text(name: &str, text: &str) -> Relevance {
        of(&Sources::in_memory(&[(name, text)]), FileId(0))
    }

    #[test]
    fn a_library_that_only_imports_the_format_waits() {
        let class = |body| format!("import org.apache.iceberg.Schema; class A {{ {body} }}");
        assert_eq!(of_text("A.java", &class("Schema schema;")), Relevance::MayUse);
        assert_eq!(of_text("A.java", &class("Object c = new HadoopCatalog(conf, path);")), Relevance::MayDeclare);
        assert_eq!(of_text("A.java", &class("String uri = \"thrift://hive:9083\";")), Relevance::MayDeclare);
    }

    #[test]
    fn a_description_of_an_api_is_not_parsed() {
        assert_eq!(of_text("api.yaml", "openapi: 3.0.3\ntitle: Iceberg"), Relevance::Neither);
        assert_eq!(of_text("job.yaml", "sink:\n  type: iceberg"), Relevance::MayDeclare);
    }
}
