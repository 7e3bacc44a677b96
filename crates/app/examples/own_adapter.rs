//! A provider of your own: here a pager that prints. It gets Pushwell's retries, expiry, history
//! and revoking for the price of two methods.
//!
//! `cargo run -p pushwell --example own_adapter`

use pushwell::delivery::{Failure, Outcome, Report};
use pushwell::{
    AppBuilder, Provider, Push, PushAdapter, Pushwell, QueueSettings, Registration, StoreSettings,
    Submission, Timestamp, Token, async_trait,
};

struct Pager {
    name: Provider,
}

#[async_trait]
impl PushAdapter for Pager {
    fn provider(&self) -> Provider {
        self.name.clone()
    }

    async fn send(&self, _environment: &str, pushes: &[Push]) -> Vec<Report> {
        pushes.iter().map(page).collect()
    }
}

/// Sends, and says what happened. What follows from that is Pushwell's to decide.
fn page(push: &Push) -> Report {
    if push.remaining(now()).is_none() {
        return Report::new(Outcome::NotSent);
    }
    if push.token.expose() == "555-0199" {
        return Report::failed(Failure::Unregistered);
    }
    println!("Beep: {}", push.message.text.title.as_deref().unwrap_or_default());
    Report::accepted()
}

fn now() -> Timestamp {
    Timestamp::from_millis(0) + std::time::UNIX_EPOCH.elapsed().unwrap_or_default()
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (pager, folder): (Provider, _) = ("pager".parse()?, tempfile::tempdir()?);
    let pushwell = Pushwell::builder()
        .store(StoreSettings::new(format!("sqlite://{}/pushwell.db", folder.path().display())))
        // The first attempt runs inside `submit`, so this example needs no worker. Retries would.
        .queue(QueueSettings::new("sync"))
        .encryption_keys([pushwell::generate_encryption_key()])
        .app(AppBuilder::new("ops".parse()?).adapter(Pager { name: pager.clone() }))
        .start()
        .await?;

    let ops = pushwell.app("ops")?;
    for (device, number) in [("belt", "555-0100"), ("lost", "555-0199")] {
        let registration = Registration::new(pager.clone(), Token::new(number));
        ops.register_device("ana".parse()?, device.parse()?, registration).await?;
    }
    ops.submit("ana".parse()?, Submission::new("Disk is full", "On the build server.")).await?;

    for device in ops.devices("ana".parse()?, &Default::default()).await?.items {
        println!("{} is {}.", device.id, if device.active { "active" } else { "revoked" });
    }
    Ok(())
}
