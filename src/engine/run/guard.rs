//! The two ends of a `guarded` block.

use std::time::Duration;

use crate::engine::context::{Options, plain_bytes, seconds};
use crate::engine::session::HostSession;
use crate::event::Event;
use crate::shell::{Body, Command, GuardTerms};
use crate::value::Value;

pub fn begin(session: &mut HostSession, terms: &Value, common: &Value) {
    let options = Options::new(common, &session.host.data);
    let text = Some(terms.get("revert")).filter(|text| !text.is_nil()).map(plain_bytes).unwrap_or_default();
    let (env, chdir) = (options.context.env.clone(), options.context.chdir.clone());
    session.shell.begin_guard(GuardTerms {
        identity: options.context.identity.clone(),
        within: Duration::from_secs(seconds(terms.get("within")).unwrap_or_default().as_secs_f64().ceil() as u64),
        revert: Command { env, chdir, timeout: options.context.timeout, ..Command::new(Body::Script(text)) },
        ssh_port: terms.get("ssh_port").as_int().and_then(|port| port.try_into().ok()),
    });
}

/// Confirms a block that succeeded, and reverts any other. Says what went wrong, if it did not stand.
pub async fn end(session: &mut HostSession, has_succeeded: bool) -> Option<String> {
    let trouble = if has_succeeded {
        let text = "confirming the guarded block with a new login".to_owned();
        session.tell(Event::Activity { host: session.host.name.clone(), text });
        Box::pin(session.shell.confirm_guard()).await.err()
    } else {
        Box::pin(session.shell.abandon_guard())
            .await
            .map(|ending| format!("the guarded block did not finish; {ending}"))
    };
    if trouble.is_some() {
        session.expire_all();
    }
    trouble
}
