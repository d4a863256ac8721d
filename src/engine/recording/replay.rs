//! Answers from a recording. What it lacks stays wanted, and is never made up.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Answer, FileRecord, HostRecord, Recording, UserRecord, fact_name, user_name};
use crate::engine::facts::{FactKey, NoValue};
use crate::engine::files::NodeCache;
use crate::event::HostName;
use crate::shell::{Account, Detail, Identity, Node, PathQuery};
use crate::value::{Digest, Value};

/// A recording, ready to answer. The default one knows nothing of any host.
#[derive(Default)]
pub struct Replay(HashMap<HostName, Arc<HostReplay>>);

#[derive(Default)]
pub struct HostReplay {
    users: HashMap<String, (UserRecord, NodeCache)>,
    pub owed: Vec<String>,
}

impl From<Recording> for Replay {
    fn from(recording: Recording) -> Self {
        let records: Vec<_> = recording.records.into_iter().map(|record| Arc::new(HostReplay::new(record))).collect();
        Self(
            recording.hosts.into_iter().filter_map(|(host, place)| Some((host, records.get(place)?.clone()))).collect(),
        )
    }
}

impl Replay {
    pub fn host(&self, name: &str) -> Arc<HostReplay> {
        self.0.get(name).cloned().unwrap_or_default()
    }
}

impl HostReplay {
    fn new(record: HostRecord) -> Self {
        let users = record.users.into_iter().map(|(name, mut user)| {
            let trees = user.trees.iter().map(|path| PathQuery { path: path.into(), detail: Detail::Stat, tree: true });
            let trees: Vec<_> = trees.collect();
            let nodes = std::mem::take(&mut user.files).into_iter().map(|(path, answer)| match answer {
                Answer::Value(file) => (path.into(), Ok(file.map(FileRecord::node))),
                Answer::Missing(why) | Answer::Error(why) => (path.into(), Err(why)),
            });
            let mut cache = NodeCache::default();
            cache.absorb(&trees, nodes.collect());
            (name, (user, cache))
        });
        Self { users: users.collect(), owed: record.owed }
    }

    pub fn account(&self, identity: &Identity) -> Option<Account> {
        self.users.get(&user_name(identity))?.0.account.clone()
    }

    pub fn nodes(&self, identity: &Identity) -> Option<&NodeCache> {
        Some(&self.users.get(&user_name(identity))?.1)
    }

    pub fn fact(&self, key: &FactKey) -> Result<Value, NoValue> {
        match self.users.get(&user_name(&key.context.identity)).and_then(|(user, _)| user.facts.get(&fact_name(key))) {
            Some(Answer::Value(value)) => Ok(value.clone()),
            Some(Answer::Missing(why)) => Err(NoValue::Missing(why.clone())),
            Some(Answer::Error(why)) => Err(NoValue::Unreadable(why.clone())),
            None => Err(NoValue::Pending),
        }
    }
}

impl FileRecord {
    fn node(self) -> Node {
        let Self { kind, uid, gid, user, group, mode, size, mtime, device, inode, links, .. } = self;
        let (target, content) = (self.target.map(PathBuf::from), self.content.map(Into::into));
        let sha256 = self.sha256.and_then(Digest::from_hex);
        Node {
            kind,
            uid,
            gid,
            user,
            group,
            mode,
            size,
            mtime,
            device,
            inode,
            links,
            target,
            sha256,
            content,
            unreadable: None,
        }
    }
}
