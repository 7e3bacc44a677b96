//! Access tokens, with which an app on a device reaches its own recipient's data.
//!
//! A token is a signed claim to a recipient's row. Nothing is stored, and since a row's key is
//! never used again, erasing the recipient ends every token of theirs.

use std::time::Duration;

use pushwell_domain::records::RecipientKey;
use pushwell_domain::rules::access;
use pushwell_domain::{RecipientId, Timestamp};

use super::only;
use crate::vault::Purpose;
use crate::view::AccessToken;
use crate::{App, Engine, Result};

impl App {
    /// A token for one recipient, good for `ttl`: an hour by default, and 24 hours at most.
    pub async fn issue_access_token(
        &self,
        recipient: RecipientId,
        ttl: Option<Duration>,
    ) -> Result<AccessToken> {
        let expires_at = access::expires_at(ttl, self.now())?;
        let keys = self
            .write(recipient, |unit, recipient| Box::pin(unit.lock_named(vec![recipient.clone()])));
        let claim =
            [only(keys.await?)?.0.to_be_bytes(), expires_at.millis().to_be_bytes()].concat();
        Ok(AccessToken {
            token: self.vault().sign(Purpose::AccessToken, self.key(), &claim),
            expires_at,
        })
    }

    fn claimed_recipient(&self, token: &str) -> Option<RecipientKey> {
        let claim = self.vault().verify::<16>(Purpose::AccessToken, self.key(), token)?;
        let ([key, expires_at], []) = claim.as_chunks() else { return None };
        let expires_at = Timestamp::from_millis(i64::from_be_bytes(*expires_at));
        (self.now() < expires_at).then(|| RecipientKey(i64::from_be_bytes(*key)))
    }
}

impl Engine {
    /// The app and the recipient that an access token stands for, if it is genuine and still good.
    pub async fn authenticate(&self, token: &str) -> Result<Option<(App, RecipientId)>> {
        let Some((app, key)) =
            self.apps().find_map(|app| Some((app, app.claimed_recipient(token)?)))
        else {
            return Ok(None);
        };
        let found = app.read(key, |unit, key| {
            Box::pin(async move { Ok(unit.rows.recipients(&[*key]).await?) })
        });
        Ok(found.await?.pop().map(|recipient| (app.clone(), recipient.id)))
    }
}
