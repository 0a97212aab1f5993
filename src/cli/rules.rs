//! `samelake rules`.

use super::{Error, Exit, output};
use crate::config::no_such_rule;
use crate::model::Rule;
use crate::report;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A rule, such as uri-mismatch
    id: Option<String>,
}

impl Arguments {
    pub(super) fn run(self) -> Result<Exit, Error> {
        match self.id {
            None => output::print(&report::rule_list()),
            Some(id) => output::print(Rule::from_id(&id).ok_or_else(|| Error::new(no_such_rule(&id)))?.page()),
        }?;
        Ok(Exit::Clean)
    }
}
