//! Reads an external catalog's properties by one engine's vocabulary.

use super::{doris, starrocks};
use crate::engines::draft::{self, Draft, KeyTable};
use crate::engines::keys::{self, Key, Keys};
use crate::engines::run::Run;
use crate::model::{Backend, CatalogId, Declaration, Engine, Field, Format, Role, Settings, Severity, Value};

pub struct Vocabulary {
    /// What it puts around a key or a value.
    pub quote: char,
    pub connectors: &'static [Connector],
    /// The keys that every catalog takes.
    pub storage: &'static KeyTable,
    /// The level of a refusal, which is a warning where only the manual says so.
    pub refusals: Severity,
}

/// One value of the property `type`.
pub struct Connector {
    pub name: &'static str,
    pub format: Format,
    pub role: Role,
    /// The property that chooses among `metastores`, then its older spellings.
    pub chooser: &'static [&'static str],
    pub default: Option<&'static str>,
    pub metastores: &'static [Metastore],
    /// Other engines' words for a metastore. Any other unknown word may be a plug-in or a newer type.
    pub refused: &'static [&'static str],
    /// The keys whose misspellings it skips without a word.
    pub watched: &'static [Key],
}

pub struct Metastore {
    pub name: &'static str,
    pub backend: Backend,
    pub keys: &'static KeyTable,
    pub required: &'static [Field],
}

fn vocabulary(engine: Engine) -> &'static Vocabulary {
    if engine == Engine::Doris { &doris::VOCABULARY } else { &starrocks::VOCABULARY }
}

pub fn advice(target: &Declaration, backend: &Backend, field: Field, value: &str) -> Option<String> {
    let mut connectors = vocabulary(target.engine).connectors.iter();
    let connector = connectors.find(|known| (known.format, known.role) == (target.format, target.role))?;
    spelling(target.engine, connector, backend, field, value)
}

fn spelling(engine: Engine, connector: &Connector, backend: &Backend, field: Field, value: &str) -> Option<String> {
    let Vocabulary { quote, storage, .. } = vocabulary(engine);
    let metastore = connector.metastores.iter().find(|metastore| metastore.backend == *backend)?;
    let (key, value) = match field {
        Field::Backend => (*connector.chooser.first()?, metastore.name),
        _ => (draft::key_for(metastore.keys, field).or_else(|| draft::key_for(storage, field))?, value),
    };
    Some(format!("{quote}{key}{quote} = {quote}{value}{quote}"))
}

/// The catalog of a `CREATE CATALOG`; none if it opens no lake table.
pub fn declare(run: &mut Run<'_>, engine: Engine, name: &Value, options: &Settings) -> Vec<CatalogId> {
    let vocabulary = vocabulary(engine);
    run.declare_each(options, |run, options| {
        let kind = options.get("type")?;
        let connector = vocabulary.connectors.iter().find(|connector| kind.is(connector.name))?;
        let mut draft =
            Draft { role: connector.role, ..Draft::new(engine, connector.format, name.clone(), name.span()) };
        draft.translate(options, vocabulary.storage);
        draft.set(Field::Backend, options.first_of(connector.chooser));
        let first_fault = run.outcome.faults.len();
        let backend = connector.choose(run, &mut draft).map_or(Backend::Unknown, |metastore| {
            metastore.configure(run, &mut draft, options);
            metastore.backend.clone()
        });
        for fault in run.outcome.faults.iter_mut().skip(first_fault) {
            fault.severity = fault.severity.min(vocabulary.refusals);
        }
        // A refusal already names the key that is missing.
        if run.outcome.faults.len() == first_fault {
            connector.check_keys(run, &draft, &backend, options);
        }
        Some(draft.finish(run, backend))
    })
}

impl Connector {
    fn check_keys(&self, run: &mut Run<'_>, draft: &Draft, backend: &Backend, options: &Settings) {
        let before = run.outcome.faults.len();
        Keys::new(draft.engine, options, "").check(run, self.watched);
        let is_defaulted = *backend == Backend::Filesystem && draft.setting(Field::Backend).is_none();
        if let Some(address) = options.first_of(&["hive.metastore.uris", "uri"]).filter(|_| is_defaulted)
            && let Some(meant) = keys::suggested_by(&address.value)
            && let Some(fix) = spelling(draft.engine, self, &meant, Field::Backend, "")
            && run.outcome.faults.len() == before
        {
            run.fault(keys::implicit(draft, backend, address, &format!("`{fix}`")));
        }
    }

    fn choose(&self, run: &mut Run<'_>, draft: &mut Draft) -> Option<&'static Metastore> {
        let key = self.chooser.first()?;
        let names: Vec<String> = self.metastores.iter().map(|metastore| format!("`{}`", metastore.name)).collect();
        let help = format!("Set `{key}` to one of {}.", names.join(", "));
        let name = match (draft.setting(Field::Backend).map(|chosen| &chosen.value), self.default) {
            (Some(chosen), _) if self.refused.iter().any(|word| chosen.is(word)) => {
                let finding = draft.refusal(&format!("`{key}` cannot be `{chosen}`")).help(help);
                run.fault(finding.label(chosen.span(), format!("not a type that {} knows", draft.engine)));
                return None;
            }
            (Some(chosen), _) => chosen.masked(),
            (None, _) if !draft.is_complete => return None,
            (None, Some(default)) => default,
            (None, None) => {
                let finding = draft.refusal(&format!("it needs `{key}`")).help(help);
                run.fault(finding.label(draft.span, format!("`{key}` is missing")));
                return None;
            }
        };
        self.metastores.iter().find(|metastore| metastore.name.eq_ignore_ascii_case(name))
    }
}

impl Metastore {
    fn configure(&self, run: &mut Run<'_>, draft: &mut Draft, options: &Settings) {
        // StarRocks' IcebergJdbcCatalog files its rows under the SQL name.
        if (draft.engine, draft.format, &self.backend) == (Engine::StarRocks, Format::Iceberg, &Backend::Jdbc) {
            draft.imply(Field::CatalogName, &draft.name.clone());
        }
        draft.translate(options, self.keys);
        for &field in self.required {
            draft.require(run, &self.backend, field, draft::key_for(self.keys, field).unwrap_or_default());
        }
    }
}
