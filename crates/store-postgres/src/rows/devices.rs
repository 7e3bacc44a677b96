use async_trait::async_trait;
use pushwell_domain::ports::store::{DeviceRows, StoreResult, distinct};
use pushwell_domain::records::{Device, DeviceKey, Fingerprint, RecipientKey, Revocation};
use pushwell_domain::{Locale, TimeZone};

use crate::statement::{sql, unnest};
use crate::transaction::PostgresTransaction;
use crate::values::{Columns, FreeText, FromColumns};

/// A statement with a device's columns between its two parts.
macro_rules! with_columns {
    ($before:literal, $after:expr) => {
        sql(concat!(
            $before,
            " key, recipient, id, provider, route, sandbox, token, token_fingerprint, envelope_key,
            name, locale, timezone, push, render, generation, token_generation, revoked_generation,
            created_at, registered_at, revoked_reason, revoked_at ",
            $after
        ))
    };
}

impl FromColumns for Device {
    fn from_columns(row: &mut Columns<'_>) -> sqlx::Result<Self> {
        Ok(Self {
            key: row.read()?,
            recipient: row.read()?,
            id: row.read()?,
            provider: row.read()?,
            route: row.read()?,
            sandbox: row.read()?,
            token: row.read()?,
            token_fingerprint: row.read()?,
            envelope_key: row.read()?,
            name: row.read::<Option<FreeText>>()?.map(|name| name.0),
            locale: row.text()?.and_then(|tag| tag.parse().ok()),
            timezone: row.text()?.and_then(|name| name.parse().ok()),
            push: row.read()?,
            render: row.read()?,
            generation: row.read()?,
            token_generation: row.read()?,
            revoked_generation: row.read()?,
            created_at: row.read()?,
            registered_at: row.read()?,
            revoked: Option::zip(row.read()?, row.read()?)
                .map(|(reason, at)| Revocation { reason, at }),
        })
    }
}

#[async_trait]
impl DeviceRows for PostgresTransaction<'_> {
    async fn devices(&mut self, keys: &[DeviceKey]) -> StoreResult<Vec<Device>> {
        self.all(with_columns!("SELECT", "FROM @devices WHERE key = ANY($1)").batch(keys)).await
    }

    async fn devices_of(&mut self, recipients: &[RecipientKey]) -> StoreResult<Vec<Device>> {
        let read = with_columns!("SELECT", "FROM @devices WHERE recipient = ANY($1)");
        self.all(read.batch(recipients)).await
    }

    async fn lock_devices_of(&mut self, recipients: &[RecipientKey]) -> StoreResult<Vec<Device>> {
        let lock = with_columns!(
            "SELECT",
            "FROM @devices WHERE recipient = ANY($1) ORDER BY key + 0 FOR UPDATE"
        );
        self.all(lock.batch(recipients)).await
    }

    async fn token_owners(&mut self, tokens: &[Fingerprint]) -> StoreResult<Vec<RecipientKey>> {
        let read = sql("SELECT recipient FROM @devices WHERE token_fingerprint = ANY($1)");
        Ok(distinct(self.all(read.batch(tokens)).await?))
    }

    async fn reserve_device_keys(&mut self, count: usize) -> StoreResult<Vec<DeviceKey>> {
        if count == 0 {
            return Ok(Vec::new());
        }
        let reserve = sql("SELECT nextval('@device_keys') FROM generate_series(1, $1)");
        self.all(reserve.bind(count)).await
    }

    async fn save_devices(&mut self, devices: &[Device]) -> StoreResult<()> {
        let each = || devices.iter();
        let save = with_columns!(
            "INSERT INTO @devices (",
            concat!(
                ") ",
                unnest!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21),
                " ON CONFLICT (key) DO UPDATE SET
                    recipient = excluded.recipient, id = excluded.id, provider = excluded.provider,
                    route = excluded.route, sandbox = excluded.sandbox, token = excluded.token,
                    token_fingerprint = excluded.token_fingerprint,
                    envelope_key = excluded.envelope_key, name = excluded.name,
                    locale = excluded.locale, timezone = excluded.timezone, push = excluded.push,
                    render = excluded.render, generation = excluded.generation,
                    token_generation = excluded.token_generation,
                    revoked_generation = excluded.revoked_generation,
                    created_at = excluded.created_at, registered_at = excluded.registered_at,
                    revoked_reason = excluded.revoked_reason, revoked_at = excluded.revoked_at"
            )
        )
        .batch(each().map(|device| device.key))
        .batch(each().map(|device| device.recipient))
        .batch(each().map(|device| &device.id))
        .batch(each().map(|device| &device.provider))
        .batch(each().map(|device| device.route))
        .batch(each().map(|device| device.sandbox))
        .batch(each().map(|device| &device.token))
        .batch(each().map(|device| device.token_fingerprint))
        .batch(each().map(|device| &device.envelope_key))
        .batch(each().map(|device| device.name.as_ref().map(FreeText)))
        .batch(each().map(|device| device.locale.as_ref().map(Locale::as_str)))
        .batch(each().map(|device| device.timezone.as_ref().map(TimeZone::as_str)))
        .batch(each().map(|device| device.push))
        .batch(each().map(|device| device.render))
        .batch(each().map(|device| device.generation))
        .batch(each().map(|device| device.token_generation))
        .batch(each().map(|device| device.revoked_generation))
        .batch(each().map(|device| device.created_at))
        .batch(each().map(|device| device.registered_at))
        .batch(each().map(|device| device.revoked.map(|revoked| revoked.reason)))
        .batch(each().map(|device| device.revoked.map(|revoked| revoked.at)));
        self.execute(save).await
    }
}
