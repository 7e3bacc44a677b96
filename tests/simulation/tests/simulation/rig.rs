//! The engine with no faults, for a test that takes one step at a time.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use pushwell_clock::ManualClock;
use pushwell_crypto::{Keyring, SystemEntropy, generate_key};
use pushwell_domain::delivery::{Code, Report, State};
use pushwell_domain::ports::push::{Push, PushAdapter};
use pushwell_domain::{NotificationId, Provider, ProviderTraits, Registration, Submission, Token};
use pushwell_engine::{App, AppSetup, Engine, Ports, Settings};
use pushwell_queue_db::DatabaseQueue;
use pushwell_store_sqlite::SqliteStore;

pub(crate) struct Rig {
    engine: Engine,
    pub(crate) app: App,
    sent: Arc<Mutex<Vec<String>>>,
}

/// A provider that takes everything, and notes the tokens.
struct Recorder(Provider, Arc<Mutex<Vec<String>>>);

#[async_trait]
impl PushAdapter for Recorder {
    fn provider(&self) -> Provider {
        self.0.clone()
    }

    fn traits(&self) -> ProviderTraits {
        let mut traits = ProviderTraits::default();
        traits.visible_only = self.0 == Provider::WEB;
        traits
    }

    async fn send(&self, _: &str, pushes: &[Push]) -> Vec<Report> {
        self.1.lock().unwrap().extend(pushes.iter().map(|push| push.token.expose().to_owned()));
        vec![Report::accepted(); pushes.len()]
    }
}

impl Rig {
    pub(crate) async fn start() -> Self {
        let (store, sent) = (SqliteStore::inline(None).unwrap(), Arc::<Mutex<_>>::default());
        let ports = Ports {
            queue: Arc::new(DatabaseQueue::new(store.doorbell())),
            store: Arc::new(store),
            cipher: Arc::new(Keyring::new(&[generate_key().into()]).unwrap()),
            clock: Arc::new(ManualClock::new("2030-01-01T00:00:00Z".parse().unwrap())),
            entropy: Arc::new(SystemEntropy),
        };
        let adapter = |provider| Arc::new(Recorder(provider, sent.clone())) as Arc<dyn PushAdapter>;
        let setup = AppSetup {
            name: "shop".parse().unwrap(),
            policy: Default::default(),
            adapters: [Provider::APNS, Provider::WEB].map(adapter).into(),
            webhook: None,
        };
        let engine = Engine::start(ports, Settings::default(), vec![setup]).await.unwrap();
        Self { app: engine.app("shop").unwrap().clone(), engine, sent }
    }

    /// Registers a device of Ann's.
    pub(crate) async fn register(&self, device: &str, provider: Provider, token: &str) {
        let (ann, device) = ("ann".parse().unwrap(), device.parse().unwrap());
        let registration = Registration::new(provider, Token::new(token));
        self.app.register_device(ann, device, registration).await.unwrap();
    }

    /// Notifies Ann.
    pub(crate) async fn submit(&self, submission: Submission) -> NotificationId {
        self.app.submit("ann".parse().unwrap(), submission).await.unwrap().notification.id
    }

    /// Runs a worker until it is idle, which is when Tokio's paused time moves on, and returns the
    /// tokens that it sent to.
    pub(crate) async fn work(&self) -> Vec<String> {
        self.engine.run_worker(tokio::time::sleep(Duration::from_secs(1))).await.unwrap();
        std::mem::take(&mut self.sent.lock().unwrap())
    }

    pub(crate) async fn states(&self, id: NotificationId) -> Vec<(State, Option<Code>)> {
        let deliveries = self.app.notification(id).await.unwrap().deliveries;
        deliveries.iter().map(|delivery| (delivery.state, delivery.code)).collect()
    }
}
