//! What a rule reports.

use std::fmt;

use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// Declares each rule's variant, id and highest level. Its page is `rules/<id>.md`.
macro_rules! rules {
    ($($variant:ident $id:literal $level:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule { $($variant,)* }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn id(self) -> &'static str {
                match self { $(Self::$variant => $id,)* }
            }

            /// The highest level that the rule reports at unless it is configured.
            pub fn level(self) -> Severity {
                match self { $(Self::$variant => Severity::$level,)* }
            }

            pub fn page(self) -> &'static str {
                match self { $(Self::$variant => include_str!(concat!("../../rules/", $id, ".md")),)* }
            }
        }
    };
}

rules! {
    TypeMismatch "type-mismatch" Error,
    UriMismatch "uri-mismatch" Error,
    WarehouseMismatch "warehouse-mismatch" Error,
    CatalogNameMismatch "catalog-name-mismatch" Error,
    GlueMismatch "glue-mismatch" Error,
    NamespaceMismatch "namespace-mismatch" Error,
    RefMismatch "ref-mismatch" Error,
    PathLoadedTable "path-loaded-table" Error,
    AutoCreate "auto-create" Warning,
    WrongCatalog "wrong-catalog" Error,
    UndeclaredCatalog "undeclared-catalog" Warning,
    UnreadableName "unreadable-name" Error,
    StorageMismatch "storage-mismatch" Warning,
    PaimonPublication "paimon-publication" Error,
    PrivateCatalog "private-catalog" Error,
    AliasedCatalogs "aliased-catalogs" Warning,
    RegisteredTwice "registered-twice" Error,
    DestructiveDrop "destructive-drop" Warning,
    StaleReader "stale-reader" Warning,
    Undecided "undecided" Note,
    InvalidCatalog "invalid-catalog" Error,
    ImplicitCatalog "implicit-catalog" Warning,
    IgnoredKey "ignored-key" Warning,
    ConflictingSettings "conflicting-settings" Warning,
    WrongEndpoint "wrong-endpoint" Error,
    InvalidTableName "invalid-table-name" Error,
    SinkRouting "sink-routing" Warning,
    NeverCommits "never-commits" Warning,
    ForeignTable "foreign-table" Warning,
    EphemeralCatalog "ephemeral-catalog" Note,
    UnreadableFile "unreadable-file" Warning,
    UnusedSuppression "unused-suppression" Warning,
    LiveTableMissing "live-table-missing" Error,
    LiveDifferentTable "live-different-table" Error,
    LiveForkedTable "live-forked-table" Error,
    LiveStalledWriter "live-stalled-writer" Error,
    LiveConfigDrift "live-config-drift" Error,
    LiveUnreachable "live-unreachable" Error,
    LiveNotChecked "live-not-checked" Warning,
    LiveConfirmed "live-confirmed" Note,
}

impl Rule {
    /// Whether `live` reports it, and not `check`.
    pub fn is_live(self) -> bool {
        self.id().starts_with("live-")
    }

    pub fn from_id(id: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.id() == id)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    /// Who writes where, who reads where, and what will happen.
    pub message: String,
    pub help: String,
    pub tables: Vec<String>,
    /// The first is the place to change.
    pub labels: Vec<Label>,
}

impl Finding {
    /// More spans than this no longer help a reader.
    const MAX_LABELS: usize = 8;

    pub fn new(rule: Rule, message: impl Into<String>) -> Self {
        let (help, tables, labels) = Default::default();
        Self { rule, severity: rule.level(), message: message.into(), help, tables, labels }
    }

    pub fn at_most(mut self, severity: Severity) -> Self {
        self.severity = self.severity.min(severity);
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = help.into();
        self
    }

    pub fn tables(mut self, tables: impl IntoIterator<Item = String>) -> Self {
        self.tables.extend(tables);
        self.tables.sort();
        self.tables.dedup();
        self
    }

    /// Adds a label, unless that text has one already.
    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        let is_new = self.labels.iter().all(|label| label.span != span && !label.span.overlaps(span));
        if is_new && self.labels.len() < Self::MAX_LABELS {
            self.labels.push(Label { span, text: text.into() });
        }
        self
    }
}
