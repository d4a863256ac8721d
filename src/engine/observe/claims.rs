//! Which files on the controller a step writes.

use std::path::{Component, Path, PathBuf};

use super::decide::Decision;
use super::observer::Observer;
use crate::connect::Target;
use crate::engine::controller_files::{Claim, Origin, fetched_from};
use crate::engine::stop::Stop;
use crate::model::{Call, Fact, Step, Verdict};
use crate::shell::{Detail, Request};

/// What the step fetches, or would fetch if the copy differed, and the whole files that it writes here with `_on`.
pub fn claims(observer: &Observer, call: &Call, step: &Step, decision: &Decision) -> Result<Vec<Claim>, Stop> {
    let (host, runs_once) = (&observer.session.host, call.settings.run_once);
    let actions = || decision.change_set().into_iter().flat_map(|set| set.file_actions());
    let declared = observer.script.fetches(step).map_err(|why| observer.explain(why, call.source()))?;
    let fetches = declared.map(|fetch| vec![fetch]).unwrap_or_else(|| {
        Vec::from_iter(actions().filter_map(|action| match &action.request {
            Request::Fetch { to, .. } => Some((action.named.to_path_buf(), to.clone())),
            _ => None,
        }))
    });
    let claim = |path: &Path, origin| {
        let (owner, line) = (call.owner.clone(), call.source().clone());
        Claim { path: resolve(path), origin, owner, line, runs_once, earlier_host: None }
    };
    let may_replace = !runs_once && !matches!(decision.verdict, Ok(Verdict::Right(_)));
    let is_rival = |name: &String| **name != *host.name && observer.run.project.inventory().host(name).is_some();
    let mut claims = Vec::from_iter(fetches.into_iter().map(|(path, to)| Claim {
        earlier_host: fetched_from(&to).filter(|name| may_replace && is_rival(name)),
        ..claim(&to, Origin::Fetched { host: host.name.clone(), path })
    }));
    // An edit keeps what others wrote, and in a stage the hosts may take turns with one file.
    let edits = |(fact, _): &(Fact, _)| matches!(fact, Fact::File(query) if query.detail == Detail::Content);
    let is_delegated_here = call.target().is_some() && matches!(host.target, Target::Local);
    if is_delegated_here && call.stage().is_none() && !decision.read.iter().any(edits) {
        let written = actions().filter(|action| action.written().is_some()).filter_map(|action| action.effects.first());
        claims.extend(written.map(|effect| {
            claim(&effect.path, Origin::Written(effect.node.as_ref().and_then(|node| node.body.sha256)))
        }));
    }
    Ok(claims)
}

/// One spelling for each file, although its folders may not exist yet.
fn resolve(path: &Path) -> PathBuf {
    let mut folder = PathBuf::new();
    for component in path.parent().unwrap_or(path).components() {
        match component {
            Component::ParentDir => drop(folder.pop()),
            component => folder.push(component),
        }
        folder = folder.canonicalize().unwrap_or(folder);
    }
    folder.join(path.file_name().unwrap_or_default())
}
