//! An app's `apns` section.

use std::sync::Arc;

use pushwell_clock::SystemClock;
use pushwell_domain::Invalid;
use pushwell_push_apns::{Apns, ApnsSettings};

use crate::AppBuilder;
use crate::config::Section;

impl AppBuilder {
    /// Sends through the Apple Push Notification service.
    pub fn apns(self, settings: ApnsSettings) -> Result<Self, Invalid> {
        let apns = Apns::new(settings, Arc::new(SystemClock));
        let apns = apns.map_err(|invalid| self.blame("apns", invalid))?;
        Ok(self.adapter(apns))
    }
}

pub(super) fn read(app: AppBuilder, section: &Section<'_>) -> Result<AppBuilder, Invalid> {
    let mut settings = ApnsSettings::new(
        section.required("team_id", Section::text)?,
        section.required("key_id", Section::text)?,
        section.required("key_file", |section, _| section.secret_or_file("key"))?,
        section.required("topic", Section::text)?,
    );
    settings.sandbox_key_id = section.text("sandbox_key_id")?;
    settings.sandbox_key = section.secret_or_file("sandbox_key")?;
    settings.sandbox = section.flag("sandbox")?.unwrap_or(settings.sandbox);
    settings.server_error_delay =
        section.duration("server_error_delay")?.unwrap_or(settings.server_error_delay);
    settings.endpoint = section.text("endpoint")?;
    settings.extra_roots = section.extra_roots()?;
    settings.rate_limit = section.count("rate_limit")?;
    app.apns(settings)
}
