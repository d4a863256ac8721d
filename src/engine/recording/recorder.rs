//! A source that reads the host, and takes down what it reads.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;

use super::format::{FileRecord, HostRecord, Recorded, Recording, UserRecord, fact_name, plain, user_name};
use crate::engine::files::{LARGEST_DIFF, READABLE_BY_OTHERS, SEARCHABLE_BY_OTHERS, SecretHistory};
use crate::engine::pending::{FactKey, PendingReads};
use crate::engine::secrecy::SecretFiles;
use crate::engine::session::{FactSource, Fetch, HostSession, ReadResult, Reading};
use crate::event::HostName;
use crate::model::without_private_digests;
use crate::model::{Call, NoValue};
use crate::script::api::Script;
use crate::shell::{Detail, FoundNode, Identity, Kind, PathQuery, Record, Reply, Request, Secrecy};
use crate::value::{Author, Digest, Value, redact, redact_by, sets_password};

#[derive(Default)]
pub struct Recorder {
    hosts: Mutex<BTreeMap<HostName, HostRecord>>,
    secret_files: Mutex<SecretFiles>,
    /// The files that their hosts list as secret.
    listed: Mutex<HashSet<(HostName, String)>>,
    /// Of the content that scripts hold as plain text, which is no host's to hide.
    script_contents: Mutex<HashSet<String>>,
    /// By a fact's name, the one file that it reads.
    sources: Mutex<HashMap<String, String>>,
}

impl FactSource for Recorder {
    fn read<'a>(&'a self, session: &'a mut HostSession, script: &'a Script, pending: PendingReads) -> Fetch<'a> {
        Box::pin(async move {
            let host = session.host.name.clone();
            let note = |result: &ReadResult| match result {
                ReadResult::Facts(facts) => {
                    let is_public = |name| script.definition(name).is_ok_and(|definition| !definition.private);
                    let public = facts.iter().filter(|(_, reading)| is_public(&reading.fact.name));
                    public.for_each(|(key, reading)| self.fact(&host, key, reading));
                }
                ReadResult::Nodes(identity, queries, nodes) => self.files(&host, identity, queries, nodes),
                ReadResult::NoShell(..) => {}
            };
            session.read_host(script, pending, note).await?;
            for identity in session.cache.nodes.keys() {
                self.with_user(&host, identity, |user| user.account = session.cache.accounts.get(identity).cloned());
            }
            self.note_listed(&host, &session.cache.secret_history);
            // A job is over by the time of a replay.
            let records = session.records().filter(|record| !matches!(record, Record::Job(_)));
            let resources = session.resources.values().filter(|it| !it.is_private).cloned().map(|mut resource| {
                resource.owners.iter_mut().for_each(|owner| without_private_digests(&mut owner.answers));
                Record::Resource(resource)
            });
            self.hosts.lock().entry(host).or_default().records = records.cloned().chain(resources).collect();
            Ok(true)
        })
    }

    fn note_call(&self, call: &Call) {
        call.args.unpack().any(&|value| {
            if let (Value::Content(content), false) = (value, call.has_secret) {
                self.script_contents.lock().insert(content.sha256().to_string());
            }
            false
        });
    }

    /// A hash shows that a file is right, but the diff of a later script needs its text.
    fn end_plan<'a>(&'a self, session: &'a mut HostSession, secret_files: &'a SecretFiles) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            self.secret_files.lock().add(secret_files.clone());
            let host = session.host.name.clone();
            for identity in Vec::from_iter(session.cache.nodes.keys().cloned()) {
                let queries = self.with_user(&host, &identity, |user| missing_texts(user));
                if !queries.is_empty()
                    && session.shell.is_open()
                    && let Ok(Reply::Nodes(nodes)) = session.ask((identity.clone(), Request::Inspect(queries))).await
                {
                    self.files(&host, &identity, &[], &nodes);
                }
            }
        })
    }
}

impl Recorder {
    fn with_user<T>(&self, host: &HostName, identity: &Identity, note: impl FnOnce(&mut UserRecord) -> T) -> T {
        note(self.hosts.lock().entry(host.clone()).or_default().users.entry(user_name(identity)).or_default())
    }

    fn fact(&self, host: &HostName, key: &FactKey, reading: &Reading) {
        let answer = match &reading.value {
            _ if !reading.fact.args.iter().all(is_plain) => return,
            // A user's own command may print a short secret, which the structured facts hold only by chance.
            Ok(Value::Text(text))
                if text.len() != redact_by(Author::HostFile, &String::from_utf8_lossy(text)).len() =>
            {
                return;
            }
            Ok(value) if is_plain(value) => Recorded::Value(value.clone()),
            Err(NoValue::Missing(why)) => Recorded::Missing(redact(why).into_owned()),
            Err(NoValue::Unreadable(why)) => Recorded::Error(redact(why).into_owned()),
            _ => return,
        };
        if let [source] = &reading.scope.paths[..] {
            self.sources.lock().insert(fact_name(key), source.to_string_lossy().into_owned());
        }
        self.with_user(host, &key.context.identity, |user| user.facts.insert(fact_name(key), answer));
    }

    fn files(&self, host: &HostName, identity: &Identity, queries: &[PathQuery], nodes: &[FoundNode]) {
        let name = |path: &Path| plain(path.as_os_str().as_encoded_bytes());
        self.with_user(host, identity, |user| {
            let mut whole = true;
            for (path, node) in nodes {
                let answer = match node {
                    Ok(node) => Recorded::Value(node.as_deref().map(FileRecord::new)),
                    Err(why) => Recorded::Error(redact(why).into_owned()),
                };
                whole &= name(path).is_some() && !matches!(node, Ok(Some(node)) if node.unreadable.is_some());
                // A later look in less detail adds nothing, since a plan changes nothing. Its hash may be one to drop.
                let was_read = matches!(node, Ok(Some(node)) if node.content.is_some());
                let is_news = |known: &Recorded<Option<FileRecord>>| was_read || known.detail() <= answer.detail();
                if let Some(path) = name(path).filter(|path| user.files.get(path).is_none_or(is_news)) {
                    user.files.insert(path, answer);
                }
            }
            user.trees.extend(queries.iter().filter(|query| query.tree && whole).filter_map(|query| name(&query.path)));
        });
    }

    fn note_listed(&self, host: &HostName, history: &SecretHistory) {
        let hosts = self.hosts.lock();
        for (path, answer) in hosts.get(host).iter().flat_map(|host| host.users.values()).flat_map(|user| &user.files) {
            if let Recorded::Value(Some(FileRecord { sha256: Some(sha256), .. })) = answer
                && history.of(Path::new(path), Digest::from_hex(sha256)) != Secrecy::Public
            {
                self.listed.lock().insert((host.clone(), path.clone()));
            }
        }
    }

    /// Takes out the text and hash of each file that is not for all to read, and the facts that were made from one.
    fn withhold(&self, host: &HostName, user: &mut UserRecord) {
        let (secret_files, listed, scripts) =
            (self.secret_files.lock(), self.listed.lock(), self.script_contents.lock());
        let is_open = |file: &FileRecord| file.kind == Kind::Directory && file.mode & SEARCHABLE_BY_OTHERS != 0;
        let open =
            user.files.iter().filter(|(_, answer)| matches!(answer, Recorded::Value(Some(file)) if is_open(file)));
        let open: HashSet<_> = open.map(|(path, _)| Path::new(path).to_owned()).collect();
        let mut withheld = HashSet::new();
        for (path, answer) in &mut user.files {
            let Recorded::Value(Some(file @ FileRecord { kind: Kind::File, .. })) = answer else { continue };
            let is_scripts = file.sha256.as_ref().is_some_and(|sha256| scripts.contains(sha256));
            let is_private = file.mode & READABLE_BY_OTHERS == 0
                || !Path::new(path).ancestors().skip(1).all(|folder| open.contains(folder))
                || file.content.as_ref().is_some_and(|text| sets_password(text.as_bytes()));
            if secret_files.holds(path) || (!is_scripts && listed.contains(&(host.clone(), path.clone()))) {
                (file.size, file.sha256, file.content) = (0, None, None);
                withheld.insert(path);
            } else if is_private && !is_scripts {
                (file.sha256, file.content) = (None, None);
                withheld.insert(path);
            } else if secret_files.is_unshown(path) {
                file.content = None;
            }
        }
        let sources = self.sources.lock();
        user.facts.retain(|name, _| sources.get(name).is_none_or(|source| !withheld.contains(source)));
    }

    pub fn finish(&self) -> Recording {
        let (mut recording, mut places) = (Recording::default(), HashMap::new());
        for (host, mut record) in std::mem::take(&mut *self.hosts.lock()) {
            record.users.values_mut().for_each(|user| self.withhold(&host, user));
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

fn is_plain(value: &Value) -> bool {
    !value.any(&|part| match part {
        Value::Text(text) => plain(text).is_none(),
        Value::Int(_) | Value::Float(_) => plain(part.to_string().as_bytes()).is_none(),
        Value::Map(map) => map.keys().any(|key| plain(key.as_bytes()).is_none()),
        other => matches!(other, Value::Secret(_) | Value::Content(_) | Value::Unknown(_) | Value::Deferred(_)),
    })
}

/// Trees are left out, since they can be large.
fn missing_texts(user: &UserRecord) -> Vec<PathQuery> {
    let is_missing = |(path, answer): &(&String, &Recorded<Option<FileRecord>>)| {
        answer.detail() == Detail::Hash
            && matches!(answer, Recorded::Value(Some(file)) if file.size <= LARGEST_DIFF.unsigned_abs())
            && !user.trees.iter().any(|tree| Path::new(path).starts_with(tree))
    };
    let query =
        |(path, _): (&String, _)| PathQuery { path: Path::new(path).into(), detail: Detail::Content, tree: false };
    user.files.iter().filter(is_missing).map(query).collect()
}
