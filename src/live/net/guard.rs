//! Decides which hosts may be contacted. Nothing in a repository can change its answers.

use std::collections::HashMap;
use std::sync::Mutex;

use globset::GlobSet;

use super::{Address, lock};
use crate::live::failure::{Answer, Cause, Failure};

/// Asks the user whether a host may be contacted.
pub type Consent = Box<dyn Fn(&str) -> bool + Send + Sync>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The address comes from the files, from a server's reply or from the command line.
    Lookup,
    /// The address comes from the user's own AWS set-up.
    Credentials,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Permission {
    Loopback,
    Allowed,
    NeedsConsent,
    Forbidden,
}

#[derive(Default)]
pub struct Guard {
    allowed: GlobSet,
    allows_instance_metadata: bool,
    consent: Option<Consent>,
    answers: Mutex<HashMap<String, bool>>,
}

impl Guard {
    pub fn new(allowed: GlobSet, allows_instance_metadata: bool, consent: Option<Consent>) -> Self {
        Self { allowed, allows_instance_metadata, consent, answers: Mutex::default() }
    }

    pub fn allows_instance_metadata(&self, purpose: Purpose) -> bool {
        self.allows_instance_metadata && purpose == Purpose::Credentials
    }

    pub fn permission(&self, address: &Address, purpose: Purpose) -> Permission {
        if address.is_loopback() {
            Permission::Loopback
        } else if address.is_instance_metadata() {
            if self.allows_instance_metadata(purpose) { Permission::Allowed } else { Permission::Forbidden }
        } else if self.allowed.is_match(address.name()) || self.allowed.is_match(address.to_string()) {
            Permission::Allowed
        } else {
            Permission::NeedsConsent
        }
    }

    pub fn admit(&self, address: &Address, purpose: Purpose) -> Answer<()> {
        match self.permission(address, purpose) {
            Permission::Loopback | Permission::Allowed => Ok(()),
            Permission::NeedsConsent if self.has_consent(&address.name()) => Ok(()),
            Permission::NeedsConsent => {
                Err(Failure::new(Cause::NotAllowed, format!("the host {} is not allowed", address.name())))
            }
            Permission::Forbidden => Err(forbidden(address)),
        }
    }

    /// The lock is held while asking, so that questions come one at a time and once for each host.
    fn has_consent(&self, host: &str) -> bool {
        let Some(ask) = &self.consent else { return false };
        *lock(&self.answers).entry(host.to_owned()).or_insert_with(|| ask(host))
    }
}

pub fn forbidden(address: &Address) -> Failure {
    Failure::new(Cause::Rejected, format!("{} is not allowed: it is an instance-metadata address", address.name()))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use globset::Glob;

    use super::*;

    fn at(text: &str) -> Address {
        Address::parse(text, 443).unwrap()
    }

    fn allowing(glob: &str, instance_metadata: bool) -> Guard {
        Guard::new(GlobSet::new([Glob::new(glob).unwrap()]).unwrap(), instance_metadata, None)
    }

    #[test]
    fn only_real_loopback_needs_no_leave() {
        let permission = |host| Guard::default().permission(&at(host), Purpose::Lookup);
        for host in ["localhost", "LOCALHOST:1", "127.0.0.2", "[::1]", "[::ffff:127.0.0.1]", "0x7f.1"] {
            assert_eq!(permission(host), Permission::Loopback, "{host}");
        }
        for host in ["localhost.example.com", "127.0.0.1.example.com", "app.localhost", "10.0.0.1"] {
            assert_eq!(permission(host), Permission::NeedsConsent, "{host}");
        }
    }

    #[test]
    fn a_glob_matches_the_whole_host_and_may_name_a_port() {
        let is_allowed = |glob, host| allowing(glob, false).admit(&at(host), Purpose::Lookup).is_ok();
        assert!(is_allowed("*.example.com", "a.b.example.com:8181"));
        assert!(!is_allowed("*.example.com", "a.example.com.example.org"));
        assert!(is_allowed("db.example.com:5432", "db.example.com:5432"));
        assert!(!is_allowed("db.example.com:5432", "db.example.com:22"));
    }

    #[test]
    fn instance_metadata_needs_its_flag_and_serves_credentials_only() {
        for host in
            ["169.254.169.254", "2852039166", "[::ffff:a9fe:a9fe]", "[fd00:ec2::254]", "metadata.google.internal"]
        {
            let permission = |flag, purpose| allowing("*", flag).permission(&at(host), purpose);
            assert_eq!(permission(false, Purpose::Credentials), Permission::Forbidden, "{host}");
            assert_eq!(permission(true, Purpose::Lookup), Permission::Forbidden, "{host}");
            assert_eq!(permission(true, Purpose::Credentials), Permission::Allowed, "{host}");
        }
    }

    #[test]
    fn the_user_is_asked_once_for_each_host() {
        let asked = Arc::new(Mutex::new(Vec::new()));
        let questions = asked.clone();
        let consent = move |host: &str| {
            lock(&questions).push(host.to_owned());
            host == "yes.example"
        };
        let guard = Guard::new(GlobSet::empty(), false, Some(Box::new(consent)));
        let hosts = ["yes.example:1", "no.example", "yes.example:2", "no.example", "localhost"];
        assert_eq!(hosts.map(|host| guard.admit(&at(host), Purpose::Lookup).is_ok()), [true, false, true, false, true]);
        assert_eq!(*lock(&asked), ["yes.example", "no.example"]);
    }
}
