//! A delivery's columns, which are the same in the open table and the finished one.

use pushwell_domain::delivery::{Lifecycle, Ticket};
use pushwell_domain::ports::store::distinct;
use pushwell_domain::records::{Delivery, DeliveryRef, decode_log, encode_log};

use crate::statement::Statement;
use crate::values::{Columns, FreeText, FromColumns};

/// The columns that can change while a delivery is open.
macro_rules! changing_columns {
    () => {
        " generation, route, provider, received_at, opened_at, state, code, attempts, due_at, stop,
        ticket, ticketed_at, log "
    };
}

macro_rules! fixed_columns {
    () => {
        " expires_at, notification, id, app, recipient, broadcast, resolution, occurred_at, device,
        discards, redriven "
    };
}

/// A statement with all of a delivery's columns between each two of its parts.
macro_rules! with_columns {
    ($first:literal $(, $rest:expr)+) => {
        $crate::statement::sql(concat!(
            $first $(,
                $crate::rows::delivery_columns::changing_columns!(),
                ",",
                $crate::rows::delivery_columns::fixed_columns!(),
                $rest
            )+
        ))
    };
}

pub(super) use {changing_columns, fixed_columns, with_columns};

impl FromColumns for DeliveryRef {
    fn from_columns(row: &mut Columns<'_>) -> sqlx::Result<Self> {
        Ok(Self { notification: row.read()?, id: row.read()? })
    }
}

impl FromColumns for Lifecycle {
    fn from_columns(row: &mut Columns<'_>) -> sqlx::Result<Self> {
        let (state, code, attempts, due_at) = (row.read()?, row.read()?, row.read()?, row.read()?);
        let stop = row.read()?;
        let ticket = Option::<FreeText>::zip(row.read()?, row.read()?);
        let log = decode_log(row.text()?);

        let mut life = Self::new(due_at, row.read()?);
        life.state = state;
        life.code = code;
        life.attempts = attempts;
        life.stop = stop;
        life.ticket = ticket.map(|(id, issued_at)| Ticket::new(id.0, issued_at));
        life.log = log;
        Ok(life)
    }
}

impl FromColumns for Delivery {
    fn from_columns(row: &mut Columns<'_>) -> sqlx::Result<Self> {
        Ok(Self {
            generation: row.read()?,
            route: row.read()?,
            provider: row.read()?,
            received_at: row.read()?,
            opened_at: row.read()?,
            life: row.read()?,
            notification: row.read()?,
            id: row.read()?,
            app: row.read()?,
            recipient: row.read()?,
            broadcast: row.read()?,
            resolution: row.read()?,
            occurred_at: row.read()?,
            device: row.read()?,
            discards: row.read()?,
            redriven: row.read()?,
        })
    }
}

/// Binds `changing_columns!` as `$1` to `$13`.
pub(super) fn bind_changing(statement: Statement, rows: &[&Delivery]) -> Statement {
    let each = || rows.iter();
    let tickets = || each().map(|row| row.life.ticket.as_ref());
    statement
        .batch(each().map(|row| row.generation))
        .batch(each().map(|row| row.route))
        .batch(each().map(|row| &row.provider))
        .batch(each().map(|row| row.received_at))
        .batch(each().map(|row| row.opened_at))
        .batch(each().map(|row| row.life.state))
        .batch(each().map(|row| row.life.code))
        .batch(each().map(|row| row.life.attempts))
        .batch(each().map(|row| row.life.due_at))
        .batch(each().map(|row| row.life.stop))
        .batch(tickets().map(|ticket| ticket.map(|ticket| FreeText(&ticket.id))))
        .batch(tickets().map(|ticket| ticket.map(|ticket| ticket.issued_at)))
        .batch(each().map(|row| encode_log(&row.life.log)))
}

/// Binds those and then `fixed_columns!`, as `$1` to `$24`.
pub(super) fn bind_all(statement: Statement, rows: &[&Delivery]) -> Statement {
    let each = || rows.iter();
    bind_changing(statement, rows)
        .batch(each().map(|row| row.life.expires_at))
        .batch(each().map(|row| row.notification))
        .batch(each().map(|row| row.id))
        .batch(each().map(|row| row.app))
        .batch(each().map(|row| row.recipient))
        .batch(each().map(|row| row.broadcast))
        .batch(each().map(|row| row.resolution))
        .batch(each().map(|row| row.occurred_at))
        .batch(each().map(|row| row.device))
        .batch(each().map(|row| row.discards))
        .batch(each().map(|row| row.redriven))
}

/// Binds references as two arrays, in the order in which they are locked.
pub(super) fn bind_references(statement: Statement, references: &[DeliveryRef]) -> Statement {
    let references = distinct(references);
    statement
        .batch(references.iter().map(|reference| reference.notification))
        .batch(references.iter().map(|reference| reference.id))
}
