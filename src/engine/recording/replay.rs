//! A source that answers from a recording. What that lacks stays pending, and is never made up.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::format::{FileRecord, HostRecord, Recorded, Recording, UserRecord, fact_name, user_name};
use crate::engine::files::NodeCache;
use crate::engine::pending::{PendingFact, PendingReads};
use crate::engine::session::{FactScope, FactSource, Fetch, HostSession, Reading};
use crate::event::HostName;
use crate::model::NoValue;
use crate::script::api::Script;
use crate::shell::{Detail, PathQuery, Record};

/// The default one knows nothing of any host.
#[derive(Default)]
pub struct Replay(HashMap<HostName, Arc<HostReplay>>);

#[derive(Default)]
struct HostReplay {
    users: HashMap<String, (UserRecord, Arc<NodeCache>)>,
    records: Vec<Record>,
}

impl From<Recording> for Replay {
    fn from(recording: Recording) -> Self {
        let replays: Vec<_> = recording.records.into_iter().map(|record| Arc::new(host_replay(record))).collect();
        let hosts = recording.hosts.into_iter().filter_map(|(host, place)| Some((host, replays.get(place)?.clone())));
        Self(hosts.collect())
    }
}

fn host_replay(record: HostRecord) -> HostReplay {
    let users = record.users.into_iter().map(|(name, mut user)| {
        let trees =
            user.trees.iter().map(|path| PathQuery { path: Path::new(path).into(), detail: Detail::Stat, tree: true });
        let nodes = std::mem::take(&mut user.files).into_iter().map(|(path, answer)| match answer {
            Recorded::Value(file) => (Path::new(&path).into(), Ok(file.map(FileRecord::node).map(Arc::new))),
            Recorded::Missing(why) | Recorded::Error(why) => (Path::new(&path).into(), Err(why)),
        });
        let mut cache = NodeCache::default();
        cache.absorb(&Vec::from_iter(trees), nodes.collect());
        (name, (user, Arc::new(cache)))
    });
    let records = record.owed.iter().filter_map(|name| Record::from_format_1(name)).chain(record.records).collect();
    HostReplay { users: users.collect(), records }
}

impl FactSource for Replay {
    fn read<'a>(&'a self, session: &'a mut HostSession, _: &'a Script, pending: PendingReads) -> Fetch<'a> {
        let host = self.0.get(&session.host.name).cloned().unwrap_or_default();
        let mut has_news = !pending.facts.is_empty();
        if session.records.is_none() {
            session.set_records(host.records.clone());
        }
        for identity in pending.paths.into_keys() {
            let Some((user, nodes)) = host.users.get(&user_name(&identity)) else { continue };
            session.cache.accounts.extend(user.account.clone().map(|account| (identity.clone(), account)));
            has_news |= session.cache.nodes.insert(identity, nodes.clone()).is_none_or(|old| !Arc::ptr_eq(&old, nodes));
        }
        for (key, PendingFact { fact, .. }) in pending.facts {
            let user = host.users.get(&user_name(&key.context.identity));
            let value = match user.and_then(|(user, _)| user.facts.get(&fact_name(&key))) {
                Some(Recorded::Value(value)) => Ok(value.clone()),
                Some(Recorded::Missing(why)) => Err(NoValue::Missing(why.clone())),
                Some(Recorded::Error(why)) => Err(NoValue::Unreadable(why.clone())),
                None => Err(NoValue::Pending),
            };
            session.cache.readings.insert(key, Reading { fact, value, stale: false, scope: FactScope::default() });
        }
        Box::pin(async move { Ok(has_news) })
    }

    fn has_round_trips(&self) -> bool {
        false
    }
}
