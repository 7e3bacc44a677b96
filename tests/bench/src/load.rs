//! The traffic: what is submitted, and at what pace.

use std::cell::{Cell, RefCell};
use std::net::SocketAddr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::future::try_join_all;

use crate::client::Client;
use crate::sink;

pub(crate) const SINGLE: &str = "/v1/notifications";
pub(crate) const BATCH: &str = "/v1/notifications/batch";
const CONNECTIONS: usize = 64;
const BATCH_SIZE: usize = 500;

/// Recipients named `PREFIX-0` and up, each with one device.
#[derive(Clone, Copy)]
pub(crate) struct Crowd {
    pub(crate) prefix: &'static str,
    pub(crate) size: usize,
}

impl Crowd {
    /// A submission with a new key, to the next recipient in a scattered order. `more` is appended
    /// to its fields.
    pub(crate) fn submission(self, title: &str, more: &str) -> String {
        static ORDERS: AtomicUsize = AtomicUsize::new(0);
        let order = ORDERS.fetch_add(1, Relaxed);
        format!(
            r#"{{"recipient":"{}-{}","idempotency_key":"order-{order}","title":"{title}","body":"Your order {order} is on its way and should arrive on Tuesday.","data":{{"order":"{order}"}}{more}}}"#,
            self.prefix,
            order * 7919 % self.size,
        )
    }

    pub(crate) fn batch(self, count: usize, more: &str) -> String {
        let items: Vec<_> = (0..count).map(|_| self.submission("Order shipped", more)).collect();
        format!(r#"{{"notifications":[{}]}}"#, items.join(","))
    }
}

/// Submits `count` notifications in batches over four connections, and returns how many a second.
pub(crate) async fn fill(api: SocketAddr, crowd: Crowd, count: usize, more: &str) -> Result<f64> {
    let (left, start) = (Cell::new(count), Instant::now());
    let connection = async || {
        let mut client = Client::connect(api).await?;
        while left.get() > 0 {
            let size = left.get().min(BATCH_SIZE);
            left.set(left.get() - size);
            client.post(BATCH, crowd.batch(size, more)).await?;
        }
        anyhow::Ok(())
    };
    try_join_all((0..4).map(|_| connection())).await?;
    Ok(count as f64 / start.elapsed().as_secs_f64())
}

/// Submits one at a time on each of 64 connections, as fast as they are answered.
pub(crate) async fn flat_out(
    api: SocketAddr,
    crowd: Crowd,
    duration: Duration,
) -> Result<(usize, f64)> {
    let (count, start) = (Cell::new(0), Instant::now());
    let connection = async || {
        let mut client = Client::connect(api).await?;
        while start.elapsed() < duration {
            client.post(SINGLE, crowd.submission("Order shipped", "")).await?;
            count.set(count.get() + 1);
        }
        anyhow::Ok(())
    };
    try_join_all((0..CONNECTIONS).map(|_| connection())).await?;
    Ok((count.get(), count.get() as f64 / start.elapsed().as_secs_f64()))
}

/// Submits stamped notifications at a steady `rate` while `go_on`, and returns how long each took
/// to be answered. One that had to wait for a free connection counts from when it was due, so that
/// a stall cannot hide by holding the load back.
pub(crate) async fn paced(
    api: SocketAddr,
    crowd: Crowd,
    rate: u32,
    more: &str,
    go_on: impl Fn() -> bool,
) -> Result<Vec<Duration>> {
    let clients = try_join_all((0..CONNECTIONS).map(|_| Client::connect(api))).await?;
    let (next, answers) = (Cell::new(Instant::now()), RefCell::new(Vec::new()));
    let connection = async |mut client: Client| {
        while go_on() {
            let due = next.replace(next.get() + Duration::from_secs(1) / rate);
            let is_late = Instant::now() >= due;
            tokio::time::sleep_until(due.into()).await;
            let start = if is_late { due } else { Instant::now() };
            client.post(SINGLE, crowd.submission(&sink::stamp(start), more)).await?;
            answers.borrow_mut().push(start.elapsed());
        }
        anyhow::Ok(())
    };
    try_join_all(clients.into_iter().map(&connection)).await?;
    Ok(answers.take())
}

/// Runs `work` beside 200 submissions a second, and returns its result and their answer times.
pub(crate) async fn beside_traffic<T>(
    api: SocketAddr,
    crowd: Crowd,
    work: impl Future<Output = Result<T>>,
) -> Result<(T, Vec<Duration>)> {
    let done = Cell::new(false);
    let work = async { work.await.inspect(|_| done.set(true)) };
    tokio::try_join!(work, paced(api, crowd, 200, "", || !done.get()))
}

/// The time, in milliseconds, within which `percent` of these were done.
pub(crate) fn percentile(times: &mut [Duration], percent: usize) -> String {
    times.sort_unstable();
    let time = times.get(times.len().saturating_sub(1) * percent / 100);
    time.map_or("none".to_owned(), |time| format!("{:.1}", time.as_secs_f64() * 1000.0))
}
