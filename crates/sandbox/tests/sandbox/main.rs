//! The sandbox as plain HTTP clients see it.
#![allow(clippy::unwrap_used, reason = "test support")]

mod apns;
mod connections;
mod expo;
mod fcm;
mod handle;
mod support;
mod web;
