//! Signs and posts webhooks, by the Standard Webhooks specification.
//!
//! This crate joins Pushwell's own crates and is outside the stability promise.

mod sender;
mod signature;
#[cfg(test)]
mod tests;

pub use sender::{HttpWebhook, WebhookSettings};
