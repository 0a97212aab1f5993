//! `invalid-catalog`, where it takes the files or the deployment to tell.

use super::Context;
use super::describe::{capitalised, who};
use crate::engines::{self, Fact};
use crate::model::{
    Access, Catalog, Engine, Field, Finding, Hole, MountSource, Process, Rule, Severity, StackId, Value,
};
use crate::source::{Encoding, Span};
use crate::syntax::Language;
use crate::syntax::pattern::Pattern;

static RENDERS_TEMPLATES: Pattern =
    Pattern::new(r"(?i)envsubst|\bsed\b|templatefile|substitute|expandvars|gomplate|\.replace\(");
static SETS_CATALOG_MANAGEMENT: Pattern = Pattern::new(r"(?i)catalog[._]management");
static PLAIN_REFERENCE: Pattern = Pattern::new(r"^\$\{[[:word:]]+(:-[^}]*)?\}$");

pub fn check(context: &Context<'_>) -> Vec<Finding> {
    let (deployment, facts) = (context.project.deployment, &context.loaded.facts);
    let mut findings: Vec<Finding> = (deployment.servers.iter())
        .flat_map(|server| engines::server_faults(server, deployment.process(server.process)))
        .collect();
    findings.extend(facts.iter().filter_map(|placed| match &placed.fact {
        Fact::PropertiesFile { engine, first_key, is_needed } => {
            byte_order_mark(context, *engine, first_key, *is_needed)
        }
        _ => None,
    }));
    findings.extend(read_only_writes(context));
    let created = facts.iter().filter_map(|placed| match placed.fact {
        Fact::TrinoCreatesCatalog(span) => static_catalogs(context, placed.stack, span),
        _ => None,
    });
    findings.extend(context.unless_mentioned(&SETS_CATALOG_MANAGEMENT, created.collect()));
    let literal = context.lake.catalogs.iter().filter_map(|catalog| literal_placeholder(context, catalog));
    findings.extend(context.unless_mentioned(&RENDERS_TEMPLATES, literal.collect()));
    findings
}

/// `java.util.Properties` knows no byte order mark, and so no UTF-16.
fn byte_order_mark(context: &Context<'_>, engine: Engine, first_key: &Value, is_needed: bool) -> Option<Finding> {
    let (sources, span) = (context.project.sources, first_key.span());
    if Language::of(sources.place(span.file).name(), "") != Language::Properties {
        return None;
    }
    let is_strict = matches!(engine, Engine::Trino | Engine::Presto);
    let (cause, effect) = match sources.contents(span.file).ok()?.encoding {
        Encoding::Utf16 => ("is saved as UTF-16", format!("{engine} will recognise none of its keys")),
        Encoding::Utf8WithBom if span.start == 0 && (is_needed || is_strict) => {
            ("starts with a byte order mark", format!("{engine} will join it to `{first_key}` and miss that key"))
        }
        _ => return None,
    };
    let finding = Finding::new(Rule::InvalidCatalog, format!("This properties file {cause}. {effect}."));
    Some(finding.help("Save it as UTF-8 with no byte order mark.").label(span, "not the key that it seems to be"))
}

fn read_only_writes<'a>(context: &'a Context<'_>) -> impl Iterator<Item = Finding> + 'a {
    let writes = context.lake.uses.iter().filter(|used| used.access == Access::Write);
    writes.filter(|used| !context.links.superseded.contains(&used.catalog)).filter_map(|used| {
        let catalog = context.lake.catalog(used.catalog);
        let is_meant = used.is_certain || catalog.declared.backend == crate::model::Backend::Path;
        let (span, cause, help) = engines::read_only_by(&catalog.declared).filter(|_| is_meant)?;
        let message =
            format!("{} writes through a catalog that {cause}. Every commit will fail.", capitalised(&who(catalog)));
        let finding = Finding::new(Rule::InvalidCatalog, message).help(help).tables([used.table.to_string()]);
        Some(finding.label(span, "read-only").label(used.span, "written here"))
    })
}

/// Trino's own image takes no `CREATE CATALOG` unless it is told to.
fn static_catalogs(context: &Context<'_>, stack: StackId, span: Span) -> Option<(StackId, Finding)> {
    let project = context.project;
    let server = project.site_for(Engine::Trino, crate::model::Site { stack, process: None }).process?;
    let process = project.deployment.process(server);
    let hides_settings = process.mounts.iter().any(|mount| match &mount.source {
        MountSource::Bind(place) | MountSource::Copy(place) => {
            project.sources.find(place).or_else(|| project.sources.below(place).next()).is_none()
        }
        MountSource::Inline(_) => false,
        MountSource::Volume(_) | MountSource::Unseen => mount.target.contains("etc"),
    });
    (runs_stock_trino(process) && !hides_settings && !process.variables.has_unknown_keys()).then(|| {
        let message = "Trino will reject `CREATE CATALOG`: its catalog management is static.";
        let finding = Finding::new(Rule::InvalidCatalog, message)
            .help("Give the server `CATALOG_MANAGEMENT=dynamic`, or put the catalog in a properties file.");
        (stack, finding.label(span, "created here").label(process.span, "this server").at_most(Severity::Warning))
    })
}

fn runs_stock_trino(process: &Process) -> bool {
    process.image.as_ref().is_some_and(|image| image.masked().contains("trinodb/trino"))
}

/// `${NAME}` in a file that its engine reads as it is, and does not expand.
fn literal_placeholder(context: &Context<'_>, catalog: &Catalog) -> Option<(StackId, Finding)> {
    let (project, declared) = (context.project, &catalog.declared);
    let value = [Field::Uri, Field::Warehouse]
        .iter()
        .filter_map(|field| declared.value(*field))
        .find(|value| value.holes().any(|hole| matches!(hole, Hole::Variable(_))))?;
    let file = value.span().file;
    let text = project.sources.text(file).get(value.span().range())?;
    let reference = text.get(text.find("${")?..=text.find('}')?).filter(|found| PLAIN_REFERENCE.is_match(found))?;
    let name = project.sources.place(file).name();
    let is_bound = catalog.site.process.map(|id| project.deployment.process(id)).is_some_and(|process| {
        let place = project.sources.place(file);
        let holds_it = |source: &MountSource| matches!(source, MountSource::Bind(top) if top == place || place.below(top).is_some());
        process.mounts.iter().any(|mount| holds_it(&mount.source) && (mount.target.contains("/catalog") || mount.target.contains("/conf") || mount.target.ends_with("/trino")))
    });
    let help = match declared.engine {
        Engine::Trino if is_bound && name.ends_with(".properties") => "Write it as `${ENV:NAME}`.",
        Engine::Spark if is_bound && name == "spark-defaults.conf" => "Write the value out, or pass it with `--conf`.",
        Engine::PyIceberg if name == ".pyiceberg.yaml" => {
            "Write the value out, or set it with a `PYICEBERG_CATALOG__` variable."
        }
        _ => return None,
    };
    let message = format!("{} does not expand `{reference}`, and will use that text as it is.", declared.engine);
    let finding = Finding::new(Rule::InvalidCatalog, message).help(help).label(value.span(), "nothing fills this in");
    Some((catalog.site.stack, finding.at_most(Severity::Warning)))
}
