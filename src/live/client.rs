//! One declared catalog's settings, as far as they are needed to ask what its engine would ask.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::failure::{Answer, Cause, Failure};
use super::net::aws::{self, Credential, Signer};
use super::net::{Link, Network, Purpose};
use crate::deploy::Deployment;
use crate::model::{Catalog, Field, Hole, Identity, Process, Value};
use crate::source::Sources;

/// The names of an access key, its secret and its session token, after a prefix such as `s3`: Iceberg's, Paimon's and
/// Hadoop's.
const KEY_PROPERTIES: [[&str; 3]; 3] = [
    ["access-key-id", "secret-access-key", "session-token"],
    ["access-key", "secret-key", "session-token"],
    ["access.key", "secret.key", "session.token"],
];
const KEY_VARIABLES: [&str; 3] = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];
const USER_PROPERTIES: [&str; 3] = ["jdbc.user", "rest.auth.basic.username", "authentication.username"];

#[derive(Clone, Copy)]
pub struct Client<'a> {
    pub catalog: &'a Catalog,
    pub sources: &'a Sources,
    pub deployment: &'a Deployment,
    pub network: &'a Arc<Network>,
}

impl<'a> Client<'a> {
    pub fn link(&self) -> Link<'a> {
        Link { network: self.network, site: Some((self.deployment, self.catalog.site)), purpose: Purpose::Lookup }
    }

    pub fn process(&self) -> Option<&'a Process> {
        self.catalog.site.process.map(|id| self.deployment.process(id))
    }

    /// A setting or secret that is not empty. One with a hole is a failure, never a guess.
    pub fn get(&self, key: &str) -> Answer<Option<String>> {
        let declared = &self.catalog.declared;
        let secret = declared.secrets.get(key).map(|secret| secret.expose());
        let Some(value) = secret.or_else(|| Some(&declared.properties.get(key)?.value)) else { return Ok(None) };
        let is_login = secret.is_some() || USER_PROPERTIES.contains(&key);
        let text = match known(key, value) {
            // A login may be in a secret store. An address is not filled in this way: both sides would get the same.
            Err(failure) if is_login => {
                let name = format!("SAMELAKE_{}", key.to_uppercase().replace(['.', '-'], "_"));
                let detail = || format!("{failure}; {name} can give it");
                std::env::var(&name).map_err(|_| Failure::new(Cause::Setting, detail()))?
            }
            text => text?.trim().to_owned(),
        };
        if secret.is_some() {
            self.network.conceal(&text);
        }
        Ok((!text.is_empty()).then_some(text))
    }

    pub fn first_of(&self, keys: &[&str]) -> Answer<Option<String>> {
        keys.iter().find_map(|key| self.get(key).transpose()).transpose()
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.catalog.declared.properties.get(key).is_some_and(|setting| setting.value.trim().is("true"))
    }

    pub fn require(&self, field: Field) -> Answer<String> {
        let missing = || Failure::new(Cause::Setting, format!("the files do not give its {field}"));
        self.get(field.property())?.ok_or_else(missing)
    }

    /// A name that identifies the store, with the engine's defaults and precedence applied.
    pub fn identity(&self, field: Field) -> Answer<Option<String>> {
        match self.catalog.store.route.key(field).map(|key| &key.identity) {
            Some(Identity::Name(name)) if !name.is_empty() => Ok(Some(name.clone())),
            Some(Identity::Open(value)) => Ok(Some(known(field.property(), value)?.to_owned())),
            _ => self.get(field.property()),
        }
    }

    /// Every setting below `prefix`, without it.
    pub fn below(&self, prefix: &str) -> Answer<BTreeMap<String, String>> {
        let declared = &self.catalog.declared;
        let keys = declared.properties.keys().chain(declared.secrets.keys());
        keys.filter_map(|key| Some((key.strip_prefix(prefix)?, self.get(key).transpose()?)))
            .map(|(name, value)| Ok((name.to_owned(), value?)))
            .collect()
    }

    /// A variable that the deployment gives the engine's process.
    fn deployed_variable(&self, name: &str) -> Option<String> {
        Some(self.process()?.variables.get(name)?.known().filter(|text| !text.is_empty())?.to_owned())
    }

    /// The first of these variables in the engine's process, or else in this one.
    pub fn variable(&self, names: &[&str]) -> Option<String> {
        let own = |name| std::env::var(name).ok().filter(|text| !text.is_empty());
        names.iter().find_map(|name| self.deployed_variable(name)).or_else(|| names.iter().find_map(own))
    }

    /// Signs for an AWS service, with the keys under the first of `prefixes` that has them.
    pub fn signer(&self, service: &str, region: String, prefixes: &[&str]) -> Signer {
        let setting = |prefix: &str, name: &str| self.get(&format!("{prefix}.{name}")).ok().flatten();
        let declared =
            prefixes.iter().flat_map(|prefix| KEY_PROPERTIES.map(|names| names.map(|name| setting(prefix, name))));
        let keys = declared.chain([KEY_VARIABLES.map(|name| self.deployed_variable(name))]).find_map(
            |[id, secret, session_token]| {
                Some(Credential { access_key_id: id?, secret_access_key: secret?, session_token, expires_in: None })
            },
        );
        let profile = prefixes.iter().find_map(|prefix| setting(prefix, "profile-name"));
        Signer { service: service.to_owned(), region, keys, profile }
    }

    /// The region that the AWS SDK would find when no setting gives one.
    pub fn ambient_region(&self) -> Option<String> {
        let profile = self.first_of(&["glue.profile-name", "client.profile-name"]).ok().flatten();
        self.variable(&["AWS_REGION", "AWS_DEFAULT_REGION"]).or_else(|| aws::own_region(profile.as_deref()))
    }
}

/// Names only the variables that are missing, since the text around them may be secret.
pub fn known<'a>(what: &str, value: &'a Value) -> Answer<&'a str> {
    value.known().ok_or_else(|| {
        let variable = value.holes().find_map(|hole| match hole {
            Hole::Variable(name) => Some(format!("needs the variable {name}, which is not set")),
            _ => None,
        });
        let reason = variable.unwrap_or_else(|| "cannot be worked out from the files".to_owned());
        Failure::new(Cause::Setting, format!("its `{what}` {reason}"))
    })
}

/// The public address of an AWS service.
pub fn aws_endpoint(service: &str, region: &str) -> String {
    let suffix = if region.starts_with("cn-") { ".cn" } else { "" };
    format!("https://{service}.{region}.amazonaws.com{suffix}")
}
