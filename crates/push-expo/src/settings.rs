//! An app's `expo` section.

use std::num::NonZeroU32;
use std::time::Duration;

use pushwell_domain::ProviderTraits;
use secrecy::SecretString;

/// An app's `expo` section, with the contents of files in place of their paths.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ExpoSettings {
    /// Needed only by a project with enhanced push security.
    pub access_token: Option<SecretString>,
    /// The wait before a ticket's receipt is asked for, and between askings.
    pub receipt_delay: Duration,
    /// An HTTPS origin in place of Expo's.
    pub endpoint: Option<String>,
    /// The contents of `ca_file`: more roots to trust, as PEM.
    pub extra_roots: Option<Vec<u8>>,
    /// The most pushes a second for each worker. `None` stands for 600, Expo's limit.
    pub rate_limit: Option<NonZeroU32>,
}

impl ExpoSettings {
    /// The defaults. No setting is required.
    pub fn new() -> Self {
        Self {
            access_token: None,
            receipt_delay: ProviderTraits::default().receipt_delay,
            endpoint: None,
            extra_roots: None,
            rate_limit: None,
        }
    }
}

impl Default for ExpoSettings {
    fn default() -> Self {
        Self::new()
    }
}
