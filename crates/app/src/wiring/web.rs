//! An app's `web` section.

use std::sync::Arc;

use pushwell_clock::SystemClock;
use pushwell_domain::Invalid;
use pushwell_push_web::{WebPush, WebPushSettings, generate_private_key};
use secrecy::ExposeSecret;

use crate::AppBuilder;
use crate::config::Section;
use crate::error::renamed;

impl AppBuilder {
    /// Sends to browsers, by Web Push.
    pub fn web(mut self, settings: WebPushSettings) -> Result<Self, Invalid> {
        let web = WebPush::new(settings, Arc::new(SystemClock));
        let web = web.map_err(|invalid| self.blame("web", invalid))?;
        self.web_public_key = Some(web.public_key().to_owned());
        Ok(self.adapter(web))
    }
}

pub(super) fn read(app: AppBuilder, section: &Section<'_>) -> Result<AppBuilder, Invalid> {
    let mut settings = WebPushSettings::new(
        section.required("subject", Section::text)?,
        section.required("private_key", Section::secret)?,
    );
    settings.extra_push_origins = section.texts("extra_push_origins")?.unwrap_or_default();
    settings.extra_roots = section.extra_roots()?;
    settings.rate_limit = section.count("rate_limit")?;
    app.web(settings)
}

pub(super) fn new_keys(subject: &str) -> Result<(String, String), Invalid> {
    const FLAG: &str = "--web-push";
    let private = generate_private_key()
        .map_err(|error| Invalid::new(FLAG, format!("cannot make a key: {error}")))?;
    let web = WebPush::new(WebPushSettings::new(subject, private.clone()), Arc::new(SystemClock));
    let web = web.map_err(|invalid| renamed(invalid, |_| FLAG.to_owned()))?;
    Ok((private.expose_secret().to_owned(), web.public_key().to_owned()))
}
