//! An app's `webhook` section.

use std::sync::Arc;

use pushwell_domain::Invalid;
use pushwell_domain::records::WebhookEvent;
use pushwell_engine::WebhookSetup;
use pushwell_webhook::HttpWebhook;
use secrecy::SecretString;

use crate::AppBuilder;
use crate::config::Section;

/// An app's `webhook` section.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct WebhookSettings {
    /// Where to post, by `http` or `https`.
    pub url: SecretString,
    /// What to sign with: `whsec_` and base64.
    pub secret: SecretString,
    /// What to report.
    pub events: Vec<WebhookEvent>,
}

impl WebhookSettings {
    /// Reports failed deliveries, revoked devices, and routes that are held or recover.
    pub fn new(url: impl Into<SecretString>, secret: impl Into<SecretString>) -> Self {
        let events = vec![
            WebhookEvent::DeliveryFailed,
            WebhookEvent::DeviceRevoked,
            WebhookEvent::RouteHeld,
            WebhookEvent::RouteRecovered,
        ];
        Self { url: url.into(), secret: secret.into(), events }
    }
}

impl AppBuilder {
    /// Reports events to a receiver of yours, as Standard Webhooks.
    pub fn webhook(mut self, settings: WebhookSettings) -> Result<Self, Invalid> {
        let WebhookSettings { url, secret, events } = settings;
        let sender = HttpWebhook::new(pushwell_webhook::WebhookSettings { url, secret });
        let sender = Arc::new(sender.map_err(|invalid| self.blame("webhook", invalid))?);
        self.setup.webhook = Some(WebhookSetup { sender, events });
        Ok(self)
    }
}

pub(super) fn read(app: AppBuilder, section: &Section<'_>) -> Result<AppBuilder, Invalid> {
    let mut settings = WebhookSettings::new(
        section.required("url", Section::secret)?,
        section.required("secret", Section::secret)?,
    );
    settings.events = section.parsed_list("events")?.unwrap_or(settings.events);
    app.webhook(settings)
}
