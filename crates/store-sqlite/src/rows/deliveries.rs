use async_trait::async_trait;
use pushwell_domain::NotificationId;
use pushwell_domain::delivery::{Code, Lifecycle, Stop, Ticket};
use pushwell_domain::ports::store::{DeliveryRows, StoreResult};
use pushwell_domain::records::{Delivery, DeliveryRef, RecipientKey, decode_log, encode_log};

use crate::sql::{Bind, Columns, Decode, Parameters};
use crate::transaction::SqliteTransaction;

/// What both tables have: first what is fixed while a delivery is open, then its `Progress`.
macro_rules! columns {
    () => {
        "notification, id, app, recipient, broadcast, resolution, occurred_at, device, discards,
         expires_at, redriven,
         generation, route, provider, received_at, opened_at, state, code, attempts, due_at, stop,
         ticket, ticketed_at, log"
    };
}

macro_rules! select_deliveries {
    ($rest:literal) => {
        concat!("SELECT ", $crate::rows::deliveries::columns!(), " FROM ", $rest)
    };
}

pub(super) use {columns, select_deliveries};

const INSERT_OPEN: &str = concat!(
    "INSERT INTO open_deliveries (",
    columns!(),
    ", lane) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
);

const INSERT_FINISHED: &str = concat!(
    "INSERT INTO finished_deliveries (",
    columns!(),
    ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
);

const SAVE_OPEN: &str = "
    UPDATE open_deliveries
    SET generation = ?, route = ?, provider = ?, received_at = ?, opened_at = ?, state = ?,
        code = ?, attempts = ?, due_at = ?, stop = ?, ticket = ?, ticketed_at = ?, log = ?, lane = ?
    WHERE notification = ? AND id = ?";

/// No index leads from a recipient to deliveries, since every claim would pay for it. Most of a
/// recipient's notifications are older than the whole backlog, and are passed over in the index.
const OPEN_FOR: &str = select_deliveries!(
    "(SELECT id AS wanted FROM notifications INDEXED BY notifications_by_recipient
      WHERE recipient = ? AND id >= ?)
     CROSS JOIN open_deliveries ON notification = wanted"
);

#[async_trait]
impl DeliveryRows for SqliteTransaction<'_> {
    async fn insert_deliveries(&mut self, deliveries: &[Delivery]) -> StoreResult<()> {
        self.execute_each(INSERT_OPEN, open(deliveries).map(|row| (row, row.lane())))?;
        self.execute_each(INSERT_FINISHED, finished(deliveries)).map(drop)
    }

    async fn save_open(&mut self, deliveries: &[Delivery]) -> StoreResult<()> {
        let leave = "DELETE FROM open_deliveries WHERE notification = ? AND id = ?";
        self.execute_each(leave, finished(deliveries).map(Delivery::reference))?;
        self.execute_each(INSERT_FINISHED, finished(deliveries))?;
        let changes = open(deliveries).map(|row| (Progress(row), row.lane(), row.reference()));
        self.execute_each(SAVE_OPEN, changes).map(drop)
    }

    async fn save_finished(&mut self, deliveries: &[Delivery]) -> StoreResult<()> {
        let sql = "UPDATE finished_deliveries SET received_at = ?, opened_at = ?, redriven = ?
                   WHERE notification = ? AND id = ?";
        let changes = deliveries
            .iter()
            .map(|row| (row.received_at, row.opened_at, row.redriven, row.reference()));
        self.execute_each(sql, changes).map(drop)
    }

    async fn lock_open(&mut self, deliveries: &[DeliveryRef]) -> StoreResult<Vec<Delivery>> {
        let sql = select_deliveries!("open_deliveries WHERE notification = ? AND id = ?");
        self.select_each(sql, deliveries)
    }

    async fn lock_open_of(
        &mut self,
        notifications: &[NotificationId],
    ) -> StoreResult<Vec<Delivery>> {
        self.select_each(
            select_deliveries!("open_deliveries WHERE notification = ?"),
            notifications,
        )
    }

    async fn lock_open_for(&mut self, recipients: &[RecipientKey]) -> StoreResult<Vec<Delivery>> {
        if recipients.is_empty() {
            return Ok(Vec::new());
        }
        let least = "SELECT notification FROM open_deliveries ORDER BY notification LIMIT 1";
        match self.find::<NotificationId>(least, ())? {
            Some(least) => self.select_each(OPEN_FOR, recipients.iter().map(|key| (key, least))),
            None => Ok(Vec::new()),
        }
    }

    async fn lock_finished(&mut self, deliveries: &[DeliveryRef]) -> StoreResult<Vec<Delivery>> {
        let sql = select_deliveries!("finished_deliveries WHERE notification = ? AND id = ?");
        self.select_each(sql, deliveries)
    }

    async fn deliveries_of(
        &mut self,
        notifications: &[NotificationId],
    ) -> StoreResult<Vec<Delivery>> {
        let sql = concat!(
            select_deliveries!("open_deliveries WHERE notification = ?1 UNION ALL "),
            select_deliveries!("finished_deliveries WHERE notification = ?1"),
        );
        self.select_each(sql, notifications)
    }

    async fn delete_deliveries(&mut self, notifications: &[NotificationId]) -> StoreResult<()> {
        self.execute_each("DELETE FROM open_deliveries WHERE notification = ?", notifications)?;
        self.execute_each("DELETE FROM finished_deliveries WHERE notification = ?", notifications)
            .map(drop)
    }
}

fn open(deliveries: &[Delivery]) -> impl Iterator<Item = &Delivery> {
    deliveries.iter().filter(|delivery| !delivery.life.state.is_final())
}

fn finished(deliveries: &[Delivery]) -> impl Iterator<Item = &Delivery> {
    deliveries.iter().filter(|delivery| delivery.life.state.is_final())
}

/// What can change while a delivery is open.
struct Progress<'a>(&'a Delivery);

impl Bind for Progress<'_> {
    fn bind(&self, parameters: &mut Parameters<'_, '_>) -> rusqlite::Result<()> {
        let Delivery { generation, route, provider, received_at, opened_at, life, .. } = self.0;
        parameters.add((generation, route, provider, received_at, opened_at))?;
        parameters.add((life.state, life.code, life.attempts, life.due_at, life.stop))?;
        parameters.add(life.ticket.as_ref().map(|ticket| (&ticket.id, ticket.issued_at)))?;
        parameters.add(encode_log(&life.log))
    }
}

impl Bind for Delivery {
    fn bind(&self, parameters: &mut Parameters<'_, '_>) -> rusqlite::Result<()> {
        parameters.add((self.reference(), self.app, self.recipient, self.broadcast))?;
        parameters.add((self.resolution, self.occurred_at, self.device, self.discards))?;
        parameters.add((self.life.expires_at, self.redriven, Progress(self)))
    }
}

impl Decode for Delivery {
    fn decode(columns: &mut Columns<'_>) -> rusqlite::Result<Self> {
        let DeliveryRef { notification, id } = columns.read()?;
        let (app, recipient) = columns.read()?;
        let (broadcast, resolution) = columns.read()?;
        let (occurred_at, device) = columns.read()?;
        let (discards, expires_at) = columns.read()?;
        Ok(Self {
            id,
            notification,
            app,
            recipient,
            broadcast,
            resolution,
            occurred_at,
            device,
            discards,
            redriven: columns.read()?,
            generation: columns.read()?,
            route: columns.read()?,
            provider: columns.read()?,
            received_at: columns.read()?,
            opened_at: columns.read()?,
            life: {
                let mut life = Lifecycle::new(expires_at, expires_at);
                life.state = columns.read()?;
                life.code = columns.variant(Code::from_number)?;
                life.attempts = columns.read()?;
                life.due_at = columns.read()?;
                // A damaged reason must not undo a stop.
                life.stop = columns
                    .variant(|number| Stop::from_number(number).or(Some(Stop::Cancelled)))?;
                let (ticket, issued_at): (Option<_>, Option<_>) = columns.read()?;
                life.ticket = ticket.zip(issued_at).map(|(id, at)| Ticket::new(id, at));
                life.log = decode_log(columns.text()?);
                life
            },
        })
    }
}
