//! The engine: its start, its apps, and how it runs a transaction.

use std::collections::BTreeMap;
use std::sync::Arc;

use pushwell_domain::AppName;
use pushwell_domain::ports::store::{Access, BoxFuture, Transaction};
use pushwell_domain::records::Place;
use tokio::sync::watch;

use crate::error::{Abort, Attempted};
use crate::vault::Vault;
use crate::{App, AppSetup, Error, Ports, Result, Settings};

/// Every lost race is another transaction's win, so a few tries are plenty.
const MOST_TRIES: u32 = 20;

/// A running Pushwell: its apps over one store. Clones share everything.
#[derive(Clone)]
pub struct Engine {
    pub(crate) shared: Arc<Shared>,
    apps: Arc<BTreeMap<AppName, App>>,
}

pub(crate) struct Shared {
    pub(crate) ports: Ports,
    pub(crate) settings: Settings,
    pub(crate) vault: Vault,
    halt: watch::Sender<Option<Error>>,
}

impl Engine {
    /// Checks the settings, makes the apps known to the store, and proves that the keys open it.
    pub async fn start(ports: Ports, settings: Settings, setups: Vec<AppSetup>) -> Result<Self> {
        settings.check()?;
        setups.iter().try_for_each(|setup| setup.policy.check(&setup.name))?;
        let names: Vec<AppName> = setups.iter().map(|setup| setup.name.clone()).collect();
        let candidate = ports.cipher.seal(Place::Secret, &ports.cipher.new_secret());
        let input = (ports.cipher.clone(), candidate, names);
        let (vault, keys) =
            transact(&ports, Access::Write, input, |rows, (cipher, candidate, names)| {
                Box::pin(async move {
                    let vault =
                        Vault::unlock(cipher.clone(), &rows.ensure_secret(candidate).await?)?;
                    let mut keys = Vec::new();
                    for name in names {
                        keys.push(rows.ensure_app(name).await?);
                    }
                    Ok((vault, keys))
                })
            })
            .await?;
        let shared = Arc::new(Shared { ports, settings, vault, halt: watch::Sender::new(None) });
        let apps = setups.into_iter().zip(keys);
        let apps =
            apps.map(|(setup, key)| (setup.name.clone(), App::new(shared.clone(), key, setup)));
        Ok(Self { apps: Arc::new(apps.collect()), shared })
    }

    /// The app of this name.
    pub fn app(&self, name: &str) -> Option<&App> {
        self.apps.get(&name.parse::<AppName>().ok()?)
    }

    /// Every app, by name.
    pub fn apps(&self) -> impl Iterator<Item = &App> {
        self.apps.values()
    }

    /// Whether the store answers.
    pub async fn ready(&self) -> Result<()> {
        let probe = self.apps().next().map(|app| app.key());
        transact(&self.shared.ports, Access::Read, probe, |rows, probe| {
            Box::pin(async move {
                if let Some(app) = probe {
                    rows.app_state(*app).await?;
                }
                Ok(())
            })
        })
        .await
    }

    /// Returns once the engine has met data under a key that it lacks. The process should then stop.
    pub async fn halted(&self) -> Error {
        let mut halt = self.shared.halt.subscribe();
        loop {
            if let Some(error) = halt.borrow_and_update().clone() {
                return error;
            }
            // `self` keeps the sender alive, so this only ever returns for a change.
            let _ = halt.changed().await;
        }
    }
}

impl Shared {
    /// Lets [`Engine::halted`] know of an error that no retry can mend.
    pub(crate) fn watch<T>(&self, result: Result<T>) -> Result<T> {
        if let Err(error @ Error::MissingKey(_)) = &result {
            self.halt.send_replace(Some(error.clone()));
        }
        result
    }
}

/// Runs `work` on `input` in a transaction, again for as long as it loses races.
pub(crate) async fn transact<I, T>(
    ports: &Ports,
    access: Access,
    input: I,
    work: for<'t> fn(&'t mut dyn Transaction, &'t I) -> BoxFuture<'t, Attempted<T>>,
) -> Result<T>
where
    I: Send + Sync + 'static,
    T: Send + 'static,
{
    let input = Arc::new(input);
    let mut tries = 1;
    loop {
        let input = input.clone();
        match ports
            .store
            .transact(access, move |rows| Box::pin(async move { work(rows, &input).await }))
            .await
        {
            Err(Abort::Retry) if tries < MOST_TRIES => tries += 1,
            result => return result.map_err(Abort::into_error),
        }
    }
}
