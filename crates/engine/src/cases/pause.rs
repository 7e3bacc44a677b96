//! Pausing and resuming an app.

use pushwell_domain::PauseMode;
use pushwell_domain::rules::{gate, health};

use crate::{App, Result};

impl App {
    /// Stops sending. It writes one marker, so it returns at once over a backlog of any size.
    pub async fn pause(&self, mode: PauseMode) -> Result<()> {
        self.write_alone(mode, |unit, mode| {
            Box::pin(async move {
                Ok(unit.rows.save_app_state(unit.app.key(), gate::pause(unit.state, *mode)).await?)
            })
        })
        .await
    }

    /// Ends any pause, and the hold of every route.
    pub async fn resume(&self) -> Result<()> {
        self.write_alone((), |unit, ()| {
            Box::pin(async move {
                unit.rows.save_app_state(unit.app.key(), gate::resume(unit.state)).await?;
                for mut route in unit.rows.routes(unit.app.key()).await? {
                    unit.change_route(&mut route, health::release).await?;
                }
                unit.wake_workers();
                Ok(())
            })
        })
        .await
    }
}
