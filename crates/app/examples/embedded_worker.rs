//! Pushwell inside another program: settings in code, and a worker that stops on a signal.
//!
//! `cargo run -p pushwell --example embedded_worker`
//!
//! The sandbox stands in for FCM, so nothing leaves the machine.

use pushwell::{
    AppBuilder, FcmSettings, Provider, Pushwell, Registration, StoreSettings, Submission, Token,
};
use pushwell_sandbox::Sandbox;
use tokio::sync::oneshot;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (sandbox, folder) = (Sandbox::start().await?, tempfile::tempdir()?);
    // With Google itself, the service account is all that is needed.
    let mut fcm = FcmSettings::new(sandbox.credentials().fcm_service_account.as_str());
    fcm.endpoint = Some(sandbox.origin().to_owned());
    fcm.extra_roots = Some(sandbox.credentials().ca_pem.clone().into_bytes());

    let pushwell = Pushwell::builder()
        .store(StoreSettings::new(format!("sqlite://{}/pushwell.db", folder.path().display())))
        // A store that outlives the program needs a key that does too.
        .encryption_keys([pushwell::generate_encryption_key()])
        .app(AppBuilder::new("shop".parse()?).fcm(fcm)?)
        .start()
        .await?;

    let (stop, stopped) = oneshot::channel::<()>();
    let worker = tokio::spawn({
        let pushwell = pushwell.clone();
        async move { pushwell.run_worker(async { drop(stopped.await) }).await }
    });

    let shop = pushwell.app("shop")?;
    let token = Token::new(pushwell_sandbox::Provider::Fcm.token("phone"));
    let phone = Registration::new(Provider::FCM, token);
    shop.register_device("ana".parse()?, "phone".parse()?, phone).await?;
    let shipped = Submission::new("Order shipped", "It arrives on Friday.")
        .with_idempotency_key("order-1042-shipped".parse()?);
    let id = shop.submit("ana".parse()?, shipped).await?.notification.id;

    let push = sandbox.wait_for_push(|push| push.answer.accepted).await?;
    println!("The phone shows: {}", push.title.unwrap_or_default());

    // The worker records what is in flight before it returns.
    drop(stop);
    worker.await??;
    for delivery in shop.notification(id).await?.deliveries {
        println!("The delivery is {}.", delivery.state);
    }
    Ok(())
}
