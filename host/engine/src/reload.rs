//! Reading the config again. What that does to cases, runs and halts is the model's to say.

use std::sync::Arc;

use thymus_config::Config;
use thymus_model::{Actor, Command, Reason, Role};

use crate::{Engine, Error, Result, setup::Setup};

impl Engine {
    /// If the config or any detector is bad, the old ones run on.
    pub async fn reload(&self, actor: &Actor) -> Result<()> {
        self.authorise(actor, Role::Operator)?;
        actor.require_repo("")?;
        // A caller that leaves must not leave it half done.
        let reloaded = tokio::spawn(self.clone().read_config_again()).await;
        reloaded.map_err(|error| Error::Unavailable(format!("the reload stopped: {error}")))?
    }

    async fn read_config_again(self) -> Result<()> {
        let _one_at_a_time = self.reloading.lock().await;
        let refuse = |why: String| Reason::Invalid.because(format!("{why}\nThe host runs on as it was."));
        let old = self.setup();
        let config = Config::load(&old.config.path).map_err(|error| refuse(error.to_string()))?;
        let setup = Arc::new(Setup::new(config, &self.data, Some(&old)));
        for name in setup.config.checks.keys() {
            let detector = setup.detector(&self.runner, name).await.map_err(refuse)?;
            detector.canary().await.map_err(refuse)?;
        }
        let (policy, versions) = (Arc::new(setup.config.policy.clone()), setup.versions());
        let end_of_log = self.store.board().tally.last_event;
        {
            let _switching = self.switching.write().await;
            *self.setup.write() = setup;
            self.store.reload(policy, Command::Reload { versions }).await?;
        }
        self.start_notifying(end_of_log).await
    }

    /// The setup, at a moment when the model has the same config. The two change one after the other.
    pub(crate) async fn settled_setup(&self) -> Arc<Setup> {
        let _not_switching = self.switching.read().await;
        self.setup()
    }
}
