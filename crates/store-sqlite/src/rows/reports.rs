use std::cmp::Reverse;
use std::collections::BTreeMap;

use async_trait::async_trait;
use pushwell_domain::delivery::{Code, State};
use pushwell_domain::ports::store::{DeliveryFilter, OpenCount, ReportRows, StoreResult};
use pushwell_domain::records::{AppKey, Delivery, DeliveryRef, Tally};
use pushwell_domain::{BroadcastId, Timestamp};

use super::deliveries::select_deliveries;
use crate::sql::{Before, Bind, Columns, Decode, Parameters};
use crate::transaction::SqliteTransaction;

macro_rules! list {
    ($source:literal) => {
        concat!(
            select_deliveries!($source),
            " AND app = ?2 AND (notification, id) < (?3, ?4)
              AND (?5 IS NULL OR code = ?5) AND (?6 IS NULL OR provider = ?6)
              ORDER BY notification DESC, id DESC LIMIT ?7"
        )
    };
}

const LIST_OPEN: &str = list!("open_deliveries WHERE (?1 IS NULL OR state = ?1)");
const LIST_FINISHED: &str = list!("finished_deliveries WHERE (?1 IS NULL OR state = ?1)");
const LIST_UNACCEPTED: &str = list!(
    "finished_deliveries INDEXED BY finished_deliveries_unaccepted WHERE state <> 5 AND state = ?1"
);

macro_rules! select_tallies {
    ($rest:literal) => {
        concat!(
            "SELECT period, nullif(broadcast, x''), provider, state, code, count FROM tallies ",
            $rest
        )
    };
}

#[async_trait]
impl ReportRows for SqliteTransaction<'_> {
    async fn list_deliveries(
        &mut self,
        app: AppKey,
        filter: &DeliveryFilter,
        before: Option<DeliveryRef>,
        limit: usize,
    ) -> StoreResult<Vec<Delivery>> {
        let mut page: Vec<Delivery> = Vec::new();
        for (sql, state) in sources(filter) {
            let values = (state, app, Before(before), filter.code, &filter.provider, limit);
            self.scan(sql, values, |row| page.push(row))?;
        }
        page.sort_by_key(|row| Reverse(row.reference()));
        page.truncate(limit);
        Ok(page)
    }

    async fn open_counts(
        &mut self,
        app: AppKey,
        broadcast: Option<BroadcastId>,
    ) -> StoreResult<Vec<OpenCount>> {
        if !self.has_backlog(app)? {
            return Ok(Vec::new());
        }
        // `GROUP BY` would sort the whole backlog, in memory.
        let sql = "SELECT route, state, discards, broadcast, due_at FROM open_deliveries
                   WHERE app = ?1 AND (?2 IS NULL OR broadcast = ?2)";
        let mut groups = BTreeMap::new();
        self.scan(sql, (app, broadcast), |row: OpenCount| {
            groups
                .entry((row.route, row.state, row.discards, row.broadcast))
                .and_modify(|group: &mut OpenCount| {
                    group.count += row.count;
                    group.earliest_due_at = group.earliest_due_at.min(row.earliest_due_at);
                })
                .or_insert(row);
        })?;
        Ok(groups.into_values().collect())
    }

    async fn add_tallies(&mut self, app: AppKey, tallies: &[Tally]) -> StoreResult<()> {
        let sql = "INSERT INTO tallies (app, period, broadcast, provider, state, code, count)
                   VALUES (?, ?, coalesce(?, x''), ?, ?, coalesce(?, 0), ?)
                   ON CONFLICT DO UPDATE SET count = count + excluded.count";
        self.execute_each(sql, tallies.iter().map(|tally| (app, tally))).map(drop)
    }

    async fn tallies_since(&mut self, app: AppKey, since: Timestamp) -> StoreResult<Vec<Tally>> {
        self.select(select_tallies!("WHERE app = ? AND period >= ?"), (app, since))
    }

    async fn tallies_of(&mut self, broadcasts: &[BroadcastId]) -> StoreResult<Vec<Tally>> {
        let sql = select_tallies!(
            "INDEXED BY tallies_by_broadcast WHERE broadcast = ? AND broadcast <> x''"
        );
        self.select_each(sql, broadcasts)
    }

    async fn delete_tallies(&mut self, app: AppKey, before: Timestamp) -> StoreResult<()> {
        let sql = "DELETE FROM tallies WHERE app = ? AND period < ? AND broadcast = x''";
        self.execute(sql, (app, before)).map(drop)
    }
}

/// The statements whose rows together are all that `filter` matches, each with its state.
fn sources(filter: &DeliveryFilter) -> Vec<(&'static str, Option<State>)> {
    match (filter.state, filter.code) {
        (Some(State::Accepted), _) => vec![(LIST_FINISHED, filter.state)],
        (Some(state), _) if state.is_final() => vec![(LIST_UNACCEPTED, filter.state)],
        (Some(_), _) => vec![(LIST_OPEN, filter.state)],
        (None, None | Some(Code::Accepted)) => vec![(LIST_OPEN, None), (LIST_FINISHED, None)],
        // No accepted delivery has any other code.
        (None, Some(_)) => vec![
            (LIST_OPEN, None),
            (LIST_UNACCEPTED, Some(State::Failed)),
            (LIST_UNACCEPTED, Some(State::Expired)),
            (LIST_UNACCEPTED, Some(State::Cancelled)),
        ],
    }
}

/// One delivery, as a group of its own.
impl Decode for OpenCount {
    fn decode(columns: &mut Columns<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            route: columns.read()?,
            state: columns.read()?,
            discards: columns.read()?,
            broadcast: columns.read()?,
            count: 1,
            earliest_due_at: columns.read()?,
        })
    }
}

impl Bind for Tally {
    fn bind(&self, parameters: &mut Parameters<'_, '_>) -> rusqlite::Result<()> {
        let Self { period, broadcast, provider, state, code, count } = self;
        parameters.add((period, broadcast, provider, state, code, count))
    }
}

impl Decode for Tally {
    fn decode(columns: &mut Columns<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            period: columns.read()?,
            broadcast: columns.read()?,
            provider: columns.read()?,
            state: columns.read()?,
            code: columns.variant(Code::from_number)?,
            count: columns.read()?,
        })
    }
}
