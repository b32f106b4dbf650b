//! The repo's `setup` and `test`, confined, on a fresh copy.

use thymus_git::Commit;
use thymus_model::{CommandEnding, Observation, Patch, RepoCommand, Trial};
use tokio::sync::SemaphorePermit;

use super::{Context, Stepped, blocked, stalled};
use crate::{
    commands::{Scratch, confined, redacted},
    tasks::TaskScope,
};

/// What `setup` puts in its home must still be there for `test`.
const HOME: &str = "home";

pub(super) struct Workbench<'a> {
    context: &'a Context,
    scope: &'a TaskScope,
    turn: Option<SemaphorePermit<'a>>,
    /// The copy that the last command ran in, and whether it has the patch.
    copy: Option<(Scratch, bool)>,
}

impl<'a> Workbench<'a> {
    pub fn new(context: &'a Context, scope: &'a TaskScope) -> Self {
        Workbench { context, scope, turn: None, copy: None }
    }

    pub async fn run(
        &mut self,
        command: RepoCommand,
        commit: &Commit,
        patch: Option<&Patch>,
    ) -> Stepped<Trial> {
        let scratch = self.copy(commit, patch).await?;
        let Context { setup, case, engine, .. } = self.context;
        let (access, home) = (&self.context.repo().access, scratch.path().join(HOME));
        let argv = setup.config.policy.commands_of(&case.repo).argv(command).to_vec();
        let mut process = confined(&argv, &scratch.checkout(), access, &setup.config.wrapper, &setup.secrets);
        process.env.push(("THYMUS_SUBJECT".to_owned(), case.subject.clone()));
        if !access.env.iter().any(|passed| passed == "HOME") {
            process.env.push(("HOME".to_owned(), home.display().to_string()));
        }
        process.write.push(home);
        let stop = self.scope.stop.clone().cancelled_owned();
        let (ending, output) =
            match self.scope.run_to_exit(&scratch, async move { process.run_until(stop).await }).await? {
                Ok(finished) if finished.ending.is_success() => (CommandEnding::Succeeded, finished.output),
                Ok(finished) => (CommandEnding::Failed(finished.ending.to_string()), finished.output),
                // The patch may be what stops it starting; the run without it will tell.
                Err(thymus_process::Error::CannotStart(cause)) => {
                    (CommandEnding::NeverStarted(cause), String::new())
                }
                Err(error @ thymus_process::Error::Unconfined) => return Err(blocked(error)),
                Err(error) => return Err(stalled(error)),
            };
        let observation = Observation::Command { command, patched: patch.is_some(), argv, ending };
        Ok(Trial { observation, log: engine.keep_log(redacted(output, access)).await? })
    }

    async fn copy(&mut self, commit: &Commit, patch: Option<&Patch>) -> Stepped<Scratch> {
        if let Some((scratch, _)) = self.copy.as_ref().filter(|(_, patched)| *patched == patch.is_some()) {
            return Ok(scratch.clone());
        }
        let Context { engine, source, .. } = self.context;
        if self.turn.is_none() {
            self.turn = engine.tasks.tests.acquire().await.ok();
        }
        let scratch = engine.scratches.make()?;
        source.mirror().await?.checkout(commit, &scratch.checkout(), patch).await?;
        std::fs::create_dir(scratch.path().join(HOME))?;
        self.copy = Some((scratch.clone(), patch.is_some()));
        Ok(scratch)
    }
}
