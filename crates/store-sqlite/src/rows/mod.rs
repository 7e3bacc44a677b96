//! The port's traits, one to a file.
//!
//! A batch is one cached statement that runs once for each row: there is no round trip to save.
//! SQLite has no statistics here, so a statement that could take a wrong index names the right one.

mod apps;
mod broadcasts;
mod deliveries;
mod devices;
mod marks;
mod notifications;
mod recipients;
mod reports;
mod sealed;
mod topics;
mod webhooks;
mod worklist;
