//! Work on the whole store: import, a held backlog, recovery, cleanup, and a long steady run.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::draining::{backlog, work_off};
use crate::client::Client;
use crate::load::{self, Crowd};
use crate::rig::Rig;
use crate::table::Table;

pub(crate) async fn import(rig: &Rig, table: &mut Table) -> Result<()> {
    let run = rig.import(rig.crowd, |index| format!("apns,{index:064x},false")).await?;
    table.put("Import, devices a second", (rig.crowd.size as f64 / run.seconds).round());
    table.put("Import, peak MiB", run.peak_mebibytes.round());
    Ok(())
}

pub(super) async fn held(rig: &Rig, table: &mut Table) -> Result<()> {
    let others = Crowd { prefix: "tester", size: 100_000 };
    rig.import(others, |index| format!("apns,f{index:063x},true")).await?;
    backlog(rig, others, others.size, "").await?;
    let (alone, _) = work_off(rig, &rig.apns, others.size).await?;

    // The backlog must outlast the second drain and then expire, so its deadline is set by a trial.
    // A large crowd may take submissions at little more than half of the trial's rate.
    let (start, trial) = (Instant::now(), 20_000);
    let rate = backlog(rig, others, trial, "").await?;
    let lifetime =
        (rig.crowd.size + others.size) as f64 / rate * 2.0 + others.size as f64 / alone + 8.0;
    let deadline =
        pushwell_domain::Timestamp::from_millis(unix_millis()?) + Duration::from_secs_f64(lifetime);
    let expiry = Instant::now() + Duration::from_secs_f64(lifetime);
    backlog(rig, others, others.size - trial, "").await?;
    backlog(rig, rig.crowd, rig.crowd.size, &format!(r#","expires_at":"{deadline}""#)).await?;
    rig.apns.set_main_route_down(true);
    let (beside, _) = work_off(rig, &rig.apns, others.size).await?;
    rig.apns.set_main_route_down(false);
    ensure!(
        Instant::now() < expiry,
        "the held backlog expired after {:?}, before the measure ended",
        expiry - start
    );
    table.put(
        "Another route's drain beside a held backlog, % of its rate alone",
        (100.0 * beside / alone).round(),
    );
    tokio::time::sleep_until(expiry.into()).await;

    rig.configure("retention = { deliveries = \"1s\", deduplication = \"1s\" }")?;
    let server = rig.serve(&["--no-worker"]).await?;
    for (command, name) in
        [("recover", "Recovery of the expired backlog"), ("cleanup", "Cleanup of it")]
    {
        let (run, mut answers) = load::beside_traffic(rig.api, others, rig.run(&[command])).await?;
        table.put(
            &format!("{name}, deliveries a second"),
            (rig.crowd.size as f64 / run.seconds).round(),
        );
        table.put(
            &format!("{name}, p99 ms of submissions beside it"),
            load::percentile(&mut answers, 99),
        );
    }
    server.stop().await.map(drop)
}

fn unix_millis() -> Result<i64> {
    Ok(std::time::UNIX_EPOCH.elapsed()?.as_millis().try_into()?)
}

/// Steady traffic with short retention. The store's size should level off, and latency stay flat.
pub(crate) async fn soak(rig: &Rig, minutes: u32, table: &mut Table) -> Result<()> {
    rig.configure("retention = { deliveries = \"20s\", deduplication = \"30s\", history = \"30s\" }\nmaintenance.cleanup_every = \"5s\"")?;
    let server = rig.serve(&[]).await?;
    let (before, mut submitted) = (rig.apns.taken(), 0);
    for minute in 1..=minutes {
        let start = Instant::now();
        submitted += load::paced(rig.api, rig.crowd, 1000, r#","ttl":20"#, || {
            start.elapsed().as_secs() < 60
        })
        .await?
        .len();
        rig.apns.reach(before + submitted).await?;
        let open_table = rig.postgres.as_ref().map(|postgres| {
            format!(
                ", open deliveries {}",
                postgres
                    .psql(
                        "SELECT pg_size_pretty(pg_total_relation_size('pushwell.open_deliveries'))"
                    )
                    .trim()
            )
        });
        let mut times = rig.apns.latencies();
        table.put(
            &format!("Minute {minute}"),
            format_args!(
                "store {} MiB{}, memory {:.0} MiB, p50 {} ms, p99 {} ms",
                rig.stored_bytes()? >> 20,
                open_table.unwrap_or_default(),
                server.resident_mebibytes()?,
                load::percentile(&mut times, 50),
                load::percentile(&mut times, 99),
            ),
        );
    }
    let status = Client::connect(rig.api).await?.get("/v1/status").await?;
    ensure!(status["open"]["pending"] == 0, "deliveries were left waiting");
    server.stop().await.map(drop)
}
