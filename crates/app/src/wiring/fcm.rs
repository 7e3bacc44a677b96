//! An app's `fcm` section.

use std::sync::Arc;

use pushwell_clock::SystemClock;
use pushwell_domain::Invalid;
use pushwell_push_fcm::{Fcm, FcmSettings};

use crate::AppBuilder;
use crate::config::Section;

impl AppBuilder {
    /// Sends through Firebase Cloud Messaging.
    pub fn fcm(self, settings: FcmSettings) -> Result<Self, Invalid> {
        let fcm = Fcm::new(settings, Arc::new(SystemClock));
        let fcm = fcm.map_err(|invalid| self.blame("fcm", invalid))?;
        Ok(self.adapter(fcm))
    }
}

pub(super) fn read(app: AppBuilder, section: &Section<'_>) -> Result<AppBuilder, Invalid> {
    let mut settings = FcmSettings::new(
        section.required("credentials_file", |section, _| section.secret_or_file("credentials"))?,
    );
    settings.endpoint = section.text("endpoint")?;
    settings.extra_roots = section.extra_roots()?;
    settings.rate_limit = section.count("rate_limit")?;
    app.fcm(settings)
}
