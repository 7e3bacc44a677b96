//! Bringing devices over from another service.

use pushwell_domain::{DeviceId, RecipientId, Registration};

use super::register::{ActiveToken, Request, register};
use crate::error::Attempted;
use crate::unit::Unit;
use crate::{App, Result};

/// One device to import.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ImportRow {
    /// Whose it is.
    pub recipient: RecipientId,
    /// The app's id for it. Without one, an id is derived from the token.
    pub device: Option<DeviceId>,
    /// Its token and settings.
    pub registration: Registration,
}

impl ImportRow {
    /// A row with these fields.
    pub fn new(
        recipient: RecipientId,
        device: Option<DeviceId>,
        registration: Registration,
    ) -> Self {
        Self { recipient, device, registration }
    }
}

/// What became of an [`ImportRow`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Imported {
    /// It was registered.
    Registered,
    /// Its token was active already, and was left alone.
    AlreadyActive,
}

impl App {
    /// Registers, in one transaction, those rows whose tokens are not active yet, and answers each
    /// in order. One that is refused spares the others.
    pub async fn import_devices(&self, rows: Vec<ImportRow>) -> Result<Vec<Result<Imported>>> {
        let (requests, refusals) = self.sift(rows);
        let answers = self.write(requests, |unit, requests| {
            Box::pin(register(unit, requests, ActiveToken::LeaveAlone))
        });
        Ok(weave(refusals, answers.await?.iter().map(Option::is_some)))
    }

    /// What [`App::import_devices`] would answer, with nothing stored.
    pub async fn preview_import(&self, rows: Vec<ImportRow>) -> Result<Vec<Result<Imported>>> {
        let (requests, refusals) = self.sift(rows);
        Ok(weave(
            refusals,
            self.read(requests, |unit, requests| Box::pin(are_new(unit, requests))).await?,
        ))
    }

    fn sift(&self, rows: Vec<ImportRow>) -> (Vec<Request>, Vec<Result<()>>) {
        let mut requests = Vec::with_capacity(rows.len());
        let check = |row: ImportRow| {
            self.registration(row.recipient, row.device, row.registration)
                .map(|request| requests.push(request))
        };
        let refusals = rows.into_iter().map(check).collect();
        (requests, refusals)
    }
}

async fn are_new(unit: &mut Unit<'_>, requests: &[Request]) -> Attempted<Vec<bool>> {
    let tokens: Vec<_> = requests.iter().map(|request| request.fingerprint).collect();
    let owners = unit.rows.token_owners(&tokens).await?;
    let devices = unit.rows.devices_of(&owners).await?;
    let mut active: std::collections::HashSet<_> =
        devices.iter().filter_map(|device| device.token_fingerprint).collect();
    Ok(tokens.into_iter().map(|token| active.insert(token)).collect())
}

fn weave(
    refusals: Vec<Result<()>>,
    registered: impl IntoIterator<Item = bool>,
) -> Vec<Result<Imported>> {
    let mut registered = registered.into_iter();
    let mut answer = |()| {
        if registered.next() == Some(true) { Imported::Registered } else { Imported::AlreadyActive }
    };
    refusals.into_iter().map(|refusal| refusal.map(&mut answer)).collect()
}
