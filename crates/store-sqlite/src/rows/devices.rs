use async_trait::async_trait;
use pushwell_domain::Render;
use pushwell_domain::ports::store::{DeviceRows, StoreResult, distinct};
use pushwell_domain::records::{
    Device, DeviceKey, Fingerprint, RecipientKey, Revocation, RevokedReason,
};

use crate::sql::{Bind, Columns, Decode, Parameters};
use crate::transaction::SqliteTransaction;

macro_rules! columns {
    () => {
        "key, recipient, id, provider, route, sandbox, token, token_fingerprint, envelope_key,
         name, locale, timezone, push, render, generation, token_generation, revoked_generation,
         created_at, registered_at, revoked_reason, revoked_at"
    };
}

const BY_KEY: &str = concat!("SELECT ", columns!(), " FROM devices WHERE key = ?");
const BY_RECIPIENT: &str = concat!("SELECT ", columns!(), " FROM devices WHERE recipient = ?");
const INSERT: &str = concat!(
    "INSERT INTO devices (",
    columns!(),
    ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
);

#[async_trait]
impl DeviceRows for SqliteTransaction<'_> {
    async fn devices(&mut self, keys: &[DeviceKey]) -> StoreResult<Vec<Device>> {
        self.select_each(BY_KEY, keys)
    }

    async fn devices_of(&mut self, recipients: &[RecipientKey]) -> StoreResult<Vec<Device>> {
        self.select_each(BY_RECIPIENT, recipients)
    }

    async fn lock_devices_of(&mut self, recipients: &[RecipientKey]) -> StoreResult<Vec<Device>> {
        self.devices_of(recipients).await
    }

    async fn token_owners(&mut self, tokens: &[Fingerprint]) -> StoreResult<Vec<RecipientKey>> {
        self.select_each("SELECT recipient FROM devices WHERE token_fingerprint = ?", tokens)
            .map(distinct)
    }

    async fn reserve_device_keys(&mut self, count: usize) -> StoreResult<Vec<DeviceKey>> {
        if count == 0 {
            return Ok(Vec::new());
        }
        let last: i64 = self.get("SELECT last_device_key FROM store", ())?;
        self.execute("UPDATE store SET last_device_key = last_device_key + ?", count)?;
        Ok((last + 1..).take(count).map(DeviceKey).collect())
    }

    async fn save_devices(&mut self, devices: &[Device]) -> StoreResult<()> {
        // Uniqueness is checked row by row, so all the old rows go first: then tokens can swap.
        let keys = devices.iter().map(|device| device.key);
        self.execute_each("DELETE FROM devices WHERE key = ?", keys)?;
        self.execute_each(INSERT, devices).map(drop)
    }
}

impl Bind for Device {
    fn bind(&self, parameters: &mut Parameters<'_, '_>) -> rusqlite::Result<()> {
        parameters.add((self.key, self.recipient, &self.id, &self.provider, self.route))?;
        parameters.add((self.sandbox, &self.token, self.token_fingerprint, &self.envelope_key))?;
        parameters.add((&self.name, &self.locale, &self.timezone, self.push, self.render))?;
        parameters.add((self.generation, self.token_generation, self.revoked_generation))?;
        parameters.add((self.created_at, self.registered_at))?;
        parameters.add(self.revoked.map(|revoked| (revoked.reason, revoked.at)))
    }
}

impl Decode for Device {
    fn decode(columns: &mut Columns<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            key: columns.read()?,
            recipient: columns.read()?,
            id: columns.read()?,
            provider: columns.read()?,
            route: columns.read()?,
            sandbox: columns.read()?,
            token: columns.read()?,
            token_fingerprint: columns.read()?,
            envelope_key: columns.read()?,
            name: columns.read()?,
            locale: columns.parsed()?,
            timezone: columns.parsed()?,
            push: columns.read()?,
            render: columns.variant(Render::from_number)?.unwrap_or_default(),
            generation: columns.read()?,
            token_generation: columns.read()?,
            revoked_generation: columns.read()?,
            created_at: columns.read()?,
            registered_at: columns.read()?,
            revoked: {
                // A damaged reason must not bring a device back.
                let reason = columns.variant(RevokedReason::from_number)?;
                let reason = reason.unwrap_or(RevokedReason::Removed);
                columns.read::<Option<_>>()?.map(|at| Revocation { reason, at })
            },
        })
    }
}
