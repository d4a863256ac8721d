//! A guarded block in the plan: who its watchdog will be, and whether that user can restore the block.

use crate::engine::session::HostSession;
use crate::engine::stop::Stop;
use crate::model::{Call, GuardSpec};
use crate::shell::Identity;
use crate::value::Value;

pub struct PlannedGuard {
    pub terms: Value,
    watchdog: Identity,
    is_armed: bool,
}

impl PlannedGuard {
    pub fn new(spec: GuardSpec) -> Self {
        Self { terms: spec.terms, watchdog: spec.context.identity.clone(), is_armed: false }
    }

    /// Takes a call that will or may act on the block's own host.
    pub fn add(&mut self, session: &HostSession, call: &Call, writes_files: bool) -> Result<(), Stop> {
        let changer = &call.settings.context.identity;
        if !std::mem::replace(&mut self.is_armed, true) {
            self.watchdog = self.watchdog.as_watchdog_for(changer);
        }
        let accounts = &session.cache.accounts;
        let why = match (accounts.get(&self.watchdog), accounts.get(changer)) {
            (Some(watchdog), Some(changer)) if writes_files && ![0, changer.uid].contains(&watchdog.uid) => format!(
                "it writes as {}, and the watchdog runs as {}; give `guarded` itself `_sudo = true`",
                changer.user, watchdog.user
            ),
            _ => match session.shell.logout_problem(&self.watchdog) {
                Some(why) => format!("its watchdog could not outlive the connection to {}: {why}", call.owner),
                None => return Ok(()),
            },
        };
        Err(Stop::Script(format!("{}: guarded could not take back \"{}\": {why}", call.source(), call.label)))
    }
}
