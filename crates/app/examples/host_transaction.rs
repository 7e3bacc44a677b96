//! An order and its notification, committed or rolled back together.
//!
//! `DATABASE_URL=postgres://… cargo run -p pushwell --example host_transaction`
//!
//! It works in a schema of its own, which it drops. The sandbox stands in for Expo.

use pushwell::sqlx::{self, AssertSqlSafe, Connection, PgConnection};
use pushwell::{
    AppBuilder, ExpoSettings, Provider, Pushwell, Registration, StoreSettings, Submission, Token,
};
use pushwell_sandbox::Sandbox;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

async fn place_order(
    database: &mut PgConnection,
    pushwell: &Pushwell,
    order: i32,
    paid: bool,
) -> Result<()> {
    let mut transaction = database.begin().await?;
    sqlx::query("INSERT INTO orders VALUES ($1)").bind(order).execute(&mut *transaction).await?;
    let placed = Submission::new(format!("Order {order} placed"), "Thank you.");
    pushwell.submit_in(&mut transaction, "shop", "ana".parse()?, placed).await?;
    Ok(if paid { transaction.commit().await } else { transaction.rollback().await }?)
}

#[tokio::main]
async fn main() -> Result<()> {
    let url = std::env::var("DATABASE_URL").map_err(|_| "set DATABASE_URL to a Postgres URL")?;
    let mut database = PgConnection::connect(&url).await?;
    sqlx::query("CREATE TEMPORARY TABLE orders (id integer)").execute(&mut database).await?;

    let sandbox = Sandbox::builder().expo_without_token().start().await?;
    let mut expo = ExpoSettings::new();
    expo.endpoint = Some(sandbox.origin().to_owned());
    expo.extra_roots = Some(sandbox.credentials().ca_pem.clone().into_bytes());

    let schema = format!("pushwell_example_{}", std::process::id());
    let mut store = StoreSettings::new(url);
    store.schema = schema.clone();
    let pushwell = Pushwell::builder()
        .store(store)
        .encryption_keys([pushwell::generate_encryption_key()])
        .app(AppBuilder::new("shop".parse()?).expo(expo)?)
        .start()
        .await?;
    let token = Token::new(pushwell_sandbox::Provider::Expo.token("phone"));
    let phone = Registration::new(Provider::EXPO, token);
    pushwell.app("shop")?.register_device("ana".parse()?, "phone".parse()?, phone).await?;

    place_order(&mut database, &pushwell, 1, false).await?;
    place_order(&mut database, &pushwell, 2, true).await?;

    pushwell.run_worker(async { drop(sandbox.wait_for_pushes(1).await) }).await?;
    for push in sandbox.pushes() {
        println!("The phone shows: {}", push.title.unwrap_or_default());
    }

    let drop_schema = AssertSqlSafe(format!("DROP SCHEMA {schema} CASCADE"));
    sqlx::query(drop_schema).execute(&mut database).await?;
    Ok(())
}
