//! Pushwell's adapter for Firebase Cloud Messaging: the HTTP v1 API, with a service account.
//!
//! Only the settings, which the `pushwell` crate re-exports, are inside the stability promise.

mod access;
mod adapter;
mod classify;
mod device_token;
mod overrides;
mod render;
mod service_account;
mod settings;
mod sign_in;
mod size;
mod verify;
mod wire;

pub use adapter::Fcm;
pub use settings::FcmSettings;
