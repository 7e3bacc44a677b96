use async_trait::async_trait;
use pushwell_domain::ports::store::{AppLock, AppRows, StoreResult};
use pushwell_domain::records::{AppKey, AppState, Route, RouteHealth, RouteKey};
use pushwell_domain::{AppName, Provider, Timestamp};

use crate::sql::{Columns, Decode};
use crate::transaction::SqliteTransaction;

#[async_trait]
impl AppRows for SqliteTransaction<'_> {
    async fn ensure_app(&mut self, name: &AppName) -> StoreResult<AppKey> {
        match self.find("SELECT key FROM apps WHERE name = ?", name)? {
            Some(key) => Ok(key),
            None => self.insert("INSERT INTO apps (name) VALUES (?)", name).map(AppKey),
        }
    }

    async fn app_state(&mut self, app: AppKey) -> StoreResult<AppState> {
        let (pause, discards) = self.get("SELECT pause, discards FROM apps WHERE key = ?", app)?;
        Ok(AppState { pause, discards })
    }

    async fn lock_app(&mut self, app: AppKey, _: AppLock) -> StoreResult<AppState> {
        self.app_state(app).await
    }

    async fn save_app_state(&mut self, app: AppKey, state: AppState) -> StoreResult<()> {
        let AppState { pause, discards } = state;
        let sql = "UPDATE apps SET pause = ?, discards = ? WHERE key = ?";
        self.execute(sql, (pause, discards, app)).map(drop)
    }

    async fn save_worker_seen(&mut self, app: AppKey, at: Timestamp) -> StoreResult<()> {
        self.execute("UPDATE apps SET worker_seen_at = ? WHERE key = ?", (at, app)).map(drop)
    }

    async fn worker_seen(&mut self, app: AppKey) -> StoreResult<Option<Timestamp>> {
        Ok(self.find("SELECT worker_seen_at FROM apps WHERE key = ?", app)?.flatten())
    }

    async fn ensure_route(
        &mut self,
        app: AppKey,
        provider: &Provider,
        environment: &str,
    ) -> StoreResult<RouteKey> {
        let route = (app, provider, environment);
        let find = "SELECT key FROM routes WHERE app = ? AND provider = ? AND environment = ?";
        let insert = "INSERT INTO routes (app, provider, environment) VALUES (?, ?, ?)";
        match self.find(find, route)? {
            Some(key) => Ok(key),
            None => self.insert(insert, route).map(RouteKey),
        }
    }

    async fn routes(&mut self, app: AppKey) -> StoreResult<Vec<Route>> {
        let sql = "SELECT key, provider, environment, health FROM routes WHERE app = ?";
        let mut routes: Vec<Route> = self.select(sql, app)?;
        routes.sort_unstable_by_key(|route| route.key);
        Ok(routes)
    }

    async fn lock_route(&mut self, route: RouteKey) -> StoreResult<RouteHealth> {
        self.get("SELECT health FROM routes WHERE key = ?", route)
    }

    async fn save_route(&mut self, route: RouteKey, health: &RouteHealth) -> StoreResult<()> {
        self.execute("UPDATE routes SET health = ? WHERE key = ?", (health.encode(), route))
            .map(drop)
    }
}

impl Decode for Route {
    fn decode(columns: &mut Columns<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            key: columns.read()?,
            provider: columns.read()?,
            environment: columns.read()?,
            health: columns.read()?,
        })
    }
}

impl Decode for RouteHealth {
    fn decode(columns: &mut Columns<'_>) -> rusqlite::Result<Self> {
        columns.text().map(RouteHealth::decode)
    }
}
