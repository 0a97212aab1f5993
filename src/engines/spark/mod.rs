//! Spark: its session's settings, the catalogs that they declare, and how names resolve.

mod calls;
mod catalogs;
mod checks;
pub mod glue;
mod launch;
mod session;

pub use calls::call;
pub use catalogs::CATALOG_PREFIX;
pub use checks::launch as check_launch;
pub use launch::{emr_launches_by_call, launch_by_call, launch_by_command, launches_in};
pub use session::Session;

use super::properties_file;
use super::run::Run;
use super::sql::SqlEngine;
use crate::eval::Document;
use crate::model::{Data, Engine, Settings, Value};

/// Spark's settings in a document that serves as `spark-defaults.conf`.
pub fn defaults_in(document: &Document) -> Option<Settings> {
    let name = document.name.as_ref()?.masked();
    let is_conf = || name.contains("spark-defaults") || [".conf", ".properties"].iter().any(|end| name.contains(end));
    let is_spark_setting =
        |(key, data): &(Value, Data)| key.masked().starts_with("spark.") && data.as_value().is_some();
    (document.data.entries().iter().any(is_spark_setting) && is_conf())
        .then(|| properties_file::as_meant(document.data.settings(), checks::is_identity))
}

/// Whether `path` is a defaults file outside `$SPARK_CONF_DIR` and `$SPARK_HOME/conf`.
pub fn is_unread_defaults(path: &str, variables: &Settings) -> bool {
    let is_elsewhere = path.strip_suffix("/spark-defaults.conf").is_some_and(|folder| !folder.ends_with("/conf"));
    is_elsewhere && variables.get("SPARK_CONF_DIR").is_none()
}

/// Declares the catalogs of each group of Spark settings in a document, which need no query to be there.
pub fn read(run: &mut Run<'_>, document: &Document) {
    let is_defaults = defaults_in(document).is_some();
    // Another file of this kind may be read by a program, with a parser of its own.
    if is_defaults && document.name.as_ref().is_some_and(|name| name.masked().contains("spark-defaults")) {
        let written = document.data.settings();
        checks::submitted(run, &written);
        checks::session(run, &written);
        if properties_file::is_one(document) {
            properties_file::check(run, Engine::Spark, &written, checks::is_identity);
        }
    }
    let mut groups = Vec::from_iter(launch::submit_arguments_in(&document.data));
    document.data.walk(&mut |data| {
        if data.entries().iter().any(|(key, _)| key.masked().starts_with(CATALOG_PREFIX)) {
            groups.push(properties_file::as_meant(data.settings(), checks::is_identity));
        }
    });
    for settings in groups {
        // A program's own dict has been through its session already.
        let is_declared = |key: &Value| {
            let written = run.outcome.declarations.iter().flat_map(|declared| declared.properties.values());
            written.map(|setting| setting.key.span()).any(|span| span == key.span())
        };
        if !settings.iter().any(|setting| is_declared(&setting.key)) {
            Session::of_settings(settings, is_defaults).finish(run);
        }
    }
}
