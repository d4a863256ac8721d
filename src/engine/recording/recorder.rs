//! Takes down what is read, leaving out all that is or may be secret.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::{Answer, FileRecord, HostRecord, Recording, UserRecord, fact_name, user_name};
use crate::engine::facts::{FactKey, NoValue, Reading};
use crate::engine::files::LARGEST_DIFF;
use crate::engine::secrecy::SecretFiles;
use crate::engine::session::HostSession;
use crate::event::HostName;
use crate::shell::{Account, Detail, Identity, Node, PathQuery, Reply, Request};
use crate::value::{Digest, Value, redact};

const READABLE_BY_OTHERS: u32 = 0o004;

/// Text that JSON holds exactly and that has no known secret in it.
fn plain(bytes: &[u8]) -> Option<String> {
    std::str::from_utf8(bytes).ok().filter(|text| redact(text) == *text).map(str::to_owned)
}

fn is_plain(value: &Value) -> bool {
    !value.any(&|part| match part {
        Value::Text(text) => plain(text).is_none(),
        Value::Map(map) => map.keys().any(|key| plain(key.as_bytes()).is_none()),
        other => matches!(other, Value::Secret(_) | Value::Content(_) | Value::Unknown(_) | Value::Deferred(_)),
    })
}

#[derive(Default)]
pub struct Recorder {
    hosts: Mutex<BTreeMap<HostName, HostRecord>>,
    secret_files: Mutex<SecretFiles>,
}

impl Recorder {
    fn with_user(&self, host: &HostName, identity: &Identity, note: impl FnOnce(&mut UserRecord)) {
        note(self.hosts.lock().entry(host.clone()).or_default().users.entry(user_name(identity)).or_default());
    }

    pub fn account(&self, host: &HostName, identity: &Identity, account: Option<Account>) {
        self.with_user(host, identity, |user| user.account = account);
    }

    pub fn debts(&self, host: &HostName, owed: &[String]) {
        owed.clone_into(&mut self.hosts.lock().entry(host.clone()).or_default().owed);
    }

    pub fn fact(&self, host: &HostName, key: &FactKey, reading: &Reading) {
        let answer = match &reading.value {
            _ if !reading.fact.args.iter().all(is_plain) => return,
            Ok(value) if is_plain(value) => Answer::Value(value.clone()),
            Err(NoValue::Missing(why)) => Answer::Missing(redact(why).into_owned()),
            Err(NoValue::Unreadable(why)) => Answer::Error(redact(why).into_owned()),
            _ => return,
        };
        self.with_user(host, &key.context.identity, |user| drop(user.facts.insert(fact_name(key), answer)));
    }

    pub fn files(
        &self,
        host: &HostName,
        identity: &Identity,
        queries: &[PathQuery],
        nodes: &[(PathBuf, Result<Option<Node>, String>)],
    ) {
        let name = |path: &Path| plain(path.as_os_str().as_encoded_bytes());
        self.with_user(host, identity, |user| {
            let mut whole = true;
            for (path, node) in nodes {
                let answer = match node {
                    Ok(node) => Answer::Value(node.as_ref().map(FileRecord::new)),
                    Err(why) => Answer::Error(redact(why).into_owned()),
                };
                whole &= name(path).is_some() && !matches!(node, Ok(Some(Node { unreadable: Some(_), .. })));
                // A later look in less detail adds nothing, since a plan changes nothing. Its hash may be one to drop.
                let was_read = matches!(node, Ok(Some(Node { content: Some(_), .. })));
                let is_news = |known: &Answer<Option<FileRecord>>| was_read || known.detail() <= answer.detail();
                if let Some(path) = name(path).filter(|path| user.files.get(path).is_none_or(is_news)) {
                    user.files.insert(path, answer);
                }
            }
            user.trees.extend(queries.iter().filter(|query| query.tree && whole).filter_map(|query| name(&query.path)));
        });
    }

    /// A hash shows that a file is right, but the diff of a later script needs its text.
    pub async fn add_texts(&self, session: &mut HostSession) {
        let host = session.host.name.clone();
        let identities: Vec<_> = session.node_caches().map(|(identity, _)| identity.clone()).collect();
        for identity in identities {
            let mut queries = Vec::new();
            self.with_user(&host, &identity, |user| queries = user.missing_texts());
            if queries.is_empty() || !session.shell.is_open() {
                continue;
            }
            let request = (identity.clone(), Request::Inspect(queries.clone()));
            if let Some(Ok(Reply::Nodes(nodes))) = session.exchange(vec![request]).await.pop() {
                self.files(&host, &identity, &queries, &nodes);
            }
        }
    }

    pub fn conceal(&self, secret_files: SecretFiles) {
        self.secret_files.lock().add(secret_files);
    }

    pub fn finish(&self) -> Recording {
        let (mut recording, mut places) = (Recording::default(), HashMap::new());
        let secret_files = self.secret_files.lock();
        for (host, mut record) in std::mem::take(&mut *self.hosts.lock()) {
            for (path, answer) in record.users.values_mut().flat_map(|user| &mut user.files) {
                let Answer::Value(Some(file)) = answer else { continue };
                if secret_files.holds(path) {
                    (file.size, file.sha256, file.content) = (0, None, None);
                } else if secret_files.is_unshown(path) {
                    file.content = None;
                }
            }
            let place =
                *places.entry(Digest::of(serde_json::to_vec(&record).unwrap_or_default())).or_insert_with(|| {
                    recording.records.push(record);
                    recording.records.len() - 1
                });
            recording.hosts.insert(host, place);
        }
        recording
    }
}

impl UserRecord {
    /// Trees are left out, since they can be large.
    fn missing_texts(&self) -> Vec<PathQuery> {
        let is_missing = |(path, answer): &(&String, &Answer<Option<FileRecord>>)| {
            answer.detail() == Detail::Hash
                && matches!(answer, Answer::Value(Some(file)) if file.size <= LARGEST_DIFF.unsigned_abs())
                && !self.trees.iter().any(|tree| Path::new(path).starts_with(tree))
        };
        let query = |(path, _): (&String, _)| PathQuery { path: path.into(), detail: Detail::Content, tree: false };
        self.files.iter().filter(is_missing).map(query).collect()
    }
}

impl Answer<Option<FileRecord>> {
    fn detail(&self) -> Detail {
        match self {
            Self::Value(Some(FileRecord { content: Some(_), .. })) => Detail::Content,
            Self::Value(Some(FileRecord { sha256: Some(_), .. })) => Detail::Hash,
            _ => Detail::Stat,
        }
    }
}

impl FileRecord {
    /// Of a file that others cannot read, or that holds a secret, neither text nor hash is kept.
    fn new(node: &Node) -> Self {
        let Node { kind, uid, gid, mode, size, mtime, device, inode, links, .. } = *node;
        let holds_secret = |text: &[u8]| matches!(redact(&String::from_utf8_lossy(text)), std::borrow::Cow::Owned(_));
        let public = mode & READABLE_BY_OTHERS != 0 && !node.content.as_deref().is_some_and(holds_secret);
        Self {
            kind,
            uid,
            gid,
            user: node.user.clone(),
            group: node.group.clone(),
            mode,
            size,
            mtime,
            device,
            inode,
            links,
            target: node.target.as_ref().map(|target| redact(&target.to_string_lossy()).into_owned()),
            sha256: node.sha256.filter(|_| public).map(|digest| digest.to_string()),
            content: node.content.as_deref().filter(|_| public).and_then(plain),
        }
    }
}
