//! What an app says of a device.

use std::fmt;

use crate::named::named_enum;
use crate::{Locale, Provider, TimeZone, Token};

/// A device's token and settings. A setting that is `None` keeps its value.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Registration {
    /// Whose token it is.
    pub provider: Provider,
    /// The token as it was pasted; for Web Push, the browser's subscription as JSON.
    pub token: Token,
    /// Whether an APNs token is from Apple's development environment.
    pub sandbox: Option<bool>,
    /// A name for people to read.
    pub name: Option<String>,
    /// The device's language.
    pub locale: Option<Locale>,
    /// The device's time zone.
    pub timezone: Option<TimeZone>,
    /// Whether the device gets pushes.
    pub push: Option<bool>,
    /// The key that private data is sealed with.
    pub envelope_key: Option<EnvelopeKey>,
    /// Who draws notifications on Android.
    pub render: Option<Render>,
}

impl Registration {
    /// A token, with no change of settings.
    pub fn new(provider: Provider, token: Token) -> Self {
        Self {
            provider,
            token,
            sandbox: None,
            name: None,
            locale: None,
            timezone: None,
            push: None,
            envelope_key: None,
            render: None,
        }
    }
}

/// A change of a device's settings. `None` keeps a value, and `Some(None)` resets it.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct DeviceChange {
    /// Whether the device gets pushes.
    pub push: Option<bool>,
    /// A name for people to read.
    pub name: Option<Option<String>>,
    /// The device's language.
    pub locale: Option<Option<Locale>>,
    /// The device's time zone.
    pub timezone: Option<Option<TimeZone>>,
}

/// A device's own AES-256 key.
#[derive(Clone)]
pub struct EnvelopeKey([u8; 32]);

impl EnvelopeKey {
    /// Wraps a key so that it cannot be logged by accident.
    pub fn new(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The bytes of the key.
    pub fn expose(&self) -> &[u8; 32] {
        &self.0
    }
}

impl fmt::Debug for EnvelopeKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("EnvelopeKey(..)")
    }
}

named_enum! {
    /// Who draws a notification on Android.
    #[derive(Default)]
    pub enum Render {
        /// The system, from the message's `notification`.
        #[default]
        System = (1, "system"),
        /// The app, from the message's data.
        App = (2, "app"),
    }
}
