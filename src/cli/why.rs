//! `samelake why`.

use std::io;

use super::workspace::ScanArguments;
use super::{Error, Exit, output};
use crate::report::{Explanation, Redactor};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A table, such as sales.orders. A bare name matches it in every namespace
    table: String,
    #[command(flatten)]
    scan: ScanArguments,
}

impl Arguments {
    pub(super) fn run(self) -> Result<Exit, Error> {
        let workspace = self.scan.load(&[])?;
        let analysis = workspace.analyse();
        let explanation =
            Explanation::new(&self.table, &analysis, &Redactor::new(&workspace.sources, &analysis.secrets));
        let exit = match explanation {
            Some(explanation) => {
                output::print(&explanation.text(output::style(&io::stdout()))).map(|()| Exit::Clean)?
            }
            None => {
                Error::new(format!("nothing uses a table `{}`; `samelake map` lists the tables", self.table)).report()
            }
        };
        Ok(workspace.conclude(&analysis, exit))
    }
}
