//! What Pushwell's push adapters share. It knows no one provider.
//!
//! There are two ways to send, with one contract: a request is built just before it goes on the
//! wire, it is resent only when the peer certainly did not process it, and its reply is read up to
//! a limit. A [`Pool`] is for one busy HTTP/2 origin, and a [`Client`] is for everything else.
//!
//! This crate joins Pushwell's own crates to each other, and is outside the stability promise.

mod client;
pub mod jwt;
mod origin;
pub mod overrides;
pub mod pem;
mod pool;
mod reply;
mod resend;
mod tls;
mod wire;

pub use client::Client;
pub use origin::Origin;
pub use pool::{ConnectionId, Pool};
pub use reply::Reply;
pub use tls::Tls;
pub use wire::{check_header_text, secret_header, time_left, to_json, unsendable};
