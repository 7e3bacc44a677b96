use async_trait::async_trait;

use super::StoreResult;
use crate::records::{Device, DeviceKey, Fingerprint, RecipientKey};

/// Devices. A locale or a time zone that no longer parses reads as `None`.
#[async_trait]
pub trait DeviceRows {
    /// The devices with these keys.
    async fn devices(&mut self, keys: &[DeviceKey]) -> StoreResult<Vec<Device>>;

    /// All the devices of these recipients, revoked ones too.
    async fn devices_of(&mut self, recipients: &[RecipientKey]) -> StoreResult<Vec<Device>>;

    /// The same, locked, so that saving them cannot undo a key rotation.
    async fn lock_devices_of(&mut self, recipients: &[RecipientKey]) -> StoreResult<Vec<Device>>;

    /// The recipients whose devices have these tokens.
    async fn token_owners(&mut self, tokens: &[Fingerprint]) -> StoreResult<Vec<RecipientKey>>;

    /// Keys for `count` new devices, in rising order. They need not all be used.
    async fn reserve_device_keys(&mut self, count: usize) -> StoreResult<Vec<DeviceKey>>;

    /// Writes devices, new or not, each at most once. Tokens and ids may move among them in any
    /// way. A token that a device outside the batch has is a [`Conflict`](super::StoreError::Conflict).
    async fn save_devices(&mut self, devices: &[Device]) -> StoreResult<()>;
}
