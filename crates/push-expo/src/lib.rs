//! Pushwell's adapter for Expo's push service: batches, tickets and receipts.
//!
//! Only the settings, which the `pushwell` crate re-exports, are inside the stability promise.

mod adapter;
mod api;
mod batch;
mod classify;
mod device_token;
mod receipts;
mod render;
mod settings;
mod split;

pub use adapter::Expo;
pub use settings::ExpoSettings;
