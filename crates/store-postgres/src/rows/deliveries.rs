use async_trait::async_trait;
use pushwell_domain::NotificationId;
use pushwell_domain::delivery::{Lifecycle, Ticket};
use pushwell_domain::ports::store::{DeliveryRows, StoreResult};
use pushwell_domain::records::{Delivery, DeliveryRef, RecipientKey, decode_log, encode_log};

use crate::statement::{Statement, distinct, sql};
use crate::transaction::PostgresTransaction;
use crate::values::{Columns, FreeText, FromColumns};

/// A delivery's key, and the columns that can change while it is open.
macro_rules! changing_columns {
    () => {
        " notification, id, generation, route, provider, received_at, opened_at, state, code,
        attempts, due_at, stop, ticket, ticketed_at, log "
    };
}

macro_rules! fixed_columns {
    () => {
        " expires_at, app, recipient, broadcast, resolution, occurred_at, device, discards, redriven "
    };
}

/// A statement with all of a delivery's columns between each two of its parts.
macro_rules! with_columns {
    ($first:literal $(, $rest:literal)+) => {
        $crate::statement::sql(concat!(
            $first
            $(, $crate::rows::deliveries::changing_columns!(), ",", $crate::rows::deliveries::fixed_columns!(), $rest)+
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
            notification: row.read()?,
            id: row.read()?,
            generation: row.read()?,
            route: row.read()?,
            provider: row.read()?,
            received_at: row.read()?,
            opened_at: row.read()?,
            life: row.read()?,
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

/// Binds `changing_columns!` as `$1` to `$15`.
fn bind_changing(statement: Statement, rows: &[&Delivery]) -> Statement {
    let each = || rows.iter();
    let tickets = || each().map(|row| row.life.ticket.as_ref());
    statement
        .batch(each().map(|row| row.notification))
        .batch(each().map(|row| row.id))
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
fn bind_all(statement: Statement, rows: &[&Delivery]) -> Statement {
    let each = || rows.iter();
    bind_changing(statement, rows)
        .batch(each().map(|row| row.life.expires_at))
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

/// Those that are final, and those that are open.
fn split(deliveries: &[Delivery]) -> (Vec<&Delivery>, Vec<&Delivery>) {
    deliveries.iter().partition(|delivery| delivery.life.state.is_final())
}

#[async_trait]
impl DeliveryRows for PostgresTransaction<'_> {
    async fn insert_deliveries(&mut self, deliveries: &[Delivery]) -> StoreResult<()> {
        let (finished, open) = split(deliveries);
        let insert = with_columns!(
            "INSERT INTO @open_deliveries (",
            ", lane) SELECT * FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13,
                $14, $15, $16, $17, $18, $19, $20, $21, $22, $23, $24, $25)"
        );
        self.execute(bind_all(insert, &open).batch(open.iter().map(|row| row.lane()))).await?;
        let insert = with_columns!(
            "INSERT INTO @finished_deliveries (",
            ") SELECT * FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14,
                $15, $16, $17, $18, $19, $20, $21, $22, $23, $24)"
        );
        self.execute(bind_all(insert, &finished)).await
    }

    async fn save_open(&mut self, deliveries: &[Delivery]) -> StoreResult<()> {
        const UPDATE: &str = concat!(
            "UPDATE @open_deliveries AS saved SET
                generation = new.generation, route = new.route, provider = new.provider,
                received_at = new.received_at, opened_at = new.opened_at, state = new.state,
                code = new.code, attempts = new.attempts, due_at = new.due_at, stop = new.stop,
                ticket = new.ticket, ticketed_at = new.ticketed_at, log = new.log,
                lane = new.lane
            FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)
                AS new (",
            changing_columns!(),
            ", lane)
            WHERE saved.notification = ANY(ARRAY[new.notification]) AND saved.id = new.id"
        );
        const FINISH: &str = concat!(
            "WITH finished AS (
                DELETE FROM @open_deliveries AS saved
                USING unnest($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)
                    AS new (",
            changing_columns!(),
            ")
                WHERE saved.notification = ANY(ARRAY[new.notification]) AND saved.id = new.id
                RETURNING new.*,",
            fixed_columns!(),
            "
            )
            INSERT INTO @finished_deliveries (",
            changing_columns!(),
            ",",
            fixed_columns!(),
            ")
            SELECT * FROM finished"
        );
        let (finished, open) = split(deliveries);
        self.dead_rows += deliveries.len();
        self.execute(bind_changing(sql(FINISH), &finished)).await?;
        self.execute(bind_changing(sql(UPDATE), &open).batch(open.iter().map(|row| row.lane())))
            .await
    }

    async fn save_finished(&mut self, deliveries: &[Delivery]) -> StoreResult<()> {
        let save = "UPDATE @finished_deliveries AS saved
            SET received_at = new.received_at, opened_at = new.opened_at, redriven = new.redriven
            FROM unnest($1, $2, $3, $4, $5)
                AS new (notification, id, received_at, opened_at, redriven)
            WHERE saved.notification = ANY(ARRAY[new.notification]) AND saved.id = new.id";
        let each = || deliveries.iter();
        let save = sql(save)
            .batch(each().map(|row| row.notification))
            .batch(each().map(|row| row.id))
            .batch(each().map(|row| row.received_at))
            .batch(each().map(|row| row.opened_at))
            .batch(each().map(|row| row.redriven));
        self.execute(save).await
    }

    async fn lock_open(&mut self, deliveries: &[DeliveryRef]) -> StoreResult<Vec<Delivery>> {
        let lock = with_columns!(
            "SELECT locked.* FROM unnest($1, $2) AS wanted (notification, id), LATERAL (SELECT",
            "FROM @open_deliveries WHERE notification = wanted.notification AND id = wanted.id
            FOR UPDATE) AS locked"
        );
        self.all(bind_references(lock, deliveries)).await
    }

    async fn lock_open_of(
        &mut self,
        notifications: &[NotificationId],
    ) -> StoreResult<Vec<Delivery>> {
        let lock = with_columns!(
            "SELECT",
            "FROM @open_deliveries WHERE notification = ANY($1) ORDER BY notification, id FOR UPDATE"
        );
        self.all(lock.batch(notifications)).await
    }

    async fn lock_open_for(&mut self, recipients: &[RecipientKey]) -> StoreResult<Vec<Delivery>> {
        // Most of a long history is older than anything open, and needs no lookup.
        let lock = with_columns!(
            "SELECT",
            "FROM @open_deliveries WHERE notification = ANY(ARRAY(
                SELECT id FROM (
                    SELECT id FROM @notifications
                    WHERE recipient = ANY($1) AND recipient IS NOT NULL OFFSET 0
                ) AS theirs
                WHERE id >= (SELECT notification FROM @open_deliveries ORDER BY 1 LIMIT 1)
            ))
            ORDER BY notification, id FOR UPDATE"
        );
        self.all(lock.batch(recipients)).await
    }

    async fn lock_finished(&mut self, deliveries: &[DeliveryRef]) -> StoreResult<Vec<Delivery>> {
        let lock = with_columns!(
            "SELECT locked.* FROM unnest($1, $2) AS wanted (notification, id), LATERAL (SELECT",
            "FROM @finished_deliveries WHERE notification = wanted.notification AND id = wanted.id
            FOR UPDATE) AS locked"
        );
        self.all(bind_references(lock, deliveries)).await
    }

    async fn deliveries_of(
        &mut self,
        notifications: &[NotificationId],
    ) -> StoreResult<Vec<Delivery>> {
        let read = with_columns!(
            "SELECT",
            "FROM @open_deliveries WHERE notification = ANY($1) UNION ALL SELECT",
            "FROM @finished_deliveries WHERE notification = ANY($1)"
        );
        self.all(read.batch(notifications)).await
    }

    async fn delete_deliveries(&mut self, notifications: &[NotificationId]) -> StoreResult<()> {
        // Two statements, so that the second sees a delivery that finished while the first waited.
        let open = sql("DELETE FROM @open_deliveries WHERE notification = ANY($1)");
        self.execute(open.batch(notifications)).await?;
        let finished = sql("DELETE FROM @finished_deliveries WHERE notification = ANY($1)");
        self.execute(finished.batch(notifications)).await
    }
}
