//! This process's variables, which fill the files' placeholders.

use super::net::http::encode;
use crate::model::secret::{MASK, is_secret_key};
use crate::model::{Finding, Settings, Value};
use crate::source::Span;

/// A shorter value of a secret variable is more likely a word that the output needs, such as `postgres`.
const SHORTEST_MASKED: usize = 10;

pub struct Variables {
    pub settings: Settings,
    /// The values of secret variables, in each form that a message may hold them.
    secrets: Vec<String>,
}

impl Variables {
    pub fn of_this_process() -> Self {
        let (mut settings, mut secrets) = (Settings::default(), Vec::new());
        for (name, value) in std::env::vars_os() {
            let (Some(name), Some(value)) = (name.to_str(), value.to_str()) else { continue };
            settings.push(Value::text(name, Span::default()), Value::text(value, Span::default()));
            // The shell's PWD is a folder.
            if is_secret_key(name) && !matches!(name, "PWD" | "OLDPWD") && value.len() >= SHORTEST_MASKED {
                secrets.extend([value.to_owned(), encode(value), value.to_lowercase()]);
            }
        }
        Self { settings, secrets }
    }

    /// A file can put any variable into an address, and so into a message.
    pub fn mask(&self, text: &str) -> String {
        self.secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
    }

    pub fn mask_finding(&self, finding: &mut Finding) {
        let labels = finding.labels.iter_mut().map(|label| &mut label.text);
        for text in labels.chain(&mut finding.tables).chain([&mut finding.message, &mut finding.help]) {
            *text = self.mask(text);
        }
    }
}
