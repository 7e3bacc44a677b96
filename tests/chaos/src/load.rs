//! What apps and their users do meanwhile.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use anyhow::Result;
use futures_util::future::try_join_all;
use pushwell_checker::Name;
use pushwell_sandbox::Provider;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tokio::sync::Semaphore;
use tokio::time::sleep;

use crate::client::{Client, Event};
use crate::rig::Rig;

const CLIENTS: usize = 8;
/// The checker's work grows with the square of this.
const DELIVERIES_EACH: u32 = 60;
const BETWEEN_MOVES: Duration = Duration::from_millis(20);
const POLL: Duration = Duration::from_millis(10);

/// Submits as many deliveries as it is [`allow`](Self::allow)ed, so that the load lasts as long
/// as the faults on a fast machine and on a slow one.
pub(crate) struct Load<'a> {
    rig: &'a Rig,
    recipients: Vec<Name>,
    largest_batch: u32,
    allowance: Semaphore,
    /// The deliveries of the notifications that have been acknowledged.
    made: AtomicU32,
}

impl<'a> Load<'a> {
    pub(crate) fn new(rig: &'a Rig, deliveries: u32, largest_batch: u32) -> Self {
        let name = |number| format!("user-{number}").as_str().into();
        let recipients = (0..(deliveries / DELIVERIES_EACH).max(16)).map(name).collect();
        Self { rig, recipients, largest_batch, allowance: Semaphore::new(0), made: 0.into() }
    }

    pub(crate) async fn register_everyone(&self) -> Result<()> {
        self.for_everyone(async |client, number| {
            for provider in providers_of(number) {
                let token = provider.token(&format!("first-{number}"));
                client.register(self.recipients[number], provider, &token).await?;
            }
            Ok(())
        })
        .await
    }

    pub(crate) async fn read_everything_back(&self) -> Result<()> {
        self.for_everyone(async |client, number| client.read_back(self.recipients[number]).await)
            .await
    }

    async fn for_everyone(&self, work: impl AsyncFn(&Client, usize) -> Result<()>) -> Result<()> {
        let share = async |first: usize| {
            for number in (first..self.recipients.len()).step_by(CLIENTS) {
                work(&Client::new(self.rig, first), number).await?;
            }
            Ok(())
        };
        try_join_all((0..CLIENTS).map(share)).await.map(drop)
    }

    /// Lets more deliveries be submitted, once those that were allowed before are under way.
    pub(crate) async fn allow(&self, deliveries: u32) {
        while self.allowance.available_permits() > deliveries as usize {
            sleep(POLL).await;
        }
        self.allowance.add_permits(deliveries as usize);
    }

    pub(crate) fn made(&self) -> u32 {
        self.made.load(Relaxed)
    }

    /// Makes [`run`](Self::run) return, once each call that it has begun has succeeded.
    pub(crate) fn end(&self) {
        self.allowance.close();
    }

    pub(crate) async fn run(&self, seed: u64) -> Result<()> {
        let random = |stream: usize| StdRng::seed_from_u64(seed.wrapping_add(stream as u64));
        let apps = try_join_all((0..CLIENTS).map(|number| self.notify(number, random(number))));
        tokio::try_join!(apps, self.move_tokens(random(CLIENTS))).map(drop)
    }

    async fn notify(&self, number: usize, mut random: StdRng) -> Result<()> {
        let client = Client::new(self.rig, number);
        for call in 0_u64.. {
            let size = random.random_range(1..=self.largest_batch);
            let size = if random.random_ratio(1, 3) { 1 } else { size };
            let chosen: Vec<_> =
                (0..size).map(|_| random.random_range(0..self.recipients.len())).collect();
            let devices = chosen.iter().flat_map(|&recipient| providers_of(recipient)).count();
            let Ok(permits) = self.allowance.acquire_many(devices as u32).await else { break };
            permits.forget();

            let event = |(item, recipient): (usize, usize)| Event {
                recipient: self.recipients[recipient],
                key: format!("event-{number}-{call}-{item}").as_str().into(),
            };
            let events: Vec<_> = chosen.into_iter().enumerate().map(event).collect();
            let made = client.submit(&events).await?;
            self.made.fetch_add(made.iter().map(|it| it.deliveries.len() as u32).sum(), Relaxed);
            match random.random_range(0..20) {
                0..3 => client.cancel(made[0].id).await?,
                // An app that has forgotten that it was answered.
                3 => drop(client.submit(&events).await?),
                _ => {}
            }
        }
        Ok(())
    }

    /// Again and again, one person hands a phone on to another and gets a new one.
    async fn move_tokens(&self, mut random: StdRng) -> Result<()> {
        let (client, people) = (Client::new(self.rig, 0), self.recipients.len());
        let first = |number| [(); 2].map(|()| format!("first-{number}"));
        let mut phones: Vec<_> = (0..people).map(first).collect();
        for turn in (0_usize..).take_while(|_| !self.allowance.is_closed()) {
            let (kind, giver) = (turn % 2, random.random_range(0..people));
            let taker = (giver + random.random_range(1..people)) % people;
            phones[taker][kind] =
                std::mem::replace(&mut phones[giver][kind], format!("new-{turn}"));
            let provider = [Provider::Apns, Provider::Fcm][kind];
            for person in [taker, giver] {
                let token = provider.token(&phones[person][kind]);
                client.register(self.recipients[person], provider, &token).await?;
                sleep(BETWEEN_MOVES).await;
            }
        }
        Ok(())
    }
}

/// Everyone has an iPhone and an Android phone, and some have an Expo app or a browser too.
fn providers_of(recipient: usize) -> impl Iterator<Item = Provider> {
    let one_in =
        [(1, Provider::Apns), (1, Provider::Fcm), (4, Provider::Expo), (16, Provider::Web)];
    one_in.into_iter().filter(move |(few, _)| recipient.is_multiple_of(*few)).map(|(_, it)| it)
}
