use async_trait::async_trait;
use pushwell_domain::NotificationId;
use pushwell_domain::ports::store::{DeliveryRows, StoreResult};
use pushwell_domain::records::{Delivery, DeliveryRef, RecipientKey};

use super::delivery_columns::{
    bind_all, bind_changing, bind_references, changing_columns, fixed_columns, with_columns,
};
use crate::statement::{Statement, sql, unnest};
use crate::transaction::PostgresTransaction;
use crate::values::Address;

/// Those that are final, and those that are open.
fn split(deliveries: &[Delivery]) -> (Vec<&Delivery>, Vec<&Delivery>) {
    deliveries.iter().partition(|delivery| delivery.life.state.is_final())
}

impl PostgresTransaction<'_> {
    /// Runs a statement that locks open deliveries and selects their columns, then `ctid`.
    pub(super) async fn lock_deliveries(&mut self, lock: Statement) -> StoreResult<Vec<Delivery>> {
        let locked: Vec<(Delivery, Address)> = self.all(lock).await?;
        let deliveries = locked.into_iter().map(|(delivery, address)| {
            self.addresses.insert(delivery.reference(), address);
            delivery
        });
        Ok(deliveries.collect())
    }

    fn take_addresses(&mut self, rows: &[&Delivery]) -> Vec<Option<Address>> {
        rows.iter().map(|row| self.addresses.remove(&row.reference())).collect()
    }
}

#[async_trait]
impl DeliveryRows for PostgresTransaction<'_> {
    async fn insert_deliveries(&mut self, deliveries: &[Delivery]) -> StoreResult<()> {
        let (finished, open) = split(deliveries);
        let insert = with_columns!(
            "INSERT INTO @open_deliveries (",
            concat!(
                ", lane) ",
                unnest!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25)
            )
        );
        self.execute(bind_all(insert, &open).batch(open.iter().map(|row| row.lane()))).await?;
        let insert = with_columns!(
            "INSERT INTO @finished_deliveries (",
            concat!(") ", unnest!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24))
        );
        self.execute(bind_all(insert, &finished)).await
    }

    async fn save_open(&mut self, deliveries: &[Delivery]) -> StoreResult<()> {
        const UPDATE: &str = concat!(
            "UPDATE @open_deliveries AS saved SET
                generation = new.generation, route = new.route, provider = new.provider,
                received_at = new.received_at, opened_at = new.opened_at, state = new.state,
                code = new.code, attempts = new.attempts, due_at = new.due_at, stop = new.stop,
                ticket = new.ticket, ticketed_at = new.ticketed_at, log = new.log, lane = new.lane
            FROM (",
            unnest!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15),
            ") AS new (",
            changing_columns!(),
            ", address, lane)
            WHERE saved.ctid = new.address"
        );
        #[rustfmt::skip]
        const FINISH: &str = concat!(
            "WITH finished AS (
                DELETE FROM @open_deliveries AS saved
                USING (", unnest!(1 2 3 4 5 6 7 8 9 10 11 12 13 14), ")
                    AS new (", changing_columns!(), ", address)
                WHERE saved.ctid = new.address
                RETURNING new.*,", fixed_columns!(), "
            )
            INSERT INTO @finished_deliveries (", changing_columns!(), ",", fixed_columns!(), ")
            SELECT", changing_columns!(), ",", fixed_columns!(), "FROM finished"
        );
        // A delivery that this transaction has written since it locked it has moved.
        let references = deliveries.iter().map(Delivery::reference);
        let moved: Vec<_> = references.filter(|each| !self.addresses.contains_key(each)).collect();
        self.lock_open(&moved).await?;

        let (finished, open) = split(deliveries);
        let finish = bind_changing(sql(FINISH), &finished).batch(self.take_addresses(&finished));
        let update = bind_changing(sql(UPDATE), &open)
            .batch(self.take_addresses(&open))
            .batch(open.iter().map(|row| row.lane()));
        self.dead_rows += deliveries.len();
        self.execute(finish).await?;
        self.execute(update).await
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
            ", ctid FROM @open_deliveries
            WHERE notification = wanted.notification AND id = wanted.id
            FOR UPDATE) AS locked"
        );
        self.lock_deliveries(bind_references(lock, deliveries)).await
    }

    async fn lock_open_of(
        &mut self,
        notifications: &[NotificationId],
    ) -> StoreResult<Vec<Delivery>> {
        let lock = with_columns!(
            "SELECT",
            ", ctid FROM @open_deliveries WHERE notification = ANY($1)
            ORDER BY notification, id FOR UPDATE"
        );
        self.lock_deliveries(lock.batch(notifications)).await
    }

    async fn lock_open_for(&mut self, recipients: &[RecipientKey]) -> StoreResult<Vec<Delivery>> {
        // Most of a long history is older than anything open, and needs no lookup.
        let lock = with_columns!(
            "SELECT",
            ", ctid FROM @open_deliveries WHERE notification = ANY(ARRAY(
                SELECT id FROM (
                    SELECT id FROM @notifications
                    WHERE recipient = ANY($1) AND recipient IS NOT NULL OFFSET 0
                ) AS theirs
                WHERE id >= (SELECT notification FROM @open_deliveries ORDER BY 1 LIMIT 1)
            ))
            ORDER BY notification, id FOR UPDATE"
        );
        self.lock_deliveries(lock.batch(recipients)).await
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
