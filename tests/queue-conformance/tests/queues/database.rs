//! The database queue, over a doorbell in memory. The stores' suite tests the real doorbells.

use std::sync::Arc;

use async_trait::async_trait;
use pushwell_domain::ports::queue::Doorbell;
use pushwell_queue_conformance::{Deployment, conformance};
use pushwell_queue_db::DatabaseQueue;
use tokio::sync::{Mutex, watch};

struct OnDatabase(watch::Sender<()>);

impl Deployment for OnDatabase {
    type Queue = DatabaseQueue;

    fn new() -> Self {
        Self(watch::Sender::new(()))
    }

    fn process(&self) -> DatabaseQueue {
        let bell = MemoryDoorbell { button: self.0.clone(), bell: Mutex::new(self.0.subscribe()) };
        DatabaseQueue::new(Arc::new(bell))
    }
}

struct MemoryDoorbell {
    button: watch::Sender<()>,
    bell: Mutex<watch::Receiver<()>>,
}

#[async_trait]
impl Doorbell for MemoryDoorbell {
    fn ring(&self) {
        self.button.send_replace(());
    }

    async fn rung(&self) {
        // A second waiter at once would break the doorbell's contract.
        self.bell.try_lock().unwrap().changed().await.unwrap();
    }
}

conformance!(OnDatabase);
