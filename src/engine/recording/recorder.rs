//! Takes down what is read, leaving out all that is or may be secret.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Answer, FileRecord, HostRecord, Recording, UserRecord, fact_name, user_name};
use crate::engine::facts::{FactKey, Gap, Reading};
use crate::engine::secrecy::SecretFiles;
use crate::event::HostName;
use crate::shell::{Account, Detail, Identity, Node, PathQuery};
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
        other => matches!(other, Value::Secret(_) | Value::Content(_) | Value::Unknown(_) | Value::Unusable(_)),
    })
}

#[derive(Default)]
pub struct Recorder {
    hosts: Mutex<BTreeMap<HostName, HostRecord>>,
    secret_files: Mutex<SecretFiles>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Recorder {
    fn with_user(&self, host: &HostName, identity: &Identity, note: impl FnOnce(&mut UserRecord)) {
        note(lock(&self.hosts).entry(host.clone()).or_default().users.entry(user_name(identity)).or_default());
    }

    pub fn account(&self, host: &HostName, identity: &Identity, account: Option<Account>) {
        self.with_user(host, identity, |user| user.account = account);
    }

    pub fn debts(&self, host: &HostName, owed: &[String]) {
        owed.clone_into(&mut lock(&self.hosts).entry(host.clone()).or_default().owed);
    }

    pub fn fact(&self, host: &HostName, key: &FactKey, reading: &Reading) {
        let answer = match &reading.value {
            _ if !reading.fact.args.iter().all(is_plain) => return,
            Ok(value) if is_plain(value) => Answer::Value(value.clone()),
            Err(Gap::Missing(why)) => Answer::Missing(redact(why).into_owned()),
            Err(Gap::Unreadable(why)) => Answer::Error(redact(why).into_owned()),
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
                // A later look in less detail adds nothing, since a plan changes nothing.
                if let Some(path) =
                    name(path).filter(|path| user.files.get(path).is_none_or(|known| known.detail() <= answer.detail()))
                {
                    user.files.insert(path, answer);
                }
            }
            user.trees.extend(queries.iter().filter(|query| query.tree && whole).filter_map(|query| name(&query.path)));
        });
    }

    pub fn conceal(&self, secret_files: SecretFiles) {
        lock(&self.secret_files).add(secret_files);
    }

    pub fn finish(&self) -> Recording {
        let (mut recording, mut places) = (Recording::default(), HashMap::new());
        let secret_files = lock(&self.secret_files);
        for (host, mut record) in std::mem::take(&mut *lock(&self.hosts)) {
            for (path, answer) in record.users.values_mut().flat_map(|user| &mut user.files) {
                if let (Answer::Value(Some(file)), true) = (answer, secret_files.holds(path)) {
                    (file.size, file.sha256, file.content) = (0, None, None);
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
